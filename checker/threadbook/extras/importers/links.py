"""Pointing the links of a text at where their targets lie in the book."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from threadbook.base.errors import Unreadable
from threadbook.base.markdown.links import WrittenLink, links_in, replaced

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
    try:
        links = links_in(f"{text}\n\n{_definitions(whole)}")
    except Unreadable:  # past the parser's limits, which the check of the imported file reports
        return text
    return replaced(
        text,
        (edit for link in links if link.whole.start < len(text) for edit in _edits(text, link, retarget)),
    )


@lru_cache(maxsize=1)  # a file is cut into many pieces
def _definitions(whole: str) -> str:
    return "\n".join(_DEFINITION.findall(whole))


def _edits(text: str, link: WrittenLink, retarget: Retarget) -> Iterator[_Edit]:
    if link.form == "wiki":
        yield from _wiki(text, link, retarget)
    elif link.form in ("inline", "reference"):
        yield from _plain(link, retarget)
    elif link.form == "html" and (new := retarget(link.target, False)):
        yield link.address.start, link.address.stop, new


def _plain(link: WrittenLink, retarget: Retarget) -> Iterator[_Edit]:
    """Only the two ends change, since a picture may stand between them."""
    new = retarget(link.target, False)
    title = ' "{}"'.format(link.title.replace('"', '\\"')) if link.title else ""
    if new is None:
        yield link.whole.start, link.label.start, ""
        yield link.label.stop, link.whole.stop, f" (`{link.target}`{title})"
    elif new != link.target or link.form != "inline":
        address = f"<{new}>" if re.search(r"[ ()]", new) else new
        yield link.label.stop, link.whole.stop, f"]({address}{title})"


def _wiki(text: str, link: WrittenLink, retarget: Retarget) -> Iterator[_Edit]:
    start, end, target = link.address.start - 2, link.whole.stop, link.target
    if text.startswith("(", end) or target != target.strip():
        return  # a citation, `[[1]](url)`, or a shell's test
    new = retarget(target, True)
    if new is None:
        yield start, start + 2, "\\[\\["
    elif new != target:
        label = target if is_picture(new) else text[link.label.start : link.label.stop]
        embeds_text = text[start - 1 : start] == "!" and not is_picture(new)
        yield start - embeds_text, end, f"[{label}]({new})"
