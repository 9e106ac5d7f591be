"""The pieces of a context, and fitting them into a budget.

Pieces come most important first. Each is loaded whole if it fits, or else cut before a heading. One that does
not fit even so is listed by its title at the end or, if there is no room for that, only counted.

A list takes only a share of the room that is left, so that the pieces after it get some too. It then gets
back what they did not use. A record that has a line in a list is given in full only from what remains.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.document import parse_body
from threadbook.base.markdown.splice import one_line
from threadbook.base.patterns import lazy_pattern
from threadbook.base.wording import count
from threadbook.book.records import Record
from threadbook.scan.mask import mask

_CONSTITUTION = lazy_pattern(r"(?:\d+_)*(?:\w+_)?constitution(?:_|$)")
_SCENE_BREAK = lazy_pattern(r" {0,3}([*_-])(?: *\1){2,}\s*")
_CONTROL = lazy_pattern("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")

MAX_UNWANTED_NAMED = 10  # of the records that one line of `context.load` does not ask for

_PERCENT_FOR_NAMES = 10  # the most of the budget that the list of names may take from the text
_PERCENT_FOR_A_LIST = 60  # of the room that is left
_PERCENT_FOR_ALL_TITLES = 95  # what a binding list may take, if it can then name every record
_LONG_SECTION = 1000  # characters; a longer one may also be cut between its list items
_SHORTEST_SUMMARY = (8, 30)  # tokens and bytes, on average
_MAX_MISSES = 8  # records of one group that are read and found too long, before the rest are only named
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
    line: int = 0  # tells the sessions of one file apart
    is_in_list: bool = False  # whether a list has a line for it

    @cached_property
    def heading(self) -> str:
        return file_heading(self.path)

    @cached_property
    def parts(self) -> list[str]:
        """The text, split where it may be cut. Empty if the record cannot be read.

        A part that begins with a line break continues the section before it.
        """
        return [sanitize(part) for part in self.read() if part.strip()]


class Detail(IntEnum):
    """How much a list says of each record."""

    TITLE = auto()
    SUMMARY = auto()
    FILE_NAME = auto()  # as well as the title and the summary


class ListLine(NamedTuple):
    path: str
    heading: str
    reason: str
    text: Callable[[Detail], str]


@dataclass(eq=False, kw_only=True)
class Listing(Piece):
    """A piece that is a list, with its most important lines first."""

    lines: list[ListLine]
    advice: str  # how to get the lines that are left out
    names_records: bool  # whether each line stands for a whole record
    is_binding: bool  # whether naming every record matters more than the pieces after it
    preferred: int = 0  # how many of the first lines keep their summaries where the others have only titles


class OlderRecords(Piece):
    """The records that are older than `last` allows. There may be thousands, so one piece counts them."""

    def __init__(self, paths: list[str], reason: str, group: int) -> None:
        super().__init__("", "", reason, list, group, wanted=False)
        self.paths = paths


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


def split_long_lists(parts: list[str]) -> list[str]:
    """Split each long part between its list items, so that one long list is not left out as a whole."""
    result = []
    for part in parts:
        starts = []
        if len(part) > _LONG_SECTION:
            starts = [item.line - 1 for item in parse_body(part).items if item.depth == 0][1:]
        lines = part.split("\n")
        for start, stop in pairwise([0, *starts, len(lines)]):
            result.append("\n" * (start > 0) + "\n".join(lines[start:stop]))
    return result


class Size(NamedTuple):
    tokens: int
    bytes: int

    def minus(self, other: "Size") -> "Size":
        return Size(self.tokens - other.tokens, self.bytes - other.bytes)

    def plus(self, other: "Size") -> "Size":
        return Size(self.tokens + other.tokens, self.bytes + other.bytes)

    def percent(self, share: int) -> "Size":
        return Size(self.tokens * share // 100, self.bytes * share // 100)

    def has_room_for(self, other: "Size") -> bool:
        return other.tokens <= self.tokens and other.bytes <= self.bytes


@dataclass(slots=True)
class Placed:
    """How much of a piece went into the context."""

    piece: Piece
    loaded: str  # whole, cut, listed or counted
    text: str = ""
    tokens: int = 0
    cause: str = ""  # why it is not whole
    shown: int = 0  # how many lines of a list


class Fitted(NamedTuple):
    text: str
    size: Size
    constitution_tokens: int
    placed: list[Placed]


def file_heading(path: str) -> str:
    return f"==> {sanitize(one_line(path))} <==\n"


def fit(
    constitution: str, pieces: Sequence[Piece], limit: Size, count_tokens: Callable[[str], int]
) -> Fitted:
    """Return the constitution and as much of the pieces as fits in `limit`.

    The tokens of a text may be more than those of its parts, so the result is measured too. If it is too
    large, the pieces are placed again in less room.
    """
    measure = cache(lambda text: Size(count_tokens(text), len(text.encode(errors="replace"))))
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
    left_out = [item.piece for item in _left_out(placed)]
    reserved = Size(0, 0)
    if _record_count(left_out):
        count_only = _LEFT_OUT + _count_line(_record_count(pieces))
        names = "".join(_name_line(piece) for piece in left_out[:200] if piece.wanted)
        least, needed = measure(count_only), measure(count_only + names)
        most = room.percent(_PERCENT_FOR_NAMES)
        reserved = Size(
            max(least.tokens, min(needed.tokens, most.tokens)),
            max(least.bytes, min(needed.bytes, most.bytes)),
        )
        placed = _fill(pieces, room.minus(reserved), measure)
    return _fill_rest(placed, _unused(placed, room.minus(reserved), measure), measure)


def _fill(pieces: Sequence[Piece], room: Size, measure: Callable[[str], Size]) -> list[Placed]:
    """Give each piece in turn as much of the remaining room as it needs, and as its group's cap allows."""
    placed = []
    spent: Counter[int] = Counter()
    misses: Counter[int] = Counter()
    is_log_cut = False
    binding = next((piece for piece in pieces if isinstance(piece, Listing) and piece.is_binding), None)
    for piece in pieces:
        if piece is binding:
            binding = None
        if isinstance(piece, Listing):
            item = _place_list(piece, room.percent(_PERCENT_FOR_A_LIST), measure)
            if piece.is_binding and item.shown < len(piece.lines):
                titles = _list_at(piece, Detail.TITLE, room.percent(_PERCENT_FOR_ALL_TITLES), measure)
                item = titles if titles.loaded == "whole" else item
        elif piece.is_in_list or not (piece.wanted or piece.optional):
            item = Placed(piece, "counted")
        elif misses[piece.group] >= _MAX_MISSES or (piece.session is not None and is_log_cut):
            # Once a session does not fit, older ones are skipped, so the log is shown without gaps.
            item = Placed(piece, "counted", cause="no room")
        else:
            item = _place_text(piece, room, spent, measure)
            if binding and (piece.session is not None or piece.group < 0):
                item = _cut_for_list(item, binding, room, spent, measure)
            misses[piece.group] += not item.text
            is_log_cut = is_log_cut or (piece.session is not None and not item.text and bool(piece.parts))
        placed.append(item)
        room = room.minus(measure(item.text)) if item.text else room
    return placed


