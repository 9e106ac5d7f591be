"""Proposals and verdicts as lines for a terminal. Each piece of a proposal is made printable first."""

from collections.abc import Iterator

from threadbook.checks.terminal import Paint, printable
from threadbook.extras.inbox.card import Card
from threadbook.extras.inbox.review import Verdict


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
