"""The `conformance` command."""

import json
import os
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from threadbook.base import progress
from threadbook.cli.options import TEXT, format_option, say

if TYPE_CHECKING:
    from threadbook.conformance.cases import Case
    from threadbook.conformance.runner import CaseResult
    from threadbook.conformance.steps import CheckerCommand


@click.command("conformance")
@click.option("--checker", metavar="COMMAND", help="What comes before `check`. Default: this Threadbook.")
@click.option("--clause", "clauses", metavar="NAME", multiple=True, help="Only 6, 6.2, size or size-bytes.")
@click.option("--match", "-k", "words", type=TEXT, multiple=True, help="Only cases whose title holds this.")
@click.option("--list", "listing", is_flag=True, help="Print the cases, and run none.")
@click.option("--jobs", "-j", type=click.IntRange(1, 256), help="Cases at once. Default: one for each CPU.")
@click.option(
    "--timeout", type=click.IntRange(1, 86400), default=60, show_default=True, help="Seconds for one check."
)
@click.option("--keep", is_flag=True, help="Keep the repositories, and print where each failed one is.")
@format_option()
def command(
    checker: str | None,
    clauses: tuple[str, ...],
    words: tuple[str, ...],
    listing: bool,
    jobs: int | None,
    timeout: int,
    keep: bool,
    form: str,
) -> int:
    """Score a checker against the specification.

    Builds a small git repository for each case, runs `COMMAND check --format json` in it, and prints a
    score by clause. Exits 0 if no case fails, 1 if one does, and 2 if it could not run.

    \b
    Examples:
      threadbook conformance --clause size
      threadbook conformance --checker 'node ./checker.js' --keep
    """
    # Imported here, so that `threadbook --help` does not load jsonschema.
    from threadbook.conformance import runner
    from threadbook.conformance.cases import select
    from threadbook.conformance.steps import CheckerCommand

    cases = select(clauses, words)
    if listing:
        rows = [
            {"clause": case.clause.number, "title": case.clause.title, "case": case.title} for case in cases
        ]
        lines = (f"{row['clause']:6}{row['title']}: {row['case']}" for row in rows)
        click.echo(json.dumps(rows, indent=2) if form == "json" else "\n".join(lines))
        return 0
    program = CheckerCommand(checker, timeout)
    with ExitStack() as stack:
        folder = (
            tempfile.mkdtemp(prefix="threadbook-")
            if keep
            else stack.enter_context(
                tempfile.TemporaryDirectory("", "threadbook-", ignore_cleanup_errors=True)
            )
        )
        score = runner.as_json(_run(cases, program, Path(folder), jobs or os.cpu_count() or 1), kept=keep)
    if form == "json":
        click.echo(json.dumps(score, indent=2))
    else:
        for line in runner.as_text(score):
            say(line)
    if keep:
        say(f"The repositories are in {folder}.", aside=True)
    return 1 if score["summary"]["failed"] else 0


def _run(cases: Sequence["Case"], program: "CheckerCommand", folder: Path, jobs: int) -> list["CaseResult"]:
    from threadbook.conformance.runner import Runner

    pool = ThreadPoolExecutor(jobs)
    try:
        results = pool.map(Runner(folder, program).run, cases)
        return [next(results) for _ in progress.counted("Running cases", cases)]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        program.stop()
        pool.shutdown()
