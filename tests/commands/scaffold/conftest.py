"""A template with a history of its own, and books that were made from it and lived in."""

import copy
import io
import json
import shutil
from contextlib import chdir, redirect_stderr, redirect_stdout
from datetime import date, timedelta
from types import SimpleNamespace

import pytest

from kit import PROJECT, WHY, Repo
from threadbook.cli.main import run
from threadbook.commands.scaffold import init as start
from threadbook.commands.scaffold import render, update, update_plan
from threadbook.commands.scaffold.render import Origin


class Project(Repo):
    def tb(self, *args, status=0, cwd="."):
        """Runs a command in this process, and returns all that it printed."""
        output = io.StringIO()
        with chdir(self.path / cwd), redirect_stdout(output), redirect_stderr(output):
            code = run([str(arg) for arg in args])
        assert code == status, output.getvalue()
        return output.getvalue()

    def found(self, *flags, cwd="."):
        output = io.StringIO()
        with chdir(self.path / cwd), redirect_stdout(output):
            assert run(["check", "--format", "json", *flags]) in (0, 1)
        return json.loads(output.getvalue())["findings"]

    def errors(self, *flags, cwd="."):
        return [f"{f['rule']} {f['path']}" for f in self.found(*flags, cwd=cwd) if f["severity"] == "error"]

    def save(self, subject):
        self.git("add", "-A")
        self.git("commit", "-q", "--no-verify", "-m", subject + WHY)

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write({name: self.read(name).replace(old, new, 1)})

    def has(self, name):
        return (self.path / name).exists()

    def files(self, *, with_git=False):
        found = {it.relative_to(self.path).as_posix(): it for it in self.path.rglob("*") if it.is_file()}
        return {name: it.read_bytes() for name, it in found.items() if with_git or ".git" not in it.parts}

    def state(self):
        return self.files(), self.git("log", "--format=%H"), self.git("ls-files", "--stage")

    def copy(self, path):
        return Project(shutil.copytree(self.path, path, symlinks=True))

    def live(self, sessions, folder=""):
        """A session every five days, each with an entry, a thread and a block in the log."""
        self.write(
            {folder + "people/mira.md": "# Mira\n\n## Knows\n\n- The well is dry\n\n## Doesn't Know\n"}
        )
        for number in range(1, sessions + 1):
            day = date(2026, 1, 1) + timedelta(days=5 * number)
            self.env = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{day}T12:00:00")
            entry = f"{folder}entries/{day}-row-{number}.md"
            self.write({entry: f"# Row {number}\n\nRow {number} has {number + 20} pear trees.\n"})
            self.git("add", entry)
            self.git("commit", "-q", "--no-verify", "-m", f"Count the trees of row {number}{WHY}")
            link = "## Active Threads\n\n- [Count](threads/count.md)"
            self.write(
                {
                    folder + "threads/count.md": f"# Count\n\nStatus: active\n\nAt row {number}.\n",
                    folder + "state.md": f"# State\n\n## Current Situation\n\nRow {number}.\n\n{link}\n",
                }
            )
            self.append({folder + "session-log.md": f"\n## {day} Session {number}: a row\n\nCounted it.\n"})
            self.save(f"Note that row {number} is counted")
        self.env = {}


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """Three real commits. `main` stands at the last."""
    source = Project.create(tmp_path_factory.mktemp("template") / "source")
    shutil.copy(PROJECT / "copier.yml", source.path)
    for name in ("template", "schemas"):
        shutil.copytree(PROJECT / name, source.path / name)
    book = "template/{{ book }}/"
    source.write({book + "tips.md": "# Tips\n\nA seed that will be dropped.\n"})
    commits = [source.commit("First version")]

    source.edit(book + "rules.md.jinja", "# Rules\n", "# Rules, second edition\n")
    source.append({book + "README.md.jinja": "\nA second edition of the README.\n"})
    source.append({book + "identity.md.jinja": "\nA second edition of the identity.\n"})
    source.append({book + "session-log.md.jinja": "\nA second edition of the log.\n"})
    source.append({"template/AGENTS.md.jinja": "\nThen say hello.\n"})
    source.write({book + "faq.md": "# Questions\n\nA new seed.\n"})
    source.git("rm", "-q", ":(literal)" + book + "tips.md")
    commits.append(source.commit("Second version"))

    source.edit(book + "rules.md.jinja", "\n## Files\n", "\n## Files, third edition\n")
    commits.append(source.commit("Third version"))
    origins = [Origin(source.path.as_posix(), it, 1000 + number) for number, it in enumerate(commits)]
    return SimpleNamespace(repo=source, path=source.path, commits=commits, origins=origins)


@pytest.fixture(scope="session")
def remembering():
    """Copier takes a second for each book, so the same question is put to it once."""
    known = {}

    def remembered(version, *args, **options):
        key = repr((version.origin, version.repository is None, args, options))
        if key not in known:
            known[key] = render.render(version, *args, **options)
        return copy.deepcopy(known[key])

    def patch_with(patch):
        for module in (start, update, update_plan):
            patch.setattr(module, "render", remembered)

    return patch_with


@pytest.fixture(autouse=True)
def quick_copier(remembering, monkeypatch):
    remembering(monkeypatch)
    monkeypatch.setenv("THREADBOOK_DEBUG", "1")


@pytest.fixture
def project(tmp_path):
    """A repository with no commit."""
    return Project.create(tmp_path / "a book")


@pytest.fixture
def outside(tmp_path):
    """A folder that is in no repository."""
    return Project(tmp_path)


@pytest.fixture(scope="session")
def init_from(template):
    """Runs `init` as the Threadbook of the template's first commit would."""
    from threadbook.git.template_repo import Source

    def init(project, *args, origin=template.origins[0]):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(start, "Template", lambda _: render.Template(origin, Source(template.path)))
            return project.tb("init", *args)

    return init


@pytest.fixture(scope="session")
def lived_in(tmp_path_factory, init_from):
    book = Project.create(tmp_path_factory.mktemp("lived") / "a book")
    init_from(book)
    (book.path / ".git/hooks/commit-msg").unlink()
    book.live(24)
    book.append({"rules.md": "\n## Our own\n\n- Count twice.\n", "tips.md": "\nOur own tip.\n"})
    book.append({"identity.md": "\nSpeaks of pears.\n"})
    book.git("rm", "-q", "places/README.md")
    book.save("Suit the book to the orchard")
    return book


@pytest.fixture
def old_book(lived_in, tmp_path):
    """Made by `init` from the first version, with four months of work and some edits of seeds and rules."""
    return lived_in.copy(tmp_path / "a book")
