"""Restoring a protected file, and keeping the edit that was made to it.

Suppose that `A B` was committed, someone changed B to X, and C was appended since. The file is restored to
`A B C`, and the edit is kept in a way that suits the file:

- A small edit of a record becomes an addendum at its end, which shows `- B` and `+ X`.
- A large edit of an entry becomes a new entry that supersedes it.
- An agent's edit of a published text becomes a draft.
- The edited version of any other file is kept beside it.
"""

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
from threadbook.book.line_diff import MARKER, LineEdit, Lines, edits_between, is_redaction, lines_without
from threadbook.book.links import link_to
from threadbook.book.records import flattened
from threadbook.book.snapshot import File, chunks_from_disk
from threadbook.book.versions import is_earlier_version, is_revisable
from threadbook.checks.append_only.findings import awaits_lfs
from threadbook.checks.append_only.missing_text import MissingText
from threadbook.checks.append_only.texts import TextVersions
from threadbook.checks.context import RuleContext
from threadbook.commands.fix.addendum import addendum, edits_to_keep, with_blank_lines
from threadbook.commands.write.edits import RecordEdit
from threadbook.commands.write.guard import book_with_files
from threadbook.commands.write.naming import TakenPaths, free_path, new_path, slug_of
from threadbook.commands.write.relink import adjust_relative_links
from threadbook.commands.write.revision import (
    add_supersedes_line,
    credentials_in,
    replace_with_markers,
    with_credentials_redacted,
    with_later_redactions,
    with_supersedes_line,
)
from threadbook.commands.write.streams import (
    Stream,
    checked_out,
    first_chunk,
    join_chunks,
    lines_in,
    same_bytes,
    same_text,
    stream_of,
    stream_of_lines,
)
from threadbook.git.pending_redactions import redacted_forms
from threadbook.git.workspace import Workspace
from threadbook.scan.files import scan_file
from threadbook.scan.hits import Hit

MAX_ADDENDUM_LINES = 8  # a larger edit of an entry is a revision


