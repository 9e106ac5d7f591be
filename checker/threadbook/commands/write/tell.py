"""The `tell` command: recording that somebody has learnt a fact, and from whom."""

import re
import shlex
from dataclasses import dataclass, field

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.comments import comments_in
from threadbook.base.markdown.splice import escape_markdown, one_line
from threadbook.book.blocks import Blocks, with_empty_cell
from threadbook.book.contents import Book
from threadbook.book.facts import (
    DOESNT_KNOW,
    KNOWS,
    Fact,
    fact_key,
    is_placeholder,
    listed_facts,
    main_column,
    undecorated,
    without_provenance,
)
from threadbook.book.links import Links, link_to
from threadbook.commands.write.edits import RecordEdit
from threadbook.commands.write.guard import book_with_files, refuse_unowned, validate_text, write_checked
from threadbook.commands.write.session import CurrentSession
from threadbook.commands.write.transaction import write_lock
from threadbook.git.workspace import Workspace
from threadbook.ledger.lookup import find_record, near_facts, same_fact, typed_fact
from threadbook.ledger.people import FactSet, People

_PASTED_BULLET = r"[•◦▪‣]\s*"  # a word processor's bullets, which begin no list in Markdown
_ITEM_START = re.compile(rf"((?:>\s*)*(?:[-*+]|\d+[.)])\s+|{_PASTED_BULLET})(?:\[[ xX]\]\s+)?")


@dataclass(frozen=True)
class TellRequest:
    person: str
    fact: str
    date: str
    teller: str | None = None
    entry: str | None = None
    is_new: bool = False  # take the fact as typed, even if the book has a similar one
    agent: str | None = None


@dataclass
class TellResult:
    """What `tell` did. The fields are the keys of `--format json`."""

    path: str
    person: str
    fact: str
    change: str  # moved, added or none
    session: str | None = None
    notes: list[str] = field(default_factory=list)


def tell(workspace: Workspace, request: TellRequest) -> TellResult:
    """Move a fact from the person's Doesn't Know to their Knows, or add it there, with its provenance."""
    with write_lock(workspace):
        book = workspace.working_book()
        validate_text("the fact", request.fact, 2000)
        people = People(book)
        path = find_record(workspace, book, request.person, "person")
        edit = RecordEdit(workspace, book, path)
        book_fact = same_fact(people, request.fact)
        fact = book_fact or _new_fact(people, request)
        unknown = [other for other in book.outline(path).doesnt_know if other.is_same(fact)]
        result = TellResult(path, people.name(path), fact.text, "moved" if unknown else "added")
        known = people.knows(path, fact)
        if known and not unknown:
            result.change = "none"
            return result

        session = CurrentSession(workspace, book, request.agent)
        result.session = session.id
        files: dict[str, bytes] = {}
        when = [request.date, f"session {session.id}"]
        entry = find_record(workspace, book, request.entry, "entry", "draft") if request.entry else None
        teller, teller_path = _find_teller(workspace, people, request, path, result)
        if teller_path and not people.knows(teller_path, fact):
            if book_fact:
                dashes = ["--"] if "-" in (teller[0], fact.text[0]) else []
                command = shlex.join(["threadbook", "tell", *dashes, teller, fact.text])
                hint = f"Record first that {teller} learnt it, with --from if somebody told them: `{command}`"
                raise ThreadbookError(f"{teller} doesn't know “{fact.text}”, and so cannot tell it", hint)
            teller_edit = RecordEdit(workspace, book, teller_path)
            add_fact(teller_edit, escape_markdown(fact.text), fact.block, when, entry, book)
            files |= teller_edit.files
            result.notes.append(f"The fact is new to the book, so {teller} is recorded as knowing it too.")

        if known and not known.source:  # it was copied by hand, and now gets its provenance
            unknown, known = [known, *unknown], None
        moved = [remove_fact(edit, other) for other in unknown]
        words, remark = moved[0] if moved else (escape_markdown(fact.text), "")
        if not known:
            source = [f"from {escape_markdown(teller)}"] if teller else []
            add_fact(edit, words, fact.block, [*source, *when], entry, book, remark)
        edit.set_date("last_interaction", "Last Interaction", request.date)
        files |= edit.files
        refuse_unowned(book.config, request.agent, files)
        for person in filter(None, (path, teller_path)):
            refuse_if_misread(book, book_with_files(book, files), person, fact)
        session.remember()  # before the write, which may become a proposal that cites the session
        write_checked(workspace, book, files, ("size", "privacy"))
        return result


