"""`grammar compile`, `apply` and `test`."""

import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import lattice_ie
from lattice_ie.cli.console import Console
from lattice_ie.cli.options import GRAMMAR_HELP, add_all, add_command, add_output
from lattice_ie.errors import LatticeIEError


def add_parsers(grammar: Any) -> None:
    compile_ = add_command(grammar, "compile", "compile a grammar, for any recogniser")
    compile_.add_argument("source", metavar="SOURCE", help=GRAMMAR_HELP)
    compile_.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
    compile_.add_argument(
        "--words", metavar="FILE", help="a words.txt: report the entries that it lacks; spell an FST's labels"
    )
    compile_.add_argument("--labels", choices=["bytes", "words"], help="of an FST with no symbol table")
    compile_.add_argument("--language", metavar="CODE", help="of the labels to take from a thesaurus")
    compile_.set_defaults(run=_compile)

    apply = add_command(grammar, "apply", "try a grammar on sentences")
    apply.add_argument(
        "grammar", metavar="GRAMMAR", help=f"{GRAMMAR_HELP}; or a language, for the built-in one"
    )
    sentences = apply.add_argument(
        "sentences", nargs="+", default=[], metavar="SENTENCE", help="default: the lines of standard input"
    )
    sentences.required = False  # With nargs="*", argparse would not take them after an option.
    add_all(apply)
    add_output(apply)
    apply.set_defaults(run=_apply)

    test = add_command(grammar, "test", "check a grammar against one-line cases")
    test.add_argument("grammar", metavar="GRAMMAR", help=GRAMMAR_HELP)
    test.add_argument(
        "cases",
        nargs="+",
        metavar="CASES",
        help="lines of sentence<TAB>type<TAB>words[<TAB>value] or sentence<TAB>-",
    )
    test.set_defaults(run=_test)


def _compile(call: Namespace, console: Console) -> int:
    from lattice_ie.cli.results import guard_inputs

    guard_inputs(call.output, [call.source, call.words])
    grammar = lattice_ie.compile_grammar(
        call.source, words=call.words, labels=call.labels, language=call.language
    )
    grammar.save(call.output)
    shown = ", ".join(grammar.types[:10]) + (", ..." if len(grammar.types) > 10 else "")
    console.say(f"wrote {call.output} (types: {shown})")
    return 0


def _apply(call: Namespace, console: Console) -> int:
    from lattice_ie.cli import tables
    from lattice_ie.cli.results import guard_inputs, write_results

    guard_inputs(call.output, [call.grammar])
    lines = list(map(os.fsencode, call.sentences)) or sys.stdin.buffer.read().splitlines()
    try:
        sentences = [line.decode("utf-8-sig") for line in lines]
    except UnicodeDecodeError as error:
        raise LatticeIEError(f"The sentence {error.object[:60]!r} is not UTF-8 text.") from None
    results = lattice_ie.apply_grammar(call.grammar, sentences, all_candidates=call.all)
    return write_results(results, tables.extraction_table, call, console)


def _test(call: Namespace, console: Console) -> int:
    from lattice_ie.cli import tables

    cases = lattice_ie.check_grammar(call.grammar, call.cases)
    failed = [case for case in cases if not case.passed]
    report = [line for case in failed for line in tables.case_report(case)]
    report.append(f"{len(cases) - len(failed)} of {len(cases)} cases pass\n")
    sys.stdout.buffer.write("\n".join(report).encode(errors="backslashreplace"))
    return 1 if failed else 0
