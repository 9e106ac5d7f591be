"""Putting markers into one file's bytes, and changing no other byte."""

import json
import re
import unicodedata
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace

from threadbook.book.appending import MARKER
from threadbook.book.snapshot import to_bytes, to_text
from threadbook.errors import Unreadable
from threadbook.scan.hits import Hit
from threadbook.scan.mask import replace_hits
from threadbook.scan.windows import windows
from threadbook.text import encoding_of, is_binary
from threadbook.write.streams import Stream, gathered, opening

_LETTER = "[0-9A-Za-z\u00c0-\u024f\u0300-\u052f]"  # of the scripts that put spaces between words


def with_markers(file: Stream, hits: Sequence[Hit]) -> bytes:
    """The hits lie in the canonical text, and the file keeps its own encoding and line ends."""
    if is_binary(opening(file)):
        hint = "Take it out with the program that made the file, and waive the change if it is committed."
        raise Unreadable("it is not text, and a marker would break it", hint)
    mark, encoding = encoding_of(opening(file))
    body = gathered(file())[len(mark) :]
    try:
        body = body if encoding == "utf-8" else body.decode(encoding).encode()
    except UnicodeError:
        raise Unreadable(f"it is not valid {encoding}", "Save it as UTF-8 first.") from None
    folded = array("q", (match.start() - i for i, match in enumerate(re.finditer(rb"\r\n", body))))
    moved = [
        replace(it, start=it.start + bisect_left(folded, it.start), end=it.end + bisect_left(folded, it.end))
        for it in hits
    ]
    body = replace_hits(body, moved, lambda hit: f"[REDACTED:{hit.kind}]".encode())
    return mark + (body if encoding == "utf-8" else body.decode().encode(encoding))


def find_words(file: Stream, words: str, kind: str) -> Iterator[Hit]:
    """Where the words stand, in either Unicode form or as JSON escapes them.

    A match in another letter case or inside a longer word may be something else, and is `allowed`.
    """
    forms = {words, *(unicodedata.normalize(form, words) for form in ("NFC", "NFD"))}
    forms |= {json.dumps(it, ensure_ascii=escaped)[1:-1] for it in forms for escaped in (True, False)}
    for window in windows(file()):
        # An attachment is slow to read as text, and only an exact match in it is worth a word.
        if not window.binary or any(to_bytes(form) in window.data for form in forms):
            yield from window.own_hits(lambda data: list(_matches(data, forms, kind)))


def _matches(data: bytes, forms: set[str], kind: str) -> Iterator[Hit]:
    choices = "|".join(map(re.escape, sorted(forms, key=lambda it: (-len(it), it))))
    text, line, counted, offset = to_text(data), 1, 0, 0
    for match in re.finditer(f"{MARKER.pattern.decode()}|({choices})", text, re.IGNORECASE):
        if not match[1]:
            continue
        start, end = match.span()
        line, offset = line + text.count("\n", counted, start), offset + len(to_bytes(text[counted:start]))
        counted = start
        before = re.sub(r"\\[nrt]$", " ", text[max(start - 2, 0) : start])[-1:]
        edges = (before + text[start], text[end - 1 : end + 1])
        doubtful = match[1] not in forms or any(re.fullmatch(_LETTER * 2, edge) for edge in edges)
        yield Hit(kind, "the text", line, offset, offset + len(to_bytes(match[1])), "", doubtful)
