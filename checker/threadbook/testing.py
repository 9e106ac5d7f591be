"""A pytest fixture for authors of domains. In conftest.py: `pytest_plugins = ["threadbook.testing"]`."""

import os
import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any
from unittest import mock

import pytest

from threadbook.api import Report, check
from threadbook.conformance.cases import Expected, mismatches
from threadbook.git.sandbox import Sandbox

__all__ = ["SampleBook", "make_book"]

_MESSAGE = "Edit the sample book\n\nA test needs it in this state.\n"


class SampleBook:
    """A book in a git repository of its own. Names of files are relative to `path`, as in findings."""

    def __init__(self, path: Path, sandbox: Sandbox) -> None:
        self.path = path
        self._sandbox = sandbox

    def read(self, name: str) -> str:
        return self._file(name).read_text("utf-8")

    def write(self, name: str, content: str | bytes) -> None:
        file = self._file(name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def append(self, name: str, text: str) -> None:
        self.write(name, self._file(name).read_bytes() + text.encode())

    def replace(self, name: str, old: str, new: str) -> None:
        """Replace the first `old`, which must be there."""
        __tracebackhide__ = True
        data = self._file(name).read_bytes()
        if old.encode() not in data:
            raise AssertionError(f"{name} does not hold {old!r}")
        self.write(name, data.replace(old.encode(), new.encode(), 1))

    def remove(self, name: str) -> None:
        self._file(name).unlink()

    def git(self, *args: str) -> str:
        return self._sandbox.git(self.path, *args)

    def commit(self, message: str = _MESSAGE) -> str:
        """Commit everything, and return the commit's id."""
        self.git("add", "--all")
        self._sandbox.git(self.path, "commit", "--file=-", feed=message)
        return self.git("rev-parse", "HEAD")

    def check(self, **options: Any) -> Report:
        """Return the report of `threadbook.check` with these options."""
        with _environment_of(self._sandbox):
            return check(self.path, **options)

    def assert_findings(self, *expected: str, **options: Any) -> Report:
        """Check, and fail unless the findings are just these, each `SEVERITY RULE [PATH[:LINE]]`.

        A `commit-pending` warning counts only if one is expected.
        """
        __tracebackhide__ = True
        report = self.check(**options)
        pending = any(Expected.parse(text).rule == "commit-pending" for text in expected)
        findings = [
            finding
            for finding in report.as_json()["findings"]
            if pending or (finding["severity"], finding["rule"]) != ("warning", "commit-pending")
        ]
        if problems := list(mismatches(expected, findings, lambda name: self.git("rev-parse", name))):
            raise AssertionError("\n".join([*problems, "", str(report)]))
        return report

    def _file(self, name: str) -> Path:
        file = Path(os.path.normpath(self.path / name))
        if not file.is_relative_to(self.path):
            raise ValueError(f"{name} is outside the book. Name a file relative to its top.")
        return file


def _environment_of(sandbox: Sandbox) -> AbstractContextManager[Any]:
    return mock.patch.dict(os.environ, sandbox.env, clear=True)


_ORIGINALS = pytest.StashKey[dict[str, Path]]()


@pytest.fixture
def make_book(
    pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory
) -> Callable[..., SampleBook]:
    """`make_book(domain, example=False, book_dir=".")` gives a new, committed book, tagged `start`.

    `domain` is a shipped domain's name or a domain file's path. Each is scaffolded once, and then copied.
    """
    # Imported here, so that test runs which make no book do not load the scaffolding.
    from threadbook.commands.scaffold.answers import read_domain
    from threadbook.commands.scaffold.init import start_book

    originals = pytestconfig.stash.setdefault(_ORIGINALS, {})

    def make(
        domain: str | os.PathLike[str] = "general", *, example: bool = False, book_dir: str = "."
    ) -> SampleBook:
        chosen = read_domain(os.fspath(domain))
        key = repr((chosen, example, book_dir))
        if key not in originals:
            folder = tmp_path_factory.mktemp("original").resolve()
            original = SampleBook(folder / "sample", Sandbox(folder))
            with _environment_of(original._sandbox):
                start_book(original.path, chosen, {"example": example, "book_dir": book_dir})
            shutil.rmtree(original.path / ".git/hooks", ignore_errors=True)
            original.git("tag", "start")
            originals[key] = original.path
        folder = tmp_path_factory.mktemp("book").resolve()
        shutil.copytree(originals[key], folder / "sample", symlinks=True)
        return SampleBook(folder / "sample", Sandbox(folder))

    return make
