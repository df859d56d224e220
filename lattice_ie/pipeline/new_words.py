"""`vocab add` and `vocab refresh`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import msgspec

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike, as_paths
from lattice_ie.lm.classes import CLASSES
from lattice_ie.lm.corpus import read_sentences
from lattice_ie.lm.model import LanguageModel, compile_model
from lattice_ie.lm.ngrams import UNKNOWN
from lattice_ie.pipeline.language_models import open_model
from lattice_ie.text.keys import is_filler
from lattice_ie.text.spoken import is_english, spoken_words
from lattice_ie.text.written import is_word, written_tokens
from lattice_ie.vocabulary.classes import with_classes
from lattice_ie.vocabulary.lexicon import Phones
from lattice_ie.vocabulary.metadata import Listed, read_metadata
from lattice_ie.vocabulary.model_edits import class_tokens, with_members_listed, with_words
from lattice_ie.vocabulary.new_words import NewWord, find_words
from lattice_ie.vocabulary.pronouncer import english_pronouncer, pronouncer_for
from lattice_ie.vocabulary.recogniser import BASE_LEXICON, Recogniser, base_of, find_sources, read_recogniser
from lattice_ie.vocabulary.recogniser_files import Change, write_recogniser
from lattice_ie.vocabulary.refresh import Coverage, adapted, compared, least_likely, respelled
from lattice_ie.vocabulary.spelling import speller_of

Paths = PathLike | Iterable[PathLike]

_LEAST_SHARE_OF_BEST = 0.1
"""A guess that is less likely than this, beside the best, only invites confusion."""
_NO_PRONUNCIATION = "no pronunciation: the lexicon cannot sound its letters, or it is too long"


class WordReport(msgspec.Struct, frozen=True):
    word: str
    """As the recogniser spells it."""
    written: str
    status: str
    """`added`, `known` or `skipped`."""
    reason: str | None = None
    word_class: str | None = msgspec.field(default=None, name="class")
    count: int = 1
    id: int | None = None
    added_to: list[str] = []
    token: str | None = None
    """The model's token whose probability it shares. Without one it is a unigram."""
    probability: float | None = None
    """Within that token, or else as a unigram."""
    pronunciations: list[str] = []


class RefreshReport(msgspec.Struct, frozen=True):
    added: list[str]
    removed: list[str]
    skipped: list[str]
    """Frequent enough, but with no pronunciation."""
    weight: float
    """Of the texts' model in the mixture."""
    before: Coverage
    after: Coverage
    tokens_compared: int


def add_words(
    inputs: Paths,
    output: PathLike,
    *,
    lexicon: PathLike | None = None,
    words: PathLike | None = None,
    lm: PathLike | None = None,
    phones: PathLike | None = None,
    lang: PathLike | None = None,
    language: str = "en",
    pronunciations: int = 2,
    weight: float = 1.0,
) -> list[WordReport]:
    """Write a recogniser's files into `output` with the new words of some metadata or word lists.

    With none of its files, the recogniser is the embedded one. `weight` multiplies the words' counts.
    """
    if not 0 < weight <= 1e6:
        raise LatticeIEError("The weight must be above 0, and at most a million.")
    paths = as_paths(inputs)
    texts = [text for path in paths for text in read_metadata(path).all_texts()]
    if not texts:
        raise LatticeIEError(f"{', '.join(map(str, paths))}: holds no words.")
    if not (lexicon or words or lm or lang):
        lexicon = _embedded_dictionary(language)
    recogniser = read_recogniser(find_sources(lexicon, words, lm, phones, lang), open_model)
    no_words = dict.fromkeys(text for text in texts if isinstance(text, Listed) and _is_no_word(text))
    found: dict[str, NewWord] = {}
    for new in find_words([text for text in texts if text not in no_words], lambda _: False, language):
        found.setdefault(recogniser.spelling(new), new)
    wanted = {word: new for word, new in found.items() if recogniser.lacking(word)}
    has_acronyms = not "".join(texts).isupper()
    entries = _new_entries(recogniser, wanted, language, pronunciations, has_acronyms)
    added = [word for word in wanted if entries.get(word, True)]
    model = recogniser.model and with_words(
        recogniser.model,
        {
            word: (found[word].word_class, weight * found[word].count)
            for word in added
            if "lm" in recogniser.lacking(word)
        },
    )
    change = Change(added, {word: each for word, each in entries.items() if each}, model)
    word_ids = write_recogniser(recogniser, change, Path(output), paths)
    reports = [_report(word, new, recogniser, change, word_ids) for word, new in found.items()]
    return reports + [WordReport(str(text), str(text), "skipped", "not a word") for text in no_words]


