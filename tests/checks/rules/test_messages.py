"""What findings say and quote. The specification leaves that open, so no conformance case tests it."""

import re

import pytest

from fake_secrets import fake
from repo import BOOK, WHY
from runner import run_uncached
from threadbook.base.wording import count

ENTRY, LOG = "entries/count.md", "session-log.md"
COUNT = BOOK[ENTRY]
CONFLICT = "<<<<<<< HEAD\n"
FACT = "The well is dry " * 4 + "until next April"  # the longest that is quoted whole
REDACTED = {ENTRY: COUNT.replace("212", "[REDACTED:number]")}


def own_schema(text):
    return {"threadbook.yml": "kinds: {thread: {schema: ./own.json}}\n", "own.json": text}


# By title: the commits, the pending change (None deletes a file), and what the report must hold.
REPORTS = {
    "edit": ([], {ENTRY: COUNT.replace("212", "213")}, "1 committed line was changed", "are 212", "are 213"),
    "cut": ([], {ENTRY: "# Tree count\n"}, "2 committed lines were cut", "git restore -SW"),
    "insertion": ([], {ENTRY: "Draft\n" + COUNT}, "text was put in before the end"),
    "blank line": ([], {ENTRY: COUNT.replace("\n\n", "\n")}, "blank lines in committed text"),
    "log cut": ([], {LOG: BOOK[LOG].partition("Counted")[0]}, f"{LOG}:4", "Counted the trees."),
    "attachment": ([{"raw/a.png": b"\0a"}], {"raw/a.png": b"\0b"}, "this attachment was replaced"),
    "old edit": ([{ENTRY: "# Count\n"}], {}, "keeps the edit as new text. If the loss is meant"),
    "edit and rename": ([{ENTRY: "# A\n"}], {ENTRY: None, "entries/a.md": "# A\n"}, "is now entries/a.md"),
    "edit, rename and copy": (
        [{ENTRY: "# A\n"}],
        {ENTRY: None, "entries/a.md": "# A\nMore.\n", "entries/z.md": "# A\n"},
        "is now entries/z.md",
    ),
    "deletion": ([], {ENTRY: None}, "file was deleted\n", "brings the text back."),
    "move": ([], {ENTRY: None, "drafts/a.md": COUNT}, "moved to drafts/a.md"),
    "deletion undone": ([{ENTRY: None}], {ENTRY: COUNT}, "was removed, and its text is back"),
    "edit undone": ([{ENTRY: "# A\n"}], {ENTRY: COUNT}, "was rewritten, and its text is back"),
    "redaction": ([], REDACTED, f"{ENTRY}:3", "[REDACTED:number]", f"--trailer 'Redacts: {ENTRY}'"),
    "no trailer": ([REDACTED], {}, "has no `Redacts:` trailer for this file\n", "Name it now"),
    "conflict": ([], {"identity.md": CONFLICT}, "Keep the lines that are right"),
    "entry conflict": ([], {ENTRY: COUNT + CONFLICT}, "Keep both sides"),
    "many files": (
        [],
        {f"raw/{name}": "" for name in "abcde"},
        "5 files of the book are",
        "raw/c and 2 more",
    ),
    "mail": ([], {"identity.md": "ada@orchard.co.uk\n"}, "keep it in people/"),
    "mail, no people": (
        [{"threadbook.yml": "kinds: {person: null}\n"}],
        {"identity.md": "ada@orchard.co.uk\n"},
        "`. If it may be here",
    ),
    "long line": ([], {"raw/a": "word " * 90 + fake("npm") + " word" * 90}, "| ...", "[npm-token]", "...\n"),
    "field": (
        [],
        {"threads/frost.md": "# Frost\n\nCold.\n"},
        'has no "Status"\n',
        "under the title: `Status: ",
    ),
    "section": ([], {"people/ada.md": "# Ada\n## Knows\n"}, "Add the heading `## Doesn't Know`", "ada.md:1"),
    "typo": (
        [],
        {"people/ada.md": "# Ada\n## Knwos\n## Doesn't Know\n"},
        "write it as `## Knows`",
        "ada.md:2",
    ),
    "untitled key": ([own_schema('{"properties": {"fields": {"required": ["due_by"]}}}')], {}, '"Due by"'),
    "extra field": (
        [own_schema('{"properties": {"fields": {"additionalProperties": false}}}')],
        {},
        'the field "Status" is not allowed',
        "frost.md:3",
    ),
    "size": (
        [],
        {"state.md": BOOK["state.md"] + "\n## Notes\n" + "x" * 3000},
        "bytes, and",
        'section "Notes"',
    ),
    "import": ([], {"AGENTS.md": "@raw/a.md\n", "raw/a.md": "x" * 2000}, "with its imports", "`@raw/a.md`"),
    "link": ([], {"identity.md": "[a](threads/frots.md) [[Frots]]\n"}, "`threads/frost.md`?", "`[[frost]]`?"),
    "spelling": ([], {"identity.md": "[a](places/gate.md)\n"}, "the link to places/gate.md has"),
    "section with no space": ([], {"people/ada.md": "# Ada\n\n##Knows\n\n## Doesn't Know\n"}, "ada.md:3"),
    "nested key": (
        [own_schema('{"properties": {"fields": {"properties": {"due": {"required": ["day"]}}}}}')],
        {"threads/frost.md": "---\ndue: {month: 5}\n---\n# Frost\n\nStatus: active\n"},
        "frost.md:2",
    ),
    "largest part": ([], {"state.md": BOOK["state.md"] + "\n## Notes\n" + "x" * 3000}, "with 3,009 bytes"),
    "forgotten": (
        [{"people/ada.md": f"# Ada\n## Knows\n- {FACT}\n## Doesn't Know\n"}],
        {"people/ada.md": f"# Ada\n## Knows\n## Doesn't Know\n- {FACT}\n"},
        "ada.md:4",
        f"knew “{FACT}”",
    ),
    "owner": (
        [{"threadbook.yml": "owners: {Sample: [people/]}\n"}, {"identity.md": "# A\n"}],
        {},
        "may write only people/",
    ),
    "waiver with no path": (
        [],
        {".threadbook/waivers.yml": "- {id: abcdef012345, rule: commit-body, reason: It is old.}\n"},
        "added for commit-body (abcdef012345)",
    ),
    "one file": ([], {"raw/a": ""}, "1 file of the book is not"),
    "odd name": ([{"raw/a[1]": "a\n"}], {"raw/a[1]": None}, "':(top,literal)raw/a[1]'"),
    "left behind": ([], {"threadbook.yml": "book_dir: m\n"}, "the kind raw no longer covers raw/count.md"),
    "no state": ([], {"state.md": None}, "Bring it back: `git restore -SW --source HEAD :/state.md`"),
}


