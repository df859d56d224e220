"""prepare_clips.py CLIPS DATA [LANGUAGE]: make a Kaldi data folder of what CLIPS/transcripts.tsv lists.

Its columns are `file`, and perhaps `speaker` and `spoken_text` or `text`. A file's stem is its id.
"""

import sys
from collections import defaultdict
from pathlib import Path

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import replacing
from lattice_ie.formats.cells import typed_text
from lattice_ie.formats.named_rows import named_rows
from lattice_ie.text.spoken import spoken_words


def read_tables(listing: Path, language: str) -> dict[str, dict[str, str]]:
    tables: dict[str, dict[str, str]] = {"wav.scp": {}, "utt2spk": {}, "text": {}}
    rows = named_rows(listing, typed_text(listing), lambda name: name == "file")
    if not rows:
        raise LatticeIEError(f"{listing}: needs a header with the column `file`, and a row for each clip.")
    for number, cells in rows:
        row = {name.strip().lower(): str(value).strip() for name, value in cells}
        if not row.get("file"):
            raise LatticeIEError(f"{listing}: line {number} names no file.")
        audio = (listing.parent / row["file"]).absolute()
        name = "_".join(audio.stem.split())
        if not audio.is_file():
            raise LatticeIEError(f"{listing}: lists {audio}, which is not there.")
        if name in tables["wav.scp"]:
            raise LatticeIEError(f"{listing}: two files have the id {name}.")
        tables["wav.scp"][name] = str(audio)
        tables["utt2spk"][name] = "_".join(row.get("speaker", "").split()) or name
        if text := row.get("spoken_text") or row.get("text"):
            tables["text"][name] = " ".join(spoken_words(text, row.get("language") or language))
    spoken_by = defaultdict(list)
    for name, speaker in sorted(tables["utt2spk"].items()):
        spoken_by[speaker].append(name)
    return tables | {"spk2utt": {speaker: " ".join(names) for speaker, names in spoken_by.items()}}


def main(clips: Path, data: Path, language: str = "en") -> None:
    tables = read_tables(clips / "transcripts.tsv", language)
    data.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        with replacing(data / name) as file:
            file.writelines(f"{key} {value}\n".encode() for key, value in sorted(table.items()))


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    try:
        main(*map(Path, sys.argv[1:3]), *sys.argv[3:])
    except (LatticeIEError, OSError) as error:
        sys.exit(str(error))
