"""Looking for identifiers and named scripts in the repository's code, now and in the past, with no parser.

A *term* is an identifier, such as `give_refund`, or a runner and its script, such as `npm build`.
"""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from enum import IntEnum
from functools import cache, cached_property

from threadbook.base.cache import digest
from threadbook.base.errors import Unreadable
from threadbook.base.patterns import lazy_pattern
from threadbook.base.text import canonical, is_binary, to_text
from threadbook.book.contents import Book
from threadbook.book.references import is_distinctive
from threadbook.book.snapshot import Overlay, Snapshot, paths_to_compare
from threadbook.git.history import History, Memo
from threadbook.git.objects import Objects
from threadbook.git.repository import GitError
from threadbook.git.snapshots import Revision, WorkingTree

_MAX_BYTES = 1 << 20  # a larger file is data, or generated
_LAST_SEARCH = ""  # the key of a row that is no term
_FEW_TERMS = 12  # with more, splitting a file into words is faster than searching for each
_FOLLOWED_FILES = 4  # of those that had a term, to find the commit that removed it

_NOT_CODE = lazy_pattern(
    r"(?:\.(?:mdx?|mdc|markdown|rst|adoc|org|tex|(?<!cmakelists\.)txt|log|patch|diff|jsonl|ndjson|lock|map|snap"
    r"|min\.js|svg|png|jpe?g|gif|webp|ico|pdf|zip|gz|woff2?|mp[34])"
    r"|(?:^|/)(?:change-?log|changes|news|history|release[-_]?notes)(?:\.(?:html|json|ya?ml|xml))?)$",
    re.IGNORECASE,
)
_SCRIPT_FILES = {
    "npm": lazy_pattern(r"(?:^|/)package\.json$"),
    "make": lazy_pattern(r"(?:^|/)(?:GNU)?[Mm]akefile(?:\.\w+)?$|\.(?:mk|make?)$"),
    "just": lazy_pattern(r"(?:^|/)\.?[Jj]ustfile$|\.just$"),
}
_MAKE_RULE = lazy_pattern(r"^([^\s#:=][^#:=\n]*)::?(?!:?=)", re.MULTILINE)
_JUST_RECIPE = lazy_pattern(r"^(?:alias +([\w-]+)|@?([\w-]+)[^:\n]*:(?!=))", re.MULTILINE)
_WORD_BYTES = bytes(byte if chr(byte).isalnum() or byte == ord("_") else ord(" ") for byte in range(256))
_COMMENT = lazy_pattern(r"(?:^|\s)(?:#(?:\s|$)|//)|^\s*(?:/\*|\*\s|--\s|;;|<!--|\"\"\")")
# These two match the part of a line that comes before a name.
_KEYWORD_BEFORE = lazy_pattern(
    r"\b(?:def\w*|class|func|fn|fun|function|sub|subroutine|proc|procedure|type|struct|enum|interface|trait"
    r"|module|object|record|protocol|const|let|var|val|table|view|exists)\*?\s+(?:\([^()]*\)\s*|\w+[.:])?$",
    re.IGNORECASE,
)
_TYPE_BEFORE = lazy_pattern(
    r"[\s(@$-]*(?!.*\b(?:return|await|new|import|from|use|throw|raise|yield|if|in|not|assert|with|extends)\b)"
    r"(?:[\w<>\[\],:*&? \t]*[\s*&:]|(?:self|this|(?:module\.)?exports)\.)?"
)


class Presence(IntEnum):
    """How a file has a term."""

    USED = 1
    DEFINED = 2  # or used in a way that shows it to be the project's own


def terms_in(path: str, data: bytes, terms: Collection[str]) -> dict[str, Presence]:
    """Return those of `terms` that a file of code has outside its comments."""
    if is_binary(data):
        return {}
    data = canonical(data)
    found = {term: Presence.DEFINED for term in scripts_of(path, data) if term in terms}
    if len(terms) <= _FEW_TERMS:
        names = [term for term in terms if " " not in term and term.encode() in data]
    else:
        words = set(to_text(data.translate(_WORD_BYTES)).split())
        names = [term for term in terms if term in words]
    text = to_text(data) if names else ""
    return found | {name: presence for name in names if (presence := _presence(text, name))}


