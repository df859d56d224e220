"""ctc_topology.py TOKENS GRAPH: write T.txt, which turns frames' labels into tokens, and a stand-in `topo`.

Kaldi's decoders want a transition model. With one transition for each token, a transition-id is a label.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from ctc_tokens import Labels, read_labels

from lattice_ie.vocabulary.output_folder import write_lines

TOPOLOGY = """<Topology> <TopologyEntry> <ForPhones> {} </ForPhones>
<State> 0 <PdfClass> 0 <Transition> 1 1.0 </State> <State> 1 </State>
</TopologyEntry> </Topology>"""


def transducer_lines(tokens: Labels) -> Iterator[str]:
    """A state is the last label. Blanks do not leave that of the separator, so a second one says nothing."""
    labels, blank = sorted(tokens.labels.values()), tokens.labels[tokens.blank]
    separator, end = tokens.labels.get(tokens.separator or ""), len(labels) + 1
    start = separator or blank
    for state in [start, *(label for label in labels if label != start)]:
        for label in labels:
            target = state if (state, label) == (separator, blank) else label
            yield f"{state} {target} {label} {0 if label in (state, blank) else label}"
        if separator and state != separator:  # Many models write none after the last word.
            yield f"{state} {end} 0 {separator}"
        yield str(state)
    yield str(end)


if __name__ == "__main__":
    table, graph = read_labels(Path(sys.argv[1])), Path(sys.argv[2])
    write_lines(graph / "T.txt", transducer_lines(table))
    write_lines(graph / "tokens.txt", (f"{token} {label - 1}" for token, label in table.labels.items()))
    write_lines(graph / "topo", [TOPOLOGY.format(" ".join(map(str, sorted(table.labels.values()))))])
