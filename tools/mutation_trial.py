"""Running the collected tests against mutants, each in a forked process (so not on Windows)."""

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

SECONDS = 30  # for one test; a mutant that takes longer has been noticed

_ORDERS = {"Lt": operator.lt, "LtE": operator.le, "Gt": operator.gt, "GtE": operator.ge}


class Run(NamedTuple):
    """One test with no fault."""

    touches: frozenset[str]  # the mutants that could have changed its course
    seconds: float


class Trial:
    """A pytest plugin that takes over the running of the tests."""

    current: "Trial"  # for the workers, which get it by the fork

    def __init__(self, every: list[Mutant], seconds: dict[str, float], jobs: int, record: Path) -> None:
        """Those of `every` that have `seconds` are tried. The `record` of killers says where to begin."""
        self.every, self.chosen = _by_file(every), _by_file([it for it in every if it.name in seconds])
        self.seconds, self.jobs, self.record = seconds, jobs, record
        rows = record.read_text("utf-8").splitlines() if record.exists() else []
        self.killers = dict(row.split("\t") for row in rows)
        self.survivors: list[str] = []
        self.runs: dict[int, Run] = {}
        self.sound: set[int] = set()  # tests that were seen to pass alone, with no fault

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self.items, Trial.current = session.items, self
        runtestprotocol(self.items[0], log=False, nextitem=None)  # what it loads, no fork need load again
        gc.unfreeze()  # what the tests froze is not listed
        things = gc.get_objects()
        self.functions = [it for it in things if isinstance(it, FunctionType)]
        self.cached = [it for it in things if type(it).__name__ == "_lru_cache_wrapper"]
        gc.freeze()
        with get_context("fork").Pool(self.jobs) as pool:
            self.runs = dict(it for share in pool.map(_watch, range(self.jobs)) for it in share.items())
        with get_context("fork").Pool(self.jobs) as pool:
            self.survivors = [name for names in pool.imap_unordered(_try, self.chosen) for name in names]
        return True

    def watch(self, share: int) -> dict[int, Run]:
        touched: set[str] = set()

        def probe(value: Any, names: tuple[tuple[str, ...], ...]) -> Any:
            touched.update(names[names[0] != names[1] and bool(value)])
            return value

        def tie(left: Any, order: str, right: Any, names: tuple[str, ...]) -> Any:
            touched.update(names if left == right else ())
            return _ORDERS[order](left, right)

        vars(builtins).update(_probe=probe, _tie=tie)
        for file in self.chosen:
            self.install(probed(self.every[file]))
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
        kills: dict[str, Counter[int]] = defaultdict(Counter)
        for mutant in self.chosen[file]:
            able = self.likeliest(mutant, kills)
            spent = accumulate((self.runs[it].seconds for it in able), initial=0.0)
            tests = [
                it for it, before in zip(able, spent, strict=False) if before <= self.seconds[mutant.name]
            ]
            killer = self.apart(partial(self.killer, mutant, tests)) if tests else -1
            if killer == -1:
                yield mutant.name
            elif killer is not None:
                self.confirm(killer)
                with self.record.open("a", encoding="utf-8") as record:
                    record.write(f"{mutant.name}\t{self.items[killer].nodeid}\n")
                kills[mutant.function][killer] += 3
                kills[""][killer] += 1
            verdict = "killed" if killer != -1 else "SURVIVED" if tests else "UNTOUCHED"
            tried = f"{len(tests)} of {len(able)} tests"
            print(f"{verdict} line {mutant.old.lineno}, {tried}: {mutant.name}", flush=True)

    def confirm(self, test: int) -> None:
        if test not in self.sound and not self.apart(partial(self.passes, test)):
            print(f"DOUBT, since it fails alone with no mutant: {self.items[test].nodeid}", flush=True)
        self.sound.add(test)

    def likeliest(self, mutant: Mutant, kills: dict[str, Counter[int]]) -> list[int]:
        """The tests that it can touch. First one for each way through its function, the rarest ways first."""
        near = {it.name for it in self.every[mutant.file] if it.function == mutant.function}
        ways = {test: run.touches & near for test, run in self.runs.items() if mutant.name in run.touches}
        wider = frozenset(it.name for it in self.every[mutant.file])
        walkers, walked = Counter(ways.values()), Counter[frozenset[str]]()
        wide_ways = {test: self.runs[test].touches & wider for test in ways}
        wide_walkers = Counter(wide_ways.values())

        def promise(test: int) -> float:
            rarity = 1 / walkers[ways[test]] + 0.3 / wide_walkers[wide_ways[test]]
            return rarity * (1 + kills[mutant.function][test] + kills[""][test]) / self.runs[test].seconds

        turns = {}
        for test in sorted(ways, key=promise, reverse=True):
            turns[test] = walked[ways[test]] // 2
            walked[ways[test]] += 1
        last = self.killers.get(mutant.name)
        return sorted(turns, key=lambda test: -1 if self.items[test].nodeid == last else turns[test])

    def killer(self, mutant: Mutant, tests: list[int]) -> int:
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
        self.install(mutant.code())
        for test in tests:
            signal.alarm(SECONDS)
            if not self.passes(test):
                return test
        return -1

    def install(self, module: CodeType) -> None:
        codes = {(it.co_qualname, it.co_firstlineno): it for it in _codes(module)}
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
        item = self.items[test]  # with the session as what comes next, its fixtures are kept
        return not any(it.failed for it in runtestprotocol(item, log=False, nextitem=item.session))  # type: ignore[arg-type]

    def apart(self, work: Callable[[], Any]) -> Any:
        """What `work` returns in a process and a folder of its own; None if that process dies."""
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
    return Trial.current.apart(partial(Trial.current.watch, share))


def _try(file: Path) -> list[str]:
    return list(Trial.current.survivors_in(file))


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
