"""Real Kaldi models of a toy language, in which each letter is a tone."""

import random
import re
import subprocess
from pathlib import Path

import numpy as np
import soundfile

import lattice_ie

RATE, LETTER_SECONDS, PAUSE_SECONDS = 16_000, 0.15, 0.3
HERTZ = dict(zip("aeilmnor", (300, 600, 1000, 1500, 2200, 3000, 4200, 5600), strict=True))
WORDS = ["in", "rome", "milan", "a", "lion", "ran", "near", "me"]
DIMENSION, IVECTOR_DIMENSION = 13, 2
TOPOLOGY = """<Topology> <TopologyEntry> <ForPhones> {} </ForPhones>
<State> 0 <PdfClass> 0 <Transition> 0 0.75 <Transition> 1 0.25 </State> <State> 1 </State>
</TopologyEntry> </Topology>"""


def shell(folder: Path, script: str) -> str:
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout


def sound_of(sentence: str) -> np.ndarray:
    """A pause comes before and after each word."""
    times, pause = np.arange(round(LETTER_SECONDS * RATE)) / RATE, np.zeros(round(PAUSE_SECONDS * RATE))
    parts = [pause]
    for word in sentence.split():
        parts += [*(0.3 * np.sin(2 * np.pi * HERTZ[letter] * times) for letter in word), pause]
    sound = np.concatenate(parts)
    return sound + np.random.default_rng(len(sound)).normal(0, 0.01, len(sound))


def write_data(folder: Path, sentences: list[str], suffix: str = "wav") -> Path:
    folder.mkdir(parents=True)
    texts = {f"u{number:02}": sentence for number, sentence in enumerate(sentences)}
    for name, sentence in texts.items():
        soundfile.write(folder / f"{name}.{suffix}", sound_of(sentence), RATE, "PCM_16")
    (folder / "wav.scp").write_text("".join(f"{name} {folder / name}.{suffix}\n" for name in texts))
    (folder / "utt2spk").write_text("".join(f"{name} reader\n" for name in texts))
    (folder / "text").write_text("".join(f"{name} {text}\n" for name, text in texts.items()))
    return folder


def train_gmm(folder: Path) -> Path:
    """A monophone model of plain MFCCs, with its `lang` and `lm.arpa`."""
    sentences = [" ".join(random.Random(seed).sample(WORDS, 4)) for seed in range(24)]
    data = write_data(folder / "train", sentences)
    (folder / "lexicon.txt").write_text("".join(f"{word} {' '.join(word)}\n" for word in WORDS))
    (folder / "list.txt").write_text("rome\n")
    lattice_ie.train_lm(data / "text", folder / "lm.arpa", order=2)
    lattice_ie.add_words(
        folder / "list.txt", folder / "lang", lexicon=folder / "lexicon.txt", lm=folder / "lm.arpa"
    )
    phones = dict(map(str.split, (folder / "lang" / "phones.txt").read_text().splitlines()))
    sets = [[n for phone, n in phones.items() if phone.split("_")[0] == base] for base in ("SIL", *HERTZ)]
    (folder / "sets.int").write_text("".join(" ".join(each) + "\n" for each in sets))
    (folder / "topo").write_text(TOPOLOGY.format(" ".join(n for each in sets for n in each)))
    (folder / "conf").mkdir()
    (folder / "conf" / "mfcc.conf").write_text("--dither=0 # So that runs agree.\n")
    (folder / "cmvn_opts").write_text("--norm-means=false\n")
    (folder / "delta_opts").write_text("--delta-order=0\n")
    # A flat start can settle on the wrong tones, and here each frame's phone is known.
    first_ids = {base: 2 * int(each[0]) for base, each in zip(("SIL", *HERTZ), sets, strict=True)}
    (folder / "ali.txt").write_text(
        "".join(
            f"u{n:02} {' '.join(str(first_ids[each]) for each in _frames(sentence))}\n"
            for n, sentence in enumerate(sentences)
        )
    )
    shell(
        folder,
        f"""compute-mfcc-feats --config=conf/mfcc.conf scp:train/wav.scp ark:feats.ark
        gmm-init-mono --shared-phones=sets.int --train-feats=ark:feats.ark topo {DIMENSION} 0.mdl tree
        gmm-acc-stats-ali 0.mdl ark:feats.ark ark:ali.txt - | gmm-est --update-flags=mvw 0.mdl - final.mdl""",
    )
    return folder


def _frames(sentence: str) -> list[str]:
    pause = ["SIL"] * round(100 * PAUSE_SECONDS)
    letters = (
        [each for each in word for _ in range(round(100 * LETTER_SECONDS))] for word in sentence.split()
    )
    return [*pause, *(each for word in letters for each in [*word, *pause])][1:-1]


def matrix_text(rows: np.ndarray) -> str:
    return "[\n" + "\n".join(" ".join(map(str, row)) for row in rows) + " ]\n"


def make_chain_model(gmm: Path, folder: Path) -> Path:
    """One affine layer that tells the GMM's means apart, at a third of the frame rate, with i-vectors."""
    text = shell(gmm, "gmm-copy --binary=false final.mdl -")
    scaled_means, precisions = (
        np.array([each.split() for each in re.findall(rf"<{name}>\s+\[([^\]]*)\]", text)], float)
        for name in ("MEANS_INVVARS", "INV_VARS")
    )
    means, precision = scaled_means / precisions, 1 / (1 / precisions).mean(axis=0)
    unused = np.zeros((len(means), IVECTOR_DIMENSION))
    extractor = folder / "ivector_extractor"
    extractor.mkdir(parents=True)
    (folder / "affine.mat").write_text(
        matrix_text(np.column_stack([means * precision, unused, -(means**2) @ precision / 2]))
    )
    (folder / "nnet.config").write_text(
        f"input-node name=input dim={DIMENSION}\ninput-node name=ivector dim={IVECTOR_DIMENSION}\n"
        "component name=affine type=FixedAffineComponent matrix=affine.mat\n"
        "component-node name=affine component=affine input=Append(input, ReplaceIndex(ivector, t, 0))\n"
        "output-node name=output input=affine\n"
    )
    (extractor / "final.mat").write_text(matrix_text(np.eye(DIMENSION)))
    shell(
        folder,
        f"""cp -R {gmm}/{{tree,conf}} .
        echo 3 >frame_subsampling_factor
        nnet3-init nnet.config - | nnet3-am-init {gmm}/final.mdl - final.mdl
        cd ivector_extractor
        echo --left-context=0 --right-context=0 >splice_opts
        touch online_cmvn.conf
        compute-cmvn-stats ark:{gmm}/feats.ark global_cmvn.stats
        gmm-global-init-from-feats --num-gauss=8 --num-iters=2 ark:{gmm}/feats.ark final.dubm
        gmm-global-to-fgmm final.dubm - |
          ivector-extractor-init --ivector-dim={IVECTOR_DIMENSION} --use-weights=false - final.ie""",
    )
    return folder
