"""The files of a Kaldi or icefall lang folder that depend on the lexicon."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import read_text
from lattice_ie.formats.symbols import read_symbols
from lattice_ie.text.keys import is_filler, is_silence
from lattice_ie.vocabulary.lexicon import Lexicon, Phones
from lattice_ie.vocabulary.lexicon_fst import disambiguation_numbers, paths_of, write_lexicon_fst
from lattice_ie.vocabulary.output_folder import write_lines

_ROLES = {"": "nonword", "_B": "begin", "_E": "end", "_I": "internal", "_S": "singleton"}
_MARKS = tuple(_ROLES)[1:]

_log = logging.getLogger(__name__)


def read_ids(path: Path) -> dict[str, int]:
    symbols = read_symbols(path)
    ids = {symbol: number for number, symbol in symbols.items()}
    if len(ids) < len(symbols):
        twice = next(symbol for number, symbol in symbols.items() if ids[symbol] != number)
        raise LatticeIEError(f"{path}: gives {twice!r} two ids.")
    return ids


def with_symbols(ids: Mapping[str, int], symbols: Iterable[str], free: Sequence[int] = ()) -> dict[str, int]:
    """Symbols that the table lacks take the `free` ids, and then those after its last."""
    new = list(dict.fromkeys(symbol for symbol in symbols if symbol not in ids))
    end = max([*ids.values(), *free], default=-1) + 1
    return dict(ids) | dict(zip(new, [*free, *range(end, end + len(new))], strict=False))


def write_ids(path: Path, ids: Mapping[str, int]) -> None:
    write_lines(path, (f"{symbol} {ids[symbol]}" for symbol in sorted(ids, key=ids.__getitem__)))


def write_lang(
    folder: Path,
    lexicon: Lexicon,
    probabilities: Mapping[tuple[str, Phones], float],
    word_ids: Mapping[str, int],
    phone_table: Path | None,
) -> None:
    """`folder` already holds the user's other files, such as the lists of a dict folder."""
    entries = [
        (word, phones)
        for word, each in lexicon.pronunciations.items()
        for phones in each
        if phones and word_ids.get(word) and word not in ("<s>", "</s>")
    ]
    if not entries:
        raise LatticeIEError("The word table has none of the lexicon's words. Is their case the same?")
    ids = read_ids(phone_table) if phone_table else _new_phone_table(folder, lexicon, word_ids)
    is_icefall = lexicon.style == "pieces" or (phone_table is not None and phone_table.name == "tokens.txt")
    has_positions = any(f"{phone}_B" in ids for _, phones in entries[:100] for phone in phones)
    try:
        spelled = _phone_ids([phones for _, phones in entries], ids, has_positions)
    except KeyError as error:
        raise LatticeIEError(
            f"{phone_table or 'The list of phones'}: lacks the lexicon's phone {error}."
        ) from None
    numbers = disambiguation_numbers(spelled, may_be_prefixes=not has_positions)
    silence = 0 if lexicon.style == "pieces" else ids.get(_optional_silence(folder, ids), 0)
    marks = [f"#{number}" for number in range(max(numbers) + 1 + bool(silence))]
    ids = with_symbols(ids, marks)
    words = [word_ids[word] for word, _ in entries]
    paths = paths_of(words, [probabilities.get(entry, 1.0) for entry in entries], spelled)
    marked = paths.followed_by(np.array([0, *(ids[mark] for mark in marks[1:])], np.int32)[numbers])
    write_lexicon_fst(folder / "L.fst", paths, silence)
    write_lexicon_fst(folder / "L_disambig.fst", marked, silence, ids[marks[-1]], (ids["#0"], word_ids["#0"]))
    write_ids(folder / ("tokens.txt" if is_icefall else "phones.txt"), ids)
    if is_icefall:
        rows = zip(entries, numbers, strict=True)
        lines = (" ".join([word, *phones]) + f" #{number}" * bool(number) for (word, phones), number in rows)
        write_lines(folder / "lexicon_disambig.txt", lines)
        return
    _write_phone_list(
        folder, "disambig", [each for each in ids if each[0] == "#" and each[1:].isdecimal()], ids
    )
    names = {number: phone for phone, number in ids.items()}
    aligned = [("<eps>", (silence,))] * bool(silence) + [
        (e[0], each) for e, each in zip(entries, spelled, strict=True)
    ]
    for suffix, word_text, phone_text in (
        ("txt", str, names),
        ("int", word_ids.get, {n: str(n) for n in names}),
    ):
        lines = (
            f"{(w := word_text(word))} {w} {' '.join(map(phone_text.__getitem__, each))}"
            for word, each in aligned
        )
        write_lines(folder / "phones" / f"align_lexicon.{suffix}", lines)


