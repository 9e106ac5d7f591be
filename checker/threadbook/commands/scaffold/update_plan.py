"""Working out what an update does to each file. Nothing is written here."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from threadbook.base.clients import all_clients, clients_named
from threadbook.base.errors import ThreadbookError
from threadbook.base.text import canonical, encode_like
from threadbook.book.config import CONFIG_NAME, Config
from threadbook.commands.scaffold import ci_files, clients, existing_files
from threadbook.commands.scaffold.answers import DOMAIN_FILE, Answers, parse_answers
from threadbook.commands.scaffold.ci_files import for_folder
from threadbook.commands.scaffold.existing_files import (
    BLOCK_NAME,
    BOOTSTRAPS,
    RULE_FILES,
    Seeding,
    with_setting,
)
from threadbook.commands.scaffold.manifest import LAUNCHER, PRINTS_NAME, Prints
from threadbook.commands.scaffold.render import Origin, Template, render
from threadbook.git import log, setup
from threadbook.git.merge import ConflictPolicy, merge_text
from threadbook.git.template_repo import Source
from threadbook.git.workspace import Place

OnConflict = Literal["stop", "mine", "template", "mark"]

_SKILLS = "threadbook-*/SKILL.md"
_PREFER: dict[OnConflict, ConflictPolicy] = {"mine": "ours", "template": "theirs"}


class Past:
    """Asks the fingerprints first, and then makes old versions again from the template's history.

    Plain Copier leaves no fingerprints, and a source can be out of reach. Where neither knows a text, it
    counts as the user's.
    """

    def __init__(self, place: Place, answers_name: str, history: Source | None) -> None:
        assert place.repository
        self.place = place
        self.repository = place.repository
        self.answers_name = answers_name
        self.history = history
        file = place.disk(place.root + PRINTS_NAME)
        self.prints = Prints.parse(file.read_bytes() if file.is_file() else b"")
        self._made: dict[str, dict[str, bytes]] = {}

    @cached_property
    def _steps(self) -> list[str]:
        """The book's commits that came from the template, newest first."""
        return log.commits_changing(self.repository, self.place.root + self.answers_name)

    @property
    def last(self) -> dict[str, bytes]:
        return self._made_for(self._steps[0])

    def is_untouched(self, name: str, path: str, data: bytes) -> bool:
        if self.prints.matches(name, data):
            return True
        # Plain Copier leaves seeds behind, so a seed is as old as the last commit that changed it.
        changed = next(iter(log.commits_changing(self.repository, path)), "")
        made = self._made_for(changed).get(name) if changed in self._steps else None
        return made is not None and canonical(made) == canonical(data)

    def base(self, name: str, path: str) -> bytes:
        """The template's text that the user's edits of an owned file started from."""
        if name in self.last:
            return self.last[name]
        earlier = log.versions_of(self.repository, path) if name in self.prints.files else ()
        return next((data for data in earlier if self.prints.matches(name, data)), b"")

    def deleted(self, missing: dict[str, str]) -> set[str]:
        """Which of these names, each with its path, the user once got."""
        unknown = {name: path for name, path in missing.items() if name not in self.prints.files}
        committed = log.once_there(self.repository, unknown.values())
        unknown = {name: path for name, path in unknown.items() if path not in committed}
        first = self._made_for(self._steps[-1]) if unknown else {}
        return {name for name in missing if name not in unknown or name in first}

    def _made_for(self, step: str) -> dict[str, bytes]:
        if step not in self._made:
            self._made[step] = {}
            with suppress(ThreadbookError):
                data = log.read_at(self.repository, step, self.place.root + self.answers_name)
                answers = parse_answers(data or b"", self.answers_name)
                if self.history and (commit := self.history.commit(str(answers.get("_commit")))):
                    template = Template(Origin(str(answers.get("_src_path")), commit), self.history)
                    files = render(template, answers, self.answers_name).files
                    self._made[step] = for_folder(files, self.place.root)
        return self._made[step]


