"""The MCP server and its tools. Each tool is one function, whose docstring a model reads."""

import inspect
import json
import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import date as Date
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from mcp.server import MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from threadbook.base.errors import NeedsApproval, NoRecord, ThreadbookError
from threadbook.book.dates import find_date
from threadbook.checks.engine import audit, open_context
from threadbook.commands.context.assemble import ContextOptions, assemble_context
from threadbook.commands.context.show import manuscript, masked_record
from threadbook.commands.continuity import continuity as continuity_of
from threadbook.commands.why import report as why_command
from threadbook.commands.write import save as save_command
from threadbook.commands.write import set_trait as set_command
from threadbook.commands.write import tell as tell_command
from threadbook.commands.write.guard import validate_text
from threadbook.commands.write.new import new_record
from threadbook.commands.write.transaction import acting_as
from threadbook.extras.inbox import harvest
from threadbook.extras.inbox.edits import missing_record_hint, propose_pending_write
from threadbook.extras.inbox.store import Proposal
from threadbook.extras.search import search as search_command
from threadbook.extras.search.nearest import similarities
from threadbook.extras.search.query import Query
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Workspace
from threadbook.ledger.knowledge import look_up_fact
from threadbook.ledger.lookup import find_record
from threadbook.scan.mask import mask_values

Data = dict[str, Any]
F = TypeVar("F", bound=Callable[..., Data | str])

_MAX_FINDINGS = 100

_INSTRUCTIONS = (
    "This project's memory is a book of Markdown files. Call `context` before you start, and `save` when a "
    "piece of work is done. Never edit a committed entry: add to its end, or supersede it with `new`."
)
_ONE_CALL = threading.Lock()  # the SDK uses threads, and the book's lock only excludes processes


class ServerCall(NamedTuple):
    """The book and the agent that the server was started with. No argument of a tool can change them."""

    workspace: Workspace
    agent: str | None


class McpTool(NamedTuple):
    function: Callable[..., Data | str]
    writes: bool


class _FailedWithData(ThreadbookError):
    """A failed call that returns `data`, such as findings, along with its message."""

    def __init__(self, message: str, data: Data) -> None:
        super().__init__(message)
        self.data = data


_TOOLS: list[McpTool] = []


def tool(*, writes: bool = False) -> Callable[[F], F]:
    """Register a function as a tool. Its parameters after `call` are the tool's public arguments."""

    def register(function: F) -> F:
        _TOOLS.append(McpTool(function, writes))
        return function

    return register


@tool()
def context(
    call: ServerCall,
    about: str | None = None,
    budget: int | None = None,
    person: str | None = None,
    until: str | None = None,
    at: str | None = None,
) -> str:
    """What a session needs to read first: the rules, the state, the last sessions, and open threads.

    `about` is the work at hand, in words or paths, and brings in related records. `budget` is a limit in
    tokens. `person` gives only what that person knows, and `until` nothing past that entry. `at` is a commit.
    """
    if "" in (at, person, until) or (budget is not None and budget < 1):
        raise ThreadbookError("an argument is empty, or `budget` is under 1", "Leave it out.")
    book = call.workspace.book_at(at) if at else call.workspace.working_book()
    options = ContextOptions(budget=budget, about=about, at=at, person=person, until=until)
    return str(assemble_context(call.workspace, book, options)["text"])


@tool()
def show(call: ServerCall, file: str | None = None, kind: str | None = None) -> Data:
    """One record with its fields, sections and text: `file` is its path or title.

    Or, with `kind` (such as chapter), all entries of that kind in order, each in its newest revision.
    """
    if (file is None) == (kind is None):
        raise ThreadbookError("give either `file` or `kind`")
    if kind is not None:
        return {"kind": kind, "entries": manuscript(call.workspace, kind)}
    book = call.workspace.working_book()
    return masked_record(book, find_record(call.workspace, book, file or "")).as_json()


@tool()
def why(call: ServerCall, paths: Sequence[str] = (), base: str | None = None, limit: int = 15) -> Data:
    """The decisions and other records that bear on files, most binding first. Call it before you edit them.

    Give `paths` (files or folders), or `base` (a branch or a commit) for the files changed since then.
    """
    if bool(paths) == (base is not None):
        raise ThreadbookError("give either `paths` or `base`")
    return why_command.why(call.workspace, paths, base).as_json(max(1, limit))


