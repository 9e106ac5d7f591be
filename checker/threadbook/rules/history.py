"""Committed text of an append-only file never changes."""

import hashlib
import shlex
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from threadbook.book.appending import edits_between
from threadbook.book.config import Config, Severity
from threadbook.git.objects import LARGE
from threadbook.git.timeline import Timeline
from threadbook.rules.custody.debts import Debt, Event, Fault
from threadbook.rules.custody.returns import Returns
from threadbook.rules.custody.texts import Texts, is_log
from threadbook.rules.custody.unfetched import unread_files
from threadbook.rules.finding import Finding, Quote, count, pathspecs, some
from threadbook.rules.quoting import Source
from threadbook.rules.registry import rule
from threadbook.rules.subject import Subject, strictest


def _severity(subject: Subject, event: Event, name: str, default: Severity) -> Severity:
    judges = subject.judges(event.judge)
    guardians = [config for config in judges if config.protects(event.path)] or judges
    return strictest(*(config.severity(name, default) for config in guardians))


def _content(fault: Fault) -> bytes:
    """What was lost and what was put in its place: the same before and after a commit or a rebase."""
    sides = [lines for edit in fault.edits for lines in (edit.lost, edit.put)]
    if sum(sum(map(len, lines)) for lines in sides) > LARGE:
        digest = hashlib.sha256(repr([len(lines) for lines in sides]).encode())
        for line in (line for lines in sides for line in lines):
            digest.update(line)
            digest.update(b"\n")
        return digest.digest()
    return b"\0".join(b"\n".join((*edit.lost, b"", *edit.put)) for edit in fault.edits)


def _lines(timeline: Timeline, fault: Fault) -> tuple[int | None, tuple[Quote, ...]]:
    """Where the first difference is, and the lines on both sides of it."""
    if not fault.edits or fault.new is None:
        return None, ()
    if Texts(timeline.objects, None).is_attachment(fault.old) or fault.old.blob in timeline.objects.unfetched:
        return None, ()
    old, new = (Source(partial(timeline.objects.chunks, file.blob)) for file in (fault.old, fault.new))
    edit, log = fault.edits[0], is_log(fault.judge, fault.path)
    quotes: tuple[Quote, ...] = ()
    for source, lines, sign in ((old, edit.lost, "-"), (new, edit.put, "+")):
        if (first := next((line for line in lines if line.strip()), None)) and first[:1] != b"\0":
            near = source.number_of(edit.start, skip_blank=log) - 1
            quotes += source.quote(source.find(first, near), sign)
    return new.number_of(edit.start, skip_blank=log), quotes


def _what_changed(timeline: Timeline, fault: Fault) -> str:
    lost = sum(bool(line.strip()) for edit in fault.edits for line in edit.lost)
    put = sum(bool(line.strip()) for edit in fault.edits for line in edit.put)
    if any(file and file.blob in timeline.objects.unfetched for file in (fault.old, fault.new)):
        return "its Git LFS pointer changed (`git lfs fetch --all` would show whether it only grew)"
    if Texts(timeline.objects, None).is_attachment(fault.old):
        return "this attachment was replaced"
    if fault.unnamed_redaction:
        return "text was redacted, but the commit has no `Redacts:` trailer for this file"
    if lost:
        return (
            f"{count(lost, 'committed line')} {'was' if lost == 1 else 'were'} {'changed' if put else 'cut'}"
        )
    return "text was put in before the end" if put else "blank lines in committed text were changed"


def _way_out(timeline: Timeline, fault: Fault, path: str) -> str:
    trailer = shlex.quote(f"Redacts: {path}")
    if fault.unnamed_redaction and fault.commit:
        return f"Name it now: `git commit --allow-empty -m 'Declare an earlier redaction' -m {trailer}`"
    if fault.unnamed_redaction and not fault.forced:
        return f"Add the trailer: `git commit --trailer {trailer}`"
    flags = " --staged" if timeline.scope.staged else ""
    if fault.forced:
        flags = f" --before {timeline.base}"
    elif timeline.base and timeline.book.config.since:
        flags = f" --base {timeline.base}"
    kept = "" if fault.removed else ", and keeps the edit as new text"
    hint = f"`threadbook check{flags} --fix` brings the text back{kept}."
    if timeline.scope.staged and not timeline.trunk and _amends_own_work(timeline, fault):
        anew = "`git reset --soft HEAD~1`, and commit anew"
        return f"{hint} To amend your last commit, if nobody else has it: {anew}."
    if fault.commit or fault.forced:
        return f"{hint} If the loss is meant: `{{waive}}`"
    if not fault.removed and (kind := fault.judge.kind_of(path)) and kind.is_a("entry"):
        hint += " A corrected version is a new entry, made with --supersedes."
    return f"{hint} To drop the change instead: `git restore -SW --source HEAD {pathspecs(path)}`"


