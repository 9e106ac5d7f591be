"""Turning the citations of an export into author-date references, with pandoc's citation processor."""

import json
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from threadbook.base.markdown.comments import without_comments
from threadbook.base.markdown.names import key_of
from threadbook.book.citations import KEY, Bibliography, bibtex_keys_in
from threadbook.commands.context.budget import sanitize
from threadbook.extras.pandoc import (
    NO_ATTRIBUTES,
    Element,
    element,
    plain_text,
    read_document,
    replace_elements,
)

_TASK = "format the citations"
_READER = "--from=markdown_strict+citations-raw_html"
_LIST_HEADINGS = ("references", "bibliography", "works_cited", "literature_cited", "sources")
_FIRST_AUTHOR = re.compile(r"[\w'’ -]{2,30}?(?=,| et al| and | & | \(|\.? \d{4}| [A-Z]{1,3}\b)")
_YEAR = re.compile(r"(?<![\w./])(?:1[5-9]|20)\d\d(?![\d/])")


def with_references(
    document: dict[str, Any], prefix: str, cited: Sequence[str], bibliography: Bibliography, notes: list[str]
) -> dict[str, Any]:
    """Return the document with its citations and a list of the works.

    A link whose address is `prefix` and a number stands for that item of `cited`, such as `[@lee, p. 4]`.
    """
    paragraphs = "\n\n".join(" ".join(citation.split()) for citation in cited)
    parsed = read_document(_TASK, paragraphs.encode(), _READER)["blocks"]

    def as_citation(node: Element) -> list[Element] | None:
        match = node["t"] == "Link" and re.fullmatch(rf"{prefix}(\d+)", node["c"][2][0])
        return parsed[int(match[1])]["c"] if match else None

    keys = {match[1] or match[2] for citation in cited for match in KEY.finditer(citation)}
    notes += [
        f"The citation @{key} names no known work." for key in sorted(keys) if not bibliography.has(key)
    ]
    bibtex = [text for text in bibliography.bibtex_texts.values() if keys.intersection(bibtex_keys_in(text))]
    items, written = [], {}
    for key in sorted(keys - bibliography.bibtex_keys):
        if path := bibliography.source_of(key):
            text = sanitize(without_comments(bibliography.book.text(path)))
            if key in bibtex_keys_in(text):
                bibtex += re.findall(r"(?ms)^[ \t]*@\w+\s*\{.*?(?=^\s*(?:```|~~~|#)|\Z)", text)
            else:
                written[f"ref-{key}"] = _written_citation(bibliography, path)
                items.append(_item(key, written[f"ref-{key}"], bibliography.book.outline(path).title or key))

    blocks = _with_place_for_list(replace_elements(document["blocks"], as_citation))
    with tempfile.TemporaryDirectory() as folder:
        contents = {f"{number}.bib": text for number, text in enumerate(bibtex)}
        contents["sources.json"] = json.dumps(items)
        for name, content in contents.items():
            Path(folder, name).write_text(content, "utf-8", errors="replace")
        options = [f"--bibliography={Path(folder, name)}" for name in contents]
        data = json.dumps(document | {"blocks": blocks}).encode()
        document = read_document(_TASK, data, "--from=json", "--citeproc", *options)

    def as_written(node: Element) -> list[Element] | None:
        if node["t"] == "Div" and (citation := written.get(node["c"][0][0])):
            inlines = read_document(_TASK, citation.encode(), "--from=commonmark")["blocks"][0]["c"]
            kept = [inline for inline in inlines if inline["t"] in ("Str", "Space", "Emph", "Link", "Code")]
            return [element("Div", [node["c"][0], [element("Para", kept)]])]
        return None

    return document | {
        "blocks": replace_elements(replace_elements(document["blocks"], as_written), _without_outside)
    }


def _without_outside(node: Element) -> list[Element] | None:
    """Drop what would make pandoc fetch a file: raw HTML, or a picture that is not given as data."""
    is_fetched = node["t"] == "Image" and not node["c"][2][0].startswith("data:")
    return [] if is_fetched or node["t"] in ("RawInline", "RawBlock") else None


def _written_citation(bibliography: Bibliography, path: str) -> str:
    """Return the citation that a source's record gives, on one line, or else its title."""
    book = bibliography.book
    record = book.record(path).as_json()
    text = record["sections"].get("citation", {}).get("text") or record["fields"].get("citation") or ""
    words = " ".join(sanitize(without_comments(str(text))).split()).lstrip("-*>#`~ ")
    title = sanitize(book.outline(path).title)
    return words if " " in words and words[0].isalpha() else f"*{title}*. {words}".strip()


def _item(key: str, citation: str, title: str) -> dict[str, Any]:
    """Return a CSL item that is cited by author and year if the citation shows both, or else by title."""
    author, year = _FIRST_AUTHOR.match(citation), _YEAR.search(citation)
    item: dict[str, Any] = {"id": key, "type": "book", "title": sanitize(title)}
    if year:
        item["issued"] = {"date-parts": [[int(year[0])]]}
    if author and year:
        has_others = re.search(r" et al| and | & ", citation[: year.start()])
        item["author"] = [{"literal": author[0] + (" et al." if has_others else "")}]
    return item


def _with_place_for_list(blocks: list[Element]) -> list[Element]:
    """Put the list of works at the end of the last section for references, or in a new one."""
    place = element("Div", [["refs", [], []], []])
    headings = [index for index, block in enumerate(blocks) if block["t"] == "Header"]
    named = [index for index in headings if key_of(plain_text(blocks[index])) in _LIST_HEADINGS]
    if not named:
        return [*blocks, element("Header", [1, NO_ATTRIBUTES, [element("Str", "References")]]), place]
    stop = next((index for index in headings if index > named[-1]), len(blocks))
    return [*blocks[:stop], place, *blocks[stop:]]
