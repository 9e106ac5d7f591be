"""Counting tokens: with tiktoken if its vocabulary is installed, and otherwise by a cautious estimate."""

import hashlib
import math
import os
import re
import time
from binascii import a2b_base64
from collections import Counter
from functools import cache, cached_property, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError
from threadbook.base.files import replace_file
from threadbook.scan.values import rare_pairs

if TYPE_CHECKING:
    from tiktoken import Encoding

# Both vocabularies cut text at about these places before they merge its bytes.
_PIECE = r" ?(?:[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[!-/:-@\[-`{-~]+\n*|[^\x00-\x7f]+)|[0-9]{1,3}|\n+| +(?= )|[\s\S]"
# The last code point of a block, and the tokens that a character of it takes in cl100k_base, the
# costlier vocabulary. In any other block, each byte is a token.
_BLOCKS = (
    (0xFF, 1.2),  # Latin-1
    (0x17F, 1.6),  # Latin Extended-A
    (0x3AB, None),
    (0x3CE, 1.2),  # small Greek letters
    (0x40F, None),
    (0x42F, 1.2),  # capital Russian letters
    (0x44F, 0.65),  # small Russian letters
    (0x5CF, None),
    (0x6FF, 1.3),  # Hebrew, Arabic
    (0x8FF, None),
    (0xE7F, 2.0),  # the scripts of India, Thai
    (0x1FFF, None),
    (0x2026, 1.2),  # dashes, quotes
    (0x2FFF, None),
    (0x30FF, 1.1),  # CJK punctuation, kana
    (0x4DFF, None),
    (0x9FFF, 1.7),  # Han
    (0xABFF, None),
    (0xD7AF, 1.6),  # Hangul
    (0x1F2FF, None),
    (0x1FAFF, 3.0),  # emoji
)

_SHA256 = {
    "o200k_base": "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d",
    "cl100k_base": "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7",
}
_CAPITAL = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_SMALL = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_BEFORE_WORD = r"[^\r\n\p{L}\p{N}]?"
_CONTRACTION = "'(?i:s|t|re|ve|m|ll|d)"
# Where each encoding cuts text. tiktoken hands this out only through a loader that may download.
_CUTS = {
    "o200k_base": rf"{_BEFORE_WORD}{_CAPITAL}*{_SMALL}+(?:{_CONTRACTION})?"
    rf"|{_BEFORE_WORD}{_CAPITAL}+{_SMALL}*(?:{_CONTRACTION})?"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    "cl100k_base": rf"{_CONTRACTION}|{_BEFORE_WORD}\p{{L}}+"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s++$|\s*[\r\n]|\s+(?!\S)|\s",
}
_URL = "https://openaipublic.blob.core.windows.net/encodings/{}.tiktoken"
_LARGEST_DOWNLOAD = 16 << 20
# tiktoken's time grows with the square of a run's length, and a long enough run overflows its stack.
_LONGEST_RUN = 2000
_LONG_RUN = rf"(?<!\S)\S{{{_LONGEST_RUN},}}|(?<!\s)\s{{{_LONGEST_RUN},}}"


def estimate_tokens(text: str) -> int:
    """Return a count that is rarely under that of either vocabulary, and never above the number of bytes."""
    total = math.fsum(_cost(piece) * times for piece, times in Counter(re.findall(_PIECE, text)).items())
    return min(math.ceil(total), len(text.encode(errors="replace")))


