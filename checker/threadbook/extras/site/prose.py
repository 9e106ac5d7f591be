"""Markdown as a tree that the page builds with DOM calls, so that no text is ever parsed as HTML.

A node is a string, or `[tag, detail, *children]`. A block's detail is its line in the file.
"""

import re
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate
from typing import Any

from threadbook.base.markdown.document import Link, with_parsable_comments
from threadbook.base.markdown.parser import Event, display_events, label_key, name_of

MAX_DEPTH = 32

_BLOCKS = {
    "Paragraph": "p",
    "Item": "li",
    "BlockQuote": "blockquote",
    "CodeBlock": "pre",
    "HtmlBlock": "pre",
    "Table": "table",
    "TableHead": "thead",
    "TableRow": "tr",
}
_INLINE = {"Emphasis": "em", "Strong": "strong", "Strikethrough": "del", "TableCell": "td"}
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_WEB = re.compile(r"https?://|mailto:", re.IGNORECASE)
_FIELD = re.compile(r"\s*[*_]*\w[\w ]{0,24}[*_]*[:：]")

Node = list[Any]


def tree_of(body: str, first_line: int, find: Callable[[Link], int | None]) -> Node:
    """`find` gives the number of the record that a link leads to."""
    body = with_parsable_comments(body)
    lines = body.split("\n")
    starts = list(accumulate(len(line.encode()) + 1 for line in lines))
    stack: list[Node] = [[]]
    too_deep = 0
    events = list(display_events(body))
    footnotes = _footnotes(events)
    for event, span in events:
        name, value = name_of(event)
        if name == "Start" and len(stack) > MAX_DEPTH:
            too_deep += 1
        elif name == "Start" and name_of(value)[0] == "FootnoteDefinition":
            stack.append(["footnote", footnotes[label_key(name_of(value)[1])]])
        elif name == "Start":
            stack.append(_opened(value, bisect_right(starts, span["start"]) + first_line, find))
        elif name == "End" and too_deep:
            too_deep -= 1
        elif name == "End":
            node = stack.pop()
            if value != "HtmlBlock" or _COMMENT.sub("", "".join(node[2:])).strip():
                stack[-1].append(node)
        elif name == "SoftBreak":
            # Fields such as `Status:` stand on lines of their own, and prose may be wrapped anywhere.
            following = bisect_right(starts, span["end"])
            _add(stack[-1], ["br", 0] if _FIELD.match(lines[following]) else "\n")
        elif name in ("HardBreak", "Rule"):
            _add(stack[-1], ["hr" if name == "Rule" else "br", 0])
        elif name == "TaskListMarker":
            _add(stack[-1], "☑ " if value else "☐ ")
        elif name in ("Code", "InlineMath"):
            _add(stack[-1], ["code", 0, value if name == "Code" else f"${value}$"])
        elif name == "DisplayMath":
            _add(stack[-1], ["formula", 0, value.strip()])
        elif name == "FootnoteReference":
            _add(stack[-1], ["footnote-mark", footnotes[label_key(value)]])
        elif not (name == "InlineHtml" and _COMMENT.fullmatch(value)):
            _add(stack[-1], value)
    return sorted(stack[0], key=lambda node: node[1] if node[0] == "footnote" else 0)  # footnotes go last


def _footnotes(events: list[Event]) -> dict[str, int]:
    """Each footnote's number, in the order in which the text refers to them."""
    named = [name_of(event) for event, _ in events]
    started = [name_of(value) for name, value in named if name == "Start"]
    labels = [value for name, value in (*named, *started) if name.startswith("Footnote")]
    return {key: number for number, key in enumerate(dict.fromkeys(map(label_key, labels)), 1)}


def _add(parent: Node, child: str | Node) -> None:
    if isinstance(child, str) and len(parent) > 2 and isinstance(parent[-1], str):
        parent[-1] += child
    else:
        parent.append(child)


def _opened(value: Any, line: int, find: Callable[[Link], int | None]) -> Node:
    tag, detail = name_of(value)
    if tag == "Heading":
        return [detail["level"].lower(), line]
    if tag == "List":
        return ["ul", line] if detail is None else ["ol", detail]
    if tag == "Image":
        return ["picture", detail["dest_url"][:200]]
    if tag == "Link":
        target, wiki = detail["dest_url"], isinstance(detail["link_type"], dict)
        target = f"mailto:{target}" if detail["link_type"] == "Email" else target
        if _WEB.match(target) and not wiki:
            return ["web", target]
        found = find(Link(target, line, wiki))
        return ["absent", target[:200]] if found is None else ["record", [found, target.partition("#")[2]]]
    return [_BLOCKS[tag], line] if tag in _BLOCKS else [_INLINE.get(tag, "span"), 0]
