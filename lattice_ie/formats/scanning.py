"""Numbers and words from bytes, inside kernels."""

import contextlib
from collections.abc import Callable
from itertools import filterfalse
from typing import Any, NamedTuple

import numpy as np

from lattice_ie.jit import Bytes, Ints, inlined, kernel, routine, scratch, unsigned, wide
from lattice_ie.lattice.vocabulary import Vocabulary

NEWLINE, SPACE = ord("\n"), ord(" ")
_ZERO, _MINUS, _PLUS, _POINT = map(ord, "0-+.")
_LOWER_E, _LOWER_I, _LOWER_N, _LOWER_F = map(ord, "einf")
_LOWER_CASE = 0x20
_POWERS_OF_TEN = 10.0 ** np.arange(309)


@kernel
def count_newlines(data: Bytes) -> int:
    count = np.int32(0)
    for at in range(len(data)):
        count = np.int32(count + (data[unsigned(at)] == NEWLINE))
    return wide(count)


@inlined
def skip_blanks(data: Bytes, at: int) -> int:
    """Past spaces, tabs and carriage returns, but not past the line's end."""
    while at < len(data) and data[unsigned(at)] <= SPACE and data[unsigned(at)] != NEWLINE:
        at += 1
    return at


@inlined
def skip_space(data: Bytes, at: int) -> int:
    while at < len(data) and data[unsigned(at)] <= SPACE:
        at += 1
    return at


@inlined
def token_end(data: Bytes, at: int) -> int:
    while at < len(data) and data[unsigned(at)] > SPACE:
        at += 1
    return at


@inlined
def line_end(data: Bytes, at: int) -> int:
    while at < len(data) and data[unsigned(at)] != NEWLINE:
        at += 1
    return at


@inlined
def scan_integer(data: Bytes, at: int) -> tuple[int, int]:
    """The value of the digits at `at` and where they end. -1 if there are none, or too many for 32 bits."""
    value, end = _scan_digits(data, at, 0)
    return (value if 0 < end - at <= 10 and value < 2**31 else -1), end


@inlined
def _scan_digits(data: Bytes, at: int, value: int) -> tuple[int, int]:
    while at < len(data):
        digit = wide(data[unsigned(at)]) - _ZERO
        if unsigned(digit) > 9:
            break
        value, at = value * 10 + digit, at + 1
    return value, at


@inlined
def scan_float(data: Bytes, start: int) -> tuple[float, int]:
    """The value of the decimal number or infinity at `start` and where it ends. NaN if there is none."""
    is_negative = start < len(data) and data[unsigned(start)] == _MINUS
    mantissa, at = _scan_digits(data, start + is_negative, 0)
    digits, point = at - start - is_negative, at
    if at < len(data) and data[unsigned(at)] == _POINT:
        point = at + 1
        mantissa, at = _scan_digits(data, point, mantissa)
    if not 0 < digits + at - point <= 18 or (at < len(data) and data[unsigned(at)] | _LOWER_CASE == _LOWER_E):
        return _scan_unusual_float(data, start)
    return (-mantissa if is_negative else mantissa) / _POWERS_OF_TEN[unsigned(at - point)], at


@routine
def _scan_unusual_float(data: Bytes, at: int) -> tuple[float, int]:
    sign = 1.0
    if at < len(data) and (data[unsigned(at)] == _MINUS or data[unsigned(at)] == _PLUS):
        sign = -1.0 if data[unsigned(at)] == _MINUS else 1.0
        at += 1
    mantissa = exponent = digits = decimals = 0
    while at < len(data):
        if _ZERO <= data[unsigned(at)] <= _ZERO + 9:
            digits += 1
            exponent -= decimals
            if mantissa < 10**17:
                mantissa = mantissa * 10 + (wide(data[unsigned(at)]) - _ZERO)
            else:
                exponent += 1
        elif data[unsigned(at)] == _POINT and not decimals:
            decimals = 1
        else:
            break
        at += 1
    if not digits:
        if at + 2 >= len(data) or data[unsigned(at)] | _LOWER_CASE != _LOWER_I:
            return np.nan, at
        if (
            data[unsigned(at + 1)] | _LOWER_CASE != _LOWER_N
            or data[unsigned(at + 2)] | _LOWER_CASE != _LOWER_F
        ):
            return np.nan, at
        while at < len(data) and ord("a") <= data[unsigned(at)] | _LOWER_CASE <= ord("z"):
            at += 1
        return sign * np.inf, at
    if at + 1 < len(data) and data[unsigned(at)] | _LOWER_CASE == _LOWER_E:
        negative = data[unsigned(at + 1)] == _MINUS
        power, at = scan_integer(data, at + (2 if negative or data[unsigned(at + 1)] == _PLUS else 1))
        if power < 0:
            return np.nan, at
        exponent += -power if negative else power
    scale = _POWERS_OF_TEN[min(abs(exponent), len(_POWERS_OF_TEN) - 1)]
    return sign * (mantissa / scale if exponent < 0 else mantissa * scale), at


