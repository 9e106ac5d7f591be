"""Who knows what, and how they came to. These rules read the ledger, never the meaning of the prose."""

import shlex
from collections.abc import Iterator

from threadbook.base.markdown.names import key_of
from threadbook.book.contents import Book
from threadbook.book.facts import Fact
from threadbook.book.line_diff import is_redaction
from threadbook.book.links import Links, stem
from threadbook.book.outline import number_of
from threadbook.book.visibility import KNOWN_TO
from threadbook.checks.context import Subject
from threadbook.checks.finding import Finding
from threadbook.checks.registry import rule
from threadbook.ledger.audience import in_effect, unclear_names
from threadbook.ledger.chains import Chains
from threadbook.ledger.order import chapter_number
from threadbook.ledger.people import FactSet, People
from threadbook.scan.mask import mask

_PROVENANCE = "(from NAME, DATE, session ID)"


def _short(fact: Fact) -> str:
    text = mask(fact.text, personal=False)  # the half of a secret could not be masked
    return f"“{text if len(text) <= 80 else text[:79] + '…'}”"


def _finding(subject: Subject, path: str, fact: Fact, message: str, hint: str, about: str = "") -> Finding:
    return Finding(
        path, message, hint, about + fact.written, fact.line, quotes=subject.quote(path, fact.line)
    )


def _people(subject: Subject) -> list[str]:
    return [path for path, kind in subject.records() if kind.is_a("person")]


@rule("knowledge-conflict", "error", "files", order=270)
def knowledge_conflict(subject: Subject) -> Iterator[Finding]:
    """A person has the same fact under both Knows and Doesn't Know.

    This happens when a fact is copied instead of moved, or when two branches are merged.

    To fix it, delete the wrong line. `threadbook tell` moves a fact in one step.
    """
    for path in _people(subject):
        outline = subject.book.outline(path)
        known = FactSet(outline.knows)
        for fact in outline.doesnt_know:
            if twin := known.find(fact):
                message = f"{outline.title or stem(path)} both knows and doesn't know {_short(fact)}"
                hint = f"Take out line {fact.line} if they have learnt it, or else line {twin.line}."
                quotes = sum((subject.quote(path, line) for line in sorted({twin.line, fact.line})), ())
                yield Finding(path, message, hint, fact.written, fact.line, quotes=quotes)


@rule("knowledge-source", "warning", "book", order=280)
def knowledge_source(subject: Subject) -> Iterator[Finding]:
    """The teller of a fact doesn't know it, or the session that the fact cites does not exist.

    A fact says where it came from in a final bracket: `(from Tomas, 2026-03-09, session 2)`. Nobody can
    pass on what they learn only in a later session.

    A teller with no record, such as `the newspaper`, is not checked. An uncommitted change may cite the
    next session. A misspelt teller, and one who learns the fact only in a later chapter, are reported too
    (optional for other checkers).

    To fix it, add the fact to the teller's Knows, or correct the bracket.
    """
    people = People(subject.book)
    sourced = [(p, fact) for p in _people(subject) for fact in subject.book.outline(p).knows if fact.source]
    sessions = subject.book.sessions if any(fact.session for _, fact in sourced) else []
    logged = {name for it in sessions for name in (it.id, it.id.partition("-")[0])}
    coming = max((it.number for it in sessions), default=0) + 1
    for path, fact in sourced:
        if fault := _teller_fault(people, path, fact):
            yield _finding(subject, path, fact, *fault, "teller\0")
        if fact.session and fact.session not in logged and not _is_under_way(subject, path, fact, coming):
            message = f"{_short(fact)} cites session {fact.session}, which is not in the log"
            hint = "Correct the session's id, or log the session with `threadbook save`."
            yield _finding(subject, path, fact, message, hint, "session\0")


def _teller_fault(people: People, path: str, fact: Fact) -> tuple[str, str] | None:
    if not fact.teller:
        return None
    for name in [fact.teller] if people.named(fact.teller) else fact.teller.split(" and "):
        told = f"{people.name(path)} has {_short(fact)} from {name}"
        tellers = people.named(name)
        if not tellers:
            if close := people.nearly(name):
                return f"{told}, who has no record", f"Did you mean `{close}`?"
            continue
        theirs = [known for teller in tellers if (known := people.knows(teller, fact))]
        if not theirs:
            tell = f"threadbook tell {shlex.quote(name)} {shlex.quote(fact.text)}"
            wording = "Use the same words in both files, or give both lines one `^id`"
            return f"{told}, who doesn't know it", f"{wording}. If {name} does know: `{tell}`"
        if fact.session and all(number_of(known.session) > number_of(fact.session) for known in theirs):
            message = f"{told} in session {fact.session}, who learns it only in session {theirs[0].session}"
            return message, f"Correct the session here or in {tellers[0]}."
        if all(_is_later_chapter(people.book, known, fact) for known in theirs):
            message = f"{told} in {fact.entry}, who learns it only in {theirs[0].entry}"
            return (
                message,
                f"Correct the chapter here or in {tellers[0]}. If that is a flashback: `{{waive}}`",
            )
    return None


def _is_later_chapter(book: Book, one: Fact, other: Fact) -> bool:
    """By the numbers that the two cite, unless chapters start again in each part."""
    later, earlier = chapter_number(one.entry), chapter_number(other.entry)
    if later is None or earlier is None or later <= earlier:
        return False
    chains = Chains(Links(book))
    standing = (path for path in book.paths_of("entry") if not chains.is_superseded(path))
    return [chapter_number(book.outline(path).title) for path in standing].count(1) < 2


