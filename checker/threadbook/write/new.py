"""Making a record from its kind's skeleton, or from the entry that it will supersede."""

import json
import re
from dataclasses import dataclass, field
from string import Template

from threadbook.book.complaints import suggest
from threadbook.book.config import Config
from threadbook.book.contents import Book
from threadbook.book.globs import fold
from threadbook.book.kinds import Kind
from threadbook.book.links import Links, link_to
from threadbook.errors import ThreadbookError
from threadbook.git.place import Place
from threadbook.git.timeline import Scope, Timeline
from threadbook.ledger.chains import Chains
from threadbook.ledger.lookup import find_record
from threadbook.markdown.splice import as_inline_text, one_line
from threadbook.write import index, relink, revision
from threadbook.write.guard import accept_words, proposed, write_checked
from threadbook.write.naming import Taken, free_path, is_shared, new_path, random_suffix, slug_of
from threadbook.write.sections import RecordEdit
from threadbook.write.transaction import exclusive

MAX_TITLE_BYTES = 600


@dataclass
class Written:
    path: str
    kind: str
    also: list[str] = field(default_factory=list)  # the other files that changed
    notes: list[str] = field(default_factory=list)


def find_kind(config: Config, name: str) -> Kind:
    kinds = {it.lower(): kind for it, kind in config.kinds.items() if kind.settings.get("new")}
    kind = kinds.get(name.lower().replace(" ", "-").replace("_", "-")) or kinds.get(name.lower())
    if kind is None:
        raise ThreadbookError(
            f"this book has no kind `{name}` that new records are made of", suggest(name, kinds)
        )
    return kind


def new_record(
    place: Place, kind_name: str, title: str, date: str, supersedes: list[str], agent: str | None
) -> Written:
    accept_words("the title", title, MAX_TITLE_BYTES)
    title = one_line(title)
    with exclusive(place):
        book = place.working_book()
        asked = find_kind(book.config, kind_name)
        # Every domain has drafts of plain entries, and few want them.
        drafts = [
            it for it in book.config.kinds.values() if it.settings.get("publish") == asked.name != "entry"
        ]
        kind = next((it for it in drafts if it.settings.get("new")), asked)
        path = place_for(place, book, kind, title, date)
        if supersedes:
            files = _revision(place, book, asked, path, title, date, supersedes)
        else:
            files = {path: _from_skeleton(kind, title, date, slug_of(title))}
        written = Written(path, kind.name)
        if kind is not asked:
            written.notes.append(f"It is a draft. When it is done: `threadbook publish {path}`")
        if kind.is_a("thread") and proposed(book, files).progress(path) == "active":
            files |= _indexed(place, book, written, title, agent)
        write_checked(place, book, files, ("privacy",))
        written.also = [it for it in files if it != path]
        return written


def place_for(place: Place, book: Book, kind: Kind, title: str, date: str) -> str:
    """Two people or threads of one name are the same. Two entries are not, so theirs never collide."""
    pattern, slug = kind.settings.get("new") or "", slug_of(title)
    repeats = "$slug" in pattern and (kind.category == "append-only" or "$date" in pattern)
    if repeats and is_shared(place, book.config):
        slug += f"-{random_suffix()}"
    path = new_path(book.config, kind, slug, date)
    taken = Taken(place, book.snapshot.paths())
    there = next((it for it in book.kinds if fold(it) == fold(path)), path)
    is_namesake = book.outline(there).title.casefold() in ("", title.casefold())
    if fold(path) in taken and not repeats and (is_namesake or "$slug" not in pattern):
        raise ThreadbookError(f"{there} is there already", "Edit that file, or choose another title.")
    return free_path(path, taken)


def _from_skeleton(kind: Kind, title: str, date: str, slug: str) -> bytes:
    skeleton = kind.settings.get("skeleton") or "# $title\n"
    front = re.match(r"---\n.*?\n---\n", skeleton, re.DOTALL)
    head, body = skeleton[: front.end() if front else 0], skeleton[front.end() if front else 0 :]
    quoted = re.sub(r"""(["']?)\$\{?title\}?\1""", "$title", head)
    text = Template(quoted).safe_substitute(title=json.dumps(title, ensure_ascii=False), date=date, slug=slug)
    return (text + Template(body).safe_substitute(title=as_inline_text(title), date=date, slug=slug)).encode()


def _revision(
    place: Place, book: Book, kind: Kind, path: str, title: str, date: str, named: list[str]
) -> dict[str, bytes]:
    if not (kind.is_a("entry") or kind.is_a("draft")):
        raise ThreadbookError(
            f"a {kind.name} is edited in place, and supersedes nothing", "Leave --supersedes out."
        )
    links = Links(book)
    chains = Chains(links)
    olds = list(dict.fromkeys(find_record(place, book, name, "entry") for name in named))
    for old in olds:
        if old in chains.later and (newest := chains.newest(old)):
            raise ThreadbookError(
                f"{old} is superseded already", f"Supersede the one that stands: {newest[0]}"
            )

    moved = RecordEdit(place, book, olds[0])
    relink.carry(moved, links, path)
    revision.forget_predecessors(moved)
    edit = RecordEdit(place, proposed(book, {path: moved.splice.data}), path)
    if edit.record.title != title:
        revision.set_title(edit, title)
    for mention in edit.record.fields.get("date", [])[:1]:
        edit.set_value(mention, date)
    if fresh := re.search(r"(?m)^Status: *(.+)", kind.settings.get("skeleton") or ""):
        for mention in edit.record.fields.get("status", []):
            edit.set_value(mention, fresh[1])
    revision.name_predecessors(edit, [link_to(path, old, links.title(old)) for old in olds])
    return edit.files


def _indexed(place: Place, book: Book, written: Written, title: str, agent: str | None) -> dict[str, bytes]:
    states, config = book.paths_of("state"), book.config
    later = "`threadbook check --fix` lists it"
    if not states:
        return {}
    if place.objects and Timeline(place.objects, book, Scope()).is_off_trunk:
        written.notes.append(
            f"A branch leaves {states[0]} to {config.trunk}. After the merge, {later} there."
        )
        return {}
    if agent and agent.casefold() in config.owners and not config.owns(agent.casefold(), states[0]):
        written.notes.append(f"{states[0]} is not {agent}'s to write. For its owner, {later}.")
        return {}
    edit = RecordEdit(place, book, states[0])
    index.list_threads(edit, {written.path: title})
    if not index.fits(edit):
        written.notes.append(f"{states[0]} has no room to list it. Shorten that, and {later}.")
        return {}
    return edit.files
