"""`threadbook update` and plain `copier update`, across real commits of the template."""

import shutil

import copier
import pytest

from threadbook.base.errors import ThreadbookError
from threadbook.commands.scaffold import update
from threadbook.commands.scaffold.origin import Origin
from threadbook.git.workspace import Workspace

OWNED = {".copier-answers.yml", "rules.md", ".threadbook/run"}
CAMPAIGN = """# Ours.
kinds:
  clue: {like: thread, glob: threads/clues/*.md, new: threads/clues/$slug.md, description: a planted hint}
rules: {commit-reason: off}
"""


def plain_update(book, **options):
    copier.run_update(book.path, defaults=True, overwrite=True, quiet=True, **options)


def differing(before, after):
    return {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}


def assert_has_new_rules(book, template, folder=""):
    rules = book.read(folder + "rules.md")
    assert all(words in rules for words in ("second edition", "third edition", "Count twice")), rules
    assert "<<<<<<<" not in rules + book.read(".threadbook/run")
    assert template.commits[2] in book.read(".threadbook/run")


@pytest.mark.slow
def test_plain_copier_touches_only_what_the_template_owns_and_threadbook_brings_the_rest(old_book, template):
    old_book.append({".github/workflows/threadbook.yml": "# Ours.\n"})
    old_book.commit_without_hooks("Mark the job as ours")
    before = old_book.files()
    plain_update(old_book, data={"domain": "engineering", "clients": ["gemini"], "ci": "gitlab"})
    assert differing(before, old_book.files()) == OWNED
    assert_has_new_rules(old_book, template)
    old_book.commit_without_hooks("Follow the template")
    assert "rules.md is written for engineering" in old_book.cli("doctor", status=1).output

    old_book.cli("update")
    assert all(map(old_book.exists, ("GEMINI.md", ".gitlab-ci.yml", "entries/decisions/README.md", "faq.md")))
    assert "extends: engineering" in old_book.read("threadbook.yml")
    assert not old_book.exists("places/README.md")
    assert old_book.errors() == []
    assert (
        "rules.md is written for" not in old_book.cli("doctor", status=1).output
    )  # only the hook is missing


@pytest.mark.slow
def test_plain_copier_refuses_to_move_the_book(old_book):
    before = old_book.state()
    with pytest.raises(ValueError, match="leave its records behind"):
        plain_update(old_book, data={"book_dir": "docs"})
    assert old_book.state() == before


def test_one_commit_brings_rules_pin_and_starter_files_and_keeps_the_rest(old_book, template):
    old_book.cli("init")
    old_book.write({"threads/count.md": "# Count\n\nStatus: active\n\nUnsaved.\n", "code.py": "1\n"})
    old_book.git("add", "code.py")
    before, head = old_book.files(), old_book.git("rev-parse", "HEAD")
    old_book.cli("update")
    starter_files = {"README.md", "AGENTS.md", "faq.md", ".threadbook/made.txt"}
    assert differing(before, old_book.files()) == OWNED | starter_files
    assert_has_new_rules(old_book, template)
    assert old_book.git("rev-parse", "HEAD^") == head
    assert old_book.git("status", "--porcelain").split("\n") == ["A  code.py", " M threads/count.md"]
    assert old_book.errors() == []
    settled = old_book.state()
    assert "up to date" in old_book.cli("update").output
    assert old_book.state() == settled


def test_a_dry_run_prints_the_diff_and_changes_nothing(old_book):
    before = old_book.state()
    output = old_book.cli("update", "--dry-run").output
    assert "--- a/rules.md\n+++ b/rules.md\n" in output
    assert "\n-# Rules\n+# Rules, second edition\n" in output
    assert "--- /dev/null\n+++ b/faq.md\n" in output
    assert old_book.state() == before


@pytest.mark.slow
def test_step_by_step_and_never_back(old_book, template):
    old_book.cli("update", "--ref", template.commits[1])
    assert "third edition" not in old_book.read("rules.md")
    old_book.git("rm", "-q", "faq.md")
    old_book.commit_without_hooks("Drop the questions")
    old_book.cli("update")
    assert_has_new_rules(old_book, template)
    assert not old_book.exists("faq.md")
    assert "is older than" in old_book.cli("update", "--ref", template.commits[0], status=2).output


