"""The words and names in metadata that a recogniser may lack."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from lattice_ie.text.spoken import is_english, spoken_form
from lattice_ie.text.written import is_word, written_sentences, written_tokens
from lattice_ie.vocabulary.classes import NAME_CLASSES, classify, classify_listed, is_spelled_out, name_spans
from lattice_ie.vocabulary.metadata import Listed
from lattice_ie.vocabulary.tagger import COMMON, english_tagger


@dataclass(frozen=True)
class NewWord:
    word: str
    """In lower-case spoken form."""
    written: str
    word_class: str
    count: int
    is_name: bool


class _Sentence(NamedTuple):
    tokens: list[str]
    classes: list[str]
    listed: Listed | None


def find_words(
    texts: Iterable[str], is_known: Callable[[str], bool] | None, language: str = "en"
) -> list[NewWord]:
    """The unknown words in order of appearance; with no `is_known`, the names and the rare words.

    A possessive brings its bare word too. Numerals and spelled-out acronyms are no new words.
    """
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    given: dict[str, str] = {}
    listed_words = set()
    for tokens, classes, listed in _classified(texts, language):
        for token, word_class in zip(tokens, classes, strict=True):
            if not is_word(token) or (listed is None and is_spelled_out(token, tokens, language)):
                continue
            is_possessive = token[-2:].lower() == "'s" and is_english(language)
            for written in [token[:-2], token] if is_possessive else [token]:
                word = spoken_form(written, language)
                spellings[word][written] += 1
                votes[word][word_class] += 1
                if listed is not None:
                    listed_words.add(word)
                    if listed.word_class:
                        given[word] = word_class
    found = []
    for word, forms in spellings.items():
        word_class = given.get(word) or _elected(votes[word])
        new = NewWord(word, forms.most_common(1)[0][0], word_class, forms.total(), word_class in NAME_CLASSES)
        if is_known:
            is_wanted = not is_known(word) and not is_known(new.written.lower())
        else:
            is_wanted = len(word) > 1 and (new.is_name or word in listed_words or _is_rare(word, language))
        if is_wanted:
            found.append(new)
    return found


def find_names(texts: Iterable[str], language: str = "en") -> list[tuple[str, ...]]:
    """Each whole name once, as spoken words, without a final possessive."""
    names: dict[tuple[str, ...], None] = {}
    for tokens, classes, listed in _classified(texts, language):
        is_one_name = listed is not None and not NAME_CLASSES.isdisjoint(classes) and "," not in tokens
        marks = [each if is_word(token) else "<unk>" for token, each in zip(tokens, classes, strict=True)]
        for start, end in [(0, len(tokens))] if is_one_name else name_spans(tokens, marks):
            words: list[str] = []
            for token in filter(is_word, tokens[start:end]):
                word = spoken_form(token, language)
                words += word if listed is None and is_spelled_out(token, tokens, language) else [word]
            if words:
                names[*words[:-1], words[-1].removesuffix("'s")] = None
    return list(names)


def _classified(texts: Iterable[str], language: str) -> Iterator[_Sentence]:
    texts = list(texts)
    entries = [(written_tokens(text), text) for text in texts if isinstance(text, Listed)]
    classes = classify_listed([(tokens, entry.word_class) for tokens, entry in entries], language)
    for (tokens, entry), of_entry in zip(entries, classes, strict=True):
        yield _Sentence(tokens, of_entry, entry)
    sentences = [each for text in texts if not isinstance(text, Listed) for each in written_sentences(text)]
    for tokens, of_sentence in zip(sentences, classify(sentences, language), strict=True):
        yield _Sentence(tokens, of_sentence, None)


def _elected(votes: Counter[str]) -> str:
    """A name that is once seen to be a surname, say, is one wherever it stands alone."""
    name_votes = Counter({each: count for each, count in votes.items() if each in NAME_CLASSES})
    if 2 * name_votes.total() >= votes.total():
        return max(name_votes, key=lambda each: (each != "<name>", name_votes[each]))
    return max(votes, key=lambda each: (each != "<unk>", each not in NAME_CLASSES, votes[each]))


def _is_rare(word: str, language: str) -> bool:
    if not is_english(language):
        return False
    tagger = english_tagger()
    return not tagger.lists_of(word) & COMMON and word not in tagger.frequent