@tool()
def knows(call: ServerCall, fact: str, at: str | None = None, until: str | None = None) -> Data:
    """Who knows a fact, who doesn't, who believes otherwise, and who told whom, up to the entry `until`.

    If the book lacks the fact, `near` lists similar ones.
    """
    validate_text("`fact`", fact)
    return look_up_fact(call.workspace, fact, at, until)


@tool()
def continuity(call: ServerCall, entry: str | None = None) -> Data:
    """A chapter against what its people know. `entry` names it, and is the newest draft by default.

    `slips` are the errors that rules can find. They miss paraphrases and hints, so read the chapter against
    each person's `must_not_know` in `cast`, starting with the lines in `nearest`, if any. `heard` has facts
    that are said in front of someone who lacks them, which `tell` can record.
    """
    if entry is not None:
        validate_text("`entry`", entry)
    return continuity_of(call.workspace, entry, similarities)


@tool()
def search(
    call: ServerCall,
    query: str,
    kinds: Sequence[str] = (),
    tags: Sequence[str] = (),
    since: str | None = None,
    until: str | None = None,
    scratch: bool = False,
    limit: int = 10,
) -> Data:
    """Find records by any words, or by a question. Each result has a path, a line and a snippet.

    `since` and `until` are dates. `scratch` also searches working notes, which nobody has approved.
    """
    days = (_parse_day(since) if since else None, _parse_day(until) if until else None)
    request = Query(query, tuple(kinds), tuple(tags), *days, scratch, max(1, min(limit, 100)))
    return {"results": [result._asdict() for result in search_command.search(call.workspace.folder, request)]}


@tool(writes=True)
def new(
    call: ServerCall, kind: str, title: str, supersedes: Sequence[str] = (), date: str | None = None
) -> Data:
    """Make a record (a person, thread, entry or another kind) from its skeleton. Then edit the file.

    `supersedes` names the entries that it revises, and starts from their text.
    """
    return asdict(new_record(call.workspace, kind, title, _parse_day(date), list(supersedes), call.agent))


@tool(writes=True)
def tell(
    call: ServerCall,
    person: str,
    fact: str,
    teller: str | None = None,
    entry: str | None = None,
    is_new: bool = False,
    date: str | None = None,
    others: Sequence[str] = (),
    lie: bool = False,
    truth: str | None = None,
    move: bool = False,
) -> Data:
    """Record that a person, and any `others`, have learnt a fact: from `teller`, in `entry`.

    The person `present` is everyone under the entry's `Present:`. A `lie` is believed until they learn its
    `truth`. `move` corrects where they learn it. `is_new` (--new in messages) says that it is a new fact,
    even if it resembles another.
    """
    request = tell_command.TellRequest(
        (person, *others), fact, _parse_day(date), teller, entry, is_new, call.agent, lie, truth, move
    )
    return asdict(tell_command.tell(call.workspace, request))


@tool(writes=True)
def set_trait(call: ServerCall, record: str, trait: str, value: str, entry: str | None = None) -> Data:
    """Record a trait of a person, a place or an object, such as `eyes` or `status`, from `entry` on."""
    return asdict(set_command.set_trait(call.workspace, record, trait, value, entry, call.agent))


@tool(writes=True)
def save(
    call: ServerCall,
    what: str,
    why: str,
    next: str | None = None,
    dry_run: bool = False,
    date: str | None = None,
) -> Data:
    """Check the session's work, log it, and commit it, all or nothing.

    `what` happened, in one line; `why`, for a later session; `next` is what that session should do.
    """
    saved = save_command.save(
        call.workspace, save_command.SaveRequest(what, why, _parse_day(date), next, call.agent, dry_run)
    )
    if not saved.report.ok:
        raise _FailedWithData("nothing was saved: fix these errors, and save again", saved.as_json())
    if saved.session is None:
        why_not = "There is nothing to save: the log ends with this session, and nothing has changed since."
        return saved.as_json() | {"notes": [*saved.notes, why_not]}
    return saved.as_json()


@tool(writes=True)
def propose(
    call: ServerCall, type: str, text: str, quote: str, why: str = "", person: str = "", source: str = ""
) -> Data:
    """Propose something to remember. It enters the book only if the user approves it, which no tool does.

    `type` is fact, decision, learning, task or procedure. `quote` is the words that support it, copied from
    the file `source`, or else from this conversation. `person` is who has learnt a fact.
    """
    by = call.agent or "an agent"
    draft = Proposal(type.lower(), "", text, quote, why, person, source, by, _parse_day(None))
    outcome, proposal = harvest.propose(call.workspace, draft)
    return {"proposal": proposal.id, "outcome": outcome if outcome == "proposed" else f"already {outcome}"}


