"""A JSON Schema validator that a stranger's schema cannot keep busy for ever."""

import time
from collections.abc import Iterator
from functools import lru_cache
from math import prod
from typing import Any

import regex
from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators

MAX_PATTERN = 2000  # characters
MAX_REPEATS = 100_000  # a pattern's least counts, such as the 3 of `x{3,9}`, multiplied
MAX_SECONDS = 2.0  # for all the slow matches of one kind's schema together
MAX_STEPS = 50_000  # `$ref`s followed for one record

_QUICK = 0.01  # seconds
_STANDARD: Any = Draft202012Validator.VALIDATORS


class TooCostly(Exception):
    """Its text says what is."""


@lru_cache(maxsize=256)
def compiled(pattern: str) -> Any:
    """Python's own `re` cannot be stopped. `regex` can, but it writes counted repeats out."""
    counts = (max(1, int(count)) for count in regex.findall(r"\{\s*0*(\d{1,9})", pattern))
    if len(pattern) > MAX_PATTERN or prod(counts) > MAX_REPEATS:
        raise TooCostly(f"the pattern `{pattern[:40]}` is too long, or repeats too often")
    return regex.compile(pattern)


def check_schema(document: Any) -> None:
    """Raises `SchemaError` or `TooCostly`."""
    formats = FormatChecker(())
    formats.checks("regex", regex.error)(lambda it: not isinstance(it, str) or bool(compiled(it)))
    Draft202012Validator.check_schema(document, format_checker=formats)


class Bounded:
    def __init__(self, schema: Any, registry: Any) -> None:
        self._seconds = MAX_SECONDS
        self._steps = 0
        keywords = {
            "pattern": self._pattern,
            "patternProperties": self._pattern_properties,
            "additionalProperties": self._additional_properties,
            "uniqueItems": self._unique_items,
            "$ref": self._counted("$ref"),
            "$dynamicRef": self._counted("$dynamicRef"),
        }
        extend: Any = validators.extend
        self._validator = extend(Draft202012Validator, keywords)(schema, registry=registry)

    def errors(self, value: Any) -> list[ValidationError]:
        """Raises `TooCostly`."""
        self._steps = 0
        return list(self._validator.iter_errors(value))

    def _matches(self, pattern: str, text: str) -> bool:
        began = time.process_time()
        try:
            return compiled(pattern).search(text, timeout=max(self._seconds, _QUICK)) is not None
        except regex.error:
            raise TooCostly(f"the pattern `{pattern[:40]}` is not valid") from None
        except (TimeoutError, MemoryError):
            raise TooCostly(f"the pattern `{pattern[:40]}` takes too long to match") from None
        finally:
            if (spent := time.process_time() - began) > _QUICK:
                self._seconds -= spent

    def _counted(self, keyword: str) -> Any:
        def follow(*args: Any) -> Any:
            self._steps += 1
            if self._steps > MAX_STEPS:
                raise TooCostly(f"one record takes it through more than {MAX_STEPS:,} `$ref`s")
            return _STANDARD[keyword](*args)

        return follow

    def _pattern(self, validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[ValidationError]:
        if isinstance(value, str) and not self._matches(pattern, value):
            yield ValidationError(f"it does not match {pattern!r}")

    def _pattern_properties(self, validator: Any, patterns: Any, value: Any, schema: Any) -> Iterator[Any]:
        for pattern, demand in patterns.items() if isinstance(value, dict) else ():
            for key in value:
                if self._matches(pattern, key):
                    yield from validator.descend(value[key], demand, path=key, schema_path=pattern)

    def _additional_properties(self, validator: Any, demand: Any, value: Any, schema: Any) -> Any:
        patterns = schema.get("patternProperties", ())
        keys = value if isinstance(value, dict) else ()
        matched = {key: True for key in keys if any(self._matches(it, key) for it in patterns)}
        named = {"properties": matched | schema.get("properties", {})}
        return _STANDARD["additionalProperties"](validator, demand, value, named)

    def _unique_items(self, validator: Any, wanted: bool, value: Any, schema: Any) -> Iterator[Any]:
        """The library compares each pair of items that cannot be sorted."""
        if wanted and isinstance(value, list) and len(set(map(_frozen, value))) < len(value):
            yield ValidationError("it has an item twice")


def _frozen(value: Any) -> object:
    if isinstance(value, dict):
        return frozenset((key, _frozen(inner)) for key, inner in value.items())
    return tuple(map(_frozen, value)) if isinstance(value, list) else (isinstance(value, bool), value)
