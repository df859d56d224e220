"""Running a recipe as its user does."""

import json
import os
import subprocess
import sys
from pathlib import Path

RECIPES = Path(__file__).parents[2] / "recipes"


def run_recipe(name, *arguments, status=0):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = [RECIPES / name / "run.sh", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PATH": path})
    assert done.returncode == status, done.stderr
    return done


def score(exp, name):
    return json.loads((exp / "scores" / f"{name}.json").read_text())


def results(exp):
    return [json.loads(line) for line in (exp / "entities.jsonl").read_text().splitlines()]
