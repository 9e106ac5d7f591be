"""The `tell` command: recording that people have learnt a fact or believe a lie, and from whom."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.splice import escape_markdown, one_line
from threadbook.base.wording import shell_join
from threadbook.book.facts import Fact, fact_key, is_placeholder, undecorated
from threadbook.book.links import Links
from threadbook.commands.write import beliefs
from threadbook.commands.write.edits import RecordEdit
from threadbook.commands.write.fact_lists import (
    add_fact,
    citation,
    for_provenance,
    refuse_if_misread,
    remove_fact,
)
from threadbook.commands.write.guard import book_with_files, refuse_unowned, validate_text, write_checked
from threadbook.commands.write.session import CurrentSession
from threadbook.commands.write.transaction import write_lock
from threadbook.git.workspace import Workspace
from threadbook.ledger.audience import partly_present, present_people
from threadbook.ledger.lookup import find_record, near_facts, same_belief, same_fact, typed_fact
from threadbook.ledger.order import Order
from threadbook.ledger.people import FactSet, People
from threadbook.ledger.story import Story
from threadbook.ledger.story_cutoff import find_entry


@dataclass(frozen=True)
class TellRequest:
    hearers: Sequence[str]
    fact: str
    date: str
    teller: str | None = None
    entry: str | None = None
    is_new: bool = False  # take the fact as typed, even if the book has a similar one
    agent: str | None = None
    is_lie: bool = False
    truth: str | None = None  # the fact that ends the belief in a lie
    move: bool = False


@dataclass
class Hearer:
    path: str
    person: str
    change: str  # moved (from Doesn't Know), added, changed or none


@dataclass
class TellResult:
    """What `tell` did. The fields are the keys of `--format json`, which start with the first hearer."""

    path: str
    person: str
    fact: str
    change: str
    session: str | None = None
    notes: list[str] = field(default_factory=list)
    hearers: list[Hearer] = field(default_factory=list)
    is_lie: bool = False


def tell(workspace: Workspace, request: TellRequest) -> TellResult:
    """Put a fact under each hearer's Knows, or a lie under their Believes, with its provenance."""
    if request.move and not request.entry:
        raise ThreadbookError("--move needs --in", "Name the entry or draft in which they learn it.")
    if request.truth is not None and not request.is_lie:
        raise ThreadbookError("--truth goes with --lie", "Add --lie if the fact is false.")
    with write_lock(workspace):
        return _Telling(workspace, request).run()


