"""A Hugging Face token classifier as a further source of candidates."""

import threading
from collections.abc import Iterator
from itertools import groupby

from lattice_ie.errors import LatticeIEError, gist
from lattice_ie.text.entity_types import KINDS_OF_PLACE, usual_type

_BATCH = 16

Spans = list[tuple[int, int, str, float]]


class HuggingFaceTagger:
    """Threads may share one."""

    def __init__(self, name: str) -> None:
        try:
            import torch
            from transformers import AutoModelForTokenClassification, AutoTokenizer
        except ImportError:
            raise LatticeIEError("--tagger needs two more packages: pip install torch transformers") from None
        try:
            # Without the space, RoBERTa's tokenizer takes each word for the rest of the one before.
            self._tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True)
            model, report = AutoModelForTokenClassification.from_pretrained(name, output_loading_info=True)
        except Exception as error:  # Each format of weights has errors of its own.
            raise LatticeIEError(f"--tagger {name}: {gist(error)}") from None
        if report["missing_keys"]:
            raise LatticeIEError(f"--tagger {name}: was not trained to classify tokens.")
        self._model, self._torch, self._lock = model.eval(), torch, threading.Lock()
        # Some tokenizers are saved with no limit, and some models reserve two positions.
        positions = getattr(model.config, "max_position_embeddings", 514) - 2
        self._tokenizer.model_max_length = min(self._tokenizer.model_max_length, positions)

    def __call__(self, texts: list[list[str]]) -> list[Spans]:
        found: list[Spans] = [[] for _ in texts]
        order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
        for rows in (order[first : first + _BATCH] for first in range(0, len(order), _BATCH)):
            with self._lock, self._torch.inference_mode():
                batch = [texts[row] for row in rows]
                pieces = self._tokenizer(
                    batch, is_split_into_words=True, padding=True, truncation=True, return_tensors="pt"
                )
                best = self._model(**pieces).logits.softmax(-1).max(-1)
            for at, (row, sure, tags) in enumerate(
                zip(rows, best.values.tolist(), best.indices.tolist(), strict=True)
            ):
                firsts = [
                    next(run)[0]
                    for word, run in groupby(enumerate(pieces.word_ids(at)), lambda each: each[1])
                    if word is not None
                ]
                labels = [
                    (pieces.word_ids(at)[piece], self._model.config.id2label[tags[piece]], sure[piece])
                    for piece in firsts
                ]
                found[row] = list(spans_of(labels))
        return found


def spans_of(labels: list[tuple[int, str, float]]) -> Iterator[tuple[int, int, str, float]]:
    """From each word's index, tag and probability. A span is as probable as its least sure word."""
    spans: Spans = []
    is_open = False
    for word, label, probability in labels:
        mark, _, kind = label.lower().rpartition("-")
        if kind != "o":
            goes_on = is_open and mark not in ("b", "s", "u") and spans[-1][2] == kind
            start, _, _, least = spans.pop() if goes_on else (word, 0, "", 1.0)
            spans.append((start, word + 1, kind, min(least, probability)))
        is_open = kind != "o" and mark not in ("e", "l", "s", "u")
    for start, end, kind, probability in spans:
        for each in KINDS_OF_PLACE if usual_type(kind) == "loc" else (usual_type(kind),):
            yield start, end, each, round(probability, 3)
