"""The outline of a record: the names, links, facts and sessions that rules and other records need."""

import heapq
import marshal
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, cast
from urllib.parse import unquote

from threadbook.base.cache import plain_tuples
from threadbook.base.markdown.document import Document, Heading, Link, parse_body
from threadbook.base.patterns import lazy_pattern
from threadbook.book.dates import find_date
from threadbook.book.facts import (
    BELIEVED,
    BELIEVES,
    DOESNT_KNOW,
    KNOWS,
    Fact,
    facts_in,
    is_placeholder,
    session_key,
)
from threadbook.book.records import Record, flattened
from threadbook.book.restrictions import Restriction, restrictions_of
from threadbook.book.scenes import Scene, scenes_of
from threadbook.book.snapshot import stem
from threadbook.book.traits import traits_in
from threadbook.book.visibility import KNOWN_TO, ORDER, WHEN, directive_value, directives_of

_ID = r"(\d+(?:-[a-z0-9]{2,12})?)(?![\w-])"
_SESSION_WORDS = "session|sitzung|séance|sesión|sessão|sessione|sessie|sesja|сессия|セッション|会话|세션"
_SESSION_HEADING = lazy_pattern(
    rf"(?:{_SESSION_WORDS})\s*+(?:no\.?|[#№:])?\s*+(?!\d{{4}}-\d\d-\d\d){_ID}", re.IGNORECASE
)
_PREPOSITION = lazy_pattern(r"\b(?:for|to|of|from|after|before|on|in|since|about)\s+$", re.IGNORECASE)
_SESSION_FILE = lazy_pattern(rf"\d{{4}}-\d\d-\d\d-{_ID}", re.IGNORECASE)

EXTERNAL = lazy_pattern(r"[A-Za-z][A-Za-z0-9+.-]*:|//|www\.")

_SUPERSEDES = lazy_pattern(r"super[sc]edes\b", re.IGNORECASE)
_AUDIENCE = lazy_pattern(r"^\W*k[nwo]{3,4}[ _-]?(?:to|by)\W*:", re.IGNORECASE | re.MULTILINE)
_HEAD_LINES = 40  # lines
_SEPARATOR = lazy_pattern("[,;，、]")


class Session(NamedTuple):
    """One session in the log, and the lines that it takes up."""

    id: str  # empty if its heading gives none
    date: str
    title: str
    path: str
    line: int
    stop: int  # the line after its last

    @property
    def number(self) -> int:
        return session_number(self.id)

    def has_id(self, cited: str) -> bool:
        """Return whether `cited` names this session. `13` is short for `13-k4qz`."""
        return bool(self.id) and cited in (self.id, self.id.partition("-")[0])


def session_number(session: str) -> int:
    """Return the number in a session id such as `13-k4qz`, or 0 if it has none."""
    digits = session.partition("-")[0]
    return int(digits) if digits.isdecimal() and len(digits) < 19 else 0


def sessions_in_order(files: Sequence[Sequence[Session]]) -> list[Session]:
    """Merge the sessions of each log file into one list, oldest first.

    Sessions that share a file keep its order, and files with a single session are sorted by number.
    """
    single = sorted(
        (sessions[0] for sessions in files if len(sessions) == 1),
        key=lambda session: (session.number, session.date, session.path),
    )
    several = sorted(
        (sessions for sessions in files if len(sessions) > 1),
        key=lambda sessions: (sessions[0].date, sessions[0].number),
    )
    blocks = (session for sessions in several for session in _oldest_first(sessions))
    return list(heapq.merge(blocks, single, key=lambda session: session.number))


def _oldest_first(sessions: Sequence[Session]) -> list[Session]:
    """Reverse the opening run of a log that was kept newest first until it became append-only."""
    run = 1
    for above, below in pairwise(sessions):
        if not (below.date <= above.date and (0 < below.number < above.number or _is_older(below, above))):
            break
        run += 1
    return [*reversed(sessions[:run]), *sessions[run:]]


def _is_older(session: Session, other: Session) -> bool:
    return not (session.id or other.id) and "" < session.date < other.date


