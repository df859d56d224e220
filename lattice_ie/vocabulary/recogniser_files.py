"""A recogniser's files, written again with a changed vocabulary."""

import logging
import shutil
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from lattice_ie.files import read_text
from lattice_ie.lm.arpa import write_arpa
from lattice_ie.lm.classes import CLASSES, members_path, write_members
from lattice_ie.lm.fst import write_grammar_fst
from lattice_ie.lm.model import LanguageModel
from lattice_ie.lm.ngrams import BEGIN, END
from lattice_ie.text.keys import without_variant
from lattice_ie.vocabulary import recogniser as names
from lattice_ie.vocabulary.kaldi_lang import lexicon_fillers, with_symbols, write_ids, write_lang
from lattice_ie.vocabulary.lexicon import Lexicon, Phones, Style, read_lexicon
from lattice_ie.vocabulary.model_edits import with_members_listed
from lattice_ie.vocabulary.output_folder import is_as_written, replacing_folder, write_lines
from lattice_ie.vocabulary.recogniser import Recogniser, base_of

_UNCHANGED = ("topo", "oov.*", "*silence*.txt", "extra_questions.txt", "silprob.txt", "bpe.model", "phones/*")
_FILE_NAMES = {
    "lexiconp": "lexiconp.txt",
    "lexiconp_silprob": "lexiconp_silprob.txt",
    "align_lexicon": "align_lexicon.txt",
    "sphinx": names.SPHINX_DICTIONARY,
}
_FIRST_PHONE = {"lexiconp": 2, "lexiconp_silprob": 5}

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Change:
    words: list[str]
    """Those that come in. The lexicon or the word table may have some of them already."""
    entries: dict[str, list[Phones]]
    """For the lexicon."""
    model: LanguageModel | None
    removed: list[str] = field(default_factory=list)
    """From the lexicon and the word table."""


def write_recogniser(
    recogniser: Recogniser, change: Change, output: Path, inputs: Iterable[Path]
) -> dict[str, int]:
    """Returns the word table."""
    sources = recogniser.sources
    copied = (
        [path for each in _UNCHANGED for path in sources.lang.glob(each) if path.is_file()]
        if sources.lang
        else []
    )
    lexicons = _lexicon_files(recogniser)
    named = (path for path in (sources.words, sources.lm, sources.phones) if path)
    with replacing_folder(output, [*inputs, *copied, *lexicons, *named]) as folder:
        for path in copied:
            assert sources.lang
            (folder / path.relative_to(sources.lang)).parent.mkdir(exist_ok=True)
            shutil.copyfile(path, folder / path.relative_to(sources.lang))
        word_ids = _word_table(recogniser, change)
        # The model's files are made by kernels and NumPy, which leave Python free for the lexicon's.
        with ThreadPoolExecutor() as pool:
            tasks = []
            if change.model:
                tasks.append(pool.submit(write_grammar_fst, change.model, word_ids, folder / "G.fst"))
                tasks.append(pool.submit(_write_models, folder, recogniser, change.model))
            write_ids(folder / "words.txt", word_ids)
            write_lines(folder / names.NEW_ENTRIES, _entry_lines("sphinx", change.entries))
            if recogniser.lexicon:
                _write_lexicons(folder, recogniser, change, lexicons, word_ids)
            for task in tasks:
                task.result()
    if sources.lang and (sources.lang / "tokens.txt").exists():
        _log.warning("icefall's L.pt and graphs must be built again from the new lexicon and words.txt")
        if any(word_ids[word] > word_ids["#0"] for word in change.words):
            _log.warning(
                "new ids follow that of #0, and icefall's graph scripts erase such words: in them, change "
                "`>= first_word_disambig_id` to `== first_word_disambig_id`"
            )
    return word_ids


