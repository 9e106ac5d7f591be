"""The `status` command: a book's budgets, threads, open questions, last session and unsaved work."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, pairwise
from typing import Any

from threadbook.base import progress
from threadbook.base.errors import Unreadable
from threadbook.base.wording import abbreviated_list, count
from threadbook.book.contents import Book
from threadbook.book.facts import is_placeholder
from threadbook.book.imports import load_with_imports
from threadbook.book.links import Links
from threadbook.checks.context import RuleContext
from threadbook.checks.rules.session import STALE_AFTER
from threadbook.checks.terminal import Paint, printable
from threadbook.checks.unsaved import held_back
from threadbook.git import hooks
from threadbook.git.history import suppress_unfetched
from threadbook.git.log import first_parent_line
from threadbook.git.snapshots import Revision
from threadbook.git.timeline import Scope, Timeline
from threadbook.ledger.chains import Chains
from threadbook.ledger.threads import ThreadIndex, untouched_for

_MAX_BARS = 3  # for each kind; the fullest files are shown

_MAX_STATE_VERSIONS = 50
_SITUATION_STALE_AFTER = 5  # sessions

_BAR_WIDTH = 20
_MAX_LINES = 15  # lines of one list


@progress.step("Reading the book")
def book_status(context: RuleContext) -> dict[str, Any]:
    """Return the status as `--format json` prints it."""
    book, timeline, links = context.book, context.timeline, context.links
    threads = ThreadIndex(links).threads
    not_closed = [path for path in threads if book.progress(path) != "closed"]
    active = [path for path in not_closed if book.progress(path) == "active"]
    stale_after, logged = context.config.option("thread-stale", "sessions", STALE_AFTER), book.sessions
    stale, situation_unchanged_for = set[str](), 0
    if timeline:
        with suppress_unfetched(timeline.repository):
            stale = untouched_for(timeline, active, stale_after)
        with suppress_unfetched(timeline.repository):
            situation_unchanged_for = _sessions_since_situation_changed(context)
    changes = timeline.pending.changes[0] if timeline else {}
    has_config = book.snapshot.stat(book.config.path) is not None
    return {
        "budgets": list(budgets(context)),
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
        "stale_after": stale_after,
        "questions": [
            {"path": path, "line": line, "text": text}
            for path in not_closed
            for line, text in _questions(context, path)
        ],
        "waiting": list(_waiting(links)),
        "stale_references": list(_stale_references(context)),
        "situation_unchanged_for": situation_unchanged_for,
        "last_session": {key: getattr(logged[-1], key) for key in ("id", "date", "title", "path")}
        if logged
        else None,
        "unsaved": [
            {"path": path, "change": "new" if old is None else "deleted" if new is None else "changed"}
            for path, (old, new) in changes.items()
            if context.config.kind_of(path)
        ],
        "held_back": [file._asdict() for file in held_back(context)],
        "unchecked": hooks.unchecked(timeline.repository) if timeline and has_config else [],
        "git": timeline is not None,
        "kinds": [
            name for name, kind in context.config.kinds.items() if "$" in (kind.settings.get("new") or "")
        ],
    }


def _waiting(links: Links) -> Iterator[dict[str, str]]:
    chains = Chains(links)
    for path in links.book.paths_of("entry"):
        if chains.force(path) == "waiting":
            yield {"path": path, "title": links.title(path), "status": links.book.status(path)}


def _stale_references(context: RuleContext) -> Iterator[dict[str, Any]]:
    """Yield what `check` says about references, so that waivers and rules that are off apply."""
    if context.timeline is None:
        return
    from threadbook.checks.engine import findings_of  # the commands that write import this module too

    whole_history = RuleContext(context.book, Timeline(context.timeline.objects, context.book, Scope()))
    for finding in findings_of(whole_history, ("reference-moved", "reference-gone", "reference-changed")):
        yield {"path": finding.path, "line": finding.line, "rule": finding.rule, "message": finding.message}


def _sessions_since_situation_changed(context: RuleContext) -> int:
    """Return how many sessions were logged after the state's Current Situation was last changed."""
    book, timeline = context.book, context.timeline
    path = next(iter(book.paths_of("state")), None)
    if not (timeline and timeline.repository.head and path and book.sessions):
        return 0

    def situation(version: Book) -> list[str]:
        record = version.readable(path) if version.snapshot.stat(path) else None
        if record is None:
            return []
        bodies = [section.body for section in record.sections if section.key == "current_situation"]
        whole = range(1, len(record.document.lines) + 1)
        return " ".join(map(record.text, bodies or [whole])).split()

    current, oldest = situation(book), None
    line = first_parent_line(timeline.history_of([timeline.repository.head]))
    commits = (
        logged.commit for logged in timeline.commits_changing(line, "state") if path in logged.changes[0]
    )
    for commit in islice(commits, _MAX_STATE_VERSIONS):
        version = Book(Revision(timeline.objects, commit), book.config)
        if situation(version) != current:
            break
        oldest = version
    return max(len(book.sessions) - len(book.at(oldest.snapshot).sessions), 0) if oldest else 0


