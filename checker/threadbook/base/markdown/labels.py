"""Keeping the footnotes and link definitions of several texts apart, so that the texts can be joined."""

import re
from collections import Counter
from collections.abc import Iterator

from threadbook.base.markdown.comments import cut_out
from threadbook.base.markdown.links import links_in, replaced
from threadbook.base.markdown.parser import label_key, spans_of

_BRACKETED = re.compile(r"\[([^\[\]]{1,999}+)\]")


def footnotes_cited(text: str) -> set[str]:
    """The labels of the footnotes' marks, also of those in comments."""
    marks = re.findall(r"(?m)^ {0,3}\[\^[^\[\]]++\]:|\[\^([^\[\]]++)\]", text)
    return {label_key(label) for label in marks if label}


def with_own_labels(texts: list[str]) -> list[str]:
    """Where two texts use `[^1]`, the first's becomes `[^1-1]` and the second's `[^1-2]`."""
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
        renamed.append(replaced(text, _renamings(text, names)) if names and "]:" in text else text)
    return renamed


def without_footnotes(text: str, labels: set[str]) -> str:
    """Without the definitions of these footnotes."""
    spans = [
        (span.start, span.start + len(text[span.start : span.stop].rstrip()))
        for _, label, span in (spans_of(text, {"FootnoteDefinition"}) if labels else ())
        if label_key(label) in labels
    ]
    return cut_out(text, spans)


def _renamings(text: str, names: dict[str, str]) -> Iterator[tuple[int, int, str]]:
    """Only labels that the text itself defines change."""
    for _, label, span in spans_of(text, {"FootnoteReference", "FootnoteDefinition"}):
        if name := names.get(label_key(f"^{label}")):
            start = text.index("[", span.start) + 1
            yield start, text.index("]", start), name
    for link in links_in(text):
        if link.key in names and link.form == "definition":
            yield link.label.start, link.label.stop, names[link.key]
        elif link.key in names:
            yield link.address.start, link.address.stop, f"[{names[link.key]}]"
