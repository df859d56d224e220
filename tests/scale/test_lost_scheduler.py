"""A scheduler that dies ends the job with one line."""

import json
import subprocess
import sys
from pathlib import Path

from tests.helpers.processes import wait_until

SAMPLE = Path(__file__).parents[2] / "sample"
SCHEDULER = "distributed.cli.dask_scheduler --host 127.0.0.1 --port 0 --dashboard-address 127.0.0.1:0"


def test_a_lost_scheduler_is_named_without_a_traceback(start, tmp_path):
    described = tmp_path / "scheduler.json"
    scheduler = start(
        sys.executable, "-m", *SCHEDULER.split(), "--scheduler-file", described, stderr=subprocess.DEVNULL
    )
    wait_until(lambda: described.exists() and described.read_text().endswith("}"), scheduler)
    command = (
        "lattice",
        "info",
        SAMPLE / "lattices",
        "--scheduler",
        json.loads(described.read_text())["address"],
    )
    job = start(
        sys.executable, "-c", "from lattice_ie.cli.main import run; run()", *command, stderr=subprocess.PIPE
    )
    assert any("no workers yet" in line for line in job.stderr)
    scheduler.kill()
    said = job.communicate(timeout=120)[1]
    assert "the connection was lost" in said
    assert "Traceback" not in said