def _word_table(recogniser: Recogniser, change: Change) -> dict[str, int]:
    if recogniser.word_ids:
        ids = dict(recogniser.word_ids)
        free = sorted(ids.pop(word) for word in change.removed if word in ids)
        return with_symbols(ids, [*change.words, "#0"], free)
    words = dict.fromkeys(chain(next(iter(recogniser.parts.values())), change.words))
    tokens = () if recogniser.lexicon else CLASSES
    for word in (*change.removed, *tokens, BEGIN, END):
        words.pop(word, None)
    return with_symbols({}, ["<eps>", *sorted(words), "#0", BEGIN, END])


def _lexicon_files(recogniser: Recogniser) -> dict[Path, Lexicon]:
    """A dict folder holds its lexicon in several styles, and Kaldi checks that they agree."""
    path, folder = recogniser.sources.lexicon, recogniser.sources.lang
    if not path or not recogniser.lexicon:
        return {}
    others = [folder / name for name in names.LEXICON_NAMES] if folder and path.parent == folder else []
    return {each: read_lexicon(each) for each in others if each != path and each.is_file()} | {
        path: recogniser.lexicon
    }


def _entry_lines(style: Style, entries: dict[str, list[Phones]]) -> list[str]:
    lexicon, lines = Lexicon(entries, style), []
    for word, each in entries.items():
        if style == "sphinx" and len(each) == 1:
            lines.append(f"{word} {' '.join(each[0])}")
        else:
            lines += lexicon.lines(word, each)
    return lines


def _write_lexicons(
    folder: Path,
    recogniser: Recogniser,
    change: Change,
    lexicons: dict[Path, Lexicon],
    word_ids: dict[str, int],
) -> None:
    sources, old, removed = recogniser.sources, recogniser.lexicon, set(change.removed)
    assert old and sources.lexicon
    lexicon = Lexicon(old.pronunciations | change.entries, old.style)
    for word in (*removed, "<eps>"):
        lexicon.pronunciations.pop(word, None)
    for path, each in lexicons.items():
        if path.parent.name == "phones":  # A lang folder has no other lexicon.
            write_lines(folder / "lexicon.txt", _entry_lines("kaldi", lexicon.pronunciations))
            continue
        lines = list(filter(str.strip, read_text(path).split("\n")))
        if removed:
            lines = [line for line in lines if without_variant(line.split(None, 1)[0]) not in removed]
        write_lines(
            folder / _FILE_NAMES.get(each.style, "lexicon.txt"),
            lines + _entry_lines(each.style, change.entries),
        )
    shutil.copyfile(base_of(sources.lexicon, names.BASE_LEXICON), folder / names.BASE_LEXICON)
    if old.style not in ("sphinx", "pieces"):
        # Sphinx takes silence and noises from its acoustic model.
        spoken = dict(lexicon.pronunciations)
        for word in lexicon_fillers(lexicon):
            del spoken[word]
        write_lines(folder / names.SPHINX_DICTIONARY, _entry_lines("sphinx", spoken))
    if old.style != "sphinx" or sources.phones or (sources.words and not is_as_written(sources.words)):
        write_lang(folder, lexicon, _probabilities(sources.lexicon, old), word_ids, sources.phones)


def _probabilities(path: Path, lexicon: Lexicon) -> dict[tuple[str, Phones], float]:
    if lexicon.style not in _FIRST_PHONE:
        return {}
    if lexicon.style == "lexiconp_silprob":
        _log.warning("L.fst gives silence a probability of 0.5 after every word, not that of the lexicon")
    rows = map(str.split, read_text(path).split("\n"))
    first = _FIRST_PHONE[lexicon.style]
    return {
        (row[0], tuple(row[first:])): float(row[1])
        for row in rows
        if row and row[0] in lexicon.pronunciations
    }


def _write_models(folder: Path, recogniser: Recogniser, model: LanguageModel) -> None:
    write_arpa(with_members_listed(model), folder / names.PLAIN_MODEL)
    if model.members:
        assert recogniser.model and recogniser.sources.lm
        base = folder / names.BASE_MODEL
        if model.automaton is recogniser.model.automaton and recogniser.sources.lm.is_file():
            shutil.copyfile(base_of(recogniser.sources.lm, names.BASE_MODEL), base)
        else:
            write_arpa(model.ngrams(), base)
        write_members(model.members, members_path(base))