class Restorer:
    """Plans restores by adding to `files`, and says what it did in `messages`.

    The copy of an edit is always added before the file that loses it, so a kill between them loses nothing.
    """

    def __init__(self, workspace: Workspace, context: RuleContext, files: dict[str, Content]) -> None:
        self.workspace = workspace
        self.objects = workspace.require_objects()
        self.texts = TextVersions(self.objects, None)
        self.context = context
        self.files = files
        self.messages: list[str] = []

    def restore(self, path: str, missing_texts: Sequence[MissingText]) -> None:
        """Plan the restore of one file. Restoring its oldest missing text restores the later ones too."""
        if is_revisable(self.context.config, path) and missing_texts[-1].violation.removed:
            # Restore the last text. The next round of fixes keeps the earlier versions.
            missing_texts = missing_texts[-1:]
        missing_text = missing_texts[0]
        if obstacle := self._obstacle(path):
            self.messages.append(f"Cannot restore {path}: {obstacle} Move that away, and run this again.")
            return
        if any(awaits_lfs(self.objects, later.violation) for later in missing_texts):
            self.messages.append(f"Left {path}, which may only have grown. Run `git lfs fetch --all` first.")
            return
        # Read the disk and not the snapshot, since git may ignore the file.
        current = self._on_disk(path)
        original = checked_out(self.objects, path, missing_text.origin)
        if (
            self.texts.is_attachment(File("file", missing_text.origin))
            or is_binary(first_chunk(original))
            or not same_text(original, partial(self.objects.chunks, missing_text.origin))
        ):
            self._restore_whole(path, original, current)  # an attachment, or what a filter such as LFS keeps
        elif current and not self._is_text(path, current, original):
            self._restore_text(
                path, missing_texts, original, None, self._keep_beside(path, current, as_record=False)
            )
        else:
            self._restore_text(path, missing_texts, original, current, "")

    def _restore_whole(self, path: str, original: Stream, current: Stream | None) -> None:
        """Restore a file whose lines cannot be compared, and keep the edited one beside it."""
        if current and self._removed_credentials(path, original, current):
            self.messages.append(
                f"Left {path}: its old version holds a credential. Waive the change instead."
            )
        elif not self._is_on_disk(path, original):
            self._write(
                path, original, self._keep_beside(path, current) if current and first_chunk(current) else ""
            )

    def _restore_text(
        self,
        path: str,
        missing_texts: Sequence[MissingText],
        original: Stream,
        current: Stream | None,
        note: str,
    ) -> None:
        """Restore a text file. `note` ends the message, if the edited file is kept already."""
        missing_text, data = missing_texts[0], current or stream_of(b"")
        is_log, committed = missing_text.is_log, lines_in(original, missing_text.required.prefix)
        known_lines = [committed, *(edit.added for each in missing_texts for edit in each.violation.edits)]
        on_disk = lines_in(data, *known_lines)
        if (now := self._redacted_again(path, missing_texts, on_disk, committed)) != on_disk:
            data = _encoded(now, data)
        # Whatever any version has redacted must stay redacted in the restored text.
        old_files = dict.fromkeys(each.violation.old for each in missing_texts)
        blobs = [file.blob for file in old_files if not self.texts.is_attachment(file)]
        versions = [*(lines_in(partial(self.objects.chunks, blob), *known_lines) for blob in blobs), now]
        versions += redacted_forms(self.objects.repository, versions[:-1], now)
        prefix = _required_prefix(committed, missing_text, is_log=is_log)
        seen = now if self.context.book.snapshot.stat(path) else ()
        appended_since = missing_text.with_appended(
            lines_without(seen, ()) if is_log else seen
        ).required.anywhere
        old = with_later_redactions(self._without_removed_credentials(path, prefix, data), versions)
        all_required = with_later_redactions(
            (*old, *self._without_removed_credentials(path, appended_since, data)), versions
        )
        required_after = lines_without(all_required[len(old) :], ())

        # `old` must come first and `required_after` after it. All else in the file is an append or an edit.
        edits, appended = edits_between(old, now)
        missing = lines_without(required_after, appended)
        if missing and edits:
            text = (
                *old,
                *with_blank_lines((*required_after, *lines_without(appended, required_after)), versions),
            )
        else:
            text = (*old, *appended, *with_blank_lines(missing, versions))
        if missing_text.violation.forced and edits and self._is_committed(path, now):
            earlier = (*old, *with_blank_lines(required_after, versions))
            self._keep_earlier(path, original if earlier == committed else _encoded(earlier, original))
            return

        # A file that is gone or empty was not edited, and a forced push drops commits, not lines.
        edits = edits_to_keep(edits, missing, with_cuts=bool(now) and not missing_text.violation.forced)
        kind = self.context.config.kind_of(path)
        added_count = sum(len(lines_without(edit.added, ())) for edit in edits)
        if edits and (kind is None or not kind.holds_record(path)):
            note = self._keep_beside(path, data)
        elif edits and is_revisable(self.context.config, path):
            note = self._keep_as_draft(path, data)
        elif edits and is_earlier_version(self.context.config, path):
            note = self._keep_beside(path, data, as_record=False)
        elif (
            added_count > MAX_ADDENDUM_LINES
            and kind
            and kind.is_a("entry")
            and self.context.book.readable(path)
        ):
            note = self._keep_as_revision(path, data)
        elif edits:
            text += self._addendum(path, old, now, edits, is_log=is_log)
            if self._hides_credential(path, now, text):
                self.messages.append(f"Left {path}: its edit holds a credential. Redact or waive that first.")
                return
            note = f", and recorded {count(len(edits), 'edit')} at its end"
        if (old, required_after, now) != (prefix, appended_since, on_disk):
            note += ". What had to be hidden stays redacted"
        # With nothing to add, write the exact bytes that were committed.
        model = data if first_chunk(data) else original
        self._write(path, original if text == committed else _encoded(text, model), note)

    def _redacted_again(
        self, path: str, missing_texts: Sequence[MissingText], now: Lines, committed: Lines
    ) -> Lines:
        """Return `now` with markers in the redacted lines that a commit brought back.

        That loses no text, since the commit still has those lines.
        """
        marked = [
            line
            for line in lines_without((*committed, *missing_texts[0].required.anywhere), now)
            if MARKER.search(line)
        ]
        timeline = self.context.timeline
        if not (marked and timeline):
            return now
        files = [timeline.revision(parent).stat(path) for parent in timeline.parents]
        came_back = {line for file in files for line in self.texts.lines(file, is_log=False)}
        came_back = came_back.intersection(lines_without(now, committed))

        def redacted(line: bytes) -> bytes:
            return next((form for form in marked if is_redaction(line, form)), line)

        return tuple(redacted(line) if line in came_back else line for line in now)

    def _write(self, path: str, data: Stream, note: str) -> None:
        if not self._is_on_disk(path, data):
            self.files[path] = data()
            self.messages.append(f"Restored {path}{note}.")

    def _on_disk(self, path: str) -> Stream | None:
        location = self.workspace.disk(path)
        return (
            partial(chunks_from_disk, location) if location.is_file() and not location.is_symlink() else None
        )

    def _is_on_disk(self, path: str, data: Stream) -> bool:
        current = self._on_disk(path)
        return current is not None and same_bytes(current, data)

    def _obstacle(self, path: str) -> str | None:
        """Return a sentence about what keeps a file from being written at `path`, or None."""
        for folder in map(str, PurePosixPath(path).parents[:-1]):
            location = self.workspace.disk(folder)
            if location.is_symlink() or location.is_file():
                return f"{folder} is now a {'symlink' if location.is_symlink() else 'file'}."
        location = self.workspace.disk(path)
        return "a folder has its name." if location.is_dir() and not location.is_symlink() else None

    def _is_text(self, path: str, current: Stream, original: Stream) -> bool:
        """Whether combining the lines of `current` and `original` gives a readable file."""
        kind = self.context.config.kind_of(path)
        is_record = kind is not None and kind.holds_record(path)
        file = self.context.book.snapshot.stat(path)
        if is_binary(first_chunk(current)) or (file and self.texts.is_attachment(file)):
            return False
        return not is_record or _decodes(current) or not _decodes(original)

    def _is_committed(self, path: str, lines: Lines) -> bool:
        timeline = self.context.timeline
        protected = timeline.revision(timeline.protected) if timeline and timeline.protected else None
        return bool(lines and protected and protected.stat(path))

    def _removed_credentials(self, path: str, old: Stream, current: Stream) -> list[Hit]:
        """Return the credentials that the old version has and the current one lacks."""
        hits = credentials_in(self.context, path, old)
        remaining = {hit.digest for hit in scan_file(current()).hits} if hits else set()
        return [hit for hit in hits if hit.digest not in remaining]

    def _without_removed_credentials(self, path: str, lines: Lines, current: Stream) -> Lines:
        """Return the lines with a marker for each credential that the edit removed on purpose."""
        return with_credentials_redacted(
            lines, self._removed_credentials(path, stream_of_lines(lines), current)
        )

    def _addendum(self, path: str, old: Lines, now: Lines, edits: list[LineEdit], *, is_log: bool) -> Lines:
        """Return the addendum for the edits. A credential in the old text is not written a second time."""
        values: dict[bytes, bytes] = {}
        if hits := credentials_in(self.context, path, stream_of_lines(old)):
            text = join_chunks(stream_of_lines(old)())
            values = {
                part.strip(): f"[REDACTED:{hit.kind}]".encode()
                for hit in hits
                for part in text[hit.start : hit.end].split(b"\n")
                if part.strip()
            }
        edits = [
            LineEdit(
                edit.start,
                *(
                    tuple(replace_with_markers(line, values) for line in side)
                    for side in (edit.removed, edit.added)
                ),
            )
            for edit in edits
        ]
        fields = (
            ()
            if is_log
            else tuple(replace_with_markers(line, values) for line in self._changed_fields(path, old, now))
        )
        return addendum(old, edits, date.today().isoformat(), fields, is_log=is_log)

    def _hides_credential(self, path: str, now: Lines, text: Lines) -> bool:
        """Whether the scanner would miss a new password in `text`, say for lack of its table's heading."""
        digests = {hit.digest for hit in credentials_in(self.context, path, stream_of_lines(now))}
        return bool(digests and digests - {hit.digest for hit in scan_file(stream_of_lines(text)()).hits})

    def _changed_fields(self, path: str, old: Lines, now: Lines) -> Iterator[bytes]:
        """Yield a line for each edited field. Its last mention counts, so this makes the edit take effect."""
        books = (
            book_with_files(self.context.book, {path: b"\n".join((*lines, b""))}) for lines in (old, now)
        )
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
        """Plan a new file near the name `wanted` and return its path, or that of an earlier run's copy."""
        taken = TakenPaths(self.workspace, [*self.context.book.snapshot.paths(), *self.files])
        path = free_path(wanted, taken)
        tried: set[str] = set()
        while (earlier := free_path(wanted, tried)) != path and not self._is_on_disk(earlier, data):
            tried.add(fold(earlier))
        if earlier == path:
            self.files[path] = data()
        return earlier

    def _keep_beside(self, path: str, current: Stream, *, as_record: bool = True) -> str:
        ending = None if as_record or not path.lower().endswith((".md", ".markdown")) else ".txt"
        return f", and kept the edited file as {self._copy(self._sibling(path, 'edited', ending), current)}"

    def _keep_as_revision(self, path: str, current: Stream) -> str:
        book, sibling = self.context.book, self._sibling(path, "revised")
        if (kind := book.config.kind_of(sibling)) is None or not kind.is_a("entry"):
            return self._keep_beside(path, current)
        edit = RecordEdit(self.workspace, book_with_files(book, {sibling: join_chunks(current())}), sibling)
        add_supersedes_line(edit, [link_to(sibling, path, self.context.links.title(path))])
        return (
            f", and kept the edit as {self._copy(sibling, stream_of(edit.splice.data))}, which supersedes it"
        )

    def _keep_as_draft(self, path: str, current: Stream) -> str:
        """Keep an agent's edit of a published text. An addendum would be printed as part of that text."""
        book, links = self.context.book, self.context.links
        lineage, kinds = book.kinds[path].lineage, book.config.kinds.values()
        drafts = [
            kind for kind in kinds if kind.settings.get("new") and kind.settings.get("publish") in lineage
        ]
        if not (drafts and book.readable(path)):
            return self._keep_beside(path, current, as_record=False)
        kind = min(drafts, key=lambda kind: lineage.index(kind.settings["publish"]))
        draft = new_path(book.config, kind, slug_of(links.title(path)), date.today().isoformat())
        edit = RecordEdit(self.workspace, book, path)
        adjust_relative_links(edit, links, draft)
        text = with_supersedes_line(
            self.workspace, book, edit, draft, [link_to(draft, path, links.title(path))]
        )
        return f", and kept the edit as the draft {self._copy(draft, stream_of(text))}"

    def _keep_earlier(self, path: str, data: Stream) -> None:
        """Restore the text beside the file, since the version from the forced push is protected too."""
        sibling = self._sibling(path, "earlier")
        if self.context.config.protects(sibling):
            self.messages.append(f"Restored what {path} held before the push as {self._copy(sibling, data)}.")
        else:
            self.messages.append(
                f"Left {path}: both versions are committed. Append what it lacks, and waive it."
            )


def is_copy_of(copy: str, path: str) -> bool:
    """Whether `copy` has a name under which an edit of `path` is kept."""
    start = str(PurePosixPath(path).with_suffix(""))
    return copy.startswith((f"{start}-edited", f"{start}-revised"))


def _decodes(data: Stream) -> bool:
    try:
        decode(join_chunks(data()))
    except Unreadable:
        return False
    return True


def _encoded(text: Lines, model: Stream) -> Stream:
    """Return the lines with the encoding and the line ends of `model`."""
    return stream_of(encode_like(join_chunks(stream_of_lines(text)()), first_chunk(model)))


def _required_prefix(lines: Lines, missing_text: MissingText, *, is_log: bool) -> Lines:
    """Return the start of `lines` that is required. In the log, that was counted without blank lines."""
    if not is_log:
        return lines[: len(missing_text.required.prefix)]
    nonblank = [number for number, line in enumerate(lines, 1) if line.strip()][
        : len(missing_text.required.prefix)
    ]
    return lines[: nonblank[-1] if nonblank else 0]
