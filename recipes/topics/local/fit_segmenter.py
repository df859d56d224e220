"""Fit the weights of the search for stories, as a semi-Markov conditional random field.

    python fit_segmenter.py DATA

It learns from made-up programmes: the openings of unrelated articles, one after another, some with misheard
words, headlines and greetings. No benchmark of segmentation is among them.
"""

import json
import random
import sys
from collections import defaultdict
from itertools import accumulate, chain, compress
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from lattice_ie.formats.labelled import read_labelled
from lattice_ie.lattice.vocabulary import Vocabulary
from lattice_ie.text.renditions import as_spoken
from lattice_ie.text.terms import TermRules, word_lists
from lattice_ie.topics.meanings import NO_MEANINGS, unit_rows
from lattice_ie.topics.model import Settings, TopicModel, built_in_model
from lattice_ie.topics.passages import Passage
from lattice_ie.topics.recording import Part
from lattice_ie.topics.segmenting.features import aside_features, story_features
from lattice_ie.topics.segmenting.search import story_posteriors
from lattice_ie.topics.segmenting.segmenter import WEIGHTS
from lattice_ie.topics.segmenting.units import units_of
from lattice_ie.topics.table import summed_meanings, table_of
from lattice_ie.topics.terms import Terms
from lattice_ie.topics.texts import count_texts

SOURCES = [
    ("en", 1, ["entities/text/re-docred"]),
    ("en", 3, ["entities/text/masc", "entities/text/gum"]),
    ("en", 1, ["entities/text/uner-ewt"]),
    ("fr", 3, ["languages/fr/entities-train"]),
]
N_PROGRAMMES, MOST_UNITS, RIDGE = 1200, 120, 0.1
N_STORIES, SENTENCES = [1, 1, 1, 1, 2, 3, 5, 10, 10, 10, 14], [(3, 7), (3, 12), (3, 12), (2, 25), (8, 40)]


def articles(data: Path, names: list[str], language: str) -> list[tuple[list[str], list[list[str]]]]:
    """Each one's headline and sentences. Only the French ones begin with a real headline."""
    sentences = defaultdict(list)
    for name in names:
        for each in read_labelled(data / f"{name}.jsonl.gz"):
            if len(words := [word.text for word in as_spoken(each.tokens, language)]) >= 4:
                sentences[name, each.document].append(words)
    whole = [each for each in sentences.values() if len(each) > 3]
    if language == "fr":
        return [(each[0], each[1:]) for each in whole]
    return [([word for at, word in enumerate(each[0][:20]) if at % 3], each) for each in whole]


