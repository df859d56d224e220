"""Inputs of any format as one stream of batches."""

import importlib
from collections.abc import Callable, Iterable, Iterator

from lattice_ie.errors import InputError, LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.formats.context import Context, Outcome
from lattice_ie.formats.inputs import Input, is_failed_job, list_inputs
from lattice_ie.formats.options import Format, ReadOptions
from lattice_ie.formats.signs import format_of, why_unreadable
from lattice_ie.formats.stream import Stream, open_stream
from lattice_ie.lattice.batch import LatticeBatch, concatenate

_BATCH_ARCS = 25_000  # Enough to hide the cost of calling kernels, few enough to stay in the cache.
_READERS: dict[Format, str] = {
    "kaldi": "kaldi.read_binary",
    "kaldi-text": "kaldi.read_text",
    "slf": "slf.read_slf",
    "k2": "k2.read_text",
    "k2-torch": "k2.read_torch",
    "openfst": "openfst.read_binary",
    "openfst-text": "openfst.read_text",
    "openfst-archive": "openfst.read_archive",
    "openfst-archive-text": "openfst.read_text",
    "sphinx": "sphinx.read_sphinx",
    "plf": "plf.read_plf",
    "sausages": "sausages.read_sausages",
    "mesh": "mesh.read_mesh",
    "nbest": "nbest.read_nbest",
    "ctm": "ctm.read_ctm",
    "whisper": "whisper.read_whisper",
    "lhotse": "lhotse.read_lhotse",
    "documents": "documents.read_documents",
    "text": "documents.read_transcripts",
}
"""Modules of this folder and their functions. A module is imported when a file needs it."""


class Reader:
    """Yields batches in input order, and an error for each file or utterance that is in none."""

    def __init__(self, inputs: Iterable[PathLike], options: ReadOptions) -> None:
        self._names = list(inputs)
        self._inputs = list_inputs(self._names)
        self.context = Context(options)
        self._sizes = [each.path.stat().st_size if each.path.is_file() else 0 for each in self._inputs]
        self.total_bytes = sum(self._sizes)
        self.bytes_read = 0

    def __iter__(self) -> Iterator[Outcome]:
        waiting: list[LatticeBatch] = []
        n_arcs, found_any = 0, False
        for outcome in self._outcomes():
            found_any = True
            if waiting and not (isinstance(outcome, LatticeBatch) and outcome.joins(waiting[0])):
                yield concatenate(waiting)
                waiting, n_arcs = [], 0
            if isinstance(outcome, InputError):
                yield outcome
            elif len(outcome):
                waiting.append(outcome)
                n_arcs += len(outcome.arcs.word) + len(outcome)
            if n_arcs >= _BATCH_ARCS:
                yield concatenate(waiting)
                waiting, n_arcs = [], 0
        if waiting:
            yield concatenate(waiting)
        if not found_any:
            raise LatticeIEError(f"No lattices were found in {', '.join(map(str, self._names))}.")

    def _outcomes(self) -> Iterator[Outcome]:
        for each, size in zip(self._inputs, self._sizes, strict=True):
            done = self.bytes_read + size
            try:
                yield from self._read(each)
            except InputError as error:
                yield error
            except LatticeIEError as error:  # About a file beside this one.
                yield InputError(str(each.path), f"cannot be read because of {error}")
            except OSError as error:
                yield InputError(str(each.path), f"{error.strerror}.")
            self.bytes_read = done

    def _read(self, each: Input) -> Iterator[Outcome]:
        before = self.bytes_read
        with open_stream(each.path) as stream:
            if found := self.context.options.input_format or format_of(stream, each.is_expected):
                stream.origin.format = found
                for outcome in _reader_of(found)(stream, self.context):
                    for header in outcome.headers if isinstance(outcome, LatticeBatch) else ():
                        header.origin = stream.origin
                    self.bytes_read = before + stream.bytes_read
                    yield outcome
            elif each.is_expected or is_failed_job(stream):
                raise InputError(stream.name, why_unreadable(stream))


def _reader_of(name: Format) -> Callable[[Stream, Context], Iterator[Outcome]]:
    module, function = _READERS[name].split(".")
    return getattr(importlib.import_module(f"lattice_ie.formats.{module}"), function)  # type: ignore[no-any-return]
