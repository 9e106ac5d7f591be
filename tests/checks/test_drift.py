"""`reference-moved`, `reference-gone` and their fix, in real repositories."""

from unittest import mock

import pytest

from repo import BOOK, Repo
from rule_helpers import check_repo
from threadbook.checks.engine import findings_of, open_context
from threadbook.git.snapshots import WorkingTree
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Workspace
from threadbook.ledger.drift import ReferenceTracker

VALVE = "def open_valve(row):\n" + "".join(f"    water(row, tree={tree})\n" for tree in range(9))
CODE = {
    "pump/valve.py": VALVE,
    "pump/hose.py": "class GardenHose:\n    length = parseInt(LENGTH)\n",
    "Makefile": ".PHONY: prime\nprime:\n\ttrue\n",
}
NOTE, ENTRY = "places/shed.md", "entries/watering.md"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("drift") / "orchard")
    repo.commit_files(CODE | BOOK | {"threadbook.yml": "kinds: {entry: {guidance: true}}\n"})
    return repo


@pytest.fixture
def orchard(original, tmp_path):
    return original.copy(tmp_path / "orchard")


def write_note(repo, *lines, path=NOTE):
    return repo.commit_files({path: "# Shed\n\n" + "".join(f"{line}\n" for line in lines)})


def stale(repo, folder=".", **scope):
    """Return the messages without the commit, or with only its id's first letters."""
    with Workspace(repo.path / folder) as workspace:
        findings = findings_of(open_context(workspace, Scope(**scope)), ["reference-moved", "reference-gone"])
    return [finding.message.rpartition(" in ")[0].partition(":")[0] for finding in findings]


def gone(*names):
    return [f"`{name}` no longer exists" for name in names]


def test_a_file_is_followed_through_moves_and_edits_and_not_by_a_reused_name(orchard):
    write_note(orchard, "Use `pump/valve.py`.")
    assert stale(orchard) == []
    orchard.stage({"pump/valve.py": None, "water/tap.py": VALVE + "# slowly\n"})
    assert stale(orchard, staged=True) == ["pump/valve.py moved to water/tap.py"]
    orchard.commit_without_hooks("Fit a tap")
    assert stale(orchard) == ["pump/valve.py moved to water/tap.py"]
    orchard.commit_files({"water/tap.py": None, "well/tap.py": "rewritten = True\n"})
    orchard.commit_files({"water/tap.py": "other = 1\n"})
    orchard.write({"well/tap.py": None, "well/Spout.py": "rewritten = True\n"})  # and not even staged
    assert stale(orchard) == ["pump/valve.py moved to well/Spout.py"]
    orchard.write({"pump/valve.py": VALVE})
    assert stale(orchard) == []


def test_fix_rewrites_each_form_and_nothing_else(orchard):
    before = (
        "\ufeff---\r\nwhen: [pump/*.py]\r\n---\r\n# Shed\r\n\r\n"
        "- Größe: `./pump/valve.py:3` and pump/hose.py, in pump/.\r\n"
        "- [pump/valve.py](../pump/valve.py#L2) or `python pump\\hose.py`\r\n"
    )
    kept = "- <!-- pump/hose.py --> `valve.py`\r\n"
    orchard.commit_files({NOTE: before + kept, ENTRY: "# Watering\n\nUse `pump/valve.py`.\n"})
    orchard.git("mv", "pump", "well")
    orchard.commit_without_hooks("Move the pump")
    orchard.cli("check", "--fix")
    assert orchard.read(NOTE) == before.replace("pump", "well") + kept
    assert "pump/valve.py" in orchard.read(ENTRY)
    assert stale(orchard) == []
    with Workspace(orchard.path) as workspace:
        drift = ReferenceTracker(workspace.working_book(), workspace.objects)
        assert drift.mark(ENTRY, "`pump/valve.py`") == "`pump/valve.py` [moved to well/valve.py]"
        assert [drift.path_today(old) for old in ("pump", "pump/hose.py", "x")] == [
            "well",
            "well/hose.py",
            None,
        ]


def test_a_name_is_gone_though_documents_and_comments_keep_it(orchard):
    write_note(orchard, "`open_valve()`, `GardenHose`, `parseInt` and `make prime`.")
    orchard.commit_files({"pump/valve.py": "", "pump/tap.py": VALVE})
    assert stale(orchard) == []
    removal = orchard.commit_files({"pump/tap.py": "# once open_valve\n", "CHANGELOG": "No open_valve.\n"})
    orchard.commit_files({"pump/tap.py": "# once open_valve\nx = 1\n"})
    (finding,) = check_repo(orchard, "reference-gone")
    assert (finding.line, removal[:12] in finding.message) == (3, True)
    orchard.write({"pump/hose.py": "", "Makefile": ".PHONY: prime\n"})
    assert stale(orchard) == [*gone("open_valve", "GardenHose"), "the script `prime` no longer exists"]
    orchard.commit_files({"pump/new.py": VALVE} | {"Makefile": CODE["Makefile"]})
    assert stale(orchard) == gone("GardenHose")


