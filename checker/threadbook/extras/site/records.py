"""The page's records, with their Markdown as a tree from which the page builds elements safely.

A node is a string, or `[tag, detail, *children]`. A block's detail is its line in the file.
"""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import Any

from threadbook.base.errors import Unreadable
from threadbook.base.markdown.document import Link, with_parsable_comments
from threadbook.base.markdown.parser import Event, display_events, label_key, split_event
from threadbook.book.links import Links
from threadbook.book.records import flattened
from threadbook.ledger.chains import Chains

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

MAX_RECORD_CHARACTERS = 1_000_000  # characters
MAX_TOTAL_CHARACTERS = 20_000_000


def records(links: Links) -> list[dict[str, Any]]:
    """Return every record as data for the page.

    If they do not all fit, superseded entries lose their text first, then those with the earliest names.
    """
    book, chains = links.book, Chains(links)
    paths = [path for path, kind in book.kinds.items() if kind.holds_record(path)]
    rank = {
        name: order for order, name in enumerate(("state", "person", "thread", "draft", "entry", "place"))
    }
    paths.sort(key=lambda path: min(chains.ancestors(path)))  # a revision stays beside its original
    paths.sort(key=lambda path: (rank.get(book.kinds[path].lineage[-1], len(rank)), book.kinds[path].name))
    numbers = {path: number for number, path in enumerate(paths)}

    def find_record(source: str, link: Link) -> int | None:
        return numbers.get(links.resolve(source, link) or "")

    rows: dict[str, dict[str, Any]] = {}
    remaining = MAX_TOTAL_CHARACTERS
    by_priority = sorted(
        paths, key=lambda path: (not chains.is_superseded(path), not book.kinds[path].is_a("entry"))
    )
    for path in reversed(by_priority):
        kind = book.kinds[path]
        title = path.rpartition("/")[2] if kind.is_a("bootstrap") else links.title(path)
        row = rows[path] = {"path": path, "title": title, "kind": kind.name}
        try:
            document = book.record(path).document
        except Unreadable as error:
            row["note"] = f"This file cannot be shown: {error.message}. {error.hint}"
            continue
        body = "\n".join(document.lines[document.body_line - 1 :]).replace("\u00a0", " ")
        if len(body) > MAX_RECORD_CHARACTERS:
            body = body[:MAX_RECORD_CHARACTERS]
            row |= {
                "cut": True,
                "note": f"Only the first {MAX_RECORD_CHARACTERS:,} characters are on this page.",
            }
        if len(body) > remaining:
            row |= {"cut": True, "note": "The page is full, so this text is left out. Open the file itself."}
            continue
        remaining -= len(body)
        row["body"] = _markdown_tree(body, document.body_line, partial(find_record, path))
        if isinstance(front := document.front.value, dict):
            row["fields"] = [[str(name), ", ".join(flattened(value))] for name, value in front.items()]
        if later := [numbers[newer] for newer in chains.superseded_by.get(path, ()) if newer in numbers]:
            row["later"] = later
        if not chains.in_force(path):
            row["force"] = chains.force(path)
            row["instead"] = [
                numbers[replacement]
                for replacement in chains.in_force_instead(path)
                if replacement in numbers
            ]
    return [rows[path] for path in paths]


def _markdown_tree(body: str, first_line: int, find_record: Callable[[Link], int | None]) -> Node:
    """Convert Markdown to a tree. `find_record` gives the number of the record that a link leads to."""
    body = with_parsable_comments(body)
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


def _start_node(value: Any, line: int, find_record: Callable[[Link], int | None]) -> Node:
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
        if _WEB.match(target) and not wiki:
            return ["web", target]
        found = find_record(Link(target, line, wiki))
        return ["absent", target[:200]] if found is None else ["record", [found, target.partition("#")[2]]]
    return [_BLOCKS[tag], line] if tag in _BLOCKS else [_INLINE.get(tag, "span"), 0]
