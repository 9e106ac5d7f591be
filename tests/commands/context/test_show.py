"""`show --kind`: the entries in their order, each in its newest revision."""

import re

import pyromark
import pytest


def chapters(**texts):
    return {f"entries/chapters/{name}.md": f"# {text}\n" for name, text in texts.items()}


def order(book, kind="chapter"):
    return "".join(entry["path"][-4] for entry in book.cli_json("show", "--kind", kind)["entries"])


def test_chapters_of_one_day_come_as_they_were_committed(book_with):
    book = book_with(domain="fiction")
    for name in "cab":
        book.commit_files(chapters(**{f"2026-03-02-{name}": name}))
    book.write(chapters(**{"2026-03-02-0": "Unsaved", "2026-03-01-z": "The day before"}))
    assert order(book) == "zcab0"


@pytest.mark.parametrize(
    ("expected", "texts"),
    [
        ("bca", ["A\n\nDate: 3 March 2026", "B\n\nDate: 2026-03-01", "C\n\nDate: March 2, 2026"]),
        ("dbc", ["A", "B", "C", "D\n\nSupersedes: [a](a.md)"]),
        ("db", ["A", "B", "C\n\nSupersedes: [[a]]", "D\n\nSupersedes: c.md"]),
        ("db", ["Rain", "B", "Rain\n\nSupersedes: [[Rain]]", "Rain\n\nSupersedes: [[Rain]]"]),
        ("db", ["A", "B", "C", "D\n\nSupersedes: [c](c.md), [a](a.md)"]),
        ("cbda", ["Chapter 10", "Chapter Two: B", "Chapter I", "Ch. 2.5"]),
        ("bca", ["Chapter Twenty-One", "Chapter IX", "Chapter 20"]),
        ("cdba", ["Epilogue", "Chapter 2", "Prologue", "Chapter 1"]),
        ("abcd", ["Chapter 1", "Chapter 2", "Chapter 1", "Chapter 2"]),
        ("bcda", ["Chapter 3", "Chapter 1", "Chapter 2", "Interlude\n\nOrder: 2.5"]),
        ("cda", ["Chapter 2", "Chapter 1", "C\n\nSupersedes: b.md", "D\n\nSupersedes: b.md"]),
        ("acd", ["Chapter 1", "Chapter 2: B", "Chapter 2: new", "Chapter 3\n\nSupersedes: b.md"]),
        ("cb", ["1. Zinc", "2. Tin", "3. Copper\n\nSupersedes: a.md"]),
        ("adbc", ["A", "B", "C", "D\n\nOrder: 2"]),
        ("bcad", ["A\n\n**Order:** 3rd", "B", "C", "D"]),
        ("bacd", ["A\n\nOrder: 20", "B\n\nOrder: 10", "C\n\nOrder: 30", "D"]),
        ("cab", ["A", "B", "C\n\nOrder: 2\n\nRain.\n\n## Addendum\n\nOrder: 1"]),
        ("dab", ["A", "B", "C\n\nOrder: 1", "D\n\nSupersedes: c.md"]),
    ],
)
def test_the_order(book_with, expected, texts):
    assert (
        order(book_with(chapters(**dict(zip("abcd", texts, strict=False))), "fiction", git=False)) == expected
    )


@pytest.mark.parametrize(
    ("head", "prose"),
    [
        (
            "POV: Mira\nStory time: dawn\nSource: [notes](../../raw/count.md)\n\n",
            "Rain.\n\nSource: the river",
        ),
        (
            "Order: 2\n\n**POV:** Mira\nWhen: frost\n\n",
            "When: that was the question.\n\nPOV: a word she hated.",
        ),
        ("Known to:\n- Mira\n- Tomas\n\n", "Source: unknown\n\nRain."),
        ("POV: Mira\n", "Source: the river, she wrote, and\nput the pen down."),
        ("", "When: the only thing that she asked."),
        ("", "Source: a spring above the\nvillage, or so they said"),
        ("", "Rain.\nOrder: 66\n\n## Later\n\nSession: closed"),
        ("<!-- cut this? -->\n\nWhen: frost\n\n", "Rain.\n\n\n\nMore rain."),
    ],
)
def test_only_the_bookkeeping_under_the_title_is_hidden(book_with, head, prose):
    book = book_with(chapters(a=f"One\n\n{head}{prose}"), "fiction", git=False)
    assert book.cli("show", "--kind", "Chapters").stdout == f"# One\n\n{prose}\n"


