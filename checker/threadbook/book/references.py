"""Finding what a record names in the rest of the repository: links, paths, identifiers and scripts.

Anything of the right shape is listed, even `push/pull`. Whether it ever named something is for git to say:
see `ledger/drift.py`.
"""

import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate
from typing import Literal, NamedTuple

from threadbook.base.cache import plain_tuples
from threadbook.base.errors import Unreadable
from threadbook.base.markdown.comments import comments_in
from threadbook.base.markdown.document import Link
from threadbook.base.markdown.front_matter import read_front_matter
from threadbook.base.markdown.links import apply_replacements, links_in
from threadbook.base.markdown.parser import spans_of
from threadbook.base.package_data import schemas_dir
from threadbook.base.patterns import lazy_pattern
from threadbook.book.contents import Book
from threadbook.book.dates import locate_date
from threadbook.book.imports import marked_block
from threadbook.book.outline import EXTERNAL, named_path

ReferenceKind = Literal["link", "path", "name", "script"]

REFERENCE_TABLE = "references"

_MAX_LENGTH = 300  # characters of one reference
# A text with none of these, as most of a novel is, need not be parsed.
_SIGNS = (
    *("`", "/", "\\", "](", "]:"),  # code, paths and links
    *("npm run", "yarn run", "bun run", "Run make", "run make"),
    *("When:", "when:", "WHEN:", "**:"),
)
_EXTENSION = lazy_pattern(r"\.(?<!\.\.)[a-z]")
_BLOCKS = {"Paragraph", "Item", "Heading", "TableRow"}
_SHELL_LANGUAGES = {"", "sh", "bash", "zsh", "fish", "shell", "console", "powershell", "cmd", "text", "txt"}

_URL = lazy_pattern(r"(?<![\w+.-])(?:[A-Za-z][\w+.-]*+://|www\.)[^\s`<>]*+|\[\[[^\[\]\n]*+\]\]")
_WORD = lazy_pattern(r"(?<![\w.+@/\\~$%}-])[\w@+-]*+[./\\][\w.+@/\\-]*+")  # with a dot or a slash
_PLACE_IN_FILE = lazy_pattern(
    r"(?::\d[\d:,-]*|::?[A-Za-z_][\w.:]*(?:\(\))?|#[\w-]+)$"
)  # `:12`, `::test`, `#L4`
_FILE_NAME = lazy_pattern(r"[\w.+@*-]*[\w*]\.[a-z][a-z0-9]{0,9}|\.[a-z][\w.-]+|[\w-]+\.R|[A-Z][a-z]+file")
_PATH_WITH_SPACES = lazy_pattern(r"[\w.-]+/[\w./-]*(?: \w[\w./-]*| -)+\.\w+")
_IDENTIFIER = lazy_pattern(r"[@$&*]?((?:[A-Za-z_]\w*(?:\.|::|#|->))*)([A-Za-z_]\w{2,})[!?]?(\(.*\))?;?")
_DISTINCTIVE = lazy_pattern(r"[A-Za-z0-9]_[A-Za-z0-9]|[a-z][A-Z]|[A-Z]{2}[a-z]{2}")
_PACKAGE_SCRIPT = r"(?P<npm>(?:npm|pnpm|yarn|bun) +run(?:-script)?)(?: +-\S+)*"
_SCRIPT_NAME = r" +(?P<script>\w(?:[\w:./-]*\w)?)(?![\w=*<{:-])"
_SCRIPT_IN_WORDS = lazy_pattern(rf"\b(?:{_PACKAGE_SCRIPT}|[Rr]un (?P<runner>make)){_SCRIPT_NAME}")
_SCRIPT_IN_CODE = lazy_pattern(
    r"(?:^[ \t]*(?:\$ +)?|[;&|(] *)(?:\w+=\S* +)*"
    rf"(?:{_PACKAGE_SCRIPT}|pnpm|yarn|npm(?= +(?:test|start)\b)"
    rf"|(?P<runner>make|just)(?: +(?:-C +\S+|-j +\d+|-\S+|\w+=\S*))*){_SCRIPT_NAME}",
    re.MULTILINE,
)
_WHEN = lazy_pattern(
    r"^[ \t>*_-]*when[*_]* *:+[*_]{0,2}(?=\s)((?:.*,[ \t]*\n)*.*\S.*|[ \t]*\n?(?:\n[ \t]*[-*+] .*)+)",
    re.IGNORECASE | re.MULTILINE,
)
_WHEN_ITEM = lazy_pattern(r"(?:\{[^{}\n]*\}|[^\s,;\"'“”`\[\]])+")
_TREE_ROOT = lazy_pattern(
    r"^[ \t]*[\w.-]+/?(?=[ \t]*\n[ \t]*(?:[├└│]|[|+`]--))", re.MULTILINE
)  # of a drawn tree
_DONE_TASK = lazy_pattern(r"\s*(?:[-*+]|\d+[.)])\s+\[[xX-]\]")

