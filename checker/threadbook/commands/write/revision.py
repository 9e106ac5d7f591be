"""Revising a published text in place, and keeping its earlier version free of what was redacted since."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.splice import as_inline_text, as_text
from threadbook.base.text import encode_like
from threadbook.book.contents import Book
from threadbook.book.line_diff import (
    MARKER,
    Edit,
    Lines,
    Owed,
    edits_between,
    is_redaction,
    lines_of,
    without,
)
from threadbook.book.links import Links, link_to
from threadbook.book.outline import outline_of
from threadbook.book.snapshot import File
from threadbook.book.versions import (
    current_versions,
    earlier_path,
    is_earlier_version,
    is_named_after,
    is_revisable,
    linked_version,
    linked_versions,
)
from threadbook.book.waivers import files_waived_for, load_waivers
from threadbook.checks.append_only.findings import unaccepted_debts
from threadbook.checks.append_only.missing_text import Debt
from threadbook.checks.append_only.texts import Texts
from threadbook.checks.context import Subject
from threadbook.checks.engine import open_subject
from threadbook.checks.rules.history import pending_conflicts
from threadbook.commands.write.edits import RecordEdit, disk_bytes
from threadbook.commands.write.guard import proposed
from threadbook.commands.write.streams import (
    Stream,
    checked_out,
    gathered,
    lines_in,
    stream_of,
    stream_of_lines,
)
from threadbook.commands.write.transaction import agent_at_work
from threadbook.git.pending_redactions import redacted_forms
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Place
from threadbook.ledger.chains import Chains
from threadbook.scan.copies import with_copies
from threadbook.scan.files import scan_file
from threadbook.scan.hits import Hit
from threadbook.scan.mask import replace_hits

# A marker, an ASCII word, or any other single character of UTF-8.
_TOKEN = re.compile(MARKER.pattern + rb"|\w+|[\xc0-\xff][\x80-\xbf]*|\S")
_MOST_TOKENS = 20_000  # of one edit; more are not compared word by word

_FIELD = re.compile(r"\W*\w[\w ]{0,30}\W{0,3}:")
_SENTENCE = re.compile(r"[.!?…][\"”’'*_]*\s*$")
_ONLY_LINKS = re.compile(r"Supersedes:(?:,? \[(?:\\.|[^\[\]])*\]\([^()\s]*\))+\s*")
_ALIKE = 0.6  # the share of its words that a renamed and edited text must have kept


def credentials_in(subject: Subject, path: str, text: Stream) -> list[Hit]:
    """Less the false alarms that a pragma, a baseline or a waiver covers in this file."""
    hits = subject.scanner.not_allowed(path, scan_file(text()).hits)
    waivers = load_waivers(subject.book.snapshot, subject.config.root) if hits else {}
    return [hit for hit in hits if not files_waived_for(waivers, "secret-found", path, hit.digest)]


def with_markers(lines: Lines, hits: list[Hit]) -> Lines:
    hits = [hit for hit in hits if not hit.inside]  # those in encoded mail have no offsets
    if not hits:
        return lines
    text = gathered(stream_of_lines(lines)())
    text = replace_hits(text, with_copies(text, hits), lambda hit: f"[REDACTED:{hit.kind}]".encode())
    return lines_in(stream_of(text), lines)


def with_redactions(old: Lines, versions: Iterable[Lines]) -> Lines:
    """`old`, with a marker for whatever a later version redacted, even in a line that it also edited."""
    for version in versions:
        if not any(b"[REDACTED:" in line for line in version):
            continue
        lines, edits = list(old), edits_between(old, version)[0]
        changed = {edit.start + n: line for edit in edits for n, line in enumerate(edit.lost)}
        hidden = dict(_hidden_words(old, edits))
        for edit in edits:
            for number, line in enumerate(edit.put, edit.start):
                is_marked = MARKER.search(line) and line not in old
                fits = [n for n in changed if is_redaction(changed[n], line)] if is_marked else []
                if fits:
                    nearest = min((abs(n - number), n) for n in fits)[1]
                    lines[nearest] = line
                    del changed[nearest]
        for number in changed:
            lines[number] = marked(lines[number], hidden)
        old = tuple(lines)
    return old


def marked(line: bytes, markers: dict[bytes, bytes]) -> bytes:
    """The line with a marker in place of each of these words."""
    if not markers:
        return line
    words = b"|".join(map(re.escape, sorted(markers, key=len, reverse=True)))
    pattern = rb"%s|(?<!\w)(?:%s)(?!\w)" % (MARKER.pattern, words)
    return re.sub(pattern, lambda found: markers.get(found[0], found[0]), line)


def _hidden_words(old: Lines, edits: list[Edit]) -> Iterator[tuple[bytes, bytes]]:
    """What each new marker stands for, line by line, with the marker.

    From `She livd at 14 Mill Lane.` to `She lived at [REDACTED:address].` that is `14 Mill Lane`.
    """
    all_lost = [line for edit in edits for line in edit.lost]
    for edit in edits:
        put = b"\n".join(without(edit.put, old))
        lost = b"\n".join(without(edit.lost, ()) or all_lost)  # with none of its own, it was moved here
        if len(MARKER.findall(put)) <= len(MARKER.findall(lost)):
            continue
        before, after = list(_TOKEN.finditer(lost)), _TOKEN.findall(put)
        if len(before) + len(after) > _MOST_TOKENS:
            continue
        matcher = SequenceMatcher(None, [token[0] for token in before], after, autojunk=False)
        for tag, start, stop, put_start, put_stop in matcher.get_opcodes():
            marker = next(filter(MARKER.fullmatch, after[put_start:put_stop]), None)
            if tag == "replace" and marker:
                words = lost[before[start].start() : before[stop - 1].end()]
                yield from ((part.strip(), marker) for part in words.split(b"\n") if part.strip())


class CannotRevise(ThreadbookError):
    """No earlier version can be kept that is both whole and free of what was redacted."""


def revise_published(place: Place, book: Book) -> dict[str, bytes]:
    """The files that turn each uncommitted edit of a published text into a revision."""
    head = place.repository.head if place.repository else None
    if head is None or agent_at_work():
        return {}
    subject = open_subject(place, Scope(base=head), book)
    assert subject.timeline
    config, changes = book.config, subject.timeline.pending.changes[0]
    if not any(
        is_earlier_version(config, path) or (change.old and is_revisable(config, path))
        for path, change in changes.items()
    ):
        return {}
    reviser, conflicts = Reviser(place, subject), pending_conflicts(subject)
    for path, debts in unaccepted_debts(subject).items():
        if path not in conflicts:
            reviser.accept_edit(path, debts)
    reviser.link_strays()
    return reviser.files


class Reviser:
    """Plans `files`. An earlier version comes before the file that replaces it, so a kill loses neither."""

    def __init__(self, place: Place, subject: Subject) -> None:
        self.place = place
        self.subject = subject
        self.book = subject.book
        self.files: dict[str, bytes] = {}
        self.kept: dict[str, list[str]] = {}  # for each revised file, its new earlier versions

    def accept_edit(self, path: str, debts: Sequence[Debt]) -> bool:
        """False if this is no published text, or if what is left of it is gone, empty or unreadable."""
        if not all(is_revisable(debt.fault.judge, path) for debt in debts):
            return False
        files = [file for debt in debts for file in (debt.fault.old, *debt.fault.other_parents)]
        if any(map(Texts(self.place.require_objects(), None).is_attachment, files)):
            return False
        lost = self._texts(path, files)
        current = path if self.place.disk(path).exists() else self._renamed_to(path, lost[-1])
        if current is None or not self._can_revise(current):
            return False
        self.replace(current, disk_bytes(self.place, self.book, current), lost, old_path=path)
        return True

    def link_strays(self) -> None:
        """Finish a run that was killed, or put back a `Supersedes` line that an open editor overwrote."""
        for version in self._strays:
            named = (path for path in self.book.records if is_named_after(self.book.config, version, path))
            for path in filter(self._can_revise, named):
                if path not in self.files:
                    self.replace(path, disk_bytes(self.place, self.book, path), [])

    def replace(
        self, path: str, text: bytes, lost: Sequence[bytes], others: Sequence[str] = (), *, old_path: str = ""
    ) -> None:
        """Make `text` the file's, and keep the `lost` texts, oldest first, and the protected one.

        `others` are further entries that it supersedes. `old_path` is its name before a rename.
        """
        texts = [*dict.fromkeys((*lost, *self._protected_texts(path)))]
        versions = [lines_of(data) for data in (*texts, text)]
        if self.place.repository:
            versions += redacted_forms(self.place.repository, versions[:-1], versions[-1])
        kept = [self._keep(old_path or path, data, versions) for data in texts]
        kept += [version for version in self._strays if is_named_after(self.book.config, version, path)]
        kept = self.kept[path] = list(dict.fromkeys(kept))
        self._hold_drafts(path, kept[-1])
        self.files[path] = self._linked(path, text, kept, others)

    def _keep(self, path: str, data: bytes, versions: list[Lines]) -> str:
        whole = lines_of(data)
        lines = with_markers(whole, credentials_in(self.subject, path, stream_of_lines(whole)))
        lines = with_redactions(lines, versions)
        if not Owed(whole).met_by(lines, redacted=True):
            message = f"{path} has a `[REDACTED:…]` marker in place of a whole sentence"
            hint = "Its earlier version would show that again. Undo it, and use `threadbook redact --text`."
            raise CannotRevise(message, hint)
        version = earlier_path(self.book.config, path, lines)
        if not self.book.snapshot.stat(version):
            redacted = encode_like(gathered(stream_of_lines(lines)()), data)
            self.files[version] = data if lines == whole else redacted
        return version

    def _linked(self, path: str, text: bytes, kept: list[str], others: Sequence[str]) -> bytes:
        """`text` with one line for the newest earlier versions. Those lead on to the older ones."""
        book = proposed(self.book, self.files | {path: text})
        edit, named = RecordEdit(self.place, book, path), book.outline(path).supersedes
        versions = dict.fromkeys((*kept, *linked_versions(book, path)))
        older = list(versions)
        for version in older:
            for reached in linked_versions(book, version):
                versions.pop(reached, None)
                older += [] if reached in older else [reached]
        ours = [link.line for link in named if linked_version(book, link)]
        ours = [number for number in dict.fromkeys(ours) if _ONLY_LINKS.fullmatch(edit.splice.line(number))]
        # An entry that was superseded stays so. A bare name stops counting once a linked one is there.
        chains, title = Chains(Links(book)), Links(book).title
        named_before = book.outline(kept[-1]).supersedes
        entries = [*others, *(chains.target(path, link) for link in (*named, *named_before))]
        listed = {chains.target(path, link) for link in named if link.line not in ours and not link.wiki}
        links = [link_to(path, version, "earlier version") for version in versions]
        links += [
            link_to(path, entry, title(entry))
            for entry in dict.fromkeys(entries)
            if entry and entry not in (path, *listed) and not is_earlier_version(book.config, entry)
        ]
        for number in ours:
            edit.splice.replace(number, *([f"Supersedes: {', '.join(links)}"] if number == ours[0] else []))
        if not ours:
            name_predecessors(edit, links)
        return edit.splice.data

    def _hold_drafts(self, path: str, version: str) -> None:
        """A draft that began from the old text now supersedes that, so `publish` cannot undo this edit."""
        book = proposed(self.book, self.files)
        links = Links(book)
        for draft in (other for other in self.book.superseding if self.book.kinds[other].is_a("draft")):
            olds = [
                old for link in book.outline(draft).supersedes if (old := Chains(links).target(draft, link))
            ]
            if path in olds:
                held = [link_to(draft, version if old == path else old, links.title(old)) for old in olds]
                edit = RecordEdit(self.place, book, draft)
                self.files[edit.file] = with_predecessors(self.place, book, edit, draft, held)

    def _can_revise(self, path: str) -> bool:
        file = self.book.snapshot.stat(path)
        if not (file and file.mode == "file" and is_revisable(self.book.config, path)):
            return False
        return bool(self.book.readable(path) and self.book.text(path).strip())

    def _renamed_to(self, path: str, old: bytes) -> str | None:
        """The new file of the same kind that has most of the old one's words."""
        assert self.subject.timeline
        kind, likeness = self.book.config.kind_of(path), {}
        for other, change in self.subject.timeline.pending.changes[0].items():
            if not change.old and self.book.kinds.get(other) is kind and self._can_revise(other):
                words = self.book.text(other).encode().split()
                likeness[other] = SequenceMatcher(None, b" ".join(lines_of(old)).split(), words).ratio()
        taken = {*self.files, *self.book.conflict_copies}
        alike = [other for other in likeness if likeness[other] >= _ALIKE and other not in taken]
        return max(alike, key=likeness.__getitem__, default=None)

    def _protected_texts(self, path: str) -> list[bytes]:
        timeline = self.subject.timeline
        if not (timeline and timeline.protected):
            return []
        commits = [timeline.protected] if timeline.trunk else timeline.parents
        return self._texts(path, filter(None, (timeline.revision(commit).stat(path) for commit in commits)))

    def _texts(self, path: str, files: Iterable[File]) -> list[bytes]:
        objects = self.place.require_objects()
        return [gathered(checked_out(objects, path, file.blob)()) for file in files if file.mode == "file"]

    @cached_property
    def _strays(self) -> list[str]:
        """The uncommitted earlier versions that no text leads to."""
        timeline, config = self.subject.timeline, self.book.config
        added = Texts.arrivals(timeline.pending.changes[0], config) if timeline else {}
        versions = [path for path in added if is_earlier_version(config, path)]
        linked = current_versions(self.book) if versions else {}
        return [path for path in versions if path not in linked]


