"""The exact limits of the size-* rules, which file they report, and what they need not read."""

import pytest

from repo import BOOK
from rule_helpers import CHUNK, CONFIG, Symlink, check_files, memory_context, messages_of, severities_of
from threadbook.book.imports import BLOCK_BEGIN, BLOCK_END
from threadbook.checks.engine import findings_of

AGENTS, CLAUDE, STATE = "AGENTS.md", "CLAUDE.md", "state.md"


def block(text):
    return f"{BLOCK_BEGIN}\n{text}\n{BLOCK_END}"


def padded(text, size):
    return text + "x" * (size - len(text))


def limit(kind, **limits):
    return {CONFIG: f"kinds: {{{kind}: {{limits: {limits}}}}}\n"}


ADOPTED = {AGENTS: padded(block("Load state.md.") + "\n", 1000)}  # within its own limit
AT_LIMIT = 1024 - len(block(""))

# By title: the files, and the findings of size-bytes.
BYTES = {
    "two import each other": (
        {AGENTS: padded("@CLAUDE.md\n", 600), CLAUDE: padded("@AGENTS.md\n", 600)},
        "error AGENTS.md",
        "error CLAUDE.md",
    ),
    "a link to a file with no limit": (
        {CLAUDE: Symlink("raw/a.md"), "raw/a.md": "x" * 1024},
        "error CLAUDE.md",
    ),
    "too large without its import too": (
        {AGENTS: "x" * 1024, CLAUDE: padded("@AGENTS.md\n", 1024)},
        "error AGENTS.md",
        "error CLAUDE.md",
    ),
    "a block at the limit": ({AGENTS: block("x" * AT_LIMIT)}, "error AGENTS.md"),
    "a block under the limit": ({AGENTS: block("x" * (AT_LIMIT - 1)) + "\n"}, "warning AGENTS.md"),
    "a block imports an adopted bootstrap": (ADOPTED | {CLAUDE: block("@AGENTS.md")}, "warning CLAUDE.md"),
    "an adopted bootstrap is imported": (ADOPTED | {CLAUDE: padded("@AGENTS.md\n", 99)}, "warning CLAUDE.md"),
    "the state has a block": ({STATE: padded(block("") + "\n", 2048)}, "error state.md"),
    "the state imports a block": (ADOPTED | {STATE: padded("@AGENTS.md\n", 2000)}, "error state.md"),
    "text is no attachment": (limit("entry", bytes=99) | {"entries/a.txt": "x" * 99}, "error entries/a.txt"),
    "many chunks": (limit("raw", bytes=3 * CHUNK) | {"raw/a": "x" * 3 * CHUNK}, "error raw/a"),
}


@pytest.mark.parametrize("title", BYTES)
def test_which_file_is_too_large(title):
    files, *expected = BYTES[title]
    assert severities_of(check_files("size-bytes", files)) == expected


def test_the_largest_section_is_measured_from_its_heading_to_the_next():
    [finding] = check_files(
        "size-bytes", {STATE: padded("## Active Threads\n", 3000) + "\n## Notes\nNone.\n"}
    )
    assert (finding.line, finding.hint.partition(".")[0]) == (
        1,
        'The largest part is the section "Active Threads", with 3,000 bytes',
    )


class Words:
    """Stands in for a tokenizer with its vocabulary."""

    exact = True

    def __init__(self):
        self.asked = 0

    def count(self, text):
        self.asked += 1
        return len(text.split())


def counted(files):
    context = memory_context(files)
    context.tokenizer = Words()
    return findings_of(context, ["size-tokens"]), context


@pytest.mark.parametrize(
    ("kind", "path", "most", "called"),
    [("place", "places/a.md", 99, "place"), ("raw", "raw/a.md", 99, "file"), ("raw", "raw/a", CHUNK, "file")],
)
def test_a_file_may_have_as_many_tokens_as_its_limit(kind, path, most, called):
    assert counted(limit(kind, tokens=most) | {path: "a " * most})[0] == []
    found, _ = counted(limit(kind, tokens=most) | {path: "a " * (most + 1)})
    assert messages_of(found) == [f"this {called} has {most + 1:,} tokens, and may have {most:,}"]


def test_the_bootstrap_that_counts_towards_the_budget_is_the_largest():
    found, _ = counted({CONFIG: "context: {budget: 100}\n", CLAUDE: "a " * 100})
    assert severities_of(found) == ["warning CLAUDE.md"]


START_UP = sum(len(BOOK[path]) for path in (AGENTS, STATE, "rules.md", "identity.md"))


@pytest.mark.parametrize(
    "files",
    [
        limit("place", tokens=100) | {"places/a.md": "a " * 50},
        limit("raw", tokens=100) | {"raw/a": "a " * 50},
        limit("raw", tokens=100) | {"raw/a.png": b"\0" + b"a " * 500},
        {CONFIG: f"context: {{budget: {START_UP}}}\n"},
    ],
    ids=["short record", "short source", "picture", "start-up set"],
)
def test_no_tokenizer_is_needed_for_what_has_no_more_bytes_than_it_may_have_tokens(files):
    found, context = counted(files)
    assert (found, context.tokenizer.asked) == ([], 0)


def test_a_file_with_no_limit_or_far_under_it_is_not_read():
    context = memory_context(limit("raw", bytes=1000, tokens=1000))
    assert findings_of(context, ["size-bytes", "size-tokens"]) == []
    assert set(context.book.snapshot.reads) == {CONFIG, AGENTS, STATE, "rules.md", "identity.md"}


@pytest.mark.parametrize("config", [limit("state", tokens=100), {CONFIG: "context: {budget: 100}\n"}])
def test_a_file_that_cannot_be_parsed_has_no_tokens_to_count(config):
    assert counted(config | {STATE: "---\nday: [\n---\n" + "a " * 200})[0] == []
