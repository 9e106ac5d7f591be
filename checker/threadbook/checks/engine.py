"""Running the rules on a book, and deciding how severe each finding is. Writes nothing."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from threadbook.base.text import to_bytes
from threadbook.book.config import SEVERITIES
from threadbook.book.contents import Book
from threadbook.book.kinds import fold
from threadbook.book.pending_files import is_outside_note
from threadbook.book.snapshot import Blend
from threadbook.book.versions import current_versions, is_earlier_version
from threadbook.book.waivers import Waivers, files_waived_for, finding_id, load_waivers
from threadbook.checks.commit_cache import skipping_quiet_commits
from threadbook.checks.context import Subject
from threadbook.checks.finding import Finding, Quote
from threadbook.checks.registry import Rule, all_rules
from threadbook.checks.rules.secret import with_unpushed_hint
from threadbook.checks.secret_scan import read_baselines
from threadbook.git.timeline import Scope, Timeline
from threadbook.git.workspace import Place
from threadbook.ledger.chains import Chains
from threadbook.scan.hits import Hit
from threadbook.scan.mask import known_secrets, mask
from threadbook.scan.secrets import find_secrets

REPORT_FORMAT = 1

# Protected text cannot be edited, so its flaws under these rules must not block.
_MENDED_BY_EDITING = ("file-", "schema-", "link-", "entry-supersedes")
_ASKED_OF_EARLIER_VERSIONS = ("secret", "privacy", "history", "commit", "policy")
# For each rule that finds values, the rule whose waiver calls a value a false alarm.
_FALSE_ALARM_RULE = {
    "secret-found": "secret-found",
    "secret-in-history": "secret-found",
    "privacy-personal": "privacy-personal",
}
_PAST_MENDING = (
    "This text is protected and stays as it is. You can append a correction. To end this warning: `{waive}`"
)


def judge_files(subject: Subject) -> dict[str, list[Finding]]:
    """The findings of each such rule that is on, by its id."""
    book, config, only = subject.book, subject.config, subject.only
    rules = [
        it
        for it in all_rules().values()
        if it.reads == "files" and config.severity(it.id, it.default) != "off"
    ]
    if only is None:
        # A link or a repository in the place of one of the book's folders is no file of the book.
        paths = [
            *book.files,
            *(it for it in book.snapshot.paths() if it not in book.kinds and fold(it) in config.folders),
            *subject.changed_files(is_outside_note),
        ]
        rows = book.recalled
    else:
        paths = sorted(filter(book.snapshot.stat, only))
        rows = {path: row for path in paths if (row := book.recall(path))}

    found = defaultdict(list)
    fresh = [path for path in dict.fromkeys(paths) if path not in rows or rows[path][0] is None]
    for path, row in rows.items():
        for rule_id, *fields in row[0] or ():
            found[rule_id].append(_unpacked(path, *fields))
    subject.prefetch(fresh)
    try:
        for path in fresh:
            subject.only = (path,)
            is_outside = is_outside_note(config, path)  # such a note is only scanned for secrets
            its_rules = [rule for rule in rules if rule.family == "secret" or not is_outside]
            own = [(rule.id, finding) for rule in its_rules for finding in rule.check(subject)]
            for rule_id, finding in own:
                found[rule_id].append(finding)
            if book.memory and config.claims(path) and not subject.scanner.in_file(path):
                book.remember(path, tuple((rule_id, *_packed(finding)) for rule_id, finding in own))
    finally:
        subject.only = only
    return {rule_id: sorted(findings, key=lambda it: it.path or "") for rule_id, findings in found.items()}


def _packed(it: Finding) -> tuple[Any, ...]:
    return it.message, it.hint, it.about, it.line, tuple(map(tuple, it.quotes)), it.ceiling


def _unpacked(path: str, *fields: Any) -> Finding:
    message, hint, about, line, quotes, ceiling = fields
    return Finding(
        path, message, hint, about, line, quotes=tuple(Quote(*it) for it in quotes), ceiling=ceiling
    )


@dataclass(frozen=True)
class Report:
    """The result of a check."""

    findings: tuple[Finding, ...]
    files: int
    commits: int
    waived: tuple[Finding, ...] = ()

    @property
    def errors(self) -> int:
        return sum(finding.severity == "error" for finding in self.findings)

    @property
    def warnings(self) -> int:
        return len(self.findings) - self.errors

    def passes(self, *, strict: bool = False) -> bool:
        return not (self.findings if strict else self.errors)

    def as_json(self) -> dict[str, Any]:
        summary = {
            "errors": self.errors,
            "warnings": self.warnings,
            "files": self.files,
            "commits": self.commits,
        }
        return {
            "format": REPORT_FORMAT,
            "findings": [it.as_json() for it in self.findings],
            "summary": summary,
        }


def open_subject(place: Place, scope: Scope, book: Book | None = None) -> Subject:
    """What `scope` asks about. `book` stands in for the working tree or the index: a proposed edit."""
    book = book or (place.staged_book() if scope.staged else place.working_book())
    return Subject(book, Timeline(place.objects, book, scope) if place.objects else None)


def audit(subject: Subject, progress: Callable[[Rule], None] | None = None) -> Report:
    rules = all_rules()
    waivers = load_waivers(subject.book.snapshot, subject.config.root)
    read_baselines(subject.book.snapshot, subject.config.root)  # refused if broken, even with nothing to scan
    with skipping_quiet_commits(subject):
        findings = _spare_protected(subject, _run(subject, rules.values(), progress))
        commits = len(subject.timeline.commits) if subject.timeline else 0
    findings = _spare_standing(subject, findings)
    waived = _waived_ids(subject, findings, waivers)
    if in_history := [finding for finding in findings if finding.rule == "secret-in-history"]:
        false_alarms = _waived_as_false_alarms(subject, in_history, waivers)
        real = (finding for finding in in_history if finding.id not in false_alarms)
        known_secrets().values.add(hit for finding in real for hit in hits_in_history(subject, finding))

    order = list(rules)
    findings.sort(key=lambda it: (it.severity != "error", order.index(it.rule), it.path or "", it.line or 0))
    return Report(
        findings=tuple(_presentable(subject, finding) for finding in findings if finding.id not in waived),
        waived=tuple(_presentable(subject, finding) for finding in findings if finding.id in waived),
        files=len(subject.book.files),
        commits=commits,
    )


def findings_of(subject: Subject, rule_ids: Iterable[str]) -> list[Finding]:
    """What some rules find and nobody has waived, as the rules word it."""
    waivers = load_waivers(subject.book.snapshot, subject.config.root)
    found = _run(subject, [all_rules()[name] for name in rule_ids])
    waived = _waived_ids(subject, found, waivers)
    return [finding for finding in found if finding.id not in waived]


def hits_in_history(subject: Subject, finding: Finding) -> list[Hit]:
    """What a finding of secret-in-history is about. A finding holds only a digest of the value."""
    timeline = subject.timeline
    assert timeline
    if finding.path and finding.commit:
        hits = subject.scanner.in_file(finding.path, timeline.revision(finding.commit))
    else:
        message = timeline.message(finding.commit)
        hits = find_secrets(to_bytes(message.text)) if message else []
    return [hit for hit in hits if hit.digest == finding.about]


def new_errors(before: Book, after: Book, paths: Collection[str], families: Collection[str]) -> list[Finding]:
    """The errors that an edit of these files brings into them."""
    names = [it.id for it in all_rules().values() if it.family in families]
    subject = Subject(after, only=paths)
    errors = [it for it in findings_of(subject, names) if it.severity == "error" and it.path in paths]
    standing = _ids_at(subject, before, errors)
    return [_presentable(subject, finding) for finding in errors if finding.id not in standing]


def _waived_ids(subject: Subject, findings: list[Finding], waivers: Waivers) -> set[str]:
    named = {finding.id for finding in findings if finding.rule != "policy-loosened"} & waivers.keys()
    return named | _waived_as_false_alarms(subject, findings, waivers)


def _waived_as_false_alarms(subject: Subject, findings: list[Finding], waivers: Waivers) -> set[str]:
    """The waiver of a value follows it: into history, to another version of the text, or out of its file.

    While the waived file still holds the value, a copy in an unrelated file is a finding of its own.
    """
    found = [finding for finding in findings if waivers and finding.rule in _FALSE_ALARM_RULE]
    present = {finding.id for finding in found}

    @cache
    def revisions() -> tuple[Chains, dict[str, str]]:
        return Chains(subject.links), current_versions(subject.book)

    def versions_of(path: str) -> set[str]:
        chains, current = revisions()
        return set(chains.ancestors(current.get(path, path)))

    def follows(finding: Finding, rule: str, waived_path: str) -> bool:
        if waived_path == finding.path or finding_id(rule, waived_path, finding.about) not in present:
            return True
        return not versions_of(waived_path).isdisjoint(versions_of(finding.path or ""))

    waived = set()
    for finding in found:
        rule = _FALSE_ALARM_RULE[finding.rule]
        paths = files_waived_for(waivers, rule, finding.path, finding.about)
        if any(follows(finding, rule, path) for path in paths):
            waived.add(finding.id)
    return waived


def _run(
    subject: Subject, rules: Iterable[Rule], progress: Callable[[Rule], None] | None = None
) -> list[Finding]:
    """Each finding once, with its rule and its severity."""
    found: dict[str, Finding] = {}
    for rule in rules:
        configured = subject.config.severity(rule.id, rule.default)
        if configured == "off" and rule.reads != "steps":
            continue
        if progress:
            progress(rule)
        for finding in _check(subject, rule):
            if rule.family not in _ASKED_OF_EARLIER_VERSIONS and is_earlier_version(
                subject.config, finding.path or ""
            ):
                continue  # nobody edits such a copy, and its links were written for another folder
            subject.eventful.add(finding.commit)
            severity = min(finding.severity or configured, finding.ceiling, key=SEVERITIES.index)
            if severity != "off":
                finding = replace(finding, rule=rule.id, severity=severity)
                found.setdefault(finding.id, finding)
    return list(found.values())


def _check(subject: Subject, rule: Rule) -> Iterable[Finding]:
    if rule.reads != "files" or subject.config.severity(rule.id, rule.default) == "off":
        return rule.check(subject)
    if subject.by_file is None:
        subject.by_file = judge_files(subject)
    return subject.by_file.get(rule.id, ())


def _ids_at(subject: Subject, book: Book, findings: list[Finding]) -> set[str]:
    """Which of these findings an earlier snapshot has too."""
    rules = [all_rules()[name] for name in dict.fromkeys(finding.rule for finding in findings)]
    earlier = Subject(book, subject.timeline, only={finding.path or "" for finding in findings})
    return {replace(it, rule=rule.id).id for rule in rules for it in _check(earlier, rule)}


def _spare_protected(subject: Subject, findings: list[Finding]) -> list[Finding]:
    """What cannot be mended does not block."""
    timeline = subject.timeline
    suspects = [
        finding
        for finding in findings
        if finding.rule.startswith(_MENDED_BY_EDITING) and subject.config.protects(finding.path or "")
    ]
    if not (suspects and timeline and timeline.protected and subject.custody):
        return findings
    commits = [timeline.protected] if timeline.trunk else timeline.parents
    spared: set[str] = set()
    for then in map(timeline.revision, commits):
        files = {then.stat(path) for path in then.paths() if subject.config.protects(path)}
        spared |= {it.id for it in suspects if subject.book.snapshot.stat(it.path or "") in files}
        # The protected text is judged among today's files, since a link's target may have gone only now.
        rest = [it for it in suspects if it.id not in spared]
        ungrown = Blend(subject.book.snapshot, then, {it.path or "" for it in rest})
        spared |= _ids_at(subject, subject.book.at(ungrown), rest)
    for finding in suspects:
        if (
            finding.id not in spared
            and finding.severity == "error"
            and subject.custody.brings_back(None, finding.path or "")
        ):
            spared.add(finding.id)
    return [replace(it, severity="warning", hint=_PAST_MENDING) if it.id in spared else it for it in findings]


def _spare_standing(subject: Subject, findings: list[Finding]) -> list[Finding]:
    """Under `--staged`, what a parent already has in a file that the commit leaves alone is a warning."""
    timeline = subject.timeline
    if not (timeline and timeline.scope.staged):
        return findings
    standing: set[str] = set()
    for parent, changes in zip(timeline.parents, timeline.pending.changes, strict=False):
        untouched = [
            it
            for it in findings
            if all_rules()[it.rule].reads in ("files", "book") and it.path not in changes
        ]
        if untouched:
            config = timeline.configs.at(parent).config or subject.config
            standing |= _ids_at(
                subject, Book(timeline.revision(parent), config, subject.book.memory), untouched
            ) & {it.id for it in untouched}
    return [replace(it, severity="warning", standing=True) if it.id in standing else it for it in findings]


def _presentable(subject: Subject, finding: Finding) -> Finding:
    """With its hint filled in, and no secret in any word."""
    finding = with_unpushed_hint(subject, finding)
    flags = " ".join(_scope_flags(subject, finding))
    waive = f"threadbook waive {finding.id}{flags and ' ' + flags} --reason '…'"
    hint = finding.hint.replace("{waive}", waive).replace("{id}", finding.id)
    quotes = tuple(quote._replace(text=mask(quote.text, personal=False)) for quote in finding.quotes)
    message, hint = (mask(text, personal=False) for text in (finding.message, hint))
    return replace(finding, message=message, hint=hint, quotes=quotes)


def _scope_flags(subject: Subject, finding: Finding) -> Iterator[str]:
    """The flags without which a plain check would not show this finding."""
    timeline = subject.timeline
    if timeline and timeline.base and all_rules()[finding.rule].reads in ("changes", "steps"):
        if timeline.scope.before:
            yield f"--before {timeline.base[:12]}"
        elif (
            subject.config.since
            or timeline.base_config is not timeline.pending.judges[0]
            or not finding.commit
        ):
            yield f"--base {shlex.quote(timeline.scope.base or '')}"
