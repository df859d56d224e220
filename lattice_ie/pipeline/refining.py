"""What any job may do to lattices first: rescore them, and recover the names that their metadata holds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.formats.context import Context
from lattice_ie.lattice.batch import LatticeBatch
from lattice_ie.text.spoken import is_english

if TYPE_CHECKING:
    from lattice_ie.vocabulary.metadata import Metadata

Step = Callable[[LatticeBatch], LatticeBatch]
_NEEDS_LEXICON = "needs the recogniser's --lexicon to pronounce {!r} words."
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


def refining_steps(
    options: RefineOptions, context: Context, language: str, spelling_helps: bool
) -> list[Step]:
    """`spelling_helps` if the job has a use for metadata that cannot be pronounced."""
    steps: list[Step] = []
    if options.lm is not None:
        steps.append(rescorer(options, context))
        context.will_rescore = True
    if options.metadata is not None:
        from lattice_ie.vocabulary.metadata import read_metadata

        context.adds_words = True
        if options.lexicon is None and not is_english(language) and not spelling_helps:
            raise LatticeIEError(f"--metadata {_NEEDS_LEXICON.format(language)}")
        steps.append(
            Recovery(
                read_metadata(options.metadata), options.lexicon, context, language, str(options.metadata)
            )
        )
    return steps


def rescorer(options: RefineOptions, context: Context, *, warns: bool = True) -> Step:
    from lattice_ie.lm.rescoring import Blend, Rescorer
    from lattice_ie.pipeline.language_models import open_model

    assert options.lm is not None
    old = None if options.old_lm is None else open_model(options.old_lm)
    blend, warn = Blend(options.lm_weight, _WORD_COST, _PAUSE_COST), context.warn_once if warns else None
    return Rescorer(open_model(options.lm), context.vocabulary, old=old, blend=blend, warn=warn)


class Recovery:
    """The step that adds the metadata's names where the lattices sound like them."""

    def __init__(
        self, metadata: "Metadata", lexicon: PathLike | None, context: Context, language: str, source: str
    ) -> None:
        from lattice_ie.vocabulary.pronouncer import english_pronouncer, pronouncer_for
        from lattice_ie.vocabulary.recovery import Recoverer

        self.metadata, self._lexicon, self._context, self._source = metadata, lexicon, context, source
        self._recoverer, self._has_warned = None, False
        if lexicon is None and not is_english(language):
            context.warn_once(
                "--metadata", f"{_NEEDS_LEXICON.format(language)} Its names are matched by spelling alone."
            )
        else:
            pronouncer = english_pronouncer() if lexicon is None else pronouncer_for(lexicon)
            self._recoverer = Recoverer(metadata, pronouncer=pronouncer, language=language)

    def in_language(self, language: str) -> "Recovery":
        return Recovery(self.metadata, self._lexicon, self._context, language, self._source)

    def __call__(self, batch: LatticeBatch, keeps_faint: bool = False) -> LatticeBatch:
        lacking = (each.recording or each.id for each in batch.headers if not self.metadata.keys_for(each))
        if self.metadata.recordings and not self._has_warned and (example := next(lacking, None)):
            self._has_warned = True
            hint = " If these are utterances of its recordings, give --data." * (self._context.data is None)
            self._context.warn_once(
                self._source, f"says nothing of some recordings, such as {example}.{hint}"
            )
        return self._recoverer(batch, keeps_faint) if self._recoverer else batch
