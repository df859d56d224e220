"""Text to train and test on."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from lattice_ie.errors import InputError
from lattice_ie.files import numbered_lines
from lattice_ie.formats.lines import chunks_of_lines
from lattice_ie.formats.stream import open_stream
from lattice_ie.text.keys import is_silence, without_variant


class _Record(msgspec.Struct):
    text: str | None = None
    tokens: list[str] | None = None


def read_sentences(paths: Iterable[Path]) -> Iterator[str]:
    """The lines that are not blank: as they are, or the `text` or `tokens` of JSON Lines, or a Kaldi
    `text`."""
    decoder = msgspec.json.Decoder(_Record)
    for path in paths:
        is_json = bool({".jsonl", ".json"} & set(path.suffixes))
        for number, line in _lines(path):
            try:
                text = line.decode()
                if is_json:
                    record = decoder.decode(line)
                    if record.text is None and record.tokens is None:
                        raise msgspec.DecodeError("it has neither text nor tokens")
                    text = record.text or " ".join(record.tokens or ())
            except UnicodeDecodeError:
                raise InputError(
                    str(path), f"line {number} is not UTF-8 text. Save the file as UTF-8."
                ) from None
            except msgspec.DecodeError as error:
                raise InputError(str(path), f'line {number} is not {{"text"}}: {error}.') from None
            if path.name == "text":
                text = "".join(text.split(None, 1)[1:])
            yield from filter(str.strip, text.split("\n"))


def read_vocabulary(path: Path) -> list[str]:
    """The first word of each line, so a word list, a `words.txt` or a lexicon."""
    words = (without_variant(line.split()[0]) for _, line in numbered_lines(path))
    return [word for word in dict.fromkeys(words) if not (is_silence(word) or word.startswith("#"))]


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    try:
        with open_stream(path) as stream:
            for first, lines in chunks_of_lines(stream):
                yield from ((number, line) for number, line in enumerate(lines, first) if line.strip())
    except OSError as error:
        raise InputError(str(path), f"{error.strerror}.") from None
