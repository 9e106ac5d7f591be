"""The checker's part of the commit hook, which lets its script skip a commit that cannot affect a book.

After a check, three filters are stored. The script in `git/hooks.py` runs the checker only if one of them
matches, so they may match more than they must, but never less.

- `paths` has regular expressions for the lines of `git diff --name-status`. They match the book's files, and
  the other files whose content a rule reads. The filters hold until one of these files changes.
- `names` has the names of the files and folders that records name. They matter when one is deleted.
- `words` has the identifiers that current records name. They matter when a line that has one is removed.
  If a file of code is known to have the word, only that file's lines count, since the word is not gone while
  that file keeps it.

For the line "`charge()` in src/pay.py returns `None`", `names` gets `pay.py`. `words` gets `charge` and
`None`, each followed by a tab and perhaps a path.
"""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from threadbook.base.cache import digest
from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.files import replace_file
from threadbook.base.text import to_bytes
from threadbook.book.config import Config, load_config
from threadbook.book.contents import Book, CachedFile
from threadbook.book.imports import load_with_imports
from threadbook.book.kinds import fold
from threadbook.book.outline import EXTERNAL, named_path
from threadbook.book.pending_files import DOCUMENT_ENDINGS
from threadbook.book.reference_paths import fixed_part, full_paths
from threadbook.book.references import references_of
from threadbook.book.snapshot import File, FolderTest, Snapshot, files_at, follow_symlinks
from threadbook.book.waivers import load_waivers
from threadbook.checks.context import RuleContext
from threadbook.checks.engine import Report, audit, open_context
from threadbook.checks.finding import Finding
from threadbook.checks.registry import all_rules
from threadbook.checks.rules.evidence import evidence_files
from threadbook.checks.rules.size import is_measured
from threadbook.checks.secret_scan import read_baselines
from threadbook.git.code_search import CodeSearch, terms_in
from threadbook.git.hooks import UNREADABLE_CHANGE
from threadbook.git.snapshots import staged_paths
from threadbook.git.timeline import Scope, Timeline
from threadbook.git.workspace import Workspace
from threadbook.ledger.drift import ReferenceTracker
from threadbook.scan.mask import known_secrets
from threadbook.scan.secrets import find_secrets

_START = "^.\t"  # the status letter before a path
_QUOTED_PATH = _START + '"'  # git quotes a path with unusual characters, and `grep` could not fold its case
_SCRIPT_FILES = r"makefile|justfile|package\.json$|\.(mk|make?|just)$"
_SETTINGS_FILES = r"\.(ya?ml|json|baseline)$"
_PASSED = "hook-texts"
_SEARCHED_FILES = 200  # in which the words are looked for. Common words are in almost any.


def audit_commit(workspace: Workspace, scope: Scope, filters: Path) -> tuple[RuleContext, Report] | None:
    """Check the staged commit, and store the book's filters. Return None if the book is skipped."""
    try:
        context = open_context(workspace, scope)
        report = audit(context)
    except ThreadbookError:
        if not _is_broken_elsewhere(workspace):
            raise
        _write(filters, [_START + _literal(workspace.root), _SETTINGS_FILES], (), ())
        return None
    if not report.errors:
        _store_filters(context, filters)
    return context, _without_unrelated_findings(context, report)


def _without_unrelated_findings(context: RuleContext, report: Report) -> Report:
    """Leave out what earlier commits caused, if this commit changes no file of the book.

    Their errors stay if the commit changes anything in the book's folder, which is often the repository's.
    """
    timeline = context.timeline
    if not (report.findings and timeline and len(timeline.parents) == 1) or timeline.pending.changes[0]:
        return report
    root = context.config.root
    is_outside = _is_outside(root, staged_paths(timeline.repository, timeline.parents[0]))

    def is_related(finding: Finding) -> bool:
        rule = all_rules()[finding.rule]
        is_about_history = rule.reads in ("changes", "steps") and rule.family != "secret"
        return not is_about_history or (finding.severity == "error" and not is_outside)

    return replace(report, findings=tuple(filter(is_related, report.findings)))


def _is_broken_elsewhere(workspace: Workspace) -> bool:
    """Return whether the settings were broken before this commit, which leaves the book's folder alone.

    Such a book, a test's sample for instance, must not block the rest of the repository.
    """
    repository = workspace.require_repository()
    parents = repository.next_parents
    if len(parents) != 1 or not _is_outside(workspace.root, staged_paths(repository, parents[0])):
        return False
    try:
        snapshot = workspace.book_at(parents[0]).snapshot
        load_waivers(snapshot, workspace.root)
        read_baselines(snapshot, workspace.root)
    except ThreadbookError:
        return True
    return False


