"""The record that a proposal becomes, and committing just that."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

from threadbook.base.errors import NoRecord, ThreadbookError
from threadbook.base.markdown.document import parse_body
from threadbook.base.markdown.names import key_of
from threadbook.base.markdown.splice import as_inline_text, as_text, one_line
from threadbook.base.wording import suggest
from threadbook.book.config import Config
from threadbook.book.contents import Book
from threadbook.book.facts import read_fact
from threadbook.book.kinds import Kind, names
from threadbook.book.links import Links, link_to
from threadbook.book.snapshot import Overlay
from threadbook.checks.engine import audit, open_subject
from threadbook.commands.write import tell
from threadbook.commands.write.edits import RecordEdit
from threadbook.commands.write.guard import proposed
from threadbook.commands.write.new import Written, from_skeleton, indexed, refuse_superseded
from threadbook.commands.write.session import place_for, slug_of
from threadbook.commands.write.transaction import (
    PlannedCommit,
    agent_at_work,
    commit_all,
    named_agent,
    needs_approval,
)
from threadbook.extras.inbox.store import Proposal
from threadbook.extras.tasks.board import read_checklist
from threadbook.git.setup import uncommitted
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Place
from threadbook.ledger.chains import Chains
from threadbook.ledger.lookup import find_record
from threadbook.ledger.people import People

APPROVED = "Approved-Proposal"  # the trailer

TASK = "task"

_STEP = re.compile(r"\s*(\d{1,3}[.)]|[-*+])\s+(.*)")
_FIELD_LIKE = re.compile(r"(?i)\W*(?:super[sc]edes\b|(?:[^\s:：]+\s+){0,2}[^\s:：]+\s*[:：](?!//|\d\d|$))")


@dataclass
class Plan:
    files: dict[str, bytes | None]  # the record itself comes first
    name: str = ""  # of what it makes or adds, such as `decision`
    doubts: list[str] = field(default_factory=list)  # each calls for a second look

    @property
    def path(self) -> str:
        return next(iter(self.files))


def refuse_agents(place: Place, command: str) -> None:
    """Clients' hooks deny these commands in any book. This holds where there are no hooks."""
    if (agent := agent_at_work()) and (named_agent() or needs_approval(place)):
        hint = f"Give the user the command. If you are the user, run it in a terminal outside {agent}."
        raise ThreadbookError(f"only a person may run `threadbook {command}`, and {agent} is at work", hint)


def commit_plan(place: Place, book: Book, plan: Plan, subject: str, body: list[str], id: str) -> list[str]:
    """Under the book's lock. The book is judged as the commits will leave it, with or without a git hook."""
    if not (place.repository and place.repository.head):
        raise ThreadbookError(
            "the book has no commit to add to", "Run `threadbook init`, or commit it first."
        )
    for path, state in uncommitted(place.repository, plan.files).items():
        location = place.disk(path)
        if state == "!!":
            raise ThreadbookError(f"git ignores {path}", "Redirect it, or take the path out of .gitignore.")
        if (location.read_bytes() if location.is_file() else None) != plan.files.get(path):
            hint = "Save or commit that work first, so that this commit holds only what you approved."
            raise ThreadbookError(f"{path} has changes that are not committed", hint)
    after = Book(Overlay(place.book_at("HEAD").snapshot, plan.files), book.config)
    findings = audit(open_subject(place, Scope(staged=True), after)).findings
    errors = [it for it in findings if it.severity == "error" and not it.standing]
    if errors := [it for it in errors if not it.rule.startswith("commit-")]:
        listed = "".join(f"\n  {it.path}: {it.message}" for it in errors[:5])
        hint = "Edit it or redirect it. If it links to work that is not saved, save that first."
        raise ThreadbookError(f"nothing was written, because of this:{listed}", hint)
    # No line of the body can pass for a trailer, or for git's scissors.
    paragraphs = [one_line(subject).lstrip("#; "), *map(one_line, filter(None, body)), f"{APPROVED}: {id}"]
    message = "\n\n".join(paragraphs) + "\n"
    return commit_all(place, plan.files, [PlannedCommit(it, message) for it in _groups(book.config, plan)])


