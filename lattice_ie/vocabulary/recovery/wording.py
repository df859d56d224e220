"""How a recovered name is spelled, and what was heard for each of its words."""

from lattice_ie.text.keys import match_key
from lattice_ie.vocabulary.recovery.names import Name


def spelled_like(name: Name, transcript: str) -> list[str]:
    """In the case that the recogniser writes."""
    if transcript.isupper():
        return [word.upper() for word in name.words]
    if transcript == transcript.lower():
        return list(name.words)
    return [
        form if match_key(form) == word else word for word, form in zip(name.words, name.written, strict=True)
    ]


def heard_for(words: tuple[str, ...], heard: list[str]) -> list[str]:
    """For each word, what stood in its place, or nothing if it was heard as itself.

    Words that cannot be paired off each get the whole stretch that they replace.
    """
    keys = list(map(match_key, heard))
    if len(words) == len(heard):
        return ["" if word == key else each for word, key, each in zip(words, keys, heard, strict=True)]
    if min(len(words), len(heard)) > 1:
        if words[0] == keys[0]:
            return ["", *heard_for(words[1:], heard[1:])]
        if words[-1] == keys[-1]:
            return [*heard_for(words[:-1], heard[:-1]), ""]
    return [" ".join(heard)] * len(words)
