"""`vocab pronounce` and `vocab train-pronouncer`."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import lattice_ie
from lattice_ie.cli.console import Console, printable
from lattice_ie.cli.options import add_command, add_output
from lattice_ie.errors import LatticeIEError

_LEXICON_HELP = "a Kaldi, icefall or Sphinx lexicon, or CMUdict"


def add_parsers(commands: Any) -> None:
    pronounce = add_command(commands, "pronounce", "give the pronunciations of words")
    pronounce.add_argument("words", nargs="*", metavar="WORD", help="default: the lines of standard input")
    source = pronounce.add_mutually_exclusive_group()
    source.add_argument("--lexicon", metavar="FILE", help=f"{_LEXICON_HELP} (default: built-in English)")
    source.add_argument("--pronouncer", metavar="FILE", help="what train-pronouncer wrote")
    pronounce.add_argument("-n", "--n", type=int, default=1, help="how many for each word (default: 1)")
    add_output(pronounce)
    pronounce.set_defaults(run=_pronounce)

    train = add_command(commands, "train-pronouncer", "learn to pronounce new words from a lexicon")
    train.add_argument("lexicon", metavar="LEXICON", help=_LEXICON_HELP)
    train.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
    train.add_argument("--fst", type=Path, metavar="FILE", help="write an OpenFst transducer too")
    train.set_defaults(run=_train)


def _pronounce(call: Namespace, console: Console) -> int:
    from lattice_ie.cli.results import guard_inputs, write_results

    guard_inputs(call.output, [call.lexicon, call.pronouncer])
    lines = list(map(os.fsencode, call.words)) or sys.stdin.buffer.read().splitlines()
    try:
        words = [word for line in lines if (word := line.decode("utf-8-sig").strip())]
    except UnicodeDecodeError as error:
        raise LatticeIEError(f"The word {error.object[:60]!r} is not UTF-8 text.") from None
    if not words:
        raise LatticeIEError("There are no words to pronounce.")
    results = lattice_ie.pronounce(words, lexicon=call.lexicon, pronouncer=call.pronouncer, n=call.n)
    failed = [result.word for result in results if not result.pronunciations]
    for word in failed:
        console.say(
            f"{word[:60]!r} has no pronunciation: the lexicon cannot sound its letters, or it is too long"
        )
    said = (result for result in results if result.pronunciations)
    return write_results(said, _table, call, console) or int(bool(failed))


def _train(call: Namespace, console: Console) -> int:
    from lattice_ie.cli.results import guard_inputs
    from lattice_ie.files import together

    for output in (call.output, call.fst):
        guard_inputs(output, [call.lexicon])
    if call.fst and call.fst.resolve() == call.output.resolve():
        raise LatticeIEError("-o and --fst name the same file.")
    pronouncer = lattice_ie.train_pronouncer(call.lexicon)
    with together(call.output, call.fst):
        pronouncer.save(call.output)
        if call.fst:
            pronouncer.save_fst(call.fst)
    console.say(f"wrote {call.output}" + f" and {call.fst}" * bool(call.fst))
    return 0


def _table(results: Iterable[Any]) -> Iterator[str]:
    for result in results:
        for each in result.pronunciations:
            yield printable(f"{result.word:<24} {each.probability:.4f}  {' '.join(each.phones)}")
