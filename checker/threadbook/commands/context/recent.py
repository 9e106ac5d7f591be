"""The files that a branch has worked on lately, and the records that bear on them."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from threadbook.book.contents import Book
from threadbook.commands.context.marks import ReferenceMarker
from threadbook.git.repository import Repository
from threadbook.git.snapshots import WorkingTree
from threadbook.git.workspace import Workspace
from threadbook.ledger.chains import Chains

if TYPE_CHECKING:
    from threadbook.commands.why.matching import Match

_MAX_FILES = 200
_FOLDER_PENALTY = 3  # a record that only names a file's folder counts as this many changes older
_MAX_COMMITS_READ = 40
_COMMITS_ON_TRUNK = 5  # that count as recent where there is no branch
_SWEEPING_COMMIT = 200  # files; a commit with more, such as a reformatting, says nothing about the work


def records_about_recent_files(
    workspace: Workspace, chains: Chains, marker: ReferenceMarker, commit: str | None, wanted: set[str]
) -> dict[str, str]:
    """Map each `wanted` record that bears on a recent file to that file, the closest first.

    `commit` is the end of the history, or None for the working tree.
    """
    repository = workspace.repository
    book = chains.book
    has_code = any(path[0] != "." for path in set(book.snapshot.paths()).difference(book.files))
    ages = recent_files(repository, book, commit) if has_code and repository and repository.head else {}
    if not ages:
        return {}
    from threadbook.commands.why.matching import Matcher  # a book with no code around it never needs this

    among = wanted | chains.superseded_by.keys()  # a record inherits the files of those that it replaced
    matches = Matcher(workspace, book, chains, marker.drift, among).matches(ages)

    def distance(match: "Match") -> int:
        return min(ages[file] for file in match.files) + _FOLDER_PENALTY * (
            match.best_first[0].evidence == "folder"
        )

    matches.sort(key=distance)
    return {
        match.record: min(match.files, key=ages.__getitem__) for match in matches if match.record in wanted
    }


def recent_files(repository: Repository, book: Book, commit: str | None) -> dict[str, int]:
    """Return the files outside the book that changed last, each with how many changes ago that was."""
    ages: dict[str, int] = {}
    for age, files in enumerate(_changes(repository, book, commit)):
        for path in files[: _MAX_FILES - len(ages)]:
            ages.setdefault(path, age)
    return ages


def _changes(repository: Repository, book: Book, commit: str | None) -> Iterator[list[str]]:
    """Yield the uncommitted files, and then those of the branch's commits, or else of the last few."""
    config, tree = book.config, book.snapshot

    def outside_book(paths: Iterable[str]) -> list[str]:
        return [path for path in paths if path and not config.claims(path)]

    def commits(*revisions: str) -> list[list[str]]:
        options = ("--no-merges", "--no-renames", "--no-show-signature", "--name-only", "-z", "--format=%x01")
        log = repository.try_run("log", f"-{_MAX_COMMITS_READ}", *options, *revisions, "--") or ""
        changes = (outside_book(listing.lstrip("\0\n").split("\0")) for listing in log.split("\x01"))
        # The commit that installs the book's hooks and CI is not work on the code.
        return [
            files
            for files in changes
            if any(path[0] != "." for path in files) and len(files) <= _SWEEPING_COMMIT
        ]

    if commit is None and (
        isinstance(tree, WorkingTree)
        and repository.head
        and not outside_book([*tree.unstaged, *tree.staged_since(repository.head)])
    ):
        yield []  # git has looked at every file already, and only the book has changed
    elif commit is None:
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules")
        rows = repository.names("--no-optional-locks", "status", *options)
        if len(rows) > _SWEEPING_COMMIT:  # such as the output of a build that git does not ignore
            rows = [row for row in rows if not row.startswith("??")]
        yield outside_book(row[3:] for row in rows)  # each begins with two letters and a space
    names = [config.trunk] if config.trunk else ["main", "master"]
    trunks = [f"^refs/{place}/{name}" for name in names for place in ("heads", "remotes/origin")]
    tip = commit or "HEAD"
    yield from commits("--ignore-missing", tip, *trunks) or commits(tip)[:_COMMITS_ON_TRUNK]
