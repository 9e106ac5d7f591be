"""Where in the book the things lie that the source's links point at."""

import posixpath
import re
from collections.abc import Mapping
from functools import partial
from urllib.parse import unquote

from threadbook.base.markdown.document import Link
from threadbook.base.markdown.names import key_of
from threadbook.book.contents import Book
from threadbook.book.globs import fold
from threadbook.book.links import Links, address, stem
from threadbook.extras.importers.links import relink
from threadbook.extras.importers.pages import Page

_EXTERNAL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:|//|www\.|#|$")


class Targets:
    def __init__(
        self, book: Book, by_file: Mapping[str, str], by_name: Mapping[str, str], within: str, is_here: bool
    ) -> None:
        """`within` is the source folder's path in its project, which `is_here` if it is this repository."""
        self.links = Links(book)
        self.by_file = {fold(file): path for file, path in by_file.items()}
        self.by_name = {key_of(name): path for name, path in by_name.items()}
        self.within = within
        self.is_here = is_here
        self.dead: dict[tuple[str, str], None] = {}  # each file and target, once
        self.used: dict[str, set[str]] = {}  # what each record links to

    def relink(self, page: Page, record: str, text: str) -> str:
        return relink(text, page.text, partial(self._retarget, page, record))

    def _retarget(self, page: Page, record: str, target: str, wiki: bool) -> str | None:
        if not wiki and _EXTERNAL.match(target):
            return target
        name, _, fragment = target.partition("#")
        if wiki and not name:
            return target
        found = self._named(name.strip()) if wiki else self._at(page, unquote(name.partition("?")[0]))
        if found is None and wiki and self.links.named(name):
            return target
        if found is None:
            self.dead[page.path, target] = None
            return None
        self.used.setdefault(record, set()).add(found)
        return address(record, found) + (f"#{'-'.join(fragment.split())}" if fragment else "")

    def _at(self, page: Page, name: str) -> str | None:
        name = name.replace("\\", "/")
        beside = posixpath.join(self.within, posixpath.dirname(page.path), name).lstrip("/")
        in_project = posixpath.normpath(name[1:] if name.startswith("/") else beside)
        if in_project.startswith("../"):
            return None
        here = self.links.resolve("", Link(address("", in_project), 0, False)) if self.is_here else None
        # Failing all else, its writer counted from the top of the project or of the notes.
        guesses = (self._in_source(path) for path in (name, f"{self.within}/{name}"))
        return self._in_source(in_project) or here or next(filter(None, guesses), None)

    def _in_source(self, in_project: str) -> str | None:
        path = fold(posixpath.relpath(f"/{in_project.lstrip('/')}", f"/{self.within}"))
        files = (posixpath.normpath(path + ending) for ending in ("", ".md", "/index.md", "/readme.md"))
        return next(filter(None, map(self.by_file.get, files)), None)

    def _named(self, name: str) -> str | None:
        ending = "/" + fold(name)
        files = (path for file, path in self.by_file.items() if f"/{file}".endswith((ending, f"{ending}.md")))
        return next(files, None) or self.by_name.get(key_of(stem(name)))
