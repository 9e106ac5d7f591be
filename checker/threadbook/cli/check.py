"""The `check` and `explain` commands."""

import os
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import click

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError
from threadbook.base.text import to_text
from threadbook.base.wording import count, shell_quote, suggest
from threadbook.book.contents import Book
from threadbook.checks import reports
from threadbook.checks.engine import Report, audit, check_edit, open_context
from threadbook.checks.registry import Rule, all_rules
from threadbook.checks.reports import dumps
from threadbook.checks.terminal import Paint, printable
from threadbook.cli.options import format_option, range_options, say
from threadbook.git import hooks
from threadbook.git.commit import CommitMessage, read_message_file
from threadbook.git.push import parse_updates
from threadbook.git.repository import Repository
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Workspace


@click.command("check")
@click.option("--staged", is_flag=True, help="Check the index as the next commit.")
@click.option("--message-file", type=click.Path(path_type=Path), help="With --staged: the commit's message.")
@range_options
@click.option("--ci", is_flag=True, help="Take --base or --before from the GitHub or GitLab event.")
@click.option("--push", metavar="REMOTE", help="For a pre-push hook: check the refs that stdin lists.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--fix", is_flag=True, help="Restore lost text, keeping every edit, and check again.")
@click.option("--all", "everything", is_flag=True, help="Print every warning, however many there are.")
@click.option("--quiet", "-q", is_flag=True, help="Print nothing if there is nothing new to report.")
@format_option("sarif", "github", "junit")
def check_command(
    staged: bool,
    message_file: Path | None,
    base: str | None,
    before: str | None,
    ci: bool,
    push: str | None,
    strict: bool,
    fix: bool,
    everything: bool,
    quiet: bool,
    form: str,
) -> int:
    """Check that the book is sound.

    Checks the working tree and the whole history. Exits 0 with no errors, 1 with errors, and 2 if it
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
    if push is not None:
        if staged or ci or fix or strict or form != "text" or (base, before) != (None, None):
            raise click.UsageError("--push goes with no other option.")

        return check_push(push)

    output, status = run_check(
        CheckOptions(staged, message_file, base, before, ci, strict, fix, everything, quiet, form)
    )
    if output:
        click.echo(output)
    return status


class CheckOptions(NamedTuple):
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


def run_check(options: CheckOptions) -> tuple[str, int]:
    """Run the check, and return the text to print and the exit code."""
    with Workspace(Path.cwd()) as workspace:
        if workspace.repository is None and (options.base, options.before) != (None, None):
            raise ThreadbookError(
                "--base and --before need a git repository, and there is none", "Run `git init`."
            )
        message = _read_message(workspace, options.message_file) if options.staged else None
        scope = (
            _ci_scope(workspace)
            if options.ci
            else Scope(options.staged, options.base, options.before, message)
        )
        if options.fix:
            # Imported here, so that the commit hook does not load the code that writes.
            from threadbook.commands.fix.fix import fix_book

            for line in fix_book(workspace, scope):
                say(line, aside=options.form != "text")
        else:
            workspace.start_listing(staged=scope.staged)
            all_rules()  # imports them meanwhile
        if filters := scope.staged and os.environ.get(hooks.FILTER_VARIABLE):
            from threadbook.checks.commit_hook import audit_commit  # no other check needs it

            if not (checked := audit_commit(workspace, scope, Path(filters))):
                return "", 0
            context, report = checked
        else:
            context = open_context(workspace, scope)
            report = replace(audit(context), strict=options.strict)
        if options.ci:
            report = _with_earlier_errors(workspace, scope, report)
        status = 0 if report.ok else 1
        if workspace.repository and hooks.needs_repair_from_hook(workspace.repository):
            with suppress(ThreadbookError, OSError):
                hooks.install_unless_declined(workspace.repository)
        for note in () if options.quiet else context.notes:
            say(note, aside=options.form != "text")
        if options.form != "text":
            return _render_data(options.form, report, context.book), status

    if options.quiet and not status and all(finding.preexisting for finding in report.findings):
        return "", status
    lines = list(
        reports.render_text(report, Paint(sys.stdout), everything=options.everything or options.strict)
    )
    if workspace.root and status and "GIT_INDEX_FILE" in os.environ:  # a hook, which runs at the top
        use = f"threadbook -C {shell_quote(workspace.root)}"
        lines.append(printable(f"This book is in {workspace.root}: use `{use}` from the top."))
    return "\n".join(lines), status


def check_push(remote: str) -> int:
    """Check the refs on stdin, and return the exit code. This needs no book in the working tree."""
    from threadbook.checks.push import audit_push  # the commit hook does not need it

    repository = Repository.find(Path.cwd())
    if repository is None:
        raise ThreadbookError("--push needs a git repository, and there is none", "Run it from a git hook.")
    with progress.paused():
        updates = parse_updates(to_text(sys.stdin.buffer.read()))
    status, paint = 0, Paint(sys.stdout)
    for ref, root, report in audit_push(repository, remote, updates):
        for finding in report.findings:
            click.echo("\n".join([*reports.render_finding(finding, paint), ""]))
        if not report.errors:
            continue
        status, branch = 1, ref.removeprefix("refs/heads/")
        say(f"Nothing was pushed: {branch} has {count(len(report.errors), 'error')} that the remote lacks.")
        if branch not in (ref, repository.branch()):
            say(f"To fix or waive a finding, first run `git switch {shell_quote(branch)}`.")
        if root:
            say(f"This book is in {root}: use `threadbook -C {shell_quote(root)}` from the top.")
    if status:
        say("Only commits count here, so commit a fix or a waiver before you push again.")
    return status


def _read_message(workspace: Workspace, file: Path | None) -> CommitMessage | None:
    """Return the staged commit's message, from `file` or from the file that the commit hook names."""
    if file is None and (from_hook := os.environ.get("THREADBOOK_MESSAGE_FILE")):
        file = Path(from_hook)
    if file is None or workspace.repository is None:
        return None
    if not file.exists() and (workspace.top / file).exists():
        file = workspace.top / file  # git gives the path from the top, and -C may have moved us
    return read_message_file(workspace.repository, file)


