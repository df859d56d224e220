"""What Kaldi and k2 lattices do not record, found in the files beside them."""

import re
from pathlib import Path

from lattice_ie.errors import InputError, LatticeIEError
from lattice_ie.files import read_text
from lattice_ie.formats.context import Context
from lattice_ie.formats.options import AUTOMATA
from lattice_ie.formats.stream import Stream
from lattice_ie.formats.symbols import SymbolTable, read_symbols
from lattice_ie.lattice.batch import MarkFiles

USUAL_SCALE = 0.1
USUAL_SHIFT = 0.01
CUSTOM = "Kaldi's custom"
NO_TABLE = "holds word ids. Pass the decoding graph's words.txt with --words."
_WAV2VEC2_SHIFT = 0.02
_MAX_MODELS = 4
_DECODED_AT_SCALE_ONE = re.compile(rb"--acoustic-scale=1(\.0*)?\s")


def find_symbol_table(stream: Stream, context: Context) -> SymbolTable:
    """Where there is none, ids stand for themselves if the job allows that."""
    path = stream.origin.words = _words_file(stream, context)
    if path is None and stream.origin.format not in context.may_lack_words:
        raise InputError(stream.name, NO_TABLE)
    if path is None and stream.origin.format in AUTOMATA:
        context.warn_once(stream.name, "has no words.txt beside it, so ids stand for words. Pass --words.")
    stream.origin.holds_ids = True
    return context.symbol_table(path)


def find_acoustic_scale(stream: Stream, context: Context) -> float:
    origin, given = stream.origin, context.options.acoustic_scale
    origin.own_scale, origin.scale_from = _own_scale(stream, context)
    if given is not None:
        origin.scale_from = "--acoustic-scale"
    return origin.own_scale if given is None else given


def find_frame_shift(stream: Stream, context: Context, frames: dict[str, int]) -> tuple[float, bool]:
    """The seconds that a frame takes, and whether anything but custom says so."""
    shift, source = _frame_shift(stream, context, frames)
    stream.origin.shift_from = source or CUSTOM
    return shift, source is not None


def find_mark_files(stream: Stream, context: Context) -> tuple[MarkFiles, ...]:
    """The files that might align the lattices, the likeliest first."""
    options = context.options
    if options.tokens is not None:
        return ((Path(options.tokens), None),)
    noted = [
        (Path(model), Path(boundary) if boundary else None) for model, boundary in stream.companion.marks
    ]
    found: list[MarkFiles] = [each for each in noted if each[0].is_file() and not options.transition_model]
    found += [(path, None) for path in _token_files(stream, context)[:1] if not options.transition_model]
    if not stream.origin.format.startswith("kaldi"):
        return tuple(found)
    folders = [*(folder for place in stream.places for folder in place.parents[:2])]
    graphs = [] if stream.origin.words is None else [stream.origin.words.absolute().parent]
    boundaries = [
        path
        for folder in [*graphs, *folders]
        for pattern in ("phones/", "", "graph*/phones/")
        for path in sorted(folder.glob(f"{pattern}word_boundary.int"))
    ]
    if options.word_boundary is not None:
        boundaries = [Path(options.word_boundary)]
    if options.transition_model is not None:
        if not boundaries:
            raise InputError(stream.name, "has no word_boundary.int beside it. Pass --word-boundary.")
        return ((Path(options.transition_model), boundaries[0]),)
    folders += [*graphs, *(graph.parent for graph in graphs)]
    models = {
        path.resolve(): path
        for pattern in ("final.mdl", "*.mdl")
        for folder in (folders if boundaries else ())
        for path in sorted(folder.glob(pattern))
    }
    return (*found, *((model, boundaries[0]) for model in list(models.values())[:_MAX_MODELS]))


