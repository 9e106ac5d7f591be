"""Every place where a book names a file, a folder, a pattern of paths or a name in the code."""

import json
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple

from threadbook.base import progress
from threadbook.base.braces import expand_braces
from threadbook.base.cache import digest, plain_tuples
from threadbook.base.errors import Unreadable
from threadbook.base.patterns import lazy_pattern
from threadbook.book.contents import Book
from threadbook.book.kinds import Glob, fold
from threadbook.book.links import Links
from threadbook.book.reference_paths import fixed_part
from threadbook.book.references import Reference, references_of
from threadbook.book.visibility import WHEN, directives_of
from threadbook.git.snapshots import Revision
from threadbook.ledger.drift import ReferenceTracker

# How a record bears on a file, from the strongest evidence to the weakest.
Evidence = Literal["when", "path", "name", "folder"]

_WILDCARD = lazy_pattern(r"[*?\[]")
_LOOKS_LIKE_PATH = lazy_pattern(r"[/\\*]|\w\.\w+$")
_IDENTIFIER = lazy_pattern(r"(?:(\w+)(?:\.|::))*(\w+)(\(\))?")
_WHEN_LINE = lazy_pattern(r"^\W{0,12}when\W{0,4}:", re.IGNORECASE | re.MULTILINE)
_PACKAGE_RUNNER = lazy_pattern(r"\b(?:npm|pnpm|yarn|bun) +(?:run +)?$")
_MAX_FILES_IN_FOLDER = 100
_SCRIPT_FILES = {"npm": ("package.json",), "make": ("makefile", "gnumakefile"), "just": ("justfile",)}


class Mention(NamedTuple):
    """One thing that a record names."""

    record: str
    line: int  # 0 for the `When:` of the whole record
    evidence: Evidence
    written: str  # as the record has it
    owner: str = ""  # the module or class that a name is written with
    moved_to: str = ""  # today's path, if the one written has moved


_as_mention = partial(tuple.__new__, Mention)  # twice as fast as calling a named tuple


