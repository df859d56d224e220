"""How each utterance of a job ended."""

import msgspec
import numpy as np

from lattice_ie.errors import InputError
from lattice_ie.lattice.assemble import IS_EMPTY
from lattice_ie.lattice.batch import LatticeBatch, look_up


class Tally(msgspec.Struct):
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

    def fail(self, failure: InputError) -> None:
        if failure.utterance is None:
            self.failed_files += 1
        elif failure.cause == IS_EMPTY:
            self.empty += 1
        else:
            self.failed += 1

    def count(self, outcome: LatticeBatch | InputError) -> None:
        if isinstance(outcome, InputError):
            self.utterances += outcome.utterance is not None
            return
        self.utterances += len(outcome)
        bounds, keys = outcome.topology.first_arcs, outcome.vocabulary.key_of_word
        has_arcs = bounds[:-1] < bounds[1:]
        last_key = np.maximum.reduceat(look_up(keys, outcome.arcs.word), bounds[:-1][has_arcs])
        self.empty += len(outcome) - int(np.count_nonzero(last_key))
