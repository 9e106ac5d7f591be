"""The commit hook starts the checker for each commit that can affect a book, and for few others."""

import os

import pytest

from repo import BOOK, Repo
from threadbook.git import hooks
from threadbook.git.code_search import CodeSearch
from threadbook.git.workspace import Workspace

pytestmark = pytest.mark.skipif(os.name == "nt", reason="it needs a POSIX shell and symlinks")

SCRIPT = f".git/{hooks.CHECK}"
PUMP = "def start_pump():\n    return None\n\n\ndef stop_pump():\n    return None\n"
NOTES = """# Frost

Status: active

`start_pump()` in src/pump.py returns `None`. See `größe_max`, `WIDE_ROWS`, `src/` and `lib/valves/`.
Run `make water`. ![[Map.bin]] It follows [@oak2020].
"""
FILES = {
    "threadbook.yml": "extends: ../shared/base.yml\n",
    "AGENTS.md": BOOK["AGENTS.md"] + "\n@../shared/more.cfg\n@../shared/later.cfg\n",
    "threads/frost.md": NOTES,
    "entries/old.md": "# Old plan\n\nIt is in [[shared/plan.cfg]].\n",
    "refs.bib": "@book{oak2020,\n}\n@book{elm2021,\n}\n",
    "tool.py": "1\n",
}
CODE = {
    "shared/base.yml": "format: 1\nrules: {link-citation: {severity: error}}\n",
    "shared/more.cfg": "Short.\n",
    "shared/plan.cfg": "A plan.\n",
    "shared/rules.cfg": BOOK["rules.md"],
    "art/map.bin": b"\0map",
    "art/logo.png": b"\0logo",
    "Makefile": "water:\n\ttrue\n",
    "lib/valves/one.c": "int one;\n",
    "lib/a.py": "nothing = None\n",
    "src/pump.py": PUMP,
    "src/size.py": "größe_max = 3\n",
    "src/wide.ps1": "$WIDE_ROWS = 3\n".encode("utf-16"),
    "src/other.py": "def other():\n    return None\n",
}


def add_book(repo, folder, files=()):
    book = BOOK | {"threadbook.yml": "format: 1\n"} | dict(files)
    repo.write({folder + name: text for name, text in book.items()})


def install(repo):
    """Install the hook, and let it store its filters."""
    repo.commit_without_hooks("Start the orchard book")
    hooks.install(repo.repository)
    repo.commit_files({"src/first.py": "1\n"})


def starts_checker(repo):
    """Return the folders in which the hook would start the checker. It is not started."""
    script = repo.path / SCRIPT
    text, times = script.read_text("utf-8"), script.stat()
    script.write_text(text.replace("checker() {", 'checker() { basename "$PWD"; return;'), "utf-8")
    os.utime(script, ns=(times.st_atime_ns, times.st_mtime_ns))
    return repo.run("sh", script, "message").stdout.split()


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("hook") / "top")
    add_book(repo, "notes/", FILES)
    repo.write(CODE | {"notes/rules.md": None})
    (repo.path / "notes/rules.md").symlink_to("../shared/rules.cfg")
    install(repo)
    return repo


@pytest.fixture
def book(original, tmp_path):
    return original.copy(tmp_path / "top")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"shared/more.cfg": "Long.\n" * 900}, "size-bytes"),
        ({"shared/later.cfg": "Long.\n" * 900}, "size-bytes"),
        ({"shared/base.yml": "format: [1\n"}, "base.yml"),
        ({"shared/rules.cfg": "# Rules\n\n[[nowhere.png]]\n"}, "link-broken"),
        ({".secrets.baseline": "{"}, ".secrets.baseline"),
        ({"notes/refs.bib": "@book{elm2021,\n}\n"}, "link-citation"),
        ({"notes/THREADS/a.md": "# A\n\n![[no.png]]\n"}, "link-broken"),
        ({"shared/plan.cfg": None}, "link-broken"),
        ({"art/map.bin": None}, "link-broken"),
        ({"src/pump.py": PUMP.replace("start_pump", "run_pump")}, "reference-gone"),
        ({"src/pump.py": PUMP.replace("def start", "# def start")}, "reference-gone"),
        ({"src/pump.py": PUMP + "#" * (1 << 20)}, "reference-gone"),
        ({"src/size.py": "size = 3\n"}, "reference-gone"),
        ({"src/wide.ps1": "$ROWS = 3\n".encode("utf-16")}, "reference-gone"),
        ({"Makefile": "soak:\n\ttrue\n"}, "reference-gone"),
        ({"lib/valves/one.c": None}, "reference-gone"),
        ({"src/pump.py": None, "src/pumps.py": PUMP}, "reference-moved"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, dict) else value,
)
def test_a_change_that_the_checker_reports_starts_it(book, change, said):
    book.stage(change)
    assert said in book.cli("check", "--staged", "--quiet", cwd="notes", status=None).output
    assert starts_checker(book) == ["notes"]


