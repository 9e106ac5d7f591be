"""Titles and markup that keep what they introduce from a character."""

import pytest

from threadbook.book.outline import outline_of
from threadbook.ledger.audience import effective_restrictions
from threadbook.ledger.people import People

PERSON = "# {}\n\n## Knows\n\n## Doesn't Know\n"
TITLES = [
    *(
        "Known to Oren",
        "Known to [[Oren]]",
        "Oren only",
        "Oren knows",
        "What only Oren knows",
        "Spoiler alert",
    ),
    *("What Ilse doesn’t know", "Players don’t know", "Secret", "Secrets & Clues", "Secret (do not reveal)"),
    *("Oren’s secret", "GM", "For the GM", "DM Tip", "Do not reveal"),
]
PLAIN_TITLES = ["Secret passage", "Who knows the way", "The admiral", "What the river knows", "Gmunden"]


@pytest.fixture
def hidden_lines(book_of):
    def find(body):
        text = f"# Inn\n\nKnown to: everyone\n\n## Bar\n\nAle.\n\n{body}\n\n## Yard\n\nHens.\n"
        book = book_of(
            {"places/inn.md": text} | {f"people/{n}.md": PERSON.format(n) for n in ("Oren", "Ilse")}
        )
        found = effective_restrictions(People(book), outline_of(book.record("places/inn.md")).restrictions)
        lines = text.split("\n")
        return "\n".join(
            lines[n - 1] for restriction in found for n in range(restriction.start, restriction.stop)
        )

    return find


@pytest.mark.parametrize("shape", ["## {}\n\nGold.", "> [!note]- {}\n> Gold.", "> **{}**\n> Gold."])
def test_a_title_restricts_what_it_introduces(hidden_lines, shape):
    hidden = {title: hidden_lines(shape.format(title)) for title in TITLES + PLAIN_TITLES}
    assert [title for title, text in hidden.items() if "Gold" in text] == TITLES
    assert [title for title, text in hidden.items() if "Ale" in text or "Hens" in text] == []


@pytest.mark.parametrize(
    "body",
    [
        "Oren only\nGold.",
        "## Cellar\n\nIlse is unaware of this.\n\nGold.",
        "## Cellar\n\nIlse must never find out.\n\nGold.",
        "## Cellar\n\n**Knows:** [[Oren]]\n\nGold.",
        "Do not tell Ilse: Gold.",
        "```ad-secret\nGold.\n```",
        'A hatch. <span class="gm secret">Gold.</span>',
        "A hatch. ||Gold||",
        ">! Gold.",
    ],
)
def test_other_markup_restricts(hidden_lines, body):
    assert "Gold" in hidden_lines(body) and "Hens" not in hidden_lines(body)


@pytest.mark.parametrize("body", ["| a | b |\n|---|---|\n|| Gold |", "`a || Gold || c`", ">![Gold](g.png)"])
def test_tables_code_and_pictures_are_no_spoiler_markup(hidden_lines, body):
    assert hidden_lines(body) == ""


def test_a_word_in_a_sentence_is_no_misspelt_name(hidden_lines):
    assert hidden_lines("The carts brought no Gold (only ore).") == ""
    assert "Gold" in hidden_lines("The carts brought Gold (only Orin).")


def test_the_headings_of_a_person_s_record_restrict_nothing(book_of):
    record = book_of({"people/oren.md": PERSON.format("Oren")}).record("people/oren.md")
    assert outline_of(record).restrictions == ()
