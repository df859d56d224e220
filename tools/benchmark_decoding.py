"""The CTC search against greedy decoding, and its speed against Kaldi's decoder on the same matrices.

EMISSIONS is a folder from `decode --ctc MODEL --emissions`.
EXP is one that recipes/kaldi/run.sh has made from it.
"""

import argparse
import tempfile
from pathlib import Path

from timing import median_costs

import lattice_ie
from lattice_ie.audio.ctc.tokens import Tokens, read_tokens
from lattice_ie.formats.matrices import read_matrices
from lattice_ie.vocabulary.output_folder import write_lines

KALDI_BEAMS = {"as in the recipe": (30, 15), "with our beams": (15, 7)}


def accuracy(emissions: Path, exp: Path, names: Path | None, work: Path) -> None:
    tokens, matrices = (
        Tokens(read_tokens(emissions / "tokens.txt"), "tokens.txt"),
        emissions / "emissions.ark",
    )
    write_lines(
        work / "greedy",
        (" ".join([key, *tokens.greedy_words(each)]) for key, each in read_matrices(matrices)),
    )
    greedy = lattice_ie.score_wer(work / "greedy", exp / "data" / "text", input_format="text")
    print(f"greedy: WER {greedy.wer:.1f}% ({greedy.errors} of {greedy.words})")
    for metadata in dict.fromkeys([None, names]):
        lattice_ie.decode(matrices, work / "decoded", metadata=metadata)
        ours = lattice_ie.score_wer(work / "decoded", exp / "data" / "text")
        print(f"metadata {metadata}: WER {ours.wer:.1f}% ({ours.errors}), oracle {ours.oracle_wer:.1f}%")


def speed(emissions: Path, exp: Path, work: Path) -> None:
    matrices, graph = emissions / "emissions.ark", exp / "graph"
    commands = {"lattice-ie decode": ["lattice-ie", "decode", matrices, "--jobs", 1, "-o", work / "decoded"]}
    for name, (beam, lattice_beam) in KALDI_BEAMS.items():
        options = f"--acoustic-scale=1 --beam={beam} --lattice-beam={lattice_beam} --max-active=7000".split()
        options += ["--phone-determinize=false", "--allow-partial=true"]
        files = graph / "tokens.mdl", graph / "TLG.fst", f"ark:{matrices}", f"ark:{work}/lat.1"
        commands[f"latgen-faster-mapped, {name}"] = ["latgen-faster-mapped", *options, *files]
    for name, cost in median_costs(commands, 3).items():
        print(f"{name}: {cost.cpu_seconds:.2f} CPU s, {cost.peak_megabytes:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("emissions", type=Path)
    parser.add_argument("exp", type=Path)
    parser.add_argument("--metadata", type=Path)
    call = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        accuracy(call.emissions, call.exp, call.metadata, Path(folder))
        speed(call.emissions, call.exp, Path(folder))
