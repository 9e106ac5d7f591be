"""The text of an imported record: the source's words, with the fields and sections that its kind needs."""

import re
from collections.abc import Callable, Mapping

from threadbook.base.markdown.document import close_open_blocks, parse
from threadbook.base.markdown.names import key_of
from threadbook.base.markdown.splice import escape_markdown
from threadbook.book.contents import Book
from threadbook.book.kinds import Kind, as_names
from threadbook.book.records import Record, read_record
from threadbook.extras.importers.pages import MARKUP, lines_of
from threadbook.extras.importers.pieces import SourcePiece

_NOT_GIVEN = "(no such section in the source)"

_HASHES = re.compile(r" {0,3}#{1,6}(?=\s|$)")
# The book would follow this field, but in a source it names files outside the book. So it is renamed.
_SUPERSEDES = re.compile(r"^([\W_]*)([Ss])uper[sc]edes(?=[*_\s]*(?:[:：]|$)|.*\[)", re.IGNORECASE)
_STATUS_EMOJI = {"✅✔☑🟢": "accepted", "❌🚫⛔🔴": "rejected", "🟡🚧🤔⏳📝": "proposed", "⚠🗑": "deprecated"}
_MISTYPED_BOX = re.compile(r"^(\s*(?:[-*+]|\d+[.)])) *\[ *([xX]?) *\](?= +\S)")


def status_of(piece: SourcePiece) -> str:
    """Return a piece's status, with a word added if the source has only an emoji."""
    if key_of(piece.status):
        return piece.status
    word = next((word for signs, word in _STATUS_EMOJI.items() if set(signs) & set(piece.status)), "")
    return f"{piece.status} {word}".strip()


def body_of(piece: SourcePiece, level: int) -> str:
    """Return a piece's text, with its headings shifted so that the highest are at `level`."""
    page, part = piece.page, piece.part
    lines = {number: page.lines[number - 1] for number in part.body}
    for number in () if piece.is_prose else lines:
        if _SUPERSEDES.match(lines[number]) and not page.document.is_literal(number):
            lines[number] = _rename_supersedes(lines[number])
        if (box := _MISTYPED_BOX.match(lines[number])) and not page.document.is_literal(number):
            rest = lines[number][box.end() :]
            lines[number] = f"{box[1]} [{box[2] or ' '}]{rest}"  # `- [] x` is meant as a task
    shift = level - min((heading.level for heading in part.headings), default=level)
    for heading in () if piece.is_prose else part.headings:
        hashes, first = "#" * min(6, heading.level + shift), lines[heading.line]
        if match := _HASHES.match(first):
            lines[heading.line] = hashes + first[match.end() :]
        elif heading.last_line > heading.line:
            *words, _ = (lines.pop(number).strip() for number in lines_of(heading))
            lines[heading.line] = " ".join((hashes, *words))
    if part.heading:
        written = page.lines[part.heading.line - 1]
        if MARKUP.search(written) or part.heading.line in page.linked:
            lines[0] = written.strip("# ") + "\n"  # a title cannot hold a link, so the heading is repeated
    filled = [number for number in sorted(lines) if number == 0 or not page.is_blank(number)]
    trimmed = [lines[number] for number in sorted(lines) if filled and filled[0] <= number <= filled[-1]]
    return close_open_blocks("\n".join(trimmed))


def _rename_supersedes(line: str) -> str:
    return _SUPERSEDES.sub(lambda match: match[1] + ("Replaces" if match[2] == "S" else "replaces"), line)


def front_of(piece: SourcePiece) -> list[str]:
    """Return the lines of a piece's front matter, including its delimiters."""
    return piece.page.lines[: piece.page.document.body_line - 1] if piece.part.is_whole else []


def title_of(piece: SourcePiece) -> str:
    """Return a piece's title as Markdown. A heading cannot start a list, so `4. Use DNS` is not escaped."""
    return escape_markdown(f"x {piece.title or piece.day or piece.page.title}")[2:]


def section_of(piece: SourcePiece, level: int) -> str:
    """Return a piece's text for a shared file, with any front matter in a code block."""
    numbers = piece.page.document.front_lines if piece.part.is_whole else ()
    front = (
        front_of(piece)[1:-1]
        if piece.page.has_bad_front
        else [piece.page.lines[number - 1] for number in numbers]
    )
    return paragraphs("\n".join(["~~~yaml", *front, "~~~"]) if front else "", body_of(piece, level))


def paragraphs(*texts: str) -> str:
    """Join the texts that are not empty with blank lines."""
    return "\n\n".join(text.strip("\n") for text in texts if text.strip())