def test_front_matter_gives_way_to_a_title_and_other_kinds_keep_their_fields(book_with):
    text = "---\ntitle: Zinc\n---\nDate: 2026-03-01\nSource: raw/count.md\nStatus: accepted\n\nIt lasts.\n"
    book = book_with({"entries/decisions/a.md": text}, "engineering", git=False)
    assert (
        book.cli("show", "--kind", "decision").stdout
        == "# Zinc\n\nDate: 2026-03-01\nStatus: accepted\n\nIt lasts.\n"
    )


def test_what_cannot_be_shown_is_said(book_with):
    book = book_with(domain="fiction", git=False)
    assert book.cli("show", "--kind", "chapter", status=None)[1:] == (
        "",
        "The book has no chapter yet. A draft becomes one with `threadbook publish`.\n",
    )
    assert "chapter" in book.refusal("show", "--kind", "chaptr")
    assert "either a FILE or --kind" in book.refusal("show")
    book.write(chapters(a="A\n\nSupersedes: b.md", b="B\n\nSupersedes: a.md"))
    assert "supersede one another" in book.refusal("show", "--kind", "chapter")
    book.write({"entries/chapters/a.md": b"# A \xff\n"})
    book.write(chapters(b="B"))
    assert "entries/chapters/a.md" in book.refusal("show", "--kind", "chapter")


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Rain <!-- hail? --> fell %% or hail %%.", "Rain fell."),
        ("## Dawn <!-- hail -->\n\n- oars\n- %% hail %%\n- rope", "## Dawn\n\n- oars\n- rope"),
        ("> Rain\n> %% hail %%\n> fell", "> Rain\n> fell"),
        ("| a | b |\n|-|-|\n| 1 %% a|b %% | 2 |", "| a | b |\n|-|-|\n| 1 | 2 |"),
        ("Rain <!-- hail\n\n## Hail\n\nhail --> fell.", "Rain fell."),
        ("Rain.\n\n%%\n```\nhail\n%%\n\nSun. %% hail %%", "Rain.\n\nSun."),
        ("Rain.\n\n[//]: # (hail)\n[note]: <> (more\nhail)\n\nSun.", "Rain.\n\nSun."),
        ("POV: Ada %% hail\nor sleet %%\n\nRain.", "Rain."),
        ("Rain.[^a] %% Hail.[^b] %%\n\n[^a]: Wet. <!-- x -->\n[^b]: Hard.", "Rain.[^a]\n\n[^a]: Wet."),
        ("\tRain fell. %% hail %%", "\tRain fell."),
        ("Rain {>>or hail?<<} fell.\n\n{>>More\nhail<<}", "Rain fell."),
        ("100%% sure %% hail %%", "100%% sure"),
        ("`<!-- a -->`\n\n~~~\n%% b %%\n~~~\n\n    <p><!-- c --></p>", None),
    ],
)
def test_comments_go_and_code_stays(book_with, written, shown):
    book = book_with(chapters(a=f"One %% or Two %%\n\n{written}"), "fiction", git=False)
    (entry,) = book.cli_json("show", "--kind", "chapter")["entries"]
    assert (entry["title"], entry["text"]) == ("One", f"# One\n\n{shown or written}")


