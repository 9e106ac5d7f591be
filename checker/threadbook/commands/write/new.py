"""The `new` command: making a record from its kind's skeleton, or from the entry that it will supersede."""

import json
import re
from dataclasses import dataclass, field
from string import Template

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.splice import escape_inline, escape_markdown, one_line
from threadbook.base.wording import shell_quote, suggest
from threadbook.book.config import Config
from threadbook.book.contents import Book
from threadbook.book.facts import fact_key
from threadbook.book.kinds import Kind
from threadbook.book.links import Links, link_to
from threadbook.commands.write import relink, revision, thread_index
from threadbook.commands.write.edits import RecordEdit
from threadbook.commands.write.guard import (
    book_with_files,
    may_write,
    refuse_unowned,
    validate_text,
    write_checked,
)
from threadbook.commands.write.naming import choose_path, slug_of
from threadbook.commands.write.transaction import write_lock
from threadbook.git.timeline import Scope, Timeline
from threadbook.git.workspace import Workspace
from threadbook.ledger.chains import Chains
from threadbook.ledger.lookup import find_record
from threadbook.ledger.order import chapter_number

MAX_TITLE_BYTES = 600

_TITLE = r"\$\{?title\}?"


@dataclass
class WriteResult:
    """What `new`, `rename` or `publish` did. The fields are the keys of `--format json`."""

    path: str
    kind: str
    also: list[str] = field(default_factory=list)  # the other files that changed
    notes: list[str] = field(default_factory=list)
    moved_from: str | None = None


def find_kind(config: Config, name: str) -> Kind:
    """Return the kind that the user named, among those that new records can be made of."""
    kinds = {kind_name.lower(): kind for kind_name, kind in config.kinds.items() if kind.settings.get("new")}
    kind = kinds.get(name.lower().replace(" ", "-").replace("_", "-")) or kinds.get(name.lower())
    if kind is None:
        raise ThreadbookError(
            f"this book has no kind `{name}` that new records are made of", suggest(name, kinds)
        )
    return kind


def new_record(
    workspace: Workspace, kind_name: str, title: str, date: str, supersedes: list[str], agent: str | None
) -> WriteResult:
    """Write a new record. If its kind is published from drafts, write a draft of it."""
    with write_lock(workspace):
        book = workspace.working_book()
        validate_text("the title", title, MAX_TITLE_BYTES)
        title = one_line(title)
        requested = find_kind(book.config, kind_name)
        # Every domain has a kind for drafts of plain entries, but those are usually written directly.
        draft_kinds = [
            other
            for other in book.config.kinds.values()
            if other.settings.get("publish") == requested.name != "entry"
        ]
        kind = next((draft for draft in draft_kinds if draft.settings.get("new")), requested)
        path = choose_path(workspace, book, kind, title, date)
        refuse_unowned(book.config, agent, [path])
        if supersedes:
            files = _successor_files(workspace, book, requested, path, title, date, supersedes)
        else:
            files = {path: from_skeleton(kind, title, date, slug_of(title))}
        written = WriteResult(path, kind.name)
        if kind is not requested:
            written.notes.append(f"It is a draft. When it is done: `threadbook publish {shell_quote(path)}`")
        if not supersedes and (duplicate := entry_with_same_title(book, requested, title)):
            written.notes.append(
                f"{duplicate} has this title or number already. To revise that, delete this file, and run "
                f"the command again with `--supersedes {shell_quote(duplicate)}`."
            )
        if supersedes and kind.force(book_with_files(book, files).outline(path).status) == "waiting":
            written.notes.append("What it supersedes stays in force until this has `Status: accepted`.")
        if kind.is_a("thread") and book_with_files(book, files).progress(path) == "active":
            files |= add_to_thread_index(workspace, book, written, title, agent)
        write_checked(workspace, book, files, ("privacy",))
        written.also = [other for other in files if other != path]
        return written


def entry_with_same_title(book: Book, kind: Kind, title: str) -> str | None:
    """Return the current entry with this title or chapter number, which the user may mean to revise."""
    chains, number = Chains(Links(book)), chapter_number(title)
    paths = book.paths_of(kind.name) if kind.is_a("entry") else []
    titles = {path: book.outline(path).title for path in paths}
    matches = [
        path
        for path, other in titles.items()
        if fact_key(other) == fact_key(title) or (number is not None and chapter_number(other) == number)
    ]
    return next((path for path in reversed(matches) if chains.force(path) in ("in force", "waiting")), None)