def _session_id_in(heading: str) -> re.Match[str] | None:
    """Match the session that a heading starts. `Notes for session 4` only refers to one."""
    named = _SESSION_HEADING.search(heading)
    return None if named is None or _PREPOSITION.search(heading[: named.start()]) else named


def _session_title(rest: str) -> str:
    """Return the title from the text after a session's id, without a leading date."""
    dated = re.match(r"[\s,:：–—|-]*(?:\(([^()]*)\)|(\d[\d./-]{7,9})(?!\w))", rest)
    return rest[dated.end() if dated and find_date(dated[0]) else 0 :].lstrip(" ,.|:：-–—")


def sessions_in(document: Document, path: str = "") -> Iterator[Session]:
    """Yield the sessions of a log.

    A heading that names a session starts one, and so does any dated heading of the same level.
    """
    marked = [
        (heading, _session_id_in(heading.text), find_date(heading.text)) for heading in document.headings
    ]
    level = min((heading.level for heading, named, _ in marked if named), default=0)
    level = level or min((heading.level for heading, _, date in marked if date), default=0)
    starts: list[tuple[Heading, re.Match[str] | None, str]] = []
    for heading, named, date in marked:
        above = starts[-1][1] if starts and heading.level > starts[-1][0].level else None
        is_part = above and named and session_key(above[1]) == session_key(named[1])  # `### Session 3 recap`
        if (named and not is_part) or (date and heading.level == level):
            starts.append((heading, named, date))
    end = len(document.lines) + 1
    stops = [*(heading.line for heading, _, _ in starts[1:]), end]
    for (heading, named, date), stop in zip(starts, stops, strict=False):
        title = _session_title(heading.text[named.end() :]) if named else heading.text
        yield Session(session_key(named[1]) if named else "", date, title, path, heading.line, stop)
    if not starts and (named := _SESSION_FILE.match(stem(path))):
        title = document.headings[0].text if document.headings else ""
        yield Session(session_key(named[1]), find_date(stem(path)), title, path, document.body_line, end)


class Outline(NamedTuple):
    """A summary of a record that is small enough to cache."""

    title: str = ""
    aliases: tuple[str, ...] = ()
    status: str = ""
    status_line: int | None = None
    date: str = ""
    order: str = ""
    session: str = ""
    known_to: tuple[str, ...] = ()
    when: tuple[str, ...] = ()  # the keywords and paths for which `context` loads it
    pinned: bool = False  # whether `context` names it ahead of others
    pronouns: str = ""
    has_at_sign: bool = False  # without one it cites nothing
    links: tuple[Link, ...] = ()  # except those of `supersedes`
    supersedes: tuple[Link, ...] = ()  # a bare name counts as `[[name]]`
    knows: tuple[Fact, ...] = ()
    doesnt_know: tuple[Fact, ...] = ()
    sessions: tuple[Session, ...] = ()
    restrictions: tuple[Restriction, ...] = ()  # only for a person, or a record that names its audience
    believes: tuple[Fact, ...] = ()  # with each belief under Once Believed that names its truth
    traits: tuple[Fact, ...] = ()
    scenes: tuple[Scene, ...] = ()


_ROW_TYPES = (Link, Link, Fact, Fact, Session, Restriction, Fact, Fact, Scene)  # of the outline's last fields
_ROW_MAKERS = [partial(tuple.__new__, kind) for kind in _ROW_TYPES]  # faster than calling a named tuple


