"""pyannote's segmentation model, which tells up to three speakers apart within one window."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lattice_ie.audio.partition.windows import WINDOW_FRAMES, WINDOW_SAMPLES
from lattice_ie.errors import LatticeIEError

_REPOSITORY, _FILE = "onnx-community/pyannote-segmentation-3.0", "onnx/model.onnx"
_REVISION = "733a93b6473d019a773298e08cefa686894b1854"

# The model's classes: nobody, each of three speakers alone, and each pair.
_SPEAKERS_OF_CLASS = np.array(
    [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.bool_
)
_LEAST_SPEECH = 0.3  # Under a half, because speech that is dropped is lost, and noise only costs time.


class Segmenter:
    """Threads may share one."""

    def __init__(self, model: str | os.PathLike[str] | None) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        path = _fetched() if model is None else Path(model)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
            self(np.zeros(WINDOW_SAMPLES, np.float32))
        except OSError as error:
            raise LatticeIEError(f"{path}: {error.strerror}.") from None
        except Exception as error:  # The errors of onnxruntime share no narrower class.
            raise LatticeIEError(f"{path}: is not the model {_FILE} of {_REPOSITORY}.") from error

    def __call__(self, sound: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """For each frame, the probability of speech, and which of the window's speakers speak."""
        (scores,) = self._session.run(None, {self._session.get_inputs()[0].name: sound[None, None]})
        scores = scores.reshape(WINDOW_FRAMES, len(_SPEAKERS_OF_CLASS))
        speech = 1 - np.exp(scores[:, 0])
        classes = np.where(speech > _LEAST_SPEECH, 1 + scores[:, 1:].argmax(axis=1), 0)
        return speech, _SPEAKERS_OF_CLASS[classes]


def _fetched() -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(_REPOSITORY, _FILE, revision=_REVISION)
    if isinstance(cached, str):
        return Path(cached)
    try:
        return Path(hf_hub_download(_REPOSITORY, _FILE, revision=_REVISION))
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        raise LatticeIEError(
            f"The model that finds speech could not be downloaded ({type(error).__name__}). Copy {_FILE} "
            f"from https://huggingface.co/{_REPOSITORY} and give it as --partition-model FILE, "
            "or decode all of the sound with --no-partition."
        ) from error
