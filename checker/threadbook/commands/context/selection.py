"""What a session is given, most important first, and which records concern the work at hand."""

import math
import re
from collections.abc import Iterator, Mapping
from functools import cache, cached_property, partial
from typing import Any

from threadbook.base.errors import Unreadable
from threadbook.base.markdown.document import parse_body
from threadbook.base.markdown.names import holds_phrase, key_of
from threadbook.base.words import STOP_WORDS, stem
from threadbook.book.kinds import Glob, fold
from threadbook.book.links import Links
from threadbook.book.records import Record
from threadbook.commands.context.budget import NAMED_ONLY, Piece, constitution_lines, done_lines, parts_of
from threadbook.ledger.chains import Chains
from threadbook.ledger.order import Order
from threadbook.ledger.people import People

MOST_BY_WORDS = 5
BY_WORDS = "it speaks of "

_AROUND = "`'\"“”‘’()[],;:?!"
_NOT_RECORDS = ("bootstrap", "state", "rules", "identity", "log")
_COMMON = STOP_WORDS | {"because", "need", "not", "now", "out"}
_START_UP = ("state", "rules", "identity", "log")


def bearing_on(links: Links, chains: Chains, about: str) -> dict[str, str]:
    """Each path with the reason: first by its `when:`, then by its name, then by its words."""
    book, said = links.book, key_of(about)
    paths = [
        path
        for path, kind in book.kinds.items()
        if kind.holds_record(path) and kind.lineage[-1] not in _NOT_RECORDS and chains.in_force(path)
    ]
    files = [
        re.sub(
            r"^\./|(?::\d+)+$|#l\d+$", "", fold(word).replace("\\", "/").lstrip(_AROUND).rstrip(_AROUND + ".")
        )
        for word in about.split()
    ]
    found: dict[str, str] = {}
    for path in paths:
        if trigger := next((it for it in book.outline(path).when if _fires(it, said, files)), None):
            found[path] = f"its `when` has “{trigger}”"
    named = set(People(book).mentioned(said))
    for path in paths:
        names = (links.title(path), *book.outline(path).aliases)
        if path in named or fold(path) in files or any(holds_phrase(said, key_of(name)) for name in names):
            found.setdefault(path, "named in --about")
    return found | _by_words(links, [path for path in paths if path not in found], said)


def _fires(trigger: str, said: str, files: list[str]) -> bool:
    if choice := re.search(r"\{([^{}]*)\}", trigger):  # `*.{js,ts}`; one such group is opened
        before, after = (
            re.sub("[{}]", "", it) for it in (trigger[: choice.start()], trigger[choice.end() :])
        )
        return any(_fires(before + it.strip() + after, said, files) for it in choice[1].split(","))
    if not re.search(r"[/*]|^\S*\.\w+$", trigger):
        return holds_phrase(said, key_of(trigger), inflected=True)
    patterns = (trigger, trigger.rstrip("/") + "/", *([] if "/" in trigger else [f"**/{trigger}"]))
    globs = [Glob.parse("", pattern) for pattern in patterns]
    # A folder that is worked on bears on every pattern inside it.
    folders = [file.rstrip("/") + "/" for file in files if "/" in file]
    return any(glob.matches(file) for glob in globs for file in files) or globs[0].fixed.startswith(
        tuple(folders)
    )


def _by_words(links: Links, paths: list[str], said: str) -> dict[str, str]:
    """A word counts for more the fewer records hold it, and most in a title."""
    words = [it for it in dict.fromkeys(said.split("_")) if it not in _COMMON and len(it.encode()) > 2][:50]
    holders: dict[str, list[str]] = {word: [] for word in words}
    for path in paths:
        try:
            text = fold(links.book.text(path))
        except Unreadable:
            continue
        for word in words:
            if _has_word(text, word):
                holders[word].append(path)
    scores: dict[str, float] = {}
    shared: dict[str, list[str]] = {}
    for word, held in holders.items():
        for path in held if len(held) <= max(MOST_BY_WORDS, len(paths) / 3) else ():
            in_title = _has_word(fold(links.title(path)), word)
            scores[path] = scores.get(path, 0) + math.log(1 + len(paths) / len(held)) * (3 if in_title else 1)
            shared.setdefault(path, []).append(word)
    best = sorted(scores, key=lambda path: (-round(scores[path], 6), path))[:MOST_BY_WORDS]
    return {path: f"{BY_WORDS}{', '.join(shared[path][:3])}" for path in best}


def _has_word(text: str, word: str) -> bool:
    """Return whether a lower-case text has the word or, if that is English, another form of it."""
    if not word.isascii():
        return word in text
    # Stemming every word of every record would be slow, so only those that begin alike are tried.
    prefix = stem(word).rstrip("ie")[:4]  # a stem may end in a letter that its words lack: `happi`, `hope`
    candidates = re.findall(rf"\b{re.escape(prefix)}\w*", text) if prefix in text else ()
    return any(stem(candidate) == stem(word) for candidate in candidates)


