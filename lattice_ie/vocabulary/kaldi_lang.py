"""The files of a Kaldi or icefall lang folder that depend on the lexicon."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count, filterfalse
from operator import itemgetter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import read_text, replacing
from lattice_ie.formats.symbols import read_symbols
from lattice_ie.formats.writing.cells import Cells, integers, join, strings
from lattice_ie.lattice.batch import offsets_of
from lattice_ie.lm.ngrams import BEGIN, END
from lattice_ie.text.keys import is_filler, is_silence
from lattice_ie.vocabulary.lexicon import Lexicon, Phones
from lattice_ie.vocabulary.lexicon_fst import Paths, disambiguation_numbers, write_lexicon_fst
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
    new = dict.fromkeys(filterfalse(ids.__contains__, symbols))
    end = max([*ids.values(), *free], default=-1) + 1
    return dict(chain(ids.items(), zip(new, chain(free, count(end)), strict=False)))


def write_ids(path: Path, ids: Mapping[str, int]) -> None:
    symbols, numbers = strings(list(ids)), np.fromiter(ids.values(), np.int64)
    order = np.argsort(numbers, kind="stable")
    _write_rows(path, symbols.take(order), b" ", integers(numbers[order]))


def write_lang(
    folder: Path,
    lexicon: Lexicon,
    probabilities: Mapping[tuple[str, Phones], float],
    word_ids: Mapping[str, int],
    phone_table: Path | None,
) -> None:
    """`folder` already holds the user's other files, such as the lists of a dict folder."""
    listed = [
        (word, phones)
        for word, each in lexicon.pronunciations.items()
        for phones in each
        if phones and word_ids.get(word) and word not in (BEGIN, END)
    ]
    if not listed:
        raise LatticeIEError("The word table has none of the lexicon's words.")
    words, pronunciations = (list(map(itemgetter(at), listed)) for at in (0, 1))
    ids = read_ids(phone_table) if phone_table else _new_phone_table(folder, lexicon, word_ids)
    has_positions = any(f"{phone}_B" in ids for phones in pronunciations[:100] for phone in phones)
    sizes = np.fromiter(map(len, pronunciations), np.intp)
    chances = [probabilities.get(each, 1.0) for each in listed] if probabilities else np.ones(len(words))
    paths = Paths(
        np.fromiter(map(word_ids.__getitem__, words), np.int32),
        -np.log(np.maximum(chances, 1e-30)),
        sizes,
        _phone_ids(pronunciations, sizes, ids, has_positions, phone_table),
    )
    numbers = disambiguation_numbers(pronunciations, may_be_prefixes=not has_positions)
    silence = 0 if lexicon.style == "pieces" else ids.get(_optional_silence(folder, ids), 0)
    marks = [f"#{number}" for number in range(max(numbers) + 1 + bool(silence))]
    ids = with_symbols(ids, marks)
    marked = paths.followed_by(np.array([0, *(ids[mark] for mark in marks[1:])], np.int32)[numbers])
    write_lexicon_fst(folder / "L.fst", paths, silence)
    write_lexicon_fst(folder / "L_disambig.fst", marked, silence, ids[marks[-1]], (ids["#0"], word_ids["#0"]))
    if lexicon.style == "pieces" or (phone_table and phone_table.name == "tokens.txt"):
        write_ids(folder / "tokens.txt", ids)
        _write_rows(folder / "lexicon_disambig.txt", strings(words), _spelled(marked, strings(_by_id(ids))))
    else:
        write_ids(folder / "phones.txt", ids)
        _write_phone_list(folder, "disambig", [each for each in ids if re.fullmatch(r"#\d+", each)], ids)
        _write_align_lexicons(folder, words, paths, silence, _by_id(ids))


def _write_align_lexicons(
    folder: Path, words: list[str], paths: Paths, silence: int, names: list[str]
) -> None:
    if silence:
        words = ["<eps>", *words]
        paths = paths._replace(
            words=np.insert(paths.words, 0, 0),
            sizes=np.insert(paths.sizes, 0, 1),
            phones=np.insert(paths.phones, 0, silence),
        )
    for suffix, heads, phones in (
        ("txt", strings(words), strings(names)),
        ("int", integers(paths.words), integers(np.arange(len(names)))),
    ):
        _write_rows(
            folder / "phones" / f"align_lexicon.{suffix}", heads, b" ", heads, _spelled(paths, phones)
        )


def _by_id(ids: Mapping[str, int]) -> list[str]:
    names = {number: symbol for symbol, number in ids.items()}
    return [names.get(number, "") for number in range(max(names) + 1)]


def _spelled(paths: Paths, names: Cells) -> Cells:
    return join(join(b" ", names).take(paths.phones)).grouped(offsets_of(paths.sizes))


def _write_rows(path: Path, *columns: Cells | bytes) -> None:
    with replacing(path) as file:
        file.write(join(*columns, b"\n").data.data)


def _phone_ids(
    pronunciations: list[Phones],
    sizes: NDArray[np.intp],
    ids: Mapping[str, int],
    has_positions: bool,
    source: Path | None,
) -> NDArray[np.int32]:
    numbers: dict[str, int] = defaultdict(count().__next__)
    bare = np.fromiter(map(numbers.__getitem__, chain.from_iterable(pronunciations)), np.int32)
    marks = ("_I", "_B", "_E", "_S") if has_positions else ("",) * 4
    position, ends = np.zeros(len(bare), np.int8), np.cumsum(sizes)
    position[ends - sizes] += 1
    position[ends - 1] += 2
    table = np.array([[ids.get(phone + mark, -1) for mark in marks] for phone in numbers], np.int32)
    found = table[bare, position]
    if found[at := found.argmin()] < 0:
        phone = list(numbers)[bare[at]] + marks[position[at]]
        raise LatticeIEError(f"{source or 'The list of phones'}: lacks the lexicon's phone {phone!r}.")
    return found


def lexicon_fillers(lexicon: Lexicon) -> dict[str, None]:
    """Its silences, noises and unknown words, in order."""
    odd = (word for word in lexicon.pronunciations if not word.isalpha() or len(word) == len("sil"))
    return dict.fromkeys(word for word in odd if not word.endswith(("'s", "'S")) and is_filler(word))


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
    entries = lexicon.pronunciations
    fillers = lexicon_fillers(lexicon)
    of_fillers = dict.fromkeys(phone for word in fillers for phones in entries[word] for phone in phones)
    said = chain.from_iterable(each for word, each in entries.items() if word not in fillers)
    of_words = set(chain.from_iterable(said))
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
