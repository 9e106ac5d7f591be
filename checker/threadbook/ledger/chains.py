"""Which entry supersedes which."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from threadbook.book.links import Links, stem
from threadbook.markdown.document import Link
from threadbook.markdown.names import key_of

_NUMBERED = re.compile(r"(?:[a-z]+[ _-]?)?#?0*(\d+)(?:[.: ].*)?", re.IGNORECASE)


class Chains:
    def __init__(self, links: Links) -> None:
        self.book = links.book
        self.links = links

    def target(self, source: str, link: Link) -> str | None:
        """The file that one item of `Supersedes` names: by link, by name, or by a number such as ADR-7."""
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
        found = defaultdict(list)
        for path, targets in self.earlier.items():
            for target in targets:
                found[target].append(path)
        return dict(found)

    def is_superseded(self, path: str) -> bool:
        """Also where only its own status says so, as in records that were kept by other rules."""
        return path in self.later or key_of(self.book.outline(path).status).startswith(
            ("superseded", "superceded")
        )

    def ancestors(self, path: str) -> list[str]:
        """The entry itself, then all that it supersedes, the nearest first."""
        return _reach(self.earlier, path)

    def newest(self, path: str) -> list[str]:
        """The entries that stand in its place: itself, if nothing supersedes it."""
        return [it for it in _reach(self.later, path) if it not in self.later]

    def circles(self) -> Iterator[list[str]]:
        """Each group of entries that supersede one another."""
        # Whatever nothing supersedes is in no circle. Taking those away leaves little to search.
        waiting = {path: len(self.later.get(path, ())) for path in self.earlier}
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
                group = sorted(set(_reach(self.earlier, path)) & set(_reach(self.later, path)))
                if len(group) > 1 or path in self.earlier[path]:
                    seen.update(group)
                    yield group


def _reach(edges: Mapping[str, list[str]], start: str) -> list[str]:
    found, seen = [start], {start}
    for path in found:
        fresh = [it for it in dict.fromkeys(edges.get(path, ())) if it not in seen]
        seen.update(fresh)
        found += fresh
    return found
