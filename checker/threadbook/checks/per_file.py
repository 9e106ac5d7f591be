"""Running the rules that look at each file alone, with the cache and, for many files, with workers."""

import gc
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from threadbook.base import progress
from threadbook.base.cache import plain_tuples
from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.book.kinds import fold
from threadbook.book.pending_files import is_outside_note
from threadbook.book.snapshot import on_disk
from threadbook.checks.context import RuleContext
from threadbook.checks.finding import Finding, Quote
from threadbook.checks.registry import Rule, all_rules
from threadbook.checks.workers import MIN_FILES, Workers, read_job, send_rows
from threadbook.git.repository import GitError
from threadbook.git.snapshots import Index, WorkingTree
from threadbook.git.timeline import Scope, Timeline
from threadbook.git.workspace import Workspace


def raw_findings(context: RuleContext, rule: Rule) -> Iterable[Finding]:
    """Return a rule's findings, with no severity yet. Those of a `files` rule may come from the cache."""
    # The `files` rules run together to fill the cache. An edit that is not cached needs only this rule.
    is_uncached_edit = context.only is not None and context.book.file_cache is None
    if rule.reads != "files" or rule.severity(context.config) == "off" or is_uncached_edit:
        return _check(context, rule)
    if context.file_findings_by_rule is None:
        context.file_findings_by_rule = run_file_rules(context)
    return context.file_findings_by_rule.get(rule.id, ())


def _check(context: RuleContext, rule: Rule) -> Iterator[Finding]:
    """Yield a rule's findings, and handle an unreadable file that the rule did not expect.

    A `files` rule only skips that record, which is reported as unreadable anyway. Any other rule would
    miss the files after it, so the check stops, and names the file.
    """
    try:
        yield from rule.check(context)
    except GitError:
        if not (context.timeline and context.timeline.scope.lacks_objects):  # then the gap is reported
            raise
    except Unreadable as error:
        if error.path is None:
            raise
        if not (rule.reads == "files" and context.only == (error.path,) and any(context.records())):
            message = f"the rule {rule.id} cannot read {error.about(error.path)}"
            raise ThreadbookError(message, error.hint) from error


def run_file_rules(context: RuleContext) -> dict[str, list[Finding]]:
    """Run all enabled `files` rules, and return their findings by rule id.

    They run together, one file at a time, so that each file is read once and its findings can be cached.
    """
    book, config, only = context.book, context.config, context.only
    rules = [
        rule for rule in all_rules().values() if rule.reads == "files" and rule.severity(config) != "off"
    ]
    if only is None:
        # A symlink or a repository that replaces one of the book's folders is not among `book.files`.
        fake_folders = [
            path for path in book.nearby_paths if path not in book.kinds and fold(path) in config.folders
        ]
        paths = [*book.files, *fake_folders, *context.changed_files(is_outside_note)]
        rows = book.cached_rows
    else:
        paths = sorted(filter(book.snapshot.stat, only))
        rows = {path: row for path in paths if (row := book.cached_row(path))}

    cached = {path: row[0] for path, row in rows.items() if row[0] is not None}
    findings = [_from_cache(fields) for stored in cached.values() for fields in stored]
    unchecked = [path for path in dict.fromkeys(paths) if path not in cached]
    context.prefetch(unchecked)
    try:
        for path in progress.counted("Checking files", unchecked):
            context.only = (path,)
            is_outside = is_outside_note(config, path) and fold(path) not in config.folders
            in_file = [
                replace(finding, rule=rule.id)
                for rule in rules
                if rule.checks_outside_notes or not is_outside
                for finding in _check(context, rule)
            ]
            findings += in_file
            # Nothing from a file that holds a secret is written to the cache.
            if book.file_cache and config.claims(path) and not context.scanner.in_file(path):
                book.cache_file(path, tuple(map(_for_cache, in_file)))
    finally:
        context.only = only

    by_rule = defaultdict(list)
    for finding in sorted(findings, key=lambda finding: finding.path or ""):
        by_rule[finding.rule].append(finding)
    return dict(by_rule)


def workers_for(context: RuleContext) -> AbstractContextManager[Workers | None]:
    """Start workers if many files are not cached yet, as in a new clone."""
    book, timeline = context.book, context.timeline
    is_on_disk = isinstance(book.snapshot, WorkingTree | Index)
    if not (timeline and is_on_disk and book.file_cache and book.file_cache.cache.is_on):
        return nullcontext()
    rows = book.cached_rows
    paths = [path for path in book.files if path not in rows or rows[path][0] is None]
    if len(paths) < MIN_FILES:
        return nullcontext()
    folder = on_disk(timeline.repository.top, book.config.root or ".")
    return Workers(folder, timeline.scope.staged, paths, book.file_cache)


def share_files(context: RuleContext, workers: Workers) -> None:
    """Fill the cache with the findings of the files that the workers have not reached."""
    try:
        for batch in workers.unfinished():
            context.only = batch
            run_file_rules(context)
    finally:
        context.only = None
    context.book.reread_cache()


def work_on_batches() -> None:
    """Be a worker: see workers.py. This saves no cache itself, and its git processes end with it."""
    gc.set_threshold(200_000, 50, 100)  # as in __main__.py
    folder, staged, batches = read_job()
    workspace = Workspace(Path(folder))
    book = workspace.staged_book() if staged else workspace.working_book()
    context = RuleContext(book, Timeline(workspace.require_objects(), book, Scope(staged)))
    cache = book.file_cache
    assert cache
    for batch in batches:
        context.only, cache.added = batch, []
        run_file_rules(context)
        send_rows(sys.stdout.buffer, batch, cache.added)


def _for_cache(finding: Finding) -> dict[str, Any]:
    """Return every field of the finding as plain data."""
    return vars(finding) | {"quotes": plain_tuples(finding.quotes)}


def _from_cache(fields: dict[str, Any]) -> Finding:
    return replace(Finding(**fields), quotes=tuple(Quote(*quote) for quote in fields["quotes"]))
