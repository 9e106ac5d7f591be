"""Replacing secrets and personal details with markers, on disk and in what is staged."""

import re
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.files import replace_file
from threadbook.base.patterns import lazy_pattern
from threadbook.base.text import encoding_of, is_binary, to_bytes
from threadbook.base.wording import abbreviated_list
from threadbook.book.config import WAIVERS_NAME
from threadbook.book.line_diff import RequiredText
from threadbook.book.pending_files import is_outside_note, personal_notes
from threadbook.book.snapshot import Snapshot, chunks_from_disk, chunks_of, follow_symlinks
from threadbook.book.waivers import load_waivers
from threadbook.checks.context import RuleContext
from threadbook.checks.engine import findings_of, open_context
from threadbook.checks.finding import Finding
from threadbook.checks.rules.secret import hits_in_history, is_in_name
from threadbook.commands.fix.waive import with_waivers
from threadbook.commands.write.guard import book_with_files
from threadbook.commands.write.streams import (
    Stream,
    first_chunk,
    hits_in,
    join_chunks,
    lines_in,
    reporting_memory_errors,
    same_text,
    stream_of,
)
from threadbook.commands.write.transaction import write_each, write_lock
from threadbook.git import commit as committing
from threadbook.git.objects import pointer_in
from threadbook.git.pending_redactions import remember_redaction
from threadbook.git.scratch import find_scratch
from threadbook.git.timeline import Scope, Timeline
from threadbook.git.workspace import Workspace
from threadbook.scan.containers import read_texts
from threadbook.scan.copies import PhraseFinder, SecretValues
from threadbook.scan.files import windows
from threadbook.scan.hits import Hit, merge_hits
from threadbook.scan.mask import known_secrets, replace_hits
from threadbook.scan.privacy import CONTACT_KINDS, find_personal
from threadbook.scan.secrets import find_secrets

NOT_TEXT = "it is not text, and a marker would break it"
EDIT_ELSEWHERE = "Take it out with the program that made the file, and waive the change if it is committed."

_ID = lazy_pattern("[0-9a-fA-F]{12}")
_IN_FILES = ("secret-found", "privacy-personal")
_IN_HISTORY = "secret-in-history"

_SCRATCH_TEXTS = (".md", ".txt", ".json", ".jsonl")

Find = Callable[[bytes], list[Hit]]
Finder = Callable[[str], Find | None]  # returns the search for a path, or None to skip that file


def with_markers(file: Stream, hits: Sequence[Hit]) -> bytes:
    """Return the file with a marker for each hit, in its own encoding and with its own line ends."""
    if is_binary(first_chunk(file)):
        raise Unreadable(NOT_TEXT, EDIT_ELSEWHERE)
    mark, encoding = encoding_of(first_chunk(file))
    text = join_chunks(file())[len(mark) :]
    try:
        text = text if encoding == "utf-8" else text.decode(encoding).encode()
    except UnicodeError:
        raise Unreadable(f"it is not valid {encoding}", "Save it as UTF-8 first.") from None
    # The hits count a CRLF as one byte, so each moves by the number of CRLFs before it.
    crlf_offsets = array("q", (match.start() - i for i, match in enumerate(re.finditer(rb"\r\n", text))))
    moved = [
        hit._replace(
            start=hit.start + bisect_left(crlf_offsets, hit.start),
            end=hit.end + bisect_left(crlf_offsets, hit.end),
        )
        for hit in hits
    ]
    text = replace_hits(text, moved, lambda hit: f"[REDACTED:{hit.kind}]".encode())
    return mark + (text if encoding == "utf-8" else text.decode().encode(encoding))


@dataclass
class Search:
    """The result of searching one file."""

    hits: list[Hit] = field(default_factory=list)  # in the file itself, as opposed to a file packed in it
    inside: list[str] = field(default_factory=list)  # the names of the packed files that have a hit
    unsearched: list[str] = field(default_factory=list)  # such as "is a PDF"
    is_text: bool = True


