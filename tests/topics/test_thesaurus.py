import random
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from lattice_ie import Descriptor, GrammarError, LatticeIEError, compile_grammar
from lattice_ie.formats.options import ReadOptions
from lattice_ie.formats.reader import Reader
from lattice_ie.lattice.batch import owners
from lattice_ie.lattice.posteriors import forward_backward
from lattice_ie.topics.thesaurus import Indexer, load_thesaurus
from tests.helpers.lattices import FILLERS, kaldi_text, random_lattice, sentence
from tests.helpers.reading import only

SAMPLE = Path(__file__).parents[2] / "sample"
HEADER = "label\tparent\tsynonyms\n"
TREE = HEADER + (
    "sport\nwinter sport\tsport\nteam sport\tsport\nhockey\tteam sport\n"
    "ice hockey\twinter sport; team sport\tpuck | face-off\ngoalie\tice hockey\n"
    "law\ncourt\tlaw\nfine (penalty)\tlaw\npolitics\nelection\tpolitics\n"
)
SKOS = "http://www.w3.org/2004/02/skos/core#"
PREFIXES = f"@prefix s: <{SKOS}> . @prefix : <urn:t:> . @prefix owl: <http://www.w3.org/2002/07/owl#> .\n"


def counted(thesaurus, batch):
    passages = owners(batch.topology.state_offsets)
    return Indexer(thesaurus, batch.vocabulary).counts(batch, forward_backward(batch), passages)[1:]


def outline(thesaurus):
    concepts = thesaurus.concepts
    return {each.label: sorted(concepts[parent].label for parent in each.parents) for each in concepts}


@pytest.fixture
def index(write):
    def index(source, text, language="en", n_words=10, **options):
        thesaurus = load_thesaurus(write("tree.tsv", source) if isinstance(source, str) else source, language)
        batch = only(write("lattice.txt", kaldi_text({"u": sentence(text)})))
        found = thesaurus.descriptors(*counted(thesaurus, batch), n_words, **options)
        return {each.label: each.count for each in found}

    return index


@pytest.mark.parametrize("seed", range(12))
def test_counts_are_those_of_all_paths(write, seed):
    generator = random.Random(seed)
    labels = {tuple(generator.choices("abc", k=generator.randint(1, 4))) for _ in range(9)}
    thesaurus = load_thesaurus(write("tree.tsv", HEADER + "\n".join(map(" ".join, labels))))
    lattices = {f"u{number:02}": random_lattice(generator) for number in range(25)}
    expected = Counter()
    for number, lattice in enumerate(lattices.values()):
        for arcs, posterior in lattice.posteriors():
            said = [arc for arc in arcs if arc.word not in FILLERS]
            words = tuple(arc.word for arc in said)
            spans = [(i, j) for j in range(len(words) + 1) for i in range(j) if words[i:j] in labels]
            for i, j in spans:
                if sum(start <= i and j <= end for start, end in spans) == 1:
                    is_late = lattice.frames[said[i].source] > 7
                    expected[2 * number + is_late, " ".join(words[i:j])] += posterior
    (batch,) = Reader([write("lattices.txt", kaldi_text(lattices))], ReadOptions(acoustic_scale=0.1))
    passages = 2 * owners(batch.topology.state_offsets) + (batch.states.time > 0.075)
    indexer, flow = Indexer(thesaurus, batch.vocabulary), forward_backward(batch)
    with ThreadPoolExecutor(2) as pool:
        for columns in pool.map(lambda _: indexer.counts(batch, flow, passages), range(3)):
            found = {(p, thesaurus.concepts[c].label): n for p, c, n in zip(*columns, strict=True)}
            assert expected and found == pytest.approx(dict(expected), abs=1e-6)


def test_a_doubtful_word_leaves_its_share_to_the_shorter_label(write):
    thesaurus = load_thesaurus(write("tree.tsv", TREE))
    concept, count = counted(thesaurus, only(write("a.ctm", "r 1 0 1 ice 0.7\nr 1 1 1 hockey 0.9\n")))
    found = {thesaurus.concepts[c].label: n for c, n in zip(concept, count, strict=True)}
    assert found == pytest.approx({"ice hockey": 0.63, "hockey": 0.27})


