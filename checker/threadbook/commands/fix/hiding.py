"""Searching one file for what is to be redacted, and putting in markers that change no other byte."""

import re
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from threadbook.base.errors import Unreadable
from threadbook.base.text import encoding_of, is_binary
from threadbook.commands.write.streams import Stream, gathered, opening
from threadbook.git.lfs import pointer_in
from threadbook.scan.containers import read_texts
from threadbook.scan.hits import Hit
from threadbook.scan.mask import replace_hits
from threadbook.scan.windows import windows

NOT_TEXT = "it is not text, and a marker would break it"
EDIT_ELSEWHERE = "Take it out with the program that made the file, and waive the change if it is committed."


def with_markers(file: Stream, hits: Sequence[Hit]) -> bytes:
    """The hits lie in the canonical text, and the file keeps its own encoding and line ends."""
    if is_binary(opening(file)):
        raise Unreadable(NOT_TEXT, EDIT_ELSEWHERE)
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


@dataclass
class Search:
    """What one file holds."""

    hits: list[Hit] = field(default_factory=list)  # in its own bytes
    inside: list[str] = field(default_factory=list)  # the names of the packed files that have a hit
    unsearched: list[str] = field(default_factory=list)  # such as "is a PDF"
    is_text: bool = True


def search(file: Stream, find: Callable[[bytes], list[Hit]]) -> Search:
    """Looks inside archives, office documents and encoded mail too."""
    result = Search()
    has_parts = False

    def visit(name: str, chunks: Iterable[bytes]) -> None:
        nonlocal has_parts
        has_parts = has_parts or bool(name)
        for window in windows(chunks):
            hits = window.own_hits(find)
            if not name:
                result.is_text = not window.binary
                result.hits += [hit for hit in hits if not (window.binary and hit.allowed)]
            elif name not in result.inside and any(not hit.allowed for hit in hits):
                result.inside.append(name)

    for name, reason in read_texts(file(), visit):
        result.unsearched.append(f"holds {name}, which {reason}" if name else reason)
        result.is_text = result.is_text and (bool(name) or has_parts)
    if pointer_in(opening(file)):
        result.unsearched.append("is in Git LFS, and not fetched")
        result.hits.clear()
    elif not (result.is_text or has_parts or result.unsearched):
        result.unsearched.append("is not text")
    return result