def _is_outside(root: str, paths: Iterable[str]) -> bool:
    return bool(root) and not any(path.startswith(root) for path in paths)


def _store_filters(context: RuleContext, filters: Path) -> None:
    """Store the three filters beside the path `filters`. Without them, the next commit is checked too."""
    timeline, book, config = context.timeline, context.book, context.config
    assert timeline
    with_evidence = {kind for kind in config.kinds.values() if kind.settings.get("evidence") is not None}
    if any(config.kind_of(path) in with_evidence for path in timeline.pending.changes[0]):
        return  # which files a record rests on is known only once it is committed
    compared = context.shared(evidence_files) if with_evidence else None
    evidence = set(map(posixpath.basename, compared.paths_used if compared else ()))
    other_files = _other_files_read(book)
    names, words, names_script = set(_linked_names(context)), set[str](), False
    for record in ReferenceTracker(book, timeline.objects).current_records():
        for reference in references_of(book, record):
            if reference.kind == "name":
                words.add(reference.target)
            elif reference.kind == "script":
                names_script = True
            else:
                targets = full_paths(config, record, reference, fixed_part(reference))
                if not any(map(book.stats.__contains__, targets)):
                    names.update(map(posixpath.basename, targets))

    globs = (pattern for kind in config.kinds.values() for pattern in kind.patterns)
    if not _may_be_stored(context, sorted({*globs, *evidence, *other_files, *names, *words})):
        return
    paths = [*_book_patterns(config), *(f"{_START}{_literal(path)}$" for path in other_files)]
    if evidence:
        paths.append(f"[\t/]({'|'.join(map(_literal, sorted(evidence)))})(\\.dvc|\\.md)?(/|$)")
    if names_script:
        paths.append(_SCRIPT_FILES)
    files = _files_with(timeline, words)
    # The script splits a line at each character outside ASCII too, so it sees `größe` as `gr` and `e`.
    rows = [re.sub(r"\W.*", "", word, flags=re.ASCII) + "\t" + files.get(word, "") for word in words]
    _write(filters, paths, names, rows)


def _may_be_stored(context: RuleContext, texts: list[str]) -> bool:
    """Return whether the texts hold no credential.

    Gathering the known credentials lists the whole repository. So the last texts that passed are not
    searched again while no file of the book has a credential.
    """
    book, cache, key = context.book, context.book.file_cache, digest(texts)
    has_passed = cache and cache.table(_PASSED).get(book.config.root) == (key,)
    if has_passed and not any(map(context.scanner.in_file, book.uncached_files)):
        return True
    if _holds_credential("\n".join(texts)):
        return False
    if cache:
        cache.add(_PASSED, book.config.root, (key,))
    return True


def _holds_credential(text: str) -> bool:
    data = to_bytes(text)
    return bool(find_secrets(data) or known_secrets().values.find(data))


def _write(filters: Path, paths: Iterable[str], names: Iterable[str], words: Iterable[str]) -> None:
    rows_by_type = {
        "words": set(words),
        "names": {*(fold(name) for name in names if name and name.isprintable()), UNREADABLE_CHANGE},
        "paths": {*paths, _QUOTED_PATH},  # last, since the script trusts the others if this one is there
    }
    with suppress(ThreadbookError):
        for name, rows in rows_by_type.items():
            text = "".join(f"{row}\n" for row in sorted(rows))
            replace_file(filters.with_suffix(f".{name}"), to_bytes(text))


def _files_with(timeline: Timeline, words: set[str]) -> dict[str, str]:
    """Return a file of code that has each word, where one is found without searching the whole repository.

    The files that were found before come from the cache. More are searched only for a commit that leaves
    the book alone, and its own files come last, since the next commit is likely to change them again.
    """
    book, snapshot, cache = timeline.book, timeline.book.snapshot, timeline.book.file_cache
    if not (words and cache and timeline.parents):
        return {}
    code = CodeSearch(timeline.objects, book, timeline.parents[0])
    table = f"hook-words-{code.kinds_key}"
    cache.keep(table, words)
    earlier = {word: row for word, row in cache.table(table).items() if word in words}
    found = {word: path for word, (path, blob) in earlier.items() if snapshot.stat(path) == ("file", blob)}
    candidates = [path for word, (path, _) in earlier.items() if word not in found]
    if not timeline.pending.changes[0] and len(found) < len(words):
        staged = set(staged_paths(timeline.repository, timeline.parents[0]))
        others = [path for path in snapshot.paths() if path not in staged and path not in book.stats]
        folders = tuple({posixpath.dirname(path) + "/" for path in _sample(sorted(staged))})
        nearby = [path for path in others if path.startswith(folders)]
        candidates = [*_sample(others), *_sample(nearby), *candidates, *_sample(sorted(staged))]
    files = files_at(snapshot, [path for path in candidates if path.isprintable()])
    blobs = {path: file.blob for path, file in files.items() if file.mode == "file"}
    for path, data in code.contents(blobs):
        in_file = terms_in(path, data, words - found.keys())
        for word in () if not in_file or _holds_credential(path) else in_file:
            found[word] = path
            cache.add(table, word, (path, blobs[path]))
    return found


