"""Prints a file of profiles as TOML, without their addresses, webhooks and files, so that nothing is sent."""

import sys
from pathlib import Path

import msgspec

from lattice_ie import LatticeIEError
from lattice_ie.index.alerts.destinations import Smtp
from lattice_ie.index.alerts.profiles import read_profiles

# Profiles with addresses are read only if there is a mail server. This one is never called.
UNUSED_SERVER = Smtp(host="localhost", sender="nobody@localhost")

try:
    profiles = read_profiles(Path(sys.argv[1]), UNUSED_SERVER).profiles
except LatticeIEError as error:
    sys.exit(str(error))
for profile in profiles:
    sys.stdout.buffer.write(b"[[profile]]\n")
    for key, value in msgspec.structs.asdict(profile).items():
        if key not in ("email", "webhook", "file"):
            sys.stdout.buffer.write(b"%s = %s\n" % (key.encode(), msgspec.json.encode(value)))
