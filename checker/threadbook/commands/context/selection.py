"""Choosing what a session is given, most important first, and finding the records that `--about` means."""

import math
import re
from collections.abc import Iterator, Mapping
from functools import cache, cached_property, partial
from typing import Any

from threadbook.base.braces import expand_braces
from threadbook.base.errors import Unreadable
from threadbook.base.markdown.document import parse_body
from threadbook.base.markdown.names import contains_phrase, key_of
from threadbook.base.words import STOP_WORDS, stem
from threadbook.book.kinds import Glob, fold
from threadbook.book.links import Links
from threadbook.book.records import Record
from threadbook.book.summary import unfilled_lines
from threadbook.commands.context.budget import (
    MAX_UNWANTED_NAMED,
    Listing,
    OlderRecords,
    Piece,
    constitution_lines,
    done_lines,
    parts_of,
    split_long_lists,
)
from threadbook.commands.context.hand_over import session_parts
from threadbook.commands.context.lists import Lists
from threadbook.commands.context.manual import manual_lines, short_manual
from threadbook.commands.context.marks import ReferenceMarker
from threadbook.commands.context.recent import records_about_recent_files
from threadbook.git.workspace import Workspace
from threadbook.ledger.chains import Chains
from threadbook.ledger.order import Order
from threadbook.ledger.people import People

_MAX_UNRANKED = 5  # a list of so few records always fits, and needs no ranking
_MARKED_AT_ONCE = 40  # records whose stale references git is asked about together
_MAX_BY_WORDS = 5
_BY_WORDS = "it speaks of "

_PUNCTUATION = "`'\"“”‘’()[],;:?!"
_NEVER_RELEVANT = ("bootstrap", "state", "rules", "identity", "log")
_IGNORED_WORDS = STOP_WORDS | {"because", "need", "not", "now", "out"}
_START_UP = ("state", "rules", "identity", "log")
_WAITING = {"kind": "entry", "status": "waiting"}


def relevant_records(links: Links, chains: Chains, about: str) -> dict[str, str]:
    """Map each record that `--about` brings in to the reason: its `when:`, its name, or its words."""
    book, about_key = links.book, key_of(about)
    paths = [
        path
        for path, kind in book.kinds.items()
        if kind.holds_record(path) and kind.lineage[-1] not in _NEVER_RELEVANT and chains.in_force(path)
    ]
    files = list(map(_as_path, about.split()))
    found: dict[str, str] = {}
    for path in paths:
        matching = (
            when
            for when in book.outline(path).when
            if any(_matches_trigger(pattern, about_key, files) for pattern in expand_braces(when))
        )
        if trigger := next(matching, None):
            found[path] = f"its `when` has “{trigger}”"
    named = set(People(book).mentioned(about_key))
    for path in paths:
        names = (links.title(path), *book.outline(path).aliases)
        if (
            path in named
            or fold(path) in files
            or any(contains_phrase(about_key, key_of(name)) for name in names)
        ):
            found.setdefault(path, "named in --about")
    return found | _by_words(links, [path for path in paths if path not in found], about_key)


def _as_path(word: str) -> str:
    """Read a word of `--about` as a path: `(./src/Retry.py:12)` gives `src/retry.py`."""
    bare = fold(word).replace("\\", "/").lstrip(_PUNCTUATION).rstrip(_PUNCTUATION + ".")
    return re.sub(r"^\./|(?::\d+)+$|#l\d+$", "", bare)


def _matches_trigger(trigger: str, about_key: str, files: list[str]) -> bool:
    """Return whether a phrase or a glob of `when:` matches the text or one of its paths."""
    if not re.search(r"[/*]|^\S*\.\w+$", trigger):
        return contains_phrase(about_key, key_of(trigger), inflected=True)
    patterns = (trigger, trigger.rstrip("/") + "/", *([] if "/" in trigger else [f"**/{trigger}"]))
    globs = [Glob.parse("", pattern) for pattern in patterns]
    # Work on a folder is work on every pattern inside it.
    folders = tuple(file.rstrip("/") + "/" for file in files if "/" in file)
    return any(glob.matches(file) for glob in globs for file in files) or globs[0].fixed.startswith(folders)