@pytest.mark.parametrize(
    "change",
    [
        {"src/new.py": "start_pump()\n", "notes/tool.py": "2\n"},
        {"src/pump.py": PUMP.replace("stop_pump", "halt_pump")},
        {"src/other.py": None},
        {"src/other.py": None, "app/another.py": CODE["src/other.py"]},
        {"art/logo.png": b"\0new"},
    ],
    ids=" ".join,
)
def test_other_changes_do_not(book, change):
    book.stage(change)
    assert not book.cli("check", "--staged", "--quiet", cwd="notes").output
    assert not starts_checker(book)


@pytest.mark.parametrize(
    ("unchecked", "starts"),
    [
        ({"notes/threads/frost.md": NOTES + "\nSee `other()`.\n"}, True),
        ({"lib/a.py": None}, True),  # which was known to have `None`
        ({"elsewhere/threadbook.yml": "format: 1\n"}, True),
        ({"src/first.py": None}, False),
    ],
)
def test_commits_that_no_hook_saw_are_noticed(book, unchecked, starts):
    book.write(unchecked)
    book.commit_without_hooks("Bring in the others' work")
    book.stage({"src/other.py": None})
    assert ("notes" in starts_checker(book)) == starts


def test_each_worktree_has_filters_of_its_own(book):
    book.git("worktree", "add", "-q", "../other")
    other = Repo(book.path.parent / "other")
    other.commit_files({"notes/threads/frost.md": NOTES + "\nSee `other()`.\n"})
    other.stage({"src/other.py": None})
    assert "`other` no longer exists" in other.run("git", "commit", "-m", "Drop it").stderr
    book.stage({"src/other.py": None})
    assert not starts_checker(book)


def test_only_the_affected_one_of_several_books_is_checked(repo):
    add_book(repo, "")
    add_book(repo, "north/", {"threads/frost.md": NOTES.partition("See")[0]})
    add_book(repo, "sample/", {"threadbook.yml": "not: [valid"})
    repo.write({"src/pump.py": PUMP})
    install(repo)
    repo.stage({"src/first.py": "2\n", "north/src/x.py": "1\n"})
    assert not starts_checker(repo)
    repo.stage({"src/pump.py": ""})
    assert starts_checker(repo) == ["north"]


def test_evidence_is_watched_where_it_has_moved(repo):
    finding = "# Yield\n\n## Claim\n\nIt rose.\n\n## Evidence\n\nSee data/counts.dat and data/later.dat.\n"
    add_book(repo, "", {"threadbook.yml": "format: 1\nextends: research\n", "data/counts.dat": "1\n"})
    repo.write({"entries/findings/yield.md": finding})
    repo.commit_without_hooks("Report the yield")
    repo.git("mv", "data/counts.dat", "data/trees.dat")
    install(repo)
    for number, (name, starts) in enumerate([("other", False), ("trees", True), ("later", True)]):
        copy = repo.copy(repo.path.with_name(f"copy{number}"))
        copy.stage({f"data/{name}.dat": "2\n"})
        assert bool(starts_checker(copy)) == starts


def test_earlier_commits_do_not_trouble_a_commit_outside_the_book(book):
    book.append({"shared/base.yml": "history: {trunk: gone}\n", "notes/state.md": "\nRain.\n"})
    book.commit_without_hooks("Note the rain")
    book.stage({"src/first.py": "2\n"})
    assert not book.run("git", "commit", "-qm", "Tune it").stderr
    book.stage({"notes/tool.py": "2\n"})
    refusal = book.git_error("commit", "-m", "Tune it")
    assert "history-incomplete" in refusal
    assert "session-unlogged" not in refusal


