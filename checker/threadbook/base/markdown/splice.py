"""Editing lines of a file while keeping every other byte, and escaping text for Markdown."""

import re
from collections.abc import Callable, Sequence

from threadbook.base.patterns import lazy_pattern
from threadbook.base.text import encoding_of

_LINE = lazy_pattern(r"([^\r\n]*)(\r\n|\r|\n|\Z)")
_CODE_SPAN = lazy_pattern(r"((?<!`)(`+)(?!`).+?(?<!`)\2(?!`))")
_MARKUP = lazy_pattern(r"[\\\[\]<*`]|(?<!\w)_|_(?!\w)|&(?=#?\w+;)|(?<=\s)#(?=#*$)")
_OPENS_BLOCK = lazy_pattern(r"^(\d*)((?<=\d)[.)](?=\s|$)|(?<!\d)(?:[>|]|(?:#+|[-+=]+|~{3,})(?=\s|$)|~{3}))")
_CONTROL = lazy_pattern("[\x00-\x1f\x7f-\x9f\ufeff\ud800-\udfff]")


class Splice:
    """A set of line edits to a file. It keeps the encoding, the byte order mark and each line's own ending.

    Line numbers count from 1, and always refer to the file as it was before any edit.
    """

    def __init__(self, data: bytes) -> None:
        self._mark, self._encoding = encoding_of(data)
        self._errors = "surrogateescape" if self._encoding == "utf-8" else "surrogatepass"
        text = data[len(self._mark) :].decode(self._encoding, self._errors)
        rows = [row for row in _LINE.findall(text) if row != ("", "")]
        self.lines: list[str] = [line for line, _ in rows]
        self._ends: list[str] = [end for _, end in rows]
        self._replaced: dict[int, Sequence[str]] = {}
        self._added: dict[int, list[str]] = {}

    def line(self, number: int) -> str:
        """Return an original line, or "" if the number is out of range."""
        return self.lines[number - 1] if 0 < number <= len(self.lines) else ""

    def replace(self, number: int, *lines: str) -> None:
        self._replaced[number] = lines

    def change(self, number: int, edit: Callable[[str], str]) -> None:
        """Apply `edit` to a line, on top of any earlier edit of it."""
        self._replaced[number] = [edit(line) for line in self._replaced.get(number, (self.line(number),))]

    def delete(self, numbers: range) -> None:
        self._replaced |= dict.fromkeys(numbers, ())

    def insert(self, after: int, *lines: str) -> None:
        self._added.setdefault(min(after, len(self.lines)), []).extend(lines)

    def prepend(self, *lines: str) -> None:
        self._added[0] = [*lines, *self._added.get(0, ())]

    def append_block(self, *lines: str) -> None:
        """Add lines at the end, after a blank line."""
        rows = self._rows()
        last = rows[-1][0] if rows else ""
        self.insert(len(self.lines), *([""] if last.strip() else []), *lines)

    @property
    def data(self) -> bytes:
        rows, usual = self._rows(), self._usual_end
        text = "".join(line + (end or usual) for line, end in rows[:-1]) + "".join(rows[-1] if rows else ())
        return self._mark + text.encode(self._encoding, self._errors)

    @property
    def _usual_end(self) -> str:
        return next(filter(None, self._ends), "\n")

    def _rows(self) -> list[tuple[str, str]]:
        """Return the edited lines, each with its ending."""
        usual = self._usual_end
        rows = [(line, usual) for line in self._added.get(0, ())]
        for number, (line, end) in enumerate(zip(self.lines, self._ends, strict=True), 1):
            rows += [(new, end) for new in self._replaced.get(number, (line,))]
            rows += [(new, end or usual) for new in self._added.get(number, ())]
        return rows


def one_line(text: str) -> str:
    """Collapse whitespace and control characters into single spaces."""
    return " ".join(_CONTROL.sub(" ", text).split())


def escape_markdown(text: str) -> str:
    """Return any text as one line that Markdown shows as it was typed. Code spans stay code."""
    return _OPENS_BLOCK.sub(r"\1\\\2", escape_inline(text))


def escape_inline(text: str) -> str:
    """Escape text for the middle of a line, where no list, quote or heading could begin."""
    parts = _CODE_SPAN.split(one_line(text))
    del parts[2::3]  # the pattern's second group; plain text and code spans now alternate
    return "".join(part if i % 2 else _MARKUP.sub(r"\\\g<0>", part) for i, part in enumerate(parts))


def longest_backticks(text: str) -> int:
    """Return the length of the longest run of backticks, which a fence around the text must exceed."""
    return max(map(len, re.findall("`+", text)), default=0)


def code_span(text: str) -> str:
    """Return one line of text as a code span, even if it has backticks."""
    fence = "`" * (longest_backticks(text) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
