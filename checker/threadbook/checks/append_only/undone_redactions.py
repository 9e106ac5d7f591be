"""Finding redacted text that a merge, a squash, a rebase or a cherry-pick brought back.

Nothing records what was redacted, so it is read from the commit that did it. Suppose that this commit turned
`Visit 14 Mill Lane` into `Visit [REDACTED:address]`. The text can come back in two ways:

- As the same line. A union merge keeps both forms of a line that is next to an append. A line that merely
  looks like the original of a marked one proves nothing, so some commit must really have redacted it.
- As the same words in another line, such as `Write to 14 Mill Lane`, from work that lacked the redaction.
  Words that are written again after the redaction are there on purpose, so they do not count.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import product, takewhile
from typing import NamedTuple

from threadbook.base.text import canonical, canonical_chunks, each_line, is_binary, to_text
from threadbook.book.contents import MAX_RECORD_BYTES
from threadbook.book.line_diff import (
    MARKER,
    LineEdit,
    common_prefix_length,
    edits_between,
    is_redaction,
    lines_of,
    lines_without,
)
from threadbook.book.snapshot import Change, File, Snapshot
from threadbook.checks.append_only.missing_text import FileEvent
from threadbook.checks.append_only.steps import single_step
from threadbook.checks.append_only.texts import TextVersions
from threadbook.git.log import read_changes, rows_of_history
from threadbook.git.removed_secrets import paths_with_marker
from threadbook.git.repository import Repository
from threadbook.git.timeline import Step, Timeline
from threadbook.scan.copies import PhraseFinder
from threadbook.scan.hits import Hit, merge_hits

_MAX_LINE_PAIRS = 100_000  # with more, searching history is faster than comparing every pair
# How many commits to search for redactions of editable files, which need no trailer.
_MAX_EDITABLE_COMMITS = 200
_MIN_PHRASE_LENGTH = 3
_WITH_TRAILER = ("-i", "--grep=redacts")


class UnredactedLine(NamedTuple):
    """A line that was redacted, and is in the file again beside its redacted form."""

    line: int
    offset: int  # in the canonical text
    marked: bytes  # the redacted form, which the file has too


class UndoneRedactions:
    """The redacted text that is back in the snapshot being checked."""

    def __init__(self, timeline: Timeline, known: Sequence[FileEvent]) -> None:
        """`known` are the redactions that the replay found."""
        self.timeline = timeline
        self.known = known
        self.texts = TextVersions(timeline.objects, None)
        self.evidence_commits: set[str | None] = set()  # the commits that the result depends on

    @cached_property
    def lines_by_path(self) -> dict[str, list[UnredactedLine]]:
        """The whole lines that are back, by path.

        With `--staged` or a base, only files to which the change adds one of the two forms are searched.
        """
        timeline, book = self.timeline, self.timeline.book
        if timeline.covers_all_history:
            changed = list(self._redactions(timeline.commits))
            paths = {path for path, _ in changed}
            if not all(map(book.snapshot.stat, paths)):  # renamed since
                paths = set(book.files)
        else:
            paths = set(self._suspect_paths())
            changed = list(self._redactions(self._commits_with_trailer())) if paths else []
        copies_left: dict[bytes, int] = {}
        for change in dict.fromkeys(change for _, change in changed):
            for line, times in self._lines_redacted_by(change).items():
                copies_left[line] = min(times, copies_left.get(line, times))
        files = {
            path: book.snapshot.stat(path)
            for path in sorted(paths)
            if copies_left and book.config.protects(path)
        }
        found = {path: list(self._in_file(file, copies_left)) for path, file in files.items() if file}
        return {path: lines for path, lines in found.items() if lines}

    @cached_property
    def hits_by_path(self) -> dict[str, list[Hit]]:
        """All that must be redacted again, by path: parts of those lines, and the same words elsewhere."""
        hits = {path: list(found) for path, found in _RedactedWords(self.timeline).came_back.items()}
        for path, unredacted in self.lines_by_path.items():
            lines = self.texts.lines(self.timeline.book.snapshot.stat(path), is_log=False)
            hits.setdefault(path, [])
            hits[path] += [
                part._replace(line=number, start=offset + part.start, end=offset + part.end)
                for number, offset, marked in unredacted
                for part in _replaced_parts(lines[number - 1], marked)
            ]
        return {path: merge_hits(found) for path, found in sorted(hits.items())}

    def _suspect_paths(self) -> Iterator[str]:
        """Yield the changed files that gain a line which looks like the other form of one that they have."""
        timeline = self.timeline
        changes = timeline.changes_since(timeline.start) if timeline.base else timeline.pending.changes[0]
        for path, (old, new) in changes.items():
            if not (timeline.book.config.protects(path) and self._has_marker(new)):
                continue
            before, lines = (self.texts.lines(file, is_log=False) for file in (old, new))
            common = common_prefix_length(before, lines)
            gained = lines_without(lines[common:], before[common:])
            sides = ((gained, _marked(lines)), (lines, _marked(gained)))
            if any(
                len(plain) * len(marked) > _MAX_LINE_PAIRS
                or any(one != other and is_redaction(one, other) for one, other in product(plain, marked))
                for plain, marked in sides
            ):
                yield path

    def _commits_with_trailer(self) -> list[Step]:
        timeline = self.timeline
        if not timeline.parents:
            return []
        commits = _list_commits(timeline.repository, *_WITH_TRAILER, *timeline.parents, "--")
        return [step for commit in commits for step in timeline.read([commit], limit=1)]

    def _redactions(self, commits: Sequence[Step]) -> Iterator[tuple[str, Change]]:
        """Yield the known redactions, and each change of a file that its commit's trailer names."""
        timeline = self.timeline
        yield from ((event.path, Change(event.old, event.new)) for event in self.known)
        steps = [step for step in commits if len(step.parents) == 1 and step.changes[0]]
        timeline.objects.prefetch([step.commit or "" for step in steps], small=True)
        steps = [
            step
            for step in steps
            if (message := timeline.message(step.commit)) and message.trailers("Redacts")
        ]
        if timeline.scope.message or timeline.repository.is_squashing:
            steps.append(timeline.pending)
        for step in steps:
            self.evidence_commits.add(step.commit)
            may_redact = single_step(timeline, step).redacts
            for path, change in step.changes[0].items():
                if change.old and step.effective_configs[0].protects(path) and may_redact(path):
                    yield path, change

    def _lines_redacted_by(self, change: Change) -> dict[bytes, int]:
        """Return the lines that a change redacted, each with the number of copies that it left."""
        if not self._has_marker(change.new):
            return {}
        old, new = (self.texts.lines(file, is_log=False) for file in change)
        common = common_prefix_length(old, new)
        removed, added = lines_without(old[common:], new[common:]), lines_without(new[common:], old[common:])
        copies_left = dict.fromkeys(removed, 0)
        copies_left |= Counter(line for line in new if line in copies_left)
        # A redaction that was rebased or squashed over an append leaves its line, and follows the append.
        for marked in takewhile(MARKER.search, added[len(removed) :]):
            if MARKER.sub(b"", marked).strip():
                originals = (
                    candidate
                    for candidate in reversed(old)
                    if candidate != marked and is_redaction(candidate, marked)
                )
                if line := next(originals, None):
                    copies_left[line] = new.count(line) - 1
        return copies_left

    def _in_file(self, file: File, copies_left: dict[bytes, int]) -> Iterator[UnredactedLine]:
        """Yield the redacted lines that the file has more often than their redaction left them."""
        if not self._has_marker(file):
            return
        positions: dict[bytes, list[tuple[int, int]]] = {}
        marked, offset = {}, 0
        for number, line in enumerate(each_line(self.timeline.objects.chunks(file.blob)), 1):
            if line in copies_left:
                positions.setdefault(line, []).append((number, offset))
            if b"[REDACTED:" in line:
                marked[line] = number
            offset += len(line) + 1
        for line, found in positions.items():
            if len(found) > copies_left[line]:
                forms = [form for form in marked if form != line and is_redaction(line, form)]
                if forms:
                    yield UnredactedLine(*found[-1], max(forms, key=len))

    def _has_marker(self, file: File | None) -> bool:
        if file is None or file.mode != "file" or self.texts.is_attachment(file):
            return False
        overlap = b""
        for chunk in canonical_chunks(self.timeline.objects.chunks(file.blob)):
            if b"[REDACTED:" in overlap + chunk:
                return True
            overlap = chunk[-10:]
        return False


