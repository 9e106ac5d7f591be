"""Footnotes, math, comments and front matter, as editors and people write them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from threadbook.base.errors import Unreadable
from threadbook.base.markdown import parser
from threadbook.base.markdown.comments import without_comments
from threadbook.base.markdown.document import parse, parse_body
from threadbook.base.markdown.links import links_in, with_unique_labels

BODY = "# Kiln\n\nIt is lit.\n"


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        ("Hot.[^kiln](very)\n\n[^kiln]: Glazes", []),
        ("Hot.[^1]\n\n[^1]: See [é](a.md).\n\n    And [[b]].", ["a.md", "b"]),
        ("Hot.^[says [[Ada]]] Cold.^[glaze](maybe)", ["Ada"]),
        ("$k[i](t)$ and $2k[i](t)$", []),
        ("$$\nk[i](t)\n=\n\n- [[j]]\n$$\n\n[a](a.md)", ["a.md"]),
        ("$4 for [clay](a.md) or $9", ["a.md"]),
        ("[$4](a.md)/[$9](b.md)", ["a.md", "b.md"]),
        ("%% [[a]] %% [[b]] %% `[[c]]\n\n[[d]] %% [[e]] `f`", ["b", "e"]),
        ("Hot <!-- [[a]]\n\n[[b]] --> [[c]]", ["c"]),
        ("`%%` [[a]] `%%`", ["a"]),
        ("A stray %% sign\n\n## Next\n\n[[a]]", ["a"]),
    ],
)
def test_the_checker_and_the_commands_see_the_same_links(text, targets):
    assert [link.target for link in parse(text).links] == targets
    assert [text[link.address.start : link.address.stop] for link in links_in(text)] == targets


def test_comments_and_footnotes_hold_no_headings_or_fields():
    document = parse("# Kiln %% old %%\n\n%%\nStatus: cold\n\n## Plan\n%%\n\n[^1]: Status: cracked\n")
    assert [heading.text for heading in document.headings] == ["Kiln"]
    assert [line.text for line in document.prose] == ["[^1]: Status: cracked"]


def test_a_long_text_is_read_as_a_short_one(monkeypatch):
    text = "Hot[^1] [[a]]\n\n%%\n[[b]]\n\n[[c]]\n%%\n\n$$\n[[d]]\n\ne\n$$\n\n" * 9 + "[^1]: Ibid.\n"
    whole = parse(text)
    monkeypatch.setattr(parser, "_PIECE", 5)
    monkeypatch.setattr(parser, "MAX_MARKUP", 60)
    assert parse(text) == whole
    assert [link.target for link in whole.links] == ["a"] * 9


@pytest.mark.parametrize(
    "front",
    [
        "\n\n---\nstatus: cold\n---\n",
        "  ---\n  status: cold\n  ---\n",
        "--- \n\nstatus: cold\n\n---\n",
        "—\nstatus: cold\n—\n",
        "---\nstatus: cold\n–-\n",
        "---\nstatus:cold\n---\n",
        "---\nstatus: “cold”\n---\n",
        "---\n- status: cold\n---\n",
        '---\n{"status": "cold"}\n---\n',
        '+++\nstatus = "cold"\n+++\n',
    ],
)
def test_mistyped_front_matter_is_read_as_meant(front):
    document = parse(f"{front}{BODY}\n---\n")
    assert (document.front.value, document.front_problem) == ({"status": "cold"}, None)
    assert document.lines[document.body_line - 1] == "# Kiln"


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("[[Ada, potter]], [[Bo]]", "[[Ada, potter]], [[Bo]]"),
        ("\n  - [[Ada]]", ["[[Ada]]"]),
        ("[“Ada”, #clay]", ["Ada", "#clay"]),
        ("Firing #4 # the last", "Firing #4"),
        ("#clay", "#clay"),
        ("#who\n  - Ada", ["Ada"]),
        ("[[1, 2]]", [[1, 2]]),
        ("|\n  - #clay", "- #clay\n"),
    ],
)
def test_values_that_yaml_would_misread(written, value):
    assert parse(f"---\nkey: {written}\n---\n").front.value == {"key": value}


@pytest.mark.parametrize(
    ("front", "message", "is_read"),
    [
        ("---\nknown_to:\n- Ada\n\n", "no closing line", True),
        ("---\nknown_to: Ada #Bo\n---\n", "`#Bo` starts a comment", True),
        ("\n---\nknown_to:\n\t- Ada\n---\n", "a tab", False),
        ("+++\nstatus = cold\n+++\n", "TOML is not valid", False),
        ("---\nstatus cold\n---\n", "cannot be read", False),
        ("--- status: cold\n---\n", "cannot be read", False),
    ],
)
def test_what_is_doubtful_is_reported(front, message, is_read):
    document = parse(front + BODY)
    assert message in document.front_problem.message
    assert document.front_problem.is_read == bool(document.front.value) == is_read


def test_a_later_rule_is_not_taken_for_the_closing_line():
    with pytest.raises(Unreadable, match="no closing line"):
        parse(f"---\nstatus: cold\n\n{BODY}\n---\n")


@pytest.mark.parametrize(
    "text",
    [
        "---\n\nAda: Is it lit?\n\nBo: Not yet.\n\n---\n",
        "---\n\nDate: 4 June\n\nDear Bo,\n",
        "---\n- clay\n- sand\n---\n",
        "---\n\n# Kiln\n\nStatus: cold\n\n---\n",
        "—\nShe lit it.\n—\n",
    ],
)
def test_a_text_may_open_with_a_rule(text):
    assert parse(text) == parse_body(text)


def test_front_matter_under_the_title_gives_fields_and_no_heading():
    document = parse("# Kiln\n\n---\nclay: red\nstatus: cold\n---\n")
    assert [line.text for line in document.prose] == ["clay: red", "status: cold"]


SIGNS = [
    *"[]()^$`|#>-\\\né ",
    "%%",
    "<!--",
    "-->",
    "[[",
    "]]",
    "](",
    "[^1]",
    "[a]",
    ": ",
    "\n\n",
    "$$",
    "![",
    "---\n",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(SIGNS), max_size=25).map("".join))
def test_any_run_of_signs_is_read(text):
    assert all(0 <= link.address.start <= link.address.stop <= len(text) for link in links_in(text))
    assert without_comments(text, keep_lines=True).count("\n") == text.count("\n")
    assert len(with_unique_labels([text, text])) == 2
    assert parse_body(text).lines == text.split("\n")


def test_criticmarkup_has_only_closed_comments():
    assert without_comments("Rain {>>or snow?<<} fell. `{>>a<<}` {>> on") == "Rain fell. `{>>a<<}` {>> on"
