"""A query's text as a request that ranks exported stories by their expected counts."""

from collections import Counter

from lattice_ie.errors import LatticeIEError
from lattice_ie.index.export.documents import Json, feature
from lattice_ie.index.finding import Finder, Wanted
from lattice_ie.index.reading import Store

PIVOT = 1.2
"""The count that earns half of a word's worth."""
_MOST_WORDS = 250  # A server takes 1,024 clauses.


def request_for(store: Store, text: str, top: int) -> Json:
    with store.snapshot():
        finder = Finder(store, hears=False)
        words = Counter(each for each in finder.wanted(text) if not each.is_stop_word)
        if len(words) > _MOST_WORDS:
            raise LatticeIEError(f"A request may have {_MOST_WORDS} different words, but has {len(words)}.")
        clauses = [clause for each, times in words.items() for clause in _clauses(finder, each, times)]
    query = {"bool": {"should": clauses}} if clauses else {"match": {"text.words": text}}
    return {"size": top, "_source": {"excludes": ["terms", "export"]}, "query": query}


def _clauses(finder: Finder, word: Wanted, times: int) -> list[Json]:
    worth = round(times * finder.census.rarity(finder.by_story(finder.spelt(word))), 4)
    count = {"field": f"terms.{feature(word.key)}", "saturation": {"pivot": PIVOT}, "boost": worth}
    # Counts know nothing of order, so `i b m` and `per cent` are sought in the best path.
    phrases = [{"match_phrase": {"text.words": " ".join(run)}} for run in finder.runs_for(word)]
    return [
        {"rank_feature": count},
        *({"constant_score": {"filter": each, "boost": round(worth / (1 + PIVOT), 4)}} for each in phrases),
    ]
