"""Comparing two versions of a text, against what was really done to it."""

import random

import pytest

from fuzzing import seeds
from threadbook.book import line_diff
from threadbook.book.line_diff import RequiredText, edits_between, is_redaction, redacted_prefix_length

MARK = b"[REDACTED:x]"
BEGIN, END, BODY = b"-----BEGIN PRIV" + b"ATE KEY-----", b"-----END PRIV" + b"ATE KEY-----", b"QUJD" * 16


@pytest.mark.parametrize("most", [4000, 2])
def test_the_edits_turn_the_old_text_into_the_new(monkeypatch, most):
    monkeypatch.setattr(line_diff, "MAX_DIFFED", most)
    for rng in map(random.Random, seeds(500)):
        old = tuple(b"%d" % number for number in range(rng.randint(1, 9)))
        kept = [(line, b"new", b"")[rng.choices(range(3), (6, 1, 1))[0]] for line in old[:-1]]
        tail = (b"more",) * rng.randint(0, 2)
        new = (*filter(None, kept), old[-1], *tail)
        edits, appended = edits_between(old, new)
        assert appended == tail
        text = list(old)
        for edit in reversed(edits):
            assert old[edit.start :][: len(edit.removed)] == edit.removed
            text[edit.start : edit.start + len(edit.removed)] = edit.added
        assert (*text, *appended) == new
        assert not any(old[-1] in edit.removed for edit in edits)


def test_a_redaction_hides_something_at_each_marker_and_changes_nothing_else():
    old = b"The key: abcdefghijklmnopqrstuvwxyz."
    for rng in map(random.Random, seeds(500)):
        cuts = [0, *sorted(rng.sample(range(9, len(old) + 1), 2 * rng.randint(1, 3))), len(old)]
        kept = [old[start:stop] for start, stop in zip(cuts[::2], cuts[1::2], strict=True)]
        assert is_redaction(old, MARK.join(kept))
        where = rng.randrange(1, len(kept))
        edited = [*kept[:where], kept[where] + b"!", *kept[where + 1 :]]
        assert not is_redaction(old, MARK.join(edited))
        assert not is_redaction(b"".join(kept), MARK.join(kept))
        one_marker_idle = b"#".join(kept[:where]) + b"#".join(kept[where:])
        assert not is_redaction(one_marker_idle, MARK.join(kept))


@pytest.mark.parametrize(
    ("line", "is_value"),
    [
        (b"x" * 99, True),
        (b"Ada Quill", True),
        (b"a " * 31 + b"aa", True),
        (b"a " * 32 + b"a", False),
        (b" ", False),
    ],
)
def test_only_a_bare_value_may_go_whole(line, is_value):
    assert is_redaction(line, MARK) == is_value


@pytest.mark.parametrize(
    "block",
    [
        (BEGIN, BODY, b"QQ==", END),
        (BEGIN, END),
        (BEGIN, b"Proc-Type: 4,ENCRYPTED", b"", BODY, END),
        (BEGIN, BODY, b"A" * 16),
        (BEGIN, BODY),
        (BEGIN,),
        (BEGIN + BODY + END,),
    ],
)
@pytest.mark.parametrize("after", [(), (b"fifteenlettersx",), (b"It was dry, then.", END)])
def test_a_marker_stands_for_a_key_block_and_no_more(block, after):
    old = (b"a", *block, *after)
    assert redacted_prefix_length(old, (b"a", MARK, *after, b"z")) == 2 + len(after)
    assert RequiredText((b"a",), (*filter(None, block), *after)).is_in((b"a", *after, MARK), redacted=True)
    if after:
        assert redacted_prefix_length(old, (b"a", MARK, *after[1:])) is None


def test_a_key_on_one_line_opens_no_block():
    assert redacted_prefix_length((BEGIN + BODY + END, BODY), (MARK,)) is None


@pytest.mark.parametrize(("old", "new"), [("abcdxyz", "AbCxyz"), ("abcxyz", "AbCDxyz")])
def test_past_the_limit_one_edit_reaches_from_the_first_difference_to_the_last(monkeypatch, old, new):
    monkeypatch.setattr(line_diff, "MAX_DIFFED", 3)
    old, new = (tuple(letter.encode() for letter in text) for text in (old, new))
    assert edits_between(old, new) == ([line_diff.LineEdit(0, old[:-3], new[:-3])], ())


def test_a_log_that_gains_blocks_keeps_its_first_line():
    old = (b"# Log", b"## 1", b"a")
    assert line_diff.gains_only_blocks(old, (b"# Log", b"## 2", *old[1:]), keep_first=False)
    assert not line_diff.gains_only_blocks(old, (b"# Diary", *old[1:]), keep_first=False)


def test_a_redaction_lets_no_line_in_between():
    assert redacted_prefix_length((b"a", b"b"), (b"a", b"new", b"b")) is None


def test_the_bytes_of_an_attachment_all_count():
    assert line_diff.lines_of(b"\0a\r\n\n") == (b"\0a\r\n\n",)


def test_blank_lines_are_never_required():
    assert line_diff.lines_without((b"a", b"", b" ", b"a"), (b"a",)) == (b"a",)


@pytest.mark.parametrize(
    ("old", "new", "is_one"),
    [(b"abcdef", b"abc", False), (b"abc", b"", False), (b"a b", b"a" + MARK + b"b", True)],
)
def test_a_redaction_has_a_marker(old, new, is_one):
    assert is_redaction(old, new) == is_one


def test_a_key_gives_way_only_to_a_true_marker():
    assert redacted_prefix_length((BEGIN, BODY, END), (b"[RE DACTED:x]",)) is None


def test_a_marker_restores_one_required_line_and_only_in_a_redaction():
    owed, marked = RequiredText((), (b"pin 1", b"pin 2", b"other")), b"pin " + MARK
    assert owed.missing_from((marked,)) == owed.anywhere
    assert owed.missing_from((marked, b"key " + MARK), redacted=True) == (b"pin 2", b"other")
    assert owed.missing_from((), redacted=True) == owed.anywhere


@pytest.mark.parametrize(("old", "new"), [("abcz", "AbCz"), ("abcz", "Abz"), ("bcz", "AbCz")])
def test_up_to_the_limit_each_edit_is_told_apart(monkeypatch, old, new):
    monkeypatch.setattr(line_diff, "MAX_DIFFED", 3)
    assert len(edits_between(*(tuple(letter.encode() for letter in text) for text in (old, new)))[0]) == 2


def test_lines_that_both_end_with_do_not_count_towards_the_limit(monkeypatch):
    monkeypatch.setattr(line_diff, "MAX_DIFFED", 3)
    old, new = (tuple(letter.encode() for letter in text) for text in ("abcwxyz", "AbCwxyz"))
    assert [edit.removed for edit in edits_between(old, new)[0]] == [(b"a",), (b"c",)]


def test_what_a_log_gains_between_its_blocks_begins_with_a_heading():
    old = (b"# One", b"# Two")
    assert line_diff.gains_only_blocks(old, (old[0], b"# New", old[1]), keep_first=True)
    assert not line_diff.gains_only_blocks(old, (old[0], b"More.", old[1]), keep_first=True)
