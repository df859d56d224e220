"""Compile a lang folder's L_disambig.fst.txt and G.fst.txt into HLG.pt. Runs in k2's Python."""

import argparse
import re
from pathlib import Path

import k2
import torch
from storage import read_table, save


def compile_hlg(lang: Path) -> k2.Fsa:
    tokens = read_table(lang / "tokens.txt")
    marks = torch.tensor([number for token, number in tokens.items() if re.fullmatch(r"#\d+", token)])
    lexicon, grammar = (
        k2.arc_sort(k2.Fsa.from_openfst((lang / name).read_text(), acceptor=False))
        for name in ("L_disambig.fst.txt", "G.fst.txt")
    )
    graph = k2.connect(k2.determinize(k2.connect(k2.compose(lexicon, grammar))))
    # No word is erased by its id, as new words lie above `#0`. G's back-off arcs write nothing anyway.
    graph.labels = graph.labels.masked_fill(torch.isin(graph.labels, marks), 0)
    graph = k2.connect(k2.remove_epsilon(graph))
    if not graph.num_arcs:
        raise SystemExit(f"{lang}: the lexicon can say no sentence of the language model.")
    graph.aux_labels = graph.aux_labels.remove_values_eq(0)
    topology = k2.arc_sort(k2.ctc_topo(max(set(tokens.values()) - set(marks.tolist()))))
    return k2.arc_sort(k2.connect(k2.compose(topology, k2.arc_sort(graph), inner_labels="tokens")))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lang", type=Path)
    folder = parser.parse_args().lang
    hlg = compile_hlg(folder)
    save(hlg.as_dict(), folder / "HLG.pt")
    print(f"HLG has {hlg.shape[0]} states and {hlg.num_arcs} arcs")
