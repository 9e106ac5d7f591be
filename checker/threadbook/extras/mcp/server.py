"""Offers the tools through the official SDK, which keeps all but the protocol off standard output."""

import inspect
import json
import threading
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mcp.server import MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from threadbook.base.errors import NeedsApproval, NoRecord, ThreadbookError
from threadbook.commands.write.authority import acting_as
from threadbook.extras.inbox.awaited import hint_for
from threadbook.extras.inbox.edits import propose_held
from threadbook.extras.mcp.tools import TOOLS, Call, Refused, Tool
from threadbook.git.workspace import Place
from threadbook.scan.mask import mask_values

_INSTRUCTIONS = (
    "This project's memory is a book of Markdown files. Call `context` before you start, and `save` when a "
    "piece of work is done. Never edit a committed entry: add to its end, or supersede it with `new`."
)
_ONE_CALL = threading.Lock()  # the SDK gives each call a thread, and the book's lock is a process's


class _Strict(MCPServer):
    """The SDK drops an unknown argument, so `as` for `person` would give the whole book away."""

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        for tool in await self.list_tools():
            known = tool.input_schema["properties"]
            if tool.name == name and (unknown := [it for it in arguments if it not in known]):
                return _result(
                    f"{name} has no argument `{unknown[0]}`. It has: {', '.join(known)}.", failed=True
                )
        return await super().call_tool(name, arguments, context)


def build_server(start: Path, agent: str | None) -> MCPServer:
    with Place(start) as place:
        folder = place.folder
    server = _Strict(
        "threadbook", instructions=_INSTRUCTIONS, version=version("threadbook"), log_level="WARNING"
    )
    for tool in TOOLS:
        hints = ToolAnnotations(read_only_hint=not tool.writes, destructive_hint=False, open_world_hint=False)
        name, words = tool.function.__name__, inspect.getdoc(tool.function)
        server.add_tool(_bound(tool, folder, agent), name, description=words, annotations=hints)
    return server


def _bound(tool: Tool, folder: Path, agent: str | None) -> Callable[..., CallToolResult]:
    def call(**arguments: Any) -> CallToolResult:
        try:
            if "\\u0000" in json.dumps(arguments).replace("\\\\", ""):
                raise ThreadbookError("an argument holds a NUL character", "Take it out.")
            with _ONE_CALL, Place(folder) as place:  # opened anew, since the book changes between calls
                if place.folder != folder:
                    raise ThreadbookError(f"there is no longer a book in {folder}", "Start the server again.")
                return _result(_as_agent(tool, Call(place, agent), arguments))
        except Refused as error:
            return _result({"error": error.message, **error.data}, failed=True)
        except ThreadbookError as error:
            return _result("\n".join(filter(None, (error.message, error.hint))), failed=True)
        except OSError as error:
            return _result(str(error), failed=True)

    own = list(inspect.signature(tool.function).parameters.values())[1:]
    call.__name__ = tool.function.__name__
    vars(call)["__signature__"] = inspect.Signature(own)
    return call


def _as_agent(tool: Tool, call: Call, arguments: dict[str, Any]) -> dict[str, Any] | str:
    try:
        with acting_as(call.agent or "an agent"):
            return tool.function(call, **arguments)
    except NeedsApproval as held:
        proposal, told = propose_held(held)
        return {"proposal": proposal.id, "note": told}
    except NoRecord as missing:
        raise ThreadbookError(missing.message, hint_for(missing)) from None


def _result(value: dict[str, Any] | str, failed: bool = False) -> CallToolResult:
    value = mask_values(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    text = text.encode(errors="replace").decode()  # a file's name may be no UTF-8
    data = None if isinstance(value, str) else json.loads(text)
    return CallToolResult(
        content=[TextContent(type="text", text=text)], structured_content=data, is_error=failed
    )
