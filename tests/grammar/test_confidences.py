"""Word confidences in the posteriors of mentions and topics."""

import itertools
import math
import random

import pytest

import lattice_ie
from lattice_ie.grammar import Rule, any_word

pytest.importorskip("pynini")


@pytest.fixture
def ctm(write):
    """From words such as `paris:0.5`, a second apart. `{ a | b }` is an ALT block."""
    marks = {"{": "<ALT_BEGIN>", "|": "<ALT>", "}": "<ALT_END>"}

    def ctm(text, name="a.ctm"):
        rows = [
            f"u 1 * * {marks[word]}" if word in marks else f"u 1 {at} 0.8 {word.replace(':', ' ')}"
            for at, word in enumerate(text.split())
        ]
        return write(name, "\n".join(rows))

    return ctm


def posteriors(result):
    return [(entity.text, pytest.approx(entity.posterior)) for entity in result.entities]


def test_only_a_mentions_own_words_count(ctm, extract):
    rules = [Rule("pers", "ann lee", left="mrs", right="said")]
    result = extract(ctm("mrs:0.1 ann:0.9 [noise]:0.2 lee:0.8 said:0.3"), rules)
    assert (result.text, posteriors(result)) == ("mrs ann lee said", [("ann lee", 0.72)])


def test_a_doubtful_mention_is_only_a_candidate(ctm, extract):
    path = ctm("paris:0.4 paris:0.6 paris:0")
    assert posteriors(extract(path, "gsp\tparis")) == [("paris", 0.6)]
    assert posteriors(extract(path, "gsp\tparis", all_candidates=True)) == [("paris", 0.4), ("paris", 0.6)]


def test_branches_add_up_by_their_shares(write, extract):
    rows = [
        "* * <ALT_BEGIN>",
        "0 1 paris 0.9",
        "* * <ALT>",
        "0 1 paris 0.3",
        "* * <ALT>",
        "* * @",
        "* * <ALT_END>",
    ]
    path = write("a.ctm", "".join(f"u 1 {row}\n" for row in rows))
    result = extract(path, "gsp\tparis", topic_grammar=[Rule("t", "paris")], all_candidates=True)
    assert (posteriors(result), result.topics[0].posterior) == ([("paris", 0.4)], pytest.approx(0.4))


def test_words_that_overlap_themselves(write, extract):
    path = write("a.ctm", "u 1 0 1 twenty 0.9\nu 1 1 1 twenty 0.8\nu 1 2 1 twenty 0.7\n")
    assert posteriors(extract(path, "time\ttwenty twenty")) == [("twenty twenty", 0.72)]


def test_supports_and_pruning_keep_the_confidences(ctm, extract):
    result = extract(ctm("{ in:0.1 | to } paris:0.8"), "gsp\tparis", supports=3, prune=0.3)
    assert posteriors(result) == [("paris", 0.8)]
    assert sorted((each.text, each.posterior) for each in result.entities[0].supports) == [
        ("in paris", 0.4),
        ("to paris", 0.4),
    ]


def test_files_with_and_without_confidences_in_one_run(ctm, write):
    paths = [
        ctm(text, f"{n}.ctm") for n, text in enumerate(["paris:0.6", "a:1 paris:0.7", "paris", "paris:0.8"])
    ]
    results = lattice_ie.extract(paths, grammar=write("g.tsv", "gsp\tparis"))
    assert [result.entities[0].posterior for result in results] == [0.6, 0.7, 1, 0.8]


def test_a_topic_is_the_probability_of_a_match_among_the_right_words(ctm, write):
    generator, entities = random.Random(0), lattice_ie.compile_grammar([Rule("x", "y")])
    topics = lattice_ie.compile_grammar([Rule("t", "a b"), Rule("t", "c" + any_word() + "c")])
    for _ in range(20):
        words = [(generator.choice("abc"), generator.choice([0.2, 0.7, 1])) for _ in range(8)]
        expected = 0
        for outcome in itertools.product(*([(word, right), ("?", 1 - right)] for word, right in words)):
            said = "".join(word for word, _ in outcome)
            if "ab" in said or ("c", "c") in zip(said, said[2:], strict=False):
                expected += math.prod(share for _, share in outcome)
        path = ctm(" ".join(f"{word}:{right}" for word, right in words))
        (result,) = lattice_ie.extract(path, grammar=entities, topic_grammar=topics)
        assert sum(topic.posterior for topic in result.topics) == pytest.approx(expected)
