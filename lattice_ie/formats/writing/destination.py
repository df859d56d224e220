"""Where written lattices go: a stream, a file, a Kaldi specifier, or a folder with a file for each."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike, put_in_place, replacing, replacing_packed, together
from lattice_ie.formats.companion import companion_of
from lattice_ie.formats.inputs import SPECIFIER
from lattice_ie.formats.writing.cells import Cells
from lattice_ie.temporary import temporary_folder

Output = PathLike | BinaryIO
_LONGEST_NAME = 200


class Destination(ExitStack):
    """Nothing is made before the first write, and the files take their names only if all goes well."""

    def __init__(self, output: Output, inputs: Iterable[Path]) -> None:
        """`inputs` may grow until the end."""
        super().__init__()
        self._inputs = inputs
        self._file: BinaryIO | None = None
        self._script: BinaryIO | None = None
        self._script_path: Path | None = None
        self._names: set[str] = set()
        self._size = 0
        self._open = ExitStack()
        self._written: dict[Path, Path | None] = {}
        self._scratch: Path | None = None
        self.path: Path | None = None
        self.is_folder = False
        self.archive_is_text: bool | None = None
        """What a specifier asks for, if one was given."""
        if not isinstance(output, str | os.PathLike):
            self._file = output
            return
        name = os.fspath(output)
        if specifier := SPECIFIER.fullmatch(name):
            name = self._follow(specifier[1].split(","), specifier[2])
        if name == "-":
            self._file = sys.stdout.buffer
            return
        self.path = Path(name)
        self.is_folder = name.endswith(("/", os.sep)) or self.path.is_dir()
        self.guard(self.path, self._script_path)

    @property
    def has_name(self) -> bool:
        """Files can be put beside it."""
        is_device = self.path and self.path.exists() and not (self.path.is_file() or self.is_folder)
        return bool(self.path and not is_device and not self.path.is_relative_to("/dev"))

    @property
    def is_terminal(self) -> bool:
        return self.path is None and self._file is not None and self._file.isatty()

    @property
    def stored_size(self) -> int | None:
        """Of the finished file."""
        temporary = self._written.get(self.path.resolve()) if self.path else None
        return temporary.stat().st_size if temporary else None

    def guard(self, *paths: Path | None) -> None:
        existing = {path.resolve() for path in paths if path and path.is_file() and path.stat().st_size}
        for path in self._inputs if existing else ():
            if path.resolve() in existing:
                raise LatticeIEError(f"{path}: is among the inputs, and -o would overwrite it.")

    def write(self, content: bytes | memoryview) -> None:
        if self._file is None:
            assert self.path
            self._written = self.enter_context(together(self.path, self._script_path, *self._notes()))
            self._file = self.enter_context(self._open).enter_context(replacing_packed(self.path))
            if self._script_path:
                self._script = self._open.enter_context(replacing(self._script_path))
        self._file.write(content)
        self._size += len(content)

    def write_entries(self, keys: list[str], entries: Cells) -> None:
        """The entries must adjoin."""
        first, before = int(entries.start[0]), self._size
        self.write(entries.data[first : entries.end[-1]].data)
        for key, start in zip(keys, entries.start.tolist(), strict=True) if self._script else ():
            name = key.encode(errors="backslashreplace")
            offset = before + start - first + len(name) + 1
            cast(BinaryIO, self._script).write(b"%s %s:%d\n" % (name, os.fsencode(self.path or ""), offset))

    def write_file(self, key: str, extension: str, content: bytes | memoryview) -> str | None:
        """In the folder. Returns why that cannot be done, if so."""
        assert self.path
        name = re.sub(r"""[\0-\x1f/\\%:*?"<>|]|^\.""", lambda found: f"%{ord(found[0]):02X}", key)
        if len(name.encode(errors="replace")) > _LONGEST_NAME:
            return "has an id that is too long for a file's name."
        if name in self._names:
            return "comes a second time, and would overwrite the first."
        self._names.add(name)
        self.guard(self.path / f"{name}{extension}")
        self._scratch = self._scratch or self.enter_context(self._filling(self.path))
        with replacing(self._scratch / f"{name}{extension}") as file:
            file.write(content)
        return None

    def finish(self) -> None:
        if self._file:
            self._file.flush()
        self._open.close()
        self.guard(self.path, self._script_path)

    def _notes(self) -> list[Path]:
        path = self.path.resolve() if self.path and self.has_name else None
        return [companion_of(path), companion_of(path, "words.txt")] if path else []

    @contextmanager
    def _filling(self, folder: Path) -> Iterator[Path]:
        with temporary_folder(folder) as scratch:
            with together(*self._notes()):
                yield scratch
            put_in_place({folder / path.name: path for path in scratch.iterdir()})

    def _follow(self, kinds: list[str], place: str) -> str:
        if "ark" not in kinds or place.lstrip().startswith("|"):
            raise LatticeIEError(
                "-o takes ark:FILE, ark,t:FILE or ark,scp:FILE,FILE. Name a file .gz to pack it."
            )
        self.archive_is_text = "t" in kinds
        if "scp" in kinds:
            place, _, script = place.partition(",")
            is_in_order = kinds.index("ark") < kinds.index("scp")
            if not is_in_order or script in ("", place) or place == "-" or place.endswith(".gz"):
                raise LatticeIEError("-o ark,scp: takes an archive that is not gzipped, and then its script.")
            self._script_path = Path(script)
        return place