# These patterns read a block in which each reference is replaced by `§`.
_GONE = (
    r"(?:removed|deleted|dropped|renamed|moved|replaced|retired|superseded|split|merged|folded"
    r"|inlined|eliminated|abandoned|archived|gone|obsolete|dead)"
)
_ADVERB = r"(?:(?:now|since|later|then|also|all|both|long|already|\w+ly) )*"
_NOUN = r"(?:(?:file|module|script|folder|package|function|helper|target)s?|director(?:y|ies)|class)"
_REMOVAL_AFTER = lazy_pattern(
    rf"(?:(?:,| and| or|, and) §)*(?: {_NOUN})?(?:"
    rf",?(?: which| that)? (?:was|were|got|(?:has|have|had) {_ADVERB}been|will be) {_ADVERB}{_GONE}\b"
    rf"| (?:is|are) {_ADVERB}(?:gone|obsolete|dead|retired|no more|replaced|superseded|§)"
    rf"|(?: is| are| has| have)? {_ADVERB}{_GONE}(?= ?$|[.,;:)]| ?[|—–]| (?:to|into|in|on|as|since)\b)"
    rf"| ?[(:|,—–-]+ ?{_ADVERB}{_GONE}(?= ?$|[.,;)]| ?\|| (?:to|into|in|on|as|since|by|with)\b)"
    r"|,?(?: which)?(?: is| are)? (?:no longer (?:exists?|there|used|here)|do(?:es)?(?: not|n['’]t) exist)"
    rf"| (?:was|were|had)\b[^§.]{{0,80}} and (?:was|were|ha(?:s|ve) {_ADVERB}been) {_ADVERB}{_GONE}\b"
    r"| (?:became|went away|used to)\b| ?(?:→|->|=>) ?§"
    rf"|[^§]{{0,120}}\b(?:(?:it|they|which|(?:that|this|the) {_NOUN}) "
    rf"(?:(?:was|were|ha(?:s|ve) {_ADVERB}been) {_ADVERB}{_GONE}|(?:is|are) {_ADVERB}gone|no longer exists?)"
    r"|(?:which|that) we (?:have )?(?:removed|deleted|dropped)|(?:removed|deleted|dropped) (?:it|them))\b)",
    re.IGNORECASE,
)
_REMOVAL_BEFORE = lazy_pattern(
    r"(?:(?<!never )(?<!not )(?<!n't )(?<!n’t )\b(?:remove|delete|drop|rename|replace|retire)"
    rf"|(?<!is )(?<!are )\b{_GONE}(?: from)?|\b(?:replaces|replacing|removing|deleting|dropping|removal of"
    r"|rid of|formerly(?: in)?|previously(?: in)?|former|old|there is no(?: longer| more)?|no more"
    r"|no longer \w+|(?:don['’]t|do not|never) (?:bring back|recreate|restore)"
    r"|(?<!is )(?<!are )used to \w+(?: in| at)?|\(was))"
    rf":?(?: (?:the|an?|our|both|old|unused|legacy|dead|{_NOUN}))*(?: §(?:,| and| or|, and))* $",
    re.IGNORECASE,
)
_REMOVAL_HEADING = lazy_pattern(rf"[#\s]*(?:{_GONE}|no longer \w+)(?: {_NOUN})?\W*", re.IGNORECASE)


