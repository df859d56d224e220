"""Make a lang folder for k2: tokens.txt, words.txt, the lexicon, and L_disambig and G as OpenFst's text."""

import argparse
import re
import sys
from pathlib import Path

import pywrapfst

from lattice_ie.audio.ctc.tokens import Tokens
from lattice_ie.errors import LatticeIEError
from lattice_ie.files import replacing
from lattice_ie.lm.fst import write_grammar_fst
from lattice_ie.lm.ngrams import BEGIN, END
from lattice_ie.pipeline.language_models import open_model
from lattice_ie.vocabulary.kaldi_lang import read_ids, with_symbols, write_ids, write_lang
from lattice_ie.vocabulary.output_folder import write_lines
from lattice_ie.vocabulary.recogniser import find_sources, read_recogniser
from lattice_ie.vocabulary.spelling import spelled_lexicon


def read_tokens(path: Path) -> dict[str, int]:
    """The blank first: k2 takes token 0 for it, but many Hugging Face models have theirs last."""
    ids = read_ids(path)
    names = [token for token in sorted(ids, key=ids.__getitem__) if not re.fullmatch(r"#\d+", token)]
    return {token: ids[token] for token in (names[Tokens(names, str(path)).blank], *names)}


def prepare(output: Path, lm: str, lang: Path | None, tokens: Path) -> None:
    recogniser = read_recogniser(find_sources(None, None, lm, None, lang), open_model)
    model, table = recogniser.model, output / "tokens.txt"
    lexicon = recogniser.lexicon if lang else spelled_lexicon(recogniser.parts["lm"], read_ids(tokens))
    word_ids = recogniser.word_ids or with_symbols({}, ["<eps>", *lexicon.pronunciations, "#0", BEGIN, END])
    word_ids = with_symbols(word_ids, ["#0"])
    output.mkdir(parents=True, exist_ok=True)
    write_ids(table, with_symbols({}, read_tokens(lang / "tokens.txt" if lang else tokens)))
    write_ids(output / "words.txt", word_ids)
    entries = lexicon.pronunciations.items()
    write_lines(
        output / "lexicon.txt", (" ".join([word, *each]) for word, listed in entries for each in listed)
    )
    write_lang(output, lexicon, {}, word_ids, table)
    write_grammar_fst(model, word_ids, output / "G.fst")
    for name in ("L_disambig.fst", "G.fst"):
        with replacing(output / f"{name}.txt") as file:
            file.write(pywrapfst.MutableFst.read(str(output / name)).connect().print().encode())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--lm", required=True)
    parser.add_argument("--tokens", type=Path, required=True)
    parser.add_argument("--lang", type=Path, help="without one, the model's words are spelled in --tokens")
    try:
        prepare(**vars(parser.parse_args()))
    except LatticeIEError as error:
        sys.exit(str(error))
