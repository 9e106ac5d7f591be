"""Planning which files of the book the pieces of a source become. Nothing is written to disk here."""

import re
from dataclasses import dataclass, field, replace
from functools import partial

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.markdown.document import parse_body
from threadbook.base.markdown.names import key_of
from threadbook.base.markdown.splice import Splice, escape_markdown
from threadbook.base.text import decode, encode_like
from threadbook.base.wording import abbreviated_list
from threadbook.book.contents import Book
from threadbook.book.links import link_to
from threadbook.book.outline import sessions_in
from threadbook.book.snapshot import Overlay, follow_symlinks
from threadbook.commands.write.edits import disk_bytes
from threadbook.commands.write.guard import book_with_files
from threadbook.extras.importers.destinations import Destination, DestinationChooser, single_file
from threadbook.extras.importers.links import LinkRewriter
from threadbook.extras.importers.pieces import SourcePiece, split_state
from threadbook.extras.importers.receipts import (
    EarlierPieces,
    ImportedPiece,
    Receipt,
    added_lines,
    addendum,
    match_pieces,
    merge,
)
from threadbook.extras.importers.render import (
    field_lines,
    paragraphs,
    record_of,
    section_of,
    title_of,
)
from threadbook.extras.importers.source import NotesSource
from threadbook.extras.importers.supersession import link_successors
from threadbook.git.workspace import Workspace

_OVERFLOW = "Imported, and too long for this file"
_INDEX_ROOM = 600  # bytes of the state that stay free for its list of threads
_SECTION_OVERHEAD = 120  # bytes for the heading and the source link of an imported section


class PlannedBook:
    """The book's files with an import's changes. `files` holds those changes; nothing is written to disk."""

    def __init__(self, workspace: Workspace, book: Book) -> None:
        self.workspace = workspace
        self.book = book
        self.files: dict[str, bytes] = {}
        self._snapshot = Overlay(book.snapshot, self.files)

    def result(self) -> Book:
        """Return the book as it will be after the import."""
        return book_with_files(self.book, dict(self.files))

    def has(self, path: str) -> bool:
        return self._snapshot.stat(path) is not None

    def data(self, path: str) -> bytes:
        if not self.has(path):
            return b""
        path = self._follow_symlinks(path)
        return self.files[path] if path in self.files else disk_bytes(self.workspace, self.book, path)

    def text(self, path: str) -> str:
        try:
            return decode(self.data(path))
        except Unreadable as error:
            raise ThreadbookError(f"{path}: {error.message}", error.hint) from None

    def put(self, path: str, data: bytes) -> None:
        if not self.has(path) or data != self.data(path):
            self.files[self._follow_symlinks(path)] = data

    def write(self, path: str, text: str) -> None:
        """Replace a file's text. An existing file keeps its encoding and line endings."""
        self.put(path, encode_like(text.encode(), self.data(path)))

    def append(self, path: str, text: str) -> None:
        self.text(path)  # raises if the file is not text
        splice = Splice(self.data(path))
        splice.append_block(*text.strip("\n").split("\n"))
        self.put(path, splice.data)

    def _follow_symlinks(self, path: str) -> str:
        try:
            return follow_symlinks(self._snapshot, path) if self.has(path) else path
        except Unreadable as error:
            raise ThreadbookError(f"{path}: {error.message}", error.hint) from None


class _SessionIds:
    """Gives imported sessions their ids: their own number, with a suffix if it is already in use."""

    def __init__(self, book: Book) -> None:
        self.taken = {session.id for session in book.sessions}

    def of(self, piece: SourcePiece) -> str:
        if not piece.number:
            return ""
        ids = (piece.number, *(f"{piece.number}-{piece.text_hash[:size]}" for size in range(4, 13)))
        self.taken.add(free := next(candidate for candidate in ids if candidate not in self.taken))
        return free


def session_block(day: str, session: str, title: str, body: str) -> str:
    """Return one session of the log as Markdown."""
    name = f"Session {session}{':' if title else ''}" if session else ""
    heading = " ".join(filter(None, ("##", day, name, escape_markdown(title))))
    return f"{heading}\n\n{_as_one_session(body)}".rstrip("\n")