def _new_fact(people: People, request: TellRequest) -> Fact:
    """Return a fact that the book does not have yet. Raise if it looks like a typo of one that it has."""
    fact = typed_fact(request.fact)[0]
    if fact.key == "\0":  # only a block id was given
        raise ThreadbookError(f"no fact has the id {fact.text}", "Give the fact in words.")
    if is_placeholder(fact.text):
        raise ThreadbookError(f"“{fact.text}” reads as a placeholder, not a fact", "Say it in a sentence.")
    similar = [] if request.is_new else near_facts((other for _, other, _ in people.facts()), request.fact)
    if similar:
        offered = "".join(f"\n  {text}" for text in similar)
        hint = "Use those words if you mean that fact. If yours is another, add --new."
        raise ThreadbookError(f"the book does not have “{fact.text}”, but it has:{offered}", hint)
    text = re.sub(r"\s\^[A-Za-z0-9-]+$", "", one_line(request.fact))
    return fact._replace(text=text, readings=(fact_key(undecorated(fact.text)),))


def _find_teller(
    workspace: Workspace, people: People, request: TellRequest, listener: str, result: TellResult
) -> tuple[str, str | None]:
    """Return the teller's name as the provenance will give it, and their record if they have one."""
    if request.teller is None:
        return "", None
    validate_text("--from", request.teller, 200)
    is_file = request.teller.lower().endswith(".md")
    found = (
        [find_record(workspace, people.book, request.teller, "person")]
        if is_file
        else people.named(request.teller)
    )
    if len(found) > 1:
        raise ThreadbookError(f"“{request.teller}” may mean {' or '.join(found)}", "Give the whole name.")
    if found == [listener]:
        raise ThreadbookError("nobody tells themselves", "If they found it out alone, leave --from out.")
    if not found and (closest := people.closest_name(request.teller)):
        hint = f"Did you mean “{closest}”? `threadbook new` makes a record for someone new."
        raise ThreadbookError(f"the book has no person named “{request.teller}”", hint)
    name = people.name(found[0]) if found else request.teller
    if not found:
        result.notes.append(f"{name} has no record, so nothing checks that they knew it.")
    elif people.named(name) != found:  # two people have this name, so cite the file
        name = found[0].rpartition("/")[2]
    return _for_provenance(name), found[0] if found else None


def _for_provenance(name: str) -> str:
    """Return a name without the punctuation that would divide or end a fact's bracket."""
    return one_line(re.sub(r"[,;()（），、]", " ", name))


def remove_fact(edit: RecordEdit, fact: Fact) -> tuple[str, str]:
    """Remove a fact from the record, and return its Markdown and the comments to keep with it.

    The comments are its own, the other cells of its table row, and the provenance that it had.
    """
    splice, record = edit.splice, edit.record
    items, blocks = record.document.items, Blocks(record.document)
    lists = (*listed_facts(record, DOESNT_KNOW), *listed_facts(record, KNOWS))
    _, words, cell = next(listed for listed in lists if listed.fact == fact)
    if cell is not None:
        splice.change(fact.line, lambda line: with_empty_cell(line, cell))
    elif any(section.line == fact.line for section in record.sections):  # `Doesn't know: the fact`
        splice.replace(fact.line, splice.line(fact.line).rstrip().removesuffix(words).rstrip())
    elif any(callout.lines[1:] == range(fact.line, fact.line + 1) for callout in blocks.callouts):
        splice.replace(fact.line, "> (nothing)")  # or else the callout's title would read as a fact
    else:
        # The items under it are separate facts, which are not being told. They move up a level.
        stop = min(
            (item.line for item in items if fact.line < item.line <= fact.last_line),
            default=fact.last_line + 1,
        )
        item_start = _ITEM_START.match(splice.line(fact.line).strip())
        splice.delete(range(fact.line, stop))
        outer, inner = (re.split(r"\S", splice.line(number))[0] for number in (fact.line, stop))
        for number in range(stop, fact.last_line + 1):
            splice.change(number, lambda line: re.sub(f"^{inner}", outer, line))
        if stop > fact.last_line and item_start and item_start[0] and _empties_its_list(edit, fact):
            splice.replace(fact.line, f"{outer}{item_start[1]}(nothing)")
    spans = comments_in(words) if words.endswith(("-->", "%%", "<<}")) else []
    comments = [words[start:end] for start, end, _ in spans]
    for comment in comments:
        words = words.replace(comment, "")
    comments += _other_cells(edit, blocks, fact, cell)
    if fact.source:
        comments.append(f"<!-- before that: {fact.source.replace('-->', '->')} -->")
    return without_provenance(words, fact), " ".join(comments)


