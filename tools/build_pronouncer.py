"""Build the English pronouncer from CMUdict, or measure it on words that it was not trained on.

    python tools/build_pronouncer.py cmudict.dict [--score dev|test]

A word's CRC-32 puts it in one of ten parts: 0 is `test` and 1 is `dev`. Scoring `dev` trains on neither.
"""

import argparse
import re
import zlib
from dataclasses import replace

from lattice_ie.vocabulary.g2p.entries import Entries, entries_of, packed
from lattice_ie.vocabulary.g2p.storage import Learnt
from lattice_ie.vocabulary.g2p.training import possessive_endings, train_model
from lattice_ie.vocabulary.lexicon import Phones, read_lexicon
from lattice_ie.vocabulary.pronouncer import ENGLISH, Pronouncer

PARTS = {"test": 0, "dev": 1}
LISTED = 5


def without(marks: str, phones: Phones) -> Phones:
    return tuple(phone.rstrip(marks) for phone in phones)


def restressed(entries: Entries, dropped: str) -> Entries:
    return {word: list(dict.fromkeys(without(dropped, each) for each in entries[word])) for word in entries}


def trained(stressed: Entries) -> Pronouncer:
    """The n-grams tell vowels with the main stress from the others, which mends one word in 200."""
    model = train_model(restressed(stressed, "02"))
    model = replace(model, units=[(letters, without("1", phones)) for letters, phones in model.units])
    entries = restressed(stressed, "012")
    return Pronouncer(Learnt(packed(entries), model, possessive_endings(entries)))


def score(stressed: Entries, part: int) -> None:
    """A pronunciation is right if it is any of the word's own."""
    entries = restressed(stressed, "012")
    parts = {word: zlib.crc32(word.encode()) % 10 for word in entries}
    pronouncer = trained({word: each for word, each in stressed.items() if parts[word] > part})
    held_out = [word for word in entries if parts[word] == part]
    plain = [word for word in held_out if re.fullmatch("[a-z]+", word)]
    found = dict(zip(held_out, pronouncer.pronounce(held_out, LISTED), strict=True))
    for name, words in (("all words", held_out), ("words of letters only", plain)):
        for n in (1, 2, LISTED):
            wrong = sum(all(phones not in entries[word] for phones, _ in found[word][:n]) for word in words)
            print(f"{name}, best {n}: {wrong / len(words):.2%} of {len(words)} wrong")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cmudict")
    parser.add_argument("--score", choices=PARTS)
    call = parser.parse_args()
    stressed = entries_of(read_lexicon(call.cmudict))
    if call.score:
        score(stressed, PARTS[call.score])
    else:
        trained(stressed).save(ENGLISH)


if __name__ == "__main__":
    main()
