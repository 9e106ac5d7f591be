"""Starting a book in a folder, among whatever it already holds, or setting up the one that is there."""

import os
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.base.package_data import data_root
from threadbook.base.text import canonical, to_bytes, to_text
from threadbook.base.wording import count, some
from threadbook.book.config import CONFIG_NAME, WAIVERS_NAME
from threadbook.book.contents import Book
from threadbook.book.waivers import HEADER, Waiver
from threadbook.checks.engine import audit, check_edit, open_subject
from threadbook.commands.scaffold import ci_files, dry_run, existing_files, ignores
from threadbook.commands.scaffold.answers import Answers, Domain, find_answers, free_name
from threadbook.commands.scaffold.clients import CLIENT_FILES, describe, wire
from threadbook.commands.scaffold.existing_files import BOOTSTRAPS, RULE_FILES, Seeding, with_setting
from threadbook.commands.scaffold.manifest import PRINTS_NAME, Prints, whole_source
from threadbook.commands.scaffold.render import (
    Origin,
    Rendering,
    Template,
    in_book,
    installed_origin,
    local_path,
    render,
)
from threadbook.commands.write.transaction import PlannedCommit, commit_all, exclusive, guard_scratch
from threadbook.git import commit as committing
from threadbook.git import hooks, log, setup
from threadbook.git.setup import Site
from threadbook.git.template_repo import Source
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Place

_NEVER_WAIVED = ("secret", "history", "layout", "commit", "policy")
_REASON = "It was here before the book"

_FIRST_MESSAGE = "Start the book\n\nSessions need a memory that outlasts them.\n"
_WIRING_MESSAGE = "Point the project's files at the book\n\nSessions and git did not know where it is.\n"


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
            for finding in audit(open_subject(place, Scope(), book)).errors
            if not finding.rule.startswith(_NEVER_WAIVED)
            and finding.path not in seeding.files
            and not (finding.path and (kind := book.kinds.get(finding.path)) and kind.is_a("bootstrap"))
        ]
        if not flaws:
            return
        path = place.root + WAIVERS_NAME
        lines = to_bytes("".join(Waiver(it.id, it.rule, it.path or "", _REASON).as_yaml() for it in flaws))
        old = place.disk(path).read_bytes() if place.disk(path).is_file() else HEADER.encode()
        seeding.files[path] = existing_files.appended(old, lines)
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
        staged = open_subject(place, Scope(staged=True), dry_run.as_committed(place, files))
        if leaks := check_edit(staged, rules=("secret-found",), paths=fresh).errors:
            raise ThreadbookError(
                "\n".join(["the first commit would hold a secret", *map(dry_run.in_a_line, leaks)]),
                "Nothing was written. Take it out, and run the command again. If it is no secret, end its "
                "line with `<!-- pragma: allowlist secret -->`.",
            )


@dataclass
class Started:
    folder: Path
    is_new: bool
    committed: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def start_book(folder: Path, domain: Domain | None, answers: Answers, *, ask: bool = False) -> Started:
    """`answers` holds only what the user gave."""
    answers = answers | (domain.answers if domain else {})
    with setup.open_site(folder) as site, exclusive(site):
        assert site.repository
        if stored := find_answers(site.folder):
            started = _wire_up(site, *stored, answers)
        elif os.path.lexists(site.folder / CONFIG_NAME):
            _refuse_changes({}, answers, f"Edit {CONFIG_NAME}, or delete it to start from the template.")
            started = Started(site.folder, False)
        else:
            started = _make(site, domain, answers, ask)
        if site.is_new_repository:
            started.notes.insert(0, "Made a git repository.")
        started.notes += filter(None, [hooks.install(site.repository)])
        guard_scratch(site)
    return started


