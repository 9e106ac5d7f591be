"""Recording that somebody has learnt a fact, and from whom."""

import re
import shlex
from dataclasses import dataclass, field

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.comments import comments_in
from threadbook.base.markdown.splice import as_text, one_line
from threadbook.book.blocks import Blocks, with_empty_cell
from threadbook.book.contents import Book
from threadbook.book.facts import (
    DOESNT_KNOW,
    KNOWS,
    Fact,
    fact_key,
    is_placeholder,
    listed_in,
    main_column,
    undecorated,
    without_provenance,
)
from threadbook.book.links import Links, link_to
from threadbook.commands.write.edits import RecordEdit
from threadbook.commands.write.guard import accept_words, proposed, refuse_unowned, write_checked
from threadbook.commands.write.session import CurrentSession
from threadbook.commands.write.transaction import exclusive
from threadbook.git.workspace import Place
from threadbook.ledger.lookup import find_record, near_facts, same_fact, typed_fact
from threadbook.ledger.people import FactSet, People

_PASTED = r"[•◦▪‣]\s*"  # a word processor's bullets, which begin no list in Markdown
_LEAD = re.compile(rf"((?:>\s*)*(?:[-*+]|\d+[.)])\s+|{_PASTED})(?:\[[ xX]\]\s+)?")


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
        teller, teller_path = _teller(place, people, telling, path, told)
        if teller_path and not people.knows(teller_path, fact):
            if listed:
                dashes = ["--"] if "-" in (teller[0], fact.text[0]) else []
                first = shlex.join(["threadbook", "tell", *dashes, teller, fact.text])
                hint = f"Record first that {teller} learnt it, with --from if somebody told them: `{first}`"
                raise ThreadbookError(f"{teller} doesn't know “{fact.text}”, and so cannot tell it", hint)
            theirs = RecordEdit(place, book, teller_path)
            add_fact(theirs, as_text(fact.text), fact.block, when, entry, book)
            files |= theirs.files
            told.notes.append(f"The fact is new to the book, so {teller} is recorded as knowing it too.")

        if known and not known.source:  # it was copied by hand, and now gets its provenance
            unknown, known = [known, *unknown], None
        moved = [take_out(edit, it) for it in unknown]
        words, remark = moved[0] if moved else (as_text(fact.text), "")
        if not known:
            source = [f"from {as_text(teller)}"] if teller else []
            add_fact(edit, words, fact.block, [*source, *when], entry, book, remark)
        edit.set_date("last_interaction", "Last Interaction", telling.date)
        files |= edit.files
        refuse_unowned(book.config, telling.agent, files)
        for person in filter(None, (path, teller_path)):
            refuse_if_misread(book, proposed(book, files), person, fact)
        session.remember()  # first, since the write may become a proposal that cites it
        write_checked(place, book, files, ("size", "privacy"))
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
    text = re.sub(r"\s\^[A-Za-z0-9-]+$", "", one_line(telling.fact))
    return fact._replace(text=text, readings=(fact_key(undecorated(fact.text)),))


def _teller(
    place: Place, people: People, telling: Telling, hearer: str, told: Told
) -> tuple[str, str | None]:
    """The name for the bracket, and the record if the teller has one."""
    if telling.teller is None:
        return "", None
    accept_words("--from", telling.teller, 200)
    is_file = telling.teller.lower().endswith(".md")
    found = (
        [find_record(place, people.book, telling.teller, "person")]
        if is_file
        else people.named(telling.teller)
    )
    if len(found) > 1:
        raise ThreadbookError(f"“{telling.teller}” may mean {' or '.join(found)}", "Give the whole name.")
    if found == [hearer]:
        raise ThreadbookError("nobody tells themselves", "If they found it out alone, leave --from out.")
    if not found and (close := people.nearly(telling.teller)):
        hint = f"Did you mean “{close}”? `threadbook new` makes a record for someone new."
        raise ThreadbookError(f"the book has no person named “{telling.teller}”", hint)
    name = people.name(found[0]) if found else telling.teller
    if not found:
        told.notes.append(f"{name} has no record, so nothing checks that they knew it.")
    elif people.named(name) != found:  # a namesake
        name = found[0].rpartition("/")[2]
    return _in_bracket(name), found[0] if found else None


def _in_bracket(name: str) -> str:
    """Without the marks that divide provenance, or end it."""
    return one_line(re.sub(r"[,;()（），、]", " ", name))


