"""All that an index holds, a story at a time."""

from collections.abc import Iterator

from lattice_ie.index.reading import Store
from lattice_ie.index.records import RecordingInfo, StoredStory, unpacked


def recordings_with_stories(store: Store) -> Iterator[tuple[RecordingInfo, Iterator[StoredStory]]]:
    """By name. Call it within a snapshot."""
    with store.snapshot() as database:
        rows = database.execute("SELECT info FROM recordings ORDER BY name")
    for (row,) in rows:
        info = unpacked(row, RecordingInfo)
        yield info, map(store.story, store.numbers(info.recording))


def expected_counts(store: Store, story: StoredStory) -> dict[str, float]:
    """By stem, without those that round to 0."""
    counts = sorted(store.analyser.counts(story.words).items())
    return {stem: rounded for stem, count in counts if (rounded := round(count, 6)) > 0}
