"""Checking a tool call against the user's policies, the commands that agents may not run, and the guard."""

from __future__ import annotations

import os

from threadbook.extras.clients.adapter import HookAnswer
from threadbook.extras.clients.tool_calls import FileChange
from threadbook.extras.hooks import policies
from threadbook.extras.hooks.config_cache import (
    HookConfig,
    as_file_name,
    load_hook_config,
    nearest_config,
    resolved_paths,
)
from threadbook.extras.hooks.programs import (
    Program,
    changes_of,
    named_paths,
    programs_in,
    split_git_options,
    split_options,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from threadbook.extras.clients.adapter import Adapter, HookCall
    from threadbook.extras.clients.tool_calls import ToolCall
    from threadbook.extras.hooks.log import HookLog

# The subcommands of `threadbook` that only a person may run, and what each does.
_RESERVED_COMMANDS = {
    ("waive",): "accepts a finding",
    ("inbox", "review"): "decides what enters the book",
    ("note", "promote"): "makes a note a part of the book",
    ("task", "approve"): "approves a task",
}
# Likewise, for commands that are reserved only with a certain option.
_RESERVED_OPTIONS = {
    ("redact", "--rotated"): "vouches that a key was revoked",
    ("redact", "--unpushed"): "rewrites commits",
    ("import", "--all"): "commits every conversation of an account",
}

_SKIPS_CHECK = (
    "{what} would skip the book's check. Run the command without it. If the check then fails, "
    "fix what it names (`threadbook check --fix` may), or ask the user."
)
_ONLY_A_PERSON = (
    "`threadbook {name}` {does}, and only a person may run it. "
    "Give the user the exact command and your reason, and go on with other work."
)
_GIT_COMMANDS_WITH_HOOKS = ("commit", "merge", "pull", "push", "rebase", "am")
_GIT_HOOK_SETTINGS = ("core.hookspath", "threadbook.installhooks")
_GIT_OPTIONS_WITH_VALUE = (
    "--message",
    "--file",
    "--author",
    "--date",
    "--trailer",
    "--template",
    "--fixup",
    "--squash",
)


class _ResolvedCall:
    """A tool call with its shell command parsed and its paths made absolute."""

    def __init__(self, call: HookCall, tool: ToolCall, config: HookConfig) -> None:
        self.tool = tool
        # An MCP server stays in the project's folder when the session changes to another.
        start = config.folder if tool.name.startswith("mcp_") else call.folder
        self.folder = os.path.join(start, as_file_name(tool.folder))
        self.programs: list[Program] = []
        if tool.command:
            self.programs = programs_in(as_file_name(tool.command), self.folder, tool.shell)
            self.changes = [change for program in self.programs for change in changes_of(program)]
        else:
            self.changes = list(map(self._with_absolute_paths, tool.changes))

    def locations(self) -> list[str]:
        """Return every file that the call names."""
        paths = [*map(self._absolute, self.tool.paths), *(change.path for change in self.changes)]
        paths += [path for program in self.programs for path in named_paths(program)]
        return [location for path in paths for location in resolved_paths(path)]

    def edited(self) -> dict[str, str]:
        """Return the location of each file that the call changes, with its new text if it gives all of it."""
        texts = dict.fromkeys(map(self._absolute, self.tool.paths if self.tool.kind == "write" else ()), "")
        for change in self.changes:
            if (
                change.action in ("put", "append")
                and change.text is None
                and not os.path.lexists(change.path)
            ):
                continue  # it only keeps a command's output
            texts |= {change.source: ""} if change.action == "move" else {}
            texts[change.path] = change.text or ""
        return {location: text for path, text in texts.items() for location in resolved_paths(path)}

    def _with_absolute_paths(self, change: FileChange) -> FileChange:
        source = change.source and self._absolute(change.source)
        return FileChange(change.action, self._absolute(change.path), change.text, change.parts, source)

    def _absolute(self, path: str) -> str:
        return os.path.join(self.folder, os.path.expanduser(as_file_name(path)))


def before_tool(adapter: Adapter, call: HookCall, config: HookConfig, log: HookLog) -> HookAnswer:
    """Decide on a tool call. Rewrites are applied first, so that their result is checked too."""
    assert call.tool
    resolved = _ResolvedCall(call, call.tool, config)
    rewrites = []
    for policy in policies.for_tool(config, "rewrite", resolved.tool, resolved.locations):
        if (fields := policies.rewritten(policy, resolved.tool)) != resolved.tool.input:
            resolved = _ResolvedCall(call, adapter.parse_tool(resolved.tool.name, fields), config)
            rewrites.append(policy)
    if denying := policies.for_tool(config, "deny", resolved.tool, resolved.locations):
        return HookAnswer("deny", policies.denial(denying[0]))
    reserved = next(filter(None, map(why_reserved, resolved.programs)), None)
    if reason := reserved or _why_write_denied(call, config, resolved.changes):
        return HookAnswer("deny", reason)
    if rewrites and (call.is_from_plugin or not adapter.can_rewrite):
        return HookAnswer("deny", _ask_to_rewrite(rewrites[0]["name"], resolved.tool))
    answer = HookAnswer() if adapter.injects_after_tool else _text_for_tool(call, config, log, resolved)
    if rewrites:
        answer.decision, answer.input = "rewrite", resolved.tool.input
        answer.reason = ", ".join(filter(None, (policies.names_of(rewrites), answer.reason)))
    return answer


def after_tool(adapter: Adapter, call: HookCall, config: HookConfig, log: HookLog) -> HookAnswer:
    """Give the text for a tool call to a client that accepts it only after the tool has run."""
    assert call.tool
    if not adapter.injects_after_tool:
        return HookAnswer()
    return _text_for_tool(call, config, log, _ResolvedCall(call, call.tool, config))


def slips_of_tool(call: HookCall, config: HookConfig) -> HookAnswer:
    """Return the slips in any prose that a tool has just written."""
    assert call.tool
    if not config.prose:
        return HookAnswer()
    from threadbook.extras.hooks.slips import slips_after_write

    return slips_after_write(config, _ResolvedCall(call, call.tool, config).edited())


def _text_for_tool(call: HookCall, config: HookConfig, log: HookLog, resolved: _ResolvedCall) -> HookAnswer:
    """Return the text of the `inject` policies, and the records that bear on the files being edited."""
    injecting = policies.for_tool(config, "inject", resolved.tool, resolved.locations)
    records = HookAnswer()
    if edited := resolved.edited():
        from threadbook.extras.hooks.edits import records_for_edit

        records = records_for_edit(call, config, log, edited)
    return HookAnswer(
        "inject" if injecting or records.context else "pass",
        ", ".join(filter(None, (policies.names_of(injecting), records.reason))),
        context="\n\n".join(filter(None, (policies.text_of(injecting), records.context))),
        error=records.error,
    )


def _ask_to_rewrite(policy_name: str, tool: ToolCall) -> str:
    wanted = tool.input.get("command") or "\n".join(policies.tool_texts(tool))
    request = f"The book's policy `{policy_name}` asks for this in another form."
    return f"{request} Call the tool again with:\n{wanted}"


def _why_write_denied(call: HookCall, session_config: HookConfig, changes: list[FileChange]) -> str | None:
    """Check each change against the session's book and the book it is in, which may be another worktree."""
    configs = {session_config.folder: session_config}
    affected: dict[str, HookConfig] = {}
    paths: list[str] = []
    for change in changes:
        paths += [change.path, change.source] if change.action == "move" else [change.path]
    for location in (location for path in paths for location in resolved_paths(path)):
        for folder in dict.fromkeys(
            [nearest_config(location) or session_config.folder, session_config.folder]
        ):
            if folder not in configs:
                configs[folder] = load_hook_config(folder)
            if configs[folder].guards(location):
                affected[folder] = configs[folder]
    for config in affected.values():
        from threadbook.extras.hooks.simulation import why_changes_denied

        names = (os.environ.get("THREADBOOK_AGENT", ""), call.subagent, call.client)
        agent = next((name for name in names if name.casefold() in config.agents), None)
        if reason := why_changes_denied(config.folder, changes, agent):
            return reason
    return None


def why_reserved(program: Program) -> str | None:
    """Return why an agent may not run this program: it would skip the git hooks, or it needs a person."""
    for variable in program.variables:
        if variable.startswith("SKIP=") and "threadbook" in variable:
            return _SKIPS_CHECK.format(what="SKIP")
        if variable.startswith("GIT_CONFIG_") and "core.hookspath" in variable.lower():
            return _SKIPS_CHECK.format(what="Setting core.hooksPath")
    if program.name == "git":
        bypass = _git_hook_bypass(*split_git_options(program))
        return bypass and _SKIPS_CHECK.format(what=bypass)
    if program.name == "threadbook":
        words = split_options(program, ("-C",))[1]
        if words[:1] == ["mark"]:
            from threadbook.extras.hooks.approvals import why_mark_denied  # it opens the book

            return why_mark_denied(program)
        return _why_needs_a_person(words)
    return None


def _why_needs_a_person(words: list[str]) -> str | None:
    """Check the words after `threadbook` and its own options."""
    # Asking for help is harmless, but in `--reason --help` the last word is only an option's value.
    if words[-1:] in (["--help"], ["-h"]) and not (len(words) > 1 and words[-2].startswith("-")):
        return None
    for (command, option), does in _RESERVED_OPTIONS.items():
        if words[:1] == [command] and option in words:
            return _ONLY_A_PERSON.format(name=f"{command} {option}", does=does)
    # --format and its value can come between a command and its subcommand.
    without_format = [
        word
        for previous, word in zip(["", *words], words, strict=False)
        if previous != "--format" and not word.startswith("--format")
    ]
    for name, does in _RESERVED_COMMANDS.items():
        if tuple(without_format[: len(name)]) == name:
            return _ONLY_A_PERSON.format(name=" ".join(name), does=does)
    return None


def _git_hook_bypass(options: list[str], words: list[str]) -> str | None:
    """Name the part of a git command that would skip or disable its hooks, if there is one."""
    name, args = words[0] if words else "", words[1:]
    if name == "send-pack":  # it pushes without running a hook
        return "`git send-pack`"
    if name == "config":
        return _changed_hook_setting(args)
    if name not in _GIT_COMMANDS_WITH_HOOKS:
        return None
    if any("core.hookspath=" in option.lower() for option in options):
        return "Setting core.hooksPath"
    is_value = False  # whether this argument belongs to the option before it
    for arg in args:
        if is_value:
            is_value = False
        elif arg == "--":
            break
        elif arg.startswith("--"):
            if len(arg) >= len("--no-veri") and "--no-verify".startswith(arg):  # git accepts a unique prefix
                return "`--no-verify`"
            is_value = arg in _GIT_OPTIONS_WITH_VALUE
        elif arg.startswith("-") and name in ("commit", "merge"):
            # After a letter that takes a value, the rest is that value: -anm has -n, but -mnew does not.
            end = next((index for index, letter in enumerate(arg) if letter in "mFCctSu"), len(arg))
            if "n" in arg[:end] and name == "commit":
                return "`-n` (`--no-verify`)"
            is_value = end == len(arg) - 1 and arg[end] in "mFCct"
    return None


def _changed_hook_setting(args: list[str]) -> str | None:
    """Check the arguments of `git config`. Reading a setting is allowed."""
    index = next((index for index, arg in enumerate(args) if arg.lower() in _GIT_HOOK_SETTINGS), None)
    if index is None or any(arg.removeprefix("--").startswith("get") for arg in args):
        return None
    is_change = args[index + 1 :] or any("unset" in arg for arg in args)
    return f"Changing {args[index]}" if is_change else None