def test_a_mention_counts_once_in_each_ancestor(index):
    found = index(TREE, "ice hockey pucks and a goalie and hockey")
    expected = {"sport": 4, "team sport": 4, "winter sport": 3, "ice hockey": 3, "hockey": 1}
    assert list(found.items()) == list(expected.items())
    assert index(TREE, "goalie", deepest_level=4)["goalie"] == 1
    assert index(TREE, "goalie", deepest_level=1) == {"sport": 1}
    assert index(TREE, "nothing here") == {}


def test_a_descriptor_and_its_threshold(write):
    thesaurus = load_thesaurus(write("tree.csv", "id,label,parent\n1,law,\n2,court,1\n"))
    twice = np.array([1, 1], np.int32), np.array([1.5, 0.5])
    assert thesaurus.descriptors(*twice, 200)[1] == Descriptor("2", "court", 2, ["1"], 2.0, 0.01)
    assert thesaurus.descriptors(*twice, 201) == []
    assert thesaurus.descriptors(twice[0], twice[1] / 5, 3) == []
    with pytest.raises(LatticeIEError, match="between 0 and 1"):
        thesaurus.descriptors(*twice, 200, threshold=5)


def test_a_minor_domain_needs_twice_the_share(index):
    assert "politics" in index(TREE, "election court", n_words=100)
    assert "politics" not in index(TREE, "election court court court", n_words=100)
    assert "politics" in index(TREE, "election court court court", n_words=50)


def test_a_hint_needs_another_mention_in_its_domain(index):
    assert index(TREE, "fine election") == {"politics": 1, "election": 1}
    assert index(TREE, "fine court") == {"law": 2, "court": 1, "fine (penalty)": 1}
    assert index(TREE, "fine fines")["law"] == 2


def test_concepts_share_a_label_that_they_both_have(index):
    tree = HEADER + "sport\nlight weight (judo)\tsport\nlight weight (boxing)\tsport\n"
    assert index(tree, "light weight") == {
        "sport": 1,
        "light weight (judo)": 0.5,
        "light weight (boxing)": 0.5,
    }
    assert index(HEADER + "security\nsecurities\n", "securities") == {"securities": 1}
    assert index(HEADER + "oil and gas\ngas\n", "gas gas") == {"gas": 2}


