"""Files of queries."""

from pathlib import Path

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike, numbered_lines


def read_queries(path: PathLike) -> dict[str, str]:
    """Lines of `id<TAB>text`, by id. A header and lines that begin with `# ` are left out."""
    queries: dict[str, str] = {}
    for number, line in numbered_lines(Path(path)):
        name, _, text = (each.strip() for each in line.partition("\t"))
        name, is_header = (
            name.strip('"'),
            not queries and text.strip('"').lower() in ("text", "query", "title"),
        )
        if line.startswith("# ") or is_header:
            continue
        if "\t" not in line or not name or name in queries:
            fault = f"has a second query {name}" if name in queries else "is not id<TAB>text"
            raise LatticeIEError(f"{path}: line {number} {fault}.")
        if "\t" in text:
            raise LatticeIEError(f"{path}: line {number} has more columns than id<TAB>text.")
        queries[name] = text
    if not queries:
        raise LatticeIEError(f"{path}: holds no queries.")
    return queries
