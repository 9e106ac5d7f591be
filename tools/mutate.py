"""Mutation testing of the checker: small faults are put into its functions, and the tests must notice.

No file of the checkout is changed. docs/contributing/testing.md has the method.
"""

import argparse
import math
import sys
from fnmatch import fnmatch
from importlib import import_module
from pathlib import Path

import pytest
from mutants import mutants_of
from mutation_trial import Trial

PROJECT = Path(__file__).resolve().parents[1]
PACKAGE = PROJECT / "checker" / "threadbook"
_READING = "configs fingerprint log messages objects place repository snapshots timeline"
# Not sandbox.py: with a fault in it, git would work with the settings of whoever runs this.
_ACTING = "arrivals committing events founding hooks lfs scratch side sources standing versions"
# For each part: the files that get faults, and the tests that call them in their own process.
PARTS = {
    "check": (
        ("rules/**/*.py", "audit.py", "book/line_diff.py", *(f"git/{it}.py" for it in _READING.split())),
        (
            *("conformance/test_checker.py::test_case", "cache", "rules", "properties/test_appending.py"),
            *("git_reading", "properties/test_tangles.py", "mend", "formats", "readers/test_repositories.py"),
        ),
    ),
    "commands": (
        tuple(f"git/{it}.py" for it in _ACTING.split()),
        (
            *("git_acting", "write/test_transaction.py", "write/test_save_git.py"),
            *("notes", "context/test_knows.py", "hooks/test_writes.py", "tasks/test_heartbeat.py"),
            *("scaffold/test_hooks.py", "scaffold/test_adoption.py", "scaffold/test_update.py"),
        ),
    ),
}
# With a fault, these could write or delete outside a test's folder.
SPARED = ("open_site", "remove_tree", "_make_writable", "export")
HARMLESS = PROJECT / "tests" / "harmless"  # mutants that no test could or should notice, under the reasons
KILLERS = PROJECT / ".cache" / "killers.tsv"


def _names(file: Path) -> set[str]:
    return {line for line in file.read_text("utf-8").splitlines() if line and not line.startswith("#")}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="*", help="pytest's paths; by default the part's in-process tests")
    parser.add_argument("--part", choices=PARTS, default="check", help="what to put faults into")
    parser.add_argument("--files", nargs="+", default=["*"], help="only these, such as 'rules/custody/*'")
    parser.add_argument("--seconds", type=float, default=math.inf, help="of tests for each mutant")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--survivors", type=Path, help="a file to list them in")
    parser.add_argument("--only", type=Path, help="such a list: try those again")
    options = parser.parse_args()

    sys.path.insert(0, str(PACKAGE.parent))
    targets, own_tests = PARTS[options.part]
    labels = sorted(file.relative_to(PACKAGE).as_posix() for it in targets for file in PACKAGE.glob(it))
    for label in labels:
        import_module("threadbook." + label.removesuffix(".py").replace("/", "."))
    for slow in ("jsonschema", "threadbook.scan.plugins", "threadbook.cli.check"):
        import_module(slow)  # once, and not in each fork
    labels = [label for label in labels if any(fnmatch(label, it) for it in options.files)]
    every = [it for label in labels for it in mutants_of(PACKAGE / label, label) if it.function not in SPARED]
    harmless = {name for file in HARMLESS.glob("*.txt") for name in _names(file)}
    names = {it.name for it in every}
    chosen = names & _names(options.only) if options.only else names
    KILLERS.parent.mkdir(exist_ok=True)
    trial = Trial(
        every, {it: 0 if it in harmless else options.seconds for it in chosen}, options.jobs, KILLERS
    )
    tests = options.tests or [str(PROJECT / "tests" / it) for it in own_tests]
    flags = ["-q", "-s", "--tb=no", "-p", "no:cacheprovider", "--snapshot-warn-unused"]
    if status := pytest.main([*flags, *tests], [trial]):
        return status
    left = sorted(set(trial.survivors) - harmless)
    if options.survivors:
        options.survivors.write_text("".join(f"{name}\n" for name in left), "utf-8")
    gone = {it for it in harmless - names if it.partition(" ")[0] in labels}
    for name in sorted(gone | (harmless & chosen) - set(trial.survivors)):
        print(f"LISTED as harmless, but {'gone' if name in gone else 'killed'}: {name}")
    killed, spared = len(chosen) - len(trial.survivors), len(trial.survivors) - len(left)
    print(f"{len(chosen)} mutants: {killed} killed, {spared} listed as harmless, {len(left)} open.")
    return bool(left)


if __name__ == "__main__":
    sys.exit(main())
