"""The records that a statement repeats, may contradict, or bears on."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from threadbook.base.errors import Unreadable
from threadbook.base.markdown.document import parse
from threadbook.book.contents import Book
from threadbook.book.facts import read_fact
from threadbook.extras.inbox.similarity import likeness, overlap
from threadbook.extras.search.query import Query
from threadbook.extras.search.search import search
from threadbook.git.workspace import Place

REPEATS, CONTRADICTS, RELATED = RELATIONS = ("repeats", "may contradict", "related")

_SEARCHED = 12
_SHOWN = 3
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|(?<=[。！？])")
_NOT_MEMORY = ("raw", "log", "config", "bootstrap")


class Neighbour(NamedTuple):
    relation: str
    path: str
    line: int
    text: str


def neighbours(place: Place, book: Book, text: str, target: str = "") -> list[Neighbour]:
    """`target` is the record that would get the text. What one person knows is no repeat for another."""
    kinds = book.kinds
    wanted = [name for name, kind in book.config.kinds.items() if not any(map(kind.is_a, _NOT_MEMORY))]
    results = search(place.folder, Query(text, tuple(wanted), limit=_SEARCHED, semantic=False))
    paths = [it.path for it in results if not it.superseded]
    is_for_person = target in kinds and kinds[target].is_a("person")
    found = []
    for path in dict.fromkeys([*([target] if book.snapshot.stat(target) else []), *paths]):
        unknown = {fact.line for fact in book.outline(path).doesnt_know}
        near = []
        for line, said in _statements(book, path):
            like, shared = likeness(text, said), overlap(text, said)
            relation = REPEATS if like == "same" else CONTRADICTS if like else RELATED
            if relation == REPEATS and is_for_person and (path != target or line in unknown):
                relation = RELATED
            if like or shared >= 0.35:
                near.append((RELATIONS.index(relation), -shared, Neighbour(relation, path, line, said)))
        found += sorted(near)[:1]
    return [neighbour for *_, neighbour in sorted(found)[:_SHOWN]]


def _statements(book: Book, path: str) -> Iterator[tuple[int, str]]:
    """The title, each list item and paragraph, and each of their sentences."""
    try:
        document = parse(book.text(path))
    except Unreadable:
        return
    blocks = [(it.line, it.text) for it in document.headings[:1]]
    blocks += [(it.line, read_fact(it.text).text) for it in document.items]
    last = -1
    for line in (it for it in document.prose if not it.listed):
        if line.line == last + 1:
            blocks[-1] = (blocks[-1][0], f"{blocks[-1][1]} {line.text}")
        else:
            blocks.append((line.line, line.text))
        last = line.line
    for number, block in blocks:
        yield from ((number, it) for it in dict.fromkeys([block, *_SENTENCE_END.split(block)]) if it)
