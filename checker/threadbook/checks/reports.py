"""A report as a compiler would print it."""

from collections import Counter
from collections.abc import Iterator

from threadbook.checks.engine import Report
from threadbook.checks.finding import Finding, count
from threadbook.checks.terminal import Paint, printable

MOST_WARNINGS = 10  # of one rule, unless all are asked for


def render(report: Report, paint: Paint, *, everything: bool = False) -> Iterator[str]:
    seen: Counter[str] = Counter()
    standing = 0
    for finding in report.findings:
        if finding.severity == "warning" and not everything:
            standing += finding.standing
            seen[finding.rule] += not finding.standing
            if finding.standing or seen[finding.rule] > MOST_WARNINGS:
                continue
        yield from render_finding(finding, paint)
        yield ""
    for rule, number in seen.items():
        if number > MOST_WARNINGS:
            yield f"{count(number - MOST_WARNINGS, f'more {rule} warning')} not shown: --all prints them."
    if standing:
        hidden = count(standing, "warning")
        yield f"{hidden} not shown, in files that this commit leaves alone: --all prints them."
    yield _summary(report, paint)


def render_finding(finding: Finding, paint: Paint) -> Iterator[str]:
    severity = finding.severity or "error"
    yield paint(severity, f"{severity}[{finding.rule}]") + paint("bold", f": {printable(finding.message)}")
    margin = " " * max(len(str(quote.line or "")) for quote in finding.quotes) if finding.quotes else ""
    margin = margin or " "
    place = [":".join(str(part) for part in (finding.path, finding.line) if part)] if finding.path else []
    place += [f"commit {finding.commit[:10]}"] if finding.commit else []
    if place:
        yield f"{margin}{paint('frame', '-->')} {printable(', in '.join(place))}"
    for quote in finding.quotes:
        frame = paint("frame", f"{quote.line or '':>{len(margin)}} |")
        source = f"{quote.sign} {printable(quote.text)}" if quote.sign else printable(quote.text).strip(" ")
        yield f"{frame} {paint(quote.sign, source)}"
    yield f"{margin} {paint('frame', '=')} {paint('bold', 'help')}: {printable(finding.hint)}"
    if finding.id not in finding.hint and finding.rule not in ("policy-loosened", "commit-pending"):
        yield f"{margin} {paint('frame', '=')} id: {finding.id}"


def words(finding: Finding) -> str:
    """For formats that show the rule and the place themselves."""
    commit = f" (commit {finding.commit[:10]})" if finding.commit else ""
    lines = (finding.message + commit, f"help: {finding.hint}", f"id: {finding.id}")
    return "\n".join(printable(line, runner=False) for line in lines)


def _summary(report: Report, paint: Paint) -> str:
    scope = count(report.files, "file") + (
        f" and {count(report.commits, 'commit')}" if report.commits else ""
    )
    waived = f" ({len(report.waived):,} waived)" if report.waived else ""
    if not report.findings:
        return f"{paint('good', 'The book is sound')}: checked {scope}{waived}."
    tally = f"{count(report.errors, 'error')}, {count(report.warnings, 'warning')}"
    return f"{paint('error' if report.errors else 'warning', tally)} in {scope}{waived}."
