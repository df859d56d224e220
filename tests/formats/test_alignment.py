"""True word times from transition models and CTC tokens."""

import itertools
import random

import pytest

import lattice_ie
from tests.helpers.damage import check_survives_damage
from tests.helpers.kaldi_programs import run
from tests.helpers.reading import only, paths, read

PLACES = ["nonword", "begin", "internal", "end", "singleton"]
WORD_BOUNDARY = "".join(f"{phone} {place}\n" for phone, place in enumerate(PLACES, 1))
CHAIN_MODEL = f"""<TransitionModel> <Topology> <TopologyEntry> <ForPhones> 1 2 3 4 5 </ForPhones>
<State> 0 <ForwardPdfClass> 0 <SelfLoopPdfClass> 1 <Transition> 0 0.5 <Transition> 1 0.5 </State>
<State> 1 </State> </TopologyEntry> </Topology>
<Tuples> 5 {" ".join(f"{phone} 0 {2 * phone - 2} {2 * phone - 1}" for phone in range(1, 6))} </Tuples>
<LogProbs> [ 0 {"-0.7 " * 10}] </LogProbs> </TransitionModel>
"""
PRONUNCIATIONS = {"": [1], "a": [5], "be": [2, 4], "sea": [2, 3, 4]}


def spoken(generator):
    """Transition-ids as Kaldi orders them, a phone's way out before its loops, and the words' spans."""
    frames, spans = [], []
    for word in generator.choices(list(PRONUNCIATIONS), k=generator.randint(1, 7)):
        start = len(frames)
        for phone in PRONUNCIATIONS[word]:
            frames += [2 * phone] + [2 * phone - 1] * generator.randrange(3)
        spans += [(word, start / 100, len(frames) / 100)] * bool(word)
    return frames, spans


def misplaced(generator, frames, words):
    """Rows of one path, whose labels fall anywhere among its frames."""
    labels = [*words, *["<eps>"] * generator.randint(1, 3)]
    places = sorted(generator.sample(range(len(labels)), len(words)))
    labels = [words[places.index(n)] if n in places else "<eps>" for n in range(len(labels))]
    cuts = [0, *sorted(generator.choices(range(len(frames) + 1), k=len(labels))), len(frames)]
    *runs, last = ("_".join(map(str, frames[start:end])) for start, end in itertools.pairwise(cuts))
    rows = [
        f"{n} {n + 1} {label} 1,1,{run}\n" for n, (label, run) in enumerate(zip(labels, runs, strict=True))
    ]
    return "".join(rows) + f"{len(labels)} 0,0,{last}\n"


@pytest.fixture
def decode(write):
    generator, wanted, text = random.Random(5), {}, ""
    for number in range(200):
        frames, wanted[f"u{number}"] = spoken(generator)
        text += f"u{number} \n{misplaced(generator, frames, [word for word, *_ in wanted[f'u{number}']])}\n"
    write("exp/final.mdl", CHAIN_MODEL)
    write("exp/frame_shift", "0.01")
    write("exp/graph/phones/word_boundary.int", WORD_BOUNDARY)
    return write("exp/decode/lat.1", text), wanted


def timed(lattice):
    best = paths(lattice)[0]
    return [(word, *span) for word, span in zip(best.text.split(), best.spans, strict=True)]


def check(source, wanted, **options):
    lattices, _ = read(source, input_format="kaldi-text", **options)
    assert {key: timed(lattice) for key, lattice in lattices.items()} == wanted
    assert {lattice.headers[0].timing for lattice in lattices.values()} == {"exact"}


def test_words_find_their_frames_wherever_their_labels_lie(decode):
    check(*decode)


def test_a_binary_chain_model_and_its_options(decode, kaldi, tmp_path):
    model, boundary = (
        tmp_path / "elsewhere.mdl",
        (tmp_path / "exp/graph/phones/word_boundary.int").rename(tmp_path / "b"),
    )
    run(kaldi, "copy-transition-model", tmp_path / "exp/final.mdl", model)
    (tmp_path / "exp/final.mdl").unlink()
    check(*decode, transition_model=model, word_boundary=boundary)


def test_a_model_that_does_not_fit_is_not_used_for_any_lattice(decode, write, cli):
    write("exp/graph/phones/word_boundary.int", WORD_BOUNDARY.replace("2 begin", "2 end"))
    result = cli("lattice", "info", decode[0])
    assert ({line["timing"] for line in result.lines}, "do not fit" in result.err) == ({"approximate"}, True)


def test_one_lattice_that_does_not_fit_stays_as_it_is(decode, write):
    source = write("exp/decode/lat.1", "odd \n0 1 a 1,1,10_9\n1 2 be 1,1,99\n2\n\n" + decode[0].read_text())
    lattices, _ = read(source)
    assert (lattices["odd"].headers[0].timing, timed(lattices["odd"])) == (
        "approximate",
        [("a", 0, 0.02), ("be", 0.02, 0.03)],
    )
    assert timed(lattices["u0"]) == decode[1]["u0"]