def _make(site: Site, domain: Domain | None, answers: Answers, ask: bool) -> Started:
    repository = site.repository
    assert repository
    _refuse_inside_a_book(site)
    committing.refuse_unless_ready(repository)
    template = Template(installed_origin())
    rendering = _fill_in(site, template, answers, ask)
    rendering.files = ci_files.for_folder(rendering.files, site.root) | (domain.files if domain else {})

    seeding = Seeding(site, rendering)
    for name in dict.fromkeys([*BOOTSTRAPS, *rendering.files]):
        path = name.startswith(".threadbook/") and seeding.existing(name)
        if path and site.disk(path).read_bytes() != rendering.files[name]:
            raise ThreadbookError(f"{path} is in the way of a new book", "Move it, and try again.")
        if name.endswith("/SKILL.md") and seeding.is_blocked(name):  # clients often share one folder
            seeding.notes.append(f"Left out {name}: a file or a symlink has the name of its folder.")
        else:
            wire(seeding, name) if name in CLIENT_FILES else seeding.add(name)
    if not ci_files.can_name(site.root):
        seeding.notes.append("CI would misread the name of this folder, so there is no job for it.")
    seeding.files[site.root + PRINTS_NAME] = Prints().with_files(template.origin.time, seeding.made)
    if rendering.answers.get("keep_rules"):
        seeding.notes.append(
            f"Your {rendering.in_book('rules.md')} stands in for the template's, which tells sessions how to "
            "save. To get that one, rename yours, commit, and run `threadbook update`."
        )
    _settle_history(site, seeding, rendering.answers)
    ignores.uncover(seeding, dry_run.as_on_disk(site, seeding.files).config)
    describe(seeding)
    committed = Adoption(seeding).commit(_FIRST_MESSAGE, also=_own_files(seeding, domain))
    return Started(site.folder, True, committed, [*seeding.notes, *_caveats(template, rendering.answers)])


def _own_files(seeding: Seeding, domain: Domain | None) -> frozenset[str]:
    """A domain file that the user wrote right where the book keeps it."""
    paths = (seeding.existing(name) for name in (domain.files if domain else ()))
    return frozenset(filter(None, paths))


def _fill_in(site: Site, template: Template, answers: Answers, ask: bool) -> Rendering:
    assert site.repository

    def has_rules(known: Answers) -> bool:
        folder = (site.folder / in_book(known, "rules.md")).parent
        return folder.is_dir() and any(file.name.lower() == "rules.md" for file in folder.iterdir())

    name = free_name(site.folder)
    suggestions = {
        "project_name": to_text(os.fsencode(site.folder.name)),
        "trunk": setup.likely_trunk(site.repository),
    }
    if ask:  # a variant comes from a file: nobody types one at a prompt
        rendering = render(template, {"variant": {}} | answers, name, suggestions=suggestions, ask=True)
        answers = rendering.answers
        if not has_rules(answers):
            return rendering
    return render(template, answers | {"keep_rules": has_rules(answers)}, name, suggestions=suggestions)


