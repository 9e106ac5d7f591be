"""Only what one person knows. Nothing is given unless it is theirs, or marked as known to them."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

from threadbook.book.blocks import Blocks, unquoted
from threadbook.book.contents import Book
from threadbook.book.decorations import undecorated
from threadbook.book.fact_lists import Listed, facts_in, listed_in, shown_words
from threadbook.book.facts import (
    BELIEVES,
    DOESNT_KNOW,
    KNOWS,
    Fact,
    is_placeholder,
    read_fact,
    without_provenance,
)
from threadbook.book.links import Links, stem
from threadbook.book.marks import KNOWN_TO, UNKNOWN_TO, head_lines, marks_of, recorded_edits, standing
from threadbook.book.records import Record, Section, read_record
from threadbook.book.restrictions import AUTHOR_ONLY, LABEL, SECRET, Restriction, restrictions_of
from threadbook.context.asides import belief_alone, heads_beliefs, is_verdict, without_asides
from threadbook.context.clearing import Clearing, Withheld, without_blocks
from threadbook.context.past import Past
from threadbook.context.pieces import Piece, constitution_lines, parts_of
from threadbook.errors import ThreadbookError
from threadbook.ledger.audience import admission, audience_of, in_effect
from threadbook.ledger.order import Order
from threadbook.ledger.people import FactSet, People
from threadbook.ledger.until import Until, Version
from threadbook.markdown.comments import without_comments
from threadbook.markdown.document import parse_body
from threadbook.markdown.names import key_of

_DENIAL = re.compile(r"(?:^|_)(?:(?:doesnt|dont|not|not_yet|never)_know|unaware|unknown|hidden_from)")
_EDIT_NOTE = re.compile(r"(?:Under “.*|At the top), (?:lines? \d|this was put in)")
_QUOTED_EDIT = re.compile(r"Line \d+ was changed to:|This was put in before line \d+:")
_WRAPPED = 60  # characters in a line that an editor may have broken
_COMMENT_SIGN = re.compile("<!--|-->|%%")


class Viewpoint:
    def __init__(self, links: Links, order: Order, person: str, until: Until | None) -> None:
        self.links = links
        self.book = links.book
        self.people = People(self.book)
        self.order = order
        self.person = person
        self.until = until
        self.past = Past(until) if until and until.earlier is not self.book else None
        record = _visible(self.book, person)
        if record is None:
            raise ThreadbookError(f"{person} cannot be read", "`threadbook check` says why.")
        self.record = record
        self.known = list(self._known())

        # By today's path, the version of each record that is shown. Links resolve in the book `shown`.
        self.versions = self._versions()
        self.shown = self.past.gathered(self.versions) if self.past else self.book
        self.withheld = Withheld(self.people, self._unknown())
        self.allowed = {
            path: version.path
            for path, version in self.versions.items()
            if self._is_given(path, version.path)
        }
        self.today = Clearing(links, self.withheld, self.allowed)
        self.clearing = (
            Clearing(Links(self.shown), self.withheld, self.allowed.values()) if self.past else self.today
        )

    def pieces(self, first: dict[str, str]) -> list[Piece]:
        """`first` names records to put before the others, if they are allowed at all."""
        name, allowed, kinds = self._name, self.allowed, self.book.kinds
        entries = [path for path in allowed if kinds[path].is_a("entry")]
        others = sorted(
            allowed.keys() - entries, key=lambda path: (not kinds[path].is_a("state"), allowed[path])
        )
        paths = sorted((*others, *self.order.by_time(entries)[::-1]), key=lambda path: path not in first)
        marked = [
            Piece(
                allowed[path],
                self._title(self.shown, allowed[path]),
                f"known to {name}",
                partial(self._text, path),
            )
            for path in paths
        ]
        own = self._own_version.path
        return [
            Piece("(withheld)" if self.withheld.are_in(own) else own, name, "their own record", self._own),
            *marked,
        ]

    def constitution(self, rules: Record) -> str:
        """Less the author's notes. A rule that gives a fact away can neither be cut nor be shown."""
        today = self._rules(self.book, rules.path, set())
        text = today
        if self.past and (version := self.versions.get(rules.path)):
            text = self._rules(self.shown, version.path, self._hidden_today(rules.path))
        if not self.withheld.are_in(text):
            return text
        if self.withheld.are_in(today):
            message = f"the constitution in {rules.path} states a fact that {self._name} does not know"
            raise ThreadbookError(message, "Word the rule so that it does not give the fact away.")
        return "\n".join(without_blocks(text, self.withheld.are_in))  # the rule has been reworded since

    def _rules(self, book: Book, path: str, hidden: set[str]) -> str:
        record = _visible(book, path)
        if record is None:
            return ""
        lines = constitution_lines(record) - self._barred(book, record, hidden)
        return re.sub(
            r"\n{3,}", "\n\n", "\n".join(record.document.lines[number - 1] for number in sorted(lines))
        )

    # What they know, and what they do not.

    def _known(self) -> Iterator[Listed]:
        unknown = FactSet(self.book.outline(self.person).doesnt_know)
        # `(known to Tomas)` after a fact that they know keeps nothing from them.
        barring = [
            restriction
            for restriction in self._restrictions(self.book, self.person)
            if restriction.key in (AUTHOR_ONLY, SECRET)
            or (
                restriction.key == UNKNOWN_TO
                and self.person in self.people.mentioned(key_of(" ".join(restriction.words)))
            )
        ]
        for listed in listed_in(self.record, KNOWS):
            fact = listed.fact
            if not (
                unknown.find(fact)
                or any(restriction.start <= fact.line < restriction.stop for restriction in barring)
                or _DENIAL.search(key_of(_captions(self.record, fact)))
            ) and self._in_time(self.record, listed):
                yield listed

    def _unknown(self) -> Iterator[Fact]:
        """The facts to withhold, in every wording that the book has or had for them."""
        known = FactSet(listed.fact for listed in self.known)
        denied = list(self.book.outline(self.person).doesnt_know)
        doubtful = [
            *facts_in(self.record, KNOWS),
            *facts_in(self.record, DOESNT_KNOW),
            *_said_not_to_know(self.book.record(self.person), self.book),
        ]
        if self.past:
            doubtful += self._own_version.book.outline(self._own_version.path).doesnt_know
        known_then = FactSet(self._as_then(listed.fact) for listed in self.known)
        denied += (fact for fact in doubtful if not (known.find(fact) or known_then.find(fact)))
        joined = FactSet(denied)  # a block id joins other wordings
        for fact in (*denied, *(fact for _, fact, _ in self.people.facts() if joined.find(fact))):
            yield self._as_then(fact)

    def _as_then(self, fact: Fact) -> Fact:
        """With one more reading: under the names of that time."""
        renamed = self.past.renamed(fact.text) if self.past else fact.text
        return (
            fact if renamed == fact.text else fact._replace(readings=(*fact.readings, read_fact(renamed).key))
        )

    def _in_time(self, record: Record, listed: Listed) -> bool:
        if self.until is None:
            return True
        fact, source = self._as_then(listed.fact), listed.markdown
        own = {link.target for link in parse_body(without_provenance(source, fact)).links}
        links = (link for link in parse_body(source).links if link.target not in own)
        cited = list(filter(None, (self.links.resolve(record.path, link) for link in links)))
        return self.until.had_learnt(self.person, fact, cited, _captions(record, fact))

    def _is_hidden(self, text: str) -> bool:
        """Whether it states a withheld fact, or names a later chapter."""
        return self.withheld.are_in(text) or bool(self.until and not self.until.allows(text))

    # Which records they are given.

    def _admits(self, words: Sequence[str]) -> bool:
        place = admission(self.people, self.person, words)
        if place is None or self.until is None or not place.source:
            return place is not None
        return self.until.had_learnt(self.person, place)

    def _is_open(self, book: Book, path: str) -> bool:
        """Whether its `Known to:` admits them, and nothing else keeps the whole record from them."""
        record = _visible(book, path)
        return (
            record is not None
            and self._admits(standing(record, marks_of(record), KNOWN_TO))
            and all(self._admits(audience_of(one)) for one in self._restrictions(book, path) if not one.stop)
        )

    def _is_placed(self, path: str) -> bool:
        """Whether its `Known to:` says since when, so that it does not matter when that was written."""
        place = admission(self.people, self.person, self.book.outline(path).known_to)
        return bool(place and place.source)

    @cached_property
    def _open_today(self) -> set[str]:
        found, until = set(), self.until
        for path, kind in self.book.kinds.items():
            if kind.is_a("person") or kind.is_a("log") or not self.book.outline(path).known_to:
                continue
            # A mutable record tells how things stand now, which is after any entry.
            if until and kind.category != "static" and not (kind.is_a("entry") and until.holds(path)):
                continue
            if self.order.chains.in_force(path) and self._is_open(self.book, path):
                found.add(path)
        return found

    def _versions(self) -> dict[str, Version]:
        if self.past is None:
            return {path: Version(self.book, path) for path in self._open_today}
        found = {
            path: self.past.of_record(path, is_placed=self._is_placed(path)) for path in self._open_today
        }
        for path in (*self.book.paths_of("rules"), self.person):
            found[path] = self.past.until.version_of(path)
        return {
            path: version
            for path, version in found.items()
            if version and version.book.readable(version.path)
        }

    def _is_given(self, path: str, then: str) -> bool:
        """It must be open to them today, and have been so then."""
        if path not in self._open_today:
            return False
        if self.past and not (self._is_placed(path) or self._is_open(self.shown, then)):
            return False
        return not (self.withheld.are_in(self._title(self.shown, then)) or self.withheld.are_in(then))

    # Which lines of a record they are given.

    def _restrictions(self, book: Book, path: str) -> list[Restriction]:
        listed = book.outline(path).restrictions
        if not listed and (record := book.readable(path)):
            listed = tuple(restrictions_of(record, marks_of(record)))
        found = in_effect(self.people, listed)
        kind = book.config.kind_of(path)
        if not (kind and kind.is_a("person")):
            return found
        # `#secret` and `a spy, known only to Tomas` tell of a secret that is their own.
        lines = book.record(path).document.lines
        return [
            one
            for one in found
            if (one.key != SECRET or "[!" in lines[one.line - 1] or lines[one.line - 1].startswith("#"))
            and (one.key != KNOWN_TO or one.form == LABEL or one.own_lines)
        ]

    def _barred(self, book: Book, record: Record, hidden: set[str]) -> set[int]:
        """The labels themselves, the footnotes, and all that is kept from them.

        `hidden` are the keys of lines that the author has hidden since this version was written.
        """
        document = record.document
        labels = {number for lines in Blocks(document).footnotes for number in lines}
        barred = (
            {n for n, line in enumerate(document.lines, 1) if key_of(line) in hidden} if hidden else set()
        )
        for restriction in self._restrictions(book, record.path):
            labels.update(range(restriction.line, restriction.line + restriction.own_lines))
            if not self._admits(audience_of(restriction)):
                barred.update(range(restriction.start, restriction.stop))
        for item in document.items:
            if item.line in barred:
                barred.update(range(item.line, item.last_line + 1))
        for section in reversed(record.sections):
            texts = {number for number in section.body if document.lines[number - 1].strip()} - labels
            if section.line in barred or (texts and texts <= barred):
                barred.update(range(section.line, section.body.stop))
        return barred | labels

    def _hidden_today(self, path: str) -> set[str]:
        """The keys of the lines that today's version restricts or has in a comment, and shows nowhere."""
        record = _visible(self.book, path)
        if record is None or self.past is None:
            return set()
        barred = self._barred(self.book, record, set())
        shown = {key_of(line) for number, line in enumerate(record.document.lines, 1) if number not in barred}
        return set(map(key_of, self.book.record(path).document.lines)) - shown - {""}

    def _giving_away(self, record: Record) -> set[int]:
        """All that stands under a heading or an item which states a withheld fact."""
        sections = (
            range(one.line, one.body.stop) for one in record.sections if self.withheld.are_in(one.heading)
        )
        parents = (item for item in record.document.items if item.last_line > item.line)
        items = (range(item.line, item.last_line + 1) for item in parents if self.withheld.are_in(item.text))
        return {number for lines in (*sections, *items) for number in lines}

    def _text(self, path: str) -> list[str]:
        record = _visible(self.shown, self.allowed[path])
        assert record
        body = range(record.document.body_line, len(record.document.lines) + 1)
        skip = self._barred(self.shown, record, self._hidden_today(path))
        skip |= head_lines(record) | self._giving_away(record) | _corrections(record)
        skip.update(field.line for field in record.fields.get("supersedes", ()))
        is_hidden = self.withheld.are_in if record.kind.is_a("entry") else self._is_hidden
        parts = parts_of(record, body, skip)
        for restriction in self._restrictions(self.shown, record.path):
            if restriction.source and restriction.words and restriction.form == LABEL:
                label = re.compile(rf"[ \t]*[(\[]?{re.escape(restriction.source)}[)\]]?")
                parts = [label.sub("", part) for part in parts]
        return [self.clearing.cleared(record.path, part, is_hidden) for part in parts]

    def _title(self, book: Book, path: str) -> str:
        return undecorated(without_comments(book.outline(path).title)) or stem(path)

    # Their own record.

    @cached_property
    def _own_version(self) -> Version:
        version = self.versions.get(self.person) if self.past else None
        return Version(self.shown, version.path) if version else Version(self.book, self.person)

    @cached_property
    def _name(self) -> str:
        names = (self._title(*self._own_version), stem(self._own_version.path))
        return next((name for name in names if not self.withheld.are_in(name)), "You")

    @cached_property
    def _record_then(self) -> Record | None:
        return _visible(*self._own_version) if self._own_version.book is not self.book else None

    def _own(self) -> list[str]:
        """Their facts, and the sections of their kind's skeleton. Any other may be the author's notes."""
        kind, then = self.record.kind, self._record_then
        earlier = {listed.fact: listed for listed in listed_in(then, KNOWS)} if then else {}
        wordings, facts = FactSet(earlier), []
        for listed in self.known:
            if then and (old := wordings.find(self._as_then(listed.fact))):
                facts.append(self._worded(self.clearing, then.path, earlier[old]))
            else:
                facts.append(self._renamed(self._worded(self.today, self.person, listed)))
        knows = "\n".join(("## Knows", "", *([f"- {fact}" for fact in facts if fact] or ["(nothing)"])))
        skeleton = re.findall(r"(?m)^##+ +(.+)", kind.settings.get("skeleton") or "")
        theirs = set(map(kind.key, skeleton)) - {"role", KNOWS, DOESNT_KNOW, "last_interaction"}
        return ["\n\n".join((f"# {self._name}", *self._sections({"role"}), knows)), *self._sections(theirs)]

    def _renamed(self, text: str) -> str:
        return self.past.renamed(text) if self.past else text

    def _worded(self, clearing: Clearing, path: str, listed: Listed) -> str:
        fact, has_links = listed.fact, bool(parse_body(listed.markdown).links)
        text = fact.text
        if has_links:
            text = undecorated(clearing.untitled(path, without_provenance(listed.markdown, fact)))
        teller = self.people.named(fact.teller) if fact.teller else []
        is_plain = teller or not (has_links or self.withheld.are_in(fact.teller))
        text = without_asides(text, is_known=True, is_hidden=self.withheld.are_in)
        return text + (f" (from {fact.teller})" if fact.teller and is_plain else "")

    def _sections(self, keys: set[str]) -> Iterator[str]:
        """Each as it was then, with the lines that were added since and cite an earlier entry."""
        then = self._record_then
        sections = [section for record in filter(None, (self.record, then)) for section in record.sections]
        for key in dict.fromkeys(section.key for section in sections if section.key in keys):
            texts: list[str] = []
            if then:
                skip = self._barred(self.shown, then, self._hidden_today(self.person)) | self._later(
                    then, key
                )
                texts += self._section(self.clearing, then, key, skip)
            skip = self._barred(self.book, self.record, set()) | self._later(self.record, key)
            texts += map(self._renamed, self._section(self.today, self.record, key, skip))
            if text := "\n".join(filter(None, texts)):
                heading = next(section.heading for section in sections if section.key == key)
                is_plain = self.record.kind.key(heading) == key and not is_verdict(heading)
                yield f"## {heading if is_plain else key.replace('_', ' ').title()}\n\n{text}"

    def _later(self, record: Record, key: str) -> set[int]:
        """The lines of a section to leave out: what a person wants and believes changes with the story."""
        if self.until is None:
            return set()
        then, is_today = self._record_then, record is self.record
        is_written_since = is_today and bool(then or (self.past and self.until.saved))
        later = set(range(len(record.document.lines) + 1)) if is_written_since else set()
        had = FactSet(facts_in(then, key) if then and is_today else ())
        today = {listed.fact: listed for listed in listed_in(self.record, key)}
        twins = FactSet(today)
        for listed in listed_in(record, key):
            fact = listed.fact
            own = range(fact.line, fact.last_line + 1)
            twin = None if is_today else twins.find(fact)
            # Today's bracket may have corrected the one that it had.
            placed = (self.record, today[twin]) if twin and twin.source else (record, listed)
            if had.find(self._as_then(fact)) or not self.until.allows(
                f"{_captions(record, fact)} {fact.text}"
            ):
                later.update(own)
            elif placed[1].fact.source and self._in_time(*placed):
                later.difference_update(own)
            elif placed[1].fact.source:
                later.update(own)
        return later

    def _section(self, clearing: Clearing, record: Record, key: str, skip: set[int]) -> Iterator[str]:
        """The text under each heading of this key, down to the first subheading."""
        document = record.document
        for section in (section for section in record.sections if section.key == key):
            stop = min((one.line for one in record.headings(section)), default=section.body.stop)
            lines = [number for number in range(section.body.start, stop) if number not in skip]
            if key == BELIEVES:
                texts = [f"- {belief}" for belief in self._beliefs(clearing, record, section, lines, skip)]
            else:
                notes = {number for callout in Blocks(document).callouts for number in callout.lines}
                texts = [section.lead] if section.line not in skip else []
                texts += (document.lines[number - 1] for number in lines if number not in notes)
            text = clearing.cleared(record.path, "\n".join(texts), lambda _: False)
            if key != BELIEVES:
                text = _without_asides(text)
            yield re.sub(r"\n{3,}", "\n\n", "\n".join(without_blocks(text, self.withheld.are_in))).strip()

    def _beliefs(
        self, clearing: Clearing, record: Record, section: Section, lines: list[int], skip: set[int]
    ) -> Iterator[str]:
        """Only the beliefs themselves. An item under one, or a quote beside them, is the author's."""
        document, blocks = record.document, Blocks(record.document)
        wanted = set(lines) | ({section.line} - skip)
        for item in document.items:
            if not heads_beliefs(item.text):
                wanted.difference_update(range(item.line + 1, item.last_line + 1))
        listed = [one for one in listed_in(record, BELIEVES) if one.fact.line in wanted]
        quoted = {number for quote in blocks.quotes for number in quote}
        wrapped: set[int] = set()
        for one in [one for one in listed if one.fact.line not in quoted] or listed:
            if one.fact.line not in wrapped:
                markdown, own = _belief_at(record, one)
                wrapped.update(own)
                belief = belief_alone(clearing.untitled(record.path, markdown))
                teller = one.fact.teller if self.people.named(one.fact.teller) else ""
                if not is_placeholder(belief):
                    yield belief + (f" (from {teller})" if teller else "")


