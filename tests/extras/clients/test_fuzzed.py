"""What clients and hosts hand us, on generated input. Commands and patches are only parsed."""

import difflib
import json
import shlex
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzzing import damaged, json_paths, short_fuzz, token_texts, value_at
from threadbook.base.clients import all_clients, clients_with_hooks
from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.commands.scaffold import client_settings
from threadbook.commands.scaffold import client_settings as jsonc
from threadbook.commands.scaffold.answers import parse_answers
from threadbook.commands.scaffold.existing_files import with_rules
from threadbook.extras.clients.adapter import HookAnswer, adapter_of, read_payload
from threadbook.extras.clients.patches import apply_hunks, changes_in
from threadbook.extras.hooks.programs import programs_in
from threadbook.extras.hooks.shell import commands_in
from threadbook.extras.hooks.tools import why_reserved

GAPS = ("", "", " ", "\n", "\r\n", "\r", "\n\t", "/* a */", "/* // */", " // b\n", "// c\r", '// "d", }\r\n')
SERVER = '[mcp_servers.threadbook]\ncommand = ".threadbook/run"\n'


@short_fuzz
@given(
    token_texts(
        *"{}[],:", '"a"', '"b":', '"', "\\", "1", "-", "e", ".", "null", "//", "/*", "*/", '{"a":', "NaN"
    )
)
def test_json_is_read_as_the_standard_library_reads_it(text):
    try:
        ours = repr(jsonc.loads(text))
    except Unreadable as error:
        ours = "twice" if "twice" in error.message else None
    with suppress(ValueError, RecursionError):
        assert ours in (repr(json.loads(text)), "twice") or text.count("[") + text.count("{") > 100


@st.composite
def commented(draw, depth=0):
    """Some JSON with comments and trailing commas, and its value."""

    def gap():
        return draw(st.sampled_from(GAPS))

    if depth and (depth > 2 or draw(st.booleans())):
        value = draw(st.sampled_from([1, None, "a//b", "/* é"]))
        return json.dumps(value), value
    inner = [draw(commented(depth + 1)) for _ in range(draw(st.integers(0, 3)))]
    is_list = draw(st.booleans())
    keys = ["" if is_list else f'"k{n}"{gap()}:{gap()}' for n in range(len(inner))]
    body = ",".join(gap() + key + text + gap() for key, (text, _) in zip(keys, inner, strict=True))
    body += "," * bool(inner and draw(st.booleans())) + gap()
    listed = [value for _, value in inner]
    return (
        (f"[{body}]", listed)
        if is_list
        else (f"{{{body}}}", {f"k{n}": item for n, item in enumerate(listed)})
    )


def is_within(short, long):
    rest = iter(long)
    return all(item in rest for item in short)


@short_fuzz
@given(commented(), st.integers(0, 99))
def test_an_edit_of_json_changes_one_member_and_keeps_the_other_bytes(made, choice):
    text, value = made
    assert jsonc.loads(text) == value
    holders = [path for path in ((), *json_paths(value)) if isinstance(value_at(value, path), list | dict)]
    holder = value_at(value, trail := holders[choice % len(holders)])
    key = len(holder) if isinstance(holder, list) else "new"
    grown = jsonc.with_member(text, trail, None if isinstance(holder, list) else key, {"a": [2]})
    assert is_within(text, grown)
    assert value_at(jsonc.loads(grown), (*trail, key)) == {"a": [2]}
    assert jsonc.loads(jsonc.without_member(grown, (*trail, key))) == value
    if trails := list(json_paths(value)):
        shrunk = jsonc.without_member(text, trail := trails[choice % len(trails)])
        del value_at(value, trail[:-1])[trail[-1]]
        assert (jsonc.loads(shrunk), is_within(shrunk, text)) == (value, True)


HOOK = {"matcher": "Bash", "hooks": [{"command": ".threadbook/run hook claude"}]}
OURS = {"hooks": {"Stop": [HOOK]}, "mcpServers": {"threadbook": {"command": ".threadbook/run"}}}


@short_fuzz
@given(damaged(OURS | {"features": {"hooks": True}, "hooksConfig": {"disabled": ["a"]}}))
def test_settings_of_any_shape_are_joined_or_refused(theirs):
    old = json.dumps(theirs).encode()
    for client in clients_with_hooks():
        assert len(client_settings.active_hooks(all_clients()[client], lambda _: old)) < 4
    with suppress(Unreadable):
        new = client_settings.with_entries("a.json", old, json.dumps(OURS).encode())
        assert list(client_settings.our_hooks(client_settings.parse("a.json", new)))
        assert not list(
            client_settings.our_hooks(
                client_settings.parse("a.json", client_settings.without_entries("a.json", new) or b"")
            )
        )


@short_fuzz
@given(
    token_texts(
        SERVER, "[mcp_servers]\n", "[a]\n", "[[a]]\n", "b = ", "mcp_servers = ", *'1{}[]#."', "'''", "\r\n"
    )
)
def test_any_toml_is_joined_or_refused(text):
    with suppress(Unreadable):
        new = client_settings.with_entries("a.toml", text.encode(), SERVER.encode())
        assert new.startswith(text.encode())
        assert client_settings.has_server(client_settings.parse("a.toml", new), "mcp_servers")
        left = client_settings.parse("a.toml", client_settings.without_entries("a.toml", new) or b"")
        assert ".threadbook" not in str(left.get("mcp_servers", {}).get("threadbook"))


