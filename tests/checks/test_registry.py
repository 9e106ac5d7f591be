"""The list of rules, and the words that findings are made of."""

import shlex

import pytest

from rule_helpers import check_files
from threadbook.base.wording import pathspecs
from threadbook.checks import registry


def test_a_rule_is_explained_by_its_docstring():
    rule = registry.all_rules()["layout-missing"]
    assert rule.summary == "The book has no bootstrap file, no state or no rules."
    assert rule.explanation.startswith(f"{rule.summary}\n\nA session starts")


def test_a_second_rule_cannot_take_an_id():
    shipped = registry.all_rules()["size-bytes"]
    with pytest.raises(ValueError, match="two rules have the id size-bytes"):
        registry.rule("size-bytes", "warning", "book")(lambda context: [])
    assert registry.all_rules.__wrapped__()["size-bytes"] is shipped


@pytest.mark.parametrize("name", ["!a", "^a", "[a]"])
def test_git_takes_a_path_in_a_hint_for_that_one_file(repo, name):
    repo.write({name: "", "a": "", "raw/b": ""})
    assert repo.git("ls-files", "-o", "--full-name", *shlex.split(pathspecs(name)), cwd="raw") == name


def test_with_no_repository_a_missing_file_has_to_be_written():
    [finding] = check_files("layout-missing", {"state.md": None})
    assert finding.hint.startswith("Write state.md")