def _as_one_session(body: str) -> str:
    """Turn headings such as `### Session 5 plans` into bold text, so that they start no new session."""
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
class ImportStep:
    """What the import does with one piece."""

    piece: SourcePiece
    id: str
    row: ImportedPiece | None  # from an earlier import
    destination: Destination | None = None  # None if the user has deleted the record since
    action: str = ""  # new, updated or superseded; empty where nothing changes
    old: SourcePiece | None = None
    session: str = ""
    supersedes: list[str] = field(default_factory=list)


class Planner:
    """Writes the records for a source's pieces into the planned book, and notes them in the receipt."""

    def __init__(self, planned: PlannedBook, source: NotesSource, receipt: Receipt, today: str) -> None:
        self.planned = planned
        self.book = planned.result()  # with the sources that this import has planned so far
        self.folder = self.book.config.folder
        self.source = source
        self.receipt = receipt
        self.is_repeat = bool(receipt.made)
        self.today = today
        self.earlier = EarlierPieces(self.book, receipt, source)
        self.chooser = DestinationChooser(self.book)
        self.session_ids = _SessionIds(self.book)
        self.steps: dict[SourcePiece, ImportStep] = {}
        self.outgrown: list[ImportStep] = []  # sections of a shared file that no longer fit in it
        self._growth: dict[str, str] = {}  # the text that updates add to each shared file
        self.remarks: list[str] = []
        self.log = self._log_file()
        self._blocks: list[str] = []  # for the log, which is written once

    def plan(self, pieces: list[SourcePiece], within: str, is_here: bool, others: dict[str, str]) -> None:
        """Plan and write every piece. For `within` and `is_here`, see `LinkRewriter`.

        `others` says where links lead to the files of other sources, by their path from this one.
        """
        # A piece that the source holds twice, word for word, becomes one record.
        pieces = list(
            {(piece.text_hash, piece.day): piece for piece in self._with_states_split(pieces)}.values()
        )
        sessions = [piece for piece in pieces if piece.role == "log"]
        pieces = [*(piece for piece in pieces if piece.role != "log"), *_sorted_sessions(sessions)]
        self.remarks += link_successors(pieces)
        for piece, (name, row) in match_pieces(pieces, self.receipt).items():
            self.steps[piece] = self._plan_step(piece, name, row)
        by_file, by_name = self._link_targets()
        self.link_rewriter = LinkRewriter(self.book, others | by_file, by_name, within, is_here)
        for step in self.outgrown:
            assert step.destination
            assert step.row
            path = step.destination.path
            # Merging with an empty text removes the imported section, and keeps the user's edits to it.
            imported = self._render(step, step.piece, step.row.raw)
            self.planned.write(path, merge(imported, "", self.planned.text(path)))
        for step in self.steps.values():
            self._write_step(step)
        if self._blocks:
            self.planned.append(self.log, paragraphs(*self._blocks))
        self._add_overflow_links()

    def _add_overflow_links(self) -> None:
        """In each single file that was too full, list the records that went elsewhere, as far as fits."""
        moved: dict[str, dict[str, str]] = {}
        for piece, step in self.steps.items():
            if step.destination and (path := step.destination.overflow_from):
                moved.setdefault(path, {})[step.destination.path] = piece.title
        for path, titles in moved.items():
            kind, text = self.book.config.kind_of(path), self.planned.text(path)
            assert kind
            lines = (
                [] if text.rstrip().rpartition("\n## ")[2].startswith(_OVERFLOW) else [f"## {_OVERFLOW}\n"]
            )
            linked = 0
            for target, title in titles.items():
                line = f"- {link_to(path, target, title)}"
                if self.chooser.is_within_limits(kind, paragraphs(text, "\n".join([*lines, line])) + "\n"):
                    lines.append(line)
                    linked += 1
                    self.link_rewriter.used.setdefault(path, set()).add(target)
            if linked:
                self.planned.append(path, "\n".join(lines))
            self.remarks.append(
                f"{path} has no room for {abbreviated_list(list(titles))}, and links to {linked} of them. "
                "Sessions do not load these whole, so copy what matters most into it."
            )

    def _with_states_split(self, pieces: list[SourcePiece]) -> list[SourcePiece]:
        """Split each state into threads, unless it fits in the book's state and has never been split."""
        path = single_file(self.book, "state")
        limit = (self.book.config.kinds["state"].limit("bytes") or 4096) if path else 0
        room = limit - _INDEX_ROOM - len(self.planned.text(path).encode()) if path else 0
        result = []
        for piece in pieces:
            if piece.role != "state":
                result.append(piece)
                continue
            rows = [row for row in self.receipt.made.values() if row.file == piece.page.path]
            row = rows[0] if len(rows) == 1 and self.folder + rows[0].record == path else None
            old = self.earlier.piece(row) if row else None
            growth = piece.part.size - (old.part.size if old else -_SECTION_OVERHEAD)
            has_index = any("threads" in key_of(heading.text) for heading in piece.part.headings)
            was_split = rows and not row
            if path and not was_split and growth <= max(room, 0) and not has_index:
                room -= growth
                result.append(piece)
            else:
                result += split_state(piece)
                if row and old:
                    self.outgrown.append(self._plan_step(old, row.piece, row))
        return result

    def _plan_step(self, piece: SourcePiece, name: str, row: ImportedPiece | None) -> ImportStep:
        """Decide whether a piece is new, unchanged, an update, or a new entry that supersedes its old one."""
        step = ImportStep(piece, name, row)
        path = self.folder + row.record if row else ""
        if row and (kind := self.book.kinds.get(path)):
            step.destination = Destination(kind, path, row.shared)
            step.session, step.supersedes = row.session, [self.folder + record for record in row.supersedes]
        if (row and row.sum == piece.text_hash) or (not row and self.earlier.has_text_of(piece)):
            return step
        step.old = self.earlier.piece(row) if row else None
        if step.old and step.old.text_hash == piece.text_hash:
            return step
        step.action = "updated" if step.destination else "new"
        if piece.role == "log":
            step.destination = Destination(self.book.config.kinds["log"], self.log, is_shared=True)
            step.session = step.session if row else self.session_ids.of(piece)
        elif step.destination is None:
            step.destination = self.chooser.destination_for(piece)
        elif step.destination.kind.category == "append-only" and (
            step.destination.kind.holds_prose or addendum(step.old, piece) is None  # no export has addenda
        ):
            step.action, step.supersedes = "superseded", [path]
            kind = step.destination.kind
            step.destination = Destination(kind, self.chooser.new_path(kind, piece))
        elif step.old and step.destination.is_shared and piece.role == "note" and self._outgrows(step):
            self.outgrown.append(replace(step, piece=step.old))
            step.action, step.destination = "new", self.chooser.destination_for(piece)
        return step

    def _outgrows(self, step: ImportStep) -> bool:
        """Return whether a section's new lines would put the file that it shares over its limits."""
        assert step.destination
        kind, path = step.destination.kind, step.destination.path
        added = "\n".join(added_lines(step.old, step.piece))
        self._growth[path] = self._growth.get(path, "") + added
        return bool(added) and not self.chooser.is_within_limits(
            kind, self.planned.text(path) + self._growth[path]
        )

    def _link_targets(self) -> tuple[dict[str, str], dict[str, str]]:
        """Return where links lead, by source file and by name.

        A link to a file leads to its record if it became exactly one, and otherwise to its original.
        """
        by_file = {file: self.receipt.folder + row.raw for file, row in self.receipt.originals.items()}
        by_name: dict[str, str] = {}
        split_files = {piece.page.path for piece in self.steps if not piece.part.is_whole}
        for piece, step in self.steps.items():
            if step.destination and piece.role != "log":
                aliases = piece.page.front.get("aliases") if piece.part.is_whole else None
                for name in (piece.title, *(aliases if isinstance(aliases, list) else [aliases or ""])):
                    by_name.setdefault(str(name) or piece.title, step.destination.path)
                if piece.page.path not in split_files or (piece.role == "note" and piece.part.is_whole):
                    by_file[piece.page.path] = step.destination.path
        return by_file, by_name

    def _write_step(self, step: ImportStep) -> None:
        """Write one piece into the planned book, and note it in the receipt."""
        piece, destination = step.piece, step.destination
        if destination is None:
            return
        superseded = (self.steps[older].destination for older in piece.supersedes)
        gained = [
            older.path
            for older in superseded
            if older and not older.is_shared and older.path not in step.supersedes
        ]
        if destination.kind.is_a("entry") and gained:
            step.supersedes += gained
            step.action = step.action or "updated"
        if not step.action:
            return
        raw = self.receipt.originals[piece.page.path].raw
        if piece.role == "log":
            self._log_session(step, raw)
        elif step.action != "updated":
            self.planned.append(destination.path, self._render(step, piece, raw))
        elif destination.kind.category == "append-only":
            self._add_addendum(step, raw, with_supersedes=bool(gained))
        else:
            assert step.row
            base = self._render(step, step.old, step.row.raw) if step.old else ""
            merged = merge(base, self._render(step, piece, raw), self.planned.text(destination.path))
            self.planned.write(destination.path, merged)
        self.receipt.add(
            ImportedPiece(
                step.id,
                piece.text_hash,
                piece.page.path,
                raw,
                record=destination.path.removeprefix(self.folder),
                shared=destination.is_shared,
                session=step.session,
                supersedes=[path.removeprefix(self.folder) for path in step.supersedes],
            )
        )

    def _render(self, step: ImportStep, piece: SourcePiece, raw: str) -> str:
        """Return a piece as a whole record, or as a section if it shares its file."""
        assert step.destination
        path = step.destination.path
        relinked = partial(self.link_rewriter.relink, piece.page, path, is_prose=piece.is_prose)
        fields = self._fields(step, raw)
        if not step.destination.is_shared:
            return record_of(self.book, piece, step.destination.kind, fields, relinked)[0]
        title = "Imported notes" if piece.role == "person" else f"{title_of(piece)} (imported)"
        body = relinked(section_of(piece, 3))
        return paragraphs(
            f"## {title}", f"From {link_to(path, self.receipt.folder + raw, piece.page.path)}.", body
        )

    def _fields(self, step: ImportStep, raw: str) -> dict[str, str]:
        """Return the `Supersedes` and `Source` fields of a piece's record."""
        assert step.destination
        path = step.destination.path
        titles = {
            older.destination.path: older.piece.title
            for older in map(self.steps.get, step.piece.supersedes)
            if older and older.destination
        }
        return {
            "Supersedes": ", ".join(link_to(path, old, titles.get(old, "")) for old in step.supersedes),
            "Source": link_to(path, self.receipt.folder + raw, step.piece.page.path),
        }

    def _add_addendum(self, step: ImportStep, raw: str, *, with_supersedes: bool) -> None:
        """Append a piece's new text, status or supersession to its append-only record."""
        assert step.destination
        assert step.row
        text = "" if step.row.sum == step.piece.text_hash else addendum(step.old, step.piece) or ""
        fields = self._fields(step, raw) | ({} if with_supersedes else {"Supersedes": ""})
        text = self.link_rewriter.relink(step.piece.page, step.destination.path, text)
        self.planned.append(
            step.destination.path, paragraphs(f"## Addendum {self.today}", text, field_lines(fields))
        )

    def _log_session(self, step: ImportStep, raw: str) -> None:
        """Queue a session for the log. One that was imported before adds only its new lines."""
        piece, session = step.piece, step.session
        body = section_of(piece, 3)
        if step.row:
            body = "\n".join(added_lines(step.old, piece)).strip("\n") or "Some lines were taken out."
            title = f"addendum to {piece.title or piece.day or session}"
            piece, session = replace(piece, title=title), self.session_ids.of(piece)
        source = field_lines({"Source": self._fields(step, raw)["Source"]})
        body = paragraphs(self.link_rewriter.relink(piece.page, self.log, body), source)
        self._blocks.append(session_block(piece.day, session, piece.title, body))

    def _log_file(self) -> str:
        """Return the log file to write to.

        A team's branches each have their own, to avoid merge conflicts.
        """
        main = single_file(self.book, "log")
        kind = self.book.config.kinds.get("log")
        patterns = [pattern for pattern in kind.patterns if pattern.count("*") == 1] if kind else []
        if patterns and (self.book.config.trunk or not main):
            name = self.receipt.folder.split("/")[-2]
            return self.folder + patterns[0].replace("*", f"{self.today}-import-{name}")
        if main is None:
            raise ThreadbookError("this book has no session log", "Give it back the kind `log`.")
        return main


def _sorted_sessions(sessions: list[SourcePiece]) -> list[SourcePiece]:
    """Sort sessions by date and number. One without a date takes that of the session before it."""
    sessions = sorted(sessions, key=lambda session: int(session.number or 0) if session.part.is_whole else 0)
    sort_keys, day = {}, ""
    for piece in sessions:
        day = piece.day or day
        sort_keys[piece] = (day, piece.time, int(piece.number or 0))
    return sorted(sessions, key=sort_keys.__getitem__)
