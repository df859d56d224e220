"""Where Lhotse's manifests place each supervision and each cut."""

from collections.abc import Iterator
from itertools import chain

from lattice_ie.errors import InputError
from lattice_ie.formats.lhotse_manifest import Item, read_items, supervisions_of
from lattice_ie.formats.segments import Corpus, Segment
from lattice_ie.formats.stream import Stream

_SAME_SECONDS = 0.01


class Manifests:
    def __init__(self) -> None:
        self._supervisions: dict[str, Segment] = {}
        self._cuts: dict[str, Segment] = {}
        self._speakers: dict[str, str] = {}

    def read(self, stream: Stream) -> None:
        for entry in chain.from_iterable(read_items(stream)):
            if isinstance(entry, InputError):
                raise entry
            speakers = set()
            for item, start, end in supervisions_of(entry):
                segment = Segment(str(item.recording_id), start, end, item.channel_name)
                self._add(self._supervisions, item, segment, item.speaker_name, stream)
                speakers.add(item.speaker_name)
            if entry.is_cut:
                speaker = speakers.pop() if len(speakers) == 1 else None
                self._add(self._cuts, entry, _segment_of(entry), speaker, stream)

    def corpus(self) -> Corpus:
        """Where a cut and a supervision share an id, it means the cut, as that is what gets decoded."""
        containers = self._cuts.keys() - self._supervisions.keys()
        return Corpus(self._supervisions | self._cuts, self._speakers, containers=containers)

    def _add(
        self, segments: dict[str, Segment], item: Item, segment: Segment, speaker: str | None, stream: Stream
    ) -> None:
        known = segments.setdefault(str(item.id), segment)
        if known.recording != segment.recording or abs(known.start - segment.start) > _SAME_SECONDS:
            raise InputError(stream.name, f"puts {item.id} in a second place. Pass one set's manifests.")
        if speaker is not None:
            self._speakers[str(item.id)] = speaker


def _segment_of(cut: Item) -> Segment:
    """A mix lies where its speech does. If that comes from several places, it is a recording by itself."""
    parts = list(_parts(cut, 0.0))
    length = max((offset + (part.duration or 0.0) for part, offset in parts), default=0.0)
    speech = [(part, offset) for part, offset in parts if part.supervisions]
    speech = speech or [(part, offset) for part, offset in parts if _recording_of(part)]
    places = {(_recording_of(part), round(part.start - offset, 6)) for part, offset in speech}
    recording, start = places.pop() if len(places) == 1 else (None, 0.0)
    channel = speech[0][0].channel_name if recording else None
    return Segment(recording or str(cut.id), start, round(start + length, 6), channel)


def _parts(cut: Item, offset: float) -> Iterator[tuple[Item, float]]:
    """The plain cuts in a cut, each with where it begins in it."""
    if cut.tracks is None:
        yield cut, offset
    for track in cut.tracks or ():
        yield from _parts(track.cut, offset + track.offset)


def _recording_of(cut: Item) -> str | None:
    names = [each.recording_id for each in (*(cut.supervisions or ()), cut.features) if each]
    names.insert(0, cut.recording.id if cut.recording else None)
    return next((str(name) for name in names if name is not None), None)
