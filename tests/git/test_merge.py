import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from threadbook.git.merge import merge_text
from threadbook.git.repository import GitError


@pytest.mark.parametrize(
    ("theirs", "on_conflict", "merged"),
    [
        (b"a\nb\nC\n", "mark", (b"mine\nb\nC\n", 0)),
        (b"A\nb\nc\n", "mark", (b"<<<<<<< yours\nmine\n=======\nA\n>>>>>>> template\nb\nc\n", 1)),
        (b"A\nb\nc\n", "ours", (b"mine\nb\nc\n", 0)),
        (b"A\nb\nc\n", "theirs", (b"A\nb\nc\n", 0)),
        (b"A\nb\nc\n", "both", (b"mine\nA\nb\nc\n", 1)),
    ],
)
def test_each_conflict_policy(theirs, on_conflict, merged):
    assert merge_text(b"mine\nb\nc\n", b"a\nb\nc\n", theirs, on_conflict, their_label="template") == merged


@pytest.mark.parametrize(
    ("ours", "base", "theirs", "merged"),
    [
        (b"A\nb\n", b"a\nb\n", b"a\nB\n", (b"A\nB\n", 0)),
        (b"a\nb\n", b"a", b"a\nc", (b"a\nb\nc\n", 0)),
        (b"x\na\ny\n", b"a\n", b"", (b"x\ny\n", 0)),
        (b"x\n", b"", b"y\n", (b"x\ny\n", 0)),
        (b"a\n", b"a\nb\nc\n", b"a\nb\nnew\nc\n", (b"a\nnew\n", 1)),
        (b"A\n=======\n", b"a\n=======\n", b"a\n<<<<<<<< b\n", (b"A\n<<<<<<<< b\n", 0)),
    ],
)
def test_keeping_both_repeats_no_line(ours, base, theirs, merged):
    assert merge_text(ours, base, theirs, "both") == merged


LINES = st.lists(st.sampled_from([b"", b"a", b"b", b"c", b"======="]), max_size=8)


@settings(deadline=None)
@given(LINES, LINES, LINES, st.integers(0, 8))
def test_keeping_both_loses_no_new_line(ours, base, theirs, position):
    theirs.insert(position, b"theirs")
    ours.insert(position, b"ours")
    merged = merge_text(*map(b"\n".join, (ours, base, theirs)), "both").text.split(b"\n")
    assert merged.count(b"ours") == merged.count(b"theirs") == 1


def test_a_failed_merge_is_never_taken_for_an_empty_text_with_conflicts(monkeypatch):
    with pytest.raises(GitError, match="binary"):
        merge_text("a\n".encode("utf-16"), b"a\n", b"b\n", "mark")
    monkeypatch.setenv("GIT_CONFIG_COUNT", "none")  # git dies, with status 128
    with pytest.raises(GitError, match="GIT_CONFIG_COUNT"):
        merge_text(b"a\n", b"a\n", b"b\n", "mark")
