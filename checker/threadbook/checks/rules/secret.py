"""Rules for credentials and personal data, in the book or in its history."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from threadbook.base.text import canonical_chunks, to_bytes
from threadbook.book.pending_files import is_outside_note
from threadbook.book.snapshot import chunks_of
from threadbook.checks.context import Subject
from threadbook.checks.finding import Finding
from threadbook.checks.quotes import Source
from threadbook.checks.registry import rule
from threadbook.git.timeline import Step, Timeline
from threadbook.scan.files import windows
from threadbook.scan.hits import Hit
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

SECRET_RULES = ("secret-found", "secret-in-history")

_KEEP_IT_HERE = (
    "No remote has it yet. Take it out of your commits, which keep all else: "
    "`threadbook redact --unpushed {id}`. If it is no real secret: `{waive}`"
)


@rule("secret-found", "error", "files")
def secret_found(subject: Subject) -> Iterator[Finding]:
    """A credential is in a file of the book that git does not ignore.

    A book is shared, pushed and read aloud to models, and its history keeps whatever is committed. Every
    file is scanned, whatever its name or encoding: transcripts, attachments, READMEs and dotfiles too.
    So is the text inside office documents, zip, tar and gzip files, and encoded mail.

    To mend it, run `threadbook redact`, which also works on append-only files, but not inside an attachment.
    If it was ever committed, revoke it too. For a false alarm, use `threadbook waive`, or detect-secrets'
    comment `pragma: allowlist secret` on that line, or its `.secrets.baseline`.
    """
    for path in subject.files():
        for hit in subject.scanner.not_allowed(path, subject.scanner.in_file(path)):
            is_text = not (hit.inside or subject.scanner.scan(path).binary)
            hint = _REDACT if is_text else _attachment_hint(subject, path, hit)
            line = None if hit.inside else hit.line
            quotes = subject.quote(path, line, hit.start)
            yield Finding(path, f"this looks like {_described(hit)}", hint, hit.digest, line, quotes=quotes)


def _described(hit: Hit) -> str:
    return f"{hit.label}, on line {hit.line} of {hit.inside}" if hit.inside else hit.label


def _attachment_hint(subject: Subject, path: str, hit: Hit) -> str:
    timeline = subject.timeline
    parents = [timeline.revision(commit) for commit in timeline.parents] if timeline else []
    committed = {old.digest for parent in parents for old in subject.scanner.in_file(path, parent)}
    return _REVOKE_IN_ATTACHMENT if hit.digest in committed else _EDIT_ATTACHMENT


@rule("secret-in-history", "error", "changes")
def secret_in_history(subject: Subject) -> Iterator[Finding]:
    """A credential is only in an earlier commit, or in a commit message.

    Deleting a key from a file does not take it out of git. It stays valid, and readable in every clone,
    until it is revoked.

    To mend it, revoke the key, and run `threadbook redact --rotated`, which records that as a waiver. A key
    in a message that is not committed yet only needs taking out.
    """
    timeline = subject.timeline
    if timeline is None:
        return
    if timeline.commits:
        yield from _in_old_files(subject, timeline)
    steps = [step for step in timeline.commits if step.changes[0]]
    timeline.objects.expect([step.commit or "" for step in steps], small=True)
    for step in (*steps, timeline.pending):
        # A step with no change at all may be the rewording of one that had some.
        touches = any(step.config.claims(path) for path in step.changes[0])
        if touches or (step.commit is None and _rewords_book_commit(timeline)):
            yield from _in_message(timeline, step)


def _rewords_book_commit(timeline: Timeline) -> bool:
    if (
        timeline.scope.message is None
        or not timeline.parents
        or not find_secrets(to_bytes(timeline.scope.message.text))
    ):
        return False
    staged = timeline.repository.names("diff-index", "--cached", "-z", "--name-only", timeline.parents[0])
    return not staged


def _in_message(timeline: Timeline, step: Step) -> Iterator[Finding]:
    message = timeline.message(step.commit)
    data = to_bytes(message.text) if message else b""
    for hit in find_secrets(data):
        if not hit.allowed:
            hint = _REVOKE if step.commit else "Take it out of the message, and commit again."
            quotes = Source(data).quote(hit.line, around=hit.start)
            yield Finding(
                None, f"the commit message holds {hit.label}", hint, hit.digest, None, step.commit, quotes
            )


def _ends_within_a_key(timeline: Timeline, blob: str, hits: list[Hit]) -> bool:
    """Then the `hits` of a longer version do not tell what this one holds."""
    keys = [hit for hit in hits if hit.kind == "private-key"]
    size = sum(map(len, canonical_chunks(timeline.objects.chunks(blob)))) if keys else 0
    return any(size in range(key.start, key.end) for key in keys)


def _in_old_files(subject: Subject, timeline: Timeline) -> Iterator[Finding]:
    scanner, objects = subject.scanner, timeline.objects
    # What is still in the book is secret-found's to report, or has been allowed there.
    scanner.trust(file.blob for path in subject.book.recalled if (file := subject.book.snapshot.stat(path)))
    paths = (*subject.book.files, *subject.changed_files(is_outside_note))
    present = {hit.digest for path in paths for hit in scanner.in_file(path)}
    reported = set()
    written = (
        objects.whole_of(file.blob)
        for step in timeline.commits
        for path, (_, file) in step.changes[0].items()
        if file and step.config.claims(path)
    )
    objects.expect([blob for blob in written if not scanner.has_seen(blob)])
    for step in timeline.commits:
        for path, (_, file) in step.changes[0].items():
            configs = (step.config, *subject.judges(step.judges[0]))
            # A whole audit leaves those notes out, so that adopting a project does not fail on its old docs.
            is_note = not timeline.is_whole and is_outside_note(step.config, path)
            is_claimed = any(config.claims(path) for config in configs)
            if file is None or file.mode != "file" or not (is_claimed or is_note):
                continue
            whole = scanner.in_blob(objects.whole_of(file.blob))
            if whole:
                subject.eventful.add(step.commit)
            # The lines of an inner file do not tell which version of the outer one brought it.
            if any(hit.inside for hit in whole) or _ends_within_a_key(timeline, file.blob, whole):
                whole = scanner.in_blob(file.blob)
            if all(hit.digest in present or (path, hit.digest) in reported for hit in whole):
                continue
            if objects.whole_of(file.blob) != file.blob:
                lines = sum(chunk.count(b"\n") for chunk in canonical_chunks(objects.chunks(file.blob)))
                whole = [hit for hit in whole if hit.inside or hit.line <= lines]
            source = Source(partial(objects.chunks, objects.whole_of(file.blob)))
            for hit in scanner.not_allowed(path, whole):
                if hit.digest not in present and (path, hit.digest) not in reported:
                    reported.add((path, hit.digest))
                    line = None if hit.inside else hit.line
                    quotes = source.quote(line, around=hit.start)
                    message = f"an earlier version of this file holds {_described(hit)}"
                    yield Finding(path, message, _REVOKE, hit.digest, line, step.commit, quotes)


def with_unpushed_hint(subject: Subject, finding: Finding) -> Finding:
    if finding.rule in SECRET_RULES and _is_only_in_unpushed_commits(subject, finding):
        return replace(finding, hint=_KEEP_IT_HERE)
    return finding


def _is_only_in_unpushed_commits(subject: Subject, finding: Finding) -> bool:
    timeline = subject.timeline
    if timeline is None or not timeline.unpushed.commits:
        return False

    def holds(commit: str) -> bool:
        hits = subject.scanner.in_file(finding.path, timeline.revision(commit)) if finding.path else []
        return any(hit.digest == finding.about for hit in hits)

    commits, pushed = timeline.unpushed
    is_committed = finding.commit in commits if finding.commit else any(map(holds, timeline.parents))
    return is_committed and not any(map(holds, pushed))


@rule("privacy-personal", "warning", "files")
def privacy_personal(subject: Subject) -> Iterator[Finding]:
    """Personal data is in the book: a card, a bank account or a national id; mail or phone outside people/.

    History keeps it for ever, and every session sends it to a model. Contact details belong in a person's
    own file, where they can be changed or taken out. The research domain makes this an error.

    To mend it, run `threadbook redact`. If it may be there, such as a public address, use
    `threadbook waive`.
    """
    snapshot = subject.book.snapshot
    people = [
        glob.fixed for kind in subject.config.kinds.values() if kind.is_a("person") for glob in kind.globs
    ]
    for path in subject.files():
        kind, file = subject.book.kinds.get(path), snapshot.stat(path)
        if kind is None or kind.is_a("config") or file is None or file.mode != "file":
            continue
        secrets = [secret for secret in subject.scanner.in_file(path) if not secret.inside]
        seen = set()
        for hit in _personal_in(chunks_of(snapshot, path)):
            contact = hit.kind in CONTACT_KINDS
            if hit.digest in seen or (contact and kind.is_a("person")):
                continue
            before = bisect_left(secrets, hit.end, key=lambda secret: secret.start)
            if before and secrets[before - 1].end > hit.start:
                continue  # the end of `user:password@host` reads like a mail address
            seen.add(hit.digest)
            move = f", and keep it in {people[0]} if it is needed" if contact and people else ""
            hint = f"Take it out with `threadbook redact {{id}}`{move}. If it may be here: `{{waive}}`"
            quotes = subject.quote(path, hit.line, hit.start)
            yield Finding(path, f"this looks like {hit.label}", hint, hit.digest, hit.line, quotes=quotes)


def _personal_in(chunks: Iterable[bytes]) -> Iterator[Hit]:
    for window in windows(chunks):
        if window.binary:
            return
        yield from window.own_hits(find_personal)
