"""Runs the rules on a book, applies waivers, and decides how severe each finding is. Writes nothing."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from threadbook.base import progress
from threadbook.base.wording import shell_quote
from threadbook.book.config import SEVERITIES
from threadbook.book.contents import Book
from threadbook.book.snapshot import MixedSnapshot
from threadbook.book.versions import current_versions, is_earlier_version, is_revisable
from threadbook.book.waivers import Waivers, files_waived_for, finding_id, load_waivers
from threadbook.checks.bootstrap import downgrade_adopted, without_repeats
from threadbook.checks.commit_cache import skipping_passed_commits
from threadbook.checks.context import RuleContext
from threadbook.checks.finding import Finding
from threadbook.checks.per_file import raw_findings, share_files, workers_for
from threadbook.checks.registry import Rule, all_rules
from threadbook.checks.secret_scan import read_baselines
from threadbook.git.history import is_partial_clone
from threadbook.git.repository import GitError
from threadbook.git.timeline import Scope, Timeline
from threadbook.git.workspace import Workspace
from threadbook.ledger.chains import Chains
from threadbook.scan.mask import known_secrets, mask

REPORT_FORMAT = 1

_PROTECTED_HINT = (
    "This text is protected and stays as it is. You can append a correction. To end this warning: `{waive}`"
)
_REVISABLE_HINT = "You can edit this published text: `threadbook save` keeps the earlier version."


@dataclass(frozen=True)
class Report:
    """The result of a check. It is true if the check passed."""

    findings: tuple[Finding, ...]
    files: int
    commits: int
    waived: tuple[Finding, ...] = field(default=(), repr=False)
    strict: bool = False  # warnings fail the check too
    printed: str = field(default="", repr=False, compare=False)  # set by `threadbook.check`, for `str()`

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "error")

    @property
    def warnings(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "warning")

    @property
    def ok(self) -> bool:
        """Whether the command would exit 0."""
        return not (self.findings if self.strict else self.errors)

    def as_json(self) -> dict[str, Any]:
        """Return what `threadbook check --format json` prints."""
        return {
            "format": REPORT_FORMAT,
            "findings": [finding.as_json() for finding in self.findings],
            "summary": {
                "errors": len(self.errors),
                "warnings": len(self.warnings),
                "files": self.files,
                "commits": self.commits,
            },
        }

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self.printed or "\n".join(map(str, self.findings))


def open_context(workspace: Workspace, scope: Scope, book: Book | None = None) -> RuleContext:
    """Return the context for a check. Pass `book` to check a proposed edit in place of the real files."""
    book = book or (workspace.staged_book() if scope.staged else workspace.working_book())
    return RuleContext(book, Timeline(workspace.objects, book, scope) if workspace.objects else None)


@progress.step("Checking the book")
def audit(context: RuleContext) -> Report:
    """Run every rule and return the report."""
    try:
        return _audit(context)
    except GitError:
        timeline = context.timeline
        if not timeline or timeline.scope.staged or timeline.scope.is_push:
            raise
        if not is_partial_clone(timeline.repository):
            raise
    # Nothing is fetched. The files can still be checked, and `history-incomplete` says what was not.
    scope = Scope(base=timeline.repository.head, lacks_objects=True)
    return _audit(RuleContext(context.book, Timeline(timeline.objects, context.book, scope)))


def _audit(context: RuleContext) -> Report:
    # Broken settings stop the check, even if no finding would need them.
    waivers = load_waivers(context.book.snapshot, context.config.root)
    read_baselines(context.book.snapshot, context.config.root)
    of_history = [rule for rule in all_rules().values() if rule.reads == "steps"]
    others = [rule for rule in all_rules().values() if rule.reads != "steps"]
    with workers_for(context) as workers, skipping_passed_commits(context):
        findings = _run(context, of_history)
        if workers:
            context.scanner.scan_old_versions()
            share_files(context, workers)
        findings = _downgraded(context, findings + _run(context, others))
    return _report(context, _downgrade_preexisting(context, findings, waivers), waivers)


@progress.step("Checking the changes")
def check_edit(
    after: RuleContext,
    before: Book | None = None,
    *,
    rules: Collection[str] | None = None,
    skip: Collection[str] = (),
    paths: Collection[str] | None = None,
) -> Report:
    """Report the findings that an edit would add. `after` holds the book as the edit would leave it.

    What the book `before` already has, at the same severity, is left out. So, with a staged scope, is what
    HEAD has in files that the commit does not touch; what remains is what the commit hook would report.

    `rules` and `skip` choose rules by id or by family. With `paths`, only findings in those files count.
    """

    def is_named(rule: Rule, names: Collection[str]) -> bool:
        return rule.id in names or rule.family in names

    chosen = [
        rule
        for rule in all_rules().values()
        if (rules is None or is_named(rule, rules)) and not is_named(rule, skip)
    ]
    waivers = load_waivers(after.book.snapshot, after.config.root)
    findings = _downgraded(after, _run(after, chosen))
    report = _report(after, _downgrade_preexisting(after, findings, waivers), waivers)
    added = [
        finding
        for finding in report.findings
        if not finding.preexisting and (paths is None or finding.path in paths)
    ]
    if before and added:
        earlier = after.with_book(before)
        old = _downgraded(earlier, _run(earlier, _rules_of(added)))
        known = {(finding.id, finding.severity) for finding in old}
        added = [finding for finding in added if (finding.id, finding.severity) not in known]
    return replace(report, findings=tuple(added))


def findings_of(context: RuleContext, rule_ids: Iterable[str]) -> list[Finding]:
    """Return the unwaived findings of some rules. They are not downgraded, and not masked for printing."""
    waivers = load_waivers(context.book.snapshot, context.config.root)
    findings = _run(context, [all_rules()[rule_id] for rule_id in rule_ids])
    waived = _waived_ids(context, findings, waivers)
    return [finding for finding in findings if finding.id not in waived]


def _rule_of(finding: Finding) -> Rule:
    return all_rules()[finding.rule]


def _rules_of(findings: Iterable[Finding]) -> list[Rule]:
    return [all_rules()[rule_id] for rule_id in dict.fromkeys(finding.rule for finding in findings)]


# Running the rules


def _run(context: RuleContext, rules: Collection[Rule]) -> list[Finding]:
    """Return each finding once, with its rule and its severity filled in."""
    by_id: dict[object, Finding] = {}
    for rule in progress.counted("Running rules", rules):
        configured = rule.severity(context.config)
        if configured == "off" and rule.reads != "steps":
            continue
        # Nobody edits the kept copy of a revised text, and its links were written for another folder.
        skips_earlier_versions = not (rule.checks_earlier_versions or rule.reads == "steps")
        for finding in raw_findings(context, rule):
            if skips_earlier_versions and is_earlier_version(context.config, finding.path or ""):
                continue
            context.uncacheable_commits.add(finding.commit)
            severity = min(finding.severity or configured, finding.ceiling, key=SEVERITIES.index)
            if severity != "off":
                finding = replace(finding, rule=rule.id, severity=severity)
                place = (finding.path, finding.line) if rule.reports_each_line else None
                by_id.setdefault((finding.id, place), finding)
    return list(by_id.values())


# Errors that must not block


def _downgraded(context: RuleContext, findings: list[Finding]) -> list[Finding]:
    """Turn errors into warnings where the text is protected, or is the project's from before the book."""
    findings = without_repeats(context, _downgrade_protected(context, findings))
    return downgrade_adopted(context, findings, _ids_in)