def _cut_for_list(
    item: Placed, binding: Listing, room: Size, spent: Counter[int], measure: Callable[[str], Size]
) -> Placed:
    """Cut a long session, or a record of `--about`, to leave room for the titles of a list after it.

    A session leaves room for all of them, if its beginning still fits then. Otherwise the two share equally.
    """
    if room.percent(100 - _PERCENT_FOR_ALL_TITLES).has_room_for(measure(item.text)):
        return item
    spent[item.piece.group] -= item.tokens
    titles = _list_at(binding, Detail.TITLE, room.percent(_PERCENT_FOR_ALL_TITLES), measure)
    if titles.loaded == "whole" and item.piece.session is not None:
        needed = measure(titles.text).plus(room.percent(100 - _PERCENT_FOR_ALL_TITLES))
        if (shorter := _place_text(item.piece, room.minus(needed), spent, measure)).text:
            return shorter
    titles = _list_at(binding, Detail.TITLE, room.percent(50), measure)
    return _place_text(item.piece, room.minus(measure(titles.text)), spent, measure)


def _fill_rest(placed: list[Placed], room: Size, measure: Callable[[str], Size]) -> list[Placed]:
    """Give the unused room to the lists' lines, then to their summaries, and last to whole records."""
    result = []
    for item in placed:
        if isinstance(item.piece, Listing):
            room = room.plus(measure(item.text))
            larger = _place_list(item.piece, room, measure)
            result.append(
                larger if larger.shown >= item.shown and len(larger.text) >= len(item.text) else item
            )
            room = room.minus(measure(result[-1].text))
        else:
            result.append(item)
    if any(isinstance(x.piece, Listing) and x.piece.is_binding and x.loaded != "whole" for x in result):
        return result
    for index, item in enumerate(result):
        if isinstance(item.piece, Listing) and item.piece.is_binding:
            fuller = _with_most_summaries(item.piece, room.plus(measure(item.text)), measure)
            if fuller.loaded == "whole" and len(fuller.text) > len(item.text):
                result[index], room = fuller, room.plus(measure(item.text)).minus(measure(fuller.text))
    spent: Counter[int] = Counter()
    for index, item in enumerate(result):
        if item.piece.is_in_list and item.piece.wanted:
            result[index] = _place_text(item.piece, room, spent, measure)
            room = room.minus(measure(result[index].text))
    return result


