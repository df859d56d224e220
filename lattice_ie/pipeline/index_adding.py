"""`index add`."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import msgspec

from lattice_ie.errors import InputError, LatticeIEError
from lattice_ie.files import PathLike, as_paths
from lattice_ie.index.database import connect, named_errors, rules_of, stored_language
from lattice_ie.index.merging import merged
from lattice_ie.index.writing import Writer
from lattice_ie.pipeline.catalogue import Catalogue
from lattice_ie.pipeline.execution import Inputs, OnFailure, OnProgress, check_jobs, report
from lattice_ie.pipeline.index_job import INDEX_LANGUAGE, Arrival, IndexJob
from lattice_ie.pipeline.indexing import WORDS_A_COMMIT, Added
from lattice_ie.pipeline.spreading.journal import Journal, journal_beside
from lattice_ie.pipeline.spreading.running import Failure, Finished, Running, finished_chunks
from lattice_ie.text.spoken import check_language
from lattice_ie.text.terms import built_in_rules

_SECONDS_A_COMMIT = 10.0


class _Receipt(msgspec.Struct):
    """For a chunk that has been stored."""

    totals: Added
    failures: list[Failure]
    recordings: list[str]
    commit: str = ""


def add_to_index(
    index: PathLike,
    inputs: Inputs,
    *,
    audio: PathLike | Iterable[PathLike] = (),
    jobs: int = 1,
    scheduler: str | None = None,
    on_failure: OnFailure | None = None,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> Added:
    """Make the index if there is none. `options` are those of `stories`, and docs/index.md has the rest."""
    check_jobs(jobs)
    path, totals, audio = Path(index), Added(), as_paths(audio)
    language = stored_language(path)
    if language:
        check_language(path, language, options.get("language"))
    job = IndexJob(inputs, options | {INDEX_LANGUAGE: language})
    catalogue = Catalogue(
        options.get("metadata"), audio, job.boundaries, options.get("data"), job.context.sound_files
    )
    setting = job.options | {INDEX_LANGUAGE: None, "audio": audio}
    journal = Journal[_Receipt](journal_beside(path) if job.reader.is_repeatable else None, _Receipt, setting)
    with journal, named_errors(path), _Storer(path, job, catalogue, journal) as storer:
        chunks = finished_chunks(job, Running(jobs, scheduler, on_failure, on_progress), journal, storer.has)
        for group in _in_commits(map(storer.prepared, chunks)):
            for receipt in storer.store(group):
                for name in Added.__struct_fields__:
                    setattr(totals, name, getattr(totals, name) + getattr(receipt.totals, name))
                for failure in receipt.failures:
                    report(InputError(*failure), on_failure)
        if job.reader.tally.of_other_shards:  # An empty shard has an index too, for merging.
            storer.opened(job.language)
    return totals


def _in_commits(chunks: Iterable[Finished[Arrival]]) -> Iterator[list[Finished[Arrival]]]:
    """A commit rewrites a page for each of its keys, so few large ones are much faster than many small."""
    group, n_words, began = list[Finished[Arrival]](), 0, time.monotonic()
    try:
        for chunk in chunks:
            group.append(chunk)
            n_words += sum(each.n_words for each in chunk.output.results) if chunk.output else 0
            if n_words >= WORDS_A_COMMIT or time.monotonic() - began > _SECONDS_A_COMMIT:
                yield group
                group, n_words, began = [], 0, time.monotonic()
    except InputError:  # What came before a failure is still stored.
        yield group
        raise
    yield group


class _Storer(ExitStack):
    def __init__(self, path: Path, job: IndexJob, catalogue: Catalogue, journal: Journal[_Receipt]) -> None:
        super().__init__()
        self._path, self._job, self._catalogue, self._journal = path, job, catalogue, journal
        self._open: tuple[sqlite3.Connection, Writer, str] | None = None

    def opened(self, language: str) -> tuple[sqlite3.Connection, Writer, str]:
        """With the index's language, which is the one given if it is new."""
        if self._open is None:
            database = self.enter_context(closing(connect(self._path, built_in_rules(language))))
            self._open = database, Writer(database), rules_of(database).language
        return self._open

    def has(self, key: bytes | None) -> bool:
        """Whether an earlier run stored the chunk, and nobody has undone that since."""
        if not (
            key in self._journal and self._job.options[INDEX_LANGUAGE] and (receipt := self._journal.get(key))
        ):
            return False
        database = self.opened(self._job.language)[0]
        wanted = [("commits", receipt.commit), *(("recordings", name) for name in receipt.recordings)]
        return all(
            database.execute(f"SELECT 1 FROM {table} WHERE name = ?", [name]).fetchone()
            for table, name in wanted
        )

    def prepared(self, chunk: Finished[Arrival]) -> Finished[Arrival]:
        """Workers stand idle while a commit is written, so little is left to it."""
        for each in chunk.output.results if chunk.output else ():
            self.opened(each.language)[1].prepare(each.info.recording, each.utterances, each.stories or ())
        return chunk

    def store(self, chunks: list[Finished[Arrival]]) -> list[_Receipt]:
        """In one transaction."""
        outputs = {at: each.output for at, each in enumerate(chunks) if each.output}
        receipts = {
            at: _Receipt(Added(), [failure for _, failure in each.failures], [])
            for at, each in outputs.items()
        }
        if first := next((arrival for each in outputs.values() for arrival in each.results), None):
            database, writer, language = self.opened(first.language)
            with writer.changing():
                for at, output in outputs.items():
                    for arrival in output.results:
                        self._put(writer, language, arrival, receipts[at])
            (commit,) = database.execute("SELECT name FROM commits ORDER BY id DESC LIMIT 1").fetchone()
            for at, receipt in receipts.items():
                receipt.commit = commit
                self._journal.put(chunks[at].key, receipt)
        return list(
            filter(None, (receipts.get(at) or self._journal.get(each.key) for at, each in enumerate(chunks)))
        )

    def _put(self, writer: Writer, language: str, arrival: Arrival, receipt: _Receipt) -> None:
        name, stories = arrival.info.recording, arrival.stories
        try:
            if arrival.language != language:
                advice = "Use another index, or --language."
                raise LatticeIEError(
                    f"is in {arrival.language!r}, and {self._path} is in {language!r}. {advice}"
                )
            info, old = writer.recording(name)
            info, utterances = self._catalogue.updated(info, arrival.date), merged(old, arrival.utterances)
            is_as_told = [each[:3] for each in utterances] == [each[:3] for each in arrival.utterances]
            if stories is None or not is_as_told or info.boundaries != arrival.info.boundaries:
                (stories,) = self._job.reteller(language).stories([(info, utterances)])
            receipt.totals.count(bool(old), writer.put(info, utterances, stories))
            receipt.recordings.append(name)
        except LatticeIEError as error:
            receipt.failures.append((name, str(error), None))
