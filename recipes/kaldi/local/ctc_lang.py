"""Make a lang folder, less G.fst, whose phones are a CTC model's tokens."""

import argparse
import sys
from pathlib import Path

from ctc_tokens import read_labels

from lattice_ie.errors import LatticeIEError
from lattice_ie.lm.ngrams import BEGIN, END
from lattice_ie.pipeline.language_models import open_model
from lattice_ie.vocabulary.kaldi_lang import with_symbols, write_ids, write_lang
from lattice_ie.vocabulary.lexicon import read_lexicon
from lattice_ie.vocabulary.output_folder import write_lines
from lattice_ie.vocabulary.spelling import spelled_lexicon


def make_lang(tokens: Path, lm: str, folder: Path, lexicon: Path | None) -> None:
    table, model = read_labels(tokens), open_model(lm)
    entries = (
        read_lexicon(lexicon) if lexicon else spelled_lexicon([*model.words, *model.members], table.labels)
    )
    said = entries.pronunciations
    word_ids = with_symbols({}, ["<eps>", *said, "#0", BEGIN, END])
    write_ids(folder / "words.txt", word_ids)
    write_ids(folder / "phones.txt", {"<eps>": 0} | table.labels)
    write_lines(folder / "lexicon.txt", (" ".join([word, *each]) for word in said for each in said[word]))
    write_lang(folder, entries, {}, word_ids, folder / "phones.txt")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tokens", type=Path)
    parser.add_argument("lm")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--lexicon", type=Path, help="without one, the words of the LM are spelled out")
    try:
        make_lang(**vars(parser.parse_args()))
    except LatticeIEError as error:
        sys.exit(str(error))
