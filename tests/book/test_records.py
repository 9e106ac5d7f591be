"""Which of the statuses in a record counts."""

import pytest

HEAD = "# Spray\n\nStatus: proposed\n\n## Context\n\n"


@pytest.mark.parametrize("path", ["entries/spray.md", "entries/decisions/spray.md"])
@pytest.mark.parametrize(
    ("text", "force"),
    [
        (HEAD + "The pump shows:\n\nStatus: primed\n\nThen it stops.\n", "waiting"),
        (HEAD + "The probe says:\n\nStatus: 404 Not Found\n", "waiting"),
        (HEAD + "Status: rejected\n\nToo dear.\n", "rejected"),
        (HEAD + "Status: accepted\n\nIt is cheap.\n", "in force"),
        (HEAD + "Canker.\n\nStatus: rolled out\n", "in force"),
        (HEAD + "Canker.\n\n## Addendum 2026-04-02\n\nStatus: rolled out\n\nAt last.\n", "in force"),
        (HEAD + "Canker.\n\n**Update (2 April 2026):** Status: withdrawn\n", "rejected"),
        (HEAD + "Canker.\n\n## Addenda\n\n- 2026-04-02 – Status: accepted\n- Noted.\n", "in force"),
        (HEAD + "- 2026-04-02 Status: rejected\n- Order status: rejected\n", "waiting"),
        ("# Spray\n\nStatus: (2 April 2026) withdrawn\n", "rejected"),
        ("# Spray\n\nStatus: as of 2026-04-02, on hold\n", "waiting"),
        ("# Spray\n\n## Status\n\nAccepted 2026-04-01\nRejected 2026-04-02\n", "rejected"),
        ("# Spray\n\n## Status\n\n- 2026-04-02: accepted\n- 2026-04-01: proposed\n", "in force"),
        ("# Spray\n\n## Status\n\n|On|Is|\n|-|-|\n|2026-04-01|draft|\n|2026-04-02|declined|\n", "rejected"),
        ("# Spray\n\n## Status\n\nProposed\n\nAccepted on 2026-04-02\n\n2026-04-03: told Ana\n", "in force"),
        ("# Spray\n\n## Status\n\nAccepted\n\nProposed on 2026-04-01 by Ana\n", "in force"),
        ("# Spray\n\n## Status\n\nSupersedes [it](2026-01-01-old.md)\n\nProposed\n", "waiting"),
    ],
)
def test_the_status_that_counts(book_of, path, text, force):
    book = book_of({"threadbook.yml": "extends: engineering\n", path: text})
    assert book.kinds[path].force(book.outline(path).status) == force
