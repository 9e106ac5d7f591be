"""Work that the log does not tell of."""

from collections.abc import Iterator

from threadbook.book.facts import session_key
from threadbook.checks.append_only.texts import Texts, is_log
from threadbook.checks.context import Subject
from threadbook.checks.finding import Finding, some
from threadbook.checks.registry import rule
from threadbook.git.timeline import Step, Timeline


@rule("session-unlogged", "warning", "changes")
def session_unlogged(subject: Subject) -> Iterator[Finding]:
    """The state or the entries moved on, and the session log did not.

    The next session starts from the end of the log. If the newest work is not there, it starts from an
    older story than the rest of the book tells. A commit is logged if the log grows in it or after it, or
    if its `Session:` trailer names a session of the log. Imports and approved proposals need no session,
    and an entry that is being committed may still get one.

    To mend it, run `threadbook save`, or add a `## DATE Session ID: title` block at the end of the log.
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
