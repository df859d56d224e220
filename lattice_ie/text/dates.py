"""Dates as people and spreadsheets write them."""

import re
from contextlib import suppress
from datetime import date, datetime

_FORMS = ["%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%b %d %Y", "%Y %b %d"]
_TIME = re.compile(r"(T|,? (at )?)\d\d?:\d\d.*")
_WEEKDAY = re.compile(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_MONTH = re.compile(
    r"(?i)\b(january|february|march|april|june|july|august|september|sept|october|november|december)\b"
)
_FAULTS = {
    r"\d{5}([.,]\d+)?": "is a spreadsheet's count of days",
    r"\d\d?[-./ ]\w+[-./ ]\d\d": "has no century",
}


def parse_day(text: str) -> date:
    """A weekday and a time of day are left out. The `ValueError` completes the sentence "the date ..."."""
    bare = _WEEKDAY.sub("", _TIME.sub("", " ".join(text.split())))
    parts = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", _MONTH.sub(lambda month: month[0][:3], bare))
    parts = re.sub(r"((?<=\d)(st|nd|rd|th)( of)?|[-./, ])+", " ", parts).strip()
    days = set()
    for form in _FORMS:
        # With dots the day comes first.
        if not (form.startswith("%m") and "." in bare):
            with suppress(ValueError):
                days.add(datetime.strptime(parts, form).date())
    if len(days) != 1:
        faults = (fault for form, fault in _FAULTS.items() if re.fullmatch(form, bare))
        fault = "may be either of two days" if days else next(faults, "is not understood")
        raise ValueError(f"{text!r} {fault}. Write it as 2024-03-31")
    return days.pop()
