"""The page's records: their order, their fields, their text and the notes on stale references."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from threadbook.base.errors import Unreadable
from threadbook.base.markdown.document import Link
from threadbook.book.links import Links
from threadbook.book.records import flattened
from threadbook.book.versions import current_versions
from threadbook.extras.site.markdown import WEB, FindRecord, Node, markdown_tree
from threadbook.ledger.chains import Chains, natural_key
from threadbook.ledger.drift import StaleReference
from threadbook.ledger.order import Order
from threadbook.ledger.people import People

_FIRST_KINDS = ("state", "person", "thread", "draft", "entry", "place")
_OWN_FIELDS = {"title", "alias", "aliases", "status", "tags", "date"}  # their values name no other record
_PLACEHOLDER = re.compile(r"(\ufdd0\d+\ufdd0)")  # Unicode reserves this character for a program's own use


MAX_RECORD_CHARACTERS = 1_000_000
MAX_TOTAL_CHARACTERS = 20_000_000


def records(links: Links, order: Order, stale: Mapping[str, list[StaleReference]]) -> list[dict[str, Any]]:
    """Return every record as data for the page.

    If they do not all fit, superseded entries lose their text first, then those that are listed first.
    """
    book, chains, people = links.book, order.chains, People(links.book)
    paths = in_listed_order(links, order)
    numbers = {path: number for number, path in enumerate(paths)}

    def find_record(source: str, link: Link) -> int | None:
        return numbers.get(links.resolve(source, link) or "")

    def find_named(source: str, key: str, name: str) -> int | None:
        """Return the record that a plain value in front matter names, as in `pov: Mira`."""
        if key == "supersedes":
            return numbers.get(chains.target(source, Link(name, 0, True)) or "")
        found = [] if key in _OWN_FIELDS else links.named(name, source) or people.named(name)
        return numbers.get(found[0]) if len(found) == 1 and found[0] != source else None

    def numbered(others: Iterable[str]) -> list[int]:
        return [numbers[other] for other in others if other in numbers]

    rows: dict[str, dict[str, Any]] = {}
    remaining = MAX_TOTAL_CHARACTERS
    by_priority = sorted(
        paths, key=lambda path: (not chains.is_superseded(path), not book.kinds[path].is_a("entry"))
    )
    for path in reversed(by_priority):
        kind = book.kinds[path]
        title = path.rpartition("/")[2] if kind.is_a("bootstrap") else links.title(path)
        row = rows[path] = {"path": path, "title": title, "kind": kind.name}
        if kind.is_a("entry") and (status := book.outline(path).status):
            row["status"] = status
        if later := numbered(chains.superseded_by.get(path, ())):
            row["later"] = later
        if earlier := numbered(replaced_entries(chains, path)):
            row["earlier"] = earlier
        if not chains.in_force(path):
            row |= {"force": chains.force(path), "instead": numbered(chains.in_force_instead(path))}
        try:
            document = book.record(path).document
        except Unreadable as error:
            row["note"] = f"This file cannot be shown: {error.message}. {error.hint}"
            continue
        lines, notes = _with_placeholders(document.lines, stale.get(path, []))
        body = "\n".join(lines[document.body_line - 1 :])
        row |= body_data(body, document.body_line, partial(find_record, path), remaining)
        if "body" not in row:
            continue
        remaining -= min(len(body), MAX_RECORD_CHARACTERS)
        if notes:
            row["body"] = [_with_notes(node, notes) for node in row["body"]]
        if isinstance(front := document.front.value, dict):
            row["fields"] = [
                _field_node(
                    str(name),
                    value,
                    partial(find_record, path),
                    partial(find_named, path, kind.key(str(name))),
                )
                for name, value in front.items()
            ]
            for found in stale.get(path, []):
                if found.reference.line < document.body_line:
                    _add_note_to_fields(row["fields"], found)
    return [rows[path] for path in paths]


def in_listed_order(links: Links, order: Order) -> list[str]:
    """Return the records by kind: entries and drafts in the order of reading, and others by title.

    An entry that is not in force follows the one that is in force instead.
    """
    book, versions = links.book, current_versions(links.book)
    positions = {
        path: position
        for kind in dict.fromkeys(book.records.values())
        if kind.is_a("entry") or kind.is_a("draft")
        for position, path in enumerate(order.reading_order(kind.name))
        if book.kinds[path] is kind
    }

    def sort_key(path: str) -> tuple[int, str, float, bool, list[str]]:
        kind = book.kinds[versions.get(path, path)]
        rank = _FIRST_KINDS.index(kind.lineage[-1]) if kind.lineage[-1] in _FIRST_KINDS else len(_FIRST_KINDS)
        current = path if order.chains.in_force(path) else next(iter(order.chains.in_force_instead(path)), "")
        name = path if kind.is_a("log") else links.title(path).casefold()
        return rank, kind.name, positions.get(current, math.inf), path != current, natural_key(name)

    return sorted(book.records, key=sort_key)


def replaced_entries(chains: Chains, path: str) -> list[str]:
    """Return the entries that `path` replaces."""
    return [old for old in chains.supersedes.get(path, ()) if path in chains.superseded_by.get(old, ())]


def body_data(body: str, first_line: int, find_record: FindRecord, room: int) -> dict[str, Any]:
    """Return a record's `body` for the page, with a `note` if it is `cut`. `room` is in characters."""
    shown = body[:MAX_RECORD_CHARACTERS]
    if len(shown) > room:
        return {"cut": True, "note": "The page is full, so this text is left out. Open the file itself."}
    data: dict[str, Any] = {"body": markdown_tree(shown, first_line, find_record)}
    if shown != body:
        data |= {
            "cut": True,
            "note": f"Only the first {MAX_RECORD_CHARACTERS:,} characters are on this page.",
        }
    return data


