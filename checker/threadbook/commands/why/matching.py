"""Matching files against what a book mentions, and ranking the records that bear on them."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import get_args

from threadbook.base.text import canonical
from threadbook.book.contents import Book
from threadbook.book.kinds import fold
from threadbook.commands.why.definitions import COMMON_NAMES, defined_names, defines, read_source
from threadbook.commands.why.mentions import Evidence, Mention, Mentions, is_one_word
from threadbook.git.code_search import scripts_of
from threadbook.git.history import Memo
from threadbook.git.workspace import Workspace
from threadbook.ledger.chains import Chains
from threadbook.ledger.drift import ReferenceTracker

_MAX_DEFINING_FILES = 3  # a word that more files define stands for none of them
_STRENGTH = {evidence: position for position, evidence in enumerate(get_args(Evidence))}
_FORCES = ("in force", "waiting", "retired", "superseded", "rejected")


@dataclass
class Match:
    """A record that bears on some of the files."""

    record: str
    mentions: dict[Mention, int] = field(default_factory=dict)  # with the length of the path that matched
    files: dict[str, None] = field(default_factory=dict)  # in the order in which they were asked about
    is_inherited: bool = False  # whether the mentions are those of entries that it supersedes

    @property
    def best_first(self) -> list[Mention]:
        """The mentions, from the strongest evidence to the weakest."""
        return sorted(self.mentions, key=lambda one: (_STRENGTH[one.evidence], -self.mentions[one], one.line))


class Matcher:
    """Finds the records of a book that bear on files of its repository."""

    def __init__(
        self,
        workspace: Workspace,
        book: Book,
        chains: Chains,
        drift: ReferenceTracker | None = None,
        among: Container[str] | None = None,
    ) -> None:
        """With `among`, only those records are looked at."""
        self._among = among
        self.workspace = workspace
        self.book = book
        self.chains = chains
        self.drift = drift or ReferenceTracker(book, workspace.objects)

    @cached_property
    def mentions(self) -> Mentions:
        return Mentions(self.book, self.drift, self._among)

    def matches(
        self,
        files: Iterable[str],
        other_versions: Callable[[str], bytes] = lambda path: b"",
        *,
        with_backlinks: bool = False,
    ) -> list[Match]:
        """Return the records that bear on these files, the most binding first.

        `other_versions` gives a file's earlier or proposed text, whose names count too. A file of the book
        itself is matched only by `When:`, unless `with_backlinks` is set.
        """
        found: dict[str, Match] = {}
        files = list(dict.fromkeys(files))
        by_name = self._by_name(files, other_versions)
        for file in files:
            takes_any = with_backlinks or file not in self.book.kinds
            for mention, length in (*self.mentions.of_path(file), *by_name.get(file, ())):
                if mention.record != file and (takes_any or mention.evidence == "when"):
                    match = found.setdefault(mention.record, Match(mention.record))
                    match.mentions[mention] = length
                    match.files[file] = None
        self._add_successors(found)
        newest_first = sorted(found, key=lambda path: (self.book.date(path), path), reverse=True)
        return sorted((found[path] for path in newest_first), key=self._rank)

    def is_current(self, record: str) -> bool:
        """Return whether a record speaks of today, unlike a report or a closed thread."""
        kind = self.book.kinds[record]
        if kind.category == "append-only":
            return kind.gives_guidance
        return self.book.progress(record) != "closed"

    def successors(self, record: str) -> list[str]:
        """Return the entries in force that replace a record, and have no `When:` of their own."""
        if record not in self.chains.superseded_by:
            return []
        return [path for path in self.chains.in_force_instead(record) if not self.book.outline(path).when]

    def _add_successors(self, found: dict[str, Match]) -> None:
        """Add what replaced a matching record, since it may not name the file again."""
        for old in list(found.values()):
            for path in self.successors(old.record):
                match = found.setdefault(path, Match(path, is_inherited=True))
                if match.is_inherited:
                    match.mentions |= old.mentions
                    match.files |= old.files

    def _rank(self, match: Match) -> tuple[int, ...]:
        """Return the sort key of a match. The guide to `why` explains the order."""
        kind, best = self.book.kinds[match.record], match.best_first[0]
        is_binding = kind.gives_guidance or kind.category == "static" or kind.is_a("rules")
        return (
            _FORCES.index(self.chains.force(match.record)),
            not (self.is_current(match.record) or best.evidence == "when"),
            not (is_binding or best.evidence == "when"),
            _STRENGTH[best.evidence],
            not is_binding,
            match.is_inherited,
            -match.mentions[best] if best.evidence in ("when", "folder") else 0,
            -len(match.files),
            -len({mention.written for mention in match.mentions if mention.evidence != "folder"}),
        )

    def _by_name(
        self, files: list[str], other_versions: Callable[[str], bytes]
    ) -> Mapping[str, list[tuple[Mention, int]]]:
        """Return for each file the mentions of the names and the scripts that it defines."""
        names = self.mentions.names
        found: dict[str, list[tuple[Mention, int]]] = defaultdict(list)
        unqualified: dict[str, list[tuple[str, str, Mention]]] = defaultdict(list)  # by extension
        for file in files if names or self.mentions.scripts else ():
            versions = read_source(self.workspace.disk(file)), other_versions(file)
            source = b"\n".join(versions)
            found[file] += [(mention, 0) for mention in self._scripts_in(file, versions)]
            for name in sorted(defined_names(file, source, names.keys())):
                for mention in names[name]:
                    owner = mention.owner
                    if not is_one_word(name) or (owner and _is_owner(owner, file, source)):
                        found[file].append((mention, 0))
                    elif not owner and name.lower().strip("_") not in COMMON_NAMES:
                        unqualified[posixpath.splitext(file)[1]].append((file, name, mention))
        for extension, candidates in unqualified.items():
            widespread = self._widely_defined({name for _, name, _ in candidates}, extension)
            for file, name, mention in candidates:
                found[file] += [] if name in widespread else [(mention, 0)]
        return found

    def _scripts_in(self, file: str, versions: Iterable[bytes]) -> Iterator[Mention]:
        """Yield the mentions of the scripts that some version of a file defines."""
        if mentioned := self.mentions.script_files.get(fold(file).rpartition("/")[2]):
            defined = {script for data in versions for script in scripts_of(file, canonical(data))}
            for script in filter(defined.__contains__, mentioned):
                yield from self.mentions.scripts[script]

    def _widely_defined(self, names: set[str], extension: str) -> set[str]:
        """Return the names that many committed files with this extension define."""
        repository = self.workspace.repository
        if not (repository and repository.head):
            return set()
        memo = Memo(self.book.file_cache, "definers")
        if unknown := sorted(name for name in names if memo.get(repository.head, extension, name) is None):
            options = ("-I", "-z", "-w", "-F", "--no-color", "--no-line-number", "--no-column")
            arguments = (*options, *(f"-e{name}" for name in unknown), repository.head, "--", f"*{extension}")
            output = repository.with_pathspec_magic().try_run("grep", *arguments) or ""
            rows = [row.partition("\0") for row in output.split("\n")]
            for name in unknown:
                files = {file for file, _, line in rows if name in line and defines(line, name)}
                memo.put((len(files) > _MAX_DEFINING_FILES,), repository.head, extension, name)
        widespread = {name for name in names if memo.get(repository.head, extension, name) == (True,)}
        memo.drop_unused()
        return widespread


def _is_owner(owner: str, file: str, source: bytes) -> bool:
    """Return whether the file is the module `owner`, is in that package, or defines that class."""
    folder_and_name = [part.partition(".")[0] for part in fold(file).split("/")[-2:]]
    return fold(owner) in folder_and_name or bool(defined_names(file, source, {owner}))
