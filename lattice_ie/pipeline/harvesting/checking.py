"""Finding each recording's captions, and the words that agree with them."""

from collections import defaultdict
from pathlib import Path

from lattice_ie.errors import InputError, LatticeIEError
from lattice_ie.formats.captions import SUFFIXES, read_caption_words
from lattice_ie.formats.writing.labels import token
from lattice_ie.lattice.vocabulary import Vocabulary
from lattice_ie.pipeline.harvesting.heard import Heard
from lattice_ie.scoring.agreement import Captions
from lattice_ie.scoring.references import read_references
from lattice_ie.text.renditions import as_spoken
from lattice_ie.text.spoken import spoken_words


class Checker:
    def __init__(self, path: Path, language: str) -> None:
        if not path.exists():
            raise LatticeIEError(f"{path}: no such file or folder.")
        self._path, self._language = path, language
        self._vocabulary = Vocabulary()
        is_table = (path / "text").is_file() or (path.is_file() and _is_named_as_table(path))
        self._table = read_references(path, self._vocabulary) if is_table else {}
        self._files = _files_by_name(path) if path.is_dir() and not is_table else {}
        self._for_all = None
        if path.is_file() and not is_table:
            self._for_all = Captions(read_caption_words(path, language))

    def agreements(self, recording: str, utterances: list[Heard]) -> list[list[int | None]]:
        """For each word, the number of the run that it shares with the captions, if it is in one."""
        texts = [word.text for each in utterances for word in each.words]
        spoken = as_spoken(texts, self._language)
        run_of_part: list[int | None] = [None] * len(spoken)
        captions = self._for_all or self._captions(recording, [each.header.id for each in utterances])
        for number, run in enumerate(captions.agreeing([part.text for part in spoken])):
            run_of_part[run.start : run.stop] = [number] * len(run)
        run_of_word: dict[int, int | None] = {}
        for part, found in zip(spoken, run_of_part, strict=True):  # "1999" agrees if all its parts do.
            run_of_word[part.token] = found if run_of_word.get(part.token, found) == found else None
        runs = map(run_of_word.get, range(len(texts)))
        return [[next(runs) for _ in each.words] for each in utterances]

    def _captions(self, recording: str, utterances: list[str]) -> Captions:
        for names in ([recording], utterances):
            if rows := [self._table[name] for name in names if name in self._table]:
                keys = self._vocabulary.keys
                text = " ".join(keys[key] for row in rows for key in row.tolist())
                return Captions(spoken_words(text, self._language))
            if files := [file for name in names for file in self._files.get(token(name), ())]:
                return Captions([word for file in files for word in self._words_of(file)])
        raise InputError(str(self._path), f"has no captions for {recording}.")

    def _words_of(self, file: Path) -> list[str]:
        try:
            return read_caption_words(file, self._language)
        except LatticeIEError as error:  # One recording fails, and the rest go on.
            raise InputError(str(file), str(error).removeprefix(f"{file}: ")) from None


def _is_named_as_table(path: Path) -> bool:
    return path.name == "text" or path.suffix.lower() in (".text", ".jsonl")


def _files_by_name(folder: Path) -> dict[str, list[Path]]:
    """`news.en.srt` serves `news`, unless there is a `news.srt`."""
    named, with_language = defaultdict(list), defaultdict(list)
    for file in sorted(folder.rglob("*")):
        if file.suffix.lower() in SUFFIXES and file.is_file():
            named[token(file.stem)].append(file)
            with_language[token(Path(file.stem).stem)].append(file)
    return with_language | named
