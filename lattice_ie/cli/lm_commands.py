"""`lm train`, `mix`, `prune`, `perplexity` and `export`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import lattice_ie
from lattice_ie.cli.options import add_command

_TEXT = "a sentence a line, JSON Lines with text, or a Kaldi text file"
_MODEL = "an ARPA file, or en for the embedded recogniser's"


def add_parsers(commands: Any) -> None:
    train = _parser(commands, "train", "train a modified Kneser-Ney model", "train_lm")
    train.add_argument("texts", nargs="+", metavar="TEXT", help=_TEXT)
    train.add_argument("--order", type=int, default=3, metavar="N", help="(default: 3)")
    train.add_argument(
        "--classes", action="store_true", help="map unknown words to classes, so that words can be added"
    )
    train.add_argument(
        "--min-counts", type=int, nargs="+", default=(), metavar="N", help="to keep a bigram, a trigram, ..."
    )

    mix = _parser(commands, "mix", "mix models into one", "mix_lms")
    mix.add_argument("models", nargs="+", metavar="LM", help=_MODEL)
    mix.add_argument("--held-out", nargs="+", metavar="TEXT", help="fit the weights on this")
    mix.add_argument("--weights", type=float, nargs="+", metavar="W")

    prune = _parser(commands, "prune", "cut a model down, as for a decoding graph", "prune_lm")
    prune.add_argument("lm", metavar="LM", help=_MODEL)
    prune.add_argument("--threshold", type=float, metavar="X", help="of entropy pruning, such as 1e-7")
    prune.add_argument("--order", type=int, metavar="N", help="drop the longer n-grams")

    measure = _parser(commands, "perplexity", "measure a model on text", "perplexity")
    measure.add_argument("lm", metavar="LM", help=_MODEL)
    measure.add_argument("texts", nargs="+", metavar="TEXT", help=_TEXT)
    measure.add_argument("--by-sentence", action="store_true", help="list each one's log10 probability too")

    export = _parser(commands, "export", "write a model as ARPA or as Kaldi's G.fst", "export_lm")
    export.add_argument("lm", metavar="LM", help=_MODEL)
    export.add_argument("--words", metavar="FILE", help="a words.txt: write an FST with its ids")

    for parser in (train, prune):
        parser.add_argument(
            "--vocab", dest="vocabulary", metavar="FILE", help="a word list, words.txt or lexicon"
        )
        parser.add_argument(
            "--vocab-size", dest="vocabulary_size", type=int, metavar="N", help="keep the commonest words"
        )
    for parser in (train, mix, measure):
        parser.add_argument("--normalize", action="store_true", help="turn written text into spoken words")
        parser.add_argument("--language", default="en", metavar="CODE", help="of the text (default: en)")
    for parser in (train, mix, prune, export):
        parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")


def _parser(commands: Any, name: str, summary: str, function: str) -> ArgumentParser:
    def run(call: Namespace, _console: object) -> int:
        import msgspec

        options = {
            key: value for key, value in vars(call).items() if key not in ("command", "run", "version")
        }
        if report := getattr(lattice_ie, function)(**options):
            sys.stdout.buffer.write(msgspec.json.encode(report) + b"\n")
        return 0

    parser = add_command(commands, name, summary)
    parser.set_defaults(run=run)
    return parser
