"""Write schemas/manual.txt, by which `context` knows the template's part of rules.md. `make docs` runs this.

A paragraph that the template no longer writes moves to the file's second part, since older books still have
it. When a domain rewords one of its own, add the old wording there by hand.
"""

import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import yaml
from jinja2 import Environment, FileSystemLoader

from threadbook.base.markdown.document import parse
from threadbook.base.package_data import domain_names
from threadbook.book.config import Config, domain_settings
from threadbook.book.records import Vocabulary, read_record
from threadbook.commands.context.budget import constitution_lines
from threadbook.commands.context.manual import domain_text, normalized, paragraph_lines

PROJECT = Path(__file__).resolve().parents[1]
FILE = PROJECT / "schemas/manual.txt"

_CURRENT = """\
# The paragraphs of rules.md that the template writes, apart from those that a book's domain supplies.
# `context` leaves them out where hooks are set up. {} stands for words that vary.
# This file is written by tools/manual_text.py."""
_EARLIER = "# As books made with earlier releases have them."
# The state's size limit, and the kinds that are published.
_VARYING = re.compile(r"(?<=now, under )[\d,]+|(?<=of a published )[^,]+")
# The settings that change a paragraph. The list of owners is a book's own rule, and is left out.
_OPTIONS: tuple[dict[str, object], ...] = ({}, {"owners": {"OWNER": ["notes"]}, "transcripts": "ignore"})
_OWNERS = ("These agents", "OWNER")


def _current_paragraphs() -> Iterator[str]:
    """Yield the paragraphs of rules.md for each domain, workflow and option, with repeats."""
    extensions = ["jinja2_ansible_filters.AnsibleCoreFiltersExtension"]
    environment = Environment(loader=FileSystemLoader(PROJECT), extensions=extensions)
    template = environment.get_template("template/{{ book }}/rules.md.jinja")
    macros = vars(environment.get_template("template/macros.j2").module)
    for domain in domain_names():
        config = Config("", domain_settings(domain))
        from_domain = set(map(normalized, domain_text(config)))
        spec = yaml.safe_load(macros["spec"](domain, {}))
        for workflow, options in product(("solo", "pull-requests"), _OPTIONS):
            folders = yaml.safe_load(macros["folders"](spec, workflow))
            rules = template.render(spec=spec | options, workflow=workflow, trunk="{}", folders=folders)
            record = read_record("rules.md", config.kinds["rules"], parse(rules), Vocabulary())
            constitution = constitution_lines(record)
            for numbers in paragraph_lines(record):
                text = normalized(" ".join(record.document.lines[number - 1] for number in numbers))
                if not (numbers[0] in constitution or text in from_domain or text.startswith(_OWNERS)):
                    yield _VARYING.sub("{}", text)


def render(listed: str) -> str:
    """Return the new text of the file, given the text that it has now."""
    current = dict.fromkeys(_current_paragraphs())
    paragraphs = (line for line in listed.splitlines() if line and not line.startswith("# "))
    earlier = [paragraph for paragraph in paragraphs if paragraph not in current]
    return "\n".join([_CURRENT, *current, "", _EARLIER, *earlier, ""])


if __name__ == "__main__":
    FILE.write_text(render(FILE.read_text("utf-8")), "utf-8", newline="\n")
