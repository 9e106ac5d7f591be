import pytest

from repo import BOOK, WHY, Repo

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
def original_orchard(tmp_path_factory):
    book = Repo.create(tmp_path_factory.mktemp("orchard") / "a book")
    book.write({"people/tomas.md": TOMAS, ".gitattributes": "/session-log.md merge=union\n"})
    book.start_book()
    return book


@pytest.fixture
def orchard(original_orchard, tmp_path):
    """The sample book with a second person: Tomas, who knows what Mira doesn't."""
    return original_orchard.copy(tmp_path / "a book")


@pytest.fixture
def gitless(tmp_path):
    """The files of `orchard` in no repository, for edits that need no git."""
    book = Repo(tmp_path / "loose book")
    book.write(BOOK | {"people/tomas.md": TOMAS})
    return book


@pytest.fixture
def configured(orchard):
    """`configured(settings)` is `orchard` with this threadbook.yml committed."""

    def configure(settings):
        orchard.commit_files({"threadbook.yml": settings}, "Settle how the book is kept" + WHY)
        return orchard

    return configure


@pytest.fixture
def unsaved(orchard):
    """`orchard` with a session's work of every kind, not yet committed."""
    orchard.write(WORK)
    orchard.append({"state.md": "\nGrafting is planned.\n"})
    return orchard
