"""Training, mixing, pruning, measuring and exporting language models."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import msgspec
import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike, as_paths, together
from lattice_ie.formats.symbols import read_symbols
from lattice_ie.lm.automaton import LN_10
from lattice_ie.lm.classes import CLASSES, members_path, write_members
from lattice_ie.lm.model import LanguageModel, load_model
from lattice_ie.lm.ngrams import BEGIN, END, UNKNOWN, Ngrams

Texts = PathLike | Iterable[PathLike]
_SENTENCES_A_STEP = 20_000


class Perplexity(msgspec.Struct, omit_defaults=True):
    sentences: int
    words: int
    oov: int
    oov_rate: float
    """In percent."""
    log10_prob: float
    """Of the known words and the sentences' ends, as is `perplexity`."""
    perplexity: float
    perplexity_with_oov: float
    by_sentence: list[float] | None = None
    """Each one's log probability in base 10, unknown words included."""


class ModelInfo(msgspec.Struct, omit_defaults=True):
    ngrams: list[int]
    """How many of each length."""
    weights: list[float] | None = None


def open_model(name: PathLike) -> LanguageModel:
    if name == "en" and not Path(name).is_file():
        from lattice_ie.audio.sphinx_lm import bundled_model

        return bundled_model()
    return load_model(name)


def train_lm(
    texts: Texts,
    output: PathLike,
    *,
    order: int = 3,
    vocabulary: PathLike | None = None,
    vocabulary_size: int | None = None,
    min_counts: Sequence[int] = (),
    classes: bool = False,
    normalize: bool = False,
    language: str = "en",
) -> ModelInfo:
    """Write the modified Kneser-Ney model of texts that have a sentence on each line, as ARPA.

    Words outside the `vocabulary` file, or the `vocabulary_size` commonest, become `<unk>` or, with
    `classes`, their class. With `classes` alone, those are the words that occur once. `normalize`, which
    `classes` implies, turns written text into spoken words. `min_counts` drops rarer bigrams, trigrams, ...
    """
    from lattice_ie.lm.corpus import read_sentences, read_vocabulary
    from lattice_ie.lm.training import kneser_ney

    _check_sizes(order, vocabulary_size)
    paths = as_paths(texts)
    _guard(output, [*paths, *as_paths(vocabulary or [])])
    written, normalize = list(read_sentences(paths)), normalize or classes
    known = None if vocabulary is None else read_vocabulary(Path(vocabulary))
    # Spoken words are in lower case, and the model must have the vocabulary's own spellings.
    own = {word.lower(): word for word in reversed(known or ()) if normalize or word.lower() == UNKNOWN}
    unknown = own.get(UNKNOWN, UNKNOWN)
    own |= {UNKNOWN: UNKNOWN, unknown: UNKNOWN}

    def respelled(sentences: Iterable[list[str]]) -> Iterator[list[str]]:
        return ([own.get(word, word) for word in words] for words in sentences if words)

    if vocabulary_size is not None or (classes and known is None):
        counts = Counter(chain.from_iterable(respelled(_words(written, normalize, language))))
        common = (word for word, count in counts.most_common() if vocabulary_size or count > 1)
        allowed = set(known or ())
        known = list(islice((word for word in common if not known or word in allowed), vocabulary_size))
    sentences = _words(written, normalize, language)
    if classes and known is not None:
        from lattice_ie.vocabulary.classes import with_classes

        sentences, known = (
            with_classes(written, set(map(str.lower, known)).__contains__, language),
            [*known, *CLASSES],
        )
    known = known and [word for word in known if word != unknown]
    ngrams = kneser_ney(respelled(sentences), order, vocabulary=known, min_counts=min_counts)
    ngrams.words[ngrams.words.index(UNKNOWN)] = unknown
    return _save(ngrams, output)


def mix_lms(
    models: Sequence[PathLike],
    output: PathLike,
    *,
    held_out: Texts | None = None,
    weights: Sequence[float] | None = None,
    normalize: bool = False,
    language: str = "en",
) -> ModelInfo:
    """Write the linear mixture of ARPA models, with the `weights` given or those that suit `held_out`
    best."""
    from lattice_ie.lm.corpus import read_sentences
    from lattice_ie.lm.mixing import fit_weights, mix

    if (held_out is None) == (weights is None):
        raise LatticeIEError("Give either --held-out text, to fit the weights on, or --weights.")
    if weights is not None and (
        len(weights) != len(models) or not all(0 < each < math.inf for each in weights)
    ):
        raise LatticeIEError(f"--weights must be {len(models)} positive numbers, one for each model.")
    _guard(output, as_paths([*models, *as_paths(held_out or [])]))
    opened = list(map(open_model, models))
    if weights is None:
        sentences = list(_words(read_sentences(as_paths(held_out or [])), normalize, language))
        weights = fit_weights(opened, sentences, folds=normalize).tolist()
    shares = [each / sum(weights) for each in weights]
    if any(model.members not in ({}, opened[0].members) for model in opened[1:]):
        raise LatticeIEError("Only the first model may have added words. Mix first, and add words after.")
    info = _save(mix(opened, shares), output, opened[0])
    return ModelInfo(info.ngrams, [round(each, 6) for each in shares])


