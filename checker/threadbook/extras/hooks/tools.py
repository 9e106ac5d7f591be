"""Judging a tool call: the user's policies first, and then the book's own guards."""

from __future__ import annotations

import os

from threadbook.extras.clients.calls import Answer, Change
from threadbook.extras.hooks import policies
from threadbook.extras.hooks.config_cache import Brief, brief_at, nameable, nearest_config, spellings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from threadbook.extras.clients.adapter import Adapter
    from threadbook.extras.clients.calls import Call, Tool
    from threadbook.extras.hooks.programs import Program


class _Use:
    """A tool call, with whole paths."""

    def __init__(self, call: Call, tool: Tool) -> None:
        self.tool = tool
        self.folder = os.path.join(call.folder, nameable(tool.folder))
        self.programs: list[Program] = []
        self.changes = [
            Change(it.action, self._whole(it.path), it.text, it.parts, it.source and self._whole(it.source))
            for it in tool.changes
        ]
        if tool.command:
            from threadbook.extras.hooks.effects import changes_of
            from threadbook.extras.hooks.programs import programs_in

            self.programs = programs_in(nameable(tool.command), self.folder)
            self.changes = [change for program in self.programs for change in changes_of(program)]

    def locations(self) -> list[str]:
        """All that it names."""
        paths = [*map(self._whole, self.tool.paths), *(change.path for change in self.changes)]
        if self.programs:
            from threadbook.extras.hooks.effects import named_paths

            paths += [path for program in self.programs for path in named_paths(program)]
        return [location for path in paths for location in spellings(path)]

    def _whole(self, path: str) -> str:
        return os.path.join(self.folder, os.path.expanduser(nameable(path)))


def before_tool(adapter: Adapter, call: Call, brief: Brief) -> Answer:
    assert call.tool
    use = _Use(call, call.tool)
    rewrites = []
    for policy in policies.for_tool(brief, "rewrite", use.tool, use.locations):
        if (given := policies.rewritten(policy, use.tool)) != use.tool.input:
            use = _Use(call, adapter.tool(use.tool.name, given))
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


def after_tool(call: Call, brief: Brief) -> Answer:
    assert call.tool
    adding = policies.for_tool(brief, "inject", call.tool, _Use(call, call.tool).locations)
    return Answer(
        "inject" if adding else "pass", policies.names_of(adding), context=policies.words_of(adding)
    )


def _ask_to_rewrite(name: str, tool: Tool) -> str:
    wanted = tool.input.get("command") or "\n".join(policies.texts_of(tool))
    return f"The book's policy `{name}` asks for this in another form. Call the tool again with:\n{wanted}"


def _why_reserved(use: _Use) -> str | None:
    if not use.programs:
        return None
    from threadbook.extras.hooks.reserved import why_reserved

    return next(filter(None, map(why_reserved, use.programs)), None)


def _why_denied(call: Call, home: Brief, use: _Use) -> str | None:
    """Each file is judged by the book that it lies in, which may be in another worktree."""
    briefs = {home.folder: home}
    concerned: dict[str, Brief] = {}
    for change in use.changes:
        for path in (change.path, change.source) if change.action == "move" else (change.path,):
            for location in spellings(path):
                for folder in dict.fromkeys([nearest_config(location) or home.folder, home.folder]):
                    brief = briefs[folder] = briefs.get(folder) or brief_at(folder)
                    if brief.guards(location):
                        concerned[folder] = brief
    for brief in concerned.values():
        from threadbook.extras.hooks.writes import why_changes_denied

        names = (os.environ.get("THREADBOOK_AGENT", ""), call.subagent, call.client)
        agent = next((name for name in names if name.casefold() in brief.agents), None)
        if reason := why_changes_denied(brief.folder, use.changes, agent):
            return reason
    return None