def _groups(config: Config, plan: Plan) -> list[list[str]]:
    """As the commit rules want them: settings, sources, each entry, static files, and the rest."""
    left = dict(plan.files)

    def take(wanted: Callable[[str], object]) -> list[str]:
        paths = list(filter(wanted, left))
        for path in paths:
            del left[path]
        return paths

    def is_a(path: str, name: str) -> bool:
        return bool((kind := config.kind_of(path)) and name in (*kind.lineage, kind.category))

    if any(data is None and config.protects(path) for path, data in left.items()):
        return [list(left)]  # a move, whose halves would be a loss and a new file
    groups = [take(lambda it: is_a(it, "config")), take(lambda it: is_a(it, "raw"))]
    groups += [[path] for path in take(lambda it: is_a(it, "entry"))]
    groups += [take(lambda it: is_a(it, "static")), list(left)]
    return list(filter(None, groups))


@dataclass(frozen=True)
class Content:
    """For a new record. All but the title is Markdown."""

    type: str
    title: str
    body: str
    provenance: str
    why: str = ""
    front: str = ""
    source: str = ""  # a file of raw/
    seed: str = ""  # for the suffix of its name


def new_kind(book: Book, name: str) -> Kind | None:
    """A kind with a file for each record."""
    kinds = {
        key_of(it.name): it for it in book.config.kinds.values() if "slug" in (it.settings.get("new") or "")
    }
    return kinds.get(key_of(name))


def usual_kind(book: Book, type: str) -> Kind:
    """The book's kind of that name, and else its plain entry."""
    if kind := new_kind(book, type) or new_kind(book, "entry"):
        return kind
    raise ThreadbookError(f"this book has no kind for a {type}", "Redirect it to a kind that it has.")


def destination(place: Place, book: Book, proposal: Proposal) -> Kind | str:
    """A kind to make a record of, or the path of one to add to."""
    to = proposal.to
    if key_of(to or proposal.type) in (TASK, "tasks"):
        return book.config.tasks_path(book.files)
    if not to:
        people = People(book).named(proposal.person) if proposal.person else []
        return people[0] if len(people) == 1 else usual_kind(book, proposal.type)
    if key_of(to) in ("fact", "decision", "learning", "procedure") or new_kind(book, to):
        return usual_kind(book, to)
    try:
        path = find_record(place, book, to)
    except NoRecord as error:
        kinds = [TASK, "notepad", "wiki", *(it for it in book.config.kinds if new_kind(book, it))]
        hint = error.hint if error.hint.startswith("Did") else suggest(to, kinds)
        raise ThreadbookError(f"the book has no kind and no record named “{to}”", hint) from None
    if any(map(book.kinds[path].is_a, ("log", "bootstrap"))):
        raise ThreadbookError(f"{path} takes no proposals", "Redirect it to another record.")
    return path


def plan_statement(place: Place, book: Book, proposal: Proposal, date: str) -> Plan:
    goal = destination(place, book, proposal)
    if isinstance(goal, Kind):
        body, why = as_markdown(proposal.text), as_markdown(proposal.why)
        raw = book.kinds.get(proposal.source)
        is_kept = (
            raw
            and raw.is_a("raw")
            and place.repository
            and not uncommitted(place.repository, [proposal.source])
        )
        source = proposal.source if is_kept else ""
        provenance, seed = _provenance(proposal, date), proposal.id + proposal.seed
        content = Content(proposal.type, proposal.title, body, provenance, why, source=source, seed=seed)
        return plan_record(place, book, goal, content, date, proposal.supersedes)
    if proposal.supersedes:
        raise ThreadbookError(f"a line in {goal} supersedes nothing", "Redirect it to a kind of entry.")
    if goal == book.config.tasks_path([goal]):
        return Plan({goal: _with_task(place, book, proposal.text)}, TASK)
    edit, kind = RecordEdit(place, book, goal), book.kinds[goal]
    words, origin = as_text(proposal.text), [date, f"proposal {proposal.id}"]
    if kind.is_a("person"):
        fact = read_fact(one_line(proposal.text))
        for unknown in filter(fact.is_same, book.outline(goal).doesnt_know):
            tell.take_out(edit, unknown)
        tell.add_fact(edit, words, "", origin, None, book)
        tell.refuse_if_misread(book, proposed(book, edit.files), goal, fact)
    elif kind.category == "append-only":
        edit.splice.append_block(f"## Addendum {date}", "", *as_markdown(proposal.text).split("\n"))
        edit.splice.append_block(*_provenance(proposal, date).split("\n"))
    elif edit.section("timeline") or kind.is_a("thread"):
        edit.add_items("timeline", "Timeline", f"{date}: {as_inline_text(proposal.text)} ({origin[1]})")
    else:
        edit.add_items("notes", "Notes", f"{words} ({', '.join(origin)})")
    return Plan({**edit.files}, "fact" if kind.is_a("person") else proposal.type)


