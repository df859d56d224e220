"""The commands and their options."""

import argparse
from typing import Any

from lattice_ie.cli import (
    alert_command,
    decode_command,
    entity_commands,
    export_command,
    grammar_commands,
    harvest_command,
    index_commands,
    keyword_commands,
    lattice_commands,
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
from lattice_ie.cli.options import add_group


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

    # `--help` lists them in this order: finding, indexing, audio, making models, measuring.
    entity_commands.add_parsers(commands)
    topic_commands.add_parsers(commands)
    track_command.add_parsers(commands)

    export_command.add_parsers(index_commands.add_parsers(commands))
    keyword_commands.add_parsers(commands)
    alert_command.add_parsers(commands)
    serve_command.add_parsers(commands)

    decode_command.add_parsers(commands)
    harvest_command.add_parsers(commands)
    lattice_commands.add_parsers(add_group(commands, "lattice", "describe, convert, prune and draw lattices"))

    grammar_commands.add_parsers(add_group(commands, "grammar", "compile a grammar and try it out"))
    vocab = add_group(commands, "vocab", "add words to a recogniser, and pronounce them")
    vocab_commands.add_parsers(vocab)
    pronounce_commands.add_parsers(vocab)
    lm_commands.add_parsers(add_group(commands, "lm", "train and use n-gram language models"))
    training = add_group(commands, "train", "train an entity or topic model")
    entity_commands.add_training(training)
    topic_commands.add_training(training)

    score = add_group(commands, "score", "measure against references")
    score_commands.add_parsers(score)
    topic_score_commands.add_parsers(score)
    keyword_commands.add_scoring(score)
    speaker_score_command.add_parsers(score)
    return parser
