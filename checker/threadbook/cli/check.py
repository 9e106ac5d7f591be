"""threadbook check"""

import os
import shlex
import sys
from pathlib import Path

import click

from threadbook.audit import Report, audit, open_subject
from threadbook.book.contents import Book
from threadbook.cli.options import format_option, range_options, say
from threadbook.errors import ThreadbookError
from threadbook.git.messages import Message, read_message_file
from threadbook.git.place import Place
from threadbook.git.timeline import Scope
from threadbook.report import as_json, text
from threadbook.report.terminal import Paint, is_terminal
from threadbook.rules.registry import Rule
from threadbook.rules.subject import Subject


@click.command("check")
@click.option("--staged", is_flag=True, help="Judge the index as the next commit.")
@click.option("--message-file", type=click.Path(path_type=Path), help="With --staged: the commit's message.")
@range_options
@click.option("--ci", is_flag=True, help="Take --base or --before from the GitHub or GitLab event.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--fix", is_flag=True, help="Bring lost text back, keeping every edit, and check again.")
@click.option("--all", "everything", is_flag=True, help="Print every warning, however many there are.")
@click.option("--quiet", "-q", is_flag=True, help="Print nothing if there is nothing new to report.")
@format_option("sarif", "github", "junit")
def command(
    staged: bool,
    message_file: Path | None,
    base: str | None,
    before: str | None,
    ci: bool,
    strict: bool,
    fix: bool,
    everything: bool,
    quiet: bool,
    form: str,
) -> int:
    """Check that the book is sound.

    Judges the working tree and the whole history. Exits 0 with no errors, 1 with errors, and 2 if it
    could not check.

    \b
    Examples:
      threadbook check
      threadbook check --base origin/main --strict
      threadbook check --ci --format github
    """
    if staged + (base is not None) + (before is not None) + ci > 1:
        raise click.UsageError("Give only one of --staged, --base, --before and --ci.")
    if message_file and not staged:
        raise click.UsageError("--message-file goes with --staged.")
    with Place(Path.cwd()) as place:
        if place.repository is None and (base, before) != (None, None):
            raise ThreadbookError(
                "--base and --before need a git repository, and there is none", "Run `git init`."
            )
        message = _message(place, message_file) if staged else None
        scope = _ci_scope(place) if ci else Scope(staged, base, before, message)
        if fix:
            from threadbook.write.fix import fix_book

            for line in fix_book(place, scope):
                say(line, aside=form != "text")
        subject = open_subject(place, scope)
        report = _audit(subject)
        if form != "text":
            click.echo(_data(form, report, subject.book, strict=strict))

    passes = report.passes(strict=strict)
    if form == "text" and not (quiet and passes and all(finding.standing for finding in report.findings)):
        click.echo("\n".join(text.render(report, Paint(sys.stdout), everything=everything or strict)))
        if place.root and not passes and "GIT_INDEX_FILE" in os.environ:  # a hook, which runs at the top
            say(f"This book is in {place.root}: use `threadbook -C {shlex.quote(place.root)}` from the top.")
    return 0 if passes else 1


def _message(place: Place, file: Path | None) -> Message | None:
    if file is None and (ours := os.environ.get("THREADBOOK_MESSAGE_FILE")):
        file = Path(ours)
    if file is None or place.repository is None:
        return None
    if not file.exists() and (place.top / file).exists():
        file = place.top / file  # git names it from the top, which -C may have left
    return read_message_file(place.repository, file)


def _ci_scope(place: Place) -> Scope:
    from threadbook.git.events import choose_scope, read_event

    event = read_event(os.environ)
    if place.objects is None:
        hint = "Install git in the job before the step that checks out the repository."
        raise ThreadbookError("--ci needs a git repository, and there is none", hint)
    scope, choice = choose_scope(event, place.objects, place.root)
    say(choice, aside=True)
    return scope


def _data(form: str, report: Report, book: Book, *, strict: bool) -> str:
    if form == "json":
        return as_json.render(report)
    from threadbook.report import github, junit, sarif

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
