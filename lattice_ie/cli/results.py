"""Writing a command's results, without harm to its inputs."""

import os
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import fields
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec

import lattice_ie
from lattice_ie.cli.console import Console
from lattice_ie.errors import LatticeIEError
from lattice_ie.files import replacing

_OLDER_RESULTS = (b'{"utterance', b'{"story"', b'{"query"', b'{"lattices"', b"<svg", b"<?xml")
_LINES_A_WRITE = 64


def guard_inputs(output: Path | None, inputs: Iterable[str | None], takes_folder: bool = False) -> None:
    if output and output.is_dir() and not takes_folder:
        raise LatticeIEError(f"{output}: is a folder. -o takes a file.")
    if not output or not output.is_file() or not output.stat().st_size:
        return
    with output.open("rb") as file:
        beginning = file.read(16)
    if beginning == b"SQLite format 3\0":
        raise LatticeIEError(f"{output}: is an index or another database, and -o would overwrite it.")
    is_older_result = beginning.startswith(_OLDER_RESULTS)
    for path in (Path(re.sub(r"^[a-z,]*(ark|scp)[a-z,]*:", "", each)).resolve() for each in inputs if each):
        if path == output.resolve() or (output.resolve().is_relative_to(path) and not is_older_result):
            raise LatticeIEError(f"{output}: is among the inputs, and -o would overwrite it.")


def write_results(
    results: Iterable[Any],
    table: Callable[[Iterable[Any]], Iterator[str]],
    call: Namespace,
    console: Console,
    *,
    may_be_empty: bool = False,
) -> int:
    """Write the results and return the exit code.

    If there are none, an older output file is left alone, unless having none is a result too.
    """
    stream = iter(results)
    first = list(islice(stream, 1))
    if not first and not (may_be_empty or console.had_no_share):
        return 2
    lines: Iterator[bytes] = map(msgspec.json.encode, chain(first, stream))
    if call.format != "jsonl":
        lines = map(str.encode, table(chain(first, stream)))
    on_terminal = call.output is None and sys.stdout.isatty()
    with replacing(call.output) if call.output else nullcontext(sys.stdout.buffer) as output:
        while block := list(islice(lines, 1 if on_terminal else _LINES_A_WRITE)):
            if on_terminal:
                console.clear_bar()
            output.write(b"\n".join(block) + b"\n")
            output.flush()
    return exit_status(1, console)


def exit_status(n_written: int, console: Console) -> int:
    if not n_written and not console.had_no_share:
        return 2
    if console.failures:
        console.say(f"{console.failures} of the files or utterances failed; the rest were written")
    return 1 if console.failures else 0


def reading_options(call: Namespace, console: Console) -> dict[str, Any]:
    kinds = (lattice_ie.ReadOptions, lattice_ie.RefineOptions, lattice_ie.AudioOptions)
    options = {field.name: getattr(call, field.name) for kind in kinds for field in fields(kind)}
    files = [value for name, value in options.items() if isinstance(value, str) and name != "input_format"]
    guard_inputs(Path(call.output or "-"), files, takes_folder=True)
    return options | running_options(call, console)


def running_options(call: Namespace, console: Console) -> dict[str, Any]:
    """A shard is as a rule one of many on a machine, or has one slot of a cluster."""
    console.tally = lattice_ie.Tally()
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    jobs = call.jobs if call.jobs is not None else 1 if call.shard else cores
    return {
        "jobs": jobs,
        "tally": console.tally,
        "on_failure": console.fail,
        "on_progress": console.progress,
    }


def spreading_options(call: Namespace) -> dict[str, Any]:
    """Only a file can be taken up again: what went down a pipe is gone."""
    output = call.output
    is_file = output and (output.is_file() or not output.exists()) and not output.is_relative_to("/dev")
    return {"scheduler": call.scheduler, "resume": lattice_ie.journal_beside(output) if is_file else None}
