"""Builds a case's repository step by step, runs the checker, and compares its output with the case."""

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

_PLACEHOLDER = re.compile(r"\$\{(secret|commit|id|hex):([^}]+)\}")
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

JsonFinding = dict[str, Any]


class Unsupported(Exception):
    """This machine cannot build the case."""


class CaseRepository:
    """The git repository in which one case runs."""

    def __init__(self, sandbox: Sandbox, folder: Path) -> None:
        self.sandbox = sandbox
        self.folder = folder  # holds the repository, and files that must be outside it
        self.top = folder / "the book"
        self.secrets: set[str] = set()  # the recipes that were used
        self.ids: dict[str, str] = {}  # by rule: the id of its first finding in the latest check that had one

    def git(self, *args: str) -> str:
        return self.sandbox.git(self.top, *args)

    def commit_id(self, revision: str) -> str:
        return self.git("rev-parse", "--verify", f"{revision}^{{commit}}")

    def fill(self, text: str) -> str:
        """Replace placeholders such as `${secret:github}` and `${commit:HEAD}` in a text."""
        return _PLACEHOLDER.sub(lambda match: self._value(match[1], match[2]), text)

    def write(self, name: str, text: str, mode: str = "wb") -> None:
        path = self.top / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode) as file:
            file.write(self._bytes(text))

    def apply(self, step: Step) -> None:
        """Carry out a step, except for its check, in the order that schemas/cases.json gives."""
        for line in step.get("git", ()):
            self.git(*line.split())
        if "conflict" in step:
            self.sandbox.git(self.top, *step["conflict"].split(), status=1)
        if "clone" in step:
            source, self.top = self.top, self.top.with_name(self.top.name + " again")
            self.sandbox.git(self.folder, "clone", *step["clone"].split(), source.as_uri(), str(self.top))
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


class CheckerOutput(NamedTuple):
    """What one run of a checker gave."""

    status: int
    stdout: bytes
    stderr: bytes


class CheckerTimeout(Exception):
    """The checker did not finish in time."""


Checker = Callable[[Sequence[str], Path, Mapping[str, str]], CheckerOutput]


class CheckerCommand:
    """Runs a checker as a process, with a timeout."""

    def __init__(self, line: str | None, timeout: float) -> None:
        """`line` is split into words as a shell would, but no shell runs it. None means this Threadbook."""
        self.argv = [sys.executable, "-P", "-m", "threadbook"] if line is None else _split_command(line)
        self.timeout = timeout
        self._timeouts = 0
        self._running: set[subprocess.Popen[bytes]] = set()

    def __call__(self, args: Sequence[str], folder: Path, env: Mapping[str, str]) -> CheckerOutput:
        if self._timeouts >= MAX_TIMEOUTS:
            raise CheckerTimeout(f"not tried, since the checker timed out {MAX_TIMEOUTS} times in a row")
        # Files and not pipes, since a child of the checker could hold a pipe open for ever.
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
                _kill(process)
                self._timeouts += 1
                raise CheckerTimeout(f"the checker gave no answer in {self.timeout:g} seconds") from None
            finally:
                self._running.discard(process)
            self._timeouts = 0
            return CheckerOutput(status, _read_start(stdout), _read_start(stderr))

    def stop(self) -> None:
        """Kill the running checks. They are in process groups of their own, which Ctrl-C does not reach."""
        self._timeouts = MAX_TIMEOUTS
        for process in list(self._running):
            _kill(process)


def _kill(process: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(ProcessLookupError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _read_start(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read(MAX_OUTPUT)


def _split_command(line: str) -> list[str]:
    """Split `line` into words and make file names absolute, since each case runs in its own folder."""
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


class OutputVerifier:
    """Compares the checker's output with what each step of one case expects, in order."""

    def __init__(self, case: Case, repository: CaseRepository) -> None:
        self.repository = repository
        self.ignored_warnings = set(common()["incidental"]) - {case.clause.title} - case.rules
        self.last_ids: list[str] = []

    def problems(self, step: Step, output: CheckerOutput) -> list[str]:
        """Return a note for each way in which the output differs from what the step expects."""
        printed = (output.stdout + output.stderr).decode("utf-8", "replace")
        if leaked := sorted(name for name in self.repository.secrets if leaks(name, printed)):
            return [f"the output shows the secret `{name}`" for name in leaked]
        if "refuses" in step:
            if output.status != 2:
                return [f"expected exit status 2, but {_describe_exit(output)}"]
            if step["refuses"].casefold() not in output.stderr.decode("utf-8", "replace").casefold():
                return [f"the refusal on stderr does not name `{step['refuses']}`{_excerpt(output.stderr)}"]
            return []
        if output.status not in (0, 1):
            return [f"expected a report, but {_describe_exit(output)}"]
        try:
            report = json.loads(output.stdout.decode())
        except (ValueError, RecursionError):
            if not output.stdout.strip():
                return [f"stdout is empty, and {_describe_exit(output)}"]
            return [f"stdout is not JSON{_excerpt(output.stdout)}"]
        if error := next(_report_schema().iter_errors(report), None):
            return [f"the report breaks report.json at {error.json_path}: {error.message[:200]}"]
        return [
            *self._finding_problems(step, report["findings"]),
            *_summary_problems(step, report, output.status),
        ]

    def _finding_problems(self, step: Step, findings: list[JsonFinding]) -> Iterator[str]:
        relevant = [
            finding
            for finding in findings
            if finding["severity"] == "error" or finding["rule"] not in self.ignored_warnings
        ]
        self.repository.ids |= {finding["rule"]: finding["id"] for finding in reversed(findings)}
        yield from mismatches(step["expect"], relevant, self.repository.commit_id)
        if "names" in step and not any(
            step["names"] in f"{finding['message']} {finding['hint']}" for finding in relevant
        ):
            yield f"no message or hint names `{step['names']}`"
        ids = sorted(finding["id"] for finding in relevant)
        if len(set(ids)) < len(ids):
            yield "two findings have the same id"
        if "ids" in step and (ids == self.last_ids) != (step["ids"] == "same"):
            how = "the same as" if step["ids"] == "same" else "other than"
            yield f"the ids should be {how} in the check before"
        self.last_ids = ids


def _summary_problems(step: Step, report: Any, status: int) -> Iterator[str]:
    severities = [finding["severity"] for finding in report["findings"]]
    counts = {"errors": severities.count("error"), "warnings": severities.count("warning")}
    for key, count in (counts | step.get("summary", {})).items():
        if report["summary"][key] != count:
            yield f"summary.{key} is {report['summary'][key]}, and should be {count}"
    fails = bool(severities if "--strict" in step.get("check", "").split() else counts["errors"])
    if status != fails:
        yield f"the exit status is {status}, and its report calls for {fails:d}"


def _describe_exit(output: CheckerOutput) -> str:
    how = f"was ended by signal {-output.status}" if output.status < 0 else f"exited with {output.status}"
    return f"the checker {how}{_excerpt(output.stderr)}"


def _excerpt(output: bytes) -> str:
    text = " ".join(output.decode("utf-8", "replace").split())
    return text and ": " + (text if len(text) <= 300 else f"{text[:150]} … {text[-150:]}")


@cache
def _report_schema() -> Draft202012Validator:
    return Draft202012Validator(json.loads((schemas_dir() / "report.json").read_text("utf-8")))
