"""The scenes of an entry or a draft, each with its `Story time:`, `POV:` and `Present:`.

A scene starts at a heading, at a break such as `* * *`, or at a field that follows some text. The fields
above the first text of a record, and those in its front matter, hold for each scene that lacks its own:

    # Chapter 4
    POV: Ana
    Present: Ana, Bo        scene 1: Ana and Bo, through Ana's eyes
    ...
    * * *
    Present: Ana            scene 2: only Ana, still through her eyes
"""

from collections.abc import Iterator
from typing import NamedTuple

from threadbook.base.patterns import lazy_pattern
from threadbook.book.facts import is_placeholder
from threadbook.book.records import Record, flattened
from threadbook.book.visibility import is_addendum, split_label, value_at, words_in

STORY_TIME, POV, PRESENT, ABSENT = "story_time", "pov", "present", "absent"

_KEYS = {"story_time": STORY_TIME, "storytime": STORY_TIME, "present": PRESENT, "characters_present": PRESENT}
_KEYS |= dict.fromkeys(("pov", "point_of_view", "viewpoint"), POV)
# Minutes also list who was missing. In prose, such a line is part of the text.
_KEYS_OF_MINUTES = _KEYS | dict.fromkeys(("absent", "apologies", "excused", "not_present", "regrets"), ABSENT)
_BREAK = lazy_pattern(r"\s*(?:(?:\\?[-*_~#=•·⁂§◆◇❖✦⁕—–]\s*)+|<hr\s*/?>\s*)")
_END_OF_LABEL = lazy_pattern("[:：|]")
_LONGEST_LABEL = 48  # characters before the colon
_UNDECIDED = ("undecided", "?")


class Scene(NamedTuple):
    """One scene of a record. A value that the record does not give is empty."""

    start: int  # its first line
    stop: int  # the line after its last
    time: str = ""
    pov: str = ""
    present: tuple[str, ...] = ()  # as written, split at commas; those under `Absent:` are marked `(absent)`
    present_line: int = 0
    field_lines: tuple[int, ...] = ()  # the lines of these three fields, which are not prose


class _Field(NamedTuple):
    key: str
    texts: list[str]
    lines: range


def scenes_of(record: Record) -> tuple[Scene, ...]:
    """Return the scenes of a record. One that holds no prose has none, unless it has one of the fields."""
    document = record.document
    front = list(_front_matter_fields(record))
    body = {field.lines.start: _without_boxes(record, field) for field in _body_fields(record)}
    if not (front or body or record.kind.holds_prose):
        return ()
    headings = {heading.line: heading for heading in document.headings if heading.line != record.title_line}
    field_lines = {number for field in body.values() for number in field.lines}
    text_lines = {
        line.line
        for line in document.prose
        if line.line not in field_lines and not _BREAK.fullmatch(line.text)
    }
    starts: dict[int, list[_Field]] = {document.body_line: []}
    start, has_text, is_head, is_added, shared = document.body_line, False, True, False, front
    for number in range(document.body_line, len(document.lines) + 1):
        source = document.lines[number - 1]
        is_break = number in headings or (_BREAK.fullmatch(source) and not document.is_literal(number))
        if has_text and (is_break or number in body):
            start, has_text, is_head = number, False, False
            starts[start] = []
        if number in body:
            # Minutes have one list of who was there, wherever it stands, and an addendum may correct it.
            is_only_list = not record.kind.holds_prose and not any(f.key == body[number].key for f in shared)
            is_last = not record.kind.holds_prose and max(text_lines, default=0) < number
            if is_head or is_added or is_only_list or is_last:
                shared.append(body[number])
            else:
                starts[start].append(body[number])
        elif number in headings:
            is_head, is_added = False, is_added or is_addendum(headings[number])
        elif number in text_lines and not (is_head and _label_of(source)):
            has_text = True
    stops = [*list(starts)[1:], len(document.lines) + 1]
    return tuple(
        _scene(start, stop, [*shared, *fields], field_lines)
        for (start, fields), stop in zip(starts.items(), stops, strict=True)
    )


def _scene(start: int, stop: int, fields: list[_Field], field_lines: set[int]) -> Scene:
    """Return a scene with the last value that `fields` give for each key."""
    filled = {field.key: field for field in fields if not _is_empty(field.texts)}
    time, pov = (
        ", ".join(words_in(*filled[key].texts)) if key in filled else "" for key in (STORY_TIME, POV)
    )
    present = filled.get(PRESENT)
    names = words_in(*present.texts) if present else ()
    if names and ABSENT in filled:
        names += tuple(f"{name} (absent)" for name in words_in(*filled[ABSENT].texts))
    return Scene(
        start,
        stop,
        time,
        pov,
        names,
        present.lines.start if present else 0,
        tuple(number for number in range(start, stop) if number in field_lines),
    )


def _without_boxes(record: Record, field: _Field) -> _Field:
    """Read a list of check boxes, in which `[x] Ana` was there and `[ ] Bo` was absent."""
    items = [item for item in record.document.items if field.key == PRESENT and item.line in field.lines]
    if all(item.checked is None for item in items):
        return field
    return field._replace(texts=[item.text + " (absent)" * (item.checked is False) for item in items])


def _is_empty(texts: list[str]) -> bool:
    return all(is_placeholder(word) or word.lower() in _UNDECIDED for word in words_in(*texts))


def _label_of(line: str) -> tuple[str, str] | None:
    """Return the name and the value of a line such as `**POV:** Ana`, or None for any other line."""
    return split_label(line) if _END_OF_LABEL.search(line, 0, _LONGEST_LABEL) else None


def _keys_of(record: Record) -> dict[str, str]:
    return _KEYS if record.kind.holds_prose else _KEYS_OF_MINUTES


def _front_matter_fields(record: Record) -> Iterator[_Field]:
    front = record.document.front
    for name, value in front.value.items() if isinstance(front.value, dict) else ():
        if key := _keys_of(record).get(record.kind.key(name)):
            line = front.line_of((name,)) or 1
            yield _Field(key, list(flattened(value)), range(line, line + 1))


def _body_fields(record: Record) -> Iterator[_Field]:
    """Yield the fields that are labelled lines, and those that are sections such as `## Present`."""
    document, keys = record.document, _keys_of(record)
    sections = {section.line: section for section in record.sections if section.key in keys}
    for number, line in enumerate(document.lines[document.body_line - 1 :], document.body_line):
        label = _label_of(line) if number != record.title_line else None
        if label and (key := keys.get(record.kind.key(label[0]))) and not document.is_literal(number):
            yield _Field(key, *value_at(record, number, label[1]))
        elif section := sections.get(number):
            # In a novel, `## Present` is more often a time than a list of people.
            lines = [line for line in record.prose(section) if line.listed or not record.kind.holds_prose]
            if lines and lines[0].line <= section.body.start + 1:
                yield _Field(
                    keys[section.key], [line.text for line in lines], range(number, lines[-1].line + 1)
                )
