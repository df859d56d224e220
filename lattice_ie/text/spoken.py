"""Written text as a recogniser would put it: lower case, and for English with numerals in words."""

import re
from collections.abc import Sequence

from lattice_ie.errors import LatticeIEError
from lattice_ie.text.written import is_word, without_accents, written_tokens


def _words(text: str) -> list[str]:
    return text.split()


_SMALL = _words(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = _words("twenty thirty forty fifty sixty seventy eighty ninety")
_SCALES = {"trillion": 10**12, "billion": 10**9, "million": 10**6, "thousand": 1000, "hundred": 100}
_SHORT_SCALES = {"k": "thousand", "m": "million", "mn": "million", "b": "billion", "bn": "billion"}
_ORDINALS = {
    "one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth", "nine": "ninth",
    "twelve": "twelfth",
}  # fmt: skip
MONTHS = _words("january february march april may june july august september october november december")
_CURRENCIES = {
    "$": ("dollar", "dollars", "cents"),
    "£": ("pound", "pounds", "pence"),
    "€": ("euro", "euros", "cents"),
    "¥": ("yen", "yen", "sen"),
}
_SIGNS = {"%": "percent", "&": "and", "°": "degrees", "+": "plus", "@": "at"}
_NUMERAL = re.compile(r"([\d,]+)(?:\.(\d+))?(\D*)")
_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)")
_MOST_DIGITS = 15
_LANGUAGES = {"eng": "en", "english": "en", "french": "fr", "german": "de", "portuguese": "pt"}


def language_code(language: str) -> str:
    """`pt-BR` is `pt`, and so is `Portuguese`."""
    name = re.split("[-_]", language.lower())[0]
    return _LANGUAGES.get(name, name)


def check_language(model: object, own: str, asked: str | None) -> None:
    if asked is not None and language_code(asked) != language_code(own):
        raise LatticeIEError(f"{model}: is a model of {own!r}, but --language is {asked!r}.")


def is_english(language: str) -> bool:
    return language_code(language) == "en"


def spoken_words(text: str, language: str = "en") -> list[str]:
    return [word for words in spoken_tokens(written_tokens(text), language) for word in words]


def spoken_form(word: str, language: str) -> str:
    """Of a token that is a word."""
    lower = word.lower().replace(".", "")
    return without_accents(lower) if is_english(language) else lower


def spoken_tokens(tokens: Sequence[str], language: str) -> list[list[str]]:
    """The words of each written token. Punctuation has none."""
    if not is_english(language):
        return [[spoken_form(t, language)] if is_word(t) or t[0].isdecimal() else [] for t in tokens]
    said = [[token.lower()] if token.isascii() and token.isalpha() else _alone(token) for token in tokens]
    for at in [at for at, token in enumerate(tokens) if token[0].isdecimal()]:
        before = tokens[at - 1].lower() if at else ""
        after = tokens[at + 1].lower() if at + 1 < len(tokens) else ""
        if before in _CURRENCIES and (scale := _SHORT_SCALES.get(after, after)) in _SCALES:
            said[at], said[at + 1] = _number(tokens[at]), [scale, _CURRENCIES[before][1]]
        elif before in _CURRENCIES:
            said[at] = _money(tokens[at], *_CURRENCIES[before])
        else:
            said[at] = _numeral(tokens[at], before, after)
            if before in ("-", "\u2013") and at > 1 and tokens[at - 2][0].isdecimal():
                said[at - 1] = ["to"]
    return said


def _alone(token: str) -> list[str]:
    if is_word(token):
        return [spoken_form(token, "en")]
    return [_SIGNS[token]] if token in _SIGNS else []


def _numeral(token: str, before: str, after: str) -> list[str]:
    if date := _DATE.match(token):
        year, month, day = map(int, date.groups())
        if not 1 <= month <= 12:
            return _digits("".join(date.groups()))
        return [MONTHS[month - 1], *_ordinal(_cardinal(day)), *_year(year)]
    if ":" in token:
        hour, minute = map(int, token.split(":"))
        return _cardinal(hour) + (_second_pair(minute) if minute else [])
    digits = token.lower().rstrip("'stndrh")
    ending = token[len(digits) :].lower()
    is_bare = digits.isdecimal() and len(digits) <= 4
    is_counted = after == "%" or after in _SCALES or ending in ("st", "nd", "rd", "th")
    words = (
        _year(int(digits)) if is_bare and 1100 <= int(digits) < 2100 and not is_counted else _number(digits)
    )
    if ending in ("s", "'s"):
        return [*words[:-1], "sixes" if words[-1] == "six" else re.sub("y$", "ie", words[-1]) + "s"]
    if ending:
        return _ordinal(words)
    if is_bare and 1 <= int(digits) <= 31 and (before in MONTHS or (after in MONTHS and after != "may")):
        return _ordinal(_cardinal(int(digits)))
    return words


def _money(token: str, one: str, many: str, hundredths: str) -> list[str]:
    whole, _, fraction = token.partition(".")
    if len(fraction) != 2 or not fraction.isdecimal():
        return [*_number(token), one if token == "1" else many]
    cents = [*_cardinal(int(fraction)), hundredths] if int(fraction) else []
    return cents if whole == "0" and cents else _money(whole, one, many, hundredths) + cents


def _number(token: str) -> list[str]:
    parts = _NUMERAL.fullmatch(token)
    if not parts:
        return _digits(token)
    whole = parts[1].replace(",", "")
    words = _digits(whole) if whole[0] == "0" or len(whole) > _MOST_DIGITS else _cardinal(int(whole))
    return [*words, "point", *_digits(parts[2])] if parts[2] else words


def _digits(text: str) -> list[str]:
    return [_SMALL[int(digit)] for digit in text if digit.isdecimal()]


def _cardinal(number: int) -> list[str]:
    if number < 20:
        return [_SMALL[number]]
    if number < 100:
        head, rest = [_TENS[number // 10 - 2]], number % 10
    else:
        name, size = next(scale for scale in _SCALES.items() if number >= scale[1])
        head, rest = [*_cardinal(number // size), name], number % size
    return head + _cardinal(rest) if rest else head


def _ordinal(words: list[str]) -> list[str]:
    return [*words[:-1], _ORDINALS.get(words[-1]) or re.sub("y$", "ie", words[-1]) + "th"]


def _year(year: int) -> list[str]:
    if year % 1000 < 10:
        return _cardinal(year)
    return _cardinal(year // 100) + (_second_pair(year % 100) if year % 100 else ["hundred"])


def _second_pair(number: int) -> list[str]:
    return ["oh"] * (number < 10) + _cardinal(number)
