"""Runs the collected tests against mutants, each in a forked process (so not on Windows)."""

import builtins
import gc
import operator
import os
import pickle
import signal
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import accumulate
from multiprocessing import get_context
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import pytest
from _pytest.runner import runtestprotocol
from mutants import Mutant, probed

SECONDS = 30  # the limit for one test; a mutant that takes longer counts as killed

_ORDERS = {"Lt": operator.lt, "LtE": operator.le, "Gt": operator.gt, "GtE": operator.ge}


class Run(NamedTuple):
    """What one test did with no mutant in place."""

    touches: frozenset[str]  # the mutants that could have changed its course
    seconds: float


class MutationRunner:
    """A pytest plugin that takes over the running of the tests."""

    current: "MutationRunner"  # for the workers, which get it by the fork

    def __init__(self, mutants: list[Mutant], seconds: dict[str, float], jobs: int, record: Path) -> None:
        """Try each mutant that has a time budget in `seconds`. `record` lists each one's last killer."""
        self.mutants, self.chosen = (
            _by_file(mutants),
            _by_file([mutant for mutant in mutants if mutant.name in seconds]),
        )
        self.seconds, self.jobs, self.record = seconds, jobs, record
        rows = record.read_text("utf-8").splitlines() if record.exists() else []
        self.killers = dict(row.split("\t") for row in rows)
        self.survivors: list[str] = []
        self.runs: dict[int, Run] = {}
        self.confirmed: set[int] = set()  # tests that were seen to pass alone, with no mutation

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self.items, MutationRunner.current = session.items, self
        runtestprotocol(self.items[0], log=False, nextitem=None)  # loads modules once for all forks
        gc.unfreeze()  # or `get_objects` leaves out what conftest.py froze
        objects = gc.get_objects()
        self.functions = [value for value in objects if isinstance(value, FunctionType)]
        self.cached = [value for value in objects if type(value).__name__ == "_lru_cache_wrapper"]
        gc.freeze()
        with get_context("fork").Pool(self.jobs) as pool:
            self.runs = dict(item for share in pool.map(_watch, range(self.jobs)) for item in share.items())
        with get_context("fork").Pool(self.jobs) as pool:
            self.survivors = [name for names in pool.imap_unordered(_try, self.chosen) for name in names]
        return True

    def watch(self, share: int) -> dict[int, Run]:
        """Run one worker's share of the tests with probes, to learn which mutants each could notice."""
        touched: set[str] = set()

        def probe(value: Any, names: tuple[tuple[str, ...], ...]) -> Any:
            touched.update(names[names[0] != names[1] and bool(value)])
            return value

        def tie(left: Any, order: str, right: Any, names: tuple[str, ...]) -> Any:
            touched.update(names if left == right else ())
            return _ORDERS[order](left, right)

        vars(builtins).update(_probe=probe, _tie=tie)
        for file in self.chosen:
            self.install(probed(self.mutants[file]))
        runs = {}
        for test in range(share, len(self.items), self.jobs):
            touched.clear()
            start = time.perf_counter()
            if self.passes(test):
                runs[test] = Run(frozenset(touched), time.perf_counter() - start)
            else:
                print(f"left out, since it fails with no mutant: {self.items[test].nodeid}", flush=True)
        return runs

    def survivors_in(self, file: Path) -> Iterator[str]:
        """Try each chosen mutant of a file, and yield the names of those that no test noticed."""
        kills: dict[str, Counter[int]] = defaultdict(Counter)
        for mutant in self.chosen[file]:
            candidates = self.rename_candidates(mutant, kills)
            spent = accumulate((self.runs[test].seconds for test in candidates), initial=0.0)
            tests = [
                test
                for test, before in zip(candidates, spent, strict=False)
                if before <= self.seconds[mutant.name]
            ]
            killer = self.in_child(partial(self.killer, mutant, tests)) if tests else -1
            if killer == -1:
                yield mutant.name
            elif killer is not None:
                self.confirm(killer)
                with self.record.open("a", encoding="utf-8") as record:
                    record.write(f"{mutant.name}\t{self.items[killer].nodeid}\n")
                kills[mutant.function][killer] += 3
                kills[""][killer] += 1
            verdict = "killed" if killer != -1 else "SURVIVED" if tests else "UNTOUCHED"
            tried = f"{len(tests)} of {len(candidates)} tests"
            print(f"{verdict} line {mutant.old.lineno}, {tried}: {mutant.name}", flush=True)

    def confirm(self, test: int) -> None:
        """Warn if a test that killed a mutant also fails when it runs alone without one."""
        if test not in self.confirmed and not self.in_child(partial(self.passes, test)):
            print(f"DOUBT, since it fails alone with no mutant: {self.items[test].nodeid}", flush=True)
        self.confirmed.add(test)

    def rename_candidates(self, mutant: Mutant, kills: dict[str, Counter[int]]) -> list[int]:
        """Return the tests that could notice a mutant, the likeliest first.

        The mutants that a test touches stand for its path through the code. Tests take turns by path, and
        rare paths, earlier killers and quick tests come first.
        """
        in_function = {other.name for other in self.mutants[mutant.file] if other.function == mutant.function}
        paths = {
            test: run.touches & in_function for test, run in self.runs.items() if mutant.name in run.touches
        }
        in_file = frozenset(other.name for other in self.mutants[mutant.file])
        path_counts, taken = Counter(paths.values()), Counter[frozenset[str]]()
        file_paths = {test: self.runs[test].touches & in_file for test in paths}
        file_path_counts = Counter(file_paths.values())

        def score(test: int) -> float:
            rarity = 1 / path_counts[paths[test]] + 0.3 / file_path_counts[file_paths[test]]
            return rarity * (1 + kills[mutant.function][test] + kills[""][test]) / self.runs[test].seconds

        turns = {}
        for test in sorted(paths, key=score, reverse=True):
            turns[test] = taken[paths[test]] // 2
            taken[paths[test]] += 1
        last = self.killers.get(mutant.name)
        return sorted(turns, key=lambda test: -1 if self.items[test].nodeid == last else turns[test])

    def killer(self, mutant: Mutant, tests: list[int]) -> int:
        """Return the first of the tests that fails with the mutant in place, or -1."""
        import resource  # Windows lacks it

        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
        self.install(mutant.code())
        for test in tests:
            signal.alarm(SECONDS)
            if not self.passes(test):
                return test
        return -1

    def install(self, module: CodeType) -> None:
        """Swap the code of each loaded function of a module, wherever it has been imported."""
        codes = {(code.co_qualname, code.co_firstlineno): code for code in _codes(module)}
        for function in self.functions:
            old = function.__code__
            if old.co_filename == module.co_filename and "<" not in old.co_qualname:
                function.__code__ = codes[old.co_qualname, old.co_firstlineno]
        for cached in self.cached:
            if (
                getattr(getattr(cached.__wrapped__, "__code__", None), "co_filename", "")
                == module.co_filename
            ):
                cached.cache_clear()

    def passes(self, test: int) -> bool:
        item = self.items[test]  # naming the session as the next item keeps the session's fixtures
        return not any(report.failed for report in runtestprotocol(item, log=False, nextitem=item.session))  # type: ignore[arg-type]

    def in_child(self, work: Callable[[], Any]) -> Any:
        """Call `work` in a process and a folder of its own. Return its result, or None if it dies."""
        with tempfile.TemporaryFile() as answer, tempfile.TemporaryDirectory() as folder:
            if not (child := os.fork()):
                try:
                    os.setsid()
                    os.chdir(folder)
                    self.items[0].config._tmp_path_factory._basetemp = Path(folder).resolve()  # type: ignore[attr-defined]
                    pickle.dump(work(), answer)
                    answer.flush()
                finally:
                    os._exit(0)
            os.waitpid(child, 0)
            with suppress(ProcessLookupError):
                os.killpg(child, signal.SIGKILL)  # any git that it left behind
            answer.seek(0)
            return pickle.loads(answer.read() or pickle.dumps(None))


def _watch(share: int) -> Any:
    return MutationRunner.current.in_child(partial(MutationRunner.current.watch, share))


def _try(file: Path) -> list[str]:
    return list(MutationRunner.current.survivors_in(file))


def _by_file(mutants: list[Mutant]) -> dict[Path, list[Mutant]]:
    files = defaultdict(list)
    for mutant in mutants:
        files[mutant.file].append(mutant)
    return files


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _codes(inner)