def _by_words(links: Links, paths: list[str], about_key: str) -> dict[str, str]:
    """Return the records that share the most words with the text. Rare words count most, as do titles."""
    words = [
        word
        for word in dict.fromkeys(about_key.split("_"))
        if word not in _IGNORED_WORDS and len(word.encode()) > 2
    ][:50]
    paths_by_word: dict[str, list[str]] = {word: [] for word in words}
    for path in paths:
        try:
            text = fold(links.book.text(path))
        except Unreadable:
            continue
        for word in words:
            if _has_word(text, word):
                paths_by_word[word].append(path)
    scores: dict[str, float] = {}
    shared: dict[str, list[str]] = {}
    for word, matching in paths_by_word.items():
        if len(matching) > max(_MAX_BY_WORDS, len(paths) / 3):  # too common to tell records apart
            continue
        for path in matching:
            in_title = _has_word(fold(links.title(path)), word)
            scores[path] = scores.get(path, 0) + math.log(1 + len(paths) / len(matching)) * (
                3 if in_title else 1
            )
            shared.setdefault(path, []).append(word)
    best = sorted(scores, key=lambda path: (-round(scores[path], 6), path))[:_MAX_BY_WORDS]
    return {path: f"{_BY_WORDS}{', '.join(shared[path][:3])}" for path in best}


def _has_word(text: str, word: str) -> bool:
    """Return whether a lower-case text has the word or, if that is English, another form of it."""
    if not word.isascii():
        return word in text
    # Stemming every word of every record would be slow, so only those that begin alike are tried.
    prefix = stem(word).rstrip("ie")[:4]  # a stem may end in a letter that its words lack: `happi`, `hope`
    candidates = re.findall(rf"\b{re.escape(prefix)}\w*", text) if prefix in text else ()
    return any(stem(candidate) == stem(word) for candidate in candidates)


