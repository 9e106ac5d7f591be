"""Making a record of a wiki page, through the same scan and the same commit as a proposal."""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.document import Link
from threadbook.base.markdown.links import WrittenLink, links_in, replaced
from threadbook.base.markdown.splice import as_inline_text
from threadbook.base.wording import suggest
from threadbook.book.contents import Book
from threadbook.book.links import Links, address
from threadbook.book.outline import EXTERNAL
from threadbook.commands.write.session import place_for
from threadbook.commands.write.transaction import exclusive
from threadbook.extras.inbox.records import Content, commit_plan, new_kind, plan_record, usual_kind
from threadbook.extras.inbox.review import Verdict
from threadbook.extras.inbox.store import LEVELS, privacy_of
from threadbook.extras.notes.pages import Page, Wiki
from threadbook.git.workspace import Place


def promote(
    place: Place, name: str, to: str | None, supersedes: str, date: str, *, confirmed: bool
) -> Verdict:
    with exclusive(place):
        book = place.working_book()
        wiki = Wiki(place, book.config)
        page = wiki.find(name)
        if (there := page.field("promoted")) and book.snapshot.stat(there) and not supersedes:
            hint = f"For a new version, add `--supersedes {shlex.quote(there)}`."
            if not book.config.protects(there):
                hint = f"Make your changes in {there} itself."
            raise ThreadbookError(f"“{page.title}” is in the book already, as {there}", hint)
        if not page.body.strip():
            raise ThreadbookError(f"“{page.title}” has no text", "Write it first.")
        _refuse_private(book, page, confirmed=confirmed)
        to = (to or ("decision" if "decision" in page.tags else "entry")).lower()
        if to not in ("decision", "learning") and not new_kind(book, to):
            kinds = ["decision", *(it for it in book.config.kinds if new_kind(book, it))]
            raise ThreadbookError(f"this book has no kind `{to}` to promote to", suggest(to, kinds))
        kind = usual_kind(book, to)
        body = _for_the_book(place, book, wiki, page, place_for(place, book, kind, page.title, date))
        told = f"Promoted by a person on {date} from the working note “{as_inline_text(page.title)}”."
        front = f"---\ntags: {json.dumps(page.tags, ensure_ascii=False)}\n---\n" if page.tags else ""
        plan = plan_record(
            place, book, kind, Content(to, page.title, body, told, front=front), date, supersedes
        )
        subject, why = f"Add the {plan.name} “{page.title}”", "A person promoted this working note."
        commits = commit_plan(place, book, plan, subject, [why], f"note {page.file.stem}")
        wiki.set_fields(page.file, {"promoted": plan.path})
    return Verdict(f"“{page.title}”", "promoted", list(plan.files), commits)


def _refuse_private(book: Book, page: Page, *, confirmed: bool) -> None:
    said = page.field("privacy").lower() or "low"
    text = "\n".join((page.title, *page.tags, page.body))
    level, reason = privacy_of(book.config, text, said if said in LEVELS else "uncertain")
    if level == "high":
        hint = f"Take the private part, or its `privacy:` line, out of {page.file}."
        raise ThreadbookError(f"“{page.title}” stays out of git: its privacy is high, as {reason}", hint)
    if level != "low" and not confirmed:
        fault = f"“{page.title}” needs a second look: its privacy is {level}, as {reason}"
        raise ThreadbookError(fault, "Read it again. If it may go into git, add --confirm.")


def _for_the_book(place: Place, book: Book, wiki: Wiki, page: Page, home: str) -> str:
    """Links into the book hold from the record's folder. One to a note becomes words: no clone has it."""
    links, text = Links(book), page.body

    def promoted(other: Page | None) -> str | None:
        return there if other and book.snapshot.stat(there := other.field("promoted")) else None

    def edits(link: WrittenLink) -> Iterator[tuple[int, int, str]]:
        whole, label = link.whole, link.label
        if link.form == "wiki":
            note, words = wiki.named(link.target), text[label.start : label.stop] or link.target
            if note is not None or not links.resolve(home, Link(link.target, 0, True)):
                there = promoted(note)
                yield whole.start, whole.stop, f"[{words}]({address(home, there)})" if there else words
        elif link.form == "inline" and not (EXTERNAL.match(link.target) or link.target[:1] in "#/"):
            name, mark, fragment = link.target.partition("#")
            if path := _in_project(place, book, wiki, page.file.parent / unquote(name)):
                yield link.address.start, link.address.stop, f"{address(home, path)}{mark}{fragment}"
            else:
                yield from ((whole.start, label.start, ""), (label.stop, whole.stop, ""))

    return replaced(text, (edit for link in links_in(text) for edit in edits(link)))


def _in_project(place: Place, book: Book, wiki: Wiki, location: Path) -> str | None:
    """The wiki lies in the first worktree, and so do the files that it links to."""
    top = wiki.folder.parents[1 + book.config.folder.count("/")].resolve()
    whole = location.resolve()
    path = whole.relative_to(top).as_posix() if whole.is_relative_to(top) else None
    return path if path and book.snapshot.stat(path) else None
