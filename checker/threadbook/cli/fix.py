"""The commands waive and redact."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from threadbook.base.wording import abbreviated_list, count, pathspecs, shell_quote
from threadbook.book.config import WAIVERS_NAME
from threadbook.cli.main import EXTRAS
from threadbook.cli.options import TEXT, range_options, say
from threadbook.git.commit_style import CommitStyle, commit_style
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Workspace

if TYPE_CHECKING:
    from threadbook.commands.fix.redact import Redaction


@click.command("waive")
@click.argument("finding_id", metavar="ID")
@click.option("--reason", required=True, type=TEXT, help="Why it is fine, for whoever reads this later.")
@range_options
def waive_command(finding_id: str, reason: str, base: str | None, before: str | None) -> None:
    """Accept one finding, with a reason.

    It goes into .threadbook/waivers.yml, where a reviewer sees it. Delete its line to get the finding back.

    \b
    Example:
      threadbook waive 3f9c2a71b0de --reason "The vendor's own sample key"
    """
    from threadbook.commands.fix.waive import waive

    if base is not None and before is not None:
        raise click.UsageError("Give only one of --base and --before.")
    with Workspace(Path.cwd()) as workspace:
        finding, is_new = waive(workspace, finding_id, reason, Scope(base=base, before=before))
    what = finding.rule + (f" in {finding.path}" if finding.path else "")
    path = workspace.root + WAIVERS_NAME
    say(f"Waived {what}, in {path}." if is_new else f"{what} is waived already.")
    if is_new and workspace.repository:
        subject = commit_style(workspace.repository).subject(f"Accept a finding of {finding.rule}")
        commit = f"git commit -m {shell_quote(subject)} -m 'The waiver gives the reason.'"
        say(f"It is staged. Commit it with the change, or first: `{commit} -- {pathspecs(path)}`")


@click.command("redact")
@click.argument("targets", metavar="[ID | PATH]...", nargs=-1, type=TEXT)
@click.option("--text", type=TEXT, help="Redact these exact words, which no scanner would find.")
@click.option("--kind", default="text", show_default=True, help="With --text: the word in the marker.")
@click.option("--rotated", is_flag=True, help="The credential is revoked: accept that history holds it.")
@click.option("--unpushed", is_flag=True, help="Take credentials out of the commits that no remote has yet.")
@click.option("--dry-run", is_flag=True, help="Say what would be redacted, and change nothing.")
def redact_command(
    targets: tuple[str, ...], text: str | None, kind: str, rotated: bool, unpushed: bool, dry_run: bool
) -> int:
    """Replace secrets and personal data with [REDACTED:kind].

    Takes the ids of findings, or files and folders; with none, all that `check` finds. Every copy of a value
    is replaced, in every file. This is the one change that an append-only file allows. Earlier commits still
    hold the text.

    \b
    Examples:
      threadbook redact raw/2026-03-09-call.md
      threadbook redact --rotated 3f9c2a71b0de
      threadbook redact --text "14 Mill Lane" --kind address
    """
    from threadbook.commands.fix.redact import redact

    if unpushed:
        from threadbook.commands.fix.unpushed import redact_unpushed

        if text is not None or rotated:
            raise click.UsageError("--unpushed goes without --text and --rotated.")
        with Workspace(Path.cwd()) as workspace:
            for line in redact_unpushed(workspace, targets, dry_run=dry_run):
                say(line)
            if not dry_run:
                _drop_cached_text(workspace)
        return 0
    if text is not None and (len(text.strip()) < 2 or "\n" in text or "\r" in text):
        raise click.UsageError("--text takes at least two characters, on one line.")
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9 -]{0,39}", kind):
        raise click.UsageError("--kind takes a short word, such as name or address.")
    if text is not None and text.casefold() in kind.casefold():
        raise click.UsageError("--kind stays in the file, so it must not repeat --text.")
    with Workspace(Path.cwd()) as workspace:
        result = redact(workspace, targets, (text, kind) if text else None, rotated=rotated, dry_run=dry_run)
        if result.hits and not dry_run:
            _drop_cached_text(workspace)
        git = workspace.repository
        is_merging = bool(git and git.next_parents[1:])
        style = commit_style(git) if git else CommitStyle()
    for line in _report_lines(result, dry_run, is_merging, style):
        say(line)
    return 1 if result.refused else 0


def _drop_cached_text(workspace: Workspace) -> None:
    """Delete what the cache and the search index hold, since it may quote the words that were redacted."""
    if workspace.cache and workspace.repository:
        workspace.cache.discard()
        if EXTRAS:
            EXTRAS.drop_indexed_words(workspace.repository)


def _report_lines(result: "Redaction", dry_run: bool, is_merging: bool, style: CommitStyle) -> Iterator[str]:
    """Yield the lines that say what was redacted, what was not, and what to do next."""
    for path, hits in result.hits.items():
        for hit in hits:
            yield f"{'Would redact' if dry_run else 'Redacted'} {hit.label} at {path}:{hit.line}"
    if result.waived:
        waived = count(len(result.waived), "finding")
        yield f"{'Would waive' if dry_run else 'Waived'} {waived} in history, as revoked."
    for path, error in result.refused.items():
        yield f"Cannot redact {path}: {error.message}. {error.hint}"
    for path, reason in result.unsearched.items():
        yield f"Could not search {path}: it {reason}. Look through it yourself."
    if result.in_names:
        yield f"It is also in the name of {abbreviated_list(result.in_names, 10)}, which you must rename."
    for finding in result.bad_names:
        yield f"A name cannot be redacted, and {finding.message}. `threadbook check` says what to do."
    if result.in_messages:
        commits = abbreviated_list([commit[:10] for commit in result.in_messages])
        yield f"The words are also in the message of {commits}, which cannot be redacted."
    if result.doubtful:
        places = abbreviated_list(list(dict.fromkeys(result.doubtful)), 10)
        yield f"Left as it is in another letter case or inside a longer word, at {places}."
    if not (result.hits or result.waived or result.refused or result.bad_names):
        yield "There is nothing to redact."
    if result.committed:
        yield f"History still holds the old text of {abbreviated_list(result.committed)}, in every clone."
    if result.in_history:
        ids = " ".join(finding.id for finding in result.in_history)
        yield "If no remote has those commits yet, `threadbook redact --unpushed` takes it out of them."
        yield f"Revoke the credential, then record that: `threadbook redact --rotated {ids}`"
    if dry_run:
        return
    trailers = "".join(f" -m {shell_quote('Redacts: ' + path)}" for path in result.protected)
    if is_merging and result.written:
        subject = shell_quote(style.subject("Merge, and redact what must not be kept"))
        commit = f"git commit -m {subject}{trailers}"
        yield f"Stage it with `git add {pathspecs(*result.written)}`, and finish the merge: `{commit}`"
    elif result.committed:
        subject = shell_quote(style.subject("Redact what must not be kept"))
        message = f"-m {subject} -m 'It was committed by mistake.'"
        paths = [path for path in result.written if path in result.committed or path.endswith(WAIVERS_NAME)]
        commit = f"git commit {message}{trailers} -- {pathspecs(*paths or result.committed)}"
        yield f"Commit it with `threadbook save -m WHAT --why WHY`, or: `{commit}`"
    elif result.waived:
        yield "Commit the waiver with `threadbook save -m WHAT --why WHY`, or with your next commit."
