"""The quick test of a schema never says yes where jsonschema says no."""

import json
import random

import pytest
from jsonschema import Draft202012Validator
from referencing import Registry
from referencing.jsonschema import DRAFT202012

from kit import PROJECT
from threadbook.book.quick_schema import plainly_valid
from warmth import seeds

FILES = [PROJECT / "schemas/config.json", *sorted((PROJECT / "schemas/records").glob("*.json"))]
DOCUMENTS = {file.as_uri(): json.loads(file.read_text("utf-8")) for file in FILES}
ODD = [
    None,
    True,
    False,
    0,
    1,
    -1,
    2,
    1.0,
    0.5,
    10**20,
    "",
    " ",
    "x",
    "1",
    "off\n",
    [],
    [""],
    [1],
    {},
    {"x": 1},
]
WORDS = [
    "accepted",
    "Done.",
    "completed",
    "supported",
    "refuted",
    "a" * 40,
    "main",
    "*.md",
    "2026-03-01",
    "\n",
]


def drawn(rng, schema, address, depth=0):
    """A value that mostly has the shape that the schema describes."""
    if not isinstance(schema, dict) or depth > 8 or rng.random() < 0.04:
        return rng.choice(ODD)
    parts = [(it, address) for it in (*schema.get("allOf", ()), schema.get("if"), schema.get("then")) if it]
    if branches := schema.get("anyOf") or schema.get("oneOf"):
        parts.append((rng.choice(branches), address))
    if "$ref" in schema:
        name, _, pointer = schema["$ref"].partition("#")
        other = f"{address.rpartition('/')[0]}/{name}" if name else address
        target = DOCUMENTS[other]
        for step in pointer.split("/")[1:]:
            target = target[step]
        parts.append((target, other))
    values = [drawn(rng, part, where, depth + 1) for part, where in parts]
    kind = rng.choice(schema["type"]) if isinstance(schema.get("type"), list) else schema.get("type")
    if named := schema.get("enum") or ([schema["const"]] if "const" in schema else None):
        return rng.choice(named)
    if kind == "object" or "properties" in schema or "required" in schema:
        known = schema.get("properties", {})
        keys = [it for it in schema.get("required", ()) if rng.random() < 0.95]
        keys += rng.sample(list(known), min(len(known), rng.randint(0, 3)))
        value = {key: drawn(rng, known.get(key, {}), address, depth + 1) for key in keys}
        if "additionalProperties" in schema and rng.random() < (
            0.8 if schema["additionalProperties"] else 0.1
        ):
            value[rng.choice(["note", "", "Bad name"])] = drawn(rng, schema["additionalProperties"], address)
        values.append(value)
    elif kind == "array":
        values.append([drawn(rng, schema.get("items", {}), address) for _ in range(rng.randint(0, 2))])
    elif kind in ("integer", "null", "boolean"):
        values.append({"integer": rng.randint(-1, 3), "null": None, "boolean": True}[kind])
    value = rng.choice(["", *WORDS, *schema.get("examples", ())])
    for other in values:
        value = joined(value, other)
    return value


def joined(one, other):
    if isinstance(one, dict) and isinstance(other, dict):
        return one | {key: joined(one.get(key), value) for key, value in other.items()}
    return one if isinstance(one, dict) else other


@pytest.mark.parametrize("address", DOCUMENTS, ids=[file.name for file in FILES])
def test_a_quick_yes_is_a_true_yes(address):
    registry = Registry().with_resources((it, DRAFT202012.create_resource(DOCUMENTS[it])) for it in DOCUMENTS)
    is_config = address.endswith("config.json")
    schema, documents = (DOCUMENTS[address], {}) if is_config else ({"$ref": address}, DOCUMENTS)
    validator, verdicts = Draft202012Validator(schema, registry=registry), set()
    for seed in seeds(1500 if is_config else 100):
        value = drawn(random.Random(seed), DOCUMENTS[address], address)
        quick = plainly_valid(value, schema, documents)
        assert not quick or validator.is_valid(value), value
        verdicts.add(quick)
    assert verdicts == {True, False}


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"if": {"type": "integer"}, "then": False}, 1.0),
        ({"if": {"enum": [1]}, "then": False}, 1),
        ({"enum": [1]}, True),
        ({"type": "integer"}, True),
        ({"maxLength": 1}, "ab"),
        ({"if": {"items": False, "prefixItems": [True]}, "then": False}, [1]),
        ({"if": {"additionalProperties": False, "patternProperties": {"a": True}}, "then": False}, {"a": 1}),
    ],
)
def test_a_keyword_that_no_shipped_schema_uses_yet_gets_no_false_yes(schema, value):
    assert not Draft202012Validator(schema).is_valid(value)
    assert not plainly_valid(value, schema, {})
