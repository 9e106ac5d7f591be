"""Which threads the state lists, and for how many sessions each has been untouched."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property

from threadbook.base.cache import digest
from threadbook.base.markdown.document import parse_body
from threadbook.base.markdown.names import key_of
from threadbook.base.patterns import lazy_pattern
from threadbook.base.text import canonical
from threadbook.book.links import Links, stem
from threadbook.book.outline import sessions_in
from threadbook.book.snapshot import Change, File
from threadbook.git.timeline import Step, Timeline

ACTIVE_THREADS = "active_threads"

_SESSION_COUNTS = "session-counts"
_END_OF_NAME = lazy_pattern(r"\s*(?:[:：(（,;]|\s[-–—]\s)")


class ThreadIndex:
    """Compares the book's threads with the state's list of active threads."""

    def __init__(self, links: Links) -> None:
        self.links = links
        self.book = links.book
        self.threads = [path for path in self.book.paths_of("thread") if self._has_text(path)]
        self.state = next(filter(None, map(self.book.readable, self.book.paths_of("state"))), None)

    @cached_property
    def listed(self) -> dict[str, list[range]]:
        """For each thread, the lines of the items and rows under Active Threads that are about it."""
        state, found = self.state, defaultdict(list)
        if state is None:
            return {}
        rows = {item.line: (item.text, item.last_line) for item in state.items(ACTIVE_THREADS)}
        for section in state.sections:
            if section.key == ACTIVE_THREADS:
                headings = state.headings(section)
                rows |= {
                    prose.line: (prose.text, prose.line) for prose in state.prose(section) if not prose.listed
                }
                rows |= {heading.line: (heading.text, heading.line) for heading in headings}
        for line, (text, last_line) in sorted(rows.items()):
            # Only what an item begins with: `Thaw: follows [Frost](…)` does not list Frost.
            first_name = key_of(stem(_END_OF_NAME.split(text)[0]))
            threads = (
                self._by_name.get(key_of(text)) or self._by_name.get(first_name) or self._linked.get(line)
            )
            if threads:
                found[threads[0]].append(range(line, last_line + 1))
        return dict(found)

    @cached_property
    def mentioned(self) -> set[str]:
        """The threads that the state links to or gives the path of, or names under Active Threads."""
        state = self.state
        if state is None:
            return set()
        found = {*self.listed, *(path for paths in self._linked.values() for path in paths)}
        whole = state.text(range(1, len(state.document.lines) + 1))
        sections = [state.text(section.body) for section in state.sections if section.key == ACTIVE_THREADS]
        listing = "\n".join(sections or [item.text for item in state.document.items])
        words = f"_{key_of(listing)}_"
        found.update(path for name, paths in self._by_name.items() if f"_{name}_" in words for path in paths)
        folder = self.book.config.folder
        return found | {path for path in self.threads if path.removeprefix(folder) in whole}

    def missing(self) -> list[str]:
        """Return the active threads that the state does not mention."""
        active = [path for path in self.threads if self.book.progress(path) == "active"]
        return [path for path in active if path not in self.mentioned] if self.state else []

    def closed_but_listed(self) -> dict[str, list[range]]:
        """Return the closed threads that the state still lists, each with the lines that do."""
        return {path: lines for path, lines in self.listed.items() if self.book.progress(path) == "closed"}

    @cached_property
    def _linked(self) -> dict[int, list[str]]:
        """For each line of the state, the threads that it links to."""
        assert self.state
        found, threads = defaultdict(list), set(self.threads)
        for link in self.state.document.links:
            if (target := self.links.resolve(self.state.path, link)) in threads:
                found[link.line].append(target)
        return dict(found)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        """The threads by the key of each name. Of two with one name, an open one comes first."""
        found = defaultdict(list)
        for path in sorted(self.threads, key=lambda path: self.book.progress(path) == "closed"):
            outline = self.book.outline(path)
            for name in set(map(key_of, (stem(path), outline.title, *outline.aliases))) - {""}:
                found[name].append(path)
        return dict(found)

    def _has_text(self, path: str) -> bool:
        """Return False for an empty or unreadable file, which another rule reports."""
        outline = self.book.outline(path)
        return bool(outline.title or outline.status)


def untouched_for(timeline: Timeline, paths: Collection[str], sessions: int) -> set[str]:
    """Return those of `paths` that have not changed in the last `sessions` sessions."""
    untouched, logged = set(paths), 0
    for step in _newest_first(timeline):
        if logged >= sessions or not untouched:
            return untouched
        if len(step.parents) < 2 or step.commit is None:
            untouched.difference_update(step.changes[0])
            added, message = sessions_logged(timeline, step), timeline.message(step.commit)
            if added and not (message and message.trailers("Imported-From")):  # imported sessions are old
                logged += added
        if step.creates_book:
            break
    return untouched if logged >= sessions else set()


def sessions_logged(timeline: Timeline, step: Step) -> int:
    """Return how many sessions a commit adds to the log."""
    kinds = ((path, step.config.kind_of(path)) for path in step.changes[0])
    logs = [path for path, kind in kinds if kind and kind.is_a("log")]
    return max(sum(_sessions_added(timeline, path, step.changes[0][path]) for path in logs), 0)


def _sessions_added(timeline: Timeline, path: str, change: Change) -> int:
    """Return how many more sessions a log has after a change. This is cached, since a log can be long."""
    cache, key = timeline.book.file_cache, digest(path, change)
    if cache and (row := cache.table(_SESSION_COUNTS).get(key)):
        return int(row[0])
    before, after = (_text(timeline, file) for file in change)
    if after.startswith(before):  # the usual case, in which only the new end needs parsing
        before, after = "", after[len(before) :]
    added = _count_sessions(after, path) - _count_sessions(before, path)
    if cache and not any(file and file.blob in cache.unstored for file in change):
        cache.keep(_SESSION_COUNTS, list(cache.table(_SESSION_COUNTS))[-100:])
        cache.add(_SESSION_COUNTS, key, (added,))
    return added


def _count_sessions(text: str, path: str) -> int:
    return len(list(sessions_in(parse_body(text), path))) if text else 0


def _text(timeline: Timeline, file: File | None) -> str:
    data = timeline.objects.read(file.blob) if file and file.mode == "file" else b""
    return canonical(data).decode("utf-8", "replace")


def _newest_first(timeline: Timeline) -> Iterator[Step]:
    """Yield the pending change, and then at least the commits that change the book, newest first."""
    if timeline.covers_all_history:
        yield from timeline.newest_first()
        tips = timeline.excluded_commits
    else:
        yield timeline.pending
        tips = list(timeline.parents)
    yield from timeline.steps_changing_book(tips)
