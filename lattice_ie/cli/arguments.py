"""The commands and their options."""

import argparse
from pathlib import Path
from typing import Any

from lattice_ie.cli import (
    alert_command,
    decode_command,
    entity_commands,
    export_command,
    harvest_command,
    index_commands,
    keyword_commands,
    lm_commands,
    pronounce_commands,
    score_commands,
    serve_command,
    speaker_score_command,
    topic_commands,
    topic_score_commands,
    track_command,
    vocab_commands,
)
from lattice_ie.cli.options import GRAMMAR_HELP, add_all, add_command, add_group, add_output, add_reading

_FORMATS = (
    "kaldi, kaldi-text, slf, openfst, openfst-text, openfst-archive, openfst-archive-text, k2, k2-torch, "
    "ctm, lhotse, sausages, text or jsonl"
)


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any) -> None:
        from importlib.metadata import version

        print("lattice-ie", version("lattice-ie"))
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lattice-ie",
        description="Timed entities and topics, with exact posteriors, from word lattices.",
        epilog="Exit 0: all done. 1: some utterances failed, and the rest were written. 2: a wrong call, or "
        "nothing could be read.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    track_command.add_parsers(commands)
    training = add_group(commands, "train", "train a model")
    entity_commands.add_parsers(commands, training)
    topic_commands.add_parsers(commands, training)
    export_command.add_parsers(index_commands.add_parsers(commands))
    serve_command.add_parsers(commands)
    alert_command.add_parsers(commands)
    _add_lattice_commands(add_group(commands, "lattice", "describe, convert, prune and decode lattices"))

    score = add_group(commands, "score", "measure against references")
    score_commands.add_parsers(score)
    topic_score_commands.add_parsers(score)
    speaker_score_command.add_parsers(score)
    keyword_commands.add_parsers(commands, score)
    lm_commands.add_parsers(add_group(commands, "lm", "train and use n-gram language models"))
    vocab = add_group(commands, "vocab", "add words to a recogniser, and pronounce them")
    vocab_commands.add_parsers(vocab)
    pronounce_commands.add_parsers(vocab)
    decode_command.add_parsers(commands)
    harvest_command.add_parsers(commands)

    grammar = add_group(commands, "grammar", "compile a grammar and try it out")
    compile_ = add_command(grammar, "compile", "compile a grammar, for any recogniser")
    compile_.add_argument("source", metavar="SOURCE", help=GRAMMAR_HELP)
    compile_.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
    compile_.add_argument(
        "--words", metavar="FILE", help="a words.txt: report the entries that it lacks; spell an FST's labels"
    )
    compile_.add_argument("--labels", choices=["bytes", "words"], help="of an FST with no symbol table")
    compile_.add_argument("--language", metavar="CODE", help="of the labels to take from a thesaurus")

    apply = add_command(grammar, "apply", "try a grammar on sentences")
    apply.add_argument(
        "grammar", metavar="GRAMMAR", help=f"{GRAMMAR_HELP}; or a language, for the built-in one"
    )
    apply.add_argument(
        "sentences", nargs="*", metavar="SENTENCE", help="default: the lines of standard input"
    )
    add_all(apply)
    add_output(apply)

    test = add_command(grammar, "test", "check a grammar against one-line cases")
    test.add_argument("grammar", metavar="GRAMMAR", help=GRAMMAR_HELP)
    test.add_argument(
        "cases",
        nargs="+",
        metavar="CASES",
        help="lines of sentence<TAB>type<TAB>words[<TAB>value] or sentence<TAB>-",
    )
    return parser


def _add_lattice_commands(lattice: Any) -> None:
    info = add_command(lattice, "info", "describe each lattice")
    info.add_argument(
        "--summary", action="store_true", help="describe them all together, and how they were read"
    )
    add_reading(info)
    add_output(info)

    convert = _writing_command(lattice, "convert", "write lattices in another format")
    convert.add_argument("--entities", action="store_true", help="write FSTs from words to tagged entities")

    prune = _writing_command(lattice, "prune", "drop unlikely arcs")
    prune.add_argument(
        "--beam", type=float, metavar="B", help="as in Kaldi (default: 10, if no other test is given)"
    )
    prune.add_argument("--posterior", type=float, metavar="P", help="the lowest posterior of an arc")
    prune.add_argument(
        "--density", type=float, metavar="N", help="the most arcs for each word of the best path"
    )

    _writing_command(lattice, "rescore", "score lattices with another language model")

    nbest = _writing_command(lattice, "nbest", "list the best distinct word strings")
    nbest.add_argument("-n", "--n", type=int, default=10, help="how many (default: 10)")

    _writing_command(lattice, "consensus", "make confusion networks, whose best paths have the least risk")
    _writing_command(lattice, "ctm", "write the transcripts of least risk, with confidences", to="ctm")

    draw = add_command(lattice, "draw", "draw lattices as SVG")
    draw.add_argument("--grammar", metavar="G", help=f"replaces the built-in grammar: {GRAMMAR_HELP}")
    draw.add_argument(
        "--min-posterior", type=float, default=0.02, metavar="P", help="of what is drawn (default: 0.02)"
    )
    draw.add_argument("--utterance", metavar="ID", help="draw only this one")
    draw.add_argument("--to", choices=["svg"], help=argparse.SUPPRESS)
    add_reading(draw)
    draw.add_argument("-o", "--output", metavar="PATH", help="a file for one picture, a folder for several")


def _writing_command(
    commands: Any, name: str, summary: str, to: str | None = None
) -> argparse.ArgumentParser:
    parser = add_command(commands, name, summary)
    parser.add_argument(
        "--to", default=to, metavar="FORMAT", help=f"{_FORMATS} (default: {to or 'that of the input'})"
    )
    parser.add_argument("--grammar", metavar="G", help="replaces the built-in grammar, where any are written")
    add_reading(parser)
    parser.add_argument(
        "-o",
        "--output",
        default="-",
        metavar="PATH",
        help="a file, a folder/ or ark:FILE (default: standard output)",
    )
    return parser
