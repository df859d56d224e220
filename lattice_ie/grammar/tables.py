"""The tables of a grammar: its lists, and its example cases."""

from collections.abc import Iterator
from pathlib import Path

from lattice_ie.errors import GrammarError
from lattice_ie.formats.cells import cell_rows, is_comment, tidy, typed_text
from lattice_ie.formats.listed_rows import Layout, listed_rows


def read_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each row but blanks and comments, with its number. Tabs part its cells, since they are sentences."""
    rows = cell_rows(path, typed_text(path).split("\n"), "\t")
    return ((number, list(map(tidy, cells))) for number, cells in rows if not is_comment(cells))


def read_table(path: Path, columns: tuple[str, ...], required: int) -> list[list[str]]:
    """Rows with a cell for each column."""
    form = "<TAB>".join(columns[:required]) + "".join(f"[<TAB>{name}]" for name in columns[required:])
    rows = listed_rows(path, typed_text(path), Layout(form, columns, required))
    if not (table := [list(map(tidy, cells)) for _, cells in rows]):
        raise GrammarError(f"{path}: has no entries.")
    return table
