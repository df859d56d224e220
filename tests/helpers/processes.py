"""The program as a process of its own."""

import sys
import time
from pathlib import Path

PROGRAM = Path(sys.executable).with_name("lattice-ie")


def wait_until(condition, process=None):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline and (process is None or process.poll() is None)
        time.sleep(0.01)
