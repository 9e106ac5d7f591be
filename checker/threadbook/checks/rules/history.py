"""Rules for append-only files: their committed text never changes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from threadbook.base.patterns import lazy_pattern
from threadbook.base.text import canonical, canonical_chunks, each_line, is_binary
from threadbook.base.wording import abbreviated_list, count, shell_quote
from threadbook.book.config import Config, Severity
from threadbook.book.line_diff import edits_between
from threadbook.book.snapshot import File, chunks_of
from threadbook.book.waivers import finding_id
from threadbook.checks.append_only.findings import event_severity, missing_text_finding, violation_content
from threadbook.checks.append_only.texts import TextVersions
from threadbook.checks.append_only.undone_redactions import UndoneRedactions
from threadbook.checks.context import RuleContext, strictest
from threadbook.checks.finding import Finding
from threadbook.checks.quotes import QuotableFile
from threadbook.checks.registry import rule
from threadbook.git.objects import Objects
from threadbook.git.timeline import Step, Timeline
from threadbook.scan.hits import Hit
from threadbook.scan.mask import replace_hits

_MARKER = lazy_pattern(rb"^(?:(?:<{7,}|\|{7,}|>{7,}) .*|={7,})\n", re.MULTILINE)


def gaps_in(context: RuleContext) -> Iterator[tuple[str, str, str]]:
    """Yield `(about, message, hint)` for each reason why the history cannot be checked in full."""
    timeline = context.timeline
    if timeline is None:
        message = "there is no git repository, so only the files were checked: not their history, nor commits"
        yield "repository", message, "Run `git init`, and commit the book."
        return
    trunk = context.config.trunk
    if trunk and timeline.parents and not timeline.branch_tip(trunk):
        message = f"the trunk `{trunk}` is neither a local branch nor one of origin's"
        fetch = shell_quote(f"{trunk}:refs/remotes/origin/{trunk}")
        yield (
            "trunk",
            message,
            f"Correct `history.trunk` in {context.config.path}, or run `git fetch origin {fetch}`.",
        )
    if timeline.scope.lacks_objects:
        message = "this partial clone lacks earlier versions of the book's files, so no commit was checked"
        yield "partial", message, "Run `git fetch --refetch --no-filter`. In CI, clone without a filter."
    if timeline.repository.shallow_ends:
        unrelated = timeline.base is not None and not timeline.forks
        if unrelated or any(timeline.is_shallow_end(commit) for commit, _ in timeline.listing):
            message = "this clone is shallow, so a rewrite before its oldest commit would not be seen"
            yield "shallow", message, "Run `git fetch --unshallow`. In CI, set `fetch-depth: 0`."


def unread_files(timeline: Timeline) -> list[str]:
    """Return the Git LFS files that have a version to check whose content this clone lacks."""
    book, objects = timeline.book, timeline.objects
    # A pointer whose file is lacking is never cached.
    uncached = book.uncached_files if timeline.covers_all_history else []
    versions = [(path, book.snapshot.stat(path)) for path in uncached]
    for step in (*timeline.commits, timeline.pending):
        first, *others = step.changes
        versions += [
            (path, change.new)
            for path, change in first.items()
            if step.config.claims(path) and all(path in changes for changes in others)
        ]
    # A version that is the beginning of a later one is scanned as part of that one.
    blobs = [
        (path, objects.longest_version(file.blob)) for path, file in versions if file and file.mode == "file"
    ]
    lacking = objects.missing_from([blob for _, blob in blobs])
    return sorted({path for path, blob in blobs if blob in lacking})


def _missing_text(context: RuleContext, *, removed: bool) -> Iterator[Finding]:
    """Yield a finding for each loss of text that is not restored yet: removals, or else rewrites."""
    if context.append_only is None:
        return
    for path, missing in context.append_only.missing:
        if missing.violation.removed == removed:
            finding = missing_text_finding(context, context.append_only.timeline, path, missing)
            # A quote might show redacted text that came back.
            if path in context.append_only.undone_redactions.hits_by_path:
                finding = replace(finding, quotes=())
            yield finding


@rule("history-rewritten", "error", "steps", order=70, reports_loss=True)
def history_rewritten(context: RuleContext) -> Iterator[Finding]:
    """Committed text of an append-only file was changed or cut, or text was inserted into it.

    Entries, raw sources and the session log are the evidence for everything else, so they may only grow
    at the end.

    Each commit is compared with each of its parents, so later commits and merges cannot hide an edit.
    Until the text is restored, there is one finding for each commit and file, at the first line that
    differs.

    To revise a chapter or another published text, run `threadbook save`, which keeps the earlier version.
    For any other file, run `threadbook check --fix`, which restores the text and keeps your edit
    separately. To accept the edit as it is, use `threadbook waive`.
    """
    return _missing_text(context, removed=False)


@rule("history-removed", "error", "steps", order=80, reports_loss=True)
def history_removed(context: RuleContext) -> Iterator[Finding]:
    """An append-only file was deleted, made a symlink, or moved to where it is not protected.

    Reverting the commit that added an entry counts too. A rename is fine if the file keeps its text and
    stays append-only. The finding names the old path.

    To fix it, run `threadbook check --fix` and commit the file. If you meant to remove it, use
    `threadbook waive`.
    """
    return _missing_text(context, removed=True)


@rule("history-restored", "warning", "steps", order=90)
def history_restored(context: RuleContext) -> Iterator[Finding]:
    """Protected text was lost, and has been restored.

    Nothing is missing now, but the sessions in between read a record that was wrong.

    The finding names the commit that lost the text. A loss from before the checked commits is reported
    too, if one of them undid it by more than adding text.

    To clear it, make sure that no decision depends on those sessions, and run `threadbook waive`.
    """
    for violation in context.append_only.restored if context.append_only else ():
        message = f"this file was {'removed' if violation.removed else 'rewritten'}, and its text is back"
        severity = event_severity(context, violation, "history-restored", "warning")
        hint = "Nothing is lost. To stop this warning: `{waive}`"
        yield Finding(
            violation.path,
            message,
            hint,
            violation_content(violation),
            commit=violation.commit,
            severity=severity,
        )


@rule("history-redacted", "warning", "steps", order=100)
def history_redacted(context: RuleContext) -> Iterator[Finding]:
    """Protected text was redacted, in uncommitted work or since `--base`, or redacted text came back.

    A redaction is the only edit that an append-only file allows, so a reviewer should see each one. A
    correct redaction needs no fix.

    Text that came back is an error, unless the config sets this rule's severity. The first such line in
    each file is reported, and never shown. Text has come back if a file holds a line in both its redacted
    and its earlier form; with `--staged` or a base, only if the change brings one of the two. It has also
    come back if redacted words arrive from work that lacked the redaction: by a merge, a squash or
    cherry-pick in progress, or a commit whose author and committer dates differ. If the redacting commit
    left the words elsewhere in the book, only the files that it redacted count. Credentials are left to
    `secret-found`.

    To fix it, run `threadbook check --fix`, which redacts the words again.
    """
    if not (context.append_only and context.timeline):
        return
    texts = TextVersions(context.timeline.objects, None)
    for redaction in context.append_only.redactions:
        old, new = (texts.lines(file, is_log=False) for file in (redaction.old, redaction.new))
        edits = edits_between(old, new)[0]
        line = edits[0].start + 1 if edits else None
        hint = "Check that no more was hidden than necessary."
        if redaction.commit is None and context.timeline.scope.message is None:
            hint += f" Commit it with `--trailer {shell_quote('Redacts: ' + redaction.path)}`."
        # The old line is what was redacted: neither the quote nor the id may show it.
        about = b"\n".join(line_added for edit in edits for line_added in edit.added)
        quotes = (
            QuotableFile(partial(texts.objects.chunks, redaction.new.blob)).quote(line)
            if redaction.new
            else ()
        )
        finding = Finding(
            redaction.path, "protected text was redacted", hint, about, line, redaction.commit, quotes
        )
        yield replace(finding, severity=event_severity(context, redaction, "history-redacted", "warning"))
    yield from _returned_text(context, context.append_only.undone_redactions)


def _returned_text(context: RuleContext, undone: UndoneRedactions) -> Iterator[Finding]:
    """Yield a finding for each file in which redacted text came back.

    The text must stay hidden, so there is no quote and the id is made from its redacted form. Credentials
    are left to secret-found.
    """
    for path, hits in undone.hits_by_path.items():
        if not (lines := sorted({hit.line for hit in hits if not _is_credential(context, path, hit)})):
            continue
        message = "redacted text came back" + (
            ", beside its redacted form" if path in undone.lines_by_path else ""
        )
        message += f" (in {count(len(lines), 'line')})" if lines[1:] else ""
        fix = "threadbook check --staged --fix" if undone.timeline.scope.staged else "threadbook check --fix"
        hint = f"`{fix}` redacts it again. To keep it: `{{waive}}`"
        about, severity = _returned_lines(context, path), returned_text_severity(context, undone.timeline)
        yield Finding(path, message, hint, about, lines[0], severity=severity)
    context.uncacheable_commits |= undone.evidence_commits


def returned_text_severity(context: RuleContext, timeline: Timeline) -> Severity:
    """Return the severity for redacted text that came back: an error, unless the config sets one."""
    configs = context.effective_configs(timeline.pending.effective_configs[0])
    return strictest(*(config.severity("history-redacted", "error") for config in configs))


def returned_text_id(context: RuleContext, path: str) -> str:
    """Return the id of the finding for redacted text that came back in this file."""
    return finding_id("history-redacted", path, _returned_lines(context, path))


def _returned_lines(context: RuleContext, path: str) -> bytes:
    """Return the lines that came back, in their redacted form."""
    assert context.append_only
    undone = context.append_only.undone_redactions
    hits = [hit for hit in undone.hits_by_path[path] if not _is_credential(context, path, hit)]
    numbers = {hit.line for hit in hits}
    marked = [line.marked for line in undone.lines_by_path.get(path, ()) if line.line in numbers]
    if not marked:
        text = canonical(context.book.snapshot.read(path))
        lines = replace_hits(text, undone.hits_by_path[path], lambda hit: hit.kind.encode()).split(b"\n")
        marked = [lines[number - 1] for number in numbers]
    return b"\n".join((b"\0back", *sorted(marked)))


def _is_credential(context: RuleContext, path: str, hit: Hit) -> bool:
    return any(key.start < hit.end and hit.start < key.end for key in context.scanner.in_file(path))


@rule("history-incomplete", "error", "steps", order=110, on_push="skip")
def history_incomplete(context: RuleContext) -> Iterator[Finding]:
    """There is no git repository or no trunk, or the clone lacks history that this check needs.

    Without history a rewritten file looks like a new one, so the check cannot pass. The other rules still
    check what is there.

    Git LFS files whose content the clone lacks cannot be scanned for secrets. Together they are one
    warning, with no path. It covers the versions that the checked changes bring and, in a plain check,
    the current ones.

    To fix it, run `git init` and commit, fetch the branch that `history.trunk` names, or run
    `git fetch --unshallow` or `git lfs fetch --all`. In CI, set `fetch-depth: 0` or `GIT_DEPTH: "0"`.
    """
    timeline = context.timeline
    configs: list[Config] = (
        context.effective_configs(timeline.pending.effective_configs[0]) if timeline else [context.config]
    )
    severity = strictest(*(config.severity("history-incomplete", "error") for config in configs))
    for about, message, hint in gaps_in(context):
        yield Finding(None, message, hint, about, severity=severity)
    if timeline and severity != "off" and (paths := unread_files(timeline)):
        names = abbreviated_list(paths)
        message = f"this clone lacks Git LFS content of {names}, so that was not scanned for secrets"
        hint = "Run `git lfs fetch --all`, in CI too. To go without that scan: `{waive}`"
        yield Finding(None, message, hint, "lfs", severity=severity, ceiling="warning")


def pending_conflicts(context: RuleContext) -> list[str]:
    """Return the append-only files whose uncommitted change holds conflict markers that git wrote."""
    steps = [context.timeline.pending] if context.timeline else []
    return [path for path, _, _ in written_markers(context, steps)]


def written_markers(context: RuleContext, steps: Sequence[Step]) -> Iterator[tuple[str, Step, int]]:
    """Yield `(path, step, line)` for each append-only file that still holds markers from one of `steps`."""
    if context.timeline is None:
        return
    snapshot, objects = context.book.snapshot, context.timeline.objects
    edits: dict[str, list[Step]] = {}
    for step in steps:
        for path, (old, new) in step.changes[0].items():
            if old and new and context.config.protects(path) and all(path in side for side in step.changes):
                edits.setdefault(path, []).append(step)
    for path, file_steps in edits.items():
        file = snapshot.stat(path)
        if not (file and file.mode == "file" and _has_marker(context, path)):
            continue
        current = b"".join(canonical_chunks(chunks_of(snapshot, path))) + b"\n"
        for step in file_steps:
            parents = [_canonical_text(objects, side[path].old) for side in step.changes]
            text = _canonical_text(objects, step.changes[0][path].new) if step.commit else current
            marker = _written_marker(text, parents)
            if marker and (start := (b"\n" + current).find(b"\n" + marker)) >= 0:
                yield path, step, current.count(b"\n", 0, start) + 1
                break


def _has_marker(context: RuleContext, path: str) -> bool:
    if is_binary(next(iter(chunks_of(context.book.snapshot, path)), b"")):
        return False
    lines = each_line(chunks_of(context.book.snapshot, path))
    return any(line.startswith((b"<<<<<<<", b">>>>>>>", b"|||||||")) for line in lines)


def _canonical_text(objects: Objects, file: File | None) -> bytes:
    if file is None or file.mode != "file":
        return b""
    return b"".join(canonical_chunks(objects.chunks(file.blob))).removesuffix(b"\n") + b"\n"


def _written_marker(text: bytes, parents: list[bytes]) -> bytes | None:
    """Return the first marker line that git wrote, as opposed to one that the author quoted.

    Git puts its opening marker before lines that are committed: the parent's `a b` becomes
    `a <<<<<<< b ======= c >>>>>>>`. A quoted conflict can only be added after all that is committed.
    """
    markers = list(_MARKER.finditer(text))
    if len(parents) > 1:  # a merge adds no text of its own, so any new marker is from git
        for marker in markers:
            if marker[0][:1] != b"=" and not any(marker[0] in parent for parent in parents):
                return marker[0]
    for opening, following in pairwise(markers):
        if opening[0][:1] != b"<":
            continue
        line_above = text[text.rfind(b"\n", 0, max(opening.start() - 1, 0)) + 1 : opening.start()]
        first_side = text[opening.end() : following.start()]
        if any(line_above + opening[0] + first_side in parent for parent in parents):
            continue
        if any(line_above + first_side in parent and not text.startswith(parent) for parent in parents):
            return opening[0]
    return None
