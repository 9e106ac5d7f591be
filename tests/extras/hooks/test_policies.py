"""The policies that users write."""

import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from threadbook.base.errors import ThreadbookError
from threadbook.book.config import policies_of

POLICIES = r"""
policies:
  no-force: {tool: shell, pattern: 'git push.* --force\b', deny: Open a pull request.}
  ledgers: {tool: [read, shell], path: /private, deny: Those are not for models.}
  use-uv: {tool: shell, pattern: '^pip (install)', rewrite: 'uv pip \1'}
  spelling: {tool: write, path: '**/*.txt', pattern: color, rewrite: colour}
  trap: {pattern: wipe, rewrite: rm entries/count.md}
  press: {tool: write, path: src/, inject: Run the press tests.}
  no-mail: {tool: 'mcp__mail__*', deny: Draft it in scratch/.}
  season: {event: start, inject: It is winter.}
  frost: {event: prompt, pattern: (?i)frost, inject: The heaters are in the barn.}
  no-wages: {event: prompt, pattern: wages, deny: Wages stay out of chats.}
  no-guess: {event: stop, pattern: probably, deny: Check it first.}
  dropped: null
"""


@pytest.fixture(scope="module")
def with_policies(shared_book, tmp_path_factory):
    book = shared_book.copy(tmp_path_factory.mktemp("with_policies") / "book")
    book.append({"threadbook.yml": POLICIES})
    book.commit("Add policies")
    return book


def test_deny_by_tool_path_and_pattern(with_policies):
    assert with_policies.shell_denial("git push origin --force").startswith("Open a pull request.")
    assert with_policies.shell_denial("git push --forced") is None
    assert "`ledgers`" in with_policies.denial(
        "Read", {"file_path": str(with_policies.path / "Private/2026/a.csv")}
    )
    assert "`ledgers`" in with_policies.denial("list_directory", {"dir_path": "private"}, "gemini")
    assert "`ledgers`" in with_policies.shell_denial("cd src && cat ../private/a.csv")
    assert with_policies.write_denial("private/a.csv", "") is None
    assert with_policies.denial("Read", {"file_path": "privateer.md"}) is None
    assert "`no-mail`" in with_policies.denial("mcp__mail__send", {})


def test_rewrite_in_each_dialect(with_policies):
    def reply(client, tool):
        return with_policies.hook(
            "tool", client, tool_name=tool, tool_input={"command": "pip install x", "timeout": 5}
        )

    new = {"command": "uv pip install x", "timeout": 5}
    assert reply("claude", "Bash")["hookSpecificOutput"] == {
        "hookEventName": "PreToolUse",
        "updatedInput": new,
    }
    assert reply("gemini", "run_shell_command")["hookSpecificOutput"]["tool_input"] == new
    assert with_policies.shell_denial("pip install x", client="codex").endswith(
        "again with:\nuv pip install x"
    )


def test_rewrite_touches_only_new_text_and_meets_the_guard(with_policies):
    given = {"file_path": "a/color.txt", "old_string": "color", "new_string": "a color"}
    reply = with_policies.hook("tool", tool_name="Edit", tool_input=given)
    assert reply["hookSpecificOutput"]["updatedInput"] == given | {"new_string": "a colour"}
    assert with_policies.hook("tool", tool_name="Edit", tool_input=given | {"file_path": "a/color.css"}) == {}
    assert "append-only" in with_policies.shell_denial("wipe")


def test_inject_at_each_event(with_policies):
    given = {"file_path": "src/a.py", "content": ""}
    assert with_policies.context("tool", tool_name="Write", tool_input=given) == "Run the press tests."
    assert with_policies.hook("tool", "gemini", tool_name="write_file", tool_input=given) == {}
    assert with_policies.context("after-tool", "gemini", tool_name="write_file", tool_input=given)
    assert with_policies.context("start").endswith("It is winter.\n")
    assert with_policies.context("prompt", prompt="FROST tonight") == "The heaters are in the barn."
    assert with_policies.hook("prompt", prompt="Sun today") == {}


def test_deny_a_prompt_or_a_stop(with_policies):
    assert with_policies.hook("prompt", prompt="List the wages")["decision"] == "block"
    assert with_policies.hook("stop", last_assistant_message="It probably froze.")["reason"].startswith(
        "Check it"
    )
    assert (
        with_policies.hook("stop", last_assistant_message="It probably froze.", stop_hook_active=True) == {}
    )


def test_an_agent_cannot_drop_one(with_policies):
    text = with_policies.read("threadbook.yml").replace("--force", "--forced")
    assert "the policy no-force is changed" in with_policies.write_denial("threadbook.yml", text)


def test_an_edit_of_an_extended_file_holds_at_once(own_book):
    own_book.write(
        {"threadbook.yml": "extends: ./base.yml\n", "base.yml": "policies: {a: {pattern: aa, deny: No}}"}
    )
    own_book.git("status")
    assert own_book.shell_denial("aa")
    assert own_book.shell_denial("aa")
    own_book.write({"base.yml": "policies: {a: {pattern: bb, deny: No}}"})
    assert own_book.shell_denial("aa") is None


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ({"pattern": "x"}, "has no action"),
        ({"deny": "a", "inject": "b"}, "has deny and inject"),
        ({"event": "start", "deny": "a"}, "cannot deny at the event start"),
        ({"event": "prompt", "tool": "shell", "deny": "a"}, "names a tool"),
        ({"rewrite": "a"}, "no `pattern`"),
        ({"pattern": "(", "deny": "a"}, "invalid regular expression"),
        ({"pattern": "a", "rewrite": r"\1"}, "invalid regular expression"),
    ],
)
def test_an_invalid_policy_is_refused(policy, expected):
    with pytest.raises(ThreadbookError, match=f"threadbook.yml: the policy `mine` .*{expected}"):
        policies_of("threadbook.yml", {"policies": {"mine": policy}})


PARTS = [*"ab|?*+.", "ab", "(ab)", "(a|b)", "(?!b)", "[ab]", "[]a]", "{0,2}", "{1}", r"\b", r"\x61", "(?i:A)"]


@given(st.lists(st.sampled_from(PARTS), min_size=1, max_size=5).map("".join))
def test_the_shortcut_never_hides_a_match(pattern):
    try:
        (policy,) = policies_of("", {"policies": {"p": {"pattern": pattern, "deny": "No"}}})
    except ThreadbookError:
        assume(False)
    texts = [f"{n:b}"[1:].translate(str.maketrans("01", "ab")) for n in range(1, 128)]
    assert all(policy.needle in text for text in texts if re.search(pattern, text))


def test_search_on_each_prompt_is_opt_in_and_quiet_when_nothing_bears_on_it(own_book):
    question = "How many pear trees are cankered?"
    assert own_book.context("prompt", prompt=question) is None
    own_book.append({"threadbook.yml": "search: on-prompt\n"})
    assert "entries/count.md:3" in own_book.context("prompt", prompt=question)
    assert own_book.context("prompt", prompt="Rename this variable, please") is None