def search(file: Stream, find: Callable[[bytes], list[Hit]]) -> Search:
    """Search a file, and the texts inside an archive, an office document or an encoded mail."""
    result = Search()
    has_parts = False

    def visit(name: str, chunks: Iterable[bytes]) -> None:
        nonlocal has_parts
        has_parts = has_parts or bool(name)
        for window in windows(chunks):
            hits = window.own_hits(find)
            if not name:
                result.is_text = not window.binary
                result.hits += [hit for hit in hits if not (window.binary and hit.allowed)]
            elif name not in result.inside and any(not hit.allowed for hit in hits):
                result.inside.append(name)

    for name, reason in read_texts(file(), visit):
        result.unsearched.append(f"holds {name}, which {reason}" if name else reason)
        result.is_text = result.is_text and (bool(name) or has_parts)
    if pointer_in(first_chunk(file)):
        result.unsearched.append("is in Git LFS, and not fetched")
        result.hits.clear()
    elif not (result.is_text or has_parts or result.unsearched):
        result.unsearched.append("is not text")
    return result


@dataclass
class Redaction:
    """What `redact` did or would do, and what it had to leave."""

    hits: dict[str, list[Hit]] = field(default_factory=dict)  # by path
    doubtful: list[str] = field(default_factory=list)  # `path:line` of near matches, which stay
    refused: dict[str, Unreadable] = field(default_factory=dict)
    unsearched: dict[str, str] = field(default_factory=dict)  # by path: why, such as "is a PDF"
    in_names: list[str] = field(default_factory=list)  # paths that hold what was redacted
    in_messages: list[str] = field(default_factory=list)  # commits whose message holds it
    committed: list[str] = field(default_factory=list)  # history still holds what these files held
    protected: list[str] = field(default_factory=list)  # their commit needs a `Redacts:` trailer
    in_history: list[Finding] = field(default_factory=list)
    bad_names: list[Finding] = field(default_factory=list)  # each about a credential in a file's name
    waived: list[Finding] = field(default_factory=list)
    written: list[str] = field(default_factory=list)


@progress.step("Looking for what to redact")
def redact(
    workspace: Workspace,
    targets: Sequence[str],
    literal: tuple[str, str] | None,
    *,
    rotated: bool,
    dry_run: bool,
) -> Redaction:
    """Redact in the working tree, the index and scratch/.

    `targets` are ids of findings, or paths. With none, all findings are redacted. `literal` is the text and
    the kind that `--text` and `--kind` give.
    """
    with write_lock(workspace):
        book = workspace.working_book()
        book = workspace.working_book(include=book.conflict_copies) if book.conflict_copies else book
        context, staged = open_context(workspace, Scope(), book), _staged_context(workspace)
        found = [
            finding
            for each_context in (context, staged)
            if each_context
            for finding in findings_of(each_context, _IN_FILES)
        ]
        ids = {
            name.lower() for name in targets if _ID.fullmatch(name) and not (workspace.start / name).exists()
        }
        paths = [_target_path(workspace, context, name) for name in targets if name.lower() not in ids]
        if literal and ids:
            raise ThreadbookError("--text goes with paths, and not with ids", "Redact the two in turn.")
        copies = findings_of(context, ["secret-copied"]) if targets and not literal else []
        copies = [copy for copy in copies if copy.id in ids or _is_under(copy.path, paths)]
        needs_history = (
            rotated or copies or ids - {finding.id for finding in found} or not (targets or literal)
        )
        past = _in_history(context, ids) if needs_history else []
        # A value may be in several files, and must be removed from all of them.
        values = _values_for_ids(context, ids, [*found, *copies], past, rotated=rotated)
        values |= {copy.about for copy in copies}
        chosen = [
            finding
            for finding in (*found, *past)
            if not targets or finding.about in values or _is_under(finding.path, paths)
        ]
        result = Redaction()
        if literal:
            words = PhraseFinder(*literal)

            def find(path: str) -> Find | None:
                return words.find if not targets or _is_under(path, paths) else None

            result.in_names, result.in_messages = _names_and_messages_with(
                workspace, context, literal[0], words
            )
        else:
            wanted = _ChosenValues(
                [each_context for each_context in (context, staged) if each_context], chosen
            )
            find = wanted.finder
            result.in_names = [path for path in context.book.files if wanted.values.find(to_bytes(path))]
        files = _redacted(context, result, find, partial(_on_disk, workspace, context.book.snapshot))
        in_index = _redacted(staged, result, find, partial(_stored, staged.book.snapshot)) if staged else {}
        in_scratch = _redacted_scratch(workspace, context, result, find)
        # Equal versions share their bytes, since a file may be large.
        in_index = {path: files[path] if files.get(path) == data else data for path, data in in_index.items()}
        if values := {finding.about for finding in chosen}:
            after = open_context(workspace, Scope(), book_with_files(context.book, files))
            result.in_history = [finding for finding in _in_history(after, ids) if finding.about in values]
        if rotated and result.in_history:
            result.waived, result.in_history = result.in_history, []
            files |= with_waivers(workspace, context.book, result.waived, "The credential was revoked.")
        result.bad_names = list(filter(is_in_name, result.in_history))
        result.in_history = [finding for finding in result.in_history if not is_in_name(finding)]
        if not dry_run:
            _remember_in_committed_texts(context, result, find)
            write_each(workspace, files)
            for location, data in in_scratch.items():
                replace_file(location, data)
            result.written = list(files)
            if workspace.repository:
                committing.stage_bytes(workspace.repository, in_index)
                if rotated and workspace.disk(waivers := workspace.root + WAIVERS_NAME).is_file():
                    committing.stage(workspace.repository, [waivers])
        if not literal:  # the book no longer shows them as secrets, but a file's name may hold one
            known_secrets().values.add(wanted.hits)
        return result