class Reference(NamedTuple):
    """One place where a text names something that may be in the repository."""

    kind: ReferenceKind
    # A path with no `./` or `:12`, a link's decoded path, an identifier alone, or a script as `npm build`.
    target: str
    text: str  # as it is written
    line: int
    column: int  # of `text`, counted from 0
    mark_column: int  # where a note can be inserted: after the code span or the link around it
    in_when: bool = False
    is_historical: bool = False  # the text says that the thing was removed or renamed
    is_dated: bool = False  # it is in a ticked task, or in a list item that begins with a date
    owner: str = ""  # what an identifier is qualified with: `config` in `config.Load()`


class _Match(NamedTuple):
    """A reference with its offsets in the whole text."""

    start: int
    stop: int
    mark: int
    kind: ReferenceKind
    target: str
    owner: str = ""


def may_have_references(text: str) -> bool:
    """Return False for a text in which `references_in` would find nothing. This does not parse it."""
    return any(map(text.__contains__, _SIGNS)) or bool(_EXTENSION.search(text))


def references_in(text: str) -> list[Reference]:
    """Return the references of a Markdown text in order, except those in comments and in diffs."""
    if not may_have_references(text):
        return []
    try:
        return _Reader(text).references()
    except Unreadable:
        return []


def references_of(book: Book, path: str) -> list[Reference]:
    """Return the references in a file of the book, from the cache if possible.

    Lines with a secret are left out, and so is the text that Threadbook's own template wrote.
    """
    file, kind, file_cache = book.snapshot.stat(path), book.config.kind_of(path), book.file_cache
    if file is None:
        return []
    key = file.blob + path
    if file_cache and (row := file_cache.table(REFERENCE_TABLE).get(key)) is not None:
        return [Reference(*fields) for fields in row]
    try:
        text = book.text(path)
    except Unreadable:
        return []
    references = references_in(text)
    if kind and any(map(kind.is_a, ("bootstrap", "rules", "identity"))):
        references = _without_template_text(book, text, references)
    if lines := {hit.line for hit in book.credentials_in(path, text)}:
        return [reference for reference in references if reference.line not in lines]
    if file_cache and file.mode == "file" and file.blob not in file_cache.unstored:
        file_cache.add(REFERENCE_TABLE, key, plain_tuples(references))
    return references


def is_distinctive(name: str) -> bool:
    """Return whether an identifier cannot be an ordinary word, as `give_refund` and `PayGate` cannot."""
    return bool(_DISTINCTIVE.search(name))


def _without_template_text(book: Book, text: str, references: list[Reference]) -> list[Reference]:
    """Leave out Threadbook's block, and the examples in its manual, which are not about this repository."""
    block = marked_block(text.split("\n")) or range(0)
    manual = _template_text() + json.dumps(book.config.settings.get("guide"))
    examples = {word for span in re.findall(r"`([^`\n]+)`", manual) for word in re.findall(r"[\w./-]+", span)}
    return [
        reference
        for reference in references
        if reference.line - 1 not in block and reference.text not in examples
    ]


@cache
def _template_text() -> str:
    return (schemas_dir() / "manual.txt").read_text("utf-8")