def test_line_ends_and_encoding_of_the_rules_are_kept(old_book):
    old_book.write({"rules.md": old_book.read("rules.md").replace("\n", "\r\n").encode("utf-16")})
    old_book.commit_without_hooks("Save the rules in Notepad")
    old_book.cli("update")
    rules = old_book.files()["rules.md"].decode("utf-16")
    assert rules.startswith("# Rules, second edition\r\n")
    assert rules.endswith("- Count twice.\r\n")


@pytest.fixture
def conflicting(old_book):
    old_book.edit("rules.md", "# Rules\n", "# Orchard law\n")
    old_book.edit("rules.md", "\n## Files\n", "\n## Our files\n")
    old_book.commit_without_hooks("Rename two headings")
    return old_book


def test_each_conflict_is_named_and_the_book_is_as_it_was(conflicting):
    before = conflicting.state()
    output = conflicting.cli("update", status=1).output
    line = conflicting.read("rules.md").split("\n").index("## Our files") + 1
    assert "2 conflicts" in output
    assert "rules.md:1\n" in output
    assert f"rules.md:{line}\n    yours:    ## Our files\n    template: ## Files, third edition" in output
    assert conflicting.state() == before


@pytest.mark.parametrize(
    ("way", "start", "status"),
    [("mine", "# Orchard law", 0), ("template", "# Rules, second", 0), ("mark", "<<<<<<< yours", 1)],
)
def test_the_ways_out_of_a_conflict(conflicting, way, start, status):
    conflicting.cli("update", "--on-conflict", way, status=status)
    assert conflicting.read("rules.md").startswith(start)
    assert "Count twice" in conflicting.read("rules.md")
    assert bool(conflicting.git("status", "--porcelain")) == (way == "mark")
    if way == "mark":
        assert "a conflict is left in rules.md:1" in conflicting.cli("update", status=2).output


def test_uncommitted_work_in_its_way_stops_it(old_book):
    old_book.append({"rules.md": "- Unsaved.\n"})
    before = old_book.state()
    assert "rules.md, where you have uncommitted work" in old_book.cli("update", status=2).output
    assert old_book.state() == before


def test_a_refused_commit_leaves_the_book_as_it_was(old_book):
    old_book.write({".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n"})
    (old_book.path / ".git/hooks/pre-commit").chmod(0o755)
    before = old_book.state()
    old_book.cli("update", status=2)
    assert old_book.state() == before


@pytest.mark.parametrize(
    ("text", "words", "status"),
    [
        ("kinds: {person: {sections: {required: [Shoe Size]}}}\n", "schema-invalid", 1),
        ("kinds: {entry: {category: mutable}}\n", "no longer be append-only", 2),
    ],
)
@pytest.mark.slow
def test_an_answer_that_would_harm_the_records_is_refused(old_book, outside, text, words, status):
    outside.write({"harsh.yml": text})
    before = old_book.state()
    assert words in old_book.cli("update", "--domain", outside.path / "harsh.yml", status=status).output
    assert old_book.state() == before


@pytest.mark.slow
def test_new_answers_bring_their_files_and_settings(old_book):
    old_book.write({"GEMINI.md": "Be brief.\n"})
    old_book.append({"threadbook.yml": "context: {budget: 9000}  # ours\n", ".gitignore": "*.o\n"})
    old_book.commit_without_hooks("Suit the settings to us")
    flags = ("--domain", "research", "--clients", "claude,gemini", "--ci", "gitlab")
    output = old_book.cli("update", *flags, "--workflow", "pull-requests").output
    assert "The old job stays in .github/workflows/threadbook.yml" in output
    config = old_book.read("threadbook.yml")
    assert all(line in config for line in ("extends: research\n", "  trunk: main\n", "# ours\n"))
    assert old_book.read("GEMINI.md").startswith("Be brief.\n\n<!-- threadbook:begin")
    assert all(map(old_book.exists, (".gitlab-ci.yml", "sessions/README.md", "threads/hypotheses/README.md")))
    assert old_book.git("check-ignore", "raw/transcripts/a.md", "a.o").count("\n") == 1
    assert old_book.errors() == []