def take_out(edit: RecordEdit, fact: Fact) -> tuple[str, str]:
    """The fact as it was written, markup and all, and any bracket that it had."""
    splice, record = edit.splice, edit.record
    items, blocks = record.document.items, Blocks(record.document)
    lists = (*listed_in(record, DOESNT_KNOW), *listed_in(record, KNOWS))
    _, words, cell = next(listed for listed in lists if listed.fact == fact)
    if cell is not None:
        splice.change(fact.line, lambda line: with_empty_cell(line, cell))
    elif any(section.line == fact.line for section in record.sections):  # `Doesn't know: the fact`
        splice.replace(fact.line, splice.line(fact.line).rstrip().removesuffix(words).rstrip())
    elif any(callout.lines[1:] == range(fact.line, fact.line + 1) for callout in blocks.callouts):
        splice.replace(fact.line, "> (nothing)")  # or else the callout's title would read as a fact
    else:
        # The items under it are facts of their own, which nobody has told: they stay, a level higher.
        stop = min(
            (it.line for it in items if fact.line < it.line <= fact.last_line), default=fact.last_line + 1
        )
        lead = _LEAD.match(splice.line(fact.line).strip())
        splice.delete(range(fact.line, stop))
        outer, inner = (re.split(r"\S", splice.line(number))[0] for number in (fact.line, stop))
        for number in range(stop, fact.last_line + 1):
            splice.change(number, lambda line: re.sub(f"^{inner}", outer, line))
        if stop > fact.last_line and lead and lead[0] and _leaves_a_lead_in(edit, fact):
            splice.replace(fact.line, f"{outer}{lead[1]}(nothing)")
    spans = comments_in(words) if words.endswith(("-->", "%%", "<<}")) else []
    comments = [words[start:end] for start, end, _ in spans]
    for comment in comments:
        words = words.replace(comment, "")
    before = [f"<!-- before that: {fact.source.replace('-->', '->')} -->"] if fact.source else []
    return without_provenance(words, fact), " ".join(
        [*comments, *_other_cells(edit, blocks, fact, cell), *before]
    )


def _other_cells(edit: RecordEdit, blocks: Blocks, fact: Fact, cell: int | None) -> list[str]:
    """The author's notes in the row that is taken out, as a comment, so that they are not lost."""
    for table in blocks.tables:
        if cell is None and (row := table.rows.get(fact.line)):
            column = main_column(edit.record, table)
            notes = "; ".join(
                f"{table.header[n]}: {text}" for n, text in enumerate(row) if text and n != column
            )
            return [f"<!-- {notes.replace('-->', '->')} -->"] if notes else []
    return []


def _leaves_a_lead_in(edit: RecordEdit, fact: Fact) -> bool:
    """Whether words such as `About the lease:` would be left with no item, and so read as a fact."""
    items = edit.record.items(DOESNT_KNOW)
    at = next((n for n, item in enumerate(items) if item.line == fact.line), None)
    if at is None:
        return False
    if len(items) == 1:
        sections = [it for it in edit.record.sections if it.key == DOESNT_KNOW]
        return any(not line.listed for it in sections for line in edit.record.prose(it))
    is_first = at > 0 and items[at - 1].depth < items[at].depth and items[at - 1].text.endswith((":", "："))
    return is_first and items[at - 1].last_line == fact.last_line


def add_fact(
    edit: RecordEdit,
    words: str,
    block: str,
    source: list[str],
    entry: str | None,
    book: Book,
    remark: str = "",
) -> None:
    path = edit.record.path
    if entry:
        source = [*source, f"in {link_to(path, entry, _in_bracket(Links(book).title(entry)))}"]
    line = " ".join(filter(None, (words, f"({', '.join(source)})", remark, block and f"^{block}")))
    section = edit.section(KNOWS)
    rows = {number for table in Blocks(edit.record.document).tables for number in table.rows}
    lines = {fact.line for fact in book.outline(path).knows} - rows
    unknown = {fact.line for fact in book.outline(path).doesnt_know}
    if section and any(item.line in unknown for item in edit.record.items(KNOWS)[-1:]):
        edit.add_line(section, f"- {line}")  # the section ends with a callout titled Doesn't Know
    elif section and not edit.record.items(KNOWS) and any(number in section.body for number in lines):
        # Beside a list, the lines that are there would no longer be facts.
        bullet = re.match(rf"\s*{_PASTED}", edit.splice.line(max(lines)))
        edit.add_line(section, (bullet[0] if bullet else "") + line)
    else:
        edit.add_items(KNOWS, "Knows", line)


def refuse_if_misread(before: Book, after: Book, path: str, fact: Fact) -> None:
    """The record must read as it did, but for this fact."""
    old, new = before.outline(path), after.outline(path)
    knows, doesnt = FactSet(new.knows), FactSet(new.doesnt_know)
    is_told = knows.find(fact) and (FactSet(old.knows).find(fact) or not doesnt.find(fact))
    others = (it for it in old.doesnt_know if not it.is_same(fact))
    if not (is_told and all(map(knows.find, old.knows)) and all(map(doesnt.find, others))):
        hint = "Close any code block or comment that is open, and keep facts as a list under `## Knows`."
        raise ThreadbookError(f"{path} is laid out so that the fact could not be read there", hint)
