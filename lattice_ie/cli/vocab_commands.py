"""`vocab add` and `vocab refresh`."""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable
from typing import Any

import lattice_ie
from lattice_ie.cli.console import Console
from lattice_ie.cli.options import add_command

_SHARED = ("lexicon", "words", "lm", "phones", "lang", "language", "pronunciations", "weight")


def add_parsers(commands: Any) -> None:
    add = add_command(commands, "add", "add the new words of metadata or a word list to a recogniser's files")
    add.add_argument(
        "inputs", nargs="+", metavar="METADATA", help="JSON Lines, CSV, plain text, or a word or name a line"
    )
    add.add_argument(
        "--weight", type=float, default=1.0, metavar="X", help="multiplies the words' counts (default: 1)"
    )
    _add_recogniser(add)
    add.set_defaults(run=_add)

    refresh = add_command(commands, "refresh", "swap a vocabulary's least likely words for those in the news")
    refresh.add_argument("inputs", nargs="+", metavar="TEXT", help="today's texts")
    for option, meaning in (
        ("--recent", "the texts of the last weeks (default: today's)"),
        ("--held-out", "texts on which to measure the OOV rate and perplexity"),
    ):
        refresh.add_argument(option, nargs="+", action="extend", default=[], metavar="TEXT", help=meaning)
    for option, default, texts in (("--min-today", 2, "today's"), ("--min-recent", 5, "the recent")):
        meaning = f"the count that a word needs in {texts} texts (default: {default})"
        refresh.add_argument(option, type=int, default=default, metavar="N", help=meaning)
    refresh.add_argument(
        "--weight", type=float, metavar="X", help="of the texts' model in the mixture (default: fitted)"
    )
    _add_recogniser(refresh)
    refresh.set_defaults(run=_refresh)


def _add_recogniser(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the recogniser", "A file that is named wins over that in --lang.")
    group.add_argument(
        "--lang", metavar="DIR", help="a Kaldi or icefall lang or dict folder, or an earlier -o"
    )
    group.add_argument("--lexicon", metavar="FILE", help="a Kaldi, icefall or Sphinx lexicon")
    group.add_argument("--words", metavar="FILE", help="words.txt")
    group.add_argument("--lm", metavar="FILE", help="an ARPA file")
    group.add_argument("--phones", metavar="FILE", help="the acoustic model's phones.txt or tokens.txt")
    parser.add_argument("--language", default="en", metavar="CODE", help="of the texts (default: en)")
    parser.add_argument(
        "--pronunciations", type=int, default=2, metavar="N", help="the most for a new word (default: 2)"
    )
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="the folder for the new files")


def _add(call: Namespace, console: Console) -> int:
    reports = lattice_ie.add_words(
        call.inputs, call.output, **{name: getattr(call, name) for name in _SHARED}
    )
    _print(reports)
    tally = Counter(report.status for report in reports)
    console.say(
        f"wrote {call.output}: {tally['added']} added, {tally['known']} known, {tally['skipped']} skipped"
    )
    return 0


def _refresh(call: Namespace, console: Console) -> int:
    names = (*_SHARED, "recent", "held_out", "min_today", "min_recent")
    report = lattice_ie.refresh_vocabulary(
        call.inputs, call.output, **{name: getattr(call, name) for name in names}
    )
    _print([report])
    console.say(f"wrote {call.output}: {len(report.added)} added, {len(report.removed)} removed")
    if not call.held_out:
        console.say("give --held-out to measure the OOV rate and perplexity")
    return 0


def _print(reports: Iterable[Any]) -> None:
    import msgspec

    sys.stdout.buffer.writelines(msgspec.json.encode(report) + b"\n" for report in reports)
    sys.stdout.buffer.flush()
