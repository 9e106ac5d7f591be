"""Findings as a case writes them, and how they compare with those of a report."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from threadbook.base.errors import ThreadbookError

_NOTATION = re.compile(r"(error|warning) ([a-z-]+)(?: (?!@)(.+?))??(?::(\d+))?(?: @(\S+))?")


@dataclass(frozen=True)
class Expected:
    """`SEVERITY RULE [PATH[:LINE]] [@REVISION]`. What is left out is not compared."""

    text: str
    severity: str
    rule: str
    path: str | None
    line: int | None
    revision: str | None

    @classmethod
    def parse(cls, text: str) -> "Expected":
        match = _NOTATION.fullmatch(text)
        if not match:
            hint = "Write `SEVERITY RULE [PATH[:LINE]]`, as in `error size-bytes state.md`."
            raise ThreadbookError(f"`{text}` is not in the form `SEVERITY RULE [PATH[:LINE]]`", hint)
        return cls(text, match[1], match[2], match[3], int(match[4]) if match[4] else None, match[5])


def mismatches(
    texts: Iterable[str], findings: Iterable[Mapping[str, Any]], commit_id: Callable[[str], str]
) -> Iterator[str]:
    """Each text needs a finding of its own, and each finding a text."""
    left = list(findings)
    # The most exact first, so that a looser one does not take its finding.
    for expected in sorted(
        map(Expected.parse, texts), key=lambda it: (not it.line, not it.revision, not it.path)
    ):
        commit = commit_id(expected.revision) if expected.revision else None
        wanted = {"path": expected.path, "line": expected.line, "commit": commit}
        wanted |= {"severity": expected.severity, "rule": expected.rule}
        fitting = [it for it in left if all(value in (None, it[key]) for key, value in wanted.items())]
        if fitting:
            left.remove(fitting[0])
        else:
            yield f"missing: {expected.text}"
    for it in left:
        where = "".join(f"{sign}{it[key]}" for sign, key in ((" ", "path"), (":", "line")) if it[key])
        where += f" @{it['commit'][:10]}" if it["commit"] else ""
        yield f"unexpected: {it['severity']} {it['rule']}{where} ({it['message'][:200]})"
