"""Parsing Markdown of any size with pyromark, which builds all events at once, so long texts go in pieces."""

import re
from collections.abc import Container, Iterable, Iterator
from typing import Any

import pyromark

from threadbook.base.errors import Unreadable

MAX_MARKUP = 80_000  # characters in one piece; each makes up to four events of 600 bytes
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
_MARKUP = (*"\n\t*_[]<>`&\\|$", "- ", "+ ", ". ", ") ")
# Outside a code block and raw HTML, no element spans one of these.
_BOUNDARY = r"\n\n(?=\S)|\n(?=[-*+] \S|#{1,6} )"
_DEFINITION = r"(?m)^ {0,3}\[([^\[\]\n]{1,999}+)\]:[ \t]*+(?:<[^>\n]{0,2000}+>|\S{1,2000}+)"
_TABLE = r"(?m)^(?=[^\n]*\|)([ \t>|:-]++)\n((?:[^\n]++\n?)*+)"
# Where the parser and editors disagree, a control character replaces a symbol while the text is parsed.
_SUBSTITUTES = {"\x01": "$", "\x02": "\n", "\x03": "[", "\x04": "("}
_PRICE = r"(?:(?<=[^\s$\\])\$(?=\d)|(?<=\[)\$)(?![^\s$\]]{1,80}+\$(?!\d))"  # `$5/$6` closes no formula
_FORMULA = r"`[^`\n]*+`|\$\$(?:(?!\$\$|\n[ \t>]*+(?:```|~~~|#{1,6} ))[\s\S])*+\$\$"
_INLINE_NOTE = r"(?<=\^)\[(?!\[[^\[\]]*+\]\])"  # the bracket of `^[a note]`
_MARK_AND_BRACKET = r"(\[\^[^\[\]\s]{1,99}+\])\("  # `[^1](an aside)`
_SPLIT = "Split it, or keep it in raw/, which has no such limit."


def events_of(text: str) -> Iterable[Event]:
    """Return the parser's events with their byte ranges. Raise `Unreadable` past a size limit."""
    prepared = _with_substitutes(text)
    if (len(text) <= _PIECE and "|" not in text) or _count_markup(text) <= MAX_MARKUP:
        events: Iterable[Event] = _PARSER.events_with_range(prepared)
    else:
        events = _in_pieces(prepared)
    return events if prepared == text else ((_restored(event), span) for event, span in events)


def display_events(text: str) -> Iterable[Event]:
    """Return the events with `~~struck~~` text marked too. The caller must limit the size of the text."""
    options, prepared = _OPTIONS | pyromark.Options.ENABLE_STRIKETHROUGH, _with_substitutes(text)
    events: Iterable[Event] = pyromark.events_with_range(prepared, options=options)
    return events if prepared == text else ((_restored(event), span) for event, span in events)


def _with_substitutes(text: str) -> str:
    """Hide the symbols that the parser would misread. Each keeps its size, so that ranges stay valid."""
    if not any(sign in text for sign in ("$", "^[", "[^")) or any(sign in text for sign in _SUBSTITUTES):
        return text

    if "$$" in text:
        line_starts = {found.end() for found in re.finditer(r"(?m)^[ \t>]*+(?=\$\$)", text)}

        def on_one_line(formula: re.Match[str]) -> str:
            """Hide the line ends of a `$$` block, whose lines may be blank or look like list items."""
            is_block = formula.start() in line_starts and re.match(r"\$\$[ \t]*[\n\\]", formula[0])
            return formula[0].replace("\n", "\x02") if is_block else formula[0]

        text = re.sub(_FORMULA, on_one_line, text)
    text = re.sub(_MARK_AND_BRACKET, "\\1\x04", text)
    return re.sub(_INLINE_NOTE, "\x03", re.sub(_PRICE, "\x01", text))


def _restored(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _restored(item) for key, item in value.items()}
    return value.translate(str.maketrans(_SUBSTITUTES)) if isinstance(value, str) else value


def spans_of(text: str, names: Container[str]) -> Iterator[tuple[str, Any, range]]:
    """Yield the name, the details and the character range of each element that has one of these names."""
    data = text.encode()
    byte = character = 0
    for event, span in events_of(text):
        name, detail = split_event(event)
        if name == "Start":
            name, detail = split_event(detail)
        if name in names:
            start = span["start"]
            character += len(data[byte:start].decode()) - len(data[start:byte].decode())
            byte = start
            yield name, detail, range(character, character + len(data[start : span["end"]].decode()))


def split_event(event: Any) -> tuple[str, Any]:
    """Split an event into name and details: `{"Text": "a"}` gives `("Text", "a")`, and `"Rule"` has None."""
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


def _count_markup(text: str) -> int:
    """Estimate the parser's work by counting line ends, markup and table cells, including implied cells."""
    count = sum(map(text.count, _MARKUP))
    for table in re.finditer(_TABLE, text) if "|" in text and count <= MAX_MARKUP else ():
        # Rows like the first may begin further tables, none wider than the widest line.
        rows = table[0].split("\n")
        count += max(0, max(row.count("|") for row in rows) * len(rows) - table[0].count("|"))
    return count


def _in_pieces(text: str) -> Iterator[Event]:
    definitions: dict[str, str] = {}
    for count, match in enumerate(re.finditer(_DEFINITION, text)):
        if count > MAX_MARKUP:
            raise Unreadable(f"it defines more than {MAX_MARKUP:,} links", _SPLIT)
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
    """Return some whole blocks from `start` on, and their events."""
    reach = _PIECE
    while True:
        boundary = re.compile(_BOUNDARY).search(text, start + reach)
        piece = text[start : boundary.end() if boundary else None]
        if _count_markup(piece) > MAX_MARKUP:
            message = f"one of its blocks has more than {MAX_MARKUP:,} line ends, cells and signs of markup"
            raise Unreadable(message, _SPLIT)
        events = _parse_piece(piece, definitions)
        if not (boundary and events and events[-1][0] in ({"End": "CodeBlock"}, {"End": "HtmlBlock"})):
            return piece, events
        # The last block may continue, so it is left for the next piece.
        data = piece.encode()
        if cut := data.rfind(b"\n", 0, events[-1][1]["start"]) + 1:
            return data[:cut].decode(), [event for event in events if event[1]["start"] < cut]
        reach = len(piece) * 5 // 4


def _parse_piece(piece: str, definitions: dict[str, str]) -> list[Event]:
    """Parse a piece together with the definitions of the links that it uses, wherever the text has them."""
    used = set(map(label_key, re.findall(r"\[([^\[\]]{1,999}+)\]", piece))) if definitions else set()
    lead = "".join(f"{definitions[label]}\n\n" for label in sorted(used & definitions.keys()))
    lead += "<!---->\n\n" if lead else ""  # ends a footnote, which would take in indented lines
    events: Any = _PARSER.events_with_range(lead + piece)
    if not (shift := len(lead.encode())):
        return list(events)
    kept = ((event, span) for event, span in events if span["start"] >= shift)
    return [(event, {"start": span["start"] - shift, "end": span["end"] - shift}) for event, span in kept]


def label_key(text: str) -> str:
    """Return the form in which link and footnote labels are compared: without case or extra spaces."""
    return " ".join(text.casefold().split())
