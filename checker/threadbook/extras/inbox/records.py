"""Planning the record that a proposal becomes, and committing only that."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

from threadbook.base.errors import NoRecord, ThreadbookError
from threadbook.base.markdown.document import parse_body
from threadbook.base.markdown.names import key_of
from threadbook.base.markdown.splice import escape_inline, escape_markdown, one_line
from threadbook.base.wording import suggest
from threadbook.book.config import Config
from threadbook.book.contents import Book
from threadbook.book.facts import read_fact
from threadbook.book.kinds import Kind, as_names
from threadbook.book.links import Links, link_to
from threadbook.book.snapshot import Overlay
from threadbook.checks.engine import check_edit, open_context
from threadbook.commands.write import fact_lists
from threadbook.commands.write.edits import RecordEdit
from threadbook.commands.write.guard import book_with_files
from threadbook.commands.write.naming import choose_path, slug_of
from threadbook.commands.write.new import WriteResult, add_to_thread_index, from_skeleton, refuse_superseded
from threadbook.commands.write.transaction import (
    PlannedCommit,
    active_agent,
    named_agent,
    needs_approval,
    write_and_commit,
)
from threadbook.extras.inbox.store import Proposal
from threadbook.extras.tasks.manager import read_checklist
from threadbook.git.setup import uncommitted
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Workspace
from threadbook.ledger.chains import Chains
from threadbook.ledger.lookup import find_record
from threadbook.ledger.people import People

_APPROVED_TRAILER = "Approved-Proposal"
TASK = "task"

_STEP = re.compile(r"\s*(\d{1,3}[.)]|[-*+])\s+(.*)")
_FIELD_LIKE = re.compile(r"(?i)\W*(?:super[sc]edes\b|(?:[^\s:：]+\s+){0,2}[^\s:：]+\s*[:：](?!//|\d\d|$))")


@dataclass
class WritePlan:
    """The files that approving a proposal would write. None deletes a file."""

    files: dict[str, bytes | None]  # the record itself comes first
    name: str = ""  # what it creates or adds, such as `decision`
    concerns: list[str] = field(default_factory=list)  # each calls for a second look

    @property
    def path(self) -> str:
        return next(iter(self.files))


def refuse_agents(workspace: Workspace, command: str) -> None:
    """Raise if an agent is running the command. Hooks deny it too, but they may not be installed."""
    if (agent := active_agent()) and (named_agent() or needs_approval(workspace)):
        hint = f"Give the user the command. If you are the user, run it in a terminal outside {agent}."
        raise ThreadbookError(
            f"only a person may run `threadbook {command}`, and {agent} is running this", hint
        )


def commit_plan(
    workspace: Workspace, book: Book, plan: WritePlan, subject: str, body: list[str], id: str
) -> list[str]:
    """Commit a plan's files, and return the commit ids. The caller must hold the book's lock.

    The book is first checked as the commits will leave it, whether or not a git hook is installed.
    """
    if not (workspace.repository and workspace.repository.head):
        raise ThreadbookError(
            "the book has no commit to add to", "Run `threadbook init`, or commit it first."
        )
    for path, state in uncommitted(workspace.repository, plan.files).items():
        location = workspace.disk(path)
        if state == "!!":
            raise ThreadbookError(f"git ignores {path}", "Redirect it, or take the path out of .gitignore.")
        if (location.read_bytes() if location.is_file() else None) != plan.files.get(path):
            hint = "Save or commit that work first, so that this commit holds only what you approved."
            raise ThreadbookError(f"{path} has changes that are not committed", hint)
    after = Book(Overlay(workspace.book_at("HEAD").snapshot, plan.files), book.config)
    if errors := check_edit(open_context(workspace, Scope(staged=True), after), skip=("commit",)).errors:
        listed = "".join(f"\n  {error.path}: {error.message}" for error in errors[:5])
        hint = "Edit it or redirect it. If it links to work that is not saved, save that first."
        raise ThreadbookError(f"nothing was written, because of this:{listed}", hint)
    # One line for each paragraph, so that no text can act as a trailer or as git's scissors line.
    paragraphs = [
        one_line(subject).lstrip("#; "),
        *map(one_line, filter(None, body)),
        f"{_APPROVED_TRAILER}: {id}",
    ]
    message = "\n\n".join(paragraphs) + "\n"
    return write_and_commit(
        workspace, plan.files, [PlannedCommit(paths, message) for paths in _commit_groups(book.config, plan)]
    )


def _commit_groups(config: Config, plan: WritePlan) -> list[list[str]]:
    """Split files into commits as the commit rules require: config, sources, each entry, static, the rest."""
    remaining = dict(plan.files)

    def take(wanted: Callable[[str], object]) -> list[str]:
        paths = list(filter(wanted, remaining))
        for path in paths:
            del remaining[path]
        return paths

    def is_a(path: str, name: str) -> bool:
        return bool((kind := config.kind_of(path)) and name in (*kind.lineage, kind.category))

    if any(data is None and config.protects(path) for path, data in remaining.items()):
        return [list(remaining)]  # a move: in two commits it would look like a deletion and a new file
    groups = [take(lambda path: is_a(path, "config")), take(lambda path: is_a(path, "raw"))]
    groups += [[path] for path in take(lambda path: is_a(path, "entry"))]
    groups += [take(lambda path: is_a(path, "static")), list(remaining)]
    return list(filter(None, groups))


@dataclass(frozen=True)
class RecordContent:
    """What a new record says. All fields but the title are Markdown."""

    type: str
    title: str
    body: str
    provenance: str
    why: str = ""
    front: str = ""
    source: str = ""  # a file of raw/
    seed: str = ""  # for the suffix of its name


def creatable_kind(book: Book, name: str) -> Kind | None:
    """Return the kind with this name if it has a file for each record, or else None."""
    kinds = {
        key_of(kind.name): kind
        for kind in book.config.kinds.values()
        if "slug" in (kind.settings.get("new") or "")
    }
    return kinds.get(key_of(name))


def kind_or_entry(book: Book, type: str) -> Kind:
    """Return the book's kind with this name, or else its plain entry."""
    if kind := creatable_kind(book, type) or creatable_kind(book, "entry"):
        return kind
    raise ThreadbookError(f"this book has no kind for a {type}", "Redirect it to a kind that it has.")


