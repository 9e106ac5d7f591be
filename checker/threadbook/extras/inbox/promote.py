"""Turning a wiki page into a record, with the same privacy scan and commit as a proposal."""

import json
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.document import Link
from threadbook.base.markdown.links import WrittenLink, apply_replacements, links_in
from threadbook.base.markdown.splice import escape_inline
from threadbook.base.wording import shell_quote, suggest
from threadbook.book.contents import Book
from threadbook.book.links import Links, address
from threadbook.book.outline import EXTERNAL
from threadbook.commands.write.naming import choose_path
from threadbook.commands.write.transaction import write_lock
from threadbook.extras.inbox.records import (
    RecordContent,
    commit_plan,
    creatable_kind,
    kind_or_entry,
    plan_record,
)
from threadbook.extras.inbox.review import ReviewResult
from threadbook.extras.inbox.store import LEVELS, privacy_of
from threadbook.extras.notes.pages import Wiki, WikiPage
from threadbook.git.workspace import Workspace


def promote(
    workspace: Workspace, name: str, to: str | None, supersedes: str, date: str, *, confirmed: bool
) -> ReviewResult:
    """Commit the wiki page `name` as a record of the kind `to`, and note that on the page."""
    with write_lock(workspace):
        book = workspace.working_book()
        wiki = Wiki(workspace, book.config)
        page = wiki.find(name)
        if (promoted_to := page.field("promoted")) and book.snapshot.stat(promoted_to) and not supersedes:
            hint = f"For a new version, add `--supersedes {shell_quote(promoted_to)}`."
            if not book.config.protects(promoted_to):
                hint = f"Make your changes in {promoted_to} itself."
            raise ThreadbookError(f"“{page.title}” is in the book already, as {promoted_to}", hint)
        if not page.body.strip():
            raise ThreadbookError(f"“{page.title}” has no text", "Write it first.")
        _refuse_private(book, page, confirmed=confirmed)
        to = (to or ("decision" if "decision" in page.tags else "entry")).lower()
        if to not in ("decision", "learning") and not creatable_kind(book, to):
            kinds = [
                "decision",
                *(kind_name for kind_name in book.config.kinds if creatable_kind(book, kind_name)),
            ]
            raise ThreadbookError(f"this book has no kind `{to}` to promote to", suggest(to, kinds))
        kind = kind_or_entry(book, to)
        body = _relinked_body(
            workspace, book, wiki, page, choose_path(workspace, book, kind, page.title, date)
        )
        provenance = f"Promoted by a person on {date} from the working note “{escape_inline(page.title)}”."
        front = f"---\ntags: {json.dumps(page.tags, ensure_ascii=False)}\n---\n" if page.tags else ""
        content = RecordContent(to, page.title, body, provenance, front=front)
        plan = plan_record(workspace, book, kind, content, date, supersedes)
        subject, reason = f"Add the {plan.name} “{page.title}”", "A person promoted this working note."
        commits = commit_plan(workspace, book, plan, subject, [reason], f"note {page.file.stem}")
        wiki.set_fields(page.file, {"promoted": plan.path})
    return ReviewResult(f"“{page.title}”", "promoted", list(plan.files), commits)


def _refuse_private(book: Book, page: WikiPage, *, confirmed: bool) -> None:
    declared = page.field("privacy").lower() or "low"
    text = "\n".join((page.title, *page.tags, page.body))
    level, reason = privacy_of(book.config, text, declared if declared in LEVELS else "uncertain")
    if level == "high":
        hint = f"Take the private part, or its `privacy:` line, out of {page.file}."
        raise ThreadbookError(f"“{page.title}” stays out of git: its privacy is high, as {reason}", hint)
    if level != "low" and not confirmed:
        message = f"“{page.title}” needs a second look: its privacy is {level}, as {reason}"
        raise ThreadbookError(message, "Read it again. If it may go into git, add --confirm.")


def _relinked_body(workspace: Workspace, book: Book, wiki: Wiki, page: WikiPage, record_path: str) -> str:
    """Return a page's text with its links rewritten for the record's folder.

    A link to a note that is not promoted becomes plain text, since no clone has the note.
    """
    links, text = Links(book), page.body

    def promoted(other: WikiPage | None) -> str | None:
        return record if other and book.snapshot.stat(record := other.field("promoted")) else None

    def edits(link: WrittenLink) -> Iterator[tuple[int, int, str]]:
        whole, label = link.whole, link.label
        if link.form == "wiki":
            note, words = wiki.named(link.target), text[label.start : label.stop] or link.target
            if note is not None or not links.resolve(record_path, Link(link.target, 0, True)):
                record = promoted(note)
                replacement = f"[{words}]({address(record_path, record)})" if record else words
                yield whole.start, whole.stop, replacement
        elif link.form == "inline" and not (EXTERNAL.match(link.target) or link.target[:1] in "#/"):
            name, mark, fragment = link.target.partition("#")
            if path := _in_project(workspace, book, wiki, page.file.parent / unquote(name)):
                yield link.address.start, link.address.stop, f"{address(record_path, path)}{mark}{fragment}"
            else:
                yield from ((whole.start, label.start, ""), (label.stop, whole.stop, ""))

    return apply_replacements(text, (edit for link in links_in(text) for edit in edits(link)))


def _in_project(workspace: Workspace, book: Book, wiki: Wiki, location: Path) -> str | None:
    """Return a linked file's path in the project, or None. The wiki is stored in the main worktree."""
    top = wiki.folder.parents[1 + book.config.folder.count("/")].resolve()
    whole = location.resolve()
    path = whole.relative_to(top).as_posix() if whole.is_relative_to(top) else None
    return path if path and book.snapshot.stat(path) else None