def test_no_copy_of_a_credential_is_stored(book):
    value = "Tq7xB" + "mV9kZ41rW"
    book.append({"notes/threads/frost.md": f"\npassword: {value}\n", "notes/state.md": f"\nUse `{value}`.\n"})
    book.commit_without_hooks("Note the login")
    book.commit_files({"src/first.py": "2\n"})
    assert value.encode() not in b"".join(book.files(".git/threadbook/hook-filters").values())


def test_the_changes_that_the_hook_does_not_read_are_not_searched(book):
    with Workspace(book.path / "notes") as workspace:
        code = CodeSearch(workspace.objects, workspace.staged_book(), book.head)
    assert not any(code.is_code(f"src/a.{ending}") for ending in hooks.NOT_CODE_ENDINGS)


def test_the_script_of_an_earlier_release_is_replaced(book):
    current = book.read(SCRIPT)
    book.write({SCRIPT: "exit 0\n"})
    book.env = {hooks.OUTDATED_VARIABLE: "100644"}
    book.cli("check", "--staged", cwd="notes")
    assert book.read(SCRIPT) == current


@pytest.mark.parametrize("variable", ["GIT_NOGLOB_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_LITERAL_PATHSPECS"])
def test_no_way_of_reading_pathspecs_hides_a_book(repo, variable):
    add_book(repo, "farm/notes/")
    repo.commit_without_hooks("Start the orchard book")
    hooks.install(repo.repository)
    repo.env = {variable: "1"}
    repo.stage({"src/first.py": "1\n"})
    assert starts_checker(repo) == ["notes"]


def test_the_commit_after_a_refused_one_is_quiet(book):
    book.stage({"shared/more.cfg": "Long.\n" * 900})
    assert "size-bytes" in book.git_error("commit", "-m", "Say more")
    book.stage({"shared/more.cfg": "Shorter.\n"})
    assert not book.run("git", "commit", "-qm", "Say less").stderr


def test_a_partial_clone_fetches_nothing(book):
    clone = book.partial_clone(book.path.parent / "clone", "--filter=blob:none", "--no-checkout")
    clone.write({".git/info/sparse-checkout": "/*\n!/lib/\n"})
    clone.git("config", "core.sparseCheckout", "true")
    clone.git("checkout", "-q", "main")
    hooks.install(clone.repository)
    clone.commit_files({"src/first.py": "2\n"})
    book.write({"lib/valves/one.c": "int two;\n"})
    book.commit_without_hooks("Rename the valve")
    clone.git("pull", "-q", "--rebase")
    packs = set(clone.files(".git/objects/pack"))
    clone.commit_files({"src/first.py": "3\n"})
    assert set(clone.files(".git/objects/pack")) == packs


def test_a_book_that_loses_its_config_inside_another_is_still_checked(repo):
    add_book(repo, "")
    add_book(repo, "lab/")
    install(repo)
    repo.git("rm", "-q", "lab/threadbook.yml")
    repo.write({"lab/session-log.md": "\n"})
    assert "history-rewritten" in repo.git_error(
        "commit", "-am", "Drop the config", "-m", "It is not needed."
    )


def test_the_next_commit_brings_back_the_script_for_pushes(repo):
    add_book(repo, "")
    install(repo)
    repo.git("config", "threadbook.installHooks", "true")
    (repo.path / ".git" / hooks.CHECK_PUSH).unlink()
    assert hooks.unchecked(repo.repository) == ["pushes"]
    repo.commit_files({"src/second.py": "2\n"})
    assert hooks.unchecked(repo.repository) == []


def test_scratch_that_moves_with_its_book_does_not_stop_git_on_another_branch(repo):
    add_book(repo, "lab/", {".gitignore": "scratch/\n"})
    repo.write({"lab/scratch/notepad.md": "Ask about the pump.\n"})
    install(repo)
    assert repo.exists("lab/scratch/.git")
    repo.git("switch", "-qc", "move")
    repo.git("mv", "lab", "notes")
    repo.commit("Move the book\n\nThat name says more.")
    repo.git("switch", "-q", "main")
    repo.git("add", "-A")
    assert repo.git("status", "--porcelain") == ""
