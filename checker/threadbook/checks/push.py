"""Checking the commits that a push would send. Neither the working tree nor the index is read."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from threadbook.base.cache import Cache
from threadbook.base.errors import ThreadbookError
from threadbook.book.config import load_config
from threadbook.book.contents import Book
from threadbook.book.file_cache import FileCache
from threadbook.checks.context import RuleContext
from threadbook.checks.engine import Report, audit, findings_of
from threadbook.checks.finding import Finding
from threadbook.checks.registry import all_rules
from threadbook.checks.rules.secret import (
    SECRET_RULES,
    as_file_finding,
    reported_values,
    tag_message_findings,
)
from threadbook.git import push as pushes
from threadbook.git.objects import Objects
from threadbook.git.push import AtCommit, Outgoing, RefUpdate
from threadbook.git.repository import Repository
from threadbook.git.snapshots import Revision
from threadbook.git.timeline import Scope, Timeline
from threadbook.scan.copies import SecretValues
from threadbook.scan.secrets import find_secrets


class PushReport(NamedTuple):
    """The findings that the push of one ref brings to one book."""

    ref: str
    root: str
    report: Report


class Tip(NamedTuple):
    """A commit that is to be pushed."""

    commit: str
    branch: str | None = None  # its name on the remote
    replaces: str | None = None  # the commit at which that branch is now


def audit_push(repository: Repository, remote: str, updates: Sequence[RefUpdate]) -> Iterator[PushReport]:
    """Check each ref that git lists for a pre-push hook, and yield the reports that have findings."""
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
                raise _pull_first_error(branch, "cannot be checked against them")
            fetched.add(update)
        known += [old] if old else []
        if commit:  # a deletion sends nothing, and a tag may name a blob
            tips[update] = Tip(commit, branch, old) if is_branch else Tip(commit)

    newest = pushes.independent(repository, [tip.commit for tip in tips.values()])
    checked = {tip.commit for tip in tips.values() if tip.branch}
    values_by_book = cache(partial(_values_by_book, repository, newest))  # only a tag needs them
    for update, tip in tips.items():
        yield from _audit_tag_message(repository, update, values_by_book)
        # An older commit is checked with its descendant, which may have fixed or waived its errors.
        is_covered = tip.commit not in newest or (not tip.branch and tip.commit in checked)
        if is_covered and not _is_forced(repository, tip):
            continue
        checked.add(tip.commit)
        for context, report in audit_tip(repository, tip, known):
            if update in fetched and any(map(_is_lost_by_push, report.findings)):
                raise _pull_first_error(tip.branch or "", "would drop their entries or sessions")
            if report.findings:
                yield PushReport(update.local_ref, context.config.root, report)


def audit_tip(repository: Repository, tip: Tip, known: Sequence[str]) -> Iterator[tuple[RuleContext, Report]]:
    """Yield, for each book, the errors that `tip` brings to a remote that has the commits `known`."""
    sent = pushes.outgoing(repository, [tip.commit], known)
    is_forced = _is_forced(repository, tip)
    if not (sent.commits or is_forced):
        return
    # This push is not to blame for an error from another remote, but a secret must not spread further.
    unpublished = pushes.outgoing(repository, [tip.commit], [*known, *pushes.remote_tips(repository)])
    unpublished = unpublished if unpublished.commits else Outgoing([], [tip.commit])
    holders = [tip.commit, *([tip.replaces] if tip.replaces else [])]
    with closing(Objects(AtCommit(repository, tip.commit, tip.branch))) as objects:
        for root in pushes.book_roots(repository, holders, sent.commits):
            touches_book = is_forced or pushes.touches(repository, root, sent.commits)
            if not (touches_book or _has_secret_in_message(objects, root, tip, sent)):
                continue
            timeline = _timeline_at(objects, root, tip, sent)
            context = RuleContext(timeline.book, timeline)
            report = audit(context)
            errors = [finding for finding in report.findings if finding.severity == "error"]
            secrets = _new_findings(
                timeline, [finding for finding in errors if finding.rule in SECRET_RULES], sent
            )
            others = _new_findings(
                timeline, [finding for finding in errors if finding.rule not in SECRET_RULES], unpublished
            )
            if not timeline.configs.at(tip.commit).is_book:  # it was moved, or taken out whole
                others = [finding for finding in others if is_forced and _is_lost_by_push(finding)]
            if not sent.boundary:  # a first push: a plain check does not fail on how commits were made
                others = [finding for finding in others if all_rules()[finding.rule].family != "commit"]
            others = [
                replace(finding, severity="warning")
                if all_rules()[finding.rule].on_push == "warn"
                else finding
                for finding in others
                if all_rules()[finding.rule].on_push != "skip"
            ]
            yield context, replace(report, findings=(*secrets, *others))


def _is_lost_by_push(finding: Finding) -> bool:
    """Whether the finding is about text that the push itself drops, and no commit."""
    return all_rules()[finding.rule].reports_loss and not finding.commit


def _has_secret_in_message(objects: Objects, root: str, tip: Tip, sent: Outgoing) -> bool:
    """Return whether a message holds a credential, or a copy of one that the book has or had."""
    objects.prefetch(sent.commits, small=True)
    if any(find_secrets(objects.read(commit).partition(b"\n\n")[2]) for commit in sent.commits):
        return True
    try:
        timeline = _timeline_at(objects, root, tip, sent)
        return bool(findings_of(RuleContext(timeline.book, timeline), ["secret-copied"]))
    except ThreadbookError:  # a broken book must not block a push that leaves it alone
        return False


def _is_forced(repository: Repository, tip: Tip) -> bool:
    return tip.replaces is not None and not pushes.is_ancestor(repository, tip.replaces, tip.commit)


def _timeline_at(objects: Objects, root: str, tip: Tip, sent: Outgoing) -> Timeline:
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
    book = Book(snapshot, config, FileCache(Cache(repository.common_dir), objects.unfetched))
    return Timeline(objects, book, scope)


def _new_findings(timeline: Timeline, findings: list[Finding], new: Outgoing) -> list[Finding]:
    """Return the findings that are not about an older commit, nor in the files that the remote has."""
    commits = set(new.commits)
    findings = [finding for finding in findings if finding.commit is None or finding.commit in commits]

    rules = {as_file_finding(finding).rule for finding in findings}
    rules = {name for name in rules if all_rules()[name].reads in ("files", "book")}
    paths = {finding.path or "" for finding in findings}
    existing_ids: set[str] = set()
    for book in filter(None, map(timeline.book_at, new.boundary if rules else ())):
        existing_ids |= {
            finding.id for finding in findings_of(RuleContext(book, timeline, only=paths), sorted(rules))
        }
    return [finding for finding in findings if as_file_finding(finding).id not in existing_ids]


def _audit_tag_message(
    repository: Repository, update: RefUpdate, values_by_book: Callable[[], Sequence[SecretValues]]
) -> Iterator[PushReport]:
    """Report a credential in the message of an annotated tag, if the push has a book."""
    if not update.local_id or repository.try_run("cat-file", "-t", update.local_id) != "tag":
        return
    message = repository.run("cat-file", "tag", update.local_id).partition(b"\n\n")[2]
    findings = tag_message_findings(update.local_ref.removeprefix("refs/tags/"), message, values_by_book())
    if findings and values_by_book():
        yield PushReport(update.local_ref, "", Report(findings, files=0, commits=0))


def _values_by_book(repository: Repository, commits: Sequence[str]) -> list[SecretValues]:
    """Return, for each book in each commit, the credentials that it has or had. A broken book has none."""
    found = []
    for commit in commits:
        with closing(Objects(AtCommit(repository, commit, None))) as objects:
            for root in pushes.book_roots(repository, [commit], []):
                try:
                    timeline = _timeline_at(objects, root, Tip(commit), Outgoing([], [commit]))
                    found.append(reported_values(RuleContext(timeline.book, timeline)))
                except ThreadbookError:
                    found.append(SecretValues())
    return found


def _pull_first_error(branch: str, harm: str) -> ThreadbookError:
    message = f"the remote has commits on {branch} that you lack, and this push {harm}"
    return ThreadbookError(message, "Run `git pull`, and push again.")
