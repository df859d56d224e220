"""Print a row for each decoding in WORK."""

import sys
from collections import Counter, defaultdict
from pathlib import Path

from prepare import is_unknown, read_references

import lattice_ie
from lattice_ie.files import numbered_lines
from lattice_ie.formats.data_kaldi import read_kaldi_folder
from lattice_ie.text.keys import match_key


def row(folder: Path, references: dict[str, list[str]]) -> str:
    added: dict[str, set[str]] = defaultdict(set)
    for _, line in list(numbered_lines(folder / "new_words.tsv"))[1:]:
        recording, word, *_ = line.split("\t")
        added[recording].add(match_key(word))
    segments = read_kaldi_folder(folder).segments or {}
    report = lattice_ie.score_wer(folder, folder.parent / "text", data=folder)
    unknown = spoken = recognised = false = 0
    for scored in report.by_utterance:
        name, reference = scored.utterance, references[scored.utterance]
        new = added[segments[name].recording if name in segments else name]
        said = Counter(word for word in reference if word in new)
        written = Counter(word for word in map(match_key, scored.text.split()) if word in new)
        unknown += sum(is_unknown(word) and word not in new for word in reference)
        spoken += said.total()
        recognised += (said & written).total()
        false += (written - said).total()
    per_recording = sum(map(len, added.values())) / len({each.recording for each in segments.values()})
    share = f"{100 * recognised / spoken:.1f}% ({recognised} of {spoken})" if spoken else ""
    rates = f"{100 * unknown / report.words:.2f} | {report.wer:.2f} ({report.errors} of {report.words})"
    return f"| {folder.name} | {per_recording:.0f} | {rates} | {share} | {false} |"


def main(work: Path) -> None:
    print("| Vocabulary | Words a recording | OOV % | WER % | New words recognised | Written, not spoken |")
    print("|---|---|---|---|---|---|")
    for name in ("baseline", "metadata", "oracle", "unspoken"):
        if (work / name).is_dir():
            print(row(work / name, read_references(work)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
