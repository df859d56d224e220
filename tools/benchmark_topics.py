"""The accuracy and speed of topics and stories, as the tables of docs/figures.md.

    python tools/benchmark_topics.py DATA WORK [--only PART] [--shows tuning]

DATA has topics/ and languages/. The first twelve shows are for tuning, and the other twelve are held out.
"""

import argparse
import gzip
import json
import logging
import random
import sys
from collections import Counter
from functools import cache
from itertools import accumulate, chain, groupby
from pathlib import Path

from timing import measure, median_costs

import lattice_ie
from lattice_ie.formats.labelled import read_labelled

PROGRAM = Path(sys.executable).with_name("lattice-ie")
PEER = Path(__file__).resolve().parent.parent / "recipes" / "topics" / "local" / "peer.py"
METHODS = ["discriminative", "unigram", "bigram", "characters", "characters-mmi"]
LANGUAGES = ["en", "fr", "de", "pt"]


def read_rows(path: Path) -> list[dict]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        return list(map(json.loads, file))


def write_rows(path: Path, rows: list[dict]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def print_row(*cells: object) -> None:
    print(
        "|",
        " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


class Benchmark:
    def __init__(self, data: Path, work: Path, is_tuning: bool) -> None:
        self.data, self.work, self.news = data, work, data / "topics" / "spoken-news"
        self.reuters = data / "topics" / "reuters"
        stories = read_rows(self.news / "stories.jsonl")
        shows = sorted({row["show"] for row in stories})
        halves = (
            {"tuning": shows[:12]}
            if is_tuning
            else {"tuning": shows[:12], "held out": shows[12:], "all": shows}
        )
        self.references = {
            name: write_rows(work / f"{name}.jsonl", [row for row in stories if row["show"] in own])
            for name, own in halves.items()
        }
        self.no_speakers = work / "no-speakers"
        self.no_speakers.mkdir(exist_ok=True)
        (self.no_speakers / "segments").write_bytes((self.news / "segments").read_bytes())
        self.inputs = {
            "True words": self.news / "text",
            "Best path": self._best_path(),
            "Lattice": self.news / "lattices",
        }
        self.model = cache(self._train)

    def _best_path(self) -> Path:
        """The decoder's own transcript, without confidences, in the same utterances as the lattices."""
        segments = [line.split() for line in (self.news / "segments").read_text().splitlines()]
        words = [line.split() for line in (self.news / "1best.ctm").read_text().splitlines()]
        path = self.work / "best" / "text"
        path.parent.mkdir(exist_ok=True)
        with path.open("w") as file:
            for name, show, start, end in segments:
                own = (
                    row[4] for row in words if row[0] == show and float(start) <= float(row[2]) < float(end)
                )
                print(name, *own, file=file)
        return path

    def _train(self, method: str) -> Path:
        lattice_ie.train_topics(self.reuters / "train.jsonl.gz", self.work / method, method=method)
        return self.work / method

    def topics(self) -> None:
        print_row("Method", "Input", *self.references, "Micro F1", "Macro F1", "ECE")
        for method in METHODS:
            for title, source in self.inputs.items():
                options = {"data": self.news, "boundaries": self.news / "stories.jsonl", "entities": False}
                found = list(lattice_ie.stories(source, model=self.model(method), **options))
                reports = [lattice_ie.score_topics(found, each) for each in self.references.values()]
                last = reports[-1]
                f1s = last.micro_f1_with_top, last.macro_f1_with_top
                print_row(method, title, *(each.hit_rate for each in reports), *f1s, last.calibration.ece)

    def text(self) -> None:
        print_row("Set", "Hit rate", "Macro F1", "ECE", "Rejected")
        sets = {"Reuters": (self.reuters / "test.jsonl.gz", {"model": self.model(METHODS[0])})}
        sets |= {
            code: (self.data / "languages" / code / "topics-test.jsonl.gz", {"language": code})
            for code in LANGUAGES
        }
        for title, (path, options) in sets.items():
            rows = [
                {"id": row["id"], "text": f"{row['title'] or ''}\n{row['text']}"} for row in read_rows(path)
            ]
            found = list(
                lattice_ie.stories(
                    write_rows(self.work / "texts.jsonl", rows), whole=True, entities=False, **options
                )
            )
            report, rejected = (
                lattice_ie.score_topics(found, path),
                sum(each.rejected for each in found) / len(found),
            )
            print_row(title, report.hit_rate, report.macro_f1_with_top, report.calibration.ece, rejected)

    def segmentation(self) -> None:
        print_row("Speakers", "Topic model", "Input", *self.references, "WindowDiff", "TDT cost", "F1")
        models = {"Reuters": {"model": self.model(METHODS[0])}, "Built in": {}, "None": {"topics": False}}
        for speakers, data in {"Known": self.news, "Unknown": self.no_speakers}.items():
            for name, options in models.items():
                for title, source in list(self.inputs.items())[1:]:
                    found = list(lattice_ie.stories(source, data=data, entities=False, **options))
                    reports = [
                        lattice_ie.score_segmentation(found, each, data=data)
                        for each in self.references.values()
                    ]
                    rest = reports[-1].window_diff, reports[-1].cost, reports[-1].boundaries.f1
                    print_row(speakers, name, title, *(each.pk for each in reports), *rest)

    def choi(self) -> None:
        """As running text, and with the sentences given as the published systems had them."""
        path, folder = self.data / "topics" / "choi" / "3-11.jsonl.gz", self.work / "choi"
        documents = read_rows(path)
        folder.mkdir(exist_ok=True)
        sentences = [
            (f"{row['id']}-{at:03}", row["id"], at, text)
            for row in documents
            for at, text in enumerate(row["sentences"])
        ]
        (folder / "segments").write_text(
            "".join(f"{name} {of} {at} {at + 1}\n" for name, of, at, _ in sentences)
        )
        given = write_rows(
            self.work / "sentences.jsonl", [{"id": name, "text": text} for name, _, _, text in sentences]
        )
        running = write_rows(
            self.work / "running.jsonl",
            [{"id": row["id"], "text": " ".join(row["sentences"])} for row in documents],
        )
        print_row("Choi 3-11", "Topic model", "Pk", "WindowDiff", "F1")
        for title, source, data in [("Sentences given", given, folder), ("Running text", running, None)]:
            for has_topics in (False, True):
                found = list(lattice_ie.stories(source, data=data, topics=has_topics, entities=False))
                report = lattice_ie.score_segmentation(found, path, data=data)
                print_row(
                    title,
                    "Built in" if has_topics else "None",
                    report.pk,
                    report.window_diff,
                    report.boundaries.f1,
                )

    def french(self) -> None:
        """Wikinews of 2018: each article alone, and ten in a row after the headlines of four.

        Lines of under four tokens, which are mostly dates, are left out.
        """
        sentences = groupby(
            read_labelled(self.data / "languages/fr/entities-test.jsonl.gz"), lambda each: each.document
        )
        articles = [
            [" ".join(each.tokens).rstrip(" .") + " ." for each in own if each.tokens[3:]]
            for _, own in sentences
        ]
        articles = [each for each in articles if len(each) > 3]
        random.Random(0).shuffle(articles)
        shows = []
        for at in range(0, len(articles) - 9, 10):
            own = [
                [each[0] for each in articles[at : at + 10 : 3]],
                *(each[1:] for each in articles[at : at + 10]),
            ]
            boundaries = list(accumulate(map(len, own)))[:-1]
            shows.append({"id": str(at), "sentences": list(chain(*own)), "boundaries": boundaries})

        def stories_of(texts: dict[str, list[str]]) -> list[lattice_ie.Story]:
            rows = [{"id": name, "text": " ".join(own)} for name, own in texts.items()]
            return list(
                lattice_ie.stories(write_rows(self.work / "texts.jsonl", rows), language="fr", entities=False)
            )

        found = stories_of({row["id"]: row["sentences"] for row in shows})
        report = lattice_ie.score_segmentation(found, write_rows(self.work / "french.jsonl", shows))
        marked = sum(each.kind == "headlines" and not each.first_word for each in found)
        wrong = sum(each.kind != "story" and each.first_word > 0 for each in found)
        sizes = Counter(
            each.recording for each in stories_of({str(at): each for at, each in enumerate(articles)})
        )
        print_row("French programmes", "Pk", "Headlines marked", "Marked wrongly", "Articles", "Left uncut")
        print_row(
            len(shows),
            report.pk,
            marked,
            wrong,
            len(articles),
            sum(size == 1 for size in sizes.values()) / len(sizes),
        )

    def rejection(self) -> None:
        """With the Reuters model, which has seen no story that is on none of its topics."""
        rows = read_rows(self.data / "languages/en/topics-test.jsonl.gz")
        texts = [
            {"id": row["id"], "text": row["text"]}
            for row in rows
            if row["topics"] != ["Economy and business"]
        ]
        sets = {
            "Spoken news, lattices": (
                self.news / "lattices",
                {"data": self.news, "boundaries": self.news / "stories.jsonl"},
            ),
            "Wikinews, less the economy": (write_rows(self.work / "texts.jsonl", texts), {"whole": True}),
        }
        print_row("Stories", "Rejected")
        for title, (source, options) in sets.items():
            found = list(lattice_ie.stories(source, model=self.model(METHODS[0]), entities=False, **options))
            print_row(title, sum(each.rejected for each in found) / len(found))

    def speed(self) -> None:
        train = self.reuters / "train.jsonl.gz"
        print_row("Job", "CPU s", "For an audio hour", "MB")
        cost = median_costs({"train": [PROGRAM, "train", "topics", train, "-o", self.work / "timed"]}, 3)[
            "train"
        ]
        print_row("Training on Reuters", f"{cost.cpu_seconds:.1f}", "-", round(cost.peak_megabytes))
        cost = measure([PROGRAM, "train", "topics", self._many_topics(train), "-o", self.work / "many"])
        print_row("Training 5,000 topics", f"{cost.cpu_seconds:.1f}", "-", round(cost.peak_megabytes))
        models = {"20 topics": self.model(METHODS[0]), "5,000 topics": self.work / "many"}
        for hours in (1, 6, 24):
            folder = self._one_recording(hours)
            stories = [PROGRAM, "stories", folder / "lattices", "--data", folder, "--model"]
            commands = {name: [*stories, model] for name, model in models.items()}
            commands["20 topics, no entities"] = [*commands["20 topics"], "--no-entities"]
            for name, cost in median_costs(commands, 3 if hours == 1 else 1).items():
                seconds = f"{cost.cpu_seconds:.1f}", f"{cost.cpu_seconds / hours:.2f}"
                print_row(f"{hours} h, {name}", *seconds, round(cost.peak_megabytes))

    def peers(self) -> None:
        """It needs scikit-learn and NLTK."""
        train, best, theirs = (
            self.reuters / "train.jsonl.gz",
            self.inputs["Best path"],
            self.work / "peer.pickle",
        )
        (best.parent / "segments").write_bytes((self.news / "segments").read_bytes())
        ours = [PROGRAM, "stories", "--data", best.parent, "--model", self.model(METHODS[0]), "--no-entities"]
        commands = {
            "Training, scikit-learn": [sys.executable, PEER, "train", train, theirs],
            "Training, ours": [PROGRAM, "train", "topics", train, "-o", self.work / "timed"],
            "Best path, TextTiling and scikit-learn": [sys.executable, PEER, "stories", best.parent, theirs],
            "Best path, ours": [*ours, best],
            "Lattices, ours": [*ours, self.news / "lattices"],
        }
        print_row("Job", "CPU s")
        for name, cost in median_costs(commands, 3).items():
            print_row(name, f"{cost.cpu_seconds:.1f}")

    def _many_topics(self, train: Path) -> Path:
        """Made up, for timing only: each of 5,000 stories is a topic, with its halves as the documents."""
        stories = random.Random(0).sample(
            [row for row in read_rows(train) if len(row["text"].split()) > 40], 5000
        )
        halves = [(row["id"], row["text"].split()) for row in stories]
        rows = [
            {"text": " ".join(part), "topics": [name]}
            for name, words in halves
            for part in (words[: len(words) // 2], words[len(words) // 2 :])
        ]
        return write_rows(self.work / "many.jsonl", rows)

    def _one_recording(self, hours: int) -> Path:
        """The shows end to end, over and over."""
        folder = self.work / f"{hours}h"
        (folder / "lattices").mkdir(parents=True, exist_ok=True)
        segments = [line.split() for line in (self.news / "segments").read_text().splitlines()]
        speakers = dict(line.split() for line in (self.news / "utt2spk").read_text().splitlines())
        with (folder / "segments").open("w") as placed, (folder / "utt2spk").open("w") as spoken:
            clock, count = 0.0, 0
            while clock < 3600 * hours:
                name, _, start, end = segments[count % len(segments)]
                link, length = folder / "lattices" / f"{count:06}.slf.gz", float(end) - float(start)
                link.unlink(missing_ok=True)
                link.symlink_to((self.news / "lattices" / f"{name}.slf.gz").resolve())
                print(f"{count:06} day {clock:.2f} {clock + length:.2f}", file=placed)
                print(f"{count:06} {speakers[name]}", file=spoken)
                clock, count = clock + length + 0.3, count + 1
        return folder


def main() -> None:
    logging.disable(logging.WARNING)  # Scoring half of the shows warns of the other half.
    parts = ["topics", "text", "segmentation", "choi", "french", "rejection", "speed", "peers"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--shows", choices=["tuning", "all"], default="all")
    call = parser.parse_args()
    call.work.mkdir(parents=True, exist_ok=True)
    benchmark = Benchmark(call.data, call.work, call.shows == "tuning")
    for part in call.only or parts:
        getattr(benchmark, part)()
        print()


if __name__ == "__main__":
    main()
