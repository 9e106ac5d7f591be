"""The facts that a person's record lists, and how each came to be known."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from threadbook.book.dates import find_date
from threadbook.book.records import Record
from threadbook.markdown.names import key_of

KNOWS, DOESNT_KNOW = "knows", "doesnt_know"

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
_BLOCK_ID = re.compile(r"\s\^([A-Za-z0-9-]+)(?=\s*$|\s*[(\[（])")
_BRACKETS = {")": "(", "]": "[", "）": "（"}
_TELLER = re.compile(
    r"(?:(?:heard |learn(?:ed|t) )?from|told by|(?:per|via)(?!\s+(?-i:[a-z])))\b:?\s*(?![\d\s])(.+)",
    re.IGNORECASE,
)
_SESSION = re.compile(r"(?:\b(?:in|since) )?\bsession\s*+[#:]?\s*+(\d+(?:-[a-z0-9]+)?)\b", re.IGNORECASE)
_ENTRY = re.compile(r"(?:in |entry:? ).+|\S+\.md", re.IGNORECASE)
_CHAPTER = re.compile(CHAPTER, re.IGNORECASE)
_TELLER_END = re.compile(r" (?:on|in) (?=\d|chapter|scene|ch\b)", re.IGNORECASE)
_NOTHING = frozenset(
    "nothing nothing_yet nothing_so_far nothing_recorded none none_yet none_so_far none_known none_recorded "  # noqa: SIM905
    "n_a na tbd tba todo empty unknown".split()
) | {""}


class Fact(NamedTuple):
    text: str  # without its provenance and its block id
    key: str
    block: str
    line: int
    last_line: int  # with the items under it
    source: str = ""  # all that the provenance says
    teller: str = ""
    session: str = ""
    date: str = ""
    entry: str = ""  # in words, where no link names it

    def is_same(self, other: "Fact") -> bool:
        return self.key == other.key or bool(self.block and self.block == other.block)

    @property
    def handles(self) -> tuple[str, ...]:
        """Two facts are the same if they share one."""
        return (self.key, f"\0{self.block}") if self.block else (self.key,)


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
    text = text.strip()
    fact = Fact(text, fact_key(text), block[1].lower() if block else "", line, last_line)
    bare = text.rstrip(_FINAL)
    if not (start := _last_bracket(bare)):
        return fact
    source = bare[start + 1 : -1].strip()
    session = _SESSION.search(source)
    parts = [part.strip() for part in re.split("[,;，、]", _SESSION.sub(",", source))]
    teller = next((told[1] for part in parts if (told := _TELLER.fullmatch(part))), "")
    entry = next((part for part in parts if _ENTRY.fullmatch(part)), "")
    date, chapter = find_date(source), _CHAPTER.search(source)
    # `(in Lisbon)` belongs to the fact, unless the bracket is plainly provenance.
    if not (
        teller or session or date or linked or chapter or (entry and not entry.lower().startswith("in "))
    ):
        return fact
    text = bare[:start].strip()
    teller = "" if _CHAPTER.match(teller) else _TELLER_END.split(teller)[0]
    entry = re.sub(r"(?i)^(?:in |entry:? )", "", entry) or (chapter[0] if chapter else "")
    cited = session_key(session[1]) if session else ""
    return Fact(text, fact_key(text), fact.block, line, last_line, source, teller, cited, date, entry)


def without_provenance(source: str, fact: Fact) -> str:
    """The Markdown that `fact` was read from, less its block id and its bracket."""
    source = _BLOCK_ID.sub("", source).strip()
    start = _last_bracket(source.rstrip(_FINAL)) if fact.source else None
    return source[:start].strip()


def session_key(session: str) -> str:
    return re.sub(r"^0+(?=\d)", "", session.lower())


def facts_in(record: Record, key: str) -> list[Fact]:
    """One for each list item. A section with no list has one for each line."""
    return [fact for fact in _listed(record, key) if not is_placeholder(fact.text)]


def _listed(record: Record, key: str) -> Iterator[Fact]:
    items = record.items(key)
    with_links = {link.line for link in record.document.links} if items else set()
    for item, following in zip(items, [*items[1:], None], strict=False):
        heads_group = following and following.depth > item.depth and item.text.endswith((":", "："))
        if not heads_group:
            stop = min(following.line - 1, item.last_line) if following else item.last_line
            linked = not with_links.isdisjoint(range(item.line, stop + 1)) and _ends_in_link(
                " ".join(record.document.lines[item.line - 1 : stop])
            )
            yield read_fact(item.text, item.line, item.last_line, linked=linked)
    for section in record.sections:
        if section.key == key:
            if section.lead:
                yield read_fact(section.lead, section.line, section.line)
            if not items:
                for line in record.prose(section):  # a word processor's bullets begin no list
                    yield read_fact(line.text.lstrip("•◦▪‣"), line.line, line.line)


def _ends_in_link(source: str) -> bool:
    """Whether the bracket that ends this Markdown begins with a link."""
    source = _BLOCK_ID.sub("", source).rstrip(_FINAL)
    start = _last_bracket(source)
    return bool(start and re.match(r"\s\((?:in |see )?\[", source[start - 1 :]))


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
