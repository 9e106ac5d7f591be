"""From the pieces of any source to the files of this book. Writes nothing."""

import re
from dataclasses import dataclass, field, replace
from functools import partial

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.document import parse_body
from threadbook.base.markdown.names import key_of
from threadbook.base.markdown.splice import as_text
from threadbook.book.contents import Book
from threadbook.book.kinds import Kind, fold
from threadbook.book.links import link_to, stem
from threadbook.book.outline import sessions_in
from threadbook.commands.write.session import free_path, new_path, slug_of
from threadbook.extras.importers.draft import Draft
from threadbook.extras.importers.earlier_imports import (
    Earlier,
    Made,
    Receipt,
    added_lines,
    addendum,
    match,
    merge,
)
from threadbook.extras.importers.links import Targets
from threadbook.extras.importers.pieces import Piece, link_successors, split_state
from threadbook.extras.importers.render import field_lines, paragraphs, record_of, section_of, title_of
from threadbook.extras.importers.source import Source
from threadbook.scan.tokens import Tokenizer

_NO_DATE = "0000-00-00"
_HEADROOM = 0.85  # of a limit, since links grow longer and the owner will add to the file

_INDEX_ROOM = 600  # bytes of the state that stay free for its list of threads


@dataclass
class Spot:
    kind: Kind
    path: str
    is_shared: bool = False  # the piece is one section of the file
    signpost: str = ""  # the single file that had no room for it, and links to it


def single_file(book: Book, name: str) -> str | None:
    """The one file of a kind such as `state` or `tasks`."""
    kind = book.config.kinds.get(name)
    if kind is None or kind.globs[0].wild:
        return None
    present = (path for path in book.paths_of(name) if fold(path) == kind.globs[0].fixed)
    return next(present, book.config.folder + kind.patterns[0])


class Placer:
    def __init__(self, book: Book) -> None:
        self.book = book
        self.config = book.config
        self.taken = {fold(path) for path in book.snapshot.paths()}
        self.tokenizer = Tokenizer(self.config.settings["tokenizer"])
        self.filled: dict[str, str] = {}
        self.people = {
            key_of(book.outline(path).title or stem(path)): path for path in book.paths_of("person")
        }

    def place(self, piece: Piece) -> Spot:
        if piece.role == "person" and (path := self.people.get(key_of(piece.title))):
            return Spot(self.book.kinds[path], path, is_shared=True)
        signpost = ""
        for name in (*piece.kinds, piece.role, "entry"):
            kind = self.config.kinds.get(name)
            if path := single_file(self.book, name):
                assert kind
                if piece.role == "state" or self._has_room(kind, path, piece):
                    return Spot(kind, path, is_shared=True)
                signpost = path
            elif kind and kind.settings.get("new") and record_of(self.book, piece, kind, {"Source": "-"})[1]:
                return Spot(kind, self.new_path(kind, piece, stem(signpost)), signpost=signpost)
        hint = "Give the book an `entry` kind that takes any text, or leave the file out with `--exclude`."
        raise ThreadbookError(f"{piece.where} fits no kind of this book", hint)

    def new_path(self, kind: Kind, piece: Piece, topic: str = "") -> str:
        """An undated piece gets no date in its name."""
        title = piece.title or piece.page.stem
        slug = slug_of(title if topic in title.lower() else f"{topic} {title}")
        path = new_path(self.config, kind, slug, piece.day or _NO_DATE)
        path = free_path(path.replace(f"{_NO_DATE}-", "").replace(_NO_DATE, "undated"), self.taken)
        self.taken.add(fold(path))
        return path

    def _has_room(self, kind: Kind, path: str, piece: Piece) -> bool:
        if path not in self.filled:
            self.filled[path] = (
                self.book.text(path) if path in self.book.kinds and self.book.readable(path) else ""
            )
        text = self.filled[path] + section_of(piece, 3)
        tokens, size = kind.limit("tokens"), kind.limit("bytes")
        if (size and len(text.encode()) > size * _HEADROOM) or (
            tokens and self.tokenizer.count(text) > tokens * _HEADROOM
        ):
            return False
        self.filled[path] = text
        return True


class SessionIds:
    """A session keeps its number. One that is in use gets a suffix, and one that has none gets none."""

    def __init__(self, book: Book) -> None:
        self.taken = {session.id for session in book.sessions}

    def of(self, piece: Piece) -> str:
        if not piece.number:
            return ""
        ids = (piece.number, *(f"{piece.number}-{piece.sum[:size]}" for size in range(4, 13)))
        self.taken.add(free := next(it for it in ids if it not in self.taken))
        return free


def block(day: str, session: str, title: str, body: str) -> str:
    name = f"Session {session}{':' if title else ''}" if session else ""
    heading = " ".join(filter(None, ("##", day, name, as_text(title))))
    return f"{heading}\n\n{_as_one_session(body)}".rstrip("\n")


