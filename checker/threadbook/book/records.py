"""Reading a parsed Markdown document as a record, with a title, fields and sections."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

from threadbook.base.errors import Unreadable
from threadbook.base.markdown.comments import comments_in, cut_out
from threadbook.base.markdown.document import Document, Heading, Item, Line
from threadbook.base.markdown.names import key_of
from threadbook.base.patterns import lazy_pattern
from threadbook.book.dates import find_date, locate_date
from threadbook.book.kinds import Kind, Progress

_SHORT_SECTION = 200  # characters
MAX_HEADINGS = 50_000
ADDENDUM = lazy_pattern(r"(?:^|_)(?:addend(?:um|a)|update|correction|amendment|nachtrag)(?:_|$)")  # in a key

_LABEL = lazy_pattern(r"([^:：]{1,40}?)\s*(?:::?(?=\s|$)|：)\s*(.*)")
_TIGHT_LABEL = lazy_pattern(r"([^:：]{1,40}?):(?!//)(.+)")
_DECORATED = lazy_pattern(r"(?:\d+(?:\.\d+)*[.)]?\s+)?(.+?)(?:\s*[(（].*|\s+[-–—]\s.*|\s*[:：].*)?")
_STATUS_UPDATE = lazy_pattern(r"(?P<lead>.{1,60}?)\b(?P<name>status)\s*[:：]\s*(?P<value>.+)", re.IGNORECASE)
_RELATION = lazy_pattern(r"(?:super[sc]edes|amends|clarifies)\b", re.IGNORECASE)  # adr-tools writes these
_HTTP_STATUS = lazy_pattern(r"\d{3}\b")
_COMMON_FIELDS = frozenset({"status", "supersedes", "known_to", "pinned"})
_LONGEST_NAME = 200  # characters of a heading in which a known name is looked for
_LABEL_LEVEL = 7  # a line such as `**Context**: …` opens a section below every heading's level


class Vocabulary(NamedTuple):
    """The keys of the sections and fields that a kind's schemas mention."""

    sections: frozenset[str] = frozenset()
    fields: frozenset[str] = frozenset()


@dataclass(slots=True)
class Field:
    """One mention of a field: in front matter, on a line such as `Status: done`, or as a short section."""

    name: str
    value: Any
    line: int
    is_outdated: bool = False  # a status in a dated list that has a newer one


@dataclass
class Section:
    """A heading of a record, and the text under it."""

    key: str
    heading: str
    line: int
    body: range  # its lines, with those of the sections under it
    lead: str = ""  # what follows the colon in `## Status: Active`


@dataclass
class Record:
    """A parsed file of the book, with the title, the sections and the fields that its kind gives it."""

    path: str
    kind: Kind
    document: Document
    title: str | None = None
    title_line: int | None = None
    sections: list[Section] = field(default_factory=list)  # a key may come twice
    fields: dict[str, list[Field]] = field(default_factory=dict)  # every mention, in the file's order

    def mention(self, key: str) -> Field | None:
        """Return the mention of a field that counts: the first, or in an append-only record the last.

        That lets an addendum change a field. An empty mention counts only if there is no other.
        """
        mentions = self.fields.get(key)
        if not mentions:
            return None
        current = [mention for mention in mentions if not mention.is_outdated]
        filled = [mention for mention in current if mention.value != ""] or current or mentions
        return filled[-1 if self.kind.category == "append-only" else 0]

    @property
    def progress(self) -> Progress:
        status = self.mention("status")
        return self.kind.progress(str(status.value) if status else "")

    def items(self, key: str) -> list[Item]:
        """Return the list items in the sections with this key."""
        items = self.document.items
        spans = [section.body for section in self.sections if section.key == key]
        return [item for span in spans for item in _in_lines(items, span)]

    def prose(self, section: Section) -> list[Line]:
        return _in_lines(self.document.prose, section.body)

    def headings(self, section: Section) -> list[Heading]:
        return _in_lines(self.document.headings, section.body)

    def text(self, lines: range) -> str:
        """Return the source of these lines, without comment blocks."""
        kept = (number for number in lines if number not in self._commented)
        return "\n".join(self.document.lines[number - 1] for number in kept).strip()

    @cached_property
    def _commented(self) -> frozenset[int]:
        return frozenset(line for block in self.document.comments for line in block)

    @cached_property
    def status_lines(self) -> frozenset[int]:
        """The lines of the sections that are meant to state or change the status: Status and addenda."""
        sections = (
            section for section in self.sections if section.key == "status" or ADDENDUM.search(section.key)
        )
        return frozenset(line for section in sections for line in (section.line, *section.body))

    def as_json(self) -> dict[str, Any]:
        """Return the record as schemas check it and `show` prints it."""
        sections: dict[str, dict[str, Any]] = {}
        texts: dict[str, list[str]] = {}
        for section in self.sections:
            joined = sections.setdefault(section.key, {"heading": section.heading, "text": "", "items": []})
            texts.setdefault(section.key, []).extend((section.lead, self.text(section.body)))
            joined["items"] += [item.text for item in _in_lines(self.document.items, section.body)]
        for key, parts in texts.items():
            sections[key]["text"] = "\n".join(filter(None, parts))
        return {
            "path": self.path,
            "kind": self.kind.name,
            **({"title": self.title} if self.title else {}),
            "fields": {key: mention.value for key in self.fields if (mention := self.mention(key))},
            "sections": sections,
            "text": self.text(range(self.document.body_line, len(self.document.lines) + 1)),
        }


