"""The pieces of a context, and fitting them into a budget.

Pieces come most important first. Each is loaded whole if it fits, or else cut before a heading. One that does
not fit even so is listed by its title at the end or, if there is no room for that, only counted.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import groupby
from typing import NamedTuple

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.splice import one_line
from threadbook.book.records import Record
from threadbook.scan.mask import mask

_CONSTITUTION = re.compile(r"(?:\d+_)*(?:\w+_)?constitution(?:_|$)")
_SCENE_BREAK = re.compile(r" {0,3}([*_-])(?: *\1){2,}\s*")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")

_MAX_UNWANTED_NAMED = 10  # of the records that one line of `context.load` does not ask for
NAMED_ONLY = -2  # the group of pieces that are never loaded, and for whose names room is kept

_PERCENT_FOR_NAMES = 10  # the most of the budget that the list of names may take from the text
_MIN_ROOM = 12  # tokens; with less room than this, no record is worth reading
_LEFT_OUT = "==> not loaded <==\n"


def sanitize(text: str) -> str:
    """Return the text with credentials masked, and without control characters that a terminal would obey."""
    return _CONTROL.sub("\ufffd", mask(text, personal=False))


@dataclass(eq=False)
class Piece:
    """A record, or a session of the log, that may go into the context. Its text is read only if needed."""

    path: str
    title: str
    reason: str
    read: Callable[[], list[str]]
    group: int = -1  # the line of `context.load` that asks for it
    cap: int | None = None  # the most tokens that its group may take
    wanted: bool = True  # False if it is older than `last` allows, or a person whom the work does not name
    optional: bool = False  # not wanted, but loaded if it fits whole after all else
    session: str | None = None

    @cached_property
    def parts(self) -> list[str]:
        """The text, split where it may be cut. Empty if the record cannot be read."""
        return [sanitize(part) for part in self.read() if part.strip()]


def constitution_lines(record: Record) -> set[int]:
    """Return the lines under each Constitution heading. The title counts only if no other heading does."""
    headings, end = record.document.headings, len(record.document.lines) + 1
    named = [heading for heading in headings if _CONSTITUTION.match(record.kind.key(heading.text))]
    sections = [heading for heading in named if heading.line != record.title_line]
    lines: set[int] = set()
    for heading in sections or named:
        stops = (
            other.line for other in headings if other.line > heading.line and other.level <= heading.level
        )
        lines.update(range(heading.line, next(stops, end)))
    return lines


def done_lines(record: Record) -> set[int]:
    """Return the lines of the ticked items, except those with an unticked item under them."""
    items = record.document.items
    unticked = {item.line for item in items if item.checked is False}
    spans = (range(item.line, item.last_line + 1) for item in items if item.checked)
    return {line for span in spans if unticked.isdisjoint(span) for line in span}


def parts_of(
    record: Record, lines: range | None = None, skip: set[int] | frozenset[int] = frozenset()
) -> list[str]:
    """Return a record's text without comments, split before each heading and scene break."""
    document = record.document
    lines = lines or range(1, len(document.lines) + 1)
    left_out = {*skip, *(line for block in document.comments for line in block)}
    starts = {heading.line for heading in document.headings}
    starts.update(
        number
        for number in lines
        if number > document.body_line
        and _SCENE_BREAK.fullmatch(document.lines[number - 1])
        and not (document.lines[number - 2].strip() or document.is_literal(number))
    )
    parts: list[list[str]] = [[]]
    has_words = False
    for number in lines:
        if number in left_out:
            continue
        if number in starts and has_words:  # a heading stays with what follows it
            parts.append([])
            has_words = False
        line = document.lines[number - 1]
        has_words = has_words or (
            bool(line.strip()) and number not in starts and number >= document.body_line
        )
        parts[-1].append(line)
    if not has_words and len(parts) > 1:  # an empty last section stays with the one before it
        parts[-2:] = [parts[-2] + parts[-1]]
    return [re.sub(r"\n{3,}", "\n\n", "\n".join(part)).strip("\n") for part in parts]


