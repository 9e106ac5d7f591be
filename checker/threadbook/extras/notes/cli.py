"""The `threadbook note` commands. Each imports what it needs when it runs, to keep `--help` quick."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.cli.options import TEXT, date_option, format_option, say, say_json

if TYPE_CHECKING:
    from threadbook.book.contents import Book
    from threadbook.extras.notes.pages import WikiPage
    from threadbook.git.workspace import Workspace


class _NoteGroup(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Treat several words as `note add`. A single word may be a mistyped command, so it is not."""
        is_unquoted_text = len(args) > 2 and not get_close_matches(args[0], self.commands, 1, 0.75)
        is_text = is_unquoted_text or len(args[0].split()) > 1 or not args[0].isascii()
        return super().resolve_command(ctx, ["add", *args] if is_text else args)


@click.group("note", cls=_NoteGroup, invoke_without_command=True)
@click.pass_context
def command(ctx: click.Context) -> None:
    """Keep a notepad and a wiki in scratch/, outside git.

    With no command, this prints the notepad. With words in quotes, it adds them there.

    \b
    Examples:
      threadbook note "Ask about the ladder"
      threadbook note write Frost "Fans work to -3. See [[Pumps]]." --tag weather
      threadbook note promote Frost --to decision
    """
    if ctx.invoked_subcommand is None:
        ctx.invoke(show, page=None, form="text")


@command.command("add")
@click.argument("words", metavar="TEXT", nargs=-1, required=True, type=TEXT)
@date_option
def add(words: tuple[str, ...], date: str) -> None:
    """Add a line to the notepad. A TEXT of - is standard input.

    \b
    Example:
      threadbook note add "Ask about the ladder"
    """
    from threadbook.commands.write.transaction import ensure_hooks_and_scratch
    from threadbook.extras.notes.pages import Notepad

    with _open_book() as (workspace, book):
        say(_display_path(Notepad(workspace, book.config).add(_read_text_argument(" ".join(words)), date)))
        ensure_hooks_and_scratch(workspace)


@command.command("write")
@click.argument("title", type=TEXT)
@click.argument("text", required=False, type=TEXT)
@click.option("--tag", "tags", metavar="TAG", multiple=True, type=TEXT, help="Add a tag.")
@date_option
def write(title: str, text: str | None, tags: tuple[str, ...], date: str) -> None:
    """Create a wiki page or append to it, and print its path. A TEXT of - is standard input.

    \b
    Examples:
      threadbook note write Frost "Fans work to -3. See [[Pumps]]." --tag weather
      $EDITOR "$(threadbook note write Pumps)"
    """
    from threadbook.commands.write.transaction import ensure_hooks_and_scratch
    from threadbook.extras.notes.pages import Wiki

    with _open_book() as (workspace, book):
        page = Wiki(workspace, book.config).write(title, text and _read_text_argument(text), tags, date)
        say(_display_path(page.file))
        ensure_hooks_and_scratch(workspace)


@command.command("show")
@click.argument("page", required=False, type=TEXT)
@format_option()
def show(page: str | None, form: str) -> None:
    """Print a page with its links and backlinks. With no PAGE, print the notepad.

    \b
    Example:
      threadbook note show Frost
    """
    from threadbook.book.links import Links
    from threadbook.extras.notes.pages import Notepad, Wiki

    with _open_book() as (workspace, book):
        wiki, notepad = Wiki(workspace, book.config), Notepad(workspace, book.config)
        if page is None or (page.lower() == "notepad" and not wiki.named(page)):
            data: dict[str, Any] = {"path": _display_path(notepad.file), "text": notepad.text()}
        else:
            found, links = wiki.find(page), Links(book)
            data = _page_json(found) | {"text": "\n".join(found.document.lines), "links": {}}
            for name in found.links:
                other = wiki.named(name)
                data["links"][name] = (
                    _display_path(other.file) if other else next(iter(links.named(name)), None)
                )
            data["backlinks"] = [linking.title for linking in wiki.backlinks(found)]
    if form == "json":
        return say_json(data)
    from threadbook.scan.mask import mask

    for line in (mask(data["text"], personal=False).strip("\n") or "The notepad is empty.").split("\n"):
        say(line)
    for name, path in data.get("links", {}).items():
        say(f"Links to {name}: {path or 'no such page yet'}", aside=True)
    if data.get("backlinks"):
        say(f"Linked from: {', '.join(data['backlinks'])}", aside=True)
    return None