@inlined
def eight_bytes(data: Bytes, at: int) -> int:
    """As one number, the first lowest. The compiler makes a single load of this."""
    value = 0
    for index in range(8):
        value |= wide(data[np.uint64(at) + np.uint64(index)]) << 8 * index
    return value


@inlined
def single(bits: int) -> Any:
    """The single-precision number with these bits, as a double."""
    return np.float64(np.int32(bits).view(np.float32))


class Interned(NamedTuple):
    slots: Ints
    spans: Ints
    """Where each spelling lies in `letters`. Row 0 counts the others, and the letters."""
    letters: Bytes


class Spellings:
    """The distinct words of a run's text files, numbered by kernels so that Python sees each one once."""

    def __init__(self) -> None:
        self._reset(0, 0)

    def with_room(self, n_words: int, n_letters: int) -> Interned:
        """Numbers that were given before may mean nothing after this."""
        slots, spans, letters = self._table
        n_words, n_letters = n_words + int(spans[0, 0]), n_letters + int(spans[0, 1])
        if n_words >= len(slots) or n_letters > len(letters):
            self._reset(n_words, n_letters)
        return self._table

    def __getitem__(self, number: int) -> bytes:
        start, end = self._table.spans[number].tolist() if number else (0, 0)
        return self._table.letters[start:end].tobytes()

    def mapped(self, convert: Callable[[list[bytes]], Ints]) -> Ints:
        """What `convert` gives for each spelling, by number; 0 is no word. It is called for new ones only."""
        done = self._mapped.get(convert)
        done = convert([b""]) if done is None else done
        spans, letters = self._table.spans, self._table.letters.data
        if new := [bytes(letters[start:end]) for start, end in spans[len(done) : spans[0, 0] + 1].tolist()]:
            done = np.append(done, convert(new))
        self._mapped[convert] = done
        return done

    def _reset(self, n_words: int, n_letters: int) -> None:
        size = 1 << (n_words + min(n_words, 1 << 20) + 16).bit_length()
        spans = scratch(2 * size, np.int32).reshape(-1, 2)
        self._table = Interned(
            scratch(size, np.int32), spans, scratch(min(2 * n_letters + 1, 2**31), np.uint8)
        )
        self._mapped: dict[object, Ints] = {}


@inlined
def intern(data: Bytes, start: int, end: int, table: Interned) -> int:
    """The number of the spelling data[start:end]. There must be room for it."""
    slots, spans, letters = table
    code = 0
    for at in range(start, end):
        code = (code ^ wide(data[unsigned(at)])) * 0x100000001B3
    slot = (code * 0x2545F4914F6CDD1D) >> 32
    while True:
        slot &= len(slots) - 1
        number = unsigned(slots[unsigned(slot)])
        if not number:
            return _add_spelling(data[start:end], table, slot)
        known, at = wide(spans[number, 0]) - start, start
        if spans[number, 1] - known == end:
            while at < end and data[unsigned(at)] == letters[unsigned(known + at)]:
                at += 1
            if at == end:
                return wide(number)
        slot += 1


@routine
def _add_spelling(spelling: Bytes, table: Interned, slot: int) -> int:
    spans = table.spans
    number, start = wide(spans[0, 0]) + 1, wide(spans[0, 1])
    for index in range(len(spelling)):
        table.letters[start + index] = spelling[index]
    table.slots[slot] = spans[0, 0] = number
    spans[number, 0] = start
    spans[number, 1] = spans[0, 1] = start + len(spelling)
    return number


class WordCache:
    """The word ids of spellings as one kind of file writes them."""

    def __init__(self, vocabulary: Vocabulary, unquote: Callable[[bytes], bytes]) -> None:
        self._vocabulary = vocabulary
        self._unquote = unquote
        self._ids: dict[bytes, int] = {}

    def ids(self, spellings: list[bytes]) -> Ints:
        """-1 for a spelling that is not UTF-8."""
        new = {}
        for spelling in filterfalse(self._ids.__contains__, spellings):
            self._ids[spelling] = -1
            with contextlib.suppress(UnicodeDecodeError):
                new[spelling] = self._unquote(spelling).decode()
        if new:
            self._ids.update(zip(new, self._vocabulary.add(list(new.values())).tolist(), strict=True))
        return np.array(list(map(self._ids.__getitem__, spellings)), np.int32)


NOT_UTF8 = "has a word that is not UTF-8 text. Convert the file to UTF-8."
