import importlib.util
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest
from filelock import FileLock

import lattice_ie
from lattice_ie.cli.main import main
from tests.helpers.lattices import Lattice, kaldi_text

_ROUTINE = re.compile("compiling kernels|^lattice-ie: utterances: ")
ROOT = Path(__file__).parent.parent


def _need(is_there, reason):
    """CI has everything, so there a skip would hide a broken set-up."""
    if not is_there:
        (pytest.fail if os.environ.get("LATTICE_IE_FULL_TESTS") else pytest.skip)(reason)


@pytest.fixture(scope="session", autouse=True)
def cache_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LATTICE_IE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def kenlm():
    _need(importlib.util.find_spec("kenlm"), "needs the kenlm package")
    return importlib.import_module("kenlm")


@pytest.fixture(scope="session")
def transformers():
    _need(all(map(importlib.util.find_spec, ["torch", "transformers"])), "needs the extra `transformers`")
    return importlib.import_module("transformers")


@pytest.fixture(scope="session")
def opengrm():
    program = shutil.which("ngramcount")
    _need(program, "needs OpenGrm's n-gram programs on PATH")
    return Path(program).parent


@pytest.fixture(scope="session")
def reference_data():
    folder = ROOT.parent / "shared" / "data"
    _need(folder.is_dir(), "needs the reference data in ../shared")
    return folder


@pytest.fixture(scope="session")
def kaldi():
    program = shutil.which("lattice-copy")
    _need(program, "needs Kaldi's programs on PATH")
    return Path(program).parent


@pytest.fixture(scope="session")
def chromium():
    program = shutil.which("chromium")
    _need(program and importlib.util.find_spec("playwright"), "needs chromium on PATH, and Playwright")
    return program


@pytest.fixture(scope="session")
def opensearch():
    url = os.environ.get("LATTICE_IE_TEST_OPENSEARCH")
    _need(url, "needs LATTICE_IE_TEST_OPENSEARCH, the address of a server: see .ci/opensearch.sh")
    return url


@pytest.fixture(scope="session")
def sclite():
    _need(shutil.which("sctk"), "needs NIST's sctk on PATH")
    return ["sctk", "sclite"]


@pytest.fixture(scope="session")
def k2_python():
    """Runs a script where k2 and Lhotse are installed, and gives the JSON that it prints last."""
    program = os.environ.get("K2_PYTHON")
    _need(program, "needs K2_PYTHON, a Python that has k2 and Lhotse")
    libraries = {"LD_LIBRARY_PATH": str(Path(program).parent.parent / "lib")}

    def run(script, *arguments):
        done = subprocess.run(
            [program, "-c", script, *arguments], capture_output=True, env=os.environ | libraries
        )
        assert done.returncode == 0, done.stderr.decode()
        return json.loads(done.stdout.splitlines()[-1])

    return run


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def extract(write):
    """The result for one lattice. A grammar given as a string is a TSV."""

    def extract(lattice, grammar, **options):
        source = write("lattice.txt", kaldi_text({"u": lattice})) if isinstance(lattice, Lattice) else lattice
        grammar = write("grammar.tsv", grammar) if isinstance(grammar, str) else grammar
        (result,) = lattice_ie.extract(source, grammar=grammar, **options)
        return result

    return extract


class Run(NamedTuple):
    status: int
    out: str
    err: str
    """Without the closing summary."""

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(capsys):
    def cli(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return Run(status, out, "".join(line for line in err.splitlines(True) if not _ROUTINE.search(line)))

    return cli


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """A folder that the first of pytest's processes to need it fills, and the others share."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def made_once(name, fill):
        with FileLock(base / f"{name}.lock"):
            if not (base / f"{name}.done").exists():
                fill(base / name)
                (base / f"{name}.done").touch()
        return base / name

    return made_once


@pytest.fixture(scope="session")
def lj_decoded(reference_data, transformers, made_once):
    """What `decode --ctc --emissions` writes for twelve clips of LJSpeech."""
    clips = [reference_data / "speech" / "ljspeech" / f"LJ001-{number:04}.flac" for number in range(21, 33)]
    model = "facebook/wav2vec2-base-960h"
    return made_once(
        "lj_decoded", lambda out: lattice_ie.decode(clips, out, ctc=model, emissions=True, jobs=2)
    )
