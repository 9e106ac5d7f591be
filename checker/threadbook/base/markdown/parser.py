"""Pyromark's events for a text of any size. It builds them all at once, so a long text goes in pieces."""

import re
from collections.abc import Container, Iterable, Iterator
from typing import Any

import pyromark

from threadbook.base.errors import Unreadable

MAX_MARKS = 80_000  # in what is parsed at once; each makes up to four events of 600 bytes
MAX_EVENTS = 600_000

Event = tuple[Any, Any]  # what happens, and its range in bytes

_OPTIONS = (
    pyromark.Options.ENABLE_WIKILINKS
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_MATH
)
_PARSER = pyromark.Markdown(options=_OPTIONS)
_PIECE = 1 << 14  # characters
_MARKS = (*"\n\t*_[]<>`&\\|$", "- ", "+ ", ". ", ") ")
# Outside a code block and raw HTML, nothing reaches over one of these.
_BOUNDARY = r"\n\n(?=\S)|\n(?=[-*+] \S|#{1,6} )"
_DEFINITION = r"(?m)^ {0,3}\[([^\[\]\n]{1,999}+)\]:[ \t]*+(?:<[^>\n]{0,2000}+>|\S{1,2000}+)"
_TABLE = r"(?m)^(?=[^\n]*\|)([ \t>|:-]++)\n((?:[^\n]++\n?)*+)"
# Where the parser and editors disagree, a control character stands in for a sign while the text is parsed.
_STAND_INS = {"\x01": "$", "\x02": "\n", "\x03": "[", "\x04": "("}
_PRICE = r"(?:(?<=[^\s$\\])\$(?=\d)|(?<=\[)\$)(?![^\s$\]]{1,80}+\$(?!\d))"  # `$5/$6` closes no formula
_FORMULA = r"`[^`\n]*+`|\$\$(?:(?!\$\$|\n[ \t>]*+(?:```|~~~|#{1,6} ))[\s\S])*+\$\$"
_INLINE_NOTE = r"(?<=\^)\[(?!\[[^\[\]]*+\]\])"  # the bracket of `^[a note]`
_MARK_AND_BRACKET = r"(\[\^[^\[\]\s]{1,99}+\])\("  # `[^1](an aside)`
_SPLIT = "Split it, or keep it in raw/, which has no such limit."


def events_of(text: str) -> Iterable[Event]:
    """Raises `Unreadable` past a limit."""
    shown = _with_stand_ins(text)
    if (len(text) <= _PIECE and "|" not in text) or _marks(text) <= MAX_MARKS:
        events: Iterable[Event] = _PARSER.events_with_range(shown)
    else:
        events = _in_pieces(shown)
    return events if shown == text else ((_restored(event), span) for event, span in events)


def display_events(text: str) -> Iterable[Event]:
    """With `~~struck~~` text marked as well. The text is parsed whole, so the caller limits its size."""
    options, shown = _OPTIONS | pyromark.Options.ENABLE_STRIKETHROUGH, _with_stand_ins(text)
    events: Iterable[Event] = pyromark.events_with_range(shown, options=options)
    return events if shown == text else ((_restored(event), span) for event, span in events)


def _with_stand_ins(text: str) -> str:
    """The same number of bytes, so that ranges hold."""
    if not any(sign in text for sign in ("$", "^[", "[^")) or any(sign in text for sign in _STAND_INS):
        return text

    if "$$" in text:
        line_starts = {found.end() for found in re.finditer(r"(?m)^[ \t>]*+(?=\$\$)", text)}

        def on_one_line(formula: re.Match[str]) -> str:
            """A line of a `$$` block may be blank, or look like a list item or a heading's underline."""
            is_block = formula.start() in line_starts and re.match(r"\$\$[ \t]*[\n\\]", formula[0])
            return formula[0].replace("\n", "\x02") if is_block else formula[0]

        text = re.sub(_FORMULA, on_one_line, text)
    text = re.sub(_MARK_AND_BRACKET, "\\1\x04", text)
    return re.sub(_INLINE_NOTE, "\x03", re.sub(_PRICE, "\x01", text))