@pytest.mark.parametrize(
    ("language", "label", "said", "not_said"),
    [
        ("en", "election", "elections|election's", "elect"),
        ("en", "communities", "community", "communism"),
        ("en", "news", "news", "new"),
        ("en", "AIDS", "aids|a. i. d. s.", "aid"),
        ("en", "ice hockey (sport)", "ice-hockey|ice !SIL hockey", "sport"),
        (
            "en",
            "3x3 basketball",
            "three by three basketball|three x three basketball|3x3 basketball",
            "three",
        ),
        ("en", "15% tax", "fifteen percent taxes|15% tax", "tax"),
        ("en", "arts, culture and entertainment", "art|culture|arts culture and entertainment", "and"),
        ("en", "health and beauty product", "beauty products", "health"),
        ("fr", "Élection régionale", "élections régionales|l'élection régionale", "région"),
        ("fr", "Droit d'auteur", "droits d'auteur|droit d' auteur", "droit"),
        ("en", "IT", "i. t.", "it"),
        ("en", "wills", "wills", "will"),
        ("fr", "Formule 1", "formule un|formule 1", "formule"),
        ("pt", "futebol de 7", "futebol de sete", "sete"),
        ("fr", "Journaux", "journal", "jour"),
        ("de", "Krankenhaus", "krankenhäuser|krankenhauses", "kranke"),
        ("de", "Politische Parteien", "politischen partei", "politik"),
        ("pt", "eleições", "eleição", "eleito"),
        ("pt", "hospital", "hospitais", "hospitalidade"),
    ],
)
def test_labels_meet_speech(index, language, label, said, not_said):
    for words in said.split("|"):
        assert index(HEADER + label, f"{words} xx {words}", language) == {label: 2}, words
    assert index(HEADER + label, f"{not_said} xx {not_said}", language) == {}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.ttl", PREFIXES + ':a s:prefLabel "law"@en; s:narrower :b . :b s:prefLabel "court" .'),
        (
            "a.nt",
            f'\ufeff<urn:a> <{SKOS}prefLabel> "law" .\r\n<urn:b> <{SKOS}prefLabel> "court"@en-US .\r\n'
            f"<urn:b> <{SKOS}broader> <urn:a> .\r\n",
        ),
        (
            "a.rdf",
            f'<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:s="{SKOS}">'
            '<s:ConceptScheme r:about="#all"><s:prefLabel>all</s:prefLabel></s:ConceptScheme>'
            '<s:Concept r:about="#a"><s:prefLabel xml:lang="en">law</s:prefLabel></s:Concept>'
            '<s:Concept r:about="#b"><s:prefLabel>court</s:prefLabel><s:broader r:resource="#a"/></s:Concept>'
            "</r:RDF>",
        ),
        (
            "a.jsonld",
            f'{{"@context": {{"@vocab": "{SKOS}"}}, "@id": "urn:b", "prefLabel": "court",'
            '"broader": {"@id": "urn:a", "prefLabel": "law"}}',
        ),
        (
            "xl.ttl",
            PREFIXES + "@prefix x: <http://www.w3.org/2008/05/skos-xl#> ."
            ':a x:prefLabel [x:literalForm "law"@en] .'
            ':b s:broader :a; x:prefLabel [x:literalForm "court"@en] .',
        ),
        (
            "retired.ttl",
            PREFIXES + ':a s:prefLabel "law"; owl:deprecated false . :b s:prefLabel "court"; s:broader :old .'
            ':old s:prefLabel "old"; s:broader :a; owl:deprecated true .',
        ),
        ("a.tsv", "\ufeffOur tree\r\n\r\nParent\tLabel\tNote\r\nLaw \tcourt\tx\r\n\t\t\r\n\tlaw\r\n"),
        ("a.csv", 'ID;Term;Broader\n1;law;\n2;"court";1\n'),
    ],
)
def test_forms_of_one_thesaurus(write, name, content):
    assert outline(load_thesaurus(write(name, content), "en")) == {"law": [], "court": ["law"]}


def test_files_are_read_as_one_in_the_language_asked_for(write, index):
    files = [
        write("a.ttl", PREFIXES + ':a a s:Concept; s:prefLabel "law"@en-GB; s:hiddenLabel "statute"@en-US .'),
        write("b.ttl", PREFIXES + ':a s:altLabel "direito"@pt-PT; s:prefLabel "lei"@pt-BR .'),
        write("c.tsv", "id\tsynonyms\nurn:t:a\tlex\n"),
    ]
    assert index(files, "law statute lei lex") == {"law": 3}
    assert index(files, "law direito leis lex", "pt") == {"lei": 3}
    with pytest.raises(GrammarError, match="no labels in the language 'de', only in en, pt"):
        load_thesaurus(files[:2], "de")
    write("c.tsv", "id\tsynonyms\nurn:t:a\tdecree\n")
    assert index(files, "lex decree decree") == {"law": 2}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.tsv", HEADER + "law\ncourt\tlore\n", "line 3: 'court' has the parent 'lore', which is not"),
        ("a.tsv", HEADER + "a\tb\nb\ta\n", "under itself: a > b > a"),
        ("a.tsv", HEADER + "\tlaw\n", "line 2: has no label"),
        ("a.tsv", HEADER + "a\t\tb\tc\n", "line 2 has more cells"),
        ("a.tsv", HEADER + '"a\nb\n', "line 2 has a cell that opens with a quote"),
        ("a.tsv", HEADER, "has no concepts"),
        ("a.tsv", "law\tcourt\n", "nor a table with the header"),
        ("a.csv", "id,label,parent\n1,a,\n1,b,\n", "the id '1' is already that of 'a'"),
        ("a.csv", "id,label,parent\n1,a,\n2,a,\n3,b,a\n", "may be '1' or '2'"),
        ("a.ttl", PREFIXES + ':a s:prefLabel "a"; s:broader :b .', "the parent 'urn:t:b'"),
        ("a.ttl", PREFIXES + ":a s:prefLabel", "cannot be read as Turtle"),
        ("a.ttl", PREFIXES, "has no SKOS concepts"),
    ],
)
def test_faults_are_named(write, name, content, cause):
    with pytest.raises(LatticeIEError, match=cause):
        load_thesaurus(write(name, content), "en")


