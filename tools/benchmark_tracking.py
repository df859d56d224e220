"""Measure the normalised TDT tracking cost, on Reuters and on spoken news.

    python tools/benchmark_tracking.py DATA [--development] [--only reuters|spoken]

DATA holds reuters/ and spoken-news/. With --development only reuters/train is read: its first two thirds are
the past and the examples, and the rest is the stream. Settings are chosen there.
"""

import argparse
import gzip
import json
import logging
import random
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import lattice_ie
from lattice_ie import TrackedTopic

DRAWS = 5
BASELINE = {"expansion": False, "adaptation": False}
WEIGHTS = (0.01, 0.1, 0.25)
# Written from the topics' names alone.
KEYWORDS = {
    "acq": "acquisition, merger, takeover",
    "bop": "balance of payments, current account",
    "cocoa": "cocoa",
    "coffee": "coffee",
    "cpi": "consumer prices, inflation",
    "crude": "crude oil",
    "earn": "earnings, profit, dividend",
    "gnp": "gross national product, growth",
    "gold": "gold",
    "grain": "grain, wheat, corn",
    "interest": "interest rates",
    "livestock": "livestock, cattle",
    "money-fx": "currency, exchange, dollar",
    "money-supply": "money supply",
    "nat-gas": "natural gas",
    "oilseed": "oilseed, soybeans",
    "ship": "ship, port",
    "sugar": "sugar",
    "trade": "trade, tariff",
    "veg-oil": "vegetable oil, palm oil",
}

Story = dict[str, Any]
Draws = list[list[TrackedTopic]]


def read(path: Path) -> list[Story]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def save(path: Path, rows: Iterable[Story]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def text_of(story: Story) -> str:
    return f"{story['title']}\n{story['text']}"


def unlabelled(path: Path, stories: Iterable[Story]) -> Path:
    return save(path, ({"id": each["id"], "text": text_of(each)} for each in stories))


def drawn(stories: Sequence[Story], n_examples: int) -> Draws:
    texts = {name: [text_of(each) for each in stories if name in each["topics"]] for name in KEYWORDS}
    return [
        [TrackedTopic(name, examples=chance.sample(own, n_examples)) for name, own in texts.items()]
        for chance in map(random.Random, range(DRAWS))
    ]


def measure(title: str, draws: Draws, stream: Path, references: dict[str, Path], **options: Any) -> None:
    runs = [list(lattice_ie.track(topics, stream, all_trials=True, **options)) for topics in draws]
    for part, reference in references.items():
        reports = [lattice_ie.score_tracking(trials, reference) for trials in runs]
        fields = ("mean_min_cost", "min_cost", "cost", "miss", "false_alarm")
        cells = [f"{fmean(getattr(each, field) for each in reports):.3f}" for field in fields]
        print(f"| {title}{part} | {' | '.join(cells)} |", flush=True)


def reuters(train: list[Story], test: list[Story], past: Path, folder: Path) -> None:
    stream = unlabelled(folder / "stream.jsonl", sorted(test, key=lambda each: each["date"]))
    labels = {"": save(folder / "labels.jsonl", test)}
    one, keywords = (
        drawn(train, 1),
        [[TrackedTopic(name, words.split(",")) for name, words in KEYWORDS.items()]],
    )
    for title, draws in (("One example", one), ("Four examples", drawn(train, 4)), ("Keywords", keywords)):
        measure(f"{title}, baseline", draws, stream, labels, past=past, **BASELINE)
        measure(f"{title}, both", draws, stream, labels, past=past)
    measure("One example, expansion", one, stream, labels, past=past, adaptation=False)
    measure("One example, adaptation", one, stream, labels, past=past, expansion=False)
    for weight in WEIGHTS:
        title = f"One example, baseline, topic weight {weight}"
        measure(title, one, stream, labels, past=past, topic_weight=weight, **BASELINE)
    measure("One example, no past, baseline", one, stream, labels, **BASELINE)
    measure("One example, no past, both", one, stream, labels)


def spoken(shows: Path, train: list[Story], past: Path, folder: Path) -> None:
    boundaries, draws = shows / "stories.jsonl", drawn(train, 1)
    stories = read(boundaries)
    names = sorted({each["show"] for each in stories})
    later = save(
        folder / "later.jsonl", (each for each in stories if each["show"] in names[len(names) // 2 :])
    )
    labels, options = {"": boundaries, ", later shows": later}, {"past": past, "data": shows}
    for title, stream in (("Best path", shows / "1best.ctm"), ("Lattices", shows / "lattices")):
        measure(f"{title}, baseline", draws, stream, labels, boundaries=boundaries, **options, **BASELINE)
        measure(f"{title}, both", draws, stream, labels, boundaries=boundaries, **options)
        measure(f"{title}, both, windows", draws, stream, labels, **options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--only", choices=["reuters", "spoken"])
    call = parser.parse_args()
    logging.disable()  # Scoring half of the shows warns of the other half.
    train = sorted(read(call.data / "reuters/train.jsonl.gz"), key=lambda each: each["date"])
    if call.development:
        train, test = train[: 2 * len(train) // 3], train[2 * len(train) // 3 :]
    else:
        test = read(call.data / "reuters/test.jsonl.gz")
    print(
        "| Tracker | Minimum, each topic's threshold | Minimum, one threshold | Actual | Miss | False alarm |"
    )
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        past = unlabelled(Path(name) / "past.jsonl", train)
        if call.only != "spoken":
            reuters(train, test, past, Path(name))
        if call.only != "reuters" and not call.development:
            spoken(call.data / "spoken-news", train, past, Path(name))


if __name__ == "__main__":
    main()
