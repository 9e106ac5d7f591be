"""Words that were redacted stay hidden, even if their passage is cut before the redaction is saved."""

import pytest

from repo import WHY

CHAPTER, ENTRY = "entries/chapters/2026-03-01-thaw.md", "entries/visit.md"
WORDS, MARKER = "31 Tanner Row", "[REDACTED:address]"
TEXT = f"# Thaw\n\nThe ice went out.\n\nÅsa rowed to {WORDS}, and met Ove Brandt.\n\nNobody spoke.\n"
CUT = "# Thaw\n\nThe ice went out.\n\nNobody spoke.\n"


@pytest.fixture
def novel(book):
    book.write({"threadbook.yml": "extends: fiction\n", CHAPTER: TEXT})
    book.commit("Write a chapter" + WHY)
    return book


def redact(book, words=WORDS, kind="address", *options):
    book.cli("redact", "--text", words, "--kind", kind, *options)


def earlier_version_after_saving(book):
    book.cli("save", "-m", "Cut the visit", "--why", "It slowed the chapter down.")
    book.cli("check")
    (version,) = (data for path, data in book.files().items() if path.startswith("entries/earlier/"))
    return version.decode()


@pytest.mark.parametrize("staged", [False, True])
def test_a_cut_passage_is_kept_with_its_markers(novel, staged):
    redact(novel)
    redact(novel, "Ove Brandt", "name")
    novel.write({CHAPTER: CUT})
    if staged:
        novel.git("add", "-A")
    expected = TEXT.replace(WORDS, MARKER).replace("Ove Brandt", "[REDACTED:name]")
    assert earlier_version_after_saving(novel) == expected
    assert not any(WORDS.encode() in data for data in novel.files(".git/threadbook").values())


def test_the_cut_may_come_before_the_redaction(novel):
    novel.write({CHAPTER: CUT})
    redact(novel)
    assert earlier_version_after_saving(novel) == TEXT.replace(WORDS, MARKER)


def test_a_redaction_that_was_undone_or_only_tried_hides_nothing(novel):
    redact(novel)
    redact(novel, "ice went", "text", "--dry-run")
    novel.write({CHAPTER: TEXT.replace("The ice went out.\n\n", "")})
    assert earlier_version_after_saving(novel) == TEXT


@pytest.mark.parametrize("left", [CUT, ""])
def test_fix_restores_an_entry_with_its_marker(book, left):
    book.write({ENTRY: TEXT})
    book.commit("Note the visit" + WHY)
    redact(book)
    book.write({ENTRY: left})
    book.cli("check", "--fix")
    assert MARKER in book.read(ENTRY)
    assert not any(WORDS.encode() in data for data in book.files().values())
