"""Importing sessions and exports: choosing the conversations, and reporting the result."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.markdown.names import key_of
from threadbook.base.wording import abbreviated_list, count, shell_quote
from threadbook.commands.write.naming import slug_of
from threadbook.commands.write.transaction import write_lock
from threadbook.extras.importers.files import LeftOut, grouped, left_out_lines, relative_path
from threadbook.extras.importers.sessions import transcripts_in
from threadbook.extras.transcripts.messages import Conversation
from threadbook.extras.transcripts.reader import EXPORTS, conversations
from threadbook.extras.transcripts.render import TranscriptRenderer
from threadbook.extras.transcripts.store import StoredTranscript, TranscriptStore
from threadbook.extras.transcripts.streams import other_members
from threadbook.git.scratch import find_scratch
from threadbook.git.workspace import Workspace

_MAX_LISTED = 40


class Candidate(NamedTuple):
    """A conversation as it is shown to the user."""

    format: str
    id: str
    date: str
    title: str  # or, where it has none, its first words
    project: str

    @classmethod
    def of(cls, conversation: Conversation) -> "Candidate":
        title = TranscriptRenderer().line(conversation.title or conversation.opening[:4000], 120)
        return cls(
            conversation.source, conversation.id, conversation.started[:10], title, conversation.project
        )

    @property
    def label(self) -> str:
        return "  ".join(filter(None, (self.date, self.title, self.project and f"({self.project})")))


Picker = Callable[[Sequence[Candidate]], Collection[Candidate]]


@dataclass(frozen=True)
class ConversationChoice:
    """Which conversations the user wants. `picker` is set only on a terminal."""

    everything: bool = False
    match: Sequence[str] = ()
    picker: Picker | None = None

    def matches(self, conversation: Conversation) -> bool:
        """Return whether a word of the title or of the project folder starts with one of the texts."""
        project = PureWindowsPath(conversation.project).name  # accepts both kinds of slash
        names = [f"_{_match_key(name)}" for name in (Candidate.of(conversation).title, project)]
        # `art` is in "The arts", and not in "My heart". Some scripts have no spaces between words.
        texts = [f"_{text}" if text.isascii() else text for text in map(_match_key, self.match)]
        return any(text in name for text in texts for name in names)


def _candidates_in(files: Iterable[Path], source: str | None) -> list[Candidate]:
    """Return the conversations, newest first. Unreadable files are reported by the import itself."""
    found: list[Candidate] = []
    for file in files:
        with suppress(Unreadable):
            found += map(Candidate.of, conversations(file, source))
    return sorted(dict.fromkeys(found), key=lambda candidate: candidate.date, reverse=True)


def _is_whole_account(candidates: Iterable[Candidate]) -> bool:
    """Return whether these are from an account's export, or one client's sessions of several projects."""
    projects: dict[str, set[str]] = defaultdict(set)
    for candidate in candidates:
        if candidate.format in EXPORTS:
            return True
        if candidate.project:
            projects[candidate.format].add(candidate.project)
    return any(len(folders) > 1 for folders in projects.values())


def _choice_needed(path: Path, candidates: Sequence[Candidate]) -> ThreadbookError:
    """Return the error that asks for a choice. It names no title, since it may end up in a log or a chat."""
    command = f"threadbook import {shell_quote(str(path))}"
    return ThreadbookError(
        f"{path} holds {count(len(candidates), 'conversation')}, which may be private, and git would keep "
        "them for good. Nothing was imported.",
        f"Run `{command}` on a terminal to pick some, or add `--match TITLE`, or `--all` for every one. "
        "`--dry-run` lists them.",
    )


def _match_key(text: str) -> str:
    """Return a text's words joined by `_`, without case, accents or punctuation."""
    letters = unicodedata.normalize("NFKD", text)
    return key_of("".join(letter for letter in letters if not unicodedata.combining(letter))) or text


@dataclass(frozen=True)
class MessagesLeftOut:
    """The messages of one conversation that are not in its transcript, for one reason."""

    transcript: str
    reason: str
    messages: int
    file: str  # where they are
    lines: list[int]
    ids: list[str]  # of those that have no line of their own

    @classmethod
    def by_reason(cls, conversation: Conversation, transcript: str, file: str) -> Iterator["MessagesLeftOut"]:
        for reason in dict.fromkeys(omission.reason for omission in conversation.left_out):
            places = [omission.place for omission in conversation.left_out if omission.reason == reason]
            lines = sorted(place for place in places if isinstance(place, int))
            ids = [place for place in places if isinstance(place, str)]
            yield cls(transcript, reason, len(places), file, lines, ids)

    def __str__(self) -> str:
        named = {"line": list(map(str, self.lines)), "id": self.ids}
        lists = (
            f"{noun}{'s' if places[1:] else ''} {', '.join(places)}"
            for noun, places in named.items()
            if places
        )
        return f"{self.file}: {'; '.join(lists)}"