@tool()
def check(call: ServerCall, base: str | None = None) -> Data:
    """Check that the book is sound. Each finding has a hint. With `base`, only the commits that it lacks."""
    if base is not None and call.workspace.repository is None:
        raise ThreadbookError("`base` needs a git repository", "Leave it out.")
    report = audit(open_context(call.workspace, Scope(base=base))).as_json()
    findings = sorted(report["findings"], key=lambda finding: finding["severity"] != "error")
    return report | {"findings": findings[:_MAX_FINDINGS]}


def _parse_day(given: str | None) -> str:
    if given is not None and not find_date(given):
        raise ThreadbookError(f"“{given}” is not one certain day", "Write it as YYYY-MM-DD.")
    return find_date(given) if given else Date.today().isoformat()


class _StrictServer(MCPServer):
    """Rejects unknown arguments. The SDK drops them, so `as` for `person` would reveal the whole book."""

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        for tool in await self.list_tools():
            known = tool.input_schema["properties"]
            if tool.name == name and (unknown := [key for key in arguments if key not in known]):
                return _result(
                    f"{name} has no argument `{unknown[0]}`. It has: {', '.join(known)}.", failed=True
                )
        return await super().call_tool(name, arguments, context)


def build_server(start: Path, agent: str | None) -> MCPServer:
    """Return a server with every tool, for the book that is found from the folder `start`."""
    with Workspace(start) as workspace:
        folder = workspace.folder
    server = _StrictServer(
        "threadbook", instructions=_INSTRUCTIONS, version=version("threadbook"), log_level="WARNING"
    )
    for tool in _TOOLS:
        hints = ToolAnnotations(read_only_hint=not tool.writes, destructive_hint=False, open_world_hint=False)
        name, description = tool.function.__name__, inspect.getdoc(tool.function)
        server.add_tool(_wrap_tool(tool, folder, agent), name, description=description, annotations=hints)
    return server


def _wrap_tool(tool: McpTool, folder: Path, agent: str | None) -> Callable[..., CallToolResult]:
    """Wrap a tool for the SDK: open the book for each call, and turn errors into results."""

    def call(**arguments: Any) -> CallToolResult:
        try:
            # Escaped backslashes are removed first, so that only a real NUL matches.
            if "\\u0000" in json.dumps(arguments).replace("\\\\", ""):
                raise ThreadbookError("an argument holds a NUL character", "Take it out.")
            # Open the workspace again, since the book changes between calls.
            with _ONE_CALL, Workspace(folder) as workspace:
                if workspace.folder != folder:
                    raise ThreadbookError(f"there is no longer a book in {folder}", "Start the server again.")
                return _result(_as_agent(tool, ServerCall(workspace, agent), arguments))
        except _FailedWithData as error:
            return _result({"error": error.message, **error.data}, failed=True)
        except ThreadbookError as error:
            return _result("\n".join(filter(None, (error.message, error.hint))), failed=True)
        except OSError as error:
            return _result(str(error), failed=True)

    # The SDK derives the tool's schema from this signature, which must not include `call`.
    parameters = list(inspect.signature(tool.function).parameters.values())[1:]
    call.__name__ = tool.function.__name__
    vars(call)["__signature__"] = inspect.Signature(parameters)
    return call


def _as_agent(tool: McpTool, call: ServerCall, arguments: dict[str, Any]) -> dict[str, Any] | str:
    """Call a tool as the agent. A write that needs a person's approval becomes a proposal."""
    try:
        with acting_as(call.agent or "an agent"):
            return tool.function(call, **arguments)
    except NeedsApproval as pending:
        proposal, note = propose_pending_write(pending)
        return {"proposal": proposal.id, "note": note}
    except NoRecord as missing:
        raise ThreadbookError(missing.message, missing_record_hint(missing)) from None


def _result(value: dict[str, Any] | str, failed: bool = False) -> CallToolResult:
    value = mask_values(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    text = text.encode(errors="replace").decode()  # a file's name may not be valid UTF-8
    data = None if isinstance(value, str) else json.loads(text)
    return CallToolResult(
        content=[TextContent(type="text", text=text)], structured_content=data, is_error=failed
    )
