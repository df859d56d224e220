"""`harvest`."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from lattice_ie.errors import InputError, LatticeIEError
from lattice_ie.files import PathLike, as_paths
from lattice_ie.formats.data_files import read_data
from lattice_ie.formats.data_kaldi import wav_scp_entries
from lattice_ie.formats.writing.labels import token
from lattice_ie.lattice.batch import Header, LatticeBatch
from lattice_ie.pipeline.catalogue import audio_files
from lattice_ie.pipeline.execution import Inputs, OnFailure, OnProgress, open_reader, report
from lattice_ie.pipeline.harvesting.checking import Checker
from lattice_ie.pipeline.harvesting.harvester import Harvester
from lattice_ie.pipeline.harvesting.heard import Heard, heard_in
from lattice_ie.pipeline.harvesting.stretches import Limits
from lattice_ie.pipeline.harvesting.training_set import MAIN_FILES, write_kaldi, write_lhotse
from lattice_ie.pipeline.spreading.running import Running, recordings_of
from lattice_ie.vocabulary.output_folder import RECORD, is_as_written, replacing_folder

_MIN_CONFIDENCE, _MIN_CONFIDENCE_WITH_CAPTIONS = 0.95, 0.0
_TRANSCRIPTS = ("ctm", "whisper", "lhotse")
_LOG = logging.getLogger("lattice_ie")


class HarvestReport(msgspec.Struct):
    utterances: int = 0
    seconds: float = 0.0
    words: int = 0
    kept_segments: int = 0
    kept_seconds: float = 0.0
    kept_words: int = 0
    kept_recordings: int = 0
    kept_speakers: int = 0
    min_confidence: float = 0.0


def harvest(
    inputs: Inputs,
    output: PathLike,
    *,
    audio: PathLike | Iterable[PathLike] = (),
    captions: PathLike | None = None,
    to: str = "kaldi",
    min_confidence: float | None = None,
    min_seconds: float = 1.0,
    max_seconds: float = 20.0,
    language: str = "en",
    jobs: int = 1,
    on_failure: OnFailure | None = None,
    on_progress: OnProgress | None = None,
    **read_options: Any,
) -> HarvestReport:
    """Write the confidently recognised stretches as a Kaldi data folder, or with `to="lhotse"` as manifests.

    With `captions`, only stretches whose words they have too. The options for reading are those of `extract`.
    """
    if to not in MAIN_FILES:
        raise LatticeIEError(f"--to must be kaldi or lhotse, but is {to}.")
    if min_confidence is None:
        min_confidence = _MIN_CONFIDENCE if captions is None else _MIN_CONFIDENCE_WITH_CAPTIONS
    limits, folder, data = (
        Limits(min_confidence, min_seconds, max_seconds),
        Path(output),
        read_options.get("data"),
    )
    reader = open_reader(inputs, read_options, language=language)
    audio = as_paths(audio)
    _check_folder(folder, [*filter(None, reader.paths), *audio, *as_paths(filter(None, [data, captions]))])
    checker = None if captions is None else Checker(Path(captions), language)
    sounds = _sounds(audio, data)
    speakers = set() if data is None else set(read_data(Path(data))[0].speakers.values())
    totals, n_approximate = HarvestReport(min_confidence=min_confidence), 0

    def stage(batch: LatticeBatch) -> list[Heard | InputError]:
        lacks_confidences = batch.arcs.confidence is None and checker is None and limits.min_confidence > 0
        return [_fault(each.header, lacks_confidences) or each for each in heard_in(batch)]

    with replacing_folder(folder, (), "harvest") as scratch:
        harvester = Harvester(limits, checker, sounds, speakers, to, scratch, folder)
        for utterances in recordings_of(stage, reader, Running(jobs, None, on_failure, on_progress)):
            recording = utterances[0].header.recording or utterances[0].header.id
            if (decoded := reader.context.sound_files.get(recording)) and decoded.is_file():
                sounds.setdefault(token(recording), decoded)
            try:
                harvester.add(recording, sorted(utterances, key=_start))
            except InputError as failure:
                report(failure, on_failure)
            for heard in utterances:
                totals.utterances += 1
                totals.seconds += (heard.header.span[1] or 0.0) - _start(heard)
                totals.words += len(heard.words)
                n_approximate += heard.header.timing == "approximate"
        if n_approximate:
            _LOG.warning(
                "%d utterances have approximate word times: each is kept whole or not.", n_approximate
            )
        if not (harvester.examples or reader.tally.had_no_share):
            raise LatticeIEError(f"Nothing of {totals.words} words was kept, so {folder} was not written.")
        (write_kaldi if to == "kaldi" else write_lhotse)(scratch, harvester.examples, harvester.sources)
    if not sounds:
        _LOG.warning("%s: lists no audio. Give --audio, or a --data folder with a wav.scp.", folder)
    return _with_kept(totals, harvester)


def _start(heard: Heard) -> float:
    return heard.header.offset or 0.0


def _check_folder(folder: Path, inputs: list[Path]) -> None:
    """Before the work, and for any file: a folder with stale features or labels would mislead a recipe."""
    for path in inputs:
        if path.resolve().is_relative_to(folder.resolve()):
            raise LatticeIEError(f"{path}: is among the inputs, and -o would overwrite it.")
    present = (path for path in folder.glob("[!.]*") if path.name != RECORD)
    is_used = not all(map(is_as_written, present))  # A killed run may have left only some.
    if is_used and not any(is_as_written(folder / name) for name in MAIN_FILES.values()):
        raise LatticeIEError(f"{folder}: was not written by `harvest`, or was edited. Give -o a new folder.")


def _sounds(audio: list[Path], data: PathLike | None) -> dict[str, Path | str]:
    listed = {} if data is None else wav_scp_entries(Path(data) / "wav.scp")
    sounds: dict[str, Path | str] = {
        name: entry if entry.endswith("|") else Path(entry) for name, entry in listed.items()
    }
    files = audio_files(audio)
    if audio and not files:
        raise LatticeIEError(f"{audio[0]}: holds no WAV, FLAC, Ogg, Opus or MP3 file.")
    return sounds | {token(name): file for name, file in files.items()}


def _fault(header: Header, lacks_confidences: bool) -> InputError | None:
    if header.timing == "absent":
        return header.failure("has no times, so no audio can be cut for it.")
    if lacks_confidences and header.origin.format in _TRANSCRIPTS:
        return header.failure("has no word confidences. Give --captions, or --min-confidence 0 to keep all.")
    return None


def _with_kept(totals: HarvestReport, harvester: Harvester) -> HarvestReport:
    kept = {each.id: each for each in harvester.examples}.values()
    return msgspec.structs.replace(
        totals,
        seconds=round(totals.seconds, 2),
        kept_segments=len(kept),
        kept_seconds=round(sum(each.end - each.start for each in kept), 2),
        kept_words=sum(len(each.text.split()) for each in kept),
        kept_recordings=len({each.recording for each in kept}),
        kept_speakers=len({each.speaker for each in kept}),
    )