class _ChosenValues:
    """The values of some findings, and where to take them out."""

    def __init__(self, contexts: Sequence[RuleContext], findings: Sequence[Finding]) -> None:
        self.config = contexts[0].config
        self.reported = {(finding.path, finding.about) for finding in findings if finding.rule in _IN_FILES}
        self.digests = {finding.about for finding in findings}
        secret, personal = (
            {finding.path or "" for finding in findings if finding.rule == rule} for rule in _IN_FILES
        )
        hits = [
            hit
            for finding in findings
            if finding.rule == _IN_HISTORY
            for hit in hits_in_history(contexts[0], finding)
        ]
        for each_context in contexts:
            hits += [hit for path in secret for hit in each_context.scanner.in_file(path)]
            for path in personal:
                hits += hits_in(_stored(each_context.book.snapshot, path), find_personal)
        self.hits = [hit for hit in hits if hit.digest in self.digests]
        self.values = SecretValues(self.hits)
        self._reported_files = secret | personal

    def finder(self, path: str) -> Find | None:
        return partial(self._find, path) if self.digests else None

    def _find(self, path: str, data: bytes) -> list[Hit]:
        """Return the hits to replace. A value stays where it is waived, or is a person's own contact."""
        copies = self.values.find(data)
        if not (copies or path in self._reported_files):
            return []
        seen = [hit for hit in find_secrets(data) + find_personal(data) if hit.digest in self.digests]
        accepted = {hit.digest for hit in seen if (path, hit.digest) not in self.reported}
        if not self.config.claims(path):
            accepted.clear()
        elif (kind := self.config.kind_of(path)) and kind.is_a("person"):
            accepted |= {hit.digest for hit in copies if hit.kind in CONTACT_KINDS}
        hits = [hit._replace(allowed=False) for hit in seen] + copies
        return merge_hits(hit for hit in hits if hit.digest not in accepted)


def _remember_in_committed_texts(context: RuleContext, result: Redaction, finder: Finder) -> None:
    """Note where the committed records hold the redacted words, in case an edit removes their markers."""
    if not (timeline := context.timeline):
        return
    commits = dict.fromkeys(filter(None, (*timeline.parents, timeline.protected)))
    for path in {*result.hits, *timeline.pending.changes[0]} - result.refused.keys():
        kind, find = context.config.kind_of(path), finder(path)
        if find and kind and kind.holds_record(path) and context.config.protects(path):
            for commit in commits:
                committed = lines_in(_stored(timeline.revision(commit), path))
                remember_redaction(timeline.repository, committed, find)


