"""The `lattice-ie` program."""

import contextlib
import errno
import gc
import logging
import os
import signal
import sys
from collections.abc import Sequence

from lattice_ie.cli.console import Console
from lattice_ie.errors import LatticeIEError

_CLOSED_PIPE = 128 + 13
_NO_MEMORY = "ran out of memory. Give it more, or use fewer --jobs or smaller inputs."
_STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_stopped_by: list[int] = []


def main(arguments: Sequence[str] | None = None) -> int:
    from lattice_ie.cli.arguments import build_parser

    console, logger = Console(), logging.getLogger("lattice_ie")
    logger.addHandler(console)
    try:
        call = build_parser().parse_args(arguments)
        status = int(call.run(call, console))
        sys.stdout.flush()
        console.summarize()
        return status
    except LatticeIEError as error:
        message = str(error)
    except BrokenPipeError:  # As after `| head`.
        return _CLOSED_PIPE
    except OSError as error:
        cause = f"{error.filename or 'output'}: {error.strerror or error}."
        message = _NO_MEMORY if error.errno == errno.ENOMEM else cause
    except MemoryError:
        message = _NO_MEMORY
    except RecursionError:
        message = "an input has brackets or patterns that are nested hundreds of levels deep."
    except KeyboardInterrupt:
        return 128 + (_stopped_by[0] if _stopped_by else signal.SIGINT)
    finally:
        logger.removeHandler(console)
        console.close()
    if _stopped_by:  # A library has made an error of its own of the interruption.
        return 128 + _stopped_by[0]
    with contextlib.suppress(OSError):  # The log may be on the same full disk.
        console.say(message)
    return 2


def run() -> None:
    """`main` as a whole process, without the start-up and shut-down work that it has no use for."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, and our matrices are small.
    gc.set_threshold(1_000_000)  # Imports make many objects and no garbage.
    # Having freed this much at once, glibc stops returning each batch's memory to the system.
    bytes(30_000_000)
    try:
        _clean_up_on_signals()
        status = main()
    except SystemExit as stop:
        status = int(stop.code or 0)
    except BaseException:
        if not _stopped_by:
            raise
        status = 128 + _stopped_by[0]
    with contextlib.suppress(OSError, KeyboardInterrupt):
        sys.stdout.flush()
    os._exit(status)


def _clean_up_on_signals() -> None:
    """A scheduler's SIGTERM and a closed terminal unwind the job as Ctrl-C does."""
    owner = os.getpid()

    def stop(number: int, _: object) -> None:
        if os.getpid() != owner:  # A forked worker has nothing to clean up.
            os._exit(128 + number)
        _stopped_by.append(number)
        raise KeyboardInterrupt

    def on_swallowed(lost: "sys.UnraisableHookArgs") -> None:
        """Python drops what a destructor or a C library's callback raises, so it must be raised again."""
        if not issubclass(lost.exc_type, KeyboardInterrupt):
            sys.__unraisablehook__(lost)
            return
        import threading

        threading.Timer(0.05, os.kill, (os.getpid(), _stopped_by[0])).start()

    sys.unraisablehook = on_swallowed
    for number in _STOPS:
        if signal.getsignal(number) != signal.SIG_IGN:  # As under `nohup`.
            signal.signal(number, stop)