class _Reader:
    """Reads one text. Each pass blanks what it has read, so that the last one sees only plain words."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.body_start = read_front_matter(text).end
        comments = [range(start, end) for start, end, is_closed in comments_in(text) if is_closed]
        self.unread = _blanked(text, comments)
        body = text[self.body_start :]
        self.elements = [
            (name, detail, range(span.start + self.body_start, span.stop + self.body_start))
            for name, detail, span in spans_of(body, {"Code", "CodeBlock", *_BLOCKS})
        ]
        self.links: list[range] = []
        self.line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]

    def references(self) -> list[Reference]:
        matches = [*self._in_code_blocks(), *self._in_links()]
        when = [range(*match.span(1)) for match in _WHEN.finditer(self.unread)]
        matches += self._in_code_spans()
        matches += self._in_when(when)
        self.unread = _URL.sub(lambda url: " " * len(url[0]), self.unread)
        matches += _paths_among_words(self.unread, 0)
        matches += _scripts(_SCRIPT_IN_WORDS, self.unread, 0)
        matches = sorted(
            match
            for match in matches
            if match.stop - match.start <= _MAX_LENGTH and "\n" not in self.text[match.start : match.stop]
        )
        wording = _Wording(self.text, self.elements, matches)
        references = []
        for match in matches:
            line = bisect_right(self.line_starts, match.start)
            line_start, line_end = self.line_starts[line - 1], self.line_starts[line] - 1
            link = _around(self.links, match.start)
            references.append(
                Reference(
                    match.kind,
                    match.target,
                    self.text[match.start : match.stop],
                    line,
                    match.start - line_start,
                    min(link.stop if link else match.mark, line_end) - line_start,
                    _around(when, match.start) is not None,
                    wording.says_removed(match),
                    wording.is_dated(match),
                    match.owner,
                )
            )
        return references

    def _in_code_blocks(self) -> Iterator[_Match]:
        """Yield the paths and scripts in code blocks. In a program, only a path with a slash counts."""
        blocks = [(detail, span) for name, detail, span in self.elements if name == "CodeBlock"]
        for detail, span in blocks:
            language = detail["Fenced"].lower().partition(" ")[0] if isinstance(detail, dict) else ""
            code = _TREE_ROOT.sub(lambda root: " " * len(root[0]), self.unread[span.start : span.stop])
            for match in _in_command(code, span.start) if language != "diff" else ():
                if language in _SHELL_LANGUAGES or "/" in match.target.strip("/"):
                    yield match._replace(mark=len(self.text))  # a note goes at the end of the line
        self.unread = _blanked(self.unread, (span for _, span in blocks))

    def _in_links(self) -> Iterator[_Match]:
        body, addresses = self.text[self.body_start :], []
        for link in links_in(body) if any(sign in body for sign in ("](", "]:", "href=", "src=")) else ():
            start, stop = link.address.start + self.body_start, link.address.stop + self.body_start
            addresses.append(range(start, stop))
            self.links.append(range(link.whole.start + self.body_start, link.whole.stop + self.body_start))
            path = named_path(Link(link.target, 0, False))
            if path and link.form not in ("wiki", "reference") and not EXTERNAL.match(link.target):
                yield _Match(start, stop, stop, "link", path)
        self.unread = _blanked(self.unread, addresses)

    def _in_code_spans(self) -> Iterator[_Match]:
        spans = [span for name, _, span in self.elements if name == "Code"]
        for span in spans:
            written = self.unread[span.start : span.stop]
            code = written.strip("` \u00a0")
            for match in _in_code_span(code, span.start + written.find(code)):
                yield match._replace(mark=span.stop)
        self.unread = _blanked(self.unread, spans)

    def _in_when(self, values: list[range]) -> Iterator[_Match]:
        """Yield the paths, globs and distinctive identifiers of `When:`. Its other words are keywords."""
        items = []
        for value in values:
            for item in _WHEN_ITEM.finditer(self.unread, value.start, value.stop):
                for match in _in_code_span(
                    item[0].strip("()").rstrip("."), item.start() + (item[0][0] == "(")
                ):
                    if match.kind != "name" or is_distinctive(match.target):
                        items.append(range(*item.span()))
                        yield match
        self.unread = _blanked(self.unread, items)


def _blanked(text: str, spans: Iterable[range]) -> str:
    """Return the text with spaces in place of these ranges. Offsets and line ends stay as they were."""
    edits = ((span.start, span.stop, re.sub(r".", " ", text[span.start : span.stop])) for span in spans)
    return apply_replacements(text, edits)


def _in_code_span(code: str, start: int) -> Iterator[_Match]:
    """Yield the references in the text of a code span, which begins at the offset `start`."""
    if _URL.match(code) or len(code) > _MAX_LENGTH:
        return
    path = _PLACE_IN_FILE.sub("", code)
    is_path = " " not in path and "=" not in path and _is_path(_normalized(path))
    if is_path or _PATH_WITH_SPACES.fullmatch(path):
        yield _Match(start, start + len(path), start + len(code), "path", _normalized(path))
    if identifier := _IDENTIFIER.fullmatch(code):
        # `PayGate.send` and `shop.give_refund` have the shape of a file's name as well.
        *qualifiers, last = re.finditer(r"\w+", code[: identifier.end(2)])
        names = [name for name in qualifiers if is_distinctive(name[0]) and name[0][0].isupper()]
        names += [last] if not is_path or is_distinctive(last[0]) else []
        for name in names:
            owner = "".join(re.findall(r"\w+", code[: name.start()])[-1:])
            yield _Match(start + name.start(), start + name.end(), start + len(code), "name", name[0], owner)
    elif not is_path:
        yield from _in_command(code, start)


def _in_command(code: str, start: int) -> Iterator[_Match]:
    code = _URL.sub(lambda url: " " * len(url[0]), code)
    yield from _paths_among_words(code, start)
    yield from _scripts(_SCRIPT_IN_CODE, code, start)


def _paths_among_words(text: str, start: int) -> Iterator[_Match]:
    for word in _WORD.finditer(text):
        written = word[0].removeprefix("@")  # a bootstrap imports a file with `@`
        first = start + word.end() - len(written)
        written = written.removesuffix("/...").rstrip(".-\\")
        if written.startswith("_") and written.endswith("_"):  # emphasis
            first, written = first + len(written) - len(written.lstrip("_")), written.strip("_")
        if _is_path(target := _normalized(written)):
            yield _Match(first, first + len(written), first + len(written), "path", target)


def _scripts(pattern: re.Pattern[str], text: str, start: int) -> Iterator[_Match]:
    for match in pattern.finditer(text):
        first, stop = (start + offset for offset in match.span("script"))
        runner = match["runner"] or "npm"
        yield _Match(first, stop, stop, "script", f"{runner} {match['script']}")


def _normalized(path: str) -> str:
    """Return a path with forward slashes, without Markdown's escapes and a leading `./`."""
    return path.replace("\\_", "_").replace("\\", "/").removeprefix("./")