@pytest.mark.parametrize("title", REPORTS)
def test_a_report_names_the_cause_and_the_way_out(book, title):
    commits, pending, *phrases = REPORTS[title]
    for files in commits:
        book.write(files)
        book.commit("Walk the rows" + WHY)
    book.write(pending)
    report = run_uncached(book.path, "check", "--all").stdout
    assert [phrase for phrase in phrases if phrase not in report] == [], report


@pytest.mark.parametrize(
    ("flags", "way_out"),
    [
        ((), "{id} --reason"),
        (("--base", "start"), "{id} --reason"),
        (("--before", "start"), "{id} --before {start:.12} --reason"),
    ],
)
def test_the_command_that_waives_has_the_flags_that_show_the_finding(book, flags, way_out):
    book.write({ENTRY: "# A\n"})
    book.commit("Shorten the count" + WHY)
    finding = run_uncached(book.path, "check", "--format=json", *flags).findings[0]
    start = book.git("rev-parse", "start")
    assert "threadbook waive " + way_out.format(start=start, **finding) in finding["hint"]


def test_a_file_that_became_a_link_is_not_called_deleted(book):
    (book.path / ENTRY).unlink()
    (book.path / ENTRY).symlink_to("../identity.md")
    assert "was replaced by a link" in run_uncached(book.path, "check").stdout


def test_a_loss_since_the_base_needs_no_flag_to_be_fixed(book):
    book.write({ENTRY: "# A\n"})
    assert "`threadbook check --fix`" in run_uncached(book.path, "check", "--base=start").stdout


def test_the_budget_that_a_report_names_is_enough(book):
    book.write({"threadbook.yml": "context: {budget: 10}\n"})
    needed = re.search(r"start-up set has an estimated (\d+)", run_uncached(book.path, "check").stdout)[1]
    book.write({"threadbook.yml": f"context: {{budget: {needed}}}\n"})
    assert "size-tokens" not in run_uncached(book.path, "check").stdout


def test_a_staged_edit_of_the_last_commit_is_told_how_to_amend(book):
    def hint(text):
        book.write({ENTRY: text})
        book.git("add", "-A")
        return run_uncached(book.path, "check", "--staged", "--format=json").findings[0]["hint"]

    book.append({ENTRY: "Two fell.\n"})
    book.commit("Count the fallen" + WHY)
    assert "check --staged --fix" in hint(COUNT + "Three fell.\n")
    assert "git reset --soft" in hint(COUNT + "Four fell.\n")
    assert "git reset --soft" not in run_uncached(book.path, "check").stdout
    assert "git reset --soft" not in hint("# A\n")


def test_a_book_of_more_files_than_git_is_asked_for_at_once(book):
    book.write(
        {
            f"places/p{number}.md": f"# Row {number}\n" + CONFLICT * (number % 50 == 49)
            for number in range(150)
        }
    )
    book.commit("Map the rows" + WHY)
    found = run_uncached(book.path, "check", "--format=json").findings
    assert {finding["path"] for finding in found} == {"places/p49.md", "places/p99.md", "places/p149.md"}


def test_a_loss_by_a_forced_push_says_so(book):
    book.append({ENTRY: "Two fell.\n"})
    before = book.commit("Count the fallen" + WHY)
    book.git("reset", "--hard", "start")
    assert "(by a forced push)" in run_uncached(book.path, "check", "--before", before).stdout


def test_a_count_takes_the_plural_that_it_is_given():
    assert [count(n, "entry", "entries") for n in (1, 2)] == ["1 entry", "2 entries"]
