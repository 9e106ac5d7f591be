"""One protected file as it must be again, and a place for the edit that was made to it."""

from datetime import date
from itertools import pairwise

from threadbook.book.appending import Edit, Lines, edits_between, is_redaction, lines_of, without
from threadbook.book.contents import Book
from threadbook.book.links import link_to
from threadbook.book.snapshot import Overlay
from threadbook.git.place import Place
from threadbook.rules.custody.debts import Debt
from threadbook.rules.custody.texts import is_log
from threadbook.rules.finding import count
from threadbook.rules.subject import Subject
from threadbook.scan.mask import replace_hits
from threadbook.text import canonical, encode_like, is_binary
from threadbook.write.naming import Taken, free_path
from threadbook.write.revision import name_predecessors
from threadbook.write.sections import RecordEdit, disk_bytes

LONGEST_ADDENDUM = 8  # lines; a larger edit of an entry is a revision


class Restorer:
    """Collects the files to write. A copy of an edit always comes before the file that loses it."""

    def __init__(self, place: Place, subject: Subject) -> None:
        assert place.objects
        self.place = place
        self.objects = place.objects
        self.subject = subject
        self.files: dict[str, bytes] = {}
        self.done: list[str] = []

    def mend(self, path: str, debt: Debt) -> None:
        book, log = self.subject.book, is_log(debt.fault.judge, debt.fault.path)
        file = book.snapshot.stat(path)
        there = file is not None and file.mode == "file"
        stored = self.objects.read(debt.origin)
        checked_out = self.objects.repository.run("cat-file", "--filters", f"--path={path}", debt.origin)
        current = disk_bytes(self.place, book, path) if there else b""
        if is_binary(checked_out) or is_binary(current) or canonical(checked_out) != canonical(stored):
            # An attachment, or a file that a filter such as LFS keeps elsewhere.
            if current != checked_out:
                kept = self._keep_beside(path, current) if there else ""
                self._put(path, checked_out, kept)
            return

        now = lines_of(current)
        old = _lead(lines_of(self._without_secrets(path, stored, current)), debt, log=log)
        if debt.redacted:
            old = tuple(next((new for new in now if is_redaction(line, new)), line) for line in old)
        edits, appended = edits_between(old, now) if there else ([], ())
        owed = (debt.caught_up(lines_of(current, skip_blank=log)) if there else debt).owed
        rest = self._without_secrets(path, b"\n".join(owed.rest), current).split(b"\n")
        missing = without(rest, appended)
        text = (*old, *appended) if not missing else (*old, *_in_place(rest, (*now, *appended), appended))
        edits = [it for it in edits if without(it.put, missing)]

        kept, kind = "", book.config.kind_of(path)
        put = sum(len(without(it.put, ())) for it in edits)
        if edits and (kind is None or not kind.holds_record(path)):
            kept = self._keep_beside(path, current)
        elif put > LONGEST_ADDENDUM and kind and kind.is_a("entry") and book.readable(path):
            kept = self._keep_as_revision(path, current)
        elif edits:
            text += _addendum(edits, missing, log=log)
            kept = f", and kept {count(put, 'edited line')} as an addendum"
        whole = text == lines_of(checked_out)
        self._put(
            path,
            checked_out if whole else encode_like(b"\n".join((*text, b"")), current or checked_out),
            kept,
        )

    def _put(self, path: str, data: bytes, kept: str) -> None:
        location = self.place.disk(path)
        if location.is_symlink() or not location.is_file() or location.read_bytes() != data:
            self.files[path] = data
            self.done.append(f"Restored {path}{kept}.")

    def _without_secrets(self, path: str, old: bytes, current: bytes) -> bytes:
        """Whoever cut a key out meant it to go, so it comes back redacted."""
        scanner, data = self.subject.scanner, canonical(old)
        staying = {hit.digest for hit in scanner.in_bytes(current)}
        hits = [hit for hit in scanner.not_allowed(path, scanner.in_bytes(data)) if hit.digest not in staying]
        return replace_hits(data, hits, lambda hit: f"[REDACTED:{hit.kind}]".encode())

    def _sibling(self, path: str, word: str) -> str:
        name, dot, ending = path.rpartition(".") if "." in path.rpartition("/")[2] else (path, "", "")
        taken = Taken(self.place, [*self.subject.book.snapshot.paths(), *self.files])
        return free_path(f"{name}-{word}{dot}{ending}", taken)

    def _keep_beside(self, path: str, current: bytes) -> str:
        sibling = self._sibling(path, "edited")
        self.files[sibling] = current
        return f", and kept the edited file as {sibling}"

    def _keep_as_revision(self, path: str, current: bytes) -> str:
        book, sibling = self.subject.book, self._sibling(path, "revised")
        if (kind := book.config.kind_of(sibling)) is None or not kind.is_a("entry"):
            return self._keep_beside(path, current)
        edit = RecordEdit(self.place, Book(Overlay(book.snapshot, {sibling: current}), book.config), sibling)
        name_predecessors(edit, [link_to(sibling, path, self.subject.links.title(path))])
        self.files |= edit.files
        return f", and kept the edit as {sibling}, which supersedes it"


def _lead(lines: Lines, debt: Debt, *, log: bool) -> Lines:
    """The start of these lines that is owed. In the log, that was counted without the blank ones."""
    if not log:
        return lines[: len(debt.owed.lead)]
    filled = [number for number, line in enumerate(lines, 1) if line.strip()][: len(debt.owed.lead)]
    return lines[: filled[-1] if filled else 0]


def _in_place(rest: list[bytes], now: Lines, appended: Lines) -> list[bytes]:
    """The owed lines and the appended ones, each with the blank line that stands before it, if one does."""
    spaced = {line for before, line in pairwise(now) if not before.strip()}
    lines = []
    for line in (*filter(bytes.strip, rest), *without(appended, rest)):
        lines += [b"", line] if line in spaced or line.startswith(b"#") else [line]
    return lines


def _addendum(edits: list[Edit], restored: Lines, *, log: bool) -> Lines:
    lines = [b"", b"%s Addendum %s" % (b"###" if log else b"##", date.today().isoformat().encode())]
    blocks: list[bytes] = []
    for edit in edits:
        put = [line for line in edit.put if line not in restored]
        while put and not put[0].strip():
            del put[0]
        if log and not without(edit.lost, ()) and put and put[0].startswith(b"## "):
            blocks += [b"", *put]  # sessions that were put in too early only move to the end
            continue
        said = "Line {} was changed to:" if without(edit.lost, ()) else "This was put in before line {}:"
        # Quoted in the log, where a heading would begin a session.
        lines += [b"", said.format(edit.start + 1).encode(), b"", *(b"> " + it if log else it for it in put)]
    return lines_of(b"\n".join((*(lines if lines[2:] else ()), *blocks)))
