"""What each command does: call the library, and write what it gives."""

import os
import sys
from argparse import Namespace
from pathlib import Path

import lattice_ie
from lattice_ie.cli import tables
from lattice_ie.cli.console import Console
from lattice_ie.cli.results import exit_status, guard_inputs, reading_options, write_results
from lattice_ie.errors import LatticeIEError

_TOOL_OPTIONS = ("to", "grammar", "language", "entities", "beam", "posterior", "density", "n")


def info(call: Namespace, console: Console) -> int:
    guard_inputs(call.output, call.inputs)
    options = reading_options(call, console)
    if call.summary:
        summary = lattice_ie.summarize(call.inputs, **options)
        return write_results([summary] if summary.lattices else [], tables.summary_table, call, console)
    return write_results(lattice_ie.lattice_info(call.inputs, **options), tables.info_table, call, console)


def rewrite(call: Namespace, console: Console) -> int:
    guard_inputs(Path(call.output), [call.grammar], takes_folder=True)
    tool = getattr(lattice_ie, "consensus" if call.command == "ctm" else call.command)
    own = {name: getattr(call, name) for name in _TOOL_OPTIONS if name in call}
    return exit_status(tool(call.inputs, call.output, **own, **reading_options(call, console)), console)


def draw(call: Namespace, console: Console) -> int:
    output = call.output or "-"
    guard_inputs(Path(output), [*call.inputs, call.grammar], takes_folder=True)
    options = {name: getattr(call, name) for name in ("grammar", "language", "min_posterior", "utterance")}
    drawings = lattice_ie.draw(call.inputs, **options, **reading_options(call, console))
    return exit_status(lattice_ie.save_drawings(drawings, output, on_failure=console.fail), console)


def compile_(call: Namespace, console: Console) -> int:
    guard_inputs(call.output, [call.source, call.words])
    grammar = lattice_ie.compile_grammar(
        call.source, words=call.words, labels=call.labels, language=call.language
    )
    grammar.save(call.output)
    shown = ", ".join(grammar.types[:10]) + (", ..." if len(grammar.types) > 10 else "")
    console.say(f"wrote {call.output} (types: {shown})")
    return 0


def apply(call: Namespace, console: Console) -> int:
    guard_inputs(call.output, [call.grammar])
    lines = list(map(os.fsencode, call.sentences)) or sys.stdin.buffer.read().splitlines()
    try:
        sentences = [line.decode("utf-8-sig") for line in lines]
    except UnicodeDecodeError as error:
        raise LatticeIEError(f"The sentence {error.object[:60]!r} is not UTF-8 text.") from None
    results = lattice_ie.apply_grammar(call.grammar, sentences, all_candidates=call.all)
    return write_results(results, tables.extraction_table, call, console)


def test(call: Namespace, console: Console) -> int:
    cases = lattice_ie.check_grammar(call.grammar, call.cases)
    failed = [case for case in cases if not case.passed]
    report = [line for case in failed for line in tables.case_report(case)]
    report.append(f"{len(cases) - len(failed)} of {len(cases)} cases pass\n")
    sys.stdout.buffer.write("\n".join(report).encode(errors="backslashreplace"))
    return 1 if failed else 0


COMMANDS = {
    "info": info,
    **dict.fromkeys(["convert", "prune", "rescore", "nbest", "consensus", "ctm"], rewrite),
    "draw": draw,
    "compile": compile_,
    "apply": apply,
    "test": test,
}
