"""What the readers of one run share."""

import logging
from collections.abc import Callable, Container
from pathlib import Path

import numpy as np

from lattice_ie.errors import InputError
from lattice_ie.formats.data_folder import DataFolder
from lattice_ie.formats.options import ReadOptions
from lattice_ie.formats.scanning import Spellings, WordCache
from lattice_ie.formats.stream import Stream
from lattice_ie.formats.symbols import SymbolTable
from lattice_ie.lattice.assemble import Draft, assemble
from lattice_ie.lattice.batch import Header, LatticeBatch, MarkFiles
from lattice_ie.lattice.vocabulary import Vocabulary

Outcome = LatticeBatch | InputError
Unquote = Callable[[bytes], bytes]

_SLACK_SECONDS = 0.5
_TOO_LONG = "has lattices that last longer than their segments. Check --frame-shift and --data."


class Context:
    def __init__(self, options: ReadOptions, may_lack_words: Container[str] = ()) -> None:
        self.options = options
        self.may_lack_words = may_lack_words
        """The formats whose word ids can do without a table in this job."""
        self.will_rescore = False
        """So lattices may come without LM scores."""
        self.adds_words = False
        """So a word table that is written with the lattices may grow."""
        self.reads_titles = False
        """So a text document begins with its title."""
        self.sound_files: dict[str, Path] = {}
        """Of the recordings that came as audio."""
        self.vocabulary = Vocabulary()
        self.spellings = Spellings()
        self.data = None if options.data is None else DataFolder(Path(options.data))
        self._symbol_tables: dict[Path | None, SymbolTable] = {}
        self._aligners: dict[tuple[MarkFiles, ...], Callable[[LatticeBatch], LatticeBatch]] = {}
        self._word_caches: dict[Unquote, WordCache] = {}
        self._watcher: Callable[[SymbolTable], object] = lambda table: None
        self._warnings: set[str] = set()
        if options.words is not None:
            self.symbol_table(Path(options.words))

    def symbol_table(self, path: Path | None) -> SymbolTable:
        if path not in self._symbol_tables:
            self._symbol_tables[path] = SymbolTable(path, self.vocabulary)
            self._watcher(self._symbol_tables[path])
        return self._symbol_tables[path]

    def aligner(self, files: tuple[MarkFiles, ...]) -> Callable[[LatticeBatch], LatticeBatch] | None:
        if files and files not in self._aligners:
            from lattice_ie.formats.aligner import Aligner

            self._aligners[files] = Aligner(files, self.warn_once)
        return self._aligners.get(files)

    def watch_symbol_tables(self, watcher: Callable[[SymbolTable], object]) -> None:
        """Call `watcher` with each table that has been read or will be."""
        self._watcher = watcher
        for table in self._symbol_tables.values():
            watcher(table)

    def word_cache(self, unquote: Unquote = bytes) -> WordCache:
        if unquote not in self._word_caches:
            self._word_caches[unquote] = WordCache(self.vocabulary, unquote)
        return self._word_caches[unquote]

    def warn_once(self, source: str, warning: str) -> None:
        if warning not in self._warnings:
            self._warnings.add(warning)
            logging.getLogger("lattice_ie").warning("%s: %s", source, warning)

    def header(self, name: str, stream: Stream, acoustic_scale: float | None = 1.0) -> Header:
        """With the user's scales in place of the usual ones. A merged score has no acoustic scale."""
        given, lm_scale = self.options.acoustic_scale, self.options.lm_scale
        if acoustic_scale is None and given not in (None, 1):
            self.warn_once(stream.name, "has one merged score, which only --lm-scale scales.")
        acoustic_scale = (acoustic_scale or 1.0) if given is None else given
        return Header(name, stream.name, 0, 0, acoustic_scale, 1.0 if lm_scale is None else lm_scale)

    def build(self, draft: Draft, faults: dict[int, str]) -> tuple[LatticeBatch, list[InputError]]:
        """Place the lattices in their recordings and assemble them, leaving out those with a fault."""
        if self.data:
            for index, header in enumerate(draft.headers):
                if fault := self.data.place(header):
                    faults.setdefault(index, fault)
        return assemble(draft, faults)

    def fit_to_segments(self, batch: LatticeBatch) -> None:
        """Some producers count times from the start of the recording. Those must not get the offset twice."""
        for index, header in enumerate(batch.headers if self.data else ()):
            if header.offset is None or header.end is None or header.duration is None:
                continue
            if header.duration <= header.end - header.offset + _SLACK_SECONDS:
                continue
            time = batch.states.time[slice(*batch.topology.state_offsets[index : index + 2])]
            if time[0] > max(header.offset - _SLACK_SECONDS, 0) and time.max() <= header.end + _SLACK_SECONDS:
                np.maximum(time - header.offset, 0.0, out=time)
                header.duration -= header.offset
            else:
                self.warn_once(header.source, _TOO_LONG)
