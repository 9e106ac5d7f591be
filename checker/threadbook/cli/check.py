"""threadbook check"""

import os
import sys
from pathlib import Path

import click

from threadbook.cli.options import format_option, range_options
from threadbook.cli.repeating import answer

_SHAPE_THE_OUTPUT = ("TERM", "NO_COLOR", "GITHUB_ACTIONS", "GIT_INDEX_FILE")


@click.command("check")
@click.option("--staged", is_flag=True, help="Judge the index as the next commit.")
@click.option("--message-file", type=click.Path(path_type=Path), help="With --staged: the commit's message.")
@range_options
@click.option("--ci", is_flag=True, help="Take --base or --before from the GitHub or GitLab event.")
@click.option("--push", metavar="REMOTE", help="For a pre-push hook: judge the refs that stdin lists.")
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
    push: str | None,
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
    if push is not None:
        if staged or ci or fix or strict or form != "text" or (base, before) != (None, None):
            raise click.UsageError("--push goes with no other option.")
        from threadbook.cli.checking import check_push

        return check_push(push)

    def work() -> tuple[str, int]:
        from threadbook.cli.checking import Asked, run_check

        return run_check(Asked(staged, message_file, base, before, ci, strict, fix, everything, quiet, form))

    if staged or ci or fix:
        output, status = work()
    else:
        shown = (sys.stdout.isatty(), *map(os.environ.get, _SHAPE_THE_OUTPUT))
        output, status = answer(
            ("check", base, before, strict, everything, quiet, form, shown), (base, before), work
        )
    if output:
        click.echo(output)
    return status
