"""Pointing the links of a text at where their targets lie in the book."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from threadbook.markdown.events import PARSER

# Given a target and whether it is a wiki link: the new target, or None if there is nothing to link to.
Retarget = Callable[[str, bool], str | None]

_DEFINITION = re.compile(r"^ {0,3}\[(?!\^)(?:[^\[\]\\]|\\[\s\S])++\]:[ \t]*\S.*$", re.MULTILINE)
_TAG = rb"<(?:img|a|source)\b"
_ATTRIBUTE = re.compile(rb"""%s(?:(?!%s)[^>])*?\b(?:src|href)=["']([^"']+)""" % (_TAG, _TAG), re.IGNORECASE)
_PICTURE = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|avif|bmp)$", re.IGNORECASE)

_Edit = tuple[int, int, str]


def is_picture(path: str) -> bool:
    return bool(_PICTURE.search(path))


def html_targets(text: str) -> list[str]:
    return [target.decode() for target in _ATTRIBUTE.findall(text.encode())]


def relink(text: str, whole: str, retarget: Retarget) -> str:
    """`whole` is the file that `text` was cut from, where its `[label]: target` lines may stand."""
    if "[" not in text and "<" not in text:
        return text
    data = text.encode()
    pieces, copied = [], 0
    for start, end, new in sorted(_edits(f"{text}\n\n{_definitions(whole)}", data, retarget)):
        pieces += [data[copied:start], new.encode()]
        copied = max(copied, end)
    return b"".join([*pieces, data[copied:]]).decode()


@lru_cache(maxsize=1)  # a file is cut into many pieces
def _definitions(whole: str) -> str:
    return "\n".join(_DEFINITION.findall(whole))


def _edits(text: str, data: bytes, retarget: Retarget) -> Iterator[_Edit]:
    events: Any = PARSER.events_with_range(text)
    label_end = 0
    unclosed = []
    for event, span in events:
        start, end = span["start"], span["end"]
        name, value = next(iter(event.items())) if isinstance(event, dict) else (event, None)
        if start >= len(data):
            break
        if name == "Start" and isinstance(value, dict) and (link := value.get("Link") or value.get("Image")):
            unclosed.append(link)
            label_end = data.find(b"[", start, end) + 1
            continue
        if name == "End" and value in ("Link", "Image"):
            link = unclosed.pop()
            if isinstance(link["link_type"], dict):
                yield from _wiki(data, start, end, link["dest_url"], retarget)
            elif link["link_type"] not in ("Autolink", "Email"):
                end += 2 * (link["link_type"] == "Collapsed" and data[end : end + 2] == b"[]")
                yield from _plain(data, (start, data.find(b"]", label_end), end), link, retarget)
        elif name in ("Html", "InlineHtml"):
            for match in _ATTRIBUTE.finditer(data, start, end):
                if new := retarget(match[1].decode(), False):
                    yield *match.span(1), new
        label_end = end


def _plain(data: bytes, edges: tuple[int, int, int], link: Any, retarget: Retarget) -> Iterator[_Edit]:
    """Only the two ends change, since a picture may stand between them."""
    start, label_end, end = edges
    target = link["dest_url"]
    new = retarget(target, False)
    title = ' "{}"'.format(link["title"].replace('"', '\\"')) if link["title"] else ""
    if new is None:
        yield start, data.index(b"[", start) + 1, ""
        yield label_end, end, f" (`{target}`{title})"
    elif new != target or link["link_type"] != "Inline":
        yield label_end, end, f"](<{new}>{title})" if re.search(r"[ ()]", new) else f"]({new}{title})"


def _wiki(data: bytes, start: int, end: int, target: str, retarget: Retarget) -> Iterator[_Edit]:
    start = data.index(b"[[", start)
    end = max(end, data.index(b"]]", start) + 2)
    written = data[start:end].decode()
    target = target.rstrip("\\")  # in a table, the bar before the label is escaped
    if data[end : end + 1] == b"(" or target != target.strip():
        return  # a citation, `[[1]](url)`, or a shell's test
    new = retarget(target, True)
    if new is None:
        yield start, end, "\\[\\[" + written[2:]
    elif new != target:
        label = written[2:-2].rpartition("|")[2] if not is_picture(new) else target
        embeds_text = data[start - 1 : start] == b"!" and not is_picture(new)
        yield start - embeds_text, end, f"[{label}]({new})"