@dataclass
class TranscriptReport:
    """What an import of transcripts did. Its fields are the keys of the JSON output."""

    dry_run: bool
    transcripts: list[StoredTranscript] = field(default_factory=list)
    unchanged: int = 0
    not_chosen: int = 0
    to_choose_from: list[str] = field(default_factory=list)  # in a dry run with no choice
    left_out: list[LeftOut] = field(default_factory=list)
    messages_left_out: list[MessagesLeftOut] = field(default_factory=list)
    masked: dict[str, int] = field(default_factory=dict)
    outside_git: str | None = None  # why they went to scratch/
    commits: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"left_out": [row._asdict() for row in self.left_out]}

    def lines(self) -> Iterator[str]:
        if self.to_choose_from:
            yield from self.to_choose_from
            yield "Pick from these on a terminal, or choose with `--match TITLE` or `--all`."
        for page in self.transcripts[:_MAX_LISTED]:
            yield f"{'new  ' if page.is_new else 'grown'}  {page.path}  ({count(page.added, 'message')})"
        if more := self.transcripts[_MAX_LISTED:]:
            yield f"and {len(more):,} more"
        yield from left_out_lines(self.left_out)
        if self.messages_left_out:
            yield "\nMessages left out:"
        for reason in dict.fromkeys(row.reason for row in self.messages_left_out):
            rows = [row for row in self.messages_left_out if row.reason == reason]
            total = sum(row.messages for row in rows)
            yield f"  {reason}: {total:,}, in {abbreviated_list([row.transcript for row in rows])}"
            yield from (f"    {row}" for row in rows[:_MAX_LISTED])
            if others := rows[_MAX_LISTED:]:
                yield f"    and in {count(len(others), 'more conversation')}, which `--format json` lists"
        if self.masked:
            yield "Masked: " + ", ".join(f"{kind} ({times:,})" for kind, times in sorted(self.masked.items()))
        skipped = f" The book has {count(self.unchanged, 'transcript')} already." if self.unchanged else ""
        if self.not_chosen:
            skipped += f" Left out, as not chosen: {count(self.not_chosen, 'conversation')}."
        if not self.transcripts:
            yield "Nothing was imported." + skipped
            return
        done = (
            f"{'Would import' if self.dry_run else 'Imported'} {count(len(self.transcripts), 'transcript')}"
        )
        if self.outside_git:
            yield f"{done} into scratch/, since {self.outside_git}.{skipped}"
        else:
            yield done + (f" in {count(len(self.commits), 'commit')}." if self.commits else ".") + skipped


@progress.step("Reading transcripts")
def import_transcripts(
    workspace: Workspace,
    path: Path,
    source: str | None,
    exclude: Sequence[str],
    choice: ConversationChoice,
    dry_run: bool,
) -> TranscriptReport:
    """Import the chosen conversations. A damaged file gives what it can, and does not stop the others."""
    files, left_out = transcripts_in(path, source, exclude)
    imported = TranscriptReport(dry_run)
    for file in files:
        left_out |= dict.fromkeys(other_members(file), "in the archive, and not a file of conversations")
    imported.left_out = grouped(left_out, (relative_path(file, path) for file in files))
    # Choose before taking the lock, since this may ask the user.
    is_chosen = _make_filter(workspace, path, files, source, choice, imported)
    with write_lock(workspace):
        store = TranscriptStore(workspace, workspace.working_book().config, dry_run=dry_run)
        for file in progress.counted("Importing transcripts", files):
            name = relative_path(file, path if path.is_dir() else path.parent)
            warnings: list[str] = []
            try:
                for conversation in conversations(file, source, warnings.append):
                    if not is_chosen(conversation):
                        imported.not_chosen += 1
                        continue
                    scanned = store.renderer.reading_ahead(conversation)
                    page = store.add(scanned, _file_label(scanned))
                    imported.transcripts += [page] if page.added else []
                    imported.unchanged += not page.added
                    imported.messages_left_out += MessagesLeftOut.by_reason(conversation, page.path, name)
            except Unreadable as error:
                imported.errors.append(f"{file}: {error.message}. {error.hint}")
            imported.warnings += [f"{file}: {warning}" for warning in warnings]
        store.flush()
    if choice.match and not (imported.transcripts or imported.unchanged or imported.errors):
        texts = " or ".join(f"“{text}”" for text in choice.match)
        hint = "`--dry-run` with no `--match` lists the titles."
        raise ThreadbookError(f"no conversation in {path} has {texts} in its title", hint)
    imported.masked, imported.commits = dict(store.renderer.masked), store.commits
    imported.outside_git = store.why_not_in_git or None
    return imported


def _make_filter(
    workspace: Workspace,
    path: Path,
    files: list[Path],
    source: str | None,
    choice: ConversationChoice,
    imported: TranscriptReport,
) -> Callable[[Conversation], bool]:
    """Return a test of whether a conversation is to be imported, asking the user if necessary.

    No choice is needed for one project's sessions, or if transcripts are kept out of git.
    """
    if choice.match:
        return choice.matches
    config = workspace.working_book().config
    is_from_hooks = path.resolve() == find_scratch(workspace, config) / "transcripts"
    if choice.everything or TranscriptStore(workspace, config).why_not_in_git:
        return lambda _: True
    candidates = _candidates_in(files, source)
    if not _is_whole_account(
        candidate._replace(project="") if is_from_hooks else candidate for candidate in candidates
    ):
        return lambda _: True
    if imported.dry_run:
        imported.to_choose_from = [candidate.label for candidate in candidates]
        return lambda _: False
    if choice.picker is None:
        raise _choice_needed(path, candidates)
    picked = set(choice.picker(candidates))
    return lambda conversation: Candidate.of(conversation) in picked


def _file_label(conversation: Conversation) -> str:
    title = TranscriptRenderer().line(conversation.title, 120)
    slug = slug_of(title)[:40].strip("-") if any(map(str.isalnum, title)) else ""
    return "-".join(filter(None, (conversation.started[:10], conversation.source, slug)))
