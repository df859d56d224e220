"""Audio among the inputs of a job that reads lattices."""

import copy
from collections.abc import Iterator
from pathlib import Path

from lattice_ie.audio.clips import list_audio
from lattice_ie.audio.cutting import turns_of
from lattice_ie.audio.engine import from_slf
from lattice_ie.errors import InputError
from lattice_ie.formats.context import Outcome
from lattice_ie.formats.reader import Reader
from lattice_ie.formats.segments import Corpus
from lattice_ie.lattice.turns import Turns
from lattice_ie.pipeline.hearing import Hearing, Progress
from lattice_ie.pipeline.recognisers import DecodeOptions


def lattices_of(files: list[Path], reader: Reader, options: DecodeOptions) -> Iterator[Outcome]:
    """What reading the folder of `decode` would give, with that folder as `--data`."""
    sources, data, before = list_audio(files), reader.context.data, reader.bytes_read
    unplaced, progress = copy.copy(reader.context), Progress(sources)
    unplaced.data, turns, recording = None, None, None
    with Hearing(
        sources, data.corpus if data else Corpus(), options, reader.jobs, reader.shard, reader.tally
    ) as hearing:
        for heard in hearing.heard():
            if isinstance(heard, InputError):
                yield heard
                continue
            clip, _, speaker, start, end, partition, _ = heard.utterance
            batch = from_slf(heard.lattice, str(clip.source.path), unplaced)
            (header,) = batch.headers
            header.recording, header.offset, header.end = clip.recording, start, end
            if clip.recording != recording:
                recording = clip.recording
                turns = Turns(turns_of(recording, partition)) if partition and partition.turns else None
                if clip.source.name == recording:
                    reader.context.sound_files[recording] = clip.source.path
            if data:
                data.add_turns(header)
            if header.turns is None:
                header.turns, header.speaker = turns, speaker
            header.speaker = clip.speaker or header.speaker
            reader.bytes_read = before + progress.after(heard.utterance)
            yield batch
    reader.bytes_read = before + progress.total
