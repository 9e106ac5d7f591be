"""Makes random histories of a book with real git. Every line has a number that no other line has."""

import itertools
import random
import re

from conflicts import LOG, MARK, only_grows, protected_texts, resolve_conflicts, unmerged, unredacted_copies
from repo import BOOK, WHY, Repo
from runner import run_cli


class RandomHistory:
    """A history that grows by moves that an honest team makes. A move returns False if it is not possible."""

    def __init__(self, path, seed, *, trunk, union, before_commit=lambda history, message: None):
        self.rng, self.trunk, self.before_commit = random.Random(f"{seed} {trunk}"), trunk, before_commit
        self.repo, self.numbers, self.diary = Repo.create(path), itertools.count(100), []
        self.branch, self.branches, self.redacts, self.last_check = "main", ["main"], True, ""
        # With a trunk, only the log may gain text before its end, so only the log gets the union driver.
        joined = (LOG,) if trunk else (LOG, "raw/*", "entries/*")
        self.repo.write(
            BOOK | {".gitattributes": "".join(f"{glob} merge=union\n" for glob in joined if union)}
        )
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
        return "".join(f"Row n{n} was pruned by Ada{n}.\n" for n in itertools.islice(self.numbers, count))

    def protected(self):
        found = (path for folder in ("entries", "raw") for path in (self.repo.path / folder).glob("*.md"))
        return sorted(path.relative_to(self.repo.path).as_posix() for path in found)

    def commit(self, what, trailer=""):
        self.diary.append(f"commit on {self.branch}: {what}")
        message = f"Record orchard work {next(self.numbers)}{WHY}{trailer}"
        self.repo.git("add", "-A")
        self.before_commit(self, message)
        self.repo.git("commit", "-q", "--allow-empty", "-m", message)
        return True

    def move(self):
        moves = {self.log: 5, self.append: 4, self.add: 2, self.rename: 2, self.redact: 2, self.fork: 3}
        moves |= {
            self.switch: 4,
            self.merge: 5,
            self.rebase: 3,
            self.squash: 2,
            self.clash: 9,
            self.redact_again: 6,
        }
        while not self.rng.choices(list(moves), list(moves.values()))[0]():
            pass

    def log(self):
        number = next(self.numbers)
        self.repo.append({LOG: f"\n## 2026-03-02 Session {number}: rows\n\n{self.lines(2)}"})
        return self.commit(f"session {number}")

    def append(self, path=None):
        if not self.protected():
            return False
        path = path or self.rng.choice(self.protected())
        self.repo.append({path: self.rng.choice(("", "\n")) + self.lines(self.rng.randint(1, 2))})
        return self.commit(f"append to {path}")

    def new_name(self):
        folder = self.rng.choice(("entries", "raw"))
        (self.repo.path / folder).mkdir(exist_ok=True)
        return f"{folder}/{next(self.numbers)}.md"

    def add(self, path=None):
        path = path or self.new_name()
        self.repo.write({path: "# Rows\n\n" + self.lines(self.rng.randint(1, 4))})
        return self.commit(f"add {path}")

    def rename(self, path=None):
        if not self.protected():
            return False
        path, target = path or self.rng.choice(self.protected()), self.new_name()
        (self.repo.path / path).rename(self.repo.path / target)
        self.repo.append({target: self.lines(self.rng.choice((0, 0, 1, 9)))})
        return self.commit(f"rename {path} to {target}")

    def redact(self, path=None):
        """Redact a name. In a given file it is the last one, which git cannot merge with an append."""
        last, path = bool(path), path or self.rng.choice([LOG, *self.protected()])
        text = self.repo.read(path)
        names = re.findall(r"Ada\d+", text)
        if not (names and self.redacts):
            return False
        name = names[-1] if last else self.rng.choice(names)
        self.repo.write({path: text.replace(name, MARK)})
        return self.commit(f"redact {name} in {path}", f"\n\nRedacts: {path}")

    def returned(self):
        """Return, for each file, the names that a merge has brought back beside their redaction."""
        return {
            path: names
            for path, text in protected_texts(self.repo).items()
            if (names := unredacted_copies(text))
        }

    def redact_again(self):
        if not (self.redacts and (returned := self.returned())):
            return False
        for path, names in returned.items():
            for name in names:
                answer = run_cli(self.repo.path, "redact", "--text", name, "--kind", "name", path)
                assert answer.status == 0, answer
        return self.commit(
            f"redact {returned} again", "\n" + "".join(f"\nRedacts: {path}" for path in returned)
        )

    def fork(self):
        if len(self.branches) > 2:
            return False
        self.branch = f"side{next(self.numbers)}"
        self.branches.append(self.branch)
        return self.git("switch", "-c", self.branch) and self.rng.choice((self.log, self.add))()

    def other(self):
        return self.rng.choice([branch for branch in self.branches if branch != self.branch] or [None])

    def go_to(self, branch):
        self.branch = branch
        return self.git("switch", branch)

    def switch(self):
        other = self.other()
        return other and self.go_to(other) and self.rng.choice((self.log, self.add, self.append))()

    def diverge(self):
        """Change one file here and on another branch, and return that branch. HEAD stays on this one."""
        if len(self.branches) == 1:
            self.branches.append(f"side{next(self.numbers)}")
            self.git("branch", self.branches[-1])
        here, there = self.branch, self.other() if self.branch == "main" else "main"
        shared = sorted(protected_texts(self.repo, there).keys() & set(self.protected()))
        path = self.rng.choice([LOG, self.new_name(), *self.rng.sample(shared, min(2, len(shared)))])
        for branch in (there, here):
            self.go_to(branch)
            if path == LOG:
                (self.rng.random() < 0.3 and self.redact(LOG)) or self.log()
            elif path in shared:
                self.rng.choice((self.append, self.append, self.rename, self.redact))(path) or self.append(
                    path
                )
            else:
                (self.repo.path / path).parent.mkdir(exist_ok=True)
                self.add(path)
        return there

    def clash(self):
        other = self.diverge()
        join = self.rng.choice((self.merge, self.squash if self.branch == "main" else self.rebase))
        join(other)
        return True

    def join(self, *flags, other=None):
        """Stage another branch's work, with each conflict resolved, and return that branch."""
        other = other or self.other()
        if not other or self.descends_from(other):
            return None
        for ours_first in self.rng.sample((True, False), 2):
            if not self.git("merge", *flags, other):
                resolve_conflicts(self, ours_first=ours_first)
            if self.may_land(other, squashed="--squash" in flags):
                return other
            self.git("reset", "--hard")
        return None

    def may_land(self, other, *, squashed):
        """Say whether the staged result is allowed: only a merge with no trunk may reorder protected text."""
        if not (self.trunk or squashed):
            return True
        forks = (
            self.repo.git("merge-base", "--all", "main", "HEAD", other).split() if self.trunk else ["HEAD"]
        )
        now = protected_texts(self.repo)
        return all(
            only_grows(protected_texts(self.repo, fork), now, between_sessions=self.trunk) for fork in forks
        )

    def merge(self, other=None):
        return self.join("--no-ff", "--no-commit", other=other) and self.commit("merge")

    def can_rebase(self):
        has_merges = self.repo.git("rev-list", "--merges", "main..HEAD")
        return not (self.branch == "main" or self.descends_from("main") or has_merges)

    def rebase(self, _=None):
        if not self.can_rebase():
            return False
        before, done = self.tip(), self.git("rebase", "main")
        while not done:
            assert unmerged(self.repo), self.diary
            resolve_conflicts(self, ours_first=True)
            done = self.git("rebase", "--continue")
        steps = ["HEAD"] if self.trunk else self.repo.git("rev-list", "--reverse", "main..HEAD").split()
        versions = [protected_texts(self.repo, revision) for revision in ("main", *steps)]
        return all(itertools.starmap(only_grows, itertools.pairwise(versions))) or not self.git(
            "reset", "--hard", before
        )

    def squash(self, other=None):
        if self.branch != "main" or not (other := self.join("--squash", other=other)):
            return False
        self.branches.remove(other)
        return self.commit("squash", "\n\n" + self.repo.read(".git/SQUASH_MSG"))  # it has the trailers
