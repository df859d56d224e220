"""A lexicon's entries as sorted lines of text, which are searched as they lie."""

import unicodedata
from collections.abc import Iterable

from lattice_ie.text.keys import is_filler
from lattice_ie.vocabulary.lexicon import Lexicon, Phones

Entries = dict[str, list[Phones]]
"""By folded word."""
_TYPOGRAPHY = str.maketrans("\u2019\u2018\u02bc\u2010\u2011\u2013", "'''---")


def with_plain_marks(word: str) -> str:
    return unicodedata.normalize("NFC", word).translate(_TYPOGRAPHY)


def folded(word: str) -> str:
    """Unlike a match key, it keeps dots: the letter `a.` is not the word `a`."""
    return word.lower() if word.isascii() else with_plain_marks(word.lower())


def entries_of(lexicon: Lexicon) -> Entries:
    entries: Entries = {}
    for word, pronunciations in lexicon.pronunciations.items():
        if word.isalpha() or not is_filler(word):
            known = entries.setdefault(folded(word), [])
            known += [phones for phones in pronunciations if phones and phones not in known]
    return {word: known for word, known in entries.items() if known}


def packed(entries: Entries) -> bytes:
    """Lines of `word<TAB>phones<TAB>phones...`. The order of code points is that of their UTF-8."""
    lines: Iterable[str] = ("\t".join([word, *map(" ".join, entries[word])]) for word in sorted(entries))
    return "\n".join([*lines, ""]).encode()


def look_up(lines: bytes, word: str) -> list[Phones]:
    wanted, low, high = word.encode(errors="surrogatepass"), 0, len(lines)
    while low < high:
        start = lines.rfind(b"\n", 0, (low + high) // 2) + 1
        end = lines.index(b"\n", start)
        key, _, rest = lines[start:end].partition(b"\t")
        if key == wanted:
            return [tuple(each.split(" ")) for each in rest.decode(errors="replace").split("\t")]
        low, high = (end + 1, high) if key < wanted else (low, start)
    return []
