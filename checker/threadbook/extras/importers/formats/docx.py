"""A Word file, read through pandoc. Its chapters become the manuscript."""

import io
import json
import posixpath
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.names import key_of
from threadbook.base.wording import count
from threadbook.book.contents import Book
from threadbook.extras.importers.chapters import place_chapters, split_chapters
from threadbook.extras.importers.pages import PageSection, SourcePage
from threadbook.extras.importers.pieces import ParsedSource, SourcePiece
from threadbook.extras.importers.source import MAX_BYTES, NotesSource
from threadbook.extras.pandoc import (
    NO_ATTRIBUTES,
    Element,
    element,
    plain_text,
    read_document,
    replace_elements,
    run_pandoc,
)
from threadbook.ledger.chains import natural_key
from threadbook.ledger.order import chapter_number

ABOUT = "a Word manuscript"

_SCENE_BREAK = re.compile(r"[*#~•⁂§·—–_\s-]*[*#~•⁂§·][*#~•⁂§·—–_\s-]*|[—–_-]{3,}")
_UNNUMBERED = ("prologue", "epilogue", "interlude")
_MAX_TITLE = 80  # characters of a paragraph that is taken for a heading
_JOIN = "paragraph-deletion"  # pandoc's mark at the end of a paragraph whose break was deleted


def fits(folder: Path, names: list[str]) -> bool:
    """Return False: a Word file is imported only if it is named, or with `--from docx`."""
    return False


def read(source: NotesSource) -> ParsedSource:
    """Convert each Word file to a page, add its pictures to the source, and split it into chapters."""
    parsed = ParsedSource()
    paths = [path for path in source.files if re.search(r"(?i)(?:^|/)(?!~\$)[^/]+\.docx$", path)]
    source.pages = []
    for path in sorted(paths, key=natural_key):
        converter = _Converter(path, source.files[path])
        page = SourcePage(path, converter.markdown())
        levels = [heading.level for heading in page.document.headings]
        if any(level <= levels[0] for level in levels[1:]):
            page.title_heading = None  # it heads the first chapter, not the whole file
        source.pages.append(page)
        source.files |= converter.pictures
        parsed.remarks += converter.remarks()
        if chapters := list(split_chapters(page)):
            opening = page.whole().without(piece.part for piece in chapters)
            title_page = PageSection(page, None, "", tuple(range(1, converter.title_page_lines + 1)))
            if opening.without([title_page]).has_text:
                parsed.add_with_remainder(page.whole(), chapters)
            else:
                parsed.add(*chapters)
                parsed.raw_only[path] = "the title page" if converter.title_page_lines else ""
        elif page.whole().has_text:
            parsed.add(SourcePiece("entry", page.whole(), page.title, ("draft",)))
    return parsed


def fit_to_book(parsed: ParsedSource, source: NotesSource, book: Book) -> None:
    """Give the pieces the kind that the book publishes. If that is not prose, each file is one record."""
    draft = book.config.kinds.get("draft")
    kind = book.config.kinds[(draft and draft.settings.get("publish")) or "entry"]
    if not kind.holds_prose:
        pages = [page for page in source.pages if page.whole().has_text]
        parsed.pieces = [SourcePiece("entry", page.whole(), page.title, ("draft",)) for page in pages]
    place_chapters(parsed, [piece for piece in parsed.pieces if piece.kinds], kind, book)


