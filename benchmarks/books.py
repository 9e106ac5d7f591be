"""Made-up books with long histories, built with `git fast-import`. One shape always gives the same text."""

import random
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from pathlib import Path
from pydoc_data.topics import topics
from typing import NamedTuple

Commit = tuple[str, dict[str, str]]  # the message, and the files that it writes

_START = date(2020, 1, 1)
_ACTIVE = 6  # how many threads are active at a time


class Shape(NamedTuple):
    name: str
    commits: int
    files: int
    sessions: int
    megabytes: float


USUAL = Shape("usual", 1_000, 500, 250, 2)
LARGE = Shape("large", 10_000, 5_000, 2_500, 20)


class Prose:
    """English that never repeats: a Markov chain over the language reference that ships with Python."""

    def __init__(self) -> None:
        self.random = random.Random(7)
        words = re.findall(r"\b[A-Za-z]{2,}[,.]?(?=\s)", " ".join(topics[key] for key in sorted(topics)))
        self.followers = defaultdict(list)
        for word, following in zip(words, [*words[1:], words[0]], strict=True):
            self.followers[word].append(following)
        self.word = words[0]

    def words(self, count: int) -> str:
        found = []
        for _ in range(count):
            self.word = self.random.choice(self.followers[self.word])
            found.append(self.word)
        return " ".join(found)

    def title(self) -> str:
        return re.sub("[,.]", "", self.words(4)).capitalize()

    def text(self, size: int) -> str:
        paragraphs: list[str] = []
        while sum(map(len, paragraphs)) < size:
            roll = self.random.random()
            if roll < 0.2:
                paragraphs.append("\n".join(f"- {self.words(9)}" for _ in range(3)))
            elif roll < 0.4:
                paragraphs.append(
                    f"“{self.words(12)}” — *{self.words(2)}*, `{self.words(1)}` {self.words(25)}."
                )
            else:
                paragraphs.append(self.words(self.random.randint(25, 70)) + ".")
        return "\n\n".join(paragraphs) + "\n"


def _commits(shape: Shape, log: str) -> Iterator[Commit]:
    """Yield four commits a session: two of entries or people, one of a thread, one of the state and log."""
    prose = Prose()
    rng = prose.random
    people, threads = shape.files // 25, shape.files // 50
    outputs = shape.files - people - threads - 30
    entries = outputs * 7 // 10
    size = int(shape.megabytes * 1e6 * 0.9 / outputs)
    known: dict[int, list[str]] = defaultdict(list)
    timelines: dict[int, list[str]] = defaultdict(list)
    titles = [f"{prose.title()} {number}" for number in range(threads)]
    entry_count, source_count, last_decision = 0, 0, ""

    def person(number: int) -> dict[str, str]:
        facts = "\n".join(known[number])
        text = f"# Person {number}\n\n## Role\n\nColleague\n\n## Knows\n\n{facts}\n\n## Doesn't Know\n"
        return {f"people/person-{number}.md": text}

    def thread(number: int, status: str) -> dict[str, str]:
        text = f"# {titles[number]}\n\nStatus: {status}\n\n## Timeline\n\n" + "\n".join(timelines[number])
        return {f"threads/thread-{number}.md": text + "\n"}

    for session in range(1, shape.sessions + 1):
        day = (_START + timedelta(days=session)).isoformat()
        body = f"\n\n{prose.words(14)}.\n\nSession: {session}\n"
        written = []
        for slot in (2 * session - 1, 2 * session):
            title = prose.title()
            if entry_count < entries * slot // (2 * shape.sessions):
                entry_count += 1
                name = f"{day}-{title.lower().replace(' ', '-')}-{entry_count}.md"
                head = f"# {title}\n\nDate: {day}\n"
                files = {}
                if source_count < (outputs - entries) * entry_count // entries:
                    source_count += 1
                    files[f"raw/{name}"] = prose.text(size)
                    head += f"Source: [notes](../{'../' * (entry_count % 4 == 0)}raw/{name})\n"
                if entry_count % 4:
                    path, text = f"entries/{name}", prose.text(size)
                else:
                    sections = ("Context", "Decision", "Rationale", "Consequences")
                    head += "Status: accepted\n" + (
                        f"Supersedes: [old]({last_decision})\n"
                        if last_decision and entry_count % 40 == 0
                        else ""
                    )
                    path, last_decision = f"entries/decisions/{name}", name
                    text = "\n".join(f"## {heading}\n\n{prose.text(size // 5)}" for heading in sections)
                written.append(f"[{title}]({path})")
                yield f"Write up {title} {entry_count}{body}", files | {path: f"{head}\n{text}"}
            else:
                number = len(known) if len(known) < people else rng.randrange(people)
                cited = f" ({day}, session {session - 1})" if session > 1 else ""
                known[number].append(f"- {prose.words(7)} {slot}{cited}")
                yield f"Record what person {number} learnt{body}", person(number)

        first = (threads - _ACTIVE) * session // shape.sessions
        active, files = range(first, first + _ACTIVE), {}
        for number in active:
            if number % _ACTIVE == session % _ACTIVE or not timelines[number]:
                timelines[number].append(f"- {day}: {prose.words(10)}, with Person {rng.randrange(people)}")
                files |= thread(number, "active")
        yield f"Follow the threads of {day}{body}", files | (thread(first - 1, "closed") if first else {})

        listed = "\n".join(f"- [{titles[number]}](threads/thread-{number}.md)" for number in active)
        state = f"# State\n\n## Current Situation\n\n{prose.words(60)}\n\n## Active Threads\n\n{listed}\n"
        log += (
            f"\n## {day} Session {session}: {prose.title()}\n\n- Why (session {session}): {prose.words(24)}\n"
        )
        log += f"- Entries (session {session}): {', '.join(written)}\n" if written else ""
        yield f"Close session {session} on {prose.title()}{body}", {"state.md": state, "session-log.md": log}


