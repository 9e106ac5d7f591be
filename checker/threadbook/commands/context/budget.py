"""The pieces of a context, and fitting them into a budget."""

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

MOST_NAMED = 10  # of those that one line of `context.load` does not even ask for
NAMED_ONLY = -2  # the group of pieces that are never loaded, and for whose names room is kept

_FOR_NAMES = 10  # percent of the room, at most, that naming may take from text
_LEAST = 12  # tokens; with less room than this no record is worth opening
_LEFT_OUT = "==> not loaded <==\n"


def safe(text: str) -> str:
    """With no credential, and nothing that a terminal would obey."""
    return _CONTROL.sub("\ufffd", mask(text, personal=False))


@dataclass(eq=False)
class Piece:
    path: str
    title: str
    why: str
    read: Callable[[], list[str]]
    group: int = -1  # the line of `context.load` that asks for it
    cap: int | None = None  # the most tokens that its group may take
    wanted: bool = True  # False: past a `last`, or nobody's concern now
    spare: bool = False  # not wanted, but loaded if it fits whole after all else
    session: str | None = None

    @cached_property
    def parts(self) -> list[str]:
        """The first goes in, or none does. Empty if the record cannot be read."""
        return [safe(part) for part in self.read() if part.strip()]


def constitution_lines(record: Record) -> set[int]:
    """All that is under each heading that names it. The title counts only if no other heading does."""
    headings, end = record.document.headings, len(record.document.lines) + 1
    named = [it for it in headings if _CONSTITUTION.match(record.kind.key(it.text))]
    lines: set[int] = set()
    for heading in [it for it in named if it.line != record.title_line] or named:
        after = (it.line for it in headings if it.line > heading.line and it.level <= heading.level)
        lines.update(range(heading.line, next(after, end)))
    return lines


def done_lines(record: Record) -> set[int]:
    """The ticked items, but for those with an open one under them."""
    items = record.document.items
    waiting = {item.line for item in items if item.checked is False}
    spans = (range(item.line, item.last_line + 1) for item in items if item.checked)
    return {line for span in spans if waiting.isdisjoint(span) for line in span}


def parts_of(
    record: Record, lines: range | None = None, skip: set[int] | frozenset[int] = frozenset()
) -> list[str]:
    """The text, cut before each heading and scene break. Comments cost tokens and tell a session nothing."""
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
    if not has_words and len(parts) > 1:
        parts[-2:] = [parts[-2] + parts[-1]]
    return [re.sub(r"\n{3,}", "\n\n", "\n".join(part)).strip("\n") for part in parts]


class Size(NamedTuple):
    tokens: int
    bytes: int

    def less(self, other: "Size") -> "Size":
        return Size(self.tokens - other.tokens, self.bytes - other.bytes)

    def holds(self, other: "Size") -> bool:
        return other.tokens <= self.tokens and other.bytes <= self.bytes


@dataclass
class Placed:
    piece: Piece
    how: str  # whole, cut, listed or counted
    text: str = ""
    tokens: int = 0
    cause: str = ""  # why it is not whole


@dataclass
class Fitted:
    text: str
    size: Size
    constitution_tokens: int
    placed: list[Placed] = field(default_factory=list)


def heading(path: str) -> str:
    return f"==> {safe(one_line(path))} <==\n"


def fit(constitution: str, pieces: Sequence[Piece], limit: Size, count: Callable[[str], int]) -> Fitted:
    """Never larger than `limit`. Tokens of parts need not add up, so the whole is measured too."""
    measure = cache(lambda text: Size(count(text), len(text.encode())))
    first = measure(constitution)
    if not limit.holds(first):
        flag, needed = (
            ("--budget", f"{first.tokens:,} tokens")
            if first.tokens > limit.tokens
            else ("--max-bytes", f"{first.bytes:,} bytes")
        )
        hint = f"It is never cut. Raise {flag}, or shorten the Constitution in rules.md."
        raise ThreadbookError(
            f"the constitution alone takes {needed}, which is more than {flag} allows", hint
        )
    room = limit.less(first)
    while True:
        placed = _place(pieces, room, measure)
        text = constitution + "".join(_texts(placed)) + _left_out(placed, room, measure)
        if limit.holds(size := measure(text)):
            return Fitted(text, size, first.tokens, placed)
        room = room.less(Size(max(size.tokens - limit.tokens, 0), max(size.bytes - limit.bytes, 0)))