def _amends_own_work(timeline: Timeline, fault: Fault) -> bool:
    """Whether the change leaves alone all that the file held before HEAD. No hook can see `--amend`."""
    before = timeline.repository.commit_id("HEAD^") if len(timeline.parents) == 1 else None
    if before is None:
        return False
    earlier = timeline.revision(before).stat(fault.path)
    log = is_log(fault.judge, fault.path)
    return earlier != fault.old and Texts(timeline.objects, None).grew(earlier, fault.new, log=log)


def debt_finding(subject: Subject, path: str, debt: Debt) -> Finding:
    """The finding for a debt that stands. It keeps the path that the file had then, and so its id."""
    fault, timeline = debt.fault, subject.timeline
    assert timeline
    line, quotes = (None, ()) if fault.removed else _lines(timeline, fault)
    if not fault.removed:
        message = _what_changed(timeline, fault)
        message += "" if fault.unnamed_redaction else ", and this file may only grow at its end"
    elif fault.new:
        message = "this append-only file was replaced by a link"
    elif fault.moved_to:
        message = f"this append-only file was moved to {fault.moved_to}, where nothing protects it"
    else:
        message = "this append-only file was deleted"
    if fault.forced:
        message += " (by a forced push)"
    if path != fault.path:
        message += f" (the file is now {path})"
    name = "history-removed" if fault.removed else "history-rewritten"
    hint, severity = _way_out(timeline, fault, path), _severity(subject, fault, name, "error")
    return Finding(fault.path, message, hint, _content(fault), line, fault.commit, quotes, name, severity)


def _open_debts(subject: Subject, *, removed: bool) -> Iterator[Finding]:
    if subject.custody is None:
        return
    for path, debt in subject.custody.open:
        if debt.fault.removed == removed:
            finding = debt_finding(subject, path, debt)
            if path in subject.custody.returns.found:  # a quote might show it
                first = "First redact the text that came back, which may end this too."
                finding = replace(finding, quotes=(), hint=f"{first} {finding.hint}")
            yield finding


@rule("history-rewritten", "error", "steps")
def history_rewritten(subject: Subject) -> Iterator[Finding]:
    """Committed text of an append-only file was changed, inserted into or cut.

    Entries, raw sources and the session log are the record that all else rests on, so they may only grow
    at the end. Every commit is judged against each of its parents, so an edit cannot hide under later
    commits or in a merge. New line ends, a byte order mark, a final newline, a file mode and a rename are
    no change, and nor is a redaction in a file that the commit's `Redacts:` trailer names.

    To mend it, run `threadbook check --fix`: the text comes back, with all that was appended since, and
    the edit is kept as an addendum or as a new entry that supersedes the old one. If the edit is meant to
    stand, `threadbook waive` records that. For edits from before the book, set `history.since`.
    """
    return _open_debts(subject, removed=False)


@rule("history-removed", "error", "steps")
def history_removed(subject: Subject) -> Iterator[Finding]:
    """An append-only file was deleted, made a symlink, or moved to where nothing protects it.

    A rename is fine if it keeps the text and the file stays append-only. Reverting a commit that added an
    entry deletes the entry, and counts too.

    To mend it, run `threadbook check --fix` and commit the file. If the loss is meant, `threadbook waive`
    records that.
    """
    return _open_debts(subject, removed=True)


@rule("history-restored", "warning", "steps")
def history_restored(subject: Subject) -> Iterator[Finding]:
    """Protected text was lost, and is back.

    Nothing is missing now. The warning stays because the sessions in between read a record that was wrong.

    To end it, check that no decision rests on those sessions, and run `threadbook waive`.
    """
    for fault in subject.custody.restored if subject.custody else ():
        message = f"this file was {'removed' if fault.removed else 'rewritten'}, and its text is back"
        severity = _severity(subject, fault, "history-restored", "warning")
        hint = "Nothing is lost. To stop this warning: `{waive}`"
        yield Finding(fault.path, message, hint, _content(fault), commit=fault.commit, severity=severity)


