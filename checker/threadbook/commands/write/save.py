"""Saving a session: check the work, log it, and commit it in order."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Any

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.splice import as_inline_text, one_line
from threadbook.base.wording import some
from threadbook.book.links import Links, link_to
from threadbook.book.snapshot import Blend, Change, Overlay
from threadbook.book.versions import current_versions, is_earlier_version, is_revisable
from threadbook.checks.append_only.texts import Texts, is_log
from threadbook.checks.context import Subject
from threadbook.checks.engine import Report, check_edit, open_subject
from threadbook.checks.registry import all_rules
from threadbook.checks.unsaved import HeldBack, held_back
from threadbook.commands.write.guard import accept_words, unignore_hint
from threadbook.commands.write.revision import revise_published
from threadbook.commands.write.session import CurrentSession
from threadbook.commands.write.stubs import complete_stubs, unclosed_comments
from threadbook.commands.write.transaction import PlannedCommit, commit_all, exclusive, guard_clone
from threadbook.git import commit as committing
from threadbook.git.commit import Message
from threadbook.git.objects import Objects
from threadbook.git.timeline import Scope, Timeline
from threadbook.git.workspace import Place
from threadbook.ledger.chains import Chains

_TRAILER = re.compile(
    r"(?im)^(?=[ \t*]*(?:session|agent|redacts|imported-from|co-authored-by|signed-off-by)[ \t]*:"
    r"|\S+ -{24} >8|---(?:\s|$))"
)
_PATHS_OF = ("diff-tree", "-r", "-z", "--root", "--name-only", "--no-commit-id")
_CONVENTIONAL = re.compile(r"[a-z]+(?:\([^()]*\))?: ")


@dataclass
class Group:
    paths: list[str] = field(default_factory=list)
    action: str = ""  # the subject, in lower case; the last commit has the user's own
    entry: str = ""


def group_changes(
    links: Links, objects: Objects, changes: Mapping[str, Change], before: Links
) -> list[Group]:
    """In the order in which each commit can pass by itself. `before` is the book as HEAD has it.

    Settings go first, since they judge the rest. Then come raw files that no entry cites, each entry with
    its sources, the static files, and last all that is mutable, with the log.
    """
    book, config = links.book, links.book.config
    left = dict(changes)

    def take(*paths: str) -> list[str]:
        return [path for path in paths if left.pop(path, None)]

    def of(kind_name: str) -> list[str]:
        return [path for path in left if (kind := config.kind_of(path)) and kind.is_a(kind_name)]

    settings = Group(take(*of("config")), "change the book's settings")
    renames = _renames(links, objects, changes)
    entries = [path for path in of("entry") if left[path].new and book.kinds[path].holds_record(path)]
    versions = {path: current for path, current in current_versions(book).items() if current in entries}
    entries = [path for path in entries if path not in versions]
    groups = []
    for path in _cited_first(links, entries):
        earlier = [version for version in left if versions.get(version) == path]
        old = changes[path].old
        verb = "rename" if path in renames else "add" if old is None else "extend"
        if earlier or (old and not Texts(objects, None).grew(old, changes[path].new, log=False)):
            verb = "revise"
        elif old and Texts(objects, None).grew(changes[path].new, old, log=False):
            verb = "change the line ends or encoding of"
        outline = book.outline(path)
        sources = [it for link in outline.links if (it := links.resolve(path, link)) in left and it]
        sources = [it for it in sources if config.protects(it) and not book.kinds[it].holds_record(it)]
        sources += earlier
        drafts = [it for it in of("draft") if _became(before, it, left, outline.title)]
        moved = [renames[it] for it in (path, *sources) if it in renames]
        name = book.kinds[path].name.replace("-", " ")
        groups.append(
            Group(take(path, *sources, *moved, *drafts), f"{verb} the {name} “{links.title(path)}”", path)
        )

    # What a branch withdraws goes last, with the records that no longer link to it.
    kept = [path for path in left if left[path].new or path in renames.values()]
    protected = [path for path in kept if config.protects(path) and path not in of("log")]
    pasted = [path for path in kept if not config.claims(path) and not changes[path].old]
    raw = Group(take(*protected, *pasted), "keep source material")
    static = [path for path in left if (kind := config.kind_of(path)) is None or kind.category == "static"]
    static = [path for path in static if config.kind_of(path) or not config.is_default_tasks_file(path)]
    titles = ", ".join((links if left[path].new else before).title(path) for path in static[:3])
    verb = "revise the standing text of" if any(left[path].old for path in static) else "describe"
    revised = Group(take(*static), f"{verb} {titles}{' and more' if static[3:] else ''}")
    return [group for group in (settings, raw, *groups, revised, Group(list(left))) if group.paths]


def _renames(links: Links, objects: Objects, changes: Mapping[str, Change]) -> dict[str, str]:
    """From a protected file's new path to its old one. Apart, the two would be a loss and a new file."""
    config, texts = links.book.config, Texts(objects, None)
    arrivals = Texts.arrivals(changes, config)
    found = {}
    for path, (old, new) in changes.items():
        if old and new is None and config.protects(path):
            for other, file in Texts.likeliest(path, old, arrivals):
                if other not in found and texts.grew(old, file, log=False):
                    found[other] = path
                    break
    return found


