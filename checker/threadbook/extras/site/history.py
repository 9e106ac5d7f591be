"""The stops of the slider, and which of them each commit belongs to."""

from collections.abc import Iterator
from typing import NamedTuple

from threadbook.base.markdown.document import parse_body
from threadbook.base.text import canonical
from threadbook.book.contents import Book
from threadbook.book.facts import session_key
from threadbook.book.sessions import sessions_in
from threadbook.book.snapshot import File
from threadbook.git.timeline import Step, Timeline


class Placed(NamedTuple):
    step: Step
    stops: range  # several for a squash, an import, or the commit that adopts a book


class Stops:
    """One for each logged session, and one more for whatever has happened since the last."""

    def __init__(self, book: Book, timeline: Timeline | None) -> None:
        self.book = book
        self.timeline = timeline
        self.sessions = book.sessions
        self._by_heading = {(it.id, it.date, it.title): stop for stop, it in enumerate(self.sessions)}
        numbered = [(it.id, stop) for stop, it in enumerate(self.sessions) if it.id]
        self._by_id = {name.partition("-")[0]: stop for name, stop in numbered} | dict(numbered)
        self._by_date: dict[str, list[int]] = {}
        for stop, session in enumerate(self.sessions):
            if session.date:
                self._by_date.setdefault(session.date, []).append(stop)
        self.placed = self._place(timeline) if timeline else []
        self.last = max([0, len(self.sessions) - 1, *(it.stops[-1] for it in self.placed)])

    def cited(self, session: str) -> int | None:
        return self._by_id.get(session)

    def dated(self, date: str, among: range) -> int | None:
        """The first of these sessions that was held on that day."""
        return next((stop for stop in self._by_date.get(date, ()) if stop in among), None)

    def text(self, file: File | None) -> bytes:
        """A past version of a file, as UTF-8."""
        assert self.timeline
        return canonical(self.timeline.objects.read(file.blob)) if file and file.mode == "file" else b""

    def _place(self, timeline: Timeline) -> list[Placed]:
        """A commit that names no session and logs none is work towards the next that does."""
        commits = timeline.read(timeline.parents) if timeline.cut_off else timeline.commits
        placed, following = [], len(self.sessions)
        for step in reversed([*commits, timeline.pending]):
            if not any(step.config.kind_of(path) for changes in step.changes for path in changes):
                continue
            own = list(self._logged(step)) or self._named(timeline, step)
            if len(step.parents) > 1 and step.commit:  # its branches have told their own stories
                own = [max(own) if own else max(following - 1, 0)]
            elif own:
                following = min(own)
            placed.append(Placed(step, range(min(own or [following]), max(own or [following]) + 1)))
        return placed[::-1]

    def _named(self, timeline: Timeline, step: Step) -> list[int]:
        message = timeline.message(step.commit)
        named = (self.cited(session_key(it)) for it in message.trailers("Session")) if message else ()
        return [stop for stop in named if stop is not None]

    def _logged(self, step: Step) -> Iterator[int]:
        for path, (old, new) in step.changes[0].items():
            if (kind := step.config.kind_of(path)) and kind.is_a("log") and kind.holds_record(path):
                before, after = self.text(old), self.text(new)
                if after.startswith(before):
                    added = after[len(before) :]
                else:
                    had = set(before.split(b"\n"))
                    added = b"\n".join(line for line in after.split(b"\n") if line not in had)
                for it in sessions_in(parse_body(added.decode(errors="replace")), "" if old else path):
                    stop = self._by_heading.get((it.id, it.date, it.title), self.cited(it.id))
                    if stop is not None:
                        yield stop
