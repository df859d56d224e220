"""What a user can tell the readers."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike

Format = Literal[
    "kaldi",
    "kaldi-text",
    "slf",
    "k2",
    "k2-torch",
    "openfst",
    "openfst-text",
    "openfst-archive",
    "openfst-archive-text",
    "sphinx",
    "plf",
    "sausages",
    "mesh",
    "nbest",
    "ctm",
    "whisper",
    "lhotse",
    "documents",
    "text",
]
AUTOMATA = ("k2", "k2-torch", "openfst", "openfst-text", "openfst-archive", "openfst-archive-text")
"""Formats that are often used with no word table."""


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Whatever is None is taken from the lattice file and the files beside it."""

    words: PathLike | None = None
    """The `words.txt` of lattices that hold word ids."""
    data: PathLike | None = None
    """A Kaldi data folder, Lhotse manifests or an RTTM file."""
    input_format: Format | None = None
    acoustic_scale: float | None = None
    lm_scale: float | None = None
    word_penalty: float | None = None
    """Replaces an SLF header's `wdpenalty`, as a natural logarithm."""
    frame_shift: float | None = None
    transition_model: PathLike | None = None
    """The Kaldi model that aligns words, with `word_boundary`."""
    word_boundary: PathLike | None = None
    tokens: PathLike | None = None
    """The `tokens.txt` of a CTC model."""
    allow_commands: bool = False
    """Run the shell commands in specifiers and script files."""
    shard: str | None = None
    """JOB/N: take only that share of the recordings."""

    def __post_init__(self) -> None:
        if self.input_format not in (None, *get_args(Format)):
            raise LatticeIEError(f"--from must be one of {', '.join(get_args(Format))}.")
        for path in (self.transition_model, self.word_boundary, self.tokens):
            if path is not None and not Path(path).is_file():
                raise LatticeIEError(f"{path}: no such file.")
        check_range("--acoustic-scale", self.acoustic_scale, 0, 1e6)
        check_range("--lm-scale", self.lm_scale, 0, 1e6)
        check_range("--word-penalty", self.word_penalty, -1e6, 1e6)
        check_range("--frame-shift (in seconds)", self.frame_shift, 1e-6, 1)


@dataclass(frozen=True, kw_only=True)
class AudioOptions:
    """How audio among the inputs is recognised."""

    ctc: str | None = None
    """A Hugging Face model's name or folder, to use in place of PocketSphinx."""
    partition: bool = True
    """Without it, a long recording is only cut at pauses."""
    partition_model: PathLike | None = None
    """A copy of the segmentation model, for a machine that cannot download it."""


def check_range(name: str, value: float | None, lowest: float, highest: float) -> None:
    if value is not None and not lowest <= value <= highest:
        raise LatticeIEError(f"{name} must lie between {lowest:g} and {highest:g}, but is {value:g}.")
