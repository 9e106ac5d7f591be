"""Recording that somebody has learnt a fact, and from whom."""

import re
import shlex
from dataclasses import dataclass, field

from threadbook.book.contents import Book
from threadbook.book.facts import KNOWS, Fact, is_placeholder, without_provenance
from threadbook.book.links import Links, link_to
from threadbook.errors import ThreadbookError
from threadbook.git.place import Place
from threadbook.ledger.lookup import find_record, near_facts, same_fact, typed_fact
from threadbook.ledger.people import People
from threadbook.markdown.splice import as_text, one_line
from threadbook.write.guard import accept_words, write_checked
from threadbook.write.sections import RecordEdit
from threadbook.write.session import CurrentSession
from threadbook.write.transaction import exclusive


@dataclass(frozen=True)
class Telling:
    person: str
    fact: str
    date: str
    teller: str | None = None
    entry: str | None = None
    is_new: bool = False  # take the fact as typed, however near another is
    agent: str | None = None


@dataclass
class Told:
    path: str
    person: str
    fact: str
    change: str  # moved, added or none
    session: str | None = None
    notes: list[str] = field(default_factory=list)


def tell(place: Place, telling: Telling) -> Told:
    accept_words("the fact", telling.fact, 2000)
    with exclusive(place):
        book = place.working_book()
        people = People(book)
        path = find_record(place, book, telling.person, "person")
        edit = RecordEdit(place, book, path)
        listed = same_fact(people, telling.fact)
        fact = listed or _new_fact(people, telling)
        unknown = [it for it in book.outline(path).doesnt_know if it.is_same(fact)]
        told = Told(path, people.name(path), fact.text, "moved" if unknown else "added")
        known = people.knows(path, fact)
        if known and not unknown:
            told.change = "none"
            return told

        session = CurrentSession(place, book, telling.agent)
        told.session = session.id
        files: dict[str, bytes] = {}
        when = [telling.date, f"session {session.id}"]
        entry = find_record(place, book, telling.entry, "entry", "draft") if telling.entry else None
        teller, teller_path = _teller(people, telling, path, told)
        if teller_path and not people.knows(teller_path, fact):
            if listed:
                first = f"threadbook tell {shlex.quote(teller)} {shlex.quote(fact.text)}"
                hint = f"Record first how {teller} learnt it: `{first} --from NAME`"
                raise ThreadbookError(f"{teller} doesn't know “{fact.text}”, and so cannot tell it", hint)
            theirs = RecordEdit(place, book, teller_path)
            _add(theirs, as_text(fact.text), fact.block, when, entry, book)
            files |= theirs.files
            told.notes.append(f"The fact is new to the book, so {teller} is recorded as knowing it too.")

        moved = [_take_out(edit, it) for it in unknown]
        words, below = moved[0] if moved else (as_text(fact.text), [])
        if not known:
            source = [f"from {as_text(teller)}"] if teller else []
            _add(edit, words, fact.block, [*source, *when], entry, book, below)
        edit.set_date("last_interaction", "Last Interaction", telling.date)
        write_checked(place, book, files | edit.files, ("size", "privacy"))
        session.remember()
        return told


def _new_fact(people: People, telling: Telling) -> Fact:
    fact = typed_fact(telling.fact)[0]
    if fact.key == "\0":
        raise ThreadbookError(f"no fact has the id {fact.text}", "Give the fact in words.")
    if is_placeholder(fact.text):
        raise ThreadbookError(f"“{fact.text}” reads as a placeholder, not a fact", "Say it in a sentence.")
    near = [] if telling.is_new else near_facts((it for _, it, _ in people.facts()), telling.fact)
    if near:
        offered = "".join(f"\n  {text}" for text in near)
        hint = "Use those words if you mean that fact. If yours is another, add --new."
        raise ThreadbookError(f"the book does not have “{fact.text}”, but it has:{offered}", hint)
    return fact._replace(text=re.sub(r"\s\^[A-Za-z0-9-]+$", "", one_line(telling.fact)))


def _teller(people: People, telling: Telling, hearer: str, told: Told) -> tuple[str, str | None]:
    """The name for the bracket, and the record if the teller has one."""
    if telling.teller is None:
        return "", None
    accept_words("--from", telling.teller, 200)
    found = people.named(
        telling.teller.rpartition("/")[2] if telling.teller.endswith(".md") else telling.teller
    )
    if len(found) > 1:
        raise ThreadbookError(f"“{telling.teller}” may mean {' or '.join(found)}", "Give the whole name.")
    if found == [hearer]:
        raise ThreadbookError("nobody tells themselves", "If they found it out alone, leave --from out.")
    if not found and (close := people.nearly(telling.teller)):
        raise ThreadbookError(f"the book has no person named “{telling.teller}”", f"Did you mean “{close}”?")
    name = people.name(found[0]) if found else telling.teller
    if not found:
        told.notes.append(f"{name} has no record, so nothing checks that they knew it.")
    elif people.named(name) != found:  # a namesake
        name = found[0].rpartition("/")[2]
    return one_line(re.sub(r"[,;()（），、]", " ", name)), found[0] if found else None


def _take_out(edit: RecordEdit, fact: Fact) -> tuple[str, list[str]]:
    """The fact as it was written, markup and all, and the items under it, which move with it."""
    splice, document = edit.splice, edit.record.document
    if any(section.line == fact.line for section in edit.record.sections):  # `Doesn't know: the fact`
        splice.change(fact.line, lambda line: re.sub(r"(?<=[:：])([*_]*)\s.*", r"\1", line))
        return as_text(fact.text), []
    inner = [item.line for item in document.items if fact.line < item.line <= fact.last_line]
    stop = min(inner, default=fact.last_line + 1)
    words = " ".join(splice.line(number).strip() for number in range(fact.line, stop))
    words = re.sub(r"^(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?", "", words)
    splice.delete(range(fact.line, fact.last_line + 1))
    return without_provenance(words, fact), [splice.line(n) for n in range(stop, fact.last_line + 1)]


def _add(
    edit: RecordEdit,
    words: str,
    block: str,
    source: list[str],
    entry: str | None,
    book: Book,
    below: list[str] | None = None,
) -> None:
    if entry:
        source = [*source, f"in {link_to(edit.record.path, entry, Links(book).title(entry))}"]
    edit.add_items(
        KNOWS, "Knows", f"{words} ({', '.join(source)}){block and f' ^{block}'}", below=below or []
    )
