"""Time `lattice rescore` beside Kaldi's `lattice-lmrescore-const-arpa`, and the opening of a large model.

    python tools/benchmark_rescoring.py WORK --kaldi KALDI/bin

WORK is the folder that `benchmark.py` has filled. Run nothing else meanwhile.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from benchmark import PROGRAM
from timing import measure, median_costs

from lattice_ie.audio.sphinx_lm import bundled_ngrams
from lattice_ie.formats.symbols import read_symbols
from lattice_ie.lm.arpa import write_arpa
from lattice_ie.lm.model import load_model
from lattice_ie.lm.training import kneser_ney

LARGE_TOKENS = 4_200_000


def write_models(work: Path, kaldi: Path) -> None:
    """PocketSphinx's trigram as ARPA, and in Kaldi's form with the archive's word ids."""
    ngrams, ids = (
        bundled_ngrams(),
        {word: number for number, word in read_symbols(work / "words.txt").items()},
    )
    write_arpa(ngrams, work / "trigram.arpa")
    numbers = [ids.setdefault(word, len(ids)) for word in ngrams.words]
    write_arpa(ngrams._replace(words=list(map(str, numbers))), work / "trigram.int")
    symbols = [f"--bos-symbol={ids['<s>']}", f"--eos-symbol={ids['</s>']}"]
    command = [kaldi / "arpa-to-const-arpa", *symbols, work / "trigram.int", work / "G.carpa"]
    subprocess.run(command, check=True, stderr=subprocess.DEVNULL)


def write_large_model(path: Path) -> None:
    """A 4-gram of random words, whose frequencies follow Zipf's law."""
    weights = 1 / np.arange(1, 200_001)
    tokens = np.random.default_rng(0).choice(len(weights), LARGE_TOKENS, p=weights / weights.sum())
    ngrams = kneser_ney(([f"w{token}" for token in row.tolist()] for row in tokens.reshape(-1, 20)), 4)
    print(f"{path.name} has {sum(len(order.ids) for order in ngrams.orders):,} n-grams")
    write_arpa(ngrams, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path, help="needs 8 GB more")
    parser.add_argument("--kaldi", type=Path, required=True, help="the folder of Kaldi's programs")
    parser.add_argument("--repeats", type=int, default=3)
    call = parser.parse_args()
    work, kaldi, out = call.work, call.kaldi.absolute(), call.work / "out.ark"
    if not (work / "large.arpa").exists():
        write_models(work, kaldi)
        write_large_model(work / "large.arpa")

    archive, sentence = work / "lattices.ark", work / "sentence.txt"
    commands = {
        "Kaldi": [kaldi / "lattice-lmrescore-const-arpa", f"ark:{archive}", work / "G.carpa", f"ark:{out}"],
        "ours": [PROGRAM, "lattice", "rescore", archive, "--lm", work / "trigram.arpa", "-o", out],
    }
    theirs, ours = (cost.cpu_seconds for cost in median_costs(commands, call.repeats, [out]).values())
    print(f"rescoring: Kaldi {theirs:.2f} s, ours {ours:.2f} s, ratio {theirs / ours:.1f}")
    sentence.write_text("w1 w2 w3\n")
    scoring = [PROGRAM, "lm", "perplexity", work / "large.arpa", sentence]
    first = measure(scoring, {"LATTICE_IE_CACHE": tempfile.mkdtemp(dir=work)}).wall_seconds
    (again,) = median_costs({"": scoring}, 5).values()
    began = time.perf_counter()
    load_model(work / "large.arpa").score([["w1"]])
    opening = time.perf_counter() - began
    print(f"large.arpa: compiling {first:.1f} s; opening {opening:.2f} s; process {again.wall_seconds:.2f} s")


if __name__ == "__main__":
    main()
