"""The manual's pages, as links, sections and examples."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent.parent
_PATTERNS = ["README.md", "docs/*.md", "recipes/**/*.md", "sample/README.md", "grammars/**/README.md"]
PAGES = sorted(page for pattern in _PATTERNS for page in ROOT.glob(pattern))

_FENCED = r"^```(?P<language>\w*) ?(?P<name>\S*)\n(?P<content>(?s:.*?))^```$"
_INDENTED = r"(?<=\n\n)(?P<lines>(?:^    .*\n\n?)+)"


class Fenced(NamedTuple):
    language: str
    name: str
    """After the language, where later examples read the block as a file."""
    content: str


class Command(NamedTuple):
    words: list[str]
    """Those after `lattice-ie`, up to any pipe or redirection."""
    is_whole: bool
    """The line has nothing else."""
    shown: list[str]
    """The lines of output that the page gives below it."""


def examples(page):
    """In order."""
    for block in re.finditer(f"{_FENCED}|{_INDENTED}", page.read_text(), re.MULTILINE):
        if block["lines"] is None:
            yield Fenced(block["language"], block["name"], block["content"])
        if block["lines"] or block["language"] in ("sh", "bash"):
            yield from _commands(block["lines"] or block["content"])


def _commands(block):
    commands, output = [], None
    for line in block.replace("\\\n", " ").splitlines():
        if found := re.search(r"(?:^|\s)lattice-ie (.*)", line):
            words = shlex.split(found[1], comments=True)
            end = next((at for at, word in enumerate(words) if re.fullmatch(r"[|<;&]+|2?>.*", word)), None)
            commands.append(Command(words[:end], end is None and not line[: found.start()].strip(), []))
            output = None
        elif not line.strip():
            output = commands[-1].shown if commands else None
        elif output is not None:
            output.append(line.strip())
    return commands


def prose(page):
    return re.sub(_FENCED, "", page.read_text(), flags=re.MULTILINE)


def links(text):
    """The path and the anchor of each link within the project."""
    targets = re.findall(r"\]\(([^)\s]+)\)", text)
    return [target.partition("#")[::2] for target in targets if "://" not in target]


def anchor_of(heading):
    """As GitHub makes it."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def sections(page):
    """The text under each anchor, with its subsections. That under no anchor is the page."""
    text = page.read_text()
    own = prose(page)
    headings = [each for each in re.finditer(r"^(#+) (.*)", text, re.MULTILINE) if each[0] in own]
    found = {"": text}
    for at, heading in enumerate(headings):
        end = next((each.start() for each in headings[at + 1 :] if len(each[1]) <= len(heading[1])), None)
        found.setdefault(anchor_of(heading[2]), text[heading.start() : end])
    return found