def _became(before: Links, draft: str, changes: Mapping[str, Change], title: str) -> bool:
    """Whether this is the entry's removed draft, and can go with it without leaving a link broken."""
    if changes[draft].new or before.title(draft) != title:
        return False
    book = before.book
    return not any(
        before.resolve(path, link) == draft for path in changes for link in book.outline(path).links
    )


def _cited_first(links: Links, entries: list[str]) -> list[str]:
    def cited(path: str, *, strictly: bool) -> list[str]:
        outline = links.book.outline(path)
        named = outline.supersedes if strictly else (*outline.supersedes, *outline.links)
        return [it for link in named if (it := links.resolve(path, link)) in entries and it and it != path]

    for strictly in (False, True):
        try:
            return list(
                TopologicalSorter({it: cited(it, strictly=strictly) for it in entries}).static_order()
            )
        except CycleError:
            continue
    return entries


@dataclass(frozen=True)
class Pending:
    changes: dict[str, Change]  # to commit
    left: list[str]  # not this agent's to write
    held_back: list[HeldBack]


def sort_pending(subject: Subject, agent: str | None, include: Collection[str]) -> Pending:
    """`include` names files to commit even if they would be held back."""
    timeline = subject.timeline
    assert timeline
    candidates = list(held_back(subject))
    held = [file for file in candidates if file.path not in include]
    held_paths = {file.path for file in held}
    pending = {
        path: change
        for path, change in timeline.pending.changes[0].items()
        if path not in held_paths and _is_books(timeline, path, change)
    }
    head = timeline.revision(timeline.parents[0]) if timeline.parents else None
    for path in (file.path for file in candidates if file.path in include):
        pending[path] = Change(head.stat(path) if head else None, subject.book.snapshot.stat(path))
    changes = _own(timeline, pending, agent)
    changes |= _pasted(timeline, subject.links, changes)
    left = [path for path in pending if path not in changes]
    return Pending(changes, left, [file for file in held if file.path not in changes])


def _pasted(timeline: Timeline, links: Links, changes: Mapping[str, Change]) -> dict[str, Change]:
    """New files outside the book's folders that a saved record names as `[[picture.png]]`."""
    book = timeline.book
    head = timeline.revision(timeline.parents[0]) if timeline.parents else None
    named = (links.resolve(path, it) for path in changes for it in book.outline(path).links if it.wiki)
    outside = [it for it in named if it and not book.config.claims(it) and not (head and head.stat(it))]
    return {path: Change(None, file) for path in outside if (file := book.snapshot.stat(path))}


def _is_books(timeline: Timeline, path: str, change: Change) -> bool:
    """Not the project's own README or dotfiles, which are only scanned, nor an editor's clutter."""
    config = timeline.book.config
    if config.kind_of(path) or timeline.pending.judges[0].kind_of(path):
        return True
    if config.is_default_tasks_file(path):  # `task add` writes it in every domain
        return True
    if path.startswith(config.folder + "scratch/"):
        return False
    inside = path.removeprefix(config.root)
    if "/" not in inside:
        return timeline.pending.creates_book and config.is_answers_file(path)
    hidden = any(part.startswith(".") and part != ".gitkeep" for part in inside.split("/"))
    return change.old is not None or not hidden


def _own(timeline: Timeline, changes: Mapping[str, Change], agent: str | None) -> dict[str, Change]:
    """An agent that `owners` lists saves its own paths, and leaves the rest to the others."""
    config = timeline.pending.judges[0]
    if not config.owners:
        return dict(changes)
    author = timeline.author(None)
    names = [name.casefold() for name in ([agent] if agent else [author.name, author.email])]
    owner = next((name for name in names if name in config.owners), None)
    return {
        path: change
        for path, change in changes.items()
        if owner is None
        or config.owns(owner, path)
        or is_log(config, path)
        or is_earlier_version(config, path)
    }


