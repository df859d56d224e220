"""Speakers' turns, by recording and channel."""

from collections import defaultdict

from lattice_ie.errors import InputError
from lattice_ie.formats.lines import chunks_of_lines, shown
from lattice_ie.formats.segments import seconds
from lattice_ie.formats.stream import Stream
from lattice_ie.lattice.turns import Turn, Turns

_FORM = "'SPEAKER file channel start duration word subtype speaker'"
_CHANNEL_NUMBERS: dict[str | None, str] = {"A": "1", "B": "2"}


class Diarization:
    def __init__(self) -> None:
        self._listed: dict[str, dict[str | None, list[Turn]]] = defaultdict(lambda: defaultdict(list))
        self._sorted: dict[tuple[str, str | None], Turns] = {}

    def __bool__(self) -> bool:
        return bool(self._listed)

    def add(self, recording: str, channel: str | None, turn: Turn) -> None:
        self._listed[recording][_CHANNEL_NUMBERS.get(channel, channel)].append(turn)

    def by_recording(self) -> dict[str, list[Turn]]:
        """The turns of all channels together."""
        return {
            recording: [turn for turns in channels.values() for turn in turns]
            for recording, channels in self._listed.items()
        }

    def turns(self, recording: str, channel: str | None) -> Turns | None:
        """Those of the channel, or of all channels if that one is not listed."""
        channels = self._listed.get(recording)
        if not channels:
            return None
        channel = _CHANNEL_NUMBERS.get(channel, channel)
        key = (recording, channel)
        if key not in self._sorted:
            chosen = [channels[channel]] if channel and channel in channels else channels.values()
            self._sorted[key] = Turns(turn for turns in chosen for turn in turns)
        return self._sorted[key]


def read_rttm(stream: Stream, diarization: Diarization) -> None:
    """Only the SPEAKER rows are turns."""
    for first, lines in chunks_of_lines(stream):
        for number, line in enumerate(lines, first):
            fields = line.split()
            if not fields or fields[0].upper() != b"SPEAKER":
                continue
            try:
                recording, channel, start, duration, _, _, speaker = map(bytes.decode, fields[1:8])
                turn = Turn(seconds(start), seconds(start) + seconds(duration), speaker)
            except ValueError:
                fault = f"line {number} is not a valid {_FORM} in UTF-8: {shown(line[:80])!r}."
                raise InputError(stream.name, fault) from None
            if speaker != "<NA>":
                diarization.add(recording, channel, turn)
