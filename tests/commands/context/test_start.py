"""What binds a session comes first: a line for each decision, then what is open, and a short manual."""

import json
import re

import pytest

from fake_secrets import KINDS, fake
from repo import WHY, Repo
from threadbook.base.package_data import domain_names

HOOKS = {".claude/settings.json": json.dumps({"command": "sh .threadbook/run hook claude"})}


def decision(number, text="Prune it in winter.", fields="", status="accepted"):
    body = f"# Row {number} keeps its shape\n\nStatus: {status}\n{fields}\n## Context\n\n{'Tall. ' * 60}\n\n"
    return {f"entries/decisions/{2000 + number}-01-01-row.md": f"{body}## Decision\n\n{text}\n"}


def decisions(count):
    return {path: text for number in range(count) for path, text in decision(number).items()}


def test_lines_come_before_what_is_open_and_any_text(book_with):
    files = decisions(3) | decision(3, status="proposed") | decision(4, status="rejected")
    actions = "- Wen: oil the wind machine\n- Buy more straw\n- Test the frost alarm\n"
    files |= {
        "entries/learnings/a.md": "# Frost sinks\n\n## Lesson\n\nThe low rows freeze first.\n",
        "entries/post-mortems/a.md": f"# A\n\n## Actions\n\n{actions}\n## Addendum\n\n- [x] Buy more straw\n",
        "tasks.md": "# Tasks\n\n- [ ] Mend the gate\n- [x] Oil the wind machine (Wen)\n",
    }
    text = book_with(files, "engineering", git=False).cli("context").stdout
    expected = [
        *("Never edit", "Blossom", "Counted the trees", "- Row 2 keeps its shape: Prune it in winter."),
        *("- Row 0", "- Frost sinks: The low rows", "Mend the gate", "Test the frost alarm"),
        *("(waiting, not in force) Row 3", "Tall."),
    ]
    assert sorted(expected, key=text.index) == expected
    assert not re.search("Row 4|wind machine|straw", text.partition("==> entries/")[0])


@pytest.mark.parametrize(("count", "has_all_summaries"), [(20, True), (100, False)])
def test_summaries_give_way_so_that_every_decision_is_named(book_with, count, has_all_summaries):
    book = book_with(decisions(count), "engineering", git=False)
    book.append({"session-log.md": "\n" + "- Walked a row.\n" * 300 + "- Next: net the cherries\n"})
    text = book.cli("context", "--max-bytes", 4000 if count > 50 else 9000).stdout
    assert len(re.findall("(?m)^- Row", text)) == count
    assert (text.count("shape: Prune") == count) == has_all_summaries and "net the cherries" in text


def test_spare_room_goes_to_summaries_before_any_record_in_full(book_with):
    files = {}
    for number in range(50):
        files |= decision(number, f"Prune it in winter, {'and again ' * 12}by hand.")
    text = book_with(files, "engineering", git=False).cli("context", "--max-bytes", 7000).stdout
    has_summary = [": Prune" in line for line in re.findall("(?m)^- Row.*", text)]
    assert len(has_summary) == 50 and 15 < sum(has_summary) < 50
    assert has_summary == sorted(has_summary, reverse=True) and "Tall." not in text


def test_the_constitution_has_no_comments(book_with):
    rules = "# Rules\n\n## Constitution\n\n<!--\nReview each spring.\n-->\n\n- Never spray in bloom.\n"
    text = book_with({"rules.md": rules}, git=False).cli("context").stdout
    assert "## Constitution\n\n- Never spray in bloom." in text


def test_pinned_and_recent_records_come_first_when_not_all_fit(book_with):
    files = decisions(90) | decision(1, "Use `src/saw.py`.") | decision(2, fields="When: src/hose/\n")
    files |= decision(3, "So.\n\n## Addendum\n\nPinned: yes") | decision(4, fields="When: always\n")
    book = book_with(files | {"src/saw.py": "a = 1\n", "tasks.md": "- [ ] Mend the gate\n"}, "engineering")

    def first_rows():
        text = book.cli("context", "--max-bytes", 2000).stdout
        rows = re.findall(r"(?m)^- Row (\d+)", text)
        assert f"({90 - len(rows)} more: ask with" in text and "Mend the gate" in text and "Tall." not in text
        return rows[:5]

    assert first_rows() == ["4", "3", "1", "89", "88"]
    book.git("switch", "-qc", "water")
    book.commit_files({"src/hose/tap.py": "b = 2\n"})
    assert first_rows() == ["4", "3", "2", "89", "88"]
    book.append({"src/saw.py": "c = 3\n"})
    assert first_rows() == ["4", "3", "1", "2", "89"]
    book.write(decision(5, fields="Supersedes: [Row 1](2001-01-01-row.md)\n") | decision(90))
    assert first_rows() == ["4", "3", "5", "2", "90"]