@dataclass
class Renewal:
    seeding: Seeding
    past: Past
    config: Config  # as it is before the update
    stored: Answers
    on_conflict: OnConflict = "stop"
    given: set[str] = field(default_factory=set)  # the answers that the user named in this run
    conflicts: list[str] = field(default_factory=list)

    @cached_property
    def answers(self) -> Answers:
        return self.seeding.rendering.answers

    def plan(self) -> None:
        seeding, rendering = self.seeding, self.seeding.rendering
        missing = {}
        for name in rendering.files:
            if name in (rendering.answers_name, DOMAIN_FILE):
                continue
            if name in clients.CLIENT_FILES:
                self._renew_client_file(name)
            elif seeding.is_blocked(name):
                seeding.notes.append(f"Left out {name}: a file or a symlink has the name of its folder.")
            elif (path := seeding.existing(name)) is None:
                missing[name] = seeding.spelt(name)
            elif name in BOOTSTRAPS:
                self._renew_bootstrap(name, path)
            elif not seeding.is_plain_file(path):
                if self._is_owned(name):
                    seeding.notes.append(f"{path} is no plain file, and is unchanged.")
            elif self._is_owned(name):
                self._merge(name, path)
            elif name == CONFIG_NAME:
                self._renew_config(path)
            else:
                self._renew_seed(name, path)
        self._add(missing)
        for name in clients.names_for(self.stored.get("clients") or ()):
            if name not in clients.names_for(self.answers.get("clients") or ()):
                clients.unwire(seeding, name)
        if self.changed("clients"):
            self._drop_client_texts()
        job = ci_files.CI_FILES.get(self.stored.get("ci", ""))
        if job and self.changed("ci") and (path := seeding.existing(job)):
            seeding.notes.append(f"The old job stays in {path}. Delete it if you no longer want it.")

    def changed(self, *names: str) -> bool:
        return any((self.stored.get(name) or None) != (self.answers.get(name) or None) for name in names)

    def _asked(self, *names: str) -> bool:
        return self.changed(*names) or not self.given.isdisjoint(names)

    def _drop_client_texts(self) -> None:
        """A skill that nobody edited goes with its client. A bootstrap still leads to the book, and stays."""
        seeding, folder = self.seeding, self.seeding.place.folder
        homes = {client.skills_folder for client in all_clients().values() if client.skills_folder}
        skills = (it for home in homes for it in folder.glob(f"{home}/{_SKILLS}"))
        names = sorted(it.relative_to(folder).as_posix() for it in skills)
        names += [it.bootstrap for it in clients_named(self.stored.get("clients") or ()) if it.bootstrap]
        left = []
        for name in names:
            if name in seeding.rendering.files or seeding.is_blocked(name):
                continue
            if (path := seeding.existing(name)) is None:
                continue
            is_skill = name not in BOOTSTRAPS and seeding.is_plain_file(path)
            if is_skill and self.past.is_untouched(name, path, self._read(path)):
                seeding.removed.add(path)
            else:
                left.append(path)
        seeding.notes += [f"{it} stays, though its client is dropped. Delete it if you like." for it in left]

    def _is_owned(self, name: str) -> bool:
        return name == self.seeding.rendering.in_book("rules.md") or name.startswith(".threadbook/")

    def _add(self, missing: dict[str, str]) -> None:
        """What the user deleted stays gone, unless they ask for it or the tools need it."""
        seeding = self.seeding
        assert seeding.place.repository
        asked = {name for name in missing if name.startswith(".threadbook/")}
        asked |= {*ci_files.CI_FILES.values()} if self._asked("ci") else set()
        skills = {name for name in missing if name.endswith("/SKILL.md")}
        asked |= {*BOOTSTRAPS, *skills} if self._asked("clients") else set()
        asked |= {seeding.rendering.in_book("rules.md")} if self.changed("keep_rules") else set()
        gone = self.past.deleted({name: path for name, path in missing.items() if name not in asked})
        ignored = setup.ignored(seeding.place.repository, missing.values())
        for name, path in missing.items():
            if name not in gone and (path not in ignored or self._is_owned(name)):
                seeding.add(name)

    def _merge(self, name: str, path: str) -> None:
        old, theirs = self._read(path), canonical(self.seeding.rendering.files[name])
        mine = merged = canonical(old)
        if mine == theirs or self.past.prints.matches(name, old):
            merged = theirs
        elif (base := self._base(name, path, mine, theirs)) != theirs:
            merged, conflicts = merge_text(
                mine, base, theirs, _PREFER.get(self.on_conflict, "mark"), their_label="template"
            )
            self.conflicts += _conflicts_in(path, merged) if conflicts else []
        self.seeding.made[name] = theirs
        self._write(path, old, merged)

    def _base(self, name: str, path: str, mine: bytes, theirs: bytes) -> bytes:
        base = canonical(self.past.base(name, path))
        if not base and name.startswith(".threadbook/"):  # half an old script is of use to nobody
            self.seeding.notes.append(f"The template's old {path} is unknown, so yours is replaced whole.")
            base = _with_line_of(theirs, mine, b"source")
        if name == LAUNCHER:  # the pin is no edit to defend: moving it is what an update is for
            base = _with_line_of(mine, base, b"commit")
            base = _with_line_of(mine, base, b"source") if self.changed("_src_path") else base
        return base

    def _renew_seed(self, name: str, path: str) -> None:
        seeding = self.seeding
        old, new = self._read(path), seeding.rendering.files[name]
        kind = self.config.kind_of(path)
        is_sample = kind and self.stored.get("example") and not kind.is_a("bootstrap")
        if canonical(old) == canonical(new) or self.config.protects(path) or is_sample:
            return
        # A rule that the template drops may be all that keeps someone's transcripts out of git.
        drops_rules = name in RULE_FILES and existing_files.with_rules(new, old) != new
        if not drops_rules and self.past.is_untouched(name, path, old):
            seeding.made[name] = new
            self._write(path, old, canonical(new))
        elif name in RULE_FILES and not self.past.prints.matches(name, new):
            seeding.add(name)

    def _renew_client_file(self, name: str) -> None:
        """What the user took out stays out, until they name the clients or the template's entries change."""
        seeding = self.seeding
        new = seeding.rendering.files[name]
        path = None if seeding.is_blocked(name) else seeding.existing(name)
        if path and seeding.is_plain_file(path) and self.past.prints.matches(name, old := self._read(path)):
            seeding.made[name] = new
            self._write(path, old, new)
        elif self._asked("clients") or (
            not self.past.prints.matches(name, new)
            and (path or not self.past.deleted({name: seeding.place.root + name}))
        ):
            clients.wire(seeding, name)

    def _renew_bootstrap(self, name: str, path: str) -> None:
        seeding = self.seeding
        real = seeding.target(path)
        if real is None or not seeding.is_plain_file(real):
            return
        old = self._read(real)
        if block := existing_files.block_in(old):
            if name == BOOTSTRAPS[0] and block != (
                new := existing_files.block_for(seeding.rendering.files[name])
            ):
                is_untouched = self.past.prints.matches(BLOCK_NAME, block)
                if is_untouched or block == existing_files.block_for(self.past.last.get(name, b"")):
                    seeding.made[BLOCK_NAME] = new
                    seeding.files[real] = existing_files.replaced(old, block, new)
        elif name != BOOTSTRAPS[0] and self._asked("clients") and not seeding.points_at_book(name):
            seeding.add_bootstrap(name)
        elif real == path:
            self._renew_seed(name, path)

    def _renew_config(self, path: str) -> None:
        old = new = self._read(path)
        made = self.seeding.rendering.files[CONFIG_NAME]
        since = ("history", "since")
        own_since = self.config.since if self.config.since and self.config.since.encode() in old else None
        bare = with_setting(old, since, None) if own_since else old
        if canonical(bare) != made and self.past.is_untouched(CONFIG_NAME, path, bare):
            self.seeding.made[CONFIG_NAME] = made
            new = encode_like(with_setting(made, since, own_since), old)
        if self._asked("domain", "variant"):
            extends = f"./{DOMAIN_FILE}" if self.answers.get("variant") else self.answers["domain"]
            new = with_setting(new, ("extends",), extends)
        if self._asked("workflow", "trunk"):
            new = with_setting(new, ("history", "trunk"), self.answers.get("trunk"))
        if new != old:
            self.seeding.files[path] = new

    def _read(self, path: str) -> bytes:
        return self.seeding.place.disk(path).read_bytes()

    def _write(self, path: str, old: bytes, text: bytes) -> None:
        if text != canonical(old):
            self.seeding.files[path] = encode_like(text, old)


