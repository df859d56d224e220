"""Telling what `--data` names, and reading it."""

import re
from collections.abc import Iterable
from pathlib import Path

from lattice_ie.errors import LatticeIEError
from lattice_ie.formats.data_kaldi import is_kaldi_folder, read_kaldi_folder
from lattice_ie.formats.rttm import Diarization, read_rttm
from lattice_ie.formats.segments import Corpus
from lattice_ie.formats.stream import Stream, open_stream

_RTTM_NAME = re.compile(r"(.*\.)?rttm(\.gz)?", re.IGNORECASE)
_JSON_NAME = re.compile(r".*\.jsonl?(\.gz)?", re.IGNORECASE)
_MANIFEST_NAME = re.compile(r"supervisions|cuts")
_JSON = re.compile(rb"\s*[\[{]")
# Manifests of recordings have no `recording_id`, and those of features have no `id`.
_MANIFEST = re.compile(rb'(?s)(?=.*"id"\s*:)(?=.*"(recording_id|supervisions)"\s*:)')
_HEAD_BYTES = 1 << 16
_KINDS = "--data takes a Kaldi data folder, Lhotse supervisions or cuts, or an RTTM file."


def read_data(path: Path) -> tuple[Corpus, Diarization]:
    diarization = Diarization()
    try:
        corpus = _read_folder(path, diarization) if path.is_dir() else _read_file(path, diarization)
    except OSError as error:
        raise LatticeIEError(f"{error.filename or path}: {error.strerror}. {_KINDS}") from None
    if corpus is None and not diarization:
        raise LatticeIEError(f"{path}: has neither segments, utt2spk, supervisions nor turns. {_KINDS}")
    return corpus or Corpus(), diarization


def _read_file(path: Path, diarization: Diarization) -> Corpus | None:
    with open_stream(path) as stream:
        if _JSON.match(_head(stream)):
            return _read_manifests([stream])
        read_rttm(stream, diarization)
    return None


def _read_folder(folder: Path, diarization: Diarization) -> Corpus | None:
    for stream in _streams(folder, _RTTM_NAME):
        read_rttm(stream, diarization)
    if is_kaldi_folder(folder):
        return read_kaldi_folder(folder)
    return _read_manifests(filter(_is_manifest, _streams(folder, _JSON_NAME)))


def _streams(folder: Path, name: re.Pattern[str]) -> Iterable[Stream]:
    for path in sorted(folder.iterdir()):
        if name.fullmatch(path.name) and not path.name.startswith(".") and path.is_file():
            with open_stream(path) as stream:
                yield stream


def _is_manifest(stream: Stream) -> bool:
    return bool(_MANIFEST.match(_head(stream)) or (stream.damage and _MANIFEST_NAME.search(stream.path.name)))


def _read_manifests(streams: Iterable[Stream]) -> Corpus | None:
    from lattice_ie.formats.data_lhotse import Manifests  # Most runs have no use for its decoders.

    manifests = Manifests()
    for stream in streams:
        manifests.read(stream)
    corpus = manifests.corpus()
    return corpus if corpus.segments else None


def _head(stream: Stream) -> bytes:
    return stream.data[:_HEAD_BYTES].tobytes()
