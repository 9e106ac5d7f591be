"""The outline of a Markdown text: front matter, headings, lines, list items and links."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, NamedTuple

from threadbook.base.errors import Unreadable
from threadbook.base.markdown.comments import opens_line, unparsed_comments
from threadbook.base.markdown.front_matter import Problem, read_front_matter
from threadbook.base.markdown.parser import events_of, split_event
from threadbook.base.patterns import lazy_pattern
from threadbook.base.yaml_loader import Yaml

MAX_LINES = 500_000
MAX_NESTING = 100  # lists and quotes within each other

_INLINE = frozenset({"Emphasis", "Strong", "Link", "Image"})
_FIELD_LINE = lazy_pattern(r"[*_]{0,2}\w[\w -]{0,30}[*_]{0,2}:(?:[*_]{0,2}\s|$)")
_SPACES = lazy_pattern(r"[ \t]*")
_MATH_DELIMITERS = {"InlineMath": "$", "DisplayMath": "$$"}
_HTML_COMMENT = lazy_pattern(r"<!--.*?(?:-->|\Z)", re.DOTALL)


@dataclass(slots=True)
class Heading:
    """A heading, without its markup."""

    text: str
    level: int
    line: int
    last_line: int  # a heading that is underlined has two


class Line(NamedTuple):
    """One source line of running text, without its markup."""

    text: str
    line: int
    listed: bool  # whether it is in a list item


@dataclass(slots=True)
class Item:
    """A list item. `text` leaves out its nested items, and its range of lines includes them."""

    text: str
    line: int
    last_line: int
    depth: int
    checked: bool | None = None


class Link(NamedTuple):
    """A link or an image. `wiki` is true for `[[target]]`."""

    target: str
    line: int
    wiki: bool


@dataclass
class Document:
    """A parsed text. Line numbers count from 1, and each list is in the order of the text."""

    lines: list[str]
    body_line: int = 1  # the first line after the front matter
    front: Yaml = field(default_factory=Yaml)
    headings: list[Heading] = field(default_factory=list)
    prose: list[Line] = field(default_factory=list)  # outside quotes, code and comments
    items: list[Item] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    code: list[range] = field(default_factory=list)  # the lines of each code block
    comments: list[range] = field(default_factory=list)
    front_lines: range = range(0)  # between the front matter's delimiters
    front_problem: Problem | None = None

    def is_literal(self, line: int) -> bool:
        """Return whether the line is in a code block or a comment."""
        return _in_blocks(self.code, line) or _in_blocks(self.comments, line)


def _in_blocks(blocks: list[range], line: int) -> bool:
    before = bisect_right(blocks, line, key=lambda block: block.start)
    return before > 0 and line in blocks[before - 1]


def parse(text: str) -> Document:
    """Parse decoded text. Raise `Unreadable` if the front matter is invalid, or a size limit is passed."""
    front = read_front_matter(text)
    document = _parse_from(text, front.end)
    document.front, document.front_lines, document.front_problem = front.fields, front.lines, front.problem
    return document


def parse_body(text: str, start: int = 0) -> Document:
    """Parse `text` from `start` on, without front matter. Past a size limit, return only its lines."""
    try:
        return _parse_from(text, start)
    except Unreadable:
        return Document(text.split("\n", MAX_LINES), body_line=text.count("\n", 0, start) + 1)


def close_open_blocks(text: str) -> str:
    """Close a code block or comment that is left open, since it would swallow any text appended to it.

    Each possible ending is tried, until a heading put after it parses as a heading.
    """
    fences = re.findall(r"`{3,}|~{3,}", text)
    if not fences and "<!--" not in text and "%%" not in text:
        return text
    for attempt in (text, *(f"{text}\n{end}" for end in (*sorted(set(fences), key=len), "-->", "%%"))):
        probe = parse_body(f"{attempt}\n\n# probe")
        if probe.headings and probe.headings[-1].line == len(probe.lines):
            return attempt
    return text


def _parse_from(text: str, start: int) -> Document:
    if len(text) > MAX_LINES and text.count("\n") > MAX_LINES:
        raise Unreadable(f"it has more than {MAX_LINES:,} lines", "Split it, or keep it in raw/.")
    document = Document(text.split("\n"), body_line=text.count("\n", 0, start) + 1)
    if start == len(text) and not text.endswith("\n"):
        document.body_line += 1
    # A word processor puts a no-break space after `#` or `-` as readily as a plain one.
    _DocumentBuilder(document, with_parsable_comments(text[start:].replace("\u00a0", " "))).walk()
    return document


def with_parsable_comments(body: str) -> str:
    """Replace the comments that the parser does not know, such as `%%`, and keep all line numbers.

    Each line that such a comment fills becomes an empty HTML comment.
    """
    kept, position = [], 0
    for start, end, _ in unparsed_comments(body):
        is_first = opens_line(body, start)
        indent = body[body.rfind("\n", 0, start) + 1 : start] if is_first else ""
        lines = [f"{indent}<!---->"] * (body.count("\n", start, end) + 1)
        lines[0] = "<!---->" if is_first else ""
        kept.append(body[position:start])
        spaces = _SPACES.match(body, end)
        assert spaces
        position = spaces.end() if is_first or len(lines) > 1 or body[start - 1] == " " else end
        if body[spaces.end() : spaces.end() + 1] not in ("", "\n"):
            lines[-1] = indent if len(lines) > 1 else ""
        kept.append("\n".join(lines))
    return "".join(kept) + body[position:]


class _DocumentBuilder:
    """Turns pyromark's events, whose ranges are byte offsets, into a `Document`."""

    def __init__(self, document: Document, body: str) -> None:
        self.document = document
        self.body = body
        self.starts = list(accumulate(len(line) + 1 for line in body.encode().split(b"\n")))
        self.pieces: list[str] = []
        self.offset = 0
        self.open_items: list[Item] = []
        self.heading: Heading | None = None
        self.quotes = 0
        self.in_code = False
        self.footnote = ""  # its label goes before its text, so that `[^1]: Status: old` is no field
        self.html: list[str] = []
        self.later_lines: dict[int, list[str]] = {}  # of an open item or heading, by its id()

    def line_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset) + self.document.body_line

    def lines_of(self, span: Any) -> range:
        first, last = self.line_at(span["start"]), self.line_at(max(span["start"], span["end"] - 1))
        while last > first and not self.document.lines[last - 1].strip():
            last -= 1
        return range(first, last + 1)

    def walk(self) -> None:
        for event, span in events_of(self.body):
            if isinstance(event, str):
                self.end_line()
                continue
            name, value = split_event(event)
            if name in ("Text", "Code"):
                if not self.in_code:
                    self.add_text(value, span)
            elif sign := _MATH_DELIMITERS.get(name):
                self.add_text(sign + value.replace("\n", " ") + sign, span)
            elif name in ("Start", "End"):
                tag, detail = split_event(value)
                if tag not in _INLINE:
                    self.end_line()
                if name == "Start":
                    self.start(tag, detail, span)
                else:
                    self.end(tag, span)
            elif name == "Html":
                self.html.append(value)
            elif name == "TaskListMarker" and self.open_items:
                self.open_items[-1].checked = value

    def add_text(self, text: str, span: Any) -> None:
        if not self.pieces:
            self.offset = span["start"]
            if self.footnote:
                text, self.footnote = f"[^{self.footnote}]: {text}", ""
        self.pieces.append(text)

    def end_line(self) -> None:
        """Finish the current line, and add it to the prose and to the open heading or item."""
        if not self.pieces:
            return
        text = "".join(self.pieces).strip()
        self.pieces.clear()
        owner = self.heading or (self.open_items[-1] if self.open_items else None)
        if owner and owner.text:
            self.later_lines.setdefault(id(owner), []).append(text)
        elif owner:
            owner.text = text
        if text and not self.heading and not self.quotes:
            self.document.prose.append(Line(text, self.line_at(self.offset), bool(self.open_items)))

    def start(self, tag: str, detail: Any, span: Any) -> None:
        if tag == "Heading" and not self.quotes:
            lines = self.lines_of(span)
            if detail["level"] == "H2" and self.are_fields(lines[:-1]):
                return
            self.heading = Heading("", int(detail["level"][1]), lines[0], lines[-1])
            self.document.headings.append(self.heading)
        elif tag == "Item":
            # After a tab, pyromark starts an item on the end of the line before.
            lines = self.lines_of({"start": span["start"] + 1, "end": span["end"]})
            self.open_items.append(Item("", lines[0], lines[-1], len(self.open_items)))
            self.document.items.append(self.open_items[-1])
        elif tag in ("Link", "Image") and detail["link_type"] != "Email":
            wiki = isinstance(detail["link_type"], dict)
            self.document.links.append(Link(detail["dest_url"], self.line_at(span["start"]), wiki))
        elif tag == "CodeBlock":
            self.in_code = True
            self.document.code.append(self.lines_of(span))
        elif tag == "BlockQuote":
            self.quotes += 1
        elif tag == "FootnoteDefinition":
            self.footnote = detail
        if len(self.open_items) + self.quotes > MAX_NESTING:
            message = f"its lists and quotes are nested more than {MAX_NESTING} deep"
            raise Unreadable(message, "Flatten them.", self.line_at(span["start"]))

    def are_fields(self, numbers: range) -> bool:
        """Return whether these underlined lines are fields, as in misplaced front matter, not a heading."""
        lines = [self.document.lines[number - 1] for number in numbers]
        if len(lines) == 1:
            return bool(re.match(r"[a-z][\w -]{0,30}: +\S", lines[0]))
        return bool(lines) and all(map(_FIELD_LINE.match, lines))

    def close(self, owner: Heading | Item | None) -> None:
        if owner and self.later_lines:
            owner.text = " ".join((owner.text, *self.later_lines.pop(id(owner), ())))

    def end(self, tag: str, span: Any) -> None:
        if tag == "Heading":
            self.close(self.heading)
            self.heading = None
        elif tag == "Item":
            self.close(self.open_items.pop())
        elif tag == "CodeBlock":
            self.in_code = False
        elif tag == "BlockQuote":
            self.quotes -= 1
        elif tag == "FootnoteDefinition":
            self.footnote = ""
        elif tag == "HtmlBlock":
            if not _HTML_COMMENT.sub("", "".join(self.html)).strip():
                self.document.comments.append(self.lines_of(span))
            self.html.clear()
