"""The accuracy, size and speed of the index, as the tables of docs/figures.md.

    python tools/benchmark_search.py DATA WORK [--only PART]

DATA has retrieval/ and topics/spoken-news. The ranking was tuned on the first twelve shows, the even-numbered
articles of Spoken-SQuAD and the odd-numbered queries of Cranfield. The rest is held out.
"""

import argparse
import logging
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import msgspec
import numpy as np
from benchmark_topics import PROGRAM, print_row, read_rows
from timing import median_costs

import lattice_ie
from lattice_ie.index.database import connect
from lattice_ie.index.records import RecordingInfo
from lattice_ie.index.writing import Writer


def fresh(path: Path) -> Path:
    path.unlink(missing_ok=True)
    return path


def report(
    title: str,
    index: Path,
    queries: dict[str, str],
    judged: list[list[str]],
    is_held_out: Callable,
    **options,
) -> None:
    with lattice_ie.Index(index) as opened, index.with_suffix(".run").open("w") as run:
        for name, text in queries.items():
            hits = opened.search(text, top=1000, plain=True, details=False, **options)
            run.writelines(
                f"{name} Q0 {hit.id} {rank} {hit.score} ours\n" for rank, hit in enumerate(hits, 1)
            )
    scores = []
    for rows in (judged, list(filter(is_held_out, judged))):
        index.with_suffix(".qrels").write_text("".join(" ".join(row) + "\n" for row in rows))
        scores.append(lattice_ie.score_retrieval(run.name, index.with_suffix(".qrels")).map)
    print_row(title, *scores)


def titles(data: Path) -> dict[str, str]:
    return {row["story"]: row["title"] for row in read_rows(data / "topics/spoken-news/stories.jsonl")}


def news(data: Path, work: Path) -> None:
    folder, queries = data / "topics" / "spoken-news", titles(data)
    later = sorted({name.split("-")[0] for name in queries})[12:]
    judged = [[name, "0", name, "1"] for name in queries]
    print_row("Titles as queries", "MRR", "Held out")
    for title, source in {"True words": "text", "Best path": "1best.ctm", "Lattices": "lattices"}.items():
        index = fresh(work / "news.index")
        lattice_ie.add_to_index(index, folder / source, data=folder, boundaries=folder / "stories.jsonl")
        report(title, index, queries, judged, lambda row: row[0].split("-")[0] in later)


def collections(data: Path, work: Path) -> None:
    sets = {"cranfield/docs": lambda row: int(row[0]) % 2 == 0}
    sets |= {f"spoken-squad/docs-wer{rate}": lambda row: int(row[2][1:3]) % 2 == 1 for rate in (23, 44, 55)}
    print_row("Collection", "MAP", "Held out")
    for name, is_held_out in sets.items():
        documents, index = data / "retrieval" / f"{name}.jsonl.gz", fresh(work / "text.index")
        lattice_ie.add_to_index(index, documents, entities=False)
        queries = lattice_ie.read_queries(documents.with_name("queries.tsv"))
        judged = [line.split() for line in documents.with_name("qrels.txt").read_text().splitlines()]
        report(name, index, queries, judged, is_held_out)
        if "cranfield" in name:
            report("without feedback", index, queries, judged, is_held_out, feedback=False)


def indexing(data: Path, work: Path) -> None:
    folder, index = data / "topics" / "spoken-news", fresh(work / "timed.index")
    segments = [line.split() for line in (folder / "segments").read_text().splitlines()]
    print_row("Hours", "CPU s an hour", "MB an hour")
    for n_shows in (7, 24):
        shows = sorted({row[1] for row in segments})[:n_shows]
        files = [path for show in shows for path in sorted(folder.glob(f"lattices/{show}-*"))]
        cost = median_costs({"add": [PROGRAM, "index", "add", index, *files, "--data", folder]}, 3, [index])[
            "add"
        ]
        lattice_ie.add_to_index(index, files, data=folder)
        hours = lattice_ie.index_info(index).hours
        print_row(
            f"{hours:.1f}", f"{cost.cpu_seconds / hours:.1f}", f"{index.stat().st_size / 1e6 / hours:.2f}"
        )
        index.unlink()


def archive(data: Path, work: Path) -> None:
    """Store the processed shows over and over, up to 1,000 hours."""
    folder, small = data / "topics" / "spoken-news", fresh(work / "small.index")
    lattice_ie.add_to_index(small, folder / "lattices", data=folder)
    with lattice_ie.Index(small) as index:
        shows = {
            each.recording: list(map(index.story, index.numbers(each.recording)))
            for each in index.recordings()
        }
        analysed = {id(story.words): index.analyser(story) for own in shows.values() for story in own}
        copies, rules = round(1000 / index.info().hours + 0.5), index.analyser.normaliser.rules
    with closing(connect(fresh(work / "archive.index"), rules)) as database:
        writer = Writer(database)
        writer.analyser = lambda story: analysed[id(story.words)]
        for first in range(0, copies, 20):
            with writer.changing():
                for name, own in (
                    (f"{show}.{copy}", own)
                    for copy in range(first, min(first + 20, copies))
                    for show, own in shows.items()
                ):
                    stories = [
                        msgspec.structs.replace(each, recording=name, story=f"{name}-{at}")
                        for at, each in enumerate(own)
                    ]
                    writer.put(RecordingInfo(name), [], stories)


def latency(data: Path, work: Path) -> None:
    """Each query once, for ten hits with their snippets and evidence."""
    questions = list(lattice_ie.read_queries(data / "retrieval/spoken-squad/queries.tsv").values())[::20]
    words = [title.lower().split() for title in titles(data).values()]
    kinds = {
        "Titles": (titles(data).values(), True),
        "Questions": (questions, True),
        "Phrases and filters": (
            [f'"{a} {b}" OR ({c} AND NOT {a}) speaker:anchor' for a, b, c, *_ in words],
            False,
        ),
    }
    with lattice_ie.Index(work / "archive.index") as index:
        print_row(f"Queries on {index.info().hours:.0f} hours", "Median ms", "95th percentile")
        index.search("warming up")
        for kind, (queries, plain) in kinds.items():
            times = []
            for query in queries:
                began = time.perf_counter()
                index.search(query, plain=plain)
                times.append(1000 * (time.perf_counter() - began))
            print_row(kind, *np.percentile(times, [50, 95]).round().astype(int))


def main() -> None:
    logging.disable(logging.WARNING)  # Scoring half of the queries warns of the other half.
    parts = {each.__name__: each for each in (news, collections, indexing, archive, latency)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", choices=parts, action="append")
    call = parser.parse_args()
    call.work.mkdir(parents=True, exist_ok=True)
    for part in call.only or parts:
        parts[part](call.data, call.work)
        print()


if __name__ == "__main__":
    main()
