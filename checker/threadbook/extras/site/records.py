"""The records, with their Markdown as a tree that the page can build safely.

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
from threadbook.base.markdown.parser import Event, display_events, label_key, name_of
from threadbook.book.links import Links
from threadbook.book.outline import flattened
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

MOST_OF_ONE = 1_000_000  # characters
MOST_OF_ALL = 20_000_000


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


def records(links: Links) -> list[dict[str, Any]]:
    """When room runs out, superseded entries lose their text first, then those with the earliest names."""
    book, chains = links.book, Chains(links)
    paths = [path for path, kind in book.kinds.items() if kind.holds_record(path)]
    rank = {name: n for n, name in enumerate(("state", "person", "thread", "draft", "entry", "place"))}
    paths.sort(key=lambda it: min(chains.ancestors(it)))  # a revision stays beside its original
    paths.sort(key=lambda it: (rank.get(book.kinds[it].lineage[-1], len(rank)), book.kinds[it].name))
    numbers = {path: number for number, path in enumerate(paths)}

    def find(source: str, link: Link) -> int | None:
        return numbers.get(links.resolve(source, link) or "")

    rows: dict[str, dict[str, Any]] = {}
    room = MOST_OF_ALL
    by_need = sorted(paths, key=lambda it: (not chains.is_superseded(it), not book.kinds[it].is_a("entry")))
    for path in reversed(by_need):
        kind = book.kinds[path]
        title = path.rpartition("/")[2] if kind.is_a("bootstrap") else links.title(path)
        row = rows[path] = {"path": path, "title": title, "kind": kind.name}
        try:
            document = book.record(path).document
        except Unreadable as error:
            row["note"] = f"This file cannot be shown: {error.message}. {error.hint}"
            continue
        body = "\n".join(document.lines[document.body_line - 1 :]).replace("\u00a0", " ")
        if len(body) > MOST_OF_ONE:
            body = body[:MOST_OF_ONE]
            row |= {"cut": True, "note": f"Only the first {MOST_OF_ONE:,} characters are on this page."}
        if len(body) > room:
            row |= {"cut": True, "note": "The page is full, so this text is left out. Open the file itself."}
            continue
        room -= len(body)
        row["body"] = tree_of(body, document.body_line, partial(find, path))
        if isinstance(front := document.front.value, dict):
            row["fields"] = [[str(name), ", ".join(flattened(value))] for name, value in front.items()]
        if later := [numbers[it] for it in chains.later.get(path, ()) if it in numbers]:
            row["later"] = later
        if not chains.in_force(path):
            row["force"] = chains.force(path)
            row["instead"] = [numbers[it] for it in chains.instead(path) if it in numbers]
    return [rows[path] for path in paths]
