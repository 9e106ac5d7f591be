"""Which entry supersedes which, and which is in force.

An entry that is waiting or was rejected replaces nothing. Take A (accepted), and B, which supersedes A:

    B proposed, or rejected      A is in force
    B accepted                   B is in force
    B deprecated                 neither is
    B proposed, and an accepted C supersedes B      C is in force, instead of both
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property, partial

from threadbook.base.markdown.document import Link
from threadbook.base.patterns import lazy_pattern
from threadbook.book.kinds import Force
from threadbook.book.links import Links, stem
from threadbook.book.versions import FOLDER, is_earlier_version, linked_version

_NUMBERED = lazy_pattern(r"(?:[a-z]+[ _-]?)?#?0*(\d+)(?:[.: ].*)?", re.IGNORECASE)


class Chains:
    """The `Supersedes` links between a book's entries, which can be followed in both directions."""

    def __init__(self, links: Links) -> None:
        self.book = links.book
        self.links = links

    def target(self, source: str, link: Link) -> str | None:
        """Return the file that an item of `Supersedes` names: by link, by name, or by a number like ADR-7."""
        version = linked_version(self.book, link)
        if version or is_earlier_version(self.book.config, source):
            return version  # only the current text says which other entries it supersedes
        found = self.links.resolve(source, link)
        if link.wiki and len(same_name := self._older(source, self.links.named(link.target, source))) > 1:
            found = same_name[-1]  # revisions share a title, so take the one just before the source
        if found is None and link.wiki and (number := _NUMBERED.fullmatch(link.target)):
            same_kind = [path for path in self.book.paths_of(self.book.kinds[source].name) if path != source]
            numbered = [path for path in same_kind if re.match(rf"0*{number[1]}(?!\d|-\d\d-)", stem(path))]
            found = numbered[0] if len(numbered) == 1 else None
        return found if found and self.book.snapshot.stat(found) else None

    def _older(self, source: str, paths: list[str]) -> list[str]:
        """Return the entries among `paths` that are older than `source`, going by their file names."""

        def name_order(path: str) -> list[str]:
            return natural_key(stem(path))

        kinds = self.book.kinds
        entries = [path for path in paths if path in kinds and kinds[path].is_a("entry")]
        if not kinds[source].is_a("draft"):  # a draft is newer than every entry
            entries = [path for path in entries if name_order(path) < name_order(source)]
        return sorted(entries, key=name_order)

    @cached_property
    def supersedes(self) -> dict[str, list[str]]:
        """For each entry, the files that it supersedes. A draft supersedes nothing yet."""
        return {
            path: [target for link in named if (target := self.target(path, link))]
            for path in self.book.superseding
            if self.book.kinds[path].is_a("entry") and (named := self.book.outline(path).supersedes)
        }

    @cached_property
    def superseded_by(self) -> dict[str, list[str]]:
        """For each file that has been replaced, the entries that replaced it."""
        adopted = (path for path in self.supersedes if self._own_force(path) not in ("waiting", "rejected"))
        replacing = set(_reachable(self.supersedes, *adopted))
        is_version = partial(is_earlier_version, self.book.config)  # a revision in place always takes effect
        return _reversed(
            {
                path: old_paths if path in replacing else list(filter(is_version, old_paths))
                for path, old_paths in self.supersedes.items()
            }
        )

    def force(self, path: str) -> Force:
        """Return whether a record is in force or, if not, why. Every command decides that here."""
        return "superseded" if path in self.superseded_by else self._own_force(path)

    @cached_property
    def not_in_force(self) -> dict[str, Force]:
        """The `force` of each record that is not in force. For all records, this is faster than asking."""
        earlier = filter(
            self.book.records.__contains__, self.book.files_under(self.book.config.folder + FOLDER)
        )
        candidates = (*self.superseded_by, *self.book.records_with("status"), *earlier)
        return {path: force for path in candidates if (force := self.force(path)) != "in force"}

    def in_force(self, path: str) -> bool:
        return self.force(path) == "in force"

    def is_superseded(self, path: str) -> bool:
        """Return whether another entry has replaced the record, or its own status says that one has."""
        return self.force(path) == "superseded"

    def in_force_instead(self, path: str) -> list[str]:
        """Return what is in force instead: the record's newest successors, or what it failed to replace."""
        related = self.newest(path)
        if self.force(path) in ("waiting", "rejected"):
            related = [newest for old in self.ancestors(path) for newest in self.newest(old)]
        return [other for other in dict.fromkeys(related) if other != path and self.in_force(other)]

    def _own_force(self, path: str) -> Force:
        if is_earlier_version(self.book.config, path):
            return "superseded"
        kind = self.book.kinds.get(path)
        return kind.force(self.book.status(path)) if kind else "in force"

    def ancestors(self, path: str) -> list[str]:
        """Return the entry itself, and then all that it supersedes, the nearest first."""
        return _reachable(self.supersedes, path)

    def newest(self, path: str) -> list[str]:
        """Return the last entries that replaced the record, or the record itself if none has."""
        return [other for other in _reachable(self.superseded_by, path) if other not in self.superseded_by]

    def forks(self) -> Iterator[tuple[str, list[str]]]:
        """Yield each entry whose chain divides, with the two or more entries in force that it leads to."""
        for old, successors in self.superseded_by.items():
            if len(successors) > 1:
                branches = [set(filter(self.in_force, self.newest(path))) for path in successors]
                if (heads := set[str]().union(*branches)) not in branches:
                    yield old, sorted(heads)

    def cycles(self) -> Iterator[list[str]]:
        """Yield each group of entries that supersede one another."""
        # An entry that nothing supersedes is in no cycle. Removing those in turn leaves little to search.
        successors = _reversed(self.supersedes)
        successor_counts = {path: len(successors.get(path, ())) for path in self.supersedes}
        removable = [path for path, count in successor_counts.items() if not count]
        for path in removable:
            del successor_counts[path]
            for target in self.supersedes[path]:
                if target in successor_counts:
                    successor_counts[target] -= 1
                    if not successor_counts[target]:
                        removable.append(target)
        seen: set[str] = set()
        for path in successor_counts:
            if path not in seen:
                group = sorted(set(_reachable(self.supersedes, path)) & set(_reachable(successors, path)))
                if len(group) > 1 or path in self.supersedes[path]:
                    seen.update(group)
                    yield group


def natural_key(name: str) -> list[str]:
    """Return a sort key that compares numbers by their value, so that `a-2` comes before `a-10`."""
    return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def _reversed(edges: Mapping[str, list[str]]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for path, targets in edges.items():
        for target in targets:
            found[target].append(path)
    return dict(found)


def _reachable(edges: Mapping[str, list[str]], *starts: str) -> list[str]:
    """Return `starts`, and then all that the edges lead to from there, breadth first."""
    found, seen = list(starts), set(starts)
    for path in found:
        unseen = [target for target in dict.fromkeys(edges.get(path, ())) if target not in seen]
        seen.update(unseen)
        found += unseen
    return found