def _ci_scope(workspace: Workspace) -> Scope:
    from threadbook.git.ci_event import choose_scope, read_event  # the commit hook does not need it

    event = read_event(os.environ)
    if workspace.objects is None:
        hint = "Install git in the job before the step that checks out the repository."
        raise ThreadbookError("--ci needs a git repository, and there is none", hint)
    scope, choice = choose_scope(event, workspace.objects, workspace.root)
    say(choice, aside=True)
    return scope._replace(is_hosted=True)


def _with_earlier_errors(workspace: Workspace, checked: Scope, report: Report) -> Report:
    """Add the losses and credentials that earlier pushes left, since their jobs may not have run.

    If this job decides a merge request, the earlier pushes' other errors count too.
    """
    from threadbook.git.ci_event import earlier_pushes, read_event

    event = read_event(os.environ)
    scope = earlier_pushes(event, workspace.require_objects(), workspace.root, checked)
    if scope is None:
        return report
    rules = None if event.has_request and scope.base else ("history", "secret")
    earlier = check_edit(open_context(workspace, scope._replace(is_hosted=True)), rules=rules).errors
    known = {finding.id for finding in report.errors}
    if not (added := {finding.id: finding for finding in earlier if finding.id not in known}):
        return report
    say(f"Earlier pushes left {count(len(added), 'error')}, still to be fixed or waived.", aside=True)
    warnings = [finding for finding in report.warnings if finding.id not in added]
    return replace(report, findings=(*report.errors, *added.values(), *warnings))


def _render_data(form: str, report: Report, book: Book) -> str:
    if form == "json":
        return reports.render_json(report)
    from threadbook.checks import ci_reports  # its libraries are slow to import

    if form == "github":
        if summary := os.environ.get("GITHUB_STEP_SUMMARY"):  # GitHub shows only ten annotations of a kind
            with Path(summary).open("ab") as file:
                file.write(ci_reports.render_summary(report))
        return "\n".join(ci_reports.render_github(report))
    if form == "sarif":
        return ci_reports.render_sarif(report, book)
    return ci_reports.render_junit(report, book.config, strict=report.strict)


@click.command("explain")
@click.argument("name", metavar="[RULE]", required=False)
@format_option()
def explain_command(name: str | None, form: str) -> None:
    """Say what a rule looks for, why, and how to fix it.

    With no rule, lists them all.

    \b
    Example:
      threadbook explain history-rewritten
    """
    rules = all_rules()
    if name is None:
        rows = (f"{rule.id:22}{rule.default:9}{rule.summary}" for rule in rules.values())
        click.echo(dumps([_as_json(rule) for rule in rules.values()]) if form == "json" else "\n".join(rows))
        return
    rule = rules.get(name.strip().lower().replace("_", "-"))
    if rule is None:
        raise ThreadbookError(f"there is no rule `{name}`", suggest(name, rules))
    paragraphs = (click.wrap_text(" ".join(part.split()), 96) for part in rule.explanation.split("\n\n"))
    text = "\n\n".join((f"{rule.id} (by default: {rule.default})", *paragraphs))
    click.echo(dumps(_as_json(rule)) if form == "json" else text)


def _as_json(rule: Rule) -> dict[str, str]:
    return {
        "rule": rule.id,
        "severity": rule.default,
        "summary": rule.summary,
        "explanation": rule.explanation,
    }
