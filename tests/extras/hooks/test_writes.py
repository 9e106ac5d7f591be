"""Writes that are denied before they happen, and those that must pass."""

import pytest

from fake_secrets import fake
from repo import BOOK, WHY
from threadbook.extras.clients.patches import apply_hunks, changes_in
from threadbook.extras.hooks.writes import why_denied
from threadbook.git.workspace import Workspace

ENTRY = "entries/count.md"


def edit(path, old, new):
    return {"file_path": path, "old_string": old, "new_string": new}


def patch(*lines):
    return {"command": "\n".join(["*** Begin Patch", *lines, "*** End Patch"])}


@pytest.mark.parametrize(
    ("client", "tool", "given"),
    [
        ("claude", "Write", {"file_path": ENTRY, "content": "# Tree count\n"}),
        ("claude", "Edit", edit("people/../" + ENTRY, "212", "500")),
        ("claude", "Edit", edit("entries/quote.md", 'said "no"', 'said "yes"')),
        ("claude", "MultiEdit", {"file_path": ENTRY, "edits": [edit("", "212", "500")]}),
        ("gemini", "write_file", {"file_path": "session-log.md", "content": "# Session log\n"}),
        ("gemini", "replace", edit("raw/count.md", "212", "500")),
        ("codex", "apply_patch", patch(f"*** Update File: {ENTRY}", "@@", "-Nine are cankered.  ", "+None.")),
        ("codex", "apply_patch", patch("*** Add File: a.txt", "+a", f"*** Delete File: {ENTRY}")),
        ("codex", "apply_patch", patch(f"*** Update File: {ENTRY}", "*** Move to: src/count.md")),
    ],
)
def test_committed_text_stays(shared_book, client, tool, given):
    assert "is append-only" in shared_book.denial(tool, given, client)


@pytest.mark.parametrize(
    ("client", "tool", "given"),
    [
        ("claude", "Write", {"file_path": ENTRY, "content": BOOK[ENTRY] + "\nOne fell.\n"}),
        ("claude", "Write", {"file_path": "entries/new.md", "content": "# New\n"}),
        ("claude", "Edit", edit("entries/quote.md", 'said "no".\n', 'said "no".\nTwice.\n')),
        ("claude", "Edit", edit("state.md", "early", "late")),
        ("claude", "Edit", edit("src/press.py", "absent", "x")),
        ("claude", "Read", {"file_path": ENTRY}),
        ("codex", "apply_patch", patch(f"*** Update File: {ENTRY}", "@@", "+One fell.")),
        ("codex", "apply_patch", patch(f"*** Update File: {ENTRY}", "*** Move to: entries/trees.md")),
    ],
)
def test_honest_work_passes(shared_book, client, tool, given):
    assert shared_book.denial(tool, given, client) is None


def test_an_edit_that_a_client_might_guess_at_is_denied(shared_book):
    assert "quote it exactly" in shared_book.denial("replace", edit(ENTRY, "There  are 212", "x"), "gemini")


def test_a_patch_lands_where_its_landmarks_say():
    lines = ("*** Update File: f", "@@ ## B", "-x", "+y", "@@", " z", "+end", "*** End of File")
    (change,) = changes_in(patch(*lines)["command"])
    assert apply_hunks("## A\nx\n## B\nx\nz\nz\n", change.parts) == "## A\nx\n## B\ny\nz\nz\nend\n"


def test_text_is_free_until_it_is_protected(own_book):
    own_book.append({"threadbook.yml": "history: {trunk: main}\n"})
    own_book.commit("Work in pull requests" + WHY)
    own_book.git("switch", "-qc", "work")
    own_book.write({"entries/new.md": "# New\n\nFirst try.\n"})
    own_book.commit("Try a new entry" + WHY)
    assert own_book.write_denial("entries/new.md", "# New\n\nSecond try.\n") is None
    assert "append-only" in own_book.write_denial(ENTRY, "# Gone\n")


def test_a_rewritten_file_can_be_restored(own_book):
    own_book.write({ENTRY: "# Spoilt\n"})
    own_book.commit("Spoil the count" + WHY)
    assert own_book.write_denial(ENTRY, BOOK[ENTRY]) is None


def test_a_link_a_worktree_and_an_inner_book_are_guarded_too(own_book, tmp_path):
    (own_book.path / "src/link").symlink_to("../entries")
    own_book.write(
        {"src/inner/threadbook.yml": "book_dir: Bücher\n", "src/inner/Bücher/entries/a.md": "# A\n"}
    )
    own_book.commit("Start an inner book" + WHY)
    own_book.git("worktree", "add", "-q", tmp_path / "other")
    for path in ("src/link/count.md", tmp_path / "other" / ENTRY, "src/inner/Bücher/entries/a.md"):
        assert "append-only" in own_book.write_denial(path, "# Gone\n")


