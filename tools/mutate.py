"""Mutation testing of the checker: small bugs are put into its functions, and the tests must notice.

No file of the checkout is changed. docs/contributing/testing.md has the method.
"""

import argparse
import math
import sys
from fnmatch import fnmatch
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import pytest
from mutants import Mutant, mutants_of
from mutation_runner import MutationRunner

PROJECT = Path(__file__).resolve().parents[1]
PACKAGE = PROJECT / "checker" / "threadbook"


class Part(NamedTuple):
    files: tuple[str, ...]  # globs in the package, of the files to mutate
    tests: tuple[str, ...]  # paths in tests/, of the tests that call those files in their own process


_CHECKS = "commit_cache context engine finding quotes registry secret_scan unsaved"
_GIT_READING = "log objects repository snapshots timeline workspace"
# Not sandbox.py: with a bug in it, git would run with the settings of whoever runs this.
_GIT_WRITING = "ci_event commit hooks scratch setup template_repo"
PARTS = {
    "check": Part(
        (
            "book/line_diff.py",
            "checks/append_only/*.py",
            "checks/rules/*.py",
            *(f"checks/{name}.py" for name in _CHECKS.split()),
            *(f"git/{name}.py" for name in _GIT_READING.split()),
        ),
        (
            "conformance/test_checker.py::test_case",
            "book/test_line_diff.py",
            "checks",
            "git",
            "commands/fix",
            "formats",
        ),
    ),
    "commands": Part(
        (*(f"git/{name}.py" for name in _GIT_WRITING.split()), "extras/tasks/worktree.py"),
        ("git", "commands/write", "commands/scaffold", "extras/notes", "extras/hooks", "extras/tasks"),
    ),
}
# With a bug, these functions could write or delete outside a test's folder, so they are never mutated.
UNSAFE = {
    "open_new_workspace",
    "remove_tree",
    "_make_writable",
    "export",
    "update_mirror",
    "restore_from_mirror",
}
HARMLESS = PROJECT / "tests" / "harmless"  # mutants that no test could or should notice, and why
KILLERS = PROJECT / ".cache" / "killers.tsv"


def _names(file: Path) -> set[str]:
    return {line for line in file.read_text("utf-8").splitlines() if line and not line.startswith("#")}


def _labels(part: Part) -> list[str]:
    """Return the paths in the package of a part's files."""
    if missing := [glob for glob in part.files if not any(PACKAGE.glob(glob))]:
        raise SystemExit(f"PARTS names files that do not exist: {', '.join(missing)}")
    files = (file for glob in part.files for file in PACKAGE.glob(glob) if file.stem != "__init__")
    return sorted(file.relative_to(PACKAGE).as_posix() for file in files)


def _import_modules(labels: list[str]) -> None:
    """Import the files to mutate, and some slow modules, once and not in each fork."""
    sys.path.insert(0, str(PACKAGE.parent))
    modules = ["threadbook." + label.removesuffix(".py").replace("/", ".") for label in labels]
    for module in (*modules, "jsonschema", "threadbook.scan.plugins", "threadbook.cli.check"):
        import_module(module)


def _safe_mutants(labels: list[str]) -> list[Mutant]:
    """Return the files' mutants outside the UNSAFE functions. Stop if one of those has been renamed."""
    source = "".join(file.read_text("utf-8") for file in PACKAGE.rglob("*.py"))
    if missing := sorted(name for name in UNSAFE if f"def {name}(" not in source):
        raise SystemExit(f"UNSAFE names functions that do not exist: {', '.join(missing)}")
    mutants = (mutant for label in labels for mutant in mutants_of(PACKAGE / label, label))
    return [mutant for mutant in mutants if mutant.function not in UNSAFE]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="*", help="pytest's paths; by default the part's in-process tests")
    parser.add_argument("--part", choices=PARTS, default="check", help="what to mutate")
    parser.add_argument(
        "--files", nargs="+", default=["*"], help="only these, such as 'checks/append_only/*'"
    )
    parser.add_argument("--seconds", type=float, default=math.inf, help="the time limit for each mutant")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--survivors", type=Path, help="a file to list the survivors in")
    parser.add_argument("--only", type=Path, help="a file from --survivors: try only those")
    options = parser.parse_args()

    labels = _labels(PARTS[options.part])
    _import_modules(labels)
    labels = [label for label in labels if any(fnmatch(label, glob) for glob in options.files)]
    mutants = _safe_mutants(labels)
    names = {mutant.name for mutant in mutants}
    harmless = {name for file in HARMLESS.glob("*.txt") for name in _names(file)}
    chosen = names & _names(options.only) if options.only else names

    # With no time budget, a harmless mutant gets one test only.
    budgets = {name: 0 if name in harmless else options.seconds for name in chosen}
    KILLERS.parent.mkdir(exist_ok=True)
    runner = MutationRunner(mutants, budgets, options.jobs, KILLERS)
    tests = options.tests or [str(PROJECT / "tests" / path) for path in PARTS[options.part].tests]
    flags = ["-q", "-s", "--tb=no", "-p", "no:cacheprovider", "--snapshot-warn-unused"]
    if status := pytest.main([*flags, *tests], [runner]):
        return status

    survivors = set(runner.survivors)
    unexplained = sorted(survivors - harmless)
    if options.survivors:
        options.survivors.write_text("".join(f"{name}\n" for name in unexplained), "utf-8")
    gone = {name for name in harmless - names if name.partition(" ")[0] in labels}
    for name in sorted(gone | (harmless & chosen) - survivors):
        print(f"LISTED as harmless, but {'gone' if name in gone else 'killed'}: {name}")
    killed, listed = len(chosen - survivors), len(survivors & harmless)
    print(f"{len(chosen)} mutants: {killed} killed, {listed} listed as harmless, {len(unexplained)} open.")
    return bool(unexplained)


if __name__ == "__main__":
    sys.exit(main())
