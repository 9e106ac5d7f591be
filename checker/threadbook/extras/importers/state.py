"""Bringing the book's state up to date after an import: its opening, its threads and its timeline."""

import re
from itertools import takewhile

from threadbook.base.markdown.names import key_of
from threadbook.base.markdown.splice import Splice, escape_markdown
from threadbook.base.wording import count
from threadbook.book.links import Links, link_to
from threadbook.commands.write.edits import RecordEdit
from threadbook.commands.write.thread_index import fits_size_limit, list_threads
from threadbook.extras.importers.destinations import single_file
from threadbook.extras.importers.planner import PlannedBook, Planner
from threadbook.ledger.threads import ThreadIndex

_SITUATION = re.compile("focus|objective|situation")
_SITUATION_BYTES = 300
_NEW_BOOK = "The book is new."  # how the template's state begins, before the guide's opening


def update_state(planner: Planner, label: str, summary: str) -> list[str]:
    """List the imported threads and note the import in the state, as far as it has room. Return remarks."""
    planned = planner.planned
    state = single_file(planned.book, "state")
    if state is None or not planned.has(state) or not summary:
        return []
    _replace_opening(planner, state, label)
    book = planned.result()
    index = ThreadIndex(Links(book))
    edit = _edit_state(planned, state)
    for path, spans in index.closed_but_listed().items():
        for lines in spans if path in planned.files else ():
            # Delete only a line that is still as an import wrote it. Any other may hold the user's words.
            written = link_to(state, path, Links(planned.book).title(path))
            if len(lines) == 1 and edit.splice.line(lines[0]).endswith(written):
                edit.splice.delete(lines)
    planned.put(state, edit.splice.data)

    missing = set(index.missing())
    titles = {path: index.links.title(path) for path in planned.files if path in missing}
    listed = list(titles.items())
    while listed:
        list_threads(edit := _edit_state(planned, state), dict(listed))
        if fits_size_limit(edit):
            planned.put(state, edit.splice.data)
            break
        # Drop the last thread, or at once all those that cannot fit at 20 bytes each.
        del listed[min(len(listed) - 1, (edit.record.kind.limit("bytes") or 0) // 20) :]

    edit = _edit_state(planned, state)
    edit.add_items("timeline", "Timeline", f"{planner.today}: imported {escape_markdown(label)}")
    if fits_size_limit(edit) and not planner.is_repeat and edit.section("timeline"):
        planned.put(state, edit.splice.data)
    if unlisted := len(titles) - len(listed):
        return [f"{state} has no room to list {count(unlisted, 'more active thread')}. Pause or close some."]
    return []


def _replace_opening(planner: Planner, state: str, label: str) -> None:
    """Replace the template's opening line, which asks what the work is, now that this is known."""
    planned, label = planner.planned, escape_markdown(label)
    opening = planned.book.config.settings.get("guide", {}).get("opening") or ""
    splice = Splice(planned.data(state))
    for number, line in enumerate(splice.lines, 1):
        if line.split() == f"{_NEW_BOOK} {opening}".split():
            fallback = f"The work so far was imported from {label}. Read it, and sum it up here."
            splice.replace(number, _situation(planner) or fallback)
    planned.put(state, splice.data)


def _situation(planner: Planner) -> str:
    """Return the first paragraph of a thread such as Current Focus, if it is short, or else ""."""
    for piece in planner.steps:
        if piece.role == "thread" and piece.progress == "active" and _SITUATION.search(key_of(piece.title)):
            prose = {line.line: line for line in piece.page.document.prose if not line.listed}
            start = next((number for number in piece.part.body if not piece.page.is_blank(number)), 0)
            words = " ".join(
                prose[number].text for number in takewhile(prose.__contains__, range(start, start + 20))
            )
            if 0 < len(words.encode()) <= _SITUATION_BYTES and not words.endswith(":"):
                return escape_markdown(words)
    return ""


def _edit_state(planned: PlannedBook, state: str) -> RecordEdit:
    edit = RecordEdit(planned.workspace, planned.result(), state)
    edit.splice = Splice(planned.data(state))
    return edit
