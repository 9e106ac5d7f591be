"""The generated pre-commit config, and this repository's hooks and action."""

import json
import shlex
import sys
from xml.etree import ElementTree

import pytest
import yaml

from ci_hosts import GitHub, commands, run_steps
from kit import PROJECT, WHY

ENTRY = "docs/book/entries/count.md"
CONFIG = ".pre-commit-config.yaml"


def commit(book, message):
    book.git("add", "-A")
    done = book.run("git", "commit", "-m", message, check=False)
    return done.stderr if done.returncode else None


@pytest.mark.parametrize("config", ["generated", "ours, with the book in a subfolder"])
def test_hooks_under_pre_commit(fresh, config, source, borrowed_libraries, tmp_path):
    fresh.env |= borrowed_libraries | {"PRE_COMMIT_HOME": str(tmp_path / "pre-commit")}
    entry = ENTRY
    if config != "generated":
        (fresh.path / "notes").mkdir()
        fresh.git("mv", "threadbook.yml", "AGENTS.md", "docs", "notes")
        entry = f"notes/{ENTRY}"
        offered = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())
        hooks = [{"id": hook["id"], "entry": "threadbook -C notes"} for hook in offered]
        repos = [{"repo": str(source.path), "rev": source.git("rev-parse", "HEAD"), "hooks": hooks}]
        fresh.write({CONFIG: yaml.dump(yaml.safe_load(fresh.read(CONFIG)) | {"repos": repos})})
        fresh.commit("Take the hooks from Threadbook's repository" + WHY)
    fresh.run("pre-commit", "install")

    fresh.append({entry: "Nine are cankered.\n"})
    assert "error[commit-subject]" in commit(fresh, "wip")
    assert commit(fresh, "Count the cankered trees" + WHY) is None
    fresh.git("rm", "-q", entry)
    assert "error[history-removed]" in commit(fresh, "Forget the count of trees" + WHY)
    fresh.git("commit", "-q", "--no-verify", "-m", "Forget the count of trees")
    done = fresh.run("pre-commit", "run", "--hook-stage", "manual", check=False)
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


def test_the_steps_of_the_action(fresh, source, borrowed_libraries, tmp_path):
    action = yaml.safe_load((PROJECT / "action.yml").read_text())
    *setup, check = action["runs"]["steps"]
    fresh.env = borrowed_libraries | {"GITHUB_ACTION_PATH": str(source.path)}
    host = GitHub(fresh, tmp_path)
    before = host.send()[1]
    fresh.append({"docs/book/identity.md": "\nBe brief.\n"})
    fresh.commit("Ask for short answers")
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
    assert status == 0 and commands(log)[0].startswith("::warning title=commit-reason::"), log
    status, log = run(strict="true", **{"sarif-file": "out/$(a b).sarif", "junit-file": "-.xml"})
    assert status == 1, log
    assert json.loads(job.read("out/$(a b).sarif"))["runs"][0]["results"][0]["ruleId"] == "commit-reason"
    assert ElementTree.fromstring(job.read("-.xml")).get("failures") == "1"
    assert run(strict="yes please")[0] == 2


def test_the_action_passes_the_linters(repo, program):
    text = (PROJECT / "action.yml").read_text()
    page = (PROJECT / "docs/guides/ci.md").read_text()
    sample = next(block for block in page.split("```") if "sarif-file:" in block).removeprefix("yaml")
    workflow = sample.replace("OWNER/threadbook@COMMIT", "./action")
    repo.write({"action/action.yml": text, ".github/workflows/book.yml": workflow})
    repo.run(program("actionlint"))
    for step in yaml.safe_load(text)["runs"]["steps"][1:]:
        repo.run(program("shellcheck"), "--shell=bash", "-", input=step["run"])
