"""Records that lack what their kind asks for."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, NamedTuple

from threadbook.base.markdown.names import key_of
from threadbook.base.wording import either, nearest
from threadbook.book.facts import DOESNT_KNOW, KNOWS
from threadbook.book.records import Record, Section
from threadbook.book.schema_errors import complaint
from threadbook.book.schemas import KindSchema
from threadbook.checks.context import Subject
from threadbook.checks.finding import Finding
from threadbook.checks.registry import rule
from threadbook.checks.rules.file import conflict_markers
from threadbook.scan.mask import mask

if TYPE_CHECKING:
    from jsonschema import ValidationError

_NOUNS = {"sections": "section", "fields": "field"}


class _Flaw(NamedTuple):
    about: str
    message: str
    hint: str
    line: int | None = None


class Missing(NamedTuple):
    """What a record lacks, and has not merely misspelt."""

    title: bool
    fields: list[str]  # their keys
    sections: dict[str, str]  # the required ones: headings by their keys
    expected: dict[str, str]  # those that the kind only expects


def missing_parts(record: Record, schema: KindSchema) -> Missing:
    def lacking(group: str, *, advice: bool = False) -> dict[str, str]:
        errors = schema.errors(record.as_json(), advice=advice)
        trails = [flaw.about.split("/") for error in errors for flaw in _flaws(record, schema, error)]
        keys = [trail[-1] for trail in trails if trail[:-1] == ([group] if group else [])]
        absent = [key for key in keys if " " not in key and not (group and _near_miss(record, key))]
        return {key: _title(schema, (group, key)) for key in absent}

    sections, expected = lacking("sections"), lacking("sections", advice=True)
    return Missing("title" in lacking(""), list(lacking("fields")), sections, expected)


@rule("schema-invalid", "error", "files", order=40, needs_edit=True)
def schema_invalid(subject: Subject) -> Iterator[Finding]:
    """A record does not match the schema of its kind.

    Each kind requires what later sessions rely on, such as a person's Knows and Doesn't Know, or a
    thread's status.

    Each violation of the schema, and each missing section of `sections.required`, is one finding. An
    empty record and a missing section of `sections.expected` are only warnings, as is a second, misspelt
    Knows or Doesn't Know (optional for other checkers). An invalid schema stops the check, and no `$ref`
    is fetched.

    To fix it, add what is named. `threadbook show FILE` prints what the checker sees. If you call a
    section something else, add an alias: `kinds: {person: {aliases: {knows: [Weiß]}}}`.
    """
    book = subject.book
    for path, kind in subject.records():
        schema = book.schema(kind)
        record = book.readable(path)
        if record is None or schema.asks_nothing or conflict_markers(book, path):
            continue
        value = record.as_json()
        if not value["text"] and not value["fields"]:
            hint = f"Write the {kind.name}, or delete the file."
            yield Finding(path, f"this {kind.name} is still empty", hint, "empty", ceiling="warning")
            continue
        for section, meant in _misspelt_facts(record):
            message = f'the facts under "{section.heading}" are not read'
            hint = f"If they are meant to be, move them under `## {meant}`."
            quotes = subject.quote(path, section.line)
            yield Finding(path, message, hint, section.key, section.line, quotes=quotes, ceiling="warning")
        for advice in (False, True):
            errors = schema.errors(value, advice=advice)
            for flaw in dict.fromkeys(flaw for error in errors for flaw in _flaws(record, schema, error)):
                if subject.scanner.in_file(path):  # away from its label, a password could not be masked
                    flaw = flaw._replace(message=flaw.message.partition(", not `")[0])
                quotes = subject.quote(path, flaw.line)
                ceiling: Any = "warning" if advice else "error"
                yield Finding(
                    path, flaw.message, flaw.hint, flaw.about, flaw.line, quotes=quotes, ceiling=ceiling
                )


def _misspelt_facts(record: Record) -> Iterator[tuple[Section, str]]:
    """`## Dosent Know` beside the real heading. Where that is missing, the schema says so."""
    names, keys = {KNOWS: "Knows", DOESNT_KNOW: "Doesn't Know"}, {it.key for it in record.sections}
    for section in record.sections if record.kind.is_a("person") and keys >= names.keys() else ():
        if section.key not in record.kind.vocabulary and record.items(section.key):
            yield from ((section, names[it]) for it in get_close_matches(section.key, names, 1, 0.8))


def _flaws(record: Record, schema: KindSchema, error: "ValidationError") -> Iterator[_Flaw]:
    trail = tuple(map(str, error.absolute_path))
    part: Any = error.schema
    given: Any = error.instance
    if error.validator == "required" and len(trail) < 2:
        yield from (_missing(record, schema, (*trail, key)) for key in part["required"] if key not in given)
    elif error.context and all(branch.validator == "required" for branch in error.context):
        options = dict.fromkeys(flaw for branch in error.context for flaw in _flaws(record, schema, branch))
        first, *others = options
        lacks = either(flaw.message.partition(" has ")[2] for flaw in (first, *others))
        yield first._replace(
            message=f"this {record.kind.name} has {lacks.replace(' or no ', ' and no ')}, and needs one"
        )
    elif error.validator == "additionalProperties" and len(trail) == 1:
        for key in given:
            patterns = part.get("patternProperties", ())
            if key in part.get("properties", ()) or any(re.search(it, key) for it in patterns):
                continue
            name, line = _located(record, schema, (*trail, key))
            yield _Flaw(
                f"extra {key}", f"{name} is not allowed in this {record.kind.name}", "Take it out.", line
            )
    elif error.validator is None and (keys := _keys_holding(record, trail, given)):
        name, line = _located(record, schema, (*trail, keys[0]))
        if keys[1:]:
            name = either(_located(record, schema, (*trail, key))[0] for key in keys)
        yield _Flaw(_about(error), f"{name} is not allowed in this {record.kind.name}", "Take it out.", line)
    else:
        name, line = _located(record, schema, trail)
        described = part if isinstance(part, dict) else {}
        advice = described.get("description") or _label(schema, trail).get("description") or "Correct it."
        yield _Flaw(_about(error), f"{name} {complaint(error)}", advice, line)


def _keys_holding(record: Record, trail: tuple[str, ...], value: Any) -> list[str]:
    """For a part whose schema is `false`, jsonschema gives the value and leaves out its key."""
    parts = record.as_json()[trail[0]] if trail in (("fields",), ("sections",)) else {}
    return [key for key, held in parts.items() if held == value]


def _about(error: "ValidationError") -> str:
    """The value at fault and not its place in a list. A body is left out, since an entry's grows."""
    keys = [key for key in error.absolute_path if isinstance(key, str)]
    is_body = keys[-1:] == ["text"] and keys[0] != "fields"
    value = "" if is_body or isinstance(error.instance, dict | list) else error.instance
    return f"{'/'.join(keys)} {error.validator} {value}"