def _sample(paths: list[str]) -> list[str]:
    return paths[:: len(paths) // _SEARCHED_FILES + 1]


def _literal(text: str) -> str:
    """Return a regular expression for `grep -E` that matches this text, with a dot for each special sign."""
    return re.sub(r"[^\w/ -]", ".", fold(text), flags=re.ASCII)


def _book_patterns(config: Config) -> Iterator[str]:
    """Yield patterns for the files that the config claims, and for the others that it makes rules read."""
    root = _START + _literal(config.root)
    yield root + r"(\.[^/]*|[^/]*\.md|readme[^/]*)$"
    yield root + r".*\.bib$"
    yield _START + _literal(config.folder if config.folder != config.root else config.root + "scratch/")
    for path in (*config.sources, *config.folders):  # a symlink or a submodule may take a folder's place
        yield f"{_START}{_literal(path)}$"
    for glob in (glob for kind in config.kinds.values() for glob in kind.globs):
        # `src/*.py` claims all of src/, but `*.py` claims only the files with that ending.
        is_at_top = glob.wild and len(glob.fixed) <= len(config.root)
        ending = re.split(r"[*?\]]", glob.wild[-1])[-1] if is_at_top else ""
        yield _START + _literal(glob.fixed) + (f".*{_literal(ending)}$" if ending else "")
    if not config.folder:  # notes outside the book's folders are scanned for secrets
        endings = "|".join(ending.lstrip(".") for ending in DOCUMENT_ENDINGS)
        yield f"^[^D](.*[\t/][^./]*|.*\\.({endings}))$"


class _RecordingSnapshot:
    """A snapshot that notes each path that it is asked about, whether that exists or not."""

    def __init__(self, under: Snapshot) -> None:
        self.under = under
        self.asked: set[str] = set()

    def paths(self, within: FolderTest | None = None) -> Collection[str]:
        return self.under.paths(within)

    def stat(self, path: str) -> File | None:
        self.asked.add(path)
        return self.under.stat(path)

    def size(self, path: str) -> int:
        return self.under.size(path)

    def read(self, path: str) -> bytes:
        return self.under.read(path)


def _other_files_read(book: Book) -> list[str]:
    """Return the settings, schemas, imports and symlinks' targets that are outside the book, or missing."""
    config, snapshot = book.config, _RecordingSnapshot(book.snapshot)
    recorded = book.at(snapshot)
    (book.file_cache.config if book.file_cache else load_config)(snapshot, config.root)
    read_baselines(snapshot, config.root)
    for kind in config.kinds.values():
        if (kind.schema or "").startswith("/"):
            recorded.schema(kind)
    for path, file in book.stats.items():
        if file.mode == "link":
            with suppress(Unreadable):
                follow_symlinks(snapshot, path)
    measured = set(filter(is_measured, config.kinds.values()))
    for path in book.records_with("has_at_sign"):
        if book.kinds[path] in measured:
            with suppress(Unreadable):
                load_with_imports(recorded, path)
    return [path for path in snapshot.asked if not config.claims(path)]


def _linked_names(context: RuleContext) -> Iterator[str]:
    """Yield the last part of each path that a link may mean, except in records that link only the book."""
    book = context.book
    superseding = set(book.superseding)
    for record in {*book.records_with("links"), *superseding}:
        row = book.cached_rows.get(record)
        linked = CachedFile(*row).linked if row and record not in superseding else None
        if linked is not None and all(map(book.stats.__contains__, linked)):
            continue
        outline = book.outline(record)
        for link in (*outline.links, *outline.supersedes):
            if (target := context.links.resolve(record, link)) in book.stats:
                continue
            # A file that is missing now may be added later, and then deleted again.
            for path in (target, named_path(link), *context.links.spellings(record, link)):
                if path and not EXTERNAL.match(path):
                    name = posixpath.basename(path.rstrip("/"))
                    yield from (name, f"{name}.md")