def _belief_at(record: Record, listed: Listed) -> tuple[str, range]:
    """Its Markdown and its lines. A line under it belongs to it only if the sentence was wrapped there."""
    lines, first = record.document.lines, listed.fact.line
    is_item = any(item.line == first for item in record.document.items)
    markdown, number = listed.markdown, first + 1
    while number <= (listed.fact.last_line if is_item else len(lines)):
        above, line = lines[number - 2], lines[number - 1]
        words = unquoted(line)
        is_wrapped = words[:1].islower() or (
            len(above) > _WRAPPED and above[-1].isalnum() and words[:1].isalpha()
        )
        if not is_wrapped or line.count(">") > above.count(">"):
            rest = (unquoted(below) for below in lines[number - 1 : listed.fact.last_line])
            aside = next(filter(None, rest), "")
            markdown = markdown.partition(f" {aside}")[0] if aside else markdown
            break
        markdown += "" if is_item else f" {words}"
        number += 1
    return without_provenance(markdown, listed.fact), range(first, number)


def _without_asides(text: str) -> str:
    """Of a section such as Role. An aside may run over the end of a line."""
    kept = []
    for block in without_blocks(text, lambda _: False):
        words = block.lstrip()
        cleared = without_asides(undecorated(words))
        if not words or key_of(cleared):
            kept.append(block.removesuffix(words) + cleared)
    return "\n".join(kept)


