"""results.py OUT: print the scores under OUT, and write them to OUT/results.md."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

PASSES = {"first_pass": "First pass", "rescored": "Rescored", "recovered": "With names recovered"}


def result_lines(out: Path) -> Iterator[str]:
    scores = {path.stem: json.loads(path.read_bytes()) for path in out.glob("scores/*.json")}
    if "first_pass" in scores:
        yield "| Lattices | WER | Errors | Words | Oracle WER |\n|---|---|---|---|---|"
        for name, title in PASSES.items():
            if score := scores.get(name):
                yield (
                    f"| {title} | {score['wer']:.1f}% | {score['errors']} | {score['words']} "
                    f"| {score['oracle_wer']:.1f}% |"
                )
        yield ""
    if "entities" in scores:
        yield "Entities: precision {precision}%, recall {recall}%, F1 {f1}.".format(
            **scores["entities"]["all"]
        )
    if not scores:
        yield "There is no reference to score against."


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    results = "\n".join(result_lines(folder)).strip() + "\n"
    (folder / "results.md").write_text(results)
    print(results, end="")
