"""The optional model for search by meaning: finding it, downloading it and running it.

Its libraries belong to the extra `semantic`, so each is imported only where it is used.
"""

import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError

_HUB_NAME = "Xenova/all-MiniLM-L6-v2"
_MODEL_FILES = ("onnx/model.onnx", "tokenizer.json")
INSTALL = (
    'Install the extra: in a clone of Threadbook, `pip install ".[semantic]"`. '
    "A book's pinned checker gets it from `.threadbook/run search --fetch-model`."
)

_MAX_TOKENS = 256
_LIBRARIES = ("apsw", "numpy", "onnxruntime", "sqlite_vec", "tokenizers")


def has_extra() -> bool:
    """Return whether the libraries of the extra `semantic` are installed."""
    return all(map(find_spec, _LIBRARIES))


def model_folder() -> Path:
    """Return the folder that the user names, or else one in their cache. A book can never choose it."""
    if named := os.environ.get("THREADBOOK_SEARCH_MODEL"):
        return Path(named).expanduser()
    home = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".cache"
    return Path(home, "threadbook", "models", _HUB_NAME.rpartition("/")[2])


def weights_in(folder: Path) -> Path | None:
    """Return the path of the model's weights, or None if the folder has no complete model."""
    found = [folder / name for name in (_MODEL_FILES[0], "model.onnx") if (folder / name).is_file()]
    return found[0] if found and (folder / "tokenizer.json").is_file() else None


def fetch_model() -> Path:
    """Download the model and return its folder. This is the only part of search that goes online."""
    if not (has_extra() and find_spec("huggingface_hub")):
        raise ThreadbookError("search by meaning needs the extra `semantic`", INSTALL)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    folder = model_folder()
    try:
        if weights_in(folder) is None:
            with progress.paused():  # the hub's client shows its own progress
                for name in _MODEL_FILES:
                    hf_hub_download(_HUB_NAME, name, local_dir=folder)
    except Exception as error:  # the hub's client raises the errors of whichever HTTP library it uses
        hint = f"Try again, or name a folder with {' and '.join(_MODEL_FILES)} in THREADBOOK_SEARCH_MODEL."
        cause = str(error).partition("\n")[0]
        raise ThreadbookError(f"cannot download {_HUB_NAME}: {cause}", hint) from None
    return folder


class Model:
    """A sentence-embedding model in ONNX format, with its tokenizer."""

    def __init__(self, weights: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        folder = weights.parent if (weights.parent / "tokenizer.json").is_file() else weights.parent.parent
        try:
            self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
            self.session = onnxruntime.InferenceSession(str(weights), providers=["CPUExecutionProvider"])
        except Exception as error:  # neither library has an exception of its own to catch
            hint = "Delete the folder, and run `threadbook search --fetch-model`."
            raise ThreadbookError(f"the model in {folder} cannot be loaded: {error}", hint) from None

    def vectors(self, texts: Sequence[str]) -> list[bytes]:
        """Return each text's vector as 32-bit floats: the mean of its token vectors, scaled to length 1."""
        import numpy
        from tokenizers import Padding, Truncation

        truncation = Truncation(max_length=_MAX_TOKENS)
        encoded = self.tokenizer.encode_batch(list(texts), padding=Padding(), truncation=truncation)
        columns = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
        arrays = {
            name: numpy.array([getattr(encoding, key) for encoding in encoded], "int64")
            for name, key in columns.items()
        }
        tokens = self.session.run(
            None, {model_input.name: arrays[model_input.name] for model_input in self.session.get_inputs()}
        )[0]
        summed = (tokens * arrays["attention_mask"][..., None]).sum(axis=1)
        normalized = summed / numpy.linalg.norm(summed, axis=1, keepdims=True)
        return [row.tobytes() for row in normalized.astype("float32")]
