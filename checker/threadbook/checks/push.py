"""Auditing the commits that a push would send. Neither the working tree nor the index is read."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from threadbook.base.cache import Cache
from threadbook.base.errors import ThreadbookError
from threadbook.book.config import load_config
from threadbook.book.contents import Book, Memory
from threadbook.checks.context import Subject
from threadbook.checks.engine import Report, audit, findings_of
from threadbook.checks.finding import Finding
from threadbook.checks.registry import all_rules
from threadbook.checks.rules.secret import SECRET_RULES
from threadbook.git import push as pushes
from threadbook.git.objects import Objects
from threadbook.git.push import AtCommit, Outgoing, RefUpdate
from threadbook.git.repository import Repository
from threadbook.git.snapshots import Revision
from threadbook.git.timeline import Scope, Timeline
from threadbook.scan.secrets import find_secrets

_LOSS_RULES = ("history-removed", "history-rewritten")


class Verdict(NamedTuple):
    """What one book has against one ref. The report has only what the push brings."""

    ref: str
    root: str
    report: Report


class Tip(NamedTuple):
    """A commit that is to be pushed."""

    commit: str
    branch: str | None = None  # its name on the remote
    replaces: str | None = None  # the commit at which that branch is now


def audit_push(repository: Repository, remote: str, updates: Sequence[RefUpdate]) -> Iterator[Verdict]:
    known = pushes.remote_tips(repository, remote)
    tips: dict[RefUpdate, Tip] = {}
    fetched = set()
    for update in updates:
        old = repository.commit_id(update.remote_id) if update.remote_id else None
        commit = repository.commit_id(update.local_id) if update.local_id else None
        branch = update.remote_ref.removeprefix("refs/heads/")
        is_branch = branch != update.remote_ref
        if commit and is_branch and update.remote_id and not old:
            # Git will reject this push unless it is forced, and a hook is not told which it is.
            if not (old := pushes.fetch_commit(repository, remote, update.remote_id)):
                raise _fetch_first(branch, "cannot be checked against them")
            fetched.add(update)
        known += [old] if old else []
        if commit:  # a deletion sends nothing, and a tag may name a blob
            tips[update] = Tip(commit, branch, old) if is_branch else Tip(commit)

    newest = pushes.independent(repository, [tip.commit for tip in tips.values()])
    judged = {tip.commit for tip in tips.values() if tip.branch}
    for update, tip in tips.items():
        yield from _audit_tag_message(repository, update, newest)
        # An older commit goes with the newer one that holds it, and that may have fixed or waived its faults.
        is_covered = tip.commit not in newest or (not tip.branch and tip.commit in judged)
        if is_covered and not _is_forced(repository, tip):
            continue
        judged.add(tip.commit)
        for subject, report in audit_tip(repository, tip, known):
            if update in fetched and any(it.rule in _LOSS_RULES and not it.commit for it in report.findings):
                raise _fetch_first(tip.branch or "", "would drop their entries or sessions")
            if report.findings:
                yield Verdict(update.local_ref, subject.config.root, report)


def audit_tip(repository: Repository, tip: Tip, known: Sequence[str]) -> Iterator[tuple[Subject, Report]]:
    """For each book, what `tip` brings to a remote that has the commits `known`."""
    sent = pushes.outgoing(repository, [tip.commit], known)
    is_forced = _is_forced(repository, tip)
    if not (sent.commits or is_forced):
        return
    # A fault that came from another remote is not this push's doing. A key must still not travel further.
    own = pushes.outgoing(repository, [tip.commit], [*known, *pushes.remote_tips(repository)])
    own = own if own.commits else Outgoing([], [tip.commit])
    holders = [tip.commit, *([tip.replaces] if tip.replaces else [])]
    with closing(Objects(AtCommit(repository, tip.commit, tip.branch))) as objects:
        for root in pushes.book_roots(repository, holders, sent.commits):
            touches_book = is_forced or pushes.touches(repository, root, sent.commits)
            if not (touches_book or _has_secret_in_message(objects, sent.commits)):
                continue
            subject = _open(objects, root, tip, sent)
            assert subject.timeline
            report = audit(subject)
            errors = [it for it in report.findings if it.severity == "error"]
            keys = _brought(subject, [it for it in errors if it.rule in SECRET_RULES], sent)
            others = _brought(subject, [it for it in errors if it.rule not in SECRET_RULES], own)
            if not subject.timeline.configs.at(tip.commit).is_book:  # it was moved, or taken out whole
                others = [it for it in others if is_forced and it.rule in _LOSS_RULES and not it.commit]
            if not sent.boundary:  # a first push: a plain check does not fail on how commits were made
                others = [it for it in others if all_rules()[it.rule].family != "commit"]
            others = [
                replace(it, severity="warning") if all_rules()[it.rule].on_push == "warn" else it
                for it in others
                if all_rules()[it.rule].on_push != "skip"
            ]
            yield subject, replace(report, findings=(*keys, *others))


def _has_secret_in_message(objects: Objects, commits: Sequence[str]) -> bool:
    objects.expect(commits, small=True)
    return any(find_secrets(objects.read(commit).partition(b"\n\n")[2]) for commit in commits)


def _is_forced(repository: Repository, tip: Tip) -> bool:
    return tip.replaces is not None and not pushes.is_ancestor(repository, tip.replaces, tip.commit)


def _open(objects: Objects, root: str, tip: Tip, sent: Outgoing) -> Subject:
    repository, snapshot = objects.repository, Revision(objects, tip.commit)
    try:
        config = load_config(snapshot, root)
    except ThreadbookError as error:
        message = f"in commit {tip.commit[:10]}, {error.message}"
        raise ThreadbookError(message, f"{error.hint} Commit that, and push again.") from None
    since = repository.commit_id(config.since) if config.since else None
    scope = Scope(
        base=None if tip.replaces else next(iter(sent.boundary), None),
        before=tip.replaces,
        branch_at=(tip.branch, tip.commit) if tip.branch else None,
        is_push=True,
        already_pushed=(*sent.boundary, *([since] if since else [])),
    )
    book = Book(snapshot, config, Memory(Cache(repository.common_dir), objects.unfetched))
    return Subject(book, Timeline(objects, book, scope))


def _brought(subject: Subject, findings: list[Finding], new: Outgoing) -> list[Finding]:
    """Those that are neither of an older commit, nor in the files from which the new commits start."""
    assert subject.timeline
    commits = set(new.commits)
    findings = [it for it in findings if it.commit is None or it.commit in commits]

    def in_files(finding: Finding) -> Finding:
        return replace(finding, rule="secret-found") if finding.rule in SECRET_RULES else finding

    rules = {in_files(it).rule for it in findings}
    rules = {name for name in rules if all_rules()[name].reads in ("files", "book")}
    paths = {it.path or "" for it in findings}
    there: set[str] = set()
    for book in filter(None, map(subject.timeline.book_at, new.boundary if rules else ())):
        there |= {it.id for it in findings_of(Subject(book, subject.timeline, only=paths), sorted(rules))}
    return [it for it in findings if in_files(it).id not in there]


def _audit_tag_message(repository: Repository, update: RefUpdate, tips: Sequence[str]) -> Iterator[Verdict]:
    """A key in the message of an annotated tag, if one of `tips` holds a book."""
    if not update.local_id or repository.ask("cat-file", "-t", update.local_id) != "tag":
        return
    message = repository.run("cat-file", "tag", update.local_id).partition(b"\n\n")[2]
    hits = [hit for hit in find_secrets(message) if not hit.allowed]
    name = update.local_ref.removeprefix("refs/tags/")
    hint = f"Write the message anew: `git tag -f -a {shlex.quote(name)} {shlex.quote(name + '^{}')}`"
    hint += ". If it is no real secret: `git push --no-verify`"
    findings = [
        Finding(None, f"the tag's message holds {hit.label}", hint, hit.digest, rule="secret-in-history")
        for hit in hits
    ]
    if findings and pushes.book_roots(repository, tips, []):
        errors = tuple(replace(it, severity="error") for it in findings)
        yield Verdict(update.local_ref, "", Report(errors, files=0, commits=0))


def _fetch_first(branch: str, harm: str) -> ThreadbookError:
    message = f"the remote has commits on {branch} that you lack, and this push {harm}"
    return ThreadbookError(message, "Run `git pull`, and push again.")
