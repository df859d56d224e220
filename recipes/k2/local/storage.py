"""Files of the scripts that run in k2's Python, which may be too old to import lattice_ie."""

from pathlib import Path

import torch


def read_rows(path: Path) -> dict[str, str]:
    """The rest of each line by its first field. Empty if there is no such file."""
    lines = path.read_text(encoding="utf-8-sig").splitlines() if path.is_file() else []
    rows = (line.split(None, 1) for line in lines if line.strip())
    return {key: "".join(rest).strip() for key, *rest in rows}


def read_table(path: Path) -> dict[str, int]:
    return {symbol: int(number) for symbol, number in read_rows(path).items()}


def save(content: dict, path: Path) -> None:
    partial = path.with_name(f".{path.name}.partial")
    torch.save(content, partial)
    partial.replace(path)
