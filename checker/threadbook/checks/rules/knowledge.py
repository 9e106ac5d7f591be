"""Rules for who knows what, and how they learnt it. They read lists of facts, never the prose."""

from collections.abc import Iterator

from threadbook.base.markdown.names import key_of
from threadbook.base.wording import shell_quote
from threadbook.book.contents import Book
from threadbook.book.facts import Fact
from threadbook.book.line_diff import is_redaction
from threadbook.book.links import stem
from threadbook.book.outline import session_number
from threadbook.book.visibility import KNOWN_TO
from threadbook.checks.context import RuleContext
from threadbook.checks.finding import Finding
from threadbook.checks.registry import rule
from threadbook.checks.rules.story import story_of
from threadbook.git.timeline import Timeline
from threadbook.ledger.audience import effective_restrictions, present_people, unclear_names
from threadbook.ledger.chains import Chains
from threadbook.ledger.order import chapter_number
from threadbook.ledger.people import FactSet, People
from threadbook.scan.mask import mask

_PROVENANCE = "(from NAME, DATE, session ID)"


def _quoted(fact: Fact) -> str:
    text = mask(fact.text, personal=False)  # before cutting, since half of a secret is not recognised
    return f"“{text if len(text) <= 80 else text[:79] + '…'}”"


def _finding(
    context: RuleContext, path: str, fact: Fact, message: str, hint: str, about: str = ""
) -> Finding:
    return Finding(
        path, message, hint, about + fact.written, fact.line, quotes=context.quote(path, fact.line)
    )


def _people(context: RuleContext) -> list[str]:
    return [path for path, kind in context.records() if kind.is_a("person")]


@rule("knowledge-conflict", "error", "files", order=270)
def knowledge_conflict(context: RuleContext) -> Iterator[Finding]:
    """A person has the same fact under both Knows and Doesn't Know.

    This happens when a fact is copied instead of moved, or when two branches are merged.

    To fix it, delete the wrong line. `threadbook tell` moves a fact in one step.
    """
    for path in _people(context):
        outline = context.book.outline(path)
        known = FactSet(outline.knows)
        for fact in outline.doesnt_know:
            if same := known.find(fact):
                message = f"{outline.title or stem(path)} both knows and doesn't know {_quoted(fact)}"
                hint = f"Take out line {fact.line} if they have learnt it, or else line {same.line}."
                quotes = sum((context.quote(path, line) for line in sorted({same.line, fact.line})), ())
                yield Finding(path, message, hint, fact.written, fact.line, quotes=quotes)


@rule("knowledge-source", "warning", "book", order=280)
def knowledge_source(context: RuleContext) -> Iterator[Finding]:
    """The teller of a fact doesn't know it, or the session that the fact cites does not exist.

    A fact says where it came from in a final bracket: `(from Tomas, 2026-03-09, session 2)`. Nobody can
    pass on what they learn only in a later session.

    A teller with no record, such as `the newspaper`, is not checked. An uncommitted change may cite the
    next session. A misspelt teller, and one who learns the fact only later in the story, are reported too
    (optional for other checkers).

    To fix it, add the fact to the teller's Knows, or correct the bracket.
    """
    people = People(context.book)
    sourced = [
        (path, fact) for path in _people(context) for fact in context.book.outline(path).knows if fact.source
    ]
    logs = context.book.paths_of("log") if any(fact.session for _, fact in sourced) else []
    logged = {session.id for log in logs for session in context.book.outline(log).sessions}
    logged |= {name.partition("-")[0] for name in logged if "-" in name}
    for path, fact in sourced:
        if problem := _teller_problem(context, people, path, fact):
            yield _finding(context, path, fact, *problem, "teller\0")
        if fact.session and fact.session not in logged and not _cites_current_session(context, path, fact):
            message = f"{_quoted(fact)} cites session {fact.session}, which is not in the log"
            hint = "Correct the session's id, or log the session with `threadbook save`."
            yield _finding(context, path, fact, message, hint, "session\0")


