"""Kaldi, OpenFst, k2, Lhotse and sclite load what is written, and find in it what we do."""

import re
import subprocess
from pathlib import Path

import pytest

import lattice_ie
from lattice_ie.formats.symbols import read_symbols
from tests.helpers.kaldi_programs import run, table

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "sample"


@pytest.fixture(scope="module")
def infos():
    return list(lattice_ie.lattice_info(SAMPLE / "lattices"))


def test_kaldi_finds_the_words_and_times_of_slf_lattices(kaldi, tmp_path, infos):
    lattice_ie.convert(SAMPLE / "lattices", f"ark,scp:{tmp_path}/a.ark,{tmp_path}/a.scp")
    words = read_symbols(tmp_path / "a.ark.words.txt")
    best = run(kaldi, "lattice-1best", "--acoustic-scale=0.1", f"scp:{tmp_path}/a.scp", "ark:-")
    rows = [
        line.split() for line in run(kaldi, "nbest-to-ctm", "ark:-", "-", given=best).decode().splitlines()
    ]
    spoken = [row for row in rows if not words[int(row[4])].startswith("!")]
    assert " ".join(words[int(row[4])] for row in spoken) == " ".join(info.text for info in infos)
    ends = {key: float(start) + float(length) for key, _, start, length, _ in rows}
    assert all(0.8 * info.duration < ends[info.utterance] <= info.duration + 1e-6 for info in infos)


def test_kaldi_reads_sausages_and_fst_archives(kaldi, tmp_path):
    lattice_ie.consensus(SAMPLE / "lattices", tmp_path / "sausages", to="sausages")
    assert len(table(run(kaldi, "copy-post", f"ark:{tmp_path}/sausages", "ark,t:-"))) == 6
    for form in ("openfst-archive", "openfst-archive-text"):
        lattice_ie.convert(SAMPLE / "lattices", tmp_path / form, to=form)
        assert run(kaldi, "fstcopy", f"ark:{tmp_path / form}", "ark,t:-").count(b"bulletin-") == 6


def total_of(kaldi, fst):
    in_logs = run(kaldi, "fstmap", "--map_type=to_log64", given=fst)
    return -float(run(kaldi, "fstshortestdistance", "--reverse", "--delta=1e-12", given=in_logs).split()[1])


def test_openfst_reads_files_text_and_archives(kaldi, reference_data, tmp_path):
    lattices = reference_data / "formats/slf/htk-ami"
    totals = [info.log_prob for info in lattice_ie.lattice_info(lattices)]
    lattice_ie.convert(lattices, f"{tmp_path}/binary/", to="openfst")
    lattice_ie.convert(lattices, f"{tmp_path}/text/", to="openfst-text")
    lattice_ie.convert(lattices, tmp_path / "all.far", to="openfst")
    run(
        kaldi,
        "farextract",
        "--generate_filenames=1",
        f"--filename_prefix={tmp_path}/far-",
        tmp_path / "all.far",
    )
    binary = [path.read_bytes() for path in sorted(tmp_path.glob("binary/*.fst"))]
    compiled = [run(kaldi, "fstcompile", path) for path in sorted(tmp_path.glob("text/*.fst.txt"))]
    for fsts in (binary, compiled, [path.read_bytes() for path in sorted(tmp_path.glob("far-*"))]):
        assert [total_of(kaldi, fst) for fst in fsts] == pytest.approx(totals, abs=0.01)


def test_openfst_finds_the_tags_of_the_entity_lattice(kaldi, cli, tmp_path, write):
    lattice, grammar = SAMPLE / "lattices/bulletin-2.slf.gz", write("g.tsv", "time\tthis morning\n")
    assert not cli(
        "lattice", "convert", lattice, "--entities", "--grammar", grammar, "-o", tmp_path / "e.fst"
    ).status
    best = run(kaldi, "fsttopsort", given=run(kaldi, "fstshortestpath", tmp_path / "e.fst"))
    rows = [
        row
        for row in map(str.split, run(kaldi, "fstprint", given=best).decode().splitlines())
        if len(row) > 2
    ]
    assert [row[3] for row in rows if row[3] != "<eps>"] == ["<time>", "this", "morning", "</time>"]
    assert (
        " ".join(row[2] for row in rows if row[2][0].isalpha()) == next(lattice_ie.lattice_info(lattice)).text
    )


K2_TOTALS = """
import json, sys, k2, torch
def total(fsa):
    return k2.top_sort(fsa).get_tot_scores(True, True).tolist()
acceptor, transducer, *saved = sys.argv[1:]
texts = [k2.Fsa.from_str(open(acceptor).read()), k2.Fsa.from_str(open(transducer).read(), num_aux_labels=1)]
vectors = [k2.Fsa.from_dict(torch.load(path)) for path in saved]
best = k2.shortest_path(vectors[1], True)
print(json.dumps([[total(k2.create_fsa_vec([each])) for each in texts], list(map(total, vectors)),
                  vectors[1].ids, best.lm_scores.sum().item(), best.aux_labels.tolist()]))
"""