@pytest.mark.parametrize("sign", ["%%", "<!--"])
def test_an_unclosed_comment_runs_to_the_end_of_its_chapter_and_is_named(book_with, sign):
    book = book_with(chapters(a=f"One\n\nRain. {sign} hail\n\nsleet", b="Two"), "fiction", git=False)
    _, text, output = book.cli("show", "--kind", "chapter", status=None)
    assert text == "# One\n\nRain.\n\n# Two\n"
    assert "entries/chapters/a.md:3: this comment is never closed" in output


def test_each_chapter_keeps_its_footnotes_and_link_definitions(book_with):
    def chapter(name):
        return (
            f"{name}\n\nSee[^1] [it][Map], [map] `[^1]`.\n\n[^1]: From {name}.\n\n[map]: https://{name}.test"
        )

    book = book_with(chapters(a=chapter("a"), b=chapter("b"), c="c\n\nNo [map] or[^1]"), "fiction", git=False)
    page = pyromark.html(
        book.cli("show", "--kind", "chapter").stdout, options=pyromark.Options.ENABLE_FOOTNOTES
    )
    _, *pages, last = page.split("<h1>")
    for name, part in zip("ab", pages, strict=True):
        (label,) = re.findall('href="#([^"]+)"', part)
        assert page.count(f'id="{label}"') == part.count(f'id="{label}"') == 1
        assert re.findall('href="https://([^"]+)"', part) == [f"{name}.test"] * 2
        assert "<code>[^1]</code>" in part
    assert "No [map] or[^1]" in last


def test_a_title_in_front_matter_loses_its_comment(book_with):
    book = book_with(
        {"entries/chapters/a.md": "---\ntitle: Ebb <!-- or Flood -->\n---\nRain.\n"}, "fiction", git=False
    )
    assert book.cli("show", "--kind", "chapter").stdout == "# Ebb\n\nRain.\n"
    assert book.cli_json("show", "entries/chapters/a.md")["title"] == "Ebb"


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Rain.\n\n## Addendum 2026-03-09\n\nKnown to:\n- Mira\n\nOrder: 2\nPOV: Mira", "Rain."),
        ("Rain.\n\n## Addendum\n\nIt was hail.\n\nWhen: frost", "Rain.\n\n## Addendum\n\nIt was hail."),
        ("stage:: revised\nWord count: 900\n\nRain.\n\n- mood:: grim", "Rain."),
        ("Rain.\n\n```\na:: b\n```\n\nstd::cout was all he said.", None),
    ],
)
def test_bookkeeping_further_down_is_hidden_too(book_with, written, shown):
    book = book_with(chapters(a=f"One\n\n{written}"), "fiction", git=False)
    assert book.cli("show", "--kind", "chapter", status=None)[1:] == (f"# One\n\n{shown or written}\n", "")


def test_a_chapter_with_an_addendum_from_fix_is_named(book_with):
    text = "One\n\nRain.\n\n## Addendum 2026-03-09\n\nLine 3 was changed to:\n\n> Hail."
    book = book_with(chapters(a=text, b="Two"), "fiction", git=False)
    (warning,) = book.cli("show", "--kind", "chapter", status=None).stderr.splitlines()
    assert warning.startswith("entries/chapters/a.md has an addendum from `check --fix`")


def test_a_kind_with_nothing_in_force_is_not_called_empty(book_with):
    book = book_with({"entries/decisions/a.md": "# Zinc\n\nStatus: superseded\n"}, "engineering", git=False)
    warning = "No decision is in force. The book has entries/decisions/a.md (superseded).\n"
    assert book.cli("show", "--kind", "decision", status=None)[1:] == ("", warning)


def test_numbers_revisions_and_order_together(book_with):
    texts = ["Chapter 1", "Chapter 3", "Interlude", "Chapter 2", "The Thaw\n\nSupersedes: a.md", "Prologue"]
    files = chapters(**dict(zip("abcdef", texts, strict=True)), g="A Letter\n\nOrder: 2")
    assert order(book_with(files, "fiction", git=False)) == "fegdbc"