def plan_record(place: Place, book: Book, kind: Kind, content: Content, date: str, supersedes: str) -> Plan:
    path = place_for(place, book, kind, content.title, date, content.seed)
    head, sections = _split(from_skeleton(kind, content.title, date, slug_of(content.title)).decode(), kind)
    if "accepted" in names((kind.settings.get("statuses") or {}).get("active")):
        head = re.sub(r"(?m)^Status:.*", "Status: accepted", head)
    fields = [_supersedes(place, book, kind, path, supersedes)] if supersedes else []
    fields += [f"Source: {link_to(path, content.source, '')}"] if content.source else []
    if fields:
        head += ("\n\n" if head.rpartition("\n")[2].startswith("#") else "\n") + "\n".join(fields)
    lead, own = _split(content.body, kind)
    main = next((it for it in map(kind.key, (kind.name, content.type)) if it in sections), None)
    if main is None or main in own:
        head, lead = f"{head}\n\n{lead}".strip(), ""
    reasons = next((it for it in (kind.key("why"), "context") if it in sections and it not in own), None)
    filled = {"context": "See Provenance for where this came up."}
    filled |= {reasons: content.why} if reasons and content.why else {}
    filled |= {main: lead} if main and lead else {}
    if content.why and not reasons:
        own["why"] = ("## Why", content.why)
    for key, (heading, text) in sections.items():
        sections[key] = own.pop(key, (heading, "\n\n".join(filter(None, (text, filled.get(key))))))
    blocks = [head, *(part for pair in (*sections.values(), *own.values()) for part in pair)]
    front = "" if head.startswith("---") else content.front
    text = "\n\n".join(filter(None, (*blocks, "## Provenance", content.provenance)))
    files = {path: f"{front}{text}\n".encode(errors="replace")}
    if kind.is_a("thread") and proposed(book, files).progress(path) == "active":
        files |= indexed(place, book, Written(path, kind.name), content.title, None)
    return Plan({**files}, kind.name if kind.name != "entry" else content.type)


def as_markdown(text: str, *, quoted: bool = False) -> str:
    """Untrusted words as paragraphs and steps. They make no heading and no link.

    A line such as `Status: …` or `Supersedes …` would act on the record, and in a quotation it does not.
    """
    blocks: list[str] = []
    lines = [(_STEP.fullmatch(line), line) for line in text.split("\n") if line.strip()]
    for (before, _), (step, line) in pairwise([(None, ""), *lines]):
        blocks += [] if step and before else [""]
        blocks.append(f"{step[1]} {as_text(step[2])}" if step else as_text(line))
        quoted = quoted or bool(_FIELD_LIKE.match((step[2] if step else line).strip()))
    return "\n".join(f"> {it}".rstrip() if quoted else it for it in blocks[1:])


def _provenance(proposal: Proposal, date: str) -> str:
    told = f"Proposed from {as_inline_text(proposal.source)} by {as_inline_text(proposal.by)}"
    how = "Edited and approved" if proposal.original else "Approved"
    line = f"{told}. {how} by a person on {date} (proposal {proposal.id})."
    if not proposal.quote:
        return line
    unchecked = "" if proposal.quote_checked else " The quote is as the agent gave it."
    return f"{line}{unchecked}\n\n{as_markdown(proposal.quote, quoted=True)}"


def _split(text: str, kind: Kind) -> tuple[str, dict[str, tuple[str, str]]]:
    """What stands before the first section, and each section's heading and text by its key."""
    document = parse_body(text)
    headings = [
        it for it in document.headings if it.level == 2 and document.lines[it.line - 1].startswith("#")
    ]
    stops = [it.line - 1 for it in headings] + [len(document.lines)]
    sections: dict[str, tuple[str, str]] = {}
    for heading, stop in zip(headings, stops[1:], strict=True):
        key = kind.key(heading.text)
        body = "\n".join(document.lines[heading.line : stop]).strip("\n")
        sections[f"{key} {stop}" if key in sections else key] = (document.lines[heading.line - 1], body)
    return "\n".join(document.lines[: stops[0]]).strip("\n"), sections


def _supersedes(place: Place, book: Book, kind: Kind, path: str, given: str) -> str:
    if not kind.is_a("entry"):
        raise ThreadbookError(f"a {kind.name} supersedes nothing", "Redirect it to a kind of entry.")
    links, old = Links(book), find_record(place, book, given, "entry")
    refuse_superseded(Chains(links), old)
    return f"Supersedes: {link_to(path, old, links.title(old))}"


def _with_task(place: Place, book: Book, text: str) -> bytes:
    return read_checklist(place, book).adding([f"- [ ] {as_inline_text(text)}"]).data
