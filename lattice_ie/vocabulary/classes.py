"""The lexical back-off class of each word of a written text."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from lattice_ie.text.spoken import MONTHS, is_english, spoken_form, spoken_tokens
from lattice_ie.text.written import is_word, written_tokens
from lattice_ie.vocabulary.metadata import PERSON
from lattice_ie.vocabulary.tagger import (
    COMMON,
    FIRST_NAME,
    NATIONALITY,
    PLACE,
    SURNAME,
    Tagger,
    english_tagger,
)

NAME_CLASSES = frozenset(["<first_name>", "<surname>", "<place>", "<name>"])

_TITLE = re.compile(
    r"mrs?|ms|miss|dr|prof(essor)?|sir|lord|lady|president|minister|senator|sen|rep|gov(ernor)?|gen(eral)?"
    r"|judge|attorney|emperor|king|queen|mayor|chancellor|secretary|chairman|spokes(wo)?man|coach|captain|rev"
)
_PARTICLE = re.compile(r"d[aeiou]|del|de[nr]|della|dos|van|von|l[ae]|bin|ibn|[ae]l")
_ORDINARY_ENDING = re.compile(
    r"...(ing|ed|[ts]ions?|ments?|ness|ity|ities|isms?|ists?|i[sz]e[sr]?|able|ous|ive|ic|ical|[ls]ly|ology|ers)$"
)
_CALENDAR = frozenset([*MONTHS, "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"])
_BEFORE_PLACE = frozenset(["in", "near", "outside", "across"])
_SENTENCES_AT_ONCE = 20_000
_MOST_WORDS_OF_A_PERSON = 4


def with_classes(
    sentences: Iterable[str], is_known: Callable[[str], bool], language: str = "en"
) -> Iterator[list[str]]:
    """Each written sentence as spoken words, with its class in the place of each unknown word."""
    remaining = iter(sentences)
    while chunk := [written_tokens(sentence) for sentence in islice(remaining, _SENTENCES_AT_ONCE)]:
        for tokens, classes in zip(chunk, classify(chunk, language), strict=True):
            words: list[str] = []
            for token, said, word_class in zip(tokens, spoken_tokens(tokens, language), classes, strict=True):
                for word in said:
                    if is_known(word):
                        words.append(word)
                    elif is_spelled_out(token, tokens, language) and all(map(is_known, word)):
                        words += word
                    else:
                        words.append(word_class if is_word(token) else "<unk>")
            yield words


def is_spelled_out(token: str, sentence: Sequence[str], language: str) -> bool:
    """Whether a token is an acronym that is said letter by letter, as NPP is and NASA is not."""
    letters = token.replace(".", "")
    if not (letters.isupper() and letters.isalpha() and is_english(language)):
        return False
    if "." in token or not re.search("[AEIOUY]", letters):
        return letters.isascii()
    return len(letters) <= 3 and any(map(str.islower, sentence))


def classify(sentences: Sequence[Sequence[str]], language: str) -> list[list[str]]:
    """The class of each written token."""
    if not is_english(language):
        return [_by_capitals(sentence) for sentence in sentences]
    tagger = english_tagger()
    cased = [_without_idle_capitals(tagger, sentence) for sentence in sentences]
    return [_with_names(tagger, *pair) for pair in zip(cased, tagger.tag(cased), strict=True)]


def classify_listed(entries: Sequence[tuple[Sequence[str], str | None]], language: str) -> list[list[str]]:
    """The same for the lines of a word list, each with the class that it gives, if any."""
    tagger = english_tagger() if is_english(language) else None
    lower = [[token.lower() for token in tokens] for tokens, _ in entries]
    guesses = tagger.tag(lower) if tagger else [["<name>"] * len(tokens) for tokens in lower]
    classes = []
    for (tokens, given), guess in zip(entries, guesses, strict=True):
        if given == PERSON:
            classes.append(_person(tokens))
        elif given:
            classes.append([given] * len(tokens))
        elif tagger and not (len(tokens) == 1 and _is_ordinary(tagger, tokens[0], guess[0])):
            classes.append(_name_classes(tagger, tokens, ""))
        else:
            classes.append(guess)
    return classes


def name_spans(tokens: Sequence[str], classes: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Runs of names' words, with the hyphens and particles between them. A possessive ends its run."""
    start, end = 0, 0
    for at in [at for at, word_class in enumerate(classes) if word_class in NAME_CLASSES]:
        joins = end > start and not tokens[end - 1].endswith("'s")
        if not (joins and all(gap == "-" or _PARTICLE.fullmatch(gap) for gap in tokens[end:at])):
            if end > start:
                yield start, end
            start = at
        end = at + 1
    if end > start:
        yield start, end


def _by_capitals(tokens: Sequence[str]) -> list[str]:
    if not any(map(str.islower, tokens)):
        return ["<name>" if token[0].isupper() and not token.isupper() else "<unk>" for token in tokens]
    is_name = [token[0].isupper() for token in tokens]
    is_name[0] = is_name[0] and len(tokens) > 1 and is_name[1]
    return ["<name>" if each else "<unk>" for each in is_name]


