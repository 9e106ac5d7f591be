"""Source lines for a report: the right one, cut to size, and masked."""

import pytest

from fake_secrets import fake
from rule_helpers import MemorySnapshot, memory_context
from threadbook.checks.quotes import WIDTH, QuotableFile
from threadbook.scan import files

ROWS = "".join(f"Row {number:04}\n" for number in range(1, 1001)).encode()


@pytest.fixture
def small_windows(monkeypatch):
    monkeypatch.setattr(files, "STRIDE", 1000)
    monkeypatch.setattr(files, "OVERLAP", 300)


def shown(source, line, around=None):
    return [quote.text for quote in source.quote(line, around=around)]


@pytest.mark.parametrize(
    ("text", "index", "skip_blank", "number"),
    [(b"a\n\nb\n", 1, False, 2), (b"a\n\nb\n", 1, True, 3), (b"a\n\nb\n", 2, True, 4), (b"\n", 0, True, 1)],
)
def test_the_number_of_a_line(text, index, skip_blank, number):
    assert QuotableFile(text).number_of(index, skip_blank=skip_blank) == number


@pytest.mark.parametrize("line", [None, 0, 5000])
def test_a_line_that_is_not_there_is_not_quoted(small_windows, line):
    assert QuotableFile(ROWS).quote(line) == ()


def test_lines_may_be_quoted_in_any_order(small_windows):
    source, lines = QuotableFile(ROWS), [900, 5, 500, 499, 1000, 1]
    assert [shown(source, line) for line in lines] == [[f"Row {line:04}"] for line in lines]


def test_quoting_in_order_reads_a_file_once(small_windows):
    context = memory_context({"raw/a": ROWS})
    assert all(context.quote("raw/a", line) for line in (1, 1, 500, 900))
    assert context.book.snapshot.reads["raw/a"] == 1


def test_a_place_far_along_a_line_is_shown_with_what_is_around_it(small_windows):
    snapshot = MemorySnapshot({"a": "<" * 5000 + ">" * 5000})
    assert shown(QuotableFile(lambda: snapshot.chunks("a")), 1, 5000) == [f"...{'<' * WIDTH}{'>' * WIDTH}..."]


def test_the_last_character_of_a_key_is_masked_too():
    key = fake("github")
    [text] = shown(QuotableFile(f"{key}{' ' * 500}".encode()), 1, len(key) - 1 + WIDTH)
    assert text.startswith("...[github-token] ")


def test_a_password_that_ends_like_a_mail_address_is_masked_once():
    source = QuotableFile(f"password = '{fake('github')[4:20]}@orchard.co.uk'".encode())
    assert shown(source, 1) == ["password = '[password]'"]
