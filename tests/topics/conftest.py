import json
import random
from pathlib import Path

import pytest

import lattice_ie

FIELDS = {
    "floods": "river rain flood water boats rescue storm banks village rising shelter bridge",
    "farming": "wheat harvest farmers crop grain cattle fields drought barley tractor acres seed",
    "football": "match goal striker coach league keeper penalty stadium fans cup referee score",
}


@pytest.fixture(scope="session")
def programme():
    return Path(__file__).parents[2] / "sample" / "programme"


@pytest.fixture(scope="session")
def documents():
    """Each has words of its own topics, and some of any."""

    def documents(seed, count):
        chance, everything = random.Random(seed), " ".join(FIELDS.values()).split()
        for at in range(count):
            topics = chance.sample(sorted(FIELDS), 1 + (at % 5 == 0))
            words = [word for topic in topics for word in chance.choices(FIELDS[topic].split(), k=6)]
            yield {"id": str(at), "text": " ".join(words + chance.choices(everything, k=3)), "topics": topics}

    return documents


@pytest.fixture(scope="session")
def labelled(tmp_path_factory, documents):
    path = tmp_path_factory.mktemp("topics") / "labelled.jsonl"
    path.write_text("".join(json.dumps(each) + "\n" for each in documents(0, 150)))
    return path


@pytest.fixture(scope="session")
def model(labelled):
    lattice_ie.train_topics(labelled, labelled.with_name("model"))
    return labelled.with_name("model")


@pytest.fixture
def classify(write):
    def classify(*texts, **options):
        lines = "".join(json.dumps({"id": at, "text": text}) + "\n" for at, text in enumerate(texts))
        return list(lattice_ie.stories(write("texts.jsonl", lines), whole=True, entities=False, **options))

    return classify