def test_a_file_cannot_pull_in_another(write):
    context = write("context.json", f'{{"@context": {{"@vocab": "{SKOS}"}}}}').as_uri()
    with pytest.raises(GrammarError, match="Nothing is fetched"):
        load_thesaurus(write("a.jsonld", f'{{"@context": "{context}", "@id": "urn:a", "prefLabel": "law"}}'))
    xml = (
        f'<!DOCTYPE r:RDF [<!ENTITY e SYSTEM "{write("label.txt", "law").as_uri()}">]>'
        f'<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:s="{SKOS}">'
        '<s:Concept r:about="#a"><s:prefLabel>&e;</s:prefLabel></s:Concept></r:RDF>'
    )
    with pytest.raises(GrammarError, match="cannot be read as RDF/XML"):
        load_thesaurus(write("a.rdf", xml))


def test_the_cache_spares_the_parser_and_may_be_damaged_or_absent(write, tmp_path, monkeypatch):
    monkeypatch.setenv("LATTICE_IE_CACHE", str(tmp_path / "cache"))
    path = write("a.ttl", PREFIXES + ':a s:prefLabel "law" .')
    load_thesaurus(path)
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "pyoxigraph", None)
        assert outline(load_thesaurus(path)) == {"law": []}
    (kept,) = (tmp_path / "cache").glob("*.thesaurus*")
    kept.write_bytes(b"damaged")
    assert outline(load_thesaurus(path)) == {"law": []}
    monkeypatch.setenv("LATTICE_IE_CACHE", str(path / "below a file"))
    assert outline(load_thesaurus(path)) == {"law": []}


def test_a_grammar_that_lists_a_heading_is_no_thesaurus(write):
    assert compile_grammar(write("a.tsv", "kin\tchild\nname\tparent\n")).types == ["kin", "name"]
    assert compile_grammar(write("b.tsv", "type\twords\tid\tparent\nkin\tchild\n")).types == ["kin"]


def test_a_thesaurus_is_a_topic_grammar(cli, write, tmp_path):
    compiled, names = tmp_path / "tree.grammar", write("names.tsv", "gsp\tnepal\n")
    assert cli("grammar", "compile", SAMPLE / "thesaurus.tsv", "-o", compiled).status == 0
    for grammar in (SAMPLE / "thesaurus.tsv", compiled):
        lines = cli("extract", SAMPLE / "lattices", "--grammar", names, "--topic-grammar", grammar).lines
        likely = {each["topic"] for each in lines[5]["topics"] if each["posterior"] > 0.5}
        assert likely == {"competition", "money", "international organisation"}


@pytest.mark.parametrize(
    ("language", "words", "label"),
    [
        ("en", "ice hockey", "ice hockey"),
        ("fr", "hockey sur glace", "Hockey sur glace"),
        ("de", "eishockey", "Eishockey"),
    ],
)
def test_iptc(reference_data, index, language, words, label):
    files = sorted((reference_data / "topics" / "iptc").glob("*.ttl"))
    assert list(index(files, words, language).items())[2:] == [(label, 1)]
    concepts = load_thesaurus(files, language).concepts
    assert sum(each.level == 1 for each in concepts) == 17
    assert not any(each.id.endswith("/20000030") for each in concepts)
