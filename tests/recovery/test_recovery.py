"""Recovering names: what is added, with what probability, and that nothing else changes."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from lattice_ie.grammar.matcher import Matcher
from lattice_ie.grammar.sources import load_grammar
from lattice_ie.lattice.batch import concatenate
from lattice_ie.lattice.posteriors import arc_posteriors, best_texts, forward_backward
from lattice_ie.lattice.reshape import with_posteriors_as_costs
from lattice_ie.pipeline.execution import open_reader
from lattice_ie.pipeline.extractor import Extractor
from lattice_ie.vocabulary.metadata import Listed, Metadata, read_metadata
from lattice_ie.vocabulary.pronouncer import english_pronouncer, pronouncer_for
from lattice_ie.vocabulary.recovery import Recoverer
from lattice_ie.vocabulary.recovery.choice import choose, probabilities
from lattice_ie.vocabulary.recovery.evidence import Evidence
from lattice_ie.vocabulary.recovery.model import FORMAT, built_in_model
from lattice_ie.vocabulary.recovery.wording import heard_for

# start state, end state, word, probability
ARCS = [
    (0, 1, "president", 0.7),
    (0, 1, "resident", 0.3),
    (1, 2, "zell", 0.5),
    (1, 2, "sell", 0.5),
    (2, 3, "in", 0.6),
    (2, 3, "and", 0.4),
    (3, 4, "ski", 0.7),
    (3, 4, "key", 0.3),
    (4, 5, "spoke", 0.8),
    (4, 5, "smoke", 0.2),
]
TIMES = [0.0, 0.6, 0.9, 1.0, 1.3, 1.8]
HEARD = "president zell in ski spoke"
RECOVERED = "president zelensky spoke"


def slf(arcs=ARCS, times=TIMES):
    nodes = "".join(f"I={state} t={time}\n" for state, time in enumerate(times))
    links = "".join(
        f"J={j} S={start} E={end} W={word} a=-10 l={np.log(p)}\n"
        for j, (start, end, word, p) in enumerate(arcs)
    )
    return f"VERSION=1.0\nN={len(times)} L={len(arcs)}\n{nodes}{links}"


def ctm(text, confidence=0.4):
    return "".join(f"talk 1 {0.4 * i:.1f} 0.4 {word} {confidence}\n" for i, word in enumerate(text.split()))


def read(path, **options):
    (batch,) = open_reader(path, options)
    return batch


def recoverer(batch, *names, **options):
    options.setdefault("pronouncer", english_pronouncer())
    return Recoverer(Metadata(list(map(Listed, names))), **options)


def recover(batch, *names, **options):
    return recoverer(batch, *names, **options)(batch)


def best(batch):
    return best_texts(batch, forward_backward(batch))


def posterior_of(batch, word):
    has_word = np.isin(batch.arcs.word, batch.vocabulary.known([word]))
    return arc_posteriors(batch, forward_backward(batch))[has_word].sum()


@pytest.fixture
def lattice(write):
    return read(write("talk.slf", slf()))


def test_a_name_takes_its_posterior_from_its_rivals_and_not_from_its_neighbours(lattice):
    stage = recoverer(lattice, "Zelensky")
    ((_, _, kind, candidates),) = stage.candidates(lattice)
    (chosen,) = choose(candidates, probabilities(candidates, built_in_model().weights[kind]))
    batch = stage(lattice)
    assert best(lattice) == [HEARD]
    assert best(batch) == [RECOVERED]
    assert posterior_of(batch, "zelensky") == pytest.approx(chosen.posterior)
    for _, _, word, before in ARCS:
        share = 1 if word in ("president", "resident", "spoke", "smoke") else 1 - chosen.posterior
        assert posterior_of(batch, word) == pytest.approx(before * share)


def test_a_recovered_arc_has_the_span_and_more_than_the_acoustic_cost_of_what_was_heard(lattice):
    batch = recover(lattice, "Zelensky")
    (arc,) = np.flatnonzero(batch.arcs.heard)
    assert batch.vocabulary.surface[batch.arcs.heard[arc]] in ("zell in ski", "zell and ski")
    assert batch.states.time[[batch.topology.source[arc], batch.topology.target[arc]]].tolist() == [0.6, 1.3]
    assert 30 <= batch.arcs.acoustic_cost[arc] < 45


@pytest.mark.parametrize("names", [(), ("Okonkwo",), ("Spoke",), ("Li",), ("12", "\u6771\u4eac")])
def test_without_a_new_match_the_batch_is_untouched(lattice, names):
    assert recover(lattice, *names) is lattice


def test_a_word_that_the_recogniser_knows_is_not_looked_for(lattice):
    assert recover(lattice, "Zelensky", is_known=lambda word: True) is lattice


def test_only_the_recordings_own_metadata_counts(write):
    batch = concatenate(list(open_reader([write(f"{name}.slf", slf()) for name in "ab"], {})))
    metadata = Metadata(recordings={"b": ["An interview with President Zelensky."]})
    assert best(Recoverer(metadata, pronouncer=english_pronouncer())(batch)) == [
        HEARD,
        RECOVERED,
    ]


def test_spellings_that_sound_alike_share_the_posterior(lattice, write):
    said = "Z EH L IH N S K IY"
    lexicon = f"zelensky {said}\nzelenski {said}\nzell Z EH L\nin IH N\nski S K IY\nthe DH AH\n"
    batch = recover(lattice, "Zelensky", "Zelenski", pronouncer=pronouncer_for(write("lexicon.txt", lexicon)))
    first, second = posterior_of(batch, "zelensky"), posterior_of(batch, "zelenski")
    assert first == pytest.approx(second)
    assert 0.5 < first + second < 1


def test_a_longer_list_makes_each_name_less_probable(lattice):
    others = [f"Mor{a}{b}{c}an" for a in "aeiou" for b in "bdgkmpt" for c in "lrw"]
    alone, among_many = (
        posterior_of(recover(lattice, "Zelensky", *more), "zelensky") for more in ([], others)
    )
    assert 0 < among_many < alone


def test_another_phone_set_and_language(write):
    lexicon = "mais m E\nlent l a~\nchamp S a~\nchon S o~\nmelenchon m e l a~ S o~\nparle p a R l\n"
    batch = read(write("talk.ctm", ctm("mais lent chon parle")))
    pronouncer = pronouncer_for(write("lexique.txt", lexicon))
    assert best(recover(batch, "Melenchon", pronouncer=pronouncer, language="fr")) == ["melenchon parle"]


@pytest.mark.parametrize(
    ("heard", "expected"),
    [
        (HEARD, RECOVERED),
        (HEARD.upper(), RECOVERED.upper()),
        ("President Zell in ski spoke", "President Zelensky spoke"),
        ("president zell in skis speech", "president zelensky's speech"),
        ("zell in ski met zell in ski", "zelensky met zelensky"),
    ],
)
def test_transcripts(write, heard, expected):
    assert best(recover(read(write("talk.ctm", ctm(heard))), "Zelensky")) == [expected]


def test_confident_words_give_way_less(write):
    sure, unsure = (read(write(f"{each}.ctm", ctm("cell and ski", each))) for each in (0.99, 0.2))
    assert posterior_of(recover(sure, "Zelensky"), "zelensky") < posterior_of(
        recover(unsure, "Zelensky"), "zelensky"
    )


def test_a_name_does_not_span_a_long_pause(write):
    batch = read(write("talk.ctm", "talk 1 0 0.3 zell 0.4\ntalk 1 5 0.2 in 0.4\ntalk 1 9 0.3 ski 0.4\n"))
    assert recover(batch, "Zelensky") is batch


def test_an_entity_says_what_was_heard(write):
    batch = recover(read(write("talk.ctm", ctm("peter zell in ski spoke in paris", 0.7))), "Peter Zelensky")
    grammar = load_grammar(write("names.tsv", "pers\tpeter zelensky\ngsp\tparis\n"))
    (result,) = Extractor(Matcher(grammar, batch.vocabulary))(batch)
    person, place = msgspec.to_builtins(result.entities)
    assert (person["text"], person["recovered"], person["heard"]) == (
        "peter zelensky",
        True,
        "peter zell in ski",
    )
    assert (person["start"], person["end"]) == (0.0, 1.6)
    assert place.keys().isdisjoint({"recovered", "heard"})


def test_what_was_heard_for_each_word():
    assert heard_for(("ada", "quill"), ["Ada", "kill"]) == ["", "kill"]
    assert heard_for(("ada", "van", "quill"), ["ada", "have", "an", "quill"]) == ["", "have an", ""]
    assert heard_for(("ada", "quill"), ["adequate"]) == ["adequate", "adequate"]


def test_kaldi_frames_still_add_up_to_the_times(write):
    def frames(start, end):
        return "_".join([str(start + 1)] * round(100 * (TIMES[end] - TIMES[start])))

    lines = (f"{start} {end} {word} {-np.log(p)},100,{frames(start, end)}\n" for start, end, word, p in ARCS)
    batch = recover(read(write("lat.txt", f"talk\n{''.join(lines)}5 0,0,\n\n"), frame_shift=0.01), "Zelensky")
    assert best(batch) == [RECOVERED]
    spans = batch.states.time[batch.topology.target] - batch.states.time[batch.topology.source]
    assert batch.arcs.frame_count / 100 == pytest.approx(spans)
    (arc,) = np.flatnonzero(batch.arcs.heard)
    assert batch.frame_labels[batch.arcs.frame_start[arc] :][:70].tolist() == [2] * 30 + [3] * 10 + [4] * 30


def test_a_lattice_without_times_or_without_words(write):
    untimed = read(write("talk.slf", slf(times=[0.0] * 6).replace(" t=0.0", "")))
    assert best(recover(untimed, "Zelensky")) == [RECOVERED]
    for content in ("quiet\n0 0,0,\n\n", "quiet\n0 1 <eps> 0,0,\n1 0,0,\n\n"):
        empty = read(write("lat.txt", content), input_format="kaldi-text")
        assert recover(empty, "Zelensky") is empty


def test_the_model_fits_the_code():
    model = built_in_model()
    assert model.format == FORMAT
    assert {kind: tuple(weights) for kind, weights in model.weights.items()} == dict.fromkeys(
        ("lattice", "confidences", "transcript"), Evidence._fields
    )


@pytest.fixture(scope="module")
def stored(reference_data):
    """PocketSphinx's lattices of one recording, a stage with its metadata, and the words spoken."""
    folder = reference_data / "entities" / "spoken" / "dev"
    rows = map(json.loads, (folder / "reference.jsonl").read_text().splitlines())
    spoken = {row["id"]: row["words"] for row in rows if row["doc"] == "bio_theodorus"}
    batch = concatenate(
        list(open_reader([folder / "lattices" / f"{n}.slf.gz" for n in spoken], {"data": folder}))
    )
    metadata = read_metadata(folder / "metadata.jsonl")
    return (
        batch,
        Recoverer(metadata, pronouncer=english_pronouncer()),
        list(spoken.values()),
    )


def test_stored_lattices_gain_spoken_words(stored):
    batch, stage, spoken = stored

    def n_right(batch):
        return sum(
            len(set(text.split()) & set(words)) for text, words in zip(best(batch), spoken, strict=True)
        )

    recovered = stage(batch)
    assert all(header.follows_posteriors for header in recovered.headers)
    assert n_right(recovered) > n_right(batch) + 20


def test_posteriors_and_costs_give_the_same_result(stored):
    batch, stage, _ = stored
    as_costs = with_posteriors_as_costs(batch)
    as_costs = replace(as_costs, arcs=as_costs.arcs._replace(posterior=None))
    first, second = (arc_posteriors(each, forward_backward(each)) for each in (stage(batch), stage(as_costs)))
    assert first == pytest.approx(second, abs=1e-6)


def test_neither_batching_nor_threads_change_the_result(stored):
    batch, stage, _ = stored
    together = stage(batch)
    with ThreadPoolExecutor(3) as pool:
        apart = list(pool.map(stage, map(batch.only, range(len(batch)))))
    for lattice, alone in enumerate(apart):
        part = together.only(lattice)
        assert np.array_equal(part.arcs.word, alone.arcs.word)
        assert np.array_equal(part.arcs.posterior, alone.arcs.posterior)