def _marked(lines: Iterable[bytes]) -> set[bytes]:
    return {line for line in lines if b"[REDACTED:" in line}


class _CommitInfo(NamedTuple):
    parents: tuple[str, ...]
    rebased: bool  # committed later than it was written, as by a rebase or a cherry-pick


class _Phrase(NamedTuple):
    """Redacted words, and the kind that their marker names."""

    text: str
    kind: str


def tips_being_merged(repository: Repository) -> list[str]:
    """Return the parents of the next commit, and the commit that is being squashed or picked into it."""
    tips: list[str | None] = [*repository.next_parents]
    with suppress(OSError):
        message = (repository.git_dir / "SQUASH_MSG").read_bytes()
        if squashed := re.search(rb"(?m)^commit ([0-9a-f]{40,64})\b", message):
            tips.append(repository.commit_id(squashed[1].decode()))
    return list(filter(None, [*tips, repository.state_commit("CHERRY_PICK_HEAD")]))


def _replaced_parts(line: bytes, marked: bytes) -> Iterator[Hit]:
    """Yield the parts of `line` that its redacted form, `marked`, has markers for."""
    first, *pieces = MARKER.split(marked)
    start = len(first)
    for number, (marker, piece) in enumerate(zip(MARKER.findall(marked), pieces, strict=True), 1):
        end = len(line) - len(piece) if number == len(pieces) else line.find(piece, start + 1)
        if line[start:end] != marker:
            yield Hit(to_text(marker)[len("[REDACTED:") : -1], "the text", 1, start, end, "")
        start = end + len(piece)


