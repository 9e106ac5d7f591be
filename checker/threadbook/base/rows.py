"""Stored JSON objects read into dataclasses, so that a value of the wrong type is found at once."""

from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Row = TypeVar("Row", bound="DataclassInstance")


def read_row(shape: type[Row], stored: Any) -> Row:
    """For fields of plain types, unions of them and `list[str]`. Raises TypeError."""
    row = shape(**stored)
    for field in fields(row):
        if field.name not in stored:
            continue
        value, wanted = getattr(row, field.name), field.type
        if wanted == list[str]:
            fits = isinstance(value, list) and all(isinstance(it, str) for it in value)
        else:
            fits = not isinstance(wanted, str) and isinstance(value, wanted)
        if not fits:
            raise TypeError(field.name)
    return row