def from_skeleton(kind: Kind, title: str, date: str, slug: str) -> bytes:
    """Return the kind's skeleton with its placeholders filled in.

    The title is escaped for where it goes: in YAML, in a heading, or at the start of a line.
    """

    def filled(template: str, words: str) -> str:
        return Template(template).safe_substitute(title=words, date=date, slug=slug)

    def in_yaml(line: str) -> str:
        scalar = re.fullmatch(rf"""(\s*(?:- |[^:]+: )\s*)(?![\s\[{{])(["']?)(.*{_TITLE}.*?)\2\s*""", line)
        if scalar:
            return scalar[1] + json.dumps(filled(scalar[3], title), ensure_ascii=False)
        return filled(re.sub(rf"""(["']){_TITLE}\1""", "$title", line), json.dumps(title, ensure_ascii=False))

    def in_markdown(line: str) -> str:
        begins = re.match(rf"[\s>*+-]*{_TITLE}", line)
        return filled(line, escape_markdown(title) if begins else escape_inline(title))

    lines = (kind.settings.get("skeleton") or "# $title\n").split("\n")
    body = lines.index("---", 1) if lines[0] == "---" and "---" in lines[1:] else 0
    return "\n".join([*map(in_yaml, lines[:body]), *map(in_markdown, lines[body:])]).encode()


def refuse_superseded(chains: Chains, old: str) -> None:
    """Raise if the entry has a successor already, since a second one would be in force beside it."""
    if old in chains.superseded_by and (newest := chains.newest(old)):
        raise ThreadbookError(f"{old} is superseded already", f"Supersede the newest version: {newest[0]}")


def _successor_files(
    workspace: Workspace, book: Book, kind: Kind, path: str, title: str, date: str, names: list[str]
) -> dict[str, bytes]:
    """Return a copy of the first named entry at `path`, with a new title, date and `Supersedes` line."""
    if not (kind.is_a("entry") or kind.is_a("draft")):
        raise ThreadbookError(
            f"a {kind.name} is edited in place, and supersedes nothing", "Leave --supersedes out."
        )
    links = Links(book)
    chains = Chains(links)
    old_paths = list(dict.fromkeys(find_record(workspace, book, name, "entry") for name in names))
    for old in old_paths:
        refuse_superseded(chains, old)

    copy = RecordEdit(workspace, book, old_paths[0])
    relink.adjust_relative_links(copy, links, path)
    revision.remove_supersedes_lines(copy)
    edit = RecordEdit(workspace, book_with_files(book, {path: copy.splice.data}), path)
    if edit.record.title != title:
        edit.set_title(title)
    for date_or_status in edit.record.fields.get("date", [])[:1]:
        edit.set_value(date_or_status, date)
    if initial_status := re.search(r"(?m)^Status: *(.+)", kind.settings.get("skeleton") or ""):
        for date_or_status in edit.record.fields.get("status", []):
            edit.set_value(date_or_status, initial_status[1])
    elif not chains.in_force(old_paths[0]):  # the copy must not inherit a status such as withdrawn
        for date_or_status in edit.record.fields.get("status", []):
            edit.splice.delete(edit.lines_of_field(date_or_status.line))
    revision.add_supersedes_line(edit, [link_to(path, old, links.title(old)) for old in old_paths])
    return edit.files


def add_to_thread_index(
    workspace: Workspace, book: Book, written: WriteResult, title: str, agent: str | None
) -> dict[str, bytes]:
    """Return the state with a new thread listed. If that cannot be done now, add a note that says why."""
    states, config = book.paths_of("state"), book.config
    remedy = "`threadbook check --fix` lists it"
    if not states:
        return {}
    if workspace.objects and Timeline(workspace.objects, book, Scope()).is_off_trunk:
        written.notes.append(
            f"A branch leaves {states[0]} to {config.trunk}. After the merge, {remedy} there."
        )
        return {}
    if not may_write(config, agent, states[0]):
        written.notes.append(f"{states[0]} is not {agent}'s to write. For its owner, {remedy}.")
        return {}
    edit = RecordEdit(workspace, book, states[0])
    thread_index.list_threads(edit, {written.path: title})
    if not thread_index.fits_size_limit(edit):
        written.notes.append(f"{states[0]} has no room to list it. Shorten that, and {remedy}.")
        return {}
    return edit.files