class _RedactedWords:
    """Finds redacted words in lines that were written without the redaction in their history."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.repository = timeline.repository
        self._lines: dict[tuple[str, _Phrase], dict[bytes, list[Hit]]] = {}

    @cached_property
    def came_back(self) -> dict[str, list[Hit]]:
        """The hits by path, in what the pending change or the checked commits brought."""
        if not (self._tips[1:] or self.timeline.commits):
            return {}
        redactions = {commit: found for commit, found in self._redactions() if found}
        wanted = {phrase for found in redactions.values() for phrase in found}
        present = self._search(self.timeline.book.snapshot, self.timeline.book.files, wanted)
        back: dict[str, set[Hit]] = {}
        for commit, found in redactions.items():
            for phrase, paths in found.items():
                for path, line in self._lines_that_came_back(commit, phrase, paths, present.get(phrase, {})):
                    back.setdefault(path, set()).update(present[phrase][path][line])
        return {path: sorted(hits, key=lambda hit: hit.start) for path, hits in sorted(back.items())}

    @cached_property
    def _tips(self) -> list[str]:
        return tips_being_merged(self.repository)

    @cached_property
    def _history(self) -> dict[str, _CommitInfo]:
        """All commits, parents first."""
        return _list_commits(self.repository, "--topo-order", "--reverse", *self._tips, "--")

    @cached_property
    def _checked_commits(self) -> set[str | None]:
        return {commit for commit, _ in self.timeline.listing}

    def _redactions(self) -> Iterator[tuple[str, dict[_Phrase, set[str]]]]:
        """Yield each redacting commit with its phrases and their files, if work was merged or rebased."""
        commits = self._commits_with_trailer()
        if marked := self._editable_with_marker():
            options = ("--no-merges", "--full-history", f"--max-count={_MAX_EDITABLE_COMMITS}")
            editing = _list_commits(self.repository, *options, *self._tips, "--", *marked)
            commits |= {name: commit.parents for name, commit in editing.items()}
        listed = [(name, parents) for name, parents in commits.items() if parents]
        if not listed:
            return
        is_rebased = any(self._before_rebase(name) for name, _ in listed)
        if not (is_rebased or self._tips[1:] or any(map(self._is_merged_or_rebased, self._history))):
            return
        config = self.timeline.book.config
        for logged in read_changes(self.repository, listed, [config.root] if config.root else []):
            found: dict[_Phrase, set[str]] = {}
            for path, change in logged.changes[0].items():
                if config.claims(path):
                    for phrase in self._phrases_of(change, protected=config.protects(path)):
                        found.setdefault(phrase, set()).add(path)
            yield logged.commit, found

    def _commits_with_trailer(self) -> dict[str, tuple[str, ...]]:
        """Return the parents of each commit, in all of history, that may have a `Redacts:` trailer."""

        def read(without: list[str]) -> list[tuple[str, tuple[str, ...]]]:
            revisions = [*self._tips, *(f"^{commit}" for commit in without)]
            found = _list_commits(self.repository, "--no-merges", *_WITH_TRAILER, *revisions, "--")
            return [(name, commit.parents) for name, commit in found.items()]

        if self._tips[1:]:
            return dict(read([]))
        return dict(rows_of_history(self.repository, "redactions", self._tips[0], read))

    def _is_merged_or_rebased(self, name: str) -> bool:
        commit = self._history[name]
        return name in self._checked_commits and (commit.rebased or len(commit.parents) > 1)

    def _before_rebase(self, commit: str) -> list[str]:
        """Return the reflog's copies of a checked commit that have another parent."""
        if commit not in self._checked_commits or commit not in self._reflog:
            return []
        identity, parents = self._reflog[commit]
        return [name for name, other in self._reflog.items() if other[0] == identity and other[1] != parents]

    @cached_property
    def _reflog(self) -> dict[str, tuple[str, str]]:
        """For each commit in a reflog, what a rebase keeps (author, date and subject), and its parents."""
        output = self.repository.try_run(
            "rev-list", "--reflog", "--no-walk", "--format=%H%x00%at %ae %s%x00%P"
        )
        rows = (row.split("\0") for row in (output or "").split("\n")[1::2])
        return {name: (identity, parents) for name, identity, parents in rows}

    def _editable_with_marker(self) -> list[str]:
        """Return the files that are not append-only and hold a marker. Their redactions need no trailer."""
        timeline, book = self.timeline, self.timeline.book
        editable = (path for path, kind in book.kinds.items() if kind.category != "append-only")
        files = [(path, book.snapshot.stat(path)) for path in editable]
        if self._tips[1:]:  # a conflict may have been resolved for the side with no marker
            files += [(path, timeline.revision(tip).stat(path)) for path, _ in files for tip in self._tips]
        merges = [step for step in timeline.commits if len(step.parents) > 1]
        for step in (*merges, *([timeline.pending] if self._tips[1:] else [])):  # or by deleting the file
            deleted = (
                (path, old) for changes in step.changes for path, (old, new) in changes.items() if not new
            )
            files += [(path, old) for path, old in deleted if not book.config.protects(path)]
        return paths_with_marker(timeline.objects, book, [(path, file) for path, file in files if file])

    def _phrases_of(self, change: Change, *, protected: bool) -> Iterator[_Phrase]:
        if change.old and b"[REDACTED:" in (new := self._text(change.new)):
            old = lines_of(self._text(change.old))
            edits, appended = edits_between(old, lines_of(new))
            if protected:  # rebased over an append, a redacted last line stays, and its new form follows
                edits.append(LineEdit(0, old[::-1], tuple(takewhile(MARKER.search, filter(None, appended)))))
            for edit in edits:
                yield from (phrase for phrase in _phrases_in(edit) if len(phrase.text) >= _MIN_PHRASE_LENGTH)

    def _lines_that_came_back(
        self, commit: str, phrase: _Phrase, paths: set[str], present: dict[str, dict[bytes, list[Hit]]]
    ) -> Iterator[tuple[str, bytes]]:
        """Yield the path and the text of each `present` line that came back after this commit's redaction."""
        if not present:
            return
        descendants = {commit: None}
        for name, other in self._history.items():
            if any(parent in descendants for parent in other.parents):
                descendants[name] = None
        merged_parents = [
            self._history[name].parents
            for name in descendants
            if name != commit and self._is_merged_or_rebased(name)
        ]
        tips_without_redaction = {
            tip for tips in (*merged_parents, self._tips) for tip in tips if tip not in descendants
        }
        left_on_purpose = self._lines_at(commit, phrase)
        from_other_work = {line for tip in tips_without_redaction for line in self._lines_at(tip, phrase)}
        # The author of a rebased redaction never saw the lines that only its new parent has.
        for original in self._before_rebase(commit):
            if original not in self._history:
                unseen = left_on_purpose - self._lines_at(original, phrase)
                left_on_purpose, from_other_work = left_on_purpose - unseen, from_other_work | unseen
        for path, lines in present.items():
            if left_on_purpose and path not in paths:
                continue  # only some files were redacted, and this is not one of them
            for line in lines:
                if line in left_on_purpose:
                    came_back = path in paths and self._is_merged_or_rebased(commit)
                else:
                    came_back = line in from_other_work or self._was_rebased(list(descendants), path, line)
                if came_back:
                    yield path, line

    def _was_rebased(self, commits: Sequence[str], path: str, line: bytes) -> bool:
        """Whether the first of the commits to hold the line is one that was rebased or cherry-picked."""

        def has_line(name: str) -> bool:
            return line in self._text(self.timeline.revision(name).stat(path))

        first = bisect_left(commits, True, key=has_line)
        return any(
            self._is_merged_or_rebased(name) and self._history[name].rebased
            for name in commits[first : first + 1]
        )

    def _lines_at(self, commit: str, phrase: _Phrase) -> set[bytes]:
        snapshot = self.timeline.revision(commit)
        paths = list(filter(self.timeline.book.config.claims, snapshot.paths()))
        found = self._search(snapshot, paths, {phrase}).get(phrase, {})
        return {line for lines in found.values() for line in lines}

    def _search(
        self, snapshot: Snapshot, paths: Sequence[str], wanted: set[_Phrase]
    ) -> dict[_Phrase, dict[str, dict[bytes, list[Hit]]]]:
        """Return the hits by phrase, path and line. Each version of a file is searched once for a phrase."""
        files = {path: file for path in paths if wanted and (file := snapshot.stat(path))}
        unread = [
            file
            for file in files.values()
            if any((file.blob, phrase) not in self._lines for phrase in wanted)
        ]
        self.timeline.objects.prefetch([file.blob for file in unread if file.mode == "file"])
        searches = {phrase: PhraseFinder(*phrase) for phrase in wanted}
        for file in unread:
            text = self._text(file)
            for phrase, search in searches.items():
                lines = self._lines[file.blob, phrase] = {}
                for hit in search.find(text):
                    if not hit.allowed:
                        start, end = text.rfind(b"\n", 0, hit.start) + 1, text.find(b"\n", hit.end)
                        lines.setdefault(text[start : end if end >= 0 else None], []).append(hit)
        found: dict[_Phrase, dict[str, dict[bytes, list[Hit]]]] = {}
        for phrase in wanted:
            for path, file in files.items():
                if lines := self._lines[file.blob, phrase]:
                    found.setdefault(phrase, {})[path] = lines
        return found

    def _text(self, file: File | None) -> bytes:
        objects = self.timeline.objects
        if file is None or file.mode != "file":
            return b""
        data = objects.read_if_small(file.blob)
        if data is None:
            data = objects.read(file.blob) if objects.size(file.blob) <= MAX_RECORD_BYTES else b""
        return b"" if is_binary(data) else canonical(data)


