"""`decode` and `partition`: audio to a folder."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from lattice_ie.audio.clips import Source, clips_of, list_audio
from lattice_ie.audio.cutting import Cutter
from lattice_ie.audio.decode_folder import DecodeFolder
from lattice_ie.errors import InputError, LatticeIEError
from lattice_ie.files import PathLike, as_paths
from lattice_ie.formats.data_files import read_data
from lattice_ie.formats.data_kaldi import wav_scp_entries
from lattice_ie.formats.segments import Corpus
from lattice_ie.formats.shards import shard_of
from lattice_ie.formats.tally import Tally
from lattice_ie.pipeline.execution import OnFailure, OnProgress, check_jobs, report
from lattice_ie.pipeline.hearing import Hearing, Progress
from lattice_ie.pipeline.recognisers import DecodeOptions
from lattice_ie.pipeline.spreading.journal import journal_beside
from lattice_ie.vocabulary.output_folder import is_as_written


def decode(
    audio: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    data: PathLike | None = None,
    emissions: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    shard: str | None = None,
    tally: Tally | None = None,
    on_failure: OnFailure | None = None,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> int:
    """Recognise the speech in files, folders or matrices, and return the number of lattices written.

    The folder `output` serves the other functions as input and as `data`. `options` are the fields of
    `DecodeOptions`. The segments of `data` place the files in recordings, or cut them. `emissions` keeps the
    CTC model's output. Without `on_failure`, the first failure is raised. With `jobs` above 1 PocketSphinx
    runs in processes, so a script that calls it needs an `if __name__ == "__main__"`.
    """
    check_jobs(jobs)
    paths = as_paths(audio)
    asked, sources = DecodeOptions(**options), list_audio(paths)
    if emissions and asked.ctc is None:
        raise LatticeIEError("--emissions goes with --ctc.")
    corpus, turns = read_data(Path(data)) if data else (Corpus(), None)
    others = as_paths(filter(None, (data, asked.metadata, asked.tokens, asked.lexicon, asked.lm)))
    folder = DecodeFolder(Path(output), [*_files(paths, sources), *others], "decode", turns)
    count, progress, tally = 0, Progress(sources), tally or Tally()
    if data and corpus.segments is not None and is_as_written(listing := Path(data, "wav.scp")):
        # `partition` lists a recording in which it found no speech, and gives it no segment.
        corpus.without_speech = wav_scp_entries(listing).keys() - {
            each.recording for each in corpus.segments.values()
        }
    hearing = Hearing(sources, corpus, asked, jobs, shard_of(shard), tally, emissions)
    with hearing, folder:
        for heard in hearing.heard(scheduler, journal_beside(Path(output, "lattices"))):
            if isinstance(heard, InputError):
                tally.count(heard)
                report(heard, on_failure)
                continue
            folder.add(heard.utterance, heard.lattice, heard.joined)
            if heard.scores is not None and (ctc := hearing.ear.recogniser.ctc):
                log_probs = heard.scores - np.logaddexp.reduce(heard.scores, axis=1, keepdims=True)
                folder.add_emissions(heard.utterance.id, log_probs, ctc.tokens.names, ctc.frame_shift)
            count, tally.utterances, tally.empty = (
                count + 1,
                tally.utterances + 1,
                tally.empty + (not heard.has_words),
            )
            if on_progress:
                on_progress(progress.after(heard.utterance), progress.total)
    return count


def partition(
    audio: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    partition_model: PathLike | None = None,
    allow_commands: bool = False,
    jobs: int = 1,
    shard: str | None = None,
    tally: Tally | None = None,
    on_failure: OnFailure | None = None,
    on_progress: OnProgress | None = None,
) -> int:
    """Find the speech and speakers of recordings, and return the number of recordings.

    The folder `output` is a data folder, for any recogniser and for `data` in the other functions.
    """
    check_jobs(jobs)
    paths = as_paths(audio)
    sources = list_audio(paths)
    for source in sources:
        if not source.is_sound:
            raise LatticeIEError(f"{source.path}: holds matrices, and partitioning needs audio.")
    folder = DecodeFolder(Path(output), _files(paths, sources), "partition")
    recordings, progress = set[str](), Progress(sources)
    share, tally = shard_of(shard), tally or Tally()
    with folder, Cutter(partition_model, jobs, allow_commands) as cutter:
        for clip in clips_of(sources, Corpus()):
            try:
                if isinstance(clip, InputError):
                    raise clip
                if share and not share.has(clip.recording):
                    tally.of_other_shards += 1
                    continue
                for utterance in cutter.utterances(clip):
                    tally.utterances, tally.empty = (
                        tally.utterances + 1,
                        tally.empty + (not utterance.has_speech),
                    )
                    folder.add(utterance)
                    recordings.add(clip.recording)
                    if on_progress:
                        on_progress(progress.after(utterance), progress.total)
            except InputError as failure:
                report(failure, on_failure)
    return len(recordings)


def _files(paths: list[Path], sources: list[Source]) -> list[Path]:
    """With the scripts that name them."""
    return [*filter(Path.is_file, paths), *(each.path for each in sources)]