@pytest.mark.slow
def test_a_relative_source_of_plain_copier_is_found_and_stored_whole(project, template, monkeypatch, capsys):
    source = template.path.as_posix()
    monkeypatch.chdir(source)
    answers = {"book_dir": "docs/book", "example": True}
    copier.run_copy(".", project.path, answers, vcs_ref=template.commits[0], defaults=True)
    assert f'_src_path: "{source}"' in capsys.readouterr().err
    started = project.copy(project.path.parent / "started")
    started.cli("init")
    assert f'_src_path: "{source}"' in started.git("show", "HEAD:.copier-answers.yml")
    project.append({"docs/book/rules.md": "\n- Count twice.\n"})  # before the first commit
    (project.path / "docs/book/people/tomas.md").unlink()
    (project.path / "docs/book/raw/README.md").unlink()
    project.commit_without_hooks("Start the book")
    state = project.read("docs/book/state.md")
    assert "is relative" in project.cli("doctor", status=1).output
    project.cli("update")
    assert_has_new_rules(project, template, "docs/book/")
    assert f"_src_path: {source}" in project.read(".copier-answers.yml")
    assert f"source='{source}'" in project.read(".threadbook/run")
    assert "the template's source is now" in project.git("log", "-1", "--format=%b")
    assert "second edition" in project.read("docs/book/README.md")
    assert project.read("docs/book/state.md") == state
    assert not project.exists("docs/book/people/tomas.md")
    assert not project.exists("docs/book/raw/README.md")


@pytest.mark.slow
def test_a_relative_source_that_has_moved_is_never_swapped_for_the_installed(old_book, template, tmp_path):
    old_book.edit(".threadbook/run", "source='", "source='/gone")
    stored = {"_src_path": "fork", "_commit": template.commits[0]}
    with Workspace(old_book.path) as workspace:
        with pytest.raises(ThreadbookError, match="was in /gone"):
            update.find_upstream(workspace, stored, update.TemplateChoice(), tmp_path)
        beside = shutil.copytree(template.path, tmp_path / "fork")
        found = update.find_upstream(workspace, stored, update.TemplateChoice(), tmp_path)
    assert found.template.origin.source == beside.as_posix()


@pytest.mark.slow
def test_a_dropped_client_takes_its_unedited_skills_along(old_book):
    skills = [f".claude/skills/threadbook-{name}/SKILL.md" for name in ("save", "start")]
    old_book.append({skills[0]: "\nThen water the trees.\n"})
    old_book.commit_without_hooks("Add to a skill")
    output = old_book.cli("update", "--clients", "none").output
    assert f"{skills[0]} stays" in output
    assert "CLAUDE.md stays" in output
    assert [folder.name for folder in (old_book.path / ".claude/skills").iterdir()] == ["threadbook-save"]
    old_book.cli("update", "--clients", "claude")
    assert old_book.exists(skills[1])
    assert "water the trees" in old_book.read(skills[0])


@pytest.mark.slow
def test_a_remote_source_and_the_new_address(old_book, template, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.{template.path.parent.as_uri()}/.insteadOf")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", "https://example.invalid/")
    before = old_book.state()
    assert (
        "--installed" in old_book.cli("update", "--source", "https://example.invalid/none", status=2).output
    )
    assert old_book.state() == before
    old_book.cli("update", "--source", "https://example.invalid/source")
    assert_has_new_rules(old_book, template)
    assert "source='https://example.invalid/source'" in old_book.read(".threadbook/run")
    assert "up to date" in old_book.cli("update").output