def _phone_ids(
    pronunciations: list[Phones], ids: Mapping[str, int], has_positions: bool
) -> list[tuple[int, ...]]:
    if not has_positions:
        return [tuple(map(ids.__getitem__, phones)) for phones in pronunciations]
    begin, end, inner, single = (
        {each[:-2]: ids[each] for each in ids if each.endswith(mark)} for mark in _MARKS
    )
    return [
        (begin[phones[0]], *map(inner.__getitem__, phones[1:-1]), end[phones[-1]])
        if phones[1:]
        else (single[phones[0]],)
        for phones in pronunciations
    ]


def _listed(path: Path) -> list[str]:
    return read_text(path).split() if path.is_file() else []


def _optional_silence(folder: Path, phones: Iterable[str]) -> str:
    named = _listed(folder / "phones" / "optional_silence.txt") + _listed(folder / "optional_silence.txt")
    return next(iter(named + [phone for phone in phones if phone.lower() == "sil"]), "")


def _new_phone_table(folder: Path, lexicon: Lexicon, word_ids: Mapping[str, int]) -> dict[str, int]:
    """Numbered as by Kaldi's prepare_lang.sh, with the files that describe the phones."""
    _log.warning(
        "the phones are numbered anew, since no table of them was given. For an acoustic model that is "
        "already trained, pass its own with --phones or --lang"
    )
    of_words: set[str] = set()
    of_fillers: dict[str, None] = {}
    for word, each in lexicon.pronunciations.items():
        if (word.isalpha() and word.lower() != "sil") or not is_filler(word):
            of_words.update(*each)
        else:
            of_fillers.update(dict.fromkeys(phone for phones in each for phone in phones))
    if lexicon.style == "pieces":
        return with_symbols({}, ["<blk>", *sorted({*of_words, *of_fillers})])
    quiet = _listed(folder / "silence_phones.txt") or [phone for phone in of_fillers if phone not in of_words]
    if not _optional_silence(folder, [*quiet, *of_words]):
        quiet = ["SIL", *quiet]
    if not (folder / "silence_phones.txt").is_file():
        quiet.sort(key=lambda phone: not is_silence(phone))
    spoken = _listed(folder / "nonsilence_phones.txt") or sorted(of_words)
    roles = {phone + mark: role for phone in quiet for mark, role in _ROLES.items()}
    silent = list(roles)
    roles |= {phone + mark: _ROLES[mark] for phone in spoken for mark in _MARKS}
    ids, voiced = with_symbols({}, ["<eps>", *roles]), list(roles)[len(silent) :]
    optional = [phone for phone in [_optional_silence(folder, quiet)] if phone]
    for name, phones in (("silence", silent), ("nonsilence", voiced), ("optional_silence", optional)):
        _write_phone_list(folder, name, phones, ids)
    write_lines(folder / "phones" / "word_boundary.txt", (f"{phone} {role}" for phone, role in roles.items()))
    write_lines(
        folder / "phones" / "word_boundary.int", (f"{ids[phone]} {role}" for phone, role in roles.items())
    )
    for unknown in [word for word in word_ids if word[0] == "<" and word.lower() in ("<unk>", "<oov>")][:1]:
        write_lines(folder / "oov.txt", [unknown])
        write_lines(folder / "oov.int", [word_ids[unknown]])
    return ids


def _write_phone_list(folder: Path, name: str, phones: list[str], ids: Mapping[str, int]) -> None:
    numbers = [str(ids[phone]) for phone in phones]
    for suffix, lines in (("txt", phones), ("int", numbers), ("csl", [":".join(numbers)])):
        write_lines(folder / "phones" / f"{name}.{suffix}", lines)
