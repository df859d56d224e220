"""NIST's term-weighted value of a keyword search."""

import logging
import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import msgspec
import numpy as np
from scipy.optimize import linear_sum_assignment

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.formats.keyword_lists import Keywords, is_xml, read_keywords
from lattice_ie.formats.kwslist import Detection, FoundKeyword, read_kwslist
from lattice_ie.formats.timed_references import Said, read_timed_reference
from lattice_ie.jit import Bools
from lattice_ie.scoring.result_lines import result_lines
from lattice_ie.text.keys import spoken_keys

BETA = 999.9
"""What the rate of false alarms weighs against that of misses."""
LONGEST_PAUSE = 0.5
"""Seconds between two words of a keyword."""
_TOLERANCE, _ROUNDING = 0.5, 1e-6
_LOG = logging.getLogger("lattice_ie")

_Spans = dict[str, list[tuple[float, float]]]


class KeywordScores(msgspec.Struct, gc=False):
    targets: int
    hits: int
    false_alarms: int
    twv: float


class KeywordReport(msgspec.Struct):
    keywords: int
    """Those that the reference has. Only they are scored."""
    atwv: float
    mtwv: float
    threshold: float | None
    """The lowest score that is a yes at the maximum. None if it is best to say no to all."""
    targets: int
    hits: int
    false_alarms: int
    duration: float
    left_out_keywords: int
    unscored: int
    """The detections with no times, or in recordings that the reference lacks."""
    by_keyword: dict[str, KeywordScores]


def score_keywords(
    results: PathLike | Iterable[object],
    reference: PathLike,
    *,
    keywords: Keywords | None = None,
    duration: float | None = None,
) -> KeywordReport:
    """ATWV and MTWV of `FoundKeyword`s, or of files of them or kwslists, against RTTM, CTM or STM.

    A kwslist needs `keywords`. `duration` is the seconds of speech that were searched.
    """
    found, spoken = list(_found(results)), _Reference(Path(reference))
    texts = {each.keyword: each.text for each in found} if keywords is None else read_keywords(keywords)
    detections, unscored = defaultdict[str, list[Detection]](list), 0
    for keyword in found:
        if not texts.get(keyword.keyword):
            raise LatticeIEError(f"Nothing gives the words of {keyword.keyword!r}. List it in --keywords.")
        own = [
            each
            for each in keyword.detections
            if each.recording in spoken.ends and None not in (each.start, each.end)
        ]
        if not all(math.isfinite(each.score + (each.end or 0.0)) for each in own):
            raise LatticeIEError(f"A detection of {keyword.keyword!r} has a score or time that is no number.")
        detections[keyword.keyword] += own
        unscored += len(keyword.detections) - len(own)
    if unscored:
        _LOG.warning("%d detections have no times, or are in recordings that %s lacks.", unscored, reference)
    targets = {name: spans for name, text in texts.items() if (spans := spoken.spans_of(text))}
    if not targets:
        raise LatticeIEError(f"{reference}: has none of the keywords.")
    duration = sum(spoken.ends.values()) if duration is None else duration
    by_keyword, gains = {}, defaultdict[float, float](float)
    for name, spans in targets.items():
        own, n_true = detections[name], sum(map(len, spans.values()))
        if not n_true < duration < math.inf:
            raise LatticeIEError(f"--duration must be more seconds than {name!r} has occurrences, {n_true}.")
        is_hit, is_yes = _are_hits(own, spans), np.array([each.decision for each in own], bool)
        worth = np.where(is_hit, 1 / n_true, -BETA / (duration - n_true))
        counts = int((is_hit & is_yes).sum()), int((~is_hit & is_yes).sum())
        by_keyword[name] = KeywordScores(n_true, *counts, round(float(worth[is_yes].sum()), 6))
        for each, gain in zip(own, worth.tolist(), strict=True):
            gains[each.score] += gain / len(targets)
    thresholds = sorted(gains, reverse=True)
    curve = np.cumsum([0.0, *map(gains.__getitem__, thresholds)])
    n_true, hits, false_alarms, twv = np.sum(list(map(msgspec.structs.astuple, by_keyword.values())), axis=0)
    return KeywordReport(
        keywords=len(targets),
        atwv=round(float(twv) / len(targets), 6),
        mtwv=round(float(curve.max()), 6),
        threshold=[None, *thresholds][int(curve.argmax())],
        targets=int(n_true),
        hits=int(hits),
        false_alarms=int(false_alarms),
        duration=round(duration, 3),
        left_out_keywords=len(texts) - len(targets),
        unscored=unscored,
        by_keyword=by_keyword,
    )


class _Reference:
    def __init__(self, path: Path) -> None:
        self.ends = defaultdict[str, float](float)
        self._places = defaultdict[str, list[tuple[str, list[Said], int]]](list)
        for (recording, _), said in read_timed_reference(path).items():
            self.ends[recording] = max(self.ends[recording], *(each.end for each in said))
            words = [each._replace(text=key) for each in said for key in _keys(each.text) or [""]]
            for at, word in enumerate(words):
                self._places[word.text].append((recording, words, at))

    def spans_of(self, text: str) -> _Spans:
        keys, spans = _keys(text), defaultdict[str, list[tuple[float, float]]](list)
        for recording, words, at in self._places[keys[0]] if keys else ():
            run = words[at : at + len(keys)]
            if [each.text for each in run] == keys and all(
                after.start - before.end <= LONGEST_PAUSE + _ROUNDING for before, after in pairwise(run)
            ):
                spans[recording].append((run[0].start, run[-1].end))
        return dict(spans)


def _keys(text: str) -> list[str]:
    return list(filter(None, spoken_keys(text.split())))


def _found(results: PathLike | Iterable[object]) -> Iterator[FoundKeyword]:
    for source in [results] if isinstance(results, str | os.PathLike) else results:
        if isinstance(source, FoundKeyword):
            yield source
        elif isinstance(source, str | os.PathLike) and is_xml(Path(source)):
            yield from read_kwslist(Path(source))
        else:
            yield from (each for _, each in result_lines([source], FoundKeyword, "a line of `keywords`"))


def _are_hits(detections: list[Detection], spans: _Spans) -> Bools:
    """As many as can be are paired with an occurrence each, and of rivals the one with the better score."""
    is_hit, rows_of = np.zeros(len(detections), bool), defaultdict[str, list[int]](list)
    for row in sorted(range(len(detections)), key=lambda at: (detections[at].score, detections[at].decision)):
        rows_of[detections[row].recording].append(row)
    for recording in rows_of.keys() & spans:
        rows, (starts, ends) = np.array(rows_of[recording]), np.array(spans[recording]).T
        times = np.array([(detections[row].start, detections[row].end) for row in rows], float)
        middles = times.mean(axis=1, keepdims=True)
        is_near = np.maximum(starts - middles, middles - ends) <= _TOLERANCE + _ROUNDING
        pairs = linear_sum_assignment(is_near * np.arange(1, len(rows) + 1)[:, None], maximize=True)
        is_hit[rows[pairs[0]]] = is_near[pairs]
    return is_hit
