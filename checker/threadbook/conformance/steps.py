"""Carrying out a case's steps, calling the checker, and comparing its answer with what they expect."""

import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import IO, Any, NamedTuple

from jsonschema import Draft202012Validator

from threadbook.base.errors import ThreadbookError
from threadbook.base.package_data import schemas_dir
from threadbook.conformance.cases import Case, Step, common, leaks, mismatches, secret
from threadbook.git.sandbox import Sandbox

_SLOT = re.compile(r"\$\{(secret|commit|id|hex):([^}]+)\}")
_FILLER = b"and so on, " * 6 + b"\n"
_RECODINGS: Mapping[str, Callable[[bytes], bytes]] = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "bom": lambda data: "\ufeff".encode() + data,
    "chomp": lambda data: data.rstrip(b"\r\n"),
    "utf-16le": lambda data: data.decode().encode("utf-16-le"),
    "utf-16be": lambda data: data.decode().encode("utf-16-be"),
    "latin-1": lambda data: data.decode().encode("latin-1"),
}

MAX_OUTPUT = 8 << 20  # bytes of each stream that are read
MAX_TIMEOUTS = 3  # in a row; after that the checker is not started again

Found = dict[str, Any]


class Unsupported(Exception):
    """This machine cannot build the case."""


class Stage:
    def __init__(self, sandbox: Sandbox, room: Path) -> None:
        self.sandbox = sandbox
        self.room = room  # holds the repository, and what must lie outside it
        self.top = room / "the book"
        self.secrets: set[str] = set()  # the recipes that were used
        self.ids: dict[str, str] = {}  # by rule: the id of its first finding in the latest check that had one

    def git(self, *args: str) -> str:
        return self.sandbox.git(self.top, *args)

    def commit_id(self, revision: str) -> str:
        return self.git("rev-parse", "--verify", f"{revision}^{{commit}}")

    def fill(self, text: str) -> str:
        return _SLOT.sub(lambda slot: self._value(slot[1], slot[2]), text)

    def write(self, name: str, text: str, mode: str = "wb") -> None:
        path = self.top / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode) as file:
            file.write(self._bytes(text))

    def play(self, step: Step) -> None:
        """All of a step but its check, in the order that the schema gives."""
        for line in step.get("git", ()):
            self.git(*line.split())
        if "conflict" in step:
            self.sandbox.git(self.top, *step["conflict"].split(), status=1)
        if "clone" in step:
            source, self.top = self.top, self.top.with_name(self.top.name + " again")
            self.sandbox.git(self.room, "clone", *step["clone"].split(), source.as_uri(), str(self.top))
        for name in step.get("drop", ()):
            path = self.top / name
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        for name, target in step.get("move", {}).items():
            (self.top / target).parent.mkdir(parents=True, exist_ok=True)
            (self.top / name).rename(self.top / target)
        self._edit(step)
        for name, target in step.get("link", {}).items():
            try:
                (self.top / name).symlink_to(target, (self.top / name).parent.joinpath(target).is_dir())
            except OSError as error:
                raise Unsupported(f"no symlink can be made here: {error.strerror}") from None
        if step.get("stage") or "commit" in step:
            self.git("add", "--all")
        if "commit" in step:
            message = common()["message"] if step["commit"] is True else self.fill(step["commit"])
            author = [f"--author={step['author']}"] if "author" in step else []
            self.sandbox.git(self.top, "commit", "--allow-empty", *author, "--file=-", feed=message)
        if "tag" in step:
            self.git("tag", step["tag"])

    def _edit(self, step: Step) -> None:
        for name, text in common()["book"].items() if "seed" in step else ():
            self.write(f"{step['seed']}/{name}", text)
        for name, text in step.get("put", {}).items():
            self.write(name, text)
        for name, (old, new) in step.get("swap", {}).items():
            before, found, after = (self.top / name).read_bytes().partition(self._bytes(old))
            if not found:
                raise ValueError(f"{name} does not hold {old!r}")
            (self.top / name).write_bytes(before + self._bytes(new) + after)
        for name, text in step.get("add", {}).items():
            self.write(name, text, "ab")
        for name, size in step.get("pad", {}).items():
            data = (self.top / name).read_bytes()
            if len(data) >= size:
                raise ValueError(f"{name} already has {len(data)} bytes")
            (self.top / name).write_bytes((data + _FILLER * (size // len(_FILLER) + 1))[: size - 1] + b"\n")
        for name, recodings in step.get("recode", {}).items():
            data = (self.top / name).read_bytes()
            for recoding in recodings:
                data = _RECODINGS[recoding](data)
            (self.top / name).write_bytes(data)

    def _bytes(self, text: str) -> bytes:
        return self.fill(text).encode("utf-8", "surrogateescape")

    def _value(self, kind: str, name: str) -> str:
        if kind == "secret":
            self.secrets.add(name)
            return secret(name)
        if kind == "hex":
            return bytes.fromhex(name).decode("ascii", "surrogateescape")
        return self.commit_id(name) if kind == "commit" else self.ids[name]


class Answer(NamedTuple):
    status: int
    stdout: bytes
    stderr: bytes


class NoAnswer(Exception):
    """The checker did not finish."""


Checker = Callable[[Sequence[str], Path, Mapping[str, str]], Answer]


class Command:
    def __init__(self, line: str | None, timeout: float) -> None:
        """`line` is split as a shell would, but no shell runs it. None stands for this Threadbook."""
        self.argv = [sys.executable, "-P", "-m", "threadbook"] if line is None else _located(line)
        self.timeout = timeout
        self._timeouts = 0
        self._running: set[subprocess.Popen[bytes]] = set()

    def __call__(self, args: Sequence[str], folder: Path, env: Mapping[str, str]) -> Answer:
        if self._timeouts >= MAX_TIMEOUTS:
            raise NoAnswer(f"not tried, since the checker timed out {MAX_TIMEOUTS} times in a row")
        # Files, since a child of the checker could hold a pipe open for ever.
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            try:
                process = subprocess.Popen(
                    [*self.argv, *args],
                    cwd=folder,
                    env=env,
                    stdin=subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=stderr,
                    start_new_session=True,
                )
            except OSError as error:
                message = f"the checker {self.argv[0]} cannot be started: {error.strerror}"
                raise ThreadbookError(message, "Put a script's interpreter before it in --checker.") from None
            self._running.add(process)
            try:
                status = process.wait(self.timeout)
            except subprocess.TimeoutExpired:
                _end(process)
                self._timeouts += 1
                raise NoAnswer(f"the checker gave no answer in {self.timeout:g} seconds") from None
            finally:
                self._running.discard(process)
            self._timeouts = 0
            return Answer(status, _start_of(stdout), _start_of(stderr))

    def stop(self) -> None:
        """End the checks that are under way. In sessions of their own, they do not get Ctrl-C."""
        self._timeouts = MAX_TIMEOUTS
        for process in list(self._running):
            _end(process)


def _end(process: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(ProcessLookupError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _start_of(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read(MAX_OUTPUT)


def _located(line: str) -> list[str]:
    """The words of `line`, with files named in full, since each case runs in a folder of its own."""
    hint = "Give the command that comes before `check`, as in --checker 'node ./checker.js'."
    try:
        words = shlex.split(line.replace("\\", "/") if sys.platform == "win32" else line)
    except ValueError as error:
        raise ThreadbookError(f"--checker cannot be split into words: {str(error).lower()}", hint) from None
    if not words:
        raise ThreadbookError("--checker is empty", hint)
    program = shutil.which(os.path.expanduser(words[0]))  # noqa: PTH111
    if program is None:
        raise ThreadbookError(f"the checker `{words[0]}` is not found, or is not executable", hint)
    files = (
        str(Path(word).absolute()) if ("." in word or "/" in word) and os.path.lexists(word) else word
        for word in words[1:]
    )
    return [str(Path(program).absolute()), *files]


class Judge:
    """For the checks of one case, in order."""

    def __init__(self, case: Case, stage: Stage) -> None:
        self.stage = stage
        self.unwatched = set(common()["incidental"]) - {case.clause.title} - case.rules
        self.last_ids: list[str] = []

    def faults(self, step: Step, answer: Answer) -> list[str]:
        output = (answer.stdout + answer.stderr).decode("utf-8", "replace")
        if leaked := sorted(name for name in self.stage.secrets if leaks(name, output)):
            return [f"the output shows the secret `{name}`" for name in leaked]
        if "refuses" in step:
            if answer.status != 2:
                return [f"expected exit status 2, but {_ending(answer)}"]
            if step["refuses"].casefold() not in answer.stderr.decode("utf-8", "replace").casefold():
                return [f"the refusal on stderr does not name `{step['refuses']}`{_excerpt(answer.stderr)}"]
            return []
        if answer.status not in (0, 1):
            return [f"expected a report, but {_ending(answer)}"]
        try:
            report = json.loads(answer.stdout.decode())
        except (ValueError, RecursionError):
            if not answer.stdout.strip():
                return [f"stdout is empty, and {_ending(answer)}"]
            return [f"stdout is not JSON{_excerpt(answer.stdout)}"]
        if error := next(_report_schema().iter_errors(report), None):
            return [f"the report breaks report.json at {error.json_path}: {error.message[:200]}"]
        return [*self._findings(step, report["findings"]), *_totals(step, report, answer.status)]

    def _findings(self, step: Step, findings: list[Found]) -> Iterator[str]:
        watched = [it for it in findings if it["severity"] == "error" or it["rule"] not in self.unwatched]
        self.stage.ids |= {it["rule"]: it["id"] for it in reversed(findings)}
        yield from mismatches(step["expect"], watched, self.stage.commit_id)
        if "names" in step and not any(step["names"] in f"{it['message']} {it['hint']}" for it in watched):
            yield f"no message or hint names `{step['names']}`"
        ids = sorted(it["id"] for it in watched)
        if len(set(ids)) < len(ids):
            yield "two findings have the same id"
        if "ids" in step and (ids == self.last_ids) != (step["ids"] == "same"):
            how = "the same as" if step["ids"] == "same" else "other than"
            yield f"the ids should be {how} in the check before"
        self.last_ids = ids


def _totals(step: Step, report: Any, status: int) -> Iterator[str]:
    severities = [it["severity"] for it in report["findings"]]
    counts = {"errors": severities.count("error"), "warnings": severities.count("warning")}
    for key, count in (counts | step.get("summary", {})).items():
        if report["summary"][key] != count:
            yield f"summary.{key} is {report['summary'][key]}, and should be {count}"
    fails = bool(severities if "--strict" in step.get("check", "").split() else counts["errors"])
    if status != fails:
        yield f"the exit status is {status}, and its report calls for {fails:d}"


def _ending(answer: Answer) -> str:
    how = f"was ended by signal {-answer.status}" if answer.status < 0 else f"exited with {answer.status}"
    return f"the checker {how}{_excerpt(answer.stderr)}"


def _excerpt(output: bytes) -> str:
    text = " ".join(output.decode("utf-8", "replace").split())
    return text and ": " + (text if len(text) <= 300 else f"{text[:150]} … {text[-150:]}")


@cache
def _report_schema() -> Draft202012Validator:
    return Draft202012Validator(json.loads((schemas_dir() / "report.json").read_text("utf-8")))
