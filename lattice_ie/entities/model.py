"""An entity model, and its folder."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from lattice_ie.bundle import DAMAGE, find_model, languages_in, read_bundle, within, write_bundle
from lattice_ie.entities.decision.trees import Trees
from lattice_ie.entities.tagger.crf import ROLES
from lattice_ie.entities.tagger.model import Tagger, tagger_from
from lattice_ie.entities.tagger.spelling import BUCKETS, N_MARKS
from lattice_ie.errors import GrammarError, LatticeIEError
from lattice_ie.files import PathLike, replacing
from lattice_ie.grammar.compiled import Grammar, grammar_from
from lattice_ie.grammar.sources import built_in_grammar
from lattice_ie.text.spoken import language_code

FORMAT_VERSION = 1
MODEL_FILE = "entities.model"
BUILT_IN = Path(__file__).parent / "built_in"
_Threshold = Annotated[float, msgspec.Meta(gt=0, le=1)]


class Settings(msgspec.Struct, frozen=True):
    language: str
    types: list[str]
    """Those that the tagger has learnt."""
    rule_types: list[str]
    """Those that the grammar gives by itself."""
    threshold: _Threshold
    built_in_grammar: str | None = None
    """The language whose grammar it uses, if it has none of its own."""
    text_threshold: _Threshold = 0.35
    """For a recording with no doubtful word. F1 is greatest near half its own value."""


@dataclass(frozen=True)
class EntityModel:
    settings: Settings
    tagger: Tagger
    trees: Trees
    grammar: Grammar | None

    def save(self, folder: Path) -> None:
        """As one file, so that a failure cannot leave parts of two models."""
        members = {"settings.json": msgspec.json.encode(self.settings), "decision.json": self.trees.stored}
        members |= {f"tagger/{name}": content for name, content in self.tagger.members().items()}
        if self.grammar and not self.settings.built_in_grammar:
            members |= {f"grammar/{name}": content for name, content in self.grammar.members().items()}
        with replacing(folder / MODEL_FILE) as file:
            write_bundle(file, FORMAT_VERSION, members)


def built_in_languages() -> list[str]:
    return languages_in(BUILT_IN, MODEL_FILE)


def has_built_in(language: str) -> bool:
    return language_code(language) in built_in_languages()


def built_in_model(language: str) -> EntityModel:
    if not has_built_in(language):
        raise LatticeIEError(
            f"There is no built-in entity model for the language {language!r}, only for "
            f"{', '.join(built_in_languages())}. Pass your own with --grammar or --model."
        )
    return _loaded_once(BUILT_IN / language_code(language))


@cache
def _loaded_once(folder: Path) -> EntityModel:
    return load_model(folder)


def load_model(source: PathLike) -> EntityModel:
    path = find_model(source, MODEL_FILE, BUILT_IN)
    try:
        members = read_bundle(path, FORMAT_VERSION)
        settings = msgspec.json.decode(members["settings.json"], type=Settings)
        tagger, own = tagger_from(settings.types, within(members, "tagger/")), within(members, "grammar/")
        if not _is_sound(tagger):
            raise ValueError("its arrays do not agree")
        grammar = (
            built_in_grammar(name)
            if (name := settings.built_in_grammar)
            else grammar_from(own)
            if own
            else None
        )
        return EntityModel(settings, tagger, Trees(members["decision.json"], str(path)), grammar)
    except (*DAMAGE, OSError, OverflowError, GrammarError) as error:
        raise LatticeIEError(f"{path}: is not an entity model, or is damaged ({error}).") from None


def _is_sound(tagger: Tagger) -> bool:
    """Kernels check no bounds."""
    network, (keys, codes, lowest, step) = tagger.network, tagger.vectors
    vector, state, hidden = lowest.size, network.lstm_bias.size // 8, network.hidden_bias.size
    spelling, scores = network.marks.size // N_MARKS, 1 + ROLES * len(tagger.types)
    shapes = [
        (lowest, (vector,)),
        (step, (vector,)),
        (network.spelling, (BUCKETS, spelling)),
        (network.marks, (N_MARKS, spelling)),
        (network.lstm_input, (2, vector + spelling, 4 * state)),
        (network.lstm_state, (2, state, 4 * state)),
        (network.lstm_bias, (2, 1, 4 * state)),
        (network.hidden, (2 * state, hidden)),
        (network.hidden_bias, (hidden,)),
        (network.output, (hidden, scores)),
        (network.output_bias, (scores,)),
    ]
    if codes.dtype != np.uint8 or codes.shape != (len(keys), vector / 2):
        return False
    return all(
        each.size and each.dtype == np.float32 and each.shape == shape and np.isfinite(each).all()
        for each, shape in shapes
    )
