"""Turning a draft into an entry."""

from threadbook.book.contents import Book
from threadbook.book.kinds import Kind
from threadbook.book.links import Links, link_to
from threadbook.errors import NeedsApproval, ThreadbookError
from threadbook.git.place import Place
from threadbook.ledger.chains import Chains
from threadbook.ledger.lookup import find_record
from threadbook.write import relink
from threadbook.write.guard import write_checked
from threadbook.write.naming import place_for
from threadbook.write.new import Written, find_kind, standing_twin
from threadbook.write.sections import RecordEdit
from threadbook.write.transaction import exclusive

_PAST_MENDING_LATER = ("file", "schema", "size", "secret", "privacy", "link", "entry")


def publish(place: Place, given: str, kind_name: str | None, date: str) -> Written:
    with exclusive(place):
        book = place.working_book()
        links = Links(book)
        draft = find_record(place, book, given, "draft")
        edit = RecordEdit(place, book, draft)
        kind, title = _kind(book, Chains(links), draft, kind_name), links.title(draft)
        path = place_for(place, book, kind, title, date)
        if edit.file != draft:
            raise ThreadbookError(f"{draft} is a symlink", f"Put the text of {edit.file} in its place.")
        if not any(map(str.strip, edit.splice.lines)):
            raise ThreadbookError(f"{draft} is empty", "Write it first, or save it in your editor.")
        relink.carry(edit, links, path, itself=True)
        others = relink.follow_move(place, book, draft, path, (title, title))
        try:
            write_checked(place, book, {path: edit.splice.data, **others, draft: None}, _PAST_MENDING_LATER)
        except NeedsApproval:
            raise
        except ThreadbookError as error:
            raise ThreadbookError(error.message.replace(f"  {path}", f"  {draft}"), error.hint) from None
        when = f"{book.config.trunk} holds it" if book.config.trunk else "it is saved"
        notes = [f"Once {when}, it can only grow. To revise it then, use `threadbook new --supersedes`."]
        if not book.outline(draft).supersedes and (twin := standing_twin(book, kind, title)):
            line = f"Supersedes: {link_to(path, twin, links.title(twin))}"
            notes.append(f"{twin} has this title or number too. If this replaces it, add the line `{line}`.")
        for other in book.kinds:
            by_path = (links.resolve(other, it) for it in book.outline(other).links if not it.wiki)
            if other != draft and other not in others and draft in by_path:
                notes.append(f"{other} is protected, so its link to the draft now leads nowhere.")
        return Written(path, kind.name, list(others), notes, draft)


def _kind(book: Book, chains: Chains, draft: str, asked: str | None) -> Kind:
    """A revision is of its predecessor's kind."""
    olds = [
        old
        for link in book.outline(draft).supersedes
        if (old := chains.target(draft, link)) in book.kinds and old
    ]
    for old in olds:
        if old in chains.later and (newest := chains.newest(old)):
            hint = f"Bring in what {newest[0]} changed, and name that on the Supersedes line."
            raise ThreadbookError(f"{draft} revises {old}, which has been superseded since", hint)
    inherited = [book.kinds[old].name for old in olds if book.kinds[old].settings.get("new")]
    name = asked or next(iter(inherited), book.kinds[draft].settings.get("publish") or "entry")
    kind = find_kind(book.config, name)
    if kind.category != "append-only":
        raise ThreadbookError(f"a {kind.name} is no kind of entry", "Name an append-only kind with --kind.")
    return kind
