"""What users run now, on the best transcript: scikit-learn for topics and NLTK's TextTiling for stories.

python peer.py train DOCUMENTS.jsonl.gz MODEL
python peer.py stories DATA_FOLDER MODEL
"""

import gzip
import json
import pickle
import sys
from collections import defaultdict
from pathlib import Path

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer


def train(source: Path, model: Path) -> None:
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MultiLabelBinarizer
    from sklearn.svm import LinearSVC

    with gzip.open(source, "rt") as file:
        rows = list(map(json.loads, file))
    pipeline = make_pipeline(
        TfidfVectorizer(sublinear_tf=True),
        OneVsRestClassifier(CalibratedClassifierCV(LinearSVC(), ensemble=False)),
    )
    labels = MultiLabelBinarizer().fit_transform(row["topics"] for row in rows)
    model.write_bytes(pickle.dumps(pipeline.fit([f"{row['title']} {row['text']}" for row in rows], labels)))


def stories(folder: Path, model: Path) -> None:
    from nltk.tokenize import TextTilingTokenizer

    recording = dict(line.split()[:2] for line in (folder / "segments").read_text().splitlines())
    sentences = defaultdict(list)
    for name, _, text in (line.partition(" ") for line in (folder / "text").read_text().splitlines()):
        sentences[recording[name]].append(text)
    tiler = TextTilingTokenizer(stopwords=ENGLISH_STOP_WORDS)
    tiles = [tile for own in sentences.values() for tile in tiler.tokenize("\n\n".join(own))]
    print(pickle.loads(model.read_bytes()).predict_proba(tiles).argmax(axis=1).tolist())


if __name__ == "__main__":
    {"train": train, "stories": stories}[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))
