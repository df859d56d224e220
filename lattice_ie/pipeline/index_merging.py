"""`index merge`. A shard's stories are stored as they are, so no lattice and no model is needed."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import msgspec

from lattice_ie.errors import InputError, LatticeIEError
from lattice_ie.files import PathLike, as_paths
from lattice_ie.index.database import connect, named_errors, stored_rules
from lattice_ie.index.merging import merged
from lattice_ie.index.records import RecordingInfo
from lattice_ie.index.shards import Whole, recordings_in
from lattice_ie.index.writing import Writer
from lattice_ie.pipeline.execution import OnFailure, OnProgress, report
from lattice_ie.pipeline.indexing import WORDS_A_COMMIT, Added
from lattice_ie.text.terms import TermRules

_log = logging.getLogger(__name__)


def merge_indexes(
    index: PathLike,
    shards: PathLike | Iterable[PathLike],
    *,
    on_failure: OnFailure | None = None,
    on_progress: OnProgress | None = None,
) -> Added:
    """Add the shards' recordings to the index, which is made if there is none. docs/index.md has the rest."""
    path, totals = Path(index), Added()
    rules, sources = _checked(path, as_paths(shards))
    with closing(connect(path, rules)) as database, named_errors(path):
        writer = Writer(database)
        for n_done, shard in enumerate(sources, 1):
            for group in _in_commits(recordings_in(shard)):
                failures = []
                with writer.changing():
                    for whole in group:
                        try:
                            _put(writer, whole, totals)
                        except LatticeIEError as error:
                            failures.append(InputError(f"{shard}: {whole.info.recording}", str(error)))
                for failure in failures:
                    report(failure, on_failure)
            if on_progress:
                on_progress(n_done, len(sources))
    return totals


def _checked(index: Path, shards: list[Path]) -> tuple[TermRules, list[Path]]:
    """The index's rules, and the shards that are not blank. All are looked at before anything is written."""
    first, rules, sources = index, stored_rules(index), []
    for shard in shards:
        if not shard.is_file():
            raise LatticeIEError(f"{shard}: is no index file. Did its job finish?")
        if index.exists() and shard.samefile(index):
            raise LatticeIEError(f"{shard}: is both the index and a shard. Name the index first, and once.")
        if (own := stored_rules(shard, only_reads=True)) is None:
            _log.warning("%s: is empty.", shard)
            continue
        if rules is None:
            first, rules = shard, own
        if own.language != rules.language:
            raise LatticeIEError(
                f"{shard}: is in {own.language!r}, and {first} is in {rules.language!r}. "
                "An index has one language."
            )
        sources.append(shard)
    if rules is None:
        raise LatticeIEError(f"{index}: was not made, since no shard holds an index.")
    return rules, sources


def _in_commits(wholes: Iterable[Whole]) -> Iterator[list[Whole]]:
    group, n_words = list[Whole](), 0
    for whole in wholes:
        group.append(whole)
        n_words += sum(1 + len(story.words.best) for story in whole.stories)
        if n_words >= WORDS_A_COMMIT:
            yield group
            group, n_words = [], 0
    yield group


def _put(writer: Writer, whole: Whole, totals: Added) -> None:
    info, old = writer.recording(whole.info.recording)
    utterances = merged(old, whole.utterances) if old else whole.utterances
    lost_stories = {name for name, *_ in info.boundaries} - {name for name, *_ in whole.info.boundaries}
    if len(utterances) > len(whole.utterances) or lost_stories:
        # Its stories would have to be cut and labelled anew, with models that a shard does not hold.
        raise LatticeIEError(
            "is in the index with other utterances or boundaries, and was left out. "
            "Add this part with `index add`, or `index remove` the recording first."
        )
    totals.count(bool(old), writer.put(_updated(info, whole.info), utterances, whole.stories))


def _updated(old: RecordingInfo, new: RecordingInfo) -> RecordingInfo:
    """As in `index add`, what is not given again stays."""
    return msgspec.structs.replace(
        new, date=new.date or old.date, metadata=old.metadata | new.metadata, audio=new.audio or old.audio
    )