def budgets(context: RuleContext) -> Iterator[dict[str, Any]]:
    """Yield how much of its limit each file uses, and then the size of what every session reads first."""
    book, count_tokens = context.book, context.count_tokens

    def text(path: str) -> str:
        try:
            return "\n".join(load_with_imports(book, path).lines)
        except Unreadable:
            return ""

    def row(name: str, used: int, limit: int, unit: str) -> dict[str, Any]:
        return {
            "name": name,
            "used": used,
            "limit": limit,
            "unit": unit,
            "estimate": unit == "tokens" and not context.tokenizer.exact,
        }

    for kind in context.config.kinds.values():
        paths = [path for path, other in book.kinds.items() if other is kind and kind.holds_record(path)]
        for unit, measure in (("bytes", lambda content: len(content.encode())), ("tokens", count_tokens)):
            if limit := kind.limit("bytes" if unit == "bytes" else "tokens"):
                rows = [row(path, measure(text(path)), limit, unit) for path in paths]
                yield from sorted(rows, key=lambda budget: -budget["used"])[:_MAX_BARS]
    bootstrap = max((count_tokens(text(path)) for path in book.paths_of("bootstrap")), default=0)
    others = sum(
        count_tokens(text(path)) for name in ("state", "rules", "identity") for path in book.paths_of(name)
    )
    yield row("start-up set", bootstrap + others, context.config.budget, "tokens")


def _questions(context: RuleContext, path: str) -> Iterator[tuple[int, str]]:
    """Yield the line and the text of each open question of a thread: its items, or else its lines."""
    record, key = context.book.record(path), "unresolved_questions"
    items = [item for item in record.items(key) if item.depth == 0]  # a nested item is only a note
    found = [(item.line, item.text) for item in items if not item.checked]
    lines = [line for section in record.sections if section.key == key for line in record.prose(section)]
    for above, line in pairwise([] if items else [None, *lines]):
        assert line
        if above and above.line + 1 == line.line and not above.text.endswith(("?", "？")):  # wrapped
            found[-1] = (found[-1][0], f"{found[-1][1]} {line.text}")
        else:
            found.append((line.line, line.text))
    yield from ((line, text) for line, text in found if not (is_placeholder(text) or text.startswith("~~")))