@rule("history-redacted", "warning", "steps")
def history_redacted(subject: Subject) -> Iterator[Finding]:
    """Protected text was redacted, in pending changes or since `--base`; or redacted text came back.

    A redaction replaces part of a line, or one key block, with `[REDACTED:kind]`. It is the one change
    that an append-only file allows, so each is shown to whoever reviews it. Earlier commits still hold the
    text.

    There is nothing to mend if the redaction is right. Its commit needs a `Redacts: PATH` trailer.

    A merge, a rebase or a squash can keep a line in both its forms. To mend that, run
    `threadbook redact --text` again, with the words that are back.
    """
    if not (subject.custody and subject.timeline):
        return
    texts = Texts(subject.timeline.objects, None)
    for event in subject.custody.redactions:
        old, new = (texts.lines(file, log=False) for file in (event.old, event.new))
        edits = edits_between(old, new)[0]
        line = edits[0].start + 1 if edits else None
        hint = "See that nothing more was hidden than had to be."
        if event.commit is None and subject.timeline.scope.message is None:
            hint += f" Commit it with `--trailer {shlex.quote('Redacts: ' + event.path)}`."
        # The old line is what was redacted: neither the quote nor the id may show it.
        about = b"\n".join(put for edit in edits for put in edit.put)
        quotes = Source(partial(texts.objects.chunks, event.new.blob)).quote(line) if event.new else ()
        finding = Finding(event.path, "protected text was redacted", hint, about, line, event.commit, quotes)
        yield replace(finding, severity=_severity(subject, event, "history-redacted", "warning"))
    yield from _came_back(subject, subject.custody.returns)


def _came_back(subject: Subject, returns: Returns) -> Iterator[Finding]:
    """No quote, and an id from the redacted form. A credential is for secret-found to report."""
    judges = subject.judges(returns.timeline.pending.judges[0])
    severity = strictest(*(config.severity("history-redacted", "warning") for config in judges))
    for path, found in returns.found.items():
        keys = subject.scanner.in_file(path)
        found = [it for it in found if not any(k.line <= it.line and it.offset < k.end for k in keys)]
        if not found:
            continue
        first = min(found)
        message = "redacted text came back, beside its redacted form"
        message += f" (in {count(len(found), 'line')})" if found[1:] else ""
        kind = first.marked.partition(b"[REDACTED:")[2].partition(b"]")[0].decode(errors="replace")
        words = f"--text WORDS --kind {shlex.quote(kind)} {shlex.quote(path)}"
        hint = f"Redact it again: `threadbook redact {words}`. If it may stay: `{{waive}}`"
        about = b"\n".join((b"\0back", *sorted(it.marked for it in found)))
        yield Finding(path, message, hint, about, first.line, severity=severity)
    subject.eventful |= returns.witnesses


@rule("history-incomplete", "error", "steps")
def history_incomplete(subject: Subject) -> Iterator[Finding]:
    """There is no git repository or no trunk, or the clone is too shallow for what was asked.

    Without the history, a rewritten file looks like a new one, so the checker says what it could not
    check and does not pass.

    To mend it, run `git init` and commit the book, fetch the branch that `history.trunk` names, or run
    `git fetch --unshallow`. In CI, check out the whole history (`fetch-depth: 0`, or `GIT_DEPTH: "0"`).

    Files in Git LFS whose content the clone lacks cannot be scanned for secrets. That is only a warning,
    which `git lfs fetch --all` ends. With `--staged` or `--base` it names only what the change brings.
    """
    timeline = subject.timeline
    judges: list[Config] = subject.judges(timeline.pending.judges[0]) if timeline else [subject.config]
    severity = strictest(*(config.severity("history-incomplete", "error") for config in judges))
    for about, message, hint in _gaps(subject):
        yield Finding(None, message, hint, about, severity=severity)
    if timeline and severity != "off" and (paths := unread_files(timeline)):
        message = f"this clone lacks Git LFS content of {some(paths)}, so that was not scanned for secrets"
        hint = "Run `git lfs fetch --all`, in CI too. To go without that scan: `{waive}`"
        yield Finding(None, message, hint, "lfs", severity=severity, ceiling="warning")


def _gaps(subject: Subject) -> Iterator[tuple[str, str, str]]:
    timeline = subject.timeline
    if timeline is None:
        message = "there is no git repository, so only the files were checked: not their history, nor commits"
        yield "repository", message, "Run `git init`, and commit the book."
        return
    trunk = subject.config.trunk
    if trunk and timeline.parents and not timeline.branch_tip(trunk):
        message = f"the trunk `{trunk}` is neither a local branch nor one of origin's"
        fetch = shlex.quote(f"{trunk}:refs/remotes/origin/{trunk}")
        yield (
            "trunk",
            message,
            f"Correct `history.trunk` in {subject.config.path}, or run `git fetch origin {fetch}`.",
        )
    if timeline.repository.shallow_ends:
        unrelated = timeline.base is not None and not timeline.forks
        if unrelated or any(timeline.is_shallow_end(step.commit) for step in timeline.commits):
            message = "this clone is shallow, so a rewrite before its oldest commit would not be seen"
            yield "shallow", message, "Run `git fetch --unshallow`. In CI, set `fetch-depth: 0`."