class Size(NamedTuple):
    tokens: int
    bytes: int

    def minus(self, other: "Size") -> "Size":
        return Size(self.tokens - other.tokens, self.bytes - other.bytes)

    def has_room_for(self, other: "Size") -> bool:
        return other.tokens <= self.tokens and other.bytes <= self.bytes


@dataclass
class Placed:
    """How much of a piece went into the context."""

    piece: Piece
    loaded: str  # whole, cut, listed or counted
    text: str = ""
    tokens: int = 0
    cause: str = ""  # why it is not whole


@dataclass
class Fitted:
    text: str
    size: Size
    constitution_tokens: int
    placed: list[Placed] = field(default_factory=list)


def file_heading(path: str) -> str:
    return f"==> {sanitize(one_line(path))} <==\n"


def fit(constitution: str, pieces: Sequence[Piece], limit: Size, count: Callable[[str], int]) -> Fitted:
    """Return the constitution and as much of the pieces as fits in `limit`.

    The tokens of a text may be more than those of its parts, so the result is measured too. If it is too
    large, the pieces are placed again in less room.
    """
    measure = cache(lambda text: Size(count(text), len(text.encode())))
    fixed = measure(constitution)
    if not limit.has_room_for(fixed):
        if fixed.tokens > limit.tokens:
            flag, needed = "--budget", f"{fixed.tokens:,} tokens"
        else:
            flag, needed = "--max-bytes", f"{fixed.bytes:,} bytes"
        hint = f"It is never cut. Raise {flag}, or shorten the Constitution in rules.md."
        raise ThreadbookError(
            f"the constitution alone takes {needed}, which is more than {flag} allows", hint
        )
    room = limit.minus(fixed)
    while True:
        placed = _place(pieces, room, measure)
        text = constitution + "".join(_texts(placed)) + _list_left_out(placed, room, measure)
        if limit.has_room_for(size := measure(text)):
            return Fitted(text, size, fixed.tokens, placed)
        room = room.minus(Size(max(size.tokens - limit.tokens, 0), max(size.bytes - limit.bytes, 0)))


