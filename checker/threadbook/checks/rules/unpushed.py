"""The hint for a credential that is committed, and has not left this machine."""

from dataclasses import replace

from threadbook.checks.context import Subject
from threadbook.checks.finding import Finding

SECRET_RULES = ("secret-found", "secret-in-history")

_KEEP_IT_HERE = (
    "No remote has it yet. Take it out of your commits, which keep all else: "
    "`threadbook redact --unpushed {id}`. If it is no real secret: `{waive}`"
)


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
