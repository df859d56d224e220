"""What Kaldi lattices do not record, found in the files beside them."""

import re
from pathlib import Path

from lattice_ie.errors import InputError, LatticeIEError
from lattice_ie.files import read_text
from lattice_ie.formats.context import Context
from lattice_ie.formats.stream import Stream
from lattice_ie.formats.symbols import SymbolTable

_USUAL_SCALE = 0.1
_USUAL_SHIFT = 0.01
_DECODED_AT_SCALE_ONE = re.compile(rb"--acoustic-scale=1(\.0*)?\s")


def find_symbol_table(stream: Stream, context: Context) -> SymbolTable:
    """`--words`, the `words.txt` beside the lattices, or that of the model's graph."""
    if context.options.words is not None:
        return context.symbol_table(Path(context.options.words))
    found = stream.beside("words.txt")
    if not found and stream.path.name.startswith("lat."):
        models = dict.fromkeys(place.parent.parent for place in stream.places)
        found = [path for model in models for path in sorted(model.glob("graph*/words.txt"))]
    if not found:
        raise InputError(stream.name, "holds word ids. Pass the decoding graph's words.txt with --words.")
    if len(found) > 1 and len({path.read_bytes() for path in found}) > 1:
        graphs = ", ".join(dict.fromkeys(path.parent.name for path in found))
        raise InputError(stream.name, f"holds word ids, and the graphs differ ({graphs}). Pass --words.")
    return context.symbol_table(found[0])


def find_acoustic_scale(stream: Stream, context: Context) -> float:
    """0.1 suits GMM decodes and chain recipes, which multiply their acoustic costs by 10."""
    if context.options.acoustic_scale is not None:
        return context.options.acoustic_scale
    for log in stream.beside("log/decode.1.log"):
        with log.open("rb") as file:
            # queue.pl and slurm.pl write other comments before the command.
            command = b"".join(line for line in file.readlines(1 << 16) if line.startswith(b"#"))
        if b"latgen" in command:
            unscaled = _DECODED_AT_SCALE_ONE.search(command) and b"lattice-scale" not in command
            return 1.0 if unscaled else _USUAL_SCALE
    is_ctc = stream.beside("tokens.txt")
    return 1.0 if is_ctc else _USUAL_SCALE


def find_frame_shift(stream: Stream, context: Context, frames: dict[str, int]) -> tuple[float, bool]:
    """The seconds that a transition-id takes, and whether anything but custom says so."""
    if context.options.frame_shift is not None:
        return context.options.frame_shift, True
    data = context.data
    of_features = data.path / "frame_shift" if data else None
    shift = _positive_number(of_features) if of_features and of_features.is_file() else _USUAL_SHIFT
    # As in Kaldi's scoring scripts, a frame_shift beside the model already includes the subsampling.
    for stated in map(_positive_number, stream.beside("frame_shift", folders=2)):
        if stated != shift:
            return stated, True
    for factor in stream.beside("frame_subsampling_factor", folders=2):
        return shift * _positive_number(factor), True
    lengths = {utterance: data.length(utterance) for utterance in frames} if data else {}
    measured = [length / frames[each] for each, length in lengths.items() if length and frames[each]]
    if not measured:
        return shift, False
    # Only a whole multiple is subsampling; anything else is a segment that was not decoded to its end.
    ratio = sorted(measured)[len(measured) // 2] / shift
    is_subsampled = 2 <= round(ratio) <= 8 and abs(ratio - round(ratio)) < 0.1 * ratio
    return shift * (round(ratio) if is_subsampled else 1), True


def _positive_number(path: Path) -> float:
    text = read_text(path).strip()
    if not re.fullmatch(r"[0-9]*\.?[0-9]+(e-?[0-9]+)?", text) or not 0 < float(text) <= 100:
        raise LatticeIEError(f"{path}: should hold one positive number, but holds {text[:40]!r}.")
    return float(text)