def _wire_up(site: Site, name: str, stored: Answers, given: Answers) -> Started:
    """For a fresh clone, or what plain `copier copy` left."""
    repository = site.repository
    assert repository
    _refuse_changes(stored, given, "To change an answer, see `threadbook update --help`.")
    states = setup.uncommitted(repository, [site.root + name])
    is_uncommitted = states.get(site.root + name, "  ")[0] in "?!A"
    if is_uncommitted:
        committing.refuse_unless_ready(repository)
    recorded = str(stored.get("_src_path") or "")
    source = whole_source(site, recorded)
    seeding = Seeding(site, render(_template_of(stored | {"_src_path": source}), stored, name))
    if source != recorded:
        text = (site.folder / name).read_bytes()
        seeding.files[site.root + name] = with_setting(text, ("_src_path",), source)
        seeding.notes.append(f"Stored the template's whole path in {site.root}{name}: {source}")
    for rules in RULE_FILES:
        seeding.add(rules)
    for settings in (it for it in CLIENT_FILES if it in seeding.rendering.files):
        wire(seeding, settings)
    for bootstrap in BOOTSTRAPS:
        path = seeding.existing(bootstrap)
        if path and (is_uncommitted or bootstrap in seeding.rendering.files):
            is_older = is_uncommitted and log.read_at(repository, "HEAD", path) is not None
            if is_older or not seeding.points_at_book(bootstrap):
                seeding.add_bootstrap(bootstrap)
    if not is_uncommitted:
        seeding.found.clear()
        if seeding.files:
            committing.refuse_unless_ready(repository)
        return Started(site.folder, False, Adoption(seeding).commit(_WIRING_MESSAGE), seeding.notes)

    _settle_history(site, seeding, stored)
    ignores.uncover(seeding, dry_run.as_on_disk(site, seeding.files).config)
    describe(seeding)
    seeding.rendering.files = ci_files.for_folder(seeding.rendering.files, site.root)
    for gate in ci_files.GATES if site.root else ():
        if gate in seeding.rendering.files:
            seeding.add(gate)
            seeding.notes.append(f"Only the top of a repository counts, so {site.root}{gate} can go.")
    own = [it.relative_to(site.folder).as_posix() for it in site.folder.glob(".threadbook/**/*")]
    own += [it for it in seeding.rendering.files if not (site.root and it in ci_files.GATES)]
    states = setup.uncommitted(repository, [site.root + it for it in own])
    also = frozenset(path for path, state in states.items() if state[0] in "?!A")
    return Started(site.folder, True, Adoption(seeding).commit(_FIRST_MESSAGE, also=also), seeding.notes)


def _template_of(answers: Answers) -> Template:
    """The book's own version if it is on this machine, and else the installed one."""
    recorded = str(answers.get("_src_path"))
    source = Source.at(folder) if (folder := local_path(recorded)) else None
    if source and (commit := source.commit(str(answers.get("_commit")))):
        return Template(Origin(recorded, commit), source)
    return Template(installed_origin())


def _settle_history(site: Site, seeding: Seeding, answers: Answers) -> None:
    """The audit starts here, and the trunk has to exist."""
    repository = site.repository
    assert repository
    trunk = answers.get("trunk") if answers.get("workflow") == "pull-requests" else None
    if trunk and not repository.head:
        setup.name_first_branch(repository, trunk)
    elif trunk and not setup.has_branch(repository, trunk):
        hint = f"Name the one that pull requests merge into, such as {setup.likely_trunk(repository)}."
        raise ThreadbookError(f"the trunk `{trunk}` is no branch here", hint)
    if repository.head:
        path = site.root + CONFIG_NAME
        config = seeding.files.get(path) or site.disk(path).read_bytes()
        if not re.search(rb"(?m)^[^#]*\bsince:", canonical(config)):
            seeding.files[path] = with_setting(config, ("history", "since"), setup.last_shared(repository))


def _refuse_changes(stored: Answers, given: Answers, hint: str) -> None:
    if differing := [name for name, value in given.items() if stored.get(name) != value]:
        raise ThreadbookError(f"there is a book here already, so `{differing[0]}` cannot be set", hint)


def _refuse_inside_a_book(site: Site) -> None:
    above = (it for it in site.folder.parents if it.is_relative_to(site.top))
    if outer := next((it for it in above if (it / CONFIG_NAME).is_file()), None):
        with Place(outer) as place:
            if place.working_book().config.claims(site.root + "state.md"):
                hint = f"Choose another folder. To wire up that book, run `threadbook init` in {outer}."
                raise ThreadbookError(f"{site.folder} is a part of the book in {outer}", hint)


def _caveats(template: Template, answers: Answers) -> list[str]:
    origin, notes = template.origin, []
    if (checkout := Source.at(data_root())) and checkout.has_draft():
        notes.append("The template has uncommitted changes. An update will take them for your own edits.")
    if answers.get("ci") != "none" and local_path(origin.source):
        notes.append(
            f"The checker comes from a local path, which hosted CI cannot reach: {origin.source}. "
            "Before you push, run `threadbook update --source URL`."
        )
    return notes