def _teller_problem(context: RuleContext, people: People, path: str, fact: Fact) -> tuple[str, str] | None:
    """Return a message and a hint if the fact's teller could not have told it."""
    if not fact.teller:
        return None
    for name in [fact.teller] if people.named(fact.teller) else fact.teller.split(" and "):
        claim = f"{people.name(path)} has {_quoted(fact)} from {name}"
        tellers = people.named(name)
        if not tellers:
            if similar := people.closest_name(name):
                return f"{claim}, who has no record", f"Did you mean `{similar}`?"
            continue
        by_teller = {teller: known for teller in tellers if (known := people.knows(teller, fact))}
        teller_facts = list(by_teller.values())
        if not teller_facts:
            tell = f"threadbook tell {shell_quote(name)} {shell_quote(fact.text)}"
            wording = "Use the same words in both files, or give both lines one `^id`"
            return f"{claim}, who doesn't know it", f"{wording}. If {name} does know: `{tell}`"
        if fact.session and all(
            session_number(known.session) > session_number(fact.session) for known in teller_facts
        ):
            message = (
                f"{claim} in session {fact.session}, who learns it only in session {teller_facts[0].session}"
            )
            return message, f"Correct the session here or in {tellers[0]}."
        if all(_is_later_chapter(context, teller, known, path, fact) for teller, known in by_teller.items()):
            message = f"{claim} in {fact.entry}, who learns it only in {teller_facts[0].entry}"
            return (
                message,
                f"Correct it here or in {tellers[0]}. A flashback needs `Story time:`, or `{{waive}}`",
            )
    return None


def _is_later_chapter(context: RuleContext, teller: str, known: Fact, hearer: str, heard: Fact) -> bool:
    """Return whether the teller learns a fact later in the story than the hearer has it from them.

    Outside the story's chapters the cited numbers decide, unless they restart in each part of the book.
    """
    if not (known.entry and heard.entry) or known.entry == heard.entry:
        return False
    story = context.shared(story_of)
    learnt, told = story.point_of(teller, known), story.point_of(hearer, heard)
    if learnt and told and learnt.path and told.path:
        return learnt.path != told.path and learnt.first > told.last
    later, earlier = chapter_number(known.entry), chapter_number(heard.entry)
    return later is not None and earlier is not None and later > earlier and context.shared(_has_one_part)


def _has_one_part(context: RuleContext) -> bool:
    book, chains = context.book, Chains(context.links)
    current = (path for path in book.paths_of("entry") if not chains.is_superseded(path))
    return [chapter_number(book.outline(path).title) for path in current].count(1) < 2


def _cites_current_session(context: RuleContext, path: str, fact: Fact) -> bool:
    """Return whether an uncommitted fact cites the session that `save` has yet to log."""
    timeline = context.timeline
    if timeline is None or timeline.scope.staged or path not in timeline.pending.changes[0]:
        return False
    next_session = max((session.number for session in context.book.sessions), default=0) + 1
    # A session with a suffix may have taken its number before others saved theirs.
    return session_number(fact.session) == next_session or (
        "-" in fact.session and session_number(fact.session) < next_session
    )


@rule("knowledge-unexplained", "warning", "changes", order=290)
def knowledge_unexplained(context: RuleContext) -> Iterator[Finding]:
    """A fact entered or left Knows with no explanation, in uncommitted work or since `--base`.

    A model may quietly change what someone knows to make a scene work.

    A fact that moves between Doesn't Know and Knows, in either direction, needs a bracket that says how.
    A fact that disappears from Knows is reported unless it was redacted. Rewording counts as
    disappearing, unless the fact has a block id such as `^lease-ends`.

    To fix it, add `(from NAME, DATE, session ID)` to the fact, or put it back.
    """
    timeline = context.timeline
    if timeline is None or timeline.start is None:
        return
    starts = timeline.forks or timeline.parents
    by_start = [
        {(finding.path, finding.about): finding for finding in _unexplained(context, timeline, start)}
        for start in starts
    ]
    # In a merge, only a change from every parent counts.
    yield from (finding for key, finding in by_start[0].items() if all(key in other for other in by_start))


