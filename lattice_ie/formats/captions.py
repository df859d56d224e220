"""Captions and transcripts as the words that they say were spoken."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

import pysubs2

from lattice_ie.errors import InputError
from lattice_ie.files import read_text
from lattice_ie.text.spoken import spoken_words

SUFFIXES = (".srt", ".vtt", ".txt")

_TIMING = re.compile(r"\d:\d\d[.,]\d+\s*-->")
_WORD_TIME = re.compile(r"<[\d:.]+>")
_SUNG = re.compile(r"[\u266a\u266b][^\u266a\u266b\n]*[\u266a\u266b]?")
_NOTE = re.compile(r"\[[^\[\]]{0,80}\]|\([^()a-z\d]{4,80}\)|^[ \t-]*\([^()]{0,80}\)", re.MULTILINE)
_SPEAKER = re.compile(r"(?:^|>>)[ \t>-]*(?:[A-Z][\w.'-]* ?){1,3}:(?!\d)", re.MULTILINE)


def read_caption_words(path: Path, language: str) -> list[str]:
    """From SRT, WebVTT or plain text, whatever the file is called. Times are not kept."""
    text = read_text(path)
    if _TIMING.search(text):
        try:
            text = "\n".join(_cue_lines(text))
        except (pysubs2.Pysubs2Error, ValueError) as error:
            raise InputError(str(path), f"cannot be read as SRT or WebVTT: {error}.") from None
    text = _SPEAKER.sub(" ", _NOTE.sub(" ", _SUNG.sub(" ", html.unescape(text).replace("\xa0", " "))))
    return spoken_words(text, language)


def _cue_lines(text: str) -> Iterator[str]:
    kind = "vtt" if text.lstrip().startswith("WEBVTT") else "srt"
    shown: list[str] = []
    for cue in pysubs2.SSAFile.from_string(_WORD_TIME.sub("", text), kind):
        # In WebVTT, comments and the next cue's name follow a blank line, and pysubs2 leaves them in.
        body = cue.plaintext.split("\n\n")[0] if kind == "vtt" else cue.plaintext
        lines = [line.strip() for line in body.split("\n")]
        yield from (line for line in lines if line not in shown)  # Roll-up captions repeat their lines.
        shown = lines