def read_record(path: str, kind: Kind, document: Document, vocabulary: Vocabulary) -> Record:
    """Find the title, sections and fields of a document. Raise `Unreadable` if it has too many headings."""
    if len(document.headings) > MAX_HEADINGS:
        raise Unreadable(f"it has more than {MAX_HEADINGS:,} headings", "Split it, or keep it in raw/.")
    record = Record(path, kind, document)
    known = kind.vocabulary | vocabulary.sections | vocabulary.fields | _COMMON_FIELDS
    mentions = list(_front_matter_fields(document))
    headings = list(document.headings)
    if headings and _is_title(headings, kind, known):
        first = headings.pop(0)
        record.title, record.title_line = first.text or None, first.line
    for mention in mentions:
        key = key_of(mention.name)
        if mention.value != "" and (key == "title" or (key == "name" and not record.title)):
            title = str(mention.value)
            if comments := [(start, end) for start, end, closed in comments_in(title) if closed]:
                title = cut_out(title, comments)
            record.title, record.title_line = title, mention.line

    record.sections = _sections(record, headings, known, vocabulary.sections)
    in_body = [
        *_labelled_lines(record, headings, known),
        *_short_sections(record, known),
        *_status_updates(record),
    ]
    for mention in (*mentions, *sorted(in_body, key=lambda mention: mention.line)):
        if key := kind.key(mention.name):
            record.fields.setdefault(key, []).append(mention)
    if len(record.fields.get("status", ())) > 1:
        record.fields["status"] = _without_pasted_statuses(record)
    return record


def flattened(value: Any) -> Iterator[str]:
    """Yield each scalar in a field's value as text, however its lists and maps are nested."""
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from flattened(item)
    elif value is not None:
        yield str(value)


def _in_lines(elements: list[Any], lines: range) -> list[Any]:
    """Return the elements that start in these lines, from a list that is sorted by line."""
    first, stop = (
        bisect_left(elements, edge, key=lambda element: element.line) for edge in (lines.start, lines.stop)
    )
    return elements[first:stop]


def _front_matter_fields(document: Document) -> Iterator[Field]:
    if isinstance(document.front.value, dict):
        for name, value in document.front.value.items():
            if isinstance(value, list) and len(value) == 1 and key_of(name) in ("title", "status", "date"):
                (value,) = value  # Obsidian writes a property as a list once any note has it as one
            yield Field(name, "" if value is None else value, document.front.line_of((name,)) or 1)


def _is_title(headings: list[Heading], kind: Kind, known: frozenset[str]) -> bool:
    """Return whether the first heading is the title: it alone has level 1, or it names no section."""
    first, *others = headings
    if first.level == 1 and all(other.level > 1 for other in others):
        return True
    return _section_key(first.text, kind, known) not in known


def _section_key(heading: str, kind: Kind, known: frozenset[str]) -> str:
    """Return a heading's key. `2. Context (as of May)` gives `context` if the kind knows that section."""
    key = kind.key(heading)
    if (
        key not in known
        and (bare := _DECORATED.fullmatch(heading[:_LONGEST_NAME]))
        and kind.key(bare[1]) in known
    ):
        return kind.key(bare[1])
    return key


def _sections(
    record: Record, headings: list[Heading], known: frozenset[str], wanted: frozenset[str]
) -> list[Section]:
    """Return the sections. A `wanted` one with no heading may start at a label such as `**Context**:`."""
    kind, document = record.kind, record.document
    starts = [(heading, _section_key(heading.text, kind, known)) for heading in headings]
    as_labels = wanted - {key for _, key in starts}
    for line in document.prose if as_labels else ():
        if (
            not line.listed
            and (label := _split_label(line.text, kind, known))
            and kind.key(label[0]) in as_labels
        ):
            starts.append((Heading(line.text, _LABEL_LEVEL, line.line, line.line), kind.key(label[0])))
    starts.sort(key=lambda start: start[0].line)

    sections = []
    unclosed: list[tuple[int, Section]] = []
    for heading, key in starts:
        # A known section ends another known one at any level, so that facts never count twice.
        while unclosed and (
            unclosed[-1][0] >= heading.level or (key in known and any(s.key in known for _, s in unclosed))
        ):
            ended = unclosed.pop()[1]
            ended.body = range(ended.body.start, heading.line)
        label = _split_label(heading.text, kind, known) if key in known else None
        name, lead = label if label and kind.key(label[0]) == key else (heading.text, "")
        section = Section(
            key, name, heading.line, range(heading.last_line + 1, len(document.lines) + 1), lead
        )
        unclosed.append((heading.level, section))
        if key:
            sections.append(section)
    return sections


