"""Mutation testing of the checker: small faults are put into its functions, and the tests must notice.

Each mutant runs in a forked process (so not on Windows), against the tests that reach its line.
No file of the checkout is changed. docs/testing.md has the method.
"""

import argparse
import ast
import copy
import gc
import hashlib
import json
import os
import pickle
import signal
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import CodeType, FrameType, FunctionType
from typing import Any, NamedTuple

import pytest
from _pytest.runner import runtestprotocol

PROJECT = Path(__file__).resolve().parents[1]
PACKAGE = PROJECT / "checker" / "threadbook"
_READING = "configs fingerprint log messages objects place repository snapshots timeline"
# Not sandbox.py: with a fault in it, git would work with the settings of whoever runs this.
_ACTING = "arrivals committing events founding hooks lfs scratch side sources standing versions"
# For each part: the files that get faults, and the tests that call them in their own process.
PARTS = {
    "check": (
        ("rules/**/*.py", "audit.py", "book/appending.py", *(f"git/{it}.py" for it in _READING.split())),
        ("conformance/test_checker.py::test_case", "cache", "rules", "properties/test_appending.py"),
    ),
    "commands": (
        tuple(f"git/{it}.py" for it in _ACTING.split()),
        (
            *(
                "rules/test_events.py",
                "rules/test_git.py",
                "write/test_transaction.py",
                "write/test_save_git.py",
            ),
            *("notes", "context/test_knows.py", "hooks/test_writes.py", "tasks/test_heartbeat.py"),
            *("scaffold/test_hooks.py", "scaffold/test_adoption.py", "scaffold/test_update.py"),
        ),
    ),
}
# With a fault, these could write or delete outside a test's folder.
SPARED = ("open_site", "remove_tree", "_make_writable", "export")
SECONDS = 30  # for one test; a mutant that takes longer has been noticed

_PAIRS = ((ast.Eq, ast.NotEq), (ast.Is, ast.IsNot), (ast.In, ast.NotIn), (ast.Lt, ast.LtE), (ast.Gt, ast.GtE))
_OTHER: dict[type, type] = {a: b for pair in (*_PAIRS, (ast.Add, ast.Sub)) for a, b in (pair, pair[::-1])}
_CALLS = {"any": "all", "all": "any", "min": "max", "max": "min"}


class Mutant(NamedTuple):
    name: str  # without a line number, so that edits elsewhere leave the sample as it is
    file: Path
    function: ast.FunctionDef
    old: Any
    new: ast.AST

    def code(self) -> CodeType:
        """The module, with the fault in it."""
        tree = ast.parse(self.file.read_text("utf-8"))
        where, new = _place(self.old), self.new

        class Swap(ast.NodeTransformer):
            def visit(self, node: ast.AST) -> Any:
                return ast.copy_location(new, node) if _place(node) == where else self.generic_visit(node)

        return compile(ast.fix_missing_locations(Swap().visit(tree)), str(self.file), "exec")


def _place(node: ast.AST) -> tuple[object, ...]:
    return type(node), *(getattr(node, it, None) for it in ast.expr._attributes)


def _variants(node: ast.AST) -> Iterator[ast.AST]:
    def altered(**fields: object) -> ast.AST:
        twin = copy.copy(node)
        vars(twin).update(fields)
        return twin

    match node:
        case ast.Compare(ops=[first, *rest]) if type(first) in _OTHER:
            yield altered(ops=[_OTHER[type(first)](), *rest])
        case ast.BinOp(op=op) if type(op) in _OTHER:
            yield altered(op=_OTHER[type(op)]())
        case ast.BoolOp(values=values):
            for index in range(len(values)):
                left = values[:index] + values[index + 1 :]
                yield altered(values=left) if left[1:] else left[0]
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            yield operand
        case ast.IfExp(body=body, orelse=orelse):
            yield from (body, orelse)
        case ast.If():
            yield altered(test=ast.Constant(False))
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value)):
            yield ast.Constant(value + 1)
        case ast.Name(id=name) if name in _CALLS:
            yield altered(id=_CALLS[name])
        case ast.Expr(value=ast.Call()) | ast.AugAssign() | ast.Delete() | ast.Break():
            yield ast.Pass()


def _nodes(node: ast.AST) -> Iterator[ast.AST]:
    """All but assertions and annotations."""
    if not isinstance(node, ast.Assert):
        yield node
        for child in ast.iter_child_nodes(node):
            if child not in (getattr(node, "annotation", None), getattr(node, "returns", None)):
                yield from _nodes(child)


def mutants_of(file: Path) -> Iterator[Mutant]:
    seen: Counter[str] = Counter()
    tops = ast.parse(file.read_text("utf-8")).body
    for function in (it for top in tops for it in (top.body if isinstance(top, ast.ClassDef) else [top])):
        if isinstance(function, ast.FunctionDef) and function.name not in SPARED:
            for node in (node for statement in function.body for node in _nodes(statement)):
                for new in _variants(node):
                    change = " -> ".join(ast.unparse(it).partition("\n")[0] for it in (node, new))
                    name = f"{file.relative_to(PACKAGE).as_posix()} {function.name}: {change}"
                    seen[name] += 1
                    yield Mutant(f"{name} #{seen[name]}", file, function, node, new)


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _codes(inner)


