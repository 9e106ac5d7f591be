"""The records, with as much of their text as a page can carry."""

from functools import partial
from typing import Any

from threadbook.base.errors import Unreadable
from threadbook.base.markdown.document import Link
from threadbook.book.links import Links
from threadbook.book.outline import flattened
from threadbook.extras.site.prose import tree_of
from threadbook.ledger.chains import Chains

MOST_OF_ONE = 1_000_000  # characters
MOST_OF_ALL = 20_000_000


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