class Selection:
    """Turns the lines of `context.load` into pieces, for a session that may see the whole book."""

    def __init__(
        self,
        workspace: Workspace,
        order: Order,
        marker: ReferenceMarker,
        about: str | None,
        *,
        is_past: bool,
        is_manual_short: bool,
        is_for_hook: bool,
    ) -> None:
        self.workspace = workspace
        self.links = order.chains.links
        self.book = order.book
        self.order = order
        self.marker = marker
        self.about = about
        self.is_past = is_past
        self.is_manual_short = is_manual_short
        self.lists = Lists(order.chains, marker.mark, is_for_hook=is_for_hook)
        self.lines: list[Mapping[str, Any]] = list(self.book.config.settings["context"].get("load") or [])
        kinds = self.book.config.kinds
        self.start_up_lines = next(
            (n for n, line in enumerate(self.lines) if kinds[line["kind"]].lineage[-1] not in _START_UP),
            len(self.lines),
        )
        if not any(line.get("status") == "waiting" for line in self.lines):
            self.lines.insert(self.start_up_lines, _WAITING)
        self._log_lines = cache(lambda path: self.book.text(path).split("\n"))

    def pieces(self) -> list[Piece]:
        """Return a piece for each record and each list, most important first."""
        configured = [
            piece for number, line in enumerate(self.lines) for piece in self._pieces_for(number, line)
        ]
        lists = [piece for piece in configured if isinstance(piece, Listing) and piece.names_records]
        in_lists = {line.path for listing in lists for line in listing.lines}
        for piece in configured:
            piece.is_in_list = piece.path in in_lists and not isinstance(piece, Listing)
        relevant = relevant_records(self.links, self.order.chains, self.about) if self.about else {}
        # Shared words are a weak sign, so such records must not crowd out the active work.
        last_active_line = max(
            (number for number, line in enumerate(self.lines) if line.get("status") == "active"), default=-1
        )
        pieces = [
            *(piece for piece in configured if piece.group < self.start_up_lines and piece.wanted),
            *self._short_manual(),
            *(
                self._piece(path, reason)
                for path, reason in relevant.items()
                if not reason.startswith(_BY_WORDS)
            ),
            *(piece for piece in configured if piece.group <= last_active_line and piece.wanted),
            *(self._piece(path, reason) for path, reason in relevant.items()),
            *(piece for piece in configured if piece.wanted),
            *(piece for piece in configured if piece.optional),
            *configured,
        ]
        # A record or a session keeps its first position.
        unique: dict[object, Piece] = {}
        for piece in pieces:
            key = (
                piece if isinstance(piece, Listing | OlderRecords) else (piece.path, piece.title, piece.line)
            )
            unique.setdefault(key, piece)
        return list(self._with_older_named(list(unique.values()), in_lists))

    def _with_older_named(self, pieces: list[Piece], in_lists: set[str]) -> Iterator[Piece]:
        """Give the newest of each group of older records pieces of their own, so that they can be named.

        An older record that has another piece, or a line in a list, is dropped from its group.
        """
        taken = in_lists | {piece.path for piece in pieces if not isinstance(piece, Listing)}
        for piece in pieces:
            if isinstance(piece, OlderRecords):
                paths = [path for path in piece.paths if path not in taken]
                taken.update(paths)
                for path in paths[:MAX_UNWANTED_NAMED]:
                    yield self._piece(path, piece.reason, group=piece.group, wanted=False)
                piece.paths = paths[MAX_UNWANTED_NAMED:]
            yield piece

    def _short_manual(self) -> Iterator[Piece]:
        if self.is_manual_short and any(line["kind"] == "rules" for line in self.lines):
            for path in self.book.paths_of("rules")[:1]:
                text = short_manual(self.book, path)
                yield Piece(path, "The manual in short", "hooks are set up", partial(list, [text]))

    def _list_for(self, line: Mapping[str, Any]) -> Listing:
        """Return the list that a line of `context.load` asks for, with the newest records first."""
        paths = self.order.by_time(self._paths(line))[::-1][: line.get("last")]
        if line.get("status") == "waiting":
            return self.lists.waiting(paths)
        if line["form"] == "items":
            self.marker.expected += paths[:_MARKED_AT_ONCE]
            return self.lists.open_items(paths, line.get("section"))
        return self.lists.records(paths, self._preferred(paths), line.get("status"))

    def _preferred(self, paths: list[str]) -> dict[str, str]:
        """Return the reason for each record that comes ahead of the newest, most important first."""
        marked = set(self.book.records_with("pinned", "when"))
        found = {}
        for path in filter(marked.__contains__, paths):
            outline = self.book.outline(path)
            if outline.pinned or "always" in map(key_of, outline.when):
                found[path] = "it is pinned"
        for path in self._positions_in_state:
            found.setdefault(path, "the state links to it")
        if len(paths) > _MAX_UNRANKED:
            for path, file in self._about_recent_files.items():
                found.setdefault(path, f"it bears on {file}, which changed recently")
        listed = set(paths)
        found = {path: reason for path, reason in found.items() if path in listed}
        self.marker.expected += [*found, *paths][:_MARKED_AT_ONCE]
        return found

    @cached_property
    def _about_recent_files(self) -> dict[str, str]:
        commit = self.order.tip if self.is_past else None
        lists = (line for line in self.lines if line.get("form", "text") not in ("text", "items"))
        listed = {path for line in lists for path in self._paths(line)}
        return records_about_recent_files(self.workspace, self.order.chains, self.marker, commit, listed)

    def _pieces_for(self, number: int, line: Mapping[str, Any]) -> Iterator[Piece]:
        """Yield the pieces that one line of `context.load` is about, whether it wants them loaded or not."""
        kind, last = self.book.config.kinds[line["kind"]], line.get("last")
        group = {"group": number, "cap": line.get("tokens")}
        if kind.is_a("log"):
            yield from self._sessions(last, group)
            return
        if line.get("form", "text") != "text" or line.get("status") == "waiting":
            listing = self._list_for(line)
            listing.group, listing.cap = number, line.get("tokens")
            yield from [listing] if listing.lines else ()
            return
        paths = self._paths(line)
        if "$" not in (kind.settings.get("new") or "$") or kind.is_a("rules"):
            paths = [path for path in paths if not self._is_blank(path)]
        reason = " ".join(filter(None, (line.get("status"), kind.name)))
        if kind.is_a("person"):
            # A line for one kind of person, such as the student, wants them all.
            reasons = dict.fromkeys(paths, reason) if kind.name != "person" else self._people_named
            paths.sort(key=lambda path: path not in reasons)
            for position, path in enumerate(paths):
                is_within_last = last is None or position < last
                yield self._piece(
                    path,
                    reasons.get(path, "not named in the work at hand"),
                    wanted=is_within_last and path in reasons,
                    optional=is_within_last and path not in reasons,
                    **group,
                )
            return
        if last or kind.category == "append-only":
            paths = self.order.by_time(paths)[::-1]
        if last is not None:
            reason = f"the last {reason}" if last == 1 else f"the last {last} of the kind {reason}"
        yield from (self._piece(path, reason, **group) for path in paths[:last])
        if last is not None:
            yield OlderRecords(paths[last:], f"older than {reason}", number)

    def _paths(self, line: Mapping[str, Any]) -> list[str]:
        """Return the records that a line of `context.load` selects, in the state's order."""
        paths = self.book.paths_of(line["kind"])
        if line.get("guidance"):
            paths = [path for path in paths if self.book.kinds[path].gives_guidance]
        not_in_force = self.order.chains.not_in_force
        if line.get("status") == "waiting":
            return [path for path in paths if not_in_force.get(path) == "waiting"]
        paths = [path for path in paths if path not in not_in_force]
        if line.get("status"):
            paths = [path for path in paths if self.book.progress(path) == line["status"]]
        positions = self._positions_in_state
        linked = sorted(positions.keys() & paths, key=positions.__getitem__)
        return linked + [path for path in paths if path not in positions]

    def _piece(self, path: str, reason: str, **settings: Any) -> Piece:
        return Piece(path, self.links.title(path), reason, partial(self._parts, path), **settings)

    def _parts(self, path: str) -> list[str]:
        purpose = "parts-with-short-manual" if self.is_manual_short else "parts"
        parts = self.book.cached_result(purpose, path, partial(self._unmarked_parts, path))
        return [self.marker.mark(path, part) for part in parts]

    def _unmarked_parts(self, path: str) -> tuple[str, ...]:
        record = self.book.readable(path)
        return tuple(split_long_lists(parts_of(record, skip=self._skipped_lines(record))) if record else ())

    def _skipped_lines(self, record: Record) -> set[int]:
        """Return the lines of a record that tell a session nothing, or that it gets elsewhere."""
        config = self.book.config
        metrics = (config.settings.get("guide") or {}).get("metrics") or ()
        skip = unfilled_lines(record, frozenset(metrics))
        if record.kind.is_a("rules"):
            skip |= constitution_lines(record)
            skip |= manual_lines(record, config) if self.is_manual_short else set()
        # A kind with no statuses of its own is a list, and what is active in it is not ticked.
        if not record.kind.settings.get("statuses") and any(
            record.kind.is_a(line["kind"]) and line.get("status") == "active" for line in self.lines
        ):
            skip |= done_lines(record)
        return skip

    def _is_blank(self, path: str) -> bool:
        """Return whether nothing but the title of a record would be shown."""
        purpose = "blank-with-short-manual" if self.is_manual_short else "blank"
        return bool(self.book.cached_result(purpose, path, lambda: (self._has_only_title(path),))[0])

    def _has_only_title(self, path: str) -> bool:
        record = self.book.readable(path)
        if record is None:
            return False
        skip = self._skipped_lines(record) | {record.title_line}
        lines = (number for number in range(1, len(record.document.lines) + 1) if number not in skip)
        return not any(record.text(range(number, number + 1)) for number in lines)

    def _sessions(self, last: int | None, group: Mapping[str, Any]) -> Iterator[Piece]:
        """Yield the last sessions of the log, newest first."""
        sessions = self.book.sessions
        for session in reversed(sessions[-last:] if last else sessions):
            read = partial(self._session_parts, session.path, range(session.line, session.stop))
            title = f"Session {session.id}: {session.title}" if session.id else session.title
            yield Piece(
                session.path,
                title,
                "the end of the log",
                read,
                session=session.id,
                line=session.line,
                **group,
            )
        for path in self.book.paths_of("log"):
            if not self.book.outline(path).sessions and self.book.readable(path) is None:
                yield self._piece(path, "the log", **group)  # it cannot be read, but should be named
        if sessions:
            return
        # In a log that has no session headings, the last sections are used instead.
        for path in self.book.paths_of("log"):
            record = self.book.readable(path)
            if record and (len(parts := parts_of(record)) > 1 or record.document.items):
                for number, part in list(enumerate(parts, 1))[::-1][:last]:
                    title = part.partition("\n")[0].lstrip("# ")
                    yield Piece(
                        path,
                        title,
                        "the end of the log",
                        partial(list, [part]),
                        session="",
                        line=number,
                        **group,
                    )

    def _session_parts(self, path: str, lines: range) -> list[str]:
        """Parse one session alone. It begins at a heading, so the years of log before it are not needed."""

        def parse() -> tuple[str, ...]:
            text = "\n".join(self._log_lines(path)[lines.start - 1 : lines.stop - 1])
            return tuple(session_parts(Record(path, self.book.kinds[path], parse_body(text))))

        parts = self.book.cached_result("sessions", path, parse, part=str(lines))
        return [self.marker.mark(path, part, lines) for part in parts]

    @cached_property
    def _positions_in_state(self) -> dict[str, int]:
        """The position of each file among the state's links, which says what matters most."""
        linked = (
            self.links.resolve(path, link)
            for path in self.book.paths_of("state")
            for link in self.book.outline(path).links
        )
        return {path: position for position, path in enumerate(dict.fromkeys(filter(None, linked)))}

    def _words_of(self, path: str) -> tuple[str]:
        record = self.book.readable(path)
        return (key_of(record.text(range(1, len(record.document.lines) + 1))) if record else "",)

    @cached_property
    def _people_named(self) -> dict[str, str]:
        """The people named in the state, an active thread, the last entry or the draft, each with where."""
        book, people = self.book, People(self.book)
        threads = [path for path in book.paths_of("thread") if book.progress(path) == "active"]
        newest = [
            path
            for line in self.lines
            if (kind := book.config.kinds[line["kind"]]).is_a("draft")
            or (kind.is_a("entry") and line.get("last") == 1)
            for path in self.order.by_time(self._paths(line))[-line.get("last", 0) :]
        ]
        found: dict[str, str] = {}
        for source in (*book.paths_of("state"), *threads, *newest):
            (words,) = book.cached_result("words", source, partial(self._words_of, source))
            linked = (self.links.resolve(source, link) for link in book.outline(source).links)
            for path in (*linked, *people.mentioned(words)):
                if path:
                    found.setdefault(path, f"named in {source}")
        return found
