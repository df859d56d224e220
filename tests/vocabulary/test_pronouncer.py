import io
import random
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import pytest

import lattice_ie
from lattice_ie import LatticeIEError
from lattice_ie.vocabulary.lexicon import Lexicon, read_lexicon
from lattice_ie.vocabulary.pronouncer import (
    english_pronouncer,
    pronouncer_for,
    read_pronouncer,
    trained_pronouncer,
)

SYLLABLES = {"ta": "t a", "shi": "S i", "xo": "k s o", "su": "s u", "hé": "e", "ci": "tS i", "ca": "k a"}


def made_up_words(count, seed):
    choose = random.Random(seed).choices
    words = (choose(list(SYLLABLES), k=2 + number % 4) for number in range(count))
    return {"".join(parts): " ".join(map(SYLLABLES.get, parts)) for parts in words}


def best(pronouncer, word):
    (found,) = pronouncer.pronounce([word])
    return " ".join(found[0][0]) if found else None


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("LATTICE_IE_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def lexicon(write):
    return write(
        "lexicon.txt", "".join(f"{word} {phones}\n" for word, phones in made_up_words(300, 1).items())
    )


@pytest.fixture(scope="module")
def english_entries():
    rows = (line.split("\t") for line in english_pronouncer().learnt.entries.decode().splitlines())
    return {word: [tuple(each.split()) for each in rest] for word, *rest in rows if word.isalpha()}


@pytest.fixture(scope="module")
def small_english(english_entries):
    return trained_pronouncer(Lexicon(dict(list(english_entries.items())[::12]), "sphinx"), "sample")


def test_regular_spelling_is_learnt_in_the_lexicons_own_phones(lexicon):
    pronouncer = pronouncer_for(lexicon)
    new = {word: phones for word, phones in made_up_words(200, 2).items() if not pronouncer.knows(word)}
    assert len(new) > 80
    assert {word: best(pronouncer, word.upper()) for word in new} == new


def test_letters_that_the_lexicon_lacks_have_stand_ins(lexicon):
    pronouncer = pronouncer_for(lexicon)
    assert best(pronouncer, "qatà") == best(pronouncer, "kada") == "k a t a"
    assert best(pronouncer, "he\u0301ta") == "e t a"
    assert best(pronouncer, "ta2") is best(pronouncer, "taж") is None


def test_a_syllabary_has_many_phones_to_a_letter(write):
    sounds = {"한": "h a n", "국": "k u k", "광": "k w a N", "주": "c u"}
    lines = [f"{a}{b} {sounds[a]} {sounds[b]}\n" for a in sounds for b in sounds]
    lines += [f"{a} {sounds[a]}\n" for a in sounds]
    assert best(pronouncer_for(write("ko.txt", "".join(lines))), "광주한국") == "k w a N c u h a n k u k"


def test_a_lexicon_of_pieces_gives_pieces_that_spell_the_word(write):
    text = "<UNK> <unk>\nCATS ▁C AT S\nSAT ▁S AT\nSING ▁S ING\nAT ▁AT\nCAST ▁C A S T\n"
    pronouncer = pronouncer_for(write("lexicon.txt", text))
    assert best(pronouncer, "Satsing") == "▁S AT S ING"
    assert best(pronouncer, "ñ") is None


def test_a_tenth_of_english_teaches_half_of_the_rest(english_entries, small_english):
    words = list(english_entries)[5::120]
    found = small_english.pronounce(words)
    assert (
        sum(each[0][0] in english_entries[word] for word, each in zip(words, found, strict=True))
        > len(words) / 2
    )


@pytest.mark.parametrize(
    ("word", "phones"),
    [
        ("LONDON", "L AH N D AH N"),
        ("Muñoz", "M UW N Y OW Z"),
        ("Blorting", "B L AO R T IH NG"),
        ("Blort's", "B L AO R T S"),
        ("Blortch\u2019s", "B L AO R CH IH Z"),
        ("Smith-Blort", "S M IH TH B L AO R T"),
        ("Šlort", "SH L AO R T"),
        ("NHS", "EH N EY CH EH S"),
        ("nhs", "EH N EY CH EH S"),
        ("UNHCR", "Y UW EH N EY CH S IY AA R"),
        ("BLORT", "B L AO R T"),
        ("A.Q.A.", "EY K Y UW EY"),
        ("MPs", "EH M P IY Z"),
        ("ChatGPT", "CH AE T JH IY P IY T IY"),
        ("R2D2", "AA R T UW D IY T UW"),
        ("B&Q", "B IY AH N D K Y UW"),
        *((word, None) for word in ("", "-", "'", "'s" * 70, "Москва", "\udc80", "a" * 65)),
    ],
)
def test_english_names(word, phones):
    assert best(english_pronouncer(), word) == phones


def test_the_n_best_are_distinct_and_follow_the_lexicons_own():
    known, new = english_pronouncer().pronounce(["either", "Nkurunziza"], 5)
    assert [" ".join(phones) for phones, _ in known[:2]] == ["IY DH ER", "AY DH ER"]
    for found in (known, new):
        shares = [share for _, share in found]
        assert len(dict(found)) == 5
        assert shares == sorted(shares, reverse=True)
        assert 0.9 < sum(shares) < 1 + 1e-9
    assert english_pronouncer().pronounce(["Nkurunziza"]) == [new[:1]]


def test_a_small_lexicon_like_cmudict_borrows_the_english_model(write, english_entries):
    kept = {word: each[0] for word, each in list(english_entries.items())[::300] if "ZH" not in each[0]}
    pronouncer = pronouncer_for(write("small.dic", "".join(f"{w} {' '.join(p)}\n" for w, p in kept.items())))
    assert not pronouncer.knows("measure")
    assert best(pronouncer, "measure") == "M EH Z ER"
    assert best(pronouncer, "NHS") == "EH N EY CH EH S"


def test_an_indonesian_lexicon(reference_data):
    entries = read_lexicon(reference_data / "formats/lexicon/indonesian/lexicon.txt").pronunciations
    held_out = list(entries)[5::10]
    training = {word: each for word, each in entries.items() if word not in held_out}
    found = trained_pronouncer(Lexicon(training, "kaldi"), "lexicon").pronounce(held_out)
    assert sum(each[0][0] in entries[word] for word, each in zip(held_out, found, strict=True)) > 0.75 * len(
        found
    )
    assert not {"SIL", "SPN"} & {phone for each in found for phone in each[0][0]}


def test_openfst_finds_the_same_best_pronunciation(kaldi, small_english, english_entries, tmp_path):
    small_english.save_fst(tmp_path / "g2p.fst")
    subprocess.run(
        [kaldi / "fstsymbols", "--save_isymbols=letters.txt", "g2p.fst", "copy"], cwd=tmp_path, check=True
    )
    decode = small_english.learnt.model.decoder(1)
    for word in [*list(english_entries)[7::8000], "xerox", "phix"]:
        arcs = "".join(f"{at} {at + 1} {letter}\n" for at, letter in enumerate(word)) + f"{len(word)}\n"
        steps = "fstcompile --acceptor --isymbols=letters.txt | fstcompose - g2p.fst | fstshortestpath"
        done = subprocess.run(
            f"{steps} | fsttopsort | fstprint",
            shell=True,
            input=arcs,
            text=True,
            capture_output=True,
            cwd=tmp_path,
        )
        rows = [line.split() for line in done.stdout.splitlines()]
        phones = tuple(row[3] for row in rows if len(row) > 3 and row[3] != "<eps>")
        cost = sum(float(row[-1]) for row in rows if len(row) in (2, 5))
        assert decode(word) == [(phones, pytest.approx(-cost, abs=1e-4))]


def test_the_n_best_are_those_of_an_exhaustive_search(small_english):
    model = small_english.learnt.model
    nodes, first_child, shorter = model.trie

    def costs(state, rest, memo):
        """Of every pronunciation of the rest."""
        if (state, rest) not in memo:
            ways = [((), nodes.backoff[state] / 8, costs(shorter[state], rest, memo))] if state else []
            for node in range(first_child[state], first_child[state + 1]):
                unit, cost = int(nodes.label[node]) - 2, nodes.cost[node] / 8
                letters, phones = model.units[unit]
                if unit == -1 and not rest:
                    ways.append(((), cost, {(): 0}))
                elif unit >= 0 and rest.startswith(letters):
                    onward = costs(node, rest[len(letters) :], memo)
                    ways.append((phones, cost + model.tie_breakers[unit] / 2**16, onward))
            found = [(head + tail, cost + more) for head, cost, tails in ways for tail, more in tails.items()]
            memo[state, rest] = dict(sorted(found, key=lambda each: -each[1]))
        return memo[state, rest]

    for word in ("pha", "xi", "ker"):
        expected = sorted((cost, phones) for phones, cost in costs(model.start, word, {}).items())[:8]
        assert model.decoder(8)(word) == [(phones, -cost) for cost, phones in expected]


def test_the_cache_follows_the_content_and_mends_itself(lexicon, tmp_path):
    assert not pronouncer_for(lexicon).knows("tot")
    (kept,) = (tmp_path / "cache").glob("*.pronouncer*")
    kept.write_bytes(kept.read_bytes()[:100])
    assert best(pronouncer_for(lexicon), "tashi") == "t a S i"
    lexicon.write_text(lexicon.read_text() + "tot u u\n")
    assert best(pronouncer_for(lexicon), "tot") == "u u"


def test_damage_to_a_file_is_refused_or_harmless(lexicon, tmp_path):
    path, chance, refused = tmp_path / "model", random.Random(0), 0
    lattice_ie.train_pronouncer(lexicon).save(path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for name in [name for name in members if name != "format"] * 20:
        content = bytearray(zlib.decompress(members[name]))
        content[chance.randrange(len(content))] = chance.choice([0, 1, 2, 9, 255])
        with zipfile.ZipFile(path, "w") as archive:
            for each, packed in (members | {name: zlib.compress(content)}).items():
                archive.writestr(each, packed)
        try:
            assert len(read_pronouncer(path).pronounce(["tashixocasuci", "taxo"], 3)) == 2
        except LatticeIEError as error:
            refused += "is damaged" in str(error)
    assert refused > 20


def test_the_commands(cli, lexicon, tmp_path, monkeypatch):
    model, fst = tmp_path / "model", tmp_path / "g2p.fst"
    assert cli("vocab", "train-pronouncer", lexicon, "-o", model, "--fst", fst).status == 0
    assert fst.read_bytes()[8:14] == b"vector"
    trained = cli("vocab", "pronounce", "--pronouncer", model, "Tatatatataxo", "東京")
    (line,) = trained.lines
    assert (line["word"], line["in_lexicon"]) == ("Tatatatataxo", False)
    assert line["pronunciations"][0]["phones"] == list("tatatatatakso")
    assert trained.status == 1
    assert "'東京' has no pronunciation" in trained.err
    typed = io.BytesIO("\ufeffTatatatataxo\r\n\r\n東京 \r\n".encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(typed))
    assert cli("vocab", "pronounce", "--lexicon", lexicon) == trained
    assert cli("vocab", "pronounce", "cat", "--format", "table").out.split() == [
        "cat",
        "1.0000",
        "K",
        "AE",
        "T",
    ]


def test_wrong_calls(cli, lexicon, write):
    before, silences = lexicon.read_bytes(), write("silences.txt", "!SIL SIL\n<unk> SPN\n")
    for cause, arguments in {
        "would overwrite": ["train-pronouncer", lexicon, "-o", "unused", "--fst", lexicon],
        "silences.txt: has too few words": ["pronounce", "cat", "--lexicon", silences],
        "is not a trained pronouncer": ["pronounce", "cat", "--pronouncer", lexicon],
        "No such file": ["pronounce", "cat", "--lexicon", lexicon.with_name("other")],
        "from 1 to 100": ["pronounce", "cat", "-n", "0"],
    }.items():
        run = cli("vocab", *arguments)
        assert run.status == 2
        assert cause in run.err
    assert lexicon.read_bytes() == before


def test_a_pronouncer_of_format_1_still_opens(cli):
    stored = Path(__file__).with_name("format-1.pronouncer")
    lines = cli("vocab", "pronounce", "kata", "taka", "--pronouncer", stored).lines
    assert [line["pronunciations"][0]["phones"] for line in lines] == [list("kata"), list("taka")]
