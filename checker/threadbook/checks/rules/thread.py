"""Threads that a session would not find, or that nobody follows."""

from collections.abc import Iterator

from threadbook.book.links import link_to
from threadbook.checks.context import Subject
from threadbook.checks.finding import Finding, count
from threadbook.checks.registry import rule
from threadbook.ledger.activity import untouched_for
from threadbook.ledger.threads import ThreadIndex

STALE_AFTER = 10


@rule("thread-unindexed", "warning", "book")
def thread_unindexed(subject: Subject) -> Iterator[Finding]:
    """An active thread is not in state.md, or a closed one is still listed there as active.

    A session finds its threads through the state, so one that is not there is forgotten. A link anywhere in
    the state will do, as will the thread's name under Active Threads. A paused thread may be listed or not.
    With a trunk, a branch leaves the state alone, so this is asked on the trunk only.

    To mend it, run `threadbook check --fix`.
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


@rule("thread-stale", "warning", "changes", sessions=STALE_AFTER)
def thread_stale(subject: Subject) -> Iterator[Finding]:
    """An active thread is untouched for many logged sessions.

    A subplot that was dropped, or a task that nobody holds, costs every session its tokens and never ends.
    Sessions are counted, not days, so a book that rests does not go stale. `--staged` does not ask this.

    To mend it, add what happened to the thread's Timeline, or set its Status to paused or closed.
    """
    timeline, book = subject.timeline, subject.book
    if timeline is None or timeline.scope.staged:
        return
    sessions = subject.config.option("thread-stale", "sessions", STALE_AFTER)
    active = [path for path in ThreadIndex(subject.links).threads if book.progress(path) == "active"]
    for path in sorted(untouched_for(timeline, active, sessions)):
        message = f"this thread is active, and untouched for {count(sessions, 'session')} or more"
        hint = "Add what happened to its Timeline, or set its Status to paused or closed."
        line = book.outline(path).status_line
        yield Finding(path, message, hint, line=line, quotes=subject.quote(path, line))
