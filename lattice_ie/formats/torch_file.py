"""The data in a file that `torch.save` wrote.

It is a zip with a pickle in it. The pickle's opcodes are read as a description, and nothing that it names is
imported or called: tensors become arrays, any other object its saved state.
"""

import io
import math
import pickletools
import zipfile
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from lattice_ie.errors import InputError

_MAX_PICKLE_BYTES = 20_000_000
_DTYPES = {"Int": "<i4", "Long": "<i8", "Float": "<f4", "Double": "<f8", "Half": "<f2"}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_TUPLE_SIZES = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}
_LITERALS = (
    pickletools.pyint,
    pickletools.pyfloat,
    pickletools.pyunicode,
    pickletools.pybytes,
    pickletools.pylong,
)


@dataclass(eq=False)
class _Object:
    name: Any
    state: Any = None


def load(content: bytes, name: str) -> Any:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > len(content):
                raise ValueError("it is compressed")
            member = next(each for each in archive.infolist() if each.filename.endswith("/data.pkl"))
            if member.file_size > _MAX_PICKLE_BYTES:
                raise ValueError("it holds more than tensors")
            saved = _Reading(archive, member.filename.removesuffix(".pkl")).run(archive.read(member))
            return {key: each.state if isinstance(each, _Object) else each for key, each in saved.items()}
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, StopIteration) as error:
        raise InputError(name, f"is cut short or damaged ({error}).") from None
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(name, f"is not a dictionary of tensors from torch.save ({error}).") from None


class _Reading:
    def __init__(self, archive: zipfile.ZipFile, folder: str) -> None:
        self._archive = archive
        self._folder = folder
        self._storages: dict[str, bytes] = {}

    def run(self, pickle: bytes) -> Any:
        stack: list[Any] = []
        marks: list[int] = []
        memo: dict[Any, Any] = {}

        def popped(count: int | None = None) -> list[Any]:
            start = marks.pop() if count is None else len(stack) - count
            items, stack[start:] = stack[start:], []
            return items

        for opcode, argument, _ in pickletools.genops(pickle):
            match opcode.name:
                case "PROTO" | "FRAME" | "STOP":
                    pass
                case "MARK":
                    marks.append(len(stack))
                case "BINPUT" | "LONG_BINPUT" | "MEMOIZE":
                    memo[len(memo) if argument is None else argument] = stack[-1]
                case "BINGET" | "LONG_BINGET":
                    stack.append(memo[argument])
                case "EMPTY_DICT" | "EMPTY_LIST":
                    stack.append({} if opcode.name == "EMPTY_DICT" else [])
                case "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3":
                    stack.append(tuple(popped(_TUPLE_SIZES.get(opcode.name))))
                case "APPEND" | "APPENDS":
                    items = popped(1 if opcode.name == "APPEND" else None)
                    stack[-1].extend(items)
                case "SETITEM" | "SETITEMS":
                    items = popped(2 if opcode.name == "SETITEM" else None)
                    pairs = zip(items[::2], items[1::2], strict=True)
                    stack[-1].update((key, value) for key, value in pairs if isinstance(key, str))
                case "GLOBAL" | "STACK_GLOBAL":
                    stack.append(_Object(argument or " ".join(popped(2))))
                case "BINPERSID":
                    stack.append(self._storage(*stack.pop()[1:3]))
                case "REDUCE" | "NEWOBJ":
                    stack.append(_result(*popped(2)))
                case "BUILD":
                    state = stack.pop()
                    if isinstance(stack[-1], _Object):
                        stack[-1].state = state
                case name if name in _CONSTANTS:
                    stack.append(_CONSTANTS[name])
                case _ if not opcode.stack_before and opcode.stack_after[0] in _LITERALS:
                    stack.append(argument)
                case name:
                    raise ValueError(f"it has the opcode {name}")
        return stack.pop()

    def _storage(self, kind: _Object, key: str) -> Any:
        if not isinstance(key, str) or not isinstance(kind.name, str):
            raise TypeError("a storage has no name")
        if key not in self._storages:
            self._storages[key] = self._archive.read(f"{self._folder}/{key}")
        dtype = _DTYPES.get(kind.name.removeprefix("torch ").removesuffix("Storage"))
        return dtype and np.frombuffer(self._storages[key], dtype)


def _result(function: _Object, arguments: tuple[Any, ...]) -> Any:
    if function.name == "collections OrderedDict":
        return {}
    if function.name != "torch._utils _rebuild_tensor_v2" or arguments[0] is None:
        return _Object(function.name)
    storage, offset, shape, strides = arguments[:4]
    if not all(type(each) is int for each in (offset, *shape, *strides)) or len(shape) > 8:
        raise TypeError("a tensor has no shape")
    if math.prod(shape) > len(storage):
        raise ValueError("a tensor is larger than its data")
    step = storage.itemsize
    return np.ndarray(shape, storage.dtype, storage, offset * step, [stride * step for stride in strides])