def destination(workspace: Workspace, book: Book, proposal: Proposal) -> Kind | str:
    """Return the kind of record that a proposal creates, or the path of the file that it adds to."""
    to = proposal.to
    if key_of(to or proposal.type) in (TASK, "tasks"):
        return book.config.tasks_path(book.files)
    if not to:
        people = People(book).named(proposal.person) if proposal.person else []
        return people[0] if len(people) == 1 else kind_or_entry(book, proposal.type)
    if key_of(to) in ("fact", "decision", "learning", "procedure") or creatable_kind(book, to):
        return kind_or_entry(book, to)
    try:
        path = find_record(workspace, book, to)
    except NoRecord as error:
        kinds = [TASK, "notepad", "wiki", *(name for name in book.config.kinds if creatable_kind(book, name))]
        hint = error.hint if error.hint.startswith("Did") else suggest(to, kinds)
        raise ThreadbookError(f"the book has no kind and no record named “{to}”", hint) from None
    if any(map(book.kinds[path].is_a, ("log", "bootstrap"))):
        raise ThreadbookError(f"{path} takes no proposals", "Redirect it to another record.")
    return path


def plan_statement(workspace: Workspace, book: Book, proposal: Proposal, date: str) -> WritePlan:
    """Plan a new record for a proposal, or a line in an existing one."""
    target = destination(workspace, book, proposal)
    if isinstance(target, Kind):
        body, why = as_markdown(proposal.text), as_markdown(proposal.why)
        source = proposal.source if _is_committed_original(workspace, book, proposal.source) else ""
        provenance, seed = _provenance(proposal, date), proposal.id + proposal.seed
        content = RecordContent(
            proposal.type, proposal.title, body, provenance, why, source=source, seed=seed
        )
        return plan_record(workspace, book, target, content, date, proposal.supersedes)
    if proposal.supersedes:
        raise ThreadbookError(f"a line in {target} supersedes nothing", "Redirect it to a kind of entry.")
    if target == book.config.tasks_path([target]):
        return WritePlan({target: _with_task(workspace, book, proposal.text)}, TASK)
    edit, kind = RecordEdit(workspace, book, target), book.kinds[target]
    words, origin = escape_markdown(proposal.text), [date, f"proposal {proposal.id}"]
    if kind.is_a("person"):
        fact = read_fact(one_line(proposal.text))
        for unknown in filter(fact.is_same, book.outline(target).doesnt_know):
            fact_lists.remove_fact(edit, unknown)
        fact_lists.add_fact(edit, words, "", origin, None, book)
        fact_lists.refuse_if_misread(book, book_with_files(book, edit.files), target, fact)
    elif kind.category == "append-only":
        edit.splice.append_block(f"## Addendum {date}", "", *as_markdown(proposal.text).split("\n"))
        edit.splice.append_block(*_provenance(proposal, date).split("\n"))
    elif edit.section("timeline") or kind.is_a("thread"):
        edit.add_items("timeline", "Timeline", f"{date}: {escape_inline(proposal.text)} ({origin[1]})")
    else:
        edit.add_items("notes", "Notes", f"{words} ({', '.join(origin)})")
    return WritePlan({**edit.files}, "fact" if kind.is_a("person") else proposal.type)


def _is_committed_original(workspace: Workspace, book: Book, path: str) -> bool:
    """Return whether a file is in raw/ and in git, so that a record can link to it."""
    is_original = path in book.kinds and book.kinds[path].is_a("raw")
    return bool(is_original and workspace.repository and not uncommitted(workspace.repository, [path]))


