"""An hour of lattices, and the program as a process of its own: only that can be copied or killed."""

import subprocess

import pytest

import lattice_ie
from tests.helpers.processes import PROGRAM


@pytest.fixture(scope="session")
def news(reference_data, tmp_path_factory):
    """Seven shows as one archive. `--data` lists the other shows too."""
    folder, archive = reference_data / "topics" / "spoken-news", tmp_path_factory.mktemp("news") / "lat.slf"
    lattice_ie.rescore(
        sorted((folder / "lattices").glob("show*"))[:329], archive.with_name("all.slf"), lm="en"
    )
    lattice_ie.prune(archive.with_name("all.slf"), archive, beam=8)
    return [str(archive), "--data", str(folder)]


@pytest.fixture(scope="session")
def run():
    def run(*arguments, status=0):
        done = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def alone(news, run):
    """What one job on one core writes."""
    return {command: run(command, *news, "--jobs", 1).stdout for command in ("extract", "stories")}


@pytest.fixture
def start():
    started = []

    def start(*command, **options):
        started.append(subprocess.Popen(list(map(str, command)), text=True, **options))
        return started[-1]

    yield start
    for process in started:
        with process:  # A second `communicate` would read a closed pipe.
            process.kill()
