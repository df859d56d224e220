"""`extract`, `explain` and `train entities`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import lattice_ie
from lattice_ie.cli.console import Console, printable
from lattice_ie.cli.options import GRAMMAR_HELP, add_all, add_command, add_output, add_reading, add_scheduler

_MODEL_HELP = "from `train entities`, or a language for its built-in one"
_DECIDING = ("grammar", "model", "tagger", "language", "threshold", "prune")
_TRAINING = (
    "language",
    "base",
    "grammar",
    "vectors",
    "vocabulary",
    "vocabulary_size",
    "epochs",
    "new_decision",
    "tagger",
)


def add_parsers(commands: Any) -> None:
    extract = add_command(commands, "extract", "find the entities and topics of each utterance")
    add_extracting(extract, _MODEL_HELP)
    add_scheduler(extract)
    extract.set_defaults(run=_extract)

    explain = add_command(commands, "explain", "say why a name was or was not found")
    explain.add_argument("name", metavar="NAME", help="in quotes, if it has several words")
    explain.add_argument("--recording", metavar="ID", help="(default: each recording)")
    _add_deciding(explain, _MODEL_HELP)
    explain.set_defaults(run=_explain)


def add_training(training: Any) -> None:
    train = add_command(training, "entities", "train an entity model")
    train.add_argument(
        "data",
        nargs="+",
        metavar="DATA",
        help="labelled text, a folder of it, or a folder with reference.jsonl and lattices/",
    )
    train.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    train.add_argument("--language", metavar="CODE", help="(default: that of --base, or en)")
    train.add_argument(
        "--base", metavar="DIR", help="the model to start from (default: the language's built-in one)"
    )
    train.add_argument(
        "--grammar",
        metavar="G",
        help="gives evidence, and its other types as they are (default: the base's, as evidence)",
    )
    train.add_argument("--epochs", type=int, default=8, metavar="N", help="(default: 8)")
    train.add_argument("--vectors", metavar="FILE", help="word vectors, from which to train a new tagger")
    train.add_argument("--vocabulary", metavar="FILE", help="words that keep their vectors, however rare")
    train.add_argument(
        "--vocabulary-size",
        type=int,
        default=100_000,
        metavar="N",
        help="how many vectors to keep (default: 100000)",
    )
    train.add_argument("--new-decision", action="store_true", help="do not start from the base's decision")
    train.add_argument("--tagger", metavar="NAME", help="learn to weigh this Hugging Face tagger too")
    train.set_defaults(run=_train)


def add_extracting(parser: ArgumentParser, model_help: str) -> None:
    """The options of `extract`."""
    parser.add_argument("--topic-grammar", metavar="G", help="a grammar with topics for types")
    add_all(parser)
    parser.add_argument(
        "--supports",
        type=int,
        default=0,
        metavar="N",
        help="give each entity's N best supporting transcripts",
    )
    _add_deciding(parser, model_help)


def extracting_options(call: Namespace, console: Console) -> dict[str, Any]:
    own = {"topic_grammar": call.topic_grammar, "all_candidates": call.all, "supports": call.supports}
    return own | _deciding(call, console)


def _add_deciding(parser: ArgumentParser, model_help: str) -> None:
    parser.add_argument("--model", metavar="DIR", help=model_help)
    parser.add_argument(
        "--grammar", metavar="G", help=f"replaces the built-in model, or adds to --model: {GRAMMAR_HELP}"
    )
    parser.add_argument("--tagger", metavar="NAME", help="a Hugging Face tagger, as further evidence")
    parser.add_argument(
        "--threshold",
        type=float,
        metavar="P",
        help="the lowest confidence to accept (default: the model's; for a grammar 0.5)",
    )
    parser.add_argument(
        "--prune",
        type=float,
        default=0.0,
        metavar="P",
        help="first drop arcs of posterior under P (default: 0)",
    )
    add_reading(parser)
    add_output(parser)
    parser.set_defaults(language=None)


def _deciding(call: Namespace, console: Console) -> dict[str, Any]:
    from lattice_ie.cli.results import guard_inputs, reading_options

    guard_inputs(call.output, [*call.inputs, call.grammar, call.model, getattr(call, "topic_grammar", None)])
    return {name: getattr(call, name) for name in _DECIDING} | reading_options(call, console)


def _extract(call: Namespace, console: Console) -> int:
    from lattice_ie.cli.results import spreading_options, write_results
    from lattice_ie.cli.tables import extraction_table

    extractions = lattice_ie.extract(
        call.inputs, **extracting_options(call, console), **spreading_options(call)
    )
    return write_results(extractions, extraction_table, call, console)


def _explain(call: Namespace, console: Console) -> int:
    from lattice_ie.cli.results import write_results

    results = lattice_ie.explain(call.name, call.inputs, recording=call.recording, **_deciding(call, console))
    return write_results(results, _explanation_table, call, console)


def _train(call: Namespace, console: Console) -> int:
    from lattice_ie.cli.results import exit_status

    options = {name: getattr(call, name) for name in _TRAINING}
    console.unit = " steps"
    report = lattice_ie.train_entities(
        call.data, call.output, **options, on_failure=console.fail, on_progress=console.progress
    )
    measured = (
        ""
        if report.held_out_f1 is None
        else f"; the tagger's F1 on held-out text is {report.held_out_f1:.1f}"
    )
    console.say(f"wrote {call.output} (types: {', '.join(report.types + report.rule_types)}){measured}")
    return exit_status(1, console)


def _explanation_table(explanations: Iterable["lattice_ie.Explanation"]) -> Iterator[str]:
    for each in explanations:
        lines = [f"{each.recording}: {each.verdict}. {each.reason}"]
        for place in each.occurrences:
            time = "" if place.start is None else f" at {place.start:.2f} s"
            decided = "" if place.confidence is None else f", {place.type}, confidence {place.confidence:.3f}"
            lines.append(
                f"  {place.utterance}{time}: {place.verdict} (posterior {place.posterior:.3g}{decided})"
            )
            for feature in place.features if place.verdict == "rejected" else ():
                value = "none" if feature.value is None else feature.value
                lines.append(f"      {feature.effect:+.2f}  {feature.name} = {value}")
        yield from map(printable, lines)
