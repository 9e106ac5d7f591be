"""A fact: its words, and how it came to be known."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from threadbook.base.markdown.comments import without_comments
from threadbook.base.markdown.names import key_of
from threadbook.book.dates import find_date
from threadbook.book.decorations import TRAILING, undecorated

KNOWS, DOESNT_KNOW, BELIEVES = "knows", "doesnt_know", "believes"

_UNITS = "one|two|three|four|five|six|seven|eight|nine"
_IN_WORDS = (
    rf"(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:[ -](?:{_UNITS}))?"
    rf"|{_UNITS}|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    r"|(?-i:(?!I [a-z])[IVXL]{1,9})"  # not `the chapter I wrote`
)
CHAPTER = (
    r"\b(?P<word>chapter|chap|ch|kapitel|chapitre|cap[ií]tulo|capitolo|глава|scene)\.?[ #-]*"
    rf"(?P<number>\d{{1,9}}(?:\.\d{{1,3}})?(?!\d)|\b(?a:{_IN_WORDS})\b)"
)

_PLAIN = str.maketrans(
    dict.fromkeys("'’‘ʼ`´′‚\"“”„«»‹›「」『』\u00ad\u200b", "") | dict.fromkeys("‐‑–—", "-")
)
_FINAL = ".,;:!?。！？…।؟ "
_BLOCK_ID = re.compile(r"\s\^([A-Za-z0-9-]+)(?=\s*$|\s*[(\[（]|\s+(?:#\w|%%|<!--))")
_MAX_DECORATIONS = 30  # after a fact's bracket
_BRACKETS = {")": "(", "]": "[", "）": "（"}
_TELLER = re.compile(
    r"(?:(?:heard |learn(?:ed|t) )?from|told by|(?:per|via)(?!\s+(?-i:[a-z])))\b:*\s*(?![\d\s])(.+)",
    re.IGNORECASE,
)
_SESSION = re.compile(r"(?:\b(?:in|since) )?\bsession\s*+(?:#|::?)?\s*+(\d+(?:-[a-z0-9]+)?)\b", re.IGNORECASE)
_ENTRY = re.compile(r"(?:in |entry:? ).+|\S+\.md", re.IGNORECASE)
_CHAPTER = re.compile(CHAPTER, re.IGNORECASE)
_TELLER_END = re.compile(r" (?:on|in) (?=\d|chapter|scene|ch\b)", re.IGNORECASE)
_NOTHING = frozenset(
    "nothing nothing_yet nothing_so_far nothing_recorded none none_yet none_so_far none_known none_recorded "  # noqa: SIM905
    "n_a na tbd tba todo empty unknown".split()
) | {""}


class Fact(NamedTuple):
    text: str  # without its provenance, its block id and its decorations
    key: str
    block: str
    line: int
    last_line: int  # with the items under it
    source: str = ""  # all that the provenance says
    teller: str = ""
    session: str = ""
    date: str = ""
    entry: str = ""  # in words, where no link names it
    written: str = ""  # its key with the decorations left in, from which the ids of findings are made
    readings: tuple[str, ...] = ()  # other keys: with its tags as words, or its links as their targets
    untagged: str = ""  # its key with no tag at all, if it has any

    def is_same(self, other: "Fact") -> bool:
        """`Ask #ops for it` is the same as `Ask for it`, and not as `Ask #dev for it`."""
        is_untagged = bool(self.key and other.key) and (
            self.untagged == other.key or other.untagged == self.key
        )
        return is_untagged or not set(self.handles).isdisjoint(other.handles)

    @property
    def handles(self) -> tuple[str, ...]:
        """Two facts are the same if they share one."""
        return (self.key, *self.readings, *([f"\0{self.block}"] if self.block else []))


def fact_key(text: str) -> str:
    """The text less its case, spacing, quotes and final punctuation."""
    plain = text.translate(_PLAIN)
    if not plain.isascii():
        plain = unicodedata.normalize("NFKC", plain)
    return " ".join(plain.casefold().split()).rstrip(_FINAL)


def is_placeholder(text: str) -> bool:
    """`(nothing yet)`, `None.`, a dash, or any short remark that is all in brackets."""
    text = text.strip()
    if len(text) > 60:
        return False
    if _last_bracket(text.rstrip(_FINAL)) == 0:
        return True
    return key_of(text) in _NOTHING and (text.isascii() or bool(key_of(text)) or not text.strip("–—…"))


def read_fact(text: str, line: int = 0, last_line: int = 0, *, linked: bool = False) -> Fact:
    """`linked` says that its bracket holds a link, which makes that provenance whatever its words."""
    block = _BLOCK_ID.search(text)
    if block:
        text = text[: block.start()] + text[block.end() :]
    text = written = text.strip()
    fact = Fact("", "", block[1].lower() if block else "", line, last_line)
    for start, end in _final_brackets(text):
        if sourced := _with_provenance(fact, text[start + 1 : end - 1].strip(), linked):
            rest = text[end:].lstrip(_FINAL)
            fact, text, written = (
                sourced,
                f"{text[:start].strip()} {rest}".strip(),
                text if rest else text[:start],
            )
            break
    plain = undecorated(text)
    key = fact_key(plain)
    fact = fact._replace(text=plain, key=key, written=fact_key(written))
    if "#" not in text and "::" not in text:
        return fact
    readings = tuple({fact_key(undecorated(text, as_words=True))} - {key})
    return fact._replace(readings=readings, untagged=fact_key(undecorated(text, as_words=False)))


def _with_provenance(fact: Fact, source: str, linked: bool) -> Fact | None:
    """None if these words of a bracket are no provenance."""
    session = _SESSION.search(source)
    parts = [part.strip() for part in re.split("[,;，、]", _SESSION.sub(",", source))]
    teller = next((told[1] for part in parts if (told := _TELLER.fullmatch(part))), "")
    entry = next((part for part in parts if _ENTRY.fullmatch(part)), "")
    date, chapter = find_date(source), _CHAPTER.search(source.replace("::", ""))
    # `(in Lisbon)` belongs to the fact, unless the bracket is plainly provenance.
    if not (
        teller or session or date or linked or chapter or (entry and not entry.lower().startswith("in "))
    ):
        return None
    teller = "" if _CHAPTER.match(teller) else undecorated(_TELLER_END.split(teller)[0])
    entry = re.sub(r"(?i)^(?:in |entry:? )", "", entry) or (chapter[0] if chapter else "")
    cited = session_key(session[1]) if session else ""
    return fact._replace(
        source=source.replace("::", ""), teller=teller, session=cited, date=date, entry=entry
    )


def _final_brackets(text: str) -> Iterator[tuple[int, int]]:
    """Where provenance may stand, the last place first: only decorations may follow it."""
    for _ in range(_MAX_DECORATIONS):
        text = text.rstrip(_FINAL)
        start = _last_bracket(text)
        if start and "^" not in text[start - 1 : start + 2]:  # a footnote is the author's
            yield start, len(text)
        decoration = (
            TRAILING.search(text, max(0, len(text) - 2000)) if re.search("[#^]|::|==", text) else None
        )
        if decoration is None:
            return
        text = text[: decoration.start()]


def without_provenance(source: str, fact: Fact) -> str:
    """The Markdown that `fact` was read from, less its block id and its bracket."""
    source = _BLOCK_ID.sub("", source).strip()
    for start, end in _final_brackets(source) if fact.source else ():
        bracket = source[start + 1 : end - 1]
        if "::" not in bracket or _with_provenance(fact, bracket, False):
            return f"{source[:start].strip()} {source[end:].lstrip(_FINAL)}".strip()
    return source


def ends_in_link(source: str) -> bool:
    """Whether the bracket that ends this Markdown begins with a link."""
    source = _BLOCK_ID.sub("", without_comments(source))
    return any(re.match(r"\s\((?:in |see )?\[", source[start - 1 :]) for start, _ in _final_brackets(source))


def session_key(session: str) -> str:
    return re.sub(r"^0+(?=\d)", "", session.lower())


def _last_bracket(text: str) -> int | None:
    """Where the bracket that ends the text opens."""
    closing = text[-1:]
    if closing not in _BRACKETS or re.search(r"\[REDACTED:[\w -]+\]$", text):
        return None
    depth = 0
    for position in range(len(text) - 1, -1, -1):
        depth += (text[position] == closing) - (text[position] == _BRACKETS[closing])
        if depth == 0:
            return position
    return None
