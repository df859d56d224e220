"""copy_data.py FROM TO: copy a data folder's tables as Kaldi wants them: sorted, in plain UTF-8 lines."""

import sys
from pathlib import Path

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import numbered_lines
from lattice_ie.vocabulary.output_folder import write_lines

TABLES = [
    "wav.scp",
    "feats.scp",
    "cmvn.scp",
    "segments",
    "utt2spk",
    "utt2dur",
    "spk2gender",
    "reco2file_and_channel",
    "text",
    "frame_shift",
    "rttm",
    "reference.jsonl",
]


def copy_tables(source: Path, target: Path) -> None:
    for name in TABLES:
        if (source / name).is_file():
            write_lines(target / name, sorted(line.strip() for _, line in numbered_lines(source / name)))


if __name__ == "__main__":
    try:
        copy_tables(*map(Path, sys.argv[1:]))
    except LatticeIEError as error:
        sys.exit(str(error))
