"""The notepad and the wiki in `scratch/`."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.files import file_lock, replace_file
from threadbook.base.markdown.document import Document, Heading, parse
from threadbook.base.markdown.names import key_of
from threadbook.base.markdown.splice import Splice, escape_inline, one_line
from threadbook.base.text import decode
from threadbook.base.wording import closest_match
from threadbook.book.config import Config
from threadbook.commands.write.naming import slug_of
from threadbook.extras.search.query import tag_key
from threadbook.extras.search.units import tags_in
from threadbook.git.scratch import find_scratch, scratch_folder
from threadbook.git.workspace import Workspace

MAX_NOTE_BYTES = 1 << 20
MAX_TITLE = 200
LOCK_SECONDS = 60


def _locked(folder: Path) -> AbstractContextManager[None]:
    return file_lock(folder / ".lock", LOCK_SECONDS, f"another command is writing in {folder}", "Try again.")


def _read_text(file: Path) -> str:
    try:
        return decode(file.read_bytes())
    except Unreadable as error:
        raise ThreadbookError(f"{file}: {error.message}", error.hint) from None


def _edit_file(file: Path, initial_text: str, edit: Callable[[Splice], None]) -> None:
    """Edit a file, creating it with `initial_text` if needed. Its encoding and line endings are kept."""
    if file.is_file():
        _read_text(file)  # raises if it is not text
    splice = Splice(file.read_bytes() if file.is_file() else initial_text.encode(errors="replace"))
    edit(splice)
    replace_file(file, splice.data)


def refuse_if_too_long(data: bytes) -> None:
    if len(data) > MAX_NOTE_BYTES:
        raise ThreadbookError(f"a note may have {MAX_NOTE_BYTES:,} bytes, and this has more", "Split it.")


def _note_lines(text: str) -> list[str]:
    """Split a note into lines. Raise if it is empty or too long."""
    data = text.encode(errors="replace")
    if not text.strip():
        raise ThreadbookError("the note is empty", "Give it some words.")
    refuse_if_too_long(data)
    return data.decode().replace("\0", "").replace("\r\n", "\n").replace("\r", "\n").strip("\n").split("\n")


@dataclass
class WikiPage:
    """A wiki page."""

    file: Path
    document: Document

    def values(self, name: str) -> list[str]:
        """Return the values of a front matter field, whether it holds one or a list."""
        front = self.document.front.value
        values = []
        for key, value in front.items() if isinstance(front, dict) else ():
            if key_of(str(key)) == name:
                values += value if isinstance(value, list) else [value]
        return [str(value) for value in values if value not in (None, "")]

    def field(self, name: str) -> str:
        return ", ".join(self.values(name))

    @property
    def title(self) -> str:
        return (
            one_line(self.field("title") or (self._heading.text if self._heading else "")) or self.file.stem
        )

    @property
    def listed_tags(self) -> list[str]:
        """The tags in its front matter."""
        return tags_of(self.values("tags"))

    @property
    def tags(self) -> list[str]:
        """The tags in its front matter, followed by the inline ones."""
        inline = sorted(tags_in([line.text for line in self.document.prose]))
        return tags_of([*self.listed_tags, *inline])

    @property
    def links(self) -> list[str]:
        """The names in its wiki links, each once."""
        names = (re.split(r"[#^]", link.target)[0].strip() for link in self.document.links if link.wiki)
        return list(dict.fromkeys(filter(None, names)))

    @property
    def body(self) -> str:
        """Its text, without the front matter and the title."""
        heading = self._heading
        is_title = heading and key_of(heading.text) == key_of(self.title)
        start = heading.last_line if heading and is_title else self.document.body_line - 1
        return "\n".join(self.document.lines[start:]).strip("\n")

    @property
    def _heading(self) -> Heading | None:
        """The level 1 heading that opens the page, if there is one."""
        document = self.document
        if not document.headings or document.headings[0].level != 1:
            return None
        first = document.headings[0]
        text_above = "".join(document.lines[document.body_line - 1 : first.line - 1])
        return None if text_above.strip() else first


def tags_of(texts: Sequence[str]) -> list[str]:
    """Split texts at commas and spaces into normalised tags, each once."""
    tags = (tag_key(tag) for text in texts for tag in re.split(r"[\s,]+", one_line(text)))
    return list(dict.fromkeys(filter(None, tags)))


class Wiki:
    """The Markdown pages in scratch/wiki/. Those that cannot be read are listed in `errors`."""

    def __init__(self, workspace: Workspace, config: Config) -> None:
        self._workspace, self._config = workspace, config
        self.folder = find_scratch(workspace, config) / "wiki"
        self.errors: dict[Path, ThreadbookError] = {}

    @cached_property
    def pages(self) -> list[WikiPage]:
        """Every readable page, without hidden files."""
        found = []
        for file in sorted(self.folder.rglob("*")):
            is_hidden = any(part.startswith(".") for part in file.relative_to(self.folder).parts)
            if file.suffix.lower() in (".md", ".markdown") and file.is_file() and not is_hidden:
                try:
                    found.append(_read_page(file))
                except ThreadbookError as error:
                    self.errors[file] = error
        return found

    def named(self, name: str) -> WikiPage | None:
        """Return the page with this title, alias or file name, or None."""
        name = re.sub(r"(?i)\.(md|markdown)$", "", name.strip())
        for text in dict.fromkeys((name, re.split(r"[#^]", name)[0])):
            if found := self._by_title.get(text.casefold()) or self._by_name.get(key_of(text) or text):
                return found
        return None

    def find(self, name: str) -> WikiPage:
        """Return the page with this path or name. Raise with a suggestion if there is none."""
        by_path = (
            page for page in self.pages if name.lower().endswith(".md") and page.file == Path(name).absolute()
        )
        if page := next(by_path, None) or self.named(name):
            return page
        self._raise_if_unreadable(name)
        suggestion = closest_match(name, [page.title for page in self.pages])
        hint = f"Did you mean “{suggestion}”?" if suggestion else "`threadbook note list` names the pages."
        hint += "".join(f"\nCould not be read: {error.message}" for error in list(self.errors.values())[:3])
        raise ThreadbookError(f"the wiki has no page “{name}”", hint)

    def backlinks(self, page: WikiPage) -> list[WikiPage]:
        return [
            other
            for other in self.pages
            if other is not page and any(self.named(name) is page for name in other.links)
        ]

    def write(self, title: str, text: str | None, tags: Sequence[str], date: str) -> WikiPage:
        """Create the page with this title, or append to it."""
        title, lines = one_line(title), [] if text is None else _note_lines(text)
        if not 0 < len(title) <= MAX_TITLE:
            raise ThreadbookError(f"a page's title has 1 to {MAX_TITLE} characters", "Give it a few words.")
        with _locked(scratch_folder(self._workspace, self._config, "wiki")):
            self._clear_cache()
            page = self.named(title)
            if page is None:
                self._raise_if_unreadable(title)
            file = page.file if page else self._unused_file(title)
            listed = page.listed_tags if page else []
            fields: dict[str, object] = {} if page else {"title": title, "created": date}
            all_tags = tags_of([*listed, *tags])
            if page is None or all_tags != listed:
                fields["tags"] = all_tags

            def edit(splice: Splice) -> None:
                _set_fields(splice, page or WikiPage(file, Document([])), fields | {"updated": date})
                if lines:
                    splice.append_block(*lines)

            _edit_file(file, f"# {escape_inline(title)}\n", edit)
            self._clear_cache()
            return _read_page(file)

    def set_fields(self, file: Path, fields: Mapping[str, object]) -> None:
        """Set fields in a page's front matter."""
        with _locked(scratch_folder(self._workspace, self._config, "wiki")):
            _edit_file(file, "", lambda splice: _set_fields(splice, _read_page(file), fields))
        self._clear_cache()

    @cached_property
    def _by_title(self) -> dict[str, WikiPage]:
        return {page.title.casefold(): page for page in reversed(self.pages)}

    @cached_property
    def _by_name(self) -> dict[str, WikiPage]:
        found: dict[str, WikiPage] = {}
        for page in self.pages:
            inside = page.file.relative_to(self.folder).with_suffix("").as_posix()
            for name in (page.title, page.file.stem, inside, *page.values("aliases")):
                found.setdefault(key_of(name) or name, page)
        return found

    def _clear_cache(self) -> None:
        for name in ("pages", "_by_title", "_by_name"):
            vars(self).pop(name, None)

    def _raise_if_unreadable(self, name: str) -> None:
        for file, error in self.errors.items():
            if slug_of(file.stem) == slug_of(name):
                raise error

    def _unused_file(self, title: str) -> Path:
        file, number = self.folder / f"{slug_of(title)}.md", 1
        while file.exists():
            number += 1
            file = self.folder / f"{slug_of(title)}-{number}.md"
        return file


