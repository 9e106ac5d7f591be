"""Where a book stands: budgets, threads, questions, the last session and unsaved work."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from threadbook.base.errors import Unreadable
from threadbook.book.facts import is_placeholder
from threadbook.book.imports import load
from threadbook.checks.context import Subject
from threadbook.checks.rules.thread import STALE_AFTER
from threadbook.checks.unsaved import held_back
from threadbook.git import hooks
from threadbook.ledger.activity import untouched_for
from threadbook.ledger.threads import ThreadIndex

MOST_BARS = 3  # of one kind: the fullest


def overview(subject: Subject) -> dict[str, Any]:
    book, timeline, links = subject.book, subject.timeline, subject.links
    threads = ThreadIndex(links).threads
    going = [path for path in threads if book.progress(path) != "closed"]
    active = [path for path in going if book.progress(path) == "active"]
    sessions, logged = subject.config.option("thread-stale", "sessions", STALE_AFTER), book.sessions
    stale = untouched_for(timeline, active, sessions) if timeline else set()
    changes = timeline.pending.changes[0] if timeline else {}
    has_config = book.snapshot.stat(book.config.path) is not None
    return {
        "budgets": list(budgets(subject)),
        "threads": [
            {
                "path": path,
                "title": links.title(path),
                "status": book.outline(path).status,
                "progress": book.progress(path),
                "stale": path in stale,
            }
            for path in threads
        ],
        "stale_after": sessions,
        "questions": [
            {"path": path, "line": line, "text": text}
            for path in going
            for line, text in _questions(subject, path)
        ],
        "last_session": {key: getattr(logged[-1], key) for key in ("id", "date", "title", "path")}
        if logged
        else None,
        "unsaved": [
            {"path": path, "change": "new" if old is None else "deleted" if new is None else "changed"}
            for path, (old, new) in changes.items()
            if subject.config.kind_of(path)
        ],
        "held_back": [file._asdict() for file in held_back(subject)],
        "unchecked": hooks.unchecked(timeline.repository) if timeline and has_config else [],
        "git": timeline is not None,
        "kinds": [
            name for name, kind in subject.config.kinds.items() if "$" in (kind.settings.get("new") or "")
        ],
    }


def budgets(subject: Subject) -> Iterator[dict[str, Any]]:
    """What the files with a limit use of it, and then what every session reads at its start."""
    book, tokenizer = subject.book, subject.tokenizer

    def text(path: str) -> str:
        try:
            return "\n".join(load(book, path).lines)
        except Unreadable:
            return ""

    def row(name: str, used: int, limit: int, unit: str) -> dict[str, Any]:
        return {
            "name": name,
            "used": used,
            "limit": limit,
            "unit": unit,
            "estimate": unit == "tokens" and not tokenizer.exact,
        }

    for kind in subject.config.kinds.values():
        paths = [path for path, its in book.kinds.items() if its is kind and kind.holds_record(path)]
        for unit, measure in (("bytes", lambda it: len(it.encode())), ("tokens", tokenizer.count)):
            if limit := kind.limit("bytes" if unit == "bytes" else "tokens"):
                rows = [row(path, measure(text(path)), limit, unit) for path in paths]
                yield from sorted(rows, key=lambda it: -it["used"])[:MOST_BARS]
    bootstrap = max((tokenizer.count(text(path)) for path in book.paths_of("bootstrap")), default=0)
    others = sum(
        tokenizer.count(text(it)) for name in ("state", "rules", "identity") for it in book.paths_of(name)
    )
    yield row("start-up set", bootstrap + others, subject.config.budget, "tokens")


def _questions(subject: Subject, path: str) -> Iterator[tuple[int, str]]:
    record, key = subject.book.record(path), "unresolved_questions"
    items = [it for it in record.items(key) if it.depth == 0]  # what is under a question is a note on it
    found = [(item.line, item.text) for item in items if not item.checked]
    lines = [line for section in record.sections if section.key == key for line in record.prose(section)]
    for above, line in pairwise([] if items else [None, *lines]):
        assert line
        if above and above.line + 1 == line.line and not above.text.endswith(("?", "？")):  # wrapped
            found[-1] = (found[-1][0], f"{found[-1][1]} {line.text}")
        else:
            found.append((line.line, line.text))
    yield from ((line, text) for line, text in found if not (is_placeholder(text) or text.startswith("~~")))
