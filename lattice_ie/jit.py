"""How kernels are compiled.

As a rule a kernel allocates nothing: the Python function in front of it checks the input and passes the
scratch space. That lets Numba leave out reference counting, which would cost more than many loops here.
Numba is imported only when there is something to compile.
"""

import contextlib
import functools
import logging
import mmap
import threading
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lattice_ie import machine_code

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
_COMPILING = "compiling kernels for this machine; it takes about half a minute, once for each kind of job"
_NUMBERS = {kind: np.dtype(kind).str for kind in (bool, int, float)}
_LOADING = threading.Lock()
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
    if not machine_code.is_supported():
        return _cached_by_numba(function, _nrt=False)
    return cast(_Function, _Kernel(function))


def allocating_kernel(function: _Function) -> _Function:
    """A kernel that may make lists and arrays."""
    return _cached_by_numba(function)


def routine(function: _Function) -> _Function:
    """Compile a function that only kernels call."""
    # Left unset, `forceinline` is inherited from the first caller.
    return cast(_Function, _Deferred(lambda: _internal(function, forceinline=False)))


def inlined(function: _Function) -> _Function:
    """A routine for inner loops, where passing its arrays would cost more than its work."""
    return cast(_Function, _Deferred(lambda: _internal(function, forceinline=True)))


def scratch(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that take memory only as far as they are touched. NumPy's would take it 2 MB at a time."""
    return np.frombuffer(mmap.mmap(-1, size * np.dtype(dtype).itemsize, access=mmap.ACCESS_COPY), dtype)


def record_type(**fields: type) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


class _Deferred:
    """Stands for one of Numba's dispatchers, which is made at its first use."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = make

    @functools.cached_property
    def dispatcher(self) -> Any:
        return self._make()

    @property
    def _numba_type_(self) -> Any:
        return self.dispatcher._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        return self.dispatcher(*arguments)


class _Kernel(_Deferred):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(lambda: _numba().njit(nogil=True, _nrt=False, **_OPTIONS)(function))
        self._store = machine_code.Store(function, _stamp_of(function))
        self._versions: dict[object, Callable[..., Any]] = {}

    def __call__(self, *arguments: Any) -> Any:
        types = _type_of(arguments)
        version = self._versions.get(types)
        if version is None:
            with _LOADING:
                if types not in self._versions:
                    self._versions[types] = self._store.load(types) or self._compiled(types, arguments)
            version = self._versions[types]
        return version(*arguments)

    def _compiled(self, types: object, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        signature = tuple(map(self.dispatcher.typeof_pyval, arguments))
        version: Callable[..., Any] = self.dispatcher.compile(signature)
        with contextlib.suppress(AttributeError):  # A later Numba may keep its results in another way.
            self._store.save(types, self.dispatcher.overloads[signature])
        return version


def _type_of(value: Any) -> object:
    """Tells apart the arrays, tuples and numbers that Numba's types do, and has a stable `repr`."""
    if isinstance(value, np.ndarray):
        flags = value.flags
        return value.dtype, value.ndim, flags.c_contiguous or (flags.f_contiguous and "F"), flags.writeable
    if isinstance(value, tuple):
        return getattr(value, "_fields", None), *map(_type_of, value)
    if isinstance(value, np.generic):
        return value.dtype if value.dtype.names else value.dtype.str
    return _NUMBERS.get(type(value), type(value))


def _cached_by_numba(function: _Function, **options: bool) -> _Function:
    # Numba's cache watches a kernel's own file, but not the files of the routines that it calls.
    function.__qualname__ += f"_{_stamp_of(function):08x}"
    settings = {"cache": True, "nogil": True, **_OPTIONS, **options}
    return cast(_Function, _Deferred(lambda: _numba().njit(**settings)(function)))


def _internal(function: Callable[..., Any], **options: bool) -> Any:
    numba = _numba()
    dispatcher = numba.njit(no_cpython_wrapper=True, _nrt=False, **_OPTIONS, **options)(function)
    resolve = dispatcher.get_call_template

    def resolve_widened(arguments: tuple[Any, ...], keywords: Any) -> Any:
        # Otherwise each mix of int32, int64 and literal arguments is compiled anew.
        widened = (numba.int64 if isinstance(each, numba.types.Integer) else each for each in arguments)
        return resolve(tuple(widened), keywords)

    dispatcher.get_call_template = resolve_widened
    return dispatcher


def _stamp_of(function: Callable[..., Any]) -> int:
    return _source_stamp(Path(function.__code__.co_filename).parent)


@functools.cache
def _source_stamp(folder: Path) -> int:
    folders = [folder, *(_PACKAGE / name for name in _CALLS_INTO.get(folder.name, ()))]
    contents = (source.read_bytes() for each in folders for source in sorted(each.glob("*.py")))
    own = (Path(source).read_bytes() for source in (__file__, machine_code.__file__))
    return zlib.crc32(b"".join([*own, *(text for text in contents if _HAS_KERNELS in text)]))


@functools.cache
def _numba() -> Any:
    import numba
    from numba.core import event

    class CompileNotice(event.Listener):  # type: ignore[misc]
        """Explains the wait, once."""

        said = False

        def on_start(self, compilation: Any) -> None:
            if not self.said and compilation.data["dispatcher"].py_func.__module__.startswith("lattice_ie."):
                self.said = True
                logging.getLogger("lattice_ie").warning(_COMPILING)

        def on_end(self, compilation: Any) -> None:
            pass

    event.register("numba:compile", CompileNotice())
    return numba