def _restored(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _restored(item) for key, item in value.items()}
    return value.translate(str.maketrans(_STAND_INS)) if isinstance(value, str) else value


def spans_of(text: str, names: Container[str]) -> Iterator[tuple[str, Any, range]]:
    """The name, the details and the range in characters of each element with one of these names."""
    data = text.encode()
    byte = character = 0
    for event, span in events_of(text):
        name, detail = name_of(event)
        if name == "Start":
            name, detail = name_of(detail)
        if name in names:
            start = span["start"]
            character += len(data[byte:start].decode()) - len(data[start:byte].decode())
            byte = start
            yield name, detail, range(character, character + len(data[start : span["end"]].decode()))


def name_of(event: Any) -> tuple[str, Any]:
    """`{"Text": "a"}` gives `("Text", "a")`, and `"Rule"` gives `("Rule", None)`."""
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


def _marks(text: str) -> int:
    """Line ends and signs of markup, and the cells of tables, whose short rows are filled up."""
    marks = sum(map(text.count, _MARKS))
    for table in re.finditer(_TABLE, text) if "|" in text and marks <= MAX_MARKS else ():
        # Rows like the first may begin further tables, none wider than the widest line.
        rows = table[0].split("\n")
        marks += max(0, max(row.count("|") for row in rows) * len(rows) - table[0].count("|"))
    return marks


def _in_pieces(text: str) -> Iterator[Event]:
    definitions: dict[str, str] = {}
    for count, match in enumerate(re.finditer(_DEFINITION, text)):
        if count > MAX_MARKS:
            raise Unreadable(f"it defines more than {MAX_MARKS:,} links", _SPLIT)
        definitions.setdefault(label_key(match[1]), match[0])
    start = offset = count = 0
    while start < len(text):
        piece, events = _piece_at(text, start, definitions)
        if (count := count + len(events)) > MAX_EVENTS:
            raise Unreadable(f"its Markdown has more than {MAX_EVENTS:,} parts", _SPLIT)
        for event, span in events:
            yield event, {"start": span["start"] + offset, "end": span["end"] + offset}
        start, offset = start + len(piece), offset + len(piece.encode())


def _piece_at(text: str, start: int, definitions: dict[str, str]) -> tuple[str, list[Event]]:
    """Some whole blocks from `start` on, and their events."""
    reach = _PIECE
    while True:
        boundary = re.compile(_BOUNDARY).search(text, start + reach)
        piece = text[start : boundary.end() if boundary else None]
        if _marks(piece) > MAX_MARKS:
            message = f"one of its blocks has more than {MAX_MARKS:,} line ends, cells and signs of markup"
            raise Unreadable(message, _SPLIT)
        events = _parsed(piece, definitions)
        if not (boundary and events and events[-1][0] in ({"End": "CodeBlock"}, {"End": "HtmlBlock"})):
            return piece, events
        # The last block may go on, so it is left for the next piece.
        data = piece.encode()
        if cut := data.rfind(b"\n", 0, events[-1][1]["start"]) + 1:
            return data[:cut].decode(), [it for it in events if it[1]["start"] < cut]
        reach = len(piece) * 5 // 4


def _parsed(piece: str, definitions: dict[str, str]) -> list[Event]:
    """With the definitions of the links that it uses, wherever in the text they stand."""
    used = set(map(label_key, re.findall(r"\[([^\[\]]{1,999}+)\]", piece))) if definitions else set()
    lead = "".join(f"{definitions[label]}\n\n" for label in sorted(used & definitions.keys()))
    lead += "<!---->\n\n" if lead else ""  # ends a footnote, which would take in indented lines
    events: Any = _PARSER.events_with_range(lead + piece)
    if not (shift := len(lead.encode())):
        return list(events)
    kept = ((event, span) for event, span in events if span["start"] >= shift)
    return [(event, {"start": span["start"] - shift, "end": span["end"] - shift}) for event, span in kept]


def label_key(text: str) -> str:
    """Labels of links and footnotes that differ only in case or spacing are the same."""
    return " ".join(text.casefold().split())