def _corrections(record: Record) -> set[int]:
    """What `check --fix` wrote in an addendum. It may quote a section that is kept from them."""
    if record.kind.category != "append-only":
        return set()
    lines, found = record.document.lines, recorded_edits(record)
    has_hidden_parts = any(one.stop for one in restrictions_of(record, marks_of(record)))
    for section in record.sections:
        for number in section.body if key_of(section.heading).startswith("addendum") else ():
            if _EDIT_NOTE.match(lines[number - 1]):
                found.add(number)  # it names the section
            elif has_hidden_parts and _QUOTED_EDIT.match(lines[number - 1]):
                found.update(range(number, section.body.stop))
    return found


def _captions(record: Record, fact: Fact) -> str:
    """The subheadings, the line and the items that it stands under."""
    document = record.document
    sections = [section for section in record.sections if fact.line in section.body]
    start = max((section.line for section in sections), default=fact.line)
    lines = [line.text for line in document.prose if start < line.line < fact.line and not line.listed]
    is_item = any(item.line == fact.line for item in document.items)
    parents = (item.text for item in document.items if item.line < fact.line <= item.last_line)
    above = (line for line in reversed(document.lines[start : fact.line - 1]))
    is_quoted = document.lines[fact.line - 1].lstrip().startswith(">")
    title = next((line for line in above if "[!" in line), "") if is_quoted else ""
    return " ".join(
        (*(section.heading for section in sections), *(lines[-1:] if is_item else ()), *parents, title)
    )


