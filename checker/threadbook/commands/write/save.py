"""The `save` command: check the session's work, log it, and commit it in order."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Any

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.splice import escape_inline, one_line
from threadbook.base.patterns import lazy_pattern
from threadbook.base.wording import abbreviated_list
from threadbook.book.links import Links, link_to
from threadbook.book.snapshot import Change, MixedSnapshot, Overlay
from threadbook.book.versions import current_versions, is_earlier_version, is_revisable
from threadbook.checks.append_only.texts import TextVersions, is_session_log
from threadbook.checks.context import RuleContext
from threadbook.checks.engine import Report, check_edit, open_context
from threadbook.checks.registry import all_rules
from threadbook.checks.unsaved import HeldBack, held_back
from threadbook.commands.write.guard import unignore_hint, validate_text
from threadbook.commands.write.revision import revise_published
from threadbook.commands.write.session import CurrentSession
from threadbook.commands.write.stubs import complete_stubs, unclosed_comments
from threadbook.commands.write.transaction import (
    PlannedCommit,
    ensure_hooks_and_scratch,
    write_and_commit,
    write_lock,
)
from threadbook.git import commit as committing
from threadbook.git.commit import CommitMessage
from threadbook.git.commit_style import CommitStyle, commit_style, is_conventional
from threadbook.git.objects import Objects
from threadbook.git.removed_secrets import versions_with_secrets
from threadbook.git.repository import Repository
from threadbook.git.snapshots import Revision
from threadbook.git.timeline import Scope, Timeline
from threadbook.git.workspace import Workspace
from threadbook.ledger.chains import Chains
from threadbook.scan.mask import mask

# The start of a line of --why that git or `check` would read as a trailer, or as the end of the message.
_TRAILER = lazy_pattern(
    r"(?im)^(?=[ \t*]*(?:session|agent|redacts|imported-from|co-authored-by|signed-off-by)[ \t]*:"
    r"|\S+ -{24} >8|---(?:\s|$))"
)
_LIST_COMMIT_PATHS = ("diff-tree", "-r", "-z", "--root", "--name-only", "--no-commit-id")


@dataclass
class _Group:
    """The paths of one commit."""

    paths: list[str] = field(default_factory=list)
    action: str = ""  # the subject, in lower case; empty for the last commit, which has the user's
    entry: str = ""  # the entry that the commit is for, if any


def _group_changes(
    links: Links, objects: Objects, changes: Mapping[str, Change], before: Links
) -> list[_Group]:
    """Sort the changes into commits, in an order in which each passes the check by itself.

    Settings go first, since the rest is checked under them. Then come raw files that no entry cites, each
    entry with its sources, the static files, and last all that is mutable. `before` is the book at HEAD.
    """
    book, config = links.book, links.book.config
    left = dict(changes)

    def take(*paths: str) -> list[str]:
        return [path for path in paths if left.pop(path, None)]

    def left_of_kind(name: str) -> list[str]:
        return [path for path in left if (kind := config.kind_of(path)) and kind.is_a(name)]

    def is_source(path: str) -> bool:
        return path in left and config.protects(path) and not book.kinds[path].holds_record(path)

    def is_static(path: str) -> bool:
        kind = config.kind_of(path)
        return kind.category == "static" if kind else not config.is_default_tasks_file(path)

    settings = _Group(take(*left_of_kind("config")), "change the book's settings")
    renames = _renames(links, objects, changes)
    entries = [
        path for path in left_of_kind("entry") if left[path].new and book.kinds[path].holds_record(path)
    ]
    versions = {path: current for path, current in current_versions(book).items() if current in entries}
    entry_groups = []
    for path in _cited_first(links, [path for path in entries if path not in versions]):
        outline = book.outline(path)
        earlier = [version for version in left if versions.get(version) == path]
        targets = filter(None, (links.resolve(path, link) for link in outline.links))
        sources = [*filter(is_source, targets), *earlier]
        old_paths = [renames[new] for new in (path, *sources) if new in renames]
        drafts = [
            draft for draft in left_of_kind("draft") if _is_draft_of(before, draft, left, outline.title)
        ]
        verb = "revise" if earlier else _verb(objects, changes[path], is_renamed=path in renames)
        action = f"{verb} the {book.kinds[path].name.replace('-', ' ')} “{links.title(path)}”"
        entry_groups.append(_Group(take(path, *sources, *old_paths, *drafts), action, path))

    # A deletion goes last, with the records that no longer link to the file, unless it is half of a rename.
    kept = [path for path in left if left[path].new or path in renames.values()]
    protected = [path for path in kept if config.protects(path) and path not in left_of_kind("log")]
    pasted = [path for path in kept if not config.claims(path) and not changes[path].old]
    raw = _Group(take(*protected, *pasted), "keep source material")

    static = list(filter(is_static, left))
    titles = ", ".join((links if left[path].new else before).title(path) for path in static[:3])
    verb = "revise the text of" if any(left[path].old for path in static) else "describe"
    static_group = _Group(take(*static), f"{verb} {titles}{' and more' if static[3:] else ''}")
    return [
        group for group in (settings, raw, *entry_groups, static_group, _Group(list(left))) if group.paths
    ]


def _verb(objects: Objects, change: Change, *, is_renamed: bool) -> str:
    """Return the verb that a commit's subject uses for this change to an entry."""
    old, new = change
    if old and not TextVersions(objects, None).grew(old, new, is_log=False):
        return "revise"
    if old and TextVersions(objects, None).grew(new, old, is_log=False):
        return "change the line ends or encoding of"
    return "rename" if is_renamed else "add" if old is None else "extend"


