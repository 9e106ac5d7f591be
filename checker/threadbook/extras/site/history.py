"""The page's session slider, how each record was edited at each position, and masking of old text."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from threadbook.base import progress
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


class PlacedStep(NamedTuple):
    """A commit or the pending changes, with the slider positions that it belongs to."""

    step: Step
    positions: range  # several for a squash, an import, or the commit that adopts a book


class Slider:
    """The slider's positions: one for each logged session, and one more for any work since the last."""

    def __init__(self, book: Book, timeline: Timeline | None) -> None:
        self.book = book
        self.timeline = timeline
        self.sessions = book.sessions
        self._by_heading = {
            (session.id, session.date, session.title): position
            for position, session in enumerate(self.sessions)
        }
        numbered = [(session.id, position) for position, session in enumerate(self.sessions) if session.id]
        self._by_id = {name.partition("-")[0]: position for name, position in numbered} | dict(numbered)
        self._by_date: dict[str, list[int]] = {}
        for position, session in enumerate(self.sessions):
            if session.date:
                self._by_date.setdefault(session.date, []).append(position)
        self.placed = self._place_steps(timeline) if timeline else []
        self.last = max([0, len(self.sessions) - 1, *(placed.positions[-1] for placed in self.placed)])

    def cited(self, session: str) -> int | None:
        """Return the position of the session with this id, or None."""
        return self._by_id.get(session)

    def dated(self, date: str, positions: range) -> int | None:
        """Return the first of `positions` whose session has this date, or None."""
        return next((position for position in self._by_date.get(date, ()) if position in positions), None)

    def text(self, file: File | None) -> bytes:
        """Return a past version of a file as UTF-8."""
        assert self.timeline
        return canonical(self.timeline.objects.read(file.blob)) if file and file.mode == "file" else b""

    def _place_steps(self, timeline: Timeline) -> list[PlacedStep]:
        """Give each step its positions. A commit that names no session belongs to the next one that does."""
        commits = timeline.read(timeline.parents) if timeline.excluded_commits else timeline.commits
        placed, following = [], len(self.sessions)
        for step in reversed([*commits, timeline.pending]):
            if not any(step.config.kind_of(path) for changes in step.changes for path in changes):
                continue
            positions = list(self._logged_sessions(step)) or self._sessions_in_trailers(timeline, step)
            if len(step.parents) > 1 and step.commit:  # a merge: its branches are placed already
                positions = [max(positions) if positions else max(following - 1, 0)]
            elif positions:
                following = min(positions)
            placed.append(
                PlacedStep(step, range(min(positions or [following]), max(positions or [following]) + 1))
            )
        return placed[::-1]

    def _sessions_in_trailers(self, timeline: Timeline, step: Step) -> list[int]:
        message = timeline.message(step.commit)
        named = (
            (self.cited(session_key(trailer)) for trailer in message.trailers("Session")) if message else ()
        )
        return [position for position in named if position is not None]

    def _logged_sessions(self, step: Step) -> Iterator[int]:
        """Yield the positions of the sessions that a step adds to the log."""
        for path, (old, new) in step.changes[0].items():
            if (kind := step.config.kind_of(path)) and kind.is_a("log") and kind.holds_record(path):
                before, after = self.text(old), self.text(new)
                if after.startswith(before):
                    added = after[len(before) :]
                else:
                    old_lines = set(before.split(b"\n"))
                    added = b"\n".join(line for line in after.split(b"\n") if line not in old_lines)
                for session in sessions_in(parse_body(added.decode(errors="replace")), "" if old else path):
                    position = self._by_heading.get(
                        (session.id, session.date, session.title), self.cited(session.id)
                    )
                    if position is not None:
                        yield position


class RecordChange(NamedTuple):
    """One change to a record.

    `old` and `new` leave out the list items that both have, which makes a long history quick to read.
    """

    path: str  # the record's current path
    positions: range
    old: Record | None  # None for a new file
    new: Record
    is_merge: bool


def record_changes(slider: Slider, kind: str) -> Iterator[RecordChange]:
    """Yield the changes to all records of a kind, oldest first.

    Without git, each record is one change that may belong to any session.
    """
    book = slider.book
    if slider.timeline is None:
        for path in book.paths_of(kind):
            if record := book.readable(path):
                yield RecordChange(path, range(slider.last + 1), None, record, False)
        return
    oldest_first = list(_changes(slider, kind))[::-1]
    for path, positions, (old, new), is_merge in progress.counted("Reading old versions", oldest_first):
        before, after = _without_shared(_version_text(slider, old), _version_text(slider, new))
        yield RecordChange(
            path,
            positions,
            _parse_version(book, path, before) if old else None,
            _parse_version(book, path, after),
            is_merge,
        )


