"""The work behind `threadbook check`, apart so that an answer from the cache need not import it."""

import os
import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import click

from threadbook.base.errors import ThreadbookError
from threadbook.book.contents import Book
from threadbook.book.snapshot import to_text
from threadbook.checks import as_json, reports
from threadbook.checks.context import Subject
from threadbook.checks.engine import Report, audit, open_subject
from threadbook.checks.finding import count
from threadbook.checks.registry import Rule
from threadbook.checks.terminal import Paint, is_terminal, printable
from threadbook.cli.options import say
from threadbook.git.messages import Message, read_message_file
from threadbook.git.repository import Repository
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Place


class Asked(NamedTuple):
    staged: bool
    message_file: Path | None
    base: str | None
    before: str | None
    ci: bool
    strict: bool
    fix: bool
    everything: bool
    quiet: bool
    form: str


def run_check(asked: Asked) -> tuple[str, int]:
    """What to print, and the exit code."""
    with Place(Path.cwd()) as place:
        if place.repository is None and (asked.base, asked.before) != (None, None):
            raise ThreadbookError(
                "--base and --before need a git repository, and there is none", "Run `git init`."
            )
        message = _message(place, asked.message_file) if asked.staged else None
        scope = _ci_scope(place) if asked.ci else Scope(asked.staged, asked.base, asked.before, message)
        if asked.fix:
            from threadbook.commands.fix.fix import fix_book

            for line in fix_book(place, scope):
                say(line, aside=asked.form != "text")
        subject = open_subject(place, scope)
        report = _audit(subject)
        status = 0 if report.passes(strict=asked.strict) else 1
        if asked.form != "text":
            return _data(asked.form, report, subject.book, strict=asked.strict), status

    if asked.quiet and not status and all(finding.standing for finding in report.findings):
        return "", status
    lines = list(reports.render(report, Paint(sys.stdout), everything=asked.everything or asked.strict))
    if place.root and status and "GIT_INDEX_FILE" in os.environ:  # a hook, which runs at the top
        use = f"threadbook -C {shlex.quote(place.root)}"
        lines.append(printable(f"This book is in {place.root}: use `{use}` from the top."))
    return "\n".join(lines), status


def check_push(remote: str) -> int:
    """Prints nothing for a push that brings no fault. It needs no book in the working tree."""
    from threadbook.checks.push import audit_push
    from threadbook.git.push import parse_updates

    repository = Repository.find(Path.cwd())
    if repository is None:
        raise ThreadbookError("--push needs a git repository, and there is none", "Run it from a git hook.")
    status, paint = 0, Paint(sys.stdout)
    for ref, root, report in audit_push(repository, remote, parse_updates(to_text(sys.stdin.buffer.read()))):
        for finding in report.findings:
            click.echo("\n".join([*reports.render_finding(finding, paint), ""]))
        if not report.errors:
            continue
        status, branch = 1, ref.removeprefix("refs/heads/")
        say(f"Nothing was pushed: {branch} has {count(report.errors, 'error')} that the remote lacks.")
        if branch not in (ref, repository.branch()):
            say(f"To fix or waive a finding, first run `git switch {shlex.quote(branch)}`.")
        if root:
            say(f"This book is in {root}: use `threadbook -C {shlex.quote(root)}` from the top.")
    if status:
        say("Only commits count here, so commit a fix or a waiver before you push again.")
    return status


def _message(place: Place, file: Path | None) -> Message | None:
    if file is None and (ours := os.environ.get("THREADBOOK_MESSAGE_FILE")):
        file = Path(ours)
    if file is None or place.repository is None:
        return None
    if not file.exists() and (place.top / file).exists():
        file = place.top / file  # git names it from the top, which -C may have left
    return read_message_file(place.repository, file)


def _ci_scope(place: Place) -> Scope:
    from threadbook.git.ci_event import choose_scope, read_event

    event = read_event(os.environ)
    if place.objects is None:
        hint = "Install git in the job before the step that checks out the repository."
        raise ThreadbookError("--ci needs a git repository, and there is none", hint)
    scope, choice = choose_scope(event, place.objects, place.root)
    say(choice, aside=True)
    return replace(scope, is_hosted=True)


def _data(form: str, report: Report, book: Book, *, strict: bool) -> str:
    if form == "json":
        return as_json.render(report)
    from threadbook.checks import github, junit, sarif

    if form == "github":
        return "\n".join(github.render(report))
    return sarif.render(report, book) if form == "sarif" else junit.render(report, book.config, strict=strict)


def _audit(subject: Subject) -> Report:
    if not is_terminal(sys.stderr):
        return audit(subject)

    def show(rule: Rule | None) -> None:
        sys.stderr.write(f"\r\x1b[K{f'Checking {rule.id} ...' if rule else ''}")
        sys.stderr.flush()

    try:
        return audit(subject, show)
    finally:
        show(None)
