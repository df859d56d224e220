"""How kernels are compiled.

As a rule a kernel allocates nothing: the Python function in front of it checks the input and passes the
scratch space. That lets Numba leave out reference counting, which would cost more than many loops here.
"""

import contextlib
import functools
import logging
import mmap
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import DTypeLike, NDArray

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Floats = NDArray[np.float64]
Records = NDArray[Any]

wide = cast(Callable[[Any], int], np.int64)
"""A narrow or unsigned integer as the type of all the others. In a kernel, `int` leaves it as it is."""

unsigned = cast(Callable[[Any], int], np.uint32)
"""An index that cannot be negative, which spares a hot loop Numba's test for counting from the end."""

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_PACKAGE = Path(__file__).parent
_HAS_KERNELS = b"lattice_ie.jit"
_CALLS_INTO = {
    "lm": ["lattice", "formats"],
    "vocabulary": ["lattice", "lm"],
    "grammar": ["lattice"],
    "topics": ["lattice", "grammar"],
    "entities": ["lattice", "grammar"],
    "ctc": ["lm"],
}
"""The other folders whose routines a folder's kernels call."""


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls, and keep the machine code on disk."""
    dispatcher = _cached(function, _nrt=False)
    cache = getattr(dispatcher, "_cache", None)
    if cache is not None and hasattr(cache, "_load_overload"):
        # Numba sets up its whole compiler before it looks in the cache, which takes a tenth of a second.
        # Machine code that allocates nothing runs without it.
        def load_overload(signature: Any, context: Any) -> Any:
            with contextlib.suppress(OSError):
                return cache._load_overload(signature, context)

        cache.load_overload = load_overload
    return dispatcher


def allocating_kernel(function: _Function) -> _Function:
    """A kernel that may make lists and arrays."""
    return _cached(function)


def routine(function: _Function) -> _Function:
    """Compile a function that only kernels call."""
    return _internal(function, forceinline=False)  # Left unset, it is inherited from the first caller.


def inlined(function: _Function) -> _Function:
    """A routine for inner loops, where passing its arrays would cost more than its work."""
    return _internal(function, forceinline=True)


def scratch(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that take memory only as far as they are touched. NumPy's would take it 2 MB at a time."""
    return np.frombuffer(mmap.mmap(-1, size * np.dtype(dtype).itemsize, access=mmap.ACCESS_COPY), dtype)


def record_type(**fields: type) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


def _cached(function: _Function, **options: bool) -> _Function:
    # Numba's cache watches a kernel's own file, but not the files of the routines that it calls.
    function.__qualname__ += f"_{_source_stamp(Path(function.__code__.co_filename).parent):08x}"
    return cast(_Function, numba.njit(cache=True, nogil=True, **_OPTIONS, **options)(function))


def _internal(function: _Function, **options: bool) -> _Function:
    dispatcher = numba.njit(no_cpython_wrapper=True, _nrt=False, **_OPTIONS, **options)(function)
    resolve = dispatcher.get_call_template

    def resolve_widened(arguments: tuple[Any, ...], keywords: Any) -> Any:
        # Otherwise each mix of int32, int64 and literal arguments is compiled anew.
        widened = (numba.int64 if isinstance(each, numba.types.Integer) else each for each in arguments)
        return resolve(tuple(widened), keywords)

    dispatcher.get_call_template = resolve_widened
    return cast(_Function, dispatcher)


@functools.cache
def _source_stamp(folder: Path) -> int:
    folders = [folder, *(_PACKAGE / name for name in _CALLS_INTO.get(folder.name, ()))]
    sources = [Path(__file__), *(source for each in folders for source in sorted(each.glob("*.py")))]
    contents = (source.read_bytes() for source in sources)
    return zlib.crc32(b"".join(text for text in contents if _HAS_KERNELS in text))


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the wait, once."""

    said = False

    def on_start(self, compilation: Any) -> None:
        if not self.said and compilation.data["dispatcher"].py_func.__module__.startswith("lattice_ie."):
            self.said = True
            logging.getLogger("lattice_ie").warning(
                "compiling kernels for this machine; it takes about half a minute, once for each kind of job"
            )

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