def test_a_line_keeps_its_age_through_edits_and_moves_but_a_new_one_has_none(orchard):
    write_note(orchard, "Water every row with `pump/valve.py` at dawn.")
    orchard.commit_files({"pump/valve.py": None})
    write_note(orchard, "- Water every row", "  with `pump/valve.py` at dusk.")
    orchard.git("mv", NOTE, "places/barn.md")
    assert stale(orchard) == gone("pump/valve.py")
    orchard.commit_without_hooks("Rename the shed")
    assert stale(orchard) == gone("pump/valve.py")
    write_note(orchard, "Mira once wrote `pump/valve.py`.", path="places/barn.md")
    assert stale(orchard) == []


def test_a_change_is_told_only_what_it_made_stale(orchard):
    write_note(orchard, "Use `pump/hose.py` and `open_valve()`.")
    orchard.commit_files({"pump/hose.py": None})
    orchard.git("switch", "-c", "work")
    orchard.stage({"pump/valve.py": "def shut(): ...\n"})
    assert stale(orchard, staged=True) == gone("open_valve")
    orchard.commit_without_hooks("Shut the valve")
    assert stale(orchard, staged=True) == []
    assert stale(orchard, base="main") == gone("open_valve")
    assert stale(orchard) == gone("pump/hose.py", "open_valve")


@pytest.mark.parametrize("how", ["--no-ff", "--rebase"])
def test_a_line_from_one_branch_meets_a_removal_from_another(orchard, how):
    orchard.git("switch", "-c", "work")
    write_note(orchard, "Use `pump/hose.py`.")
    orchard.git("switch", "main")
    removal = orchard.commit_files({"pump/hose.py": None})
    orchard.git("switch", "work")
    orchard.git("pull", *(["--no-rebase", "--no-edit"] if how == "--no-ff" else []), how, ".", "main")
    messages = [finding.message for finding in check_repo(orchard, "reference-gone", base="main")]
    assert [removal[:12] in message for message in messages] == ([True] if how == "--no-ff" else [])


def test_what_came_and_went_on_a_merged_branch(orchard):
    orchard.git("switch", "-c", "work")
    orchard.write({"pump/gauge.py": "def read_gauge(): ...\n"})
    write_note(orchard, "Call `read_gauge()` in `pump/gauge.py`.")
    removal = orchard.commit_files({"pump/gauge.py": None})
    orchard.git("switch", "main")
    orchard.git("merge", "--no-ff", "--no-edit", "work")
    assert [removal[:12] in one.message for one in check_repo(orchard, "reference-gone")] == [True, True]


def test_an_entry_in_force_is_reported_until_an_addendum_explains(orchard):
    write_note(orchard, "Use `pump/hose.py`.", path=ENTRY)
    write_note(orchard, "Status: rejected", "", "Use `pump/hose.py`.", path="entries/no.md")
    write_note(orchard, "- [x] Mend `pump/hose.py`", "- 2026-03-02: mended `pump/hose.py`")
    orchard.commit_files({"pump/hose.py": None})
    (finding,) = check_repo(orchard, "reference-gone")
    assert finding.path == ENTRY
    orchard.append({ENTRY: "\n" + finding.hint.partition("“")[2].partition("”")[0] + ".\n"})
    assert stale(orchard) == []


def test_a_file_that_git_now_ignores_is_not_gone(orchard):
    write_note(orchard, "Edit `pump/hose.py` in `pump/`.")
    orchard.commit_files({"pump/hose.py": None, "pump/valve.py": None, ".gitignore": "pump/\n"})
    assert stale(orchard) == []


def test_a_broken_link_is_reported_once_and_fixed(orchard):
    orchard.write({"PUMPS.md": "# Pumps\n"})
    write_note(orchard, "See [PUMPS.md](../PUMPS.md).")
    orchard.commit_files({"PUMPS.md": None, "pump/PUMPS.md": "# Pumps\n"})
    assert (stale(orchard), orchard.errors()) == ([], [f"link-broken {NOTE}"])
    orchard.cli("check", "--fix")
    assert "[pump/PUMPS.md](../pump/PUMPS.md)" in orchard.read(NOTE)


