"""The commits that one check covers, and the config that applies to each."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

from threadbook.base.cache import digest
from threadbook.base.errors import ThreadbookError
from threadbook.base.text import to_bytes
from threadbook.book.config import Config
from threadbook.book.contents import Book
from threadbook.book.snapshot import Change, Overlay, compare
from threadbook.git.commit import Author, CommitMessage, next_author, parse_commit
from threadbook.git.log import (
    CommitAndParents,
    CommitChanges,
    commits_up_to,
    list_commits,
    pack_changes,
    read_changes,
    unpack_changes,
)
from threadbook.git.objects import Objects
from threadbook.git.past_configs import PastConfigs
from threadbook.git.push import Outgoing, outgoing, remote_tips
from threadbook.git.snapshots import Revision
from threadbook.scan.secrets import find_secrets

# With fewer versions of a file, reading them is faster than comparing sizes and ids.
_MIN_VERSIONS_TO_TRACE = 4
_RECENT_COMMITS = 64  # whose changes are cached
_RECENT_CHARACTERS = 20_000  # in the paths of one of them


class Scope(NamedTuple):
    """What a check covers. With nothing set, that is the working tree and the whole history."""

    staged: bool = False
    base: str | None = None
    before: str | None = None
    message: CommitMessage | None = None  # of the staged commit
    branch_at: tuple[str, str] | None = None  # a branch and its tip, where CI knows better than the clone
    is_push: bool = False  # the commits are about to be sent, even if they are the whole history
    already_pushed: tuple[str, ...] = ()  # for a push: more commits to leave out, with their ancestors
    is_hosted: bool = False  # in CI, where every commit has been pushed
    lacks_objects: bool = False  # a partial clone could not read the commits that were asked for


@dataclass(frozen=True, eq=False)
class Step:
    """A commit, or the pending change: what is staged or on disk, and not committed yet."""

    commit: str | None  # None for the pending change
    parents: tuple[str, ...]
    changes: tuple[Mapping[str, Change], ...]  # against each parent; a first commit has one too
    # Each parent's config, so that no step can switch off its own check.
    effective_configs: tuple[Config, ...]
    config: Config  # its own
    creates_book: bool = False


class Timeline:
    """The history behind the snapshot that is being checked, limited by a `Scope`."""

    def __init__(self, objects: Objects, book: Book, scope: Scope) -> None:
        self.objects = objects
        self.repository = objects.repository
        self.book = book
        self.scope = scope
        self.configs = PastConfigs(objects, book.config.root, book.file_cache)
        self.parents = self.repository.next_parents
        self.base = self._named_base()
        self.unread: Mapping[str, bool] = {}  # commits whose changes are not read, and count as none
        self._revisions: dict[str, Revision] = {}
        self._commits: dict[str, tuple[CommitMessage, Author, int]] = {}
        if isinstance(proposed := book.snapshot, Overlay):
            for path in proposed.files:
                if file := proposed.stat(path):
                    objects.unstored[file.blob] = proposed, path

    @property
    def covers_all_history(self) -> bool:
        """Whether the check covers the whole history, as a plain `threadbook check` does."""
        return not (self.scope.staged or self.scope.is_push) and self.base is None

    @cached_property
    def base_config(self) -> Config | None:
        """The config at the commit that `--base` or `--before` names."""
        return self.configs.at(self.base).config if self.base else None

    @cached_property
    def forks(self) -> list[str]:
        """The merge bases with the commit that `--base` or `--before` names."""
        return self.repository.merge_bases(self.base, *self.parents) if self.base and self.parents else []

    @cached_property
    def start(self) -> str | None:
        """What the change under review started from: the merge base, or else HEAD."""
        return self.forks[0] if self.forks else self.repository.head

    @cached_property
    def excluded_commits(self) -> list[str]:
        """The commits that the check leaves out, with all their ancestors."""
        if self.scope.staged and not self.base:
            return list(self.parents)
        if self.base:
            return [self.base, *self.scope.already_pushed]
        since = self.book.config.since
        if since is None or self.repository.commit_id(since):
            return [since] if since else []
        if self.repository.shallow_ends:
            return []  # the walk reaches the end of the clone, and that is reported
        message = f"{self.book.config.path}: `history.since` names {since}, which is no commit here"
        raise ThreadbookError(message, "Name the last commit from before the book, or take the line out.")

    @cached_property
    def listing(self) -> list[CommitAndParents]:
        """The id and the parents of each commit that the check covers, parents first."""
        repository, excluded = self.repository, self.excluded_commits
        if excluded == list(self.parents):
            return []
        if not self.covers_all_history or len(self.parents) != 1:
            return list_commits(repository, self.parents, excluded)
        return commits_up_to(repository, self.parents[0], excluded)

    @cached_property
    def commits(self) -> list[Step]:
        """The commits that the check covers, parents first. Most of the `unread` ones are left out."""
        if not self.unread:
            return self._steps(read_changes(self.repository, self.listing, self._paths))
        tips = [*self.parents, self.protected or ""]
        kept = _without_unread(self.listing, self.unread, tips)
        read = self._recent_changes([row for row in kept if row[0] not in self.unread])
        by_id = {logged.commit: logged for logged in read}
        unchanged = (CommitChanges(commit, parents, ({},)) for commit, parents in kept)
        return self._steps([by_id.get(logged.commit, logged) for logged in unchanged])

    @cached_property
    def unpushed(self) -> Outgoing:
        """The commits that no remote has, as far as this clone knows."""
        if self.scope.is_hosted:
            return Outgoing([], [])
        return outgoing(self.repository, self.parents, remote_tips(self.repository))

    def leave_unread(self, touches_book: Mapping[str, bool]) -> None:
        """Skip these commits, in place of the ones skipped so far. Each says if it changes the book."""
        if self.unread:
            vars(self).pop("commits", None)
        self.unread = touches_book

    def newest_first(self) -> Iterator[Step]:
        """Yield the pending change, then commits in reverse: `unread` ones only if they change the book."""
        yield self.pending
        if not self.unread:
            yield from reversed(self.commits)
            return
        commits = (row for row in reversed(self.listing) if self.unread.get(row[0], True))
        yield from self._steps_backwards(self._read_backwards(commits))

    def history_of(self, tips: Sequence[str]) -> list[CommitAndParents]:
        """Return all the commits that `tips` reach, parents first, whatever the scope."""
        return (
            commits_up_to(self.repository, tips[0])
            if len(tips) == 1
            else list_commits(self.repository, tips, [])
        )

    def steps_changing_book(self, tips: Sequence[str]) -> Iterator[Step]:
        """Yield the commits that `tips` reach and that change a file with a kind, newest first."""
        return self._steps_backwards(self._changing(self.history_of(tips), self.book.config.kinds.keys()))

    def commits_changing(self, commits: Sequence[CommitAndParents], kind: str) -> Iterator[CommitChanges]:
        """Yield those of the commits that change a file of this kind, or of one like it, in reverse."""
        kinds = {name for name, other in self.book.config.kinds.items() if other.is_a(kind)}
        for log in self._changing(commits, kinds):
            yield from reversed(log)

    def _changing(
        self, commits: Sequence[CommitAndParents], kinds: Set[str]
    ) -> Iterator[list[CommitChanges]]:
        """Like `_read_backwards`, for only the commits that change one of `kinds` against their first parent.

        The kinds that each commit changes are cached, so the other commits of a repository are read once.
        """
        config, cache = self.book.config, self.book.file_cache
        table = f"changed-kinds-{digest(config.layout, sorted(self.repository.shallow_ends))}"
        known = cache.table(table) if cache else {}
        candidates = (row for row in reversed(commits) if not kinds.isdisjoint(known.get(row[0], kinds)))
        for log in self._read_backwards(candidates):
            for logged in (logged for logged in log if logged.commit not in known):
                names = tuple({kind.name for kind in config.kinds_of(logged.changes[0]).values()})
                if cache:
                    cache.add(table, logged.commit, names)
                known[logged.commit] = names
            yield [logged for logged in log if not kinds.isdisjoint(known[logged.commit])]

    def _read_backwards(self, newest_first: Iterator[CommitAndParents]) -> Iterator[list[CommitChanges]]:
        """Yield the commits' changes in growing batches, since few are usually needed.

        The newest batch comes first, and within a batch the oldest commit.
        """
        size = _RECENT_COMMITS
        while batch := list(islice(newest_first, size)):
            yield self._recent_changes(batch[::-1])
            size *= 8

    def _steps_backwards(self, batches: Iterator[list[CommitChanges]]) -> Iterator[Step]:
        """Yield the steps of `_read_backwards`, newest first.

        Callers stop where the book began, and finding the config of an older commit takes a walk through
        history. So the steps before a change of the config are made only when they are asked for.
        """
        for log in batches:
            cuts = {index for index, logged in enumerate(log) if self.configs.may_change(logged.changes[0])}
            for end, start in pairwise(sorted({0, *cuts, len(log)}, reverse=True)):
                yield from reversed(self._steps_of(log[start:end]))

    def _recent_changes(self, commits: Sequence[CommitAndParents]) -> list[CommitChanges]:
        """Like `read_changes`, but with a cache, since every check looks back at the same few commits."""
        cache, name = (
            self.book.file_cache,
            f"recent-{digest(self._paths, sorted(self.repository.shallow_ends))}",
        )
        rows = cache.table(name) if cache else {}
        unread = [row for row in commits if row[0] not in rows]
        found = {logged.commit: logged for logged in read_changes(self.repository, unread, self._paths)}
        log = [
            found.get(commit) or unpack_changes(commit, parents, rows[commit]) for commit, parents in commits
        ]
        if cache and len(commits) <= _RECENT_COMMITS:
            for commit, logged in found.items():
                paths = "\n".join(path for changes in logged.changes for path in changes)
                if len(paths) < _RECENT_CHARACTERS and not find_secrets(to_bytes(paths)):
                    cache.add(name, commit, pack_changes(logged))
            cache.keep(name, dict(commits))
        return log

    @cached_property
    def pending(self) -> Step:
        """The step from HEAD, or from the parents of a merge, to the snapshot being checked."""
        states = [self.configs.at(parent) for parent in self.parents]
        parent_configs = tuple(state.config or self.first_config for state in states) or (self.book.config,)
        changes = tuple(self.changes_since(parent) for parent in self.parents or (None,))
        creates = not any(state.is_book for state in states)
        return Step(None, self.parents, changes, parent_configs, self.book.config, creates)

    @cached_property
    def first_config(self) -> Config:
        """The config that applies to the commits from before the book."""
        for step in self.commits:
            if step.commit and (config := self.configs.at(step.commit).config):
                return config
        return self.book.config

    def read(self, tips: Sequence[str], without: Sequence[str] = (), limit: int = -1) -> list[Step]:
        """Return the steps that `tips` reach and `without` do not, whatever the scope."""
        commits = list_commits(self.repository, tips, without, limit)
        return self._steps(read_changes(self.repository, commits, self._paths))

    @property
    def _paths(self) -> list[str]:
        config = self.book.config
        return [config.root, *config.sources] if config.root else []

    def _steps(self, log: Sequence[CommitChanges]) -> list[Step]:
        """Like `_steps_of`, and also find out which versions of the protected files only grew."""
        steps = self._steps_of(log)
        versions: dict[str, list[str]] = defaultdict(list)
        for step in steps:
            for path, change in step.changes[0].items():
                if step.effective_configs[0].protects(path):
                    versions[path] += [file.blob for file in change if file and file.mode == "file"]
        for blobs in versions.values():
            if len(blobs) >= 2 * _MIN_VERSIONS_TO_TRACE or (len(blobs) > 1 and self.objects.lfs.is_used):
                self.objects.trace_growth(blobs)
        return steps

    def _steps_of(self, log: Sequence[CommitChanges]) -> list[Step]:
        states = [self.configs.follow(logged) for logged in log]
        first = next((state.config for state in states if state.config), self.book.config)
        steps = []
        for logged, own in zip(log, states, strict=True):
            before = [self.configs.at(parent) for parent in logged.parents]
            parent_configs = tuple(state.config or first for state in before) or (own.config or first,)
            creates = own.is_book and not any(state.is_book for state in before)
            steps.append(
                Step(
                    logged.commit,
                    logged.parents,
                    logged.changes,
                    parent_configs,
                    own.config or first,
                    creates,
                )
            )
        return steps

    def changes_since(self, commit: str | None) -> dict[str, Change]:
        """Return how the book's files in the snapshot being checked differ from a commit."""
        old_config = self.configs.at(commit).config if commit else None
        configs = {config for config in (self.book.config, old_config, self.base_config) if config}
        old = self.revision(commit) if commit else None
        return compare(old, self.book.snapshot, lambda path: any(config.claims(path) for config in configs))

    def revision(self, commit: str) -> Revision:
        if commit not in self._revisions:
            self._revisions[commit] = Revision(self.objects, commit)
        return self._revisions[commit]

    def book_at(self, commit: str) -> Book | None:
        """Return the book as a commit has it, or None if there was none yet."""
        config = self.configs.at(commit).config
        return Book(self.revision(commit), config) if config else None

    def message(self, commit: str | None) -> CommitMessage | None:
        """Return the message of a commit, or of the pending change if that has one yet."""
        return self._commit(commit)[0] if commit else self.scope.message

    def author(self, commit: str | None) -> Author:
        return self._commit(commit)[1] if commit else next_author(self.repository)

    def is_shallow_end(self, commit: str | None) -> bool:
        """Whether the commit has parents that this shallow clone lacks."""
        return commit is not None and commit in self.repository.shallow_ends and self._commit(commit)[2] > 0

    @cached_property
    def trunk(self) -> str | None:
        """The trunk's newest commit. The change under review cannot decide which branch the trunk is."""
        governing = self.base_config or self.pending.effective_configs[0]
        return self.branch_tip(governing.trunk) if governing.trunk and self.parents else None

    @cached_property
    def squashes(self) -> bool:
        """Whether branches land as one commit. The base or the trunk says so, never the branch itself."""
        config = self.base_config
        is_own_old_tip = self.scope.before and self.trunk and self.base not in self.trunk_line
        if self.trunk and (config is None or is_own_old_tip):
            config = self.configs.at(self.trunk).config
        return (config or self.pending.effective_configs[0]).squashes

    @cached_property
    def is_off_trunk(self) -> bool:
        """Whether the book has a trunk, and HEAD is not on it."""
        if self.trunk is None:
            return False
        branch = self.repository.branch()
        name = (self.base_config or self.pending.effective_configs[0]).trunk
        return branch != name if branch else self.repository.head not in self.trunk_line

    def branch_tip(self, name: str) -> str | None:
        """Return a branch's newest commit: as CI names it, or else here, or else at origin."""
        if self.scope.branch_at and self.scope.branch_at[0] == name:
            return self.scope.branch_at[1]
        refs = (f"refs/heads/{name}", f"refs/remotes/origin/{name}")
        return next(filter(None, map(self.repository.commit_id, refs)), None)

    @cached_property
    def protected(self) -> str | None:
        """The commit whose text is protected: HEAD or, with a trunk, the last one shared with that."""
        if not self.trunk or self.trunk == self.repository.head:
            return self.repository.head
        return next(iter(self.repository.merge_bases(self.trunk, *self.parents)), self.repository.head)

    @cached_property
    def trunk_line(self) -> frozenset[str]:
        """The commits along the trunk's first parents."""
        listed = self.repository.run("rev-list", "--first-parent", self.trunk) if self.trunk else b""
        return frozenset(listed.decode().split())

    def _commit(self, commit: str) -> tuple[CommitMessage, Author, int]:
        if commit not in self._commits:
            self._commits[commit] = parse_commit(self.objects.read(commit))
        return self._commits[commit]

    def _named_base(self) -> str | None:
        name = self.scope.base if self.scope.before is None else self.scope.before
        if name is None or (self.scope.before and re.fullmatch("0{40}|0{64}", name)):
            return None  # hosts name a first push by an id of zeros
        if commit := self.repository.commit_id(name):
            return commit
        flag = "--base" if self.scope.before is None else "--before"
        hint = "Check its spelling, or fetch it. In CI, check out the whole history (`fetch-depth: 0`)."
        raise ThreadbookError(f"{flag} names `{name}`, which is no commit here", hint)


def _without_unread(
    listing: Sequence[CommitAndParents], unread: Container[str], tips: Sequence[str]
) -> list[CommitAndParents]:
    """Leave out the unread commits, except `tips` and the parents of those that are read.

    An unread commit that stays gets its nearest remaining ancestor as its only parent. So if only A and E of
    the line A-B-C-D-E are read, the result is A-D-E.
    """
    needed = {*tips, *(parent for commit, parents in listing if commit not in unread for parent in parents)}
    kept: list[CommitAndParents] = []
    stand_ins: dict[str, tuple[str, ...]] = {}
    for commit, parents in listing:
        if commit not in unread:
            kept.append((commit, parents))
            continue
        ancestor = stand_ins.get(parents[0], parents[:1]) if parents else ()
        if commit in needed:
            kept.append((commit, ancestor))
        else:
            stand_ins[commit] = ancestor
    return kept
