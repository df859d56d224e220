"""Time and memory at two sizes of corpus, on one core and on two.

NEWS has `lattices/`, `segments` and `utt2spk`.
Its recordings are repeated under other names, as one Kaldi archive.
"""

import argparse
import filecmp
import os
import re
import subprocess
import time
from pathlib import Path

import lattice_ie

SAMPLE_SECONDS = 0.2


def corpus(news: Path, work: Path, hours: float) -> tuple[list[object], float]:
    """Its arguments, and its true length in hours."""
    base, folder = work / "base.ark", work / f"{hours:g}h"
    if not base.exists():
        lattice_ie.rescore(news / "lattices", work / "rescored.slf", lm="en")
        lattice_ie.prune(work / "rescored.slf", base, beam=8, to="kaldi")
    rows = [line.split() for line in (news / "segments").read_text().splitlines()]
    length = sum(float(end) - float(start) for *_, start, end in rows) / 3600
    copies = [f"c{number:03}" for number in range(round(hours / length))]
    if not (folder / "lat.ark").exists():
        folder.mkdir()
        entries = re.split(
            rb"(?=%s)" % b"|".join(re.escape(row[0].encode()) + rb" \xd6\xfd" for row in rows),
            base.read_bytes(),
        )
        with (folder / "lat.ark").open("wb") as file:
            file.writelines(copy.encode() + entry for copy in copies for entry in entries if entry)
        (folder / "words.txt").write_bytes((work / "base.ark.words.txt").read_bytes())
        for table in ("segments", "utt2spk"):
            text = (news / table).read_text()
            (folder / table).write_text(
                "".join(re.sub(r"(?m)^(\S+ )", rf"{copy}\1{copy}", text) for copy in copies)
            )
    return [folder / "lat.ark", "--data", folder], length * len(copies)


def megabytes(pid: int) -> float:
    """Of a process and its children. What they share counts once."""
    try:
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        own = re.search(r"Pss:\s+(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())
    except OSError:
        return 0.0
    return (int(own[1]) if own else 0) / 1024 + sum(megabytes(int(each)) for each in children)


def measure(command: list[object], jobs: int) -> tuple[float, float]:
    """Wall seconds and peak memory, on so many cores."""
    cores, began, peak = sorted(os.sched_getaffinity(0))[-jobs:], time.perf_counter(), 0.0
    process = subprocess.Popen(
        ["lattice-ie", *map(str, command), "--jobs", str(jobs)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
    )
    while process.returncode is None:
        try:
            process.wait(SAMPLE_SECONDS)
        except subprocess.TimeoutExpired:
            peak = max(peak, megabytes(process.pid))
    if process.returncode:
        raise SystemExit(f"failed: lattice-ie {' '.join(map(str, command))}")
    return time.perf_counter() - began, peak


def main() -> None:
    jobs = {
        "extract": lambda reading, out: ["extract", *reading, "-o", out],
        "stories": lambda reading, out: ["stories", *reading, "-o", out],
        "index add": lambda reading, out: ["index", "add", out, *reading],
        "extract --grammar en": lambda reading, out: ["extract", *reading, "--grammar", "en", "-o", out],
        "lattice ctm": lambda reading, out: ["lattice", "ctm", *reading, "-o", out],
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("news", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--hours", type=float, nargs="+", default=[10, 100])
    parser.add_argument("--only", nargs="+", choices=jobs, default=list(jobs))
    call = parser.parse_args()
    call.work.mkdir(parents=True, exist_ok=True)
    print("| Job | Hours | One core | Two cores | Ratio | Same output |\n|---|---|---|---|---|---|")
    for name in call.only:
        for hours in call.hours:
            (reading, length), outputs = (
                corpus(call.news, call.work, hours),
                [call.work / "one", call.work / "two"],
            )
            (slow, small), (fast, large) = (
                measure(jobs[name](reading, out), n) for n, out in enumerate(outputs, 1)
            )
            if name == "index add":
                found = [[*lattice_ie.Index(each).search("trade talks", top=1000)] for each in outputs]
            is_same = found[0] == found[1] if name == "index add" else filecmp.cmp(*outputs, shallow=False)
            costs = f"{slow:.1f} s, {small:.0f} MB | {fast:.1f} s, {large:.0f} MB | {slow / fast:.2f}"
            print(f"| `{name}` | {length:.0f} | {costs} | {'Yes' if is_same else 'NO'} |", flush=True)
            for each in outputs:
                each.unlink()


if __name__ == "__main__":
    main()
