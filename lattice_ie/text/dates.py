"""Dates as people and spreadsheets write them."""

import re
from contextlib import suppress
from datetime import date, datetime

_FORMS = ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"]
_FORMS += [
    form.replace("M", month)
    for form in ("%d M %Y", "M %d, %Y", "M %d %Y", "%d-M-%Y")
    for month in ("%B", "%b")
]
_TIME = re.compile(r"[T ]\d\d?:\d\d.*")


def parse_day(text: str) -> date:
    """A time of day is left out. The `ValueError` completes the sentence "the date ..."."""
    days = set()
    for form in _FORMS:
        with suppress(ValueError):
            days.add(datetime.strptime(_TIME.sub("", text.strip()), form).date())
    if len(days) != 1:
        raise ValueError(
            f"{text!r} {'may be either of two days' if days else 'is not understood'}. Write it as 2024-03-31"
        )
    return days.pop()
