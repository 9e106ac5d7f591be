"""Turning a draft into an entry."""

from threadbook.base.errors import NeedsApproval, ThreadbookError
from threadbook.book.contents import Book
from threadbook.book.kinds import Kind
from threadbook.book.links import Links, link_to
from threadbook.book.snapshot import follow
from threadbook.book.versions import is_earlier_version, is_revisable, linked_versions
from threadbook.checks.engine import open_subject
from threadbook.checks.rules.link import is_note
from threadbook.commands.write import relink
from threadbook.commands.write.edits import RecordEdit, disk_bytes
from threadbook.commands.write.guard import proposed, write_checked
from threadbook.commands.write.new import Written, find_kind, standing_twin
from threadbook.commands.write.revision import Reviser, forget_predecessors, set_title
from threadbook.commands.write.session import place_for
from threadbook.commands.write.stubs import title_from_name
from threadbook.commands.write.transaction import exclusive
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Place
from threadbook.ledger.chains import Chains
from threadbook.ledger.lookup import find_record

_PAST_MENDING_LATER = ("file", "schema", "size", "secret", "privacy", "link", "entry")


def publish(place: Place, given: str, kind_name: str | None, date: str) -> Written:
    with exclusive(place):
        book = place.working_book()
        links = Links(book)
        draft = find_record(place, book, given, "draft")
        edit = RecordEdit(place, book, draft)
        olds = _superseded(Chains(links), draft)
        kind, title = _kind(book, olds, draft, kind_name), edit.record.title or title_from_name(draft)
        revised = next((old for old in olds if book.kinds[old] is kind and _is_revisable(book, old)), None)
        path = revised or place_for(place, book, kind, title, date)
        if edit.file != draft:
            raise ThreadbookError(f"{draft} is a symlink", f"Put the text of {edit.file} in its place.")
        if not any(map(str.strip, edit.splice.lines)):
            raise ThreadbookError(f"{draft} is empty", "Write it first, or save it in your editor.")
        relink.carry(edit, links, path, itself=True)
        if not edit.record.title:
            set_title(edit, title)
        others = relink.follow_move(place, book, draft, path, (title, title))
        try:
            files = {path: edit.splice.data}
            if revised:
                files = _revision(place, proposed(book, others | {draft: None}), edit, path, olds)
            write_checked(place, book, {**others, **files, draft: None}, _PAST_MENDING_LATER)
        except NeedsApproval:
            raise
        except ThreadbookError as error:
            raise ThreadbookError(error.message.replace(f"  {path}", f"  {draft}"), error.hint) from None
        when = f"{book.config.trunk} holds it" if book.config.trunk else "it is saved"
        notes = [f"Once {when}, it can only grow. To revise it then, use `threadbook new --supersedes`."]
        if is_revisable(book.config, path):
            notes = [f"Once {when}, its text is kept for good. To revise it then, edit it and save."]
        notes += [f"The earlier text is kept as {it}." for it in files if is_earlier_version(book.config, it)]
        unwritten = [
            link for link in book.outline(draft).links if is_note(link) and links.is_broken(draft, link)
        ]
        notes += [
            f"[[{name}]] is not written yet. The link works once a note has that name."
            for name in dict.fromkeys(link.target for link in unwritten)
        ]
        also = [other for other in others | files if other != path]
        if not book.outline(draft).supersedes and (twin := standing_twin(book, kind, title)):
            line = f"Supersedes: {link_to(path, twin, links.title(twin))}"
            notes.append(f"{twin} has this title or number too. If this replaces it, add the line `{line}`.")
        for other in book.kinds:
            by_path = (links.resolve(other, it) for it in book.outline(other).links if not it.wiki)
            if other != draft and other not in others and draft in by_path:
                notes.append(f"{other} is protected, so its link to the draft now leads nowhere.")
        return Written(path, kind.name, also, notes, draft)


def _superseded(chains: Chains, draft: str) -> list[str]:
    """The entries that the draft replaces. A copy of a revised text also names that one's last version."""
    book = chains.book
    named = [
        old
        for link in book.outline(draft).supersedes
        if (old := chains.target(draft, link)) in book.kinds and old
    ]
    copied = {version for old in named for version in linked_versions(book, old)}
    olds = [old for old in dict.fromkeys(named) if old not in copied]
    for old in olds:
        if old in chains.later and (newest := chains.newest(old)):
            hint = f"Bring in what {newest[0]} changed, and name that on the Supersedes line."
            raise ThreadbookError(f"{draft} revises {old}, which has been superseded since", hint)
    return olds


def _is_revisable(book: Book, path: str) -> bool:
    return is_revisable(book.config, path) and follow(book.snapshot, path) == path


def _revision(place: Place, book: Book, draft: RecordEdit, path: str, olds: list[str]) -> dict[str, bytes]:
    """The draft takes the name of the text that it revises, and that is kept as an earlier version."""
    forget_predecessors(draft)
    reviser = Reviser(place, open_subject(place, Scope(), book))
    reviser.replace(path, draft.splice.data, [disk_bytes(place, book, path)], olds)
    return reviser.files


def _kind(book: Book, olds: list[str], draft: str, asked: str | None) -> Kind:
    """A revision is of its predecessor's kind."""
    inherited = [book.kinds[old].name for old in olds if book.kinds[old].settings.get("new")]
    name = asked or next(iter(inherited), book.kinds[draft].settings.get("publish") or "entry")
    kind = find_kind(book.config, name)
    if kind.category != "append-only":
        raise ThreadbookError(f"a {kind.name} is no kind of entry", "Name an append-only kind with --kind.")
    return kind
