"""Which piece replaces which, from what either of the two says."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote

from threadbook.base.markdown.names import key_of
from threadbook.extras.importers.dates import find_date
from threadbook.extras.importers.pieces import Piece

_CLAIM = re.compile(
    r"(?:^\W*+|[|·;,.:][^\w|·;,.:]*+)"
    r"(?:(?P<old>super[sc]eded|replaced)[\s_-]+by|super[sc]edes|replaces)\b\W*?(?P<whom>[^|·]*)",
    re.IGNORECASE,
)
_PARTLY = re.compile(r"\b(?:in part|parts? of|partly|partially|portions? of|sections? of)\b", re.IGNORECASE)
_TARGET = re.compile(r"\[\[([^\[\]|#]++)[^\[\]]*+\]\]|\]\(<?([^)>#?]+)|(?<![\w.-])([\w.-]+\.md)\b")
_NUMBER = re.compile(
    r"(?:\b(?:adr|decision)[-\s#]*|^\W*|(?<=,)\s*|\band\s+)0*(\d{1,5})(?![\d-]|\.\d)", re.IGNORECASE
)
_QUOTED = re.compile(r"[\"“]([^\"“”]{4,})[\"”]")

_Index = defaultdict[tuple[str, str], list[Piece]]


def link_successors(pieces: list[Piece]) -> list[str]:
    """Fills in `supersedes`. Returns a remark for each claim that could not be followed."""
    entries = [piece for piece in pieces if piece.role == "entry"]
    by: _Index = defaultdict(list)
    for piece in entries:
        by["title", title_key(piece.title)].append(piece)
        by["day", piece.day].append(piece)
        by["number", _number(piece)].append(piece)
        if piece.part.is_whole:
            by["file", piece.page.stem.lower()].append(piece)
    remarks = []
    for piece in entries:
        pairs = []
        named = [it for it in by["title", title_key(piece.successor)] if it is not piece]
        if piece.successor and len(named := [it for it in named if it.kinds == piece.kinds]) == 1:
            pairs.append((named[0], piece))
        for line, is_old, whom in _claims(piece):
            others = [other for other in _meant(piece, whom, by) if other is not piece]
            pairs += [(other, piece) if is_old else (piece, other) for other in others]
            if not others:
                remarks.append(
                    f"{piece.page.path}:{line}: a supersession names no one record, and stays as text"
                )
        for new, old in pairs:
            if _replaces(old, new):
                remarks.append(f"{piece.where}: a supersession leads round in a circle, and stays as text")
            elif old not in new.supersedes:
                new.supersedes.append(old)
    return remarks


def title_key(title: str) -> str:
    return key_of(title).removesuffix("_consolidated")


def _claims(piece: Piece) -> Iterator[tuple[int, bool, str]]:
    """Only a status, a field or a line of its own claims it. A passing remark does not."""
    if not piece.kinds:
        return
    page, lines = piece.page, piece.part.lines
    for number in sorted(lines):
        text = page.lines[number - 1]
        if not (match := _CLAIM.search(text)) or page.document.is_literal(number) or _PARTLY.search(text):
            continue
        is_field = re.match(r"[\W\d]*(?:super[sc]ede|related|links?\b|status\b)", text, re.IGNORECASE)
        if is_field or number in piece.status_lines:
            whom = match["whom"] if key_of(match["whom"]) else _list_below(piece, number)
            if key_of(whom) not in ("", "none", "n_a", "na", "null", "nothing"):
                yield number, bool(match["old"]), whom.lstrip("*_: ")


def _list_below(piece: Piece, number: int) -> str:
    """What stands under `## Supersedes`, or in a list under `supersedes:`."""
    below = "\n".join(piece.page.lines[number : number + 12]).lstrip("\n")
    is_heading = piece.page.lines[number - 1].startswith("#")
    block = re.match(r"(?:[^#\n].*\n?)*" if is_heading else r"(?:\s*[-*] .*\n?)*", below)
    return ", ".join(line.lstrip(" -*") for line in block[0].splitlines()) if block else ""


def _meant(piece: Piece, whom: str, by: _Index) -> list[Piece]:
    """By link; else by title, date or number, where that fits one piece only."""
    if targets := [unquote("".join(groups)).strip() for groups in _TARGET.findall(whom)]:
        stems = {posixpath.basename(target).lower().removesuffix(".md") for target in targets}
        linked = sorted((it for stem in stems for it in by["file", stem]), key=lambda it: it.page.path)
        beside = [it for it in linked if it.page.folders == piece.page.folders]
        if linked:
            return beside if len(linked) > len(stems) else linked

    def kin(name: str, value: str) -> list[Piece]:
        return [it for it in by[name, value] if it.kinds == piece.kinds and it is not piece]

    choices = [by["title", title_key(title)] for title in _QUOTED.findall(whom) or [whom]]
    if not any(choices) and (stamp := find_date(whom)):
        that_day = [it for it in kin("day", stamp.day) if stamp.time in ("", it.time)]
        words = set(key_of(whom[stamp.end :]).split("_")) - {""}
        worded = [it for it in that_day if words <= set(key_of(it.title).split("_"))]
        choices = [that_day if stamp.time and len(that_day) == 1 else worded]
    elif not any(choices):
        choices = [kin("number", number) for number in _NUMBER.findall(whom)]
    return [fitting[0] for fitting in choices if len(fitting) == 1]


def _number(piece: Piece) -> str:
    match = re.match(r"(?:adr|dec|decision|d)[-\s#]*0*(\d+)", piece.title, re.IGNORECASE)
    return piece.number or (match[1] if match else "")


def _replaces(new: Piece, old: Piece) -> bool:
    seen, waiting = set(), [new]
    while waiting:
        if (piece := waiting.pop()) is old:
            return True
        if piece not in seen:
            seen.add(piece)
            waiting += piece.supersedes
    return False
