"""Loading the JSON Schemas of a kind, and validating with limits on size and time.

A book may come from a stranger, so its own schemas must not be able to keep the checker busy.
"""

import json
import posixpath
import re
import time
from collections.abc import Iterator
from functools import cache, lru_cache
from math import prod
from typing import Any
from urllib.parse import quote, unquote, urldefrag, urljoin

import regex
from jsonschema import Draft202012Validator, FormatChecker, SchemaError, ValidationError, validators
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from threadbook.base.errors import Unreadable
from threadbook.base.package_data import schemas_dir
from threadbook.base.text import decode
from threadbook.book.config import ConfigError, read_limited
from threadbook.book.kinds import Kind
from threadbook.book.records import Vocabulary
from threadbook.book.snapshot import Snapshot

MAX_FILES = 64  # that one kind's schema reaches
MAX_VALUES = 20_000  # in the book's own schema files together
MAX_PATTERN = 2000  # characters
MAX_REPEATS = 100_000  # the product of a pattern's minimum counts, such as the 3 of `x{3,9}`
MAX_SECONDS = 2.0  # for all the slow matches of one kind's schema together
MAX_STEPS = 50_000  # `$ref`s followed for one record

_SHIPPED = "file:///shipped/"
_OWN = "file:///repository/"
_DATA_KEYWORDS = ("const", "default", "enum", "examples")
_MAP_KEYWORDS = ("$defs", "definitions", "dependentSchemas", "patternProperties", "properties")

_QUICK_MATCH = 0.01  # seconds
_STANDARD: Any = Draft202012Validator.VALIDATORS