def test_with_no_source_in_reach_the_installed_template_is_merged(old_book, template, outside, monkeypatch):
    """As on a machine that has only a wheel."""
    from threadbook.commands.scaffold import render

    data = shutil.copytree(template.path, outside.path / "_data", ignore=shutil.ignore_patterns(".git"))
    for module in (update, render):
        monkeypatch.setattr(module, "data_root", lambda: data)
    old_book.edit(".copier-answers.yml", str(template.path), "/gone/threadbook")
    old_book.commit_without_hooks("Stand for a book from another machine")

    monkeypatch.setattr(update, "installed_origin", lambda: Origin("/gone/threadbook", "a" * 40, 999))
    assert "is older than" in old_book.cli("update", status=2).output
    newer = template.origins[2]._replace(source="/gone/threadbook")
    monkeypatch.setattr(update, "installed_origin", lambda: newer)
    assert "uses the template that is installed" in old_book.cli("update").output
    assert_has_new_rules(old_book, template)
    assert "second edition" in old_book.read("README.md")
    assert "second edition" not in old_book.read("identity.md")


@pytest.mark.slow
def test_a_variant_survives_both_kinds_of_update(project, outside, template, init_from):
    outside.write({"campaign.yml": CAMPAIGN})
    init_from(project, "--domain", outside.path / "campaign.yml")
    project.add_sessions(3)
    plain_update(project, vcs_ref=template.commits[1])
    assert "a planted hint" in project.read("rules.md")
    assert project.read(".threadbook/domain.yml") == CAMPAIGN
    project.edit(".threadbook/domain.yml", "a planted hint", "a red herring")
    edited = project.read(".threadbook/domain.yml")
    project.commit_without_hooks("Follow the template, and doubt the clues")
    project.cli("update")
    assert all(words in project.read("rules.md") for words in ("a red herring", "third edition"))
    assert project.read(".threadbook/domain.yml") == edited
    assert project.errors() == []


@pytest.mark.slow
def test_an_adopted_project_keeps_its_own_files_through_both(project, template, init_from):
    own = {
        "rules.md": "# House rules\n\nNo boots.\n",
        "README.md": "# Pears\n",
        ".copier-answers.yml": "a: b\n",
    }
    project.write({f"app/{name}": text for name, text in (own | {"AGENTS.md": "Be brief.\r\n"}).items()})
    since = project.commit("Plant the orchard")
    init_from(project, "app")
    app = type(project)(project.path / "app")
    plain_update(app, answers_file=".copier-answers.threadbook.yml", vcs_ref=template.commits[1])
    app.commit_without_hooks("Follow the template")
    app.cli("update")
    assert {name: app.read(name) for name in own} == own
    assert app.read("AGENTS.md").startswith("Be brief.\r\n")
    assert "Then say hello.\r\n" in app.read("AGENTS.md")
    assert since in app.read("threadbook.yml")
    assert not app.exists(".github")

    app.git("mv", "rules.md", "house-rules.md")
    app.commit_without_hooks("Make room for the template's rules")
    app.cli("update")
    assert "third edition" in app.read("rules.md")
    assert app.errors() == []


@pytest.mark.slow
def test_with_no_known_base_no_line_of_the_rules_is_dropped(old_book, template):
    """Copier records a commit that is gone afterwards when the template has uncommitted changes."""
    old_book.edit(".copier-answers.yml", template.commits[0], "0123456")
    old_book.git("rm", "-q", ".threadbook/made.txt")
    old_book.commit_without_hooks("Stand for a book from a draft of the template")
    before = old_book.state()
    assert "rules.md:1\n" in old_book.cli("update", status=1).output
    assert old_book.state() == before
    old_book.cli("update", "--on-conflict", "mine")
    assert "Count twice" in old_book.read("rules.md")
    assert template.commits[2] in old_book.read(".threadbook/run")


def test_a_file_in_the_way_of_a_starter_file_does_not_stop_it(old_book, template):
    old_book.write({"places": "The north gate\n"})
    old_book.commit_without_hooks("List the places in one file")
    assert "Left out places/README.md" in old_book.cli("update").output
    assert_has_new_rules(old_book, template)


def test_records_that_were_moved_by_half_are_named(old_book):
    old_book.edit("threadbook.yml", "book_dir: .", "book_dir: docs")
    old_book.commit_without_hooks("Plan to move the records")
    assert "name different folders" in old_book.cli("update", status=2).output
