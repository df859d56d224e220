"""`--data`: where each utterance lies in its recording, and who speaks."""

import logging
import math
import re
from collections import Counter
from functools import cached_property
from pathlib import Path

from lattice_ie.formats.data_files import read_data
from lattice_ie.formats.rttm import Diarization
from lattice_ie.formats.segments import Segment
from lattice_ie.lattice.batch import Header
from lattice_ie.lattice.turns import Turn

_FEATURE_FILE = re.compile(r"^(?:.*/)?(.+)\.[a-z]\w{1,4}$")  # HTK names an utterance after one.


class DataFolder:
    """A Kaldi data folder, Lhotse manifests or an RTTM file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.corpus, self._diarization = read_data(path)
        self._segments = self.corpus.segments or {}
        self._recording_of_file = {file: recording for recording, file in self.corpus.files.items()}
        self._has_warned = False

    def length(self, utterance: str) -> float | None:
        segment = self._segments.get(utterance)
        if segment and segment.end is not None:
            return segment.end - segment.start
        return self.corpus.lengths.get(utterance)

    def recording_of(self, utterance: str) -> str | None:
        return self._segments[utterance].recording if utterance in self._segments else None

    def size(self, header: Header) -> int | None:
        """How many utterances a placed lattice's recording has, if it is one of them."""
        return self._recordings[header.recording or ""] if header.id in self._segments else None

    def place(self, header: Header) -> str | None:
        """Fill in the header, or return why that cannot be done."""
        utterance, diarization = header.id, self._diarization
        if utterance not in self._segments and utterance not in self.corpus.speakers:
            utterance = _FEATURE_FILE.sub(r"\1", utterance)
        named = header.recording or header.id
        named = self._recording_of_file.get((named, header.channel or ""), named)
        if utterance in self._segments:
            if header.offset is None:  # A Lhotse supervision knows its own place.
                _move_into(self._segments[utterance], header)
        elif self.corpus.segments is None or named in self._recordings:
            header.recording = None if header.recording is None else named
            diarization = diarization or self._turns_of_segments
        elif named in self._segments:
            _move_into(self._segments[named], header)
        else:
            listing = self.path / "segments" if (self.path / "segments").exists() else self.path
            return f"is not in {listing}. Pass the data folder that was decoded."
        speakers = self.corpus.speakers
        header.speaker = header.speaker or speakers.get(utterance) or speakers.get(named)
        self.add_turns(header, diarization)
        return None

    def add_turns(self, header: Header, diarization: Diarization | None = None) -> None:
        recording, diarization = header.recording or header.id, diarization or self._diarization
        file, header.channel = self.corpus.files.get(recording, (recording, header.channel))
        header.turns = diarization.turns(recording, header.channel) or diarization.turns(file, header.channel)
        if header.turns and header.speaker is None:
            start = header.offset or 0.0
            end = header.end or start + (header.duration or math.inf)
            header.speaker = header.turns.main_speaker(start, end)
        elif (
            not header.turns
            and self._diarization
            and not self._has_warned
            and recording not in self._segments
        ):
            self._has_warned = True
            logging.getLogger("lattice_ie").warning("%s: has no speakers for %s.", self.path, recording)

    @cached_property
    def _recordings(self) -> Counter[str]:
        return Counter(segment.recording for segment in self._segments.values())

    @cached_property
    def _turns_of_segments(self) -> Diarization:
        """For a transcript of a whole recording."""
        diarization, speakers = Diarization(), self.corpus.speakers
        for utterance, (recording, start, end, channel) in self._segments.items():
            if utterance in speakers and utterance not in self.corpus.containers:
                turn = Turn(start, math.inf if end is None else end, speakers[utterance])
                diarization.add(recording, channel, turn)
        return diarization


def _move_into(segment: Segment, header: Header) -> None:
    """A header with an offset is of a part of the segment, such as one speaker's run."""
    if header.offset is None:
        header.offset, header.end = segment.start, segment.end
    else:
        header.offset = round(header.offset + segment.start, 6)
        header.end = None if header.end is None else round(header.end + segment.start, 6)
    header.recording, header.channel = segment.recording, segment.channel or header.channel
