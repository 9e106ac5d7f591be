"""Turning violations into findings: their severity, id, message and hint."""

import hashlib
from functools import partial

from threadbook.base.wording import count, pathspecs, shell_quote
from threadbook.book.config import Severity
from threadbook.book.versions import is_revisable
from threadbook.book.waivers import load_waivers
from threadbook.checks.append_only.missing_text import FileEvent, MissingText, Violation
from threadbook.checks.append_only.texts import TextVersions
from threadbook.checks.context import RuleContext, strictest
from threadbook.checks.finding import Finding, Quote
from threadbook.checks.quotes import QuotableFile
from threadbook.git.history import suppress_unfetched
from threadbook.git.objects import LARGE, Objects
from threadbook.git.timeline import Timeline

_NOT_FOR_AGENTS = "Only a person can revise this way: an agent starts a draft with `new --supersedes`."


def event_severity(context: RuleContext, event: FileEvent, name: str, default: Severity) -> Severity:
    """Return the strictest severity of the rule `name` among the configs that protect the file."""
    configs = context.effective_configs(event.parent_config)
    protecting = [config for config in configs if config.protects(event.path)] or configs
    return strictest(*(config.severity(name, default) for config in protecting))


def violation_content(violation: Violation) -> bytes:
    """Return what was lost and what replaced it. A finding's id is made from this, so a rebase keeps it."""
    sides = [lines for edit in violation.edits for lines in (edit.removed, edit.added)]
    if sum(sum(map(len, lines)) for lines in sides) > LARGE:
        digest = hashlib.sha256(repr([len(lines) for lines in sides]).encode())
        for line in (line for lines in sides for line in lines):
            digest.update(line)
            digest.update(b"\n")
        return digest.digest()
    return b"\0".join(b"\n".join((*edit.removed, b"", *edit.added)) for edit in violation.edits)


def _location_and_quotes(timeline: Timeline, violation: Violation) -> tuple[int | None, tuple[Quote, ...]]:
    """Return the line of the first difference, and quotes of its old and its new text."""
    if not violation.edits or violation.new is None:
        return None, ()
    if (
        TextVersions(timeline.objects, None).is_attachment(violation.old)
        or violation.old.blob in timeline.objects.unfetched
    ):
        return None, ()
    old, new = (
        QuotableFile(partial(timeline.objects.chunks, file.blob)) for file in (violation.old, violation.new)
    )
    edit, is_log = violation.edits[0], violation.is_log
    quotes: tuple[Quote, ...] = ()
    for source, lines, sign in ((old, edit.removed, "-"), (new, edit.added, "+")):
        if (first := next((line for line in lines if line.strip()), None)) and first[:1] != b"\0":
            near = source.number_of(edit.start, skip_blank=is_log) - 1
            quotes += source.quote(source.find(first, near), sign)
    return new.number_of(edit.start, skip_blank=is_log), quotes


def _what_changed(timeline: Timeline, violation: Violation) -> str:
    removed = sum(bool(line.strip()) for edit in violation.edits for line in edit.removed)
    added = sum(bool(line.strip()) for edit in violation.edits for line in edit.added)
    if any(file and file.blob in timeline.objects.unfetched for file in (violation.old, violation.new)):
        return "its Git LFS pointer changed (`git lfs fetch --all` would show whether it only grew)"
    if TextVersions(timeline.objects, None).is_attachment(violation.old):
        return "this attachment was replaced"
    if violation.lacks_trailer:
        return "text was redacted, but the commit has no `Redacts:` trailer for this file"
    if removed:
        verb = "was" if removed == 1 else "were"
        return f"{count(removed, 'committed line')} {verb} {'changed' if added else 'cut'}"
    return "text was put in before the end" if added else "blank lines in committed text were changed"


def awaits_lfs(objects: Objects, violation: Violation) -> bool:
    """Whether a commit may only have appended to a file whose Git LFS content this clone lacks."""
    if violation.new is None or violation.commit is None:
        return False
    return bool(objects.missing_from([violation.old.blob, violation.new.blob]))


