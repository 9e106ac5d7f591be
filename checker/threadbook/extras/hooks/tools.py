"""Judging a tool call: the user's policies, the commands that agents may not run, and the guard."""

from __future__ import annotations

import os

from threadbook.extras.clients.adapter import Answer, FileChange
from threadbook.extras.hooks import policies
from threadbook.extras.hooks.config_cache import (
    HookConfig,
    as_file_name,
    load_hook_config,
    nearest_config,
    resolved_paths,
)
from threadbook.extras.hooks.shell import Program, git_words, past_options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from threadbook.extras.clients.adapter import Adapter, HookCall, ToolCall
    from threadbook.extras.hooks.shell import Program

# The words that begin each, after `threadbook`, and what it does.
PERSONS_COMMANDS = {
    ("waive",): "accepts a finding",
    ("inbox", "review"): "decides what enters the book",
    ("note", "promote"): "makes a note a part of the book",
    ("task", "approve"): "approves a task",
}

_SKIPS = (
    "{what} would skip the book's check. Run the command without it. If the check then fails, "
    "mend what it names (`threadbook check --fix` may), or ask the user."
)
_PERSONS = (
    "`threadbook {name}` {does}, and only a person may run it. "
    "Give the user the exact command and your reason, and go on with other work."
)
_VERIFIED = ("commit", "merge", "pull", "push", "rebase", "am")
_HOOK_SETTINGS = ("core.hookspath", "threadbook.installhooks")
_TAKES_VALUE = ("--message", "--file", "--author", "--date", "--trailer", "--template", "--fixup", "--squash")


class _Use:
    """A tool call, with whole paths."""

    def __init__(self, call: HookCall, tool: ToolCall) -> None:
        self.tool = tool
        self.folder = os.path.join(call.folder, as_file_name(tool.folder))
        self.programs: list[Program] = []
        self.changes = [
            FileChange(
                it.action, self._whole(it.path), it.text, it.parts, it.source and self._whole(it.source)
            )
            for it in tool.changes
        ]
        if tool.command:
            from threadbook.extras.hooks.shell import changes_of, programs_in

            self.programs = programs_in(as_file_name(tool.command), self.folder)
            self.changes = [change for program in self.programs for change in changes_of(program)]

    def locations(self) -> list[str]:
        """All that it names."""
        paths = [*map(self._whole, self.tool.paths), *(change.path for change in self.changes)]
        if self.programs:
            from threadbook.extras.hooks.shell import named_paths

            paths += [path for program in self.programs for path in named_paths(program)]
        return [location for path in paths for location in resolved_paths(path)]

    def _whole(self, path: str) -> str:
        return os.path.join(self.folder, os.path.expanduser(as_file_name(path)))


def before_tool(adapter: Adapter, call: HookCall, brief: HookConfig) -> Answer:
    assert call.tool
    use = _Use(call, call.tool)
    rewrites = []
    for policy in policies.for_tool(brief, "rewrite", use.tool, use.locations):
        if (given := policies.rewritten(policy, use.tool)) != use.tool.input:
            use = _Use(call, adapter.parse_tool(use.tool.name, given))
            rewrites.append(policy)
    if denying := policies.for_tool(brief, "deny", use.tool, use.locations):
        return Answer("deny", policies.denial(denying[0]))
    if reason := _why_reserved(use) or _why_denied(call, brief, use):
        return Answer("deny", reason)
    if rewrites and not adapter.can_rewrite:
        return Answer("deny", _ask_to_rewrite(rewrites[0]["name"], use.tool))
    adding = [] if adapter.injects_after_tool else policies.for_tool(brief, "inject", use.tool, use.locations)
    return Answer(
        "rewrite" if rewrites else "inject" if adding else "pass",
        policies.names_of([*rewrites, *adding]),
        context=policies.words_of(adding),
        input=use.tool.input if rewrites else None,
    )


def after_tool(call: HookCall, brief: HookConfig) -> Answer:
    assert call.tool
    adding = policies.for_tool(brief, "inject", call.tool, _Use(call, call.tool).locations)
    return Answer(
        "inject" if adding else "pass", policies.names_of(adding), context=policies.words_of(adding)
    )