def _label(schema: KindSchema, trail: tuple[str, ...]) -> dict[str, Any]:
    return schema.labels.get(trail[0], {}).get(trail[1], {}) if len(trail) > 1 else {}


def _title(schema: KindSchema, trail: tuple[str, ...]) -> str:
    return str(_label(schema, trail).get("title") or trail[-1].replace("_", " ").capitalize())


def _located(record: Record, schema: KindSchema, trail: tuple[str, ...]) -> tuple[str, int | None]:
    """What the user calls the value at `trail`, and its line."""
    if len(trail) < 2:
        if trail == ("title",):
            return "the title", record.title_line
        return f"the {trail[0]} of this {record.kind.name}" if trail else f"this {record.kind.name}", None
    group, key, *within = trail
    section, mention = next((it for it in record.sections if it.key == key), None), record.mention(key)
    written = section.heading if section else mention.name if mention else ""
    masked = mask(written, personal=False)  # respelt as a key, a secret could not be masked
    name = f'the {_NOUNS[group]} "{_title(schema, (group, key)) if masked == written else masked}"'
    if group == "sections" and within[1:]:
        return f"an item in {name}", record.items(key)[int(within[1])].line
    place = mention if group == "fields" else section
    return name, place.line if place else None


def _missing(record: Record, schema: KindSchema, trail: tuple[str, ...]) -> _Flaw:
    about, this = "/".join(trail), f"this {record.kind.name}"
    if len(trail) == 1:
        return _Flaw(about, f"{this} has no {trail[0]}", "Begin the file with a heading: `# Its Name`.")
    label, title = _label(schema, trail), _title(schema, trail)
    if trail[0] == "fields":
        example = (label.get("examples") or label.get("enum") or ["…"])[0]
        message, edit = f'{this} has no "{title}"', f"{title}: {example}"
        hint = f"Add a line under the title: `{edit}`. {label.get('description', '')}"
    else:
        message, edit = f'{this} has no "{title}" section', f"## {title}"
        hint = f"Add the heading `{edit}`. {label.get('description', '')}"
    if line := _near_miss(record, trail[1]):
        return _Flaw(about, message, f"If this line is meant to be it, write it as `{edit}`.", line)
    return _Flaw(about, message, hint.strip(), record.title_line)


def _near_miss(record: Record, key: str) -> int | None:
    """A line that was probably meant as the missing section or field: `## Knwos`, `##Knows`."""
    taken = record.kind.vocabulary
    lines = {section.key: section.line for section in record.sections if section.key not in taken}
    for line in record.document.prose:
        if len(line.text) < 80 and not line.listed:
            lines.setdefault(key_of(line.text.partition(":")[0]), line.line)
    close = nearest(key, [name for name in lines if name == key or name not in taken])
    return lines[close] if close else None