def _hint(timeline: Timeline, violation: Violation, path: str) -> str:
    if awaits_lfs(timeline.objects, violation):
        return "Run `git lfs fetch --all`, and check again. If the content is gone for good: `{waive}`"
    trailer = shell_quote(f"Redacts: {path}")
    if violation.lacks_trailer and violation.commit:
        from threadbook.git.commit_style import commit_style  # every check would load it for this one hint

        subject = shell_quote(commit_style(timeline.repository).subject("Declare an earlier redaction"))
        return f"Name it now: `git commit --allow-empty -m {subject} -m {trailer}`"
    if violation.lacks_trailer:
        return f"Add the trailer: `git commit --trailer {trailer}`"
    flags = " --staged" if timeline.scope.staged else ""
    if violation.forced:
        flags = f" --before {timeline.base}"
    elif timeline.base and timeline.book.config.since:
        flags = f" --base {timeline.base}"
    drop = f"git restore -SW --source HEAD {pathspecs(path)}"
    if not violation.removed and is_revisable(violation.parent_config, path):
        keeps = "keeps the earlier version in the book, and your edit stays"
        if violation.commit or violation.forced or timeline.parents[1:]:
            return f"`threadbook check{flags} --fix` {keeps}. {_NOT_FOR_AGENTS}"
        hint = f"`threadbook save -m WHAT --why WHY` {keeps}. {_NOT_FOR_AGENTS}"
        return f"{hint} To drop all that is uncommitted in this file instead: `{drop}`"
    kept = "" if violation.removed else ", and keeps the edit as new text"
    hint = f"`threadbook check{flags} --fix` brings the text back{kept}."
    if violation.removed and is_revisable(violation.parent_config, path):
        hint += " To take it out of the manuscript, then add `Status: withdrawn` under its title."
    if timeline.scope.staged and not timeline.trunk and _amends_own_work(timeline, violation):
        recommit = "`git reset --soft HEAD~1`, and commit anew"
        return f"{hint} To amend your last commit, if nobody else has it: {recommit}."
    if violation.commit or violation.forced:
        return f"{hint} If the loss is meant: `{{waive}}`"
    if timeline.parents[1:]:
        return hint  # going back to one parent would lose the other's text
    if not violation.removed and (kind := violation.parent_config.kind_of(path)) and kind.is_a("entry"):
        hint += " A corrected version is a new entry, made with --supersedes."
    return f"{hint} To drop all that is uncommitted in this file instead: `{drop}`"


def _amends_own_work(timeline: Timeline, violation: Violation) -> bool:
    """Whether the change keeps all that the file held before HEAD. A hook cannot see `--amend` itself."""
    before = timeline.repository.commit_id("HEAD^") if len(timeline.parents) == 1 else None
    if before is None:
        return False
    with suppress_unfetched(timeline.repository):
        earlier, texts = timeline.revision(before).stat(violation.path), TextVersions(timeline.objects, None)
        return earlier != violation.old and texts.grew(earlier, violation.new, is_log=violation.is_log)
    return False


def missing_text_finding(
    context: RuleContext, timeline: Timeline, path: str, missing: MissingText
) -> Finding:
    """Return the finding for missing text. It names the path at the time of the loss, so its id is stable."""
    violation = missing.violation
    line, quotes = (None, ()) if violation.removed else _location_and_quotes(timeline, violation)
    if not violation.removed:
        message = _what_changed(timeline, violation)
        message += "" if violation.lacks_trailer else ", and this file may only grow at its end"
    elif violation.new:
        message = "this append-only file was replaced by a link"
    elif violation.moved_to:
        message = f"this append-only file was moved to {violation.moved_to}, where nothing protects it"
    else:
        message = "this append-only file was deleted"
    if violation.forced:
        message += " (by a forced push)"
    if path != violation.path:
        message += f" (the file is now {path})"
    name = "history-removed" if violation.removed else "history-rewritten"
    hint, severity = _hint(timeline, violation, path), event_severity(context, violation, name, "error")
    return Finding(
        violation.path,
        message,
        hint,
        violation_content(violation),
        line,
        violation.commit,
        quotes,
        name,
        severity,
    )


def unwaived_missing_text(context: RuleContext) -> dict[str, list[MissingText]]:
    """Return each file's missing texts, oldest first, starting at the first that is not waived."""
    waivers = load_waivers(context.book.snapshot, context.config.root)
    found: dict[str, list[MissingText]] = {}
    if context.append_only is None:
        return found
    for path, missing in context.append_only.missing:
        finding = missing_text_finding(context, context.append_only.timeline, path, missing)
        # A redaction that only lacks its trailer hid something on purpose.
        needs_restoring = (
            finding.severity != "off" and finding.id not in waivers and not missing.violation.lacks_trailer
        )
        if needs_restoring or path in found:
            found.setdefault(path, []).append(missing)
    return found