def nearest_articles(pool: list, language: str) -> list[list[int]]:
    model = built_in_model(language)
    texts = [" ".join(word for words in sentences[:12] for word in words) for _, sentences in pool]
    table = table_of(list(count_texts(texts, Terms(model.settings.rules, Vocabulary(), model.names))))
    vectors = summed_meanings(table.counts.sqrt(), table.terms, model.meanings)
    vectors = unit_rows(vectors - vectors.mean(axis=0))
    return np.argsort(-vectors @ vectors.T, axis=1)[:, : max(len(pool) // 10, 25)].tolist()


def programme(
    chance: random.Random, pool: list, nearest: list, language: str
) -> list[tuple[bool, list[list[str]]]]:
    """Its segments: whether each is an aside, and its units."""
    # Half of the programmes keep to one field, as business or sports news does.
    field = [pool[at] for at in chance.choice(nearest)] if chance.random() < 0.5 else pool
    chosen, (fewest, most) = chance.sample(field, chance.choice(N_STORIES)), chance.choice(SENTENCES)
    if len(chosen) == 1:
        fewest, most = 5, 60
    segments, headlines = [], []
    for headline, sentences in chosen:
        story = sentences[: chance.randint(fewest, most)]
        if sum(len(units) for _, units in segments) + len(story) < MOST_UNITS - 10:
            segments.append((False, story))
            headlines.append(headline)
    if len(segments) == 1 and chance.random() < 0.5:
        return [(False, headlines + segments[0][1])]
    phrases = [each.split() for each in word_lists(language)["cues"]["asides"].split(",")]

    def greeting() -> list[str]:
        return chance.choice(phrases) + chance.choice(chance.choice(pool)[1])[: chance.randint(0, 6)]

    if len(segments) >= 3 and chance.random() < 0.2:
        again = [(False, story[: chance.randint(2, 12)]) for _, story in segments[: chance.randint(1, 3)]]
    else:
        again = []
    if len(segments) >= 5 and chance.random() < 0.15:
        at = chance.randrange(1, len(segments) - 2)
        trailer = chance.choice(phrases) * (chance.random() < 0.7) + chance.choice(headlines[at + 2 :])
        segments.insert(at, (True, [trailer]))
    opening = [greeting()] * (chance.random() < 0.2)
    if len(segments) >= 2 and chance.random() < 0.25:
        opening += [
            headlines[at]
            for at in sorted(chance.sample(range(len(headlines)), min(len(headlines), chance.randint(2, 5))))
        ]
    return (
        [(True, opening)] * bool(opening)
        + segments
        + again
        + [(True, [greeting()])] * (chance.random() < 0.15)
    )


def breath_groups(chance: random.Random, sentences: list[list[str]], size: int) -> list[list[str]]:
    """Speech is cut at pauses, which need not be where its sentences end."""
    words, groups = list(chain(*sentences)), []
    while words:
        length = round(size * chance.uniform(0.5, 1.5))
        groups.append(words[:length])
        del words[:length]
    return groups


def example(
    chance: random.Random,
    kind: str,
    language: str,
    pool: list,
    nearest: list,
    model: TopicModel,
    terms: Terms,
) -> tuple:
    """The features of every story and of every aside, and the sum of those of the true ones."""
    segments, error_rate = programme(chance, pool, nearest, language), chance.choice([0.0, 0.25])
    if kind != "sentences" and chance.random() < 0.4:
        size = chance.choice([12, 14, 18, 25, 40, 55])
        segments = [
            (is_aside, units if is_aside else breath_groups(chance, units, size))
            for is_aside, units in segments
        ]
        segments = list(
            compress(
                segments, (total <= MOST_UNITS for total in accumulate(len(units) for _, units in segments))
            )
        ) or [(False, segments[0][1][:MOST_UNITS])]
    texts = [
        " ".join(
            chance.choice(chance.choice(chance.choice(pool)[1])) if chance.random() < error_rate else word
            for word in words
        )
        for _, units in segments
        for words in units
    ]
    passages = [Passage(None, None, None, None, len(text.split()), True, text) for text in texts]
    parts = [
        Part("", passage, bag, bag.term)
        for passage, bag in zip(passages, count_texts(texts, terms), strict=True)
    ]
    units = units_of(parts, list(range(len(parts) + 1)), model.settings.rules.language)
    features = [
        dict(story_features(units, model.meanings, True)),
        dict(aside_features(units, units.size, model.meanings, True)),
    ]
    runs = np.triu_indices(units.size)
    stacks = [
        np.stack([np.broadcast_to(each, (units.size,) * 2) for each in own.values()], 2) for own in features
    ]
    truth, first = [np.zeros(len(own)) for own in features], 0
    for is_aside, own in segments:
        truth[is_aside] += stacks[is_aside][first, first + len(own) - 1]
        first += len(own)
    return (
        [*features[0], *features[1]],
        runs,
        [each[runs].astype(np.float32) for each in stacks],
        np.concatenate(truth),
    )


def fit(examples: list[tuple]) -> dict[str, float]:
    names, truth = examples[0][0], sum(each[3] for each in examples)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = RIDGE * weights @ weights - truth @ weights, 2 * RIDGE * weights - truth
        for _, runs, stacks, _ in examples:
            own = np.split(weights.astype(np.float32), [stacks[0].shape[1]])
            kinds = [stack @ each for stack, each in zip(stacks, own, strict=True)]
            scores = np.zeros((runs[0][-1] + 1,) * 2)
            scores[runs] = either = np.logaddexp(*kinds)
            posteriors, total = story_posteriors(scores)
            shares = [
                (posteriors[runs] * np.exp((kind - either).clip(min=-30))).astype(np.float32)
                for kind in kinds
            ]
            value += total
            slope += np.concatenate([share @ stack for share, stack in zip(shares, stacks, strict=True)])
        return value, slope

    best = minimize(
        loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", options={"maxiter": 300, "maxcor": 60}
    )
    print(f"loss {best.fun:.0f} after {best.nit} steps", file=sys.stderr)
    return dict(zip(names, best.x.round(3).tolist(), strict=True))


def main() -> None:
    pools = [(language, articles(Path(sys.argv[1]), names, language)) for language, _, names in SOURCES]
    pools = [(language, pool, nearest_articles(pool, language)) for language, pool in pools]
    bare = TopicModel(Settings(TermRules("und")), [""], NO_MEANINGS)
    weights = {}
    for kind in ["sentences", "speech", "no meanings"]:
        chance = random.Random(0)
        models = {
            language: bare if kind == "no meanings" else built_in_model(language) for language, *_ in pools
        }
        terms = {
            language: Terms(each.settings.rules, Vocabulary(), each.names)
            for language, each in models.items()
        }
        drawn = chance.choices(pools, [share for _, share, _ in SOURCES], k=N_PROGRAMMES)
        weights[kind] = fit(
            [example(chance, kind, code, *own, models[code], terms[code]) for code, *own in drawn]
        )
    WEIGHTS.write_text(json.dumps(weights, indent=1) + "\n")


if __name__ == "__main__":
    main()