def _downgrade_protected(context: RuleContext, findings: list[Finding]) -> list[Finding]:
    """Turn errors into warnings if only an edit of protected text could fix them.

    A broken link in a committed entry is a warning. One in a paragraph that is being appended to the same
    entry stays an error, since that paragraph can still be edited.
    """
    timeline, snapshot = context.timeline, context.book.snapshot
    candidates = [
        finding
        for finding in findings
        if _rule_of(finding).needs_edit and finding.needs_edit and context.config.protects(finding.path or "")
    ]
    if not (candidates and timeline and timeline.protected and context.append_only):
        return findings
    commits = [timeline.protected] if timeline.trunk else timeline.parents
    protected: set[str] = set()
    for revision in map(timeline.revision, commits):
        files = {
            revision.stat(path)
            for path in revision.paths(context.config.reaches)
            if context.config.protects(path)
        }
        protected |= {finding.id for finding in candidates if snapshot.stat(finding.path or "") in files}
        # For a file that has changed, check its protected version among today's other files, since a link's
        # target may have been deleted only now.
        rest = [finding for finding in candidates if finding.id not in protected]
        without_additions = MixedSnapshot(snapshot, revision, {finding.path or "" for finding in rest})
        protected |= _ids_in(context, context.book.at(without_additions), rest)
    for finding in candidates:
        is_open = finding.id not in protected and finding.severity == "error"
        if is_open and context.append_only.restores_file(None, finding.path or ""):
            protected.add(finding.id)  # lost text that is being restored cannot be edited either
    return [_as_protected(context, finding) if finding.id in protected else finding for finding in findings]


def _as_protected(context: RuleContext, finding: Finding) -> Finding:
    hint = _PROTECTED_HINT
    if is_revisable(context.config, finding.path or ""):
        hint = f"{finding.hint} {_REVISABLE_HINT}"
    return replace(finding, severity="warning", hint=hint)


def _downgrade_preexisting(context: RuleContext, findings: list[Finding], waivers: Waivers) -> list[Finding]:
    """Under `--staged`, make a finding a warning if a parent has it and the commit leaves its file alone."""
    timeline = context.timeline
    if not (timeline and timeline.scope.staged):
        return findings
    preexisting: set[str] = set()
    waived = _waived_ids(context, findings, waivers)  # they are not worth checking the parent for
    for parent, changes in zip(timeline.parents, timeline.pending.changes, strict=False):
        untouched = [
            finding
            for finding in findings
            if _rule_of(finding).reads in ("files", "book") and finding.path not in changes
            if finding.id not in waived
        ]
        if untouched:
            config = timeline.configs.at(parent).config or context.config
            parent_book = Book(timeline.revision(parent), config, context.book.file_cache)
            preexisting |= _ids_in(context, parent_book, untouched) & {finding.id for finding in untouched}
    return [
        replace(finding, severity="warning", preexisting=True) if finding.id in preexisting else finding
        for finding in findings
    ]


