"""The README and the manual: their examples, links, options and output fields."""

import argparse
import re
import shutil
import textwrap
import typing
from itertools import pairwise
from pathlib import Path

import msgspec
import pytest

import lattice_ie
from lattice_ie.cli.arguments import build_parser
from tests.helpers.manual import PAGES, ROOT, Command, examples, links, prose, sections

pytest.importorskip("pynini")

DOCS = ROOT / "docs"
PARSER = build_parser()
NEEDS_MORE_THAN_FILES = {"serve", "--url", "--watch", "--scheduler", "--ctc", "--tagger"}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def subcommands(parser):
    groups = (each.choices for each in parser._actions if isinstance(each, argparse._SubParsersAction))
    return next(groups, {})


def parsers_named(words, parser=PARSER):
    """A synopsis may name several, as in `lattice convert|prune`."""
    if not subcommands(parser) or not words or words[0].startswith("-"):
        return [parser]
    return [
        each for name in words[0].split("|") for each in parsers_named(words[1:], subcommands(parser)[name])
    ]


def every_parser(parser=PARSER):
    return [parser, *(each for below in subcommands(parser).values() for each in every_parser(below))]


def is_synopsis(words):
    return any(re.search(r"^\[|\.\.\.$|^(INDEX|LM|N|JOB/\w+)$", word) for word in words)


def assert_options_exist(words):
    for parser in parsers_named(words):
        options = {found[1] for word in words if (found := re.match(r"[\[(]?(--?[a-z][\w-]*)", word))}
        assert options <= set(parser._option_string_actions), words


def missing_inputs(words):
    """What looks like a path, is not there, and is not written by the command."""
    written = {name for option, name in pairwise(words) if option == "-o"}
    written |= set(words[2:3] if words[:2] == ["index", "add"] else ())
    paths = [word.removeprefix("ark:") for word in words if re.fullmatch(r"\S*[./]\S*", word)]
    paths = [path for path in paths if not re.fullmatch(r"[\d.]+|entity\.\S+", path)]
    return [path for path in paths if path not in written and not list(Path().glob(path))]


@each_page
def test_every_command_parses(page):
    for command in (each for each in examples(page) if isinstance(each, Command)):
        assert_options_exist(command.words)
        if not is_synopsis(command.words):
            PARSER.parse_args(command.words)
    for mention in re.findall(r"`lattice-ie ([^`]+)`", prose(page)):
        assert_options_exist(mention.split())


@each_page
def test_the_examples_run(page, cli, tmp_path, monkeypatch):
    """Those that have their inputs: the sample, the page's named blocks, and what earlier ones wrote."""
    shutil.copytree(ROOT / "sample", tmp_path / "sample")
    (tmp_path / "grammars").symlink_to(ROOT / "grammars")
    monkeypatch.chdir(tmp_path)
    for example in examples(page):
        if isinstance(example, Command):
            run_if_possible(example, cli)
        elif example.name:
            Path(example.name).write_text(example.content)
        elif example.language == "python" and re.search(r'"sample/|"news.index"', example.content):
            exec(example.content, {})


def run_if_possible(command, cli):
    words = command.words
    if not command.is_whole or is_synopsis(words) or NEEDS_MORE_THAN_FILES & set(words):
        return
    if missing := missing_inputs(words):
        assert not any(word.startswith("sample") for word in words), f"{words} lacks {missing}"
        return
    needs_no_file = words[:2] in (["grammar", "apply"], ["vocab", "pronounce"])
    if not needs_no_file and not any(Path(word.removeprefix("ark:")).exists() for word in words):
        return
    run = cli(*(each for word in words for each in (sorted(Path().glob(word)) if "*" in word else [word])))
    assert run.status == 0, (words, run.err)
    assert run.out or "-o" in words or "--dry-run" in words, words
    written = [line.strip() for line in run.out.splitlines()]
    assert [line for line in command.shown if line not in written] == [], run.out


