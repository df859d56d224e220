"""The commands and their options."""

import argparse
from pathlib import Path
from typing import Any

_GRAMMAR_HELP = "a compiled grammar, a Python module, a FAR or FST, or a TSV of type, words and value"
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

    extract = _command(commands, "extract", "find the entities and topics of each utterance")
    extract.add_argument("--grammar", metavar="G", help=f"replaces the built-in entities: {_GRAMMAR_HELP}")
    extract.add_argument("--topic-grammar", metavar="G", help="the same, with topics for types")
    _add_all(extract)
    extract.add_argument(
        "--threshold",
        type=float,
        default=0.5,
        metavar="P",
        help="the lowest posterior to accept (default: 0.5)",
    )
    extract.add_argument(
        "--supports",
        type=int,
        default=0,
        metavar="N",
        help="give each entity's N best supporting transcripts",
    )
    extract.add_argument(
        "--prune",
        type=float,
        default=0.0,
        metavar="P",
        help="first drop arcs of posterior under P (default: 0)",
    )
    _add_reading(extract)
    _add_output(extract)

    _add_lattice_commands(_group(commands, "lattice", "describe, convert, prune and decode lattices"))

    wer = _command(_group(commands, "score", "measure against references"), "wer", "word error rates")
    wer.add_argument(
        "--reference",
        "--ref",
        metavar="FILE",
        help='a Kaldi text file, or JSON Lines of {"id", "text"} (default: the text of --data)',
    )
    wer.add_argument("--by-utterance", action="store_true", help="list each utterance's errors too")
    _add_reading(wer)
    _add_output(wer)

    grammar = _group(commands, "grammar", "compile a grammar and try it out")
    compile_ = _command(grammar, "compile", "compile a grammar, for any recogniser")
    compile_.add_argument("source", metavar="SOURCE", help=_GRAMMAR_HELP)
    compile_.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
    compile_.add_argument(
        "--words", metavar="FILE", help="a words.txt: report the entries that it lacks; spell an FST's labels"
    )
    compile_.add_argument("--labels", choices=["bytes", "words"], help="of an FST with no symbol table")

    apply = _command(grammar, "apply", "try a grammar on sentences")
    apply.add_argument(
        "grammar", metavar="GRAMMAR", help=f"{_GRAMMAR_HELP}; or a language, for the built-in one"
    )
    apply.add_argument(
        "sentences", nargs="*", metavar="SENTENCE", help="default: the lines of standard input"
    )
    _add_all(apply)
    _add_output(apply)

    test = _command(grammar, "test", "check a grammar against one-line cases")
    test.add_argument("grammar", metavar="GRAMMAR", help=_GRAMMAR_HELP)
    test.add_argument(
        "cases",
        nargs="+",
        metavar="CASES",
        help="lines of sentence<TAB>type<TAB>words[<TAB>value] or sentence<TAB>-",
    )
    return parser


def _add_lattice_commands(lattice: Any) -> None:
    info = _command(lattice, "info", "describe each lattice")
    info.add_argument(
        "--summary", action="store_true", help="describe them all together, and how they were read"
    )
    _add_reading(info)
    _add_output(info)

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

    nbest = _writing_command(lattice, "nbest", "list the best distinct word strings")
    nbest.add_argument("-n", "--n", type=int, default=10, help="how many (default: 10)")

    _writing_command(lattice, "consensus", "make confusion networks, whose best paths have the least risk")
    _writing_command(lattice, "ctm", "write the transcripts of least risk, with confidences", to="ctm")

    draw = _command(lattice, "draw", "draw lattices as SVG")
    draw.add_argument("--grammar", metavar="G", help=f"replaces the built-in entities: {_GRAMMAR_HELP}")
    draw.add_argument(
        "--min-posterior", type=float, default=0.02, metavar="P", help="of what is drawn (default: 0.02)"
    )
    draw.add_argument("--utterance", metavar="ID", help="draw only this one")
    draw.add_argument("--to", choices=["svg"], help=argparse.SUPPRESS)
    _add_reading(draw)
    draw.add_argument("-o", "--output", metavar="PATH", help="a file for one picture, a folder for several")


def _writing_command(
    commands: Any, name: str, summary: str, to: str | None = None
) -> argparse.ArgumentParser:
    parser = _command(commands, name, summary)
    parser.add_argument(
        "--to", default=to, metavar="FORMAT", help=f"{_FORMATS} (default: {to or 'that of the input'})"
    )
    parser.add_argument(
        "--grammar", metavar="G", help="replaces the built-in entities, where any are written"
    )
    _add_reading(parser)
    parser.add_argument(
        "-o",
        "--output",
        default="-",
        metavar="PATH",
        help="a file, a folder/ or ark:FILE (default: standard output)",
    )
    return parser


def _group(commands: Any, name: str, summary: str) -> Any:
    return commands.add_parser(name, help=summary).add_subparsers(required=True, metavar="COMMAND")


def _command(commands: Any, name: str, summary: str) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(
        name, help=summary, description=f"{summary[0].upper() + summary[1:]}.", allow_abbrev=False
    )
    parser.set_defaults(command=name)
    return parser


def _add_all(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--all", action="store_true", help="list every candidate down to a posterior of 0.0001"
    )


def _add_reading(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", metavar="INPUT", help="a file, a folder, ark:FILE, scp:FILE, or - for a pipe"
    )
    group = parser.add_argument_group("reading", "By default these follow the file and the files beside it.")
    group.add_argument("--from", dest="input_format", metavar="FORMAT", help="the inputs' format")
    group.add_argument("--words", metavar="FILE", help="the words.txt of lattices that hold word ids")
    group.add_argument(
        "--data",
        metavar="DIR",
        help="a Kaldi data folder, Lhotse manifests or RTTM: recordings, offsets, speakers",
    )
    group.add_argument("--acoustic-scale", type=float, metavar="X")
    group.add_argument("--lm-scale", type=float, metavar="X")
    group.add_argument("--word-penalty", type=float, metavar="X", help="replaces an SLF header's wdpenalty")
    group.add_argument("--frame-shift", type=float, metavar="SECONDS")
    group.add_argument("--transition-model", metavar="FILE", help="the final.mdl that aligns words")
    group.add_argument("--word-boundary", metavar="FILE", help="its word_boundary.int")
    group.add_argument("--tokens", metavar="FILE", help="the tokens.txt that aligns a CTC model's words")
    group.add_argument(
        "--allow-commands", action="store_true", help="run the commands in ark: and scp: inputs"
    )
    parser.add_argument("--language", default="en", metavar="CODE", help="of the speech (default: en)")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="threads to use (default: 1)")


def _add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=["jsonl", "table"], default="jsonl", help="(default: jsonl)")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="(default: standard output)")
