"""Redacted lines that are back: a union merge keeps both forms of a line that is next to an append.

A line that merely looks like the original of a marked one proves nothing, so a step must have redacted it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product, takewhile
from typing import NamedTuple

from threadbook.base.text import canonical_chunks, each_line
from threadbook.book.line_diff import MARKER, is_redaction, shared_lead, without
from threadbook.book.snapshot import Change, File
from threadbook.checks.append_only.missing_text import Event
from threadbook.checks.append_only.steps import single
from threadbook.checks.append_only.texts import Texts
from threadbook.checks.append_only.undone_redactions import RedactedWords, replaced_parts
from threadbook.git.timeline import Step, Timeline
from threadbook.scan.copies import merged
from threadbook.scan.hits import Hit

_MOST_PAIRS = 100_000  # of lines; with more, asking history is the cheaper way to tell


class Return(NamedTuple):
    line: int
    offset: int  # in the canonical text
    marked: bytes  # the redacted form, which the file has too


class Returns:
    def __init__(self, timeline: Timeline, known: Sequence[Event]) -> None:
        """`known` are the redactions that the append-only rule met."""
        self.timeline = timeline
        self.known = known
        self.texts = Texts(timeline.objects, None)
        self.witnesses: set[str | None] = set()  # the commits that the answer rests on

    @cached_property
    def found(self) -> dict[str, list[Return]]:
        """Under `--staged` or with a base, only in files to which the change brings one of the two forms."""
        timeline, book = self.timeline, self.timeline.book
        if timeline.is_whole:
            changed = list(self._redactions(timeline.commits))
            paths = {path for path, _ in changed}
            if not all(map(book.snapshot.stat, paths)):  # renamed since
                paths = set(book.files)
        else:
            paths = set(self._suspects())
            changed = list(self._redactions(self._commits_with_trailer())) if paths else []
        left: dict[bytes, int] = {}
        for change in dict.fromkeys(change for _, change in changed):
            for line, times in self._taken_out(change).items():
                left[line] = min(times, left.get(line, times))
        files = {
            path: book.snapshot.stat(path) for path in sorted(paths) if left and book.config.protects(path)
        }
        found = {path: list(self._in_file(file, left)) for path, file in files.items() if file}
        return {path: returns for path, returns in found.items() if returns}

    @cached_property
    def hits(self) -> dict[str, list[Hit]]:
        """All that came back, by path: the parts of those lines, and the same words in other lines."""
        hits = {path: list(found) for path, found in RedactedWords(self.timeline).came_back.items()}
        for path, returns in self.found.items():
            lines = self.texts.lines(self.timeline.book.snapshot.stat(path), log=False)
            hits.setdefault(path, [])
            hits[path] += [
                replace(part, line=number, start=offset + part.start, end=offset + part.end)
                for number, offset, marked in returns
                for part in replaced_parts(lines[number - 1], marked)
            ]
        return {path: merged(found) for path, found in sorted(hits.items())}

    def _suspects(self) -> Iterator[str]:
        timeline = self.timeline
        changes = timeline.changes_since(timeline.start) if timeline.base else timeline.pending.changes[0]
        for path, (old, new) in changes.items():
            if not (timeline.book.config.protects(path) and self._has_marker(new)):
                continue
            before, lines = (self.texts.lines(file, log=False) for file in (old, new))
            lead = shared_lead(before, lines)
            gained = without(lines[lead:], before[lead:])
            sides = ((gained, _marked(lines)), (lines, _marked(gained)))
            if any(
                len(plain) * len(marked) > _MOST_PAIRS
                or any(one != other and is_redaction(one, other) for one, other in product(plain, marked))
                for plain, marked in sides
            ):
                yield path

    def _commits_with_trailer(self) -> list[Step]:
        timeline = self.timeline
        if not timeline.parents:
            return []
        listed = timeline.repository.run("rev-list", "-i", "--grep=redacts", *timeline.parents, "--")
        return [step for commit in listed.decode().split() for step in timeline.read([commit], limit=1)]

    def _redactions(self, commits: Sequence[Step]) -> Iterator[tuple[str, Change]]:
        timeline = self.timeline
        yield from ((event.path, Change(event.old, event.new)) for event in self.known)
        steps = [step for step in commits if len(step.parents) == 1 and step.changes[0]]
        timeline.objects.expect([step.commit or "" for step in steps], small=True)
        steps = [it for it in steps if (said := timeline.message(it.commit)) and said.trailers("Redacts")]
        if timeline.scope.message or timeline.repository.is_squashing:
            steps.append(timeline.pending)
        for step in steps:
            self.witnesses.add(step.commit)
            names = single(timeline, step).redacts
            for path, change in step.changes[0].items():
                if change.old and step.judges[0].protects(path) and names(path):
                    yield path, change

    def _taken_out(self, change: Change) -> dict[bytes, int]:
        """The lines that a step redacted, each with how often it left that line standing."""
        if not self._has_marker(change.new):
            return {}
        old, new = (self.texts.lines(file, log=False) for file in change)
        lead = shared_lead(old, new)
        lost, put = without(old[lead:], new[lead:]), without(new[lead:], old[lead:])
        left = dict.fromkeys(lost, 0)
        left |= Counter(line for line in new if line in left)
        # A redaction that was rebased or squashed over an append leaves its line, and follows the append.
        for marked in takewhile(MARKER.search, put[len(lost) :]):
            if MARKER.sub(b"", marked).strip():
                fits = (it for it in reversed(old) if it != marked and is_redaction(it, marked))
                if line := next(fits, None):
                    left[line] = new.count(line) - 1
        return left

    def _in_file(self, file: File, left: dict[bytes, int]) -> Iterator[Return]:
        if not self._has_marker(file):
            return
        places: dict[bytes, list[tuple[int, int]]] = {}
        marked, offset = {}, 0
        for number, line in enumerate(each_line(self.timeline.objects.chunks(file.blob)), 1):
            if line in left:
                places.setdefault(line, []).append((number, offset))
            if b"[REDACTED:" in line:
                marked[line] = number
            offset += len(line) + 1
        for line, found in places.items():
            if len(found) > left[line]:
                forms = [it for it in marked if it != line and is_redaction(line, it)]
                if forms:
                    yield Return(*found[-1], max(forms, key=len))

    def _has_marker(self, file: File | None) -> bool:
        if file is None or file.mode != "file" or self.texts.is_attachment(file):
            return False
        seam = b""
        for chunk in canonical_chunks(self.timeline.objects.chunks(file.blob)):
            if b"[REDACTED:" in seam + chunk:
                return True
            seam = chunk[-10:]
        return False


def _marked(lines: Iterable[bytes]) -> set[bytes]:
    return {line for line in lines if b"[REDACTED:" in line}