def _place(pieces: Sequence[Piece], room: Size, measure: Callable[[str], Size]) -> list[Placed]:
    """Fill the room with text. If something is left out, fill it again with room reserved to say so."""
    placed = _fill(pieces, room, measure)
    left_out = [item.piece for item in placed if item.loaded == "counted"]
    if not left_out:
        return placed
    named = [piece for piece in left_out if piece.group == NAMED_ONLY][:_MAX_UNWANTED_NAMED]
    named += [piece for piece in left_out[:200] if piece.wanted]
    count_only = _LEFT_OUT + _count_line(len(pieces))
    least, needed = measure(count_only), measure(count_only + "".join(map(_name_line, named)))
    reserved = Size(
        max(least.tokens, min(needed.tokens, room.tokens * _PERCENT_FOR_NAMES // 100)),
        max(least.bytes, min(needed.bytes, room.bytes * _PERCENT_FOR_NAMES // 100)),
    )
    return _fill(pieces, room.minus(reserved), measure)


def _fill(pieces: Sequence[Piece], room: Size, measure: Callable[[str], Size]) -> list[Placed]:
    """Give each piece in turn as much of the remaining room as it needs, and as its group's cap allows."""
    placed = []
    spent: Counter[int] = Counter()
    groups_with_gap: set[int] = set()
    for piece in pieces:
        capped = piece.cap is not None and piece.cap - spent[piece.group] < room.tokens
        allowed = room._replace(tokens=(piece.cap or 0) - spent[piece.group]) if capped else room
        cause = f"its kind's cap of {piece.cap:,} tokens" if capped else "no room"
        # Once a session does not fit, older ones are skipped, so the log is shown without gaps.
        is_behind_gap = piece.session is not None and piece.group in groups_with_gap
        if not (piece.wanted or piece.optional):
            placed.append(Placed(piece, "counted"))
        elif is_behind_gap or allowed.tokens < _MIN_ROOM or allowed.bytes < _MIN_ROOM:
            placed.append(Placed(piece, "counted", cause=cause))
        elif not piece.parts:
            placed.append(Placed(piece, "counted", cause="it is empty, or cannot be read"))
        elif taken := _parts_that_fit(piece, allowed, measure):
            text = _text(piece, taken)
            size, is_whole = measure(text), taken == len(piece.parts)
            placed.append(
                Placed(piece, "whole" if is_whole else "cut", text, size.tokens, "" if is_whole else cause)
            )
            room = room.minus(size)
            spent[piece.group] += size.tokens
        else:
            placed.append(Placed(piece, "counted", cause=cause))
            groups_with_gap.add(piece.group)
    return placed


def _parts_that_fit(piece: Piece, room: Size, measure: Callable[[str], Size]) -> int:
    """Return how many of the piece's parts fit, by binary search. An optional piece is never cut."""

    def fits(parts: int) -> bool:
        text = _text(piece, parts)
        # No token has more than 128 characters, which rules out a huge text without counting its tokens.
        return len(text) <= min(room.bytes, room.tokens * 128) and room.has_room_for(measure(text))

    low, high = 0, len(piece.parts)
    if fits(high):
        return high
    while high - low > 1 and not piece.optional:
        middle = (low + high) // 2
        low, high = (middle, high) if fits(middle) else (low, middle)
    return low


def _text(piece: Piece, parts: int) -> str:
    rest = len(piece.parts) - parts
    note = [f"(cut here: the file has {rest:,} more section{'s' * (rest > 1)})"] if rest else []
    return file_heading(piece.path) + "\n\n".join((*piece.parts[:parts], *note)) + "\n\n"


def _texts(placed: list[Placed]) -> list[str]:
    """Return the texts in order. Sessions are chosen newest first, but are printed oldest first."""
    texts = []
    loaded = (item for item in placed if item.text)
    for is_log, run in groupby(loaded, key=lambda item: item.piece.session is not None):
        previous_heading = ""  # sessions from one file share its heading
        for item in reversed(list(run)) if is_log else run:
            texts.append(item.text.removeprefix(previous_heading))
            previous_heading = file_heading(item.piece.path) if is_log else ""
    return texts


def _list_left_out(placed: list[Placed], room: Size, measure: Callable[[str], Size]) -> str:
    """Return the closing list of what was not loaded, and mark the pieces that it names as listed."""
    left_out = [item for item in placed if item.loaded == "counted"]
    left_out.sort(key=lambda item: (item.piece.group != NAMED_ONLY, not item.piece.wanted))
    for item in placed:
        room = room.minus(measure(item.text)) if item.text else room
    if not left_out or not room.has_room_for(measure(_LEFT_OUT + _count_line(len(left_out)))):
        return ""
    room = room.minus(measure(_LEFT_OUT + _count_line(len(left_out))))
    lines = []
    unwanted: Counter[int] = Counter()
    for item in left_out:
        unwanted[item.piece.group] += not item.piece.wanted
        if unwanted[item.piece.group] <= _MAX_UNWANTED_NAMED:
            if not room.has_room_for(size := measure(line := _name_line(item.piece))):
                break
            room = room.minus(size)
            item.loaded, item.tokens = "listed", size.tokens
            lines.append(line)
    return _LEFT_OUT + "".join(lines) + _count_line(len(left_out) - len(lines), more=bool(lines))


def _name_line(piece: Piece) -> str:
    return sanitize(f"- {one_line(piece.title)[:120]}: {one_line(piece.path)}") + "\n"


def _count_line(number: int, *, more: bool = True) -> str:
    return f"{number:,} {'more ' * more}record{'s' * (number != 1)}\n" if number else ""
