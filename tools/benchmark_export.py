"""Measure what expected counts gain in OpenSearch: the MRR of the spoken news, with titles as queries.

    python tools/benchmark_export.py SPOKEN_NEWS URL [--development]

URL is a server's address. Two indexes with random names are made there, and deleted. With --development only
the titles of the first twelve shows are asked, in other forms of request too. The form is chosen there.
"""

import argparse
import json
import tempfile
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import product
from pathlib import Path
from statistics import fmean

import lattice_ie
from lattice_ie.index.export.server import Server

TOP, DEVELOPMENT_SHOWS = 1000, 12


def reshaped(request: dict, shape: Callable[[str, float], dict]) -> dict:
    """With another clause for each field and its worth."""
    clauses = [
        shape(count["field"], count["boost"]) if (count := each.get("rank_feature")) else each
        for each in request["query"]["bool"]["should"]
    ]
    return {"query": {"bool": {"should": clauses}}}


def linear(field: str, worth: float) -> dict:
    return {"rank_feature": {"field": field, "boost": worth, "linear": {}}}


def saturated(field: str, worth: float, pivot: float) -> dict:
    return {"rank_feature": {"field": field, "boost": worth, "saturation": {"pivot": pivot}}}


def sigmoid(field: str, worth: float, pivot: float, exponent: float) -> dict:
    return {
        "rank_feature": {"field": field, "boost": worth, "sigmoid": {"pivot": pivot, "exponent": exponent}}
    }


def bm25(field: str, worth: float, mean: float) -> dict:
    source = "params.worth * _score / (_score + 0.3 + 0.9 * doc['length'].value / params.mean)"
    script = {"source": source, "params": {"worth": worth, "mean": mean}}
    return {"script_score": {"query": linear(field, 1), "script": script}}


def reciprocal_rank(server: Server, request: dict, story: str) -> float:
    hits = server.ask("POST", "/_search", request | {"size": TOP, "_source": ["story"]}).body["hits"]["hits"]
    return sum(1 / rank for rank, hit in enumerate(hits, 1) if hit["_source"]["story"] == story)


def loaded(stack: ExitStack, path: Path, address: str) -> tuple[lattice_ie.Index, Server]:
    server = Server(f"{address}/benchmark-{uuid.uuid4().hex}", 3, None)
    stack.callback(server.ask, "DELETE", allow=(404,))
    lattice_ie.load_into_server(path, server.url)
    return stack.enter_context(lattice_ie.Index(path)), server


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("url")
    parser.add_argument("--development", action="store_true")
    call = parser.parse_args()
    boundaries = call.data / "stories.jsonl"
    stories = [json.loads(line) for line in boundaries.read_text().splitlines()]
    first = sorted({each["show"] for each in stories})[:DEVELOPMENT_SHOWS]
    parts = {"first twelve shows": [each for each in stories if each["show"] in first]}
    if not call.development:
        parts |= {"other shows": [each for each in stories if each["show"] not in first], "all": stories}

    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder, options = Path(name), {"entities": False}
        lattice_ie.add_to_index(
            folder / "lattices", call.data / "lattices", data=call.data, boundaries=boundaries, **options
        )
        index, server = loaded(stack, folder / "lattices", call.url)
        texts = [{"id": each.story, "text": each.text} for each in map(index.story, index.numbers())]
        (folder / "best.jsonl").write_text("\n".join(map(json.dumps, texts)))
        lattice_ie.add_to_index(folder / "best", folder / "best.jsonl", **options)
        best_index, best_server = loaded(stack, folder / "best", call.url)

        def match(text: str) -> dict:
            return {"query": {"match": {"text": text}}}

        def ours(text: str) -> dict:
            return lattice_ie.search_request(index, text)

        forms = {
            "match on the best path": (server, match),
            "the same, with spoken forms": (
                server,
                lambda text: match(" ".join(index.analyser.tokens_of(text))),
            ),
            "our request, best path's counts": (
                best_server,
                lambda text: lattice_ie.search_request(best_index, text),
            ),
            "our request, expected counts": (server, ours),
        }
        if call.development:
            shapes = {"linear": linear, "BM25 by script": partial(bm25, mean=index.census().mean_length)}
            shapes |= {f"pivot {each}": partial(saturated, pivot=each) for each in (0.3, 0.6, 2.4)}
            for pivot, exponent in product((1.2, 2.4), (0.3, 0.5, 0.7)):
                shapes[f"sigmoid {pivot}, {exponent}"] = partial(sigmoid, pivot=pivot, exponent=exponent)
            for form, shape in shapes.items():
                forms[form] = server, lambda text, shape=shape: reshaped(ours(text), shape)
        print(" " * 32, *(f"{part} ({len(own)})" for part, own in parts.items()), sep="  ")
        for form, (asked, request) in forms.items():
            titles = {each["story"]: each["title"] for own in parts.values() for each in own}
            ranks = {story: reciprocal_rank(asked, request(title), story) for story, title in titles.items()}
            means = (fmean(ranks[each["story"]] for each in own) for own in parts.values())
            print(f"{form:32}", *(f"{each:.3f}" for each in means), sep="  ", flush=True)


if __name__ == "__main__":
    main()
