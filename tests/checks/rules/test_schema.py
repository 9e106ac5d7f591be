"""The message, line and id of each schema-invalid finding."""

import json

import pytest

from fake_secrets import fake
from rule_helpers import CONFIG, check_files, messages_of

ADA, FROST = "people/ada.md", "threads/frost.md"
THREAD = "# Frost\n\nStatus: active\nOwner: Mira\nAsk: Mira\n\n"
THREAD += "## Plan\n\n- Wrap\n- Wait\n\n## NOTES:\n\nCold.\nDry.\n"
FACTS = "## Knows\n## Doesn't Know\n"


def flaws(properties, text=THREAD, **others):
    schema = json.dumps({"properties": properties, **others})
    own = {CONFIG: "kinds: {thread: {schema: ./own.json}}\n", "own.json": schema}
    return check_files("schema-invalid", own | {FROST: text})


def fields(**properties):
    return {"fields": {"properties": properties}}


def plan(**properties):
    return {"sections": {"properties": {"notes": {}, "plan": {"properties": properties}}}}


# By title: the schema's properties, and each line with its message.
FLAWS = {
    "title": ({"title": {"maxLength": 2}}, (1, "the title must be at most 2 characters long")),
    "text": ({"text": {"maxLength": 2}}, (None, "the text of this thread must be at most 2 characters long")),
    "section": (
        {"sections": {"properties": {"notes": {"not": {}}}}},
        (12, 'the section "Notes" is not allowed here'),
    ),
    "list": (plan(items={"maxItems": 1}), (7, 'the section "Plan" must list at most 1')),
    "item": (plan(items={"items": {"const": "Wrap"}}), (10, 'an item in the section "Plan" must be `Wrap`')),
    "extra field": (
        {
            "fields": {
                "properties": {"status": {}},
                "patternProperties": {"^a": {}},
                "additionalProperties": False,
            }
        },
        (4, 'the field "Owner" is not allowed in this thread'),
    ),
    "extra part of a section": (
        {"sections": {"properties": {"plan": {"additionalProperties": False}}}},
        (7, 'the section "Plan" has none of the forms that are allowed'),
    ),
    "forbidden field": (fields(status=False), (3, 'the field "Status" is not allowed in this thread')),
    "forbidden field with a twin": (
        fields(owner=False),
        (4, 'the field "Owner" or the field "Ask" is not allowed in this thread'),
    ),
    "one of two is needed": (
        {"fields": {"anyOf": [{"required": ["due"]}, {"required": ["done"]}]}},
        (1, 'this thread has no "Due" and no "Done", and needs one'),
    ),
    "one of two unlike forms": (
        {"sections": {"properties": {"plan": {"anyOf": [{"required": ["due"]}, {"maxProperties": 1}]}}}},
        (7, 'the section "Plan" has none of the forms that are allowed'),
    ),
    "forbidden title": ({"title": False}, (None, "this thread is not allowed here")),
}


@pytest.mark.parametrize("title", FLAWS)
def test_a_flaw_is_named_as_the_writer_sees_it(title):
    properties, *expected = FLAWS[title]
    assert [(finding.line, finding.message) for finding in flaws(properties)] == expected


def test_a_flaw_deep_in_a_field_is_reported_at_the_field():
    found = flaws(
        fields(due={"properties": {"days": {"items": {"minimum": 1}}}}), "---\ndue: {days: [0]}\n---\n"
    )
    assert [(finding.line, finding.message) for finding in found] == [
        (2, 'the field "Due" must be at least 1')
    ]


def test_a_missing_field_is_shown_with_a_value_that_it_may_have():
    [finding] = flaws({"fields": {"required": ["risk"], "properties": {"risk": {"enum": ["low", "high"]}}}})
    assert "`Risk: low`" in finding.hint


def test_a_bad_name_is_not_reported_at_the_field_that_has_it_as_its_value():
    found = flaws({"fields": {"propertyNames": {"enum": ["status"]}}}, "Status: open\nOpen: yes\n")
    assert messages_of(found) == ["the fields of this thread must be `status`, not `open`"]


@pytest.mark.parametrize(
    ("items", "hint"),
    [({"maxItems": 1, "description": "One step."}, "One step."), ({"maxItems": 1}, "What comes next.")],
)
def test_the_nearest_description_is_the_hint(items, hint):
    section = {"description": "What comes next.", "properties": {"items": items}}
    assert [finding.hint for finding in flaws({"sections": {"properties": {"plan": section}}})] == [hint]


@pytest.mark.parametrize(
    "properties", [{"text": {"maxLength": 2}}, plan(text={"maxLength": 2}), plan(items={"maxItems": 1})]
)
def test_an_id_outlasts_the_growth_of_the_text(properties):
    [before], [after] = flaws(properties), flaws(properties, THREAD.replace("- Wait\n", "- Wait\n- Pray\n"))
    assert before.id == after.id


@pytest.mark.parametrize(
    ("group", "text"),
    [
        ("sections", "# Frost\n## Use {}\n"),
        ("fields", "# Frost\n## Use {}\nNow.\n"),
        ("fields", "---\nUse {}: now\n---\n"),
    ],
)
def test_a_key_in_a_name_is_not_shown_in_another_spelling(group, text):
    [finding] = flaws({group: {"additionalProperties": False}}, text.format(fake("aws")))
    assert '"Use [aws-key]" is not allowed' in finding.message


@pytest.mark.parametrize(
    ("path", "text", "messages"),
    [
        (ADA, f"# Ada\n{FACTS}## Dosent Know\n- It froze\n", ['the facts under "Dosent Know" are not read']),
        (ADA, f"# Ada\n{FACTS}## Dosent Know\n", []),
        (
            ADA,
            "# Ada\n## Knows\n## Dosent Know\n- It froze\n",
            ['this person has no "Doesn\'t Know" section'],
        ),
        ("places/gate.md", f"# Gate\n{FACTS}## Dosent Know\n- It froze\n", []),
        (ADA, "# Ada\n<<<<<<< HEAD\n", []),
        ("session-log.md", "", []),
    ],
    ids=["misspelt", "misspelt and empty", "misspelt in its place", "no person", "conflict", "empty log"],
)
def test_one_cause_gives_at_most_one_finding(path, text, messages):
    assert messages_of(check_files("schema-invalid", {path: text})) == messages


@pytest.mark.parametrize(
    ("line", "is_meant"),
    [("Statsu: open", True), ("- Statsu: open", False), ("Statsu: " + "open " * 30, False)],
)
def test_only_a_short_line_outside_lists_is_taken_for_a_misspelt_field(line, is_meant):
    [finding] = check_files("schema-invalid", {FROST: f"# Frost\n\n{line}\n"})
    assert finding.line == (3 if is_meant else 1)
