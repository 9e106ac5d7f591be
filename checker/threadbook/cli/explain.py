"""threadbook explain"""

import click

from threadbook.base.errors import ThreadbookError
from threadbook.book.schema_errors import suggest
from threadbook.checks.as_json import dumps
from threadbook.checks.registry import Rule, all_rules
from threadbook.cli.options import format_option


@click.command("explain")
@click.argument("name", metavar="[RULE]", required=False)
@format_option()
def command(name: str | None, form: str) -> None:
    """Say what a rule looks for, why, and how to mend it.

    With no rule, lists them all.

    \b
    Example:
      threadbook explain history-rewritten
    """
    rules = all_rules()
    if name is None:
        rows = (f"{rule.id:22}{rule.default:9}{rule.summary}" for rule in rules.values())
        click.echo(dumps([_as_json(rule) for rule in rules.values()]) if form == "json" else "\n".join(rows))
        return
    rule = rules.get(name.strip().lower().replace("_", "-"))
    if rule is None:
        raise ThreadbookError(f"there is no rule `{name}`", suggest(name, rules))
    paragraphs = (click.wrap_text(" ".join(part.split()), 96) for part in rule.explanation.split("\n\n"))
    words = "\n\n".join((f"{rule.id} (by default: {rule.default})", *paragraphs))
    click.echo(dumps(_as_json(rule)) if form == "json" else words)


def _as_json(rule: Rule) -> dict[str, str]:
    return {
        "rule": rule.id,
        "severity": rule.default,
        "summary": rule.summary,
        "explanation": rule.explanation,
    }
