"""Make the benchmark's inputs: large Kaldi archives, a list of names, and that list as Kaldi's grammar.

`benchmark.py` runs this in a process of its own, so that its memory is not counted as a measured program's.
"""

import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pynini

from lattice_ie import InputError, ReadOptions, lattice_info, prune
from lattice_ie.formats.reader import Reader
from lattice_ie.lattice.posteriors import arc_posteriors, forward_backward

MIN_ARCS = 10_000_000
N_NAMES = 100_000
TYPES = ["pers", "org", "gsp", "loc", "fac", "prod"]


def write_raw_archive(lattices: list[Path], folder: Path) -> tuple[list[str], Counter[str]]:
    """The lattices, with posteriors as graph costs. Returns the words by id, and their expected counts."""
    reader = Reader(lattices, ReadOptions())
    keys, counts = reader.context.vocabulary.keys, Counter[str]()
    for batch in reader:
        if isinstance(batch, InputError):
            raise batch
        key = batch.vocabulary.key_of_word[batch.arcs.word]
        expected = np.bincount(key, arc_posteriors(batch, forward_backward(batch)))
        counts.update({keys[each]: expected[each] for each in np.unique(key[key > 0])})
    words = ["<eps>", *keys[1:]]
    (folder / "words.txt").write_text("".join(f"{word} {number}\n" for number, word in enumerate(words)))
    prune(lattices, folder / "raw.ark", posterior=1e-12, to="kaldi", words=folder / "words.txt")
    return words, counts


def write_large_archives(folder: Path, kaldi: Path, beam: float) -> None:
    """Determinize, as a Kaldi decoder does, and repeat under new keys until there are enough arcs.

    `aligned.ark` has a transition-id for each frame, and `lattices.ark` none.
    """

    def run(program: str, *arguments: str) -> None:
        subprocess.run([kaldi / program, *arguments], check=True, stderr=subprocess.DEVNULL, cwd=folder)

    run("lattice-rmali", "ark:raw.ark", "ark:bare.ark")
    for raw, name in (("raw.ark", "aligned.ark"), ("bare.ark", "lattices.ark")):
        run("lattice-determinize-pruned", f"--beam={beam}", f"ark:{raw}", "ark,scp:one.ark,one.scp")
        n_arcs = sum(info.arcs for info in lattice_info(folder / "one.ark"))
        entries = (folder / "one.scp").read_text().splitlines()
        copies = range(-(-MIN_ARCS // n_arcs))
        (folder / "all.scp").write_text(
            "".join(f"copy{copy}-{entry}\n" for copy in copies for entry in entries)
        )
        run("lattice-copy", "scp:all.scp", f"ark:{name}")
    (folder / "few.scp").write_text("\n".join(entries[:20]) + "\n")
    run("lattice-copy", "scp:few.scp", "ark:small.ark")


def invent_names(counts: Counter[str]) -> dict[tuple[str, ...], str]:
    """Names of one to three words. All but the commonest words are drawn, so every name could match."""
    generator = random.Random(0)
    words = sorted(word for word, _ in counts.most_common()[200:] if word.isalpha())
    names: dict[tuple[str, ...], str] = {}
    while len(names) < N_NAMES:
        (length,) = generator.choices([1, 2, 3], [5, 70, 25])
        names.setdefault(tuple(generator.choices(words, k=length)), generator.choice(TYPES))
    return names


def write_kaldi_grammar(names: dict[tuple[str, ...], str], words: list[str], path: Path) -> None:
    """Favre's transducer, which writes a name's words and its tag and deletes all other words.

    This form is the fastest for Kaldi of those tried: the names are minimized, and every name or other word
    leads straight back to the one loop state.
    """
    ids = {word: number for number, word in enumerate(words)}
    tags = {kind: len(words) + number for number, kind in enumerate(TYPES)}
    tagged = ("".join(f"[{ids[word]}]" for word in name) + f"[{tags[kind]}]" for name, kind in names.items())
    listed = pynini.string_map(tagged).optimize().relabel_pairs(ipairs=[(tag, 0) for tag in tags.values()])
    filler = pynini.string_map((f"[{number}]", "") for number in range(1, len(words))).optimize()
    grammar = pynini.union(listed, filler).rmepsilon()
    for state in grammar.states():
        arcs = grammar.mutable_arcs(state)
        while not arcs.done():
            arc = arcs.value()
            if not grammar.num_arcs(arc.nextstate):
                arc.nextstate = grammar.start()
                arcs.set_value(arc)
            arcs.next()
    grammar.set_final(grammar.start()).connect().arcsort("ilabel").write(str(path))


def make_inputs(lattices: list[Path], folder: Path, kaldi: Path, beam: float) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    words, counts = write_raw_archive(lattices, folder)
    write_large_archives(folder, kaldi, beam)
    names = invent_names(counts)
    write_kaldi_grammar(names, words, folder / "names.fst")
    (folder / "names.tsv").write_text("".join(f"{kind}\t{' '.join(name)}\n" for name, kind in names.items()))


if __name__ == "__main__":
    work, programs, lattice_beam, *sources = sys.argv[1:]
    make_inputs([Path(source) for source in sources], Path(work), Path(programs), float(lattice_beam))