def _renames(links: Links, objects: Objects, changes: Mapping[str, Change]) -> dict[str, str]:
    """Map each renamed protected file to its old path, so that both go into one commit."""
    config, texts = links.book.config, TextVersions(objects, None)
    added = TextVersions.added_files(changes, config)
    found = {}
    for path, (old, new) in changes.items():
        if old and new is None and config.protects(path):
            for other, file in TextVersions.rename_candidates(path, old, added):
                if other not in found and texts.grew(old, file, is_log=False):
                    found[other] = path
                    break
    return found


def _is_draft_of(before: Links, draft: str, changes: Mapping[str, Change], title: str) -> bool:
    """Return whether this deleted draft became the entry, and no changed record used to link to it."""
    if changes[draft].new or before.title(draft) != title:
        return False
    book = before.book
    return not any(
        before.resolve(path, link) == draft for path in changes for link in book.outline(path).links
    )


def _cited_first(links: Links, entries: list[str]) -> list[str]:
    """Order the entries so that each follows those it cites. In a cycle, only `Supersedes` counts."""

    def cited(path: str, *, with_links: bool) -> list[str]:
        outline = links.book.outline(path)
        named = (*outline.supersedes, *outline.links) if with_links else outline.supersedes
        targets = filter(None, (links.resolve(path, link) for link in named))
        return [target for target in targets if target in entries and target != path]

    for with_links in (True, False):
        graph = {path: cited(path, with_links=with_links) for path in entries}
        with suppress(CycleError):
            return list(TopologicalSorter(graph).static_order())
    return entries


@dataclass(frozen=True)
class _Pending:
    changes: dict[str, Change]  # to commit
    left: list[str]  # not this agent's to write
    held_back: list[HeldBack]


def _select_changes(
    context: RuleContext, timeline: Timeline, agent: str | None, include: Collection[str]
) -> _Pending:
    """Decide which uncommitted changes to save. `include` names files to save that would be held back."""
    candidates = list(held_back(context))
    held = [file for file in candidates if file.path not in include]
    held_paths = {file.path for file in held}
    pending = {
        path: change
        for path, change in timeline.pending.changes[0].items()
        if path not in held_paths and _belongs_to_book(timeline, path, change)
    }
    head = _head(timeline)
    for path in (file.path for file in candidates if file.path in include):
        pending[path] = Change(head.stat(path) if head else None, context.book.snapshot.stat(path))
    changes = _owned_changes(timeline, pending, agent)
    changes |= _pasted_files(timeline, context.links, changes)
    left = [path for path in pending if path not in changes]
    return _Pending(changes, left, [file for file in held if file.path not in changes])


def _head(timeline: Timeline) -> Revision | None:
    return timeline.revision(timeline.parents[0]) if timeline.parents else None


def _pasted_files(timeline: Timeline, links: Links, changes: Mapping[str, Change]) -> dict[str, Change]:
    """Return the new files outside the book's folders that a saved record embeds, as `[[a.png]]`."""
    book = timeline.book
    head = _head(timeline)
    targets = (
        links.resolve(path, link) for path in changes for link in book.outline(path).links if link.wiki
    )
    outside = [
        path for path in targets if path and not book.config.claims(path) and not (head and head.stat(path))
    ]
    return {path: Change(None, file) for path in outside if (file := book.snapshot.stat(path))}


def _belongs_to_book(timeline: Timeline, path: str, change: Change) -> bool:
    """Return whether `save` commits this file. It skips the project's README, and hidden files."""
    config = timeline.book.config
    if config.kind_of(path) or timeline.pending.effective_configs[0].kind_of(path):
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


def _owned_changes(timeline: Timeline, changes: Mapping[str, Change], agent: str | None) -> dict[str, Change]:
    """Return the changes that are this agent's to save. One that `owners` lists saves only its own paths."""
    config = timeline.pending.effective_configs[0]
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
        or is_session_log(config, path)
        or is_earlier_version(config, path)
    }


