"""A recogniser's lexicon, word table and language model, found and read."""

import logging
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.lm.model import LanguageModel
from lattice_ie.text.keys import is_filler, match_key
from lattice_ie.text.written import without_accents
from lattice_ie.vocabulary.kaldi_lang import read_ids
from lattice_ie.vocabulary.lexicon import Lexicon, read_lexicon
from lattice_ie.vocabulary.new_words import NewWord
from lattice_ie.vocabulary.output_folder import is_as_written

LEXICON_NAMES = ("lexiconp_silprob.txt", "lexiconp.txt", "lexicon.txt", "align_lexicon.txt")
BASE_LEXICON, BASE_MODEL = "base.lexicon", "base.lm"
"""Kept in the output, so that a later run uses the same pronouncer and the same classes."""
NEW_ENTRIES, SPHINX_DICTIONARY, PLAIN_MODEL = "new_words.dict", "pocketsphinx.dict", "lm.arpa"

_SAMPLE = 2000

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sources:
    lexicon: Path | None
    words: Path | None
    lm: Path | None
    phones: Path | None
    lang: Path | None


def find_sources(
    lexicon: PathLike | None,
    words: PathLike | None,
    lm: PathLike | None,
    phones: PathLike | None,
    lang: PathLike | None,
) -> Sources:
    """A file that is named wins over the folder's. One that an earlier run wrote brings its folder."""
    given_files = (Path(each) for each in (lexicon, words, lm) if each)
    folder = Path(lang) if lang else next((path.parent for path in given_files if is_as_written(path)), None)
    if folder and not folder.is_dir():
        raise LatticeIEError(f"{folder}: is not a folder. --lang takes a lang or dict folder.")

    def chosen(given: PathLike | None, option: str, *patterns: str) -> Path | None:
        if given or not folder:
            return Path(given) if given else None
        for pattern in patterns:
            found = sorted(path for path in folder.glob(pattern) if path.name != NEW_ENTRIES)
            if len(found) > 1:
                raise LatticeIEError(
                    f"{folder}: holds {found[0].name} and {found[1].name}. Choose with {option}."
                )
            if found:
                return found[0]
        return None

    dictionaries = (SPHINX_DICTIONARY, "phones/align_lexicon.txt", "*.dict", "*.dic")
    models = (PLAIN_MODEL, "*.arpa", "*.arpa.gz", "*.lm", "*.lm.gz")
    found = (
        chosen(lexicon, "--lexicon", *LEXICON_NAMES, *dictionaries),
        chosen(words, "--words", "words.txt"),
        chosen(lm, "--lm", *models),
    )
    if folder and not any(found):
        raise LatticeIEError(f"{folder}: holds no lexicon, words.txt or ARPA file.")
    if folder and not found[2] and (folder / "G.fst").exists():
        _log.warning(
            f"{folder / 'G.fst'} cannot take new words and is left out. Give its ARPA file with --lm"
        )
    return Sources(*found, chosen(phones, "--phones", "phones.txt", "tokens.txt"), folder)


def base_of(path: Path, name: str) -> Path:
    """What an earlier run made this file from, if the file is still as that run wrote it."""
    base = path.with_name(name)
    return base if base.is_file() and is_as_written(path) else path


@dataclass(frozen=True)
class Recogniser:
    sources: Sources
    lexicon: Lexicon | None
    word_ids: dict[str, int] | None
    model: LanguageModel | None

    @cached_property
    def parts(self) -> dict[str, Collection[str]]:
        """The words of each part that is there."""
        parts = {
            "lexicon": self.lexicon and self.lexicon.pronunciations,
            "words": self.word_ids,
            "lm": self.model and self.model.word_ids | self.model.members,
        }
        return {name: words for name, words in parts.items() if words}

    def lacking(self, spelling: str) -> list[str]:
        return [name for name, words in self.parts.items() if spelling not in words]

    def spelling(self, new: NewWord) -> str:
        """As the recogniser has the word, or else in its letter case, with accents if it uses them."""
        accented = new.written.lower().replace(".", "")
        written = new.written.replace(".", "")
        for form in (accented, new.word):
            cased = written if form == accented else form.capitalize()
            is_cased = self._case == "mixed" and (new.is_name or written[1:] != accented[1:])
            usual = form.upper() if self._case == "upper" else cased if is_cased else form
            for words in self.parts.values():
                if usual in words:
                    return usual
            if form in self._by_key:
                return self._by_key[form]
            if form == new.word or set(form) - set(without_accents(form)) <= self._letters:
                break
        return usual

    @cached_property
    def _case(self) -> str:
        return _letter_case(next(iter(self.parts.values())))

    @cached_property
    def _by_key(self) -> dict[str, str]:
        """The words that are not spelled as most are."""
        is_usual = str.isupper if self._case == "upper" else str.islower
        odd = (word for words in self.parts.values() for word in words if "." in word or not is_usual(word))
        by_key = {match_key(word): word for word in odd if not is_filler(word)}
        if self._case == "mixed":
            by_key |= {word: word for words in self.parts.values() for word in words if word.islower()}
        return by_key

    @cached_property
    def _letters(self) -> set[str]:
        return set("".join(next(iter(self.parts.values()))).lower())


def read_recogniser(sources: Sources, open_model: Callable[[PathLike], LanguageModel]) -> Recogniser:
    recogniser = Recogniser(
        sources,
        read_lexicon(sources.lexicon) if sources.lexicon else None,
        read_ids(sources.words) if sources.words else None,
        open_model(str(base_of(sources.lm, BASE_MODEL))) if sources.lm else None,
    )
    cases = {_letter_case(words): name for name, words in recogniser.parts.items()}
    if "upper" in cases and "lower" in cases:
        upper, lower = (getattr(sources, cases[case]) for case in ("upper", "lower"))
        raise LatticeIEError(f"{upper}: has its words in upper case, but {lower} has them in lower case.")
    return recogniser


def _letter_case(words: Collection[str]) -> str:
    spread: Iterable[str] = islice(words, 0, None, len(words) // _SAMPLE + 1)
    sample = [word for word in spread if word.lower() != word.upper() and not is_filler(word)]
    if 2 * sum(map(str.isupper, sample)) > len(sample):
        return "upper"
    return "mixed" if 20 * sum(map(str.istitle, sample)) > len(sample) else "lower"