def _names_and_messages_with(
    workspace: Workspace, context: RuleContext, text: str, words: PhraseFinder
) -> tuple[list[str], list[str]]:
    """Return the paths and the commits whose name or message holds the words."""

    def slug(name: str) -> str:
        return re.sub(r"[\W_]+", "-", f"-{name.casefold()}-")

    names = [path for path in context.book.files if slug(text) in slug(path) and slug(text) != "-"]
    if not (workspace.repository and workspace.objects):
        return names, []
    longest = max(text.split(), key=len)
    commits = (
        workspace.repository.try_run("rev-list", "--all", "--fixed-strings", f"--grep={longest}") or ""
    ).split()
    messages = ((commit, workspace.objects.read(commit).partition(b"\n\n")[2]) for commit in commits)
    return names, [
        commit for commit, message in messages if not all(hit.allowed for hit in words.find(message))
    ]


def _redacted_scratch(
    workspace: Workspace, context: RuleContext, result: Redaction, finder: Finder
) -> dict[Path, bytes]:
    """Return the new bytes of files in scratch/. Git ignores them, but models are given them too."""
    folder, files = find_scratch(workspace, context.config), {}
    for location in sorted(folder.rglob("*")):
        path = f"{context.config.folder}scratch/{location.relative_to(folder).as_posix()}"
        is_text = location.suffix in _SCRATCH_TEXTS and location.is_file() and not location.is_symlink()
        if is_text and not context.book.snapshot.stat(path) and (find := finder(path)):
            file = partial(chunks_from_disk, location)
            if hits := _hits_to_replace(path, file, find, result):
                try:
                    files[location], result.hits[path] = with_markers(file, hits), hits
                except Unreadable as error:
                    result.refused[path] = error
    return files


def _hits_to_replace(path: str, file: Stream, find: Find, result: Redaction) -> list[Hit]:
    """Return the hits that a marker can replace. What cannot be searched or replaced goes into `result`."""
    found = search(file, find)
    result.doubtful += [f"{path}:{hit.line}" for hit in found.hits if hit.allowed]
    hits = [hit for hit in found.hits if not hit.allowed]
    if hits and found.inside and found.is_text:  # a mail may show as plain text what it also encodes
        found.inside = search(stream_of(with_markers(file, hits)), find).inside
    if found.inside:
        message = f"it is in {abbreviated_list(found.inside)}, which is packed or encoded inside this file"
        result.refused[path] = Unreadable(message, EDIT_ELSEWHERE)
    elif hits and not found.is_text:
        result.refused[path] = Unreadable(NOT_TEXT, EDIT_ELSEWHERE)
    elif found.unsearched:
        result.unsearched[path] = found.unsearched[0]
    return hits if found.is_text else []


def _staged_context(workspace: Workspace) -> RuleContext | None:
    """Return a context for the staged changes, which a hook checks and which may differ from the disk."""
    repository = workspace.repository
    if repository is None or repository.names("ls-files", "-z", "--unmerged"):
        return None
    context = open_context(workspace, Scope(staged=True))
    changes = context.timeline.pending.changes[0] if context.timeline else {}
    changed = [*changes, *context.changed_files(is_outside_note)]
    return RuleContext(context.book, context.timeline, only=changed) if changed else None


def _searched_files(context: RuleContext) -> list[str]:
    """Return the book's files, and the user's notes in other folders."""
    if context.only is not None:
        return list(context.files())
    notes = [path for path in context.book.snapshot.paths() if is_outside_note(context.config, path)]
    return sorted(
        {*context.files(), *personal_notes(context.book, notes), *context.changed_files(is_outside_note)}
    )


def _in_history(context: RuleContext, ids: set[str]) -> list[Finding]:
    """Return the secrets in history. An id may come from `--base`, which ignores `history.since`."""
    if ids and context.timeline and context.config.since:
        timeline = Timeline(context.timeline.objects, context.book, Scope())
        timeline.excluded_commits = []
        context = RuleContext(context.book, timeline)
    return findings_of(context, [_IN_HISTORY])


def _target_path(workspace: Workspace, context: RuleContext, given: str) -> str:
    path = workspace.path_of(given)
    if (
        not any(_is_under(file, [path]) for file in _searched_files(context))
        and not workspace.disk(path).is_dir()
    ):
        raise ThreadbookError(f"{path} is no file of this book, or git ignores it", "Edit that one by hand.")
    return path


