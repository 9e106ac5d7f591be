"""Keeping the state's list of active threads true."""

from collections.abc import Mapping

from threadbook.base.markdown.splice import as_text
from threadbook.base.text import canonical
from threadbook.book.contents import Book
from threadbook.book.links import Links, link_to
from threadbook.commands.write.edits import RecordEdit
from threadbook.git.workspace import Place
from threadbook.ledger.threads import ACTIVE_THREADS, ThreadIndex


def list_threads(edit: RecordEdit, titles: Mapping[str, str]) -> None:
    """Add threads, given by path, to the state that `edit` holds."""
    links = [link_to(edit.record.path, path, title) for path, title in titles.items()]
    if links:
        edit.add_items(ACTIVE_THREADS, "Active Threads", *links)


def fits(edit: RecordEdit) -> bool:
    limit = edit.record.kind.limit("bytes")
    return limit is None or len(canonical(edit.splice.data)) < limit


def mend_index(place: Place, book: Book, wanted: set[str]) -> tuple[dict[str, bytes], list[str]]:
    """The files to write, and what that does. Only the threads in `wanted` are listed or dropped."""
    links = Links(book)
    index = ThreadIndex(links)
    if index.state is None:
        return {}, []
    state, done = index.state.path, []
    files: dict[str, bytes] = {}
    leftover = {path: lines for path, lines in index.leftover().items() if path in wanted}
    missing = [path for path in index.missing() if path in wanted]
    if not (leftover or missing):
        return {}, []

    def without_leftovers() -> RecordEdit:
        edit = RecordEdit(place, book, state)
        for spans in leftover.values():
            for lines in spans:
                edit.splice.delete(lines)
        return edit

    edit = without_leftovers()
    for path, spans in leftover.items():
        done.append(f"Took {path} off the active threads in {state}.")
        # What the state said of the thread may be said nowhere else.
        said = [f"- Last in the state: {text}" for lines in spans for text in _remarks(index, path, lines)]
        thread = RecordEdit(place, book, path)
        if new := [it for it in said if not any(line.endswith(it[2:]) for line in thread.splice.lines)]:
            if book.config.protects(path):
                thread.splice.append_block(*new)
            else:
                thread.add_items("timeline", "Timeline", *(it[2:] for it in new))
            files |= thread.files
            done.append(f"Kept the state's note on it in {path}.")
    list_threads(edit, {path: links.title(path) for path in missing})
    listed = bool(missing) and fits(edit)
    if missing and not listed:
        edit = without_leftovers()
        done.append(f"{state} has no room for more threads. Shorten it, or pause some of them.")
    else:
        done += [f"Listed {path} in {state}." for path in missing]
    return files | (edit.files if leftover or listed else {}), done


def _remarks(index: ThreadIndex, path: str, lines: range) -> list[str]:
    assert index.state
    state, links = index.state, index.links
    prose = {line.line: line.text for line in state.document.prose if line.line in lines}
    prose |= {it.line: it.text for it in state.document.headings if it.line in lines}
    words = " ".join(prose.get(number) or state.document.lines[number - 1].strip() for number in lines)
    rest = words.strip().removeprefix(links.title(path)).strip(" :：-–—")
    parts = [as_text(rest)] if rest else []
    for link in (it for it in state.document.links if it.line in lines):
        target = links.resolve(state.path, link)
        if target and target != path:
            parts.append(f"({link_to(path, target, links.title(target))})")
        elif target is None and link.target not in words:
            parts.append(f"({as_text(link.target)})")
    return [" ".join(parts)] if parts else []
