"""Time the lattice tools beside Kaldi's: whole processes, one core, output written.

    python tools/benchmark_toolbox.py WORK --kaldi KALDI/bin

WORK is the folder that `benchmark.py` has filled. Run nothing else meanwhile.
"""

import argparse
import json
import subprocess
from collections.abc import Sequence
from pathlib import Path

from benchmark import PROGRAM
from timing import median_costs

SCALE = "--acoustic-scale=0.1"
Commands = dict[str, Sequence[object]]


def rivals(job: str, archive: Path, kaldi: Path, out: Path) -> Commands:
    """Both sides write all that they find: Kaldi its transcripts, sausages and times."""
    ours, theirs = [PROGRAM, "lattice", job, archive, "-o", out], [SCALE, f"ark:{archive}", f"ark:{out}"]
    if job == "prune":
        return {"Kaldi": [kaldi / "lattice-prune", "--beam=8", *theirs], "ours": [*ours, "--beam", 8]}
    if job == "nbest":
        n = 10 if archive.name == "aligned.ark" else 100  # With alignments, Kaldi takes minutes even for 10.
        return {"Kaldi": [kaldi / "lattice-to-nbest", f"--n={n}", *theirs], "ours": [*ours, "-n", n]}
    tables = ["ark:/dev/null", f"ark:{out}.sausages", f"ark:{out}.times"]
    return {"Kaldi": [kaldi / "lattice-mbr-decode", *theirs, *tables], "ours": ours}


def compare(work: Path, kaldi: Path, jobs: list[str], repeats: int) -> None:
    print("| Job | Archive | Kaldi, CPU s | Ours, CPU s | Ratio | Our peak MB |\n|---|---|---|---|---|---|")
    for job in jobs:
        for name in ("lattices.ark", "aligned.ark"):
            outputs = [work / "out.ark", work / "out.ark.sausages", work / "out.ark.times"]
            theirs, ours = median_costs(
                rivals(job, work / name, kaldi, outputs[0]), repeats, outputs
            ).values()
            ratio = theirs.cpu_seconds / ours.cpu_seconds
            times = f"{theirs.cpu_seconds:.2f} | {ours.cpu_seconds:.2f} | {ratio:.1f}"
            print(f"| {job} | {name} | {times} | {ours.peak_megabytes:.0f} |", flush=True)


def time_parsing(work: Path, repeats: int) -> None:
    print("\n| `lattice info` on | CPU s | Million arcs a second |\n|---|---|---|")
    for name, form in (("lattices", "kaldi-text"), ("aligned", "kaldi-text"), ("aligned", "slf")):
        text = work / f"{name}.{form}"
        subprocess.run(
            [PROGRAM, "lattice", "convert", work / f"{name}.ark", "--to", form, "-o", text], check=True
        )
        summary = subprocess.run(
            [PROGRAM, "lattice", "info", "--summary", text], capture_output=True, check=True
        )
        (cost,) = median_costs({form: [PROGRAM, "lattice", "info", text]}, repeats).values()
        rate = json.loads(summary.stdout)["arcs"] / cost.cpu_seconds / 1e6
        print(
            f"| {text.name}, {text.stat().st_size / 1e6:.0f} MB | {cost.cpu_seconds:.2f} | {rate:.1f} |",
            flush=True,
        )
        text.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path, help="needs 8 GB more")
    parser.add_argument("--kaldi", type=Path, required=True, help="the folder of Kaldi's programs")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--only", choices=["prune", "nbest", "consensus", "parsing"])
    call = parser.parse_args()
    if call.only != "parsing":
        jobs = [call.only] if call.only else ["prune", "nbest", "consensus"]
        compare(call.work, call.kaldi.absolute(), jobs, call.repeats)
    if call.only in (None, "parsing"):
        time_parsing(call.work, call.repeats)


if __name__ == "__main__":
    main()
