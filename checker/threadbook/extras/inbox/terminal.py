"""Reviewing on a terminal: one proposal at a time, and one key for each choice."""

import sys
from collections.abc import Iterator, Sequence

import click

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError
from threadbook.base.text import decode
from threadbook.checks.terminal import Paint, printable
from threadbook.extras.inbox import edits
from threadbook.extras.inbox.records import creatable_kind
from threadbook.extras.inbox.review import IN_SCRATCH, Preview, Reviewer, ReviewResult
from threadbook.extras.inbox.store import EDIT, Proposal, redacted
from threadbook.extras.notes.pages import Notepad


def row(preview: Preview) -> str:
    """Return a proposal's line in a list."""
    proposal = preview.proposal
    return printable(
        f"{proposal.id}  {proposal.type:9}  {preview.lasting:9}  {preview.privacy.level:9}  {proposal.title}"
    )


def preview_lines(preview: Preview, paint: Paint) -> Iterator[str]:
    """Yield the full description of a proposal."""
    proposal, level = preview.proposal, preview.privacy.level
    privacy = paint({"low": "", "high": "error"}.get(level, "warning"), f"privacy {level}")
    yield f"{proposal.id}  {proposal.type}, {preview.lasting}, {privacy}"
    yield "  " + paint("bold", printable(proposal.title))
    if proposal.text.rstrip(".").casefold() != proposal.title.casefold():
        yield from _labelled("text", proposal.text)
    yield from _labelled("why", proposal.why)
    yield from _labelled("quote", proposal.quote)
    yield from _labelled("from", ", by ".join(filter(None, (proposal.source, proposal.by))))
    yield from _labelled("goes to", ", ".join(preview.plan.files) if preview.plan and level != "high" else "")
    yield from _labelled("supersedes", proposal.supersedes)
    for statement in preview.related:
        yield from _labelled(statement.relation, f"{statement.path}:{statement.line}\n{statement.text[:300]}")
    yield from (f"    {printable(line)}" for line in preview.diff)
    if level == "high":
        yield from _labelled("not for git", preview.privacy.reason)
    elif preview.error:
        yield from _labelled("blocked", f"{preview.error.message}. {preview.error.hint}")
    else:
        yield from _labelled("second look", "\n".join(preview.concerns))


def result_line(result: ReviewResult) -> str:
    commits = f" ({', '.join(commit[:8] for commit in result.commits)})" if result.commits else ""
    detail = ", ".join(result.paths) + commits + result.reason
    return printable(f"{result.outcome.capitalize()} {result.id}" + (f": {detail}" if detail else "."))


def _labelled(label: str, text: str) -> Iterator[str]:
    for number, line in enumerate(filter(str.strip, text.split("\n"))):
        yield f"  {'' if number else label:14} {printable(line)}"


class _Quit(Exception):
    pass


def review(reviewer: Reviewer, proposals: Sequence[Proposal]) -> None:
    """Ask about each proposal that is still waiting, until the person quits."""
    try:
        for number, proposal in enumerate(proposals, 1):
            if reviewer.store.has(proposal.id, "waiting"):
                _decide(reviewer, proposal, f"{number} of {len(proposals)}")
    except (_Quit, EOFError):
        pass
    remaining = len(reviewer.store.all())
    click.echo(f"\n{remaining} still waiting." if remaining else "\nThe inbox is empty.")


def _decide(reviewer: Reviewer, proposal: Proposal, position: str) -> None:
    """Show a proposal and act on keys, until it is decided or skipped."""
    while True:
        reviewer.refresh()
        preview = reviewer.preview(proposal)
        click.echo(f"\n{position}: " + "\n".join(preview_lines(preview, Paint(sys.stdout))))
        key = _read_key(_choices(reviewer, preview))
        if key == "q":
            raise _Quit
        if key == "s":
            return
        try:
            result = _act(reviewer, preview, key)
        except ThreadbookError as error:
            for line in f"Not done: {error.message}. {error.hint}".split("\n"):
                click.echo(printable(line))
            continue
        except click.ClickException as error:  # the editor
            click.echo(printable(f"Not done: {error.message}. Name your editor in EDITOR."))
            continue
        if isinstance(result, ReviewResult):
            click.echo(result_line(result))
            return
        if result != proposal:
            reviewer.store.put(proposal := result)


