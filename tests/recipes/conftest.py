"""One run of each recipe on the same CTC output, for all the tests that look at it."""

from functools import partial

import pytest

from tests.helpers.recipes import RECIPES, run_recipe


def _run(name, emissions, reference_data, folder):
    names, clips = RECIPES / "kaldi" / "ljspeech_names.txt", reference_data / "speech" / "ljspeech"
    run_recipe(
        name, "--emissions", emissions, "--metadata", names, "--vocab-size", 10_000, "--nj", 2, clips, folder
    )


@pytest.fixture(scope="session")
def kaldi_run(kaldi, lj_decoded, reference_data, made_once):
    return made_once("kaldi_run", partial(_run, "kaldi", lj_decoded, reference_data))


@pytest.fixture(scope="session")
def k2_run(k2_python, lj_decoded, reference_data, made_once):
    return made_once("k2 with a space", partial(_run, "k2", lj_decoded, reference_data))
