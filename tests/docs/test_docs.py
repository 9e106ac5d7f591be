"""The manual stays true to the product."""

import runpy
import sys

import pytest

from repo import PROJECT, Repo
from runner import run_cli
from threadbook.base.markdown.document import parse_body
from threadbook.base.markdown.names import key_of
from threadbook.cli.main import COMMANDS

PAGES = [PROJECT / "README.md", PROJECT / "CONTRIBUTING.md", *sorted((PROJECT / "docs").rglob("*.md"))]


def test_every_link_leads_somewhere_and_the_readme_names_every_page():
    reached = set()
    for page in PAGES:
        for link in parse_body(page.read_text("utf-8")).links:
            name, _, anchor = link.target.partition("#")
            if "://" not in name and not link.wiki:
                target = (page.parent / name).resolve() if name else page
                assert target.exists(), f"{page.name}: {link.target}"
                headings = parse_body(target.read_text("utf-8")).headings if anchor else []
                assert not anchor or key_of(anchor) in [key_of(heading.text) for heading in headings], (
                    link.target
                )
                reached |= {target} if page == PAGES[0] else set()
    assert reached >= set(PAGES[1:])


@pytest.mark.parametrize("name", ["rules.md", "commands.md"])
def test_a_generated_page_is_current(name):
    path = PROJECT / "docs/reference" / name
    render = runpy.run_path(str(PROJECT / "tools/reference_docs.py"))["PAGES"][path]
    assert path.read_text("utf-8") == render(), "Run `make docs`."


def test_the_list_of_the_manual_s_paragraphs_is_current_and_drops_none():
    render = runpy.run_path(str(PROJECT / "tools/manual_text.py"))["render"]
    listed = (PROJECT / "schemas/manual.txt").read_text("utf-8")
    assert render(listed) == listed, "Run `make docs`."
    assert render("An old wording.\n").endswith("have them.\nAn old wording.\n")


@pytest.mark.parametrize("name", [name for names in COMMANDS.values() for name in names])
def test_each_commands_help_has_an_example(name):
    result = run_cli(".", name, "--help")
    assert result.status == 0
    assert f" {name}" in result.stdout.partition("Example")[2]


def test_the_list_of_commands_cuts_no_summary_short():
    listed = run_cli(".", "--help").stdout.partition("Set up:")[2]
    assert "continuity" in listed
    assert "..." not in listed


@pytest.mark.slow
def test_the_demo_breaks_a_book_and_fixes_it(tmp_path):
    shown = Repo(tmp_path).run(sys.executable, PROJECT / "tools/demo.py", tmp_path / "demo").stdout
    for rule in ("history-rewritten", "secret-found", "knowledge-conflict", "commit-subject"):
        assert f"error[{rule}]" in shown
    assert "The book is sound" in shown.rpartition("$ threadbook check --strict")[2]
