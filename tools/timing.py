"""The cost of a whole process on one core."""

import os
import statistics
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float


def measure(command: Sequence[object], environment: Mapping[str, str] | None = None) -> Cost:
    core = max(os.sched_getaffinity(0))
    began = time.perf_counter()
    process = subprocess.Popen(
        [str(word) for word in command],
        env={**os.environ, **(environment or {})},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: os.sched_setaffinity(0, {core}),
    )
    messages = process.stderr.read() if process.stderr else b""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{command[0]} failed:\n{messages.decode()[-2000:]}")
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - began, usage.ru_maxrss / 1024)


def median_costs(
    commands: Mapping[str, Sequence[object]], repeats: int, outputs: Sequence[Path] = ()
) -> dict[str, Cost]:
    """The commands take turns, so that a change in the machine's speed touches them alike.

    `outputs` are deleted after each, so that none pays for dropping another's.
    """

    def cost_of(command: Sequence[object]) -> Cost:
        cost = measure(command)
        for path in outputs:
            path.unlink(missing_ok=True)
        return cost

    # One unmeasured round fills the caches. A rival that takes minutes, and so runs once, needs none.
    for command in list(commands.values())[repeats == 1 :]:
        cost_of(command)
    runs = [list(map(cost_of, commands.values())) for _ in range(repeats)]
    return {
        name: Cost(*map(statistics.median, zip(*costs, strict=True)))
        for name, costs in zip(commands, zip(*runs, strict=True), strict=True)
    }
