"""Choosing the texts of an export, and writing its file without replacing anyone's work."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError
from threadbook.base.files import replace_file
from threadbook.base.markdown.names import key_of
from threadbook.base.wording import abbreviated_list, count, suggest
from threadbook.book.config import Config, read_yaml
from threadbook.book.contents import Book
from threadbook.book.kinds import fold
from threadbook.book.links import Links
from threadbook.commands.context.budget import sanitize
from threadbook.extras.export.formats import TitlePage, as_markdown, through_pandoc
from threadbook.extras.export.text import ReadersText, TextCleaner
from threadbook.git.workspace import Workspace
from threadbook.ledger.lookup import find_record
from threadbook.ledger.order import Order

_SUFFIXES = (".md", ".docx", ".epub")
_CHECKSUMS = "threadbook/exports"  # in git's directory: a line for each of the last files written
_MAX_CHECKSUMS = 500


@dataclass(frozen=True)
class ExportRequest:
    """The options of one export."""

    output: Path
    records: Sequence[str] = ()
    kind: str | None = None
    drafts: bool = False
    title: str | None = None
    author: str | None = None
    force: bool = False


@progress.step("Exporting")
def export(workspace: Workspace, request: ExportRequest) -> tuple[Path, list[ReadersText], list[str]]:
    """Write the file. Return its location, its texts, and what the author should know about them."""
    book = workspace.working_book()
    file = Path(os.path.realpath(workspace.start / request.output))
    suffix = request.output.suffix.lower()
    if suffix not in _SUFFIXES:
        raise ThreadbookError(f"{request.output} names no format", "End its name in .md, .docx or .epub.")
    _check_destination(workspace, book.config, file, request.force)

    links, notes = Links(book), list[str]()
    order = Order(links, workspace.objects, workspace.repository.head if workspace.repository else None)
    paths = _chosen(workspace, order, request, notes)
    cleaner = TextCleaner(links, notes, for_pandoc=suffix != ".md")
    texts = [cleaner.read(path) for path in paths]
    if empty := [text.path for text in texts if text.is_draft and not text.words]:
        notes.append(f"Left out, since they have no text yet: {abbreviated_list(empty)}")
    if not (texts := [text for text in texts if text.path not in empty]):
        hint = "Publish a draft with `threadbook publish`, or export the drafts with --drafts."
        raise ThreadbookError("there is no text to export", hint)

    is_alone = len(texts) == 1 and not texts[0].is_prose
    title = request.title or (texts[0].title if is_alone else _project_name(workspace, book))
    authors = {text.author for text in texts}
    author = request.author or (authors.pop() if len(authors) == 1 else "")
    if suffix == ".md":
        data = as_markdown(texts, sanitize(request.title or ""), workspace.top, file.parent)
    else:
        data = through_pandoc(
            book, texts, TitlePage(sanitize(title), sanitize(author), is_alone), suffix, notes
        )
    replace_file(file, data)
    if workspace.repository:
        checksums = [*_earlier_checksums(workspace), hashlib.sha256(data).hexdigest()][-_MAX_CHECKSUMS:]
        replace_file(workspace.repository.common_dir / _CHECKSUMS, "\n".join(checksums).encode())
    return file, texts, [sanitize(note) for note in dict.fromkeys(notes)]


def _chosen(workspace: Workspace, order: Order, request: ExportRequest, notes: list[str]) -> list[str]:
    """Return the records to export, in the order of reading."""
    book, chains = order.book, order.chains
    named = [find_record(workspace, book, name, "entry", "draft") for name in request.records]
    kind = _kind_to_export(book, request.kind, named)
    entries = book.paths_of(kind)
    if cycle := next((group for group in chains.cycles() if set(group) & set(entries)), None):
        message = f"{' and '.join(cycle)} supersede one another, so none of them is in force"
        raise ThreadbookError(message, "`threadbook explain entry-supersedes` says how to fix it.")
    drafts = [
        path
        for path in book.paths_of("draft")
        if (book.kinds[path].settings.get("publish") or "entry") == kind
        and chains.force(path) in ("in force", "waiting")
    ]
    included = [path for path in drafts if request.drafts or path in named]
    paths = _in_order(order, kind, order.by_time(included))
    if named:
        return [path for path in paths if path in named] + [path for path in named if path not in paths]
    if drafts and not request.drafts:
        notes.append(f"Left out: {count(len(drafts), 'draft')}. To include drafts, add --drafts.")
    if waiting := [path for path in entries if chains.force(path) not in ("in force", "superseded")]:
        notes.append(f"Left out, since they are not in force: {abbreviated_list(waiting)}")
    return paths


def _kind_to_export(book: Book, requested: str | None, named: Sequence[str]) -> str:
    if requested:
        names = [name for name, kind in book.config.kinds.items() if kind.is_a("entry")]
        for name in map(str, names):
            if name.lower() in (requested.lower(), requested.lower().removesuffix("s")):
                return name
        raise ThreadbookError(f"this book has no kind of entry `{requested}`", suggest(requested, names))
    kind = book.kinds[named[0]] if named else book.config.kinds["draft"]
    return str(kind.settings.get("publish") or "entry") if kind.is_a("draft") else kind.name


def _in_order(order: Order, kind: str, drafts: list[str]) -> list[str]:
    """Return the entries in force and the drafts. The newest draft of a revision takes its entry's place."""
    book, chains = order.book, order.chains
    entries = list(filter(chains.in_force, book.paths_of(kind)))
    titles = [key_of(chains.links.title(path)) for path in entries]
    revisions: dict[str, str] = {}
    new = []
    for draft in drafts:
        targets = (chains.target(draft, link) for link in book.outline(draft).supersedes)
        revised = [path for target in targets if target for path in chains.newest(target) if path in entries]
        if not revised and titles.count(title := key_of(chains.links.title(draft))) == 1:
            revised = [entries[titles.index(title)]]
        revisions |= dict.fromkeys(revised, draft)
        if not revised:
            new.append(draft)
    return list(dict.fromkeys(revisions.get(path, path) for path in order.reading_order(kind, new)))