def name_predecessors(edit: RecordEdit, links: list[str]) -> None:
    """Put a `Supersedes:` line under the title."""
    record, splice = edit.record, edit.splice
    document = record.document
    title = next((it for it in document.headings if it.line == record.title_line), None)
    after = title.last_line if title else document.body_line - 1
    line = f"Supersedes: {', '.join(links)}"
    is_above_fields = _FIELD.match(splice.line(after + 2)) and not _SENTENCE.search(splice.line(after + 2))
    if title and not splice.line(after + 1).strip() and is_above_fields:
        splice.insert(after + 1, line)
    else:
        splice.insert(
            after, *([""] if title else []), line, *([""] if splice.line(after + 1).strip() else [])
        )


def forget_predecessors(edit: RecordEdit) -> None:
    """Take out the lines that name what the old entry superseded. The chain still leads there."""
    record = edit.record
    for section in record.sections:
        if section.key == "supersedes":
            edit.splice.delete(range(section.line, section.body.stop))
    for mention in record.fields.get("supersedes", []):
        edit.splice.delete(edit.lines_of_field(mention.line))
    lines = {link.line for link in outline_of(record).supersedes}  # a list may be wrapped over several
    for number in lines:
        is_paragraph = not (edit.splice.line(number - 1).strip() or edit.splice.line(number + 1).strip())
        edit.splice.delete(range(number, number + 1 + is_paragraph))


def with_predecessors(place: Place, book: Book, edit: RecordEdit, path: str, links: list[str]) -> bytes:
    """The edited record as it will be at `path`, superseding only what `links` name."""
    forget_predecessors(edit)
    edit = RecordEdit(place, proposed(book, {path: edit.splice.data}), path)
    name_predecessors(edit, links)
    return edit.splice.data


def set_title(edit: RecordEdit, title: str) -> None:
    record, splice = edit.record, edit.splice
    document = record.document
    if record.title_line is None:
        splice.insert(document.body_line - 1, f"# {as_inline_text(title)}", "")
        return
    if record.title_line < document.body_line:
        name = re.split("(?<=[:=：])", splice.line(record.title_line), maxsplit=1)[0]
        splice.delete(edit.lines_of_field(record.title_line))
        splice.replace(record.title_line, f"{name} {json.dumps(title, ensure_ascii=False)}")
    for heading in document.headings[:1]:
        if heading.line == record.title_line or heading.text == record.title:
            marks = re.match(r"\s*#+\s+", splice.line(heading.line))
            splice.delete(range(heading.line, heading.last_line))  # all but the underline
            splice.replace(heading.line, marks[0] + as_inline_text(title) if marks else as_text(title))
