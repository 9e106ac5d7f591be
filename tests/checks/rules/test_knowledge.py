"""The knowledge-* rules, beyond the conformance cases."""

import pytest

from repo import BOOK
from rule_helpers import check_files, check_repo, messages_of, spy
from threadbook.book.contents import Book
from threadbook.ledger.people import People

ADA, LOG = "people/ada.md", "session-log.md"
THREE_SESSIONS = {LOG: "## Session 1: pears\n\n## Session 3: plums\n\n## Session 4: figs\n"}


def person(name, knows=(), does_not=()):
    facts = ["".join(f"- {fact}\n" for fact in facts) for facts in (knows, does_not)]
    return f"# {name}\n" * bool(name) + "## Knows\n{}## Doesn't Know\n{}".format(*facts)


@pytest.mark.parametrize(("fact", "shown"), [("x" * 80, "x" * 80), ("x" * 81, "x" * 79 + "…")])
def test_a_conflict_names_the_person_and_a_line_s_worth_of_the_fact(fact, shown):
    found = check_files("knowledge-conflict", {ADA: person("", [fact], [fact])})
    assert messages_of(found) == [f"ada both knows and doesn't know “{shown}”"]


# By title: the bracket of Ada's fact, the others' names with the brackets of theirs, and what is wrong.
TELLERS = {
    "the second of two": ("from Bo and Mira", {"Bo": ""}, "from Mira, who doesn't know it"),
    "a name with an and": ("from Mira and Sons", {"Mira and Sons": ""}, None),
    "a misspelt name": ("from Mirra", {}, "from Mirra, who has no record"),
    "no session of her own": ("from Bo", {"Bo": "(session 3)"}, None),
    "one Bo knew by then": ("from Bo, session 1", {"Bo Li": "(session 3)", "Bo Ek": "(session 1)"}, None),
    "a later chapter": ("from Bo, in Chapter 2", {"Bo": "(in Chapter 3)"}, "learns it only in Chapter 3"),
    "one Bo knew by that chapter": ("from Bo, in Chapter 2", {"Bo Li": "(in Chapter 3)", "Bo Ek": ""}, None),
    "the same chapter": ("from Bo, in Chapter 2", {"Bo": "(in Chapter 2)"}, None),
    "an earlier chapter": ("from Bo, in Chapter 2", {"Bo": "(in Chapter 1)"}, None),
    "no chapter of her own": ("from Bo", {"Bo": "(in Chapter 3)"}, None),
    "a session beside facts with none": ("session 9", {"Bo": "(2026-03-01)"}, "session 9, which is not in"),
}


@pytest.mark.parametrize("title", TELLERS)
def test_whether_a_teller_could_have_told(title):
    bracket, others, problem = TELLERS[title]
    files = {
        f"people/{n}.md": person(name, [f"It froze {bracket}"])
        for n, (name, bracket) in enumerate(others.items())
    }
    found = check_files(
        "knowledge-source", files | THREE_SESSIONS | {ADA: person("Ada", [f"It froze ({bracket})"])}
    )
    assert [problem in message for message in messages_of(found)] == [True] * bool(problem), found


def test_a_fact_with_no_teller_is_not_compared_with_every_name():
    with spy(People, "closest_name") as compared:
        assert check_files("knowledge-source", {ADA: person("Ada", ["It froze (session 1)"])}) == []
    assert not compared.called


def test_only_the_next_session_is_under_way_and_only_until_it_is_staged(book):
    facts = ["It froze (session 2)", "It hailed (session 5)"]
    book.stage(THREE_SESSIONS | {ADA: person("Ada", facts)})
    assert [finding.line for finding in check_repo(book, "knowledge-source")] == [3]
    assert [finding.line for finding in check_repo(book, "knowledge-source", staged=True)] == [3, 4]


FROZE = ["It froze"]
KNEW, FORGOT = person("Ada", FROZE), "Ada knew “It froze”, and no longer does"

# By title: Ada's committed record, the pending change, and the finding.
CHANGES = {
    "a fact that is new to the book": (KNEW, {ADA: person("Ada", [*FROZE, "It hailed"])}, None),
    "a conflict ends as known": (person("Ada", FROZE, FROZE), {ADA: KNEW}, None),
    "a conflict ends as unknown": (person("Ada", FROZE, FROZE), {ADA: person("Ada", [], FROZE)}, None),
    "forgotten with provenance": (KNEW, {ADA: person("Ada", [], ["It froze (2026-03-09)"])}, None),
    "a namesake still knows": (KNEW, {ADA: person("Ada"), "people/a.md": KNEW}, FORGOT),
    "a new file name": (
        person("Lovelace", FROZE),
        {ADA: None, "people/l.md": person("Lovelace", FROZE)},
        None,
    ),
    "a new folder and title": (
        KNEW.replace("Ada", "Aunt"),
        {ADA: None, "people/x/ada.md": person("Zoe", FROZE)},
        None,
    ),
    "unreadable": (KNEW, {ADA: b"\xff"}, None),
    "deleted": (KNEW, {ADA: None}, "the record of Ada is gone, with all that they know"),
    "deleted, with no title": (
        person("", FROZE),
        {ADA: None},
        "the record of ada is gone, with all that they know",
    ),
    "deleted, knowing nothing": (person("Ada", [], FROZE), {ADA: None}, None),
}


@pytest.mark.parametrize("title", CHANGES)
def test_which_changes_need_explaining(book, title):
    committed, pending, message = CHANGES[title]
    book.commit_files({ADA: committed})
    book.write(pending)
    assert messages_of(check_repo(book, "knowledge-unexplained")) == [message] * bool(message)


def test_only_records_of_people_that_were_there_before_are_read_for_changes(book):
    book.commit_files({"README.md": "Pears.\n", "people/mira.txt": "A sketch.\n"})
    book.write({"README.md": "", "people/mira.txt": "", LOG: BOOK[LOG] + "More.\n", ADA: KNEW})
    with spy(Book, "text") as read:
        assert check_repo(book, "knowledge-unexplained") == []
    assert not read.called


def test_what_one_side_of_a_merge_brings_is_not_asked_about_again(book):
    book.commit_files({ADA: person("Ada", [*FROZE, "It hailed"])})
    book.git("switch", "-c", "side")
    book.commit_files({ADA: KNEW})
    book.git("switch", "main")
    book.git("merge", "--no-ff", "--no-commit", "side")
    book.write({ADA: person("Ada")})
    assert messages_of(check_repo(book, "knowledge-unexplained")) == [FORGOT]
