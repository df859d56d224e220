"""Print this Python's prefix, or fail if it lacks k2 or Lhotse. Importing them would take seconds."""

import sys
from importlib.util import find_spec

if not (find_spec("k2") and find_spec("lhotse")):
    sys.exit(1)
print(sys.prefix)