def _changes(slider: Slider, kind: str) -> Iterator[tuple[str, range, Change, bool]]:
    """Yield a kind's file changes under their current paths, newest first so that renames can be traced."""
    book = slider.book
    current_paths = {path: path for path in book.paths_of(kind)}
    aliases = {key_of(name): path for path in current_paths for name in book.outline(path).aliases}
    for step, positions in reversed(slider.placed):
        for changes in step.changes:
            of_kind = {
                path: change
                for path, change in changes.items()
                if (path_kind := step.config.kind_of(path))
                and path_kind.is_a(kind)
                and path_kind.holds_record(path)
            }
            moved = _renames(slider, of_kind, current_paths)
            for path, (old, new) in of_kind.items():
                if new and (current := current_paths.get(path) or aliases.get(key_of(stem(path)))):
                    previous = of_kind[moved[path]].old if path in moved else old
                    if previous or len(step.parents) < 2:  # a file that a merge adds was added on its branch
                        yield current, positions, Change(previous, new), len(step.parents) > 1
            current_paths |= {earlier: current_paths[later] for later, earlier in moved.items()}


def _renames(
    slider: Slider, changes: Mapping[str, Change], current_paths: Mapping[str, str]
) -> dict[str, str]:
    """Detect renames: map each added file to the deleted one that shares a name or most list items."""
    deleted = [path for path, change in changes.items() if change.new is None]
    added = [path for path, change in changes.items() if change.old is None and path in current_paths]
    if not (deleted and added):
        return {}

    def names_and_items(path: str, like_path: str) -> tuple[set[str], set[str]]:
        record = _parse_version(
            slider.book, like_path, _version_text(slider, changes[path].old or changes[path].new)
        )
        outline = outline_of(record)
        names = {key_of(name) for name in (stem(path), outline.title, *outline.aliases)} - {""}
        return names, {item.text for item in record.document.items}

    earlier, moved = {path: names_and_items(path, current_paths[added[0]]) for path in deleted}, {}
    later = {path: names_and_items(path, current_paths[path]) for path in added}
    for by_name in (True, False):
        for path, (names, items) in later.items():
            for old, (old_names, old_items) in earlier.items() if path not in moved else ():
                shares_most_items = 2 * len(items & old_items) > len(old_items)
                if names & old_names if by_name else shares_most_items:
                    moved[path] = old
                    del earlier[old]
                    break
    return moved


def _version_text(slider: Slider, file: File | None) -> str:
    return slider.text(file).decode(errors="replace")


def _parse_version(book: Book, path: str, text: str) -> Record:
    """Parse an old version of the record at `path`, with its secrets masked."""
    kind, text = book.kinds[path], _masked_text(text)
    try:
        document = parse(text)
    except Unreadable:  # the lists below a broken front matter still count
        document = parse_body(text)
    return read_record(path, kind, document, book.schema(kind).vocabulary)


def _without_shared(old: str, new: str) -> tuple[str, str]:
    """Return both texts without the one-line list items that they share."""
    one, other = _pieces(old), _pieces(new)
    shared = {piece for piece in set(one) & set(other) if piece[0] is not None}
    before, after = (
        "\n".join(piece[1] for piece in pieces if piece not in shared) for pieces in (one, other)
    )
    return before, after


def _pieces(text: str) -> list[tuple[str | None, str]]:
    """Split a text into pairs: a one-line item with the text above its list, or None with other text."""
    pieces: list[tuple[str | None, str]] = []
    heading = ""
    for piece in _ITEM_START.split(text):
        if _PLAIN_ITEM.fullmatch(piece):
            pieces.append((heading, piece))
        else:
            pieces.append((None, piece))
            heading = piece
    return pieces


def _masked_text(text: str) -> str:
    """Mask the secrets in a text. Line numbers stay the same, even after a multi-line key."""
    data = text.encode()
    hits = secrets_to_mask(data)
    return replace_hits(
        data, hits, lambda hit: f"[{hit.kind}]".encode() + b"\n" * data.count(b"\n", hit.start, hit.end)
    ).decode(errors="replace")


def masked_book(book: Book) -> Book:
    """Return the book with its secrets masked.

    Whole files are masked, since one line of a multi-line key cannot be recognised alone.
    """
    changed = {}
    for path, kind in book.kinds.items():
        try:
            text = book.text(path) if kind.holds_record(path) else ""
        except Unreadable:
            continue
        if (masked := _masked_text(text)) != text:
            changed[path] = masked.encode()
    return Book(Overlay(book.snapshot, changed), book.config) if changed else book


def masked_data(value: Any) -> Any:
    """Mask every string in JSON data.

    This catches what masking the files does not: file names, and keys that Markdown escapes had split.
    """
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
