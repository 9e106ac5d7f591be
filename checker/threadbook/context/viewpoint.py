"""Only what one person knows. Nothing is given unless it is theirs, or marked as known to them."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

from threadbook.book.contents import Book
from threadbook.book.facts import DOESNT_KNOW, KNOWS, Fact, facts_in, without_provenance
from threadbook.book.links import Links, stem
from threadbook.book.marks import KNOWN_TO, UNKNOWN_TO, head_lines, marks_of, standing
from threadbook.book.records import Record, read_record
from threadbook.context.audience import admission
from threadbook.context.clearing import Clearing, label_of, uncommented
from threadbook.context.pieces import Piece, parts_of
from threadbook.errors import ThreadbookError
from threadbook.ledger.order import Order
from threadbook.ledger.people import FactSet, People
from threadbook.ledger.until import Until
from threadbook.markdown.document import parse, parse_body
from threadbook.markdown.names import key_of

_DENIAL = re.compile(r"(?:^|_)(?:(?:doesnt|dont|not|not_yet|never)_know|unaware|unknown|hidden_from)")


class Viewpoint:
    def __init__(self, links: Links, order: Order, person: str, until: Until | None) -> None:
        self.links = links
        self.book = links.book
        self.people = People(self.book)
        self.order = order
        self.person = person
        self.until = until
        record = _visible(self.book, person)
        if record is None:
            raise ThreadbookError(f"{person} cannot be read", "`threadbook check` says why.")
        self.record = record
        denied = self.book.outline(person).doesnt_know
        unknown, listed = FactSet(denied), facts_in(record, KNOWS)
        self.known = [
            fact
            for fact in listed
            if not unknown.find(fact)
            and not _DENIAL.search(key_of(self._captions(fact)))
            and self._in_time(fact)
        ]
        known = FactSet(self.known)
        withheld = FactSet((*denied, *(fact for fact in listed if not known.find(fact))))
        everyones = (fact for _, fact, _ in self.people.facts())  # a block id joins other wordings
        self.clearing = Clearing(links, [it.text for it in (*listed, *everyones) if withheld.find(it)])
        self.clearing.allowed = self._marked()

    def pieces(self, first: dict[str, str]) -> list[Piece]:
        """`first` names records to put before the others, if they are allowed at all."""
        name, allowed = self._name, self.clearing.allowed
        entries = [path for path in allowed if self.book.kinds[path].is_a("entry")]
        others = sorted(
            allowed.difference(entries), key=lambda it: (not self.book.kinds[it].is_a("state"), it)
        )
        paths = sorted((*others, *self.order.by_time(entries)[::-1]), key=lambda path: path not in first)
        marked = [Piece(it, self._title(it), f"known to {name}", partial(self._text, it)) for it in paths]
        own = "(withheld)" if self.clearing.gives_away(self.person) else self.person
        return [Piece(own, name, "their own record", self._own), *marked]

    def vet(self, path: str, constitution: str) -> None:
        """It can neither be cut nor be shown."""
        if self.clearing.gives_away(constitution):
            message = f"the constitution in {path} states a fact that {self._name} does not know"
            raise ThreadbookError(message, "Word the rule so that it does not give the fact away.")

    @cached_property
    def _name(self) -> str:
        names = (self._title(self.person), stem(self.person))
        return next((name for name in names if not self.clearing.gives_away(name)), "You")

    def _title(self, path: str) -> str:
        return uncommented(self.links.title(path)).strip()

    def _in_time(self, fact: Fact) -> bool:
        if self.until is None:
            return True
        source = self._source(fact)
        own = {link.target for link in parse_body(without_provenance(source, fact)).links}
        cited = (
            self.links.resolve(self.person, it) for it in parse_body(source).links if it.target not in own
        )
        return self.until.had_learnt(self.person, fact, list(filter(None, cited)), self._captions(fact))

    def _source(self, fact: Fact) -> str:
        """Its Markdown, without the items under it."""
        document = self.record.document
        inner = (item.line for item in document.items if fact.line < item.line <= fact.last_line)
        lines = document.lines[fact.line - 1 : min(inner, default=fact.last_line + 1) - 1]
        return re.sub(r"^(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?", "", " ".join(map(str.strip, lines)))

    def _captions(self, fact: Fact) -> str:
        """The subheadings, the line and the items that it stands under."""
        document = self.record.document
        sections = [it for it in self.record.sections if fact.line in it.body]
        start = max((it.line for it in sections), default=fact.line)
        lines = [it.text for it in document.prose if start < it.line < fact.line and not it.listed]
        is_item = any(it.line == fact.line for it in document.items)
        parents = (it.text for it in document.items if it.line < fact.line <= it.last_line)
        return " ".join((*(it.heading for it in sections), *(lines[-1:] if is_item else ()), *parents))

    def _admits(self, words: Sequence[str]) -> bool:
        place = admission(self.people, self.person, words)
        if place is None or self.until is None or not place.source:
            return place is not None
        return self.until.had_learnt(self.person, place)

    def _marked(self) -> set[str]:
        found, until = set(), self.until
        for path, kind in self.book.kinds.items():
            if kind.is_a("person") or kind.is_a("log") or not self.book.outline(path).known_to:
                continue
            # A mutable record tells how things stand now, which is after any entry.
            if until and kind.category != "static" and not (kind.is_a("entry") and until.holds(path)):
                continue
            record = _visible(self.book, path)
            if (
                record
                and self._admits(standing(record, marks_of(record), KNOWN_TO))
                and not self.order.chains.is_superseded(path)
                and not (self.clearing.gives_away(self._title(path)) or self.clearing.gives_away(path))
            ):
                found.add(path)
        return found

    def _own(self) -> list[str]:
        """Their facts, and the sections of their kind's skeleton. Any other may be the author's notes."""
        kind, facts = self.record.kind, [f"- {self._worded(fact)}" for fact in self.known]
        knows = "\n".join(("## Knows", "", *(facts or ["(nothing)"])))
        skeleton = re.findall(r"(?m)^##+ +(.+)", kind.settings.get("skeleton") or "")
        theirs = set(map(kind.key, skeleton)) - {"role", KNOWS, DOESNT_KNOW, "last_interaction"}
        return ["\n\n".join((f"# {self._name}", *self._sections({"role"}), knows)), *self._sections(theirs)]

    def _worded(self, fact: Fact) -> str:
        text = fact.text
        if parse_body(source := self._source(fact)).links:
            text = self.clearing.untitled(self.person, without_provenance(source, fact))
        teller = self.people.named(fact.teller) if fact.teller else []
        is_plain = teller or not (parse_body(source).links or self.clearing.gives_away(fact.teller))
        return text + (f" (from {fact.teller})" if fact.teller and is_plain else "")

    def _sections(self, keys: set[str]) -> Iterator[str]:
        record = self.record
        headings = [heading.line for heading in record.document.headings]
        for section in record.sections:
            if section.key in keys:
                stop = min((line for line in headings if line in section.body), default=section.body.stop)
                skip = self._barred(record) | self._added_later(section.key, section.body)
                parts = parts_of(record, range(section.line, stop), skip)
                text = self.clearing.cleared(record.path, "\n\n".join(parts))
                if "\n" in text or section.lead:
                    yield text

    def _added_later(self, key: str, lines: range) -> set[int]:
        """What a person wants and believes changes with the story too."""
        if self.until is None:
            return set()
        then, record, later = self.until.then, self.record, set[int]()
        if then:
            old = then.book.readable(path) if (path := self.until.was(self.person)) in then.paths else None
            had = {key_of(label_of(line)) for line in old.document.lines} if old else set()
            later = {n for n in lines if key_of(label_of(record.document.lines[n - 1])) not in {"", *had}}
        for fact in facts_in(record, key):
            own = range(fact.line, fact.last_line + 1)
            if fact.source and self._in_time(fact):
                later.difference_update(own)
            elif fact.source or not self.until.allows(fact.text):
                later.update(own)
        return later

    def _barred(self, record: Record) -> set[int]:
        """The marks themselves, and each section whose own mark leaves this person out."""
        lines: set[int] = set()
        for mark in marks_of(record):
            if mark.key in (KNOWN_TO, UNKNOWN_TO):
                words = mark.words if mark.key == KNOWN_TO else ("everyone", "except", *mark.words)
                lines.update(mark.section if mark.section and not self._admits(words) else mark.lines)
        return lines

    def _text(self, path: str) -> list[str]:
        record = _visible(self.book, path)
        assert record
        body = range(record.document.body_line, len(record.document.lines) + 1)
        skip = self._barred(record) | head_lines(record)
        skip.update(it.line for it in record.fields.get("supersedes", ()))
        return [self.clearing.cleared(path, part) for part in parts_of(record, body, skip)]


def _visible(book: Book, path: str) -> Record | None:
    """The record without its comments, which may span items and headings. Every line keeps its number."""
    record = book.readable(path)
    if record is None or not re.search("<!--|%%", book.text(path)):
        return record
    document = record.document
    head = "".join(f"{line}\n" for line in document.lines[: document.body_line - 1])
    body = uncommented("\n".join(document.lines[document.body_line - 1 :]))
    return read_record(path, record.kind, parse(head + body), book.schema(record.kind).vocabulary)
