"""`score topics`, `score segmentation` and `score tracking`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import lattice_ie
from lattice_ie.cli.console import Console, printable
from lattice_ie.cli.options import add_command, add_output

_LABELS = 'documents with "id" and "topics", or stories that also have "recording", "start" and "end"'
_COSTS = ("miss_cost", "false_alarm_cost", "target_prior")
_AGREEMENT = "{labelled:8} {found:7} {right:7} {precision:10.3f} {recall:7.3f} {f1:6.3f}"
_AGREEMENT_TITLES = "labelled   found   right  precision  recall     F1"

_Reports = Iterable[dict[str, Any]]


def add_parsers(commands: Any) -> None:
    topics = add_command(commands, "topics", "hit rate, F1, rejection and calibration of topics")
    add_inputs(topics, "stories or extract", _LABELS)
    topics.add_argument("--plot", type=Path, metavar="FILE.svg", help="draw a reliability diagram")
    add_output(topics)
    topics.set_defaults(run=_topics)

    cuts = add_command(commands, "segmentation", "Pk, WindowDiff, F1 and the TDT cost of story boundaries")
    add_inputs(cuts, "stories", 'lines of story recording start end, or {"id", "sentences", "boundaries"}')
    cuts.add_argument("--data", metavar="DIR", help="count in its utterances, not in seconds")
    cuts.add_argument(
        "--tolerance",
        type=int,
        metavar="N",
        help="how many units off a right boundary may be (default: 0, or 2 where they are seconds)",
    )
    cuts.add_argument(
        "--window", type=int, metavar="N", help="of the TDT cost (default: 15 seconds or 50 words)"
    )
    _add_costs(cuts, 1, 0.3, 0.3)
    cuts.add_argument("--by-recording", action="store_true", help="list each recording's errors too")
    add_output(cuts)
    cuts.set_defaults(run=_segmentation)

    tracking = add_command(commands, "tracking", "the TDT cost of topic tracking, and its DET plot")
    add_inputs(tracking, "track --all", _LABELS)
    tracking.add_argument(
        "--topic",
        dest="topics",
        action="append",
        metavar="NAME",
        help="a topic to score; may be repeated (default: those in the results)",
    )
    _add_costs(tracking, 1, 0.1, 0.02)
    tracking.add_argument("--det", type=Path, metavar="FILE.svg", help="draw misses against false alarms")
    add_output(tracking)
    tracking.set_defaults(run=_tracking)


def add_inputs(parser: ArgumentParser, writer: str, reference: str) -> None:
    parser.add_argument("results", nargs="+", metavar="RESULTS", help=f"what {writer} wrote; - for a pipe")
    parser.add_argument("--reference", "--ref", required=True, metavar="FILE", help=reference)


def _add_costs(parser: ArgumentParser, *defaults: float) -> None:
    for name, default in zip(_COSTS, defaults, strict=True):
        parser.add_argument(
            f"--{name.replace('_', '-')}", type=float, metavar="X", help=f"(default: {default})"
        )


def _topics(call: Namespace, console: Console) -> int:
    return run_scorer(lattice_ie.score_topics, ["plot"], _topic_table, call, console)


def _segmentation(call: Namespace, console: Console) -> int:
    names = ["data", "tolerance", "window", *_COSTS]
    return run_scorer(lattice_ie.score_segmentation, names, _segmentation_table, call, console)


def _tracking(call: Namespace, console: Console) -> int:
    return run_scorer(lattice_ie.score_tracking, ["topics", "det", *_COSTS], _tracking_table, call, console)


def run_scorer(
    scorer: Callable[..., object],
    names: list[str],
    table: Callable[[_Reports], Iterator[str]],
    call: Namespace,
    console: Console,
) -> int:
    import msgspec

    from lattice_ie.cli.results import guard_inputs, write_results

    options = {name: getattr(call, name) for name in names if getattr(call, name) is not None}
    guard_inputs(call.output, [*call.results, call.reference, options.get("data")])
    for name in options.keys() & {"plot", "det"}:
        if call.output and options[name].resolve() == call.output.resolve():
            raise lattice_ie.LatticeIEError(f"{call.output}: is given to both --{name} and -o.")
    report = msgspec.to_builtins(scorer(call.results, call.reference, **options))
    for name in [name for name in report if name.startswith("by_") and not getattr(call, name, True)]:
        del report[name]
    return write_results([report], table, call, console)


def _topic_table(reports: _Reports) -> Iterator[str]:
    for report in reports:
        yield f"{'topic':<24} {_AGREEMENT_TITLES}"
        for topic, counts in [*report["topics"].items(), ("all", report["all"])]:
            yield printable(f"{topic:<24} {_AGREEMENT.format_map(counts)}")
        fields = report | report["rejection"]
        yield "\nhit rate {hit_rate:.3f} [ {hits} / {on_topic}, {missing} with no result ]".format_map(fields)
        yield "F1 of accepted topics: micro {micro_f1:.3f}, macro {macro_f1:.3f}".format_map(fields)
        yield "with the top topic: micro {micro_f1_with_top:.3f}, macro {macro_f1_with_top:.3f}".format_map(
            fields
        )
        yield (
            "rejected: {on_topic_rejected} of {on_topic} on a topic, "
            "{off_topic_rejected} of {off_topic} on none"
        ).format_map(fields)
        if calibration := report["calibration"]:
            yield f"Brier score {report['brier']:.3f}, top topic's calibration error {calibration['ece']:.3f}"


def _segmentation_table(reports: _Reports) -> Iterator[str]:
    for report in reports:
        yield f"{'recording':<24}     Pk WindowDiff {_AGREEMENT_TITLES}"
        rows: list[dict[str, Any]] = [*report.get("by_recording", ()), report | {"recording": "all"}]
        for each in rows:
            errors = "{recording:<24} {pk:6.3f} {window_diff:10.3f} ".format_map(each)
            yield printable(errors + _AGREEMENT.format_map(each["boundaries"]))
        yield "\n{recordings} recordings in {unit}s, {missing} with no result".format_map(report)
        yield (
            "TDT cost {cost:.3f} [ misses {miss:.3f}, false alarms {false_alarm:.3f}, "
            "windows of {window} {0} ]"
        ).format("words" if report["unit"] == "sentence" else "seconds", **report)


def _tracking_table(reports: _Reports) -> Iterator[str]:
    for report in reports:
        yield f"{'topic':<24} targets  misses  false alarms    cost  minimum  threshold"
        overall = report | {"targets": ""}
        mean = overall | {"min_cost": report["mean_min_cost"], "threshold": None}
        for topic, each in [*report["topics"].items(), ("mean", mean), ("mean, at one threshold", overall)]:
            cells = "{targets:7} {miss:7.3f} {false_alarm:13.4f} {cost:7.3f} {min_cost:8.3f}".format_map(each)
            threshold = "-" if each["threshold"] is None else f"{each['threshold']:.4g}"
            yield printable(f"{topic:<24} {cells} {threshold:>10}")
