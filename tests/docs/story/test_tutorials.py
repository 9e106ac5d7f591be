"""The tutorials' own commands, in one shell, print what the pages say."""

import re

import pytest

from repo import PROJECT, Repo

pytestmark = pytest.mark.slow

NEXT = "=== the next block ==="


def normalize(text):
    """Replace the dates, commit ids and session suffixes that differ from run to run."""
    for pattern in (r"\d{4}-\d\d-\d\d", r"(?<=commit )[0-9a-f]{8}", r"(?<=session \d-)\w{4}"):
        text = re.sub(pattern, "…", text)
    return text


@pytest.mark.parametrize(
    ("page", "command", "hidden"),
    [("novelist", "context --as", "millpond"), ("team", "show --kind", "# Retry three times")],
)
def test_a_tutorial(tmp_path, page, command, hidden):
    text = (PROJECT / f"docs/start/tutorial-{page}.md").read_text(encoding="utf-8")
    blocks = re.findall(r"(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", text)
    assert 2 * (len(blocks) + sum(bool(shown) for _, shown in blocks)) == text.count("```")
    script = "exec 2>&1; trap 'echo \"[exit $?]\"' ERR\n" + f"echo '{NEXT}'\n".join(
        commands for commands, _ in blocks
    )
    outputs = Repo(tmp_path).run("bash", "-c", script).stdout.split(NEXT)

    for (commands, shown), output in zip(blocks, outputs, strict=True):
        assert re.findall(r"\[exit (\d+)\]", output) == re.findall(r"# exits (\d+)", commands), output
        assert "# exits" in commands or not re.search(
            r"warning\[(?!commit-pending|session-unlogged)", output
        ), output
        assert re.search(".*".join(map(re.escape, normalize(shown).splitlines())), normalize(output), re.S), (
            output
        )
        assert command not in commands or hidden not in output
    assert any(command in commands for commands, _ in blocks)
    assert len(list(tmp_path.rglob("site.html"))) == 1
