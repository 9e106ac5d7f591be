"""An edit keeps every other byte, however the file was saved."""

import codecs
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from repo import DAY
from threadbook.base.markdown.document import parse_body
from threadbook.base.markdown.splice import escape_markdown, one_line

ENCODINGS = [
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
]
LEASE = "The lease ends in June"
PERSON = [
    *("# Mira", "", "Grows  pears 🍐\u2028and\x0cquinces.  ", "\t", "## Knows", "~The well is dry", ""),
    *("## Doesn’t Know", "~Größe zählt ", f"~{LEASE}", "", "## Last Interaction", "May 6", "", "<!-- é -->"),
]
STATE = ["# State", "Early. ", "## Active Threads", "~[Frost](threads/frost.md): wait", "", "## Ünd", "x"]
LINKING = ["# Frost", "Status: active", "~Ask [her](../people/mira.md)\t", "~🍐 Mira ", "", "The end"]
DRAFT = ["# Thaw", "", "Ice\u00a0 went.  ", "~[She](../people/mira.md) saw", "", "The end"]
LOG = ["# Log", "", "## 2026-03-01 Session 1: zählen", "~Counted.  "]


@st.composite
def spellings(draw):
    """A function that saves lines in one way, and gives each with its own ending."""
    mark, encoding = draw(st.sampled_from(ENCODINGS))
    ends = draw(st.sampled_from([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n"]]))
    ends = draw(st.lists(st.sampled_from(ends), min_size=15, max_size=15))
    bullet = draw(st.sampled_from(["- ", "* ", "+   ", "  - ", "-\t", "1. ", "7) "]))
    is_open = draw(st.booleans())

    def save(lines):
        text = "".join(line.replace("~", bullet) + end for line, end in zip(lines, ends, strict=False))
        return mark + (text.rstrip("\r\n") if is_open else text).encode(encoding)

    def rows(data):
        assert data.startswith(mark)
        return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", data[len(mark) :].decode(encoding))

    return save, rows


def assert_only(before, after, gone, come):
    """The lines that hold these words went and came. All others are as they were, in their order."""
    assert all(any(words in row for row in after) for words in come)
    ends = {row[len(row.rstrip("\r\n")) :] for row in before}
    assert {row[len(row.rstrip("\r\n")) :] for row in after} <= ends
    kept = [row for row in before if not any(words in row for words in gone)]
    assert len(before) - len(kept) == len(gone)
    assert [row for row in after if not any(words in row for words in come)] == kept


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(spelling=spellings())
@pytest.mark.parametrize(
    ("command", "edits"),
    [
        (["tell", "Mira", LEASE], [("people/mira.md", None, [LEASE, "May 6"], [f"{LEASE} (", DAY])]),
        (["new", "thread", "Well"], [("state.md", None, [], ["[Well]"])]),
        (
            ["rename", "Mira", "Noor"],
            [
                ("people/mira.md", "people/noor.md", ["# Mira"], ["---", '["Mira"]', "# Noor"]),
                ("threads/frost.md", None, ["[her]"], ["Ask [her](../people/noor.md)\t"]),
            ],
        ),
        (
            ["publish", "Thaw", "--kind", "chapter"],
            [
                (
                    "drafts/thaw.md",
                    f"entries/chapters/{DAY}-thaw.md",
                    ["[She]"],
                    ["(../../people/mira.md) saw"],
                )
            ],
        ),
    ],
    ids=["tell", "new", "rename", "publish"],
)
@pytest.mark.slow
def test_an_edit_keeps_all_other_bytes(gitless, command, edits, spelling):
    save, rows = spelling
    for made in ("people/noor.md", "threads/well.md", f"entries/chapters/{DAY}-thaw.md"):
        (gitless.path / made).unlink(missing_ok=True)
    lines = {
        "people/mira.md": PERSON,
        "state.md": STATE,
        "threads/frost.md": LINKING,
        "drafts/thaw.md": DRAFT,
    }
    gitless.write(
        {path: save(text) for path, text in lines.items()} | {"threadbook.yml": "extends: fiction\n"}
    )
    before = gitless.files()
    gitless.cli(*command)
    after = gitless.files()
    for path, moved, gone, come in edits:
        assert_only(rows(before.pop(path)), rows(after[moved or path]), gone, come)
    if command[0] == "rename":
        del before["drafts/thaw.md"]  # it links to her too
    assert {path: after[path] for path in before} == before


@settings(max_examples=5, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(spelling=spellings())
def test_the_log_only_grows(orchard, spelling):
    save, rows = spelling
    orchard.git("reset", "-q", "--hard", "start")
    orchard.write({"session-log.md": save(LOG)})
    orchard.commit("Keep the log in another editor")
    assert orchard.save("Größe")["session"] == "2"
    log = orchard.files()["session-log.md"]
    assert log.startswith(save(LOG)) and f"## {DAY} Session 2: Größe" in map(str.strip, rows(log))


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*"ab1 \n\\[]()<>*_#-+=~|&;!.:", "amp", "---", "<!--", "http://"])).map("".join)
)
def test_any_words_read_back_as_typed(words):
    for lead in ("- ", ""):
        document = parse_body(lead + escape_markdown(words))
        assert [line.text for line in document.prose] == list(filter(None, [one_line(words)]))
        assert not (document.links or document.headings or document.code)
