"""How a loss of protected text is reported: its weight, its id, its words and the way out."""

import hashlib
import shlex
from functools import partial

from threadbook.base.wording import count, pathspecs
from threadbook.book.config import Severity
from threadbook.book.versions import is_revisable
from threadbook.book.waivers import load_waivers
from threadbook.checks.append_only.missing_text import Debt, Event, Fault
from threadbook.checks.append_only.texts import Texts
from threadbook.checks.context import Subject, strictest
from threadbook.checks.finding import Finding, Quote
from threadbook.checks.quotes import Source
from threadbook.git.objects import LARGE, Objects
from threadbook.git.timeline import Timeline

_NOT_FOR_AGENTS = "Only a person can revise this way: an agent starts a draft with `new --supersedes`."


def severity_of(subject: Subject, event: Event, name: str, default: Severity) -> Severity:
    judges = subject.judges(event.judge)
    guardians = [config for config in judges if config.protects(event.path)] or judges
    return strictest(*(config.severity(name, default) for config in guardians))


def content_of(fault: Fault) -> bytes:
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
    edit, log = fault.edits[0], fault.log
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


def awaits_lfs(objects: Objects, fault: Fault) -> bool:
    """Whether a commit may only have added to a file whose content this clone lacks."""
    if fault.new is None or fault.commit is None:
        return False
    return bool(objects.lacking([fault.old.blob, fault.new.blob]))


def _way_out(timeline: Timeline, fault: Fault, path: str) -> str:
    if awaits_lfs(timeline.objects, fault):
        return "Run `git lfs fetch --all`, and check again. If the content is gone for good: `{waive}`"
    trailer = shlex.quote(f"Redacts: {path}")
    if fault.unnamed_redaction and fault.commit:
        return f"Name it now: `git commit --allow-empty -m 'Declare an earlier redaction' -m {trailer}`"
    if fault.unnamed_redaction:
        return f"Add the trailer: `git commit --trailer {trailer}`"
    flags = " --staged" if timeline.scope.staged else ""
    if fault.forced:
        flags = f" --before {timeline.base}"
    elif timeline.base and timeline.book.config.since:
        flags = f" --base {timeline.base}"
    drop = f"git restore -SW --source HEAD {pathspecs(path)}"
    if not fault.removed and is_revisable(fault.judge, path):
        keeps = "keeps the earlier version in the book, and your edit stands"
        if fault.commit or fault.forced or timeline.parents[1:]:
            return f"`threadbook check{flags} --fix` {keeps}. {_NOT_FOR_AGENTS}"
        hint = f"`threadbook save -m WHAT --why WHY` {keeps}. {_NOT_FOR_AGENTS}"
        return f"{hint} To drop all that is uncommitted in this file instead: `{drop}`"
    kept = "" if fault.removed else ", and keeps the edit as new text"
    hint = f"`threadbook check{flags} --fix` brings the text back{kept}."
    if fault.removed and is_revisable(fault.judge, path):
        hint += " To take it out of the manuscript, then add `Status: withdrawn` under its title."
    if timeline.scope.staged and not timeline.trunk and _amends_own_work(timeline, fault):
        anew = "`git reset --soft HEAD~1`, and commit anew"
        return f"{hint} To amend your last commit, if nobody else has it: {anew}."
    if fault.commit or fault.forced:
        return f"{hint} If the loss is meant: `{{waive}}`"
    if timeline.parents[1:]:
        return hint  # going back to one parent would lose the other's text
    if not fault.removed and (kind := fault.judge.kind_of(path)) and kind.is_a("entry"):
        hint += " A corrected version is a new entry, made with --supersedes."
    return f"{hint} To drop all that is uncommitted in this file instead: `{drop}`"


def _amends_own_work(timeline: Timeline, fault: Fault) -> bool:
    """Whether the change leaves alone all that the file held before HEAD. No hook can see `--amend`."""
    before = timeline.repository.commit_id("HEAD^") if len(timeline.parents) == 1 else None
    if before is None:
        return False
    earlier = timeline.revision(before).stat(fault.path)
    return earlier != fault.old and Texts(timeline.objects, None).grew(earlier, fault.new, log=fault.log)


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
    hint, severity = _way_out(timeline, fault, path), severity_of(subject, fault, name, "error")
    return Finding(fault.path, message, hint, content_of(fault), line, fault.commit, quotes, name, severity)


def unaccepted_debts(subject: Subject) -> dict[str, list[Debt]]:
    """For each file, the losses that nobody has accepted, oldest first."""
    waivers = load_waivers(subject.book.snapshot, subject.config.root)
    found: dict[str, list[Debt]] = {}
    for path, debt in subject.custody.open if subject.custody else ():
        finding = debt_finding(subject, path, debt)
        # A redaction that only lacks its trailer hid something on purpose.
        counts = finding.severity != "off" and finding.id not in waivers and not debt.fault.unnamed_redaction
        if counts or path in found:
            found.setdefault(path, []).append(debt)
    return found