def test_the_demo_finds_an_entity_that_the_best_path_lost(cli, monkeypatch):
    monkeypatch.chdir(ROOT)
    command = re.search(r"/lattice-ie (extract .*)", (ROOT / "Makefile").read_text())[1]
    shown = re.search(r"    bulletin-3: .*?\n\n", (ROOT / "README.md").read_text(), re.DOTALL)[0]
    assert "(not on the best path)" in shown
    assert textwrap.dedent(shown) in cli(*command.split()).out


def test_the_python_example_prints_the_entities(capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    exec(next(examples(DOCS / "python.md")).content, {})
    assert "bulletin 11.44 gsp New Delhi 0.71" in capsys.readouterr().out


@each_page
def test_links_and_anchors_resolve(page):
    for path, anchor in links(prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in sections(target), f"{path}#{anchor}"


def test_the_readme_links_to_every_page():
    linked = {path for path, _ in links(prose(ROOT / "README.md"))}
    assert {f"docs/{page.name}" for page in DOCS.glob("*.md")} - linked == set()


def test_every_command_and_option_is_described():
    manual = "".join(page.read_text() for page in DOCS.glob("*.md"))
    words, listed = set(re.findall(r"[\w-]+", manual)), re.findall(r"[\w-]+", prose(DOCS / "commands.md"))
    for parser in every_parser():
        assert parser.prog.split()[-1] in listed
        for action in parser._actions:
            assert not action.option_strings or words & set(action.option_strings), parser.prog


def test_every_function_is_listed():
    functions = {name for name in lattice_ie.__all__ if name.islower()}
    assert functions - set(re.findall(r"`(\w+)", prose(DOCS / "python.md"))) == set()


def test_help_lists_extract_first(cli):
    assert re.search(r"\n  COMMAND\n +(\w+)", cli("--help").out)[1] == "extract"


def structs_in(kind):
    is_struct = isinstance(kind, type) and issubclass(kind, msgspec.Struct)
    parts = [field.type for field in msgspec.structs.fields(kind)] if is_struct else typing.get_args(kind)
    return ({kind} if is_struct else set()).union(*map(structs_in, parts))


def fields_of(kinds):
    return {field.encode_name for kind in kinds for field in msgspec.structs.fields(kind)}


def described_results():
    """For each row of the table that opens output.md, its types and the text that it links to."""
    for row in re.findall(r"^\|.*\| (`[A-Z].*`) \| (\[.*) \|$", prose(DOCS / "output.md"), re.MULTILINE):
        kinds = set().union(*(structs_in(getattr(lattice_ie, name)) for name in re.findall(r"\w+", row[0])))
        yield kinds, "".join(sections(DOCS / (path or "output.md"))[anchor] for path, anchor in links(row[1]))


def test_every_output_field_is_described():
    shared = structs_in(lattice_ie.Entity) | structs_in(
        lattice_ie.EntityReport.__annotations__["calibration"]
    )
    lacking, covered = {}, set()
    for kinds, text in described_results():
        # Other results refer to the sections of these two.
        own = kinds if kinds & {lattice_ie.Extraction, lattice_ie.EntityReport} else kinds - shared
        if fields := fields_of(own) - set(re.findall(r'[`"](\w+)(?=[`"])', text)):
            lacking[text.partition("\n")[0]] = fields
        covered |= kinds
    assert lacking == {}
    exported = set().union(*(structs_in(getattr(lattice_ie, name)) for name in lattice_ie.__all__))
    assert exported - covered == {lattice_ie.TrackedTopic}  # That one is an input.


def test_every_described_field_exists():
    fields = fields_of(set().union(*(kinds for kinds, _ in described_results())))
    tables = re.findall(
        r"^\| (?:Entity field|Field) \|.*\n((?:\|.*\n)+)", prose(DOCS / "output.md"), re.MULTILINE
    )
    first_cells = re.findall(r"^\|([^|]*)", "".join(tables), re.MULTILINE)
    named = set(re.findall(r"`(\w+)`", "".join(first_cells)))
    assert len(named) > 30
    assert named <= fields