def _ids_in(context: RuleContext, book: Book, findings: list[Finding]) -> set[str]:
    """Run the rules of these findings on their files in another version of the book, and return the ids."""
    other = RuleContext(book, context.timeline, only={finding.path or "" for finding in findings})
    return {
        replace(finding, rule=rule.id).id
        for rule in _rules_of(findings)
        for finding in raw_findings(other, rule)
    }


# Waivers


def _waived_ids(context: RuleContext, findings: list[Finding], waivers: Waivers) -> set[str]:
    named = {finding.id for finding in findings if not _rule_of(finding).mandatory} & waivers.keys()
    return named | _false_alarm_ids(context, findings, waivers)


def _false_alarm_ids(context: RuleContext, findings: list[Finding], waivers: Waivers) -> set[str]:
    """Return the ids of the findings about a value that a waiver calls a false alarm.

    Such a waiver follows its value into history, into another version of the same text, and into the file
    that the value moved to. While the waived file still holds the value, a copy in an unrelated file is a
    finding of its own.
    """
    about_values = [
        (finding, rule_id)
        for finding in findings
        if waivers and (rule_id := _rule_of(finding).false_alarm_rule)
    ]
    present = {finding.id for finding, _ in about_values}

    @cache
    def revisions() -> tuple[Chains, dict[str, str]]:
        return Chains(context.links), current_versions(context.book)

    def versions_of(path: str) -> set[str]:
        chains, current = revisions()
        return set(chains.ancestors(current.get(path, path)))

    def covers(waived_path: str, finding: Finding, rule_id: str) -> bool:
        if waived_path == finding.path or finding_id(rule_id, waived_path, finding.about) not in present:
            return True
        return not versions_of(waived_path).isdisjoint(versions_of(finding.path or ""))

    waived = set()
    for finding, rule_id in about_values:
        paths = files_waived_for(waivers, rule_id, finding.path, finding.about)
        if any(covers(path, finding, rule_id) for path in paths):
            waived.add(finding.id)
    return waived


# The report


def _report(context: RuleContext, findings: list[Finding], waivers: Waivers) -> Report:
    waived = _waived_ids(context, findings, waivers)
    _learn_secrets(context, findings, waivers)
    position = {rule_id: index for index, rule_id in enumerate(all_rules())}

    def sort_key(finding: Finding) -> tuple[bool, int, str, int]:
        return finding.severity != "error", position[finding.rule], finding.path or "", finding.line or 0

    findings = [_printable(context, finding) for finding in sorted(findings, key=sort_key)]
    return Report(
        findings=tuple(finding for finding in findings if finding.id not in waived),
        waived=tuple(finding for finding in findings if finding.id in waived),
        files=sum(1 for _ in context.files()),
        commits=len(context.timeline.listing) if context.timeline else 0,
    )


def _learn_secrets(context: RuleContext, findings: list[Finding], waivers: Waivers) -> None:
    """Tell the masking about the secrets that only a finding knows of, such as those in old commits."""
    with_secrets = [finding for finding in findings if _rule_of(finding).secrets_of]
    false_alarms = _false_alarm_ids(context, with_secrets, waivers)
    hits = [
        hit
        for finding in with_secrets
        if finding.id not in false_alarms and (secrets_of := _rule_of(finding).secrets_of)
        for hit in secrets_of(context, finding)
    ]
    if hits:
        known_secrets().values.add(hits)


def _printable(context: RuleContext, finding: Finding) -> Finding:
    """Fill in the hint's placeholders, and mask secrets in the message, the hint and the quotes."""
    if refine_hint := _rule_of(finding).refine_hint:
        finding = refine_hint(context, finding)
    waive = " ".join(["threadbook waive", finding.id, *_scope_flags(context, finding), "--reason '…'"])
    hint = finding.hint.replace("{waive}", waive).replace("{id}", finding.id)
    return replace(
        finding,
        message=mask(finding.message, personal=False),
        hint=mask(hint, personal=False),
        quotes=tuple(quote._replace(text=mask(quote.text, personal=False)) for quote in finding.quotes),
    )


def _scope_flags(context: RuleContext, finding: Finding) -> Iterator[str]:
    """Yield the flag that `waive` needs, if a plain check would not show this finding."""
    timeline = context.timeline
    if not (timeline and timeline.base and _rule_of(finding).reads in ("changes", "steps")):
        return
    if timeline.scope.before:
        yield f"--before {timeline.base[:12]}"
    elif (
        context.config.since
        or timeline.base_config is not timeline.pending.effective_configs[0]
        or not finding.commit
    ):
        yield f"--base {shell_quote(timeline.scope.base or '')}"
