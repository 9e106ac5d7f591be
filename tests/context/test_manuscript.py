"""`show --kind`: the entries in their order, each in its newest revision."""

import pytest


def chapters(**texts):
    return {f"entries/chapters/{name}.md": f"# {text}\n" for name, text in texts.items()}


def order(book, kind="chapter"):
    return "".join(it["path"][-4] for it in book.data("show", "--kind", kind)["entries"])


def test_chapters_of_one_day_come_as_they_were_committed(shelve):
    book = shelve(domain="fiction")
    for name in "cab":
        book.add(chapters(**{f"2026-03-02-{name}": name}))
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
def test_the_order(shelve, expected, texts):
    assert order(shelve(chapters(**dict(zip("abcd", texts, strict=False))), "fiction", git=False)) == expected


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
def test_only_the_bookkeeping_under_the_title_is_hidden(shelve, head, prose):
    book = shelve(chapters(a=f"One\n\n{head}{prose}"), "fiction", git=False)
    assert book.says("show", "--kind", "Chapters") == f"# One\n\n{prose}\n"


def test_front_matter_gives_way_to_a_title_and_other_kinds_keep_their_fields(shelve):
    text = "---\ntitle: Zinc\n---\nDate: 2026-03-01\nSource: raw/count.md\nStatus: accepted\n\nIt lasts.\n"
    book = shelve({"entries/decisions/a.md": text}, "engineering", git=False)
    assert (
        book.says("show", "--kind", "decision")
        == "# Zinc\n\nDate: 2026-03-01\nStatus: accepted\n\nIt lasts.\n"
    )


def test_what_cannot_be_shown_is_said(shelve):
    book = shelve(domain="fiction", git=False)
    assert book.call("show", "--kind", "chapter")[1:] == (
        "",
        "The book has no chapter yet. A draft becomes one with `threadbook publish`.\n",
    )
    assert "chapter" in book.refuses("show", "--kind", "chaptr")
    assert "either a FILE or --kind" in book.refuses("show")
    book.write(chapters(a="A\n\nSupersedes: b.md", b="B\n\nSupersedes: a.md"))
    assert "supersede one another" in book.refuses("show", "--kind", "chapter")
    book.write({"entries/chapters/a.md": b"# A \xff\n"})
    book.write(chapters(b="B"))
    assert "entries/chapters/a.md" in book.refuses("show", "--kind", "chapter")
