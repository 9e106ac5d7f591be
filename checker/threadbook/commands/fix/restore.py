"""One protected file as it must be again, and a place for the edit that was made to it."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial
from pathlib import PurePosixPath

from threadbook.base.errors import Unreadable
from threadbook.base.files import Content
from threadbook.base.markdown.splice import one_line
from threadbook.base.text import decode, encode_like, is_binary
from threadbook.base.wording import count
from threadbook.book.kinds import fold
from threadbook.book.line_diff import MARKER, Edit, Lines, edits_between, is_redaction, without
from threadbook.book.links import link_to
from threadbook.book.outline import flattened
from threadbook.book.snapshot import File, chunks_from_disk
from threadbook.book.versions import is_earlier_version, is_revisable
from threadbook.checks.append_only.findings import awaits_lfs
from threadbook.checks.append_only.missing_text import Debt
from threadbook.checks.append_only.texts import Texts
from threadbook.checks.context import Subject
from threadbook.commands.fix.addendum import addendum, spaced, worth_keeping
from threadbook.commands.write.edits import RecordEdit
from threadbook.commands.write.guard import proposed
from threadbook.commands.write.relink import carry
from threadbook.commands.write.revision import (
    credentials_in,
    marked,
    name_predecessors,
    with_markers,
    with_predecessors,
    with_redactions,
)
from threadbook.commands.write.session import Taken, free_path, new_path, slug_of
from threadbook.commands.write.streams import (
    Stream,
    checked_out,
    gathered,
    lines_in,
    opening,
    same_bytes,
    same_text,
    stream_of,
    stream_of_lines,
)
from threadbook.git.pending_redactions import redacted_forms
from threadbook.git.workspace import Place
from threadbook.scan.files import scan_file
from threadbook.scan.hits import Hit

LONGEST_ADDENDUM = 8  # lines; a larger edit of an entry is a revision


class Restorer:
    """Adds to the `files` to write. A copy of an edit always comes before the file that loses it."""

    def __init__(self, place: Place, subject: Subject, files: dict[str, Content]) -> None:
        self.place = place
        self.objects = place.require_objects()
        self.texts = Texts(self.objects, None)
        self.subject = subject
        self.files = files
        self.said: list[str] = []

    def mend(self, path: str, debts: Sequence[Debt]) -> None:
        """Settling the oldest debt settles the later ones."""
        if is_revisable(self.subject.config, path) and debts[-1].fault.removed:
            debts = debts[-1:]  # its last text comes back, and the next round keeps the earlier ones
        debt = debts[0]
        if obstacle := self._in_the_way(path):
            self.said.append(f"Cannot restore {path}: {obstacle} Move that away, and run this again.")
            return
        if any(awaits_lfs(self.objects, it.fault) for it in debts):
            self.said.append(f"Left {path}, which may only have grown. Run `git lfs fetch --all` first.")
            return
        # From the disk, which may hold a version that git ignores.
        current = self._on_disk(path)
        original = checked_out(self.objects, path, debt.origin)
        if (
            self.texts.is_attachment(File("file", debt.origin))
            or is_binary(opening(original))
            or not same_text(original, partial(self.objects.chunks, debt.origin))
        ):
            self._mend_whole(path, original, current)  # an attachment, or what a filter such as LFS keeps
        elif current and not self._is_text(path, current, original):
            self._mend_text(path, debts, original, None, self._keep_beside(path, current, as_record=False))
        else:
            self._mend_text(path, debts, original, current, "")

    def _mend_whole(self, path: str, original: Stream, current: Stream | None) -> None:
        if current and self._cut_secrets(path, original, current):
            self.said.append(f"Left {path}: its old version holds a credential. Waive the change instead.")
        elif not self._holds(path, original):
            self._put(
                path, original, self._keep_beside(path, current) if current and opening(current) else ""
            )

    def _mend_text(
        self, path: str, debts: Sequence[Debt], original: Stream, current: Stream | None, kept: str
    ) -> None:
        debt, data = debts[0], current or stream_of(b"")
        log, committed = debt.log, lines_in(original, debt.required.lead)
        held = [committed, *(edit.put for it in debts for edit in it.fault.edits)]
        shown = lines_in(data, *held)
        if (now := self._hidden_again(path, debts, shown, committed)) != shown:
            data = _encoded(now, data)
        files = (it for it in dict.fromkeys(it.fault.old for it in debts) if not self.texts.is_attachment(it))
        versions = [*(lines_in(partial(self.objects.chunks, it.blob), *held) for it in files), now]
        versions += redacted_forms(self.objects.repository, versions[:-1], now)
        lead = _lead(committed, debt, log=log)
        seen = now if self.subject.book.snapshot.stat(path) else ()
        later = debt.with_appended(without(seen, ()) if log else seen).required.rest
        old = with_redactions(self._without_secrets(path, lead, data), versions)
        whole = with_redactions((*old, *self._without_secrets(path, later, data)), versions)
        rest = without(whole[len(old) :], ())

        edits, appended = edits_between(old, now)
        missing = without(rest, appended)
        if missing and edits:
            text = (*old, *spaced((*rest, *without(appended, rest)), versions))
        else:
            text = (*old, *appended, *spaced(missing, versions))
        if debt.fault.forced and edits and self._is_committed(path, now):
            earlier = (*old, *spaced(rest, versions))
            self._keep_earlier(path, original if earlier == committed else _encoded(earlier, original))
            return

        # A file that is gone or empty was not edited, and a forced push drops commits, not lines.
        edits = worth_keeping(edits, missing, with_cuts=bool(now) and not debt.fault.forced)
        kind = self.subject.config.kind_of(path)
        put = sum(len(without(it.put, ())) for it in edits)
        if edits and (kind is None or not kind.holds_record(path)):
            kept = self._keep_beside(path, data)
        elif edits and is_revisable(self.subject.config, path):
            kept = self._keep_as_draft(path, data)
        elif edits and is_earlier_version(self.subject.config, path):
            kept = self._keep_beside(path, data, as_record=False)
        elif put > LONGEST_ADDENDUM and kind and kind.is_a("entry") and self.subject.book.readable(path):
            kept = self._keep_as_revision(path, data)
        elif edits:
            text += self._addendum(path, old, now, edits, log=log)
            if self._hides_credential(path, now, text):
                self.said.append(f"Left {path}: its edit holds a credential. Redact or waive that first.")
                return
            kept = f", and recorded {count(len(edits), 'edit')} at its end"
        if (old, rest, now) != (lead, later, shown):
            kept += ". What had to be hidden stays redacted"
        # With nothing to add, the very bytes that were committed.
        model = data if opening(data) else original
        self._put(path, original if text == committed else _encoded(text, model), kept)

    def _hidden_again(self, path: str, debts: Sequence[Debt], now: Lines, committed: Lines) -> Lines:
        """A redacted line that a commit or a merge brought back is no edit to keep: git has it."""
        marked = [it for it in without((*committed, *debts[0].required.rest), now) if MARKER.search(it)]
        timeline = self.subject.timeline
        if not (marked and timeline):
            return now
        files = [timeline.revision(it).stat(path) for it in timeline.parents]
        back = {line for file in files for line in self.texts.lines(file, log=False)}
        back = back.intersection(without(now, committed))
        return tuple(next((m for m in marked if is_redaction(it, m)), it) if it in back else it for it in now)

    def _put(self, path: str, data: Stream, kept: str) -> None:
        if not self._holds(path, data):
            self.files[path] = data()
            self.said.append(f"Restored {path}{kept}.")

    def _on_disk(self, path: str) -> Stream | None:
        location = self.place.disk(path)
        return (
            partial(chunks_from_disk, location) if location.is_file() and not location.is_symlink() else None
        )

    def _holds(self, path: str, data: Stream) -> bool:
        current = self._on_disk(path)
        return current is not None and same_bytes(current, data)

    def _in_the_way(self, path: str) -> str | None:
        for folder in map(str, PurePosixPath(path).parents[:-1]):
            location = self.place.disk(folder)
            if location.is_symlink() or location.is_file():
                return f"{folder} is now a {'symlink' if location.is_symlink() else 'file'}."
        location = self.place.disk(path)
        return "a folder has its name." if location.is_dir() and not location.is_symlink() else None

    def _is_text(self, path: str, current: Stream, original: Stream) -> bool:
        """Whether lines of `current` can join those of `original`, and leave a file that can be read."""
        kind = self.subject.config.kind_of(path)
        is_record = kind is not None and kind.holds_record(path)
        file = self.subject.book.snapshot.stat(path)
        if is_binary(opening(current)) or (file and self.texts.is_attachment(file)):
            return False
        return not is_record or _decodes(current) or not _decodes(original)

    def _is_committed(self, path: str, lines: Lines) -> bool:
        timeline = self.subject.timeline
        then = timeline.revision(timeline.protected) if timeline and timeline.protected else None
        return bool(lines and then and then.stat(path))

    def _cut_secrets(self, path: str, old: Stream, current: Stream) -> list[Hit]:
        hits = credentials_in(self.subject, path, old)
        staying = {hit.digest for hit in scan_file(current()).hits} if hits else set()
        return [hit for hit in hits if hit.digest not in staying]

    def _without_secrets(self, path: str, lines: Lines, current: Stream) -> Lines:
        """Whoever cut a key out meant it to go, so it comes back redacted."""
        return with_markers(lines, self._cut_secrets(path, stream_of_lines(lines), current))

    def _addendum(self, path: str, old: Lines, now: Lines, edits: list[Edit], *, log: bool) -> Lines:
        """A credential that the old text holds is not written a second time."""
        values: dict[bytes, bytes] = {}
        if hits := credentials_in(self.subject, path, stream_of_lines(old)):
            text = gathered(stream_of_lines(old)())
            values = {
                part.strip(): f"[REDACTED:{hit.kind}]".encode()
                for hit in hits
                for part in text[hit.start : hit.end].split(b"\n")
                if part.strip()
            }
        edits = [
            Edit(
                edit.start, *(tuple(marked(line, values) for line in side) for side in (edit.lost, edit.put))
            )
            for edit in edits
        ]
        fields = () if log else tuple(marked(line, values) for line in self._changed_fields(path, old, now))
        return addendum(old, edits, date.today().isoformat(), fields, log=log)

    def _hides_credential(self, path: str, now: Lines, text: Lines) -> bool:
        """Out of its place, such as without its table's heading, a new password may no longer be found."""
        brought = {hit.digest for hit in credentials_in(self.subject, path, stream_of_lines(now))}
        return bool(brought and brought - {hit.digest for hit in scan_file(stream_of_lines(text)()).hits})

    def _changed_fields(self, path: str, old: Lines, now: Lines) -> Iterator[bytes]:
        """The last mention of a field counts, so stating it again lets an edit of `Status` take effect."""
        books = (proposed(self.subject.book, {path: b"\n".join((*lines, b""))}) for lines in (old, now))
        before, after = (book.readable(path) for book in books)
        if not (before and after):
            return
        body = after.sections[0].line if after.sections else len(now) + 1
        for key in after.fields:
            was, mention = before.mention(key), after.mention(key)
            if (
                not mention
                or (was and was.value == mention.value)
                or (mention.line >= body and key != "status")
            ):
                continue
            line = now[mention.line - 1]
            if mention.line >= after.document.body_line and line.startswith(mention.name.encode() + b":"):
                yield line
            elif value := ", ".join(flattened(mention.value)):
                yield f"{key.replace('_', ' ').capitalize()}: {one_line(value)}".encode()

    def _sibling(self, path: str, word: str, ending: str | None = None) -> str:
        name = PurePosixPath(path)
        return str(name.with_name(f"{name.stem}-{word}{name.suffix if ending is None else ending}"))

    def _copy(self, wanted: str, data: Stream) -> str:
        """Write a new file, unless a run that was cut off already has."""
        taken = Taken(self.place, [*self.subject.book.snapshot.paths(), *self.files])
        path = free_path(wanted, taken)
        tried: set[str] = set()
        while (earlier := free_path(wanted, tried)) != path and not self._holds(earlier, data):
            tried.add(fold(earlier))
        if earlier == path:
            self.files[path] = data()
        return earlier

    def _keep_beside(self, path: str, current: Stream, *, as_record: bool = True) -> str:
        ending = None if as_record or not path.lower().endswith((".md", ".markdown")) else ".txt"
        return f", and kept the edited file as {self._copy(self._sibling(path, 'edited', ending), current)}"

    def _keep_as_revision(self, path: str, current: Stream) -> str:
        book, sibling = self.subject.book, self._sibling(path, "revised")
        if (kind := book.config.kind_of(sibling)) is None or not kind.is_a("entry"):
            return self._keep_beside(path, current)
        edit = RecordEdit(self.place, proposed(book, {sibling: gathered(current())}), sibling)
        name_predecessors(edit, [link_to(sibling, path, self.subject.links.title(path))])
        return (
            f", and kept the edit as {self._copy(sibling, stream_of(edit.splice.data))}, which supersedes it"
        )

    def _keep_as_draft(self, path: str, current: Stream) -> str:
        """An agent's edit of a published text: an addendum would be printed as part of that text."""
        book, links = self.subject.book, self.subject.links
        lineage, kinds = book.kinds[path].lineage, book.config.kinds.values()
        drafts = [
            kind for kind in kinds if kind.settings.get("new") and kind.settings.get("publish") in lineage
        ]
        if not (drafts and book.readable(path)):
            return self._keep_beside(path, current, as_record=False)
        kind = min(drafts, key=lambda kind: lineage.index(kind.settings["publish"]))
        draft = new_path(book.config, kind, slug_of(links.title(path)), date.today().isoformat())
        edit = RecordEdit(self.place, book, path)
        carry(edit, links, draft)
        text = with_predecessors(self.place, book, edit, draft, [link_to(draft, path, links.title(path))])
        return f", and kept the edit as the draft {self._copy(draft, stream_of(text))}"

    def _keep_earlier(self, path: str, data: Stream) -> None:
        """The forced push committed its own version, which is protected too."""
        sibling = self._sibling(path, "earlier")
        if self.subject.config.protects(sibling):
            self.said.append(f"Restored what {path} held before the push as {self._copy(sibling, data)}.")
        else:
            self.said.append(f"Left {path}: both versions are committed. Append what it lacks, and waive it.")


def is_copy_of(copy: str, path: str) -> bool:
    """Whether `copy` has a name under which an edit of `path` is kept."""
    start = str(PurePosixPath(path).with_suffix(""))
    return copy.startswith((f"{start}-edited", f"{start}-revised"))


def _decodes(data: Stream) -> bool:
    try:
        decode(gathered(data()))
    except Unreadable:
        return False
    return True


def _encoded(text: Lines, model: Stream) -> Stream:
    return stream_of(encode_like(gathered(stream_of_lines(text)()), opening(model)))


def _lead(lines: Lines, debt: Debt, *, log: bool) -> Lines:
    """The start of these lines that is owed. In the log, that was counted without the blank ones."""
    if not log:
        return lines[: len(debt.required.lead)]
    filled = [number for number, line in enumerate(lines, 1) if line.strip()][: len(debt.required.lead)]
    return lines[: filled[-1] if filled else 0]