def _phrases_in(edit: LineEdit) -> list[_Phrase]:
    """Return the phrases that an edit redacted. One that ran over a line end is joined again."""
    found: list[_Phrase] = []
    reaches_line_end = False
    for line, marked in _redacted_lines(edit):
        for part in _replaced_parts(line, marked):
            phrase = _Phrase(re.sub(r"\\+[nr]", " ", to_text(line[part.start : part.end])).strip(), part.kind)
            starts_line = not line[: part.start].strip(b" \t>-*+#")
            if reaches_line_end and starts_line and found[-1].kind == phrase.kind and found[-1] != phrase:
                phrase = _Phrase(f"{found.pop().text} {phrase.text}", phrase.kind)
            found.append(phrase)
            reaches_line_end = not line[part.end :].strip(b" \t\\")
    return found


def _redacted_lines(edit: LineEdit) -> Iterator[tuple[bytes, bytes]]:
    """Yield each old line with its redacted form, where it is clear which words each marker replaced."""
    for index, marked in enumerate(edit.added):
        pieces = MARKER.split(marked)
        if len(pieces) == 1 or any(len(piece) < 2 for piece in pieces[1:-1]):
            continue
        candidates = edit.removed if len(b"".join(pieces)) >= 8 else ()
        if len(edit.removed) == len(edit.added):
            candidates = edit.removed[index : index + 1]
        if line := next((line for line in candidates if line != marked and is_redaction(line, marked)), None):
            yield line, marked


def _list_commits(repository: Repository, *arguments: str) -> dict[str, _CommitInfo]:
    output = repository.run("rev-list", "--format=%H %at %ct %P", *arguments).decode()
    rows = (row.split(" ") for row in output.splitlines()[1::2])
    return {row[0]: _CommitInfo(tuple(filter(None, row[3:])), row[1] != row[2]) for row in rows}
