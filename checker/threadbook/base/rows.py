"""Reading stored JSON objects into dataclasses, so that a value of the wrong type is noticed at once."""

from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_Row = TypeVar("_Row", bound="DataclassInstance")


def read_row(row_type: type[_Row], stored: Any) -> _Row:
    """Build a dataclass from a JSON object. Raise TypeError if a stored field has the wrong type.

    Fields may have a plain type, a union of plain types, or `list[str]`.
    """
    row = row_type(**stored)
    for field in fields(row):
        if field.name not in stored:
            continue
        value, wanted = getattr(row, field.name), field.type
        if wanted == list[str]:
            fits = isinstance(value, list) and all(isinstance(item, str) for item in value)
        else:
            fits = not isinstance(wanted, str) and isinstance(value, wanted)
        if not fits:
            raise TypeError(field.name)
    return row