class Selection:
    def __init__(self, links: Links, order: Order, about: str | None) -> None:
        self.links = links
        self.book = links.book
        self.order = order
        self.about = about
        self.lines: list[Mapping[str, Any]] = self.book.config.settings["context"].get("load") or []
        self._log_lines = cache(lambda path: self.book.text(path).split("\n"))

    def pieces(self) -> list[Piece]:
        """Each record once. What bears on the work at hand comes right after the start-up files."""
        kinds = self.book.config.kinds
        asked = [piece for number, line in enumerate(self.lines) for piece in self._of_line(number, line)]
        opening = 0
        while opening < len(self.lines) and kinds[self.lines[opening]["kind"]].lineage[-1] in _START_UP:
            opening += 1
        bearing = bearing_on(self.links, self.order.chains, self.about) if self.about else {}
        # Shared words are a weak sign, and do not crowd out the work that is going on.
        going = max((n for n, line in enumerate(self.lines) if line.get("status") == "active"), default=-1)
        pieces = [
            *(piece for piece in asked if piece.group < opening and piece.wanted),
            *(self._piece(path, why) for path, why in bearing.items() if not why.startswith(BY_WORDS)),
            *(piece for piece in asked if piece.group <= going and piece.wanted),
            *(self._piece(path, why) for path, why in bearing.items()),
            *(piece for piece in asked if piece.wanted),
            *(piece for piece in asked if piece.spare),
            *self._waiting(),
            *asked,
        ]
        unique: dict[object, Piece] = {}
        for piece in pieces:
            unique.setdefault(piece.path if piece.session is None else piece, piece)
        return list(unique.values())

    def _waiting(self) -> Iterator[Piece]:
        """Proposed entries, newest first. They are named and never loaded, since they do not hold yet."""
        paths = (path for path in self.book.paths_of("entry") if self.order.chains.force(path) == "waiting")
        for path in reversed(self.order.by_time(paths)):
            title = f"(waiting, not in force) {self.links.title(path)}"
            yield Piece(path, title, "it waits to be accepted", list, NAMED_ONLY, wanted=False)

    def _of_line(self, number: int, line: Mapping[str, Any]) -> Iterator[Piece]:
        kind, last = self.book.config.kinds[line["kind"]], line.get("last")
        group = {"group": number, "cap": line.get("tokens")}
        if kind.is_a("log"):
            yield from self._sessions(last, group)
            return
        paths = self._paths(line)
        why = " ".join(filter(None, (line.get("status"), kind.name)))
        if kind.is_a("person"):
            # A line for one kind of person, such as the student, wants them all.
            concerned = dict.fromkeys(paths, why) if kind.name != "person" else self._concerned
            paths.sort(key=lambda path: path not in concerned)
            for position, path in enumerate(paths):
                wanted = path in concerned and (last is None or position < last)
                spare = not wanted and (last is None or position < last)
                reason = concerned.get(path, "not named in the work at hand")
                yield self._piece(path, reason, wanted=wanted, spare=spare, **group)
            return
        if last or kind.category == "append-only":
            paths = self.order.by_time(paths)[::-1]
        for position, path in enumerate(paths):
            if last is None:
                yield self._piece(path, why, **group)
            else:
                newest = f"the last {why}" if last == 1 else f"the last {last} of the kind {why}"
                yield self._piece(
                    path,
                    newest if position < last else f"older than {newest}",
                    wanted=position < last,
                    **group,
                )

    def _paths(self, line: Mapping[str, Any]) -> list[str]:
        paths = [it for it in self.book.paths_of(line["kind"]) if self.order.chains.in_force(it)]
        if line.get("status"):
            paths = [path for path in paths if self.book.progress(path) == line["status"]]
        return sorted(paths, key=lambda path: self._in_state.get(path, len(self._in_state)))

    def _piece(self, path: str, why: str, **settings: Any) -> Piece:
        def read() -> list[str]:
            record = self.book.readable(path)
            if record is None:
                return []
            skip = constitution_lines(record) if record.kind.is_a("rules") else set()
            # A kind with no statuses of its own is a list, and what is active in it is not ticked.
            if not record.kind.settings.get("statuses") and any(
                record.kind.is_a(line["kind"]) and line.get("status") == "active" for line in self.lines
            ):
                skip |= done_lines(record)
            return parts_of(record, skip=skip)

        return Piece(path, self.links.title(path), why, read, **settings)

    def _sessions(self, last: int | None, group: Mapping[str, Any]) -> Iterator[Piece]:
        sessions = self.book.sessions
        for session in reversed(sessions[-last:] if last else sessions):
            read = partial(self._lines, session.path, range(session.line, session.stop))
            title = f"Session {session.id}: {session.title}" if session.id else session.title
            yield Piece(session.path, title, "the end of the log", read, session=session.id, **group)
        for path in self.book.paths_of("log"):
            if not self.book.outline(path).sessions and self.book.readable(path) is None:
                yield self._piece(path, "the log", **group)  # so that it is named
        if not sessions:  # a log of another shape still has an end
            for path in self.book.paths_of("log"):
                record = self.book.readable(path)
                if record and (len(parts := parts_of(record)) > 1 or record.document.items):
                    for part in reversed(parts[-last:] if last else parts):
                        yield Piece(
                            path,
                            part.partition("\n")[0].lstrip("# "),
                            "the end of the log",
                            partial(list, [part]),
                            session="",
                            **group,
                        )

    def _lines(self, path: str, lines: range) -> list[str]:
        """A session begins at a heading, so it can be read without the years of log before it."""
        own = self._log_lines(path)[lines.start - 1 : lines.stop - 1]
        return parts_of(Record(path, self.book.kinds[path], parse_body("\n".join(own))))

    @cached_property
    def _in_state(self) -> dict[str, int]:
        """The state's own order says what matters most."""
        linked = (
            self.links.resolve(path, link)
            for path in self.book.paths_of("state")
            for link in self.book.outline(path).links
        )
        return {path: position for position, path in enumerate(dict.fromkeys(filter(None, linked)))}

    @cached_property
    def _concerned(self) -> dict[str, str]:
        """The people whom the state, an active thread, the last entry or the draft names, and which does."""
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
            record = book.readable(source)
            words = key_of(record.text(range(1, len(record.document.lines) + 1))) if record else ""
            linked = (self.links.resolve(source, link) for link in book.outline(source).links)
            for path in (*linked, *people.mentioned(words)):
                if path:
                    found.setdefault(path, f"named in {source}")
        return found
