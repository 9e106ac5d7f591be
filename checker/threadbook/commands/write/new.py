"""Making a record from its kind's skeleton, or from the entry that it will supersede."""

import json
import re
import shlex
from dataclasses import dataclass, field
from string import Template

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.splice import as_inline_text, as_text, one_line
from threadbook.base.wording import suggest
from threadbook.book.config import Config
from threadbook.book.contents import Book
from threadbook.book.facts import fact_key
from threadbook.book.kinds import Kind
from threadbook.book.links import Links, link_to
from threadbook.commands.write import relink, revision, thread_index
from threadbook.commands.write.edits import RecordEdit
from threadbook.commands.write.guard import accept_words, may_write, proposed, refuse_unowned, write_checked
from threadbook.commands.write.session import place_for, slug_of
from threadbook.commands.write.transaction import exclusive
from threadbook.git.timeline import Scope, Timeline
from threadbook.git.workspace import Place
from threadbook.ledger.chains import Chains
from threadbook.ledger.lookup import find_record
from threadbook.ledger.order import chapter_number

MAX_TITLE_BYTES = 600

_TITLE = r"\$\{?title\}?"


@dataclass
class Written:
    path: str
    kind: str
    also: list[str] = field(default_factory=list)  # the other files that changed
    notes: list[str] = field(default_factory=list)
    moved_from: str | None = None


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
        refuse_unowned(book.config, agent, [path])
        if supersedes:
            files = _revision(place, book, asked, path, title, date, supersedes)
        else:
            files = {path: from_skeleton(kind, title, date, slug_of(title))}
        written = Written(path, kind.name)
        if kind is not asked:
            written.notes.append(f"It is a draft. When it is done: `threadbook publish {shlex.quote(path)}`")
        if not supersedes and (twin := standing_twin(book, asked, title)):
            written.notes.append(
                f"{twin} has this title or number already. To revise that, delete this file, and run the "
                f"command again with `--supersedes {shlex.quote(twin)}`."
            )
        if supersedes and kind.force(proposed(book, files).outline(path).status) == "waiting":
            written.notes.append("What it supersedes stays in force until this has `Status: accepted`.")
        if kind.is_a("thread") and proposed(book, files).progress(path) == "active":
            files |= indexed(place, book, written, title, agent)
        write_checked(place, book, files, ("privacy",))
        written.also = [it for it in files if it != path]
        return written


def standing_twin(book: Book, kind: Kind, title: str) -> str | None:
    """The entry that one of this title was probably meant to supersede."""
    chains, number = Chains(Links(book)), chapter_number(title)
    paths = book.paths_of(kind.name) if kind.is_a("entry") else []
    titles = {path: book.outline(path).title for path in paths}
    twins = [
        path
        for path, its in titles.items()
        if fact_key(its) == fact_key(title) or (number is not None and chapter_number(its) == number)
    ]
    return next((path for path in reversed(twins) if chains.force(path) in ("in force", "waiting")), None)


def from_skeleton(kind: Kind, title: str, date: str, slug: str) -> bytes:
    """The title stays text wherever the skeleton puts it: in YAML, in a heading, or to begin a line."""

    def filled(template: str, words: str) -> str:
        return Template(template).safe_substitute(title=words, date=date, slug=slug)

    def in_yaml(line: str) -> str:
        scalar = re.fullmatch(rf"""(\s*(?:- |[^:]+: )\s*)(?![\s\[{{])(["']?)(.*{_TITLE}.*?)\2\s*""", line)
        if scalar:
            return scalar[1] + json.dumps(filled(scalar[3], title), ensure_ascii=False)
        return filled(re.sub(rf"""(["']){_TITLE}\1""", "$title", line), json.dumps(title, ensure_ascii=False))

    def in_markdown(line: str) -> str:
        begins = re.match(rf"[\s>*+-]*{_TITLE}", line)
        return filled(line, as_text(title) if begins else as_inline_text(title))

    lines = (kind.settings.get("skeleton") or "# $title\n").split("\n")
    body = lines.index("---", 1) if lines[0] == "---" and "---" in lines[1:] else 0
    return "\n".join([*map(in_yaml, lines[:body]), *map(in_markdown, lines[body:])]).encode()


def refuse_superseded(chains: Chains, old: str) -> None:
    """A second successor would be in force beside the first."""
    if old in chains.later and (newest := chains.newest(old)):
        raise ThreadbookError(f"{old} is superseded already", f"Supersede the newest version: {newest[0]}")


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
        refuse_superseded(chains, old)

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
    elif not chains.in_force(olds[0]):  # or the new entry would begin as withdrawn
        for mention in edit.record.fields.get("status", []):
            edit.splice.delete(edit.lines_of_field(mention.line))
    revision.name_predecessors(edit, [link_to(path, old, links.title(old)) for old in olds])
    return edit.files


def indexed(place: Place, book: Book, written: Written, title: str, agent: str | None) -> dict[str, bytes]:
    states, config = book.paths_of("state"), book.config
    later = "`threadbook check --fix` lists it"
    if not states:
        return {}
    if place.objects and Timeline(place.objects, book, Scope()).is_off_trunk:
        written.notes.append(
            f"A branch leaves {states[0]} to {config.trunk}. After the merge, {later} there."
        )
        return {}
    if not may_write(config, agent, states[0]):
        written.notes.append(f"{states[0]} is not {agent}'s to write. For its owner, {later}.")
        return {}
    edit = RecordEdit(place, book, states[0])
    thread_index.list_threads(edit, {written.path: title})
    if not thread_index.fits(edit):
        written.notes.append(f"{states[0]} has no room to list it. Shorten that, and {later}.")
        return {}
    return edit.files
