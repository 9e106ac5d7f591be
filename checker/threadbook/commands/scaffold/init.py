"""Starting a book in a folder, or wiring up the one that is there."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.base.package_data import data_root
from threadbook.base.text import canonical
from threadbook.book.config import CONFIG_NAME
from threadbook.book.snapshot import to_text
from threadbook.commands.scaffold import ci_files, dry_run, ignores
from threadbook.commands.scaffold.adoption import Adoption
from threadbook.commands.scaffold.answers import Answers, find_answers, free_name
from threadbook.commands.scaffold.clients import CLIENT_FILES, describe, wire
from threadbook.commands.scaffold.existing_files import BOOTSTRAPS, RULE_FILES, Seeding
from threadbook.commands.scaffold.manifest import PRINTS_NAME, Prints
from threadbook.commands.scaffold.origin import Origin, installed_origin, local_path
from threadbook.commands.scaffold.pin import whole_source
from threadbook.commands.scaffold.render import Rendering, Template, in_book, render
from threadbook.commands.scaffold.settings import with_setting
from threadbook.commands.scaffold.variant import Domain
from threadbook.commands.write.transaction import exclusive
from threadbook.commands.write.upkeep import guard_scratch
from threadbook.git import commit as committing
from threadbook.git import hooks, setup, versions
from threadbook.git.setup import Site
from threadbook.git.template_repo import Source
from threadbook.git.workspace import Place

_FIRST_MESSAGE = "Start the book\n\nSessions need a memory that outlasts them.\n"
_WIRING_MESSAGE = "Point the project's files at the book\n\nSessions and git did not know where it is.\n"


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
            is_older = is_uncommitted and versions.read_at(repository, "HEAD", path) is not None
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