def _said_not_to_know(record: Record, book: Book) -> Iterator[Fact]:
    """Also what is no fact for the rules: lines beside the list under Doesn't Know, and those in comments."""
    revealed = _reread(book, record, _COMMENT_SIGN.sub("", _body(record)))
    for version in (record, revealed):
        yield from facts_in(version, DOESNT_KNOW)
    for section in (section for section in revealed.sections if section.key == DOESNT_KNOW):
        listed = {
            number for item in revealed.items(DOESNT_KNOW) for number in range(item.line, item.last_line + 1)
        }
        for number in set(section.body) - listed:
            fact = read_fact(shown_words(revealed.document.lines[number - 1].lstrip("> #")))
            if len(fact.text.split()) > 2 and not (fact.text.endswith(":") or is_placeholder(fact.text)):
                yield fact


def _visible(book: Book, path: str) -> Record | None:
    """The record without its comments, which may span items and headings. Every line keeps its number."""
    record = book.readable(path)
    if record is None or not _COMMENT_SIGN.search(book.text(path)):
        return record
    return _reread(book, record, without_comments(_body(record), keep_lines=True))


def _body(record: Record) -> str:
    return "\n".join(record.document.lines[record.document.body_line - 1 :])


def _reread(book: Book, record: Record, body: str) -> Record:
    """The record with another body."""
    head = "".join(f"{line}\n" for line in record.document.lines[: record.document.body_line - 1])
    document = parse_body(head + body, len(head))
    document.front = record.document.front
    return read_record(record.path, record.kind, document, book.schema(record.kind).vocabulary)
