"""Finding a date in a text, and where it is."""

from datetime import date

import pytest
from hypothesis import given

from fuzzing import short_fuzz, token_texts
from threadbook.book.dates import day_comes_first, find_date, locate_date


@pytest.mark.parametrize(
    ("text", "written", "day"),
    [
        ("Vu le 12 octobre 2026, tard", "12 octobre 2026", "2026-10-12"),
        ("Born 6 May 1850.", "6 May 1850", "1850-05-06"),
        ("Well… Febr. 3rd, 2026 then", "Febr. 3rd, 2026", "2026-02-03"),
        ("Cafe\u0301 ２０２６年３月１４日 notes", "２０２６年３月１４日", "2026-03-14"),
        ("log-20260314T0930Z.md", "20260314T0930Z", "2026-03-14"),
    ],
)
def test_a_date_is_found_with_its_position(text, written, day):
    match = locate_date(text)
    assert (text[match.start : match.end], match.day, find_date(text)) == (written, day, day)


def test_a_name_that_begins_like_a_month_is_none():
    assert find_date("Mary 5, 2026") == ""


@short_fuzz
@given(
    token_texts(
        "2026", "03", "14", "1", *"-/.,T:年月", "March", "Aprıl", "ſep", "APRİL", " of ", "th", " 1 2026"
    )
)
def test_any_text_has_a_real_date_or_none(text):
    match = locate_date(text, day_comes_first(text))
    for day in filter(None, (match and match.day, find_date(text))):
        assert date.fromisoformat(day).isoformat() == day
