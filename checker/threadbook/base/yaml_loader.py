"""YAML read as its writer meant it: `off`, `no`, dates and commit ids stay text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

from threadbook.base.errors import Unreadable

MAX_DEPTH = 32
MAX_VALUES = 100_000  # counted with every alias expanded
MAX_CHARACTERS = 16 << 20  # likewise

Trail = tuple[str | int, ...]

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]{1,9})?")
# A line up to its value. Text pasted from a web page has no-break spaces there.
_LEAD = "(?m)^[ \u00a0-]*+(?:[^:\n]{1,200}+:[ \u00a0]++)?"
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_QUOTE_IT = "Mend that line. A value that holds a colon, or begins with a bracket or a sign, needs quotes."


@dataclass
class Yaml:
    value: Any = None
    lines: dict[Trail, int] = field(default_factory=dict)

    def line_of(self, trail: Trail) -> int | None:
        """The line of the value at `trail`, or of the nearest value around it."""
        while trail and trail not in self.lines:
            trail = trail[:-1]
        return self.lines.get(trail)


def load_yaml(text: str, *, first_line: int = 1, digits: int = 15) -> Yaml:
    """Parse one document. A run of more than `digits` digits is an id, and stays text."""
    if "\u00a0" in text:
        text = re.sub(_LEAD, lambda lead: lead[0].replace("\u00a0", " "), text)
    builder = _Builder(yaml.parse(text, Loader=_LOADER), first_line, digits)
    try:
        return builder.document()
    except yaml.MarkedYAMLError as error:
        unclosed = error.context_mark and re.search("flow|quoted|simple key", error.context or "")
        mark = error.context_mark if unclosed else error.problem_mark
        line = mark.line + first_line if mark else None
        cause = error.problem or "it cannot be parsed"
        if unclosed:
            cause = (
                "a colon is missing" if unclosed[0] == "simple key" else "a bracket or a quote is left open"
            )
        elif mark and _character_at(text, mark.line, mark.column) == "\t":
            cause = "a tab is used to indent, where YAML takes only spaces"
        raise Unreadable(f"the YAML is not valid: {cause}", _QUOTE_IT, line) from None
    except yaml.YAMLError:
        raise Unreadable("the YAML holds a control character", "Delete that character.") from None


def _character_at(text: str, line: int, column: int) -> str:
    lines = re.split("[\n\x85\u2028\u2029]", text, maxsplit=line + 1)  # all are line ends to YAML
    return lines[line][column : column + 1] if line < len(lines) else ""


class _Anchored(NamedTuple):
    value: Any
    values: int
    characters: int
    height: int


class _Builder:
    def __init__(self, events: Iterator[Any], first_line: int, digits: int) -> None:
        self.events = events
        self.first_line = first_line
        self.digits = digits
        self.anchors: dict[str, _Anchored] = {}
        self.count = self.characters = self.deepest = 0
        self.result = Yaml()

    def document(self) -> Yaml:
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                value = self.value(next(self.events), ())
                if value is not None and self.result.value is not None:
                    raise self.fault(event, "the YAML holds a second document", "Delete the `---` line.")
                self.result.value = self.result.value if value is None else value
        return self.result

    def fault(self, event: Any, message: str, hint: str) -> Unreadable:
        return Unreadable(message, hint, event.start_mark.line + self.first_line)

    def value(self, event: Any, trail: Trail) -> Any:
        count, characters, deepest = self.count, self.characters, self.deepest
        self.count += 1
        self.deepest = len(trail)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.fault(event, "a value begins with `*`, which YAML takes for an alias", _QUOTE_IT)
            anchored = self.anchors[event.anchor]
            value = anchored.value
            self.count += anchored.values
            self.characters += anchored.characters
            self.deepest += anchored.height
        elif self.deepest <= MAX_DEPTH:
            value = self.written(event, trail)
            if event.anchor:
                added = (self.count - count, self.characters - characters, self.deepest - len(trail))
                self.anchors[event.anchor] = _Anchored(value, *added)
        if self.deepest > MAX_DEPTH:
            raise self.fault(event, f"the YAML is nested more than {MAX_DEPTH} deep", "Flatten it.")
        self.deepest = max(self.deepest, deepest)
        if self.characters > MAX_CHARACTERS:
            message = f"the YAML's aliases stand for more than {MAX_CHARACTERS:,} characters"
            raise self.fault(event, message, "Make it smaller.")
        if self.count > MAX_VALUES:
            raise self.fault(event, f"the YAML holds more than {MAX_VALUES:,} values", "Make it smaller.")
        return value

    def written(self, event: Any, trail: Trail) -> Any:
        if isinstance(event, yaml.MappingStartEvent):
            return self.mapping(trail)
        if isinstance(event, yaml.ScalarEvent):
            self.characters += len(event.value)
            return event.value if event.style or event.tag else self.scalar(event.value)
        items: list[Any] = []
        while not isinstance(item := next(self.events), yaml.SequenceEndEvent):
            self.result.lines[*trail, len(items)] = item.start_mark.line + self.first_line
            items.append(self.value(item, (*trail, len(items))))
        return items

    def mapping(self, trail: Trail) -> dict[str, Any]:
        found: dict[str, Any] = {}
        while not isinstance(key := next(self.events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise self.fault(key, "the YAML is not valid: a key is not a word", _QUOTE_IT)
            if key.value in found:
                raise self.fault(key, f"the key `{key.value}` is there twice", "Keep one of the two.")
            assert key.start_mark is not None
            self.characters += len(key.value)
            self.result.lines[*trail, key.value] = key.start_mark.line + self.first_line
            found[key.value] = self.value(next(self.events), (*trail, key.value))
        return {**found.pop("<<"), **found} if isinstance(found.get("<<"), dict) else found

    def scalar(self, text: str) -> Any:
        if text.lower() in _WORDS:
            return _WORDS[text.lower()]
        match = _NUMBER.fullmatch(text)
        if not match or len(match[1]) > self.digits:
            return text
        number = float(text) if match[2] else int(text)
        return number if str(number) == text else text
