"""Gathering the examples of one recording after another, with their sound."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from lattice_ie.errors import InputError
from lattice_ie.formats.writing.labels import token
from lattice_ie.pipeline.harvesting.checking import Checker
from lattice_ie.pipeline.harvesting.heard import Heard
from lattice_ie.pipeline.harvesting.sources import Source, prepared
from lattice_ie.pipeline.harvesting.stretches import Cutter, Limits
from lattice_ie.pipeline.harvesting.training_set import Example, speaker_id

_OVERSHOOT = 0.5


@dataclass
class Harvester:
    limits: Limits
    checker: Checker | None
    audio: dict[str, Path | str]
    """By recording or utterance: a file, or a command."""
    known_speakers: set[str]
    """Other names, such as a diarizer's, mean someone else in each recording."""
    toolkit: str
    scratch: Path
    folder: Path
    examples: list[Example] = field(default_factory=list)
    sources: dict[str, Source] = field(default_factory=dict)

    def add(self, recording: str, utterances: list[Heard]) -> None:
        """Nothing is added of a recording that fails."""
        headers = [each.header for each in utterances]
        if len({header.channel for header in headers} - {None}) > 1:
            cause = f"has speech on several channels of {recording}. Make each channel a recording."
            raise InputError(headers[0].source, cause)
        if self.checker:
            agreements = self.checker.agreements(recording, utterances)
        else:
            agreements = [[0] * len(each.words) for each in utterances]
        found = [
            example
            for heard, agreeing in zip(utterances, agreements, strict=True)
            for example in self._examples(recording, heard, agreeing)
        ]
        if self.audio:
            names = dict.fromkeys(each.recording for each in found)
            sources = {
                name: self.sources.get(name) or self._source(name, headers[0].source) for name in names
            }
            found = [_within(each, sources[each.recording]) for each in found]
            found = [each for each in found if each.start < each.end]
            self.sources |= {each.recording: sources[each.recording] for each in found}
        self.examples += found

    def _examples(self, recording: str, heard: Heard, agreements: list[int | None]) -> Iterator[Example]:
        header, name, origin = heard.header, token(recording), 0.0
        if name not in self.audio and token(header.id) in self.audio:
            name, origin = token(header.id), header.offset or 0.0
        for start, end, speaker, members in Cutter(heard, self.limits).stretches(agreements):
            words = heard.words[members.start : members.stop]
            if speaker is None or not (speaker in self.known_speakers or speaker.startswith(recording)):
                speaker = recording if speaker is None else f"{recording}_{speaker}"
            times = round(start - origin, 2), round(end - origin, 2)
            text = " ".join(part for word in words for part in word.text.split())
            yield Example(speaker_id(speaker), name, *times, text, min(word.confidence for word in words))

    def _source(self, name: str, lattices: str) -> Source:
        sound = self.audio.get(name)
        if isinstance(sound, Path):
            return prepared(sound.resolve(), name, self.toolkit, self.scratch, self.folder)
        if sound is None or self.toolkit != "kaldi":
            cause = "has no audio file" if sound is None else "has only a command in wav.scp"
            raise InputError(lattices, f"recording {name} {cause}. Give its file with --audio.")
        return Source(sound)


def _within(example: Example, source: Source) -> Example:
    """Frames may reach a little past the last sample."""
    if not source.rate:
        return example
    length = math.floor(100 * source.samples / source.rate) / 100
    if example.end > length + _OVERSHOOT:
        cause = f"ends at {length:g} s, but {example.recording} has words until {example.end:g} s."
        raise InputError(source.location, f"{cause} Is it the file that was decoded?")
    return example._replace(end=min(example.end, length))
