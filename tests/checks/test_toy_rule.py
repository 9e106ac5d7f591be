"""A rule of a new family is one function and its cases. This adds one to a copy of the project."""

import json
import shutil
import sys

import pytest

from repo import PROJECT, WHY

pytestmark = pytest.mark.slow

RULE = '''
from threadbook.checks.finding import Finding
from threadbook.checks.registry import Option, rule

_LIMIT = Option(1, "How many a record may have.", when_raised="allows {new}, up from {old}")


@rule("todo-left", "warning", "files", options={"limit": _LIMIT})
def todo_left(context, limit):
    """A record has too many TODO marks."""
    for path, _ in context.records():
        text = context.book.text(path)
        if text.count("TODO") > limit:
            severity = "error" if "TODO!" in text else None
            yield Finding(path, f"more than {limit} to do", "Do them.", line=1, severity=severity)
'''

CASES = """
- clause: "7.99"
  title: todo-left
  cases:
    two marks are one too many:
      - {put: {places/a.md: "# A\\n\\nTODO TODO\\n"}, expect: [warning todo-left places/a.md]}
"""


@pytest.fixture
def project(book, tmp_path_factory):
    """A copy of the project with the toy rule, which the commands in `book` then use."""
    project = tmp_path_factory.mktemp("project")
    for folder in ("checker", "schemas", "tools", "docs/reference"):
        shutil.copytree(PROJECT / folder, project / folder)
    (project / "checker/threadbook/checks/rules/todo.py").write_text(RULE)
    (project / "checker/threadbook/conformance/cases/todo.yml").write_text(CASES)
    book.env["PYTHONPATH"] = str(project / "checker")
    return project


def check(book):
    done = book.spawn("check", "--all", "--format", "json", check=False)
    return json.loads(done.stdout)["findings"]


def test_a_new_rule_is_checked_cached_and_explained(book, project):
    book.write({"places/a.md": "# A\n\nTODO TODO\n", "places/b.md": "# B\n\nTODO TODO!\n"})
    book.commit("Plan the gates" + WHY)
    cold = check(book)
    assert [(found["rule"], found["severity"], found["path"]) for found in cold] == [
        ("todo-left", "error", "places/b.md"),
        ("todo-left", "warning", "places/a.md"),
    ]
    assert list((book.path / ".git/threadbook/cache").glob("files-*"))
    assert check(book) == cold
    assert "too many TODO marks" in book.spawn("explain", "todo-left").stdout
    assert "1 of 1 passed" in book.spawn("conformance", "--clause", "todo").stdout


def test_a_new_rule_need_not_expect_an_unreadable_record(book, project):
    book.write({"places/a.md": b"# A\n\ncaf\xe9\n", "places/b.md": "# B\n\nTODO TODO\n"})
    book.commit("Plan the inn" + WHY)
    cold = check(book)
    assert [(found["rule"], found["path"]) for found in cold] == [
        ("file-unreadable", "places/a.md"),
        ("todo-left", "places/b.md"),
    ]
    assert check(book) == cold

    # A rule that reads all files in one call cannot go on with the next.
    (project / "checker/threadbook/checks/rules/todo.py").write_text(RULE.replace('"files"', '"book"'))
    done = book.spawn("check", check=False)
    assert done.returncode == 2
    assert "the rule todo-left cannot read places/a.md:3: it is not valid UTF-8" in done.stderr


def test_a_new_rule_gets_its_page_and_its_settings(book, project):
    for tool in ("config_schema.py", "reference_docs.py"):
        book.run(sys.executable, project / "tools" / tool)
    page = (project / "docs/reference/rules.md").read_text("utf-8")
    assert "## todo-left\n\nA record has too many TODO marks." in page
    assert "How many a record may have." in page

    book.write({"places/a.md": "# A\n\nTODO TODO\n", "places/b.md": "# B\n\nTODO TODO TODO\n"})
    book.write({"threadbook.yml": "rules: {todo-left: {severity: error, limit: 2}}\n"})
    found = {(found["severity"], found["path"], found["message"]) for found in check(book)}
    assert {item for item in found if item[0] == "error"} == {("error", "places/b.md", "more than 2 to do")}
    assert ("warning", "threadbook.yml", "the rule todo-left allows 2, up from 1") in found

    book.write({"threadbook.yml": "rules: {todo-lift: error}\n"})
    assert "Did you mean `todo-left`" in book.spawn("check", check=False).stderr


def test_the_config_schema_is_up_to_date(repo):
    script = (
        "import config_schema as tool; assert tool.render() == tool.SCHEMA.read_text('utf-8'), 'make docs'"
    )
    repo.run(sys.executable, "-c", script, cwd=PROJECT / "tools")
