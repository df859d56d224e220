"""The errors that users meet."""


class LatticeIEError(Exception):
    """A wrong call or a bad input. The message names the cause and, where there is one, the mend."""


class GrammarError(LatticeIEError):
    """A grammar that cannot be read or compiled."""


class CacheError(LatticeIEError):
    """The cache folder cannot be written."""


class InputError(LatticeIEError):
    """A file, or one utterance in it, that gave no result."""

    def __init__(self, source: str, cause: str, utterance: str | None = None) -> None:
        super().__init__(source, cause, utterance)
        self.source = source
        self.cause = cause
        self.utterance = utterance

    def __str__(self) -> str:
        if self.utterance is None:
            return f"{self.source}: {self.cause}"
        return f"{self.source}: utterance {self.utterance} {self.cause}"


class OverBudgetError(LatticeIEError):
    """Raised inside a kernel when one lattice needs more time or memory than it is allowed."""


class LatticeError(Exception):
    """Raised inside a reader, which makes an `InputError` of it. Completes the sentence "utterance X ..."."""


def gist(error: BaseException) -> str:
    """A library's message in one line, with the cause that it may hide."""
    first = error
    while cause := first.__cause__:
        first = cause
    lines = [(str(each).splitlines() or [repr(each)])[0] for each in dict.fromkeys([error, first])]
    return " Its cause: ".join(lines)