def _ask_to_rewrite(name: str, tool: ToolCall) -> str:
    wanted = tool.input.get("command") or "\n".join(policies.texts_of(tool))
    return f"The book's policy `{name}` asks for this in another form. Call the tool again with:\n{wanted}"


def _why_reserved(use: _Use) -> str | None:
    if not use.programs:
        return None

    return next(filter(None, map(why_reserved, use.programs)), None)


def _why_denied(call: HookCall, home: HookConfig, use: _Use) -> str | None:
    """Each file is judged by the book that it lies in, which may be in another worktree."""
    briefs = {home.folder: home}
    concerned: dict[str, HookConfig] = {}
    for change in use.changes:
        for path in (change.path, change.source) if change.action == "move" else (change.path,):
            for location in resolved_paths(path):
                for folder in dict.fromkeys([nearest_config(location) or home.folder, home.folder]):
                    brief = briefs[folder] = briefs.get(folder) or load_hook_config(folder)
                    if brief.guards(location):
                        concerned[folder] = brief
    for brief in concerned.values():
        from threadbook.extras.hooks.writes import why_changes_denied

        names = (os.environ.get("THREADBOOK_AGENT", ""), call.subagent, call.client)
        agent = next((name for name in names if name.casefold() in brief.agents), None)
        if reason := why_changes_denied(brief.folder, use.changes, agent):
            return reason
    return None


def why_reserved(program: Program) -> str | None:
    for variable in program.variables:
        if variable.startswith("SKIP=") and "threadbook" in variable:
            return _SKIPS.format(what="SKIP")
        if variable.startswith("GIT_CONFIG_") and "core.hookspath" in variable.lower():
            return _SKIPS.format(what="Setting core.hooksPath")
    if program.name == "git":
        what = _skipping(*git_words(program))
        return what and _SKIPS.format(what=what)
    if program.name == "threadbook":
        return _persons(past_options(program, ("-C",))[1])
    return None


def _persons(words: list[str]) -> str | None:
    if words[-1:] in (["--help"], ["-h"]) and not (len(words) > 1 and words[-2].startswith("-")):
        return None
    if words[:1] == ["redact"] and "--rotated" in words:
        return _PERSONS.format(name="redact --rotated", does="vouches that a key was revoked")
    if words[:1] == ["redact"] and "--unpushed" in words:
        return _PERSONS.format(name="redact --unpushed", does="rewrites commits")
    if words[:1] == ["import"] and "--all" in words:
        return _PERSONS.format(name="import --all", does="commits every conversation of an account")
    named = [
        it for before, it in zip(["", *words], words, strict=False) if "--format" not in (before, it[:8])
    ]
    for name, does in PERSONS_COMMANDS.items():
        if tuple(named[: len(name)]) == name:
            return _PERSONS.format(name=" ".join(name), does=does)
    return None


def _skipping(options: list[str], words: list[str]) -> str | None:
    name, args = words[0] if words else "", words[1:]
    if name == "send-pack":  # it pushes, and runs no hook
        return "`git send-pack`"
    if name == "config":
        key = next((at for at, it in enumerate(args) if it.lower() in _HOOK_SETTINGS), None)
        is_read = any(it.removeprefix("--").startswith("get") for it in args)
        is_set = key is not None and (args[key + 1 :] or any("unset" in it for it in args))
        return f"Changing {args[key]}" if key is not None and is_set and not is_read else None
    if name not in _VERIFIED:
        return None
    if any("core.hookspath=" in it.lower() for it in options):
        return "Setting core.hooksPath"
    is_value = False
    for arg in args:
        if is_value:
            is_value = False
        elif arg == "--":
            break
        elif arg.startswith("--"):
            if len(arg) >= len("--no-veri") and "--no-verify".startswith(arg):  # git takes any start of it
                return "`--no-verify`"
            is_value = arg in _TAKES_VALUE
        elif arg.startswith("-") and name in ("commit", "merge"):
            # In a cluster such as -anm, all that follows a letter with a value is that value.
            end = next((at for at, letter in enumerate(arg) if letter in "mFCctSu"), len(arg))
            if "n" in arg[:end] and name == "commit":
                return "`-n` (`--no-verify`)"
            is_value = end == len(arg) - 1 and arg[end] in "mFCct"
    return None
