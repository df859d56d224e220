"""Pages of lattices to their destination, with the files that must go beside them."""

from collections.abc import Callable, Iterator
from itertools import chain, compress, islice

import numpy as np

from lattice_ie.errors import InputError, LatticeIEError
from lattice_ie.files import replacing
from lattice_ie.formats.companion import companion_of, write_companion
from lattice_ie.formats.context import Context
from lattice_ie.formats.kaldi_setup import NO_TABLE, USUAL_SCALE, USUAL_SHIFT
from lattice_ie.formats.options import AUTOMATA
from lattice_ie.formats.writing.cells import join
from lattice_ie.formats.writing.destination import Destination
from lattice_ie.formats.writing.labels import token
from lattice_ie.formats.writing.writer import Faults, Page, Setting, Writer
from lattice_ie.temporary import is_temporary

_USUAL = {"acoustic_scale": USUAL_SCALE, "frame_shift": USUAL_SHIFT}


def write_pages(
    pages: Iterator[Page],
    kind_of: Callable[[], type[Writer]],
    destination: Destination,
    context: Context,
    fail: Callable[[InputError], object],
) -> int:
    """Returns the number of lattices written. `kind_of` is asked once the first has been read."""
    first = list(islice(pages, 1))
    if not first:
        return 0
    first += islice(pages, len(first[0].keys) == 1)
    is_table = not destination.is_folder and len(first) + len(first[0].keys) > 2
    header, writes_tags = first[0].batch.headers[0], first[0].outputs is not None
    writer = kind_of()(Setting(context, header, is_table, destination.has_name, writes_tags))
    _check_folder(writer, destination)
    count = 0
    with destination:
        for page in chain(first, pages):
            faults = _write_page(page, writer, destination, is_first=not count)
            for index, cause in sorted(faults.items()):
                fail(page.batch.headers[index].failure(cause))
            count += len(page.keys) - len(faults)
        if count and not destination.is_folder:
            destination.write(writer.closing())
        destination.finish()
        if count and writer.holds_ids and not writes_tags:
            _leave_notes(writer, destination, context)
    return count


def _check_folder(writer: Writer, destination: Destination) -> None:
    folder = destination.path
    if not (folder and destination.is_folder):
        return
    if not writer.extension:
        raise LatticeIEError(f"{folder}: is a folder, but this format holds all its lattices in one file.")
    if writer.holds_ids and folder.is_dir() and not all(map(is_temporary, folder.iterdir())):
        raise LatticeIEError(f"{folder}: is not empty. The files of one folder share a word table.")


def _write_page(page: Page, writer: Writer, destination: Destination, is_first: bool) -> Faults:
    faults: Faults = {}
    headers = page.batch.headers
    for header in [] if writer.holds_ids else headers:
        if header.origin.holds_ids and not header.origin.words and header.origin.format not in AUTOMATA:
            raise InputError(header.source, NO_TABLE)
    if page.batch.arcs.confidence is not None and writer.needs != "networks":
        writer.setting.context.warn_once(headers[0].source, "its confidences have no place in this format.")
    if not writer.quotes_keys and token(joined := "".join(page.keys)) != joined:
        page.keys = list(map(token, page.keys))
    entries = writer.encode(page, faults)
    is_sound = np.ones(len(headers), bool)
    is_sound[list(faults)] = False
    if destination.is_folder:
        for index in np.flatnonzero(is_sound).tolist():
            content = entries.data[entries.start[index] : entries.end[index]].data
            if fault := destination.write_file(page.keys[index], writer.extension, content):
                faults[index] = fault
    elif is_sound.any():
        destination.write(writer.opening() if is_first else b"")
        keys = list(compress(page.keys, is_sound)) if faults else page.keys
        destination.write_entries(keys, join(entries.take(is_sound)) if faults else entries)
    return faults


def _leave_notes(writer: Writer, destination: Destination, context: Context) -> None:
    """So that the output is read as its input was, with no options."""
    path, table = destination.path, writer.labels.table
    if not (path and destination.has_name):
        unusual = [name for name, usual in _USUAL.items() if writer.notes.get(name, usual) != usual]
        if unusual:
            options = " ".join(f"--{name.replace('_', '-')} {writer.notes[name]:g}" for name in unusual)
            context.warn_once("output", f"must be read with {options}. Beside a file, that would be noted.")
        return
    path, words = path.resolve(), table.path if table else None
    if writer.labels.added:
        words = companion_of(path, "words.txt")
        with replacing(words) as file:
            file.write(writer.labels.grown_table())
    write_companion(path, destination.stored_size, words=words and str(words), **writer.notes)
