"""Versions of a protected file, held in memory: small ones and large ones must get the same answers."""

import pytest

from rule_helpers import MemorySnapshot, memory_context, spy
from threadbook.book.snapshot import Change, File
from threadbook.checks.append_only import texts as module
from threadbook.checks.append_only.texts import TextVersions
from threadbook.git import objects as objects_module
from threadbook.git.objects import Objects

LINK = File("link", "0" * 40)  # no such blob: reading it fails


@pytest.fixture
def texts():
    return TextVersions(Objects(None), None)


@pytest.fixture
def held(texts):
    def hold(data):
        snapshot = MemorySnapshot({"it": data})
        file = snapshot.stat("it")
        texts.objects.unstored[file.blob] = snapshot, "it"
        return file

    return hold


@pytest.fixture(params=[0, 8, 1000], ids="large from {}".format)
def any_size(request, monkeypatch):
    monkeypatch.setattr(objects_module, "LARGE", request.param)


@pytest.mark.parametrize(
    ("data", "log", "lines"),
    [
        (b"one\r\n\r\ntwo\r\n \r\n\r\n", False, (b"one", b"", b"two")),
        (b"one\n\ntwo\n", True, (b"one", b"two")),
        (b"\n \n", False, ()),
    ],
)
def test_the_lines_that_count(texts, held, any_size, data, log, lines):
    assert texts.lines(held(data), is_log=log) == lines


@pytest.mark.parametrize(
    ("old", "new", "log", "grew"),
    [
        (b"one\n", b"one\ntwo\nthree\n", False, True),
        (b"one\n\n\n\n\n\n\n", b"one\nsix", False, True),
        (b"one\ntwo\nthree\n", b"one\n", False, False),
        (b"one\ntwo", b"one\r\ntwo", False, True),
        (b"one\n\ntwo\n", b"one\ntwo\n", False, False),
        (b"one\n\ntwo\n", b"one\ntwo\n", True, True),
        (b"one\n", b"one\n\0", False, True),
    ],
)
def test_growth(texts, held, any_size, old, new, log, grew):
    assert texts.grew(held(old), held(new), is_log=log) == grew


def test_a_link_holds_no_text_to_lose(texts, held):
    assert texts.grew(LINK, None, is_log=False)
    assert not texts.grew(held(b"one\n"), LINK, is_log=False)


def test_a_version_is_not_read_to_compare_it_with_itself(texts, held):
    file = held(b"one\n")
    with spy(Objects, "read_if_small") as reads:
        assert texts.grew(file, file, is_log=False)
    assert not reads.called


def test_two_versions_of_a_large_text_share_their_lines(texts, held, monkeypatch):
    monkeypatch.setattr(objects_module, "LARGE", 0)
    old, new = (texts.lines(held(data), is_log=False) for data in (b"one\ntwo\n", b"one\nsix\n"))
    assert new == (b"one", b"six")
    assert new[0] is old[0]


@pytest.mark.parametrize(
    ("data", "is_attachment"),
    [(b"x" * 20, False), (b"x" * 21, True), (b"ab\r\n" * 3, False), (b"\r" * 4, True), (b"\0", True)],
)
def test_a_text_past_a_limit_is_an_attachment(texts, held, monkeypatch, data, is_attachment):
    monkeypatch.setattr(module, "MAX_TEXT_BYTES", 20)
    monkeypatch.setattr(module, "MAX_TEXT_LINES", 3)
    assert texts.is_attachment(held(data)) == is_attachment


def test_only_a_new_regular_protected_file_can_be_a_new_name(held):
    file = held(b"one\n")
    changes = {
        "raw/new": Change(None, file),
        "raw/link": Change(None, LINK),
        "raw/changed": Change(LINK, file),
        "drafts/new.md": Change(None, file),
    }
    assert TextVersions.added_files(changes, memory_context({}).config) == {"raw/new": file}


def test_of_the_files_that_went_the_one_with_most_text_picks_first(texts, held):
    changes = {
        "stays": Change(held(b"a\nb\nc\n"), held(b"a\n")),
        "link": Change(LINK, None),
        "spaced": Change(held(b"a\n\n\n\n"), None),
        "long": Change(held(b"a\nb\n"), None),
    }
    assert texts.longest_first(changes, {"new": held(b"a\n")}) == ["long", "spaced", "stays", "link"]


def test_nothing_is_read_to_pick_where_there_is_nothing_to_pick(texts):
    assert texts.longest_first({"gone": Change(File("file", LINK.blob), None)}, {}) == ["gone"]


def test_the_same_bytes_and_then_the_same_name_come_first(held):
    old, other = held(b"one\n"), held(b"one\ntwo\n")
    arrivals = {"raw/b": other, "raw/2026/a": other, "raw/z": old}
    assert [path for path, _ in TextVersions.rename_candidates("raw/a", old, arrivals)] == [
        "raw/z",
        "raw/2026/a",
        "raw/b",
    ]
