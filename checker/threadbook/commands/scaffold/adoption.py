"""Making the first commit of a book, among whatever the folder already holds."""

import os
from collections import Counter
from dataclasses import dataclass, field

from threadbook.base.errors import ThreadbookError
from threadbook.book.config import CONFIG_NAME, WAIVERS_NAME
from threadbook.book.contents import Book
from threadbook.book.snapshot import to_bytes
from threadbook.book.waivers import HEADER, Waiver
from threadbook.checks.finding import count, some
from threadbook.commands.scaffold import dry_run, joining
from threadbook.commands.scaffold.existing_files import BOOTSTRAPS, Seeding
from threadbook.commands.write.transaction import PlannedCommit, commit_all
from threadbook.git import setup

_NEVER_WAIVED = ("secret", "history", "layout", "commit", "policy")
_REASON = "It was here before the book"


@dataclass
class Adoption:
    seeding: Seeding
    to_commit: set[str] = field(default_factory=set)

    def commit(self, message: str, *, also: frozenset[str] = frozenset()) -> list[str]:
        """`also` names files on disk that the template made earlier. Returns the paths committed."""
        seeding, place = self.seeding, self.seeding.place
        self._choose(also)
        if place.root + CONFIG_NAME in self.to_commit:
            book = dry_run.as_on_disk(place, seeding.files)
            self._describe_claims(book)
            self._waive_old_flaws(book)
        self._refuse_secrets()
        paths = sorted(self.to_commit)
        # The answers go last: with them there, the next `init` takes the book for made.
        answers = place.root + seeding.rendering.answers_name
        files = dict(sorted(seeding.files.items(), key=lambda pair: pair[0] == answers))
        commits = [PlannedCommit(paths, message)] if paths else []
        return paths if commit_all(place, files, commits, executable=seeding.executable) else []

    def _choose(self, also: frozenset[str]) -> None:
        """What the user has not committed is theirs to commit, unless this is the first commit of all."""
        seeding, place = self.seeding, self.seeding.place
        assert place.repository
        paths = {*seeding.files, *seeding.found, *also}
        states = setup.uncommitted(place.repository, paths)
        ignored = setup.ignored(place.repository, paths)
        if ignored and (rules := place.root + ".gitignore") in seeding.files:
            ignored = setup.ignored_under(place.repository, ignored, {rules: seeding.files[rules]})
        left = []
        for path in sorted(paths):
            is_new = not os.path.lexists(place.disk(path))
            state = states.get(path)
            if path in ignored:
                if (is_new or path in also) and self._is_needed(path):
                    self.to_commit.add(path)
                elif path in seeding.files:
                    seeding.notes.append(f"Git ignores {path}, so it stays out of the commit.")
            elif path in seeding.private and state:
                left += [path] * (path in seeding.files)
            elif path in also or (state == "??" and not place.repository.head):
                self.to_commit.update([path] if state and not place.disk(path).is_dir() else [])
            elif path in seeding.files:
                left.append(path) if state else self.to_commit.add(path)
        if left:
            seeding.notes.append(
                f"You had uncommitted work in {some(left)}. Commit the book's lines there along with it."
            )

    def _is_needed(self, path: str) -> bool:
        rendering = self.seeding.rendering
        name = path.removeprefix(self.seeding.place.root)
        records = map(rendering.in_book, ("state.md", "rules.md", "identity.md", "session-log.md"))
        needed = (CONFIG_NAME, BOOTSTRAPS[0], rendering.answers_name, *records)
        return name in needed or name.startswith(".threadbook/")

    def _describe_claims(self, book: Book) -> None:
        seeding = self.seeding
        claimed: Counter[tuple[str, str]] = Counter()
        for path, kind in book.kinds.items():
            is_ours = path in seeding.files or (path in self.to_commit and path not in seeding.found)
            if not (is_ours or kind.is_a("bootstrap") or kind.is_a("config")):
                first, slash, _ = path.removeprefix(book.config.folder).partition("/")
                claimed[book.config.folder + first + slash, kind.category] += 1
        for (name, category), number in claimed.items():
            what = f"the {count(number, 'file')} in {name}" if name.endswith("/") else name
            seeding.notes.append(f"Kept {what}, now part of the book ({category}).")

    def _waive_old_flaws(self, book: Book) -> None:
        """A user's older notes need not have the form of records. New flaws in them still count."""
        seeding, place = self.seeding, self.seeding.place
        if all(path in seeding.made or path in seeding.files for path in book.kinds):
            return
        flaws = [
            finding
            for finding in dry_run.errors(dry_run.check(place, book, as_commit=False))
            if not finding.rule.startswith(_NEVER_WAIVED)
            and finding.path not in seeding.files
            and not (finding.path and (kind := book.kinds.get(finding.path)) and kind.is_a("bootstrap"))
        ]
        if not flaws:
            return
        path = place.root + WAIVERS_NAME
        lines = to_bytes("".join(Waiver(it.id, it.rule, it.path or "", _REASON).as_yaml() for it in flaws))
        old = place.disk(path).read_bytes() if place.disk(path).is_file() else HEADER.encode()
        seeding.files[path] = joining.appended(old, lines)
        self.to_commit.add(path)
        seeding.notes += [
            f"Waived {count(len(flaws), 'finding')} in your older files. To see one again, delete its line "
            f"from {path}.",
            *map(dry_run.in_a_line, flaws[:5]),
        ]

    def _refuse_secrets(self) -> None:
        seeding, place = self.seeding, self.seeding.place
        assert place.repository
        states = setup.uncommitted(place.repository, self.to_commit)
        fresh = {path for path in states if place.disk(path).is_file() and not place.disk(path).is_symlink()}
        if not fresh:
            return
        files = {path: place.disk(path).read_bytes() for path in fresh} | seeding.files
        report = dry_run.check(place, dry_run.as_committed(place, files), as_commit=True)
        if leaks := [it for it in dry_run.errors(report) if it.rule == "secret-found" and it.path in fresh]:
            raise ThreadbookError(
                "\n".join(["the first commit would hold a secret", *map(dry_run.in_a_line, leaks)]),
                "Nothing was written. Take it out, and run the command again. If it is no secret, end its "
                "line with `<!-- pragma: allowlist secret -->`.",
            )
