"""Where keywords were found, and NIST's kwslist, which lists that."""

import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.sax.saxutils import quoteattr

import msgspec

from lattice_ie.errors import LatticeIEError
from lattice_ie.formats.keyword_lists import xml_root

_LOG = logging.getLogger("lattice_ie")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Detection(msgspec.Struct, gc=False):
    recording: str
    start: float | None
    end: float | None
    score: float
    """The posterior, bent so that the keyword's threshold lies at 0.5."""
    decision: bool
    posterior: float | None = None
    by_sound: bool = False
    heard: str = ""
    """What the best path has there."""
    story: str = ""


class FoundKeyword(msgspec.Struct, gc=False):
    keyword: str
    """Its id."""
    text: str
    detections: list[Detection]
    """The best first."""
    unknown_words: int = 0
    """How many of its words the index lacks."""
    seconds: float = 0.0
    """That the search took."""


def kwslist_lines(found: Iterable[FoundKeyword], kwlist: str = "", language: str = "") -> Iterator[str]:
    """NIST's XML. `kwlist` is the name of the keywords' file."""
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield f"<kwslist {_attributes(kwlist_filename=kwlist, language=language, system_id='lattice-ie')}>"
    untimed = 0
    for keyword in found:
        head = _attributes(
            kwid=keyword.keyword, search_time=f"{keyword.seconds:.4f}", oov_count=keyword.unknown_words
        )
        yield f"  <detected_kwlist {head}>"
        for each in keyword.detections:
            if each.start is None or each.end is None:
                untimed += 1
                continue
            times = {"tbeg": f"{each.start:.3f}", "dur": f"{each.end - each.start:.3f}"}
            verdict = {"score": f"{each.score:.6f}", "decision": "YES" if each.decision else "NO"}
            yield f"    <kw {_attributes(file=each.recording, channel=1, **times, **verdict)}/>"
        yield "  </detected_kwlist>"
    yield "</kwslist>"
    if untimed:
        _LOG.warning("%d occurrences have no times, and are left out. --format jsonl lists them.", untimed)


def read_kwslist(path: Path) -> Iterator[FoundKeyword]:
    """It has the keywords' ids, but not their words."""
    for keyword in xml_root(path, "kwslist").iter("detected_kwlist"):
        name = keyword.get("kwid", "")
        try:
            detections = [_detection(each.attrib) for each in keyword.iter("kw")]
        except (KeyError, ValueError) as error:
            fault = f"lacks {error}" if isinstance(error, KeyError) else f"has a wrong value: {error}"
            raise LatticeIEError(f"{path}: a <kw> of {name!r} {fault}.") from None
        yield FoundKeyword(name, "", detections)


def _detection(fields: dict[str, str]) -> Detection:
    start, decision = float(fields["tbeg"]), fields["decision"]
    if decision not in ("YES", "NO"):
        raise ValueError(f"the decision {decision!r} is neither YES nor NO")
    end = start + float(fields["dur"])
    return Detection(fields["file"], start, end, float(fields["score"]), decision == "YES")


def _attributes(**values: object) -> str:
    plain = {name: _NOT_XML.sub("\ufffd", str(value)) for name, value in values.items()}
    return " ".join(f"{name}={quoteattr(value)}" for name, value in plain.items())