def refresh_vocabulary(
    today: Paths,
    output: PathLike,
    *,
    recent: Paths = (),
    held_out: Paths = (),
    lexicon: PathLike | None = None,
    words: PathLike | None = None,
    lm: PathLike | None = None,
    phones: PathLike | None = None,
    lang: PathLike | None = None,
    language: str = "en",
    pronunciations: int = 2,
    min_today: int = 2,
    min_recent: int = 5,
    weight: float | None = None,
) -> RefreshReport:
    """Swap the least likely words for those that today's and the recent texts use, and adapt the model.

    Without `recent` texts, today's must reach both counts.
    """
    if weight is not None and not 0 < weight < 1:
        raise LatticeIEError("The weight must lie between 0 and 1.")
    paths = [as_paths(each) for each in (today, recent, held_out)]
    if both := {path.resolve() for path in paths[0] + paths[1]} & {path.resolve() for path in paths[2]}:
        raise LatticeIEError(f"{min(both)}: is held out, so it cannot be one of the texts to learn from.")
    recogniser = read_recogniser(find_sources(lexicon, words, lm, phones, lang), open_model)
    if not recogniser.model:
        raise LatticeIEError("Only a language model can tell the least likely words. Give one with --lm.")
    old = (
        compile_model(with_members_listed(recogniser.model)) if recogniser.model.members else recogniser.model
    )
    texts = [list(read_sentences(each)) if each else [] for each in paths]
    said = [[*filter(None, (spoken_words(line, language) for line in each))] for each in texts]
    if not said[0]:
        raise LatticeIEError("Today's texts hold no words.")
    spellings = _spellings(recogniser, texts, said, language)
    in_today, in_recent = (Counter(spellings[w] for w in chain.from_iterable(each)) for each in said[:2])
    frequent = {
        word: NewWord(spoken, spoken, UNKNOWN, in_today[word], False)
        for spoken, word in spellings.items()
        if word not in old.word_ids
        and in_today[word] >= max(min_today, 1)
        and (in_recent or in_today)[word] >= min_recent
    }
    entries = _new_entries(recogniser, frequent, language, pronunciations, False)
    seen = in_today + in_recent
    sayable = sorted((word for word in frequent if entries.get(word, True)), key=lambda word: -seen[word])
    removed = least_likely(old, seen, len(sayable))
    added = sayable[: len(removed)]

    vocabulary = {*old.words, *added} - set(removed)
    unknown = class_tokens(old, [UNKNOWN])[UNKNOWN] or UNKNOWN
    known = {spoken: word for spoken, word in spellings.items() if word in vocabulary}
    tokens = known | {each: token for each, token in class_tokens(old, CLASSES).items() if token}
    new_today, new_recent = (
        respelled([*filter(None, with_classes(each, known.__contains__, language))], tokens, unknown)
        for each in texts[:2]
    )
    model, weight = adapted(old, removed, new_recent, new_today, weight)
    (before, after), n_compared = compared([old, model], respelled(said[2], spellings, unknown))
    # A word that only the model lacked needs no room in the other files.
    n_places = sum(recogniser.lacking(word) not in ([], ["lm"]) for word in added)
    change = Change(
        added, {word: entries[word] for word in added if word in entries}, model, removed[:n_places]
    )
    write_recogniser(recogniser, change, Path(output), chain.from_iterable(paths))
    skipped = [word for word, each in entries.items() if not each]
    return RefreshReport(added, removed, skipped, round(weight, 4), before, after, n_compared)


def _spellings(
    recogniser: Recogniser, texts: Sequence[list[str]], said: Sequence[list[list[str]]], language: str
) -> dict[str, str]:
    """The recogniser's spelling of each spoken word."""
    found = {new.word: new for new in find_words(chain.from_iterable(texts), lambda _: False, language)}
    spoken = dict.fromkeys(word for sentences in said for words in sentences for word in words)
    return {
        word: recogniser.spelling(found.get(word) or NewWord(word, word, UNKNOWN, 1, False))
        for word in spoken
    }


def _embedded_dictionary(language: str) -> str:
    from pocketsphinx import get_model_path

    if not is_english(language):
        raise LatticeIEError(
            f"The embedded recogniser is English. For {language!r}, give --lexicon or --lang."
        )
    return str(get_model_path("en-us/cmudict-en-us.dict"))


def _is_no_word(entry: str) -> bool:
    return is_filler(entry) or not any(map(is_word, written_tokens(entry)))


def _new_entries(
    recogniser: Recogniser, wanted: dict[str, NewWord], language: str, n: int, has_acronyms: bool
) -> dict[str, list[Phones]]:
    """For the words that the lexicon lacks; an empty list for one that cannot be said.

    With no lexicon, English words get English phones, and other languages' words go without.
    """
    path, own = recogniser.sources.lexicon, recogniser.parts.get("lexicon", ())
    missing = [word for word in wanted if word not in own]
    if not missing or not (path or is_english(language)):
        return {}
    if speller := recogniser.lexicon and speller_of(recogniser.lexicon):
        return {word: speller.spell(word) for word in missing}
    pronouncer = pronouncer_for(base_of(path, BASE_LEXICON)) if path else english_pronouncer()
    written = [wanted[word].written if has_acronyms else word.lower() for word in missing]
    return {
        word: [
            phones for phones, probability in guesses if probability >= _LEAST_SHARE_OF_BEST * guesses[0][1]
        ]
        for word, guesses in zip(missing, pronouncer.pronounce(written, n), strict=True)
    }


def _report(
    word: str, new: NewWord, recogniser: Recogniser, change: Change, word_ids: dict[str, int]
) -> WordReport:
    lacking = recogniser.lacking(word)
    said = change.entries.get(word) or (
        recogniser.lexicon.pronunciations.get(word, []) if recogniser.lexicon else []
    )
    is_skipped = bool(lacking) and word not in change.words
    token, probability = _place_in(change.model, word)
    return WordReport(
        word,
        new.written,
        "skipped" if is_skipped else "added" if lacking else "known",
        _NO_PRONUNCIATION if is_skipped else None,
        new.word_class,
        new.count,
        word_ids.get(word),
        [] if is_skipped else lacking,
        token,
        probability,
        list(map(" ".join, said)),
    )


def _place_in(model: LanguageModel | None, word: str) -> tuple[str | None, float | None]:
    if model and word in model.word_ids:
        return None, float(f"{10 ** float(model.automaton.unigrams['log_prob'][model.word_ids[word]]):.6g}")
    if model and word in model.members:
        return model.members[word][0], float(f"{model.members[word][1]:.6g}")
    return None, None
