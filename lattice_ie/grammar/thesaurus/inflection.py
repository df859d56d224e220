"""The other forms of a noun or adjective, made by exchanging its ending.

Most of what this makes is no word, and does no harm. A stemmer would also join words of different meanings,
such as "community" and "communism", and a compiled grammar could not do without it.
"""

import re
from functools import lru_cache

_ENDINGS = {
    "en": [
        (r"(?:ics|^(?:news|arms|goods|means|customs|works|series|species))$", ""),
        (r"(?<=..)ies$", "y ie"),
        (r"(?<=[^aeiou])y$", "ies"),
        (r"(?:(?<=ss|ch|sh|us)|(?<=[xo]))es$", "- e"),
        (r"(?<=s)is$", "es"),
        (r"(?<=ris|lys|hes|nos)es$", "is e"),
        (r"(?:(?<=ss|us|ch|sh|as)|(?<=[xz]))$", "es"),
        (r"(?<=...)s$", "-"),
        (r"(?<=m)[ae]n$", "an en ans"),
        (r"(?<=child)(?:ren)?$", "- ren"),
        (r"(?<=o)$", "s es"),
        (r"$", "s"),
    ],
    "fr": [
        (r"(?<=eau|jeu|ieu|feu)x?$", "- x"),
        (r"(?:al|ail|aux)$", "al als ail ails aux"),
        (r"(?:[xz]|ès|^(?:cours|pays|mois|fois|fonds|temps|corps|poids))$", ""),
        (r"(?<=...)s$", "-"),
        (r"$", "s"),
    ],
    "pt": [
        (r"(?:ão|ões|ães|ãos)$", "ão ões ães ãos"),
        (r"(?<=[aeou])(?:l|is)$", "l i is"),
        (r"(?:m|ns)$", "m ns"),
        (r"(?<=[aeiou][rz])(?:es)?$", "- e es"),
        (r"(?<=ís)(?:es)?$", "- es"),
        (r"(?<=...)s$", "-"),
        (r"$", "s"),
    ],
    "de": [
        (r"(?<=ung|eit|ion|tät|aft)(?:en)?$", "- en"),
        (r"(?<=nis)(?:sen?)?$", "- se sen ses"),
        (r"(?<=ch|ig|al)e[mnrs]?$", "- e em en er es"),
        (r"(?:um|(?<!e)ien)$", "um ums en ien ium ie"),
        (r"(?<=e[lr])n?$", "- n s"),
        (r"(?<=....)en$", "- e en ens"),
        (r"(?<=....)e$", "- en es"),
        (r"(?<=e)$", "n s"),
        (r"(?<=[aiouy])(?<!au)s?$", "- s en"),
        (r"$", "e en es s ^e ^en ^er ^ern"),
    ],
}
"""The first pattern that fits is replaced by each of its endings. `-` is none, and `^` adds an umlaut."""
_LAST_BACK_VOWEL = re.compile(r"(?:a(?=u[^aeiouäöü]*$)|(?<![ae])[aou](?=[^aeiouäöü]*$))")
_UMLAUTS = {"a": "ä", "o": "ö", "u": "ü"}
_SHORTEST = 3


@lru_cache(maxsize=1 << 16)
def inflected(key: str, language: str) -> tuple[str, ...]:
    """The match key, and then its other forms."""
    if len(key) >= _SHORTEST and key.isalpha():
        for pattern, endings in _ENDINGS.get(language, ()):
            if found := re.search(pattern, key):
                stem = key[: found.start()]
                mutated = _LAST_BACK_VOWEL.sub(lambda vowel: _UMLAUTS[vowel[0]], stem)
                forms = [(mutated if "^" in each else stem) + each.strip("-^") for each in endings.split()]
                return tuple(dict.fromkeys([key, *(form for form in forms if len(form) >= _SHORTEST)]))
    return (key,)
