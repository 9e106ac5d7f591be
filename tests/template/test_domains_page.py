"""The domains guide agrees with the checker."""

import re
from string import Template
from typing import get_args

import pytest
import yaml

from repo import PROJECT
from threadbook.base.package_data import domain_names
from threadbook.book.config import ROOT_DOMAIN
from threadbook.book.kinds import Progress

PAGE = (PROJECT / "docs/guides/domains.md").read_text("utf-8")
WORDS = {"title": "title", "slug": "first", "date": "2026-03-01"}


def table(domain, header):
    section = PAGE.partition(f"\n## {domain}\n")[2].partition("\n## ")[0]
    lines = re.search(rf"(?s)\| {header} \|.*?\n\n", section)[0].strip().splitlines()[2:]
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    return {name: cells for name, *cells in rows}


def needed_parts(book, schema_findings, kind):
    """Return the skeleton's parts whose absence is an error, and those whose absence is a warning."""
    path, text = (Template(kind.settings[key]).substitute(WORDS) for key in ("new", "skeleton"))
    parts = {"error": [], "warning": []}
    for part in re.finditer(r"(?m)^(?:##? (.+)|(\w[\w ]*): .*)$", text):
        for finding in schema_findings(
            book, path, text[: part.start()] + text[part.end() :] + "\nSome words.\n"
        ):
            parts[finding.partition(":")[0]].append(part[1] or part[2])
    return [", ".join(names) for names in parts.values()]


@pytest.mark.parametrize("domain", domain_names())
def test_the_tables_are_true(domains, schema_findings, domain):
    book = domains[domain]
    inherited = domains[ROOT_DOMAIN].config.kinds if domain != ROOT_DOMAIN else ()
    kinds, statuses = {}, {}
    for name, kind in book.config.kinds.items():
        if kind.settings.get("new") and name not in inherited:
            like = kind.settings.get("like", "")
            where = f"`{kind.settings['new'].partition('$')[0]}`" + ("" if like else f", {kind.category}")
            kinds[name] = [like, where, *needed_parts(book, schema_findings, kind)]
            if words := kind.settings.get("statuses"):
                statuses[name] = [", ".join(words.get(meaning, ())) for meaning in get_args(Progress)]
    assert table(domain, "Kind") == kinds
    assert table(domain, "Status of") == statuses
    assert re.search(rf"\| \[{domain}\].*\| {book.config.budget:,} \|", PAGE)


def test_its_small_variant_works(scaffold, schema_findings):
    book = scaffold(variant=yaml.safe_load(re.search("(?s)```yaml\n(.*?)```", PAGE)[1]))
    assert book.problems() == []
    assert "out of scope" in book.read("rules.md")
    assert schema_findings(book.open_book(), "people/zoe.md", "# Zoé\n## Sait\n## Ignore\n") == []
    assert schema_findings(
        book.open_book(), "threads/weaknesses/a.md", "# Open port\nStatus: fixed\n## Remedy\n"
    ) == ['error: this weakness has no "Evidence" section']


def test_a_book_can_use_its_own_words_for_a_hypothesis(scaffold, schema_findings, tmp_path):
    book = scaffold(domain="research").copy(tmp_path / "study")
    book.append(
        {"threadbook.yml": "kinds: {hypothesis: {schema: thread.json, statuses: {closed: [belegt]}}}\n"}
    )
    assert (
        schema_findings(
            book.open_book(), "threads/hypotheses/a.md", "# Wärme\nStatus: belegt\n## Refuted If\n"
        )
        == []
    )
