"""Markdown as a tree, from which the page builds elements safely.

A node is a string, or `[tag, detail, *children]`. A block's detail is its line in the file.
"""

import re
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate
from typing import Any

from threadbook.base.markdown.document import Link, with_parsable_comments
from threadbook.base.markdown.links import with_inline_notes_defined
from threadbook.base.markdown.parser import Event, display_events, label_key, split_event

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
WEB = re.compile(r"https?://|mailto:", re.IGNORECASE)
_FIELD = re.compile(r"\s*[*_]*\w[\w ]{0,24}[*_]*[:：]")
Node = list[Any]
FindRecord = Callable[[Link], int | None]  # gives the number of the record that a link leads to


def markdown_tree(body: str, first_line: int, find_record: FindRecord) -> Node:
    """Convert Markdown to a tree."""
    body = with_inline_notes_defined(with_parsable_comments(body.replace("\u00a0", " ")))
    lines = body.split("\n")
    line_ends = list(accumulate(len(line.encode()) + 1 for line in lines))
    stack: list[Node] = [[]]
    too_deep = 0
    events = list(display_events(body))
    footnotes = _number_footnotes(events)
    for event, span in events:
        name, value = split_event(event)
        if name == "Start" and len(stack) > MAX_DEPTH:
            too_deep += 1
        elif name == "Start" and split_event(value)[0] == "FootnoteDefinition":
            stack.append(["footnote", footnotes[label_key(split_event(value)[1])]])
        elif name == "Start":
            stack.append(_start_node(value, bisect_right(line_ends, span["start"]) + first_line, find_record))
        elif name == "End" and too_deep:
            too_deep -= 1
        elif name == "End":
            node = stack.pop()
            if value != "HtmlBlock" or _COMMENT.sub("", "".join(node[2:])).strip():
                stack[-1].append(node)
        elif name == "SoftBreak":
            # Fields such as `Status:` keep their own lines, whereas prose may be wrapped anywhere.
            next_line = bisect_right(line_ends, span["end"])
            _append_child(stack[-1], ["br", 0] if _FIELD.match(lines[next_line]) else "\n")
        elif name in ("HardBreak", "Rule"):
            _append_child(stack[-1], ["hr" if name == "Rule" else "br", 0])
        elif name == "TaskListMarker":
            _append_child(stack[-1], "☑ " if value else "☐ ")
        elif name in ("Code", "InlineMath"):
            _append_child(stack[-1], ["code", 0, value if name == "Code" else f"${value}$"])
        elif name == "DisplayMath":
            _append_child(stack[-1], ["formula", 0, value.strip()])
        elif name == "FootnoteReference":
            _append_child(stack[-1], ["footnote-mark", footnotes[label_key(value)]])
        elif not (name == "InlineHtml" and _COMMENT.fullmatch(value)):
            _append_child(stack[-1], value)
    return sorted(stack[0], key=lambda node: node[1] if node[0] == "footnote" else 0)  # footnotes go last


def _number_footnotes(events: list[Event]) -> dict[str, int]:
    """Number the footnotes in the order in which the text refers to them."""
    named = [split_event(event) for event, _ in events]
    started = [split_event(value) for name, value in named if name == "Start"]
    labels = [value for name, value in (*named, *started) if name.startswith("Footnote")]
    return {key: number for number, key in enumerate(dict.fromkeys(map(label_key, labels)), 1)}


def _append_child(parent: Node, child: str | Node) -> None:
    """Append a child to a node, joining adjacent strings."""
    if isinstance(child, str) and len(parent) > 2 and isinstance(parent[-1], str):
        parent[-1] += child
    else:
        parent.append(child)


def _start_node(value: Any, line: int, find_record: FindRecord) -> Node:
    """Return the empty node for an element that starts at `line`."""
    tag, detail = split_event(value)
    if tag == "Heading":
        return [detail["level"].lower(), line]
    if tag == "List":
        return ["ul", line] if detail is None else ["ol", detail]
    if tag == "Image":
        return ["picture", detail["dest_url"][:200]]
    if tag == "Link":
        target, wiki = detail["dest_url"], isinstance(detail["link_type"], dict)
        target = f"mailto:{target}" if detail["link_type"] == "Email" else target
        if WEB.match(target) and not wiki:
            return ["web", target]
        found = find_record(Link(target, line, wiki))
        return ["absent", target[:200]] if found is None else ["record", [found, target.partition("#")[2]]]
    return [_BLOCKS[tag], line] if tag in _BLOCKS else [_INLINE.get(tag, "span"), 0]