def test_k2_reads_text_and_torch_files(k2_python, reference_data, tmp_path):
    slf, saved = (
        reference_data / "formats/slf/htk-ami",
        reference_data / "formats/k2/wav2vec2/LJ001-0002.fsa.pt",
    )
    outputs = [tmp_path / name for name in ("acceptor.txt", "transducer.txt", "many.pt", "one.pt")]
    inputs = [min(slf.iterdir()), saved, slf, saved]
    for source, output, form in zip(inputs, outputs, ["k2", "k2", "k2-torch", None], strict=True):
        lattice_ie.convert(source, output, to=form)
    texts, vectors, ids, lm_score, labels = k2_python(K2_TOTALS, *outputs)
    for totals, source in zip([*texts, *vectors], inputs, strict=True):
        assert totals == pytest.approx([info.log_prob for info in lattice_ie.lattice_info(source)], abs=0.01)
    words = read_symbols(saved.with_name("words.txt"))
    assert " ".join(words[label] for label in labels if label > 0) == "IN BEING COMPARATIVELY MODERN"
    assert ids == ["LJ001-0002"] and lm_score < -20


def test_the_lines_for_icefall_save_what_we_read(k2_python, reference_data, tmp_path):
    folder = reference_data / "formats/k2/wav2vec2"
    (snippet,) = re.findall(
        r"```python\n(# In decode.py.*?)```", (ROOT / "docs/from-k2.md").read_text(), re.DOTALL
    )
    setting = f"""
import k2, torch, types
from pathlib import Path
lattice = k2.Fsa.from_dict(torch.load("{folder}/batch.fsavec.pt"))
params = types.SimpleNamespace(exp_dir=Path("{tmp_path}"), subsampling_factor=2)
batch = {{"supervisions": {{"cut": [types.SimpleNamespace(id=name) for name in "abcd"]}}}}
"""
    k2_python(f"{setting}\n{snippet}\nprint(0)")
    found = list(lattice_ie.lattice_info(tmp_path / "lattices", words=folder / "words.txt"))
    wanted = list(lattice_ie.lattice_info(folder / "batch.fsavec.pt"))
    assert [(each.utterance, each.timing) for each in found] == [(name, "exact") for name in "abcd"]
    assert [(each.text, each.duration) for each in found] == [(each.text, each.duration) for each in wanted]


def test_the_members_that_live_objects_are_read_by(k2_python, reference_data):
    """k2's Python is too old for this package, so the reader's own helper is tried there."""
    source = (ROOT / "lattice_ie/formats/k2_saved.py").read_text()
    helpers = source[source.index("def _words(") :]
    script = f"""
from __future__ import annotations
import k2, torch, numpy as np
{helpers}
saved = k2.Fsa.from_dict(torch.load("{reference_data}/formats/k2/wav2vec2/LJ001-0002.fsa.pt")).as_dict()
offsets, words = _words(saved, 266)
print([len(offsets), len(words), *_array(saved["arcs"], np.int32).shape])
"""
    assert k2_python(script) == [267, 19, 266, 4]


LHOTSE_CONTENT = """
import json, sys, lhotse
supervisions = lhotse.load_manifest(sys.argv[1])
lhotse.validate(supervisions)
print(json.dumps([[each.recording_id, each.start, each.speaker, each.text,
                   [[item.symbol, item.start] for item in each.alignment["entity"]],
                   [item.symbol for item in each.alignment["word"]]] for each in supervisions]))
"""


def test_lhotse_reads_words_and_entities_as_alignments(k2_python, tmp_path):
    lattice_ie.convert(SAMPLE / "lattices", tmp_path / "out.jsonl.gz", to="lhotse", data=SAMPLE)
    wanted = [
        [
            r.recording,
            r.start,
            r.speaker,
            r.text,
            [[f"{e.type}:{e.value}", e.start] for e in r.entities],
            r.text.split(),
        ]
        for r in lattice_ie.extract(SAMPLE / "lattices", data=SAMPLE, grammar="en")
    ]
    assert k2_python(LHOTSE_CONTENT, tmp_path / "out.jsonl.gz") == wanted
    assert ["gsp:Sri Lanka", 6.79] in wanted[1][4]


def test_sclite_counts_the_errors_that_we_do(sclite, reference_data, tmp_path, write):
    folder = reference_data / "formats/kaldi/indonesian"
    lattice_ie.consensus(folder / "tri2.lat.1.gz", tmp_path / "hyp.ctm", to="ctm")
    assert (tmp_path / "hyp.ctm").read_text().startswith(";; times are approximate\n")
    rows = (line.split(maxsplit=1) for line in (folder / "text").read_text().splitlines())
    reference = write("ref.stm", "".join(f"{key} 1 {key} 0 100 {text}\n" for key, text in rows))
    command = [*sclite, "-r", reference, "stm", "-h", tmp_path / "hyp.ctm", "ctm", "-o", "rsum", "stdout"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    _, n_words, *_, n_errors, _ = map(
        int, re.search(r"Sum +\|([\d |]+)\|", printed)[1].replace("|", "").split()[:8]
    )
    report = lattice_ie.score_wer(tmp_path / "hyp.ctm", folder / "text")
    assert (n_words, n_errors) == (report.words, pytest.approx(report.errors, abs=3))
