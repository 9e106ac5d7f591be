"""Citations in pandoc's syntax, such as `[see @lee2019, p. 4; -@ortiz]`, and the works that they can name."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from threadbook.base.cache import plain_tuples
from threadbook.base.markdown.comments import without_comments
from threadbook.base.markdown.names import key_of
from threadbook.base.markdown.parser import spans_of
from threadbook.base.patterns import lazy_pattern
from threadbook.base.text import canonical, to_text
from threadbook.book.contents import Book
from threadbook.book.outline import field_items
from threadbook.book.snapshot import stem

KEY = lazy_pattern(r"(?<![\w@\\/.])@(?:\{([^{}\s]++)\}|(\w(?:\w|[:.#$%&+?<>~/-](?=\w))*+))")

_BRACKETS = lazy_pattern(r"(?<![\\^])\[(?:[^\[\]\n]|\n(?![ \t]*\n))*+\](?!\()")
_LINK_DEFINITION = lazy_pattern(r"(?m)^ {0,3}\[@[^\[\]\s]++\]:[ \t]*+\S++$")
_NOT_TEXT = {"Code", "CodeBlock", "Link", "Image", "InlineMath", "DisplayMath", "Html", "InlineHtml"}
_CROSS_REFERENCE = lazy_pattern(
    r"(?:fig|tbl|eq|sec|lst|thm)[:-]", re.IGNORECASE
)  # pandoc-crossref and Quarto
_BIBTEX_ENTRY = lazy_pattern(r"(?im)^[ \t]*+@(?!comment|string|preamble)\w++\s*+[{(]\s*+([^\s,{}]++)\s*+,")
_KEY_FIELDS = ("citekey", "cite_key", "citation_key", "citationkey", "key", "id")
_TABLE = "citations"


class Citation(NamedTuple):
    key: str
    line: int


def citations_in(text: str) -> Iterator[Citation]:
    """Yield each key that is cited in brackets, outside code, links and comments."""
    text = without_comments(text, keep_lines=True)
    text, line, position = _running_text(text), 1, 0
    for brackets in _BRACKETS.finditer(text):
        for match in KEY.finditer(text, *brackets.span()):
            line, position = line + text.count("\n", position, match.start()), match.start()
            if not _CROSS_REFERENCE.match(key := match[1] or match[2]):
                yield Citation(key, line)


def citation_spans(text: str, bibliography: "Bibliography") -> list[range]:
    """Return where the text cites a known work: in brackets, or as a bare `@key` with any locator."""
    text, spans = _running_text(text), list[range]()
    for match in re.finditer(rf"{_BRACKETS.pattern}|{KEY.pattern}(?: \[[^\[\]@^\n]+\])?", text):
        if any(bibliography.has(key[1] or key[2]) for key in KEY.finditer(match[0])):
            spans.append(range(*match.span()))
    return spans


def _running_text(text: str) -> str:
    """Return the text with spaces in place of its code, formulas and links."""
    spans = [span for _, _, span in spans_of(text, _NOT_TEXT)]
    spans += [range(*definition.span()) for definition in _LINK_DEFINITION.finditer(text)]
    characters = list(text)
    for span in spans:
        characters[span.start : span.stop] = re.sub(".", " ", text[span.start : span.stop])
    return "".join(characters)


def bibtex_keys_in(text: str) -> list[str]:
    return _BIBTEX_ENTRY.findall(text)


def citations_of(book: Book, path: str) -> list[Citation]:
    """Return the citations of a record, from the cache if possible."""
    file, cache = book.snapshot.stat(path), book.file_cache
    if not (file and file.mode == "file" and cache and file.blob not in cache.unstored):
        return _read_citations(book, path)
    if file.blob in cache.table(_TABLE):
        return list(map(Citation._make, cache.table(_TABLE)[file.blob]))
    citations = _read_citations(book, path)
    if not (citations and book.credentials_in(path, book.text(path))):
        cache.add(_TABLE, file.blob, plain_tuples(citations))
    return citations


def _read_citations(book: Book, path: str) -> list[Citation]:
    record = book.readable(path)
    if record is None or "@" not in book.text(path):
        return []
    first = record.document.body_line
    body = "\n".join(record.document.lines[first - 1 :])
    return [Citation(key, line + first - 1) for key, line in citations_in(body)]


class Bibliography:
    """The works that a book can cite: its citable records, and the entries of its `.bib` files."""

    def __init__(self, book: Book) -> None:
        self.book = book
        self.sources = [path for path, kind in book.records.items() if kind.settings.get("citable")]
        named = (path for path in book.snapshot.paths() if path.endswith((".bib", ".BIB", ".Bib")))
        self.bib_files = sorted(path for path in named if path.startswith(book.config.root))

    def __bool__(self) -> bool:
        return bool(self.sources or self.bib_files)

    def has(self, key: str) -> bool:
        return key in self.bibtex_keys or self.source_of(key) is not None

    def source_of(self, key: str) -> str | None:
        """Return the record that a key names. Case and punctuation make no difference."""
        return self._sources_by_loose_key.get(_loose(key))

    @cached_property
    def all_keys(self) -> list[str]:
        return sorted({*self.bibtex_keys, *self.source_keys})

    @cached_property
    def bibtex_texts(self) -> dict[str, str]:
        """The text of each `.bib` file, by its path."""
        return {path: to_text(canonical(self.book.snapshot.read(path))) for path in self.bib_files}

    @cached_property
    def bibtex_keys(self) -> frozenset[str]:
        return frozenset(key for text in self.bibtex_texts.values() for key in bibtex_keys_in(text))

    @cached_property
    def source_keys(self) -> dict[str, str]:
        """The record for each key: its file name, an alias, a field such as `Citekey:`, or BibTeX in it."""
        keys = {stem(path).lstrip("@"): path for path in self.sources}
        for path in self.sources:
            if record := self.book.readable(path):
                names = [name for field in _KEY_FIELDS for name in field_items(record, field)]
                names += [*self.book.outline(path).aliases, *bibtex_keys_in(self.book.text(path))]
                for name in names:
                    keys.setdefault(name.lstrip("@"), path)
        return keys

    @cached_property
    def _sources_by_loose_key(self) -> dict[str, str]:
        return {_loose(key): path for key, path in reversed(self.source_keys.items())}


def _loose(key: str) -> str:
    return key_of(key).replace("_", "")
