"""The notepad and the wiki in `scratch/`."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.files import holding, replace_file
from threadbook.base.markdown.document import Document, Heading, parse
from threadbook.base.markdown.names import key_of
from threadbook.base.markdown.splice import Splice, as_inline_text, one_line
from threadbook.base.text import decode
from threadbook.base.wording import nearest
from threadbook.book.config import Config
from threadbook.commands.write.session import slug_of
from threadbook.extras.search.query import tag_key
from threadbook.extras.search.units import tags_in
from threadbook.git.scratch import find_scratch, scratch_folder
from threadbook.git.workspace import Place

MAX_NOTE_BYTES = 1 << 20
LOCK_SECONDS = 60

MAX_TITLE = 200


def locked(folder: Path) -> AbstractContextManager[None]:
    return holding(folder / ".lock", LOCK_SECONDS, f"another command is writing in {folder}", "Try again.")


def read_note(file: Path) -> str:
    try:
        return decode(file.read_bytes())
    except Unreadable as error:
        raise ThreadbookError(f"{file}: {error.message}", error.hint) from None


def change(file: Path, start: str, edit: Callable[[Splice], None]) -> None:
    """`start` is the text of a new file. One that is there keeps its encoding and line ends."""
    if file.is_file():
        read_note(file)
    splice = Splice(file.read_bytes() if file.is_file() else start.encode(errors="replace"))
    edit(splice)
    replace_file(file, splice.data)


def note_lines(text: str) -> list[str]:
    data = text.encode(errors="replace")
    if not text.strip():
        raise ThreadbookError("the note is empty", "Give it some words.")
    if len(data) > MAX_NOTE_BYTES:
        raise ThreadbookError(f"a note may have {MAX_NOTE_BYTES:,} bytes, and this has more", "Split it.")
    return data.decode().replace("\0", "").replace("\r\n", "\n").replace("\r", "\n").strip("\n").split("\n")


@dataclass
class Page:
    file: Path
    document: Document

    def values(self, name: str) -> list[str]:
        front = self.document.front.value
        found = (
            [it for key, it in front.items() if key_of(str(key)) == name] if isinstance(front, dict) else []
        )
        values = [each for it in found for each in (it if isinstance(it, list) else [it])]
        return [str(it) for it in values if it not in (None, "")]

    def field(self, name: str) -> str:
        return ", ".join(self.values(name))

    @property
    def title(self) -> str:
        return (
            one_line(self.field("title") or (self._heading.text if self._heading else "")) or self.file.stem
        )

    @property
    def listed_tags(self) -> list[str]:
        return tags_of(self.values("tags"))

    @property
    def tags(self) -> list[str]:
        inline = sorted(tags_in([line.text for line in self.document.prose]))
        return tags_of([*self.listed_tags, *inline])

    @property
    def links(self) -> list[str]:
        names = (re.split(r"[#^]", it.target)[0].strip() for it in self.document.links if it.wiki)
        return list(dict.fromkeys(filter(None, names)))

    @property
    def body(self) -> str:
        """Without the front matter and the title."""
        heading = self._heading
        is_title = heading and key_of(heading.text) == key_of(self.title)
        start = heading.last_line if heading and is_title else self.document.body_line - 1
        return "\n".join(self.document.lines[start:]).strip("\n")

    @property
    def _heading(self) -> Heading | None:
        document = self.document
        first = next((it for it in document.headings[:1] if it.level == 1), None)
        return (
            None
            if first and "".join(document.lines[document.body_line - 1 : first.line - 1]).strip()
            else first
        )


def tags_of(given: Sequence[str]) -> list[str]:
    tags = (tag_key(tag) for it in given for tag in re.split(r"[\s,]+", one_line(it)))
    return list(dict.fromkeys(filter(None, tags)))


class Wiki:
    def __init__(self, place: Place, config: Config) -> None:
        self._place, self._config = place, config
        self.folder = find_scratch(place, config) / "wiki"
        self.faults: dict[Path, ThreadbookError] = {}

    @cached_property
    def pages(self) -> list[Page]:
        found = []
        for file in sorted(self.folder.rglob("*")):
            is_hidden = any(part.startswith(".") for part in file.relative_to(self.folder).parts)
            if file.suffix.lower() in (".md", ".markdown") and file.is_file() and not is_hidden:
                try:
                    found.append(_read(file))
                except ThreadbookError as error:
                    self.faults[file] = error
        return found

    def named(self, name: str) -> Page | None:
        """By title, alias or file name."""
        name = re.sub(r"(?i)\.(md|markdown)$", "", name.strip())
        for text in dict.fromkeys((name, re.split(r"[#^]", name)[0])):
            if found := self._by_title.get(text.casefold()) or self._by_name.get(key_of(text) or text):
                return found[0]
        return None

    def find(self, name: str) -> Page:
        by_path = (
            it for it in self.pages if name.lower().endswith(".md") and it.file == Path(name).absolute()
        )
        if page := next(by_path, None) or self.named(name):
            return page
        self._refuse_unreadable(name)
        close = nearest(name, [it.title for it in self.pages])
        hint = f"Did you mean “{close}”?" if close else "`threadbook note list` names the pages."
        hint += "".join(f"\nNot looked in: {fault.message}" for fault in list(self.faults.values())[:3])
        raise ThreadbookError(f"the wiki has no page “{name}”", hint)

    def backlinks(self, page: Page) -> list[Page]:
        return [it for it in self.pages if it is not page and any(self.named(to) is page for to in it.links)]

    def write(self, title: str, text: str | None, tags: Sequence[str], date: str) -> Page:
        """Make the page, or add to its end."""
        title, lines = one_line(title), [] if text is None else note_lines(text)
        if not 0 < len(title) <= MAX_TITLE:
            raise ThreadbookError(f"a page's title has 1 to {MAX_TITLE} characters", "Give it a few words.")
        with locked(scratch_folder(self._place, self._config, "wiki")):
            self._forget()
            page = self.named(title)
            if page is None:
                self._refuse_unreadable(title)
            file = page.file if page else self._free_file(title)
            listed = page.listed_tags if page else []
            fields: dict[str, object] = {} if page else {"title": title, "created": date}
            fields |= {"tags": wanted} if (wanted := tags_of([*listed, *tags])) != listed or not page else {}

            def edit(splice: Splice) -> None:
                _set_fields(splice, page or Page(file, Document([])), fields | {"updated": date})
                if lines:
                    splice.append_block(*lines)

            change(file, f"# {as_inline_text(title)}\n", edit)
            self._forget()
            return _read(file)

    def set_fields(self, file: Path, fields: Mapping[str, object]) -> None:
        with locked(scratch_folder(self._place, self._config, "wiki")):
            change(file, "", lambda splice: _set_fields(splice, _read(file), fields))
        self._forget()

    @cached_property
    def _by_title(self) -> dict[str, list[Page]]:
        return {page.title.casefold(): [page] for page in reversed(self.pages)}

    @cached_property
    def _by_name(self) -> dict[str, list[Page]]:
        found: dict[str, list[Page]] = {}
        for page in self.pages:
            inside = page.file.relative_to(self.folder).with_suffix("").as_posix()
            for name in (page.title, page.file.stem, inside, *page.values("aliases")):
                found.setdefault(key_of(name) or name, []).append(page)
        return found

    def _forget(self) -> None:
        for name in ("pages", "_by_title", "_by_name"):
            vars(self).pop(name, None)

    def _refuse_unreadable(self, name: str) -> None:
        for file, fault in self.faults.items():
            if slug_of(file.stem) == slug_of(name):
                raise fault

    def _free_file(self, title: str) -> Path:
        file, number = self.folder / f"{slug_of(title)}.md", 1
        while file.exists():
            number += 1
            file = self.folder / f"{slug_of(title)}-{number}.md"
        return file


def _read(file: Path) -> Page:
    try:
        return Page(file, parse(read_note(file)))
    except Unreadable as error:
        raise ThreadbookError(f"{file}:{error.line or 1}: {error.message}", error.hint) from None


def _set_fields(splice: Splice, page: Page, fields: Mapping[str, object]) -> None:
    """Every other line of the front matter stays as it is."""
    lines = {key: f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in fields.items()}
    front, body_line = page.document.front, page.document.body_line
    if body_line == 1:
        splice.prepend("---", *lines.values(), "---")
        return
    keys = {line: key_of(str(trail[0])) for trail, line in front.lines.items() if len(trail) == 1}
    first = splice.line(min(keys, default=0))
    key, indent = "", first[: len(first) - len(first.lstrip())]
    for number in range(2, body_line - 1):
        key = keys.get(number, key)
        if key in lines:
            splice.replace(number, indent + lines.pop(key))
        elif key in fields and not splice.line(number).lstrip().startswith("#"):
            splice.delete(range(number, number + 1))
    splice.insert(body_line - 2, *(indent + line for line in lines.values()))
    with suppress(Unreadable):
        had = front.value.items() if isinstance(front.value, dict) else ()
        wanted = {key: it for key, it in had if key_of(key) not in fields} | dict(fields)
        if parse(decode(splice.data)).front.value == wanted:
            return
    message = f"{page.file}: its front matter has a form that cannot be added to"
    raise ThreadbookError(message, "Write each field on a line of its own, as `name: value`.")


class Notepad:
    def __init__(self, place: Place, config: Config) -> None:
        self._place, self._config = place, config
        self.file = find_scratch(place, config) / "notepad.md"

    def text(self) -> str:
        return read_note(self.file) if self.file.is_file() else ""

    def made(self) -> Path:
        scratch_folder(self._place, self._config, "")
        return self.file

    def add(self, text: str, date: str) -> Path:
        first, *rest = note_lines(text)
        item = [f"- {first.strip()}", *(f"  {line}".rstrip() for line in rest)]

        def edit(splice: Splice) -> None:
            days = [line.strip() for line in splice.lines if line.startswith("## ")]
            if days[-1:] == [f"## {date}"]:
                splice.insert(len(splice.lines), *item)
            else:
                splice.append_block(f"## {date}", "", *item)

        with locked(self.made().parent):
            change(self.file, "# Notepad\n", edit)
        return self.file
