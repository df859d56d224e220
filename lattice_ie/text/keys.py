"""What makes two spellings the same word."""

import re
import unicodedata
from functools import lru_cache

_VARIANT = re.compile(r"(?<=.)\(\d+\)$")
_DOT_OUTSIDE_NUMBER = re.compile(r"\.(?!\d)|(?<=[^\W\d])\.")
_PUNCTUATION = ',;:!?"()\u201c\u201d\u201e\u00ab\u00bb\u2026\u2013\u2014'
_OPENING = _PUNCTUATION + "[\u2018"
_CLOSING = re.compile(rf"[{_PUNCTUATION}.\]]['\u2019]?$")
_STOP = re.compile(r"[.!?\u2026][\"')\u2019\u201d\u00bb]*$")
_ABBREVIATION = re.compile(
    r"""
      (?:[^\W\d_]\.-?)+ | ph\.d\.
    | (?: mr|mrs|ms|messrs|dr|prof|rev|fr|st|ste|mt|ft|jr|sr|gen|gov|sen|rep|lt|col|sgt|capt|cmdr|adm|hon|pres
        | vs|bros|dept|univ|feb|aug|sept|oct|nov|dec|mme|mlle|mgr|hr|nr|sra|dra|av )\.
    """,
    re.VERBOSE | re.IGNORECASE,
)
_TYPOGRAPHY = str.maketrans({"\u2019": "'", "\u2018": "'", "\u2010": "-", "\u2212": "-"})
_SILENCE = re.compile(
    r"<eps>|</?s>|<?sil>?|!(sil|null|sent_start|sent_end|enter|exit)|\[silence\]|\*eps\*", re.IGNORECASE
)
_MARKER = re.compile(r"<[^<>]+>|\[[a-z_-]+\]|\+\+.+\+\+|#\d+|%hesitation", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d_]")
_INITIALS = re.compile(r"(?<![\w'])(?:[^\W\d_]\. ?)+[^\W\d_]\b")
_SPLITTABLE = re.compile(r"[^\[\]<>#\\]+")
_PART = re.compile(
    r"""
      \d+(?:[.,]\d+)* | \.\d+                        # a numeral
    | (?<=\w)'s$ | (?<=s)'$                          # a possessive
    | (?:^|(?<=\d))-(?=[\d$\u00a3\u20ac])            # a minus, or the dash of a range or date
    | [$%/:\u00a3\u00a5\u00b0\u20ac]
    | (?:(?!(?<=\w)'s$|(?<=s)'$)[^-_\s\d$%/:\u00a3\u00a5\u00b0\u20ac])+
    """,
    re.VERBOSE,
)


def without_variant(word: str) -> str:
    """`read(2)` is `read`."""
    return _VARIANT.sub("", word) if word.endswith(")") else word


def match_key(word: str) -> str:
    """The form that grammars see: case folded, without dots, a variant suffix or outer punctuation."""
    if word.isascii() and word.isalpha():
        return word.lower()
    folded = without_variant(word).casefold()
    if not folded.isascii():
        folded = unicodedata.normalize("NFKC", folded).translate(_TYPOGRAPHY)
    return (_DOT_OUTSIDE_NUMBER.sub("", folded) if "." in folded else folded).strip(_PUNCTUATION)


def key_parts(key: str) -> list[str]:
    """A key's pieces: `twenty-five`, `nasa's` and `15%` have two each, `$2.5m` has three, most have one."""
    if key.isalpha() or not _SPLITTABLE.fullmatch(key):
        return [key]
    return _PART.findall(key) or [key]


def is_silence(word: str) -> bool:
    """No word at all: an epsilon, a sentence boundary or a pause."""
    return not word or _SILENCE.fullmatch(word) is not None


def is_filler(word: str) -> bool:
    """Silence, a noise or unknown-word marker, or bare punctuation."""
    if word.isascii() and word.isalnum():
        return word.lower() == "sil"
    return is_silence(word) or _MARKER.fullmatch(word) is not None or not match_key(word)


def spoken_keys(words: list[str]) -> list[str]:
    """Each word's match key, or nothing for a filler."""
    keys = [word.lower() for word in words]
    for index, word in enumerate(words):
        if not (word.isalpha() and word.isascii()) or keys[index] == "sil":
            keys[index] = "" if is_filler(word) else match_key(word)
    return keys


def split_words(text: str) -> list[str]:
    """The words of written text, without the punctuation around them."""
    return split_marked(text)[0]


def split_marked(text: str) -> tuple[list[str], dict[int, bool]]:
    """Those words, and for each that punctuation follows, by index, whether it ends a sentence.

    The dot of `Mr.` or `J.` is no punctuation.
    """
    words, marked, sure = list[str](), dict[int, bool](), set[int]()
    for token in text.split():
        if token.isalpha():
            words.append(token)
            continue
        word, opens, closes, stops = _unpunctuated(token)
        if opens and words:
            marked[len(words) - 1] = marked.get(len(words) - 1, False) or (stops and not word)
            if token == ".":  # Standing alone, it is of no abbreviation.
                sure.add(len(words) - 1)
        if word:
            words.append(word)
            if closes:
                marked[len(words) - 1] = stops
    if not text.islower():  # Then "Acme Inc. said" goes on.
        marked = {
            at: at in sure or (stops and not "".join(words[at + 1 : at + 2]).islower())
            for at, stops in marked.items()
        }
    return words, marked


@lru_cache(maxsize=1 << 14)
def _unpunctuated(token: str) -> tuple[str, bool, bool, bool]:
    """A token's word, if it has one; whether punctuation comes before it and after it; and if a stop does."""
    token = without_variant(token)
    word, stops = token.strip(_PUNCTUATION), bool(_STOP.search(token))
    if word.find(".") == len(word) - 1:  # A full stop goes; the last dot of "U.S." stays.
        word = word[:-1].strip(_PUNCTUATION)
    if not match_key(word):
        return "", True, False, stops
    if _MARKER.fullmatch(token):
        return word, False, False, False
    closes = bool(_CLOSING.search(token)) and not _ABBREVIATION.fullmatch(token.lstrip(_OPENING))
    return word, token[0] in _OPENING, closes, closes and stops


def phrase_spellings(phrase: str) -> list[list[str]]:
    """The runs of key parts that a phrase in a grammar stands for. `U.S.` is both `us` and `u s`."""
    written = [phrase]
    if "." in phrase and _INITIALS.search(phrase):
        spelled = _INITIALS.sub(lambda found: " ".join(_LETTER.findall(found[0])), phrase)
        written += [_INITIALS.sub(lambda found: found[0].replace(" ", ""), phrase), spelled]
    return [[part for word in each.split() for part in _phrase_parts(word)] for each in written]


def _phrase_parts(word: str) -> list[str]:
    key = word if word == ":" else match_key(word)  # A colon is a part of 3:30, though it is no word.
    return key_parts(key) if key else []
