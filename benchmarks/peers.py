"""Times single-purpose tools on their share of a check's work. The slow ones get a sample."""

import json
import random
import subprocess
import sys
from pathlib import Path

from timing import Job, time_once

from threadbook.base.package_data import schemas_dir
from threadbook.git.workspace import Workspace

SAMPLE = 20  # a slow tool gets one twentieth of the work


def detect_secrets(book: Path, work: Path) -> float:
    """Time detect-secrets. It cannot read history, so it gets only the text that commits add."""
    patch = subprocess.check_output(["git", "log", "-p", "-U0", "--format=%x00%B"], cwd=book).split(b"\0")
    texts = [_added_lines(commit) for commit in patch]
    sample = random.Random(1).sample(texts, len(texts) // SAMPLE)
    folder, empty = work / "added", work / "nothing"
    folder.mkdir()
    empty.mkdir()
    for number in range(0, len(sample), 10):
        (folder / f"{number}.md").write_bytes(b"\n".join(sample[number : number + 10]))
    command = [sys.executable, "-m", "detect_secrets", "--cores=1", "scan", "--all-files", "--no-verify"]
    return _scaled(Job(command, folder), Job(command, empty), sum(map(len, texts)) / sum(map(len, sample)))


def gitlint(book: Path, programs: Path) -> float:
    commits = int(subprocess.check_output(["git", "rev-list", "--count", "HEAD"], cwd=book))

    def job(count: int) -> Job:
        return Job(
            [programs / "gitlint", "--ignore-stdin", "--commits", f"HEAD~{count}..HEAD"],
            book,
            statuses=range(253),
        )

    return _scaled(job(commits // SAMPLE + 1), job(1), SAMPLE)


def check_jsonschema(book: Path, work: Path, programs: Path) -> float:
    """Time check-jsonschema. It reads no Markdown, so each record is first made into JSON, untimed."""
    by_schema: dict[str, list[Path]] = {}
    (work / "records").mkdir()
    with Workspace(book) as workspace:
        contents = workspace.working_book()
        for number, (path, kind) in enumerate(contents.records.items()):
            if kind.schema:
                file = work / "records" / f"{number}.json"
                file.write_text(json.dumps(contents.record(path).as_json()), "utf-8")
                by_schema.setdefault(kind.schema, []).append(file)
    command: list[str | Path] = [programs / "check-jsonschema", "--regex-variant", "python", "--schemafile"]
    jobs = [
        Job([*command, schemas_dir() / "records" / name, *files], work) for name, files in by_schema.items()
    ]
    return sum(time_once(job).seconds for job in jobs)


def _added_lines(patch: bytes) -> bytes:
    lines = patch.split(b"\n")
    return b"\n".join(line[1:] for line in lines if line.startswith(b"+") and not line.startswith(b"++"))


def _scaled(sample: Job, nothing: Job, factor: float) -> float:
    """Estimate the time for `factor` times the sample. Start-up is paid once, and only the rest grows."""
    start = min(time_once(nothing).seconds for _ in range(3))
    return start + (time_once(sample).seconds - start) * factor
