"""Standard error: warnings, failures and the progress bar."""

import logging
import sys
from typing import TYPE_CHECKING, Any

from lattice_ie.errors import InputError

if TYPE_CHECKING:
    from lattice_ie.formats.tally import Tally

_CONTROL_CHARACTERS = dict.fromkeys([*range(32), *range(127, 160)], "\ufffd")


def printable(line: str) -> str:
    """A word from a file must not be able to steer the terminal."""
    return line if line.isprintable() else line.translate(_CONTROL_CHARACTERS)


class Console(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.failures = 0
        self.shows_progress = sys.stderr.isatty()
        self.unit = "B"
        self.tally: Tally | None = None
        self._bar: Any = None

    def say(self, message: str) -> None:
        self.clear_bar()
        print(f"lattice-ie: {printable(message)}", file=sys.stderr)

    def emit(self, record: logging.LogRecord) -> None:
        self.say(record.getMessage())

    def fail(self, error: InputError) -> None:
        self.failures += 1
        if self.tally:
            self.tally.fail(error)
        self.say(str(error))

    @property
    def had_no_share(self) -> bool:
        return bool(self.tally and self.tally.had_no_share)

    def summarize(self) -> None:
        if (tally := self.tally) and (tally.utterances or tally.of_other_shards):
            counts = f"utterances: {tally.done} done, {tally.empty} empty, {tally.failed} failed"
            self.say(
                counts + f"; files or recordings: {tally.failed_files} failed" * bool(tally.failed_files)
            )

    def progress(self, done: int, total: int) -> None:
        if self._bar is None and self.shows_progress:
            from tqdm import tqdm

            self._bar = tqdm(total=total or None, unit=self.unit, unit_scale=True, leave=False)
        if self._bar is not None:
            self._bar.update(done - self._bar.n)

    def clear_bar(self) -> None:
        """Make room for a line; the next update draws the bar again."""
        if self._bar is not None:
            self._bar.clear()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        super().close()
