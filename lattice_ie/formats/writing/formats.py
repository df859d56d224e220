"""The formats that can be written, and the choice among them."""

import importlib

from lattice_ie.errors import LatticeIEError
from lattice_ie.formats.writing.destination import Destination
from lattice_ie.formats.writing.writer import Writer

_WRITERS = {
    "kaldi": "kaldi.BinaryWriter",
    "kaldi-text": "kaldi.TextWriter",
    "slf": "slf.SlfWriter",
    "openfst": "openfst.BinaryWriter",
    "openfst-text": "openfst.TextWriter",
    "openfst-archive": "openfst.ArchiveWriter",
    "openfst-archive-text": "openfst.ArchiveTextWriter",
    "k2": "k2.TextWriter",
    "k2-torch": "k2.TorchWriter",
    "ctm": "transcripts.CtmWriter",
    "lhotse": "transcripts.LhotseWriter",
    "sausages": "transcripts.SausagesWriter",
    "text": "transcripts.TextWriter",
    "jsonl": "transcripts.JsonWriter",
}
_NEAREST = {
    "whisper": "ctm",
    "documents": "text",
    "sausages": "slf",
}  # Sausages alone would lose their times.
_AS_TEXT = {
    "kaldi": "kaldi-text",
    "openfst": "openfst-text",
    "openfst-archive": "openfst-archive-text",
    "k2-torch": "k2",
}


def check_format(name: str | None) -> None:
    if name is not None and name not in _WRITERS:
        raise LatticeIEError(f"--to must be one of {', '.join(_WRITERS)}; but is {name!r}.")


def choose_format(asked: str | None, input_format: str, destination: Destination) -> str:
    """By default the input's, or the nearest that can be written."""
    name = asked or _NEAREST.get(input_format) or (input_format if input_format in _WRITERS else "slf")
    if destination.archive_is_text is not None:
        kind = "openfst-archive" if name.startswith("openfst") else "kaldi"
        if asked and not asked.startswith(("kaldi", "openfst")):
            raise LatticeIEError(f"-o names a Kaldi archive, which cannot hold {asked}.")
        return _AS_TEXT[kind] if destination.archive_is_text else kind
    if destination.is_terminal or (destination.is_folder and name == "k2-torch" and not asked):
        return _AS_TEXT.get(name, name)
    return name


def writer_of(name: str) -> type[Writer]:
    module, writer = _WRITERS[name].split(".")
    return getattr(importlib.import_module(f"lattice_ie.formats.writing.{module}"), writer)  # type: ignore[no-any-return]