def scripts_of(path: str, data: bytes) -> list[str]:
    """Return the scripts that a package.json, a Makefile or a justfile defines, each as `make test`."""
    runner = _runner_of(path)
    names: Iterable[str] = ()
    if runner == "npm":
        try:
            names = list(json.loads(data).get("scripts") or ())
        except (ValueError, AttributeError, TypeError):  # a file in the middle of an edit loses no script
            names = re.findall(r'"([^"\n]+)"\s*:', to_text(data))
    elif runner == "make":
        names = " ".join(_MAKE_RULE.findall(to_text(data))).split()
    elif runner == "just":
        names = map("".join, _JUST_RECIPE.findall(to_text(data)))
    return [f"{runner} {name}" for name in names]


@cache
def _runner_of(path: str) -> str | None:
    return next((runner for runner, pattern in _SCRIPT_FILES.items() if pattern.search(path)), None)


def _presence(text: str, name: str) -> Presence | None:
    """Return whether the code defines a name or only uses it, or None if at most its comments have it."""
    presence = None
    for match in re.finditer(rf"{name}(?<!\w{name})\b", text):
        before = text[max(0, match.start() - 200) : match.start()].rpartition("\n")[2]
        if not _COMMENT.search(before):
            if _is_project_name(before, name, text[match.end() : match.end() + 200].partition("\n")[0]):
                return Presence.DEFINED
            presence = Presence.USED
    return presence


def _is_project_name(before: str, name: str, after: str) -> bool:
    """Return whether a line suggests that a name is the project's own. An ordinary word needs more proof.

    `def refund(`, `int refund(int id) {`, `max_retries = 3` and `getenv("PAY_URL")` do. `x = parseInt(y)`
    does not, since that name may be a library's. Unlike `why`, which looks for the file that holds a
    definition, this also accepts uses: a variable of the environment is defined in no file.
    """
    if _KEYWORD_BEFORE.search(before):
        return True
    opens_statement = bool(_TYPE_BEFORE.fullmatch(before))
    if not is_distinctive(name):
        is_constant = name.isupper() and re.match(r"\s*[:?]?=", after)
        return opens_statement and bool(is_constant or re.fullmatch(r"\s*\([^()]*\)[^=;()]*\{.*", after))
    return opens_statement or name.isupper() or (before[-1:] in "\"'" and after[:1] == before[-1:])


def without_overlays(snapshot: Snapshot) -> tuple[Snapshot, set[str]]:
    """Return the snapshot to which some proposed edits apply, and the paths of those edits."""
    paths: set[str] = set()
    while isinstance(snapshot, Overlay):
        paths.update(snapshot.files)
        snapshot = snapshot.under
    return snapshot, paths


