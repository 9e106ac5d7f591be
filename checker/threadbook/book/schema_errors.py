"""Putting jsonschema's errors into plain words."""

import json
from typing import TYPE_CHECKING, Any

from threadbook.base.wording import join_words

if TYPE_CHECKING:
    from jsonschema import ValidationError

_TYPES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a set of `name: value` lines",
    "null": "empty",
}
_BOUNDS = {
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be more than {}",
    "exclusiveMaximum": "must be less than {}",
    "multipleOf": "must be a multiple of {}",
    "minLength": "must be at least {} characters long",
    "maxLength": "must be at most {} characters long",
    "minItems": "must list at least {}",
    "maxItems": "must list at most {}",
    "minProperties": "must have at least {} parts",
    "maxProperties": "must have at most {} parts",
    "pattern": "must fit the pattern `{}`",
    "format": "must be a valid {}",
    "const": "must be `{}`",
    "uniqueItems": "lists something twice",
    "contains": "lacks an item that it must list",
}


def describe_schema_error(error: "ValidationError") -> str:
    """Return what is wrong with a value, as the rest of a sentence that begins with the value's name."""
    keyword = str(error.validator)
    expected: Any = error.validator_value
    if keyword in ("minLength", "minItems", "minProperties") and not error.instance:
        return "is empty"
    if keyword == "type":
        allowed = [expected] if isinstance(expected, str) else expected
        wanted = join_words(_TYPES[name] for name in allowed if name != "null" or len(allowed) == 1)
        return f"must be {wanted}{_but_is(error.instance)}"
    if keyword == "enum":
        return (
            f"must be {join_words(f'`{_as_text(choice)}`' for choice in expected)}{_but_is(error.instance)}"
        )
    if keyword in _BOUNDS:
        return _BOUNDS[keyword].format(_as_text(expected))
    if keyword in ("not", "None"):
        return "is not allowed here"
    return "has none of the forms that are allowed"


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _but_is(value: Any) -> str:
    """Return the end of a message that quotes the value, if that is short.

    A long value is left out and not shortened, since half of a secret could not be masked.
    """
    if value is None:
        return ", but is empty"
    if isinstance(value, list | dict) or len(_as_text(value)) > 24:
        return ""
    return f", not `{_as_text(value)}`"
