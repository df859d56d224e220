import random
from collections import Counter

import pytest

from lattice_ie.lattice.posteriors import forward_backward
from lattice_ie.lattice.vocabulary import Vocabulary
from lattice_ie.pipeline.execution import open_reader
from lattice_ie.text.keys import split_marked
from lattice_ie.text.terms import TermRules, acronyms_in, built_in_rules
from lattice_ie.topics.passages import cut_passages
from lattice_ie.topics.terms import LEAST_COUNT, Terms
from lattice_ie.topics.texts import count_texts
from tests.helpers.lattices import FILLERS, kaldi_text, random_lattice

JOINED = {"xa xb": "ab", "xa xb xc xa": "abca", "xb xc": "bc", "xc the xc": "cc"}


def counted(bag, terms):
    pairs = Counter()
    for previous, term, count in zip(*bag, strict=True):
        pairs[terms.names[previous], terms.names[term]] += count
    return pairs


def terms_of(text, language="en"):
    terms = Terms(built_in_rules(language), Vocabulary())
    return {term: count for (_, term), count in counted(*count_texts([text], terms), terms).items()}


def passages_of(path, rules=None, **options):
    reader = open_reader(path, options)
    terms = Terms(rules or built_in_rules("en"), reader.context.vocabulary)
    for batch in reader:
        cut = cut_passages(batch, flow := forward_backward(batch))
        bags = terms.count(batch, flow, cut.of_states(batch), len(cut.passages), pairs=True)
        yield from ((passage, counted(bag, terms)) for passage, bag in zip(cut.passages, bags, strict=True))


def read_as_text(words):
    while words:
        size = max((size for size in range(2, 5) if " ".join(words[:size]) in JOINED), default=1)
        yield from {JOINED.get(" ".join(words[:size]), words[0])} - {"the"}
        words = words[size:]


@pytest.mark.parametrize("seed", range(4))
def test_counts_are_those_of_path_enumeration(write, seed):
    generator = random.Random(seed)
    lattices = {
        f"u{at}": random_lattice(generator, ["xa", "xb", "xc", "the", "xa-xb"], seed % 2) for at in range(100)
    }
    found = passages_of(write("lattices.txt", kaldi_text(lattices)), TermRules("und", ["the"], {}, JOINED))
    for lattice, (_, pairs) in zip(lattices.values(), found, strict=True):
        expected = Counter()
        for arcs, posterior in lattice.posteriors():
            words = [part for arc in arcs if arc.word not in FILLERS for part in arc.word.split("-")]
            terms = list(read_as_text(words))
            for pair in zip(["", *terms], terms, strict=False):
                expected[pair] += posterior
        for pair in {*expected, *pairs}:
            is_exact = pair[0] and expected[pair] > 2 * LEAST_COUNT
            assert pairs[pair] == pytest.approx(expected[pair], abs=1e-7 if is_exact else 10 * LEAST_COUNT)


@pytest.mark.parametrize(
    ("language", "written", "spoken"),
    [
        ("en", "Up 15%, to $2.5m.", "up fifteen per cent to two point five million dollars"),
        ("en", "IBM's U.S. elections in 1987", "i. b. m. u s election nineteen eighty seven"),
        ("en", "5 mln dlrs", "five million dollars"),
        ("en", "New York's anti-war café", "NEW_YORK ANTI WAR CAFE"),
        (
            "fr",
            "L'\u00e9lection aux \u00c9tats-Unis : 15 % et 2,5",
            "l' élections aux états unis quinze pour cent deux virgule cinq",
        ),
        ("de", "15% der Häuser, 1987", "fünfzehn prozent haus neunzehnhundertsiebenundachtzig"),
        ("pt", "15% em São Paulo", "quinze por cento são paulo"),
    ],
)
def test_written_and_spoken_forms_meet(language, written, spoken):
    assert terms_of(written, language) == terms_of(spoken, language) != {}


def test_a_compound_name_is_one_term():
    assert terms_of("A new bridge in New York. York is new.") == {
        "new": 2,
        "bridg": 1,
        "new york": 1,
        "york": 1,
    }


def test_a_language_with_no_lists_has_stems_if_snowball_does():
    assert terms_of("la elección las elecciones", "es")["eleccion"] == 2
    assert terms_of("uchaguzi 15", "sw").keys() >= {"uchaguzi"}


def test_acronyms_are_words_only_ever_in_capitals():
    texts = ["OIL PRICES SOAR\nOPEC's oil, said the (ICO) and OIL firms at 9 AM."]
    assert acronyms_in(texts, built_in_rules("en")) == ["ico", "opec"]


def test_a_doubtful_word_counts_in_part_and_breaks_a_compound(write):
    ((_, pairs),) = passages_of(write("a.ctm", "a 1 0 1 new 0.8\na 1 1 1 york 0.5\n"))
    assert pairs == pytest.approx({("", "new york"): 0.4, ("", "new"): 0.4, ("", "york"): 0.1})


def test_a_long_utterance_is_cut_at_its_pauses_and_loses_no_word(write):
    rows = [f"talk 1 {at * 0.3 + at // 30:.1f} 0.3 flood\n" for at in range(90)]
    found = list(passages_of(write("a.ctm", "".join(rows))))
    assert [(passage.n_words, sum(pairs.values())) for passage, pairs in found] == [(30, 30)] * 3
    assert [passage.start for passage, _ in found] == [0, 10, 20]


def test_text_with_no_punctuation_or_times_is_cut_too(write):
    sizes = [passage.n_words for passage, _ in passages_of(write("text", "a" + " flood" * 500))]
    assert sum(sizes) == 500 and 10 < min(sizes) <= max(sizes) <= 50


def test_a_change_of_speaker_cuts(write):
    rttm = write("a.rttm", "SPEAKER a 1 0 2 <NA> <NA> x <NA> <NA>\nSPEAKER a 1 2 1 <NA> <NA> y <NA> <NA>\n")
    found = passages_of(write("a.ctm", "a 1 0 1 heavy\na 1 1 1 rain\na 1 2 1 fell\n"), data=rttm)
    assert [(passage.speaker, passage.text) for passage, _ in found] == [("x", "heavy rain"), ("y", "fell")]


def test_a_lone_full_stop_ends_a_sentence_before_a_small_letter():
    assert split_marked("Acme Inc. said so . then it left")[1] == {1: False, 3: True}


def test_an_acronym_is_not_the_stop_word_that_it_spells():
    assert terms_of("The WHO said") == terms_of("the w. h. o. said") == terms_of("the W.H.O. said")
    assert (
        "who" in terms_of("The WHO said")
        and terms_of("WHO") == {"who": 1}
        and terms_of("AT&T") == {"at&t": 1}
    )
    assert terms_of("WHO SAID IT\nand who said it") == terms_of("WHO SAID <unk> IT SAID") == {"said": 2}


def test_a_channel_begins_where_it_first_speaks(write):
    found = passages_of(write("a.ctm", "a 2 300 1 heavy\na 2 301 1 rain\na 2 400 1 fell\n"))
    assert [(passage.start, passage.end) for passage, _ in found] == [(300, 302), (400, 401)]