def render(status: Mapping[str, Any], paint: Paint) -> Iterator[str]:
    """Yield the lines of the status as text."""

    def block(title: str, lines: list[str], empty: str) -> Iterator[str]:
        yield paint("bold", title)
        yield from (f"  {line}" for line in lines[:_MAX_LINES] or [empty])
        if len(lines) > _MAX_LINES:
            yield f"  and {len(lines) - _MAX_LINES:,} more: --format json has them all"
        yield ""

    width = max(len(row["name"]) for row in status["budgets"])
    yield from block("Budgets", [_bar(row, width, paint) for row in status["budgets"]], "")

    threads, stale = status["threads"], f"  stale: untouched for {count(status['stale_after'], 'session')}"
    tally = {
        name: sum(thread["progress"] == name for thread in threads) for name in ("active", "paused", "closed")
    }
    active = sorted(
        (thread for thread in threads if thread["progress"] == "active"),
        key=lambda thread: not thread["stale"],
    )
    lines = [
        printable(f"{thread['title']} ({thread['path']})") + paint("warning", stale) * thread["stale"]
        for thread in active
    ]
    summary = ", ".join(f"{number:,} {name}" for name, number in tally.items() if number or name == "active")
    yield from block(f"Threads: {summary}", lines, "none is active")

    questions = [
        printable(f"{question['text']} ({question['path']}:{question['line']})")
        for question in status["questions"]
    ]
    yield from block("Open questions", questions, "none")

    if waiting := [printable(f"{row['title']} ({row['path']})") for row in status["waiting"]]:
        yield from block("Waiting proposals: decide with `threadbook mark`", waiting, "")
    if inbox := [printable(f"{row['title']} ({row['id']})") for row in status.get("inbox", ())]:
        yield from block("Waiting in the inbox: decide with `threadbook inbox review`", inbox, "")
    if references := status["stale_references"]:
        lines = [printable(f"{row['path']}:{row['line'] or 1}: {row['message']}") for row in references]
        yield from block("Stale references", lines, "")
    if (unchanged := status["situation_unchanged_for"]) >= _SITUATION_STALE_AFTER:
        note = f"The state's Current Situation has not changed in {unchanged:,} sessions. Is it still true?"
        yield from (paint("warning", note), "")

    last = status["last_session"]
    yield from block("Last session", [printable(_session_line(last))] if last else [], "none is logged yet")

    held_back = {file["path"] for file in status["held_back"]}
    changes = [file for file in status["unsaved"] if file["path"] not in held_back]
    unsaved = [printable(f"{file['change']:8}{file['path']}") for file in changes]
    yield from block(
        "Unsaved work", unsaved, "none" if status["git"] else "unknown: there is no git repository"
    )
    if unsaved:
        yield "To save it: threadbook save -m WHAT --why WHY"
    yield from map(printable, held_back_lines(status["held_back"]))
    if unchecked := " and ".join(status["unchecked"]):
        yield paint(
            "warning", f"Git hooks are missing, so {unchecked} are not checked. Run `threadbook init`."
        )
    yield printable(f"Kinds for `threadbook new`: {', '.join(status['kinds'])}")


def _session_line(session: Mapping[str, str]) -> str:
    if not session["id"]:
        return session["title"]  # that is its whole heading
    return f"{session['date']} Session {session['id']}: {session['title']}".strip(" :")


def held_back_lines(files: Iterable[Mapping[str, str]]) -> Iterator[str]:
    """Yield the lines that name the files `save` leaves out, grouped by their advice."""
    paths_by_advice: dict[str, list[str]] = {}
    for file in files:
        paths_by_advice.setdefault(file["advice"], []).append(file["path"])
    for advice, paths in paths_by_advice.items():
        yield f"Held back: {abbreviated_list(paths, _MAX_LINES)}"
        yield f"    {advice}"


def _bar(row: Mapping[str, Any], width: int, paint: Paint) -> str:
    share = row["used"] / row["limit"]
    filled = min(_BAR_WIDTH, round(share * _BAR_WIDTH))
    style = "error" if share >= 1 else "warning" if share >= 0.85 else "good"
    numbers = f"{row['used']:,} of {row['limit']:,} {row['unit']}{' (estimated)' * row['estimate']}"
    bar = paint(style, "#" * filled) + "." * (_BAR_WIDTH - filled)
    return f"{printable(row['name']):{width}}  [{bar}] {share:4.0%}  {numbers}"