@command.command("list")
@click.option("--tag", "tags", metavar="TAG", multiple=True, type=TEXT, help="Only pages with this tag.")
@format_option()
def list_(tags: tuple[str, ...], form: str) -> None:
    """List the wiki's pages.

    \b
    Example:
      threadbook note list --tag weather
    """
    from threadbook.extras.notes.pages import Wiki, tags_of

    with _open_book() as (workspace, book):
        wiki = Wiki(workspace, book.config)
    pages = [_page_json(page) for page in wiki.pages if set(tags_of(tags)) <= set(page.tags)]
    for error in wiki.errors.values():
        say(f"warning: {error.message}", aside=True)
    if form == "json":
        return say_json({"pages": pages})
    for page in pages:
        promoted = [f"(promoted to {page['promoted']})"] if page["promoted"] else []
        say("  ".join([page["title"], *(f"#{tag}" for tag in page["tags"]), *promoted]))
    if not pages:
        say("There is no such page." if tags else "The wiki has no page yet.")
    return None


@command.command("promote")
@click.argument("page", type=TEXT)
@click.option("--to", "--kind", "to", metavar="KIND", type=TEXT, help="decision, or a kind. Default: entry.")
@click.option("--supersedes", metavar="ENTRY", type=TEXT, default="", help="The entry that it replaces.")
@click.option("--confirm", is_flag=True, help="Confirm that you have checked it for private details.")
@date_option
@format_option()
def promote(page: str, to: str | None, supersedes: str, confirm: bool, date: str, form: str) -> None:
    """Turn a page into a decision or an entry, and commit it.

    It gets the same privacy scan as a proposal. A page with the tag `decision` becomes a decision.

    \b
    Example:
      threadbook note promote Frost --to decision
    """
    from threadbook.extras.inbox.promote import promote
    from threadbook.extras.inbox.records import refuse_agents
    from threadbook.extras.inbox.terminal import result_line

    with _open_book() as (workspace, _):
        refuse_agents(workspace, "note promote")
        result = promote(workspace, page, to, supersedes, date, confirmed=confirm)
    if form == "json":
        say_json({key: asdict(result)[key] for key in ("paths", "commits")})
    else:
        say(result_line(result))


@contextmanager
def _open_book() -> Iterator[tuple["Workspace", "Book"]]:
    from threadbook.git.workspace import Workspace

    with Workspace(Path.cwd()) as workspace:
        yield workspace, workspace.working_book()


def _page_json(page: "WikiPage") -> dict[str, Any]:
    promoted = page.field("promoted") or None
    return {"title": page.title, "path": _display_path(page.file), "tags": page.tags, "promoted": promoted}


def _display_path(file: Path) -> str:
    """Return a path relative to the current folder, if it is inside it."""
    here = Path.cwd().resolve()
    return str(file.relative_to(here) if file.is_relative_to(here) else file)


def _read_text_argument(text: str) -> str:
    """Return a TEXT argument, reading standard input for `-`."""
    from threadbook.base.text import decode
    from threadbook.extras.notes.pages import MAX_NOTE_BYTES, refuse_if_too_long

    if text != "-":
        return text
    with progress.paused():
        data = sys.stdin.buffer.read(MAX_NOTE_BYTES + 1)
    refuse_if_too_long(data)
    try:
        return decode(data)
    except Unreadable as error:
        raise ThreadbookError(f"standard input: {error.message}", "Send the note as UTF-8.") from None
