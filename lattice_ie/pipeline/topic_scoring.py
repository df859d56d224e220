"""Topics, story boundaries and tracking against a labelled reference."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean

import msgspec
import numpy as np

from lattice_ie.drawing.det import det_plot
from lattice_ie.drawing.reliability import reliability_diagram
from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.pipeline.pictures import check_picture, save_picture
from lattice_ie.scoring.detection import SEGMENTATION, TRACKING, Costs, det_curve, lowest_cost
from lattice_ie.scoring.precision import PrecisionRecall, precision_recall
from lattice_ie.scoring.segmentation import boundary_counts, pk, window_diff, window_outcomes
from lattice_ie.scoring.story_cuts import Unit, cut_recordings
from lattice_ie.scoring.story_matching import matches, read_labels
from lattice_ie.scoring.story_results import FoundStory, Place, read_stories, read_trials
from lattice_ie.scoring.topic_hits import TopicReport, topic_report
from lattice_ie.scoring.tracking import TrackingReport, TrialTable, tracking_cost, trial_table

_LOG = logging.getLogger("lattice_ie")
_WINDOW_WORDS, _WINDOW_SECONDS, _TOLERANCE_SECONDS = 50, 15, 2

Results = PathLike | Iterable[object]
"""Files of JSON Lines, or objects or dicts with the fields of a line."""


class RecordingErrors(msgspec.Struct):
    recording: str
    units: int
    pk: float
    window_diff: float
    boundaries: PrecisionRecall


class SegmentationReport(msgspec.Struct):
    recordings: int
    unit: Unit
    pk: float
    """The mean over recordings, as is the next."""
    window_diff: float
    boundaries: PrecisionRecall
    tolerance: int
    cost: float
    """TDT's, normalised, from the next two rates over the windows of all recordings."""
    miss: float
    false_alarm: float
    window: int
    """In words where the unit is the sentence, and else in seconds."""
    missing: int
    """The recordings with no result. Their boundaries are misses."""
    unscored: int
    """The recordings of the results that have no reference."""
    by_recording: list[RecordingErrors]


def score_topics(results: Results, reference: PathLike, *, plot: PathLike | None = None) -> TopicReport:
    """Hit rate, F1, rejection and calibration of the topics of `stories` or `extract`.

    `reference` is labelled documents or stories. Each takes the result with its id, or else the one that
    overlaps it most. `plot` is where to write a reliability diagram, as SVG.
    """
    sources = _sources(results)
    check_picture("--plot", plot, [reference, *sources])
    labels, stories = read_labels(Path(reference)), read_stories(sources)
    labelled = {topic for each in labels for topic in each.topics}
    if all(story.topics is None for story in stories):
        raise LatticeIEError('The results have no "topics".')
    places = [story.place() for story in stories]
    taken = [
        max(found, key=lambda match: match.overlap).result if found else None
        for found in matches([each.place for each in labels], places)
    ]
    if not (used := set(taken) - {None}):
        raise _mismatch(reference, labels[0].place, places[0])
    guesses = [None if at is None else stories[at].guesses() for at in taken]
    report = topic_report([each.topics for each in labels], guesses)
    report.unscored = len(stories) - len(used)
    known = {name for each in labels for name in (each.place.id, each.place.recording)}
    _warn(
        "Results with no reference are not scored", [each.id for each in places if known.isdisjoint(each[:2])]
    )
    lost = [each.place.id for each, at in zip(labels, taken, strict=True) if at is None]
    _warn("The reference's stories with no result count as missed", lost)
    _warn("Topics that the reference never labels count as wrong", sorted(report.topics.keys() - labelled))
    if plot is not None:
        if report.calibration is None:
            raise LatticeIEError("--plot has nothing to draw: no topic that was scored has a posterior.")
        panel = ("Top topics", report.calibration.ece, report.calibration.bins)
        save_picture(reliability_diagram([panel], "top topics"), plot)
    return report