class _Telling:
    """One run of `tell`. All records are changed together, or none is."""

    def __init__(self, workspace: Workspace, request: TellRequest) -> None:
        self.workspace, self.request = workspace, request
        self.book = book = workspace.working_book()
        validate_text("the fact", request.fact, 2000)
        order = Order(
            Links(book), workspace.objects, workspace.repository.head if workspace.repository else None
        )
        self.story = Story(order)
        self.people = self.story.people
        self.notes: list[str] = []
        self.files: dict[str, bytes] = {}
        self.entry = find_entry(workspace, order, request.entry) if request.entry else None
        self.teller, self.teller_path = self._find_teller()
        self.hearers = self._find_hearers()
        self.book_fact = same_fact(self.people, request.fact)
        self.fact = (
            self.book_fact or same_belief(self.people, request.fact) or _new_fact(self.people, request)
        )

    def run(self) -> TellResult:
        request, book = self.request, self.book
        if request.is_lie:
            self._refuse_true_lie()
        change = self._tell_lie if request.is_lie else self._tell_fact
        hearers = [Hearer(path, self.people.name(path), change(path)) for path in self.hearers]
        first = hearers[0]
        result = TellResult(
            first.path, first.person, self.fact.text, first.change, None, self.notes, hearers, request.is_lie
        )
        if not self.files:
            return result
        if not request.is_lie:
            self._check_teller()
        refuse_unowned(book.config, request.agent, self.files)
        result.session = self.session.id
        self.session.remember()  # before the write, which may become a proposal that cites the session
        write_checked(self.workspace, book, self.files, ("size", "privacy"))
        return result

    @cached_property
    def session(self) -> CurrentSession:
        return CurrentSession(self.workspace, self.book, self.request.agent)

    def _source(self, teller: str) -> list[str]:
        """Return the parts of a new line's bracket, except the entry."""
        told_by = [f"from {escape_markdown(teller)}"] if teller else []
        return [*told_by, self.request.date, f"session {self.session.id}"]

    # Who tells, and who hears.

    def _find_teller(self) -> tuple[str, str | None]:
        """Return the teller's name as the provenance will give it, and their record if they have one."""
        typed, people = self.request.teller, self.people
        if typed is None:
            return "", None
        validate_text("--from", typed, 200)
        is_file = typed.lower().endswith(".md")
        found = [find_record(self.workspace, self.book, typed, "person")] if is_file else people.named(typed)
        if len(found) > 1:
            raise ThreadbookError(f"“{typed}” may mean {' or '.join(found)}", "Give the whole name.")
        if not found and (closest := people.closest_name(typed)):
            hint = f"Did you mean “{closest}”? `threadbook new` makes a record for someone new."
            raise ThreadbookError(f"the book has no person named “{typed}”", hint)
        name = people.name(found[0]) if found else typed
        if not found:
            self.notes += (
                [] if self.request.is_lie else [f"{name} has no record, so nothing checks that they knew it."]
            )
        elif people.named(name) != found:  # two people have this name, so cite the file
            name = found[0].rpartition("/")[2]
        return for_provenance(name), found[0] if found else None

    def _find_hearers(self) -> list[str]:
        paths: list[str] = []
        for typed in self.request.hearers:
            if self.people.named(typed) or not (typed.strip().lower() == "present" or "," in typed):
                paths.append(find_record(self.workspace, self.book, typed, "person"))
            elif "," in typed:
                names = filter(None, map(str.strip, typed.split(",")))
                paths += (find_record(self.workspace, self.book, name, "person") for name in names)
            else:
                paths += (path for path in self._present() if path != self.teller_path)
        if self.teller_path in paths:
            raise ThreadbookError("nobody tells themselves", "If they found it out alone, leave --from out.")
        if not paths:
            raise ThreadbookError(
                "there is nobody with a record to hear it", "Name the hearers, or add them to `Present:`."
            )
        return list(dict.fromkeys(paths))

    def _present(self) -> tuple[str, ...]:
        """Return who is under the entry's `Present:`. Of several scenes, those with the teller count."""
        if self.entry is None:
            raise ThreadbookError(
                "`present` needs --in", "Name the entry or draft that has the `Present:` line."
            )
        lists, doubtful = {}, set()
        for scene in self.book.outline(self.entry).scenes:
            paths, unclear = present_people(self.people, scene.present)
            for name in unclear:
                where = f"{self.entry}:{scene.present_line}: “{name}”"
                if several := self.people.named(name):
                    raise ThreadbookError(
                        f"{where} may mean {' or '.join(several)}",
                        "Write the whole name there, or name the hearers.",
                    )
                if closest := self.people.misspelt(name):
                    raise ThreadbookError(
                        f"{where} is nobody in the book",
                        f"Did you mean “{closest}”? Correct it there, or name the hearers.",
                    )
                if (note := f"{name} has no record, so nothing is recorded for them.") not in self.notes:
                    self.notes.append(note)
            if scene.present:
                lists[frozenset(paths)] = paths
                doubtful |= partly_present(self.people, scene.present)
        choices = [paths for paths in lists.values() if self.teller_path in paths] or list(lists.values())
        if not choices:
            raise ThreadbookError(
                f"{self.entry} has no `Present:` line", "Add one under its title, or name the hearers."
            )
        if len(choices) > 1:
            scenes = "".join(f"\n  {', '.join(map(self.people.name, paths))}" for paths in choices)
            raise ThreadbookError(
                f"the scenes of {self.entry} have different people in them:{scenes}", "Name the hearers."
            )
        self.notes += (
            f"{self.people.name(path)} may have missed it, as `Present:` says. If they heard it, name them."
            for path in choices[0]
            if path in doubtful and path != self.teller_path
        )
        return tuple(path for path in choices[0] if path not in doubtful)

    def _check_teller(self) -> None:
        """Raise unless the teller knows the fact. One that is new to the book is added to their Knows."""
        path, teller, fact = self.teller_path, self.teller, self.fact
        if path is None:
            return
        if known := self.people.knows(path, fact):
            point, end = self.story.point_of(path, known), self.story.end_of(self.entry or "")
            if point and point.is_after(end):
                self.notes.append(f"{teller} learns it only in {point.title}, which is later in the story.")
            return
        if FactSet(self.book.outline(path).believes, self.people).find(fact):
            hint = f"If it is false, add --lie. If it is true, record first that {teller} learnt it."
            raise ThreadbookError(f"{teller} only believes “{fact.text}”", hint)
        if self.book_fact:
            dashes = ["--"] if "-" in (teller[0], fact.text[0]) else []
            command = shell_join(["threadbook", "tell", *dashes, teller, fact.text])
            hint = f"Record first that {teller} learnt it, with --from if somebody told them: `{command}`"
            raise ThreadbookError(f"{teller} doesn't know “{fact.text}”, and so cannot tell it", hint)
        edit = RecordEdit(self.workspace, self.book, path)
        add_fact(edit, escape_markdown(fact.text), fact.block, self._source(""), self.entry, self.book)
        self._keep(edit, path)
        self.notes.append(f"The fact is new to the book, so {teller} is recorded as knowing it too.")

    # A true fact.

    def _tell_fact(self, path: str) -> str:
        """Put the fact under one hearer's Knows, end the beliefs that it refutes, and return what changed."""
        edit, fact, teller = RecordEdit(self.workspace, self.book, path), self.fact, self.teller
        known, replaced = self.people.knows(path, fact), self.people.doesnt_know(path, fact)
        change = "moved" if replaced else "added"
        if known and not replaced:
            if not self._should_move(path, known):
                return "none"
            replaced, change, teller, known = [known], "changed", teller or known.teller, None
        elif known and not known.source:  # it was copied by hand, and now gets its provenance
            replaced, known = [known, *replaced], None
        removed = [remove_fact(edit, line) for line in replaced]
        words, remark = removed[0] if removed else (escape_markdown(fact.text), "")
        if not known:
            add_fact(edit, words, fact.block, self._source(teller), self.entry, self.book, remark)
        self.notes += beliefs.end_beliefs(edit, self.people, fact)
        edit.set_date("last_interaction", "Last Interaction", self.request.date)
        self._keep(edit, path, replaced[0] if replaced else None)
        return change

    def _keep(self, edit: RecordEdit, path: str, wording: Fact | None = None) -> None:
        """Keep an edit for writing, once it is certain that the record will be read as intended."""
        after = book_with_files(self.book, edit.files)
        refuse_if_misread(self.book, after, path, wording or self.fact)
        self.files |= edit.files

    def _should_move(self, path: str, recorded: Fact) -> bool:
        """Return whether a line that the hearer has already is to cite this entry instead.

        Raise if it cites another point and --move was not given. A group skips whoever knew before.
        """
        if self.entry is None:
            return False
        point, end = self.story.point_of(path, recorded), self.story.end_of(self.entry)
        cited = self.story.linked_from(path, recorded) if recorded.source else []
        cited += self.story.links.named(recorded.entry) if recorded.entry else []
        same = {self.entry, self.story.chapter_of(self.entry)} - {None}
        if same & {*cited, point and point.path}:
            return False
        where = point.title if point else recorded.entry
        is_group = len(self.hearers) > 1 or self.hearers != self.people.named(self.request.hearers[0])
        if self.request.move and (where or not is_group):
            return True
        name, title = self.people.name(path), self.story.links.title(self.entry)
        verb = "believes" if self.request.is_lie else "knows"
        since = f"from {where} on" if where else "with no entry given"
        if is_group and not (point and point.is_after(end)):
            self.notes += [
                f"{name} {verb} it {since}. If they learn it in {title} instead, add --move."
            ] * bool(where)
            return False
        message = f"{name} {verb} “{recorded.text}” already, {since} ({path}:{recorded.line})"
        raise ThreadbookError(message, f"If they learn it in {title} instead, add --move.")

    # A lie.

    def _refuse_true_lie(self) -> None:
        for path in self.people.paths if self.book_fact else ():
            if known := self.people.knows(path, self.fact):
                message = f"“{known.text}” is true: {self.people.name(path)} knows it ({path}:{known.line})"
                raise ThreadbookError(
                    message, "Leave --lie out or, if it is false, move that line under Believes."
                )

    def _tell_lie(self, path: str) -> str:
        """Put the lie under one hearer's Believes, with the truth that ends it, and return what changed."""
        people, name = self.people, self.people.name(path)
        edit = RecordEdit(self.workspace, self.book, path)
        held = FactSet(self.book.outline(path).believes, people).find(self.fact)
        is_moved = bool(held and self._should_move(path, held))
        if held and not (is_moved or self._given_truth):
            return "none"
        truth = self._given_truth or beliefs.likely_truth(people, self.fact, path, self.teller_path)
        known = people.knows(path, truth) if truth else None
        if truth and known and not held:
            point = self.story.point_of(path, known)
            if not (point and point.is_after(self.story.end_of(self.entry or ""))):
                if self._given_truth:
                    message = f"{name} knows “{truth.text}” by then, and so would not believe the lie"
                    raise ThreadbookError(message, "Leave them out, or give an earlier entry with --in.")
                truth = known = None
        source = self._source(self.teller or (held.teller if held else ""))
        source += [citation(self.book, path, self.entry)] if self.entry else []
        beliefs.put_belief(
            edit, self.fact, held, source if is_moved or not held else None, truth, is_over=bool(known)
        )
        if truth:
            self.notes.append(
                f"The belief ends when {name} learns “{truth.text}”."
                + " For another fact, add --truth FACT." * (not self._given_truth)
            )
        elif not (held and held.truth):
            self.notes.append(f"To say which fact ends {name}'s belief, run this again with --truth FACT.")
        beliefs.refuse_if_misread(self.book, book_with_files(self.book, edit.files), path, self.fact)
        self.files |= edit.files
        return "changed" if held else "added"

    @cached_property
    def _given_truth(self) -> Fact | None:
        typed = self.request.truth
        if typed is None:
            return None
        validate_text("--truth", typed, 2000)
        return same_fact(self.people, typed) or _new_fact(
            self.people, replace(self.request, fact=typed, is_lie=False)
        )


def _new_fact(people: People, request: TellRequest) -> Fact:
    """Return a fact that the book does not have yet. Raise if it looks like a typo of one that it has."""
    fact = typed_fact(request.fact)[0]
    if fact.key == "\0":  # only a block id was given
        raise ThreadbookError(f"no fact has the id {fact.text}", "Give the fact in words.")
    if is_placeholder(fact.text):
        raise ThreadbookError(f"“{fact.text}” reads as a placeholder, not a fact", "Say it in a sentence.")
    # A lie often differs from the truth by one word, so it is compared only with other beliefs.
    others = people.beliefs if request.is_lie else people.wordings
    if similar := [] if request.is_new else near_facts(others, request.fact):
        offered = "".join(f"\n  {text}" for text in similar)
        hint = "Use those words if you mean that fact. If yours is another, add --new."
        raise ThreadbookError(f"the book does not have “{fact.text}”, but it has:{offered}", hint)
    text = re.sub(r"\s\^[A-Za-z0-9-]+$", "", one_line(request.fact))
    return fact._replace(text=text, readings=(fact_key(undecorated(fact.text)),))