def _other_cells(edit: RecordEdit, blocks: Blocks, fact: Fact, cell: int | None) -> list[str]:
    """Return the author's notes in the fact's table row as a comment, so they are not lost with the row."""
    for table in blocks.tables:
        if cell is None and (row := table.rows.get(fact.line)):
            column = main_column(edit.record, table)
            notes = "; ".join(
                f"{table.header[index]}: {text}" for index, text in enumerate(row) if text and index != column
            )
            return [f"<!-- {notes.replace('-->', '->')} -->"] if notes else []
    return []


def _empties_its_list(edit: RecordEdit, fact: Fact) -> bool:
    """Return whether a line such as `About the lease:` would be left with no item, and so read as a fact."""
    items = edit.record.items(DOESNT_KNOW)
    position = next((index for index, item in enumerate(items) if item.line == fact.line), None)
    if position is None:
        return False
    if len(items) == 1:
        sections = [section for section in edit.record.sections if section.key == DOESNT_KNOW]
        return any(not line.listed for section in sections for line in edit.record.prose(section))
    is_first = (
        position > 0
        and items[position - 1].depth < items[position].depth
        and items[position - 1].text.endswith((":", "："))
    )
    return is_first and items[position - 1].last_line == fact.last_line


def add_fact(
    edit: RecordEdit,
    words: str,
    block: str,
    source: list[str],
    entry: str | None,
    book: Book,
    remark: str = "",
) -> None:
    """Add `words (source, in entry) remark ^block` under Knows, in the form that the section's facts have."""
    path = edit.record.path
    if entry:
        source = [*source, f"in {link_to(path, entry, _for_provenance(Links(book).title(entry)))}"]
    line = " ".join(filter(None, (words, f"({', '.join(source)})", remark, block and f"^{block}")))
    section = edit.section(KNOWS)
    rows = {number for table in Blocks(edit.record.document).tables for number in table.rows}
    lines = {fact.line for fact in book.outline(path).knows} - rows
    unknown = {fact.line for fact in book.outline(path).doesnt_know}
    if section and any(item.line in unknown for item in edit.record.items(KNOWS)[-1:]):
        edit.add_line(section, f"- {line}")  # the section ends with a callout titled Doesn't Know
    elif section and not edit.record.items(KNOWS) and any(number in section.body for number in lines):
        # Beside a list, the lines that are there would no longer be read as facts.
        bullet = re.match(rf"\s*{_PASTED_BULLET}", edit.splice.line(max(lines)))
        edit.add_line(section, (bullet[0] if bullet else "") + line)
    else:
        edit.add_items(KNOWS, "Knows", line)


def refuse_if_misread(before: Book, after: Book, path: str, fact: Fact) -> None:
    """Raise unless the edited record has the fact under Knows, and all its other facts where they were."""
    old, new = before.outline(path), after.outline(path)
    knows, doesnt_know = FactSet(new.knows), FactSet(new.doesnt_know)
    is_told = knows.find(fact) and (FactSet(old.knows).find(fact) or not doesnt_know.find(fact))
    others = (other for other in old.doesnt_know if not other.is_same(fact))
    if not (is_told and all(map(knows.find, old.knows)) and all(map(doesnt_know.find, others))):
        hint = "Close any code block or comment that is open, and keep facts as a list under `## Knows`."
        raise ThreadbookError(f"{path} is laid out so that the fact could not be read there", hint)
