"""The text of the record that a piece becomes: its own words, under the fields that the book reads."""

import re
from collections.abc import Callable, Mapping

from threadbook.base.markdown.document import closed, parse
from threadbook.base.markdown.names import key_of
from threadbook.base.markdown.splice import as_text
from threadbook.book.contents import Book
from threadbook.book.kinds import Kind, names
from threadbook.book.records import Record, read_record
from threadbook.extras.importers.pages import MARKUP, lines_of
from threadbook.extras.importers.pieces import Piece

NOT_GIVEN = "(no such section in the source)"

_HASHES = re.compile(r" {0,3}#{1,6}(?=\s|$)")
# The book would follow this field, and the source's version of it names files that are not the book's.
_SUPERSEDES = re.compile(r"^([\W_]*)([Ss])uper[sc]edes(?=[*_\s]*(?:[:：]|$)|.*\[)", re.IGNORECASE)
_SIGNS = {"✅✔☑🟢": "accepted", "❌🚫⛔🔴": "rejected", "🟡🚧🤔⏳📝": "proposed", "⚠🗑": "deprecated"}
_MISTYPED_BOX = re.compile(r"^(\s*(?:[-*+]|\d+[.)])) *\[ *([xX]?) *\](?= +\S)")


def status_of(piece: Piece) -> str:
    """With a word added where the source has only a sign."""
    if key_of(piece.status):
        return piece.status
    word = next((word for signs, word in _SIGNS.items() if set(signs) & set(piece.status)), "")
    return f"{piece.status} {word}".strip()


def body_of(piece: Piece, level: int) -> str:
    """Its lines, with its highest headings at `level`."""
    page, part = piece.page, piece.part
    lines = {n: page.lines[n - 1] for n in part.body}
    for n in lines:
        if _SUPERSEDES.match(lines[n]) and not page.document.is_literal(n):
            lines[n] = _renamed(lines[n])
        if (box := _MISTYPED_BOX.match(lines[n])) and not page.document.is_literal(n):
            lines[n] = f"{box[1]} [{box[2] or ' '}]{lines[n][box.end() :]}"  # `- [] x` is meant as a task
    shift = level - min((heading.level for heading in part.headings), default=level)
    for heading in part.headings:
        hashes, first = "#" * min(6, heading.level + shift), lines[heading.line]
        if match := _HASHES.match(first):
            lines[heading.line] = hashes + first[match.end() :]
        elif heading.last_line > heading.line:
            *words, _ = (lines.pop(n).strip() for n in lines_of(heading))
            lines[heading.line] = " ".join((hashes, *words))
    if part.heading:
        written = page.lines[part.heading.line - 1]
        if MARKUP.search(written) or part.heading.line in page.linked:
            lines[0] = written.strip("# ") + "\n"  # a title holds no link
    filled = [n for n in sorted(lines) if n == 0 or not page.is_blank(n)]
    return closed("\n".join(lines[n] for n in sorted(lines) if filled and filled[0] <= n <= filled[-1]))


def _renamed(line: str) -> str:
    return _SUPERSEDES.sub(lambda it: it[1] + ("Replaces" if it[2] == "S" else "replaces"), line)


def front_of(piece: Piece) -> list[str]:
    return piece.page.lines[: piece.page.document.body_line - 1] if piece.part.is_whole else []


def title_of(piece: Piece) -> str:
    """As Markdown. The words after a heading's hashes open no list, so `4. Use DNS` needs no backslash."""
    return as_text(f"x {piece.title or piece.day or piece.page.title}")[2:]


def section_of(piece: Piece, level: int) -> str:
    """Its text for a file that it shares with others, where front matter can only be quoted."""
    numbers = piece.page.document.front_lines if piece.part.is_whole else ()
    front = front_of(piece)[1:-1] if piece.page.has_bad_front else [piece.page.lines[n - 1] for n in numbers]
    return paragraphs("\n".join(["~~~yaml", *front, "~~~"]) if front else "", body_of(piece, level))


def paragraphs(*texts: str) -> str:
    return "\n\n".join(text.strip("\n") for text in texts if text.strip())


def field_lines(fields: Mapping[str, str]) -> str:
    return "\n".join(f"{name}: {value}" for name, value in fields.items() if value)


def record_of(
    book: Book, piece: Piece, kind: Kind, fields: Mapping[str, str], relinked: Callable[[str], str] = str
) -> tuple[str, bool]:
    """The record, and whether it meets the kind's schema. `fields` go under the title."""
    schema = book.schema(kind)
    front = "\n".join(map(_renamed, front_of(piece)))
    body = relinked(body_of(piece, 2))
    if piece.page.has_bad_front:
        front, body = "", relinked(section_of(piece, 2))
    title = f"# {title_of(piece)}"

    def read(*texts: str) -> tuple[str, Record]:
        text = paragraphs(front, title, *texts) + "\n"
        return text, read_record("", kind, parse(text), schema.vocabulary)

    bare = read(body)[1]
    own = _own_fields(piece, kind, bare)
    if (
        "Status" in own and piece.role == "thread"
    ):  # the first status counts, and the book cannot read that one
        front = re.sub(r"(?im)^status(?=\s*:)", "status in the source", front)
    header = field_lines({**own, **piece.extra, **fields})
    record = read(header, body)[1]
    missing = _missing(book, record)
    if piece.role == "entry" and missing and not record.sections and body:
        main = next((key for key in missing if key == kind.name), next(iter(missing)))
        body = paragraphs(f"## {missing.pop(main)}", body)
    filler = NOT_GIVEN if piece.role == "entry" else ""
    ending = [paragraphs(f"## {name}", filler) for name in missing.values()]
    if piece.role == "entry" and (status := status_of(piece)) != piece.status:
        ending.append(f"Status: {status}")
    text, record = read(header, body, *ending)
    return text, not schema.errors(record.as_json())


def _own_fields(piece: Piece, kind: Kind, bare: Record) -> dict[str, str]:
    """What the source says in a heading or a file name, where the book would not find it."""
    fields = {}
    if piece.day and piece.day not in str((date := bare.mention("date")) and date.value):
        clock = ":".join(re.findall("..", piece.time)) if piece.time.strip("0") else ""
        fields["Date"] = f"{piece.day} {clock}".strip()
    status = bare.mention("status")
    if piece.role == "thread":
        if not (status and status.value and bare.progress == piece.progress):
            words = names(kind.settings.get("statuses", {}).get(piece.progress)) or (piece.progress,)
            fields["Status"] = "done" if "done" in words else words[0]
    elif not (status and status.value):
        asked = "status" in bare.kind.vocabulary
        fields["Status"] = as_text(piece.status) or ("not recorded" if asked else "")
    return fields


def _missing(book: Book, record: Record) -> dict[str, str]:
    """The sections that the kind requires, then those that it expects: their headings by key."""
    schema, value = book.schema(record.kind), record.as_json()
    missing = {}
    for error in (*schema.errors(value), *schema.errors(value, advice=True)):
        if error.validator == "required" and list(error.absolute_path) == ["sections"]:
            demanded: list[str] = error.validator_value  # type: ignore[assignment]
            for key in demanded:
                if key not in value["sections"]:
                    label = schema.labels["sections"].get(key, {})
                    missing[key] = label.get("title") or key.replace("_", " ").capitalize()
    return missing
