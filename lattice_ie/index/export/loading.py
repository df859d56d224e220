"""Making a server's index hold the stories that ours holds."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import msgspec

from lattice_ie.errors import InputError, LatticeIEError
from lattice_ie.index.export import server as http
from lattice_ie.index.export.documents import MARK, documents, mapping, mark_of
from lattice_ie.index.export.server import Server
from lattice_ie.index.reading import Store

BYTES_A_REQUEST, STORIES_A_PAGE = 4_000_000, 5000
_TOO_LARGE = 413


class Loaded(msgspec.Struct):
    """Counts of stories."""

    added: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: int = 0
    failed: int = 0


class _Action(NamedTuple):
    story: str
    outcome: str
    """The field of `Loaded` that counts it if it succeeds."""
    lines: bytes


def load(store: Store, server: Server, take_over: bool, fail: Callable[[InputError], None]) -> Loaded:
    """Call it within a snapshot. Removals come last, so a load that is cut short leaves no gap."""
    _claim(store, server, take_over)
    held, totals = dict(_held(server)), Counter[str]()

    def actions() -> Iterator[_Action]:
        for each in documents(store):
            digest, _ = held.pop(each.id, (None, None))
            if digest == each.digest:
                totals["unchanged"] += 1
            else:
                yield _Action(each.story, "changed" if digest else "added", each.lines)
        for name, (_, story) in held.items():
            yield _Action(story, "removed", msgspec.json.encode({"delete": {"_id": name}}) + b"\n")

    for batch in _batches(actions()):
        for action, cause in _send(server, batch):
            totals["failed" if cause else action.outcome] += 1
            if cause:
                fail(InputError(server.url, f"story {action.story} was not {action.outcome}: {cause}."))
    server.ask("POST", "/_refresh")
    return Loaded(**totals)


def _claim(store: Store, server: Server, take_over: bool) -> None:
    """Make the server's index, or be sure that it is ours."""
    found, mark = server.ask("GET", "/_mapping", allow=(404,)), mark_of(store)
    if found.status == 404:
        # A repeated request finds that its first try made the index.
        made = server.ask("PUT", body=mapping(store), allow=(400,))
        if (found := server.ask("GET", "/_mapping", allow=(404,))).status == 404:
            raise LatticeIEError(f"{server.url}: cannot be made: {http.refusal(*made)}.")
    try:
        (only,) = found.body.values()
        meta = only["mappings"]["_meta"]
        theirs = {name: meta[MARK][name] for name in mark}
    except (ValueError, KeyError, TypeError):
        raise LatticeIEError(
            f"{server.url}: was not made by lattice-ie, and is left alone. Choose another name."
        ) from None
    if theirs | {"source": store.id} != mark:
        raise LatticeIEError(f"{server.url}: has another language or export format. Choose another name.")
    if theirs != mark:
        if not take_over:
            raise LatticeIEError(
                f"{server.url}: holds the stories of another index than {store.path}. "
                "Choose another name, or give --take-over to replace them."
            )
        server.ask("PUT", "/_mapping", {"_meta": meta | {MARK: mark}})


def _held(server: Server) -> Iterator[tuple[str, tuple[str, str]]]:
    """The id, digest and name of each story that was exported. Documents that others put there have none."""
    server.ask("POST", "/_refresh")
    request = {
        "size": STORIES_A_PAGE,
        "query": {"exists": {"field": "export.id"}},
        "sort": ["export.id"],
        "_source": ["story", "export.digest"],
    }
    path = "/_search?allow_partial_search_results=false"
    while hits := server.ask("POST", path, request).body["hits"]["hits"]:
        for hit in hits:
            if hit["_id"] == hit["sort"][0]:  # Else it is someone's copy of a story.
                yield hit["_id"], (hit["_source"]["export"]["digest"], hit["_source"]["story"])
        request["search_after"] = hits[-1]["sort"]


def _batches(actions: Iterable[_Action]) -> Iterator[list[_Action]]:
    batch, size = list[_Action](), 0
    for action in actions:
        if batch and size + len(action.lines) > BYTES_A_REQUEST:
            yield batch
            batch, size = [], 0
        batch.append(action)
        size += len(action.lines)
    yield from [batch] * bool(batch)


def _send(server: Server, batch: list[_Action], attempt: int = 0) -> Iterator[tuple[_Action, str | None]]:
    """Each action, with the cause if it failed. A bulk request succeeds even where its items fail."""
    reply = server.ask("POST", "/_bulk", b"".join(each.lines for each in batch), allow=(_TOO_LARGE,))
    if reply.status == _TOO_LARGE:
        if half := len(batch) // 2:
            yield from _send(server, batch[:half], attempt)
            yield from _send(server, batch[half:], attempt)
        else:
            yield batch[0], "it is larger than the server takes"
        return
    if len(items := reply.body.get("items", [])) != len(batch):
        raise LatticeIEError(f"{server.url}: answered for {len(items)} of {len(batch)} stories.")
    again = []
    for action, item in zip(batch, items, strict=True):
        (result,) = item.values()
        if result["status"] in (200, 201) or result.get("result") == "not_found":
            yield action, None
        elif result["status"] in http.MAY_PASS and attempt < server.retries:
            again.append(action)
        else:
            yield action, http.refusal(result["status"], result)
    if again:
        time.sleep(min(http.BACK_OFF_SECONDS * 2**attempt, http.LONGEST_PAUSE))
        yield from _send(server, again, attempt + 1)