@dataclass(frozen=True)
class Request:
    what: str
    why: str
    date: str
    next: str | None = None
    agent: str | None = None
    dry_run: bool = False
    include: Collection[str] = ()  # paths to save even if they would be held back


@dataclass
class Saved:
    report: Report
    session: str | None = None  # None if there was nothing to save
    block: list[str] = field(default_factory=list)
    commits: list[PlannedCommit] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)  # pending, and not this agent's to write
    held_back: list[HeldBack] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        ids = self.ids if len(self.ids) == len(self.commits) else [None] * len(self.commits)
        commits = [
            {"commit": commit, "subject": planned.message.partition("\n")[0], "paths": list(planned.paths)}
            for commit, planned in zip(ids, self.commits if self.report.ok else [], strict=False)
        ]
        findings = self.report.as_json()["findings"]
        return {
            "saved": bool(self.ids),
            "session": self.session,
            "commits": commits,
            "left": self.left,
            "held_back": [file._asdict() for file in self.held_back],
            "notes": self.notes,
            "findings": findings,
        }


def save(place: Place, request: Request) -> Saved:
    """Nothing is written or committed if the report has errors."""
    accept_words("-m", request.what, 300)
    accept_words("--why", request.why)
    if request.next is not None:
        accept_words("--next", request.next)
    if request.agent:
        accept_words("--agent", request.agent, 200)
    if place.repository is None or place.objects is None:
        raise ThreadbookError(
            "there is no git repository to save to", "Run `threadbook init`, or `git init`."
        )
    with exclusive(place):
        if not request.dry_run:
            guard_clone(place)
        committing.refuse_unless_ready(place.repository)
        book = place.working_book(request.include)
        revised = {} if request.agent else revise_published(place, book)
        book = book.at(Overlay(book.snapshot, revised)) if revised else book
        timeline = Timeline(place.objects, book, Scope())
        subject = Subject(book, timeline)
        pending = sort_pending(subject, request.agent, request.include)
        changes, links = pending.changes, subject.links
        logged = book.sessions
        if not changes and logged and logged[-1].title == one_line(request.what):
            return Saved(Report((), len(book.files), 0), left=pending.left, held_back=pending.held_back)

        session = CurrentSession(place, book, request.agent, one_line(request.what))
        head = timeline.revision(timeline.parents[0]) if timeline.parents else None
        before = Links(book.at(head or Overlay(book.snapshot, dict.fromkeys(book.snapshot.paths()))))
        groups = group_changes(links, place.objects, changes, before)
        log = session.log_path(request.date)
        lines = list(_block(request, log, groups, links))
        log_files = session.logged(log, request.date, request.what, lines)
        stubs, completed = complete_stubs(place, book, changes)
        revised = {path: data for path, data in revised.items() if path in changes}
        files = {**revised, **stubs, **log_files}
        result = book.at(Overlay(Blend(head, book.snapshot, changes), files))
        if not any(it.id == session.id for it in result.sessions):
            hint = "Close the code block or the comment that it ends in, or save it as UTF-8."
            raise ThreadbookError(f"a session at the end of {log} could not be read", hint)

        custody = open_subject(place, Scope(staged=True), result).custody
        redacted = sorted({event.path for event in custody.redactions}) if custody else []
        groups = _with_log(groups, [*log_files], together=timeline.pending.creates_book)
        commits = [PlannedCommit(it.paths, _message(request, session.id, it, redacted)) for it in groups]
        whole = _message(request, session.id, Group([*changes]), redacted)
        judged = open_subject(place, Scope(staged=True, message=Message(whole)), result)
        report = check_edit(judged, skip=[rule.id for rule in all_rules().values() if rule.handled_by_save])
        block = [f"{label}: {text}" for label, text in lines]
        saved = Saved(report, session.id, block, commits)
        saved.left, saved.held_back = pending.left, pending.held_back
        if saved.report.ok:
            kept = [path for path in revised if is_earlier_version(book.config, path)]
            saved.notes = [*completed, *(f"The earlier text is kept as {path}." for path in kept)]
            saved.notes += _superseded_edits(links, [path for path in changes if changes[path].old], redacted)
        else:
            invalid = (finding.path for finding in saved.report.findings if finding.rule == "schema-invalid")
            saved.notes = list(unclosed_comments(book, dict.fromkeys(filter(None, invalid))))
        saved.notes += [*_cautions(place, timeline, changes), *judged.scanner.unscanned_notes(changes)]
        if saved.report.ok and not request.dry_run:
            saved.ids = commit_all(place, files, commits)
            session.forget()
            if len(saved.ids) < len(commits):  # a hook added files to one, and left others empty
                git = place.repository
                saved.commits = [
                    PlannedCommit(git.names(*_PATHS_OF, it), committing.message_of(git, it))
                    for it in saved.ids
                ]
        return saved