def _read_page(file: Path) -> WikiPage:
    try:
        return WikiPage(file, parse(_read_text(file)))
    except Unreadable as error:
        raise ThreadbookError(f"{file}:{error.line or 1}: {error.message}", error.hint) from None


def _set_fields(splice: Splice, page: WikiPage, fields: Mapping[str, object]) -> None:
    """Set fields in the front matter, leaving every other line of it unchanged."""
    lines = {key: f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in fields.items()}
    front, body_line = page.document.front, page.document.body_line
    if body_line == 1:
        splice.prepend("---", *lines.values(), "---")
        return
    keys = {line: key_of(str(key_path[0])) for key_path, line in front.lines.items() if len(key_path) == 1}
    first = splice.line(min(keys, default=0))
    key, indent = "", first[: len(first) - len(first.lstrip())]
    for number in range(2, body_line - 1):
        key = keys.get(number, key)
        if key in lines:
            splice.replace(number, indent + lines.pop(key))
        elif key in fields and not splice.line(number).lstrip().startswith("#"):
            splice.delete(range(number, number + 1))
    splice.insert(body_line - 2, *(indent + line for line in lines.values()))
    # The edit was made line by line, so check that the YAML now means what it should.
    with suppress(Unreadable):
        old_fields = front.value.items() if isinstance(front.value, dict) else ()
        wanted = {key: value for key, value in old_fields if key_of(key) not in fields} | dict(fields)
        if parse(decode(splice.data)).front.value == wanted:
            return
    message = f"{page.file}: fields cannot be added to front matter in this form"
    raise ThreadbookError(message, "Write each field on a line of its own, as `name: value`.")


class Notepad:
    """The dated list of short notes in scratch/notepad.md."""

    def __init__(self, workspace: Workspace, config: Config) -> None:
        self._workspace, self._config = workspace, config
        self.file = find_scratch(workspace, config) / "notepad.md"

    def text(self) -> str:
        return _read_text(self.file) if self.file.is_file() else ""

    def add(self, text: str, date: str) -> Path:
        """Add a list item under the heading for `date`, and return the notepad's path."""
        first, *rest = _note_lines(text)
        item = [f"- {first.strip()}", *(f"  {line}".rstrip() for line in rest)]

        def edit(splice: Splice) -> None:
            days = [line.strip() for line in splice.lines if line.startswith("## ")]
            if days[-1:] == [f"## {date}"]:
                splice.insert(len(splice.lines), *item)
            else:
                splice.append_block(f"## {date}", "", *item)

        with _locked(scratch_folder(self._workspace, self._config, "")):
            _edit_file(self.file, "# Notepad\n", edit)
        return self.file
