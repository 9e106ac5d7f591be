"""tasks.md as people write it."""

import pytest

from threadbook.base.errors import ThreadbookError
from threadbook.extras.tasks.checklist import MAX_BYTES, Checklist, lines_for

PLAIN = "# Tasks\n\n## Open\n\n- [ ] Prune row 3\n  - Verify: `make prune`\n- [ ] Order crates\n\n## Done\n"
CLOSED = "# Tasks\n\n## Open\n\n- [ ] Order crates\n- [ ] Mow\n\n## Done\n\n"
CLOSED += "- [x] Prune row 3\n  - Verify: `make prune`\n"


def read(text):
    return Checklist("tasks.md", text if isinstance(text, bytes) else text.encode())


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_edits_keep_the_encoding_and_an_approval_outlives_it(encoding, end):
    file = read(PLAIN.replace("\n", end).encode(encoding))
    assert file.tasks == read(PLAIN).tasks
    edited = file.closing(file.find("PRUNE")).adding(lines_for("Mow", None))
    assert edited.data == CLOSED.replace("\n", end).encode(encoding)


@pytest.mark.parametrize(
    "written",
    [
        "* [ ] Prune\n    * **Verify:** `make a_b*`",
        "1. [ ] Prune\n   verify: make a_b*",
        "- [ ] Prune\nVERIFY： `make a_b*`.",
        "- Spring\n\t- [ ] Prune\n\t\t- **Verify**: `make a_b*`",
        "+ [ ] Prune\n\n  A note.\n\n  - [ ] A step\n  - Verify: `` make a_b* ``",
    ],
)
def test_spellings_of_a_task(written):
    (task,) = read(written).tasks
    assert (task.verify, task.verify_problem) == ("make a_b*", None)
    closed = read(written + "\n\n## ✅ Done\n").closing(task)
    assert [(task.done, task.verify) for task in closed.tasks] == [(True, "make a_b*")]


def test_code_comments_and_quotes_hold_no_task():
    text = "`- [ ] how`\n\n```\n- [ ] a\n```\n\n<!--\n- [ ] b\n-->\n\n> - [ ] c\n\n- [ ]\n- d\n"
    assert read(text).tasks == []


@pytest.mark.parametrize(
    "under",
    [
        "Verify: `a`\n  - Verify: `b`",
        "Verify:",
        "Verify: run `a` twice",
        "Verify: `a` `b`",
        "Verify: `a\u202eb`",
    ],
)
def test_an_unclear_command_is_doubted(under):
    assert read(f"- [ ] Prune\n  - {under}\n").tasks[0].verify_problem


@pytest.mark.parametrize(
    "text", ["# <b>x</b> [a](b) *c* <!--", "[x] 梨を数える", "two\n- [ ] lines", "Verify: it"]
)
@pytest.mark.parametrize("command", ["echo `date` && ls *_a_*", "`a`", "a\\ \\*"])
def test_any_words_come_back_as_typed(text, command):
    (task,) = read("").adding(lines_for(text, command)).tasks
    assert (task.title, task.verify, task.done, task.verify_problem) == (
        " ".join(text.split()),
        command,
        False,
        None,
    )


def test_a_file_with_headings_of_its_own_keeps_them():
    file = read("## Spring\n- [ ] Prune\n## Notes\nDry year")
    edited = file.adding(lines_for("Mow", None)).closing(file.find("prune"))
    assert edited.data == b"## Spring\n- [x] Prune\n- [ ] Mow\n## Notes\nDry year"


def test_names():
    file = read("- [ ] Mow\n- [ ] Mow\n- [ ] Mow the verge ^verge\n- [x] Pick\n- [ ] Pick stones\n")
    assert len(file.open) == 4
    assert file.find("^verge").title == "Mow the verge"
    assert [file.find(name).line for name in file.open] == [1, 2, 3, 5]
    for name, why in [
        ("mow", "matches 2 tasks"),
        ("pick", "done already"),
        ("sow", "no task"),
        ("", "no task"),
    ]:
        with pytest.raises(ThreadbookError, match=why):
            file.find(name)


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (b"- [ ] caf\xe9\n", "tasks.md:1: it is not valid UTF-8"),
        (b"- [ ] a\n\n<<<<<<< HEAD\n- [ ] b\n", "tasks.md:3: a merge conflict"),
        (b"## Open\n\n```\nnever closed\n", "would not read"),
        (b"a" * (MAX_BYTES + 1), "may have"),
    ],
    ids=["latin-1", "conflict", "fence", "size"],
)
def test_refusals(data, why):
    with pytest.raises(ThreadbookError, match=why):
        read(data).adding(lines_for("Mow", None))
