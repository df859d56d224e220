"""The file of clients' profiles: TOML, or a table with a row for each."""

import difflib
import re
import tomllib
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import read_text
from lattice_ie.formats.cells import column_name, decimal_point, is_named_table, typed_text
from lattice_ie.formats.named_rows import Rows, named_rows
from lattice_ie.index.alerts.destinations import Destination, LinesFile, Mailbox, Smtp, Webhook
from lattice_ie.index.parsing import parse

_Table = TypeVar("_Table", bound=msgspec.Struct)
_Count = Annotated[int, msgspec.Meta(ge=0)]
_PARTED = ("keywords", "entities", "example_stories", "email")
_LISTS = (*_PARTED, "examples", "webhook")
_FRACTIONS = ("threshold", "min_posterior")
_COLUMNS = {"e_mail": "email", "profile": "name", "keyword": "keywords", "example": "examples"}


class Profile(msgspec.Struct):
    """docs/alerts.md describes the fields."""

    name: str
    keywords: list[str] = []
    entities: list[str] = []
    query: str = ""
    examples: list[str] = []
    example_stories: list[str] = []
    require: str = ""
    track: bool = False
    threshold: Annotated[float, msgspec.Meta(gt=0)] = 7.0
    min_posterior: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.4
    look_back: _Count = 1000
    backlog: _Count = 20
    email: list[str] = []
    webhook: list[str] = []
    file: str = ""

    @property
    def is_tracked(self) -> bool:
        return bool(self.track or self.examples or self.example_stories)


class Profiles(msgspec.Struct):
    profiles: list[Profile]
    destinations: dict[str, list[Destination]]
    """By profile."""


def read_profiles(path: Path, smtp: Smtp | None = None) -> Profiles:
    """`smtp` serves where the file names no mail server."""
    # A name is an identity, so it must not change with the editor that saved it.
    text, read = unicodedata.normalize("NFC", typed_text(path)), Profiles([], {})
    is_toml = path.suffix.lower() == ".toml" or "[[profile]]" in text
    rows = None if is_toml else named_rows(path, text, lambda heading: _column(heading) == "name")
    if rows is not None:
        tables = list(_tables(path, rows))
    elif is_named_table(path):
        raise LatticeIEError(f'{path}: has no column named "name".')
    else:
        tables, own_smtp = _toml(path, text)
        smtp = own_smtp or smtp
    for place, table in tables:
        try:
            profile = _profile(table)
            if profile.name in read.destinations:
                raise LatticeIEError("another profile has this name.")
            read.destinations[profile.name] = _destinations(profile, path.parent, smtp)
        except LatticeIEError as error:
            raise LatticeIEError(f"{path}: {place}: {error}") from None
        read.profiles.append(profile)
    if not read.profiles:
        raise LatticeIEError(f"{path}: has no profile.")
    return read


def _toml(path: Path, text: str) -> tuple[list[tuple[str, dict[str, Any]]], Smtp | None]:
    try:
        whole = tomllib.loads(text)
        _check_keys(whole, ("profile", "smtp"))
        tables = whole.get("profile", [])
        if not isinstance(tables, list) or not all(isinstance(each, dict) for each in tables):
            raise LatticeIEError("each profile must begin with a line [[profile]].")
        if not isinstance(whole.get("smtp", {}), dict):
            raise LatticeIEError("the mail server's settings must follow a line [smtp].")
        smtp = _converted(whole["smtp"], Smtp) if "smtp" in whole else None
        if smtp and smtp.ca_file:
            smtp.ca_file = str(path.parent / smtp.ca_file)
    except tomllib.TOMLDecodeError as error:
        raise LatticeIEError(f"{path}: is not TOML: {error}.") from None
    except LatticeIEError as error:
        raise LatticeIEError(f"{path}: {error}") from None
    return [(f"profile {each.get('name', at)!r}", each) for at, each in enumerate(tables, 1)], smtp


def _tables(path: Path, rows: Rows) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, cells in rows:
        filled = [(_column(name), cell) for name, cell in cells if cell != ""]
        if len(table := dict(filled)) < len(filled) or "" in table:
            raise LatticeIEError(f"{path}: line {number} has a cell with no column of its own.")
        table |= {key: decimal_point(str(table[key])) for key in _FRACTIONS if key in table}
        if "track" in table:
            table["track"] = {"yes": True, "no": False}.get(str(table["track"]).lower(), table["track"])
        yield f"line {number}", table


def _column(heading: str) -> str:
    return _COLUMNS.get(name := column_name(heading), name)


def _profile(table: dict[str, Any]) -> Profile:
    lists = {
        key: re.split("[,;\n]", value) if key in _PARTED else [value]
        for key, value in table.items()
        if key in _LISTS and isinstance(value, str)
    }
    profile = _converted(table | lists, Profile)
    for key in _LISTS:
        setattr(profile, key, list(dict.fromkeys(filter(None, map(str.strip, getattr(profile, key))))))
    profile.name, profile.query, profile.require = map(
        str.strip, (profile.name, profile.query, profile.require)
    )
    if not profile.name:
        raise LatticeIEError("the name is empty.")
    if not (
        profile.keywords or profile.entities or profile.query or profile.examples or profile.example_stories
    ):
        raise LatticeIEError("give keywords, entities, a query, examples or example_stories.")
    for query in (profile.query, profile.require):
        parse(query)
    return profile


def _converted(table: dict[str, Any], kind: type[_Table]) -> _Table:
    _check_keys(table, kind.__struct_fields__)
    try:
        return msgspec.convert(table, kind, strict=False)
    except msgspec.ValidationError as error:
        raise LatticeIEError(f"{str(error).replace('$.', '')}.") from None


def _check_keys(table: dict[str, Any], known: tuple[str, ...]) -> None:
    for key in (key for key in table if key not in known):
        near = difflib.get_close_matches(key.lower(), known, 1)
        mend = f"Did you mean {near[0]!r}?" if near else f"The keys are {', '.join(known)}."
        raise LatticeIEError(f"the key {key!r} is unknown. {mend}")


def _destinations(profile: Profile, folder: Path, smtp: Smtp | None) -> list[Destination]:
    own: list[Destination] = [LinesFile(folder / Path(profile.file).expanduser())] if profile.file else []
    for address in profile.email:
        if smtp is None:
            raise LatticeIEError("e-mail needs a mail server. Name one under [smtp], or with --smtp.")
        own.append(Mailbox(address, smtp))
    return [*own, *map(Webhook, profile.webhook)]


def read_smtp(path: Path) -> Smtp:
    """From a TOML file with [smtp]."""
    if (smtp := _toml(path, read_text(path))[1]) is None:
        raise LatticeIEError(f"{path}: has no [smtp].")
    return smtp
