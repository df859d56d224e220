"""Audio to a folder of lattices, with each recording's new words."""

import logging
import multiprocessing
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from lattice_ie.audio.clips import Clip, clips_of, list_audio
from lattice_ie.audio.decode_folder import DecodeFolder, Utterance
from lattice_ie.audio.open_vocabulary import Additions, additions_for
from lattice_ie.audio.sound import Piece, read_pieces
from lattice_ie.audio.sphinx import AddedWord, Recognition, recognise
from lattice_ie.audio.sphinx_lattices import scored_lattice
from lattice_ie.audio.sphinx_lm import bundled_model
from lattice_ie.errors import InputError, LatticeIEError, OverBudgetError
from lattice_ie.files import PathLike, as_paths
from lattice_ie.formats.data_files import read_data
from lattice_ie.formats.segments import Corpus
from lattice_ie.pipeline.execution import OnFailure, OnProgress, map_on_threads, report
from lattice_ie.vocabulary.metadata import Metadata, read_metadata

_LOG = logging.getLogger("lattice_ie")
_Recogniser = Callable[[bytes, Sequence[AddedWord]], Recognition | None]


class _Task(NamedTuple):
    path: Path
    utterance: Utterance
    piece: Piece
    additions: Additions


def decode(
    audio: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    metadata: PathLike | None = None,
    data: PathLike | None = None,
    jobs: int = 1,
    on_failure: OnFailure | None = None,
    on_progress: OnProgress | None = None,
) -> int:
    """Recognise English speech in files and folders, and return the number of lattices written.

    The folder `output` serves the other functions as input and as `data`. The words of a recording's
    `metadata` that the recogniser lacks are added for that recording. The segments of `data` place the files
    in recordings, or cut them. Without `on_failure`, the first failure is raised. With `jobs` above 1 it
    starts processes, so a script that calls it needs an `if __name__ == "__main__"`.
    """
    if jobs < 1:
        raise LatticeIEError(f"--jobs must be 1 or more, but is {jobs}.")
    files = list_audio(as_paths(audio))
    clips = list(clips_of(files, read_data(Path(data))[0] if data else Corpus()))
    described = read_metadata(metadata) if metadata else Metadata()
    _warn_if_unused(described, clips, metadata)
    folder = DecodeFolder(Path(output), [*files, *(Path(each) for each in (metadata, data) if each)])
    bundled_model()  # Compiled before any thread asks for it.
    sizes = {file: file.stat().st_size for file in files if file.is_file()}
    count, done, total = 0, 0, sum(sizes.values())
    with folder, _recogniser(jobs) as recogniser:
        work, tasks = partial(_decode_one, recogniser), _tasks(clips, described)
        for result in map(work, tasks) if jobs == 1 else map_on_threads(work, tasks, jobs):
            if isinstance(result, InputError):
                report(result, on_failure)
                continue
            task, lattice = result
            folder.add(task.utterance, lattice, task.additions)
            count, done = count + 1, done + sizes.pop(task.path, 0)
            if on_progress:
                on_progress(done, total)
    return count


def _names(clip: Clip) -> list[str]:
    """What metadata may call the clip."""
    return list(dict.fromkeys([clip.recording, clip.id, clip.path.stem, clip.path.name]))


def _warn_if_unused(metadata: Metadata, clips: list[Clip | InputError], path: PathLike | None) -> None:
    sound = [clip for clip in clips if isinstance(clip, Clip)]
    lacking = [clip for clip in sound if metadata.recordings.keys().isdisjoint(_names(clip))]
    if metadata.recordings and lacking:
        hint = " If the files are utterances of its recordings, give --data." * (len(lacking) == len(sound))
        counts = f"{len(lacking)} of the {len(sound)} files or segments"
        _LOG.warning("%s: says nothing of %s, such as %s.%s", path, counts, lacking[0].id, hint)


def _tasks(clips: list[Clip | InputError], metadata: Metadata) -> Iterator[_Task | InputError]:
    @lru_cache(maxsize=16)
    def additions_of(names: tuple[str, ...]) -> Additions:
        additions = additions_for(metadata.texts(*names))
        if left_out := additions.unpronounced:
            _LOG.warning("new words left out, having no English pronunciation: %s", ", ".join(left_out[:10]))
        return additions

    ids = {clip.id for clip in clips if isinstance(clip, Clip)}
    for clip in clips:
        if isinstance(clip, InputError):
            yield clip
            continue
        additions = additions_of(tuple(filter(metadata.recordings.__contains__, _names(clip))))
        try:
            for number, piece in enumerate(read_pieces(clip.path, *clip.span), 1):
                name, start = (
                    clip.id if piece.is_whole else f"{clip.id}-{number:04}",
                    clip.offset + piece.start,
                )
                if not piece.is_whole and name in ids:
                    raise InputError(str(clip.path), f"would have a piece {name}, another's id. Rename one.")
                utterance = Utterance(name, clip.recording, clip.speaker, start, start + piece.duration)
                yield _Task(clip.path, utterance, piece, additions)
        except InputError as failure:
            yield failure


def _decode_one(recogniser: _Recogniser, task: _Task | InputError) -> tuple[_Task, bytes] | InputError:
    if isinstance(task, InputError):
        return task
    path, utterance, piece, additions = task
    recognition = None if piece.is_silent else recogniser(piece.samples.tobytes(), additions.words)
    try:
        return task, scored_lattice(recognition, additions.members, path, utterance.id, piece.duration)
    except InputError as failure:
        return failure
    except OverBudgetError:
        return InputError(str(path), "has a lattice too large to score. Is it speech?", utterance.id)


@contextmanager
def _recogniser(jobs: int) -> Iterator[_Recogniser]:
    """PocketSphinx holds the interpreter lock, so threads hand their audio to processes."""
    if jobs == 1:
        yield recognise
        return
    leaves_interrupts = (signal.SIGINT, signal.SIG_IGN)
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), signal.signal, leaves_interrupts)
    try:
        yield lambda audio, added: pool.submit(recognise, audio, added).result()
    except BrokenExecutor:
        raise LatticeIEError(
            "A decoding process died, perhaps for want of memory. Try fewer --jobs."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)