def _project_name(workspace: Workspace, book: Book) -> str:
    for path in filter(book.config.is_answers_file, sorted(book.snapshot.paths(), reverse=True)):
        answers = read_yaml(book.snapshot, path).value
        if isinstance(answers, dict) and answers.get("project_name"):
            return str(answers["project_name"])
    return workspace.folder.name


def _check_destination(workspace: Workspace, config: Config, file: Path, force: bool) -> None:
    """Raise if the file would be a record, or would replace something other than an earlier export."""
    elsewhere = f"Name a file outside the book's folders, such as `-o ../manuscript{file.suffix}`."
    if file.exists() and not file.is_file():
        raise ThreadbookError(f"{file} is not a regular file", elsewhere)
    is_in_book = False
    if file.is_relative_to(workspace.top):
        path = file.relative_to(workspace.top).as_posix()
        is_in_book = config.claims(path) and not fold(path).startswith(fold(config.folder) + "scratch/")
        is_at_top = file.parent in (workspace.folder, workspace.disk(config.folder))
        if config.kind_of(path) or (is_in_book and not is_at_top):
            raise ThreadbookError(f"{path} is reserved for the book's own files", elsewhere)
    if not file.exists() or not (old := file.read_bytes()) or (force and not is_in_book):
        return
    if hashlib.sha256(old).hexdigest() not in _earlier_checksums(workspace):
        message = (
            f"{file} exists, and is not an export as this command left it, so it may hold someone's work"
        )
        raise ThreadbookError(message, elsewhere if is_in_book else "Name another file, or add --force.")


def _earlier_checksums(workspace: Workspace) -> list[str]:
    listed = workspace.repository and workspace.repository.common_dir / _CHECKSUMS
    return listed.read_text("ascii").split() if listed and listed.is_file() else []