def _unused(placed: list[Placed], room: Size, measure: Callable[[str], Size]) -> Size:
    """Return the room that the placed pieces leave."""
    for item in placed:
        room = room.minus(measure(item.text)) if item.text else room
    return room


def _place_text(piece: Piece, room: Size, spent: Counter[int], measure: Callable[[str], Size]) -> Placed:
    """Place as much of a piece as fits, and add its tokens to what its group has `spent`."""
    capped = piece.cap is not None and piece.cap - spent[piece.group] < room.tokens
    allowed = room._replace(tokens=(piece.cap or 0) - spent[piece.group]) if capped else room
    cause = f"its kind's cap of {piece.cap:,} tokens" if capped else "no room"
    if min(allowed) < _MIN_ROOM:
        return Placed(piece, "counted", cause=cause)
    if not piece.parts:
        return Placed(piece, "counted", cause="it is empty, or cannot be read")
    if not (taken := _parts_that_fit(piece, allowed, measure)):
        return Placed(piece, "counted", cause=cause)
    text = _text(piece, taken)
    tokens, is_whole = measure(text).tokens, taken == len(piece.parts)
    spent[piece.group] += tokens
    return Placed(piece, "whole" if is_whole else "cut", text, tokens, "" if is_whole else cause)


def _place_list(listing: Listing, room: Size, measure: Callable[[str], Size]) -> Placed:
    """Place a list with the most detail at which all of it fits, or else as many lines as fit."""
    best = _list_at(listing, Detail.TITLE, room, measure)
    if best.loaded != "whole":
        fuller = _list_at(listing, Detail.TITLE, room, measure, listing.preferred)
        return fuller if fuller.shown >= listing.preferred else best
    # Summaries need each record to be read, which is not worth trying where they plainly cannot fit.
    least = Size(*(size * len(listing.lines) for size in _SHORTEST_SUMMARY))
    may_have_room = room.minus(measure(best.text)).has_room_for(least)
    for detail in Detail if may_have_room else [Detail.TITLE]:
        if (fuller := _list_at(listing, detail, room, measure, listing.preferred)).loaded != "whole":
            break
        best = fuller
    return best


def _with_most_summaries(listing: Listing, room: Size, measure: Callable[[str], Size]) -> Placed:
    """Place every title of a list, and the summaries of as many of its first lines as then fit."""
    titles = _list_at(listing, Detail.TITLE, room, measure)
    spare = room._replace(tokens=min(room.tokens, listing.cap or room.tokens)).minus(measure(titles.text))
    summaries = 0
    for line in listing.lines:
        spare = spare.plus(measure(line.text(Detail.TITLE))).minus(measure(line.text(Detail.SUMMARY)))
        if min(spare) < 0:
            break
        summaries += 1
    # That count is an estimate, since the tokens of a text are not the sum of those of its parts.
    attempts = (_list_at(listing, Detail.TITLE, room, measure, number) for number in range(summaries, 0, -1))
    return next((placed for placed in attempts if placed.loaded == "whole"), titles)


def _list_at(
    listing: Listing,
    detail: Detail,
    room: Size,
    measure: Callable[[str], Size],
    summaries: int = 0,
) -> Placed:
    """Place as many lines as fit, grouped under their headings, with a count of the rest.

    The first lines, as many as `summaries`, have their summary even where `detail` asks only for titles.
    """

    def rest(number: int) -> str:
        return f"({number:,} more: {listing.advice})\n"

    tokens, size = min(room.tokens, listing.cap or room.tokens), room.bytes  # what is left of the room
    count_size = measure(rest(len(listing.lines)))
    texts: list[str] = []
    headings: set[str] = set()
    with_count = 0  # how many lines leave room for the count
    for position, line in enumerate(listing.lines):
        adds_summary = detail is Detail.TITLE and position < summaries
        text = f"- {line.text(Detail.SUMMARY if adds_summary else detail)}\n"
        needed = measure(text)
        if line.heading not in headings:
            headings.add(line.heading)
            needed = needed.plus(measure(file_heading(line.heading) + "\n"))
        tokens, size = tokens - needed.tokens, size - needed.bytes
        if tokens < 0 or size < 0:
            del texts[with_count:]
            break
        texts.append(text)
        with_count += tokens >= count_size.tokens and size >= count_size.bytes
    if not texts:
        return Placed(listing, "counted", cause="no room")
    groups: dict[str, list[str]] = {}
    for line, text in zip(listing.lines, texts, strict=False):
        groups.setdefault(line.heading, []).append(text)
    if listing.names_records:  # so that the kinds keep their order, whichever has the first line
        groups = dict(sorted(groups.items()))
    left = len(listing.lines) - len(texts)
    blocks = "\n".join(file_heading(heading) + "".join(lines) for heading, lines in groups.items())
    text = blocks + (rest(left) if left else "") + "\n"
    return Placed(listing, "cut" if left else "whole", text, cause="no room" * bool(left), shown=len(texts))


