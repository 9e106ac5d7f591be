"""`pytest --threadbook`: one test for each rule.

Every pytest run imports this plugin, so the rest of Threadbook is imported only inside functions.
"""

import warnings
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from threadbook.api import Report

_REPORTER = pytest.StashKey[str]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("threadbook", "checking a Threadbook book")
    group.addoption("--threadbook", action="store_true", help="Check the book, with one test for each rule.")
    group.addoption(
        "--threadbook-dir",
        action="append",
        metavar="DIR",
        help="The folder of a book, from pytest's rootdir. May be repeated. Default: the rootdir.",
    )
    group.addoption("--threadbook-base", metavar="REV", help="Check only the commits that REV lacks.")
    group.addoption("--threadbook-strict", action="store_true", help="Fail on warnings too.")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "threadbook: a rule of the book's checker (pytest --threadbook)")


@pytest.hookimpl(tryfirst=True)  # before -k and -m choose among the tests
def pytest_collection_modifyitems(
    session: pytest.Session, config: pytest.Config, items: list[pytest.Item]
) -> None:
    if not any(config.getoption(f"threadbook{name}") for name in ("", "_dir", "_base", "_strict")):
        return
    for folder in dict.fromkeys(config.getoption("threadbook_dir") or ["."]):
        name = "threadbook" if folder == "." else f"threadbook[{folder}]"
        book = BookCollector.from_parent(session, name=name, nodeid=name, path=config.rootpath / folder)
        items.extend(session.genitems(book))


class BookCollector(pytest.Collector):
    """Collects one test for each rule, for the book in one folder."""

    def collect(self) -> Iterator["RuleTest"]:
        from threadbook.checks.registry import all_rules

        for name in all_rules():
            test = RuleTest.from_parent(self, name=name)
            test.add_marker("threadbook")
            yield test

    @cached_property
    def report(self) -> "Report | str":
        """The one check that all its tests share, or the reason why it could not run."""
        from threadbook.api import ThreadbookError, check

        try:
            return check(self.path, base=self.config.getoption("threadbook_base"))
        except ThreadbookError as error:
            return f"the book could not be checked: {error.message}\n{error.hint}"

    @cached_property
    def switched_off(self) -> set[str]:
        from threadbook.checks.registry import all_rules
        from threadbook.git.workspace import Workspace

        with Workspace(self.path) as workspace:
            config = workspace.working_book().config
        return {
            rule.id for rule in all_rules().values() if rule.severity(config) == "off" and not rule.mandatory
        }


class BookWarning(UserWarning):
    """A finding that fails no test."""


class RuleTest(pytest.Item):
    """Passes if the shared check found no error of one rule."""

    def runtest(self) -> None:
        book = self.parent
        assert isinstance(book, BookCollector)
        if isinstance(book.report, str):
            # Only the first test that runs fails with the cause. The others are skipped.
            if book.stash.setdefault(_REPORTER, self.name) != self.name:
                pytest.skip("the book could not be checked")
            pytest.fail(book.report, pytrace=False)
        findings = [finding for finding in book.report.findings if finding.rule == self.name]
        if not findings and self.name in book.switched_off:
            pytest.skip("this rule is off in threadbook.yml")
        strict = self.config.getoption("threadbook_strict")
        if any(strict or finding.severity == "error" for finding in findings):
            pytest.fail("\n\n".join(map(str, findings)), pytrace=False)
        for finding in findings:
            # This bypasses the warning filters, so that `filterwarnings = error` does not fail the test.
            location = (finding.path or book.name, finding.line or 0)
            message = warnings.WarningMessage(BookWarning(str(finding)), BookWarning, *location, line="")
            self.ihook.pytest_warning_recorded.call_historic(
                kwargs={
                    "warning_message": message,
                    "when": "runtest",
                    "nodeid": self.nodeid,
                    "location": None,
                }
            )

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.nodeid
