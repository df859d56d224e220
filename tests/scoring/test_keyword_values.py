import pytest

import lattice_ie
from lattice_ie import Detection, FoundKeyword

WORDS = [(10, "New"), (10.5, "York"), (20, "new"), (22, "york"), (30, "rome"), (31, "rome"), (50, "oslo")]
CTM = "".join(f"r 1 {start} 0.4 {word}\n" for start, word in WORDS)
RTTM = "SPEAKER r 1 0 60 <NA> <NA> s <NA>\nLEXEME r 1 40 0.4 rome frag s <NA>\n" + "".join(
    f"LEXEME r 1 {start} 0.4 {word} lex s <NA>\n" for start, word in WORDS
)


def found(text, *middles_and_scores, recording="r"):
    own = [Detection(recording, at - 0.1, at + 0.1, score, score >= 0.5) for at, score in middles_and_scores]
    return FoundKeyword(text, text, own)


@pytest.mark.parametrize("reference", [CTM, RTTM])
def test_term_weighted_values(write, reference):
    results = [
        found("new york", (10.4, 0.9), (21, 0.6)),  # The second has too long a pause.
        found("rome", (30.2, 0.8), (31.2, 0.3), (40.2, 0.1)),
        found("oslo"),
        found("paris", (5, 0.9)),
        found("oslo", (50.2, 0.9), recording="other"),
    ]
    report = lattice_ie.score_keywords(results, write("true", reference), duration=10_000)
    assert (report.keywords, report.targets, report.hits, report.false_alarms) == (3, 4, 2, 1)
    assert (report.left_out_keywords, report.unscored) == (1, 1)
    assert report.atwv == pytest.approx((1 - 999.9 / 9999 + 0.5) / 3, abs=1e-6)
    assert (report.mtwv, report.threshold) == (pytest.approx((2 - 999.9 / 9999) / 3, abs=1e-6), 0.3)


@pytest.mark.parametrize(
    ("result", "hits", "false_alarms"),
    [
        (found("oslo", (50.9, 1)), 1, 0),
        (found("oslo", (50.91, 1)), 0, 1),
        (found("oslo", (50.2, 0.9), (50.3, 0.8)), 1, 1),
        (found("oslo", (50.2, 0.2), (50.8, 0.8)), 1, 0),
        (found("rome", (30.7, 0.9), (30.0, 0.8)), 2, 0),
    ],
)
def test_an_occurrence_is_paired_with_one_detection(write, result, hits, false_alarms):
    report = lattice_ie.score_keywords([result], write("true.ctm", CTM))
    assert (report.hits, report.false_alarms, report.duration) == (hits, false_alarms, 50.4)


def test_in_an_stm_a_word_may_be_anywhere_in_its_utterance(write):
    stm = write("true.stm", ";; a comment\nr 1 s 0 9 <o,f0,male> to rome and rome\nr 1 s 9 99 home\n")
    report = lattice_ie.score_keywords([found("rome", (1, 1), (2, 1), (3, 1))], stm)
    assert (report.hits, report.false_alarms, report.mtwv, report.threshold) == (2, 1, 0, None)


@pytest.mark.parametrize(
    ("reference", "options", "message"),
    [
        ("r 1 x 1 rome\n", {}, "line 1 is not CTM"),
        ("SPEAKER r 1 0 60 <NA> <NA> s <NA>\n", {}, "holds no timed words"),
        ("r 1 0 1 paris\n", {}, "has none of the keywords"),
        (CTM, {"duration": 1}, "--duration"),
    ],
)
def test_bad_references_are_named(write, reference, options, message):
    with pytest.raises(lattice_ie.LatticeIEError, match=message):
        lattice_ie.score_keywords([found("rome")], write("true", reference), **options)