def _field_node(
    name: str, value: Any, find_record: FindRecord, find_named: Callable[[str], int | None]
) -> Node:
    """Return a field of the front matter, in which links, web addresses and records' names are links."""
    node: Node = ["field", name]
    for text in flattened(value):
        if len(node) > 2:
            node.append(", ")
        blocks = markdown_tree(text, 0, find_record) if "[" in text or "<" in text else []
        if len(blocks) == 1 and blocks[0][0] == "p":
            node += blocks[0][2:]
            continue
        for part in [text] if find_named(text) is not None else re.split(r"(, +)", text):
            if WEB.match(part) and " " not in part:
                node.append(["web", part, part])
            elif (number := find_named(part)) is not None:
                node.append(["record", [number, ""], part])
            else:
                node.append(part)
    return node


def _with_placeholders(lines: list[str], stale: list[StaleReference]) -> tuple[list[str], dict[str, str]]:
    """Put a placeholder after each stale reference, and return the lines with the note for each placeholder.

    The note itself is added after parsing, since a path such as `__init__.py` would be read as Markdown.
    """
    lines = list(lines)
    notes: dict[str, str] = {}
    for found in sorted(stale, key=lambda found: -found.reference.mark_column):
        index, column = found.reference.line - 1, found.reference.mark_column
        placeholder = f"\ufdd0{len(notes)}\ufdd0"
        lines[index] = lines[index][:column] + placeholder + lines[index][column:]
        notes[placeholder] = found.note
    return lines, notes


def _with_notes(node: Node, notes: dict[str, str]) -> Node:
    """Return the node with each placeholder in its text replaced by a note."""
    result = node[:2]
    for child in node[2:]:
        if isinstance(child, str):
            parts = filter(None, _PLACEHOLDER.split(child))
            result += (["stale", 0, notes[part]] if part in notes else part for part in parts)
        else:
            result.append(_with_notes(child, notes))
    return result


def _add_note_to_fields(fields: list[Node], stale: StaleReference) -> None:
    """Add the note for a stale reference in front matter, after each value that has the reference."""
    note = ["stale", 0, stale.note]
    for field in fields:
        for index in reversed(range(2, len(field))):
            is_new = field[index][0] != "stale" and field[index + 1 : index + 2] != [note]
            if is_new and stale.reference.text in str(field[index]):
                field.insert(index + 1, note)
