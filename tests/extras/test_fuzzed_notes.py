"""What people type in tasks, notes, records and queries, on generated input."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest
from hypothesis import given

from fuzzing import short_fuzz, token_texts
from import_kinds import kinds_of
from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.document import parse
from threadbook.base.markdown.splice import Splice
from threadbook.extras.importers.formats import FORMATS
from threadbook.extras.importers.links import html_targets, relink
from threadbook.extras.importers.pieces import split_state
from threadbook.extras.importers.render import section_of
from threadbook.extras.importers.source import NotesSource
from threadbook.extras.importers.supersession import link_successors
from threadbook.extras.notes import pages
from threadbook.extras.search.query import match_any, match_neighbours, normalize_for_index, query_words
from threadbook.extras.tasks.checklist import Checklist, lines_for
from threadbook.ledger.order import chapter_number, serial_number
from threadbook.scan.hits import Hit
from threadbook.scan.prefilter import Excerpt, scan_with_utf16

pytestmark = pytest.mark.slow


@short_fuzz
@given(
    token_texts(
        *(
            "\n- [ ] a",
            "\n- [x] b",
            "\n  - [ ] c",
            "\n1. [ ] ",
            "\n  - Verify: ",
            "`",
            "`true`",
            " ^a",
            "\n- d",
        ),
        *("\n## Open\n", "\n## Done\n", "\n# ", "```", "<!--", "-->", "> ", "---\n", "*", "  "),
    )
)
def test_an_edit_of_a_checklist_keeps_the_other_tasks(text):
    def titles(tasks):
        return sorted(task.title for task in tasks)

    with suppress(ThreadbookError):
        old = Checklist("tasks.md", text.encode())
        with suppress(ThreadbookError):
            new = old.adding(lines_for("Prune", "true"))
            assert titles(new.tasks) == sorted([*titles(old.tasks), "Prune"])
            assert new.find("Prune").verify == "true"
        for task in list(old.open.values())[:2]:
            assert task.verify_problem is None or task.verifies
            with suppress(ThreadbookError):
                assert titles(old.closing(task).tasks) == titles(old.tasks)
            with suppress(ThreadbookError):
                assert old.verifying(task, "false").open[task.id].verify == "false"


@short_fuzz
@given(
    token_texts(
        *(
            "\ntags: ",
            "\nupdated: ",
            "\ntitle: a",
            '\n"updated": 1',
            "\nb: ",
            "\n  c: 1",
            "\n- a",
            "\n  - a",
            "a",
        ),
        *("[", "]", "{", "}", "|", "#", '"', "\n---\n", "[[a]]", "\n# a", ", "),
    )
)
def test_setting_a_field_of_a_page_keeps_the_others(text):
    def read(splice):
        return pages.WikiPage(
            Path("a.md"), parse(splice.data.decode().replace("\r\n", "\n").replace("\r", "\n"))
        )

    with suppress(ThreadbookError):
        old = read(splice := Splice(f"---{text}\n---\nEnd\n".encode()))
        pages._set_fields(splice, old, {"updated": "today", "tags": ["new"]})
        try:
            new = read(splice)
        except ThreadbookError as error:
            raise AssertionError(error.message) from None
        assert (new.field("updated"), new.tags[0]) == ("today", "new")
        assert (new.title, new.links, new.body, new.field("b")) == (
            old.title,
            old.links,
            old.body,
            old.field("b"),
        )


@short_fuzz
@given(
    token_texts("Chapter ", "ch", "ADR-", "第", "1", "0", ".", "-", "twenty", "six", "sıx", "fİve", *"IVXL")
)
def test_any_title_has_a_number_or_none(text):
    for number in (chapter_number(text), chapter_number("Chapter " + text), serial_number(text, text)):
        assert number is None or number < 1e10


NAMES = ("decisions.md", "sessions.md", "characters.md", "progress.md", "0001-a.md", "archive/learnings.md")


@short_fuzz
@given(
    token_texts(
        *(
            "\n# a",
            "\n## ",
            "\n### ",
            "\n## 2026-03-14 ",
            "\n## Session 1",
            "\n## Decision\n",
            "\n## ADR-1 ",
            "a",
        ),
        *(
            "\nStatus: ",
            "\nDate: ",
            "\nSupersedes: ",
            "03/04/2026",
            "\n## Group: a",
            "\n## Example",
            "\n===\n",
        ),
        *("---\n", "type: ", "```", "<!--", "<T>", "\n- ", "1", *"()[|"),
    )
)
def test_an_import_puts_each_line_of_prose_in_a_record(text):
    with suppress(ThreadbookError):
        source = NotesSource("old", dict.fromkeys(NAMES, text.encode()), kinds=kinds_of("fiction"))
        for adapter in FORMATS.values():
            reading = adapter.read(source)
            link_successors(reading.pieces)
            kept = {(piece.page.path, line) for piece in reading.pieces for line in piece.part.lines}
            for page in (page for page in source.pages if page.path not in reading.raw_only):
                prose_lines = (line.line for line in page.document.prose if not page.is_blank(line.line))
                assert all((page.path, line) in kept for line in prose_lines)
        for piece in reading.pieces:
            assert all(part.part.lines <= piece.part.lines for part in split_state(piece))
            assert piece.key
            section_of(piece, 3).encode()


@short_fuzz
@given(
    token_texts(
        *"[]()!<>|\\`a", "[[", "]]", "](a)", "[a]", "\n[a]: b\n", "<img src='a'>", "<a ", "\n|-|\n", "KEEP"
    )
)
def test_moving_links_keeps_the_text_around_them(text):
    text = f"Start {text}\n\nEnd"
    assert all(target in text for target in html_targets(text))
    for target in (None, "new place.md"):
        moved = relink(text, text, lambda *_, target=target: target)
        assert (moved[:6], moved[-5:]) == ("Start ", "\n\nEnd")


@short_fuzz
@given(token_texts(*'"*^:-()果ก', "NEAR", " OR ", "bought", "\u0301", "\0", "ß", "a"))
def test_any_query_is_valid_for_the_index(text):
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE words USING fts5(text)")
        index.execute("INSERT INTO words VALUES (?)", [normalize_for_index(f"pump {text}")])
        words = query_words(f"pump {text}")
        found = [
            index.execute("SELECT rowid FROM words WHERE words MATCH ?", [match]).fetchall()
            for match in filter(None, (match_any(words), match_neighbours(words)))
        ]
        assert found[0] == [(1,)]


@short_fuzz
@given(token_texts(*"\\\"'_n/a\0", "\\u", "d83c", "\\udf50", "0041", "a\0" * 8))
def test_decoded_text_leads_back_to_its_source(text):
    data = text.encode()
    excerpt = Excerpt(data, 0, len(data))
    starts = [n for n, byte in enumerate(excerpt.text) if byte < 128]
    offsets = list(map(excerpt.source_offset, starts))
    assert offsets == sorted(set(offsets))
    assert all(
        data[offset] in (excerpt.text[n], ord("\\")) for n, offset in zip(starts, offsets, strict=True)
    )

    def scan(piece):
        return [Hit("a", "a", 1, start, start + 4, "")] if (start := piece.find(b"aaaa")) >= 0 else []

    assert all(
        data[hit.start : hit.end].replace(b"\0", b"") == b"aaaa" for hit in scan_with_utf16(scan, data)
    )
