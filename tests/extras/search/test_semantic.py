"""With the real model: .ci/run fetches it, and elsewhere these skip until it is there."""

import os

import pytest

from repo import PROJECT
from threadbook.base.errors import ThreadbookError
from threadbook.extras.search import semantic
from threadbook.extras.search.query import Query
from threadbook.extras.search.search import search

pytestmark = pytest.mark.slow

MODEL = PROJECT / ".cache/model"


@pytest.fixture
def book(book, monkeypatch):
    if not (semantic.weights_in(MODEL) or os.environ.get("GATE_PROGRAMS")):
        pytest.skip("run `THREADBOOK_SEARCH_MODEL=.cache/model .venv/bin/threadbook search --fetch-model`")
    monkeypatch.setenv("THREADBOOK_SEARCH_MODEL", str(MODEL))
    book.write({"entries/loan.md": "# Autumn\n\nThe bank lent us forty thousand against the farmhouse.\n"})
    return book


def test_meaning_finds_what_words_do_not_and_embeds_each_text_once(book, monkeypatch):
    question = "mortgage debt"
    assert search(book.path, Query(question, semantic=False)) == []
    first = search(book.path, Query(question))[0]
    assert (first.path, first.line, first.channels[0]) == ("entries/loan.md", 3, "meaning")
    assert "entries/loan.md" not in [
        result.path for result in search(book.path, Query(question, kinds=("person",)))
    ]
    assert search(book.path, Query("quantum chromodynamics")) == []

    embedded, vectors = [], semantic.Model.vectors
    monkeypatch.setattr(
        semantic.Model, "vectors", lambda self, texts: (embedded.extend(texts), vectors(self, texts))[1]
    )
    book.append({"entries/loan.md": "\nThe first repayment falls due in May.\n"})
    search(book.path, Query(question))
    assert embedded == ["The first repayment falls due in May.", question]

    (store,) = book.path.glob(".git/threadbook/search/*/vectors-*.db")
    store.write_bytes(b"damaged" * 1000)
    assert search(book.path, Query(question))[0].path == "entries/loan.md"


def test_a_missing_or_broken_model_is_named(repo, tmp_path, monkeypatch):
    repo.start_book()
    monkeypatch.setenv("THREADBOOK_SEARCH_MODEL", str(tmp_path))
    with pytest.raises(ThreadbookError, match="there is no model in"):
        search(repo.path, Query("trees", semantic=True))
    assert search(repo.path, Query("trees"))
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("{}")
    with pytest.raises(ThreadbookError, match="cannot be loaded"):
        search(repo.path, Query("trees"))
