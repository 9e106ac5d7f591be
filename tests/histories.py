"""Random histories of a book, made with real git. Every line has a number that no other line has."""

import itertools
import random
import re

from kit import BOOK, WHY, Repo

LOG = "session-log.md"


class History:
    """Each move is something that an honest team does. It returns False if it cannot be done just now."""

    def __init__(self, path, seed, *, trunk, before_commit=lambda history, message: None):
        self.rng, self.trunk, self.before_commit = random.Random(f"{seed} {trunk}"), trunk, before_commit
        self.repo, self.numbers, self.diary = Repo.create(path), itertools.count(100), []
        self.branch, self.branches, self.redacts, self.last_check = "main", ["main"], True, ""
        # With a trunk, only the log may gain text before its end, so only the log is joined blindly.
        joined = (LOG,) if trunk else (LOG, "raw/*", "entries/*")
        self.repo.write(BOOK | {".gitattributes": "".join(f"{it} merge=union\n" for it in joined)})
        self.repo.write({"entries/count.md": "# Count\n\n" + self.lines(4), "raw/count.md": self.lines(4)})
        if trunk:
            self.repo.write({"threadbook.yml": "history: {trunk: main}\n"})
        self.repo.commit("Start the orchard book" + WHY)

    def git(self, *args):
        self.diary.append("git " + " ".join(args))
        return self.repo.run("git", *args, check=False).returncode == 0

    def tip(self, revision="HEAD"):
        return self.repo.git("rev-parse", revision)

    def descends_from(self, commit):
        return (
            self.repo.run("git", "merge-base", "--is-ancestor", commit, "HEAD", check=False).returncode == 0
        )

    def lines(self, count):
        return "".join(f"Row n{next(self.numbers)} was pruned by Ada.\n" for _ in range(count))

    def protected(self):
        found = (it for folder in ("entries", "raw") for it in (self.repo.path / folder).glob("*.md"))
        return sorted(it.relative_to(self.repo.path).as_posix() for it in found)

    def commit(self, what, trailer=""):
        self.diary.append(f"commit on {self.branch}: {what}")
        message = f"Record orchard work {next(self.numbers)}{WHY}{trailer}"
        self.repo.git("add", "-A")
        self.before_commit(self, message)
        self.repo.git("commit", "-q", "--allow-empty", "-m", message)
        return True

    def move(self):
        moves = {self.log: 5, self.append: 4, self.add: 2, self.rename: 2, self.redact: 2, self.fork: 3}
        moves |= {self.switch: 4, self.merge: 5, self.rebase: 3, self.squash: 2}
        while not self.rng.choices(list(moves), list(moves.values()))[0]():
            pass

    def log(self):
        number = next(self.numbers)
        self.repo.append({LOG: f"\n## 2026-03-02 Session {number}: rows\n\n{self.lines(2)}"})
        return self.commit(f"session {number}")

    def append(self):
        if not self.protected():
            return False
        path = self.rng.choice(self.protected())
        self.repo.append({path: self.rng.choice(("", "\n")) + self.lines(self.rng.randint(1, 2))})
        return self.commit(f"append to {path}")

    def new_name(self):
        folder = self.rng.choice(("entries", "raw"))
        (self.repo.path / folder).mkdir(exist_ok=True)
        return f"{folder}/{next(self.numbers)}.md"

    def add(self):
        path = self.new_name()
        self.repo.write({path: "# Rows\n\n" + self.lines(self.rng.randint(1, 4))})
        return self.commit(f"add {path}")

    def rename(self):
        if not self.protected():
            return False
        path, target = self.rng.choice(self.protected()), self.new_name()
        (self.repo.path / path).rename(self.repo.path / target)
        self.repo.append({target: self.lines(self.rng.randint(0, 1))})
        return self.commit(f"rename {path} to {target}")

    def redact(self):
        path = self.rng.choice([LOG, *self.protected()])
        text = self.repo.read(path)
        # Git's union of a redaction with an append next to it keeps both forms of the line.
        names = list(re.finditer(r"Ada(?=\.\nRow)", text))
        if not (names and self.redacts):
            return False
        name = self.rng.choice(names)
        self.repo.write({path: f"{text[: name.start()]}[REDACTED:name]{text[name.end() :]}"})
        return self.commit(f"redact {path} at {text[: name.start()].split()[-4]}", f"\n\nRedacts: {path}")

    def fork(self):
        if len(self.branches) > 2:
            return False
        self.branch = f"side{next(self.numbers)}"
        self.branches.append(self.branch)
        return self.git("switch", "-c", self.branch) and self.rng.choice((self.log, self.add))()

    def other(self):
        return self.rng.choice([it for it in self.branches if it != self.branch] or [None])

    def switch(self):
        if not (other := self.other()):
            return False
        self.branch = other
        return self.git("switch", other) and self.rng.choice((self.log, self.add, self.append))()

    def join(self, *flags):
        """Stage another branch's work, and name that branch. A conflict is left to another day."""
        other = self.other()
        if not other or self.descends_from(other):
            return None
        if self.git("merge", *flags, other):
            return other
        self.git("reset", "--hard")
        return None

    def merge(self):
        return self.join("--no-ff", "--no-commit") and self.commit("merge")

    def has_merges(self, *revisions):
        return bool(self.repo.git("rev-list", "--merges", *revisions))

    def rebase(self):
        if self.branch == "main" or self.descends_from("main") or self.has_merges("main...HEAD"):
            return False
        return self.git("rebase", "main") or not self.git("rebase", "--abort")

    def squash(self):
        if self.branch != "main" or not (other := self.join("--squash")):
            return False
        if not self.trunk and self.has_merges(f"main...{other}"):
            # The squash may put text before the end, which only a trunk allows.
            return not self.git("reset", "--hard")
        self.branches.remove(other)
        return self.commit("squash", "\n\n" + self.repo.read(".git/SQUASH_MSG"))  # it has the trailers