def _place(pieces: Sequence[Piece], room: Size, measure: Callable[[str], Size]) -> list[Placed]:
    """Text first. If that leaves something out, again with room kept to say so."""
    placed = _fill(pieces, room, measure)
    left = [it.piece for it in placed if it.how == "counted"]
    if not left:
        return placed
    least = measure(_LEFT_OUT + _tally(len(pieces)))
    named = [piece for piece in left if piece.group == NAMED_ONLY][:MOST_NAMED]
    named += [piece for piece in left[:200] if piece.wanted]
    names = measure(_LEFT_OUT + _tally(len(pieces)) + "".join(map(_name, named)))
    kept = Size(
        *(
            max(low, min(need, whole * _FOR_NAMES // 100))
            for low, need, whole in zip(least, names, room, strict=True)
        )
    )
    return _fill(pieces, room.less(kept), measure)


def _fill(pieces: Sequence[Piece], room: Size, measure: Callable[[str], Size]) -> list[Placed]:
    placed = []
    spent: Counter[int] = Counter()
    broken: set[int] = set()
    for piece in pieces:
        capped = piece.cap is not None and piece.cap - spent[piece.group] < room.tokens
        allowed = room._replace(tokens=(piece.cap or 0) - spent[piece.group]) if capped else room
        cause = f"its kind's cap of {piece.cap:,} tokens" if capped else "no room"
        # The end of the log has no gaps.
        is_behind = piece.session is not None and piece.group in broken
        if not (piece.wanted or piece.spare):
            placed.append(Placed(piece, "counted"))
        elif is_behind or allowed.tokens < _LEAST or allowed.bytes < _LEAST:
            placed.append(Placed(piece, "counted", cause=cause))
        elif not piece.parts:
            placed.append(Placed(piece, "counted", cause="it is empty, or cannot be read"))
        elif taken := _most_parts(piece, allowed, measure):
            text = _text(piece, taken)
            size, is_whole = measure(text), taken == len(piece.parts)
            placed.append(
                Placed(piece, "whole" if is_whole else "cut", text, size.tokens, "" if is_whole else cause)
            )
            room = room.less(size)
            spent[piece.group] += size.tokens
        else:
            placed.append(Placed(piece, "counted", cause=cause))
            broken.add(piece.group)
    return placed


def _most_parts(piece: Piece, room: Size, measure: Callable[[str], Size]) -> int:
    def fits(parts: int) -> bool:
        text = _text(piece, parts)
        # No token is longer than this, and counting a whole novel to learn so would be slow.
        return len(text) <= min(room.bytes, room.tokens * 128) and room.holds(measure(text))

    low, high = 0, len(piece.parts)
    if fits(high):
        return high
    while high - low > 1 and not piece.spare:
        middle = (low + high) // 2
        low, high = (middle, high) if fits(middle) else (low, middle)
    return low


def _text(piece: Piece, parts: int) -> str:
    rest = len(piece.parts) - parts
    note = [f"(cut here: the file has {rest:,} more section{'s' * (rest > 1)})"] if rest else []
    return heading(piece.path) + "\n\n".join((*piece.parts[:parts], *note)) + "\n\n"


def _texts(placed: list[Placed]) -> list[str]:
    """Sessions are chosen newest first, and read oldest first."""
    texts = []
    for is_log, run in groupby((it for it in placed if it.text), key=lambda it: it.piece.session is not None):
        last = ""
        for it in reversed(list(run)) if is_log else run:
            texts.append(it.text.removeprefix(last))
            last = heading(it.piece.path) if is_log else ""
    return texts


def _left_out(placed: list[Placed], room: Size, measure: Callable[[str], Size]) -> str:
    left = [it for it in placed if it.how == "counted"]
    left.sort(key=lambda it: (it.piece.group != NAMED_ONLY, not it.piece.wanted))
    for it in placed:
        room = room.less(measure(it.text)) if it.text else room
    if not left or not room.holds(measure(_LEFT_OUT + _tally(len(left)))):
        return ""
    room = room.less(measure(_LEFT_OUT + _tally(len(left))))
    lines = []
    unasked: Counter[int] = Counter()
    for it in left:
        unasked[it.piece.group] += not it.piece.wanted
        if unasked[it.piece.group] <= MOST_NAMED:
            if not room.holds(size := measure(line := _name(it.piece))):
                break
            room = room.less(size)
            it.how, it.tokens = "listed", size.tokens
            lines.append(line)
    return _LEFT_OUT + "".join(lines) + _tally(len(left) - len(lines), more=bool(lines))


def _name(piece: Piece) -> str:
    return safe(f"- {one_line(piece.title)[:120]}: {one_line(piece.path)}") + "\n"


def _tally(number: int, *, more: bool = True) -> str:
    return f"{number:,} {'more ' * more}record{'s' * (number != 1)}\n" if number else ""
