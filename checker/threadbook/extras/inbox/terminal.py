"""The review on a terminal: one proposal at a time, and one key for each choice."""

import sys
from collections.abc import Iterator, Sequence

import click

from threadbook.base.errors import ThreadbookError
from threadbook.base.text import decode
from threadbook.checks.terminal import Paint, printable
from threadbook.extras.inbox import edits
from threadbook.extras.inbox.records import new_kind
from threadbook.extras.inbox.review import IN_SCRATCH, Card, Desk, Verdict
from threadbook.extras.inbox.store import EDIT, Proposal, hidden
from threadbook.extras.notes.pages import Notepad


def row(card: Card) -> str:
    it = card.proposal
    return printable(f"{it.id}  {it.type:9}  {card.lasting:9}  {card.privacy.level:9}  {it.title}")


def card_lines(card: Card, paint: Paint) -> Iterator[str]:
    it, level = card.proposal, card.privacy.level
    privacy = paint({"low": "", "high": "error"}.get(level, "warning"), f"privacy {level}")
    yield f"{it.id}  {it.type}, {card.lasting}, {privacy}"
    yield "  " + paint("bold", printable(it.title))
    if it.text.rstrip(".").casefold() != it.title.casefold():
        yield from _labelled("text", it.text)
    yield from _labelled("why", it.why)
    yield from _labelled("quote", it.quote)
    yield from _labelled("from", ", by ".join(filter(None, (it.source, it.by))))
    yield from _labelled("goes to", ", ".join(card.plan.files) if card.plan and level != "high" else "")
    yield from _labelled("supersedes", it.supersedes)
    for near in card.neighbours:
        yield from _labelled(near.relation, f"{near.path}:{near.line}\n{near.text[:300]}")
    yield from (f"    {printable(line)}" for line in card.diff)
    if level == "high":
        yield from _labelled("not for git", card.privacy.reason)
    elif card.fault:
        yield from _labelled("in the way", f"{card.fault.message}. {card.fault.hint}")
    else:
        yield from _labelled("second look", "\n".join(card.doubts))


def verdict_line(verdict: Verdict) -> str:
    commits = f" ({', '.join(it[:8] for it in verdict.commits)})" if verdict.commits else ""
    detail = ", ".join(verdict.paths) + commits + verdict.reason
    return printable(f"{verdict.outcome.capitalize()} {verdict.id}" + (f": {detail}" if detail else "."))


def _labelled(label: str, text: str) -> Iterator[str]:
    for number, line in enumerate(filter(str.strip, text.split("\n"))):
        yield f"  {'' if number else label:14} {printable(line)}"


class _Quit(Exception):
    pass


def review(desk: Desk, proposals: Sequence[Proposal]) -> None:
    try:
        for number, proposal in enumerate(proposals, 1):
            if desk.shelf.has(proposal.id, "waiting"):
                _decide(desk, proposal, f"{number} of {len(proposals)}")
    except (_Quit, EOFError):
        pass
    left = len(desk.shelf.all())
    click.echo(f"\n{left} still waiting." if left else "\nThe inbox is empty.")


def _decide(desk: Desk, proposal: Proposal, position: str) -> None:
    while True:
        desk.refresh()
        card = desk.card(proposal)
        click.echo(f"\n{position}: " + "\n".join(card_lines(card, Paint(sys.stdout))))
        key = _key(_choices(desk, card))
        if key == "q":
            raise _Quit
        if key == "s":
            return
        try:
            result = _act(desk, card, key)
        except ThreadbookError as error:
            for line in f"Not done: {error.message}. {error.hint}".split("\n"):
                click.echo(printable(line))
            continue
        except click.ClickException as error:  # the editor
            click.echo(printable(f"Not done: {error.message}. Name your editor in EDITOR."))
            continue
        if isinstance(result, Verdict):
            click.echo(verdict_line(result))
            return
        if result != proposal:
            desk.shelf.put(proposal := result)


def _choices(desk: Desk, card: Card) -> dict[str, str]:
    choices = {"a": "[a]pprove", "e": "[e]dit", "d": "re[d]irect", "u": "s[u]persede"}
    if card.privacy.level == "high" or card.fault:
        del choices["a"]
    if card.proposal.type == EDIT:
        del choices["d"]
    if not _rival(desk, card):
        del choices["u"]
    return choices | {"r": "[r]eject", "s": "[s]kip", "q": "[q]uit"}


def _rival(desk: Desk, card: Card) -> str | None:
    """The first entry that it may contradict."""
    for path in () if card.proposal.supersedes else card.contradicted:
        if (kind := desk.config.kind_of(path)) and kind.is_a("entry"):
            return path
    return None


def _act(desk: Desk, card: Card, key: str) -> Verdict | Proposal:
    proposal = card.proposal
    if key == "r":
        return desk.reject(proposal)
    if key == "u":
        return desk.superseding(proposal, _rival(desk, card) or "")
    if key == "e":
        return _edit(desk, card)
    if key == "d":
        kinds = ["task", *IN_SCRATCH, *(it for it in desk.config.kinds if new_kind(desk.book, it))]
        click.echo(printable(f"A record's name or path, or: {', '.join(kinds)}"))
        if (to := input("To: ").strip()).lower() in IN_SCRATCH:
            return desk.keep(proposal, to.lower())
        return desk.redirected(proposal, to) if to else proposal
    if card.doubts:
        click.echo(printable(f"Look again, since git keeps it for ever: {'; '.join(card.doubts)}."))
        if _key({"y": "[y]es, commit it", "n": "[n]o"}) == "n":
            return proposal
    return desk.approve(card, confirmed=bool(card.doubts))


def _edit(desk: Desk, card: Card) -> Proposal:
    proposal = card.proposal
    if len(proposal.edits) > 1:
        raise ThreadbookError(f"{proposal.id} changes several files", "Approve it whole, or reject it.")
    given = f"# {proposal.title}\n\n{proposal.text}\n"
    for path in (it.path for it in proposal.edits):
        given = decode((card.plan.files[path] if card.plan else edits.on_disk(desk.place, path)) or b"")
    text = click.edit(given, extension=".md", require_save=False) or ""
    if text == given or not text.strip():
        return proposal
    first, _, rest = text.strip().partition("\n")
    try:
        if proposal.edits or not first.startswith("# "):
            return desk.edited(proposal, text)
        title = first[2:].strip()
        return desk.edited(proposal, rest, title if title not in ("", proposal.title) else None)
    except ThreadbookError as error:
        error.hint += f" Your words are in {Notepad(desk.place, desk.config).add(hidden(text), desk.date)}."
        raise


def _key(choices: dict[str, str]) -> str:
    """Keys that were typed before the question count for nothing, nor does pasted text."""
    click.echo("  ".join(choices.values()) + " ", nl=False)
    while (key := click.getchar()).strip().lower() not in choices:
        if not key:
            raise _Quit
    click.echo(key := key.strip().lower())
    return key
