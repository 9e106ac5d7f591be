"""The facts that a person's record lists: as items, lines, rows of a table or lines of a callout."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from threadbook.base.markdown.document import parse_body
from threadbook.base.markdown.names import key_of
from threadbook.book.blocks import Blocks, Table, unquoted
from threadbook.book.facts import DOESNT_KNOW, KNOWS, Fact, ends_in_link, fact_key, is_placeholder, read_fact
from threadbook.book.records import Record
from threadbook.book.snapshot import stem

_BULLET = re.compile(r"^(?:(?:[-*+]|\d+[.)])\s+|[•◦▪‣]\s*)(?:\[[ xX]\]\s+)?")
_WIKILINK = re.compile(r"(?<!!)\[\[([^\[\]|#]+)(?:\|[^\[\]]*)?\]\]")
_LINK_END = re.compile(r"\][(\[\]]")
_FACT_COLUMN = re.compile(r"(?:facts?|what|secrets?|beliefs?|believes|knowledge|information)(?:_|$)")
_TELLER_COLUMNS = ("from", "told_by", "teller", "heard_from", "learned_from", "learnt_from")
_WHEN_COLUMNS = (
    "when",
    "date",
    "since",
    "learned",
    "learnt",
    "learned_in",
    "learnt_in",
    "in",
    "entry",
    "source",
)
_NO = ("no", "n", "not yet", "false", "✗", "✘", "❌")


class Listed(NamedTuple):
    fact: Fact
    markdown: str  # with its provenance, and without its bullet or the items under it
    cell: int | None = None  # its column, in a table whose other columns hold other facts


def facts_in(record: Record, key: str) -> list[Fact]:
    return [listed.fact for listed in listed_in(record, key)]


def listed_in(record: Record, key: str) -> list[Listed]:
    """One for each list item and table row. A section with no list has one for each line."""
    return [listed for listed in _Lists(record).under(key) if not is_placeholder(listed.fact.text)]


def shown_words(markdown: str) -> str:
    """A line of Markdown without its emphasis, its comments and the targets of its links."""
    return " ".join(line.text for line in parse_body(markdown).prose)


def main_column(record: Record, table: Table) -> int:
    """The column of a table that holds its facts or beliefs: by its header, or else the first with words."""
    columns = range(len(table.header))
    named = (n for n in columns if _FACT_COLUMN.match(record.kind.key(table.header[n])))
    others = [n for n in columns if not _provenance(table.header[n], "1") and key_of(table.header[n])]
    wordy = (n for n in others if any(" " in row[n] for row in table.rows.values()))
    return next(named, next(wordy, next(iter(others), 0)))


class _Lists:
    def __init__(self, record: Record) -> None:
        self.record = record
        self.document = record.document
        self.blocks = Blocks(record.document)

    def under(self, key: str) -> Iterator[Listed]:
        lines = self._lines(key)
        items = [item for item in self.document.items if item.line in lines]
        for item, following in zip(items, [*items[1:], None], strict=False):
            heads_group = following and following.depth > item.depth and item.text.endswith((":", "："))
            if not heads_group:
                stop = min(following.line - 1, item.last_line) if following else item.last_line
                markdown = " ".join(map(unquoted, self.document.lines[item.line - 1 : stop]))
                yield _listed(item.text, _BULLET.sub("", markdown), item.line, item.last_line)
        for section in self.record.sections:
            if section.key == key and section.lead:
                label = re.match(r".*?[:：]+[*_]*|", source := self.document.lines[section.line - 1])
                yield _listed(section.lead, source[label.end() if label else 0 :], section.line, section.line)
        tables = {number for table in self.blocks.tables for number in table.lines}
        for line in () if items else self.document.prose:
            if line.line in lines and line.line not in tables:
                markdown = _BULLET.sub("", self.document.lines[line.line - 1].strip())
                # A word processor's bullets begin no list.
                yield _listed(line.text.lstrip("•◦▪‣"), markdown, line.line, line.line)
        for table in self.blocks.tables:
            yield from self._in_table(table, key, table.lines.start in lines)
        if not items or key == DOESNT_KNOW:  # beside a list of what they know, a callout is a note
            listed = {number for item in items for number in range(item.line, item.last_line + 1)}
            yield from self._in_callouts(lines - tables - listed)

    def _lines(self, key: str) -> set[int]:
        """Those of its sections. A callout titled `Knows` or `Doesn't Know` is one too."""
        lines = {number for section in self.record.sections if section.key == key for number in section.body}
        for block, title in self._titled.items():
            lines = lines.union(block[1:]) - {block.start} if title == key else lines.difference(block)
        return lines.difference(*self.blocks.footnotes, *self.document.comments)

    @cached_property
    def _titled(self) -> dict[range, str]:
        titles = {
            callout.lines: self.record.kind.key(callout.title or callout.type)
            for callout in self.blocks.callouts
        }
        return {lines: title for lines, title in titles.items() if title in (KNOWS, DOESNT_KNOW)}

    def _in_callouts(self, lines: set[int]) -> Iterator[Listed]:
        """A title is a fact only where nothing stands under it."""
        texts: dict[int, str] = {}
        for callout in self.blocks.callouts:
            below = {number: unquoted(self.document.lines[number - 1]) for number in callout.lines[1:]}
            texts |= below | {callout.lines.start: "" if below else callout.title}
            if callout.type == "todo":
                lines = lines.difference(callout.lines)
        for number, markdown in texts.items():
            if number in lines and not markdown.endswith((":", "：")):
                yield _listed(shown_words(markdown), markdown, number, number)

    def _in_table(self, table: Table, key: str, is_under: bool) -> Iterator[Listed]:
        names = [self.record.kind.key(cell) for cell in table.header]
        if {KNOWS, DOESNT_KNOW} <= set(names):  # side by side
            for column in (n for n, name in enumerate(names) if name == key):
                for number, row in table.rows.items():
                    yield _listed(shown_words(row[column]), row[column], number, number)._replace(cell=column)
            return
        answers = [n for n, name in enumerate(names) if name in (KNOWS, "known")]
        column = main_column(self.record, table)
        for number, row in table.rows.items():
            is_denied = any(row[n].lower() in _NO for n in answers)  # `| The well is dry | no |`
            if key == DOESNT_KNOW if is_denied else is_under:
                cells = (_provenance(table.header[n], cell) for n, cell in enumerate(row) if n != column)
                sourced = f"{row[column]} ({', '.join(filter(None, cells))})"
                plain, full = (
                    _listed(shown_words(text), text, number, number) for text in (row[column], sourced)
                )
                yield full if full.fact.source and not plain.fact.source else plain


def _provenance(header: str, cell: str) -> str:
    """A cell as a part of a fact's bracket: `Tomas` under `From` gives `from Tomas`."""
    name = key_of(header)
    if is_placeholder(cell):
        return ""
    if name in _TELLER_COLUMNS:
        return f"from {cell}"
    if name in ("session", "chapter", "ch", "scene"):
        return f"{name} {cell}" if cell[0].isdigit() else cell
    return cell if name in _WHEN_COLUMNS else ""


def _listed(text: str, markdown: str, line: int, last_line: int) -> Listed:
    linked = bool(_LINK_END.search(markdown)) and ends_in_link(markdown)
    fact = read_fact(text, line, last_line, linked=linked)
    if _WIKILINK.search(markdown):  # `[[old-tom|the smith]] left` also reads `old tom left`
        targets = _WIKILINK.sub(lambda link: re.sub("[-_]", " ", stem(link[1].rstrip("\\"))), markdown)
        reading = fact_key(read_fact(shown_words(targets), linked=linked).text)
        fact = fact._replace(readings=tuple(sorted({*fact.readings, reading} - {fact.key, ""})))
    if "%%" in markdown or "[^" in markdown:  # the parser drops these, and they are part of a finding's id
        escaped = markdown.replace("%%", r"\%\%").replace("[^", r"\[^")
        fact = fact._replace(written=read_fact(shown_words(escaped), linked=linked).written)
    return Listed(fact, markdown.strip())
