"""Keeping a kernel's machine code on disk, and running it without importing Numba.

That import, and Numba's own cache, would take two thirds of a short job. The code that Numba makes needs only
LLVM's linker and two small extension modules of Numba's. With a release that has not been tried, `jit.py`
leaves the caching to Numba.
"""

import builtins
import contextlib
import ctypes
import functools
import importlib.machinery
import importlib.util
import marshal
import os
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import llvmlite.binding as llvm

from lattice_ie.cache import cache_folder
from lattice_ie.files import replacing

TRIED_WITH = "0.68."
"""The releases of Numba whose insides are known to be as this module expects."""


class _Code(NamedTuple):
    key: str
    entry: str
    """The function that unpacks Python's arguments."""
    environment: str
    """The variable in which that function expects a `_dynfunc.Environment`."""
    needs: list[str]
    content: bytes


class _Runtime(NamedTuple):
    dynfunc: ModuleType
    identity: str
    """All that machine code depends on, but for its source and its arguments' types."""


class Store:
    """The files of one kernel: one for each version of its source, mix of arguments' types, and machine."""

    def __init__(self, function: Callable[..., Any], stamp: int) -> None:
        self._source = Path(function.__code__.co_filename)
        self._name = f"{self._source.stem}.{function.__name__}"
        self._stamp = stamp

    def load(self, types: object) -> Callable[..., Any] | None:
        key = self._key(types)
        for path in self._paths(key):
            with contextlib.suppress(OSError, zlib.error):  # The stream's checksum tells of any damage.
                code = _Code(*marshal.loads(zlib.decompress(path.read_bytes())))
                if code.key == key and all(map(llvm.address_of_symbol, code.needs)):
                    return _linked(code, self._name)
        return None

    def save(self, types: object, compiled: Any) -> None:
        """`compiled` is a result of Numba's compiler."""
        if compiled.library.has_dynamic_globals or compiled.environment.consts:
            return  # It refers to objects of this process.
        _, _, (content, bitcode) = compiled.library.serialize_using_object_code()
        module = llvm.parse_bitcode(bitcode, llvm.create_context())
        outside = [each.name for each in (*module.functions, *module.global_variables) if each.is_declaration]
        needs = [name for name in outside if not name.startswith("llvm.")]
        names = compiled.fndesc.llvm_cpython_wrapper_name, compiled.fndesc.env_name
        code = _Code(self._key(types), *names, needs, content)
        for path in self._paths(code.key):
            with contextlib.suppress(OSError):
                with replacing(path) as file:
                    file.write(zlib.compress(marshal.dumps(tuple(code))))
                return

    def _key(self, types: object) -> str:
        return f"{self._stamp} {types} {_runtime().identity}"

    def _paths(self, key: str) -> list[Path]:
        name = f"{self._name}-{zlib.crc32(key.encode(errors='replace')):08x}.kernel"
        if chosen := os.environ.get("NUMBA_CACHE_DIR"):
            return [Path(chosen, name)]
        paths = [self._source.with_name("__pycache__") / name]
        with contextlib.suppress(RuntimeError):  # A user may have no home.
            paths.append(cache_folder() / "kernels" / name)
        return paths


@functools.cache
def is_supported() -> bool:
    if sys.platform != "linux" or os.environ.get("NUMBA_DISABLE_JIT"):
        return False
    try:
        _runtime()
    except (AttributeError, ImportError, OSError, RuntimeError):
        return False
    return True


@functools.cache
def _runtime() -> _Runtime:
    numba_version = _extension("numba._version").get_versions()["version"]
    if not numba_version.startswith(TRIED_WITH):
        raise ImportError(numba_version)
    helperlib, dynfunc = _extension("numba._helperlib"), _extension("numba._dynfunc")
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    # These are the names that `numba.core.base` gives the linker.
    llvm.add_symbol("_Py_NoneStruct", id(None))
    for name, address in (helperlib.c_helpers | dynfunc.c_helpers).items():
        llvm.add_symbol(f"numba_{name}", address)
    for each in vars(builtins).values():
        if isinstance(each, type) and issubclass(each, BaseException):
            llvm.add_symbol(f"PyExc_{each.__name__}", id(each))
    _linker()  # The first one makes the process's own symbols known.
    settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    processor = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    identity = (
        sys.version,
        numba_version,
        processor,
        [each for each in settings if each[0] != "NUMBA_CACHE_DIR"],
    )
    return _Runtime(dynfunc, repr(identity))


def _extension(name: str) -> ModuleType:
    """One of Numba's modules, without the package around it."""
    if "numba" in sys.modules:
        return importlib.import_module(name)
    package = importlib.util.find_spec("numba")
    spec = package and importlib.machinery.PathFinder.find_spec(name, package.submodule_search_locations)
    if not spec or not spec.loader:
        raise ImportError(name)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    sys.modules.pop(name, None)  # Numba, if it comes later, imports it as usual.
    return module


def _linker() -> Any:
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)


def _linked(code: _Code, name: str) -> Callable[..., Any] | None:
    linker, dynfunc = _linker(), _runtime().dynfunc
    linker.add_object_file(llvm.ObjectFileRef.from_data(code.content))
    linker.finalize_object()
    entry, variable = (
        linker.get_function_address(code.entry),
        linker.get_global_value_address(code.environment),
    )
    if not entry or not variable:
        return None
    environment = dynfunc.Environment({})
    ctypes.c_void_p.from_address(variable).value = id(environment)
    function: Callable[..., Any] = dynfunc.make_function(
        sys.modules[__name__], name, "", entry, environment, linker
    )
    return function
