"""A Hugging Face CTC model."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from lattice_ie.audio.sound import RATE, Samples
from lattice_ie.errors import LatticeIEError, gist
from lattice_ie.formats.matrices import Matrix

_PROBE = RATE * 16 // 25  # A whole number of frames of 10, 20, 40 or 80 ms.
_SHORTEST = RATE // 10  # Convolutions fail on less than a frame.


class AcousticModel:
    """Threads may share one."""

    def __init__(self, name: str) -> None:
        try:
            import torch
            import transformers
        except ImportError:
            raise LatticeIEError("--ctc needs two more packages: pip install torch transformers") from None
        try:
            with _quiet():
                self._features = transformers.AutoFeatureExtractor.from_pretrained(name)
                tokenizer = transformers.AutoTokenizer.from_pretrained(name)
                model, report = transformers.AutoModelForCTC.from_pretrained(name, output_loading_info=True)
        except Exception as error:  # Each format of weights has errors of its own.
            raise LatticeIEError(f"--ctc {name}: {gist(error)}") from None
        if any("head" in key for key in report["missing_keys"]):
            raise LatticeIEError(f"--ctc {name}: was not trained to recognise speech with CTC.")
        if self._features.sampling_rate != RATE:
            raise LatticeIEError(f"--ctc {name}: takes audio at another rate than {RATE} Hz.")
        self._model, self._torch, self._threads = model.eval(), torch, torch.get_num_threads()
        short, long = (self(np.zeros(count * _PROBE, np.int16)) for count in (1, 2))
        self.frame_shift = _PROBE / RATE / (len(long) - len(short))
        usual = {getattr(tokenizer, "word_delimiter_token", None): "|"}
        names = tokenizer.convert_ids_to_tokens(list(range(short.shape[1])))
        self.tokens = [usual.get(each, each).replace(" ", "|") if each else "<unk>" for each in names]
        blank = model.config.pad_token_id
        if blank is not None and self.tokens[blank] != "<pad>":
            self.tokens[blank] = "<blk>"

    def __call__(self, samples: Samples) -> Matrix:
        """Logits. One thread makes them, so that they do not depend on the number of jobs."""
        sound = np.pad(samples, (0, max(_SHORTEST - len(samples), 0))).astype(np.float32) / 32768
        self._torch.set_num_threads(1)
        with self._torch.inference_mode():
            features = self._features(sound, sampling_rate=RATE, return_tensors="pt")
            return self._model(**features).logits[0].float().numpy()  # type: ignore[no-any-return]

    def close(self) -> None:
        self._torch.set_num_threads(self._threads)


@contextmanager
def _quiet() -> Iterator[None]:
    """Loading reports weights that only training uses as missing, and advises training."""
    from transformers.utils import logging

    level, shows_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if shows_bars:
            logging.enable_progress_bar()