def score_segmentation(
    results: Results,
    reference: PathLike,
    *,
    data: PathLike | None = None,
    tolerance: int | None = None,
    window: int | None = None,
    miss_cost: float = SEGMENTATION.miss_cost,
    false_alarm_cost: float = SEGMENTATION.false_alarm_cost,
    target_prior: float = SEGMENTATION.target_prior,
) -> SegmentationReport:
    """Pk, WindowDiff, boundary F1 and the TDT cost of where stories begin.

    `reference` is timed stories, or `{"id", "sentences", "boundaries"}`. The units are its sentences, else
    the utterances of `data`, else seconds. A boundary is right within `tolerance` units. `window` is the TDT
    cost's, in words for sentences and else in seconds.
    """
    costs = Costs(miss_cost, false_alarm_cost, target_prior)
    if (tolerance or 0) < 0 or (window is not None and window < 1):
        raise LatticeIEError("--tolerance must be 0 or more, and --window 1 or more.")
    stories = defaultdict[str, list[FoundStory]](list)
    for story in read_stories(_sources(results)):
        stories[story.place().recording].append(story)
    unit, recordings = cut_recordings(Path(reference), stories, None if data is None else Path(data))
    lost = [each.name for each in recordings if each.name not in stories]
    strays = sorted(stories.keys() - {each.name for each in recordings})
    if len(lost) == len(recordings):
        raise LatticeIEError(
            f"{reference}: has none of the results' recordings: it has such as {lost[0]}, and they have "
            f"{strays[0]}."
        )
    _warn("Recordings with no reference are not scored", strays)
    _warn("The reference's recordings with no result count as uncut", lost)
    window = window or (_WINDOW_WORDS if unit == "sentence" else _WINDOW_SECONDS)
    tolerance = _TOLERANCE_SECONDS * (unit == "second") if tolerance is None else tolerance
    counts = [boundary_counts(each.cuts, tolerance) for each in recordings]
    errors = [
        RecordingErrors(
            name, cuts.units, round(pk(cuts), 6), round(window_diff(cuts), 6), precision_recall(*count)
        )
        for (name, cuts, _), count in zip(recordings, counts, strict=True)
    ]
    outcomes = np.sum([window_outcomes(each.fine_cuts, window) for each in recordings], axis=0)
    quiet, false_alarms, misses, hits = outcomes.tolist()
    miss, false_alarm = misses / (misses + hits or 1), false_alarms / (false_alarms + quiet or 1)
    return SegmentationReport(
        recordings=len(recordings),
        unit=unit,
        pk=round(fmean(each.pk for each in errors), 6),
        window_diff=round(fmean(each.window_diff for each in errors), 6),
        boundaries=precision_recall(*np.sum(counts, axis=0).tolist()),
        tolerance=tolerance,
        cost=round(costs.normalised(miss, false_alarm), 6),
        miss=round(miss, 6),
        false_alarm=round(false_alarm, 6),
        window=window,
        missing=len(lost),
        unscored=len(strays),
        by_recording=errors,
    )


def score_tracking(
    results: Results,
    reference: PathLike,
    *,
    topics: Iterable[str] | None = None,
    miss_cost: float = TRACKING.miss_cost,
    false_alarm_cost: float = TRACKING.false_alarm_cost,
    target_prior: float = TRACKING.target_prior,
    det: PathLike | None = None,
) -> TrackingReport:
    """The normalised TDT cost of the trials of `track`, at their decisions and at the best thresholds.

    `reference` is labelled documents or stories. `topics` are those that were tracked, by default the ones in
    the results. `det` is where to write a DET plot, as SVG.
    """
    costs, sources = Costs(miss_cost, false_alarm_cost, target_prior), _sources(results)
    check_picture("--det", det, [reference, *sources])
    labels, trials = read_labels(Path(reference)), read_trials(sources)
    labelled = {topic for each in labels for topic in each.topics}
    tracked = {topics} if isinstance(topics, str) else set(topics or (str(each.topic) for each in trials))
    if not tracked:
        raise LatticeIEError("There are no results to score.")
    if not (names := sorted(tracked & labelled)):
        raise LatticeIEError(
            f"{reference}: has no story on any topic that was tracked, such as {min(tracked)}."
        )
    table = trial_table(names, labels, trials)
    if trials and len(table.unscored) == len({each.place() for each in trials}):
        raise _mismatch(reference, labels[0].place, trials[0].place())
    by_topic = {name: tracking_cost(table, costs, row) for row, name in enumerate(names)}
    overall = tracking_cost(table, costs)
    report = TrackingReport(
        stories=len(labels),
        miss=overall.miss,
        false_alarm=overall.false_alarm,
        cost=overall.cost,
        mean_min_cost=round(fmean(each.min_cost for each in by_topic.values()), 6),
        min_cost=overall.min_cost,
        threshold=overall.threshold,
        topics=by_topic,
        left_out_topics=sorted(tracked - labelled),
        missing=int(np.isinf(table.scores).sum()),
        unscored=len(table.unscored),
    )
    _warn("Results with no reference are not scored", table.unscored)
    _warn("Topics with no story in the reference are left out", report.left_out_topics)
    if report.missing and all(each.on_topic for each in trials):
        _LOG.warning(
            "The results list no trial that is off topic. The minima and the DET plot need track --all."
        )
        if topics is None:
            _warn("Topics with no trial are not scored unless --topic names them", sorted(labelled - tracked))
    if det is not None:
        save_picture(_det_plot(report, table, costs), det)
    return report


def _det_plot(report: TrackingReport, table: TrialTable, costs: Costs) -> str:
    curve = det_curve(table.scores, table.is_target)
    lowest = lowest_cost(curve, costs)
    return det_plot(
        curve,
        dict(zip(report.topics, map(det_curve, table.scores, table.is_target), strict=True)),
        actual=(report.cost, report.miss, report.false_alarm),
        lowest=(lowest.cost, lowest.miss, lowest.false_alarm),
    )


def _sources(results: Results) -> list[object]:
    return [results] if isinstance(results, str | os.PathLike) else list(results)


def _mismatch(reference: PathLike, labelled: Place, found: Place) -> LatticeIEError:
    one, other = (
        each.id + (f" in {each.recording}" if each.times else " with no times") for each in (labelled, found)
    )
    return LatticeIEError(
        f"{reference}: matches no result by id or by time: it has such as {one}, and they have {other}."
    )


def _warn(what: str, names: list[str]) -> None:
    if names:
        _LOG.warning("%s: %d, such as %s.", what, len(names), names[0])
