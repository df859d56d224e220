"""Reading all that an index holds, a recording at a time, without any change to its file."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from lattice_ie.index.database import connect, named_errors, transaction
from lattice_ie.index.records import RecordingInfo, StoredStory, unpacked
from lattice_ie.index.writing import Utterance, stored_utterances

_STORIES = "SELECT story FROM stories JOIN contents USING (number) WHERE recording = ? ORDER BY place"


class Whole(NamedTuple):
    info: RecordingInfo
    utterances: list[Utterance]
    stories: list[StoredStory]


def recordings_in(path: Path) -> Iterator[Whole]:
    """In the order of their arrival."""
    with closing(connect(path, only_reads=True)) as database, named_errors(path):
        last = 0
        while True:
            with transaction(database):
                query = "SELECT id, info FROM recordings WHERE id > ? ORDER BY id LIMIT 1"
                if (row := database.execute(query, [last]).fetchone()) is None:
                    return
                last = row[0]
                whole = Whole(
                    unpacked(row[1], RecordingInfo),
                    [each._replace(row=None) for each in stored_utterances(database, last)],
                    [unpacked(story, StoredStory) for (story,) in database.execute(_STORIES, [last])],
                )
            yield whole
