"""Annotations for GitHub Actions, which shows each beside the line at fault."""

from collections.abc import Iterator

from threadbook.checks import reports
from threadbook.checks.engine import Report
from threadbook.checks.finding import Finding
from threadbook.checks.terminal import Paint, printable


def render(report: Report) -> Iterator[str]:
    """The log shows an annotation without its place, so the plain report follows."""
    yield from map(_annotation, report.findings)
    yield from (printable(line, runner=True) for line in reports.render(report, Paint(None), everything=True))


def _annotation(finding: Finding) -> str:
    properties = {"file": finding.path, "line": finding.path and finding.line, "title": finding.rule}
    listed = ",".join(f"{key}={_property(str(value))}" for key, value in properties.items() if value)
    return f"::{finding.severity} {listed}::{_data(reports.words(finding))}"


def _data(words: str) -> str:
    return words.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(value: str) -> str:
    return _data(printable(value, runner=False)).replace(":", "%3A").replace(",", "%2C")
