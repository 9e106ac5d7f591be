"""Which changes to the config are reported as more lenient, and in which words."""

import pytest

from rule_helpers import CONFIG, check_repo, memory_context
from threadbook.checks.rules.policy import loosenings

OWNER = "owners: {scribe: [people/*.md%s]}"
POLICY = "policies: {a: {pattern: x, %s: y}}"
CLUE = "kinds: {clue: {glob: clues/*.md, %s}}"

# By title: the old config, the new one, and every message.
CHANGES = {
    "a wait is put back": ("rules: {thread-stale: {sessions: 20}}", ""),
    "the same wait": ("", "rules: {thread-stale: error}"),
    "the trunk goes": ("history: {trunk: main}", ""),
    "the start goes": (f"history: {{since: {'a' * 40}}}", ""),
    "authority": ("authority: human", "", "agents may now write to the book with no person's approval"),
    "a policy that denies": ("", POLICY % "deny"),
    "a policy that rewrites": ("", POLICY % "rewrite", "the new policy a rewrites what tools do"),
    "one more glob": (OWNER % "", OWNER % ", raw/", "the agent scribe may now write raw/"),
    "a domain file is no longer used": ("extends: ./own.yml", ""),
    "a freer kind takes a file": (
        "",
        "kinds: {note: {glob: raw/*.md}}",
        "the kind note takes raw/count.md, and is mutable, no longer append-only",
    ),
    "a freer kind with a narrower glob is one loss": (
        "kinds: {raw: {glob: [raw/**, raw/old/**]}}",
        "kinds: {raw: {category: mutable}}",
        "the kind raw is mutable, no longer append-only",
    ),
    "a kind goes": ("", "kinds: {person: null}", "the kind person is removed"),
    "a kind that had gone": ("kinds: {entry: null}", "kinds: {entry: null}\ntokenizer: estimate"),
    "a glob with a choice goes": (
        "kinds: {raw: {glob: [raw/**, 'logs/[0-9]*.txt']}}",
        "",
        "the kind raw no longer covers new files in logs/[0-9]*.txt",
    ),
    "another schema": (
        "",
        "kinds: {person: {schema: text.json}}",
        "the kind person no longer has the schema person.json",
    ),
    "no schema": ("", "kinds: {state: {schema: null}}", "the kind state no longer has the schema text.json"),
    "fewer sections": (
        CLUE % "sections: {required: [Place, Time]}",
        CLUE % "sections: {required: [TIME]}",
        "the kind clue no longer needs Place",
    ),
    "no longer like": (
        CLUE % "like: draft",
        CLUE % "category: mutable",
        "the kind clue is no longer like draft",
    ),
}


def loosened(old, new):
    return [message for _, _, message in loosenings(memory_context(old).book, memory_context(new).book)]


@pytest.mark.parametrize("title", CHANGES)
def test_what_a_change_of_config_loosens(title):
    old, new, *messages = CHANGES[title]
    assert loosened({CONFIG: old, "own.yml": ""}, {CONFIG: new, "own.yml": ""}) == messages


@pytest.mark.parametrize(
    ("keys", "named"), [("", "a finding"), (", rule: size-bytes, path: state.md", "size-bytes in state.md")]
)
def test_a_waiver_need_not_name_its_rule_and_file(keys, named):
    waivers = {".threadbook/waivers.yml": f"- {{id: abc, reason: It is old.{keys}}}\n"}
    assert loosened({}, waivers) == [f"a waiver is added for {named} (abc): It is old."]


def test_a_branch_did_not_loosen_what_the_base_has_tightened_since(book):
    book.commit_files({CONFIG: "context: {budget: 500}\n"})
    book.git("switch", "-c", "side", "start")
    assert check_repo(book, "policy-loosened", base="main") == []
