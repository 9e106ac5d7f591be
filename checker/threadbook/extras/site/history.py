"""The sessions of the slider, and how today's people and threads were edited in each."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from threadbook.base.errors import Unreadable
from threadbook.base.markdown.document import parse, parse_body
from threadbook.base.markdown.names import key_of
from threadbook.base.text import canonical
from threadbook.book.contents import Book
from threadbook.book.facts import session_key
from threadbook.book.links import stem
from threadbook.book.outline import outline_of, sessions_in
from threadbook.book.records import Record, read_record
from threadbook.book.snapshot import Change, File, Overlay
from threadbook.git.timeline import Step, Timeline
from threadbook.scan.mask import mask, replace_hits, secrets_to_mask

_ITEM_START = re.compile(r"\n(?=[-*+] |\d+[.)] |#)")
_PLAIN_ITEM = re.compile(r"(?:[-*+]|\d+[.)]) .*\n*")


class Placed(NamedTuple):
    step: Step
    stops: range  # several for a squash, an import, or the commit that adopts a book


class Stops:
    """One for each logged session, and one more for whatever has happened since the last."""

    def __init__(self, book: Book, timeline: Timeline | None) -> None:
        self.book = book
        self.timeline = timeline
        self.sessions = book.sessions
        self._by_heading = {(it.id, it.date, it.title): stop for stop, it in enumerate(self.sessions)}
        numbered = [(it.id, stop) for stop, it in enumerate(self.sessions) if it.id]
        self._by_id = {name.partition("-")[0]: stop for name, stop in numbered} | dict(numbered)
        self._by_date: dict[str, list[int]] = {}
        for stop, session in enumerate(self.sessions):
            if session.date:
                self._by_date.setdefault(session.date, []).append(stop)
        self.placed = self._place(timeline) if timeline else []
        self.last = max([0, len(self.sessions) - 1, *(it.stops[-1] for it in self.placed)])

    def cited(self, session: str) -> int | None:
        return self._by_id.get(session)

    def dated(self, date: str, among: range) -> int | None:
        """The first of these sessions that was held on that day."""
        return next((stop for stop in self._by_date.get(date, ()) if stop in among), None)

    def text(self, file: File | None) -> bytes:
        """A past version of a file, as UTF-8."""
        assert self.timeline
        return canonical(self.timeline.objects.read(file.blob)) if file and file.mode == "file" else b""

    def _place(self, timeline: Timeline) -> list[Placed]:
        """A commit that names no session and logs none is work towards the next that does."""
        commits = timeline.read(timeline.parents) if timeline.cut_off else timeline.commits
        placed, following = [], len(self.sessions)
        for step in reversed([*commits, timeline.pending]):
            if not any(step.config.kind_of(path) for changes in step.changes for path in changes):
                continue
            own = list(self._logged(step)) or self._named(timeline, step)
            if len(step.parents) > 1 and step.commit:  # its branches have told their own stories
                own = [max(own) if own else max(following - 1, 0)]
            elif own:
                following = min(own)
            placed.append(Placed(step, range(min(own or [following]), max(own or [following]) + 1)))
        return placed[::-1]

    def _named(self, timeline: Timeline, step: Step) -> list[int]:
        message = timeline.message(step.commit)
        named = (self.cited(session_key(it)) for it in message.trailers("Session")) if message else ()
        return [stop for stop in named if stop is not None]

    def _logged(self, step: Step) -> Iterator[int]:
        for path, (old, new) in step.changes[0].items():
            if (kind := step.config.kind_of(path)) and kind.is_a("log") and kind.holds_record(path):
                before, after = self.text(old), self.text(new)
                if after.startswith(before):
                    added = after[len(before) :]
                else:
                    had = set(before.split(b"\n"))
                    added = b"\n".join(line for line in after.split(b"\n") if line not in had)
                for it in sessions_in(parse_body(added.decode(errors="replace")), "" if old else path):
                    stop = self._by_heading.get((it.id, it.date, it.title), self.cited(it.id))
                    if stop is not None:
                        yield stop


def masked_text(text: str) -> str:
    """Every line keeps its number, also after a key block."""
    data = text.encode()
    hits = secrets_to_mask(data)
    return replace_hits(
        data, hits, lambda hit: f"[{hit.kind}]".encode() + b"\n" * data.count(b"\n", hit.start, hit.end)
    ).decode(errors="replace")


def masked_book(book: Book) -> Book:
    """Whole files are masked, since a line of a key block cannot be recognised alone."""
    changed = {}
    for path, kind in book.kinds.items():
        try:
            text = book.text(path) if kind.holds_record(path) else ""
        except Unreadable:
            continue
        if (masked := masked_text(text)) != text:
            changed[path] = masked.encode()
    return Book(Overlay(book.snapshot, changed), book.config) if changed else book


def masked_data(value: Any) -> Any:
    """For what no file's text shows: file names, and a key that Markdown's escapes had broken up."""
    if isinstance(value, str):
        return mask(value, personal=False)
    if not secrets_to_mask("\n".join(_strings(value)).encode(errors="replace")):
        return value
    if isinstance(value, dict):
        return {key: masked_data(item) for key, item in value.items()}
    return [masked_data(item) for item in value]


def _strings(value: Any) -> Iterator[str]:
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict | list | tuple):
            waiting.extend(item.values() if isinstance(item, dict) else item)


class Edit(NamedTuple):
    """`old` and `new` lack the list items that both have, which makes a long history quick to read."""

    path: str  # today's
    stops: range
    old: Record | None  # None for a new file
    new: Record
    merges: bool


def edits_of(stops: Stops, kind: str) -> Iterator[Edit]:
    """Oldest first. Without git, each record is one edit that may lie in any session."""
    book = stops.book
    if stops.timeline is None:
        for path in book.paths_of(kind):
            if record := book.readable(path):
                yield Edit(path, range(stops.last + 1), None, record, False)
        return
    for path, among, (old, new), merges in reversed(list(_changes(stops, kind))):
        before, after = _without_shared(_text(stops, old), _text(stops, new))
        yield Edit(path, among, _read(book, path, before) if old else None, _read(book, path, after), merges)


def _changes(stops: Stops, kind: str) -> Iterator[tuple[str, range, Change, bool]]:
    """Newest first, so that each name can be traced back from today."""
    book = stops.book
    today = {path: path for path in book.paths_of(kind)}
    aliases = {key_of(name): path for path in today for name in book.outline(path).aliases}
    for step, among in reversed(stops.placed):
        for changes in step.changes:
            ours = {
                path: change
                for path, change in changes.items()
                if (its := step.config.kind_of(path)) and its.is_a(kind) and its.holds_record(path)
            }
            moved = _moves(stops, ours, today)
            for path, (old, new) in ours.items():
                if new and (now := today.get(path) or aliases.get(key_of(stem(path)))):
                    was = ours[moved[path]].old if path in moved else old
                    if was or len(step.parents) < 2:  # what a merge adds, its branch has added before
                        yield now, among, Change(was, new), len(step.parents) > 1
            today |= {earlier: today[later] for later, earlier in moved.items()}


def _moves(stops: Stops, changes: Mapping[str, Change], today: Mapping[str, str]) -> dict[str, str]:
    """For each new file, the deleted one that it shares a name with, or else most of its list items."""
    gone = [path for path, change in changes.items() if change.new is None]
    come = [path for path, change in changes.items() if change.old is None and path in today]
    if not (gone and come):
        return {}

    def marks(path: str, model: str) -> tuple[set[str], set[str]]:
        record = _read(stops.book, model, _text(stops, changes[path].old or changes[path].new))
        outline = outline_of(record)
        names = {key_of(it) for it in (stem(path), outline.title, *outline.aliases)} - {""}
        return names, {item.text for item in record.document.items}

    earlier, moved = {path: marks(path, today[come[0]]) for path in gone}, {}
    later = {path: marks(path, today[path]) for path in come}
    for by_name in (True, False):
        for path, (names, items) in later.items():
            for old, (old_names, old_items) in earlier.items() if path not in moved else ():
                if names & old_names if by_name else 2 * len(items & old_items) > len(old_items):
                    moved[path] = old
                    del earlier[old]
                    break
    return moved


def _text(stops: Stops, file: File | None) -> str:
    return stops.text(file).decode(errors="replace")


def _read(book: Book, path: str, text: str) -> Record:
    kind, text = book.kinds[path], masked_text(text)
    try:
        document = parse(text)
    except Unreadable:  # the lists below a broken front matter still count
        document = parse_body(text)
    return read_record(path, kind, document, book.schema(kind).vocabulary)


def _without_shared(old: str, new: str) -> tuple[str, str]:
    one, other = _pieces(old), _pieces(new)
    shared = {piece for piece in set(one) & set(other) if piece[0] is not None}
    before, after = ("\n".join(it[1] for it in pieces if it not in shared) for pieces in (one, other))
    return before, after


def _pieces(text: str) -> list[tuple[str | None, str]]:
    """Each one-line item with the text that heads its list, and all other text with None."""
    pieces: list[tuple[str | None, str]] = []
    heading = ""
    for piece in _ITEM_START.split(text):
        if _PLAIN_ITEM.fullmatch(piece):
            pieces.append((heading, piece))
        else:
            pieces.append((None, piece))
            heading = piece
    return pieces
