"""Terms: what topics and search count. Written and spoken forms of a word give the same ones."""

import re
import string
import tomllib
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import Stemmer

from lattice_ie.text.keys import is_filler
from lattice_ie.text.spoken import language_code, spoken_words
from lattice_ie.text.written import is_word, without_accents, written_tokens

LONGEST_COMPOUND = 6
_LISTS = Path(__file__).parent / "lists"
_NUMERAL = re.compile(r"(\d{1,3}(?:\.\d{3})+(?!\d)|\d+)(?:[.,](\d+))?")
_ELISION = re.compile(r"(?:^|(?<='))(?:[^\W\d_]|\w*qu)'(?=\w)|.+")
_INITIALS, _AMPERSAND = re.compile(r"(?:\w\.)+\w\.?"), re.compile(r"[a-z]{1,2}&[a-z]{1,2}")
_MOST_DIGITS = 15


class TermRules(msgspec.Struct, frozen=True):
    """A model keeps its own, so that a change to the built-in lists does not change its terms."""

    language: str
    stop_words: list[str] = []
    spoken: dict[str, str] = {}
    """What is said for an abbreviation or a sign."""
    joined: dict[str, str] = {}
    """The one term that a run of words is."""

    def with_acronyms(self, acronyms: Iterable[str]) -> "TermRules":
        """Then `i b m` is `ibm`."""
        spelled = {
            " ".join(each).replace("&", "and"): each for each in acronyms if 1 < len(each) <= LONGEST_COMPOUND
        }
        return msgspec.structs.replace(self, joined=spelled | self.joined)


@cache
def word_lists(language: str) -> dict[str, Any]:
    """Empty for a language that has none."""
    paths = {path.stem: path for path in _LISTS.glob("*.toml")}
    return tomllib.loads(paths[language].read_text(encoding="utf-8")) if language in paths else {}


@cache
def built_in_rules(language: str) -> TermRules:
    """A language with no lists still has its stems, if Snowball knows it."""
    code = language_code(language)
    if not (lists := word_lists(code)):
        return TermRules(code)
    names = [name.strip() for name in lists["compounds"].split(",")]
    joined = lists["joined"] | {name: name for name in names}
    rules = TermRules(code, lists["stop_words"].split(), lists["spoken"], joined)
    return rules.with_acronyms(lists["acronyms"].split())


class Normaliser:
    """Words to tokens, and tokens to terms. For one thread at a time."""

    def __init__(self, rules: TermRules) -> None:
        self.rules, self._stop_words = rules, frozenset(rules.stop_words)
        try:
            self._stem = Stemmer.Stemmer(rules.language, 0).stemWord
        except KeyError:
            self._stem = str

    def tokens(self, word: str) -> list[str]:
        """The words that are said for a written one, in lower case."""
        lower = word.lower()
        if said := self.rules.spoken.get(lower.rstrip(".")):
            return said.split()
        if word.isascii() and word.isalpha():
            return [lower]
        if is_filler(word):
            return []
        if _INITIALS.fullmatch(lower) and (bare := lower.replace(".", "")) in self._stop_words:
            return [self.acronym(bare)]
        if _AMPERSAND.fullmatch(lower):
            return [lower]
        word = word.replace("_", " ")
        if self.rules.language == "en":
            return [each.removesuffix("'s") for each in spoken_words(word)]
        return self._foreign_tokens(word)

    def acronym(self, word: str) -> str:
        """The token of `WHO`, which is not that of `who`. Nothing for a word that needs no such care."""
        return f"{word.lower()}." if len(word) > 1 and word.lower() in self._stop_words else ""

    def term(self, token: str) -> str:
        """Nothing for a stop word or a lone letter. A compound name keeps its spaces."""
        if token in self._stop_words or (len(token) == 1 and token.isascii()):
            return ""
        return " ".join(without_accents(self._stem(part)) for part in token.rstrip(".").split())

    def compounds(self) -> dict[tuple[str, ...], str]:
        """The term of each run of tokens that is one."""
        runs = {
            tuple(token for word in run.split() for token in self.tokens(word)): self.term(
                self.acronym(whole) or whole
            )
            for run, whole in self.rules.joined.items()
        }
        return {run: term for run, term in runs.items() if 1 < len(run) <= LONGEST_COMPOUND}

    def _foreign_tokens(self, word: str) -> list[str]:
        tokens = []
        for token in written_tokens(_NUMERAL.sub(self._said, word)):
            if said := self.rules.spoken.get(token.lower()):
                tokens += said.split()
            elif is_word(token) or token.isdecimal():
                tokens += _ELISION.findall(token.lower().replace(".", ""))
        return tokens

    def _said(self, numeral: re.Match[str]) -> str:
        """Here a comma is the decimal point."""
        speller, whole, fraction = _speller(self.rules.language), numeral[1].replace(".", ""), numeral[2]
        if speller is None or len(numeral[0]) > _MOST_DIGITS:
            return numeral[0]
        point = {"fr": "virgule", "de": "komma", "pt": "vírgula"}.get(self.rules.language, "")
        words = [
            speller(int(whole), numeral[0] == whole),
            *([point, speller(int(fraction), False)] if fraction else []),
        ]
        return f" {' '.join(words)} "


@cache
def _speller(language: str) -> Any:
    from unicode_rbnf import FormatPurpose, RbnfEngine

    if language not in RbnfEngine.get_supported_languages():
        return None
    engine = RbnfEngine.for_language(language)

    def spell(number: int, is_bare: bool) -> str:
        is_year = is_bare and language == "de" and 1100 <= number < 2000
        return str(
            engine.format_number(number, FormatPurpose.YEAR if is_year else FormatPurpose.CARDINAL).text
        )

    return spell


def acronyms_in(texts: Sequence[str], rules: TermRules) -> list[str]:
    """Those that are written in capitals and never otherwise, which leaves out most words of headlines."""
    lines = (line for text in texts for line in text.splitlines() if not line.isupper())
    words = {
        word.strip(string.punctuation).removesuffix("'s")
        for word in {*chain.from_iterable(map(str.split, lines))}
    }
    ordinary = {word.lower() for word in words if not word.isupper()} | set(rules.stop_words)
    bare = {word.replace(".", "").lower() for word in words if word.isupper()} - ordinary
    # "a" and "i" are words, so a short run of letters that has one is seldom an acronym.
    return sorted(
        each
        for each in bare
        if each.replace("&", "").isalpha() and (len(each) > 2 or not set(each) & set("aeioy"))
    )
