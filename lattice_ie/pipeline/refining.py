"""What any job may do to lattices first: rescore them, and recover the names that their metadata holds."""

from collections.abc import Callable
from dataclasses import dataclass

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.formats.context import Context
from lattice_ie.lattice.batch import LatticeBatch

Step = Callable[[LatticeBatch], LatticeBatch]


@dataclass(frozen=True, kw_only=True)
class RefineOptions:
    lm: PathLike | None = None
    """An ARPA file, or `en` for the embedded recogniser's model."""
    old_lm: PathLike | None = None
    """The model whose scores the lattices hold."""
    lm_weight: float = 1.0
    metadata: PathLike | None = None
    lexicon: PathLike | None = None
    """The recogniser's, for the pronunciations of its words and of new ones."""

    def __post_init__(self) -> None:
        if not 0 < self.lm_weight <= 1:
            raise LatticeIEError(f"--lm-weight must be over 0 and at most 1, but is {self.lm_weight:g}.")
        if self.lm is None and (self.old_lm is not None or self.lm_weight != 1):
            raise LatticeIEError("--old-lm and --lm-weight go with --lm.")


def refining_steps(options: RefineOptions, context: Context, language: str) -> list[Step]:
    steps: list[Step] = []
    if options.lm is not None:
        from lattice_ie.lm.rescoring import Blend, Rescorer
        from lattice_ie.pipeline.language_models import open_model

        old = None if options.old_lm is None else open_model(options.old_lm)
        steps.append(
            Rescorer(open_model(options.lm), context.vocabulary, old=old, blend=Blend(options.lm_weight))
        )
        context.will_rescore = True
    return steps
