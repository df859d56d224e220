"""Measure what the two thresholds of alerts let through, story by story, on twelve shows of spoken news.

    python tools/benchmark_alerts.py DATA [N]

DATA holds spoken-news/ and reuters/, whose last N training stories are indexed first, as the past.
Keywords are the words of the stories' titles, judged by the true transcripts. For the tracker, each story in
turn is the example, and a later story is right if the two share a topic.
"""

import gzip
import json
import sys
import tempfile
from pathlib import Path

import lattice_ie
from lattice_ie.index.alerts.following import Follower
from lattice_ie.index.alerts.matching import Search
from lattice_ie.index.alerts.profiles import Profile
from lattice_ie.index.alerts.state import opened

SHOWS = [f"show{number:02}" for number in range(1, 13)]


def report(setting: str, found: set[tuple[str, str]], right: set[tuple[str, str]]) -> None:
    hits = len(found & right)
    print(f"{setting}: precision {hits / max(len(found), 1):.3f} of {len(found)},", end=" ")
    print(f"recall {hits / len(right):.3f} of {len(right)}")


def keyword_hits(index: lattice_ie.Index, words: list[str], least: float, after: int) -> set[tuple[str, str]]:
    search = Search(index, Profile("all", words, min_posterior=least))
    return {(each.reason.text, each.story) for each in search.matches(after)}


def index_past(source: Path, how_many: int, folder: Path) -> int:
    """Returns the last story's number."""
    if not how_many:
        return 0
    lines = gzip.decompress(source.read_bytes()).splitlines()[-how_many:]
    (folder / "past.jsonl").write_bytes(b"\n".join(lines))
    lattice_ie.add_to_index(folder / "heard", folder / "past.jsonl", entities=False, topics=False)
    with lattice_ie.Index(folder / "heard") as index:
        return index.numbers()[-1]


def measure(data: Path, folder: Path, after: int) -> None:
    stories = [json.loads(line) for line in (data / "stories.jsonl").read_text().splitlines()]
    stories = [each for each in stories if each["show"] in SHOWS]
    lattices = [path for show in SHOWS for path in sorted(data.glob(f"lattices/{show}-*"))]
    options = {"data": data, "boundaries": data / "stories.jsonl", "entities": False, "topics": False}
    lattice_ie.add_to_index(folder / "heard", lattices, **options)
    lines = [line for line in (data / "text").read_text().splitlines() if line[:6] in SHOWS]
    (folder / "text").write_text("\n".join(lines))
    lattice_ie.add_to_index(folder / "true", folder / "text", **options)
    with lattice_ie.Index(folder / "heard") as index, lattice_ie.Index(folder / "true") as truth:
        titles = index.analyser.tokens_of(" ".join(each["title"] for each in stories))
        words = list({index.analyser.normaliser.term(each) or "": each for each in titles}.items())
        keywords = [word for term, word in words if term]
        right = keyword_hits(truth, keywords, 0.5, 0)
        for least in (0.1, 0.2, 0.4, 0.6, 0.9):
            report(f"min_posterior {least}", keyword_hits(index, keywords, least, after), right)

        topics, follower = {each["story"]: set(each["topics"]) for each in stories}, Follower(index)
        profiles = [Profile(name, example_stories=[name], threshold=3.8) for name in topics]
        with opened(folder / "state", writes=True) as state:
            followed = [(each, follower.description(each, state)) for each in profiles]
        scores = {
            (own.name, each.story): each.reason.score for own, each in follower.matches(followed, after)
        }
    right = {
        (one, other) for one in topics for other in topics if one < other and topics[one] & topics[other]
    }
    for threshold in (3.8, 5, 7, 9, 12):
        found = {pair for pair, score in scores.items() if score >= threshold and pair[0] < pair[1]}
        report(f"threshold {threshold}", found, right)
    print(len(stories), "stories")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        root, n_past = Path(sys.argv[1]), int([*sys.argv, "0"][2])
        last = index_past(root / "reuters" / "train.jsonl.gz", n_past, Path(scratch))
        measure(root / "spoken-news", Path(scratch), last)
