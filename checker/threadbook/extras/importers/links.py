"""Pointing the links of an imported text into the book."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial
from urllib.parse import unquote

from threadbook.base.errors import Unreadable
from threadbook.base.markdown.document import Link
from threadbook.base.markdown.links import WrittenLink, apply_replacements, links_in
from threadbook.base.markdown.names import key_of
from threadbook.book.contents import Book
from threadbook.book.kinds import fold
from threadbook.book.links import Links, address, stem
from threadbook.extras.importers.pages import SourcePage

# Given a target and whether it is a wiki link: the new target, or None if there is nothing to link to.
Retarget = Callable[[str, bool], str | None]
_Edit = tuple[int, int, str]
_DEFINITION = re.compile(r"^ {0,3}\[(?!\^)(?:[^\[\]\\]|\\[\s\S])++\]:[ \t]*\S.*$", re.MULTILINE)
_TAG = rb"<(?:img|a|source)\b"
_ATTRIBUTE = re.compile(rb"""%s(?:(?!%s)[^>])*?\b(?:src|href)=["']([^"']+)""" % (_TAG, _TAG), re.IGNORECASE)
_PICTURE = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|avif|bmp)$", re.IGNORECASE)
_EXTERNAL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:|//|www\.|#|$")


def is_picture(path: str) -> bool:
    return bool(_PICTURE.search(path))


def html_targets(text: str) -> list[str]:
    return [target.decode() for target in _ATTRIBUTE.findall(text.encode())]


def relink(text: str, whole: str, retarget: Retarget) -> str:
    """Rewrite the links in `text`. `whole` is the file that it came from, with its link definitions."""
    if "[" not in text and "<" not in text:
        return text
    try:
        links = links_in(f"{text}\n\n{_definitions(whole)}")
    except Unreadable:  # past the parser's limits, which the check of the imported file reports
        return text
    return apply_replacements(
        text,
        (edit for link in links if link.whole.start < len(text) for edit in _edits(text, link, retarget)),
    )


@lru_cache(maxsize=1)  # a file is cut into many pieces
def _definitions(whole: str) -> str:
    return "\n".join(_DEFINITION.findall(whole))


def _edits(text: str, link: WrittenLink, retarget: Retarget) -> Iterator[_Edit]:
    if link.form == "wiki":
        yield from _wiki_link_edits(text, link, retarget)
    elif link.form in ("inline", "reference"):
        yield from _markdown_link_edits(link, retarget)
    elif link.form == "html" and (new := retarget(link.target, False)):
        yield link.address.start, link.address.stop, new


def _markdown_link_edits(link: WrittenLink, retarget: Retarget) -> Iterator[_Edit]:
    """Yield the edits for a Markdown link. Its label is left alone, since it may contain a picture."""
    new = retarget(link.target, False)
    title = ' "{}"'.format(link.title.replace('"', '\\"')) if link.title else ""
    if new is None:
        yield link.whole.start, link.label.start, ""
        yield link.label.stop, link.whole.stop, f" (`{link.target}`{title})"
    elif new != link.target or link.form != "inline":
        address = f"<{new}>" if re.search(r"[ ()]", new) else new
        yield link.label.stop, link.whole.stop, f"]({address}{title})"


def _wiki_link_edits(text: str, link: WrittenLink, retarget: Retarget) -> Iterator[_Edit]:
    """Yield the edits that turn a wiki link into a Markdown link, or into plain text if it is broken."""
    start, end, target = link.address.start - 2, link.whole.stop, link.target
    if text.startswith("(", end) or target != target.strip():
        return  # a citation, `[[1]](url)`, or a shell's test
    new = retarget(target, True)
    if new is None:
        yield start, start + 2, "\\[\\["
    elif new != target:
        label = target if is_picture(new) else text[link.label.start : link.label.stop]
        embeds_text = text[start - 1 : start] == "!" and not is_picture(new)
        yield start - embeds_text, end, f"[{label}]({new})"


class LinkRewriter:
    """Finds where a source's links lead in the book, and records which are used and which are broken.

    `within` is the source folder's path in its project. `is_here` says whether that project is this
    repository.
    """

    def __init__(
        self, book: Book, by_file: Mapping[str, str], by_name: Mapping[str, str], within: str, is_here: bool
    ) -> None:
        self.links = Links(book)
        self.by_file = {fold(file): path for file, path in by_file.items()}
        self.by_name = {key_of(name): path for name, path in by_name.items()}
        self.within = within
        self.is_here = is_here
        self.dead: dict[tuple[str, str], None] = {}  # broken links, as an ordered set of (file, target)
        self.used: dict[str, set[str]] = {}  # what each record links to

    def relink(self, page: SourcePage, record: str, text: str, *, is_prose: bool = False) -> str:
        """Rewrite a text's links. In prose, a wiki link stays as it is if its target keeps its name."""
        return relink(text, page.text, partial(self._retarget, page, record, is_prose))

    def _retarget(self, page: SourcePage, record: str, is_prose: bool, target: str, wiki: bool) -> str | None:
        """Return a link's target as seen from `record`, or None if it leads to nothing in the book."""
        if not wiki and _EXTERNAL.match(target):
            return target
        name, _, fragment = target.partition("#")
        if wiki and not name:
            return target
        found = (
            self._find_by_name(page, name.strip())
            if wiki
            else self._find_by_path(page, unquote(name.partition("?")[0]))
        )
        if found is None and wiki and self.links.named(name):
            return target
        if found is None:
            self.dead[page.path, target] = None
            return None
        self.used.setdefault(record, set()).add(found)
        if (
            is_prose
            and wiki
            and self.by_name.get(key_of(name)) == found
            and key_of(name) == key_of(stem(found))
        ):
            return target
        return address(record, found) + (f"#{'-'.join(fragment.split())}" if fragment else "")

    def _find_by_path(self, page: SourcePage, name: str) -> str | None:
        name = name.replace("\\", "/")
        beside = posixpath.join(self.within, posixpath.dirname(page.path), name).lstrip("/")
        in_project = posixpath.normpath(name[1:] if name.startswith("/") else beside)
        if in_project.startswith("../"):
            return None
        here = self.links.resolve("", Link(address("", in_project), 0, False)) if self.is_here else None
        # As a last resort, the path may be relative to the top of the project or of the notes.
        guesses = (self._in_source(path) for path in (name, f"{self.within}/{name}"))
        return self._in_source(in_project) or here or next(filter(None, guesses), None)

    def _in_source(self, in_project: str) -> str | None:
        path = fold(posixpath.relpath(f"/{in_project.lstrip('/')}", f"/{self.within}"))
        path = path.removesuffix(".html") if path not in self.by_file else path  # as site generators link
        endings = ("", ".md", "/index.md", "/readme.md")
        files = (posixpath.normpath(path + ending) for ending in endings)
        return next(filter(None, map(self.by_file.get, files)), None)

    def _find_by_name(self, page: SourcePage, name: str) -> str | None:
        ending = "/" + fold(name)
        files = [file for file in self.by_file if f"/{file}".endswith((ending, f"{ending}.md"))]
        # Of several files with one name, Obsidian takes the one in the same folder, or else the top one.
        folder = posixpath.dirname(fold(page.path))
        nearest = min(
            files, key=lambda file: (posixpath.dirname(file) != folder, file.count("/")), default=""
        )
        by_path = self._find_by_path(page, name) if "/" in name else None
        return self.by_file.get(nearest) or by_path or self.by_name.get(key_of(stem(name)))