def _cautions(place: Place, timeline: Timeline, changes: Collection[str]) -> Iterator[str]:
    """What the user should know about this save, though it does not stop it."""
    book = timeline.book
    head = timeline.revision(timeline.parents[0]) if timeline.parents else None
    for path in book.paths_of("state"):
        if path in changes and timeline.is_off_trunk:
            yield (
                f"{path} was edited on a branch. Branches leave it to {book.config.trunk}, since two that "
                "change it will conflict."
            )
    for path in dict.fromkeys((".gitattributes", book.config.root + ".gitattributes")):
        if head and path not in changes and head.stat(path) != book.snapshot.stat(path):
            yield (
                f"{path} has changes that say how files are stored, and is not saved with them. "
                "Commit it too."
            )
    if hidden := _ignored_records(timeline):
        yield f"Not saved, since git ignores it: {some(hidden)}. {unignore_hint(place, hidden[0])}"


def _superseded_edits(links: Links, edited: list[str], redacted: Collection[str]) -> Iterator[str]:
    """Warn of each edit to a published text that another file has replaced, since no reader will see it."""
    chains = Chains(links)
    for path in edited:
        if is_revisable(links.book.config, path) and path not in redacted and (newer := chains.instead(path)):
            yield (
                f"{path} is not in force, so this edit is not in the manuscript. "
                f"Make it in {' or '.join(newer)}."
            )


def _ignored_records(timeline: Timeline) -> list[str]:
    config = timeline.book.config
    patterns = (it for kind in config.kinds.values() if kind.holds_record(".md") for it in kind.patterns)
    folders = {config.folder + it.partition("/")[0] for it in patterns if "/" in it and it[0].isalnum()}
    options = ("-z", "--others", "--ignored", "--exclude-standard")
    listed = timeline.repository.names("ls-files", *options, "--", *sorted(folders)) if folders else []
    return [path for path in listed if (kind := config.kind_of(path)) and kind.holds_record(path)]


def _block(request: Request, log: str, groups: list[Group], now: Links) -> Iterator[tuple[str, str]]:
    """Only entries are linked, since any other file may be gone one day, and the log cannot follow."""
    yield from (("Why", as_inline_text(part)) for part in re.split(r"\n\s*\n", request.why.strip()))
    if request.agent:
        yield "Agent", as_inline_text(request.agent)
    if entries := [link_to(log, it.entry, now.title(it.entry)) for it in groups if it.entry]:
        yield "Entries", ", ".join(entries)
    others = [path for it in groups if not it.entry for path in it.paths if not is_log(now.book.config, path)]
    titles = [now.title(path) for path in others if now.book.snapshot.stat(path)]
    if titles:
        yield "Changed", as_inline_text(some(list(dict.fromkeys(titles)), 12))
    if request.next:
        yield "Next", as_inline_text(request.next)


def _with_log(groups: list[Group], log: list[str], *, together: bool) -> list[Group]:
    """The commit that creates a book may hold all of it."""
    apart = [] if together else [group for group in groups if group.action]
    rest = [path for group in groups if group not in apart for path in group.paths]
    return [*apart, Group(list(dict.fromkeys([*rest, *log])))]


def _message(request: Request, session: str, group: Group, redacted: Collection[str]) -> str:
    subject, body = one_line(request.what), request.why.strip()
    body = _TRAILER.sub("> ", "\n".join(map(one_line, body.splitlines())))
    if group.action:
        prefix, action = _CONVENTIONAL.match(subject), one_line(group.action)
        action = action if len(action) <= 72 else action[:70] + "…”"[: 1 + action.endswith("”")]
        subject = prefix[0] + action if prefix else action[0].upper() + action[1:]
    trailers = [f"Session: {session}", *([f"Agent: {one_line(request.agent)}"] if request.agent else [])]
    trailers += [f"Redacts: {path}" for path in group.paths if path in redacted]
    return "\n\n".join((subject, body, "\n".join(trailers))) + "\n"
