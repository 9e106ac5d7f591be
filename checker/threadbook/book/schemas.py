"""The JSON Schemas of a kind, from the shipped ones and the book's own. No `$ref` is ever fetched."""

import json
import posixpath
import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote, urldefrag, urljoin

from threadbook.base.errors import Unreadable
from threadbook.base.package_data import schemas_dir
from threadbook.base.text import decode
from threadbook.book.config_files import MAX_BYTES, ConfigError
from threadbook.book.kinds import Kind
from threadbook.book.quick_schema import plainly_valid
from threadbook.book.records import Vocabulary
from threadbook.book.snapshot import Snapshot, follow

if TYPE_CHECKING:
    from jsonschema import ValidationError

    from threadbook.book.bounded_schema import Bounded

MAX_FILES = 64  # that one kind's schema reaches
MAX_VALUES = 20_000  # in those of the book, together

_SHIPPED = "file:///shipped/"
_OWN = "file:///repository/"
_DATA_KEYWORDS = ("const", "default", "enum", "examples")
_MAP_KEYWORDS = ("$defs", "definitions", "dependentSchemas", "patternProperties", "properties")


class KindSchema:
    """What one kind asks of its records: its schema file, and the sections that its settings list."""

    def __init__(self, snapshot: Snapshot, kind: Kind) -> None:
        self.snapshot = snapshot
        self.kind = kind
        self.documents: dict[str, Any] = {}
        self.own_files: list[str] = []
        self._values = 0
        self._keywords: set[str] = set()
        demands = [self._listed("required")]
        if kind.schema:
            address = _OWN + quote(kind.schema[1:]) if kind.schema[0] == "/" else _SHIPPED + kind.schema
            self._load(address)
            demands.append({"$ref": address})
        self.demands = {"allOf": demands}
        self.advice = self._listed("expected")
        self.asks_nothing = not (any(demands) or self.advice)
        self.labels: dict[str, dict[str, dict[str, Any]]] = {"sections": {}, "fields": {}}
        parts = [
            it for top in (self.demands, self.advice, *self.documents.values()) for it in _subschemas(top)
        ]
        try:
            for part in parts:
                self._note_names(part)
        except (AttributeError, TypeError):
            raise self._fault("a `required` or `properties` in it has the wrong form", "Mend it.") from None
        if self._keywords >= {"patternProperties", "unevaluatedProperties"}:
            message = "`patternProperties` and `unevaluatedProperties` cannot both be used"
            raise self._fault(message, "Use `additionalProperties`.")  # the library would match with no limit
        self.vocabulary = Vocabulary(frozenset(self.labels["sections"]), frozenset(self.labels["fields"]))
        self._validators: dict[bool, Bounded] = {}

    def errors(self, record: dict[str, Any], *, advice: bool = False) -> list["ValidationError"]:
        if advice and not self.advice:
            return []

        if not self.own_files and plainly_valid(
            record, self.advice if advice else self.demands, self.documents
        ):
            return []

        from referencing import Registry
        from referencing.exceptions import Unresolvable
        from referencing.jsonschema import DRAFT202012

        from threadbook.book.bounded_schema import Bounded, TooCostly

        if advice not in self._validators:
            resources = [(uri, DRAFT202012.create_resource(it)) for uri, it in self.documents.items()]
            registry: Registry[Any] = Registry().with_resources(resources)
            schema = self.advice if advice else self.demands
            self._validators[advice] = Bounded(schema, registry)
        try:
            return self._validators[advice].errors(record)
        except (Unresolvable, RecursionError):
            raise self._fault("a `$ref` leads nowhere, or round in a circle", "Mend it.") from None
        except TooCostly as error:
            raise self._fault(str(error), "Simplify it.") from None
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            # Only what stands in a schema's place has been checked, and a `$ref` can point anywhere.
            raise self._fault("a `$ref` leads to something that is no schema", "Mend it.") from None

    def _fault(self, message: str, hint: str) -> ConfigError:
        return ConfigError((self.kind.schema or "").lstrip("/"), None, message, hint)

    def _listed(self, demand: Any) -> dict[str, Any]:
        titles = {self.kind.key(name): {"title": name} for name in self.kind.sections(demand)}
        return (
            {"properties": {"sections": {"required": list(titles), "properties": titles}}} if titles else {}
        )

    def _note_names(self, part: dict[str, Any]) -> None:
        """Collect the names of sections and fields, and respell `Root Cause` as the key `root_cause`."""
        for group, labels in self.labels.items():
            holder = part.get("properties")
            for schema in _in_place(holder.get(group) if isinstance(holder, dict) else None):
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
        if address in self.documents:
            return
        path = unquote(address.removeprefix(_OWN))
        if len(self.documents) >= MAX_FILES:
            raise self._fault(f"its `$ref`s lead to more than {MAX_FILES} files", "Join some.")
        own = address.startswith(_OWN) and self.snapshot.stat(path) is not None
        document = self._own(path) if own else self._parsed(_shipped(posixpath.basename(address)) or "{}")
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

    def _parsed(self, text: str) -> Any:
        def note(part: dict[str, Any]) -> dict[str, Any]:
            self._keywords.update(part)
            if isinstance(part.get("$schema"), str):
                del part["$schema"]  # it would choose another validator, which has no limits
            return part

        return json.loads(text, object_hook=note)

    def _own(self, path: str) -> Any:
        from jsonschema import SchemaError

        from threadbook.book.bounded_schema import TooCostly, check_schema

        self.own_files.append(path)
        try:
            source = follow(self.snapshot, path)
            if self.snapshot.size(source) > MAX_BYTES:
                raise Unreadable(f"it is larger than {MAX_BYTES:,} bytes", "Make it smaller.")
            document = self._parsed(decode(self.snapshot.read(source)))
            self._values += _count(document)
            if self._values > MAX_VALUES:
                raise Unreadable(f"the schema holds more than {MAX_VALUES:,} values", "Make it smaller.")
            check_schema(document)
        except TooCostly as error:
            raise ConfigError(path, None, str(error), "Simplify it.") from None
        except Unreadable as error:
            raise ConfigError(path, error.line, error.message, error.hint) from None
        except json.JSONDecodeError as error:
            raise ConfigError(path, error.lineno, f"it is not JSON: {error.msg}", "Mend that line.") from None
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
    """The file that a `$ref` names, or nothing if it is no address at all."""
    try:
        return urldefrag(urljoin(address, reference)).url
    except ValueError:
        return ""


def _count(value: Any) -> int:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + sum(map(_count, inner))


def _subschemas(schema: Any) -> Iterator[dict[str, Any]]:
    """It and all within it. A property may be called `default` or `properties`, and is no keyword then."""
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


def _in_place(schema: Any) -> Iterator[dict[str, Any]]:
    """A schema and its branches, which all judge the same value."""
    if isinstance(schema, dict):
        yield schema
        for keyword in ("allOf", "anyOf", "oneOf"):
            for branch in schema.get(keyword, ()):
                yield from _in_place(branch)
