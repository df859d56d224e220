"""Runs a command again and again, each time with one fault. Each run is a fork, which spares the start-up.

    python -m tests.helpers.faults FAULTS OLD_CALL NEW_CALL

The calls write below `out`. It prints what that folder held after each run.
"""

import hashlib
import itertools
import json
import os
import resource
import shlex
import shutil
import signal
import sys
import traceback
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

from lattice_ie.cli.main import main, run

OUT, SAVED = Path("out").absolute(), Path("saved").absolute()


def contents():
    files = sorted(path for path in OUT.rglob("*") if path.is_file())
    return {str(path.relative_to(OUT)): hashlib.md5(path.read_bytes()).hexdigest() for path in files}


def forked(call, prepare=lambda: None):
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            os.dup2(writing, 2)
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            signal.signal(signal.SIGINT, signal.default_int_handler)
            sys.argv[1:] = call
            prepare()
            run()
        except BaseException:
            traceback.print_exc()
        os._exit(99)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        err = pipe.read()
    return {"status": os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), "err": err, "files": contents()}


def signal_at(number, step):
    """Before the step-th time that a file below `out` is opened for writing, renamed or removed."""
    steps = itertools.count()

    def hook(event, arguments):
        changes = event in ("os.rename", "os.remove") or (event == "open" and arguments[2] & os.O_WRONLY)
        is_ours = (
            changes and not isinstance(arguments[0], int) and OUT in Path(arguments[0]).absolute().parents
        )
        is_cleaning = (
            event == "os.remove" and "lattice-ie." in str(arguments[0]) and "/." in str(arguments[0])
        )
        if is_ours and not is_cleaning and next(steps) == step:
            signal.raise_signal(number)

    sys.addaudithook(hook)


def close_output():
    reading, writing = os.pipe()
    os.close(reading)
    os.dup2(writing, 1)


def restore():
    shutil.rmtree(OUT)
    shutil.copytree(SAVED, OUT)


def trials(faults, old, new, stride):
    OUT.mkdir()
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
        assert main(old) == 0
        shutil.copytree(OUT, SAVED)
        yield {"fault": "old", "files": contents()}
        assert main(new) == 0
    yield {"fault": "new", "files": contents()}
    changed = [path for path in OUT.rglob("*") if path.is_file()]
    for size in (0, max(path.stat().st_size for path in changed) // 2) if "full" in faults else ():
        restore()
        yield {"fault": "full"} | forked(
            new, partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))
        )
    if "pipe" in faults:
        yield {"fault": "pipe"} | forked(new, close_output)
    for name in (each for each in faults if each.startswith("SIG")):
        for step in itertools.count(0, stride):
            restore()
            trial = forked(new, partial(signal_at, getattr(signal, name), step))
            if trial["status"] == 0:
                break
            if name == "SIGKILL":
                for path in OUT.rglob(".*"):
                    os.utime(path, (0, 0))
                trial["again"] = forked(new, sys.modules["lattice_ie.temporary"].sweep.cache_clear)
            yield {"fault": name} | trial


if __name__ == "__main__":
    faults, old, new = map(shlex.split, sys.argv[1:4])
    print(json.dumps(list(trials(faults, old, new, int(os.environ.get("STRIDE", "1"))))))
