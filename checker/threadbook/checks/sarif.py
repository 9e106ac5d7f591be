"""SARIF 2.1.0, for code scanning and editors."""

import re
from contextlib import suppress
from importlib import metadata
from typing import Any
from urllib.parse import quote

from threadbook.base.errors import Unreadable
from threadbook.book.contents import Book
from threadbook.book.snapshot import follow, to_bytes
from threadbook.checks import reports
from threadbook.checks.as_json import dumps
from threadbook.checks.engine import Report
from threadbook.checks.finding import Finding
from threadbook.checks.registry import Rule, all_rules
from threadbook.scan.mask import mask

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def render(report: Report, book: Book) -> str:
    rules = all_rules()
    driver = {
        "name": "Threadbook",
        "version": metadata.version("threadbook"),
        "rules": [_rule(rule) for rule in rules.values()],
    }
    results = [_result(finding, list(rules).index(finding.rule), book) for finding in report.findings]
    run = {"tool": {"driver": driver}, "results": results}
    return dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "shortDescription": _message(rule.summary),
        "fullDescription": _message(" ".join(" ".join(rule.explanation.split("\n\n")[:2]).split())),
        "help": _message(rule.explanation),
        "defaultConfiguration": {"level": "none" if rule.default == "off" else rule.default},
    }


def _result(finding: Finding, index: int, book: Book) -> dict[str, Any]:
    location = {
        "artifactLocation": {"uri": quote(to_bytes(mask(_file(finding, book), personal=False)))},
        "region": {"startLine": (finding.path and finding.line) or 1},
    }
    return {
        "ruleId": finding.rule,
        "ruleIndex": index,
        "level": finding.severity,
        "message": _message(reports.words(finding)),
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"threadbook/v1": finding.id},
        **({"properties": {"commit": finding.commit}} if finding.commit else {}),
    }


def _file(finding: Finding, book: Book) -> str:
    """GitHub wants a file that is no symlink. Where a finding has none, the config stands for the book."""
    if finding.path is None:
        return next(filter(book.snapshot.stat, (book.config.path, *book.kinds)), book.config.path)
    with suppress(Unreadable):
        return follow(book.snapshot, finding.path)
    return finding.path


def _message(words: str) -> dict[str, str]:
    """Even in plain text, SARIF reads braces as placeholders and `[a](b)` as a link."""
    if "](" in words:
        words = re.sub(r"[][\\]", r"\\\g<0>", words)
    return {"text": re.sub("[{}]", r"\g<0>\g<0>", words)}
