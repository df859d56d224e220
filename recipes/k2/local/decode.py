"""Search one job's share of the cuts with HLG, and save the lattices. Runs in k2's Python."""

import argparse
import sys
from pathlib import Path

import k2
import torch
from lhotse import load_manifest
from storage import read_table, save

BATCH_SIZE = 8
WIDENINGS = (1, 2, 4)
"""Of the search beam, for a batch in which some search reaches no final state."""


def search(graph: k2.Fsa, log_probs: list[torch.Tensor], options: argparse.Namespace) -> k2.Fsa:
    spans = torch.tensor([[index, 0, len(each)] for index, each in enumerate(log_probs)], dtype=torch.int32)
    dense = k2.DenseFsaVec(torch.nn.utils.rnn.pad_sequence(log_probs, batch_first=True), spans)
    for widening in WIDENINGS:
        beams = widening * options.search_beam, options.output_beam
        active = widening**2 * options.min_active, widening * options.max_active
        lattice = k2.connect(k2.intersect_dense_pruned(graph, dense, *beams, *active))
        if lattice.arcs.row_splits(1).diff().all():
            break
    return lattice


def log_probs_of(cut, separator: int | None) -> torch.Tensor:
    log_probs = torch.from_numpy(cut.load_features()).float()
    if separator is not None:
        # The lexicon ends each word with the separator, but not every model says it after the last.
        log_probs[-1, separator] = log_probs[-1, [0, separator]].max()
    return log_probs


def main(options: argparse.Namespace) -> None:
    torch.set_num_threads(1)
    graph = k2.Fsa.from_dict(torch.load(options.lang / "HLG.pt"))
    graph.lm_scores = graph.scores.clone()
    tokens = read_table(options.lang / "tokens.txt")
    separator = tokens.get("|", tokens.get("<space>"))
    cuts = list(load_manifest(options.cuts))
    for first in range(0, len(cuts), BATCH_SIZE)[options.job - 1 :: options.nj]:
        batch = cuts[first : first + BATCH_SIZE]
        saved = search(graph, [log_probs_of(cut, separator) for cut in batch], options).as_dict()
        saved.update(ids=[cut.id for cut in batch], frame_shift=batch[0].frame_shift)
        save(saved, options.output / f"{first:08d}.pt")
        print(f"decoded {batch[0].id} to {batch[-1].id}", file=sys.stderr)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("lang", "cuts", "output"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--job", type=int, default=1)
    parser.add_argument("--nj", type=int, default=1)
    parser.add_argument("--search-beam", type=float, default=20)
    parser.add_argument("--output-beam", type=float, default=8)
    parser.add_argument("--min-active", type=int, default=30)
    parser.add_argument("--max-active", type=int, default=10_000)
    main(parser.parse_args())
