"""`index add`, `remove` and `info`."""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import msgspec

from lattice_ie.errors import InputError, LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.index.database import connect, empty_log, named_errors, rules_of, stored_language
from lattice_ie.index.merging import merged
from lattice_ie.index.reading import IndexInfo, Store
from lattice_ie.index.writing import Writer
from lattice_ie.pipeline.catalogue import Catalogue
from lattice_ie.pipeline.execution import Inputs, OnFailure, OnProgress, report
from lattice_ie.pipeline.retelling import Reteller
from lattice_ie.pipeline.stories import StoryJob
from lattice_ie.text.spoken import check_language
from lattice_ie.text.terms import built_in_rules
from lattice_ie.topics.recording import Recording

WORDS_A_COMMIT, _SECONDS_A_COMMIT = 100_000, 10.0


class Added(msgspec.Struct):
    """Counts of recordings."""

    added: int = 0
    changed: int = 0
    unchanged: int = 0

    def count(self, was_there: bool, has_changed: bool) -> None:
        self.added += not was_there
        self.changed += was_there and has_changed
        self.unchanged += not has_changed


def add_to_index(
    index: PathLike,
    inputs: Inputs,
    *,
    audio: PathLike | Iterable[PathLike] = (),
    jobs: int = 1,
    on_failure: OnFailure | None = None,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> Added:
    """Make the index if there is none. `options` are those of `stories`, and docs/index.md has the rest."""
    path, totals = Path(index), Added()
    language = stored_language(path)
    if language:
        check_language(path, language, options.get("language"))
    job = StoryJob(inputs, options, default_language=language, for_index=True)
    catalogue = Catalogue(
        options.get("metadata"), audio, job.boundaries, options.get("data"), job.context.sound_files
    )
    recordings = job.recordings(jobs, on_failure, on_progress)
    groups = _in_commits(recordings)
    if (first := next(groups, None)) is None:
        return totals
    with (
        closing(connect(path, built_in_rules(first[0].terms.rules.language))) as database,
        named_errors(path),
    ):
        writer, language, reteller = Writer(database), rules_of(database).language, None
        for group in chain([first], groups):
            failures = []
            for code, own in groupby(group, lambda each: each.terms.rules.language):
                if code != language:
                    cause = (
                        f"is in {code!r}, and {path} is in {language!r}. Use another index, or --language."
                    )
                    failures += [InputError(each.name, cause) for each in own]
                    continue
                run = list(own)
                reteller = reteller or Reteller(job.tellers[run[0].terms])
                with writer.changing():
                    failures += _put(writer, reteller, catalogue, run, totals)
            for failure in failures:
                report(failure, on_failure)
    return totals


def remove_from_index(index: PathLike, recordings: str | Iterable[str]) -> int:
    """Remove them with all that is stored of them, or none if one is not there. Returns their number."""
    path, names = (
        Path(index),
        [recordings] if isinstance(recordings, str) else list(dict.fromkeys(recordings)),
    )
    with closing(connect(path)) as database, named_errors(path):
        writer = Writer(database)
        with writer.changing(purges=True):
            if missing := [name for name in names if not writer.remove(name)]:
                raise LatticeIEError(f"{path}: has no recording {missing[0]!r}, so nothing was removed.")
        empty_log(database)
    return len(names)


def index_info(index: PathLike) -> IndexInfo:
    with closing(Store(index)) as store:
        return store.info()


def _in_commits(recordings: Iterable[Recording]) -> Iterator[list[Recording]]:
    """A commit rewrites a page for each of its keys, so few large ones are much faster than many small."""
    group, n_words, began = dict[str, Recording](), 0, time.monotonic()
    try:
        for recording in recordings:
            is_due = n_words >= WORDS_A_COMMIT or time.monotonic() - began > _SECONDS_A_COMMIT
            if group and (is_due or recording.name in group):
                yield list(group.values())
                group, n_words, began = {}, 0, time.monotonic()
            group[recording.name] = recording
            n_words += int(recording.word_offsets[-1])
    except InputError:  # What came before a failure is still stored.
        yield from [list(group.values())] * bool(group)
        raise
    yield from [list(group.values())] * bool(group)


def _put(
    writer: Writer, reteller: Reteller, catalogue: Catalogue, recordings: list[Recording], totals: Added
) -> list[InputError]:
    wholes, stored, failures = [], [], []
    for recording in recordings:
        info, old = writer.recording(recording.name)
        try:
            wholes.append(
                (
                    catalogue.updated(info, recording.utterances[0][0].date),
                    merged(old, reteller.utterances(recording)),
                )
            )
            stored.append(old)
        except LatticeIEError as error:
            failures.append(InputError(recording.name, str(error)))
    for (info, utterances), stories, old in zip(
        wholes, reteller.stories(wholes) if wholes else [], stored, strict=True
    ):
        try:
            has_changed = writer.put(info, utterances, stories)
        except LatticeIEError as error:
            failures.append(InputError(info.recording, str(error)))
            continue
        totals.count(bool(old), has_changed)
    return failures
