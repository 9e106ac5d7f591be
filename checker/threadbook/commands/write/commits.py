"""Sorting pending work into disciplined commits."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from threadbook.book.links import Links
from threadbook.book.snapshot import Change
from threadbook.book.versions import current_versions
from threadbook.checks.append_only.texts import Texts
from threadbook.git.objects import Objects


@dataclass
class Group:
    paths: list[str] = field(default_factory=list)
    action: str = ""  # the subject, in lower case; the last commit has the user's own
    entry: str = ""


def group_changes(
    links: Links, objects: Objects, changes: Mapping[str, Change], before: Links
) -> list[Group]:
    """In the order in which each commit can pass by itself. `before` is the book as HEAD has it.

    Settings go first, since they judge the rest. Then come raw files that no entry cites, each entry with
    its sources, the static files, and last all that is mutable, with the log.
    """
    book, config = links.book, links.book.config
    left = dict(changes)

    def take(*paths: str) -> list[str]:
        return [path for path in paths if left.pop(path, None)]

    def of(kind_name: str) -> list[str]:
        return [path for path in left if (kind := config.kind_of(path)) and kind.is_a(kind_name)]

    settings = Group(take(*of("config")), "change the book's settings")
    renames = _renames(links, objects, changes)
    entries = [path for path in of("entry") if left[path].new and book.kinds[path].holds_record(path)]
    versions = {path: current for path, current in current_versions(book).items() if current in entries}
    entries = [path for path in entries if path not in versions]
    groups = []
    for path in _cited_first(links, entries):
        earlier = [version for version in left if versions.get(version) == path]
        old = changes[path].old
        verb = "rename" if path in renames else "add" if old is None else "extend"
        if earlier or (old and not Texts(objects, None).grew(old, changes[path].new, log=False)):
            verb = "revise"
        elif old and Texts(objects, None).grew(changes[path].new, old, log=False):
            verb = "change the line ends or encoding of"
        outline = book.outline(path)
        sources = [it for link in outline.links if (it := links.resolve(path, link)) in left and it]
        sources = [it for it in sources if config.protects(it) and not book.kinds[it].holds_record(it)]
        sources += earlier
        drafts = [it for it in of("draft") if _became(before, it, left, outline.title)]
        moved = [renames[it] for it in (path, *sources) if it in renames]
        name = book.kinds[path].name.replace("-", " ")
        groups.append(
            Group(take(path, *sources, *moved, *drafts), f"{verb} the {name} “{links.title(path)}”", path)
        )

    # What a branch withdraws goes last, with the records that no longer link to it.
    kept = [path for path in left if left[path].new or path in renames.values()]
    protected = [path for path in kept if config.protects(path) and path not in of("log")]
    pasted = [path for path in kept if not config.claims(path) and not changes[path].old]
    raw = Group(take(*protected, *pasted), "keep source material")
    static = [path for path in left if (kind := config.kind_of(path)) is None or kind.category == "static"]
    static = [path for path in static if config.kind_of(path) or not config.is_default_tasks_file(path)]
    titles = ", ".join((links if left[path].new else before).title(path) for path in static[:3])
    verb = "revise the standing text of" if any(left[path].old for path in static) else "describe"
    revised = Group(take(*static), f"{verb} {titles}{' and more' if static[3:] else ''}")
    return [group for group in (settings, raw, *groups, revised, Group(list(left))) if group.paths]


def _renames(links: Links, objects: Objects, changes: Mapping[str, Change]) -> dict[str, str]:
    """From a protected file's new path to its old one. Apart, the two would be a loss and a new file."""
    config, texts = links.book.config, Texts(objects, None)
    arrivals = Texts.arrivals(changes, config)
    found = {}
    for path, (old, new) in changes.items():
        if old and new is None and config.protects(path):
            for other, file in Texts.likeliest(path, old, arrivals):
                if other not in found and texts.grew(old, file, log=False):
                    found[other] = path
                    break
    return found


def _became(before: Links, draft: str, changes: Mapping[str, Change], title: str) -> bool:
    """Whether this is the entry's removed draft, and can go with it without leaving a link broken."""
    if changes[draft].new or before.title(draft) != title:
        return False
    book = before.book
    return not any(
        before.resolve(path, link) == draft for path in changes for link in book.outline(path).links
    )


def _cited_first(links: Links, entries: list[str]) -> list[str]:
    def cited(path: str, *, strictly: bool) -> list[str]:
        outline = links.book.outline(path)
        named = outline.supersedes if strictly else (*outline.supersedes, *outline.links)
        return [it for link in named if (it := links.resolve(path, link)) in entries and it and it != path]

    for strictly in (False, True):
        try:
            return list(
                TopologicalSorter({it: cited(it, strictly=strictly) for it in entries}).static_order()
            )
        except CycleError:
            continue
    return entries
