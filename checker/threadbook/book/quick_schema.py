"""A quick yes for a value that plainly meets one of our own schemas. jsonschema judges all the rest.

Importing jsonschema takes longer than the whole check of one edit, and nearly every record is valid.
"""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urljoin

_REMARKS = frozenset(("$schema", "$id", "$defs", "title", "description", "examples", "then", "else"))
_TYPES = {dict: "object", list: "array", str: "string", int: "integer", bool: "boolean", type(None): "null"}


class _Unsure(Exception):
    """A keyword or a value that only jsonschema should judge."""


def plainly_valid(value: Any, schema: Any, documents: Mapping[str, Any]) -> bool:
    """False means "ask jsonschema". `documents` are what `$ref` may name, by address."""
    try:
        return _meets(value, schema, "", {"": schema, **documents})
    except (_Unsure, LookupError, RecursionError):
        return False


def _meets(value: Any, schema: Any, base: str, documents: Mapping[str, Any]) -> bool:
    if isinstance(schema, bool):
        return schema
    if type(value) not in _TYPES:
        raise _Unsure
    return all(
        _holds(value, keyword, schema, base, documents) for keyword in schema if keyword not in _REMARKS
    )


def _holds(value: Any, keyword: str, schema: Any, base: str, documents: Mapping[str, Any]) -> bool:
    def meets(part: Any, subschema: Any) -> bool:
        return _meets(part, subschema, base, documents)

    demand, kind = schema[keyword], _TYPES[type(value)]
    match keyword:
        case "properties":
            return kind != "object" or all(meets(value[key], demand[key]) for key in demand if key in value)
        case "required":
            return kind != "object" or all(key in value for key in demand)
        case "type":
            allowed = [demand] if isinstance(demand, str) else demand
            return kind in allowed or (kind == "integer" and "number" in allowed)
        case "minLength":
            return kind != "string" or len(value) >= demand
        case "minimum":
            return kind != "integer" or value >= demand
        case "pattern":
            return kind != "string" or re.search(demand, value) is not None
        case "enum" if kind not in ("object", "array") and all(type(it) in (str, int) for it in demand):
            return kind != "boolean" and value in demand
        case "items" if "prefixItems" not in schema:
            return kind != "array" or all(meets(item, demand) for item in value)
        case "additionalProperties" if "patternProperties" not in schema:
            named = schema.get("properties", ())
            return kind != "object" or all(meets(value[key], demand) for key in value if key not in named)
        case "allOf":
            return all(meets(value, branch) for branch in demand)
        case "anyOf":
            return any(meets(value, branch) for branch in demand)
        case "if":
            return meets(value, schema.get("then" if meets(value, demand) else "else", True))
        case "$ref":
            name, _, pointer = demand.partition("#")
            address = base if not name else name if name in documents else urljoin(base, name)
            target = documents[address]
            for step in pointer.split("/")[1:]:
                target = target[step]
            return _meets(value, target, address, documents)
    raise _Unsure