def _is_path(path: str) -> bool:
    if "/" in path:
        return "//" not in path and path[0] not in "~$" and bool(re.search(r"[^\W\d]", path))
    return bool(_FILE_NAME.fullmatch(path))


class _Wording:
    """Reads the words around each reference, within its paragraph, list item, heading or table row."""

    def __init__(self, text: str, elements: list[tuple[str, object, range]], matches: list[_Match]) -> None:
        self.text = text
        self.blocks = [span for name, _, span in elements if name in _BLOCKS]
        self.items = [span for name, _, span in elements if name == "Item"]
        self.headings = [span for name, _, span in elements if name == "Heading"]
        code = [span for name, _, span in elements if name == "Code"]
        spans = sorted((*code, *(range(match.start, match.stop) for match in matches)), key=_start)
        edits, covered = [], 0
        for span in spans:
            if span.start >= covered:
                edits.append((span.start, span.stop, "§" * len(span)))
                covered = span.stop
        self.masked = apply_replacements(text, edits)

    def says_removed(self, match: _Match) -> bool:
        """Return whether the text says that the thing is gone, as in “We dropped `pay.py`”.

        The words must be about the reference itself, which they are not in “`gc.py` removes old rows”.
        """
        block = _around(self.blocks, match.start) or range(match.start, match.stop)
        before = self.masked[max(block.start, match.start - 200) : match.start].rstrip("§")
        after = self.masked[match.stop : min(block.stop, match.stop + 200)].lstrip("§")
        if before.count("~~") % 2 and "~~" in after:
            return True
        if match.kind == "link":
            before, after = re.sub(r"\[[^\[\]]*\]\($", "", before), after.removeprefix(")")
        if _REMOVAL_BEFORE.search(_plain(before)[-80:]) or _REMOVAL_AFTER.match(_plain(after)):
            return True
        above = bisect_right(self.headings, match.start, key=_start)
        heading = self.headings[above - 1] if above else range(0)
        return bool(_REMOVAL_HEADING.fullmatch(self.text, heading.start, heading.stop))

    def is_dated(self, match: _Match) -> bool:
        item = _around(self.items, match.start)
        opening = self.masked[item.start : min(match.start, item.start + 40)] if item else ""
        date = locate_date(opening)
        return bool(_DONE_TASK.match(opening) or (date and not re.search(r"[^\W\d]", opening[: date.start])))


def _start(span: range) -> int:
    return span.start


def _around(spans: list[range], offset: int) -> range | None:
    """Return the last of these ordered ranges that starts at or before the offset, if it holds the offset."""
    before = bisect_right(spans, offset, key=_start)
    return spans[before - 1] if before and offset in spans[before - 1] else None


def _plain(masked: str) -> str:
    """Return masked text on one line, with one `§` for each reference, and without emphasis or quotes."""
    return re.sub(r"§+", "§", re.sub(r"\s+", " ", re.sub(r"[*_\"“”\[\]]", "", masked)))
