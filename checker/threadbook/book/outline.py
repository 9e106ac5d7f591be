"""What other records and rules need to know of a record: its names, links, facts and sessions."""

import heapq
import marshal
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple
from urllib.parse import unquote

from threadbook.base.markdown.document import Document, Heading, Link, parse_body
from threadbook.book.dates import find_date
from threadbook.book.facts import DOESNT_KNOW, KNOWS, Fact, facts_in, is_placeholder, session_key
from threadbook.book.records import Record
from threadbook.book.restrictions import Restriction, restrictions_of
from threadbook.book.snapshot import join, stem
from threadbook.book.visibility import KNOWN_TO, ORDER, WHEN, marks_of, standing

_ID = r"(\d+(?:-[a-z0-9]{2,12})?)(?![\w-])"
_WORDS = "session|sitzung|séance|sesión|sessão|sessione|sessie|sesja|сессия|セッション|会话|세션"
_NAMED = re.compile(rf"(?:{_WORDS})\s*+(?:no\.?|[#№:])?\s*+(?!\d{{4}}-\d\d-\d\d){_ID}", re.IGNORECASE)
_REFERS = re.compile(r"\b(?:for|to|of|from|after|before|on|in|since|about)\s+$", re.IGNORECASE)
_FILE = re.compile(rf"\d{{4}}-\d\d-\d\d-{_ID}", re.IGNORECASE)

EXTERNAL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//|www\.")

_SUPERSEDES = re.compile(r"super[sc]edes\b", re.IGNORECASE)
_AUDIENCE = re.compile(r"^\W*k[nwo]{3,4}[ _-]?(?:to|by)\W*:", re.IGNORECASE | re.MULTILINE)
_HEAD = 40  # lines
_SEPARATOR = re.compile("[,;，、]")


class Session(NamedTuple):
    id: str  # empty if its heading gives none
    date: str
    title: str
    path: str
    line: int
    stop: int  # the line after its last

    @property
    def number(self) -> int:
        return number_of(self.id)

    def answers_to(self, cited: str) -> bool:
        """`13` may stand for `13-k4qz`."""
        return bool(self.id) and cited in (self.id, self.id.partition("-")[0])


def number_of(session: str) -> int:
    digits = session.partition("-")[0]
    return int(digits) if digits.isdecimal() and len(digits) < 19 else 0


def in_order(files: Sequence[Sequence[Session]]) -> list[Session]:
    """Oldest first: the log's own blocks as they stand, and the files of single sessions by their numbers."""
    single = sorted((it[0] for it in files if len(it) == 1), key=lambda it: (it.number, it.date, it.path))
    several = sorted((it for it in files if len(it) > 1), key=lambda it: (it[0].date, it[0].number))
    blocks = (session for sessions in several for session in _oldest_first(sessions))
    return list(heapq.merge(blocks, single, key=lambda it: it.number))


def _oldest_first(sessions: Sequence[Session]) -> list[Session]:
    """A log may have been kept newest first, until it became append-only."""
    run = 1
    for above, below in pairwise(sessions):
        if not (below.date <= above.date and (0 < below.number < above.number or _is_older(below, above))):
            break
        run += 1
    return [*reversed(sessions[:run]), *sessions[run:]]


def _is_older(session: Session, other: Session) -> bool:
    return not (session.id or other.id) and "" < session.date < other.date


def _named(heading: str) -> re.Match[str] | None:
    """`Notes for session 4` speaks of a session, and is none."""
    named = _NAMED.search(heading)
    return None if named is None or _REFERS.search(heading[: named.start()]) else named


def _title(rest: str) -> str:
    """What follows a session's id, less a date that stands first."""
    dated = re.match(r"[\s,:：–—|-]*(?:\(([^()]*)\)|(\d[\d./-]{7,9})(?!\w))", rest)
    return rest[dated.end() if dated and find_date(dated[0]) else 0 :].lstrip(" ,.|:：-–—")


def sessions_in(document: Document, path: str = "") -> Iterator[Session]:
    """A heading that names a session begins one, and so does any dated heading of that level."""
    marked = [(it, _named(it.text), find_date(it.text)) for it in document.headings]
    level = min((it.level for it, named, _ in marked if named), default=0)
    level = level or min((it.level for it, _, date in marked if date), default=0)
    starts: list[tuple[Heading, re.Match[str] | None, str]] = []
    for heading, named, date in marked:
        above = starts[-1][1] if starts and heading.level > starts[-1][0].level else None
        is_part = above and named and session_key(above[1]) == session_key(named[1])  # `### Session 3 recap`
        if (named and not is_part) or (date and heading.level == level):
            starts.append((heading, named, date))
    end = len(document.lines) + 1
    for (heading, named, date), stop in zip(starts, [*(it[0].line for it in starts[1:]), end], strict=False):
        title = _title(heading.text[named.end() :]) if named else heading.text
        yield Session(session_key(named[1]) if named else "", date, title, path, heading.line, stop)
    if not starts and (named := _FILE.match(stem(path))):
        title = document.headings[0].text if document.headings else ""
        yield Session(session_key(named[1]), find_date(stem(path)), title, path, document.body_line, end)


class Outline(NamedTuple):
    title: str = ""
    aliases: tuple[str, ...] = ()
    status: str = ""
    status_line: int | None = None
    date: str = ""
    order: str = ""
    session: str = ""
    known_to: tuple[str, ...] = ()
    when: tuple[str, ...] = ()  # the keywords and paths that call for it
    links: tuple[Link, ...] = ()  # less those of `supersedes`
    supersedes: tuple[Link, ...] = ()  # a bare name counts as `[[name]]`
    knows: tuple[Fact, ...] = ()
    doesnt_know: tuple[Fact, ...] = ()
    sessions: tuple[Session, ...] = ()
    restrictions: tuple[
        Restriction, ...
    ] = ()  # only of a record that may be shown to a person, or is meant to


