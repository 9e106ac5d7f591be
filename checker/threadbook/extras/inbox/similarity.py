"""Whether two statements say the same, and which records a statement repeats or contradicts."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from threadbook.base.errors import Unreadable
from threadbook.base.markdown.document import parse
from threadbook.base.markdown.names import key_of
from threadbook.base.words import stem
from threadbook.book.contents import Book
from threadbook.book.facts import read_fact
from threadbook.extras.search.query import Query
from threadbook.extras.search.search import search
from threadbook.git.workspace import Place

# close: some plain words are exchanged, which may be a rewording or another claim.
# at odds: they share a subject, and differ in a name, a number or a negation.
Likeness = Literal["same", "close", "at odds"]

_UNSPACED = "\u0e00-\u0eff\u3040-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]+|\d+(?:[.,:]\d+)*|[^\s\d{_UNSPACED}_/-]+")
_FILLER = frozenset(
    "a an the and or of to in on at by for from with as is are was were be been being am it its this that "  # noqa: SIM905
    "these those we i you they our us my your their will would shall should must need needs have has had do "
    "does did going well ill lets so then also just really now please all there decided decide agreed "
    "decision learned learnt todo til because since lesson".split()
)
_NEGATIONS = frozenset(
    "not no never none without cannot cant dont doesnt didnt wont isnt arent wasnt werent shouldnt mustnt "  # noqa: SIM905
    "stop avoid nicht kein keine nie pas jamais nunca не нет".split()
)
_CHOOSING = frozenset(
    "using used uses go goes choose chose chosen pick picked adopt adopted switch stick".split()  # noqa: SIM905
)
_UNSPACED_NEGATION = re.compile("不|没|沒|ない|ません")
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905

REPEATS, CONTRADICTS, RELATED = RELATIONS = ("repeats", "may contradict", "related")

_SEARCHED = 12
_SHOWN = 3
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|(?<=[。！？])")
_NOT_MEMORY = ("raw", "log", "config", "bootstrap")


class _Words(NamedTuple):
    all: frozenset[str]
    names: tuple[str, ...]
    numbers: frozenset[str]
    is_negated: bool


def likeness(one: str, other: str) -> Likeness | None:
    a, b = _words(one), _words(other)
    if not (a.all and b.all):
        return "same" if key_of(one) == key_of(other) != "" else None
    shared, only_a, only_b = overlap(one, other), a.all - b.all, b.all - a.all
    if shared < 0.5 or len(a.all & b.all) < min(2, max(len(a.all), len(b.all))):
        return None
    names_differ = only_a and only_b and not (only_a | only_b).isdisjoint(a.names + b.names)
    if a.is_negated != b.is_negated or names_differ or (a.numbers - b.numbers and b.numbers - a.numbers):
        return "at odds"
    if shared < 0.66:
        return None
    is_turned = a.names != b.names and sorted(a.names) == sorted(b.names)
    return "close" if (only_a and only_b) or is_turned or shared < 0.75 or a.numbers != b.numbers else "same"


def overlap(one: str, other: str) -> float:
    a, b = _words(one).all, _words(other).all
    return 2 * len(a & b) / (len(a) + len(b)) if a and b else 0.0


def bears_out(quote: str, text: str) -> bool:
    """Small models pair a real quote with another sentence's point."""
    words = _words(text).all
    return 4 * len(words & _words(quote).all) >= len(words)


@lru_cache(maxsize=8192)
def _words(text: str) -> _Words:
    words, names, negations = set[str](), [], len(_UNSPACED_NEGATION.findall(text))
    for position, token in enumerate(_WORD.findall(text)):
        key = token.replace(",", "") if token[0].isdigit() else key_of(token)
        if re.match(f"[{_UNSPACED}]", token):
            words |= {token[at : at + 2] for at in range(max(len(token) - 1, 1))}
        elif key in _NEGATIONS:
            negations += 1
        elif key in _NUMBERS or key[:1].isdigit():
            words.add(str(_NUMBERS.index(key)) if key in _NUMBERS else key)
        elif key and key not in _FILLER:
            words.add(root := _stem(key))
            names += [root] if position and token[0].isupper() else []
    numbers = frozenset(word for word in words if word[0].isdigit())
    return _Words(frozenset(words), tuple(names), numbers, negations > 0)


def _stem(word: str) -> str:
    """Return a word's stem. Cutting it short also drops the endings of languages other than English."""
    return stem("use" if word in _CHOOSING else word)[:7]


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