def test_an_oversized_file_may_only_shrink(own_book):
    assert "must stay under 2,048" in own_book.write_denial("state.md", "x" * 2048)
    assert own_book.write_denial("state.md", "x" * 2047) is None
    own_book.write({"state.md": "x" * 3000})
    assert own_book.write_denial("state.md", "x" * 2999) is None
    assert "size limit" in own_book.write_denial("state.md", "x" * 3001)
    assert own_book.write_denial("threads/frost.md", BOOK["threads/frost.md"] + "\nColder.\n") is None


def test_a_secret_stays_out_of_the_book_and_out_of_the_log(own_book):
    key = fake("github")
    reason = own_book.write_denial("threads/frost.md", f"# Frost\n\nUse {key}\n")
    assert "Line 3 of threads/frost.md would hold a secret" in reason
    assert "secret" in own_book.shell_denial(f"echo {key} >> raw/count.md")
    assert own_book.write_denial("scratch/keys.md", key) is None
    assert key not in reason
    assert key.encode() not in (own_book.path / "scratch/hooks/log.sqlite").read_bytes()


def test_an_agent_keeps_to_its_own_paths(shared_book, monkeypatch):
    assert "not Scribe's to write" in shared_book.write_denial("state.md", "x", agent_type="Scribe")
    assert shared_book.write_denial("state.md", "x", agent_type="Explore") is None
    monkeypatch.setenv("THREADBOOK_AGENT", "scribe")
    assert "gives this agent people/" in shared_book.shell_denial("date > threads/new.md")
    assert shared_book.write_denial("people/jo.md", "# Jo\n") is None
    assert shared_book.shell_denial("echo more >> session-log.md") is None


@pytest.mark.parametrize(
    ("path", "added", "expected"),
    [
        ("threadbook.yml", "rules: {history-rewritten: off}\n", "goes from error to off"),
        ("threadbook.yml", "kinds: {entry: {category: mutable}}\n", "would weaken"),
        ("threadbook.yml", "policies: {a: {pattern: x, rewrite: y}}\n", "rewrites what tools do"),
        ("threadbook.yml", "rulez: 1\n", "Did you mean `rules`"),
        ("threadbook.yml", "rules: {commit-reason: error}\n", None),
        (".threadbook/waivers.yml", "- {id: abc, rule: link-broken, reason: No}\n", "waiver is added"),
        (".threadbook/run", "exit 0\n", "chooses the checker"),
        (".git/hooks/commit-msg", "exit 0\n", "whether commits are checked"),
    ],
)
def test_the_config_may_only_get_stricter(shared_book, path, added, expected):
    reason = shared_book.write_denial(
        path, (shared_book.read(path) if (shared_book.path / path).exists() else "") + added
    )
    assert expected in reason if expected else reason is None


def test_hooks_cannot_be_switched_off(adopted):
    path = ".claude/settings.json"
    assert adopted.write_denial(path, adopted.read(path).replace("opus", "sonnet")) is None
    assert "switch off" in adopted.write_denial(path, adopted.read(path).replace("PreToolUse", "PostToolUse"))
    assert "switch off" in adopted.write_denial(".claude/settings.local.json", '{"disableAllHooks": true}')
    assert "switch off" in adopted.shell_denial("rm -r .codex")


def test_the_committed_config_keeps_guard_while_the_other_is_broken(own_book):
    good = own_book.read("threadbook.yml")
    own_book.write({"threadbook.yml": "rules: [\n"})
    assert "append-only" in own_book.write_denial(ENTRY, "# Gone\n")
    assert own_book.write_denial("threadbook.yml", good) is None
    assert "threadbook.yml" in own_book.send(own_book.payload("start"))["systemMessage"]


def test_the_guard_alone_takes_paths_from_the_top(shared_book):
    with Workspace(shared_book.path / "people") as workspace:
        assert "would remove it" in why_denied(workspace, {ENTRY: None})
        assert "loses its settings" in why_denied(workspace, {"threadbook.yml": None})
        assert why_denied(workspace, {"people/jo.md": b"# Jo\n"}, "scribe") is None


def test_the_hint_for_a_removal_names_what_passes(shared_book):
    reason = shared_book.shell_denial(f"rm {ENTRY}")
    assert "`git mv`" in reason and "threadbook rename" not in reason
    assert shared_book.shell_denial(f"git mv {ENTRY} entries/trees.md") is None
