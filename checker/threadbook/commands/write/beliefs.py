"""Writing a false belief into a person's record, and ending it when they learn the truth.

A belief names the fact that ends it, last in its bracket:

    - The mill is safe (from Tomas, in Chapter 1, truth: The mill is sold)

Once the person learns that fact, the line moves to `## Once Believed`. It still counts for earlier chapters.
"""

import re

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.names import key_of
from threadbook.base.markdown.splice import escape_inline, escape_markdown
from threadbook.base.patterns import lazy_pattern
from threadbook.base.wording import shell_join
from threadbook.base.words import STOP_WORDS, forms_of, stem
from threadbook.book.contents import Book
from threadbook.book.facts import BELIEVED, BELIEVES, Fact, listed_facts, provenance_of
from threadbook.commands.write.edits import RecordEdit
from threadbook.commands.write.fact_lists import remove_fact
from threadbook.ledger.people import FactSet, People, truth_of

_NEGATION = lazy_pattern(r"not|no|never|(?:is|was|are|were|did|does|do|has|have|had)nt")
_PERSON = lazy_pattern(r"person\d+s?")  # as `People.normalize_names` writes a name


def put_belief(
    edit: RecordEdit,
    belief: Fact,
    held: Fact | None,
    source: list[str] | None,
    truth: Fact | None,
    *,
    is_over: bool,
) -> None:
    """Add a belief, or rewrite the line `held`. A `source` or a `truth` of None leaves that part as it is."""
    line = (
        _rewritten(edit, held, source, truth)
        if held
        else _line(escape_markdown(belief.text), source or [], truth, "", belief.block)
    )
    _add(edit, BELIEVED if is_over else BELIEVES, [line])


def end_beliefs(edit: RecordEdit, people: People, fact: Fact) -> list[str]:
    """Move the beliefs that a newly learnt fact ends to Once Believed, and return what to tell the user."""
    name, is_fact = people.name(edit.record.path), FactSet([fact], people).find
    notes, lines = [], []
    for belief in (listed.fact for listed in listed_facts(edit.record, BELIEVES)):
        if is_fact(belief):
            notes.append(f"{name} believed it before, and now knows it.")
        elif (belief.truth and is_fact(truth_of(belief))) or _denies(people, belief, fact):
            notes.append(f"{name} no longer believes “{belief.text}”.")
        else:
            if not belief.truth and _subjects(people, belief) & _subjects(people, fact):
                command = shell_join(["threadbook", "tell", name, belief.text, "--lie", "--truth", fact.text])
                notes.append(f"{name} still believes “{belief.text}”. If that ends here: `{command}`")
            continue
        lines.append(_rewritten(edit, belief, None, fact))
    if lines:
        _add(edit, BELIEVED, lines)
    return notes


def likely_truth(people: People, lie: Fact, hearer: str, teller: str | None) -> Fact | None:
    """Return the fact that a lie hides, or None unless exactly one fits.

    That is the truth that another believer's line gives, or a fact that the lie denies, or else the only fact
    on the same subject among those that the teller knows and the hearer lacks or learns in some chapter.
    """
    is_lie = FactSet([lie], people).find
    if told := next((belief for belief in people.beliefs if belief.truth and is_lie(belief)), None):
        return FactSet(people.wordings, people).find(truth_of(told)) or truth_of(told)
    outline = people.book.outline(hearer)
    facts = [*outline.doesnt_know, *(fact for fact in outline.knows if fact.entry)]
    facts += (fact for fact in people.book.outline(teller or "").knows if not people.knows(hearer, fact))
    facts = list({people.identity(fact): fact for fact in facts}.values())
    subjects = _subjects(people, lie)
    fitting = [fact for fact in facts if _denies(people, lie, fact)]
    fitting = fitting or [fact for fact in facts if subjects & _subjects(people, fact)]
    return fitting[0] if len(fitting) == 1 else None


def refuse_if_misread(before: Book, after: Book, path: str, belief: Fact) -> None:
    """Raise unless the edited record has the belief, and as many facts as it had."""
    old, new = before.outline(path), after.outline(path)
    is_intact = (len(old.knows), len(old.doesnt_know)) == (len(new.knows), len(new.doesnt_know))
    if not (is_intact and all(map(FactSet(new.believes).find, (belief, *old.believes)))):
        hint = "Close any code block or comment that is open, and keep beliefs as a list under `## Believes`."
        raise ThreadbookError(f"{path} is laid out so that the belief could not be read there", hint)


def _words(people: People, fact: Fact) -> tuple[list[str], bool]:
    """Return the stems of the words that carry a fact's meaning, and whether it is negated."""
    words = people.normalize_names(key_of(fact.text)).split("_")
    stems = [
        stem(forms_of(word)[0]) for word in words if not (word in STOP_WORDS or _NEGATION.fullmatch(word))
    ]
    return stems, any(map(_NEGATION.fullmatch, words))


def _denies(people: People, one: Fact, other: Fact) -> bool:
    """Return whether one fact is the other with `not`, as `Ana didn't sign` is for `Ana signed`."""
    (words, is_negated), (other_words, is_other_negated) = _words(people, one), _words(people, other)
    return words == other_words and is_negated != is_other_negated


def _subjects(people: People, fact: Fact) -> set[str]:
    """Return a fact's words without the names of people, who are in many unrelated facts."""
    return {word for word in _words(people, fact)[0] if not _PERSON.fullmatch(word)}


def _rewritten(edit: RecordEdit, belief: Fact, source: list[str] | None, truth: Fact | None) -> str:
    """Remove a belief's line, and return it with a new `source` or `truth` where one is given."""
    lists = (listed for key in (BELIEVES, BELIEVED) for listed in listed_facts(edit.record, key))
    markdown = next(listed.markdown for listed in lists if listed.fact == belief)
    words, remark = remove_fact(edit, belief, keeps_source=source is not None)
    truth = truth or (truth_of(belief) if belief.truth else None)
    return _line(words, source or [provenance_of(markdown, belief)], truth, remark, belief.block)


def _line(words: str, source: list[str], truth: Fact | None, remark: str, block: str) -> str:
    if truth:
        # A bracket that is left open in the truth would swallow the belief's own.
        is_plain = truth.text and truth.text.count("(") == truth.text.count(")")
        source = [
            *source,
            f"truth: {escape_inline(truth.text) if is_plain or not truth.block else f'^{truth.block}'}",
        ]
    return " ".join(
        filter(None, (words, f"({', '.join(filter(None, source))})", remark, block and f"^{block}"))
    )


def _add(edit: RecordEdit, key: str, lines: list[str]) -> None:
    """Add lines under Believes or Once Believed. A new Once Believed goes above Believes, where they were."""
    section, believes = edit.section(key), edit.section(BELIEVES)
    has_plain_lines = section and not edit.record.items(key) and listed_facts(edit.record, key)
    if section and has_plain_lines:  # beside a list, those lines would no longer be read as beliefs
        for line in lines:
            edit.add_line(section, line)
    elif section is None and believes and (marks := re.match(r"#+ ", edit.splice.line(believes.line))):
        edit.splice.insert(
            believes.line - 1, f"{marks[0]}Once Believed", "", *(f"- {line}" for line in lines), ""
        )
    else:
        edit.add_items(key, key.replace("_", " ").title(), *lines)
