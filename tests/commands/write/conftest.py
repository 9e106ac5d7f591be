import pytest

from kit import BOOK, WHY
from writer import Writer

TOMAS = "# Tomas\n\n## Knows\n\n- The lease ends in June\n\n## Doesn't Know\n"
WORK = {
    "entries/b-plan.md": "# Plan\n\nSource: [call](../raw/call.md)\n\n![rows](rows.png) for [[Noor]].\n",
    "entries/a-review.md": "# Review\n\nOf [the plan](b-plan.md).\n",
    "entries/rows.png": b"\x89PNG\0",
    "raw/call.md": "user: graft?\n",
    "raw/uncited.txt": "A note.\n",
    "places/barn.md": "# Barn\n\n[Noor](../people/noor.md) has the key.\n",
    "people/noor.md": "# Noor\n\n## Knows\n\n## Doesn't Know\n",
    "threadbook.yml": "context: {budget: 7000}\n",
}


@pytest.fixture(scope="session")
def first_orchard(tmp_path_factory):
    book = Writer.create(tmp_path_factory.mktemp("orchard") / "a book")
    book.write(BOOK | {"people/tomas.md": TOMAS, ".gitattributes": "/session-log.md merge=union\n"})
    book.commit("Start the orchard book" + WHY)
    book.git("tag", "start")
    return book


@pytest.fixture
def orchard(first_orchard, tmp_path):
    """The small sound book, with Tomas, who knows what Mira doesn't."""
    return first_orchard.copy(tmp_path / "a book")


@pytest.fixture
def loose(tmp_path):
    """The same with no repository, for edits that git has no part in."""
    book = Writer(tmp_path / "loose book")
    book.write(BOOK | {"people/tomas.md": TOMAS})
    return book


@pytest.fixture
def configured(orchard):
    def configure(settings):
        orchard.write({"threadbook.yml": settings})
        orchard.commit("Settle how the book is kept" + WHY)
        return orchard

    return configure


@pytest.fixture
def worked(orchard):
    orchard.write(WORK)
    orchard.append({"state.md": "\nGrafting is planned.\n"})
    return orchard