def test_stale_references_are_marked_wherever_they_are_shown(book_with):
    files = decision(1, "Use `src/saw.py`, and `src/axe.py`.")
    book = book_with(files | {"src/saw.py": "a = 1\n", "src/axe.py": "b = 2\n"}, "engineering")
    book.git("mv", "src/saw.py", "src/blade.py")
    book.git("rm", "-q", "src/axe.py")
    book.commit("Change the tools" + WHY)
    for args in (["context"], ["show", "--kind", "decision"], ["show", *files]):
        text = book.cli(*args).stdout
        assert "[moved to src/blade.py]" in text and f"[removed in {book.head[:7]}]" in text
    assert "moved to" not in book.cli("context", "--at", "HEAD~1").stdout
    assert [row["rule"] for row in book.cli_json("status")["stale_references"]] == ["reference-gone"]


@pytest.mark.parametrize("words", ["bun run hone", "run make hone"])
def test_a_lost_script_is_marked_in_plain_words_too(book_with, words):
    scripts = {"package.json": '{"scripts": {"hone": "true"}}\n', "Makefile": "hone:\n\ttrue\n"}
    book = book_with(decision(1, f"Always {words} first") | scripts, "engineering")
    book.write({"package.json": '{"scripts": {}}\n', "Makefile": "all:\n\ttrue\n"})
    book.commit("Stop honing" + WHY)
    assert f"{words} [removed in {book.head[:7]}] first" in book.cli("context").stdout


def test_a_secret_is_masked_in_a_line_even_where_that_is_cut(book_with):
    secret = fake(KINDS[0])
    files = decision(1, f"Log in with {secret}.") | decision(2, f"{'x' * 180} {secret} and more.")
    assert secret[:14] not in book_with(files, "engineering", git=False).cli("context").stdout


def test_a_config_s_own_list_is_followed(book_with):
    config = "context: {load: [{kind: state}, {kind: decision, last: 1}]}\n"
    book = book_with(decisions(2), "engineering", config=config, git=False)
    assert book.context_paths() == ["rules.md", "state.md", *decision(1)]


@pytest.mark.slow
@pytest.mark.parametrize("domain", domain_names())
def test_the_manual_is_short_where_hooks_are_wired(tmp_path, domain):
    book = Repo.create(tmp_path / "book")
    workflow = "solo" if len(domain) % 2 else "pull-requests"
    book.cli("init", "--defaults", "--domain", domain, "--workflow", workflow, "--clients", "none")
    assert "## Save Workflow" in book.cli("context").stdout
    book.write(HOOKS)
    assert book.context_paths() == ["rules.md", "state.md", "identity.md"]
    text = book.cli("context").stdout
    _, _constitution, manual = text.split("==> rules.md <==\n")  # schemas/manual.txt knows every paragraph
    assert len((book.read("AGENTS.md") + manual.partition("==>")[0]).encode()) < 1200
    assert "nothing yet" not in text and "Key Metrics" not in text


def test_a_book_s_own_rules_are_kept_beside_a_released_manual(book_with):
    rules = (
        "# Rules\n\n## Constitution\n\n- Be kind.\n\n## Session Workflow\n\n"
        "1. Read in the order that `AGENTS.md` gives.\n   Say in two lines where things stand.\n"
        "2. Lock the shed.\n3. Save when a piece of work is done, and before the session ends. Then push.\n\n"
        "## Commands\n\n* `threadbook check` finds what is wrong. Follow its hints.\n"
    )
    text = book_with(HOOKS | {"rules.md": rules.replace("\n", "\r\n")}, git=False).cli("context").stdout
    assert "Lock the shed" in text and "Then push" in text
    assert "two lines" not in text and "Commands" not in text
