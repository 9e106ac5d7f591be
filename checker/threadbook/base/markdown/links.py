"""Where links and footnotes are written in a text, for the commands that rewrite them."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from threadbook.base.markdown.comments import cut_out, opens_line, unparsed_comments
from threadbook.base.markdown.document import close_open_blocks
from threadbook.base.markdown.parser import label_key, spans_of
from threadbook.base.patterns import lazy_pattern

_TARGET = r"<[^<>\n]*+>|(?:[^\s()\\]|\\.|\((?:[^\s()]|\([^\s()]*+\))*+\))*+"
_INLINE_TARGET = lazy_pattern(rf"\]\([ \t]*+(?:\n[ \t>]*+)?({_TARGET})")
_DEFINITION = lazy_pattern(
    r"^[ \t>]*+(?:(?:[-*+]|\d+[.)]) +)?\[(?!\^)((?:[^\[\]\\]|\\.){1,999}+)\]:[ \t]*+(?:\n[ \t>]*+)?"
    r"(<[^<>\n]*+>|\S++)",
    re.MULTILINE,
)
_ATTRIBUTE = lazy_pattern(r"""<!(?=--)|-->|(?<![\w-])(?:src|href)=["']([^"']+)""", re.IGNORECASE)
_LEAVES = {"Text", "Code", "InlineMath", "DisplayMath", "Html", "InlineHtml", "FootnoteReference"}

_LITERAL = {"Code", "CodeBlock", "InlineMath", "DisplayMath", "HtmlBlock", "InlineHtml"}
# A note may hold links, but no blank line.
INLINE_NOTE = lazy_pattern(r"(?<![\\\[])\^\[((?:[^\[\]\n]|\n(?!\s*\n)|\[\[[^\[\]]*+\]\]|\[[^\[\]]*+\])++)\]")

_BRACKETED = lazy_pattern(r"\[([^\[\]]{1,999}+)\]")


class WrittenLink(NamedTuple):
    """A link and the character ranges of its parts.

    In `[words](a.md "title")`, `words` is the label and `a.md` is the address.
    """

    form: str  # "inline", "wiki", "reference", "definition" or "html"
    whole: range
    label: range
    address: range  # of a reference: all after the label's bracket
    target: str
    title: str = ""
    key: str = ""  # what ties a reference to its definition


def links_in(text: str) -> list[WrittenLink]:
    """Return the links in order, except those in code, math and comments. Raise `Unreadable` past a limit."""
    blanks = [(start, end, _blanked(text, start, end)) for start, end, _ in unparsed_comments(text)]
    text = apply_replacements(text, blanks).replace("\u00a0", " ")
    elements = list(spans_of(text, _LEAVES | {"Link", "Image"}))
    starts = [span.start for _, _, span in elements]
    found: list[WrittenLink] = []
    in_comment = False
    for index, (name, detail, span) in enumerate(elements):
        if name in ("Link", "Image"):
            inside = elements[index + 1 : bisect_right(starts, span.stop - 1, index + 1)]
            found += _link(text, span, detail, max((part.stop for _, _, part in inside), default=span.start))
        elif name in ("Html", "InlineHtml"):
            for match in _ATTRIBUTE.finditer(text, span.start, span.stop):
                if not match[1]:
                    in_comment = match[0] == "<!"
                elif not in_comment:
                    address = range(*match.span(1))
                    found.append(WrittenLink("html", address, range(0), address, match[1]))
    # The parser reports no definitions: a match is one if no other element covers it.
    for match in _DEFINITION.finditer(text):
        before = bisect_right(starts, match.start(1))
        if not before or match.start(1) not in elements[before - 1][2]:
            whole, label, address = (range(*match.span(group)) for group in range(3))
            target = re.sub(r"\\(\W)", r"\1", match[2].strip("<>"))
            found.append(WrittenLink("definition", whole, label, address, target, key=label_key(match[1])))
    return sorted(found, key=lambda link: link.whole.start)


def apply_replacements(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """Return the text with these edits applied. Each is a start, an end, and the text that replaces them."""
    pieces, copied = [], 0
    for start, end, new in sorted(edits):
        pieces += [text[copied:start], new]
        copied = max(copied, end)
    return "".join(pieces) + text[copied:]


def _blanked(text: str, start: int, end: int) -> str:
    """Return filler as long as the comment. Spaces would turn any text after it into a code block."""
    fills_lines = opens_line(text, start) and not text[end : end + 80].partition("\n")[0].strip()
    return re.sub(r"\S", " " if fills_lines else "x", text[start:end])


def _link(text: str, span: range, detail: Any, label_end: int) -> Iterator[WrittenLink]:
    form, target, title = detail["link_type"], detail["dest_url"], detail["title"]
    if isinstance(form, dict):
        start = text.index("[[", span.start) + 2
        end = text.index("]]", start)
        address = range(start, start + len(text[start:end].partition("|")[0].rstrip("\\")))
        label = range(text.rfind("|", start, end) + 1 or start, end)
        # In a table, the bar before the label is escaped.
        yield WrittenLink("wiki", range(span.start, end + 2), label, address, target.rstrip("\\"))
    elif form == "Inline":
        if written := _INLINE_TARGET.search(text, label_end, span.stop):
            label = range(text.index("[", span.start) + 1, written.start())
            yield WrittenLink("inline", span, label, range(*written.span(1)), target, title)
    elif form not in ("Autolink", "Email"):
        label = range(text.index("[", span.start) + 1, text.find("]", label_end))
        end = span.stop + 2 * (form == "Collapsed" and text.startswith("[]", span.stop))
        whole, address = range(span.start, end), range(label.stop + 1, end)
        yield WrittenLink("reference", whole, label, address, target, title, label_key(detail["id"]))


def footnotes_cited(text: str) -> set[str]:
    """Return the labels of the footnotes that the text refers to, also within comments."""
    marks = re.findall(r"(?m)^ {0,3}\[\^[^\[\]]++\]:|\[\^([^\[\]]++)\]", text)
    return {label_key(label) for label in marks if label}


def with_unique_labels(texts: list[str]) -> list[str]:
    """Rename the footnote and link labels that several texts share, so that the texts can be joined.

    If two texts use `[^1]`, the first's becomes `[^1-1]` and the second's `[^1-2]`.
    """
    used = [set(map(label_key, _BRACKETED.findall(text))) for text in texts]  # all that could be a label
    counts = Counter(label for labels in used for label in labels)
    taken, renamed = set(counts), []
    for number, (text, labels) in enumerate(zip(texts, used, strict=True), 1):
        names = {}
        for label in sorted(label for label in labels if counts[label] > 1):
            name = f"{label}-{number}"
            while name in taken:
                name += f"-{number}"
            names[label] = name
            taken.add(name)
        renamed.append(apply_replacements(text, _renamings(text, names)) if names and "]:" in text else text)
    return renamed


def without_footnotes(text: str, labels: set[str]) -> str:
    """Return the text without the definitions of these footnotes."""
    spans = [
        (span.start, span.start + len(text[span.start : span.stop].rstrip()))
        for _, label, span in (spans_of(text, {"FootnoteDefinition"}) if labels else ())
        if label_key(label) in labels
    ]
    return cut_out(text, spans)


def _renamings(text: str, names: dict[str, str]) -> Iterator[tuple[int, int, str]]:
    """Yield the edits that give labels their new `names`. Only labels that the text defines are changed."""
    for _, label, span in spans_of(text, {"FootnoteReference", "FootnoteDefinition"}):
        if name := names.get(label_key(f"^{label}")):
            start = text.index("[", span.start) + 1
            yield start, text.index("]", start), name
    for link in links_in(text):
        if link.key in names and link.form == "definition":
            yield link.label.start, link.label.stop, names[link.key]
        elif link.key in names:
            yield link.address.start, link.address.stop, f"[{names[link.key]}]"


def with_inline_notes_defined(text: str) -> str:
    """Turn each `^[a note]` into a footnote's mark, and define the footnote at the end of the text."""
    if "^[" not in text:
        return text
    literal = [span for _, _, span in spans_of(text, _LITERAL)]
    edits, definitions = [], []
    for number, note in enumerate(INLINE_NOTE.finditer(text)):
        if not any(note.start() in span for span in literal):
            line_ends = "<!--\n-->" * note[1].count("\n")  # the following lines keep their numbers
            edits.append((*note.span(), f"[^inline-note-{number}]{line_ends}"))
            definitions.append(f"[^inline-note-{number}]: {' '.join(note[1].split())}")
    return "\n\n".join((close_open_blocks(apply_replacements(text, edits)), *definitions))