def test_an_older_bootstrap_and_a_book_in_a_subfolder(repo):
    repo.commit_files(
        {"farm/pump/valve.py": VALVE, "top.sh": "true\n", "farm/AGENTS.md": "pump/valve.py, top.sh\n"}
    )
    repo.commit_files({"farm/pump/valve.py": None, "farm/well/valve.py": VALVE, "top.sh": None})
    repo.commit_files({f"farm/{path}": text for path, text in BOOK.items() if path != "AGENTS.md"})
    assert stale(repo, "farm") == ["farm/pump/valve.py moved to farm/well/valve.py", *gone("top.sh")]
    repo.cli("check", "--fix", cwd="farm")
    assert repo.read("farm/AGENTS.md") == "well/valve.py, top.sh\n"


@pytest.mark.parametrize("option", ["--depth=2", "--filter=blob:none", "--filter=tree:0"])
def test_an_incomplete_clone_fetches_nothing_and_reports_nothing(orchard, tmp_path, option):
    write_note(orchard, "Use `pump/hose.py` and `GardenHose`.")
    orchard.commit_files({"pump/hose.py": None})
    clone = orchard.partial_clone(tmp_path / "clone", option)
    objects = clone.git("count-objects", "-v")
    assert (stale(clone), clone.git("count-objects", "-v")) == ([], objects)


def test_the_cache_survives_rewritten_and_pruned_history(orchard):
    write_note(orchard, "Use `pump/hose.py` and `GardenHose`.")
    orchard.commit_files({"pump/hose.py": None})
    assert stale(orchard) == gone("pump/hose.py", "GardenHose")
    orchard.git("reset", "--hard", "HEAD~")
    orchard.git("mv", "pump/hose.py", "pump/pipe.py")
    orchard.commit_without_hooks("Lay a pipe")
    orchard.git("reflog", "expire", "--expire=now", "--all")
    orchard.git("gc", "--quiet", "--prune=now")
    assert stale(orchard) == ["pump/hose.py moved to pump/pipe.py"]


def test_fix_leaves_a_section_that_was_ever_frozen(orchard):
    orchard.configure("kinds: {place: {frozen: {sections: [Plan], statuses: [built]}}}")
    write_note(orchard, "Status: built", "## Plan", "Use `pump/hose.py`.", "## Notes", "See `pump/hose.py`.")
    orchard.edit(NOTE, "built", "abandoned")
    orchard.git("mv", "pump/hose.py", "pump/pipe.py")
    orchard.commit_without_hooks("Lay a pipe")
    orchard.cli("check", "--fix")
    assert orchard.read(NOTE).endswith("Use `pump/hose.py`.\n## Notes\nSee `pump/pipe.py`.\n")


def test_a_dotted_word_may_be_a_file_or_a_method(orchard):
    orchard.write({"RainGauge.tsx": "export function RainGauge() {}\n"})
    write_note(orchard, "See `RainGauge.tsx` and `GardenHose.length`.")
    orchard.commit_files({"RainGauge.tsx": None, "pump/hose.py": ""})
    assert stale(orchard) == gone("RainGauge.tsx", "GardenHose")


def test_a_change_of_letter_case_during_a_conflicted_merge(orchard):
    write_note(orchard, "Use `pump/hose.py`.")
    orchard.git("switch", "-c", "work")
    orchard.git("mv", "pump/hose.py", "pump/Hose.py")
    orchard.commit_files({"pump/valve.py": "one = 1\n"})
    orchard.git("switch", "main")
    orchard.commit_files({"pump/valve.py": "other = 2\n"})
    orchard.git_error("merge", "work")
    assert stale(orchard) == ["pump/hose.py moved to pump/Hose.py"]


def test_untracked_files_are_read_only_for_a_name_that_the_tracked_ones_lost(orchard):
    write_note(orchard, "Call `open_valve`, and never `parse_float`.")
    orchard.commit_files({"pump/hose.py": "LENGTH = 3\n"})
    orchard.write({"build/tap.py": VALVE})
    with mock.patch.object(WorkingTree, "read", autospec=True, side_effect=WorkingTree.read) as read:
        assert stale(orchard) == []
    assert "build/tap.py" not in {call.args[1] for call in read.call_args_list}
    (orchard.path / "build/tap.py").unlink()
    orchard.commit_files({"pump/valve.py": "ROWS = 9\n"})
    assert stale(orchard) == gone("open_valve")
    orchard.write({"build/tap.py": VALVE})
    assert stale(orchard) == []
