"""Lhotse's supervisions and cuts, as a JSON array or JSON Lines."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

import msgspec

from lattice_ie.errors import InputError
from lattice_ie.formats.json_text import decode, outer_objects
from lattice_ie.formats.lines import chunks_of_lines
from lattice_ie.formats.stream import Stream

_Length = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
_Start = Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]  # A supervision may begin before its cut.
_HEAD_BYTES = 1 << 12


class _Source(msgspec.Struct, gc=False):
    """A cut's recording or features."""

    id: str | int | None = None
    recording_id: str | int | None = None


class Track(msgspec.Struct, gc=False):
    cut: Item
    offset: _Length = 0.0


class Item(msgspec.Struct, gc=False):
    """A supervision, or a cut of any type."""

    id: str | int
    start: _Start = 0.0
    duration: _Length | None = None
    channel: int | str | list[int] | None = None
    recording_id: str | int | None = None
    text: str | None = None
    speaker: str | int | None = None
    alignment: msgspec.Raw = msgspec.Raw(b"null")
    """Left as it is, since a manifest that only places utterances has no use for it."""
    custom: dict[str, Any] | None = None
    type: str | None = None
    supervisions: list[Item] | None = None
    tracks: list[Track] | None = None
    recording: _Source | None = None
    features: _Source | None = None

    def __post_init__(self) -> None:
        if self.duration is None and self.tracks is None:
            raise ValueError("it has no `duration`")
        if self.recording_id is None and not self.is_cut:
            raise ValueError("it has neither `recording_id` nor `supervisions`")

    @property
    def is_cut(self) -> bool:
        return self.supervisions is not None or self.tracks is not None or (self.type or "").endswith("Cut")

    @property
    def channel_name(self) -> str | None:
        """As CTM has it, where A is the first. None for several channels at once."""
        channels = self.channel if isinstance(self.channel, list) else [self.channel]
        if len(channels) != 1 or channels[0] is None:
            return None
        (channel,) = channels
        return chr(ord("A") + channel) if isinstance(channel, int) and 0 <= channel < 26 else str(channel)

    @property
    def speaker_name(self) -> str | None:
        return None if self.speaker is None else str(self.speaker)


class Supervision(NamedTuple):
    item: Item
    start: float
    """From the start of the recording, even inside a cut."""
    end: float


_ITEM = msgspec.json.Decoder(Item)
_ARRAY = msgspec.json.Decoder(list[msgspec.Raw])


def supervisions_of(item: Item, origin: float = 0.0) -> Iterator[Supervision]:
    start = origin + item.start
    if not item.is_cut:
        yield Supervision(item, max(round(start, 6), 0.0), max(round(start + (item.duration or 0.0), 6), 0.0))
    for supervision in item.supervisions or ():
        yield from supervisions_of(supervision, start)
    for track in item.tracks or ():
        yield from supervisions_of(track.cut)


def read_items(stream: Stream) -> Iterator[list[Item | InputError]]:
    """The manifest's entries, some at a time."""
    head = stream.data[:_HEAD_BYTES].tobytes().lstrip()
    if head.startswith(b"[") or head.partition(b"\n")[0].strip() == b"{":
        yield from _read_array(stream)
        return
    for first, lines in chunks_of_lines(stream):
        numbered = enumerate(lines, first)
        yield [_item(line, f"line {number}", stream) for number, line in numbered if line.strip()]


def _read_array(stream: Stream) -> Iterator[list[Item | InputError]]:
    damage = None
    try:
        entries = list(map(bytes, decode(_ARRAY, stream.whole())))
    except (InputError, ValueError) as error:
        text = stream.data.tobytes()
        entries = list(outer_objects(text))
        if isinstance(error, InputError):
            damage = error
        elif text.lstrip().startswith(b"["):
            damage = InputError(stream.name, f"is cut short or damaged ({error}).")
    yield [_item(entry, f"entry {number}", stream) for number, entry in enumerate(entries, 1)]
    if damage:
        raise damage


def _item(text: bytes, place: str, stream: Stream) -> Item | InputError:
    try:
        return decode(_ITEM, text)
    except ValueError as error:
        return InputError(stream.name, f"{place} is not a Lhotse supervision or cut: {error}.")
