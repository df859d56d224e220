"""Time every command, the main Python calls and the web API, on a small input and on a large one.

    python tools/benchmark_commands.py ALL_DATA WORK [--only TEXT]... [--size small|large] [--repeats N]

The small input is the sample, or a little of ALL_DATA where the sample has nothing of the kind. The large one
is ALL_DATA/entities/spoken/test, and other collections for the rest. Commands are whole processes on one
core. Calls and requests are timed in this process, after a first one. The other benchmarks hold the peers.

A row reads what earlier rows wrote to WORK, so run them all once before choosing some with --only. Such a run
with `--size small` also compiles the kernels.
"""

import argparse
import gzip
import json
import logging
import os
import shlex
import shutil
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from urllib.parse import urlencode

from timing import measure

PROGRAM = Path(sys.executable).with_name("lattice-ie")
ROOT = Path(__file__).absolute().parents[1]
READ = "{lattices} --data {data} --jobs 1"
COMMANDS = {
    "--help": "",
    "extract": READ + " -o entities.jsonl",
    "extract --grammar en": READ,
    "extract --metadata": "{metadata} " + READ,
    "explain": "{name} " + READ,
    "train topics": "{documents} -o topics",
    "stories": READ + " --model topics",
    "stories --boundaries": "{stories} {news}/text --data {news} --model topics --jobs 1 -o stories.jsonl",
    "track": "{tracked} {news}/text --data {news} --boundaries {stories} --all --jobs 1 -o trials.jsonl",
    "index add": "spoken.index " + READ,
    "index add --no-entities": "text.index {collection} --jobs 1",
    "index merge": "merged.index spoken.index text.index",
    "index remove": "removed.index {recording}",
    "index info": "text.index",
    "index export": "spoken.index --to csv -o tables",
    "index request": "spoken.index {name}",
    "search": "text.index {name}",
    "search --queries": "{queries} text.index --plain --format trec -o run.txt",
    "keywords": "spoken.index {keywords} -o keywords.jsonl",
    "alerts --dry-run": "{root}/sample/profiles.toml spoken.index",
    "lattice info": READ,
    "lattice convert": READ + " --to kaldi -o lattices.ark",
    "lattice prune": READ,
    "lattice rescore": READ + " --lm en --to text",
    "lattice nbest": READ,
    "lattice consensus": READ,
    "lattice ctm": READ + " -o words.ctm",
    "lattice draw": "{one_lattice} --jobs 1",
    "grammar compile": "{phrases} -o phrases.grammar",
    "grammar apply": "en {sentence}",
    "grammar test": "en {cases}",
    "lm train": "{text} --normalize -o own.arpa",
    "lm mix": "own.arpa own.arpa --weights 0.5 0.5 -o mixed.arpa",
    "lm prune": "own.arpa --threshold 1e-6 -o pruned.arpa",
    "lm perplexity": "own.arpa {text} --normalize",
    "lm export": "own.arpa -o own.arpa.gz",
    "vocab add": "{names} -o added",
    "vocab refresh": "{text} --lm own.arpa -o refreshed",
    "vocab pronounce": "{words}",
    "vocab train-pronouncer": "{lexicon} -o own.pronouncer",
    "train entities": "{labelled} --epochs 1 -o entities",
    "partition": "{audio} --jobs 1 -o parts",
    "decode": "{audio} --jobs 1 -o decoded",
    "harvest": "decoded --data decoded --min-confidence 0.5 --jobs 1 -o harvested",
    "score wer": READ + " --reference reference.txt",
    "score entities": "entities.jsonl --reference {reference}",
    "score topics": "stories.jsonl --reference {stories}",
    "score segmentation": "stories.jsonl --reference {stories} --data {news}",
    "score tracking": "trials.jsonl --reference {stories}",
    "score keywords": "keywords.jsonl --reference words.ctm",
    "score retrieval": "run.txt --reference {judgements}",
    "score speakers": "parts/rttm --reference parts/rttm",
}
"""Each one's further arguments. They run in a folder of WORK."""
STALE = {
    "index add": "spoken.index",
    "index add --no-entities": "text.index",
    "index merge": "merged.index",
    "partition": "parts",
    "decode": "decoded",
    "harvest": "harvested",
}
"""Outputs that would spare a command its work."""