def _words_file(stream: Stream, context: Context) -> Path | None:
    """`--words`, the table that was noted or lies beside the lattices, or that of the model's graph."""
    if context.options.words is not None:
        return Path(context.options.words)
    if stream.companion.words and Path(stream.companion.words).is_file():
        return Path(stream.companion.words)
    found = stream.beside("words.txt")
    if not found and stream.origin.format.startswith("openfst"):
        found = stream.beside("symbols.txt")
    if not found and stream.path.name.startswith("lat."):
        models = dict.fromkeys(place.parent.parent for place in stream.places)
        found = [path for model in models for path in sorted(model.glob("graph*/words.txt"))]
    if len(found) > 1 and len({path.read_bytes() for path in found}) > 1:
        graphs = ", ".join(dict.fromkeys(path.parent.name for path in found))
        raise InputError(stream.name, f"holds word ids, and the graphs differ ({graphs}). Pass --words.")
    return found[0] if found else None


def _token_files(stream: Stream, context: Context) -> list[Path]:
    """A lang folder holds `tokens.txt` beside `words.txt`."""
    if context.options.tokens is not None:
        return [Path(context.options.tokens)]
    words = context.options.words or stream.origin.words
    in_lang = [] if words is None else [Path(words).with_name("tokens.txt")]
    return [*stream.beside("tokens.txt"), *filter(Path.is_file, in_lang)]


def _own_scale(stream: Stream, context: Context) -> tuple[float, str]:
    """0.1 suits GMM decodes and chain recipes, which multiply their acoustic costs by 10."""
    if stream.companion.acoustic_scale is not None:
        return stream.companion.acoustic_scale, "the file's companion"
    for log in stream.beside("log/decode.1.log"):
        with log.open("rb") as file:
            # queue.pl and slurm.pl write other comments before the command.
            command = b"".join(line for line in file.readlines(1 << 16) if line.startswith(b"#"))
        if b"latgen" in command:
            unscaled = _DECODED_AT_SCALE_ONE.search(command) and b"lattice-scale" not in command
            return 1.0 if unscaled else USUAL_SCALE, str(log)
    for tokens in _token_files(stream, context):
        return 1.0, f"{tokens}, which marks a CTC model"
    return USUAL_SCALE, CUSTOM


def _frame_shift(stream: Stream, context: Context, frames: dict[str, int]) -> tuple[float, str | None]:
    if context.options.frame_shift is not None:
        return context.options.frame_shift, "--frame-shift"
    if stream.companion.frame_shift:
        return stream.companion.frame_shift, "the file's companion"
    data = context.data
    of_features = data.path / "frame_shift" if data else None
    shift = positive_number(of_features) if of_features and of_features.is_file() else USUAL_SHIFT
    # As in Kaldi's scoring scripts, a frame_shift beside the model already includes the subsampling.
    stated = _of_model(stream, "frame_shift")
    for path in stated:
        if positive_number(path) != shift:
            return positive_number(path), str(path)
    for factor in _of_model(stream, "frame_subsampling_factor"):
        return shift * positive_number(factor), str(factor)
    lengths = {utterance: data.length(utterance) for utterance in frames} if data else {}
    measured = [length / frames[each] for each, length in lengths.items() if length and frames[each]]
    if measured:
        # Only a whole multiple is subsampling; anything else is a segment that was not decoded to its end.
        ratio = sorted(measured)[len(measured) // 2] / shift
        is_subsampled = 2 <= round(ratio) <= 8 and abs(ratio - round(ratio)) < 0.1 * ratio
        return shift * (round(ratio) if is_subsampled else 1), "the segments' lengths"
    if stated:
        return shift, str(stated[0])
    for tokens in _token_files(stream, context)[:1]:
        names = set(read_symbols(tokens).values())
        if "|" in names and names & {"<pad>", "[PAD]"}:
            return _WAV2VEC2_SHIFT, f"{tokens}, which is wav2vec2's"
    return shift, None


def _of_model(stream: Stream, name: str) -> list[Path]:
    """Beside the lattices, in the folder above them, or beside the model that will align them."""
    noted = (model.with_name(name) for model, _ in stream.origin.marks[:1])
    return [*stream.beside(name, folders=2), *filter(Path.is_file, noted)]


def positive_number(path: Path) -> float:
    text = read_text(path).strip()
    if not re.fullmatch(r"[0-9]*\.?[0-9]+(e-?[0-9]+)?", text) or not 0 < float(text) <= 100:
        raise LatticeIEError(f"{path}: should hold one positive number, but holds {text[:40]!r}.")
    return float(text)
