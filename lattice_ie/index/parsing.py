"""The query language. What does not parse as an operator is text, so that plain text is always a query."""

import calendar
import re
from datetime import date

from lattice_ie.errors import LatticeIEError
from lattice_ie.index.query import OPERATORS, Clause, Dates, Filter, Group, Not, Phrase, Text
from lattice_ie.text.dates import parse_day

MOST_NESTING = 20
_QUOTED = r'["\u201c\u201d\u201e](?P<{}>[^"\u201c\u201d\u201e]*)["\u201c\u201d]'
_TOKEN = re.compile(
    rf"""(?P<field>(?i:entity(?:\.\w+)?|topic|speaker|recording|date)):(?:{_QUOTED.format("quoted")}|(?P<value>[^\s()"]+))
    | {_QUOTED.format("phrase")} | [()] | [^\s()"\u201c\u201d\u201e]+""",
    re.VERBOSE,
)
_Item = Clause | str


def parse(query: str) -> Clause:
    """NOT binds most tightly, then AND, then OR, and then standing side by side."""
    levels: list[list[_Item]] = [[]]
    for token in _TOKEN.finditer(query.encode(errors="replace").decode()):
        if token["field"]:
            levels[-1].append(_filter(token["field"].lower(), token["value"] or token["quoted"]))
        elif token["phrase"] is not None:
            levels[-1] += [Phrase(token["phrase"])] * _has_words(token["phrase"])
        elif token[0] == "(":
            if len(levels) < MOST_NESTING:
                levels.append([])
            elif any(levels[-1]) or any(levels[-2]):  # Otherwise they are only a run of stray ones.
                raise LatticeIEError(f"A query may have brackets {MOST_NESTING - 1} deep.")
        elif token[0] == ")":
            _close(levels)
        elif _has_words(token[0]):
            levels[-1].append(token[0] if token[0] in OPERATORS else Text(token[0]))
    while len(levels) > 1:
        _close(levels)
    return _joined(levels[0])


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text)) or text in ("%", "$", "\u20ac", "\u00a3")


def _close(levels: list[list[_Item]]) -> None:
    if len(levels) > 1 and (inner := levels.pop()):
        levels[-1].append(_joined(inner))


def _joined(items: list[_Item]) -> Clause:
    negated: list[_Item] = []
    for item in reversed(items):
        if item == "NOT" and negated and not isinstance(operand := negated[-1], str):
            negated[-1] = operand.clause if isinstance(operand, Not) else Not(operand)
        else:
            negated.append(item)
    clauses: list[Clause] = []
    for item in _bound(_bound(negated[::-1], "AND"), "OR"):
        clause = Text(item) if isinstance(item, str) else item
        if isinstance(clause, Text) and clauses and isinstance(before := clauses[-1], Text):
            clauses[-1] = Text(f"{before.text} {clause.text}")
        else:
            clauses.append(clause)
    return Text("") if not clauses else clauses[0] if len(clauses) == 1 else Group("WITH", tuple(clauses))


def _bound(items: list[_Item], operator: str) -> list[_Item]:
    bound: list[_Item] = []
    for item in items:
        left = bound[-2] if len(bound) > 1 and bound[-1] == operator else ""
        if isinstance(item, str) or isinstance(left, str):
            bound.append(item)
        else:
            before = left.clauses if isinstance(left, Group) and left.operator == operator else (left,)
            bound[-2:] = [Group("AND" if operator == "AND" else "OR", (*before, item))]
    return bound


def _filter(field: str, value: str) -> Clause:
    if field != "date":
        return Filter(field, value)
    if not any(map(str.isdigit, value)):
        return Text(f"{field} {value}")
    first, has_range, last = value.partition("..")
    try:
        return Dates(_days(first)[0].toordinal(), _days(last if has_range else first)[1].toordinal())
    except ValueError as error:
        raise LatticeIEError(f"In date:{value}, the date {error}.") from None


def _days(text: str) -> tuple[date, date]:
    """The first and last day of a year, a month or a day, or of all time."""
    if not text:
        return date.min, date.max
    if re.fullmatch(r"\d{4}", text):
        return parse_day(f"{text}-01-01"), parse_day(f"{text}-12-31")
    if re.fullmatch(r"\d{4}-\d\d?", text):
        first = parse_day(f"{text}-01")
        return first, first.replace(day=calendar.monthrange(first.year, first.month)[1])
    return parse_day(text), parse_day(text)
