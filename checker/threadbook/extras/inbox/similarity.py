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
from threadbook.git.workspace import Workspace

# close: some plain words are exchanged, which may be a rewording or another claim.
# conflicting: they share a subject, and differ in a name, a number or a negation.
Similarity = Literal["same", "close", "conflicting"]

_UNSPACED = "\u0e00-\u0eff\u3040-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]+|\d+(?:[.,:]\d+)*|[^\s\d{_UNSPACED}_/-]+")
# Unlike search's stop words, these leave in `before`, `after`, `he` and `she`, which change a claim.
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

_MAX_SEARCHED = 12
_MAX_RELATED = 3
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|(?<=[。！？])")
_SKIPPED_KINDS = ("raw", "log", "config", "bootstrap")


class _Words(NamedTuple):
    """A statement's stems, and the features whose difference changes its meaning."""

    all: frozenset[str]
    names: tuple[str, ...]
    numbers: frozenset[str]
    is_negated: bool


def compare(one: str, other: str) -> Similarity | None:
    """Return how two statements compare, or None if they are about different things."""
    first, second = _words(one), _words(other)
    if not (first.all and second.all):
        return "same" if key_of(one) == key_of(other) != "" else None
    shared, only_first, only_second = overlap(one, other), first.all - second.all, second.all - first.all
    if shared < 0.5 or len(first.all & second.all) < min(2, max(len(first.all), len(second.all))):
        return None
    names_differ = (
        only_first and only_second and not (only_first | only_second).isdisjoint(first.names + second.names)
    )
    if (
        first.is_negated != second.is_negated
        or names_differ
        or (first.numbers - second.numbers and second.numbers - first.numbers)
    ):
        return "conflicting"
    if shared < 0.66:
        return None
    names_swapped = first.names != second.names and sorted(first.names) == sorted(second.names)
    differs = (
        (only_first and only_second) or names_swapped or shared < 0.75 or first.numbers != second.numbers
    )
    return "close" if differs else "same"


def overlap(one: str, other: str) -> float:
    """Return the share of words that two statements have in common, from 0 to 1."""
    first, second = _words(one).all, _words(other).all
    return 2 * len(first & second) / (len(first) + len(second)) if first and second else 0.0


def quote_supports(quote: str, text: str) -> bool:
    """Return whether a quote has a quarter of the text's words. Small models often quote the wrong line."""
    words = _words(text).all
    return 4 * len(words & _words(quote).all) >= len(words)


@lru_cache(maxsize=8192)
def _words(text: str) -> _Words:
    words, names, negations = set[str](), [], len(_UNSPACED_NEGATION.findall(text))
    for position, token in enumerate(_WORD.findall(text)):
        key = token.replace(",", "") if token[0].isdigit() else key_of(token)
        if re.match(f"[{_UNSPACED}]", token):
            words |= {token[start : start + 2] for start in range(max(len(token) - 1, 1))}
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


class RelatedStatement(NamedTuple):
    """A statement in the book that resembles a proposal. Its fields are keys of the JSON output."""

    relation: str
    path: str
    line: int
    text: str


def related_statements(
    workspace: Workspace, book: Book, text: str, target: str = ""
) -> list[RelatedStatement]:
    """Return the book's statements that `text` repeats, may contradict or is related to.

    `target` is the record that would get the text. A fact that one person knows is not a repeat for another.
    """
    kinds = book.kinds
    wanted = [name for name, kind in book.config.kinds.items() if not any(map(kind.is_a, _SKIPPED_KINDS))]
    results = search(workspace.folder, Query(text, tuple(wanted), limit=_MAX_SEARCHED, semantic=False))
    paths = [result.path for result in results if not result.superseded]
    is_for_person = target in kinds and kinds[target].is_a("person")
    found = []
    for path in dict.fromkeys([*([target] if book.snapshot.stat(target) else []), *paths]):
        unknown = {fact.line for fact in book.outline(path).doesnt_know}
        matches = []
        for line, statement in _statements(book, path):
            similarity, shared = compare(text, statement), overlap(text, statement)
            relation = REPEATS if similarity == "same" else CONTRADICTS if similarity else RELATED
            if relation == REPEATS and is_for_person and (path != target or line in unknown):
                relation = RELATED
            if similarity or shared >= 0.35:
                matches.append(
                    (RELATIONS.index(relation), -shared, RelatedStatement(relation, path, line, statement))
                )
        found += sorted(matches)[:1]
    return [statement for *_, statement in sorted(found)[:_MAX_RELATED]]


def _statements(book: Book, path: str) -> Iterator[tuple[int, str]]:
    """Yield a record's title, each list item and paragraph, and each of their sentences, with their lines."""
    try:
        document = parse(book.text(path))
    except Unreadable:
        return
    blocks = [(heading.line, heading.text) for heading in document.headings[:1]]
    blocks += [(item.line, read_fact(item.text).text) for item in document.items]
    last = -1
    for line in (prose_line for prose_line in document.prose if not prose_line.listed):
        if line.line == last + 1:
            blocks[-1] = (blocks[-1][0], f"{blocks[-1][1]} {line.text}")
        else:
            blocks.append((line.line, line.text))
        last = line.line
    for number, block in blocks:
        yield from (
            (number, sentence) for sentence in dict.fromkeys([block, *_SENTENCE_END.split(block)]) if sentence
        )
