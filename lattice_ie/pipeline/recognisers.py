"""Which recogniser the inputs and options ask for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lattice_ie.audio.clips import Source
from lattice_ie.audio.ctc.acoustic import AcousticModel
from lattice_ie.audio.ctc.engine import CtcEngine
from lattice_ie.audio.ctc.tokens import read_tokens
from lattice_ie.audio.engine import Engine
from lattice_ie.audio.sphinx_engine import SphinxEngine
from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.formats.kaldi_setup import positive_number
from lattice_ie.formats.options import AudioOptions, check_range
from lattice_ie.pipeline.language_models import open_model
from lattice_ie.text.spoken import is_english

_OF_MATRICES = ("tokens", "frame_shift")
_OF_CTC = ("lm", "lexicon", "beam", "lm_weight", "word_cost")


@dataclass(frozen=True, kw_only=True)
class DecodeOptions(AudioOptions):
    metadata: PathLike | None = None
    """Its new words are added for the recordings that it describes."""
    lm: PathLike | None = None
    """For CTC: an ARPA file. The default is the embedded English model."""
    lexicon: PathLike | None = None
    """For CTC: each word's tokens. By default the LM's words are spelled."""
    beam: float | None = None
    lm_weight: float | None = None
    word_cost: float | None = None
    tokens: PathLike | None = None
    """The `tokens.txt` of matrices, if it is not beside them; likewise `frame_shift`."""
    frame_shift: float | None = None
    language: str = "en"
    allow_commands: bool = False


class Recogniser:
    def __init__(self, sources: Sequence[Source], options: DecodeOptions, jobs: int) -> None:
        matrices = [source for source in sources if not source.is_sound]
        _check(options, matrices, len(sources))
        self.acoustic, self.ctc = None, None
        if not matrices and options.ctc is None:
            self.engine: Engine[Any] = SphinxEngine(jobs)
            return
        model = open_model(options.lm or "en")
        if options.ctc is None:
            table = (
                _beside(matrices, "tokens.txt", "--tokens")
                if options.tokens is None
                else Path(options.tokens)
            )
            shift = options.frame_shift or positive_number(_beside(matrices, "frame_shift", "--frame-shift"))
            tokens, name = read_tokens(table), str(table)
        else:
            self.acoustic = AcousticModel(str(options.ctc))
            tokens, name, shift = self.acoustic.tokens, f"--ctc {options.ctc}", self.acoustic.frame_shift
        weights = {"lm": options.lm_weight, "word_cost": options.word_cost, "beam": options.beam}
        given = {name: value for name, value in weights.items() if value is not None}
        self.engine = self.ctc = CtcEngine(
            tokens, name, shift, model, options.lexicon, options.language, given
        )

    def close(self) -> None:
        self.engine.close()
        if self.acoustic:
            self.acoustic.close()


def _check(options: DecodeOptions, matrices: list[Source], n_sources: int) -> None:
    if matrices and (len(matrices) < n_sources or options.ctc):
        raise LatticeIEError(f"{matrices[0].path}: holds matrices, which go with neither audio nor --ctc.")
    is_ctc = bool(matrices or options.ctc)
    for name in (*_OF_MATRICES * (not matrices), *_OF_CTC * (not is_ctc)):
        if getattr(options, name) is not None:
            kinds = (
                "matrices of CTC output" if name in _OF_MATRICES else "--ctc, or with matrices of CTC output"
            )
            raise LatticeIEError(f"--{name.replace('_', '-')} goes with {kinds}.")
    if not is_english(options.language) and options.lm is None:
        raise LatticeIEError(
            f"The embedded models are English. For {options.language!r}, run decode with --ctc and --lm."
        )
    check_range("--frame-shift (in seconds)", options.frame_shift, 0.001, 1)
    check_range("--beam", options.beam, 1, 100)
    check_range("--lm-weight", options.lm_weight, 0.01, 100)
    check_range("--word-cost", options.word_cost, -100, 100)


def _beside(matrices: list[Source], name: str, option: str) -> Path:
    paths = {source.path.with_name(name) for source in matrices}
    for path in sorted(paths):
        if not path.is_file():
            raise LatticeIEError(f"{path}: is not there, so the matrices need {option}.")
    if len({path.read_bytes() for path in paths}) > 1:
        raise LatticeIEError(f"The matrices have different files {name} beside them. Decode them separately.")
    return min(paths)
