"""Rules for work that the log does not mention, and for threads that nobody follows."""

from collections.abc import Iterator

from threadbook.base.wording import count, some
from threadbook.book.facts import session_key
from threadbook.book.links import link_to
from threadbook.checks.append_only.texts import Texts, is_log
from threadbook.checks.context import Subject
from threadbook.checks.finding import Finding
from threadbook.checks.registry import Option, rule
from threadbook.git.timeline import Step, Timeline
from threadbook.ledger.threads import ThreadIndex, untouched_for

STALE_AFTER = 10

_SESSIONS = Option(
    STALE_AFTER,
    "After how many sessions an untouched thread is stale.",
    when_raised="waits {new} sessions, up from {old}",
)


@rule("session-unlogged", "warning", "changes", order=230, handled_by_save=True)
def session_unlogged(subject: Subject) -> Iterator[Finding]:
    """The state changed, or an entry was written, after the session log last grew.

    The next session starts from the end of the log, and would miss the newest work.

    Merges, template updates, imports, approved proposals and a staged entry are exempt, as is a commit
    whose `Session:` trailer names a logged session. There is one finding at most, and none if the config
    removes the log.

    To fix it, run `threadbook save`, or add a `## DATE Session ID: title` block at the end of the log.
    """
    timeline = subject.timeline
    if timeline is None or not any(it.is_a("log") and it.globs for it in subject.config.kinds.values()):
        return
    moved: dict[str, str | None] = {}
    for step in timeline.newest_first():
        if len(step.parents) > 1:
            continue
        if step.creates_book or timeline.is_shallow_end(step.commit) or _logs(timeline, step):
            break
        if (paths := _work(subject, timeline, step)) and not _is_accounted_for(subject, timeline, step):
            moved |= {path: step.commit for path in paths if path not in moved}
    if moved:
        path = next(iter(moved))
        hint = "Log the session: `threadbook save -m WHAT --why WHY`, or add its block to the log."
        yield Finding(
            path, f"{some(list(moved))} moved on, and the session log did not", hint, commit=moved[path]
        )


def _logs(timeline: Timeline, step: Step) -> bool:
    texts = Texts(timeline.objects, None)
    return any(
        is_log(step.config, path) and not texts.grew(new, old, log=True)
        for path, (old, new) in step.changes[0].items()
    )


def _work(subject: Subject, timeline: Timeline, step: Step) -> list[str]:
    """The state if it changed, and the entries that have new text."""
    texts, changes = Texts(timeline.objects, None), step.changes[0]
    renamed = {old for old, new in changes.values() if new is None}
    found = []
    for path, (old, new) in changes.items():
        kind = step.config.kind_of(path)
        if kind is None or new is None or new in renamed or not kind.holds_record(path):
            continue
        if kind.is_a("state"):
            if texts.lines(old, log=True) != texts.lines(new, log=True):
                found.append(path)
        elif kind.is_a("entry") and not timeline.scope.staged:
            grown = texts.grew(old, new, log=False) and not texts.grew(new, old, log=False)
            if grown and not (subject.custody and subject.custody.was_restored(step.commit, path)):
                found.append(path)
    return found


def _is_accounted_for(subject: Subject, timeline: Timeline, step: Step) -> bool:
    message = timeline.message(step.commit)
    if any(map(step.config.is_answers_file, step.changes[0])):
        return True
    if message is None:
        return False
    named = [session_key(value) for value in message.trailers("Session")]
    logged = named and any(it.answers_to(name) for it in subject.book.sessions for name in named)
    return bool(logged or message.trailers("Imported-From") or message.trailers("Approved-Proposal"))


@rule("thread-unindexed", "warning", "book", order=250)
def thread_unindexed(subject: Subject) -> Iterator[Finding]:
    """An active thread is missing from state.md, or a closed one is still listed there as active.

    Sessions find their threads through the state, so an unlisted thread is forgotten.

    A link anywhere in the state is enough, as is the thread's name under Active Threads. The finding has
    the thread's path if it is missing, and the state's if it is closed. With a trunk, other branches are
    not checked.

    To fix it, run `threadbook check --fix`.
    """
    if subject.timeline and subject.timeline.is_off_trunk:
        return
    index = ThreadIndex(subject.links)
    if index.state is None:
        return
    state = index.state.path
    for path in index.missing():
        line = f"- {link_to(state, path, subject.links.title(path))}"
        hint = (
            f"`threadbook check --fix` adds `{line}` under Active Threads. If it is over, change its Status."
        )
        yield Finding(path, f"this thread is active, and {state} does not list it", hint)
    for path, (lines, *_) in index.leftover().items():
        message = f"{path} is listed as active, and its status is “{subject.book.outline(path).status}”"
        hint = "`threadbook check --fix` takes it off the list."
        yield Finding(state, message, hint, path, lines[0], quotes=subject.quote(state, lines[0]))


@rule("thread-stale", "warning", "changes", order=260, options={"sessions": _SESSIONS})
def thread_stale(subject: Subject, sessions: int) -> Iterator[Finding]:
    """An active thread has not changed for many logged sessions.

    A dropped subplot or an abandoned task costs every session tokens. It is stale once the log has gained
    `sessions` sessions since it changed, so a book that rests does not go stale. `--staged` skips this
    rule.

    To fix it, add what happened to the thread's Timeline, or set its Status to paused or closed.
    """
    timeline, book = subject.timeline, subject.book
    if timeline is None or timeline.scope.staged:
        return
    active = [path for path in ThreadIndex(subject.links).threads if book.progress(path) == "active"]
    for path in sorted(untouched_for(timeline, active, sessions)):
        message = f"this thread is active, and untouched for {count(sessions, 'session')} or more"
        hint = "Add what happened to its Timeline, or set its Status to paused or closed."
        line = book.outline(path).status_line
        yield Finding(path, message, hint, line=line, quotes=subject.quote(path, line))
