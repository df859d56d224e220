"""What a process has to import, and the machine code that is kept between processes."""

import argparse
import importlib
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from lattice_ie import machine_code
from lattice_ie.cli.arguments import build_parser

ROOT = Path(__file__).parents[1]
KERNELS = """
import sys
from typing import NamedTuple
import numpy as np
from lattice_ie.jit import kernel, routine

class Pair(NamedTuple):
    values: object
    scale: object

@routine
def scaled(value, scale):
    return value * scale + {shift}

@kernel
def total(pair):
    if not len(pair.values):
        raise KeyError
    result = 0.0
    for value in pair.values:
        result += scaled(value, pair.scale)
    return result

print(total(Pair(np.arange(4), 2)), total(Pair(np.arange(8.0)[::2], 0.5)), "numba" in sys.modules)
try:
    total(Pair(np.arange(0), 2))
except KeyError:
    print("raised")
"""
needs_own_cache = pytest.mark.skipif(not machine_code.is_supported(), reason="Numba keeps the kernels here")


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def commands_of(parser):
    groups = [each for each in parser._actions if isinstance(each, argparse._SubParsersAction)]
    if not groups:
        return [parser.prog.split()[1:]]
    return [command for each in groups[0].choices.values() for command in commands_of(each)]


def test_help_imports_only_the_standard_library_and_msgspec():
    script = f"""
import contextlib, io, sys
before = set(sys.modules)
from lattice_ie.cli.main import main
for command in {[[], *commands_of(build_parser())]}:
    with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()) as shown:
        main([*command, "--help"])
    assert shown.getvalue().startswith("usage:")
print(*{{name.partition(".")[0] for name in set(sys.modules) - before}} - sys.stdlib_module_names)
"""
    assert set(python("-c", script)) <= {"lattice_ie", "msgspec", "typing_extensions"}


def test_the_benchmark_has_every_command(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    timed = {title.partition(" --")[0] for title in importlib.import_module("benchmark_commands").COMMANDS}
    assert {" ".join(command) for command in commands_of(build_parser())} - timed == {"serve"}


@needs_own_cache
def test_a_second_job_runs_without_numba():
    script = """
import sys, lattice_ie
found = lattice_ie.extract("sample/lattices", data="sample")
print(sum(len(each.entities) for each in found), "numba" in sys.modules)
"""
    first, second = python("-c", script), python("-c", script)
    assert int(first[0]) > 0
    assert second == [first[0], "False"]


def test_this_platform_keeps_its_own_machine_code():
    is_tried = sys.platform == "linux" and version("numba").startswith(machine_code.TRIED_WITH)
    assert machine_code.is_supported() == (is_tried and "NUMBA_DISABLE_JIT" not in os.environ)


@needs_own_cache
def test_kept_code_follows_types_and_source_and_survives_damage(tmp_path):
    source, folder = tmp_path / "kernels.py", tmp_path / "kept code"

    def run():
        return python(source, NUMBA_CACHE_DIR=str(folder))

    source.write_text(KERNELS.format(shift=0))
    assert run() == ["12.0", "6.0", "True", "raised"]
    assert run() == ["12.0", "6.0", "False", "raised"]
    kept = sorted(folder.glob("*.kernel"))
    assert len(kept) == 2
    kept[0].write_bytes(kept[0].read_bytes()[:-9])
    assert run() == ["12.0", "6.0", "True", "raised"]
    source.write_text(KERNELS.format(shift=1))
    assert run() == ["16.0", "10.0", "True", "raised"]
