"""`make docs`: write docs/reference/rules.md from the rules' docstrings."""

from pathlib import Path

from threadbook.checks.registry import all_rules

PAGE = Path(__file__).resolve().parents[1] / "docs/reference/rules.md"

_OPENING = """\
<!-- Made by `make docs` from the docstrings in checker/threadbook/rules/. Edit those. -->
# Rules

`threadbook explain RULE` prints the same words. [Configuration](configuration.md) says how to change a
severity, and [the convention](specification.md) gives each rule exactly.

What cannot be mended does not block. In text that is already protected, `file-*`, `schema-*`, `link-*` and
`entry-*` errors are warnings. So are `commit-*` errors in a check of the whole history.

| Rule | Default | Fires when |
|---|---|---|
"""


def render() -> str:
    rules = all_rules().values()
    rows = "".join(f"| [{it.id}](#{it.id}) | {it.default} | {it.summary} |\n" for it in rules)
    sections = []
    for rule in rules:
        options = "".join(f"\n\nOption `{name}`: {value} by default." for name, value in rule.options.items())
        sections.append(f"\n## {rule.id}\n\n{rule.explanation}{options}\n")
    return _OPENING + rows + "".join(sections)


if __name__ == "__main__":
    PAGE.write_text(render(), "utf-8", newline="\n")