def _split_label(text: str, kind: Kind, known: frozenset[str]) -> tuple[str, str] | None:
    """Return the name and the value of a line such as `Status: active`, or None for any other line."""
    if ":" not in text[:48] and "：" not in text[:48]:
        return None
    if (match := _LABEL.fullmatch(text)) and (len(match[1].split()) <= 3 or kind.key(match[1]) in known):
        return match[1], match[2]
    if (match := _TIGHT_LABEL.fullmatch(text)) and kind.key(match[1]) in known:
        return match[1], match[2]
    return None


def _labelled_lines(record: Record, headings: list[Heading], known: frozenset[str]) -> Iterator[Field]:
    """Yield the labels that are fields: any above the first section, and further down the known ones."""
    header_end = headings[0].line if headings else len(record.document.lines) + 1
    for line in record.document.prose:
        label = _split_label(line.text, record.kind, known)
        if label and (line.line < header_end or (not line.listed and record.kind.key(label[0]) in known)):
            yield Field(*label, line.line)


def _short_sections(record: Record, known: frozenset[str]) -> Iterator[Field]:
    """Yield the sections that also count as fields, such as `## Owner` with one short line under it."""
    for section in record.sections:
        lines = record.prose(section)
        if section.key == "status":
            lines = [line for line in lines if not _RELATION.match(line.text)]
        if section.lead:
            yield Field(section.key, section.lead, section.line)
        elif section.key == "status" and (history := _status_history(record.kind, lines)):
            yield from history
        elif lines and (section.key in ("status", "supersedes") or _is_short(lines)):
            label = _split_label(lines[0].text, record.kind, known)
            if not label or record.kind.key(label[0]) != section.key:
                yield Field(section.key, lines[0].text, lines[0].line)


def _is_short(lines: list[Line]) -> bool:
    return len(lines) == 1 and not lines[0].listed and len(lines[0].text) <= _SHORT_SECTION


def _status_history(kind: Kind, lines: list[Line]) -> list[Field]:
    """Return the statuses of a `## Status` section that lists them by date, or nothing for a plain one.

    Of `Proposed 2026-03-01` and `Accepted 2026-03-05`, in either order, the first is marked as outdated.
    """
    # The cells of a table row share a line.
    rows = groupby(lines, key=lambda line: line.line)
    fields = [Field("status", " ".join(cell.text for cell in cells), number) for number, cells in rows]
    statuses = [mention for mention in fields if kind.knows_status(mention.value)]
    history = [mention for mention in statuses if find_date(mention.value)]
    if not history:
        return []
    if statuses[0] is not history[0]:
        # An undated status on top is the current one, unless it still waits for a decision.
        if kind.force(statuses[0].value) != "waiting":
            return []
        history.insert(0, statuses[0])
    newest = max(reversed(history), key=lambda mention: find_date(mention.value))
    for mention in history:
        mention.is_outdated = mention is not newest
    return history


def _status_updates(record: Record) -> Iterator[Field]:
    """Yield the status in each line such as `Update 2026-03-09: Status: rejected`."""
    for line in record.document.prose if record.kind.category == "append-only" else ():
        if "status" not in line.text[:70].lower() or not (match := _STATUS_UPDATE.fullmatch(line.text)):
            continue
        lead = match["lead"]
        if date := locate_date(lead):
            lead = lead[: date.start] + lead[date.end :]
        words = key_of(lead).removesuffix("_on")
        is_update = words in ("updated", "edit") or ADDENDUM.fullmatch(words)
        is_dated_note = date and not words and line.line in record.status_lines
        if (is_update or is_dated_note) and record.kind.knows_status(match["value"]):
            yield Field(match["name"], match["value"], line.line)


def _without_pasted_statuses(record: Record) -> list[Field]:
    """Return the mentions of the status, without later ones that are only text, as `Status: 200 OK` is.

    Inside an ordinary section, a later one counts if the kind knows its word, or if it ends the file.
    """
    lines = record.document.lines
    last_line = next(number for number in range(len(lines), 0, -1) if lines[number - 1].strip())
    first_section = record.sections[0].line if record.sections else len(lines) + 1
    kept: list[Field] = []
    has_status = False
    for mention in record.fields["status"]:
        value = str(mention.value)
        is_in_text = mention.line >= first_section and mention.line not in record.status_lines
        is_appended = mention.line == last_line and not _HTTP_STATUS.match(value)
        if not (has_status and is_in_text) or is_appended or record.kind.knows_status(value):
            kept.append(mention)
            has_status = has_status or bool(value)
    return kept
