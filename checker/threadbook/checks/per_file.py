"""Running the rules that judge each file alone: one file at a time, and only once for each version."""

from collections import defaultdict
from typing import Any

from threadbook.book.globs import fold
from threadbook.book.outside import is_outside_note
from threadbook.checks.context import Subject
from threadbook.checks.finding import Finding, Quote
from threadbook.checks.registry import all_rules


def judge_files(subject: Subject) -> dict[str, list[Finding]]:
    """The findings of each such rule that is on, by its id."""
    book, config, only = subject.book, subject.config, subject.only
    rules = [
        it
        for it in all_rules().values()
        if it.reads == "files" and config.severity(it.id, it.default) != "off"
    ]
    if only is None:
        # A link or a repository in the place of one of the book's folders is no file of the book.
        paths = [
            *book.files,
            *(it for it in book.snapshot.paths() if it not in book.kinds and fold(it) in config.folders),
            *subject.changed_files(is_outside_note),
        ]
        rows = book.recalled
    else:
        paths = sorted(filter(book.snapshot.stat, only))
        rows = {path: row for path in paths if (row := book.recall(path))}

    found = defaultdict(list)
    fresh = [path for path in dict.fromkeys(paths) if path not in rows or rows[path][0] is None]
    for path, row in rows.items():
        for rule_id, *fields in row[0] or ():
            found[rule_id].append(_unpacked(path, *fields))
    subject.prefetch(fresh)
    try:
        for path in fresh:
            subject.only = (path,)
            is_outside = is_outside_note(config, path)  # such a note is only scanned for secrets
            its_rules = [rule for rule in rules if rule.family == "secret" or not is_outside]
            own = [(rule.id, finding) for rule in its_rules for finding in rule.check(subject)]
            for rule_id, finding in own:
                found[rule_id].append(finding)
            if book.memory and config.claims(path) and not subject.scanner.in_file(path):
                book.remember(path, tuple((rule_id, *_packed(finding)) for rule_id, finding in own))
    finally:
        subject.only = only
    return {rule_id: sorted(findings, key=lambda it: it.path or "") for rule_id, findings in found.items()}


def _packed(it: Finding) -> tuple[Any, ...]:
    return it.message, it.hint, it.about, it.line, tuple(map(tuple, it.quotes)), it.ceiling


def _unpacked(path: str, *fields: Any) -> Finding:
    message, hint, about, line, quotes, ceiling = fields
    return Finding(
        path, message, hint, about, line, quotes=tuple(Quote(*it) for it in quotes), ceiling=ceiling
    )