@lru_cache(maxsize=16384)
def _cost(piece: str) -> float:
    body = piece.removeprefix(" ") or piece
    if not body.isascii():
        return sum(map(_character_cost, body)) + 0.4 * (len(piece) - len(body))
    if body.isalpha():
        # A word costs more the longer it is, and the less it looks like English.
        length = len(body) * (0.3 if body.isupper() else 0.17)
        return max(1, 0.35 + length) + 0.7 * rare_pairs(body.encode()) + 0.2 * max(0, len(body) - 12)
    if body.isdigit():
        return 1
    if body.isspace():
        return 1 + len(body) // 16
    signs = body.rstrip("\n")
    blank_lines = (len(body) - len(signs)) // 8
    return blank_lines + (1 + len(signs) // 3 if len(set(signs)) == 1 else 0.2 + 0.6 * len(signs))


@lru_cache(maxsize=8192)
def _character_cost(character: str) -> float:
    cost = next((cost for last, cost in _BLOCKS if ord(character) <= last), None)
    return cost or len(character.encode(errors="surrogatepass"))


class Tokenizer:
    """Counts tokens by `o200k_base`, `cl100k_base` or `estimate`. Nothing is read before the first use."""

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

    @cached_property
    def version(self) -> tuple[object, ...]:
        """Values that change whenever the counts may. Unlike `exact`, this does not read the vocabulary."""
        path = vocabulary_path(self.name)
        if not (path and os.access(path, os.R_OK)):
            return ()
        status = path.stat()
        return self.name, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def count(self, text: str) -> int:
        """Return the number of tokens. A very long word is cut up, which may add a token at each cut."""
        if self._vocabulary is None:
            return estimate_tokens(text)
        encoding = _encoding(self.name, self._vocabulary)
        cuts = [0]
        for run in re.finditer(_LONG_RUN, text):
            cuts += range(run.start() + _LONGEST_RUN, run.end(), _LONGEST_RUN)
        pieces = (text[start:end] for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True))
        return sum(len(encoding.encode_ordinary(piece)) for piece in pieces)


def vocabulary_path(name: str) -> Path | None:
    """Return where tiktoken would cache a vocabulary. That is None for `estimate`, or with no cache."""
    if name not in _SHA256:
        return None
    folder = os.environ.get("TIKTOKEN_CACHE_DIR", os.environ.get("DATA_GYM_CACHE_DIR"))
    if folder is None:
        import tempfile  # slow to import

        folder = str(Path(tempfile.gettempdir(), "data-gym-cache"))
    key = hashlib.sha1(_URL.format(name).encode(), usedforsecurity=False).hexdigest()
    return Path(folder, key) if folder else None


def can_count_exactly() -> bool:
    """Return whether tiktoken is installed. It has no wheel for Windows on Arm."""
    return find_spec("tiktoken") is not None


def has_vocabulary(name: str) -> bool:
    return _read_vocabulary(name) is not None


def fetch_vocabulary(name: str, timeout: float = 30, url: str | None = None) -> Path:
    """Download the vocabulary into tiktoken's cache, unless a valid copy is there, and return its path."""
    if name not in _SHA256:
        raise ThreadbookError(f"{name!r} has no vocabulary to fetch", "Use o200k_base or cl100k_base.")
    if not can_count_exactly():
        hint = "Token counts stay estimates. For exact ones on Windows on Arm, use an x64 build of Python."
        raise ThreadbookError("tiktoken is not installed", hint)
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
        replace_file(path, data)
    except ThreadbookError as error:
        hint = "Set TIKTOKEN_CACHE_DIR to a folder that you can write to."
        raise ThreadbookError(error.message, hint) from None
    return path


@progress.step("Downloading the vocabulary")
def _download(url: str, timeout: float, hint: str) -> bytes:
    # These are slow to import, and only this download needs them.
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


def _read_vocabulary(name: str) -> bytes | None:
    path = vocabulary_path(name)
    try:
        data = path.read_bytes() if path and path.is_file() and can_count_exactly() else b""
    except OSError:
        return None
    return data if data and hashlib.sha256(data).hexdigest() == _SHA256[name] else None


@cache
def _encoding(name: str, vocabulary: bytes) -> "Encoding":
    # tiktoken is slow to import, and an estimate does not need it.
    from tiktoken import Encoding

    fields = vocabulary.split()
    ranks = dict(zip(map(a2b_base64, fields[::2]), map(int, fields[1::2]), strict=True))
    return Encoding(name, pat_str=_CUTS[name], mergeable_ranks=ranks, special_tokens={})
