"""The review by flags."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from threadbook.base.errors import ThreadbookError
from threadbook.extras.inbox.review import IN_SCRATCH, Desk, Verdict
from threadbook.extras.inbox.shelf import State
from threadbook.extras.inbox.store import Proposal


@dataclass(frozen=True)
class Order:
    approve: bool = False
    reject: bool = False
    restore: bool = False
    text: str | None = None
    title: str | None = None
    to: str | None = None
    supersedes: str | None = None
    confirm: bool = False
    every: bool = False


def carry_out(desk: Desk, ids: Sequence[str], order: Order) -> Iterator[Verdict]:
    """Every id is looked up before anything is done."""
    _refuse_nonsense(ids, order)
    state: State = "rejected" if order.restore else "waiting"
    named = {it.id: it for it in (desk.shelf.find(id, state) for id in ids)}
    for number, proposal in enumerate(desk.shelf.all(state) if order.every else named.values()):
        if number and order.approve:
            desk.refresh()
        try:
            yield _one(desk, proposal, order)
        except ThreadbookError as error:
            if not order.every:
                raise
            yield Verdict(proposal.id, "left", reason=error.message.removeprefix(f"{proposal.id} "))


def _one(desk: Desk, proposal: Proposal, order: Order) -> Verdict:
    if order.reject:
        return desk.reject(proposal)
    if order.restore:
        return desk.restore(proposal)
    changed = desk.edited(proposal, order.text, order.title)
    is_kept = (order.to or "").lower() in IN_SCRATCH
    if order.to is not None and not is_kept:
        changed = desk.redirected(changed, order.to)
    if order.supersedes is not None:
        changed = desk.superseding(changed, order.supersedes)
    if changed != proposal:
        desk.shelf.put(changed)  # so that a refusal below loses none of the person's words
    if is_kept:
        return desk.keep(changed, (order.to or "").lower())
    card = desk.card(changed)
    if order.every and card.contradicted and not changed.supersedes:
        raise ThreadbookError(f"it may contradict {card.contradicted[0]}")
    if order.approve:
        return desk.approve(card, confirmed=order.confirm)
    return Verdict(proposal.id, "changed", list(card.plan.files) if card.plan else [])


def _refuse_nonsense(ids: Sequence[str], order: Order) -> None:
    changes = [it for it in (order.text, order.title, order.to, order.supersedes) if it is not None]
    if order.reject + order.restore + bool(order.approve or changes) != 1:
        raise ThreadbookError(
            "give one verdict", "--approve, --reject, --restore, or a change such as --edit."
        )
    if bool(ids) == order.every:
        raise ThreadbookError("give either ids or --all", "`threadbook inbox` lists the ids.")
    if order.every and (order.confirm or changes):
        raise ThreadbookError("--all takes no change and no --confirm", "Name each proposal that needs one.")
    if len(ids) > 1 and (order.text, order.title, order.supersedes) != (None, None, None):
        raise ThreadbookError("--edit, --title and --supersedes are for one proposal", "Give one id.")
    if order.to is not None and not order.to.strip():
        raise ThreadbookError("--redirect is empty", "Name a kind, a record, task, notepad or wiki.")