def test_a_decode_that_ends_inside_a_word_is_aligned(decode, write):
    lattice = only(write("exp/decode/lat.1", "u \n0 1 a 1,1,2_10_9_4_3\n1\n\n"))
    assert (lattice.headers[0].timing, timed(lattice)) == ("exact", [("a", 0.01, 0.03)])


def test_damaged_models_are_passed_over(decode, write, kaldi, tmp_path):
    source = write("exp/decode/lat.1", decode[0].read_text().split("u3 ")[0])
    binary = run(kaldi, "copy-transition-model", tmp_path / "exp/final.mdl", "-")
    for content in (CHAIN_MODEL, binary):
        check_survives_damage(write, "exp/final.mdl", content, 150, target=source)


def test_damaged_lattices_with_a_model(decode, write):
    check_survives_damage(write, "exp/decode/lat.1", decode[0].read_text().split("u4 ")[0])


@pytest.mark.parametrize(
    ("tokens", "frames"),
    [("<pad> | a b", "0 2 2 0 3 0 1 0 2 1"), ("<blk> x \u2581a b", "0 2 2 0 3 0 0 0 2 0")],
    ids=["separator", "word pieces"],
)
def test_ctc_words_span_their_own_tokens(write, tokens, frames):
    write("tokens.txt", "".join(f"{token} {number}\n" for number, token in enumerate(tokens.split())))
    write("words.txt", "<eps> 0\nab 1\na 2\n")
    labels = {0: 1, 1: 2}  # Both words come long before their tokens.
    rows = [f"{n} {n + 1} {token} {labels.get(n, 0)} 0\n" for n, token in enumerate(frames.split())]
    lattice = only(write("u.fsa.txt", "".join(rows) + "10 11 -1 -1 0\n11\n"), frame_shift=0.1)
    assert (lattice.headers[0].timing, timed(lattice)) == ("exact", [("ab", 0.1, 0.5), ("a", 0.8, 0.9)])


def test_the_model_of_another_decode_is_never_used(reference_data):
    folder = reference_data / "formats/kaldi/indonesian"
    timings = [
        info.timing for info in lattice_ie.lattice_info([folder / "mono.lat.1.gz", folder / "tri2.lat.1.gz"])
    ]
    assert timings == ["exact"] * 217 + ["approximate"] * 217


def test_kaldi_and_k2_decodes_of_one_model_agree_on_times(reference_data, cli):
    folder = reference_data / "formats"
    starts = []
    for inputs in ([folder / "kaldi/wav2vec2"], sorted(folder.glob("k2/wav2vec2/*.fsa.txt"))):
        lines = cli("lattice", "nbest", "-n", 1, *inputs, "--to", "jsonl").lines
        assert [line["timing"] for line in lines] == ["exact"] * 32
        starts.append(
            {(line["utterance"], w["word"], w["start"], w["end"]) for line in lines for w in line["words"]}
        )
    assert len(starts[0] & starts[1]) > 0.95 * len(starts[0]) > 540


def test_the_frame_shift_is_that_of_the_model_in_use(decode, write, tmp_path):
    (tmp_path / "exp/frame_shift").unlink()
    moved, options = (
        write("other/place/lat.1", decode[0].read_text()),
        {"word_boundary": tmp_path / "exp/graph/phones/word_boundary.int"},
    )
    options["transition_model"] = tmp_path / "exp/final.mdl"
    assert next(lattice_ie.lattice_info(moved, **options)).timing == "approximate"
    write("exp/frame_subsampling_factor", "3")
    info = next(lattice_ie.lattice_info(moved, **options))
    assert (info.frame_shift, info.timing) == (0.03, "exact")


def test_labelled_silence_fits(decode, write):
    lattice = only(write("exp/decode/lat.1", "u \n0 1 !SIL 1,1,2_1\n1 2 a 1,1,10_9\n2\n\n"))
    assert (lattice.headers[0].timing, timed(lattice)) == ("exact", [("a", 0.02, 0.04)])


def test_the_model_is_not_overwritten(decode, cli, tmp_path):
    assert cli("lattice", "ctm", decode[0], "-o", tmp_path / "exp/final.mdl").status == 2
    assert (tmp_path / "exp/final.mdl").read_text() == CHAIN_MODEL


@pytest.mark.parametrize("form", ["k2", "k2-torch", "kaldi"])
def test_a_guessed_frame_shift_stays_a_guess(write, tmp_path, form):
    write("in/tokens.txt", "<blk> 0\n\u2581a 1\n")
    write("in/words.txt", "<eps> 0\na 1\n")
    lattice_ie.convert(write("in/u.txt", "0 1 1 1 0\n1 2 -1 -1 0\n2\n"), tmp_path / "out", to=form)
    (info,) = lattice_ie.lattice_info(tmp_path / "out")
    assert (info.timing, info.frame_shift) == ("approximate", 0.04)
