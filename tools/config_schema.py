"""`make docs`: write each rule, with its options, into schemas/config.json."""

import json
import re
from pathlib import Path
from typing import Any

from threadbook.checks.registry import Option, Rule, all_rules

SCHEMA = Path(__file__).resolve().parents[1] / "schemas/config.json"

# The rest of the file is laid out by hand, so only the lines of the rules are replaced.
_RULE_LINES = re.compile(r'(?ms)(^    "rules": \{$.*?^      "properties": \{\n).*?(?=^      \}$)')
_TYPES: dict[type, dict[str, Any]] = {
    int: {"type": "integer", "minimum": 1},
    str: {"type": "string"},
    bool: {"type": "boolean"},
}


def _option_schema(option: Option) -> dict[str, Any]:
    return {"description": option.description, "default": option.default, **_TYPES[type(option.default)]}


def _rule_schema(rule: Rule) -> dict[str, Any]:
    if not rule.options:
        return {"description": rule.summary, "$ref": "#/$defs/rule"}
    severity = {"$ref": "#/$defs/severity"}
    options = {name: _option_schema(option) for name, option in rule.options.items()}
    return {
        "description": rule.summary,
        "if": {"type": "object"},
        "then": {"additionalProperties": False, "properties": {"severity": severity, **options}},
        "else": severity,
    }


def render() -> str:
    lines = [f'        "{rule.id}": {json.dumps(_rule_schema(rule))}' for rule in all_rules().values()]
    return _RULE_LINES.sub(lambda match: match[1] + ",\n".join(lines) + "\n", SCHEMA.read_text("utf-8"))


if __name__ == "__main__":
    SCHEMA.write_text(render(), "utf-8", newline="\n")
