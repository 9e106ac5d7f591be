"""Pointing from the book's state at what an import brought."""

from threadbook.book.links import Links, link_to
from threadbook.importers.draft import Draft
from threadbook.importers.placing import single_file
from threadbook.importers.planner import Planner
from threadbook.ledger.threads import ThreadIndex
from threadbook.markdown.splice import Splice, as_text
from threadbook.rules.finding import count
from threadbook.write.index import fits, list_threads
from threadbook.write.sections import RecordEdit

_NEW_BOOK = "The book is new."  # how the template's state begins, before the guide's opening


def point_from_state(planner: Planner, brought: str) -> list[str]:
    """Lists the active threads and notes the import, as far as the state has room. Returns remarks."""
    draft = planner.draft
    state = single_file(draft.book, "state")
    if state is None or not draft.has(state) or not brought:
        return []
    _drop_opening(draft, state, planner.source.label)
    book = draft.result()
    index = ThreadIndex(Links(book))
    edit = _edit(draft, state)
    for path, spans in index.leftover().items():
        for lines in spans if path in draft.files else ():
            # Only a line as an import wrote it: any other may hold the owner's words.
            if len(lines) == 1 and edit.splice.line(lines[0]).endswith(
                link_to(state, path, index.links.title(path))
            ):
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


def _drop_opening(draft: Draft, state: str, label: str) -> None:
    """The template's first words ask what the work is. That is known now."""
    opening = draft.book.config.settings.get("guide", {}).get("opening") or ""
    splice = Splice(draft.data(state))
    for number, line in enumerate(splice.lines, 1):
        if line.split() == f"{_NEW_BOOK} {opening}".split():
            words = f"The work so far was imported from {as_text(label)}. Read it, and sum it up here."
            splice.replace(number, words)
    draft.put(state, splice.data)


def _edit(draft: Draft, state: str) -> RecordEdit:
    edit = RecordEdit(draft.place, draft.result(), state)
    edit.splice = Splice(draft.data(state))
    return edit