class _Converter:
    """Converts one Word file to Markdown, with tracked changes accepted and comments kept as comments."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.data = data
        self.pictures: dict[str, bytes] = {}  # by their path in the source
        self.counts: Counter[str] = Counter()  # of pandoc's spans, by their class
        self.title_page_lines = 0  # of the Markdown: the title, the author and the date or the word count
        try:
            self.archive = zipfile.ZipFile(io.BytesIO(data))
        except zipfile.BadZipFile:
            hint = "Open it in Word, remove any password, and save it as a Word Document (.docx)."
            raise ThreadbookError(f"{path} is not a Word file, or is damaged", hint) from None
        if sum(member.file_size for member in self.archive.infolist()) > MAX_BYTES:
            raise ThreadbookError(f"{path} unpacks to more than {MAX_BYTES >> 20} MiB", "Split it.")

    def markdown(self) -> str:
        task = f"read {self.path}"
        document = read_document(task, self.data, "--from=docx", "--track-changes=all")
        meta = {name: replace_elements(value, self._replace) for name, value in document["meta"].items()}
        blocks = _with_headings(_joined(replace_elements(document["blocks"], self._replace)))
        self.title_page_lines = 2 * len(meta.keys() - {"abstract"})  # a line and a blank one for each
        blocks = replace_elements([*_title_blocks(meta), *_below_title(blocks, meta)], _without_joins)
        options = ("--from=json", "--to=gfm", "--wrap=none", "--reference-location=section")
        data = json.dumps(document | {"meta": {}, "blocks": blocks}).encode()
        text = run_pandoc(task, data, *options)[0].decode().replace("\r\n", "\n")
        return text.replace("%%", "%\\%")  # which would open a comment

    def remarks(self) -> Iterator[str]:
        insertions, deletions = self.counts["insertion"], self.counts["deletion"]
        if insertions or deletions:
            yield (
                f"{self.path} has tracked changes, which are imported as accepted: "
                f"{count(insertions, 'insertion')} and {count(deletions, 'deletion')}. "
                "The original in raw/ still shows them."
            )
        if comments := self.counts["comment-start"]:
            yield f"{self.path} has {count(comments, 'comment')}, kept in place as `<!-- … -->`."
        if b"<w:txbxContent" in b"".join(map(self.archive.read, self._members("word/document.xml"))):
            yield f"{self.path} has text boxes. Check that their text came through."

    def _members(self, name: str) -> list[str]:
        return [name] if name in self.archive.namelist() else []

    def _replace(self, node: Element) -> list[Element] | None:
        name, content = node["t"], node.get("c", [])
        if name == "Span":
            return self._span(node)
        if name == "Image":
            return self._image(content[1], content[2][0])
        if name == "Figure":  # its picture, and then its caption
            blocks = (*content[2], *content[1][1])
            return [element("Para", block["c"]) if block["t"] == "Plain" else block for block in blocks]
        if name == "Div" or (name == "Link" and content[2][0].startswith("#")):
            return list(content[1])
        if name == "Header":  # a title cannot hold a comment or a footnote, so they go below it
            extras = [inline for inline in content[2] if inline["t"] in ("RawInline", "Note", "Image")]
            title = " ".join(plain_text([inline for inline in content[2] if inline not in extras]).split())
            heading = [_heading(content[0], title)] if title else []
            return [*heading, *([element("Para", extras)] if extras else [])]
        is_bare = name == "Para" and all(
            inline["t"] not in ("Note", "RawInline", "Image") for inline in content
        )
        if name == "HorizontalRule" or (is_bare and _SCENE_BREAK.fullmatch(plain_text(content))):
            return [element("RawBlock", ["markdown", "* * *\n"])]
        if name == "Para" and content and content[0]["t"] == "RawInline" and content[1:]:
            # A line that begins with a comment would be HTML, so the comment goes to the end.
            first = next((index for index, inline in enumerate(content) if inline["t"] != "RawInline"), 0)
            return [element("Para", content[first:] + content[:first])]
        return None

    def _span(self, span: Element) -> list[Element]:
        (_, classes, attributes), inlines = span["c"]
        role = classes[0] if classes else ""
        self.counts[role] += 1
        if role == "comment-start":
            author = dict(attributes).get("author", "")
            words = " ".join(f"{author}{author and ':'} {plain_text(inlines)}".split())
            return [element("RawInline", ["html", f"<!-- {words.replace('--', '–')} -->"])]
        if role == "deletion":  # a comment on deleted words stays
            return [inline for inline in inlines if inline["t"] == "RawInline"]
        return [span] if role == _JOIN else list(inlines)

    def _image(self, description: list[Element], target: str) -> list[Element]:
        """Return the picture with its address in the source. One that is only linked becomes text."""
        for member in self._members(f"word/{target}"):
            folder = f"{posixpath.splitext(posixpath.basename(self.path))[0]}-pictures"
            address = f"{folder}/{posixpath.basename(target)}"
            self.pictures[posixpath.join(posixpath.dirname(self.path), address)] = self.archive.read(member)
            return [element("Image", [NO_ATTRIBUTES, description, [quote(address), ""]])]
        return [*description, element("Str", f" ({target})")]


def _heading(level: int, text: str) -> Element:
    return element("Header", [level, NO_ATTRIBUTES, [element("Str", text)]])


def _joined(blocks: list[Element]) -> list[Element]:
    """Join each paragraph whose break was deleted with the next one."""
    result: list[Element] = []
    for block in blocks:
        previous = result[-1]["c"] if result and result[-1]["t"] == block["t"] == "Para" else []
        if any(inline["t"] == "Span" for inline in previous):
            kept = [inline for inline in previous if inline["t"] != "Span"]
            result[-1] = element("Para", kept + block["c"])
        else:
            result.append(block)
    return result


def _without_joins(node: Element) -> list[Element] | None:
    return [] if node["t"] == "Span" or node == element("Para", []) else None


def _with_headings(blocks: list[Element]) -> list[Element]:
    """In a file that does not use heading styles, make a heading of each paragraph such as `Chapter 3`."""
    headings = [block for block in blocks if block["t"] == "Header"]
    if len(headings) > 1:
        return blocks
    texts = [" ".join(plain_text(block).split()) if block["t"] == "Para" else "" for block in blocks]
    result: list[Element] = []
    for block, text, following in zip(blocks, texts, [*texts[1:], ""], strict=False):
        # A title that the next one follows at once is a line of the contents.
        is_listed = _is_chapter_title(following) or bool(re.search(r"\d\D+\d+$", text))
        if _is_chapter_title(text) and not is_listed:
            extras = [inline for inline in block["c"] if inline["t"] in ("RawInline", "Note")]
            level = headings[0]["c"][0] + 1 if headings and not _is_chapter_title(plain_text(headings)) else 1
            result += [_heading(level, text), element("Para", extras)]
        else:
            result.append(block)
    return result


def _is_chapter_title(text: str) -> bool:
    is_named = chapter_number(text) is not None or key_of(text).partition("_")[0] in _UNNUMBERED
    is_sentence = len(text.split()) > 3 and text.endswith((".", ",", "”", '"'))
    return is_named and len(text) <= _MAX_TITLE and not is_sentence


def _title_blocks(meta: dict[str, Any]) -> Iterator[Element]:
    """Yield the paragraphs that pandoc took for metadata, because of their style."""
    for name, value in sorted(meta.items(), key=lambda item: (item[0] != "title", item[0] == "abstract")):
        parts = value["c"] if value["t"] in ("MetaList", "MetaBlocks") else [value]
        text = " ".join(" ".join(map(plain_text, parts)).split())
        if name == "title":
            yield _heading(1, text)
        elif name == "abstract":
            yield _heading(2, "Abstract")
            yield from value["c"] if value["t"] == "MetaBlocks" else [element("Para", value["c"])]
        else:
            yield element("Para", [element("Str", f"Author: {text}" if name == "author" else text)])


def _below_title(blocks: list[Element], meta: dict[str, Any]) -> list[Element]:
    """Move the headings down a level if the file has a title."""
    return [
        element("Header", [min(block["c"][0] + 1, 6), *block["c"][1:]])
        if block["t"] == "Header" and "title" in meta
        else block
        for block in blocks
    ]
