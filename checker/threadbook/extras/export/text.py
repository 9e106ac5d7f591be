"""A record as its readers get it: Markdown without the author's notes, fields and link syntax."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import quote

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.markdown.comments import comments_in, cut_out, without_comments
from threadbook.base.markdown.document import Heading, Link, close_open_blocks, parse_body
from threadbook.base.markdown.links import (
    INLINE_NOTE,
    WrittenLink,
    apply_replacements,
    footnotes_cited,
    links_in,
    with_inline_notes_defined,
    without_footnotes,
)
from threadbook.base.markdown.names import key_of
from threadbook.base.markdown.parser import label_key, spans_of
from threadbook.base.markdown.splice import escape_inline
from threadbook.book.blocks import CALLOUT, Blocks, unquoted
from threadbook.book.dates import find_date
from threadbook.book.links import Links, stem
from threadbook.book.outline import EXTERNAL
from threadbook.book.records import Record, flattened
from threadbook.book.scenes import scenes_of
from threadbook.book.visibility import (
    KNOWN_TO,
    UNKNOWN_TO,
    bookkeeping_lines,
    directives_of,
    is_addendum,
    split_label,
)
from threadbook.commands.context.budget import sanitize
from threadbook.commands.context.show import masked_record
from threadbook.commands.context.spoiler_filter import body_of, with_body

BOOK_FILE = "book:"  # begins the address of a picture, before its quoted path in the repository

_WRITERS_FIELDS = frozenset({"date", "status", "tags", "word_count", "wordcount", "author", "aliases"})
_PLANNING_FIELDS = frozenset({"synopsis", "summary", "setting", "location", "characters", "goal", "todo"})
_NOTES_HEADING = re.compile(r"(?:(?:my|draft|revision|editing|editorial|continuity|writing)_)?notes|to_?do")
_NOTE_LINE = re.compile(
    r"[ \t]*(?:(?:[-*+] )?[*_]*\w[\w -]{0,40}[*_]*::(?:\s|$)"  # Dataview's `key:: value`
    r"|(?:#[^\W\d][\w/-]*[ \t]*)+$"  # only tags
    r"|(?:[-*+] (?:\[.\] )?)?(?:TODO|FIXME):)"
)
_QUERY_LANGUAGES = ("dataview", "dataviewjs", "query", "tasks", "base")
_PICTURE = re.compile(r"(?i)\.(?:png|jpe?g|gif|svg|webp|avif|bmp|tiff?)$")
_CODE = {"Code", "CodeBlock", "InlineMath", "DisplayMath"}
# Each mark, and what is left of it.
_MARKS = (
    (re.compile(r"(?m)(?:^|[^\S\n]+)\^[A-Za-z0-9-]+[^\S\n]*$"), ""),  # a block id
    (re.compile(r"(?s)\{--.*?--\}| ?(?<!\[)\[\w[\w -]{0,40}:: [^\[\]\n]*\]"), ""),
    (re.compile(r"(?s)\{(?:\+\+|==|~~.*?~>)(.*?)(?:\+\+|==|~~)\}"), r"\1"),  # CriticMarkup
    (re.compile(r"(?<![=\\])==(?=[^\s=])([^\n]*?[^\s=])==(?!=)"), r"\1"),  # a highlight
    (re.compile(r"\(\w[\w-]{0,40}:: ([^()\n]*)\)"), r"\1"),
)
_TAG = re.compile(r"<(/?)([A-Za-z][\w-]*)([^<>]*)>")
_KEPT_TAGS = frozenset({"i", "em", "b", "strong", "u", "s", "del", "sup", "sub", "br"})
_DROPPED_TAGS = re.compile(
    r"a|abbr|big|blockquote|center|cite|code|div|embed|figure|figcaption|font|h[1-6]|iframe|ins|kbd|li|link"
    r"|mark|object|ol|p|pre|q|section|small|source|span|t(?:able|body|head|[dhr])|ul|video|audio|details|summary"
)
_SCENE_BREAK = re.compile(r"(?m)^(?:#|(?:\\\* ?){3}|⁂|<hr ?/?>)[ \t]*$")
_SENTENCE_END = re.compile(r"[.!?…:—][\"”’'»*_)]*$")
_MAX_VERSE_LINE = 60  # characters; a wrapped paragraph has longer lines
_MAX_WRAPPED_LINE = 130
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\s—–\u3040-\u30ff\u4e00-\u9fff]+")


class ReadersText(NamedTuple):
    """One chapter, paper or essay of an export."""

    path: str
    title: str
    author: str
    markdown: str  # below its title
    words: int
    is_prose: bool
    is_draft: bool


class TextCleaner:
    """Prepares the records of one export, and adds to `notes` what the author may not expect."""

    def __init__(self, links: Links, notes: list[str], *, for_pandoc: bool) -> None:
        self.links = links
        self.book = links.book
        self.notes = notes
        self.for_pandoc = for_pandoc

    def read(self, path: str) -> ReadersText:
        try:
            return self._read(masked_record(self.book, path))
        except Unreadable as error:
            raise ThreadbookError(error.about(path), error.hint) from None

    def _read(self, record: Record) -> ReadersText:
        path, kind, text = record.path, record.kind, body_of(record)
        if (comments := comments_in(text)) and not comments[-1].closed:
            line = record.document.body_line + text.count("\n", 0, comments[-1].start)
            message = (
                f"{path}:{line}: this comment is never closed, so the rest of the text would be left out"
            )
            raise ThreadbookError(message, "Close it with `%%` or `-->`.")
        if kind.holds_prose:
            text = _unindented(text)
        record = with_body(self.book, record, without_comments(text))
        text = self._without_note_lines(record)
        text = self._with_plain_links(record, self._with_known_html(_without_marks(text)))
        defined = {label_key(label) for _, label, _ in spans_of(text, {"FootnoteDefinition"})}
        text = without_footnotes(text, defined - footnotes_cited(text))
        if kind.holds_prose:
            text = _with_line_breaks(_SCENE_BREAK.sub("\n* * *\n", text))
        if self.for_pandoc:
            text = with_inline_notes_defined(_with_escaped_dollars(text, is_prose=kind.holds_prose))
        text = close_open_blocks(_outside_code(text, re.compile(r"\n(?:[ \t]*\n){2,}"), "\n\n").strip("\n"))
        author = record.mention("author")
        names = ", ".join(flattened(author.value)) if author else ""
        return ReadersText(
            path,
            sanitize(_title(record)),
            "" if key_of(names) == "not_given" else names,
            sanitize(text),
            _count_words(text),
            kind.holds_prose,
            kind.is_a("draft"),
        )

    def _without_note_lines(self, record: Record) -> str:
        """Return the body without its title, fields, callouts, addenda and sections of notes."""
        document, blocks = record.document, Blocks(record.document)
        hidden = _field_lines(record)
        headings = list(document.headings)
        if headings and (headings[0].line == record.title_line or _is_title(record, headings[0])):
            hidden.update(range(headings[0].line, headings.pop(0).last_line + 1))
        for lines in blocks.quotes:
            if CALLOUT.match(unquoted(document.lines[lines.start - 1])):
                hidden.update(lines)
        for lines in document.code:
            if document.lines[lines.start - 1].strip("`~ ").lower() in _QUERY_LANGUAGES:
                hidden.update(lines)
        definitions = {line for lines in blocks.footnotes for line in lines}
        definitions |= {n for n, line in enumerate(document.lines, 1) if re.match(r"\[[^\[\]]+\]: \S", line)}
        for heading in headings:
            if _heads_notes(heading, is_prose=record.kind.holds_prose):
                later = (
                    other.line
                    for other in headings
                    if other.line > heading.line and other.level <= heading.level
                )
                section = set(range(heading.line, next(later, len(document.lines) + 1))) - definitions
                if any(
                    document.lines[line - 1].strip() for line in section - hidden if line > heading.last_line
                ):
                    self.notes.append(f"{record.path}: the section “{heading.text}” is left out.")
                hidden |= section
        body = list(enumerate(document.lines, 1))[document.body_line - 1 :]
        # A blank line takes the place of each, so that a rule below it does not underline the text above.
        return "\n".join("" if number in hidden else line for number, line in body)

    def _with_known_html(self, text: str) -> str:
        """Keep tags for emphasis, drop those for layout, and escape words in angle brackets."""

        def replace(tag: re.Match[str]) -> str:
            name = tag[2].lower()
            if name == "img" and (source := re.search(r"""\bsrc=["']([^"']+)""", tag[3])):
                return f"![](<{source[1]}>)"
            if name in _KEPT_TAGS and not tag[3].strip(" /"):
                return f"<{tag[1]}{name}>"
            is_tag = "=" in tag[3] or not tag[3].strip(" /")
            if name == "hr" and is_tag:
                return "\n* * *\n"
            return "" if is_tag and (_DROPPED_TAGS.fullmatch(name) or name in _KEPT_TAGS) else f"\\{tag[0]}"

        text = _outside_code(text, re.compile(r"(?is)<(script|style)\b.*?</\1>"), "")
        spans = [span for _, _, span in spans_of(text, {"Html", "InlineHtml"})]
        edits = ((span.start, span.stop, _TAG.sub(replace, text[span.start : span.stop])) for span in spans)
        return apply_replacements(text, edits)

    def _with_plain_links(self, record: Record, text: str) -> str:
        edits = [edit for link in links_in(text) for edit in self._link_edits(record, text, link)]
        return apply_replacements(text, edits)

    def _link_edits(self, record: Record, text: str, link: WrittenLink) -> Iterator[tuple[int, int, str]]:
        """Yield the edits that leave a link's words, or a picture with its path in the repository."""
        start, stop, label = link.whole.start, link.whole.stop, text[link.label.start : link.label.stop]
        is_wiki, is_external = link.form == "wiki", link.form != "wiki" and EXTERNAL.match(link.target)
        if link.form == "definition":
            yield start, len(text) if (end := text.find("\n", stop)) < 0 else end, ""
        elif link.form == "html" or (is_wiki and text.startswith("(", stop) and label.isdigit()):
            return
        elif text[start] == "!":
            description = (
                "" if is_wiki and (label == link.target or re.fullmatch(r"[\dx ]+", label)) else label
            )
            found = None if is_external else self.links.resolve(record.path, Link(link.target, 0, is_wiki))
            if found and _PICTURE.search(found) and self.book.snapshot.stat(found):
                yield start, stop, f"![{description}]({BOOK_FILE}{quote(found, errors='surrogateescape')})"
            elif link.target.startswith("data:image/") or (is_external and not self.for_pandoc):
                yield start, stop, f"![{description}](<{link.target}>)"
            else:
                self.notes.append(
                    f"{record.path}: {link.target} is left out: it is no picture in this repository."
                )
                yield start, stop, ""
        elif is_wiki:
            name, _, heading = link.target.partition("#")
            shown = stem(name) or ("" if heading.startswith("^") else heading)
            yield start, stop, escape_inline(shown) if label == link.target else label
        elif is_external and (self.for_pandoc or not record.kind.holds_prose):
            yield (
                link.label.stop,
                stop,
                f"](<{link.target}>)" if link.form == "reference" else text[link.label.stop : stop],
            )
        else:
            yield start, link.label.start, ""
            yield link.label.stop, stop, ""


def _title(record: Record) -> str:
    headings = record.document.headings
    title = headings[0].text if headings and _is_title(record, headings[0]) else record.title
    return _without_marks(title or stem(record.path).replace("-", " ").capitalize()).strip()


def _is_title(record: Record, heading: Heading) -> bool:
    """Return whether the first heading is the title, though front matter may give another."""
    is_on_top = all(line.line > heading.line for line in record.document.prose[:1])
    return heading.text == record.title or (heading.level == 1 and is_on_top and record.title is not None)


def _heads_notes(heading: Heading, *, is_prose: bool) -> bool:
    """Return whether the heading starts an addendum or, in prose, notes. `Bonferroni correction` does not."""
    key = key_of(heading.text)
    is_added = key.startswith(("addend", "nachtrag")) or (is_addendum(heading) and find_date(heading.text))
    return bool(is_added or (is_prose and _NOTES_HEADING.fullmatch(key)))


def _field_lines(record: Record) -> set[int]:
    """Return the lines of the fields: those under the title, those of each scene, and Dataview's."""
    document, kind = record.document, record.kind
    skeleton_fields = re.findall(r"(?m)^(\w[\w ]*):", kind.settings.get("skeleton") or "")
    keys = _WRITERS_FIELDS | set(map(kind.key, skeleton_fields))
    if kind.holds_prose:
        keys |= _PLANNING_FIELDS | kind.vocabulary | {"present"}
    hidden = bookkeeping_lines(record, keys)
    hidden.update(line for scene in scenes_of(record) if kind.holds_prose for line in scene.field_lines)
    hidden.update(
        line for mark in directives_of(record) if mark.key in (KNOWN_TO, UNKNOWN_TO) for line in mark.lines
    )
    # A paragraph of labels, of which one is a field, holds only fields.
    paragraph: list[int] = []
    for number, line in enumerate([*document.lines, ""], 1):
        if line.strip() and not re.match(r"#+ ", line) and number >= document.body_line:
            paragraph.append(number)
            if _NOTE_LINE.match(line) and not document.is_literal(number):
                hidden.add(number)
            continue
        labels = [split_label(document.lines[other - 1]) for other in paragraph if other not in hidden]
        if len(labels) < len(paragraph) and all(label and len(label[0].split()) < 4 for label in labels):
            hidden.update(other for other in paragraph if not _SENTENCE_END.search(document.lines[other - 1]))
        paragraph = []
    return hidden


def _outside_code(text: str, pattern: re.Pattern[str], replacement: str) -> str:
    """Replace the matches of a pattern that begin outside code and formulas."""
    if not pattern.search(text):
        return text
    code = [span for _, _, span in spans_of(text, _CODE)]
    return pattern.sub(
        lambda match: match[0] if any(match.start() in span for span in code) else match.expand(replacement),
        text,
    )


def _without_marks(text: str) -> str:
    for pattern, replacement in _MARKS:
        text = _outside_code(text, pattern, replacement)
    return text


def _unindented(text: str) -> str:
    """Return the text without the indents of its paragraphs, which Markdown would take for code."""
    edits = []
    for _, detail, span in spans_of(text, {"CodeBlock"}):
        start = text.rfind("\n", 0, span.start) + 1
        if detail == "Indented" and not text[start : span.start].strip():
            edits.append((start, span.stop, re.sub(r"(?m)^[ \t]+", "", text[start : span.stop])))
    return apply_replacements(text, edits)


def _with_line_breaks(text: str) -> str:
    """Keep the line ends of verse, and separate paragraphs that are written one on each line."""
    edits = []
    for _, _, span in spans_of(text, {"Paragraph"}):
        source = text[span.start : span.stop].rstrip()
        lines = [unquoted(line) for line in source.split("\n")]
        is_quoted = ">" in text[text.rfind("\n", 0, span.start) + 1 : span.start]
        if is_line_block := all(re.match(r"\|(?: |$)", line) for line in lines):
            source = re.sub(r"(?m)^([ \t>]*)\| ?", r"\1", source)
        if len(lines) == 1 or "$$" in source:
            continue
        if not is_line_block and not is_quoted and _is_paragraph_per_line(lines):
            source = re.sub(r"(?<!  )(?<!\\)\n[ \t]*", "\n\n", source)
        elif is_line_block or _is_verse(lines, is_quoted=is_quoted):
            source = re.sub(r"(?<!\\)(?<!<br>) *\n", "  \n", source)
        edits.append((span.start, span.start + len(text[span.start : span.stop].rstrip()), source))
    return apply_replacements(text, edits)


def _is_paragraph_per_line(lines: list[str]) -> bool:
    is_too_long_for_wrapping = max(map(len, lines)) > _MAX_WRAPPED_LINE
    has_speech = any(line.startswith(tuple('"“‘«„—')) for line in lines[1:])
    return all(map(_SENTENCE_END.search, lines[:-1])) and (is_too_long_for_wrapping or has_speech)


def _is_verse(lines: list[str], *, is_quoted: bool) -> bool:
    """Return whether the lines are short, and are quoted, capitalised, or too uneven to have been wrapped."""
    longest = max(map(len, lines))
    is_capitalised = not any(line.lstrip("*_\"“'‘")[:1].islower() for line in lines)
    is_uneven = any(
        len(f"{line} {following.partition(' ')[0]}") <= longest for line, following in pairwise(lines)
    )
    return longest <= _MAX_VERSE_LINE and (
        is_quoted or is_capitalised or (len(lines) > 2 and (is_uneven or longest < 45))
    )


def _with_escaped_dollars(text: str, *, is_prose: bool) -> str:
    """Escape each dollar sign that opens no formula. In prose, a formula needs a sign such as `=` or `^`."""
    kept = [
        span
        for name, _, span in (spans_of(text, _CODE | {"Link", "Image"}) if "$" in text else ())
        if not (is_prose and name == "InlineMath" and not re.search(r"[=^_\\]", text[span.start : span.stop]))
    ]
    dollars = (match.start() for match in re.finditer(r"(?<!\\)\$", text))
    return apply_replacements(
        text, ((at, at, "\\") for at in dollars if not any(at in span for span in kept))
    )


def _count_words(text: str) -> int:
    """Count the words of the running text and its headings, without footnotes and pictures."""
    text = INLINE_NOTE.sub("", without_footnotes(text, footnotes_cited(text)))
    text = cut_out(text, [(span.start, span.stop) for _, _, span in spans_of(text, {"Image"})])
    document = parse_body(re.sub(r"(?m)^[ \t>]+|\[\^[^\[\]]+\]", "", text))
    words = _WORD.findall(
        " ".join([line.text for line in document.prose] + [heading.text for heading in document.headings])
    )
    return sum(1 for word in words if any(map(str.isalnum, word)))