def prune_lm(
    lm: PathLike,
    output: PathLike,
    *,
    threshold: float | None = None,
    order: int | None = None,
    vocabulary: PathLike | None = None,
    vocabulary_size: int | None = None,
) -> ModelInfo:
    """Write a smaller model as ARPA: of a lower `order`; with only the words of the `vocabulary` file, or
    the `vocabulary_size` most probable; without the n-grams that change perplexity by under `threshold`."""
    from lattice_ie.lm.corpus import read_vocabulary
    from lattice_ie.lm.pruning import pruned, truncated, with_fewer_words

    if (threshold, order, vocabulary, vocabulary_size) == (None,) * 4:
        raise LatticeIEError("Say what to cut: give --threshold, --order, --vocab or --vocab-size.")
    if threshold is not None and not 0 <= threshold < math.inf:
        raise LatticeIEError(f"--threshold must be a small number such as 1e-7, but is {threshold}.")
    _check_sizes(order, vocabulary_size)
    _guard(output, as_paths([lm, *as_paths(vocabulary or [])]))
    model, allowed = open_model(lm), None
    ngrams = truncated(model.ngrams(), order) if order else model.ngrams()
    if vocabulary is not None:
        listed = set(read_vocabulary(Path(vocabulary)))
        allowed = {model.words[token[0]] for token in map(model.token_of, listed) if token}
        if not allowed - {BEGIN, END, UNKNOWN}:
            raise LatticeIEError(f"{vocabulary}: has no word that the model knows.")
    if allowed or vocabulary_size:
        ngrams = with_fewer_words(ngrams, allowed, vocabulary_size)
    return _save(pruned(ngrams, threshold) if threshold else ngrams, output, model)


def perplexity(
    lm: PathLike, texts: Texts, *, by_sentence: bool = False, normalize: bool = False, language: str = "en"
) -> Perplexity:
    from lattice_ie.lm.corpus import read_sentences

    model, sentences = open_model(lm), iter(_words(read_sentences(as_paths(texts)), normalize, language))
    totals, scores = np.zeros(5), list[float]()
    while some := list(islice(sentences, _SENTENCES_A_STEP)):
        log_probs, is_known, offsets = model.word_scores(some, folds=normalize)
        scores += (np.add.reduceat(log_probs, offsets[:-1]) / LN_10).round(6).tolist() if by_sentence else []
        totals += (len(some), len(log_probs), is_known.sum(), log_probs[is_known].sum(), log_probs.sum())
    n_sentences, n_tokens, n_known, of_known, of_all = totals.tolist()
    if not n_known:
        raise LatticeIEError("The text has no word that the model knows.")
    n_words, n_unknown = int(n_tokens - n_sentences), int(n_tokens - n_known)
    known, every = (
        round(math.exp(min(-total / count, 700)), 4)
        for total, count in ((of_known, n_known), (of_all, n_tokens))
    )
    oov_rate = round(100 * n_unknown / max(n_words, 1), 4)
    return Perplexity(
        int(n_sentences),
        n_words,
        n_unknown,
        oov_rate,
        round(of_known / LN_10, 4),
        known,
        every,
        scores or None,
    )


def export_lm(lm: PathLike, output: PathLike, *, words: PathLike | None = None) -> None:
    """Write a model as Kaldi's `G.fst`, with the ids of the table `words`; or without a table, as ARPA."""
    from lattice_ie.lm.fst import write_grammar_fst

    _guard(output, as_paths([lm, *as_paths(words or [])]))
    if words is not None:
        ids = {word: number for number, word in read_symbols(Path(words)).items()}
        write_grammar_fst(open_model(lm), ids, Path(output))
    elif Path(output).suffix == ".fst":
        raise LatticeIEError("An FST holds word ids. Pass their table with --words.")
    else:
        model = open_model(lm)
        _save(model.ngrams(), output, model)


def _words(sentences: Iterable[str], normalize: bool, language: str) -> Iterator[list[str]]:
    if not normalize:
        return (sentence.split() for sentence in sentences)
    from lattice_ie.text.spoken import spoken_words

    return filter(None, (spoken_words(sentence, language) for sentence in sentences))


def _check_sizes(order: int | None, vocabulary_size: int | None) -> None:
    from lattice_ie.lm.arpa import MAX_ORDER

    if order is not None and not 1 <= order <= MAX_ORDER:
        raise LatticeIEError(f"--order must lie between 1 and {MAX_ORDER}, but is {order}.")
    if vocabulary_size is not None and vocabulary_size < 1:
        raise LatticeIEError(f"--vocab-size must be 1 or more, but is {vocabulary_size}.")


def _guard(output: PathLike, inputs: list[Path]) -> None:
    if Path(output).is_dir():
        raise LatticeIEError(f"{output}: is a folder. -o takes a file.")
    if Path(output).resolve() in map(Path.resolve, inputs):
        raise LatticeIEError(f"{output}: is among the inputs, and -o would overwrite it.")


def _save(ngrams: Ngrams, output: PathLike, source: LanguageModel | None = None) -> ModelInfo:
    from lattice_ie.lm.arpa import write_arpa

    beside = members_path(Path(output))
    with together(Path(output), beside) as written:
        write_arpa(ngrams, Path(output))
        if source and source.members:
            write_members(source.members, beside)
        elif beside.exists():
            written[beside.resolve()] = None  # Those were the members of the model that is replaced.
    return ModelInfo([len(order.ids) for order in ngrams.orders])
