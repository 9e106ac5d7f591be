"""Rules for credentials and personal data, in the book or in its history."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from threadbook.base.text import canonical_chunks, to_bytes, to_text
from threadbook.base.wording import shell_quote
from threadbook.book.clean_windows import cached_hits
from threadbook.book.file_cache import FileCache
from threadbook.book.pending_files import is_outside_note
from threadbook.book.snapshot import chunks_of
from threadbook.book.waivers import files_waived_for, load_waivers
from threadbook.checks.context import RuleContext
from threadbook.checks.finding import Finding
from threadbook.checks.quotes import QuotableFile
from threadbook.checks.registry import rule
from threadbook.git.removed_secrets import versions_with_secrets
from threadbook.git.timeline import Step, Timeline
from threadbook.scan.copies import SecretValues, with_copies
from threadbook.scan.files import windows
from threadbook.scan.hits import Hit
from threadbook.scan.mask import replace_hits
from threadbook.scan.privacy import CONTACT_KINDS, find_personal
from threadbook.scan.secrets import find_secrets

_REVOKE = "Whoever has a clone has it. Revoke it, then record that: `threadbook redact --rotated {id}`"
_REDACT = "Take it out with `threadbook redact {id}`. If it is no real secret: `{waive}`"
_EDIT_ATTACHMENT = (
    "`redact` cannot rewrite this. Take it out with the program that made the file, or move the file out of "
    "the book, and `git add` that change if the file is staged. If it is no real secret: `{waive}`"
)
_REVOKE_IN_ATTACHMENT = (
    "It is committed, so whoever has a clone has it, and `redact` cannot rewrite this. Revoke it. "
    "Then, or if it is no real secret: `{waive}`"
)

_NAME_OF = "the name of "
_REVOKE_IN_NAME = (
    "History keeps the name, so rename the file, and revoke the credential or rewrite that commit. "
    "Once it is revoked, or if it is no real secret: `{waive}`"
)

SECRET_RULES = ("secret-found", "secret-in-history")

_UNPUSHED = (
    "The commit that added it is not pushed yet. Take it out of your commits, which keep everything else: "
    "`threadbook redact --unpushed {id}`. If it is no real secret: `{waive}`"
)


class _RemovedSecret(NamedTuple):
    path: str
    hit: Hit
    commit: str | None  # the first that held it
    blob: str  # a version of the file from which it can be quoted


def _with_unpushed_hint(context: RuleContext, finding: Finding) -> Finding:
    """Name `redact --unpushed` in the hint, if only commits that no remote has hold the credential."""
    timeline = context.timeline
    if timeline is None or is_in_name(finding) or not timeline.unpushed.commits:
        return finding

    def holds(commit: str) -> bool:
        hits = context.scanner.in_file(finding.path, timeline.revision(commit)) if finding.path else []
        return any(hit.digest == finding.about for hit in hits)

    unpushed, remote_tips = timeline.unpushed
    is_committed = finding.commit in unpushed if finding.commit else any(map(holds, timeline.parents))
    return replace(finding, hint=_UNPUSHED) if is_committed and not any(map(holds, remote_tips)) else finding


def is_in_name(finding: Finding) -> bool:
    """Return whether a finding is about a credential in the name of a file, which `redact` cannot change."""
    return finding.path is None and finding.message.startswith(_NAME_OF)


def as_file_finding(finding: Finding) -> Finding:
    """Return a finding about a credential as if that were in the current file. Others are unchanged."""
    return replace(finding, rule="secret-found") if finding.rule in SECRET_RULES else finding


def tag_message_findings(name: str, message: bytes, known: Iterable[SecretValues]) -> tuple[Finding, ...]:
    """Return an error for each credential, or copy of a `known` one, in the message of the tag `name`."""
    hint = f"Write the message anew: `git tag -f -a {shell_quote(name)} {shell_quote(name + '^{}')}`"
    hint += ". If it is no real secret: `git push --no-verify`"
    error = partial(Finding, None, rule="secret-in-history", severity="error")
    hits = (hit for hit in with_copies(message, find_secrets(message), *known) if not hit.allowed)
    return tuple(error(f"the tag's message holds {hit.label}", hint, hit.digest) for hit in hits)


def hits_in_history(context: RuleContext, finding: Finding) -> list[Hit]:
    """Return the credential behind a finding of secret-in-history, which holds only its digest."""
    timeline = context.timeline
    assert timeline
    if finding.path and finding.commit:
        hits = context.scanner.in_file(finding.path, timeline.revision(finding.commit))
    else:
        message = timeline.message(finding.commit)
        hits = find_secrets(to_bytes(message.text)) if message else []
    return [hit for hit in hits if hit.digest == finding.about]


@rule(
    "secret-found",
    "error",
    "files",
    order=140,
    checks_earlier_versions=True,
    checks_outside_notes=True,
    false_alarm_rule="secret-found",
    refine_hint=_with_unpushed_hint,
)
def secret_found(context: RuleContext) -> Iterator[Finding]:
    """A file of the book that git does not ignore holds a credential.

    A book is pushed, shared and sent to models, and its history keeps whatever is committed.

    A credential is a key or token in a provider's known format, a private key, or a password in an
    assignment, a URL, a sentence, a table or under a heading. There is one finding for each file and
    credential, whatever the file's encoding. JSON escapes are decoded first. Office documents, zip, tar
    and gzip files and encoded mail are opened (recommended for other checkers, which may also know more
    formats). If the book is the whole repository, documents outside its folders are scanned too.

    To fix it, run `threadbook redact`, and revoke the credential if it was ever committed. For a false
    alarm, use `threadbook waive`, or detect-secrets' `pragma: allowlist secret` comment or
    `.secrets.baseline`.
    """
    for path in context.files():
        for hit in context.scanner.not_allowed(path, context.scanner.in_file(path)):
            is_text = not (hit.inside or context.scanner.scan(path).binary)
            hint = _REDACT if is_text else _attachment_hint(context, path, hit)
            line = None if hit.inside else hit.line
            quotes = context.quote(path, line, hit.start)
            yield Finding(path, f"this looks like {_described(hit)}", hint, hit.digest, line, quotes=quotes)


def _described(hit: Hit) -> str:
    return f"{hit.label}, on line {hit.line} of {hit.inside}" if hit.inside else hit.label


def _attachment_hint(context: RuleContext, path: str, hit: Hit) -> str:
    timeline = context.timeline
    parents = [timeline.revision(commit) for commit in timeline.parents] if timeline else []
    committed = {old.digest for parent in parents for old in context.scanner.in_file(path, parent)}
    return _REVOKE_IN_ATTACHMENT if hit.digest in committed else _EDIT_ATTACHMENT


@rule(
    "secret-in-history",
    "error",
    "changes",
    order=150,
    checks_earlier_versions=True,
    false_alarm_rule="secret-found",
    secrets_of=hits_in_history,
    refine_hint=_with_unpushed_hint,
)
def secret_in_history(context: RuleContext) -> Iterator[Finding]:
    """A credential is in an earlier commit only, in a commit message, or in the name of a file.

    Deleting a key from a file does not take it out of git. Every clone can read it until it is revoked.

    There is one finding for each file that held it, with the first such commit. Messages count if their
    commit changes the book, or if it is being pushed. A finding in a message or a name has no path.

    To fix it, revoke the key and run `threadbook redact --rotated`, which records that as a waiver. If
    the message or the name is not committed yet, take the key out of it.
    """
    timeline = context.timeline
    if timeline is None:
        return
    for path, hit, commit, blob in context.shared(_removed_secrets):
        line = None if hit.inside else hit.line
        quotes = QuotableFile(partial(timeline.objects.chunks, blob)).quote(line, around=hit.start)
        message = f"an earlier version of this file holds {_described(hit)}"
        yield Finding(path, message, _REVOKE, hit.digest, line, commit, quotes)
    is_push = timeline.scope.is_push
    steps = [step for step in timeline.commits if is_push or step.changes[0]]
    timeline.objects.prefetch([step.commit or "" for step in steps], small=True)
    for step in (*steps, timeline.pending):
        yield from _if_message_counts(timeline, step, _in_message(timeline, step))
    yield from _in_new_names([*timeline.commits, timeline.pending], find_secrets)


def _if_message_counts(timeline: Timeline, step: Step, findings: Iterable[Finding]) -> list[Finding]:
    """Return the findings in a commit's message, if it changes the book, is being pushed or is reworded.

    The commit hook skips a commit of code without reading its message, so that waits for the push.
    """
    if timeline.scope.is_push or any(step.config.claims(path) for path in step.changes[0]):
        return list(findings)
    if step.commit or not timeline.parents or not (found := list(findings)):
        return []
    staged = timeline.repository.names("diff-index", "--cached", "-z", "--name-only", timeline.parents[0])
    return [] if staged else found  # with nothing staged, the last commit is being reworded


@rule("secret-copied", "error", "changes", order=155, checks_earlier_versions=True)
def secret_copied(context: RuleContext) -> Iterator[Finding]:
    """A file holds a bare copy of a credential that was found in another file, or in history.

    A password is recognised by its label. Without this rule, removing the label would hide every copy.

    There is one finding for each file and credential, as long as that credential is reported itself. Under
    `--staged`, or with a base, only the changed files are searched. The hooks search the same commit messages
    as `secret-in-history` does. The names of new files are searched too: in a plain check, only those that
    are not committed yet.

    To fix it, run `threadbook redact`, which removes all copies. If the credential is a false alarm, waive
    its own finding, and these go too.
    """
    values = reported_values(context)
    timeline, snapshot = context.timeline, context.book.snapshot
    paths = context.book.files if values else []
    if paths and timeline and not timeline.covers_all_history:
        changed = {path for step in (*timeline.commits, timeline.pending) for path in step.changes[0]}
        paths = [path for path in paths if path in changed]
    if values and timeline and (timeline.scope.staged or timeline.scope.is_push):
        for step in (*timeline.commits, timeline.pending):
            yield from _if_message_counts(timeline, step, _copies_in_message(timeline, step, values))
    if values and timeline:
        steps = [] if timeline.covers_all_history else timeline.commits
        yield from _in_new_names([*steps, timeline.pending], values.find)
    hint = "Take it out with `threadbook redact`. If it is no real secret, waive the finding of the original."
    for path in paths:
        file = snapshot.stat(path)
        if file is None or file.mode != "file":
            continue
        seen = {hit.digest for hit in context.scanner.in_file(path)}
        for hit in _hits_in_text(chunks_of(snapshot, path), values.find):
            if not hit.allowed and hit.digest not in seen:
                seen.add(hit.digest)
                quotes = context.quote(path, hit.line, hit.start)
                yield Finding(path, f"this is {hit.label}", hint, hit.digest, hit.line, quotes=quotes)


def _copies_in_message(timeline: Timeline, step: Step, values: SecretValues) -> Iterator[Finding]:
    """Report a message that is about to be committed or pushed, since that can still be reworded."""
    message = timeline.message(step.commit)
    data = to_bytes(message.text) if message else b""
    copies = {hit.digest: hit for hit in values.find(data) if not hit.allowed}
    labelled = {hit.digest for hit in find_secrets(data)}  # `secret-in-history` reports those
    for hit in (hit for digest, hit in copies.items() if digest not in labelled):
        hint = "Reword the commit." if step.commit else "Take it out of the message, and commit again."
        yield Finding(None, f"the commit message holds {hit.label}", hint, hit.digest, None, step.commit)


def _in_new_names(steps: Iterable[Step], find: Callable[[bytes], list[Hit]]) -> Iterator[Finding]:
    """Report what `find` finds in the names of the files that the steps add. All are searched at once.

    The findings have no path, since a waiver would repeat it.
    """
    added = [
        (path.replace("\n", " "), step.commit)
        for step in steps
        for path, (_, new) in step.changes[0].items()
        if new and all(path in changes and not changes[path].old for changes in step.changes)
        if step.config.claims(path)
    ]
    data = to_bytes("\n\n".join(path for path, _ in added))
    hits = [hit for hit in find(data) if not hit.allowed]
    names = to_text(replace_hits(data, hits, lambda hit: f"[{hit.kind}]".encode())).split("\n\n")
    for hit in hits:
        name, commit = names[hit.line // 2], added[hit.line // 2][1]
        hint = _REVOKE_IN_NAME if commit else "Rename the file."
        yield Finding(None, f"{_NAME_OF}{name} holds {hit.label}", hint, hit.digest, None, commit)


def reported_values(context: RuleContext) -> SecretValues:
    """Return the credentials in the book, and in the checked commits, that nobody has waived or allowed."""
    book, scanner = context.book, context.scanner
    if book.config.severity("secret-found", "error") != "error":
        return SecretValues()
    found = [
        (path, hit)
        for path in book.uncached_files
        for hit in scanner.not_allowed(path, scanner.in_file(path))
    ]
    found += [(old.path, old.hit) for old in context.shared(_removed_secrets)]
    found += _redacted_secrets(context)
    waivers = load_waivers(book.snapshot, book.config.root) if found else {}
    return SecretValues(
        hit
        for path, hit in found
        if not any(files_waived_for(waivers, rule_id, path, hit.digest) for rule_id in SECRET_RULES)
    )


def _redacted_secrets(context: RuleContext) -> list[tuple[str, Hit]]:
    """Return the passwords that were redacted in commits that this check skips, as `--staged` does."""
    timeline, scanner, since = context.timeline, context.scanner, context.config.since
    if timeline is None or timeline.covers_all_history:
        return []
    versions = versions_with_secrets(timeline.objects, context.book)
    present = {
        hit.digest for path in context.book.uncached_files if versions for hit in scanner.in_file(path)
    }
    return [
        (path, hit)
        for path, blob, commit, _ in versions
        # What was written before `history.since` has no finding that could be waived.
        if not since or timeline.repository.try_run("rev-list", "-1", commit, f"^{since}", "--", path)
        for hit in scanner.not_allowed(path, scanner.in_blob(timeline.objects, blob))
        if hit.digest not in present
    ]


def _in_message(timeline: Timeline, step: Step) -> Iterator[Finding]:
    message = timeline.message(step.commit)
    data = to_bytes(message.text) if message else b""
    for hit in find_secrets(data):
        if not hit.allowed:
            hint = _REVOKE if step.commit else "Take it out of the message, and commit again."
            quotes = QuotableFile(data).quote(hit.line, around=hit.start)
            yield Finding(
                None, f"the commit message holds {hit.label}", hint, hit.digest, None, step.commit, quotes
            )


def _ends_within_a_key(timeline: Timeline, blob: str, hits: list[Hit]) -> bool:
    """Return whether this version of a log stops inside a private key that a longer version holds."""
    keys = [hit for hit in hits if hit.kind == "private-key"]
    size = sum(map(len, canonical_chunks(timeline.objects.chunks(blob)))) if keys else 0
    return any(size in range(key.start, key.end) for key in keys)


def _removed_secrets(context: RuleContext) -> list[_RemovedSecret]:
    """Return each credential that a checked commit holds and the book no longer does, once for each file.

    A log has a version for each session, each a prefix of the next. Only the longest is scanned, and a hit
    belongs to a shorter version if that has its line.
    """
    timeline = context.timeline
    if not (timeline and timeline.commits):
        return []
    scanner, objects = context.scanner, timeline.objects
    scanner.trust_cached()
    paths = (*context.book.uncached_files, *context.changed_files(is_outside_note))
    present = {hit.digest for path in paths for hit in scanner.in_file(path)}
    reported: dict[tuple[str, str], _RemovedSecret] = {}
    objects.prefetch([blob for blob in scanner.written_blobs() if not scanner.has_seen(blob)])
    for step in timeline.commits:
        configs = (step.config, *context.effective_configs(step.effective_configs[0]))
        for path, (_, file) in step.changes[0].items():
            # A check of all history skips outside notes, so that a project's old docs do not block adoption.
            is_note = not timeline.covers_all_history and is_outside_note(step.config, path)
            is_in_book = any(config.claims(path) for config in configs)
            if file is None or file.mode != "file" or not (is_in_book or is_note):
                continue
            longest = objects.longest_version(file.blob)
            hits = scanner.in_blob(objects, longest)
            if hits:
                context.uncacheable_commits.add(step.commit)
            # The lines of an inner file do not tell which version of the outer one added it.
            if any(hit.inside for hit in hits) or _ends_within_a_key(timeline, file.blob, hits):
                hits = scanner.in_blob(objects, file.blob)
            if all(hit.digest in present or (path, hit.digest) in reported for hit in hits):
                continue
            if longest != file.blob:
                lines = sum(chunk.count(b"\n") for chunk in canonical_chunks(objects.chunks(file.blob)))
                hits = [hit for hit in hits if hit.inside or hit.line <= lines]
            for hit in scanner.not_allowed(path, hits):
                if hit.digest not in present and (path, hit.digest) not in reported:
                    reported[path, hit.digest] = _RemovedSecret(path, hit, step.commit, longest)
    return list(reported.values())


@rule(
    "privacy-personal",
    "warning",
    "files",
    order=160,
    checks_earlier_versions=True,
    false_alarm_rule="privacy-personal",
)
def privacy_personal(context: RuleContext) -> Iterator[Finding]:
    """The book holds personal data, such as a card number, a national id or a phone number.

    History keeps it permanently, and sessions send it to a model. Contact details belong in a person's
    own file, where they can be removed.

    Card numbers and IBANs with a valid checksum, and national ids, are reported in any text file but the
    config. Email addresses and phone numbers are reported outside people's files.

    To fix it, run `threadbook redact`. If the data is public, use `threadbook waive`.
    """
    snapshot = context.book.snapshot
    people = [
        glob.fixed for kind in context.config.kinds.values() if kind.is_a("person") for glob in kind.globs
    ]
    for path in context.files():
        kind, file = context.book.kinds.get(path), snapshot.stat(path)
        if kind is None or kind.is_a("config") or file is None or file.mode != "file":
            continue
        secrets = [secret for secret in context.scanner.in_file(path) if not secret.inside]
        seen = set()
        for hit in _hits_in_text(chunks_of(snapshot, path), find_personal, context.book.file_cache):
            contact = hit.kind in CONTACT_KINDS
            if hit.digest in seen or (contact and kind.is_a("person")):
                continue
            before = bisect_left(secrets, hit.end, key=lambda secret: secret.start)
            if before and secrets[before - 1].end > hit.start:
                continue  # the end of `user:password@host` reads like a mail address
            seen.add(hit.digest)
            move = f", and keep it in {people[0]} if it is needed" if contact and people else ""
            hint = f"Take it out with `threadbook redact {{id}}`{move}. If it may be here: `{{waive}}`"
            quotes = context.quote(path, hit.line, hit.start)
            yield Finding(path, f"this looks like {hit.label}", hint, hit.digest, hit.line, quotes=quotes)


def _hits_in_text(
    chunks: Iterable[bytes], find: Callable[[bytes], list[Hit]], cache: FileCache | None = None
) -> Iterator[Hit]:
    """Yield what `find` finds in a file of any size, and nothing for a binary file."""
    for window in windows(chunks):
        if window.binary:
            return
        yield from cached_hits(cache, window, find)
