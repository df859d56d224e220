"""Time `lattice-ie extract` beside Kaldi's `lattice-compose`: whole processes, one core, output written.

    python tools/benchmark.py LATTICES... --kaldi KALDI/bin --work SCRATCH_FOLDER

LATTICES are determinized by Kaldi and repeated up to 10 million arcs. Run nothing else meanwhile.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from timing import measure, median_costs

PROGRAM = Path(sys.executable).with_name("lattice-ie")


def describe_archive(archive: Path) -> None:
    listing = subprocess.run([PROGRAM, "lattice", "info", archive], capture_output=True, check=True).stdout
    infos = [json.loads(line) for line in listing.splitlines()]
    arcs, words = sum(info["arcs"] for info in infos), sum(len(info["text"].split()) for info in infos)
    print(
        f"{len(infos):,} lattices, {arcs:,} arcs, {arcs / words:.0f} arcs for each word of the best paths\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("lattices", nargs="+", type=Path)
    parser.add_argument("--kaldi", type=Path, required=True, help="the folder of Kaldi's programs")
    parser.add_argument("--work", type=Path, required=True, help="needs 6 GB")
    parser.add_argument("--beam", type=float, default=10, help="the lattice beam (default: 10)")
    parser.add_argument(
        "--times", type=int, default=8, help="also time so many times the lattices (default: 8)"
    )
    parser.add_argument("--repeats", type=int, default=9)
    call = parser.parse_args()
    work, kaldi = call.work, call.kaldi.absolute()
    maker = Path(__file__).with_name("benchmark_data.py")
    subprocess.run([sys.executable, maker, work, kaldi, str(call.beam), *call.lattices], check=True)
    archive, grammar = work / "lattices.ark", work / "names.grammar"
    describe_archive(archive)

    extract = [PROGRAM, "extract", "-o", work / "out.jsonl"]
    commands: dict[str, Sequence[object]] = {
        "grammar compile, 100,000 names": [PROGRAM, "grammar", "compile", work / "names.tsv", "-o", grammar],
        "lattice-compose": [
            kaldi / "lattice-compose",
            f"ark:{archive}",
            work / "names.fst",
            f"ark:{work}/out.ark",
        ],
        "extract": [*extract, archive, "--grammar", grammar],
        "extract --all": [*extract, archive, "--grammar", grammar, "--all"],
        "extract, built-in grammar": [*extract, archive, "--grammar", "en"],
        "extract, built-in model, 20 lattices": [*extract, work / "small.ark"],
        "extract, built-in grammar, LATTICES as they are": [*extract, *call.lattices, "--grammar", "en"],
    }
    costs = median_costs(commands, call.repeats)
    scale = f"{call.times} times the lattices"
    with (large := work / "large.ark").open("wb") as file:
        for _ in range(call.times):
            with archive.open("rb") as part:
                shutil.copyfileobj(part, file)
    larger = {
        f"lattice-compose, {scale}": [
            kaldi / "lattice-compose",
            f"ark:{large}",
            *commands["lattice-compose"][2:],
        ],
        f"extract, {scale}": [*extract, large, "--grammar", grammar],
    }
    costs |= median_costs(larger, 1)
    with tempfile.TemporaryDirectory() as empty:
        costs["first run, compiling kernels"] = measure(
            [*extract, work / "small.ark"], {"NUMBA_CACHE_DIR": empty}
        )
    print("| Command | CPU s | Wall s | Peak MB |\n|---|---|---|---|")
    for name, cost in costs.items():
        print(f"| {name} | {cost.cpu_seconds:.2f} | {cost.wall_seconds:.2f} | {cost.peak_megabytes:.0f} |")
    for size in ("", f", {scale}"):
        ratio = costs[f"lattice-compose{size}"].cpu_seconds / costs[f"extract{size}"].cpu_seconds
        print(f"\nextract{size} takes 1/{ratio:.1f} of lattice-compose's CPU time")


if __name__ == "__main__":
    main()