_FIRST_WORD = {"start": 0, "end": 1, "type": "pers"}  # The sample has no labels, and any do for timing.

Inputs = dict[str, Path | str | list[Path] | list[str]]


def lines_of(path: Path) -> list[str]:
    return (
        (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())
        .decode()
        .splitlines()
    )


def written(name: str, lines: list[str]) -> Path:
    Path(name).write_text("".join(f"{line}\n" for line in lines))
    return Path(name)


def inputs_of(data: Path, is_large: bool) -> Inputs:
    """Those that have to be cut out or made up are written to the current folder."""
    sample, spoken, news = ROOT / "sample", data / "entities/spoken/test", data / "topics/spoken-news"
    cranfield, reuters = data / "retrieval/cranfield", data / "topics/reuters/test.jsonl.gz"

    def part(name: str, lines: list[str], few: int, many: int | None = None) -> Path:
        return written(name, lines[: many if is_large else few])

    if is_large:
        reference, text = spoken / "reference.jsonl", [json.loads(line)["text"] for line in lines_of(reuters)]
    else:
        text = lines_of(sample / "bulletin.txt")
        rows = [
            {"id": f"bulletin-{at}", "words": line.split(), "entities": [_FIRST_WORD]}
            for at, line in enumerate(text, 1)
        ]
        reference = written("reference.jsonl", list(map(json.dumps, rows)))
    said = list(map(json.loads, lines_of(reference)))
    written("reference.txt", [" ".join([row["id"], *row["words"]]) for row in said])
    stories = part(
        "true-stories.jsonl",
        [line for line in lines_of(news / "stories.jsonl") if is_large or '"show01"' in line],
        100,
    )
    Path("news").mkdir(exist_ok=True)
    for name in ("text", "segments", "utt2spk"):
        written(
            f"news/{name}", [line for line in lines_of(news / name) if is_large or line.startswith("show01")]
        )
    topics = sorted({json.loads(line)["topics"][0] for line in lines_of(stories)})
    names = lines_of(data / "entities/earnings21/bias_lists/distractor_list.txt")
    names = names if is_large else lines_of(sample / "names.txt")
    lattices = (spoken if is_large else sample) / "lattices"
    clips = sorted((data / "speech/ljspeech").glob("*.flac"))
    return {
        "root": ROOT,
        "lattices": lattices,
        "one_lattice": max(lattices.iterdir(), key=lambda path: path.stat().st_size),
        "data": lattices.parent,
        "recording": lines_of(lattices.with_name("segments"))[0].split()[1],
        "metadata": spoken / "metadata.jsonl" if is_large else sample / "names.txt",
        "reference": reference,
        "name": "United States" if is_large else "New Delhi",
        "names": written("names.txt", names),
        "words": sorted({word for name in names for word in name.split() if word.isalpha()}),
        "phrases": written("phrases.tsv", [f"org\t{name}" for name in names]),
        "keywords": part(
            "keywords.txt", [" ".join(row["words"][1:3]) for row in said if row["words"][2:]], 2, 300
        ),
        "sentence": [" ".join(row["words"]) for row in said],
        "cases": sorted((ROOT / "grammars/en/cases").iterdir())[: None if is_large else 1],
        "text": written("text.txt", text),
        "documents": part("documents.jsonl", lines_of(reuters), 50),
        "news": "news",
        "stories": stories,
        "tracked": written("tracked.csv", ["topic,keywords", *(f"{each},{each}" for each in topics)]),
        "collection": part("collection.jsonl", lines_of(cranfield / "docs.jsonl.gz"), 20),
        "queries": part("queries.tsv", lines_of(cranfield / "queries.tsv"), 3),
        "judgements": cranfield / "qrels.txt",
        "lexicon": part("lexicon.txt", lines_of(data / "formats/lexicon/cmudict.dict")[::13], 200),
        "labelled": part("labelled.jsonl", lines_of(data / "entities/text/wikigold.jsonl.gz"), 50),
        "audio": clips[:8] if is_large else clips[1],
    }


