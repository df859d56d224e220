"""Text files that hold one record a line."""

from collections.abc import Iterator

from lattice_ie.errors import InputError
from lattice_ie.formats.signs import why_unreadable
from lattice_ie.formats.stream import Stream

MOST_LINE_BYTES = 100_000_000
_UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")


def chunks_of_lines(stream: Stream) -> Iterator[tuple[int, list[bytes]]]:
    """Runs of whole lines, each with the number of its first. Damage is raised after the last sound line."""
    if stream.data[:2].tobytes() in _UTF_16_MARKS:
        raise InputError(stream.name, why_unreadable(stream))

    def parse() -> tuple[int, list[list[bytes]]]:
        text = stream.data.tobytes()
        # The window grows only until it holds one line, so a line that is too long is its first.
        if len(text) > MOST_LINE_BYTES and text.find(b"\n", 0, MOST_LINE_BYTES + 1) < 0:
            raise InputError(stream.name, f"line {number} is over the limit of 100 MB for a line.")
        used = len(text) if stream.is_complete else text.rfind(b"\n") + 1
        return used, [text[:used].splitlines(keepends=True)] if used else []

    number = 1
    for lines in stream.parse(parse):
        yield number, lines
        number += len(lines)


def shown(text: bytes) -> str:
    """For names and messages, which must not fail on bytes that are not UTF-8."""
    return text.decode(errors="backslashreplace")


def is_utf_8(text: bytes) -> bool:
    return text.decode(errors="ignore").encode() == text
