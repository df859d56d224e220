"""Entities against a labelled reference."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import msgspec

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.formats.labelled import read_labelled
from lattice_ie.pipeline.pictures import check_picture, save_picture
from lattice_ie.scoring.calibration import Calibration, calibration_of
from lattice_ie.scoring.entity_bags import (
    EntityMistake,
    bags_of,
    counts_of,
    f1_interval,
    judged,
    mistakes_of,
)
from lattice_ie.scoring.entity_results import Result, read_results
from lattice_ie.scoring.entity_types import typing_of
from lattice_ie.scoring.entity_units import Unit, Within, units_of
from lattice_ie.scoring.precision import PrecisionRecall
from lattice_ie.scoring.slot_errors import SlotErrors, slot_errors

if TYPE_CHECKING:
    from lattice_ie.pipeline.extractor import Extraction

_LOG = logging.getLogger("lattice_ie")


class EntityReport(msgspec.Struct):
    utterances: int
    """In the reference, as are `recordings`."""
    recordings: int
    within: Within
    names: PrecisionRecall | None
    """People, organisations and places, the last as one type. None if the reference labels none of them."""
    names_interval: tuple[float, float] | None
    """Holds 95% of the F1 of `names` when recordings are resampled."""
    all: PrecisionRecall
    types: dict[str, PrecisionRecall]
    slot_errors: SlotErrors | None
    """None if the results have no transcripts by which to place their entities."""
    calibration: Calibration | None
    """None if they have no confidences."""
    names_calibration: Calibration | None
    left_out_types: list[str]
    """Found, but never labelled in the reference."""
    missing: int
    """The utterances or recordings of the reference that have no result. Their entities are misses."""
    unscored: int
    """The utterances of the results that have no reference."""
    errors: list[EntityMistake]


def score_entities(
    results: "PathLike | Iterable[PathLike | Extraction]",
    reference: PathLike,
    *,
    within: Within = "utterance",
    language: str = "en",
    min_confidence: float = 0.0,
    plot: PathLike | None = None,
) -> EntityReport:
    """Precision, recall, slot errors and calibration of the accepted entities.

    `results` are what `extract` yields, or files of its JSON Lines or of `{"utterance", "type", "text"}`.
    `reference` is labelled text. An entity is right if one of the same type and words is labelled `within`
    the same utterance or recording. `plot` is where to write a reliability diagram, as SVG.
    """
    if within not in get_args(Within):
        raise LatticeIEError(f"--within is utterance or recording, not {within}.")
    if not 0 <= min_confidence <= 1:
        raise LatticeIEError(f"--min-confidence must lie between 0 and 1, but is {min_confidence:g}.")
    sources = [results] if isinstance(results, str | os.PathLike) else list(results)
    check_picture("--plot", plot, [reference, *sources])
    sentences, lines = read_labelled(Path(reference)), read_results(sources)
    labelled = {span.type for sentence in sentences for span in sentence.entities}
    if not labelled:
        raise LatticeIEError(f"{reference}: labels no entities.")
    units, strays = units_of(sentences, lines, within)
    scored = [result for unit in units for result in unit.results]
    if not scored:
        raise LatticeIEError(_why_nothing_matches(reference, units, lines, within))
    found = {entity.type for result in scored for entity in result.entities}
    for result in scored:
        result.entities = [
            e for e in result.entities if e.confidence is None or e.confidence >= min_confidence
        ]

    typing = typing_of(labelled, found)
    bags, names = (list(bags_of(units, types, language)) for types in typing)
    recordings = list({unit.recording for unit in units})
    has_transcripts = all(result.transcript is not None for result in scored)
    report = EntityReport(
        utterances=len(sentences),
        recordings=len(recordings),
        within=within,
        names=counts_of(names) if names else None,
        names_interval=f1_interval(names, recordings) if names else None,
        all=counts_of(bags),
        types={
            kind: counts_of([bag for bag in bags if bag.type == kind])
            for kind in sorted({*typing.all.values()})
        },
        slot_errors=slot_errors(units, typing.all, language) if has_transcripts else None,
        calibration=calibration_of(judged(bags)),
        names_calibration=calibration_of(judged(names)),
        left_out_types=sorted(found - typing.all.keys()),
        missing=sum(not unit.results for unit in units),
        unscored=len(strays),
        errors=list(mistakes_of(bags)),
    )
    _warn(report, strays, has_transcripts)
    if plot is not None:
        _save_plot(report, Path(plot))
    return report


def _why_nothing_matches(
    reference: PathLike, units: list[Unit], results: list[Result], within: Within
) -> str:
    sentences = [sentence for unit in units for sentence in unit.sentences]
    by_recording = any(unit.results for unit in units_of(sentences, results, "recording")[0])
    return (
        f"{reference}: has none of the results' {within}s: it has ids such as {units[0].name}, and they have "
        f"{getattr(results[0], within)}." + " Their recordings match: give --within recording." * by_recording
    )


def _warn(report: EntityReport, strays: list[str], has_transcripts: bool) -> None:
    if strays:
        _LOG.warning("Utterances with no reference are not scored: %d, such as %s.", len(strays), strays[0])
    # With a line an entity, an utterance that has none has no line either.
    if report.missing and has_transcripts:
        _LOG.warning("The reference's %ss with no result count as missed: %d.", report.within, report.missing)
    if report.left_out_types:
        _LOG.warning(
            "Types that the reference never labels are left out: %s.", ", ".join(report.left_out_types)
        )


def _save_plot(report: EntityReport, path: Path) -> None:
    from lattice_ie.drawing.reliability import reliability_diagram

    both = (("All types", report.calibration), ("People, organisations and places", report.names_calibration))
    panels = [(title, each.ece, each.bins) for title, each in both if each]
    if not panels:
        raise LatticeIEError("--plot has nothing to draw: no entity that was scored has a confidence.")
    save_picture(reliability_diagram(panels), path)
