"""JSON as Python programs write it."""

import re
from collections.abc import Iterator
from typing import TypeVar

import msgspec

_STRING = rb'"(?:[^"\\]++|\\.?)*+"?'
_STRING_OR_NON_NUMBER = re.compile(rb"(" + _STRING + rb")|NaN|-?Infinity")
_STRING_OR_BRACE = re.compile(_STRING + rb"|[{}]")

_Value = TypeVar("_Value")


def decode(decoder: msgspec.json.Decoder[_Value], text: bytes) -> _Value:
    """Any fault is a ValueError. NaN and Infinity, which Python writes though JSON has neither, are null."""
    try:
        try:
            return decoder.decode(text)
        except msgspec.DecodeError:
            return decoder.decode(_STRING_OR_NON_NUMBER.sub(lambda found: found[1] or b"null", text))
    except msgspec.DecodeError as error:
        raise ValueError(error) from None
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def outer_objects(text: bytes) -> Iterator[bytes]:
    """The objects of an array that may be damaged. The last is incomplete if the text stops inside it."""
    depth = start = 0
    for token in _STRING_OR_BRACE.finditer(text):
        if token[0] == b"{":
            start, depth = start if depth else token.start(), depth + 1
        elif token[0] == b"}" and depth:
            depth -= 1
            if not depth:
                yield text[start : token.end()]
    if depth:
        yield text[start:]
