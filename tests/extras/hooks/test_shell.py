"""Shell commands: what is denied, and what only looks like it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadbook.extras.hooks.programs import changes_of, programs_in
from threadbook.extras.hooks.tools import why_reserved

DENIED = {
    "would skip the book's check": [
        "git commit --no-verify -m x",
        "git add -A&&git commit -anm 'Count trees'",
        "git -C . commit -m x --no-veri",
        "cd src\n/usr/bin/git merge --no-verify topic",
        "if true; then env A=b git commit -n; fi",
        "bash -lc 'git commit -n'",
        'echo "$(git commit -n)"',
        "git -c core.hooksPath=/dev/null commit -m x",
        "git config core.hooksPath none",
        "git push --no-verify origin main",
        "git -c core.hooksPath=none push",
        "git send-pack ../host.git main",
        "git config threadbook.installHooks false",
        "SKIP=threadbook git commit -m x",
        "git commit -m \"$(cat <<'EOF'\nIt's done (mostly)\nEOF\n)\" --no-verify",
    ],
    "only a person may run it": [
        "threadbook waive abc --reason x",
        "threadbook waive abc --reason --help",
        "./.threadbook/run -C docs inbox review",
        "threadbook inbox --format json review",
        "sh .threadbook/run note promote 3",
        ".venv/bin/python -P -m threadbook task approve 2",
        "uvx --from git+https://example.org/t threadbook waive abc",
        "yes | timeout 5 uv run threadbook inbox review",
        "threadbook redact --rotated abc",
        "threadbook redact --unpushed",
        "threadbook import export.zip --all",
    ],
    "is append-only": [
        "echo gone > entries/count.md",
        "sort raw/count.md | tee session-log.md",
        "cat > entries/count.md <<EOF\n# New\nEOF",
        "sed -i.bak s/212/500/ entries/*.md",
        "cd entries; rm -f count.md",
        "(cd src) && rm -rf entries",
        "git rm raw/count.md",
        "mv entries/count.md src/",
        "cp state.md entries/count.md",
        "apply_patch <<'EOF'\n*** Begin Patch\n*** Delete File: entries/count.md\n*** End Patch\nEOF",
    ],
    "cannot be checked": ["sed -i /owners/d threadbook.yml"],
    "would weaken": ["printf 'rules: {%s: off}\\n' link-broken >> threadbook.yml"],
}
PASSING = [
    "git commit -m 'Never use --no-verify' -uno",
    "git commit -am --no-verify",
    "git commit -F - <<EOF\ngit commit -n\nrm entries/count.md\nEOF",
    "git log -n 3; git merge -n topic; git push -n",
    "git config --get core.hooksPath",
    "grep -rn 'threadbook waive' docs  # git commit -n",
    "threadbook waive --help",
    "threadbook inbox harvest && threadbook task list",
    "echo 'a > entries/count.md' 2>&1 >/dev/null",
    "sed -n 1p entries/count.md > src/first.txt",
    "date >> entries/count.md",
    "git mv entries/count.md entries/trees.md",
    "cp entries/count.md src/; rm -rf src",
]


@pytest.mark.parametrize(
    ("expected", "command"), [(expected, command) for expected in DENIED for command in DENIED[expected]]
)
def test_denied(shared_book, expected, command):
    assert expected in shared_book.shell_denial(command)


@pytest.mark.parametrize("command", PASSING)
def test_passing(shared_book, command):
    assert shared_book.shell_denial(command) is None


def test_each_client_has_its_own_shell(shared_book):
    given = {"command": "rm count.md", "dir_path": "entries"}
    assert "append-only" in shared_book.denial("run_shell_command", given, "gemini")
    assert "a person" in shared_book.denial("PowerShell", {"command": r".\.threadbook\run.cmd waive abc"})


PIECES = [
    *"\n '\"\\`$()<>&|;#=-",
    "<<",
    "git",
    " commit ",
    "-m",
    "sh -c ",
    "env ",
    "printf ",
    "mv ",
    "cd ",
    "a",
]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_nothing_that_follows_hides_a_command(rest):
    programs = programs_in("git commit -n\n" + rest, "/nowhere")
    assert any(map(why_reserved, programs))
    assert all(change.path.startswith("/") for program in programs for change in changes_of(program))