def command_seconds(title: str, inputs: Inputs) -> float:
    if stale := STALE.get(title):
        shutil.rmtree(stale) if Path(stale).is_dir() else Path(stale).unlink(missing_ok=True)
    if title == "index remove":
        shutil.copy("spoken.index", "removed.index")
    quoted = {
        name: shlex.join(map(str, value if isinstance(value, list) else [value]))
        for name, value in inputs.items()
    }
    return measure([PROGRAM, *shlex.split(f"{title} {COMMANDS[title].format(**quoted)}")]).cpu_seconds


def call_seconds(call: Callable[[], object]) -> float:
    call()
    began = time.process_time()
    call()
    return time.process_time() - began


def calls(inputs: Inputs) -> dict[str, Callable[[], object]]:
    """Each opens what it needs at its first call."""
    import lattice_ie
    from lattice_ie.web.app import make_app

    lattices, data, name = inputs["lattices"], inputs["data"], inputs["name"]
    index = cache(lattice_ie.Index)
    client = cache(lambda: make_app(index("spoken.index"), Path("none"), None).test_client())

    def get(path: str, **query: object) -> None:
        if (status := client().get(f"{path}?{urlencode(query)}").status_code) != 200:
            raise SystemExit(f"{path} answered {status}")

    return {
        "extract()": lambda: list(lattice_ie.extract(lattices, data=data)),
        "extract(grammar=)": lambda: list(lattice_ie.extract(lattices, grammar="en")),
        "stories()": lambda: list(lattice_ie.stories(lattices, data=data, model="topics")),
        "lattice_info()": lambda: list(lattice_ie.lattice_info(lattices)),
        "apply_grammar()": lambda: lattice_ie.apply_grammar("en", inputs["sentence"]),
        "Index.search()": lambda: index("spoken.index").search(name),
        "GET /": partial(get, "/", q=name),
        "GET /api/search": partial(get, "/api/search", q=name),
        "GET /api/recordings": partial(get, "/api/recordings"),
        "GET /api/recording": partial(get, "/api/recording", name=inputs["recording"]),
    }


def timings(data: Path, size: str, only: list[str], repeats: int) -> Iterator[tuple[str, float]]:
    inputs = inputs_of(data, size == "large")
    timers = {title: partial(command_seconds, title, inputs) for title in COMMANDS}
    timers |= {title: partial(call_seconds, call) for title, call in calls(inputs).items()}
    for title, timer in timers.items():
        if not only or any(text in title for text in only):
            seconds = statistics.median(timer() for _ in range(repeats))
            print(f"{size}: {title}: {seconds:.3f}", file=sys.stderr)
            yield title, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", action="append", default=[], help="the rows whose titles hold this text")
    parser.add_argument("--size", choices=["small", "large"], help="default: both")
    parser.add_argument("--repeats", type=int, default=1)
    call = parser.parse_args()
    data, work, columns = call.data.absolute(), call.work.absolute(), {}
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    logging.disable(logging.WARNING)
    for size in [call.size] if call.size else ["small", "large"]:
        (work / size).mkdir(parents=True, exist_ok=True)
        os.chdir(work / size)
        columns[size] = dict(timings(data, size, call.only, call.repeats))
    print(f"| CPU seconds | {' | '.join(map(str.title, columns))} |\n|{'---|' * (len(columns) + 1)}")
    for title in next(iter(columns.values())):
        cells = (f"{own[title]:.{2 if own[title] >= 0.1 else 3}f}" for own in columns.values())
        print(f"| `{title}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