def _as_one_session(body: str) -> str:
    """A heading such as `### Session 5 plans` would begin a session, so it is set in bold."""
    document = parse_body(body)
    lines = list(document.lines)
    for session in sessions_in(document):
        if session.id:
            before, hashes, words = lines[session.line - 1].partition("#")
            if hashes:
                words = re.sub(r"(?<![\s#])[\s#]++$", "", words.lstrip("#").lstrip())
                lines[session.line - 1] = f"{before}**{words}**"
    return "\n".join(lines)


@dataclass
class Step:
    """What becomes of one piece."""

    piece: Piece
    id: str
    row: Made | None  # from an earlier import
    spot: Spot | None = None  # None where the owner has removed the record since
    action: str = ""  # new, updated or superseded; empty where nothing changes
    old: Piece | None = None
    session: str = ""
    supersedes: list[str] = field(default_factory=list)


class Planner:
    def __init__(self, draft: Draft, source: Source, receipt: Receipt, today: str) -> None:
        self.draft = draft
        self.book: Book = draft.book
        self.folder = self.book.config.folder
        self.source = source
        self.receipt = receipt
        self.is_repeat = bool(receipt.made)
        self.today = today
        self.earlier = Earlier(self.book, receipt, source)
        self.placer = Placer(self.book)
        self.session_ids = SessionIds(self.book)
        self.steps: dict[Piece, Step] = {}
        self.outgrown: list[Step] = []  # states that were in the book's own, and are split now
        self.remarks: list[str] = []
        self.log = self._log_file()
        self._blocks: list[str] = []  # for the log, which is written once

    def plan(self, pieces: list[Piece], within: str, is_here: bool) -> None:
        # A piece that the source holds twice, word for word, is one record.
        pieces = list({piece.sum: piece for piece in self._with_states_split(pieces)}.values())
        sessions = [piece for piece in pieces if piece.role == "log"]
        pieces = [*(piece for piece in pieces if piece.role != "log"), *_in_order(sessions)]
        self.remarks += link_successors(pieces)
        for piece, (name, row) in match(pieces, self.receipt).items():
            self.steps[piece] = self._step(piece, name, row)
        self.targets = Targets(self.book, *self._addresses(), within, is_here)
        for step in self.outgrown:
            assert step.spot
            assert step.row
            path = step.spot.path
            self.draft.write(
                path, merge(self._text(step, step.piece, step.row.raw), "", self.draft.text(path))
            )
        for step in self.steps.values():
            self._carry_out(step)
        if self._blocks:
            self.draft.append(self.log, paragraphs(*self._blocks))
        self._add_signposts()

    def _add_signposts(self) -> None:
        items: dict[str, list[str]] = {}
        for piece, step in self.steps.items():
            if step.spot and (path := step.spot.signpost):
                items.setdefault(path, []).append(f"- {link_to(path, step.spot.path, piece.title)}")
                self.targets.used.setdefault(path, set()).add(step.spot.path)
        for path, lines in items.items():
            self.draft.append(path, paragraphs("## Imported, and too long for this file", "\n".join(lines)))

    def _with_states_split(self, pieces: list[Piece]) -> list[Piece]:
        """A state goes into the book's own only if it is small, and has never been split."""
        path = single_file(self.book, "state")
        limit = (self.book.config.kinds["state"].limit("bytes") or 4096) if path else 0
        room = limit - _INDEX_ROOM - len(self.draft.text(path).encode()) if path else 0
        result = []
        for piece in pieces:
            if piece.role != "state":
                result.append(piece)
                continue
            rows = [row for row in self.receipt.made.values() if row.file == piece.page.path]
            row = rows[0] if len(rows) == 1 and self.folder + rows[0].record == path else None
            old = self.earlier.piece(row) if row else None
            growth = piece.part.size - (old.part.size if old else -120)
            has_index = any("threads" in key_of(heading.text) for heading in piece.part.headings)
            if path and (row or not rows) and (growth <= max(room, 0)) and not has_index:
                room -= growth
                result.append(piece)
            else:
                result += split_state(piece)
                if row and old:
                    self.outgrown.append(self._step(old, row.piece, row))
        return result

    def _step(self, piece: Piece, name: str, row: Made | None) -> Step:
        step = Step(piece, name, row)
        path = self.folder + row.record if row else ""
        if row and (kind := self.book.kinds.get(path)):
            step.spot = Spot(kind, path, row.shared)
            step.session, step.supersedes = row.session, [self.folder + it for it in row.supersedes]
        if row and row.sum == piece.sum:
            return step
        step.action = "updated" if step.spot else "new"
        step.old = self.earlier.piece(row) if row else None
        if piece.role == "log":
            step.spot = Spot(self.book.config.kinds["log"], self.log, is_shared=True)
            step.session = step.session if row else self.session_ids.of(piece)
        elif step.spot is None:
            step.spot = self.placer.place(piece)
        elif step.spot.kind.category == "append-only" and addendum(step.old, piece) is None:
            step.action, step.supersedes = "superseded", [path]
            step.spot = Spot(step.spot.kind, self.placer.new_path(step.spot.kind, piece))
        return step

    def _addresses(self) -> tuple[dict[str, str], dict[str, str]]:
        """A link to a file leads to its record if it became exactly one, and otherwise to its original."""
        by_file = {file: self.receipt.folder + row.raw for file, row in self.receipt.originals.items()}
        by_name: dict[str, str] = {}
        cut = {piece.page.path for piece in self.steps if not piece.part.is_whole}
        for piece, step in self.steps.items():
            if step.spot and piece.role != "log":
                aliases = piece.page.front.get("aliases") if piece.part.is_whole else None
                for name in (piece.title, *(aliases if isinstance(aliases, list) else [aliases or ""])):
                    by_name.setdefault(str(name) or piece.title, step.spot.path)
                if piece.page.path not in cut:
                    by_file[piece.page.path] = step.spot.path
        return by_file, by_name

    def _carry_out(self, step: Step) -> None:
        piece, spot = step.piece, step.spot
        if spot is None:
            return
        olders = (self.steps[older].spot for older in piece.supersedes)
        gained = [it.path for it in olders if it and not it.is_shared and it.path not in step.supersedes]
        if spot.kind.is_a("entry") and gained:
            step.supersedes += gained
            step.action = step.action or "updated"
        if not step.action:
            return
        raw = self.receipt.originals[piece.page.path].raw
        if piece.role == "log":
            self._log_session(step, raw)
        elif step.action != "updated":
            self.draft.append(spot.path, self._text(step, piece, raw))
        elif spot.kind.category == "append-only":
            self._add_addendum(step, raw, with_supersedes=bool(gained))
        else:
            assert step.row
            base = self._text(step, step.old, step.row.raw) if step.old else ""
            merged = merge(base, self._text(step, piece, raw), self.draft.text(spot.path))
            self.draft.write(spot.path, merged)
        own = [path.removeprefix(self.folder) for path in (spot.path, *step.supersedes)]
        self.receipt.add(
            Made(step.id, piece.sum, piece.page.path, raw, own[0], spot.is_shared, step.session, own[1:])
        )

    def _text(self, step: Step, piece: Piece, raw: str) -> str:
        assert step.spot
        path, relinked = step.spot.path, partial(self.targets.relink, piece.page, step.spot.path)
        fields = self._fields(step, raw)
        if not step.spot.is_shared:
            return record_of(self.book, piece, step.spot.kind, fields, relinked)[0]
        title = "Imported notes" if piece.role == "person" else f"{title_of(piece)} (imported)"
        body = relinked(section_of(piece, 3))
        return paragraphs(
            f"## {title}", f"From {link_to(path, self.receipt.folder + raw, piece.page.path)}.", body
        )

    def _fields(self, step: Step, raw: str) -> dict[str, str]:
        assert step.spot
        path = step.spot.path
        titles = {
            it.spot.path: it.piece.title
            for it in map(self.steps.get, step.piece.supersedes)
            if it and it.spot
        }
        return {
            "Supersedes": ", ".join(link_to(path, old, titles.get(old, "")) for old in step.supersedes),
            "Source": link_to(path, self.receipt.folder + raw, step.piece.page.path),
        }

    def _add_addendum(self, step: Step, raw: str, *, with_supersedes: bool) -> None:
        assert step.spot
        assert step.row
        text = "" if step.row.sum == step.piece.sum else addendum(step.old, step.piece) or ""
        fields = self._fields(step, raw) | ({} if with_supersedes else {"Supersedes": ""})
        text = self.targets.relink(step.piece.page, step.spot.path, text)
        self.draft.append(step.spot.path, paragraphs(f"## Addendum {self.today}", text, field_lines(fields)))

    def _log_session(self, step: Step, raw: str) -> None:
        piece, session = step.piece, step.session
        body = section_of(piece, 3)
        if step.row:
            body = "\n".join(added_lines(step.old, piece)).strip("\n") or "Some lines were taken out."
            title = f"addendum to {piece.title or piece.day or session}"
            piece, session = replace(piece, title=title), self.session_ids.of(piece)
        source = field_lines({"Source": self._fields(step, raw)["Source"]})
        body = paragraphs(self.targets.relink(piece.page, self.log, body), source)
        self._blocks.append(block(piece.day, session, piece.title, body))

    def _log_file(self) -> str:
        """A team's branches each write a file of their own, since hosts do not merge the log."""
        main = single_file(self.book, "log")
        kind = self.book.config.kinds.get("log")
        own = [pattern for pattern in kind.patterns if pattern.count("*") == 1] if kind else []
        if own and (self.book.config.trunk or not main):
            name = self.receipt.folder.split("/")[-2]
            return self.folder + own[0].replace("*", f"{self.today}-import-{name}")
        if main is None:
            raise ThreadbookError("this book has no session log", "Give it back the kind `log`.")
        return main


def _in_order(sessions: list[Piece]) -> list[Piece]:
    """By date and number. A session that lacks either takes that of the one before it."""
    sessions = sorted(sessions, key=lambda it: int(it.number or 0) if it.part.is_whole else 0)
    marks, day = {}, ""
    for piece in sessions:
        day = piece.day or day
        marks[piece] = (day, piece.time, int(piece.number or 0))
    return sorted(sessions, key=marks.__getitem__)
