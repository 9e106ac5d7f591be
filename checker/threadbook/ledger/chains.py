"""Which entry supersedes which, and which is in force.

An entry that is waiting or was rejected replaces nothing. Take A (accepted), and B, which supersedes A:

    B proposed, or rejected      A is in force
    B accepted                   B is in force
    B deprecated                 neither is
    B proposed, and an accepted C supersedes B      C is in force, in the place of both
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property, partial

from threadbook.base.markdown.document import Link
from threadbook.book.kinds import Force
from threadbook.book.links import Links, stem
from threadbook.book.versions import is_earlier_version, linked_version

_NUMBERED = re.compile(r"(?:[a-z]+[ _-]?)?#?0*(\d+)(?:[.: ].*)?", re.IGNORECASE)


class Chains:
    def __init__(self, links: Links) -> None:
        self.book = links.book
        self.links = links

    def target(self, source: str, link: Link) -> str | None:
        """The file that one item of `Supersedes` names: by link, by name, or by a number such as ADR-7."""
        version = linked_version(self.book, link)
        if version or is_earlier_version(self.book.config, source):
            return version  # today's text says for itself which other entries it supersedes
        found = self.links.resolve(source, link)
        if link.wiki and len(namesakes := self._older(source, self.links.named(link.target, source))) > 1:
            found = namesakes[-1]  # revisions share a title, which means the one before this
        if found is None and link.wiki and (number := _NUMBERED.fullmatch(link.target)):
            kin = [it for it in self.book.paths_of(self.book.kinds[source].name) if it != source]
            numbered = [path for path in kin if re.match(rf"0*{number[1]}(?!\d|-\d\d-)", stem(path))]
            found = numbered[0] if len(numbered) == 1 else None
        return found if found and self.book.snapshot.stat(found) else None

    def _older(self, source: str, paths: list[str]) -> list[str]:
        """The entries among `paths` whose names sort before its own, as dates and `-2` make them."""

        def name(path: str) -> list[str]:
            return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", stem(path))]

        kinds = self.book.kinds
        entries = (it for it in paths if it in kinds and kinds[it].is_a("entry"))
        return sorted(
            (it for it in entries if kinds[source].is_a("draft") or name(it) < name(source)), key=name
        )

    @cached_property
    def earlier(self) -> dict[str, list[str]]:
        """For each entry that supersedes any, the files that it does. A draft supersedes nothing yet."""
        return {
            path: [target for link in named if (target := self.target(path, link))]
            for path in self.book.superseding
            if self.book.kinds[path].is_a("entry") and (named := self.book.outline(path).supersedes)
        }

    @cached_property
    def later(self) -> dict[str, list[str]]:
        """For each file that has been replaced, the entries that replaced it."""
        adopted = (path for path in self.earlier if self._own_force(path) not in ("waiting", "rejected"))
        replacing = set(_reach(self.earlier, *adopted))
        is_version = partial(is_earlier_version, self.book.config)  # a revision in place always takes effect
        return _reversed(
            {
                path: olds if path in replacing else list(filter(is_version, olds))
                for path, olds in self.earlier.items()
            }
        )

    def force(self, path: str) -> Force:
        """Whether a record is in force and, if not, why. Every command that needs to know asks here."""
        return "superseded" if path in self.later else self._own_force(path)

    def in_force(self, path: str) -> bool:
        return self.force(path) == "in force"

    def is_superseded(self, path: str) -> bool:
        """Also where only its own status says so, as in records that were kept by other rules."""
        return self.force(path) == "superseded"

    def instead(self, path: str) -> list[str]:
        """What is in force in its place: its newest successors, or what it has failed to replace."""
        related = self.newest(path)
        if self.force(path) in ("waiting", "rejected"):
            related = [newest for old in self.ancestors(path) for newest in self.newest(old)]
        return [other for other in dict.fromkeys(related) if other != path and self.in_force(other)]

    def _own_force(self, path: str) -> Force:
        if is_earlier_version(self.book.config, path):
            return "superseded"
        kind = self.book.kinds.get(path)
        return kind.force(self.book.outline(path).status) if kind else "in force"

    def ancestors(self, path: str) -> list[str]:
        """The entry itself, then all that it supersedes, the nearest first."""
        return _reach(self.earlier, path)

    def newest(self, path: str) -> list[str]:
        """The last entries that replaced it: itself, if nothing has."""
        return [it for it in _reach(self.later, path) if it not in self.later]

    def forks(self) -> Iterator[tuple[str, list[str]]]:
        """Each entry whose chain divides, with the two or more entries in force that it leads to."""
        for old, successors in self.later.items():
            if len(successors) > 1:
                branches = [set(filter(self.in_force, self.newest(path))) for path in successors]
                if (heads := set[str]().union(*branches)) not in branches:
                    yield old, sorted(heads)

    def circles(self) -> Iterator[list[str]]:
        """Each group of entries that supersede one another."""
        # Whatever nothing supersedes is in no circle. Taking those away leaves little to search.
        later = _reversed(self.earlier)
        waiting = {path: len(later.get(path, ())) for path in self.earlier}
        free = [path for path, count in waiting.items() if not count]
        for path in free:
            del waiting[path]
            for target in self.earlier[path]:
                if target in waiting:
                    waiting[target] -= 1
                    if not waiting[target]:
                        free.append(target)
        seen: set[str] = set()
        for path in waiting:
            if path not in seen:
                group = sorted(set(_reach(self.earlier, path)) & set(_reach(later, path)))
                if len(group) > 1 or path in self.earlier[path]:
                    seen.update(group)
                    yield group


def _reversed(edges: Mapping[str, list[str]]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for path, targets in edges.items():
        for target in targets:
            found[target].append(path)
    return dict(found)


def _reach(edges: Mapping[str, list[str]], *starts: str) -> list[str]:
    found, seen = list(starts), set(starts)
    for path in found:
        fresh = [it for it in dict.fromkeys(edges.get(path, ())) if it not in seen]
        seen.update(fresh)
        found += fresh
    return found
