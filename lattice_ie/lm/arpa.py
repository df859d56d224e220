"""ARPA files."""

import re
from pathlib import Path

import numpy as np

from lattice_ie.errors import InputError
from lattice_ie.files import replacing_packed
from lattice_ie.formats.lines import is_utf_8
from lattice_ie.formats.scanning import (
    NEWLINE,
    SPACE,
    Interned,
    Spellings,
    count_newlines,
    intern,
    scan_float,
    skip_blanks,
    skip_space,
    token_end,
)
from lattice_ie.formats.stream import Stream, open_stream
from lattice_ie.formats.writing.cells import decimals, join, strings
from lattice_ie.jit import Bytes, Floats, Ints, kernel, unsigned
from lattice_ie.lm.ngrams import NEVER, Ngrams, Order, concatenated

MAX_ORDER, MAX_NGRAMS = 20, 1_000_000_000
_HEAD = re.compile(rb"(?m)^[ \t]*\\data\\\s+((?:ngram\s+\d+\s*=\s*\d{1,12}\s+)+)(?=\\)")
_COUNT = re.compile(rb"=\s*(\d+)")
_HEADING = re.compile(rb"\s*\\(?:(\d{1,3})-grams:|end\\)")
_BACKSLASH = ord("\\")
_ROWS_A_WRITE = 100_000
_SPARE_ROWS = 1_000_000  # Within these the file is read on, so that the message can give its true counts.


def read_arpa(path: Path) -> Ngrams:
    try:
        with open_stream(path) as stream:
            return _File(stream).read()
    except OSError as error:
        raise InputError(str(path), f"{error.strerror}.") from None


def write_arpa(ngrams: Ngrams, path: Path) -> None:
    words = strings(ngrams.words)
    with replacing_packed(path) as file:
        file.write(b"\\data\\\n")
        file.writelines(b"ngram %d=%d\n" % (n, len(order.ids)) for n, order in enumerate(ngrams.orders, 1))
        for n, order in enumerate(ngrams.orders, 1):
            file.write(b"\n\\%d-grams:\n" % n)
            for first in range(0, len(order.ids), _ROWS_A_WRITE):
                ids, *numbers = (column[first : first + _ROWS_A_WRITE] for column in order)
                log_prob, backoff = (np.maximum(each, NEVER, dtype=float).round(7) for each in numbers)
                spelled = [part for column in ids.T for part in (b" ", words.take(column))][1:]
                weight = join(b"\t", decimals(backoff)).only_if((backoff != 0) & (n < len(ngrams.orders)))
                file.write(join(decimals(log_prob), b"\t", *spelled, weight, b"\n").data.data)
        file.write(b"\n\\end\\\n")


class _File:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._spellings = Spellings()
        self._ids: dict[bytes, int] = {b"": -1}
        self._stated: list[int] = []
        self._parts: list[list[Order]] = []
        self._has_ended = False
        self._n_rows = 0

    def read(self) -> Ngrams:
        for _ in self._stream.parse(self._parse, counts_lines=True):
            pass
        if not self._has_ended:
            raise self._fault("is cut short: it has no \\end\\." if self._stated else "is not an ARPA file.")
        orders = list(map(concatenated, self._parts))
        found = [len(order.ids) for order in orders]
        if found + [0] * (len(self._stated) - len(found)) != self._stated or not sum(found[:1]):
            raise self._fault(f"is damaged: its header counts {self._stated} n-grams, and it holds {found}.")
        words = list(self._ids)[1:]
        if len(words) != found[0] or orders[0].ids.max() != found[0] - 1:
            raise self._fault("is damaged: its unigrams do not list each of its words once.")
        if not is_utf_8(b" ".join(words)):
            raise self._fault("is not UTF-8 text. Convert the file to UTF-8.")
        while not len(orders[-1].ids):
            orders.pop()
        return Ngrams([word.decode() for word in words], orders)

    def _parse(self) -> tuple[int, list[None]]:
        data = self._stream.data
        if self._has_ended:
            return len(data), []
        if not self._stated:
            head = _HEAD.search(data.data)
            if not head:
                raise self._fault("is not an ARPA file: it has no \\data\\ line with counts.")
            self._stated = list(map(int, _COUNT.findall(head[1])))
            if sum(self._stated) > MAX_NGRAMS:
                raise self._fault(f"has {sum(self._stated):,} n-grams, and the limit is {MAX_NGRAMS:,}.")
            return head.end(), []
        if heading := _HEADING.match(data.data):
            self._has_ended = heading[1] is None
            if heading[1] is not None:
                if int(heading[1]) != len(self._parts) + 1 or len(self._parts) == MAX_ORDER:
                    raise self._fault(
                        f"has its {int(heading[1])}-grams out of order, or over the limit of {MAX_ORDER}."
                    )
                self._parts.append(
                    [Order(np.empty((0, int(heading[1])), np.int32), np.empty(0), np.empty(0))]
                )
            return heading.end(), []
        return self._parse_rows(data), []

    def _parse_rows(self, data: Bytes) -> int:
        order, lines = len(self._parts), count_newlines(data) + 1
        if not order:
            raise self._fault("is damaged: its unigrams do not follow its counts.")
        rows = Order(np.empty((lines, order), np.int32), np.empty(lines), np.empty(lines))
        used, count, is_sound = _scan_rows(data, self._spellings.with_room(lines * order, len(data)), *rows)
        if not is_sound or (not used and self._stream.at_end and len(data)):
            line, text = self._stream.line_at(used, width=60)
            raise self._fault(f"is damaged or cut short: line {line} is not a {order}-gram: {text!r}.")
        self._n_rows += count
        if self._n_rows > sum(self._stated) + _SPARE_ROWS:
            raise self._fault(f"is damaged: its header counts {self._stated} n-grams, and it holds far more.")
        ids = self._spellings.mapped(self._number)[rows.ids[:count]]
        self._parts[-1].append(Order(ids, rows.log_prob[:count].copy(), rows.backoff[:count].copy()))
        return used

    def _number(self, words: list[bytes]) -> Ints:
        return np.array([self._ids.setdefault(word, len(self._ids) - 1) for word in words], np.int32)

    def _fault(self, cause: str) -> InputError:
        return InputError(self._stream.name, cause)


@kernel
def _scan_rows(
    data: Bytes, words: Interned, ids: Ints, log_prob: Floats, backoff: Floats
) -> tuple[int, int, bool]:
    """Whole rows up to the next heading. Returns where they end, their number, and whether all is sound."""
    size = len(data)
    while size and data[size - 1] != NEWLINE:
        size -= 1
    text, count = data[:size], 0
    row = skip_space(text, 0)
    while row < size and text[unsigned(row)] != _BACKSLASH:
        value, at = scan_float(text, row)
        is_sound = value <= 0.001 and text[unsigned(at)] <= SPACE
        for place in range(ids.shape[1]):
            start = skip_blanks(text, at)
            at = token_end(text, start)
            is_sound &= at > start
            ids[count, place] = intern(text, start, at, words)
        weight, at = 0.0, skip_blanks(text, at)
        if text[unsigned(at)] != NEWLINE:
            weight, at = scan_float(text, at)
        if not (is_sound and weight < 1000.0 and text[unsigned(skip_blanks(text, at))] == NEWLINE):
            return row, count, False
        log_prob[count], backoff[count] = max(value, NEVER), max(weight, NEVER)
        count, row = count + 1, skip_space(text, at)
    return row, count, True
