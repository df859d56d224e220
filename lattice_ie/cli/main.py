"""The `lattice-ie` program."""

import contextlib
import gc
import logging
import os
import signal
import sys
from collections.abc import Sequence

from lattice_ie.cli.arguments import build_parser
from lattice_ie.cli.console import Console
from lattice_ie.errors import LatticeIEError


def main(arguments: Sequence[str] | None = None) -> int:
    call = build_parser().parse_args(arguments)
    console, logger = Console(), logging.getLogger("lattice_ie")
    logger.addHandler(console)
    try:
        return int(call.run(call, console))
    except LatticeIEError as error:
        console.say(str(error))
        return 2
    except BrokenPipeError:  # As after `| head`.
        return 128 + 13
    except OSError as error:
        console.say(f"{error.filename or 'output'}: {error.strerror}.")
        return 2
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    finally:
        logger.removeHandler(console)
        console.close()


def run() -> None:
    """`main` as a whole process, without the start-up and shut-down work that it has no use for."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, and our matrices are small.
    gc.set_threshold(1_000_000)  # Imports make many objects and no garbage.
    # Having freed this much at once, glibc stops returning each batch's memory to the system.
    bytes(30_000_000)
    status = main()
    with contextlib.suppress(BrokenPipeError):
        sys.stdout.flush()
    os._exit(status)