def _parts_that_fit(piece: Piece, room: Size, measure: Callable[[str], Size]) -> int:
    """Return how many of the piece's parts fit, by binary search. Some pieces are never cut."""

    def fits(parts: int) -> bool:
        text = _text(piece, parts)
        # No token has more than 128 characters, which rules out a huge text without counting its tokens.
        return len(text) <= min(room.bytes, room.tokens * 128) and room.has_room_for(measure(text))

    low, high = 0, len(piece.parts)
    if fits(high):
        return high
    while high - low > 1 and not (piece.optional or piece.is_in_list):
        middle = (low + high) // 2
        low, high = (middle, high) if fits(middle) else (low, middle)
    return low


def _text(piece: Piece, parts: int) -> str:
    first, *others = piece.parts[:parts]
    text = first + "".join(part if part.startswith("\n") else "\n\n" + part for part in others)
    if rest := piece.parts[parts:]:
        sections = sum(not part.startswith("\n") for part in rest)
        more = count(sections, "more section") if sections else count(len(rest), "more item")
        text = f"{text.rstrip()}\n\n(cut here: the file has {more})"
    return piece.heading + text + "\n\n"


def _texts(placed: list[Placed]) -> list[str]:
    """Return the texts in order. Sessions are chosen newest first, but are printed together, oldest first."""
    loaded = [item for item in placed if item.text]
    sessions = [item for item in loaded if item.piece.session is not None]
    texts = []
    for item in loaded:
        if item.piece.session is None:
            texts.append(sanitize(item.text) if isinstance(item.piece, Listing) else item.text)
        elif item is sessions[0]:
            previous_heading = ""  # sessions from one file share its heading
            for session in reversed(sessions):
                texts.append(session.text.removeprefix(previous_heading))
                previous_heading = session.piece.heading
    return texts


def _left_out(placed: list[Placed]) -> list[Placed]:
    """Return the pieces that have no text, and that no list names or counts."""
    return [item for item in placed if item.loaded == "counted" and not item.piece.is_in_list]


def _list_left_out(placed: list[Placed], room: Size, measure: Callable[[str], Size]) -> str:
    """Return the closing list of what was not loaded, and mark the pieces that it names as listed."""
    left_out = sorted(_left_out(placed), key=lambda item: not item.piece.wanted)
    room = _unused(placed, room, measure)
    total = _record_count([item.piece for item in left_out])
    if not total or not room.has_room_for(least := measure(_LEFT_OUT + _count_line(total))):
        return ""
    room = room.minus(least)
    seen: Counter[int] = Counter()
    unwanted: Counter[int] = Counter()
    ranked = []
    for item in left_out:
        seen[item.piece.group] += 1
        unwanted[item.piece.group] += not item.piece.wanted
        if unwanted[item.piece.group] <= MAX_UNWANTED_NAMED and not isinstance(item.piece, OlderRecords):
            ranked.append((seen[item.piece.group], item))
    # The groups take turns, so that a large one cannot keep all of another's names out.
    for _, item in sorted(ranked, key=lambda pair: pair[0]):
        if not room.has_room_for(size := measure(_name_line(item.piece))):
            break
        room = room.minus(size)
        item.loaded, item.tokens = "listed", size.tokens
    lines = [_name_line(item.piece) for item in left_out if item.loaded == "listed"]
    return _LEFT_OUT + "".join(lines) + _count_line(total - len(lines), more=bool(lines))


def _record_count(pieces: Sequence[Piece]) -> int:
    return sum(len(piece.paths) if isinstance(piece, OlderRecords) else 1 for piece in pieces)


def _name_line(piece: Piece) -> str:
    return sanitize(f"- {one_line(piece.title)[:120]}: {one_line(piece.path)}") + "\n"


def _count_line(number: int, *, more: bool = True) -> str:
    return f"{number:,} {'more ' * more}record{'s' * (number != 1)}\n" if number else ""