def _with_line_of(donor: bytes, script: bytes, variable: bytes) -> bytes:
    pattern = re.compile(rb"^%s=.*$" % variable, re.MULTILINE)
    line = pattern.search(donor)
    return pattern.sub(lambda _: line[0], script, 1) if line else script


def _conflicts_in(path: str, merged: bytes) -> list[str]:
    """Each with its line in the user's file, which lacks the markers and the template's side."""
    found, extra = [], 0
    pattern = rb"^<{7} yours\n(.*?)^(?:\|{7} before\n.*?^)?={7}\n(.*?)^>{7} template\n"
    for match in re.finditer(pattern, merged, re.MULTILINE | re.DOTALL):
        line = merged.count(b"\n", 0, match.start()) + 1 - extra
        extra += match[0].count(b"\n") - match[1].count(b"\n")
        sides = (("yours:    ", match[1]), ("template: ", match[2]))
        quotes = [f"    {label}{_first_line(text)}" for label, text in sides]
        found.append("\n".join([f"  {path}:{line}", *quotes]))
    return found or [f"  {path}"]


def _first_line(text: bytes) -> str:
    lines = text.decode("utf-8", "replace").strip().splitlines() or ["(nothing)"]
    return lines[0][:160] + (" …" if lines[1:] or len(lines[0]) > 160 else "")
