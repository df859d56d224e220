"""What any job may do to lattices first: rescore them, and recover the names that their metadata holds."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.formats.context import Context
from lattice_ie.lattice.batch import LatticeBatch

Step = Callable[[LatticeBatch], LatticeBatch]
_WORD_COST, _PAUSE_COST = 2.0, 0.5  # For lattices that have no LM scores. Tuned on PocketSphinx's.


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
        if self.metadata is None and self.lexicon is not None:
            raise LatticeIEError("--lexicon goes with --metadata.")


def refining_steps(options: RefineOptions, context: Context, language: str) -> list[Step]:
    steps: list[Step] = []
    if options.lm is not None:
        from lattice_ie.lm.rescoring import Blend, Rescorer
        from lattice_ie.pipeline.language_models import open_model

        old = None if options.old_lm is None else open_model(options.old_lm)
        blend = Blend(options.lm_weight, _WORD_COST, _PAUSE_COST)
        model = open_model(options.lm)
        steps.append(Rescorer(model, context.vocabulary, old=old, blend=blend, warn=context.warn_once))
        context.will_rescore = True
    if options.metadata is not None:
        context.adds_words = True
        steps.append(_recoverer(Path(options.metadata), options.lexicon, context, language))
    return steps


def _recoverer(metadata: Path, lexicon: PathLike | None, context: Context, language: str) -> Step:
    from lattice_ie.vocabulary.metadata import read_metadata
    from lattice_ie.vocabulary.pronouncer import english_pronouncer, pronouncer_for
    from lattice_ie.vocabulary.recovery import Recoverer

    if lexicon is None and language != "en":
        raise LatticeIEError(f"--metadata needs the recogniser's --lexicon to pronounce {language!r} words.")
    pronouncer = english_pronouncer() if lexicon is None else pronouncer_for(lexicon)
    described = read_metadata(metadata)
    recoverer = Recoverer(described, context.vocabulary, pronouncer=pronouncer, language=language)
    lacking: list[str] = []

    def recover(batch: LatticeBatch) -> LatticeBatch:
        if described.recordings and not lacking:
            lacking.extend(
                each.recording or each.id for each in batch.headers if not described.keys_for(each)
            )
            if lacking:
                hint = " If these are utterances of its recordings, give --data." * (context.data is None)
                context.warn_once(
                    str(metadata), f"says nothing of some recordings, such as {lacking[0]}.{hint}"
                )
        return recoverer(batch)

    return recover
