"""How each utterance of a job ended."""

from functools import cached_property

import msgspec
import numpy as np

from lattice_ie.errors import InputError
from lattice_ie.lattice.assemble import IS_EMPTY
from lattice_ie.lattice.batch import LatticeBatch, look_up


class Tally(msgspec.Struct, dict=True):
    """Pass one as `tally`, and its `fail` as `on_failure`."""

    utterances: int = 0
    empty: int = 0
    """They have no word on any path, or no path."""
    failed: int = 0
    failed_files: int = 0
    """Or whole recordings. What could not be read of a file is in no other count."""
    of_other_shards: int = 0

    @property
    def done(self) -> int:
        return self.utterances - self.empty - self.failed

    @property
    def had_no_share(self) -> bool:
        """All the recordings were of other shards, which is no failure."""
        return bool(self.of_other_shards and not self.utterances)

    @cached_property
    def _wordless(self) -> set[str]:
        """They count as empty, unless a later stage fails them."""
        return set()

    def fail(self, failure: InputError) -> None:
        if failure.utterance is None:
            self.failed_files += 1
        elif failure.cause == IS_EMPTY:
            self.empty += 1
        else:
            self.failed += 1
            self.empty -= failure.utterance in self._wordless
            self._wordless.discard(failure.utterance)

    def count(self, outcome: LatticeBatch | InputError) -> None:
        if isinstance(outcome, InputError):
            self.utterances += outcome.utterance is not None
            return
        self.utterances += len(outcome)
        bounds, keys = outcome.topology.first_arcs, outcome.vocabulary.key_of_word
        has_arcs = bounds[:-1] < bounds[1:]
        has_words = np.zeros(len(outcome), bool)
        has_words[has_arcs] = np.maximum.reduceat(look_up(keys, outcome.arcs.word), bounds[:-1][has_arcs])
        wordless = [outcome.headers[at].id for at in np.flatnonzero(~has_words).tolist()]
        self.empty += len(wordless)
        self._wordless.update(wordless)