def _is_under_way(subject: Subject, path: str, fact: Fact, coming: int) -> bool:
    timeline = subject.timeline
    if timeline is None or timeline.scope.staged or path not in timeline.pending.changes[0]:
        return False
    # Others may have saved since a session with a suffix took its number.
    return number_of(fact.session) == coming or ("-" in fact.session and number_of(fact.session) < coming)


@rule("knowledge-unexplained", "warning", "changes", order=290)
def knowledge_unexplained(subject: Subject) -> Iterator[Finding]:
    """A fact entered or left Knows with no explanation, in uncommitted work or since `--base`.

    A model may quietly change what someone knows to make a scene work.

    A fact that moves between Doesn't Know and Knows, in either direction, needs a bracket that says how.
    A fact that disappears from Knows is reported unless it was redacted. Rewording counts as
    disappearing, unless the fact has a block id such as `^lease-ends`.

    To fix it, add `(from NAME, DATE, session ID)` to the fact, or put it back.
    """
    timeline = subject.timeline
    if timeline is None or timeline.start is None:
        return
    starts = timeline.forks or timeline.parents
    found = [
        {
            (it.path, it.about): it
            for it in _unexplained(subject, Book(timeline.revision(start), subject.config), start)
        }
        for start in starts
    ]
    # In a merge, what one parent brings is no news.
    yield from (finding for key, finding in found[0].items() if all(key in other for other in found))


def _unexplained(subject: Subject, then: Book, start: str) -> Iterator[Finding]:
    assert subject.timeline
    book, people = subject.book, People(subject.book)
    for old_path, (old, new) in subject.timeline.changes_since(start).items():
        kind = subject.config.kind_of(old_path)
        if old is None or kind is None or not (kind.is_a("person") and kind.holds_record(old_path)):
            continue
        before = then.outline(old_path)
        heirs = [old_path] if new else people.named(before.title) or people.named(stem(old_path))
        if not heirs:
            if before.knows:
                message = f"the record of {before.title or stem(old_path)} is gone, with all that they know"
                yield Finding(old_path, message, "Bring the file back. If it is meant to go: `{waive}`")
            continue
        if book.readable(path := heirs[0]) is None:
            continue
        now, name = book.outline(path), people.name(path)
        knew, did_not, does_not = FactSet(before.knows), FactSet(before.doesnt_know), FactSet(now.doesnt_know)
        for fact in now.knows:
            if did_not.find(fact) and not (fact.source or knew.find(fact) or does_not.find(fact)):
                message = f"{name} now knows {_short(fact)}, and nothing says how"
                yield _finding(subject, path, fact, message, f"End the line with `{_PROVENANCE}`.", "moved\0")
        for fact in before.knows:
            forgotten = does_not.find(fact)
            if people.knows(path, fact) or (forgotten and forgotten.source) or did_not.find(fact):
                continue
            if not any(is_redaction(fact.text.encode(), it.text.encode()) for it in now.knows):
                hint = "Put it back. To reword a fact, keep one `^id` on it. If it is meant to go: `{waive}`"
                line = forgotten.line if forgotten else None
                message = f"{name} knew {_short(fact)}, and no longer does"
                yield Finding(
                    path, message, hint, "gone\0" + fact.written, line, quotes=subject.quote(path, line)
                )


@rule("knowledge-audience", "warning", "book", order=300)
def knowledge_audience(subject: Subject) -> Iterator[Finding]:
    """A `Known to` or `Not known to` label is empty, or has a name that fits nobody or several people.

    `context --as` never guesses, so it would hide the text from people who should see it.

    `everyone`, `nobody`, `GM` and `author` are valid. In an append-only record, a label for the whole
    record is skipped if a later one replaces it. Labels in other words, such as `Hidden from`, are
    checked too (optional for other checkers).

    To fix it, correct the name, or give the person a record or an alias. In a committed entry, add a new
    `Known to:` line at the end.
    """
    book, people = subject.book, People(subject.book)
    for path, kind in subject.records():
        if kind.is_a("log"):
            continue
        outline = book.outline(path)
        facts = {fact.line for fact in (*outline.knows, *outline.doesnt_know)}
        faults: dict[str, tuple[str, str, int]] = {}
        for restriction in in_effect(people, outline.restrictions):
            is_replaced = restriction.start == restriction.stop == 1
            if is_replaced or restriction.line in facts:
                continue
            if restriction.key == KNOWN_TO and not restriction.words:
                message = "this label names nobody, so what it speaks of is shown to nobody"
                faults.setdefault("", (message, "Name who knows it, or write `nobody`.", restriction.line))
            for name in unclear_names(people, restriction):
                faults.setdefault(key_of(name), (*_name_fault(people, name), restriction.line))
        for about, (message, hint, line) in faults.items():
            if kind.category == "append-only":
                hint += " If the file is committed, add a new `Known to:` at its end, or else: `{waive}`"
            yield Finding(path, message, hint, about, line, quotes=subject.quote(path, line))


def _name_fault(people: People, name: str) -> tuple[str, str]:
    shown = mask(name, personal=False)[:60]
    if several := people.named(name):
        return f"“{shown}” may mean {' or '.join(map(people.name, several[:5]))}", "Give the whole name."
    close = people.nearly(name)
    hint = f"Did you mean `{close}`?" if close else "List people by name, or give one of them this alias."
    return f"“{shown}” is nobody in the book, so this text may be kept from those who know it", hint