def _without_idle_capitals(tagger: Tagger, tokens: Sequence[str]) -> Sequence[str]:
    """In Title Case or in capitals throughout, a capital does not mark a name."""
    if any(len(token) > 4 and token.islower() for token in tokens):
        return tokens
    capitals = [token for token in tokens if token[0].isupper()]
    n_ordinary = sum(tagger.lists_of(token) == COMMON for token in capitals[1:])
    is_shouted = all(map(str.isupper, capitals)) and not any(map(str.islower, tokens))
    return [token.lower() for token in tokens] if n_ordinary >= 2 or is_shouted else tokens


def _is_ordinary(tagger: Tagger, token: str, tag: str) -> bool:
    """Of a word that stands alone. Lists are mostly of names, so any other word needs a sign."""
    lists = tagger.lists_of(token)
    if token.istitle():
        return tag != "<name>" and lists in (COMMON, NATIONALITY)
    if lists & (FIRST_NAME | SURNAME | PLACE):
        return tag != "<name>" and bool(lists & COMMON)
    return tag != "<name>" and (bool(lists) or _ORDINARY_ENDING.search(token.lower()) is not None)


def _with_names(tagger: Tagger, tokens: Sequence[str], tags: list[str]) -> list[str]:
    capitals = [at for at, token in enumerate(tokens) if at and token[0].isupper() and token != "I"]
    for at in [at for at, tag in enumerate(tags) if tag == "<name>"]:
        if not is_word(tokens[at]) or tokens[at].lower() in _CALENDAR or (capitals and tokens[at].islower()):
            tags[at] = "<noun>"
    # Capitals tell more than the tagger, which has learnt that the "New" of "New Zealand" is an adjective.
    for at in capitals:
        opens = not is_word(tokens[at - 1]) and tokens[at - 1] not in ",-"
        lists = tagger.lists_of(tokens[at])
        if tokens[at].lower() in _CALENDAR or (tags[at] == "<unk>" and lists & COMMON):
            continue
        if not (lists & NATIONALITY or (opens and lists & COMMON)):
            tags[at] = "<name>"
    if len(tokens) > 1 and tags[1] == "<name>":
        if is_word(tokens[0]) and tagger.lists_of(f"{tokens[0]} {tokens[1]}") & PLACE:
            tags[0] = "<name>"
    elif tags[:1] == ["<name>"] and tagger.lists_of(tokens[0]) == COMMON:
        tags[0] = "<plural>" if tokens[0].endswith("s") else "<noun>"
    for start, end in list(name_spans(tokens, tags)):
        tags[start:end] = _name_classes(tagger, tokens[start:end], tokens[start - 1].lower() if start else "")
    return tags


def _name_classes(tagger: Tagger, tokens: Sequence[str], before: str) -> list[str]:
    """Tell first names, surnames and places from other names, in one run of names' words."""
    words = [spoken_form(token, "en") for token in tokens]
    titles = [at for at, word in enumerate(words[:-1]) if _TITLE.fullmatch(word)]
    if titles:
        return ["<noun>"] * (titles[-1] + 1) + _person(tokens[titles[-1] + 1 :])
    if _TITLE.fullmatch(before):
        return _person(tokens)
    lists = [tagger.lists_of(word) for word in words if is_word(word)]
    is_place = tagger.lists_of(" ".join(filter(is_word, words))) & PLACE
    if len(lists) == 1:
        return [_lone_name(lists[0], before)] * len(tokens)
    if is_place:
        return ["<place>"] * len(tokens)
    if 1 < len(lists) <= _MOST_WORDS_OF_A_PERSON and _is_like_person(lists[0], lists[-1]):
        return _person(tokens)
    return ["<place>" if tagger.lists_of(word) & ~COMMON == PLACE else "<name>" for word in words]


def _is_like_person(first: int, last: int) -> bool:
    may_be_surname = last & (SURNAME | FIRST_NAME) or not last & COMMON
    return bool(may_be_surname and (first & FIRST_NAME or not first & (COMMON | PLACE | NATIONALITY)))


def _lone_name(lists: int, before: str) -> str:
    if before in _BEFORE_PLACE or (lists & PLACE and not lists & SURNAME):
        return "<place>"
    return "<surname>" if lists & SURNAME else "<first_name>" if lists & FIRST_NAME else "<name>"


def _person(tokens: Sequence[str]) -> list[str]:
    """The last word is the surname, with any that a hyphen ties to it. So are the words before a comma."""
    if "," in tokens:
        return ["<surname>" if at < tokens.index(",") else "<first_name>" for at in range(len(tokens))]
    start = len(tokens) - 1
    while start >= 2 and tokens[start - 1] == "-":
        start -= 2
    return ["<surname>" if at >= start else "<first_name>" for at in range(len(tokens))]