def _values_for_ids(
    context: RuleContext, ids: set[str], found: list[Finding], past: list[Finding], *, rotated: bool
) -> set[str | bytes]:
    """Return the values that the ids stand for. The id that a key had in a file also names it in history."""
    present = {finding.id: finding.about for finding in found}
    gone = {
        name: finding.about
        for finding in past
        for name in (finding.id, replace(finding, rule="secret-found").id)
    }
    for name in sorted(ids - present.keys()):
        if name in gone and not rotated:
            hint = f"Revoke it, then record that: `threadbook redact --rotated {name}`"
            raise ThreadbookError(f"{name} is only in history, where it cannot be redacted", hint)
        if name not in gone and name not in load_waivers(context.book.snapshot, context.config.root):
            hint = "`threadbook check` lists those that are left, with their ids."
            raise ThreadbookError(f"no secret or personal detail in this book has the id {name}", hint)
    return {about for name, about in (gone | present).items() if name in ids}


def _is_under(path: str | None, folders: Iterable[str]) -> bool:
    return path is not None and any(
        folder in ("", path) or path.startswith(folder + "/") for folder in folders
    )


def _redacted(
    context: RuleContext, result: Redaction, finder: Finder, read: Callable[[str], Stream]
) -> dict[str, bytes]:
    """Return the new bytes of each file of one snapshot, and record the details in `result`."""
    files, timeline = {}, context.timeline
    parents = [timeline.revision(commit) for commit in timeline.parents] if timeline else []
    protected = timeline.revision(timeline.protected) if timeline and timeline.protected else None
    for path in progress.counted("Redacting files", _searched_files(context)):
        file, find = context.book.snapshot.stat(path), finder(path)
        if not (file and find):
            continue
        if file.mode != "file":
            try:
                follow_symlinks(context.book.snapshot, path)
            except Unreadable as error:
                result.unsearched[path] = error.message.removeprefix("it ")
            continue
        data = read(path)
        if not (hits := _hits_to_replace(path, data, find, result)):
            continue
        try:
            with reporting_memory_errors():
                new = with_markers(data, hits)
                if context.config.protects(path):
                    _refuse_rewrite(_stored(protected, path), _stored(context.book.snapshot, path), data, new)
        except Unreadable as error:
            result.refused[path] = error
            continue
        files[path] = new
        result.hits.setdefault(path, hits)
        values = _values(data, hits)
        before = (window.data for parent in parents for window in windows(_stored(parent, path)()))
        if path not in result.committed and any(value in text for text in before for value in values):
            result.committed.append(path)
            result.protected += [path] if context.config.protects(path) else []
    return files


def _values(file: Stream, hits: list[Hit]) -> set[bytes]:
    return {
        window.data[hit.start - window.offset : hit.end - window.offset]
        for window in windows(file())
        for hit in hits
        if hit.start in window.own
    }


def _stored(snapshot: Snapshot | None, path: str) -> Stream:
    file = snapshot.stat(path) if snapshot else None
    return partial(chunks_of, snapshot, path) if snapshot and file and file.mode == "file" else stream_of(b"")


def _on_disk(workspace: Workspace, snapshot: Snapshot, path: str) -> Stream:
    """Return the file as it is on disk. Git may store it with other line ends."""
    location = workspace.disk(path)
    is_plain = location.is_file() and not location.is_symlink()
    return partial(chunks_from_disk, location) if is_plain else _stored(snapshot, path)


def _refuse_rewrite(protected: Stream, stored: Stream, data: Stream, new: bytes) -> None:
    """Raise Unreadable if the append-only check would not accept `new` as a redaction."""
    if not first_chunk(protected):
        return
    if not same_text(stored, data):
        hint = "Edit it by hand, and waive the change."
        raise Unreadable("a filter such as LFS keeps it, so a redaction would look like a new file", hint)
    required = RequiredText(lines_in(protected))

    def is_met(file: Stream) -> bool:
        return required.is_in(lines_in(file, required.prefix), redacted=True)

    if not is_met(stream_of(new)) and is_met(data):
        hint = "Give only the value itself: a name, a number or a key."
        raise Unreadable("it is append-only, and that would take a whole sentence out of it", hint)