def build(shape: Shape, folder: Path) -> None:
    """Make an engineering book with `init`, add the history, and pack it as `git gc` would."""
    subprocess.run(["git", "init", "-q", "-b", "main", str(folder)], check=True)
    init = [sys.executable, "-m", "threadbook", "init", str(folder), "--domain", "engineering", "--defaults"]
    subprocess.run(init, check=True, stdout=subprocess.DEVNULL)
    add_commits(folder, _commits(shape, (folder / "session-log.md").read_text("utf-8")))


def add_unrelated_files(folder: Path, count: int) -> None:
    """Commit a large code base beside the book. One file in twenty is a Markdown page."""
    files = {}
    for number in range(count):
        name = f"unit-{number}.py" if number % 20 else f"unit-{number}.md"
        files[f"services/part-{number // 500}/module-{number // 20}/{name}"] = f"LIMIT = {number}\n"
    add_commits(folder, [("Add the services", files)])


def add_unrelated_commits(folder: Path, count: int) -> None:
    """Add commits that change only code."""
    add_commits(
        folder,
        (
            (f"Tune step {number}", {f"src/part_{number % 20}/step_{number % 400}.py": f"LIMIT = {number}\n"})
            for number in range(count)
        ),
    )


def add_named_code(folder: Path) -> None:
    """Add 300 modules, name twenty of them in threads, and then change some."""
    modules = {f"src/step_{number}.py": f"def run_step_{number}():\n    pass\n" for number in range(300)}
    threads = {}
    for number in range(80, 100):
        path = f"threads/thread-{number}.md"
        threads[path] = (folder / path).read_text(
            "utf-8"
        ) + f"- `run_step_{number}` is in `src/step_{number}.py`.\n"
    edits = [("Tune a step", {path: f"{modules[path]}# Tuned\n"}) for path in list(modules)[75:85]]
    add_commits(
        folder, [("Add the steps", modules), ("Name the steps\n\nThe threads need them.\n", threads), *edits]
    )


def add_commits(folder: Path, commits: Iterable[Commit]) -> None:
    """Add commits to main, six hours apart, then pack the repository and check them out."""
    branch = "refs/heads/main"
    earlier = int(subprocess.check_output(["git", "rev-list", "--count", branch], cwd=folder)) - 1
    command = ["git", "-c", "core.compression=1", "fast-import", "--quiet"]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE) as git:
        assert git.stdin
        for number, (message, files) in enumerate(commits):
            stamp = 1_577_836_800 + (earlier + number) * 21_600
            git.stdin.write(
                f"commit {branch}\ncommitter Sample <sample@example.org> {stamp} +0000\n".encode()
            )
            git.stdin.write(_data(message) + (b"" if number else f"from {branch}^0\n".encode()))
            for path, text in files.items():
                git.stdin.write(f"M 100644 inline {path}\n".encode() + _data(text))
    if git.returncode:
        raise SystemExit("git fast-import failed")
    for step in (["reset", "-q", "--hard"], ["repack", "-adfq"]):
        subprocess.run(["git", *step], cwd=folder, check=True)
    subprocess.run(["git", "update-index", "-q", "--refresh"], cwd=folder, check=True)


def _data(text: str) -> bytes:
    data = text.encode()
    return b"data %d\n%s\n" % (len(data), data)
