"""The JSON Schemas of a kind, from the shipped ones and the book's own. No `$ref` is ever fetched."""

import json
import posixpath
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote, urldefrag, urljoin

from threadbook.book.config_files import MAX_BYTES, ConfigError
from threadbook.book.kinds import Kind
from threadbook.book.quick_schema import plainly_valid
from threadbook.book.records import Vocabulary
from threadbook.book.snapshot import Snapshot, follow
from threadbook.data import schemas_dir
from threadbook.errors import Unreadable
from threadbook.text import decode

if TYPE_CHECKING:
    from jsonschema import ValidationError

_SHIPPED = "file:///shipped/"
_OWN = "file:///repository/"
_DATA_KEYWORDS = ("const", "default", "enum", "examples")


class KindSchema:
    """What one kind asks of its records: its schema file, and the sections that its settings list."""

    def __init__(self, snapshot: Snapshot, kind: Kind) -> None:
        self.snapshot = snapshot
        self.kind = kind
        self.documents: dict[str, Any] = {}
        self.own_files: list[str] = []
        demands = [self._listed("required")]
        if kind.schema:
            address = _OWN + quote(kind.schema[1:]) if kind.schema[0] == "/" else _SHIPPED + kind.schema
            self._load(address)
            demands.append({"$ref": address})
        self.demands = {"allOf": demands}
        self.advice = self._listed("expected")
        self.asks_nothing = not (any(demands) or self.advice)
        self.labels: dict[str, dict[str, dict[str, Any]]] = {"sections": {}, "fields": {}}
        for document in (self.demands, self.advice, *self.documents.values()):
            for part in _subschemas(document):
                self._note_names(part)
        self.vocabulary = Vocabulary(frozenset(self.labels["sections"]), frozenset(self.labels["fields"]))
        self._validators: dict[bool, Any] = {}

    def errors(self, record: dict[str, Any], *, advice: bool = False) -> list["ValidationError"]:
        if advice and not self.advice:
            return []

        if not self.own_files and plainly_valid(
            record, self.advice if advice else self.demands, self.documents
        ):
            return []

        from jsonschema import Draft202012Validator
        from referencing import Registry
        from referencing.exceptions import Unresolvable
        from referencing.jsonschema import DRAFT202012

        if advice not in self._validators:
            resources = [(uri, DRAFT202012.create_resource(it)) for uri, it in self.documents.items()]
            registry: Registry[Any] = Registry().with_resources(resources)
            schema = self.advice if advice else self.demands
            self._validators[advice] = Draft202012Validator(schema, registry=registry)
        try:
            return list(self._validators[advice].iter_errors(record))
        except (Unresolvable, RecursionError):
            path = (self.kind.schema or "").lstrip("/")
            raise ConfigError(
                path, None, "a `$ref` leads nowhere, or round in a circle", "Mend it."
            ) from None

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
        own = address.startswith(_OWN) and self.snapshot.stat(path) is not None
        document = self._own(path) if own else json.loads(_shipped(posixpath.basename(address)) or "{}")
        self.documents[address] = document
        if isinstance(document, dict):
            document.pop("$id", None)  # references are relative to the file, wherever it says it is from
        for part in _subschemas(document):
            if isinstance(reference := part.get("$ref"), str):
                target = urldefrag(urljoin(address, reference)).url
                here = target.startswith(_OWN) and self.snapshot.stat(unquote(target.removeprefix(_OWN)))
                if not here and not (target.startswith("file:") and _shipped(posixpath.basename(target))):
                    hint = "Nothing is fetched: name a file in this repository, or a shipped schema."
                    raise ConfigError(path, None, f"`$ref` names {reference}, which is not there", hint)
                self._load(target)

    def _own(self, path: str) -> Any:
        from jsonschema import Draft202012Validator, SchemaError

        self.own_files.append(path)
        try:
            source = follow(self.snapshot, path)
            if self.snapshot.size(source) > MAX_BYTES:
                raise Unreadable(f"it is larger than {MAX_BYTES:,} bytes", "Make it smaller.")
            document = json.loads(decode(self.snapshot.read(source)))
            Draft202012Validator.check_schema(document)
        except Unreadable as error:
            raise ConfigError(path, error.line, error.message, error.hint) from None
        except json.JSONDecodeError as error:
            raise ConfigError(path, error.lineno, f"it is not JSON: {error.msg}", "Mend that line.") from None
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
    return file.read_text("utf-8") if file.is_file() else None


def _subschemas(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = [inner for key, inner in value.items() if key not in _DATA_KEYWORDS]
    if isinstance(value, list):
        for inner in value:
            yield from _subschemas(inner)


def _in_place(schema: Any) -> Iterator[dict[str, Any]]:
    """A schema and its branches, which all judge the same value."""
    if isinstance(schema, dict):
        yield schema
        for keyword in ("allOf", "anyOf", "oneOf"):
            for branch in schema.get(keyword, ()):
                yield from _in_place(branch)
