"""Running Kaldi and OpenFst, and reading what they print."""

import subprocess


def run(kaldi, program, *arguments, given=None):
    done = subprocess.run([kaldi / program, *map(str, arguments)], input=given, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def unpacked(path):
    return f"ark:gunzip -c {path} |" if path.suffix == ".gz" else f"ark:{path}"


def table(text):
    return {key: fields for key, *fields in map(str.split, text.decode().splitlines())}


def arcs_by_key(kaldi, specifier):
    """Each lattice's arcs and final weights as Kaldi prints them, without their states' numbers."""
    entries = run(kaldi, "lattice-copy", specifier, "ark,t:-").decode().strip().split("\n\n")
    rows = (entry.split("\n") for entry in entries)
    return {key.strip(): sorted(_unnumbered(row.split("\t")) for row in own) for key, *own in rows}


def _unnumbered(fields):
    return fields[2:] if len(fields) > 2 else ["final", *fields[1:]]
