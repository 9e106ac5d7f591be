"""Pointing from the book's state at what an import brought."""

import re
from itertools import takewhile

from threadbook.base.markdown.names import key_of
from threadbook.base.markdown.splice import Splice, as_text
from threadbook.book.links import Links, link_to
from threadbook.checks.finding import count
from threadbook.commands.write.edits import RecordEdit
from threadbook.commands.write.thread_index import fits, list_threads
from threadbook.extras.importers.draft import Draft
from threadbook.extras.importers.placing import single_file
from threadbook.extras.importers.planner import Planner
from threadbook.ledger.threads import ThreadIndex

_SITUATION = re.compile("focus|objective|situation")
_SITUATION_BYTES = 300
_NEW_BOOK = "The book is new."  # how the template's state begins, before the guide's opening


def point_from_state(planner: Planner, brought: str) -> list[str]:
    """Lists the active threads and notes the import, as far as the state has room. Returns remarks."""
    draft = planner.draft
    state = single_file(draft.book, "state")
    if state is None or not draft.has(state) or not brought:
        return []
    _replace_opening(planner, state)
    book = draft.result()
    index = ThreadIndex(Links(book))
    edit = _edit(draft, state)
    for path, spans in index.leftover().items():
        for lines in spans if path in draft.files else ():
            # Only a line as an import wrote it: any other may hold the owner's words.
            written = link_to(state, path, Links(draft.book).title(path))
            if len(lines) == 1 and edit.splice.line(lines[0]).endswith(written):
                edit.splice.delete(lines)
    draft.put(state, edit.splice.data)

    missing = set(index.missing())
    titles = {path: index.links.title(path) for path in draft.files if path in missing}
    listed = list(titles.items())
    while listed:
        list_threads(edit := _edit(draft, state), dict(listed))
        if fits(edit):
            draft.put(state, edit.splice.data)
            break
        del listed[min(len(listed) - 1, (edit.record.kind.limit("bytes") or 0) // 20) :]

    edit = _edit(draft, state)
    edit.add_items("timeline", "Timeline", f"{planner.today}: imported {as_text(planner.source.label)}")
    if fits(edit) and not planner.is_repeat and edit.section("timeline"):
        draft.put(state, edit.splice.data)
    if unlisted := len(titles) - len(listed):
        return [f"{state} has no room to list {count(unlisted, 'more active thread')}. Pause or close some."]
    return []


def _replace_opening(planner: Planner, state: str) -> None:
    """The template's first words ask what the work is. That is known now."""
    draft, label = planner.draft, as_text(planner.source.label)
    opening = draft.book.config.settings.get("guide", {}).get("opening") or ""
    splice = Splice(draft.data(state))
    for number, line in enumerate(splice.lines, 1):
        if line.split() == f"{_NEW_BOOK} {opening}".split():
            unsaid = f"The work so far was imported from {label}. Read it, and sum it up here."
            splice.replace(number, _situation(planner) or unsaid)
    draft.put(state, splice.data)


def _situation(planner: Planner) -> str:
    """The first words of a thread such as Current Focus, if they are a short paragraph."""
    for piece in planner.steps:
        if piece.role == "thread" and piece.progress == "active" and _SITUATION.search(key_of(piece.title)):
            prose = {line.line: line for line in piece.page.document.prose if not line.listed}
            start = next((n for n in piece.part.body if not piece.page.is_blank(n)), 0)
            words = " ".join(prose[n].text for n in takewhile(prose.__contains__, range(start, start + 20)))
            if 0 < len(words.encode()) <= _SITUATION_BYTES and not words.endswith(":"):
                return as_text(words)
    return ""


def _edit(draft: Draft, state: str) -> RecordEdit:
    edit = RecordEdit(draft.place, draft.result(), state)
    edit.splice = Splice(draft.data(state))
    return edit