def outline_of(record: Record) -> Outline:
    def field(key: str) -> str:
        mention = record.mention(key)
        return str(mention.value) if mention else ""

    supersedes = tuple(_superseded(record)) if record.kind.is_a("entry") or record.kind.is_a("draft") else ()
    is_person, status = record.kind.is_a("person"), record.mention("status")
    dated, marks = record.fields.get("date"), marks_of(record)
    known_to = standing(record, marks, KNOWN_TO)
    has_audience = known_to or is_person or _AUDIENCE.search("\n".join(record.document.lines[:_HEAD]))
    return Outline(
        title=record.title or "",
        aliases=(*words_of(record, "aliases"), *words_of(record, "alias")),
        status=field("status"),
        status_line=status.line if status else None,
        date=find_date(str(dated[0].value)) if dated else "",  # an addendum's date is not the entry's
        order="".join(standing(record, marks, ORDER)),
        session=field("session"),
        known_to=known_to,
        when=standing(record, marks, WHEN),
        links=tuple(_meant(record, frozenset(supersedes))),
        supersedes=supersedes,
        knows=tuple(facts_in(record, KNOWS)) if is_person else (),
        doesnt_know=tuple(facts_in(record, DOESNT_KNOW)) if is_person else (),
        sessions=tuple(sessions_in(record.document, record.path)) if record.kind.is_a("log") else (),
        restrictions=tuple(restrictions_of(record, marks)) if has_audience else (),
    )


def packed(outline: Outline) -> bytes:
    *plain, links, supersedes, knows, doesnt_know, sessions, restrictions = outline
    lists = (links, supersedes, knows, doesnt_know, sessions, restrictions)
    return marshal.dumps((*plain, *(tuple(map(tuple, rows)) for rows in lists)))


def unpacked(data: bytes) -> Outline:
    *plain, links, supersedes, knows, doesnt_know, sessions, restrictions = marshal.loads(data)
    lists = zip(
        (Link, Link, Fact, Fact, Session, Restriction),
        (links, supersedes, knows, doesnt_know, sessions, restrictions),
        strict=True,
    )
    return Outline._make((*plain, *(tuple(map(partial(tuple.__new__, kind), rows)) for kind, rows in lists)))


def may_name_audience(data: bytes) -> bool:
    """Whether a packed outline may hold a restriction with names. It spares unpacking all the others."""
    return KNOWN_TO.encode() in data


def named_path(link: Link) -> str:
    """What a Markdown link names, decoded, and without what follows `#` or `?`."""
    return unquote(re.split("[#?]", link.target)[0], errors="surrogateescape")


def plain_targets(path: str, outline: Outline) -> tuple[str, ...] | None:
    """The files that its links name outright. If all are there, no link is broken."""
    folder, targets = path.rpartition("/")[0], set()
    for link in outline.links:
        if link.wiki or link.target.startswith("/"):
            return None
        if link.target[:1] not in ("", "#") and not EXTERNAL.match(link.target):
            targets.add(join(folder, named_path(link)))
    return tuple(filter(None, targets))


def words_of(record: Record, key: str) -> tuple[str, ...]:
    """A field that is a list, or names with commas between them."""
    mention = record.mention(key)
    if mention is None:
        return ()
    value = mention.value
    groups = value.values() if isinstance(value, dict) else [value]
    words = [
        it
        for group in groups
        for it in (_SEPARATOR.split(group) if isinstance(group, str) else flattened(group))
    ]
    return tuple(filter(None, (word.strip().strip("[] ") for word in words)))


def flattened(value: Any) -> Iterator[str]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from flattened(item)
    elif value is not None:
        yield str(value)


def _meant(record: Record, others: frozenset[Link]) -> Iterator[Link]:
    """Not a shell's `[[ -f x ]]`, a table of numbers, a wiki's `[[_TOC_]]`, or a citation `[[1]](url)`."""
    line, cited = 0, set[str]()
    for link in record.document.links:
        if link.wiki:
            if link.line != line:
                line = link.line
                cited = set(re.findall(r"\[\[([^\[\]]*+)\]\]\(", record.document.lines[line - 1]))
            if link.target in cited or re.fullmatch(r"\s.*\s|_\w+_|REDACTED:.*|[\d\s.]+,.*", link.target):
                continue
        if link not in others:
            yield link


def _superseded(record: Record) -> Iterator[Link]:
    document = record.document
    mentions = record.fields.get("supersedes", [])
    lines = {line.line for line in document.prose if _SUPERSEDES.match(line.text)}
    for section in record.sections:
        if section.key == "supersedes":
            lines.update(section.body, [section.line])
    for mention in mentions:
        line = mention.line
        while line >= document.body_line and document.lines[line - 1].rstrip().endswith(","):
            line = min(line + 1, len(document.lines))
            if line in lines:
                break
            lines.add(line)
    linked = [link for link in document.links if link.line in lines]
    yield from linked
    listed = [] if linked or not mentions else [(it.text, it.line) for it in record.items("supersedes")]
    for text, line in listed if mentions and mentions[-1].line >= document.body_line else ():
        yield from _bare_names(text, line)
    for mention in mentions:
        if mention.line < document.body_line:
            for text in flattened(mention.value):
                found = [Link(it.target, mention.line, it.wiki) for it in parse_body(text).links]
                yield from found or _bare_names(text, mention.line)
        elif not (linked or listed):
            yield from _bare_names(str(mention.value), mention.line)


def _bare_names(text: str, line: int) -> list[Link]:
    names = map(str.strip, _SEPARATOR.split(text))
    return [Link(name.rstrip("."), line, True) for name in names if not is_placeholder(name)]