class KindSchema:
    """What one kind requires of its records: its schema file, and the sections that its settings list."""

    def __init__(self, snapshot: Snapshot, kind: Kind) -> None:
        self.snapshot = snapshot
        self.kind = kind
        self.documents: dict[str, Any] = {}
        self.own_files: list[str] = []
        self._values = 0
        self._keywords: set[str] = set()
        requirements = [self._sections_schema("required")]
        if kind.schema:
            address = _OWN + quote(kind.schema[1:]) if kind.schema[0] == "/" else _SHIPPED + kind.schema
            self._load(address)
            requirements.append({"$ref": address})
        self.requirements = {"allOf": requirements}
        self.advice = self._sections_schema("expected")
        self.asks_nothing = not (any(requirements) or self.advice)
        self.labels: dict[str, dict[str, dict[str, Any]]] = {"sections": {}, "fields": {}}
        parts = [
            part
            for top in (self.requirements, self.advice, *self.documents.values())
            for part in _subschemas(top)
        ]
        try:
            for part in parts:
                self._collect_names(part)
        except (AttributeError, TypeError):
            raise self._error("a `required` or `properties` in it has the wrong form", "Fix it.") from None
        if self._keywords >= {"patternProperties", "unevaluatedProperties"}:
            message = "`patternProperties` and `unevaluatedProperties` cannot both be used"
            raise self._error(message, "Use `additionalProperties`.")  # the library would match with no limit
        self.vocabulary = Vocabulary(frozenset(self.labels["sections"]), frozenset(self.labels["fields"]))
        self._validators: dict[bool, _BoundedValidator] = {}

    def errors(self, record: dict[str, Any], *, advice: bool = False) -> list[ValidationError]:
        """Validate a record's JSON. With `advice`, check the sections that are expected but not required."""
        if advice and not self.advice:
            return []
        if advice not in self._validators:
            resources = [
                (uri, DRAFT202012.create_resource(document)) for uri, document in self.documents.items()
            ]
            registry: Registry[Any] = Registry().with_resources(resources)
            schema = self.advice if advice else self.requirements
            self._validators[advice] = _BoundedValidator(schema, registry)
        try:
            return self._validators[advice].errors(record)
        except (Unresolvable, RecursionError):
            raise self._error("a `$ref` leads nowhere, or round in a circle", "Fix it.") from None
        except _TooCostly as error:
            raise self._error(str(error), "Simplify it.") from None
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            # Only the values that are schemas have been checked, and a `$ref` can point anywhere.
            raise self._error("a `$ref` leads to something that is no schema", "Fix it.") from None

    def _error(self, message: str, hint: str) -> ConfigError:
        return ConfigError((self.kind.schema or "").lstrip("/"), None, message, hint)

    def _sections_schema(self, level: Any) -> dict[str, Any]:
        """Return a schema for the kind's `required` or `expected` sections."""
        titles = {self.kind.key(name): {"title": name} for name in self.kind.sections(level)}
        return (
            {"properties": {"sections": {"required": list(titles), "properties": titles}}} if titles else {}
        )

    def _collect_names(self, part: dict[str, Any]) -> None:
        """Collect the names of sections and fields, and respell `Root Cause` as the key `root_cause`."""
        for group, labels in self.labels.items():
            holder = part.get("properties")
            for schema in _with_branches(holder.get(group) if isinstance(holder, dict) else None):
                for name in (*schema.get("required", ()), *schema.get("properties", ())):
                    label = labels.setdefault(self.kind.key(name), {})
                    described = schema.get("properties", {}).get(name)
                    label.update(described if isinstance(described, dict) else {})
                    if name != name.lower():
                        label.setdefault("title", name)
                if "required" in schema:
                    schema["required"] = [self.kind.key(name) for name in schema["required"]]
                if "properties" in schema:
                    schema["properties"] = {self.kind.key(k): v for k, v in schema["properties"].items()}

    def _load(self, address: str) -> None:
        """Load the schema at `address` and, recursively, every file that its `$ref`s name."""
        if address in self.documents:
            return
        path = unquote(address.removeprefix(_OWN))
        if len(self.documents) >= MAX_FILES:
            raise self._error(f"its `$ref`s lead to more than {MAX_FILES} files", "Join some.")
        own = address.startswith(_OWN) and self.snapshot.stat(path) is not None
        document = self._read_own(path) if own else self._parse(_shipped(posixpath.basename(address)) or "{}")
        self.documents[address] = document
        if isinstance(document, dict):
            document.pop("$id", None)  # references are relative to the file, wherever it says it is from
        for part in _subschemas(document):
            if isinstance(reference := part.get("$ref"), str):
                target = _target(address, reference)
                here = target.startswith(_OWN) and self.snapshot.stat(unquote(target.removeprefix(_OWN)))
                if not here and not (target.startswith("file:") and _shipped(posixpath.basename(target))):
                    hint = "Nothing is fetched: name a file in this repository, or a shipped schema."
                    raise ConfigError(path, None, f"`$ref` names {reference}, which is not there", hint)
                self._load(target)

    def _parse(self, text: str) -> Any:
        def note(part: dict[str, Any]) -> dict[str, Any]:
            self._keywords.update(part)
            if isinstance(part.get("$schema"), str):
                del part["$schema"]  # it would choose another validator, which has no limits
            return part

        return json.loads(text, object_hook=note)

    def _read_own(self, path: str) -> Any:
        """Read and check a schema file of the book. Raise `ConfigError` if it is invalid or too large."""
        self.own_files.append(path)
        try:
            document = self._parse(decode(read_limited(self.snapshot, path)))
            self._values += _count_values(document)
            if self._values > MAX_VALUES:
                raise Unreadable(f"the schema holds more than {MAX_VALUES:,} values", "Make it smaller.")
            _check_schema(document)
        except _TooCostly as error:
            raise ConfigError(path, None, str(error), "Simplify it.") from None
        except Unreadable as error:
            raise ConfigError(path, error.line, error.message, error.hint) from None
        except json.JSONDecodeError as error:
            raise ConfigError(path, error.lineno, f"it is not JSON: {error.msg}", "Fix that line.") from None
        except ValueError:
            raise ConfigError(path, None, "a number in it is too long", "Shorten it.") from None
        except SchemaError as error:
            where = "/".join(map(str, error.absolute_path))
            message = f"it is not a JSON Schema: `{where}` has a value that is not allowed there"
            raise ConfigError(path, None, message, "Schemas follow JSON Schema 2020-12.") from None
        except RecursionError:
            raise ConfigError(path, None, "it is nested too deeply", "Flatten it.") from None
        return document


@cache
def _shipped(name: str) -> str | None:
    file = schemas_dir() / "records" / name
    return file.read_text("utf-8") if re.fullmatch(r"[\w.-]{1,60}", name) and file.is_file() else None


def _target(address: str, reference: str) -> str:
    """Return the file that a `$ref` names, or "" if it is not a valid address."""
    try:
        return urldefrag(urljoin(address, reference)).url
    except ValueError:
        return ""


def _count_values(value: Any) -> int:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + sum(map(_count_values, inner))


