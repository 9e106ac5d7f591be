"""`save` under the user's own hooks, signing and settings."""

import pytest

from repo import BOOK, PROJECT, WHY


def test_hooks_run_for_each_commit_and_a_refusal_undoes_them_all(unsaved):
    unsaved.write({"code.py": "1\n"})
    unsaved.git("add", "code.py", "state.md")
    seen = unsaved.path / ".git/seen"
    unsaved.write_hook("pre-commit", "git diff --cached --name-only | head -1 >> .git/seen")
    unsaved.write_hook("commit-msg", '! grep -q "^Walk" "$1" || { echo "no walking"; exit 1; }')
    before = unsaved.state()
    assert "no walking" in unsaved.refusal("save", "-m", "Walk the north rows", "--why", WHY)
    assert unsaved.state() == before
    assert len(seen.read_text().split()) == 6 and "code.py" not in seen.read_text()
    assert unsaved.save("Stroll the north rows")["session"] == "2"


def test_the_commits_are_reported_as_a_hook_left_them(orchard):
    orchard.write_hook("pre-commit", "git add -A")
    entry = orchard.new_entry("Harvest")
    (commit,) = orchard.save()["commits"]
    assert (commit["commit"], commit["paths"]) == (
        orchard.git("rev-parse", "HEAD"),
        [entry, "session-log.md"],
    )


def test_commits_are_signed(orchard, tmp_path):
    key = tmp_path / "key"
    for setting in (("gpg.format", "ssh"), ("commit.gpgSign", "true"), ("user.signingKey", key)):
        orchard.git("config", *setting)
    orchard.new_entry("Harvest")
    assert "would not make the commit" in orchard.refusal("save", "-m", "Pick the pears", "--why", WHY)
    orchard.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    (tmp_path / "signers").write_text("sample@example.org " + key.with_suffix(".pub").read_text())
    orchard.git("config", "gpg.ssh.allowedSignersFile", tmp_path / "signers")
    orchard.save()
    assert orchard.git("log", "--format=%G?", "start..").split() == ["G", "G"]


def test_a_change_that_git_does_not_see_makes_no_commit(orchard):
    orchard.git("config", "core.autocrlf", "true")
    orchard.write({"identity.md": BOOK["identity.md"].replace("\n", "\r\n")})
    assert [commit["commit"] for commit in orchard.save()["commits"]] == [orchard.git("rev-parse", "HEAD")]


@pytest.mark.slow
def test_under_the_hook_of_init(unsaved):
    unsaved.git("add", "threadbook.yml")
    unsaved.git("commit", "-qm", "Load less in each session" + WHY)
    unsaved.cli("init")
    assert "error[commit-subject]" in unsaved.run("git", "commit", "-qam", "wip", check=False).stderr
    unsaved.cli("redact", "--text", "Nine", "--kind", "number")
    unsaved.cli("rename", "Frost", "Cold nights")
    assert len(unsaved.save("# 1 of the grafting plans")["commits"]) == 6
    assert unsaved.errors("--base", "start") == []


@pytest.mark.slow
def test_under_pre_commit(orchard, tmp_path, monkeypatch):
    config = (
        (PROJECT / "template/.pre-commit-config.yaml").read_text().replace("sh .threadbook/run", "threadbook")
    )
    orchard.write({".pre-commit-config.yaml": config, "code.py": "1\n"})
    orchard.commit("Check each commit" + WHY)
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    orchard.run("pre-commit", "install")
    orchard.write({"code.py": "2\n"})
    orchard.cli("rename", "Tomas", "Anselm")
    entry = orchard.new_entry("Harvest")
    orchard.append({entry: "\nWith [Anselm](../people/anselm.md).\n"})
    assert len(orchard.save()["commits"]) == 2
    assert orchard.git("status", "--porcelain") == "M code.py" and orchard.lasting_problems() == []


def test_a_stopped_rebase_is_refused_since_an_abort_would_drop_the_session(orchard):
    orchard.git("switch", "-qc", "side")
    orchard.commit_files({"code.py": "1\n"})
    orchard.git("switch", "-q", "main")
    orchard.commit_files({"code.py": "2\n"})
    orchard.git("rebase", "side", check=False)
    orchard.stage({"code.py": "3\n"})
    orchard.write({"raw/note.md": "A note.\n"})
    assert "git rebase --continue" in orchard.refusal("save", "-m", "Keep a note", "--why", WHY)
