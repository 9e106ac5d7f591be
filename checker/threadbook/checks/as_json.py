"""Data for programs."""

import json
from typing import Any

from threadbook.checks.engine import Report
from threadbook.scan.mask import mask


def dumps(value: Any) -> str:
    """ASCII, so that the bytes are the same under every locale and hold no control character."""
    return json.dumps(value, indent=2).replace("##[", "##\\u005b")  # a command in GitHub's log


def render(report: Report) -> str:
    data = report.as_json()
    for finding in data["findings"]:
        finding["path"] = finding["path"] and mask(finding["path"], personal=False)
    return dumps(data)