def _subschemas(schema: Any) -> Iterator[dict[str, Any]]:
    """Yield a schema and all within it. A property named `default` or `properties` is not a keyword."""
    if isinstance(schema, dict):
        yield schema
        for keyword, value in schema.items():
            if keyword in _MAP_KEYWORDS and isinstance(value, dict):
                yield from _subschemas(list(value.values()))
            elif keyword not in _DATA_KEYWORDS:
                yield from _subschemas(value)
    elif isinstance(schema, list):
        for inner in schema:
            yield from _subschemas(inner)


def _with_branches(schema: Any) -> Iterator[dict[str, Any]]:
    """Yield a schema and its `allOf`, `anyOf` and `oneOf` branches, which all apply to the same value."""
    if isinstance(schema, dict):
        yield schema
        for keyword in ("allOf", "anyOf", "oneOf"):
            for branch in schema.get(keyword, ()):
                yield from _with_branches(branch)


class _TooCostly(Exception):
    """A schema needs too much time or memory. The message says which part."""


@lru_cache(maxsize=256)
def _compile_pattern(pattern: str) -> Any:
    """Compile with `regex`, which has a timeout, unlike `re`. It expands counted repeats, so limit those."""
    counts = (max(1, int(count)) for count in regex.findall(r"\{\s*0*(\d{1,9})", pattern))
    if len(pattern) > MAX_PATTERN or prod(counts) > MAX_REPEATS:
        raise _TooCostly(f"the pattern `{pattern[:40]}` is too long, or repeats too often")
    return regex.compile(pattern)


def _check_schema(document: Any) -> None:
    """Raise `SchemaError` if this is not a valid schema, or `_TooCostly` if a pattern is too large."""
    formats = FormatChecker(())
    formats.checks("regex", regex.error)(
        lambda value: not isinstance(value, str) or bool(_compile_pattern(value))
    )
    Draft202012Validator.check_schema(document, format_checker=formats)


class _BoundedValidator:
    """jsonschema's validator, with limits on each keyword that could run for a very long time."""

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
        """Return all errors. Raise `_TooCostly` if a limit is passed."""
        self._steps = 0
        return list(self._validator.iter_errors(value))

    def _matches(self, pattern: str, text: str) -> bool:
        began = time.process_time()
        try:
            return (
                _compile_pattern(pattern).search(text, timeout=max(self._seconds, _QUICK_MATCH)) is not None
            )
        except regex.error:
            raise _TooCostly(f"the pattern `{pattern[:40]}` is not valid") from None
        except (TimeoutError, MemoryError):
            raise _TooCostly(f"the pattern `{pattern[:40]}` takes too long to match") from None
        finally:
            if (spent := time.process_time() - began) > _QUICK_MATCH:
                self._seconds -= spent

    def _counted(self, keyword: str) -> Any:
        def follow(*args: Any) -> Any:
            self._steps += 1
            if self._steps > MAX_STEPS:
                raise _TooCostly(f"one record takes it through more than {MAX_STEPS:,} `$ref`s")
            return _STANDARD[keyword](*args)

        return follow

    def _pattern(self, validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[ValidationError]:
        if isinstance(value, str) and not self._matches(pattern, value):
            yield ValidationError(f"it does not match {pattern!r}")

    def _pattern_properties(self, validator: Any, patterns: Any, value: Any, schema: Any) -> Iterator[Any]:
        for pattern, subschema in patterns.items() if isinstance(value, dict) else ():
            for key in value:
                if self._matches(pattern, key):
                    yield from validator.descend(value[key], subschema, path=key, schema_path=pattern)

    def _additional_properties(self, validator: Any, subschema: Any, value: Any, schema: Any) -> Any:
        patterns = schema.get("patternProperties", ())
        keys = value if isinstance(value, dict) else ()
        matched = {key: True for key in keys if any(self._matches(pattern, key) for pattern in patterns)}
        named = {"properties": matched | schema.get("properties", {})}
        return _STANDARD["additionalProperties"](validator, subschema, value, named)

    def _unique_items(self, validator: Any, wanted: bool, value: Any, schema: Any) -> Iterator[Any]:
        """Check `uniqueItems` in linear time. The library may compare every pair of items."""
        if wanted and isinstance(value, list) and len(set(map(_hashable, value))) < len(value):
            yield ValidationError("it has an item twice")


def _hashable(value: Any) -> object:
    if isinstance(value, dict):
        return frozenset((key, _hashable(inner)) for key, inner in value.items())
    return tuple(map(_hashable, value)) if isinstance(value, list) else (isinstance(value, bool), value)
