"""Columns of text, put together without a Python object for each row."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_ie.jit import Bytes, Floats, Ints, Longs, inlined, kernel, unsigned, wide

_ZERO, _MINUS, _POINT, _LOWER_E, _NEWLINE = b"0-.e\n"
_DIGITS = 9  # Enough to bring back any single-precision number.
_POWERS = 10.0 ** np.arange(309)
_WHOLE_POWERS = 10 ** np.arange(19)


class Cells(NamedTuple):
    """A run of bytes for each row."""

    data: Bytes
    start: Longs
    end: Longs

    def take(self, rows: NDArray[Any]) -> "Cells":
        return Cells(self.data, self.start[rows], self.end[rows])

    def only_if(self, is_shown: NDArray[Any]) -> "Cells":
        return Cells(self.data, self.start, np.where(is_shown, self.end, self.start))

    def grouped(self, offsets: NDArray[Any]) -> "Cells":
        """Each run of rows as one. The rows must adjoin, as they do after `join`."""
        return packed(self.data, np.append(self.start, self.end[-1:] if len(self.end) else 0)[offsets])


def packed(data: Bytes, offsets: Longs) -> Cells:
    return Cells(data, offsets[:-1], offsets[1:])


def strings(texts: Sequence[str]) -> Cells:
    """None may hold a newline."""
    data = np.frombuffer(bytearray("\n".join([*texts, ""]).encode(errors="backslashreplace")), np.uint8)
    end = np.flatnonzero(data == _NEWLINE)
    return Cells(data, np.append(0, end + 1)[:-1], end)


def blobs(contents: Sequence[bytes]) -> Cells:
    data = np.frombuffer(bytearray().join(contents), np.uint8)
    return packed(data, np.cumsum([0, *map(len, contents)]))


def integers(values: NDArray[Any]) -> Cells:
    rows = np.arange(len(values), dtype=np.int32)
    return runs(np.ascontiguousarray(values, np.int32), rows, np.ones(len(values), np.int32), b" ")


def runs(values: Ints, start: Ints, count: Ints, separator: bytes) -> Cells:
    """Each row is `count` of the values from `start` on."""
    width = 2 + len(str(max(int(values.max(initial=0)), -int(values.min(initial=0)))))
    data, offsets = (
        np.empty(width * int(count.sum(dtype=np.int64)), np.uint8),
        np.zeros(len(count) + 1, np.int64),
    )
    _print_runs(values, start, count, ord(separator), data, offsets)
    return packed(data, offsets)


def decimals(values: Floats) -> Cells:
    """The values must be finite."""
    data, offsets = np.empty((_DIGITS + 8) * len(values), np.uint8), np.zeros(len(values) + 1, np.int64)
    _print_decimals(np.ascontiguousarray(values), data, offsets)
    return packed(data, offsets)


def join(*parts: Cells | bytes) -> Cells:
    """Row by row. Bytes stand in every row."""
    sizes = sum(len(part) if isinstance(part, bytes) else part.end - part.start for part in parts)
    offsets = np.append(0, np.cumsum(sizes))
    data, cursor = np.empty(offsets[-1], np.uint8), offsets[:-1].copy()
    for part in parts:
        if isinstance(part, bytes):
            _repeat(np.array(list(part), np.uint8), data, cursor)
        else:
            _copy(*part, data, cursor)
    return packed(data, offsets)


@kernel
def _repeat(text: Bytes, data: Bytes, cursor: Longs) -> None:
    for index in range(len(text)):
        for row in range(len(cursor)):
            data[np.uint64(cursor[row] + index)] = text[index]
    for row in range(len(cursor)):
        cursor[row] += len(text)


@kernel
def _copy(text: Bytes, start: Longs, end: Longs, data: Bytes, cursor: Longs) -> None:
    for row in range(len(cursor)):
        first, at = np.uint64(start[row]), np.uint64(cursor[row])
        for index in range(np.uint64(end[row] - start[row])):
            data[at + index] = text[first + index]
        cursor[row] += end[row] - start[row]


@kernel
def _print_runs(values: Ints, start: Ints, count: Ints, separator: int, data: Bytes, offsets: Longs) -> None:
    at = 0
    for row in range(len(count)):
        for index in range(count[row]):
            if index:
                data[at] = separator
                at += 1
            at = _print_integer(data, at, wide(values[unsigned(start[row] + index)]))
        offsets[row + 1] = at


@kernel
def _print_decimals(values: Floats, data: Bytes, offsets: Longs) -> None:
    at = 0
    for row in range(len(values)):
        size = abs(values[row])
        if not 1e-290 < size < np.inf:
            data[at] = _ZERO
            at = offsets[row + 1] = at + 1
            continue
        data[at] = _MINUS
        at += values[row] < 0
        exponent = wide(np.floor(np.log10(size)))
        places = _DIGITS - 1 - exponent
        digits = wide(np.rint(size * _POWERS[places] if places >= 0 else size / _POWERS[-places]))
        is_fixed = -5 <= exponent < _DIGITS
        places = places if is_fixed else _DIGITS - 1
        while places and digits % 10 == 0:
            digits, places = digits // 10, places - 1
        at = _print_integer(data, at, digits // _WHOLE_POWERS[places])
        if places:
            data[at] = _POINT
            at = _print_digits(data, at + 1, digits, places)
        if not is_fixed:
            data[at] = _LOWER_E
            at = _print_integer(data, at + 1, exponent)
        offsets[row + 1] = at


@inlined
def _print_integer(data: Bytes, at: int, value: int) -> int:
    data[at] = _MINUS
    count = 1
    while abs(value) >= _WHOLE_POWERS[count]:
        count += 1
    return _print_digits(data, at + (value < 0), abs(value), count)


@inlined
def _print_digits(data: Bytes, at: int, value: int, count: int) -> int:
    """The last `count` digits."""
    rest, ten = np.uint64(value), np.uint64(10)
    for index in range(count - 1, -1, -1):
        data[np.uint64(at + index)] = np.uint64(_ZERO) + rest % ten
        rest //= ten
    return at + count
