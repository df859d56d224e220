"""What a topic model was trained on, and its model card."""

import msgspec

_METHODS = {
    "discriminative": "a linear model over a story's terms and their meanings, with its unigram score",
    "unigram": "a unigram model of each topic",
    "bigram": "a back-off bigram model of each topic",
    "characters": "windows of five characters, quantised by k-means",
    "characters-mmi": "windows of five characters, quantised by mutual information",
}


class TopicTrainingReport(msgspec.Struct):
    language: str
    method: str
    files: dict[str, int]
    """The documents in each."""
    topics: dict[str, int]
    """The documents on each."""
    off_topic: int
    """The documents on none."""
    held_out: int
    held_out_hit_rate: float | None
    """How often the best topic of a document that was kept from training is among its labels."""


def model_card(report: TopicTrainingReport) -> str:
    lines = [
        f"# Topic model ({report.language})",
        "",
        f"For `lattice-ie stories --model FOLDER`: {_METHODS[report.method]}.",
    ]
    if report.held_out_hit_rate is not None:
        lines.append(
            f"Its hit rate is {report.held_out_hit_rate:.3f} on {report.held_out:,} held-out documents."
        )
    lines += ["", "## Training data", *_table("File", report.files), *_table("Topic", report.topics)]
    lines += ["", f"{report.off_topic:,} documents are on no topic."] * bool(report.off_topic)
    lines += [
        "",
        "## Limits",
        "",
        "Posteriors are calibrated for stories like the training documents. For other stories, check",
        "them with `lattice-ie score topics`. The model holds the words of its training text, names",
        "among them.",
    ]
    return "\n".join(lines) + "\n"


def _table(heading: str, counts: dict[str, int]) -> list[str]:
    names = (" ".join(name.split()).replace("|", "\\|").replace("<", "\\<") for name in counts)
    rows = (f"| {name} | {count:,} |" for name, count in zip(names, counts.values(), strict=True))
    return ["", f"| {heading} | Documents |", "|---|---|", *rows]