def outline_of(record: Record) -> Outline:
    def field(key: str) -> str:
        mention = record.mention(key)
        return str(mention.value) if mention else ""

    def facts(key: str) -> tuple[Fact, ...]:
        return tuple(facts_in(record, key)) if any(section.key == key for section in record.sections) else ()

    is_output = record.kind.is_a("entry") or record.kind.is_a("draft")
    supersedes = tuple(_superseded(record)) if is_output else ()
    is_person, status = record.kind.is_a("person"), record.mention("status")
    dated, directives = record.fields.get("date"), directives_of(record)
    known_to = directive_value(record, directives, KNOWN_TO)
    has_audience = known_to or is_person or _AUDIENCE.search("\n".join(record.document.lines[:_HEAD_LINES]))
    return Outline(
        title=record.title or "",
        aliases=(*field_items(record, "aliases"), *field_items(record, "alias")),
        status=field("status"),
        status_line=status.line if status else None,
        date=find_date(str(dated[0].value)) if dated else "",  # an addendum's date is not the entry's
        order="".join(directive_value(record, directives, ORDER)),
        session=field("session"),
        known_to=known_to,
        when=directive_value(record, directives, WHEN),
        pinned=field("pinned").lower().startswith(("y", "true")) or "pinned" in field_items(record, "tags"),
        pronouns=field("pronouns"),
        has_at_sign=any("@" in line for line in record.document.lines),
        links=tuple(_real_links(record, frozenset(supersedes))),
        supersedes=supersedes,
        knows=tuple(facts_in(record, KNOWS)) if is_person else (),
        doesnt_know=tuple(facts_in(record, DOESNT_KNOW)) if is_person else (),
        sessions=tuple(sessions_in(record.document, record.path)) if record.kind.is_a("log") else (),
        restrictions=tuple(restrictions_of(record, directives)) if has_audience else (),
        believes=(*facts(BELIEVES), *(fact for fact in facts(BELIEVED) if fact.truth)) if is_person else (),
        traits=() if is_output else tuple(traits_in(record)),
        scenes=scenes_of(record) if is_output else (),
    )


def pack_outline(outline: Outline) -> bytes:
    """Serialize an outline for the cache."""
    plain, lists = outline[: -len(_ROW_TYPES)], outline[-len(_ROW_TYPES) :]
    return marshal.dumps((plain, [plain_tuples(cast(Any, rows)) for rows in lists]))


def unpack_outline(data: bytes) -> Outline:
    """Reverse `pack_outline`."""
    plain, lists = marshal.loads(data)
    typed = [rows and tuple(map(make, rows)) for make, rows in zip(_ROW_MAKERS, lists, strict=True)]
    return Outline._make((*plain, *typed))


def named_path(link: Link) -> str:
    """Return the path in a Markdown link, percent-decoded, and without what follows `#` or `?`."""
    return unquote(re.split("[#?]", link.target)[0], errors="surrogateescape")


def field_items(record: Record, key: str) -> tuple[str, ...]:
    """Return the items of a field that is a list, or names separated by commas."""
    mention = record.mention(key)
    if mention is None:
        return ()
    value = mention.value
    groups = value.values() if isinstance(value, dict) else [value]
    words = [
        word
        for group in groups
        for word in (_SEPARATOR.split(group) if isinstance(group, str) else flattened(group))
    ]
    return tuple(filter(None, (word.strip().strip("[] ") for word in words)))


def _real_links(record: Record, others: frozenset[Link]) -> Iterator[Link]:
    """Yield the links except `others`, and except lookalikes such as `[[ -f x ]]` and `[[1]](url)`."""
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
    """Yield the links in a record's `Supersedes` field or section, or else the bare names there."""
    document = record.document
    mentions = record.fields.get("supersedes", [])
    lines = {line.line for line in document.prose if _SUPERSEDES.match(line.text)}
    for section in record.sections:
        if section.key == "supersedes":
            lines.update(section.body, [section.line])
    for mention in mentions:  # a line that ends in a comma continues on the next
        line = mention.line
        while line >= document.body_line and document.lines[line - 1].rstrip().endswith(","):
            line = min(line + 1, len(document.lines))
            if line in lines:
                break
            lines.add(line)
    linked = [link for link in document.links if link.line in lines]
    yield from linked
    listed = [] if linked or not mentions else [(item.text, item.line) for item in record.items("supersedes")]
    for text, line in listed if mentions and mentions[-1].line >= document.body_line else ():
        yield from _bare_names(text, line)
    for mention in mentions:
        if mention.line < document.body_line:
            for text in flattened(mention.value):
                found = [Link(link.target, mention.line, link.wiki) for link in parse_body(text).links]
                yield from found or _bare_names(text, mention.line)
        elif not (linked or listed):
            yield from _bare_names(str(mention.value), mention.line)


def _bare_names(text: str, line: int) -> list[Link]:
    names = map(str.strip, _SEPARATOR.split(text))
    return [Link(name.rstrip("."), line, True) for name in names if not is_placeholder(name)]
