"""Keeping the state's list of active threads up to date."""

from collections.abc import Mapping

from threadbook.base.markdown.splice import escape_markdown
from threadbook.base.text import canonical
from threadbook.book.contents import Book
from threadbook.book.links import Links, link_to
from threadbook.commands.write.edits import RecordEdit
from threadbook.git.workspace import Workspace
from threadbook.ledger.threads import ACTIVE_THREADS, ThreadIndex


def list_threads(edit: RecordEdit, titles: Mapping[str, str]) -> None:
    """Add links to these threads to the state that `edit` holds. `titles` maps each path to its title."""
    links = [link_to(edit.record.path, path, title) for path, title in titles.items()]
    if links:
        edit.add_items(ACTIVE_THREADS, "Active Threads", *links)


def fits_size_limit(edit: RecordEdit) -> bool:
    """Return whether the edited record is still under its kind's limit in bytes."""
    limit = edit.record.kind.limit("bytes")
    return limit is None or len(canonical(edit.splice.data)) < limit


def fix_thread_index(
    workspace: Workspace, book: Book, wanted: set[str]
) -> tuple[dict[str, bytes], list[str]]:
    """List missing threads in the state and drop closed ones, but only those in `wanted`.

    Return the files to write, and notes that say what was done.
    """
    links = Links(book)
    index = ThreadIndex(links)
    if index.state is None:
        return {}, []
    state = index.state.path
    closed = {path: items for path, items in index.closed_but_listed().items() if path in wanted}
    missing = [path for path in index.missing() if path in wanted]
    if not (closed or missing):
        return {}, []

    def state_without_closed() -> RecordEdit:
        edit = RecordEdit(workspace, book, state)
        for items in closed.values():
            for lines in items:
                edit.splice.delete(lines)
        return edit

    edit = state_without_closed()
    files: dict[str, bytes] = {}
    notes = []
    for path, items in closed.items():
        notes.append(f"Took {path} off the active threads in {state}.")
        # What the state says of the thread may be written nowhere else, so it moves into the thread.
        remarks = [f"Last in the state: {text}" for lines in items if (text := _remark(index, path, lines))]
        thread = RecordEdit(workspace, book, path)
        if new := [text for text in remarks if not any(line.endswith(text) for line in thread.splice.lines)]:
            if book.config.protects(path):
                thread.splice.append_block(*(f"- {text}" for text in new))
            else:
                thread.add_items("timeline", "Timeline", *new)
            files |= thread.files
            notes.append(f"Kept the state's note on it in {path}.")
    list_threads(edit, {path: links.title(path) for path in missing})
    is_listed = bool(missing) and fits_size_limit(edit)
    if missing and not is_listed:
        edit = state_without_closed()
        notes.append(f"{state} has no room for more threads. Shorten it, or pause some of them.")
    else:
        notes += [f"Listed {path} in {state}." for path in missing]
    return files | (edit.files if closed or is_listed else {}), notes


def _remark(index: ThreadIndex, path: str, lines: range) -> str:
    """Return what these lines of the state say about the thread at `path`, apart from its title."""
    assert index.state
    state, links = index.state, index.links
    prose = {line.line: line.text for line in state.document.prose if line.line in lines}
    prose |= {heading.line: heading.text for heading in state.document.headings if heading.line in lines}
    words = " ".join(prose.get(number) or state.document.lines[number - 1].strip() for number in lines)
    rest = words.strip().removeprefix(links.title(path)).strip(" :：-–—")
    parts = [escape_markdown(rest)] if rest else []
    for link in (link for link in state.document.links if link.line in lines):
        target = links.resolve(state.path, link)
        if target and target != path:
            parts.append(f"({link_to(path, target, links.title(target))})")
        elif target is None and link.target not in words:
            parts.append(f"({escape_markdown(link.target)})")
    return " ".join(parts)