def _unexplained(context: RuleContext, timeline: Timeline, start: str) -> Iterator[Finding]:
    """Yield a finding for each fact that changed without explanation since the commit `start`."""
    old_book = Book(timeline.revision(start), context.config)
    book = context.book
    changed = {
        path: new
        for path, (old, new) in timeline.changes_since(start).items()
        if old and (kind := context.config.kind_of(path)) and kind.is_a("person") and kind.holds_record(path)
    }
    # Someone who was renamed by hand is still the same person in a fact.
    people = People(book, {path: old_book.outline(path).title for path, new in changed.items() if new})
    for old_path, new in changed.items():
        before = old_book.outline(old_path)
        new_paths = [old_path] if new else people.named(before.title) or people.named(stem(old_path))
        if not new_paths:
            if before.knows:
                message = f"the record of {before.title or stem(old_path)} is gone, with all that they know"
                yield Finding(old_path, message, "Bring the file back. If you meant to remove it: `{waive}`")
            continue
        if book.readable(path := new_paths[0]) is None:
            continue
        now, name = book.outline(path), people.name(path)
        knew, did_not_know, does_not_know = (
            FactSet(before.knows, people),
            FactSet(before.doesnt_know, people),
            FactSet(now.doesnt_know, people),
        )
        for fact in now.knows:
            if did_not_know.find(fact) and not (fact.source or knew.find(fact) or does_not_know.find(fact)):
                message = f"{name} now knows {_quoted(fact)}, and nothing says how"
                yield _finding(context, path, fact, message, f"End the line with `{_PROVENANCE}`.", "moved\0")
        knows = FactSet(now.knows, people)
        for fact in before.knows:
            forgotten = does_not_know.find(fact)
            if knows.find(fact) or (forgotten and forgotten.source) or did_not_know.find(fact):
                continue
            if not any(is_redaction(fact.text.encode(), other.text.encode()) for other in now.knows):
                hint = "Put it back. To reword a fact, keep one `^id` on it. To accept the loss: `{waive}`"
                line = forgotten.line if forgotten else None
                message = f"{name} knew {_quoted(fact)}, and no longer does"
                yield Finding(
                    path, message, hint, "gone\0" + fact.written, line, quotes=context.quote(path, line)
                )


@rule("knowledge-audience", "warning", "book", order=300)
def knowledge_audience(context: RuleContext) -> Iterator[Finding]:
    """A `Known to` or `Not known to` label is empty, or has a name that fits nobody or several people.

    `context --as` never guesses, so it would hide the text from people who should see it.

    `everyone`, `nobody`, `GM` and `author` are valid. In an append-only record, a label for the whole
    record is skipped if a later one replaces it. Labels in other words, such as `Hidden from`, are
    checked too, and so are misspelt and ambiguous names under `Present:` (both optional for other checkers).

    To fix it, correct the name, or give the person a record or an alias. In a committed entry, add a new
    `Known to:` line at the end.
    """
    book, people = context.book, People(context.book)
    labelled = set(book.records_with("restrictions", "scenes"))
    for path, kind in context.records():
        if path not in labelled or kind.is_a("log"):
            continue
        outline = book.outline(path)
        facts = {fact.line for fact in (*outline.knows, *outline.doesnt_know)}
        problems: dict[str, tuple[str, str, int]] = {}
        for restriction in effective_restrictions(people, outline.restrictions):
            is_replaced = restriction.start == restriction.stop == 1
            if is_replaced or restriction.line in facts:
                continue
            if restriction.key == KNOWN_TO and not restriction.words:
                message = "this label names nobody, so the text that it covers is shown to nobody"
                problems.setdefault("", (message, "Name who knows it, or write `nobody`.", restriction.line))
            for name in unclear_names(people, restriction):
                problems.setdefault(key_of(name), (*_name_problem(people, name), restriction.line))
        for about, (message, hint, line) in problems.items():
            if kind.category == "append-only":
                hint += " If the file is committed, add a new `Known to:` at its end, or else: `{waive}`"
            yield Finding(path, message, hint, about, line, quotes=context.quote(path, line))
        yield from _unclear_present(context, people, path)


def _unclear_present(context: RuleContext, people: People, path: str) -> Iterator[Finding]:
    """Yield a finding for each name under `Present:` that fits several people, or nearly fits one."""
    lists = {
        scene.present_line: scene.present for scene in context.book.outline(path).scenes if scene.present
    }
    lines = {
        name: line for line, words in reversed(lists.items()) for name in present_people(people, words)[1]
    }
    for name, line in lines.items():
        is_unclear = people.named(name) or people.misspelt(name)
        if is_unclear and not Chains(context.links).is_superseded(path):
            message, hint = _name_problem(people, name)
            hint += " If it is someone else, give them a record, or: `{waive}`"
            yield Finding(
                path, message, hint, f"present\0{key_of(name)}", line, quotes=context.quote(path, line)
            )


def _name_problem(people: People, name: str) -> tuple[str, str]:
    shown = mask(name, personal=False)[:60]
    if several := people.named(name):
        return f"“{shown}” may mean {' or '.join(map(people.name, several[:5]))}", "Give the whole name."
    similar = people.closest_name(name)
    hint = f"Did you mean `{similar}`?" if similar else "List people by name, or give one of them this alias."
    return f"“{shown}” is nobody in the book, so this text may be kept from those who know it", hint