def _choices(reviewer: Reviewer, preview: Preview) -> dict[str, str]:
    choices = {"a": "[a]pprove", "e": "[e]dit", "d": "re[d]irect", "u": "s[u]persede"}
    if preview.privacy.level == "high" or preview.error:
        del choices["a"]
    if preview.proposal.type == EDIT:
        del choices["d"]
    if not _contradicted_entry(reviewer, preview):
        del choices["u"]
    return choices | {"r": "[r]eject", "s": "[s]kip", "q": "[q]uit"}


def _contradicted_entry(reviewer: Reviewer, preview: Preview) -> str | None:
    """Return the first entry that the proposal may contradict, and so could supersede."""
    for path in () if preview.proposal.supersedes else preview.contradicted:
        if (kind := reviewer.config.kind_of(path)) and kind.is_a("entry"):
            return path
    return None


def _act(reviewer: Reviewer, preview: Preview, key: str) -> ReviewResult | Proposal:
    """Act on a key. Return the result if the proposal is decided, or else the changed proposal."""
    proposal = preview.proposal
    if key == "r":
        return reviewer.reject(proposal)
    if key == "u":
        return reviewer.superseding(proposal, _contradicted_entry(reviewer, preview) or "")
    if key == "e":
        return _edit(reviewer, preview)
    if key == "d":
        kinds = [
            "task",
            *IN_SCRATCH,
            *(name for name in reviewer.config.kinds if creatable_kind(reviewer.book, name)),
        ]
        click.echo(printable(f"A record's name or path, or: {', '.join(kinds)}"))
        with progress.paused():
            to = input("To: ").strip()
        if to.lower() in IN_SCRATCH:
            return reviewer.keep(proposal, to.lower())
        return reviewer.redirected(proposal, to) if to else proposal
    if preview.concerns:
        click.echo(printable(f"Look again, since git keeps it for ever: {'; '.join(preview.concerns)}."))
        if _read_key({"y": "[y]es, commit it", "n": "[n]o"}) == "n":
            return proposal
    return reviewer.approve(preview, confirmed=bool(preview.concerns))


def _edit(reviewer: Reviewer, preview: Preview) -> Proposal:
    """Open the proposal in the person's editor. Text that is refused is saved in the notepad."""
    proposal = preview.proposal
    if len(proposal.edits) > 1:
        raise ThreadbookError(f"{proposal.id} changes several files", "Approve it whole, or reject it.")
    original = f"# {proposal.title}\n\n{proposal.text}\n"
    for path in (edit.path for edit in proposal.edits):
        original = decode(
            (preview.plan.files[path] if preview.plan else edits.on_disk(reviewer.workspace, path)) or b""
        )
    with progress.paused():
        text = click.edit(original, extension=".md", require_save=False) or ""
    if text == original or not text.strip():
        return proposal
    first, _, rest = text.strip().partition("\n")
    try:
        if proposal.edits or not first.startswith("# "):
            return reviewer.edited(proposal, text)
        title = first[2:].strip()
        return reviewer.edited(proposal, rest, title if title not in ("", proposal.title) else None)
    except ThreadbookError as error:
        notepad = Notepad(reviewer.workspace, reviewer.config).add(redacted(text), reviewer.date)
        error.hint += f" Your words are in {notepad}."
        raise


@progress.paused()
def _read_key(choices: dict[str, str]) -> str:
    """Wait for one of the keys. Keys typed before the question and pasted text are ignored."""
    click.echo("  ".join(choices.values()) + " ", nl=False)
    while (key := click.getchar()).strip().lower() not in choices:
        if not key:
            raise _Quit
    click.echo(key := key.strip().lower())
    return key
