import random

import pytest

import lattice_ie

D = "d';--"
SAID = {
    "a": "the central bank raised interest rates in london to bring down inflation",
    "b": "the river bank broke and floods reached paris",
    "c": "rates of interest worry the football club after the cup final",
    D: "a zebra escaped from the zoo",
}

FILLER = "and then we went on to talk of other things "


def ctm(recording, text):
    return "".join(f"{recording} 1 {at / 2} 0.5 {word}\n" for at, word in enumerate(text.split()))


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("queries")
    files = {
        "said.ctm": "".join(ctm(name, text) for name, text in SAID.items()),
        "metadata.csv": "recording,date\na,2024-01-31\nb,2024-02-29\nc,2023-12-01\n",
        "who.rttm": "SPEAKER a 1 0 60 <NA> <NA> Ann <NA>\nSPEAKER b 1 0 60 <NA> <NA> O'Neil <NA>\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    options = {"metadata": folder / "metadata.csv", "data": folder / "who.rttm", "whole": True}
    lattice_ie.add_to_index(folder / "i", folder / "said.ctm", **options)
    with lattice_ie.Index(folder / "i") as index:
        yield index


def found(index, query, **options):
    return " ".join(sorted(hit.id for hit in index.search(query, feedback=False, sounds=False, **options)))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("banks", "a b"),
        ("zebra floods", f"b {D}"),
        ('"interest rates"', "a"),
        ("\u201crates of interest\u201d", "c"),
        ('"bank interest"', ""),
        ('"river bank" inflation', "b"),
        ("bank AND rates", "a"),
        ("floods OR football", "b c"),
        ("bank NOT river", "a"),
        ("bank AND NOT river", "a"),
        ("NOT bank", f"c {D}"),
        ("NOT NOT bank", "a b"),
        ('interest NOT "interest rates"', "c"),
        ("zebra OR bank AND river", f"b {D}"),
        ("(zebra OR bank) AND river", "b"),
        ("NOT (bank OR zebra)", "c"),
        ("bank and rates", "a b c"),
        ("entity:London", "a"),
        ("entity:bank", ""),
        ("entity.gsp:paris", "b"),
        ("entity.pers:paris", ""),
        ("speaker:ann", "a"),
        ('Speaker:"O\'Neil" bank', "b"),
        ("speaker:ann zebra", ""),
        ("bank NOT speaker:ann", "b"),
        ("recording:c", "c"),
        (f"recording:{D}", D),
        ("date:2024", "a b"),
        ("date:2024-02", "b"),
        ("date:2024-01-31", "a"),
        ("date:..2024-01", "a c"),
        ("date:2023-12-02..", "a b"),
        ("rates date:2023..2024-01-30", "c"),
        ("date:2023 OR speaker:ann", "a c"),
        ('"zebra', D),
        ("((zebra?!", D),
        ("zebra) AND", D),
        ("OR zebra: -- * NOT", D),
        ("", ""),
        ("zebra'; DROP TABLE stories; --", D),
        ("recording:%", ""),
        ("speaker:_nn", ""),
        ("recording:\"x' OR '1'='1\"", ""),
    ],
)
def test_a_query_finds(index, query, expected):
    assert found(index, query) == expected


def test_a_topic_filter_finds_the_stories_that_have_it(index):
    topics = {hit.id: hit.topics for hit in index.search("NOT recording:none")}
    topic = next(each for own in topics.values() for each in own)
    expected = sorted(name for name, own in topics.items() if topic in own)
    assert found(index, f'topic:"{topic.upper()}"').split() == expected != sorted(topics)


def test_a_plain_query_has_no_operators(index):
    assert found(index, 'bank NOT "river" date:soon', plain=True) == "a b"


@pytest.mark.parametrize("query", ["release date:unknown zebra", "(" * 50 + "zebra", "zebra bank\udcff \0"])
def test_odd_text_is_still_a_query(index, query):
    assert D in found(index, query)


def test_a_wrong_date_is_named(index):
    with pytest.raises(lattice_ie.LatticeIEError, match="In date:2024-13"):
        index.search("date:2024-13")


def test_random_junk_is_always_valid(index):
    pieces = [
        *'""(())\'%_\\*?:;.,-$&<>\0\t\n\u201c\u00df\u4e2d\u0301\U0001f600\u00b2\u0663',
        *[" "] * 12,
    ]
    pieces += [" AND ", " OR ", " NOT ", "bank", "the", "IBM", "1e999", "9" * 30, "3.5", "[noise]", "<unk>"]
    pieces += ["entity:", "entity.x:", "topic:", "speaker:", "recording:", " date:2024 "]
    draw = random.Random(0)
    for _ in range(300):
        query = "".join(draw.choices(pieces, k=draw.randint(1, 12)))
        for plain in (False, True):
            assert all(hit.score >= 0 for hit in index.search(query, plain=plain)), query


def test_hits_are_windows_unless_the_stories_are_known(tmp_path, write):
    said = write(
        "r.ctm", ctm("r", f"{FILLER * 12} a zebra escaped {FILLER * 30} the zebra slept {FILLER * 12}")
    )
    lattice_ie.add_to_index(path := tmp_path / "i", said)
    with lattice_ie.Index(path) as index:
        windows = sorted(index.search("zebra", feedback=False), key=lambda hit: hit.start)
        assert [hit.time for hit in windows] == [60.5, 212]
        assert all(hit.start <= hit.time < hit.end <= hit.start + 45 for hit in windows)
        assert all("zebra" in hit.snippet and hit.evidence[0].start == hit.time for hit in windows)
        lattice_ie.add_to_index(path, said, boundaries=write("stories", "escape r 0 150\n"))
        known, rest = sorted(index.search("zebra", feedback=False), key=lambda hit: hit.start)
        assert (known.id, known.start, known.end, known.time) == ("escape", 0, 150, 60.5)
        assert rest.start <= 212 < rest.end <= rest.start + 45
        assert all(hit.end - hit.start <= 45 for hit in index.search("zebra", unit="windows", feedback=False))