@dataclass(frozen=True)
class SaveRequest:
    what: str
    why: str
    date: str
    next: str | None = None
    agent: str | None = None
    dry_run: bool = False
    include: Collection[str] = ()  # paths to save even if they would be held back


@dataclass
class SaveResult:
    """What `save` did or, in a dry run, would do."""

    report: Report
    session: str | None = None  # None if there was nothing to save
    log_lines: list[str] = field(default_factory=list)
    commits: list[PlannedCommit] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)  # of the commits that were made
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


@progress.step("Saving")
def save(workspace: Workspace, request: SaveRequest) -> SaveResult:
    """Check the book as it will be after the save and, if that finds no error, log the session and commit."""
    if workspace.repository is None or workspace.objects is None:
        raise ThreadbookError(
            "there is no git repository to save to", "Run `threadbook init`, or `git init`."
        )
    with write_lock(workspace):
        if not request.dry_run:
            ensure_hooks_and_scratch(workspace)
        committing.refuse_unless_ready(workspace.repository)
        workspace.start_listing()
        all_rules()  # imports them meanwhile

        # Find what there is to save. Edits of published texts become revisions first.
        book = workspace.working_book(request.include)
        _validate(request)
        revised = {} if request.agent else revise_published(workspace, book)
        book = book.at(Overlay(book.snapshot, revised)) if revised else book
        timeline = Timeline(workspace.objects, book, Scope())
        context = RuleContext(book, timeline)
        pending = _select_changes(context, timeline, request.agent, request.include)
        changes, links = pending.changes, context.links
        logged = book.sessions
        if not changes and logged and logged[-1].title == one_line(request.what):
            return SaveResult(Report((), len(book.files), 0), left=pending.left, held_back=pending.held_back)

        # Plan the files to write: the revisions, the completed stubs and the log.
        session = CurrentSession(workspace, book, request.agent, one_line(request.what))
        head = _head(timeline)
        before = Links(book.at(head or Overlay(book.snapshot, dict.fromkeys(book.snapshot.paths()))))
        groups = _group_changes(links, workspace.objects, changes, before)
        log = session.log_path(request.date)
        lines = list(_log_lines(request, log, groups, links))
        log_files = session.append_to_log(log, request.date, request.what, lines)
        stubs, stub_notes = complete_stubs(workspace, book, changes)
        revised = {path: data for path, data in revised.items() if path in changes}
        files = {**revised, **stubs, **log_files}
        after = book.at(Overlay(MixedSnapshot(head, book.snapshot, changes), files))
        if not any(block.id == session.id for block in after.sessions):
            hint = "Close the code block or the comment that it ends in, or save it as UTF-8."
            raise ThreadbookError(f"a session at the end of {log} could not be read", hint)

        # Plan the commits, and check them as if they were one.
        replayed = open_context(workspace, Scope(staged=True), after).append_only
        redacted = sorted({event.path for event in replayed.redactions}) if replayed else []
        redacted += _lost_a_password(context, timeline)
        style = commit_style(workspace.repository).following(one_line(request.what))
        commits = [
            _planned_commit(request, session.id, group, redacted, style)
            for group in _with_log(groups, [*log_files], together=timeline.pending.creates_book)
        ]
        message = CommitMessage(_commit_message(request, session.id, _Group([*changes]), redacted))
        checked = open_context(workspace, Scope(staged=True, message=message), after)
        report = check_edit(checked, skip=[rule.id for rule in all_rules().values() if rule.handled_by_save])

        if report.ok:
            kept = [path for path in revised if is_earlier_version(book.config, path)]
            notes = [*stub_notes, *(f"The earlier text is kept as {path}." for path in kept)]
            notes += _superseded_edits(links, [path for path in changes if changes[path].old], redacted)
        else:
            invalid = (finding.path for finding in report.findings if finding.rule == "schema-invalid")
            notes = list(unclosed_comments(book, dict.fromkeys(filter(None, invalid))))
        notes += [*_warnings(workspace, timeline, changes), *checked.scanner.unscanned_notes(changes)]

        ids = []
        if report.ok and not request.dry_run:
            ids = write_and_commit(workspace, files, commits)
            session.forget()
            if len(ids) < len(commits):  # a hook added files to one commit, and left others empty
                commits = [_as_committed(workspace.repository, commit) for commit in ids]
        log_lines = [f"{label}: {text}" for label, text in lines]
        return SaveResult(report, session.id, log_lines, commits, ids, pending.left, pending.held_back, notes)


def _lost_a_password(context: RuleContext, timeline: Timeline) -> list[str]:
    """Return the editable files from which a password is being removed.

    Their `Redacts:` trailer tells later commands where to learn the value, so that they can mask its copies.
    """
    return [
        version.path
        for version in versions_with_secrets(timeline.objects, context.book)
        if version.commit == timeline.repository.head and not context.config.protects(version.path)
        if {hit.digest for hit in version.hits}
        - {hit.digest for hit in context.scanner.in_file(version.path)}
    ]


