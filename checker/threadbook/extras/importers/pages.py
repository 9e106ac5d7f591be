"""One Markdown file of a source, and the stretches of lines that adapters cut from it."""

import posixpath
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any, TypeVar

from threadbook.base.errors import Unreadable
from threadbook.base.markdown.document import Document, Heading, Line, parse, parse_body
from threadbook.base.markdown.names import key_of
from threadbook.book.dates import day_comes_first

_RULE = re.compile(r"\s*(?:[-*_]\s*){3,}")
MARKUP = re.compile(r"<(?:!--|a |img |span|https?:)")
_FRONT_END = re.compile(r"\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
_LABEL = re.compile(r"([^:：]{1,30})[:：]\s*(.*)")
_FIELD_BREAK = re.compile(r"\s[|·•]\s")
_LINE = attrgetter("line")

_Placed = TypeVar("_Placed", Heading, Line)


class Page:
    def __init__(self, path: str, text: str, day_first: bool | None = None) -> None:
        self.path = path
        self._day_first = day_first
        self.text = text
        self.has_bad_front = False
        try:
            self.document: Document = parse(text)
        except Unreadable:  # front matter that is no YAML is still the user's text
            end = _FRONT_END.search(text)
            self.document = parse_body(text, end.end() if end else 0)
            self.has_bad_front = True
        self.lines = self.document.lines
        for heading in self.document.headings:
            # Markdown takes the `<T>` of `Use Vec<T>` for a tag, and leaves it out of the text.
            if "<" in (line := self.lines[heading.line - 1]) and not MARKUP.search(line):
                for again in parse_body(line.replace("<", "\ue000")).headings:
                    heading.text = again.text.replace("\ue000", "<")

    @cached_property
    def stem(self) -> str:
        return posixpath.splitext(posixpath.basename(self.path))[0]

    @cached_property
    def name(self) -> str:
        """`activeContext.md`, `ACTIVE_CONTEXT.md` and `active-context.md` are all `activecontext`."""
        return key_of(self.stem).replace("_", "")

    @cached_property
    def folders(self) -> list[str]:
        return [key_of(part) for part in self.path.split("/")[:-1]]

    @cached_property
    def front(self) -> dict[str, Any]:
        value = self.document.front.value
        return {key_of(name): it for name, it in value.items()} if isinstance(value, dict) else {}

    @cached_property
    def day_first(self) -> bool | None:
        return day_comes_first(self.text) if self._day_first is None else self._day_first

    @cached_property
    def title_heading(self) -> Heading | None:
        """The first heading, given two of these: it stands above all text, alone at its level, at level 1."""
        if not self.document.headings:
            return None
        first, *others = self.document.headings
        is_alone = all(other.level > first.level for other in others)
        is_on_top = all(line.line > first.line for line in self.document.prose[:1])
        return first if is_alone + is_on_top + (first.level == 1) > 1 else None

    @cached_property
    def title(self) -> str:
        written = (self.title_heading and self.title_heading.text) or self.front.get("title")
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[-_]+", " ", self.stem).strip() or self.stem
        return " ".join(str(written or self.front.get("name") or spaced[:1].upper() + spaced[1:]).split())

    def whole(self) -> "Part":
        heading = self.title_heading
        every = range(self.document.body_line, len(self.lines) + 1)
        return Part(self, heading, self.title, tuple(n for n in every if n not in lines_of(heading)), True)

    @cached_property
    def commented(self) -> frozenset[int]:
        return frozenset(line for block in self.document.comments for line in block)

    @cached_property
    def linked(self) -> frozenset[int]:
        return frozenset(link.line for link in self.document.links)

    def is_blank(self, line: int) -> bool:
        text = self.lines[line - 1]
        return not text.strip() or bool(_RULE.fullmatch(text))


def lines_of(heading: Heading | None) -> range:
    return range(heading.line, heading.last_line + 1) if heading else range(0)


@dataclass(frozen=True)
class Part:
    """A heading and the lines that belong to it, which need not follow one another."""

    page: Page
    heading: Heading | None
    title: str
    body: tuple[int, ...]
    is_whole: bool = False  # the front matter is its own

    @cached_property
    def _inside(self) -> frozenset[int]:
        return frozenset(self.body)

    @property
    def lines(self) -> frozenset[int]:
        front = range(1, self.page.document.body_line) if self.is_whole else ()
        return self._inside.union(lines_of(self.heading), front)

    @cached_property
    def headings(self) -> list[Heading]:
        return self._own(self.page.document.headings)

    @property
    def prose(self) -> list[Line]:
        return self._own(self.page.document.prose)

    def _own(self, things: list[_Placed]) -> list[_Placed]:
        if not self.body:
            return []
        start, stop = (
            bisect_left(things, self.body[0], key=_LINE),
            bisect_right(things, self.body[-1], key=_LINE),
        )
        return [it for it in things[start:stop] if it.line in self._inside]

    @property
    def has_text(self) -> bool:
        """Whether it holds more than headings, rules and comments."""
        page, bare = self.page, {line for heading in self.headings for line in lines_of(heading)}
        return not all(line in bare or line in page.commented or page.is_blank(line) for line in self.body)

    @property
    def size(self) -> int:
        return sum(len(self.page.lines[line - 1].encode()) + 1 for line in self.body)

    def under(self, heading: Heading, end: int | None = None) -> "Part":
        """From `heading` to the line before `end`, by default to the next heading that is as high."""
        if end is None:
            places = range(bisect_right(self.headings, heading.line, key=_LINE), len(self.headings))
            later = (it.line for at in places if (it := self.headings[at]).level <= heading.level)
            end = next(later, self.body[-1] + 1 if self.body else 0)
        body = tuple(line for line in range(heading.last_line + 1, end) if line in self._inside)
        return Part(self.page, heading, heading.text, body)

    def children(self) -> list["Part"]:
        """Its sections, without those that lie inside another."""
        found: list[Part] = []
        level = 7
        for heading in self.headings:
            if heading.level <= level:
                level = heading.level
                found.append(self.under(heading))
        return found

    def without(self, parts: Iterable["Part"]) -> "Part":
        gone = frozenset[int]().union(*(part.lines for part in parts))
        body = tuple(line for line in self.body if line not in gone)
        return Part(self.page, self.heading, self.title, body, self.is_whole)

    def labelled(self) -> Iterator[tuple[str, str, int]]:
        """The key, the value and the line of each `Status: x`, also where several share a line."""
        for line in self.prose:
            for cell in _FIELD_BREAK.split(line.text):
                if match := _LABEL.fullmatch(cell):
                    yield key_of(match[1]), match[2], line.line

    def field(self, *keys: str) -> tuple[str, tuple[int, ...]]:
        """A value from front matter, a section or a label, and the lines that say it."""
        for key in keys:
            if self.is_whole and (value := self.page.front.get(key)) not in (None, ""):
                places = self.page.document.front.lines.items()
                lines = tuple(line for trail, line in places if key_of(str(trail[0])) == key)
                return ", ".join(map(str, value)) if isinstance(value, list) else str(value), lines
            found: list[tuple[int, str, tuple[int, ...]]]
            found = [(line, value, (line,)) for name, value, line in self.labelled() if name == key and value]
            for heading in self.headings:
                name, _, lead = heading.text.partition(":")
                if key_of(name) == key:
                    section = self.under(heading)
                    section = section.without(section.children())
                    if value := lead.strip() or "".join(it.text for it in section.prose[:1]):
                        found.append((heading.line, value, (heading.line, *section.body)))
            if found:
                return min(found)[1:]
        return "", ()