class CodeSearch:
    """Searches the files that are neither part of the book nor documentation."""

    def __init__(self, objects: Objects, book: Book, tip: str) -> None:
        """`tip` is the commit that the book's snapshot is based on."""
        self.tip = tip
        self.objects = objects
        self.book = book
        # What counts as code depends on the book's kinds, so they are part of each cached question.
        self.kinds_key = digest([kind.globs for kind in book.config.kinds.values()], book.config.sources)

    def is_code(self, path: str) -> bool:
        """Return whether a file is searched. Documents, generated files and the book's own files are not."""
        return not (_NOT_CODE.search(path) or self.book.config.kind_of(path))

    def missing(self, terms: Collection[str]) -> Set[str]:
        """Return those of `terms` that the snapshot's code lacks, leaving aside untracked files.

        For each term, the cache names a file that has it, or else says that the last search found none. It
        also has that search's commit and uncommitted paths, so that only files changed since are read.
        """
        file_cache, table = self.book.file_cache, f"code-{self.kinds_key}"
        cached = file_cache.table(table) if file_cache else {}
        unknown = {term for term in terms if not (cached.get(term) and self._still_has(*cached[term]))}
        if not unknown:
            return unknown
        absent = {term for term, row in cached.items() if not row}
        changed = self._changed_since(*cached[_LAST_SEARCH]) if _LAST_SEARCH in cached else None
        found = self._first_files_with(self._blobs(changed or ()), unknown | absent)
        if unsearched := (unknown | absent if changed is None else unknown - absent) - found.keys():
            found |= self._first_files_with(self._blobs(self.book.snapshot.paths()), unsearched)
        rows = {term: found.get(term, ()) for term in unknown | absent}
        for key, row in (rows | {_LAST_SEARCH: (self.tip, tuple(sorted(self.uncommitted)))}).items():
            if file_cache and cached.get(key) != row:
                file_cache.add(table, key, row)
        return self._lacking_in(self._unstored_paths - self._untracked_paths, unknown - found.keys())

    def missing_from_untracked(self, terms: Set[str]) -> Set[str]:
        """Return those of `terms` that no untracked file has. Ask last, since a build leaves thousands."""
        return self._lacking_in(self._untracked_paths, terms)

    def _lacking_in(self, paths: Iterable[str], terms: Set[str]) -> Set[str]:
        """Return those of `terms` that none of these files has. Nothing is cached, since git lacks them."""
        for path in filter(self.is_code, paths):
            if not terms:
                break
            with suppress(Unreadable):
                if self.book.snapshot.size(path) <= _MAX_BYTES:
                    terms = terms - terms_in(path, self.book.snapshot.read(path), terms).keys()
        return terms

    @cached_property
    def uncommitted(self) -> Collection[str]:
        """The files of code in which the snapshot differs from the commit that it is based on."""
        tip, snapshot = Revision(self.objects, self.tip), self.book.snapshot
        return {
            path
            for path in paths_to_compare(tip, snapshot)
            if self.is_code(path) and (path in self._unstored_paths or tip.stat(path) != snapshot.stat(path))
        }

    def terms_in_files(self, files: Mapping[str, str], terms: Collection[str]) -> set[str]:
        """Return those of `terms` that some of these files have. `files` gives each path's blob."""
        return set(self._first_files_with(files, set(terms)))

    def _still_has(self, path: str, blob: str) -> bool:
        return self._blobs([path]).get(path) == blob

    def _changed_since(self, commit: str, uncommitted: Iterable[str]) -> set[str] | None:
        """Return the paths that may differ from those of an earlier search, or None if its commit is lost."""
        with suppress(GitError):
            return {*uncommitted, *paths_to_compare(Revision(self.objects, commit), self.book.snapshot)}
        return None

    def _blobs(self, paths: Iterable[str]) -> dict[str, str]:
        """Return the blob of each of these paths that is a file of code, and whose content git has."""
        stored = (path for path in paths if path not in self._unstored_paths and self.is_code(path))
        files = ((path, self.book.snapshot.stat(path)) for path in stored)
        return {path: file.blob for path, file in files if file and file.mode == "file"}

    def _first_files_with(self, files: Mapping[str, str], terms: set[str]) -> dict[str, tuple[str, ...]]:
        """Return the path and the blob of one file that has each term. Reading stops once all are found."""
        found: dict[str, tuple[str, ...]] = {}
        wanted = set(terms)
        if all(" " in term for term in wanted):  # only scripts
            files = {path: blob for path, blob in files.items() if wanted and _runner_of(path)}
        for path, data in self.contents(files):
            for term in terms_in(path, data, wanted):
                found[term] = path, files[path]
                wanted.remove(term)
            if not wanted:
                break
        return found

    def contents(self, files: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
        """Return the path and the content of each file of code. `files` gives each path's blob."""
        paths = list(filter(self.is_code, files))
        self.objects.prefetch([files[path] for path in paths])
        return ((path, self.read(files[path])) for path in paths)

    def read(self, blob: str) -> bytes:
        """Return a blob, or nothing if it is large, or is a submodule's commit."""
        with suppress(GitError):
            if self.objects.size(blob) <= _MAX_BYTES:
                return self.objects.read(blob)
        return b""

    @cached_property
    def _untracked_paths(self) -> set[str]:
        snapshot, _ = without_overlays(self.book.snapshot)
        return snapshot.untracked & self._unstored_paths if isinstance(snapshot, WorkingTree) else set()

    @cached_property
    def _unstored_paths(self) -> set[str]:
        """The paths whose content may not be in git yet."""
        snapshot, overlaid = without_overlays(self.book.snapshot)
        paths = set(overlaid)
        if isinstance(snapshot, WorkingTree):
            # Hashing tells a tracked file that changed from one that was only touched.
            snapshot.prepare(filter(self.is_code, snapshot.loose - snapshot.untracked))
            paths |= snapshot.loose
        return {path for path in paths if path not in overlaid or self.book.snapshot.stat(path)}


class CodeHistory:
    """Searches earlier versions of the code for terms that today's lacks."""

    def __init__(self, code: CodeSearch, history: History, memo: Memo) -> None:
        self.code = code
        self.history = history
        self.memo = memo
        self._definers: dict[tuple[int, frozenset[str]], dict[str, list[str]]] = {}
        self._defined: dict[tuple[str, str, frozenset[str]], list[str]] = {}

    @cached_property
    def changed_paths(self) -> list[str]:
        """The files of code that may have had other content than today's. No others can have lost a term."""
        history, uncommitted = self.history, self.code.uncommitted
        changed = (
            path for path in history.paths if history.has_several_versions(path) or path in uncommitted
        )
        return sorted(filter(self.code.is_code, changed))

    def definers(self, commit: int, term: str, missing: frozenset[str]) -> tuple[str, ...]:
        """Return files that defined a term at a commit. All the `missing` terms are searched for at once."""
        question = ("definers", self.code.kinds_key, self.history.ids[commit], term)
        if (row := self.memo.get(*question)) is None:
            if (commit, missing) not in self._definers:
                self._definers[commit, missing] = self._definers_at(commit, missing)
            row = self.memo.put(
                tuple(self._definers[commit, missing].get(term, ())[:_FOLLOWED_FILES]), *question
            )
        return row

    def removal(self, term: str, paths: Iterable[str]) -> int | None:
        """Return the commit that removed a term from these files, or None if that is uncommitted."""
        history = self.history
        removals: list[int] = []
        followed = list(paths)
        for path in followed:  # it grows if the term moved to another file
            head_blob = history.blob_at(history.tips[0], path)
            if path in self.code.uncommitted and self._has(path, head_blob, term):
                return None
            if row := self._removal_from(term, path):
                removals.append(history.numbers[row[0]])
                followed += [other for other in row[1:] if other not in followed]
        return max(removals, key=history.rank.__getitem__, default=None)

    def _removal_from(self, term: str, path: str) -> tuple[str, ...]:
        """Return the last commit that took a term out of a file, then its other files that have the term."""
        history = self.history
        newest = history.last_change(history.tips[0], path)
        if newest is None:  # the file came and went on a merged branch
            commits = [commit for commit, _ in history.versions(path) if commit in history.rank]
            newest = max(commits, key=history.rank.__getitem__)
        commit: int | None = newest
        row = None
        while commit is not None and history.parents[commit]:
            if (
                row := self.memo.get("removal", self.code.kinds_key, history.ids[commit], path, term)
            ) is not None:
                break
            if any(
                self._has(path, history.blob_at(parent, path), term) for parent in history.parents[commit]
            ):
                others = [
                    other
                    for other in filter(self.code.is_code, history.changed_by(commit))
                    if self._has(other, history.blob_at(commit, other), term)
                ]
                row = (history.ids[commit], *others[:_FOLLOWED_FILES])
                break
            earlier = [history.last_change(parent, path) for parent in history.parents[commit]]
            commit = max(
                (other for other in earlier if other is not None), key=history.rank.__getitem__, default=None
            )
        return self.memo.put(row or (), "removal", self.code.kinds_key, history.ids[newest], path, term)

    def _has(self, path: str, blob: str | None, term: str) -> bool:
        return blob is not None and term in terms_in(path, self.code.read(blob), (term,))

    def _definers_at(self, commit: int, missing: frozenset[str]) -> dict[str, list[str]]:
        """Map each missing term to the files that defined it at a commit."""
        history, defined = self.history, self._defined
        blobs = ((path, history.blob_at(commit, path)) for path in self.changed_paths)
        files = {
            path: blob
            for path, blob in blobs
            if blob and (path in self.code.uncommitted or blob != history.blob_at(history.tips[0], path))
        }
        unread = {path: blob for path, blob in files.items() if (path, blob, missing) not in defined}
        for path, data in self.code.contents(unread):
            found = terms_in(path, data, missing).items()
            defined[path, files[path], missing] = [term for term, how in found if how == Presence.DEFINED]
        definers: dict[str, list[str]] = {}
        for path, blob in files.items():
            for term in defined[path, blob, missing]:
                definers.setdefault(term, []).append(path)
        return definers
