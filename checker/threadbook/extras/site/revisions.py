"""The entries of each kind in their order, and what each supersedes."""

from typing import Any

from threadbook.book.links import Links
from threadbook.extras.site.history import Stops
from threadbook.ledger.chains import Chains
from threadbook.ledger.order import Order


def revisions(stops: Stops, links: Links) -> dict[str, Any]:
    """`groups` list, by their place in `entries`, those that head a chain."""
    book, timeline = stops.book, stops.timeline
    order = Order(links, timeline.objects, timeline.repository.head) if timeline else Order(links, None, None)
    chains, paths = order.chains, book.paths_of("entry")
    places = {path: place for place, path in enumerate(paths)}
    added: dict[str, int | None] = {}
    for step, among in stops.placed:
        for path in step.changes[0]:
            added.setdefault(path, among[0] if len(among) == 1 else None)

    groups = []
    shown: set[str] = set()
    for kind in dict.fromkeys(book.kinds[path] for path in paths):
        heads = [path for path in order.reading(kind.name) if book.kinds[path] is kind]
        shown.update(it for head in heads for it in _with_replaced(chains, head))
        groups.append((kind, heads))
    # What no entry in force has replaced comes last: proposals, rejected and retired entries, and circles.
    for kind, heads in groups:
        for path in sorted(paths, key=lambda it: it in chains.later):
            if book.kinds[path] is kind and path not in shown:
                heads.append(path)
                shown.update(_with_replaced(chains, path))
    groups.sort(key=lambda it: (-len(it[1]), it[0].name))
    return {
        "groups": [
            {"kind": kind.name, "heads": [places[it] for it in heads]} for kind, heads in groups if heads
        ],
        "entries": [
            {
                "path": path,
                "date": order.date(path),
                "status": book.outline(path).status,
                "stop": added.get(path),
                "force": chains.force(path),
                "earlier": [places[it] for it in _replaced_by(chains, path) if it in places],
            }
            for path in paths
        ],
    }


def _replaced_by(chains: Chains, path: str) -> list[str]:
    return [old for old in chains.earlier.get(path, ()) if path in chains.later.get(old, ())]


def _with_replaced(chains: Chains, path: str) -> list[str]:
    return chains.ancestors(path) if _replaced_by(chains, path) else [path]
