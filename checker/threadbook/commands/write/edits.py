"""Adding to a record's sections and fields, in the style that the file already has."""

import re

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.markdown.splice import Splice
from threadbook.book.contents import Book
from threadbook.book.dates import find_date
from threadbook.book.facts import is_placeholder
from threadbook.book.records import Field, Record, Section
from threadbook.book.snapshot import Overlay, follow
from threadbook.git.workspace import Place

_BULLET = re.compile(r"([\s>]*)(?:([-*+])|(\d+)([.)]))(\s+)")
_DATE_WORDS = re.compile(
    r"\d+(?:st|nd|rd|th)?|\b(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sept?|oct|nov|dec)(?:r?uary|ch|il|e|y|ust|[eo]m?ber)?\b|[\W年月日]",
    re.IGNORECASE,
)


class RecordEdit:
    """One record with edits to come. `files` is what to write."""

    def __init__(self, place: Place, book: Book, path: str) -> None:
        try:
            self.record: Record = book.record(path)
        except Unreadable as error:
            raise ThreadbookError(error.about(path), error.hint) from None
        self.file = follow(book.snapshot, path)
        self.splice = Splice(disk_bytes(place, book, self.file))

    @property
    def files(self) -> dict[str, bytes]:
        return {self.file: self.splice.data}

    def section(self, key: str) -> Section | None:
        return next((section for section in self.record.sections if section.key == key), None)

    def add_items(self, key: str, heading: str, *texts: str) -> None:
        """After the section's last item, in place of a placeholder, or in a new section at the end."""
        section, splice = self.section(key), self.splice
        if section is None:
            splice.append_block(f"{self._level} {heading}", "", *(f"- {text}" for text in texts))
            return
        items = [item for item in self.record.items(key) if item.line in section.body]
        items = [item for item in items if item.depth == items[0].depth]
        prose = [line for line in self.record.prose(section) if not line.listed]
        bullet = _next_bullet(splice.line(items[-1].line)) if items else "- "
        lines = [bullet + text for text in texts]
        if items and items[-1].line == items[-1].last_line and _says_nothing(splice.line(items[-1].line)):
            kept = _BULLET.match(splice.line(items[-1].line))
            splice.replace(items[-1].line, *((kept[0] if kept else bullet) + text for text in texts))
        elif items:
            splice.insert(items[-1].last_line, *lines)
        elif len(prose) == 1 and _says_nothing(splice.line(prose[0].line)):
            splice.replace(prose[0].line, *lines, *self._gap_after(prose[0].line))
        else:
            self._add_block(section, lines)

    def add_section(self, heading: str) -> None:
        """An empty section at the end."""
        self.splice.append_block(f"{self._level} {heading}")

    def add_line(self, section: Section, text: str) -> None:
        """A paragraph at the end of a section."""
        self._add_block(section, [text])

    def set_date(self, key: str, heading: str, date: str) -> None:
        """Make this the date that a field or a section gives, unless that is later. Other words stay."""
        section, mention, splice = self.section(key), self.record.mention(key), self.splice
        prose = self.record.prose(section) if section else []
        given = [
            _opening_date(str(mention.value if mention else "")),
            *(_opening_date(it.text) for it in prose),
        ]
        if max(given) >= date:
            return
        if mention and (section is None or section.lead):
            self._put_date_first(mention, date)
        elif section is None:
            splice.append_block(f"{self._level} {heading}", "", date)
        elif not prose:
            self._add_block(section, [date])
        elif len(prose) > 1 and prose[0].listed and "" < given[1] < given[-1]:  # a diary, oldest first
            self.add_items(key, heading, date)
        else:
            first = splice.line(prose[0].line)
            bullet = _BULLET.match(first)
            if _is_only_a_date(first) and not (bullet and prose[1:]):
                splice.replace(prose[0].line, (bullet[0] if bullet else "") + date)
            else:
                splice.insert(prose[0].line - 1, *((bullet[0] + date,) if bullet else (date, "")))

    def _put_date_first(self, mention: Field, date: str) -> None:
        line = self.splice.line(mention.line)
        in_yaml = mention.line < self.record.document.body_line
        label = re.match(r"""[^:]*:\s*["']?""" if in_yaml else r".*?[:：]+[*_]*\s*|", line)
        start = label.end() if label else 0
        if len(self.lines_of_field(mention.line)) > 1 or not isinstance(mention.value, str):
            return  # a structure of the user's own
        if _is_only_a_date(mention.value if in_yaml else line[start:]):
            self.set_value(mention, date)
        else:
            rest = re.sub(r"^[\d-]{10}; before that, ", "", line[start:])
            self.splice.replace(mention.line, f"{line[:start]}{date}; before that, {rest}")

    def set_value(self, mention: Field, value: str) -> None:
        line, old = self.splice.line(mention.line), str(mention.value)
        start = line.rfind(old) if old else -1
        if start >= 0:
            self.splice.replace(mention.line, line[:start] + value + line[start + len(old) :])
        else:  # it is empty, or markup runs through it
            label = re.match(r".*?[:：][*_]*|", line)
            self.splice.replace(mention.line, f"{label[0] if label else ''} {value}".lstrip())

    def lines_of_field(self, first: int) -> range:
        """In front matter, a value goes on until the next key, less the remarks that stand before that."""
        last = first
        for number in range(first + 1, self.record.document.body_line - 1):
            line = self.splice.line(number)
            if re.match(r"\s+[^\s#]|-(?:\s|$)|[\]}]", line):
                last = number
            elif line.strip() and not line.lstrip().startswith("#"):
                break
        return range(first, last + 1)

    def _add_block(self, section: Section, lines: list[str]) -> None:
        splice = self.splice
        last = next((n for n in reversed(section.body) if splice.line(n).strip()), section.body.start - 1)
        airy = last >= section.body.start or self._is_airy
        splice.insert(last, *([""] if airy else []), *lines, *self._gap_after(last))

    def _gap_after(self, number: int) -> list[str]:
        """A blank line, where the next one would otherwise read as part of what is put before it."""
        following = self.splice.line(number + 1)
        return [""] if following.strip() and not re.match(r" {0,3}#{1,6}\s", following) else []

    @property
    def _level(self) -> str:
        levels = [it.level for it in self.record.document.headings if it.line != self.record.title_line]
        return "#" * min(levels, default=2)

    @property
    def _is_airy(self) -> bool:
        """Whether the file leaves a blank line under its headings."""
        lines, headings = self.splice.lines, self.record.document.headings
        under = [lines[it.last_line] for it in headings if it.last_line < len(lines)]
        return all(not line.strip() or line.startswith("#") for line in under)


def disk_bytes(place: Place, book: Book, path: str) -> bytes:
    """The file as it is on disk, since git may keep it with other line ends."""
    location, snapshot = place.disk(path), book.snapshot
    is_proposed = isinstance(snapshot, Overlay) and path in snapshot.files
    is_plain = location.is_file() and not location.is_symlink()
    return location.read_bytes() if is_plain and not is_proposed else snapshot.read(path)


def _says_nothing(source: str) -> bool:
    """`(nothing yet)` or `None.`, which may be replaced. Other words in brackets are somebody's remark."""
    return is_placeholder(re.sub(r"[()\[\]（）*_]", " ", _BULLET.sub("", source, count=1)))


def _is_only_a_date(source: str) -> bool:
    return _says_nothing(source) or not _DATE_WORDS.sub("", source)


def _opening_date(text: str) -> str:
    return find_date(text) if _is_only_a_date(text) else find_date(text[:10])


def _next_bullet(line: str) -> str:
    bullet = _BULLET.match(line)
    if bullet is None:
        return "- "
    return bullet[1] + (bullet[2] or f"{int(bullet[3]) + 1}{bullet[4]}") + bullet[5]
