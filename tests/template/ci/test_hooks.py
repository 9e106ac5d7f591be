"""The generated pre-commit config, and this repository's hooks and action."""

import json
import shlex
import sys
from xml.etree import ElementTree

import pytest
import yaml

from ci_hosts import GitHub, run_steps, workflow_commands
from repo import PROJECT, WHY

pytestmark = pytest.mark.slow

ENTRY = "docs/book/entries/count.md"
CONFIG = ".pre-commit-config.yaml"


def commit(book, message):
    book.git("add", "-A")
    done = book.run("git", "commit", "-m", message, check=False)
    return done.stderr if done.returncode else None


@pytest.mark.parametrize("config", ["generated", "ours, with the book in a subfolder"])
def test_hooks_under_pre_commit(ci_book, config, template_repo, offline_pip, tmp_path):
    ci_book.env |= offline_pip | {"PRE_COMMIT_HOME": str(tmp_path / "pre-commit")}
    entry = ENTRY
    if config != "generated":
        (ci_book.path / "notes").mkdir()
        ci_book.git("mv", "threadbook.yml", "AGENTS.md", "docs", "notes")
        entry = f"notes/{ENTRY}"
        offered = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())
        hooks = [{"id": hook["id"], "entry": "threadbook -C notes"} for hook in offered]
        repos = [
            {"repo": str(template_repo.path), "rev": template_repo.git("rev-parse", "HEAD"), "hooks": hooks}
        ]
        ci_book.write({CONFIG: yaml.dump(yaml.safe_load(ci_book.read(CONFIG)) | {"repos": repos})})
        ci_book.commit("Take the hooks from Threadbook's repository" + WHY)
    ci_book.run("pre-commit", "install")

    ci_book.append({entry: "Nine are cankered.\n"})
    assert "error[commit-subject]" in commit(ci_book, "wip")
    assert commit(ci_book, "Count the cankered trees" + WHY) is None
    ci_book.git("rm", "-q", entry)
    assert "error[history-removed]" in commit(ci_book, "Forget the count of trees" + WHY)
    ci_book.git("commit", "-q", "--no-verify", "-m", "Forget the count of trees")
    done = ci_book.run("pre-commit", "run", "--hook-stage", "manual", check=False)
    assert done.returncode == 1 and "error[history-removed]" in done.stdout


def test_a_hook_before_the_message_knows_the_one_that_threadbook_commits_with(book, tmp_path):
    from threadbook.git.commit import commit_staged
    from threadbook.git.repository import Repository

    book.write({".git/hooks/pre-commit": "#!/bin/sh\nexec threadbook check --staged\n"})
    (book.path / ".git/hooks/pre-commit").chmod(0o755)
    files = {"entries/a.md": "# Pruning\n\nDone.\n", "entries/b.md": "# Grafting\n\nDone.\n"}
    book.write(files)
    assert "error[commit-mixed]" in commit(book, "Bring in the old notes" + WHY)
    message = f"Bring in the old notes{WHY}\n\nImported-From: notes"
    assert commit_staged(Repository.find(book.path), list(files), message, tmp_path) == book.git(
        "rev-parse", "HEAD"
    )


def test_the_steps_of_the_action(ci_book, template_repo, offline_pip, tmp_path):
    action = yaml.safe_load((PROJECT / "action.yml").read_text())
    *setup, check = action["runs"]["steps"]
    ci_book.env = offline_pip | {"GITHUB_ACTION_PATH": str(template_repo.path)}
    host = GitHub(ci_book, tmp_path)
    before = host.send()[1]
    ci_book.append({"docs/book/identity.md": "\nBe brief.\n"})
    ci_book.commit("Ask for short answers")
    job = host.checkout(after := host.send()[1])
    context = host.announce(job, "push", {"ref": "refs/heads/main", "before": before, "after": after})
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@" --without-pip\n')
    python.chmod(0o755)
    context["steps"] = {"python": {"outputs": {"python-path": str(python)}}}
    status, log = run_steps(job, setup, context)
    assert status == 0, log

    def run(**inputs):
        context["inputs"] = {name: spec["default"] for name, spec in action["inputs"].items()} | inputs
        return run_steps(job, [check], context)

    status, log = run()
    assert status == 0 and workflow_commands(log)[0].startswith("::warning title=commit-reason::"), log
    status, log = run(strict="true", **{"sarif-file": "out/$(a b).sarif", "junit-file": "-.xml"})
    assert status == 1, log
    assert json.loads(job.read("out/$(a b).sarif"))["runs"][0]["results"][0]["ruleId"] == "commit-reason"
    assert ElementTree.fromstring(job.read("-.xml")).get("failures") == "1"
    assert run(strict="yes please")[0] == 2


def test_the_action_passes_the_linters(repo, find_program):
    text = (PROJECT / "action.yml").read_text()
    page = (PROJECT / "docs/guides/ci.md").read_text()
    sample = next(block for block in page.split("```") if "sarif-file:" in block).removeprefix("yaml")
    workflow = sample.replace("OWNER/threadbook@COMMIT", "./action")
    repo.write({"action/action.yml": text, ".github/workflows/book.yml": workflow})
    repo.run(find_program("actionlint"))
    for step in yaml.safe_load(text)["runs"]["steps"][1:]:
        repo.run(find_program("shellcheck"), "--shell=bash", "-", input=step["run"])
