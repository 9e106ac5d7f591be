"""Search by meaning: the model, and the passages whose vectors are nearest."""

import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from threadbook.base.errors import ThreadbookError

HUB_NAME = "Xenova/all-MiniLM-L6-v2"
FILES = ("onnx/model.onnx", "tokenizer.json")
INSTALL = (
    'Install the extra: in a clone of Threadbook, `pip install ".[semantic]"`. '
    "A book's pinned checker gets it from `.threadbook/run search --fetch-model`."
)

_MOST_TOKENS = 256
_LIBRARIES = ("apsw", "numpy", "onnxruntime", "sqlite_vec", "tokenizers")


def has_extra() -> bool:
    return all(map(find_spec, _LIBRARIES))


def model_folder() -> Path:
    """The folder that the user names, or else ours in their cache. It is never the book's to choose."""
    if named := os.environ.get("THREADBOOK_SEARCH_MODEL"):
        return Path(named).expanduser()
    home = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".cache"
    return Path(home, "threadbook", "models", HUB_NAME.rpartition("/")[2])


def weights_in(folder: Path) -> Path | None:
    found = [folder / name for name in (FILES[0], "model.onnx") if (folder / name).is_file()]
    return found[0] if found and (folder / "tokenizer.json").is_file() else None


def fetch_model() -> Path:
    """The one step of search that goes online."""
    if not (has_extra() and find_spec("huggingface_hub")):
        raise ThreadbookError("search by meaning needs the extra `semantic`", INSTALL)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    folder = model_folder()
    try:
        for name in () if weights_in(folder) else FILES:
            hf_hub_download(HUB_NAME, name, local_dir=folder)
    except Exception as error:  # the hub's client raises those of whichever HTTP library it has
        hint = f"Try again, or name a folder with {' and '.join(FILES)} in THREADBOOK_SEARCH_MODEL."
        raise ThreadbookError(
            f"cannot download {HUB_NAME}: {str(error).partition(chr(10))[0]}", hint
        ) from None
    return folder


class Model:
    def __init__(self, weights: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        folder = (
            weights.parent.parent if not (weights.parent / "tokenizer.json").is_file() else weights.parent
        )
        try:
            self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
            self.session = onnxruntime.InferenceSession(str(weights), providers=["CPUExecutionProvider"])
        except Exception as error:  # neither library has an exception of its own to catch
            hint = "Delete the folder, and run `threadbook search --fetch-model`."
            raise ThreadbookError(f"the model in {folder} cannot be loaded: {error}", hint) from None

    def vectors(self, texts: Sequence[str]) -> list[bytes]:
        """Each the mean of its tokens', of length 1, as 32-bit floats."""
        import numpy
        from tokenizers import Padding, Truncation

        cut = Truncation(max_length=_MOST_TOKENS)
        encoded = self.tokenizer.encode_batch(list(texts), padding=Padding(), truncation=cut)
        columns = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
        arrays = {
            name: numpy.array([getattr(it, key) for it in encoded], "int64") for name, key in columns.items()
        }
        tokens = self.session.run(None, {it.name: arrays[it.name] for it in self.session.get_inputs()})[0]
        summed = (tokens * arrays["attention_mask"][..., None]).sum(axis=1)
        unit = summed / numpy.linalg.norm(summed, axis=1, keepdims=True)
        return [row.tobytes() for row in unit.astype("float32")]
