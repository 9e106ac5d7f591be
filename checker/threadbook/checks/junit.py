"""JUnit XML: a test for each finding, and a passing one for each rule that found nothing."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from threadbook.book.config import Config
from threadbook.checks import reports
from threadbook.checks.engine import Report
from threadbook.checks.finding import Finding
from threadbook.checks.registry import all_rules
from threadbook.checks.terminal import Paint, printable


def render(report: Report, config: Config, *, strict: bool) -> str:
    suites = Element("testsuites")
    suite = SubElement(suites, "testsuite", name="threadbook")
    for rule in all_rules().values():
        findings = [finding for finding in report.findings if finding.rule == rule.id]
        suite.extend([_case(finding, fails=strict or finding.severity == "error") for finding in findings])
        if not findings:
            case = SubElement(suite, "testcase", classname=f"threadbook.{rule.id}", name=rule.id)
            if config.severity(rule.id, rule.default) == "off":
                SubElement(case, "skipped", message="This rule is off.")
    counts = {"tests": len(suite), "failures": len(suite.findall("*/failure")), "errors": 0}
    for element in (suites, suite):
        element.attrib |= {name: str(number) for name, number in counts.items()}
    suite.set("skipped", str(len(suite.findall("*/skipped"))))
    indent(suites)
    # `printable` has dealt with the other characters that XML forbids.
    xml = re.sub("[\ufffe\uffff]", "\ufffd", tostring(suites, "unicode")).replace("#[", "#&#91;")
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + xml.encode("ascii", "xmlcharrefreplace").decode()


def _case(finding: Finding, *, fails: bool) -> Element:
    # Viewers merge tests of one name, so the id is part of it.
    path = printable(finding.path or "", runner=False)
    case = Element(
        "testcase", classname=f"threadbook.{finding.rule}", name=f"{path or finding.rule} ({finding.id})"
    )
    if path:
        case.attrib |= {"file": path} | ({"line": str(finding.line)} if finding.line else {})
    if fails:
        message = printable(finding.message, runner=False)
        body = SubElement(case, "failure", message=message, type=finding.severity or "error")
    else:
        body = SubElement(case, "system-out")
    body.text = "\n".join(reports.render_finding(finding, Paint(None)))
    return case
