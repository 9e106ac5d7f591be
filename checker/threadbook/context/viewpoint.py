"""Only what one person knows. Nothing is given unless it is theirs, or marked as known to them."""

import re
from collections.abc import Iterator
from functools import partial

from threadbook.book.facts import DOESNT_KNOW, KNOWS, Fact, facts_in
from threadbook.book.links import Links
from threadbook.book.records import Record
from threadbook.context.pieces import Piece, parts_of
from threadbook.errors import ThreadbookError
from threadbook.ledger.order import Order
from threadbook.ledger.people import FactSet, People
from threadbook.ledger.until import Until
from threadbook.markdown.document import Link
from threadbook.markdown.names import holds_phrase, key_of

_EVERYONE = ("everyone", "everybody", "all", "public")
_LINK = re.compile(
    r"!?\[\[(?P<name>[^\]|]+)(?:\|(?P<shown>[^\]]*))?\]\]"
    r"|!?\[(?P<label>(?:[^\[\]\\]|\\.|\[[^\]]*\])*)\](?:\((?P<to><[^>]*>|(?:[^\s()]|\([^()]*\))*)[^)]*\)|\[[^\]]*\])"
)
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|%%.*?%%|^ {0,3}\[[^\]]+\]:[^\n]*$", re.DOTALL | re.MULTILINE)
_BLOCK = re.compile(r"\n(?=\n|\s*(?:[-*+|#]|\d+[.)]))")


class Viewpoint:
    def __init__(self, links: Links, order: Order, person: str, until: Until | None) -> None:
        self.links = links
        self.book = links.book
        self.order = order
        self.person = person
        self.until = until
        record = self.book.readable(person)
        if record is None:
            raise ThreadbookError(f"{person} cannot be read", "`threadbook check` says why.")
        self.record = record
        outline = self.book.outline(person)
        unknown = FactSet(outline.doesnt_know)
        self.known = [it for it in outline.knows if not unknown.find(it) and self._in_time(it)]
        withheld = (*outline.doesnt_know, *(it for it in outline.knows if it not in self.known))
        self.withheld = {key_of(fact.text) for fact in withheld} - {""}
        self.allowed = self._marked()

    def pieces(self, first: dict[str, str]) -> list[Piece]:
        """`first` names records to put before the others, if they are allowed at all."""
        name = self.links.title(self.person)
        entries = [path for path in self.allowed if self.book.kinds[path].is_a("entry")]
        others = sorted(
            self.allowed.difference(entries), key=lambda it: (not self.book.kinds[it].is_a("state"), it)
        )
        paths = sorted((*others, *self.order.by_time(entries)[::-1]), key=lambda path: path not in first)
        marked = [
            Piece(it, self.links.title(it), f"known to {name}", partial(self._text, it)) for it in paths
        ]
        return [Piece(self.person, name, "their own record", self._own), *marked]

    def _in_time(self, fact: Fact) -> bool:
        return self.until is None or self.until.had_learnt(self.person, fact)

    def _marked(self) -> set[str]:
        people, found = People(self.book), set()
        for path, kind in self.book.kinds.items():
            names = self.book.outline(path).known_to
            if not any(key_of(name) in _EVERYONE or people.named(name) == [self.person] for name in names):
                continue
            if kind.is_a("person") or kind.is_a("log") or self.order.chains.is_superseded(path):
                continue
            # A mutable record tells how things stand now, which is after any entry.
            if (
                self.until
                and kind.category != "static"
                and not (kind.is_a("entry") and self.until.holds(path))
            ):
                continue
            if not (self._gives_away(self.links.title(path)) or self._gives_away(path)):
                found.add(path)
        return found

    def _own(self) -> list[str]:
        """Their facts, and the sections of their kind's skeleton. Any other may be the author's notes."""
        record = self.record
        facts = [
            f"- {fact.text}{f' (from {fact.teller})' if fact.teller else ''}"
            for fact in self.known
            if not self._names_withheld(fact)
        ]
        parts = [f"# {self.links.title(self.person)}", *self._sections(record, {"role"})]
        parts.append("\n".join(("## Knows", "", *(facts or ["(nothing)"]))))
        skeleton = re.findall(r"(?m)^##+ +(.+)", record.kind.settings.get("skeleton") or "")
        theirs = {record.kind.key(name) for name in skeleton} - {
            "role",
            KNOWS,
            DOESNT_KNOW,
            "last_interaction",
        }
        return ["\n\n".join(parts), *self._sections(record, theirs)]

    def _names_withheld(self, fact: Fact) -> bool:
        """A link in a fact shows its target's title."""
        links = [it for it in self.record.document.links if it.line == fact.line]
        return bool(links) and self._gives_away(fact.text)

    def _sections(self, record: Record, keys: set[str]) -> Iterator[str]:
        headings = [heading.line for heading in record.document.headings]
        for section in record.sections:
            if section.key in keys:
                later = [it for it in facts_in(record, section.key) if it.source and not self._in_time(it)]
                skip = {line for fact in later for line in range(fact.line, fact.last_line + 1)}
                stop = min((line for line in headings if line in section.body), default=section.body.stop)
                text = self._cleared(
                    record.path, "\n\n".join(parts_of(record, range(section.line, stop), skip))
                )
                if "\n" in text or section.lead:
                    yield text

    def _text(self, path: str) -> list[str]:
        record = self.book.record(path)
        body = range(record.document.body_line, len(record.document.lines) + 1)
        return [self._cleared(path, part) for part in parts_of(record, body)]

    def _cleared(self, path: str, text: str) -> str:
        """Less what is hidden, other records' titles, and each paragraph that states a withheld fact."""

        def shown(match: re.Match[str]) -> str:
            link = Link(match["name"] or (match["to"] or "?").strip("<>"), 0, bool(match["name"]))
            target = self.links.resolve(path, link)
            kind = self.book.kinds.get(target or "")
            is_open = (
                target in self.allowed
                or "://" in link.target
                or (kind and (kind.is_a("person") or kind.is_a("place")))
            )
            return (match["shown"] or match["name"] or match["label"]) if is_open else "(withheld)"

        blocks = _BLOCK.split(_HIDDEN.sub("", text))
        plain = (
            _LINK.sub(shown, block) for block in blocks if not self._gives_away(_LINK.sub(_label, block))
        )
        return re.sub(r"\n{3,}", "\n\n", "\n".join(plain)).strip()

    def _gives_away(self, text: str) -> bool:
        words = key_of(text)
        return any(holds_phrase(words, fact) for fact in self.withheld)


def _label(link: re.Match[str]) -> str:
    return link["shown"] or link["name"] or link["label"] or ""
