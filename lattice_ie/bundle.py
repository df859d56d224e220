"""How models are stored: a zip with a `format` member, whose other members are zlib streams.

Those can be unpacked by a faster library than `zipfile` uses.
"""

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

import msgspec
from isal import isal_zlib

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike

CARD_FILE = "MODEL_CARD.md"
MOST_UNPACKED_BYTES, _STEP_BYTES = 1 << 32, 1 << 26
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    isal_zlib.error,
    KeyError,
    ValueError,
    EOFError,
    RuntimeError,
    msgspec.DecodeError,
)
"""What reading a damaged bundle, and decoding its members, may raise."""


def write_bundle(file: BinaryIO, version: int, members: Mapping[str, bytes]) -> None:
    if sum(map(len, members.values())) > MOST_UNPACKED_BYTES:
        raise LatticeIEError("The model or grammar would be over the limit of 4 GB, and was not written.")
    with zipfile.ZipFile(file, "w") as archive:
        # With no date in it, the same source gives the same bytes.
        archive.writestr(zipfile.ZipInfo("format"), str(version))
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), zlib.compress(content))


def read_bundle(path: Path, version: int, refusal: type[LatticeIEError] = LatticeIEError) -> dict[str, bytes]:
    too_large = refusal(f"{path}: unpacks to more than the limit of 4 GB.")
    with zipfile.ZipFile(path) as archive:
        if sum(each.file_size for each in archive.infolist()) > MOST_UNPACKED_BYTES:
            raise too_large
        if (found := int(archive.read("format"))) != version:
            raise refusal(f"{path}: has format {found}. Upgrade lattice-ie to read it.")
        members, room = {}, MOST_UNPACKED_BYTES
        for name in (name for name in archive.namelist() if name != "format"):
            if (content := _unpacked(archive.read(name), room)) is None:
                raise too_large
            members[name], room = content, room - len(content)
        return members


def _unpacked(packed: bytes, room: int) -> bytes | None:
    """None if it does not fit. A large member is measured first, which takes no memory."""
    stream = isal_zlib.decompressobj()
    size = len(first := stream.decompress(packed, _STEP_BYTES))
    if stream.eof:
        return first if size <= room else None
    while size <= room and (step := len(stream.decompress(stream.unconsumed_tail, _STEP_BYTES))):
        size += step
    return isal_zlib.decompress(packed) if size <= room else None


def within(members: Mapping[str, bytes], prefix: str) -> dict[str, bytes]:
    return {
        name.removeprefix(prefix): content for name, content in members.items() if name.startswith(prefix)
    }


def languages_in(built_in: Path, model_file: str) -> list[str]:
    return sorted(path.parent.name for path in built_in.glob(f"*/{model_file}"))


def find_model(source: PathLike, model_file: str, built_in: Path) -> Path:
    """From a folder, its model file, or the name of a language that has a built-in one."""
    path = Path(source)
    path = path / model_file if path.is_dir() else path
    if path.is_file():
        return path
    if str(source) in languages_in(built_in, model_file):
        return built_in / source / model_file
    article, kind = "an" if model_file[0] in "aeiou" else "a", Path(model_file).stem
    raise LatticeIEError(f"{source}: is no folder with {article} {model_file}. `train {kind}` makes one.")


def model_folder(output: PathLike, model_file: str, base: PathLike | None) -> Path:
    """Where training may write."""
    folder = Path(output)
    if folder.exists() and not folder.is_dir():
        raise LatticeIEError(f"{folder}: is a file. -o takes a folder.")
    if base is not None and Path(base).resolve() in (folder.resolve(), (folder / model_file).resolve()):
        raise LatticeIEError(f"{folder}: holds the base model, and -o would overwrite it.")
    return folder


def card_path(model: Path) -> Path:
    """Ask before the model is written. A second kind of model in a folder has a card of its own."""
    own = model.with_name(f"MODEL_CARD.{model.stem}.md")
    is_second = own.exists() or (not model.exists() and any(model.parent.glob("*.model")))
    return own if is_second else model.with_name(CARD_FILE)