def plan_record(
    workspace: Workspace, book: Book, kind: Kind, content: RecordContent, date: str, supersedes: str
) -> WritePlan:
    """Plan a new record by filling the kind's skeleton with `content`."""
    path = choose_path(workspace, book, kind, content.title, date, content.seed)
    skeleton = from_skeleton(kind, content.title, date, slug_of(content.title)).decode()
    head, sections = _split_sections(skeleton, kind)
    if "accepted" in as_names((kind.settings.get("statuses") or {}).get("active")):
        head = re.sub(r"(?m)^Status:.*", "Status: accepted", head)
    fields = [_supersedes_field(workspace, book, kind, path, supersedes)] if supersedes else []
    fields += [f"Source: {link_to(path, content.source, '')}"] if content.source else []
    if fields:
        head += ("\n\n" if head.rpartition("\n")[2].startswith("#") else "\n") + "\n".join(fields)
    intro, given_sections = _split_sections(content.body, kind)
    # The text before the first heading goes into the skeleton's main section, such as `## Decision`.
    main_key = next((key for key in map(kind.key, (kind.name, content.type)) if key in sections), None)
    if main_key is None or main_key in given_sections:
        head, intro = f"{head}\n\n{intro}".strip(), ""
    reason_key = next(
        (key for key in (kind.key("why"), "context") if key in sections and key not in given_sections), None
    )
    filled = {"context": "See Provenance for where this came up."}
    filled |= {reason_key: content.why} if reason_key and content.why else {}
    filled |= {main_key: intro} if main_key and intro else {}
    if content.why and not reason_key:
        given_sections["why"] = ("## Why", content.why)
    for key, (heading, text) in sections.items():
        sections[key] = given_sections.pop(key, (heading, "\n\n".join(filter(None, (text, filled.get(key))))))
    blocks = [head, *(part for pair in (*sections.values(), *given_sections.values()) for part in pair)]
    front = "" if head.startswith("---") else content.front
    text = "\n\n".join(filter(None, (*blocks, "## Provenance", content.provenance)))
    files = {path: f"{front}{text}\n".encode(errors="replace")}
    if kind.is_a("thread") and book_with_files(book, files).progress(path) == "active":
        files |= add_to_thread_index(workspace, book, WriteResult(path, kind.name), content.title, None)
    return WritePlan({**files}, kind.name if kind.name != "entry" else content.type)


def as_markdown(text: str, *, quoted: bool = False) -> str:
    """Format untrusted text as paragraphs and list items, with no heading or link.

    A line such as `Status: …` or `Supersedes …` would act as a field, so a text that has one is quoted.
    """
    blocks: list[str] = []
    lines = [(_STEP.fullmatch(line), line) for line in text.split("\n") if line.strip()]
    for (before, _), (step, line) in pairwise([(None, ""), *lines]):
        blocks += [] if step and before else [""]
        blocks.append(f"{step[1]} {escape_markdown(step[2])}" if step else escape_markdown(line))
        quoted = quoted or bool(_FIELD_LIKE.match((step[2] if step else line).strip()))
    return "\n".join(f"> {block}".rstrip() if quoted else block for block in blocks[1:])


def _provenance(proposal: Proposal, date: str) -> str:
    origin = f"Proposed from {escape_inline(proposal.source)} by {escape_inline(proposal.by)}"
    how = "Edited and approved" if proposal.original else "Approved"
    line = f"{origin}. {how} by a person on {date} (proposal {proposal.id})."
    if not proposal.quote:
        return line
    unchecked = "" if proposal.quote_checked else " The quote is as the agent gave it."
    return f"{line}{unchecked}\n\n{as_markdown(proposal.quote, quoted=True)}"


def _split_sections(text: str, kind: Kind) -> tuple[str, dict[str, tuple[str, str]]]:
    """Return the text before the first section, and each section's heading and text by its key."""
    document = parse_body(text)
    headings = [
        heading
        for heading in document.headings
        if heading.level == 2 and document.lines[heading.line - 1].startswith("#")
    ]
    ends = [heading.line - 1 for heading in headings] + [len(document.lines)]
    sections: dict[str, tuple[str, str]] = {}
    for heading, stop in zip(headings, ends[1:], strict=True):
        key = kind.key(heading.text)
        body = "\n".join(document.lines[heading.line : stop]).strip("\n")
        sections[f"{key} {stop}" if key in sections else key] = (document.lines[heading.line - 1], body)
    return "\n".join(document.lines[: ends[0]]).strip("\n"), sections


def _supersedes_field(workspace: Workspace, book: Book, kind: Kind, path: str, given: str) -> str:
    if not kind.is_a("entry"):
        raise ThreadbookError(f"a {kind.name} supersedes nothing", "Redirect it to a kind of entry.")
    links, old = Links(book), find_record(workspace, book, given, "entry")
    refuse_superseded(Chains(links), old)
    return f"Supersedes: {link_to(path, old, links.title(old))}"


def _with_task(workspace: Workspace, book: Book, text: str) -> bytes:
    return read_checklist(workspace, book).adding([f"- [ ] {escape_inline(text)}"]).data
