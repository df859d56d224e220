"""`stories` and `train topics`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path
from textwrap import shorten
from typing import Any

import lattice_ie
from lattice_ie.cli.console import Console, printable
from lattice_ie.cli.entity_commands import add_extracting, extracting_options
from lattice_ie.cli.options import add_command, add_scheduler

_TELLING = (
    "boundaries",
    "whole",
    "topics",
    "topic_threshold",
    "thesaurus",
    "descriptor_share",
    "descriptor_levels",
    "entities",
    "entity_model",
)
_METHODS = ["discriminative", "unigram", "bigram", "characters", "characters-mmi"]


def add_parsers(commands: Any) -> None:
    stories = add_command(commands, "stories", "cut recordings into stories, and label each")
    add_telling(stories)
    add_scheduler(stories)
    stories.set_defaults(run=_stories)


def add_training(training: Any) -> None:
    train = add_command(training, "topics", "train a topic model")
    train.add_argument(
        "data", nargs="+", metavar="DATA", help="JSON Lines or CSV with text and topics, or a folder of them"
    )
    train.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    train.add_argument("--language", metavar="CODE", help="(default: that of --base, or en)")
    train.add_argument("--method", choices=_METHODS, default=_METHODS[0], help=f"(default: {_METHODS[0]})")
    train.add_argument(
        "--topic-grammar", metavar="G", help="a grammar or thesaurus whose matches are evidence"
    )
    train.add_argument(
        "--base", metavar="DIR", help="the model whose word meanings to use (default: the built-in one)"
    )
    train.set_defaults(run=_train)


def add_telling(parser: ArgumentParser) -> None:
    """The options of `stories`."""
    known = parser.add_mutually_exclusive_group()
    known.add_argument(
        "--boundaries", metavar="FILE", help="known stories: lines of story recording start end"
    )
    known.add_argument("--whole", action="store_true", help="take each recording or document as one story")
    parser.add_argument("--no-topics", dest="topics", action="store_false", help="use no topic model")
    parser.add_argument(
        "--topic-threshold", type=float, metavar="P", help="the lowest posterior to accept (default: 0.4)"
    )
    parser.add_argument(
        "--thesaurus", action="append", default=[], metavar="FILE", help="SKOS or a table; may be repeated"
    )
    parser.add_argument(
        "--descriptor-share",
        type=float,
        default=0.01,
        metavar="X",
        help="the fewest mentions a word (default: 0.01)",
    )
    parser.add_argument(
        "--descriptor-levels", type=int, default=3, metavar="N", help="the deepest level to list (default: 3)"
    )
    parser.add_argument("--no-entities", dest="entities", action="store_false", help="find no entities")
    parser.add_argument("--entity-model", metavar="DIR", help="from `train entities`")
    add_extracting(parser, "from `train topics`, or a language for its built-in one")


def telling_options(call: Namespace, console: Console) -> dict[str, Any]:
    from lattice_ie.cli.results import guard_inputs

    guard_inputs(call.output, [call.boundaries, call.entity_model, *call.thesaurus])
    return {name: getattr(call, name) for name in _TELLING} | extracting_options(call, console)


def _stories(call: Namespace, console: Console) -> int:
    from lattice_ie.cli.results import spreading_options, write_results

    stories = lattice_ie.stories(call.inputs, **telling_options(call, console), **spreading_options(call))
    return write_results(stories, _story_table, call, console)


def _train(call: Namespace, console: Console) -> int:
    options = {name: getattr(call, name) for name in ("language", "method", "topic_grammar", "base")}
    console.unit = " steps"
    report = lattice_ie.train_topics(call.data, call.output, **options, on_progress=console.progress)
    rate = report.held_out_hit_rate
    measured = (
        "" if rate is None else f"; its hit rate on {report.held_out:,} held-out documents is {rate:.3f}"
    )
    console.say(f"wrote {call.output} ({len(report.topics):,} topics){measured}")
    return 0


def _story_table(stories: Iterable["lattice_ie.Story"]) -> Iterator[str]:
    for story in stories:
        place = f"words {story.first_word} to {story.end_word}"
        if story.start is not None and story.end is not None:
            place = f"{story.start:.2f} to {story.end:.2f} s"
        remark = f" ({story.kind})" if story.kind != "story" else " (on no topic)" * story.rejected
        topics = [each for each in story.topics if each.accepted] or story.topics[:1]
        rows = {
            "topics": [f"{each.topic} {each.posterior:.2f}" for each in topics],
            "descriptors": [f"{each.label} ({each.level})" for each in story.descriptors],
            "key terms": story.key_terms,
            "entities": list(dict.fromkeys(each.value for each in story.entities if each.accepted)),
            "text": [shorten(story.text[:200], 90, placeholder=" ...")],
        }
        lines = [f"  {name:<12}{', '.join(cells)}" for name, cells in rows.items() if any(cells)]
        yield from map(printable, [f"{story.story}: {place}{remark}", *lines, ""])