class Mentions:
    """What the records of a book name, in tables to look a file up in. Paths are folded.

    A path that has moved is listed under both its old and its new name.
    """

    def __init__(self, book: Book, drift: ReferenceTracker, among: Container[str] | None = None) -> None:
        """With `among`, the other records are not read, and an edit of one leaves the cached tables valid."""
        self.book = book
        self._cache_table = "mentions" if among is None else "mentions-of-some"
        self.drift = drift
        self.paths: dict[str, list[Mention]] = defaultdict(list)  # of files and folders, with no final slash
        self.endings: dict[str, list[Mention]] = defaultdict(list)  # of paths that do not exist yet
        self.globs: dict[Glob, list[Mention]] = defaultdict(list)
        self.names: dict[str, list[Mention]] = defaultdict(list)
        self.scripts: dict[str, list[Mention]] = defaultdict(list)  # such as `make test`
        self.followed: dict[str, str | None] = {}  # today's path for each path that was looked up
        self._links = Links(book)
        self._meant: dict[object, list[str]] = {}
        # A symlink, such as CLAUDE.md, would repeat the record that it leads to.
        records = [
            path
            for path, kind in book.records.items()
            if (among is None or path in among) and not kind.is_a("log") and book.stats[path].mode == "file"
        ]
        key = self._cache_key(records)
        if not (key and self._load(key)):
            if drift.objects:
                drift.objects.prefetch(
                    [book.stats[path].blob for path in records if not book.cached_row(path)]
                )
            for path in progress.counted("Reading records", records):
                self._add_record(path)
            if key and not (among is not None and any(map(self._may_link_to_code, records))):
                self._store(key)

    def of_path(self, path: str) -> Iterator[tuple[Mention, int]]:
        """Yield the mentions of a file and its folders, each with the length of the path that matched."""
        folded = fold(path)
        for glob, mentions in self.globs.items():
            if glob.matches(folded):
                yield from ((mention, len(glob.fixed)) for mention in mentions)
        yield from ((mention, len(folded)) for mention in self.paths.get(folded, ()))
        parts = folded.split("/")
        for ending in ("/".join(parts[start:]) for start in range(1, len(parts))):
            yield from ((mention, len(ending)) for mention in self.endings.get(ending, ()))
        while folded := folded.rpartition("/")[0]:
            for mention in self.paths.get(folded, ()):
                yield mention._replace(evidence=_for_folder(mention.evidence)), len(folded)

    def _may_link_to_code(self, record: str) -> bool:
        """Return whether it has a link like `[[pay.py]]`, which a new title of any record could take over."""
        return any(link.wiki and "." in link.target for link in self.book.outline(record).links)

    def _cache_key(self, records: list[str]) -> str | None:
        """Return a hash of all that the tables depend on, or None if there is no cache."""
        book, objects = self.book, self.drift.objects
        if not (objects and book.file_cache and book.file_cache.cache.is_on):
            return None
        history = (objects.repository.next_parents, sorted(objects.repository.shallow_ends))
        commit = book.snapshot.commit if isinstance(book.snapshot, Revision) else None
        settings = (book.config.root, json.dumps(book.config.settings))
        blobs = [book.stats[path].blob + path for path in records]
        return digest(history, commit, settings, "".join(blobs), "\0".join(sorted(book.snapshot.paths())))

    def _load(self, key: str) -> bool:
        """Fill the tables from the cache, and return whether it had them."""
        assert self.book.file_cache
        row = self.book.file_cache.table(self._cache_table).get("")
        if not row or row[0] != key or any(self.book.snapshot.stat(path) != file for path, file in row[1]):
            return False
        _, _, self.followed, *tables = row
        for table, stored in zip(self._tables, tables, strict=True):
            for target, mentions in stored:
                table[Glob(*target) if table is self.globs else target] = list(map(_as_mention, mentions))
        return True

    def _store(self, key: str) -> None:
        """Write the tables to the cache."""
        book, objects = self.book, self.drift.objects
        assert book.file_cache and objects
        # Where an uncommitted move leads depends on the content of the changed files too.
        head = objects.repository.head
        changed = (Revision(objects, head).differing(book.snapshot) if head else None) or ()
        has_deletion = any(path not in book.snapshot.paths() for path in changed)
        files = [(path, book.snapshot.stat(path)) for path in changed if has_deletion]
        tables = [
            [
                ((target.fixed, target.wild) if table is self.globs else target, plain_tuples(mentions))
                for target, mentions in table.items()
            ]
            for table in self._tables
        ]
        row = (key, [(path, file and tuple(file)) for path, file in files], self.followed, *tables)
        book.file_cache.add(self._cache_table, "", row)

    @property
    def _tables(self) -> tuple[dict[Any, list[Mention]], ...]:
        return self.paths, self.endings, self.globs, self.names, self.scripts

    def _add_record(self, record: str) -> None:
        """Add a record's `When:` items, its wikilinks and its references to the tables."""
        whole_record = self.book.outline(record).when
        for item in whole_record:
            self._add_when(record, 0, item)
        kind = self.book.kinds[record]
        for line, item in _section_items(self.book, record):
            self._add_when(record, line, item)
        for link in self.book.outline(record).links:
            path = self._links.resolve(record, link) if link.wiki else None
            if path and not self.book.credentials_in(record, link.target):
                self._add_path(path, Mention(record, link.line, "path", link.target))
        is_list = kind.category != "append-only" and not kind.settings.get("statuses")
        for reference in references_of(self.book, record):
            if is_list and reference.is_dated:  # such as a ticked task
                continue
            is_in_when = reference.in_when and any(reference.text in item for item in whole_record)
            if not (is_in_when and reference.kind == "path"):
                self._add_reference(record, reference, "when" if is_in_when else "path")

    def _add_reference(self, record: str, reference: Reference, evidence: Evidence) -> None:
        mention = Mention(record, reference.line, evidence, reference.text)
        if reference.kind == "name":
            written = ".".join(filter(None, (reference.owner, reference.text)))
            self.names[reference.target].append(
                Mention(record, reference.line, "name", written, reference.owner)
            )
        elif reference.kind == "script":
            before = self.book.text(record).split("\n")[reference.line - 1][: reference.column]
            runner = _PACKAGE_RUNNER.search(before)
            command = runner[0] + reference.text if runner else reference.target
            self.scripts[reference.target].append(Mention(record, reference.line, "name", command))
        elif "*" in reference.target:
            # `*.go` in a sentence is about no file in particular.
            if (folder := fixed_part(reference)) and not self._is_too_broad(folder, mention):
                self._add_glob(reference.target, mention._replace(evidence="folder"))
        elif meant := self._paths_meant(record, reference):
            if len(meant) == 1 and not self._is_too_broad(meant[0], mention):
                self._add_path(meant[0], mention)
        else:  # it may be written later
            for path in self.drift.targets(record, reference)[:1]:
                self._add_path(path, mention)
            if reference.kind == "path":
                self.endings[fold(reference.target)].append(mention)

    def _is_too_broad(self, path: str, mention: Mention) -> bool:
        """Return whether this is a passing mention of a large folder at the top, such as `src/`.

        A static record, such as the conventions, means every file there.
        """
        is_meant = mention.evidence == "when" or self.book.kinds[mention.record].category == "static"
        return not is_meant and self._top_folder_sizes[path] > _MAX_FILES_IN_FOLDER

    @cached_property
    def _top_folder_sizes(self) -> Counter[str]:
        return Counter(path.partition("/")[0] for path in self.book.snapshot.paths())

    def _paths_meant(self, record: str, reference: Reference) -> list[str]:
        key = (posixpath.dirname(record), reference.kind, reference.text)
        if key not in self._meant:
            self._meant[key] = self.drift.paths_meant(record, reference)
        return self._meant[key]

    def _add_when(self, record: str, line: int, item: str) -> None:
        """Add an item of `When:`. As in .gitignore, one without a slash matches at any depth."""
        if self.book.credentials_in(record, item):
            return
        words = [word.strip("'\"“”‘’").rstrip(".") for word in item.split()]
        for written in dict.fromkeys([item, *filter(_LOOKS_LIKE_PATH.search, words)]):
            mention = Mention(record, line, "when", written)
            if (name := _IDENTIFIER.fullmatch(written)) and (name[3] or not is_one_word(name[2])):
                self.names[name[2]].append(mention._replace(owner=name[1] or ""))
            for pattern in expand_braces(written.replace("\\*", "*").replace("\\_", "_").replace("\\", "/")):
                if pattern.strip("./") and "/" not in pattern.rstrip("/"):
                    self._add_glob(f"**/{pattern.rstrip('/')}/**", mention)
                if "*" not in pattern and _LOOKS_LIKE_PATH.search(pattern):  # it may be the end of a path
                    meant = self._paths_meant(record, Reference("path", pattern, pattern, line, 0, 0))
                    if len(meant) == 1:
                        self._add_path(meant[0], mention)
                for base in dict.fromkeys(("", self.book.config.root)):
                    path = posixpath.normpath(base + pattern.lstrip("/"))
                    if _WILDCARD.search(path):
                        self._add_glob(path + "/**", mention)
                    if "*" not in path:  # brackets may be part of a name: `app/[id]/page.tsx`
                        self._add_path(path, mention)

    def _add_path(self, path: str, mention: Mention) -> None:
        path = path.rstrip("/")
        self.paths[fold(path)].append(mention)
        if moved_to := self._moved_to(path):
            self.paths[fold(moved_to)].append(mention._replace(moved_to=moved_to))

    def _add_glob(self, pattern: str, mention: Mention) -> None:
        glob = Glob.parse("", pattern)
        self.globs[glob].append(mention)
        folder = "/".join(pattern.split("/")[: glob.fixed.count("/")])
        if folder and (moved_to := self._moved_to(folder)):
            self.globs[Glob(fold(moved_to) + "/", glob.wild)].append(mention._replace(moved_to=moved_to))

    def _moved_to(self, path: str) -> str:
        """Return where a file or a folder is today, or nothing if it has not moved."""
        if path not in self.followed:
            today = self.drift.path_today(path)
            self.followed[path] = today and today.rstrip("/")
        today = self.followed[path]
        return today if today and today != path else ""

    @cached_property
    def script_files(self) -> dict[str, list[str]]:
        """For the name of each file that may define scripts, the mentioned scripts of its program."""
        files = defaultdict(list)
        for script in self.scripts:
            for name in _SCRIPT_FILES[script.partition(" ")[0]]:
                files[name].append(script)
        return files


def has_any_when(book: Book) -> bool:
    """Return whether some record of the book, or a section of one, has a `When:`."""
    return bool(book.records_with("when")) or any(_section_items(book, path) for path in book.records)


def _section_items(book: Book, path: str) -> list[tuple[int, str]]:
    """Return the line and the text of each `When:` item that applies to one section of a static record."""
    with suppress(Unreadable):
        if book.kinds[path].category == "static" and _WHEN_LINE.search(book.text(path)):
            sectional = [one for one in directives_of(book.record(path)) if one.key == WHEN and one.section]
            return [(directive.lines.start, item) for directive in sectional for item in directive.words]
    return []


def is_one_word(name: str) -> bool:
    """Return whether a name is a single word, such as `run` or `Config`, which many files may define."""
    word = name.strip("_")
    return "_" not in word and (word[1:].islower() or word.isupper() or len(word) < 3)


def _for_folder(evidence: Evidence) -> Evidence:
    """Return the evidence that a mention of a folder gives for a file in it."""
    return "when" if evidence == "when" else "folder"