@short_fuzz
@given(
    token_texts(
        *("\n*** Add File: a", "\n*** Update File: a", "\n*** Delete File: ", "\n*** Move to: b", "\n@@"),
        *("\n*** End of File", "\n*** End Patch", "\n+a", "\n-a", "\n a", "\n-b", "\n ", "’"),
    )
)
def test_any_patch_fits_or_does_not(text):
    for change in changes_in(text):
        new = apply_hunks("a\n\nb\na\n", change.parts)
        added = {line[1:] for line in change.parts if line.startswith("+")} - {""}
        assert new is None or added <= set(new.split("\n"))


@short_fuzz
@given(st.lists(st.sampled_from(" -+"), min_size=1, max_size=20).filter(lambda signs: {*signs} != {"+"}))
def test_a_patch_from_difflib_gives_the_new_text(signs):
    old, new = ([f"line {n}" for n, sign in enumerate(signs) if sign != other] for other in "+-")
    diff = list(difflib.unified_diff(old, new, lineterm=""))[2:]
    body = ["@@" if line.startswith("@@") else line for line in diff]
    assert apply_hunks("".join(line + "\n" for line in old), body) == "".join(line + "\n" for line in new)


@short_fuzz
@given(
    token_texts(
        *";&|()<>'\"\\`$#*",
        *("$(", "<<", "<<<", "E\n", "2>", "eval ", "sh -c ", "sh ", "env ", "-u ", "a=", "cd ", "a ", "git "),
        *("commit ", "-n ", "uv run ", "python -m ", "threadbook ", "config ", "-c "),
    )
)
def test_nothing_after_a_command_hides_it_or_stops_the_reader(text):
    with suppress(ThreadbookError):
        reasons = list(map(why_reserved, programs_in("git commit -n\n" + text, "book")))
        assert "--no-verify" in reasons[0]


@short_fuzz
@given(st.lists(token_texts(*";&|()<>'\"\\`$#*a1"), min_size=1, max_size=3))
def test_quoted_words_are_read_back(words):
    escaped = ("".join("\\" * (char in '"\\`$') + char for char in word) for word in words)
    for line in (shlex.join(words), " ".join(f'"{word}"' for word in escaped)):
        assert [command.words for command in commands_in(line)] == [words]


EDIT = {"old_string": "a", "new_string": "b", "replace_all": True}
GIVEN = {"command": "ls", "file_path": "a.md", "content": "a", "include": ["a"], "edits": [EDIT], **EDIT}
TOOLS = ("Bash", "Write", "MultiEdit", "apply_patch", "replace", "read_many_files", "run_shell_command")
CALL = {"session_id": "1", "cwd": "book", "prompt": "a", "tool_input": GIVEN}


@short_fuzz
@given(
    damaged(
        *(
            CALL | {"hook_event_name": event, "tool_name": tool} | guest
            for event in ("PreToolUse", "BeforeTool")
            for tool in TOOLS
            for guest in ({}, {}, {"cursor_version": "1"}, {"sessionId": "1"})
        )
    )
)
def test_a_payload_of_any_shape_is_read_or_refused(payload):
    payload = read_payload(json.dumps(payload).encode())
    for client in clients_with_hooks():
        with suppress(ThreadbookError):
            adapter = adapter_of(adapter_of(client).sender(payload))
            call = adapter.parse_call(payload)
            if call.tool:
                assert all(isinstance(value, str) for value in (call.tool.command, *call.tool.paths))
                assert call.tool.with_text(str).keys() == call.tool.input.keys()
            assert "why" in json.dumps(adapter.format_reply(call, HookAnswer("deny", "why")))


@short_fuzz
@given(
    token_texts(
        *"[]{},:#|>!?'\"1", "_commit: ", "a: ", "- ", "&a ", "*a", "<<: ", "!!int ", "2026-13-01", "!!bool "
    )
)
def test_any_answers_file_is_read_or_refused(text):
    with suppress(ThreadbookError):
        assert isinstance(parse_answers(text.encode(), "answers.yml").get("_commit") or "", str)


@short_fuzz
@given(token_texts("/scratch/", "scratch", "*.md", " text", "!", "#", "/", "\r\n", "\\"))
def test_rules_are_added_once_and_after_the_users_own(text):
    made = b"# Ours\n/scratch/\n/log.md merge=union\n"
    for old in (text.encode(), text.encode("utf-8-sig")):
        new = with_rules(old, made)
        assert (new.startswith(old), with_rules(new, made)) == (True, new)


@pytest.mark.parametrize("edits", [1, "a", [1], {"a": 1}])
def test_edits_of_another_shape_are_named(edits):
    with pytest.raises(ThreadbookError, match="was not checked"):
        adapter_of("claude").parse_tool("MultiEdit", {"file_path": "a.md", "edits": edits})