def _forked(work: Callable[[], Any]) -> Any:
    """What `work` returns in a process of its own; None if that dies."""
    with tempfile.TemporaryFile() as answer:
        if not (child := os.fork()):
            try:
                os.setsid()
                pickle.dump(work(), answer)
                answer.flush()
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        with suppress(ProcessLookupError):
            os.killpg(child, signal.SIGKILL)  # any git that it left behind
        answer.seek(0)
        return pickle.loads(answer.read() or pickle.dumps(None))


class Trial:
    """A pytest plugin that takes over the running of the collected tests."""

    def __init__(self, files: list[Path], mutants: list[Mutant], most: int) -> None:
        self.files, self.mutants, self.most = set(map(str, files)), mutants, most
        self.items: list[pytest.Item] = []
        self.survivors: list[str] = []

    def passes(self, test: int) -> bool:
        item = self.items[test]  # with the session as what comes next, its fixtures are kept
        return not any(it.failed for it in runtestprotocol(item, log=False, nextitem=item.session))  # type: ignore[arg-type]

    def reach(self) -> list[set[tuple[str, int]]]:
        """The lines that each test runs."""
        lines: list[set[tuple[str, int]]] = []

        def trace(frame: FrameType, event: str, arg: object) -> Any:
            if frame.f_code.co_filename not in self.files:
                return None
            lines[-1].add((frame.f_code.co_filename, frame.f_lineno))
            return trace

        for test, item in enumerate(self.items):
            lines.append(set())
            sys.settrace(trace)
            if not self.passes(test):
                print(f"left out, since it fails with no mutant: {item.nodeid}", flush=True)
                lines[-1].clear()
        return lines

    def killer(self, mutant: Mutant, functions: list[FunctionType], tests: list[int]) -> int | None:
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
        codes = {(it.co_qualname, it.co_firstlineno): it for it in _codes(mutant.code())}
        for function in functions:
            old = function.__code__
            if old.co_filename == str(mutant.file) and old.co_name == mutant.function.name:
                function.__code__ = codes[old.co_qualname, old.co_firstlineno]
        for test in tests:
            signal.alarm(SECONDS)
            if not self.passes(test):
                return test
        return -1

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self.items = session.items
        functions = [it for it in gc.get_objects() if isinstance(it, FunctionType)]
        reached = _forked(self.reach)
        rarity = Counter(line for lines in reached for line in lines)
        kills: dict[Path, Counter[int]] = defaultdict(Counter)
        for mutant in self.mutants:
            file, line = str(mutant.file), mutant.old.lineno
            last: Any = mutant.old.test if isinstance(mutant.old, ast.If) else mutant.old
            span = range(line, last.end_lineno + 1)
            # First the tests that run what few others run, close to the fault.
            nearness = {
                test: sum(1 / rarity[it] / (10 + abs(it[1] - line)) for it in lines if it[0] == file)
                * (1 + kills[mutant.file][test])
                for test, lines in enumerate(reached)
                if any((file, number) in lines for number in span)
            }
            tests = sorted(nearness, key=nearness.__getitem__, reverse=True)[: self.most or None]
            killer = _forked(lambda: self.killer(mutant, functions, tests)) if tests else -1  # noqa: B023
            if killer == -1:
                self.survivors.append(mutant.name)
            else:
                kills[mutant.file][killer] += 1
            verdict = "killed" if killer != -1 else "SURVIVED" if tests else "UNREACHED"
            print(f"{verdict} line {line}, {len(tests)} of {len(nearness)} tests: {mutant.name}", flush=True)
        return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="*", help="pytest's paths; by default the part's in-process tests")
    parser.add_argument("--part", choices=PARTS, default="check", help="what to put faults into")
    parser.add_argument("--sample", type=int, default=400, help="how many mutants; 0 for all")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--most", type=int, default=0, help="tests for each mutant; 0 for all that reach it")
    parser.add_argument("--survivors", type=Path, help="a JSON file to list them in")
    parser.add_argument("--only", type=Path, help="such a list: try those again")
    options = parser.parse_args()

    sys.path.insert(0, str(PACKAGE.parent))
    targets, own_tests = PARTS[options.part]
    files = sorted(file for pattern in targets for file in PACKAGE.glob(pattern))
    for file in files:
        import_module(".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts))
    for slow in ("jsonschema", "threadbook.scan.plugins", "threadbook.cli.checking"):
        import_module(slow)  # once, and not in each fork
    every = [mutant for file in files for mutant in mutants_of(file)]
    every.sort(key=lambda it: hashlib.sha256(f"{options.seed} {it.name}".encode()).digest())
    mutants = every[: options.sample or None]
    if options.only:
        names = json.loads(options.only.read_text("utf-8"))
        mutants = [it for it in every if it.name in names]

    trial = Trial(files, mutants, options.most)
    tests = options.tests or [str(PROJECT / "tests" / it) for it in own_tests]
    with tempfile.TemporaryDirectory() as scratch:
        flags = ["-q", "-s", "--tb=no", "-p", "no:cacheprovider", f"--basetemp={scratch}/tests"]
        if status := pytest.main([*flags, *tests], [trial]):
            return status
    if options.survivors:
        options.survivors.write_text(json.dumps(trial.survivors, indent=0), "utf-8")
    print(f"Killed {len(mutants) - len(trial.survivors)} of {len(mutants)} mutants, out of {len(every)}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