def field_lines(fields: Mapping[str, str]) -> str:
    return "\n".join(f"{name}: {value}" for name, value in fields.items() if value)


def record_of(
    book: Book,
    piece: SourcePiece,
    kind: Kind,
    fields: Mapping[str, str],
    relinked: Callable[[str], str] = str,
) -> tuple[str, bool]:
    """Return a piece's record, and whether it meets the kind's schema. `fields` go under the title.

    Sections that the kind requires and the source lacks are added.
    """
    schema = book.schema(kind)
    front = "\n".join(map(_rename_supersedes, front_of(piece)))
    body = relinked(body_of(piece, 2))
    if piece.page.has_bad_front:
        front, body = "", relinked(section_of(piece, 2))
    title = f"# {title_of(piece)}"

    def read(*texts: str) -> tuple[str, Record]:
        text = paragraphs(front, title, *texts) + "\n"
        return text, read_record("", kind, parse(text), schema.vocabulary)

    without_fields = read(body)[1]
    implied = _implied_fields(piece, kind, without_fields)
    if "Status" in implied and kind.is_a("thread"):
        # The first status counts, and the book does not understand the source's.
        front = re.sub(r"(?im)^status(?=\s*:)", "status in the source", front)
    header = field_lines(implied | piece.extra | {name: value for name, value in fields.items() if value})
    record = read(header, body)[1]
    missing = _missing_sections(book, record)
    opens_with_text = not (piece.part.heading or piece.part.is_whole or body.startswith("#"))
    if (
        piece.role == "entry"
        and missing
        and body
        and (not record.sections or (opens_with_text and kind.name in missing))
    ):
        main = next((key for key in missing if key == kind.name), next(iter(missing)))
        body = paragraphs(f"## {missing.pop(main)}", body)
    filler = _NOT_GIVEN if kind.is_a("entry") else ""
    ending = [paragraphs(f"## {name}", filler) for name in missing.values()]
    if piece.role == "entry" and (status := status_of(piece)) != piece.status:
        ending.append(f"Status: {status}")
    text, record = read(header, body, *ending)
    return text, not schema.errors(record.as_json())


def has_form_of(book: Book, piece: SourcePiece, kind: Kind) -> bool:
    """Return whether a piece has the sections that a kind requires.

    A thread needs only a status. An entry of a kind that requires no section needs a date and the sections
    that the kind recommends.
    """
    text = paragraphs("\n".join(front_of(piece)) * (not piece.page.has_bad_front), "# x", body_of(piece, 2))
    schema = book.schema(kind)
    record = read_record("", kind, parse(text), schema.vocabulary)
    blank = read_record("", kind, parse("# x\n"), schema.vocabulary)
    if kind.is_a("thread") and piece.status:
        return True
    if _missing_sections(book, blank, recommended=False):
        return not _missing_sections(book, record, recommended=False)
    if kind.is_a("entry"):
        return bool(piece.day) and not _missing_sections(book, record)
    return not kind.is_a("thread")


def _implied_fields(piece: SourcePiece, kind: Kind, record: Record) -> dict[str, str]:
    """Return the fields that the source states only where the book would not look, such as in a file name."""
    fields = {}
    if piece.day and piece.day not in str((date := record.mention("date")) and date.value):
        clock = ":".join(re.findall("..", piece.time)) if piece.time.strip("0") else ""
        fields["Date"] = f"{piece.day} {clock}".strip()
    status = record.mention("status")
    if kind.is_a("thread") and piece.is_guess:
        fields["Status"] = "" if status and status.value else piece.progress
    elif kind.is_a("thread"):
        if not (status and status.value and record.progress == piece.progress):
            words = as_names(kind.settings.get("statuses", {}).get(piece.progress)) or (piece.progress,)
            fields["Status"] = "done" if "done" in words else words[0]
    elif not (status and status.value):
        has_status_field = "status" in record.kind.vocabulary
        fields["Status"] = escape_markdown(piece.status) or ("not recorded" if has_status_field else "")
    return fields


def _missing_sections(book: Book, record: Record, *, recommended: bool = True) -> dict[str, str]:
    """Return, by key, the headings of the required and the recommended sections that a record lacks."""
    schema, value = book.schema(record.kind), record.as_json()
    missing = {}
    for error in (*schema.errors(value), *(schema.errors(value, advice=True) if recommended else ())):
        if error.validator == "required" and list(error.absolute_path) == ["sections"]:
            required: list[str] = error.validator_value  # type: ignore[assignment]
            for key in required:
                if key not in value["sections"]:
                    label = schema.labels["sections"].get(key, {})
                    missing[key] = label.get("title") or key.replace("_", " ").capitalize()
    return missing
