"""Strings in the shapes of credentials, built from recipes so that the cases hold none."""

import hashlib
from functools import cache

from threadbook.conformance.cases import common

_TELLTALE = 12  # characters; a run this long is no accident


@cache
def _parts(name: str) -> list[tuple[str, bool]]:
    """Each part of a recipe, and whether it was drawn."""
    parts = []
    for index, part in enumerate(common()["secrets"][name]):
        if isinstance(part, str):
            parts.append((part, False))
        else:
            alphabet = common()["alphabets"][part["from"]]
            draws = (hashlib.sha256(f"{name} {index} {i}".encode()).digest()[0] for i in range(part["count"]))
            parts.append(("".join(alphabet[draw % len(alphabet)] for draw in draws), True))
    return parts


def secret(name: str) -> str:
    return "".join(text for text, _ in _parts(name))


def leaks(name: str, output: str) -> bool:
    """Whether `output` holds a telltale run of the drawn characters."""
    return any(
        text[start : start + _TELLTALE] in output
        for text, drawn in _parts(name)
        if drawn
        for start in range(len(text) - _TELLTALE + 1)
    )
