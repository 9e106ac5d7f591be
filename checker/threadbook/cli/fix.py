"""threadbook waive"""

from pathlib import Path

import click

from threadbook.book.config import WAIVERS_NAME
from threadbook.checks.finding import pathspecs
from threadbook.cli.options import TEXT, range_options, say
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Place


@click.command("waive")
@click.argument("finding_id", metavar="ID")
@click.option("--reason", required=True, type=TEXT, help="Why it is fine, for whoever reads this later.")
@range_options
def command(finding_id: str, reason: str, base: str | None, before: str | None) -> None:
    """Accept one finding, with a reason.

    It goes into .threadbook/waivers.yml, where a reviewer sees it. Delete its line to get the finding back.

    \b
    Example:
      threadbook waive 3f9c2a71b0de --reason "The vendor's own sample key"
    """
    from threadbook.commands.fix.waive import waive

    if base is not None and before is not None:
        raise click.UsageError("Give only one of --base and --before.")
    with Place(Path.cwd()) as place:
        finding, is_new = waive(place, finding_id, reason, Scope(base=base, before=before))
    what = finding.rule + (f" in {finding.path}" if finding.path else "")
    path = place.root + WAIVERS_NAME
    say(f"Waived {what}, in {path}." if is_new else f"{what} is waived already.")
    if is_new and place.repository:
        commit = f"git commit -m 'Accept a finding of {finding.rule}' -m 'The waiver gives the reason.'"
        say(f"It is staged. Commit it with the change, or first: `{commit} -- {pathspecs(path)}`")