def _validate(request: SaveRequest) -> None:
    validate_text("-m", request.what, 300)
    validate_text("--why", request.why)
    if request.next is not None:
        validate_text("--next", request.next)
    if request.agent:
        validate_text("--agent", request.agent, 200)


def _as_committed(repository: Repository, commit: str) -> PlannedCommit:
    return PlannedCommit(
        repository.names(*_LIST_COMMIT_PATHS, commit), committing.message_of(repository, commit)
    )


def _warnings(workspace: Workspace, timeline: Timeline, changes: Collection[str]) -> Iterator[str]:
    """Yield what the user should know about this save, though it does not stop it."""
    book = timeline.book
    head = _head(timeline)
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
        hint = unignore_hint(workspace, hidden[0])
        yield f"Not saved, since git ignores it: {abbreviated_list(hidden)}. {hint}"


def _superseded_edits(links: Links, edited: list[str], redacted: Collection[str]) -> Iterator[str]:
    """Warn of each edit to a published text that another file has replaced, since no reader will see it."""
    chains = Chains(links)
    for path in edited:
        if (
            is_revisable(links.book.config, path)
            and path not in redacted
            and (newer := chains.in_force_instead(path))
        ):
            yield (
                f"{path} is not in force, so this edit is not in the manuscript. "
                f"Make it in {' or '.join(newer)}."
            )


def _ignored_records(timeline: Timeline) -> list[str]:
    """Return the records on disk that git ignores."""
    config = timeline.book.config
    patterns = (
        pattern for kind in config.kinds.values() if kind.holds_record(".md") for pattern in kind.patterns
    )
    folders = {
        config.folder + pattern.partition("/")[0]
        for pattern in patterns
        if "/" in pattern and pattern[0].isalnum()
    }
    options = ("-z", "--others", "--ignored", "--exclude-standard")
    listed = timeline.repository.names("ls-files", *options, "--", *sorted(folders)) if folders else []
    return [path for path in listed if (kind := config.kind_of(path)) and kind.holds_record(path)]


def _log_lines(
    request: SaveRequest, log: str, groups: list[_Group], links: Links
) -> Iterator[tuple[str, str]]:
    """Yield the label and the text of each line of the session's block in the log.

    Only entries are linked. Any other file may be deleted one day, and the log could not be corrected.
    """
    yield from (("Why", escape_inline(part)) for part in re.split(r"\n\s*\n", request.why.strip()))
    if request.agent:
        yield "Agent", escape_inline(request.agent)
    if entries := [link_to(log, group.entry, links.title(group.entry)) for group in groups if group.entry]:
        yield "Entries", ", ".join(entries)
    others = [
        path
        for group in groups
        if not group.entry
        for path in group.paths
        if not is_session_log(links.book.config, path)
    ]
    titles = [mask(links.title(path), personal=False) for path in others if links.book.snapshot.stat(path)]
    if titles:
        yield "Changed", escape_inline(abbreviated_list(list(dict.fromkeys(titles)), 12))
    if request.next:
        yield "Next", escape_inline(request.next)


def _with_log(groups: list[_Group], log: list[str], *, together: bool) -> list[_Group]:
    """Return the groups with the log added to the last. `together` makes them all one, for a new book."""
    apart = [] if together else [group for group in groups if group.action]
    rest = [path for group in groups if group not in apart for path in group.paths]
    return [*apart, _Group(list(dict.fromkeys([*rest, *log])))]


def _planned_commit(
    request: SaveRequest, session: str, group: _Group, redacted: Collection[str], style: CommitStyle
) -> PlannedCommit:
    """Return a group's commit in the repository's style. The user's conventional subject stays."""
    message, subject = _commit_message(request, session, group, redacted), one_line(request.what)
    keeps_subject = not group.action and is_conventional(subject)
    return PlannedCommit(group.paths, message, keeps_subject).in_style(style)


def _commit_message(request: SaveRequest, session: str, group: _Group, redacted: Collection[str]) -> str:
    """Return a commit's message: the group's subject or the user's, --why as the body, and the trailers."""
    subject, body = one_line(request.what), request.why.strip()
    body = _TRAILER.sub("> ", "\n".join(map(one_line, body.splitlines())))
    if group.action:
        action = one_line(group.action)
        if len(action) > 72:
            action = action[:70] + ("…”" if action.endswith("”") else "…")
        subject = action[0].upper() + action[1:]
    trailers = [f"Session: {session}", *([f"Agent: {one_line(request.agent)}"] if request.agent else [])]
    trailers += [f"Redacts: {path}" for path in group.paths if path in redacted]
    return "\n\n".join((subject, body, "\n".join(trailers))) + "\n"
