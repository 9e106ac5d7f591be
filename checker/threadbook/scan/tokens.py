"""Counts tokens with tiktoken if its vocabulary is at hand, and estimates them if not."""

import hashlib
import os
import re
import time
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from threadbook.base.errors import ThreadbookError
from threadbook.scan.estimate import estimate_tokens

if TYPE_CHECKING:
    from tiktoken import Encoding

_SHA256 = {
    "o200k_base": "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d",
    "cl100k_base": "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7",
}
_URL = "https://openaipublic.blob.core.windows.net/encodings/{}.tiktoken"
_LARGEST_DOWNLOAD = 16 << 20
# tiktoken's time grows with the square of a run's length, and a long enough run overflows its stack.
_LONGEST_RUN = 2000
_LONG_RUN = rf"(?<!\S)\S{{{_LONGEST_RUN},}}|(?<!\s)\s{{{_LONGEST_RUN},}}"


class Tokenizer:
    """`o200k_base`, `cl100k_base` or `estimate`. Nothing is read before the first use."""

    def __init__(self, name: str) -> None:
        if name != "estimate" and name not in _SHA256:
            raise ThreadbookError(
                f"there is no tokenizer named {name!r}", "Use o200k_base, cl100k_base or estimate."
            )
        self.name = name

    @cached_property
    def _vocabulary(self) -> bytes | None:
        return _read_vocabulary(self.name)

    @property
    def exact(self) -> bool:
        """Whether counts come from the vocabulary, and are no estimates."""
        return self._vocabulary is not None

    def count(self, text: str) -> int:
        """The number of tokens. A run of over 2,000 characters is cut up, which may add one at each cut."""
        if self._vocabulary is None:
            return estimate_tokens(text)
        encoding = _encoding(self.name, self._vocabulary)
        cuts = [0]
        for run in re.finditer(_LONG_RUN, text):
            cuts += range(run.start() + _LONGEST_RUN, run.end(), _LONGEST_RUN)
        pieces = (text[start:end] for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True))
        return sum(len(encoding.encode_ordinary(piece)) for piece in pieces)


def vocabulary_path(name: str) -> Path | None:
    """Where tiktoken keeps that vocabulary, be it there or not. None for `estimate`, or with caching off."""
    if name not in _SHA256:
        return None
    folder = os.environ.get("TIKTOKEN_CACHE_DIR", os.environ.get("DATA_GYM_CACHE_DIR"))
    if folder is None:
        import tempfile

        folder = str(Path(tempfile.gettempdir(), "data-gym-cache"))
    key = hashlib.sha1(_URL.format(name).encode(), usedforsecurity=False).hexdigest()
    return Path(folder, key) if folder else None


def has_vocabulary(name: str) -> bool:
    return _read_vocabulary(name) is not None


def fetch_vocabulary(name: str, timeout: float = 30, url: str | None = None) -> Path:
    """Downloads the vocabulary into tiktoken's cache, unless a sound copy is there."""
    if name not in _SHA256:
        raise ThreadbookError(f"{name!r} has no vocabulary to fetch", "Use o200k_base or cl100k_base.")
    path = vocabulary_path(name)
    if path is None:
        raise ThreadbookError("tiktoken's cache is turned off", "Set TIKTOKEN_CACHE_DIR to a folder.")
    if has_vocabulary(name):
        return path
    url = url or _URL.format(name)
    by_hand = f"Try again, or save {url} as {path}. Until then, token counts are estimates."
    data = _download(url, timeout, by_hand)
    if hashlib.sha256(data).hexdigest() != _SHA256[name]:
        raise ThreadbookError(f"the download is not the {name} vocabulary: its checksum differs", by_hand)
    try:
        _write_atomically(path, data)
    except OSError as error:
        hint = "Set TIKTOKEN_CACHE_DIR to a folder that you can write to."
        raise ThreadbookError(f"could not write {path}: {error.strerror}", hint) from None
    return path


def _download(url: str, timeout: float, hint: str) -> bytes:
    from http.client import HTTPException
    from urllib.request import urlopen

    deadline = time.monotonic() + timeout
    data = bytearray()
    try:
        with urlopen(url, timeout=timeout) as response:
            while len(data) <= _LARGEST_DOWNLOAD and (chunk := response.read1(1 << 16)):
                data += chunk
                if time.monotonic() > deadline:
                    raise TimeoutError("timed out")
    except (OSError, HTTPException, ValueError) as error:
        raise ThreadbookError(f"could not download the vocabulary: {error}", hint) from None
    return bytes(data)


def _write_atomically(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.urandom(8).hex()}.tmp")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _read_vocabulary(name: str) -> bytes | None:
    path = vocabulary_path(name)
    try:
        data = path.read_bytes() if path and path.is_file() else b""
    except OSError:
        return None
    return data if data and hashlib.sha256(data).hexdigest() == _SHA256[name] else None


@cache
def _encoding(name: str, vocabulary: bytes) -> "Encoding":
    from binascii import a2b_base64
    from types import FunctionType

    from tiktoken import Encoding
    from tiktoken_ext import openai_public  # type: ignore[import-untyped]

    fields = vocabulary.split()
    ranks = dict(zip(map(a2b_base64, fields[::2]), map(int, fields[1::2]), strict=True))
    # tiktoken's loader downloads whatever its cache lacks at that moment, with no timeout. So its
    # description of the encoding runs here with a loader that hands over the bytes already checked.
    describe = getattr(openai_public, name)
    scope = {**describe.__globals__, "load_tiktoken_bpe": lambda *_, **__: ranks}
    return Encoding(**FunctionType(describe.__code__, scope)())
