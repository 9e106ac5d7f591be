"""What is wired up around a book and what is not, each with the way to mend it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from threadbook.base.clients import clients_named
from threadbook.base.errors import ThreadbookError
from threadbook.base.text import canonical
from threadbook.book.contents import Book
from threadbook.commands.scaffold import ci_files, ignores
from threadbook.commands.scaffold.answers import Answers, find_answers, mismatch
from threadbook.commands.scaffold.clients import LastHook, examine_clients
from threadbook.commands.scaffold.manifest import LAUNCHER, is_pin_newer, pinned
from threadbook.commands.scaffold.render import installed_origin, local_path
from threadbook.git import commit as committing
from threadbook.git import hooks
from threadbook.git import setup as founding
from threadbook.git.template_repo import Source
from threadbook.git.workspace import Place
from threadbook.scan.tokens import has_vocabulary


@dataclass(frozen=True)
class Verdict:
    """A `note` is worth knowing. A `problem` is something that should work and does not."""

    topic: str
    status: Literal["ok", "note", "problem"]
    message: str
    hint: str = ""


@dataclass
class _Setup:
    place: Place
    book: Book
    answers: Answers
    last_hook: LastHook | None

    def text(self, path: str) -> str:
        file = self.place.disk(path)
        return canonical(file.read_bytes()).decode("utf-8", "replace") if file.is_file() else ""


def examine(place: Place, last_hook: LastHook | None = None) -> list[Verdict]:
    setup = _Setup(place, place.working_book(), (find_answers(place.folder) or ("", {}))[1], last_hook)
    checks: list[Callable[[_Setup], Iterator[Verdict]]] = [_git, _ignores, _hooks, _clients, _settings]
    checks += [_pin, _source, _ci, _domain] if setup.answers else [_no_template]
    return [*(verdict for check in checks for verdict in check(setup)), tokenizer(setup.book)]


def tokenizer(book: Book) -> Verdict:
    name = book.config.settings["tokenizer"]
    if name == "estimate":
        return Verdict("tokenizer", "ok", "token counts are estimates, as the settings ask")
    if has_vocabulary(name):
        return Verdict("tokenizer", "ok", f"tokens are counted with {name}")
    message = f"the vocabulary of {name} is not on this machine, so token counts are estimates"
    return Verdict("tokenizer", "note", message, "Run `threadbook doctor --fetch-tokenizer`.")


def _git(setup: _Setup) -> Iterator[Verdict]:
    repository = setup.place.repository
    if repository is None:
        yield Verdict("git", "problem", "the book is in no git repository", "Run `threadbook init`.")
        return
    scratch = setup.book.config.folder + "scratch/"
    try:
        committing.refuse_unless_ready(repository)
    except ThreadbookError as error:
        yield Verdict("git", "problem", error.message, error.hint)
        return
    if repository.shallow_ends:
        yield Verdict("git", "problem", "this clone lacks older history", "Run `git fetch --unshallow`.")
    elif setup.answers and not founding.ignored(repository, [scratch + "notes.md"]):
        yield Verdict("git", "problem", f"git does not ignore {scratch}", "Run `threadbook init`.")
    else:
        yield Verdict("git", "ok", "the book is in a repository, and git knows who you are")


def _ignores(setup: _Setup) -> Iterator[Verdict]:
    place, config = setup.place, setup.book.config
    if place.repository is None:
        return
    hidden = ignores.hidden_folders(place, config)
    for folder in hidden:
        yield Verdict("git", "problem", f"git {ignores.warning(folder)}", ignores.advice(place, folder))
    talks = config.folder + "raw/transcripts/"
    is_wanted = config.settings.get("transcripts") != "ignore" and not talks.startswith(tuple(hidden))
    if is_wanted and founding.ignored(place.repository, [talks + "a.md"]):
        hint = "Take that rule out of .gitignore, or set `transcripts: ignore` in threadbook.yml."
        yield Verdict("git", "note", f"git ignores {talks}, though the settings keep transcripts", hint)


def _hooks(setup: _Setup) -> Iterator[Verdict]:
    repository = setup.place.repository
    missing = hooks.unchecked(repository) if repository else ["commits"]
    if repository and hooks.has_pre_commit(repository) and "threadbook" in setup.text(ci_files.PRE_COMMIT):
        missing = [what for what in missing if what != "commits"]
    if missing:
        yield Verdict(
            "hooks", "problem", f"{' and '.join(missing)} are not checked", "Run `threadbook init`."
        )
    elif repository and not hooks.finds_checker(repository):
        message = "the hooks name a Threadbook that is gone, and have to look for another"
        yield Verdict("hooks", "problem", message, "Run `threadbook init`.")
    else:
        yield Verdict("hooks", "ok", "each commit and each push is checked")


def _clients(setup: _Setup) -> Iterator[Verdict]:
    root = setup.place.root
    present = {path[len(root) :].lower(): path for path in setup.book.paths_of("bootstrap")}
    clients = setup.answers.get("clients") or []
    names = ["AGENTS.md", *(client.bootstrap for client in clients_named(clients) if client.bootstrap)]
    names = names if setup.answers else [path[len(root) :] for path in present.values()] or names
    blind = []
    for name in names:
        text = setup.text(present.get(name.lower(), root + name))
        if "state.md" not in text.lower() and not re.search(r"@(\./)?AGENTS\.md", text):
            blind.append(name)
            line = "a line that says to read state.md first" if name == "AGENTS.md" else "the line @AGENTS.md"
            hint = "Run `threadbook init`." if text and setup.answers else f"Give {name} {line}."
            fault = "does not lead to the book" if text else "is missing"
            yield Verdict("clients", "problem", f"{name} {fault}, so a session starts blind", hint)
    if not blind:
        yield Verdict("clients", "ok", f"sessions find the book through {' and '.join(names)}")


def _settings(setup: _Setup) -> Iterator[Verdict]:
    for said in examine_clients(
        setup.place, setup.book.config, setup.answers.get("clients") or [], setup.last_hook
    ):
        yield Verdict("clients", *said)


def _no_template(setup: _Setup) -> Iterator[Verdict]:
    message = "the book did not come from the template, so it has no pin, no CI job and no updates"
    has_config = setup.book.config.sources
    hint = "move threadbook.yml aside, run `threadbook init`, and copy your settings back"
    yield Verdict("pin", "note", message, f"To get them, {hint if has_config else 'run `threadbook init`'}.")


def _pin(setup: _Setup) -> Iterator[Verdict]:
    origin = installed_origin()
    commit, running = pinned(setup.place, "commit"), origin.commit
    if not setup.text(setup.place.root + LAUNCHER):
        yield Verdict("pin", "problem", f"{LAUNCHER} is missing", "Run `threadbook update`.")
    elif not commit:
        message = "no checker is pinned, so each machine uses the one that it has"
        yield Verdict("pin", "problem", message, "Run `threadbook update --source URL`.")
    elif commit != running:
        message = f"the book pins {commit[:10]}, and this Threadbook is {(running or 'of no commit')[:10]}"
        hint = (
            "CI may judge otherwise. "
            + {
                True: f"The pin is newer: use {LAUNCHER}, or install a newer Threadbook.",
                False: f"The pin is older: use {LAUNCHER}, or move it with `threadbook update --installed`.",
                None: f"Use {LAUNCHER}, which runs the pinned one.",
            }[is_pin_newer(setup.place, origin)]
        )
        yield Verdict("pin", "note", message, hint)
    else:
        yield Verdict("pin", "ok", f"the book pins this Threadbook, {commit[:10]}")


def _source(setup: _Setup) -> Iterator[Verdict]:
    recorded = str(setup.answers.get("_src_path") or "")
    commit = str(setup.answers.get("_commit") or "")
    folder, mend = local_path(recorded), "Run `threadbook update --source URL`."
    source = Source.at(folder) if folder and folder.is_absolute() else None
    if folder and not folder.is_absolute():
        message = f"the template's path is relative ({recorded}), which plain Copier cannot update from"
        yield Verdict("source", "problem", message, "Run `threadbook update`, which stores the whole path.")
    elif folder and not (source and commit and source.commit(commit)):
        yield Verdict(
            "source", "problem", f"{recorded} does not have the book's version of the template", mend
        )
    elif setup.answers.get("ci") != "none" and local_path(used := pinned(setup.place, "source") or recorded):
        message = f"the checker comes from a local path, which hosted CI cannot reach: {used}"
        yield Verdict("source", "note", message, mend)
    else:
        yield Verdict("source", "ok", f"updates come from {recorded}")


def _ci(setup: _Setup) -> Iterator[Verdict]:
    place, host = setup.place, setup.answers.get("ci")
    if host not in ci_files.CI_FILES:
        hint = "Run `threadbook update --ci github`, or `--ci gitlab`."
        yield Verdict("ci", "note", "no job checks pushes, and a hook can be skipped", hint)
        return
    path = ci_files.gate_path(place, ci_files.CI_FILES[host])
    others = place.disk(".github/workflows").glob("*.y*ml") if host == "github" else ()
    jobs = [it for it in others if ci_files.names_book(it.read_bytes(), place.root)]
    path = path if setup.text(path) or not jobs else jobs[0].relative_to(place.top).as_posix()
    if "threadbook" not in setup.text(path):
        hint = f"Run `threadbook update --ci {host}`."
        yield Verdict("ci", "problem", f"there is no job in {path}", hint)
    elif path.endswith(ci_files.GITLAB_ASIDE) and path not in setup.text(ci_files.GITLAB):
        hint = f"Add to {ci_files.GITLAB}: {ci_files.include_line(place.root)}"
        yield Verdict("ci", "problem", f"{ci_files.GITLAB} does not include the book's job", hint)
    else:
        yield Verdict("ci", "ok", f"{path} checks each push")


def _domain(setup: _Setup) -> Iterator[Verdict]:
    if note := mismatch(setup.book, setup.answers):
        message, _, hint = note.partition(". ")
        yield Verdict("domain", "problem", message, hint)
