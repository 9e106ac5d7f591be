"""A template with a history of its own, and books that were made from it and then worked in."""

import shutil
from datetime import date, timedelta
from types import SimpleNamespace

import pytest

from repo import PROJECT, WHY, Repo
from threadbook.commands.scaffold import init, render
from threadbook.commands.scaffold.render import Origin
from threadbook.git.template_repo import TemplateRepo


class Project(Repo):
    def add_sessions(self, count, folder=""):
        """Commit a session every five days, each with an entry, a thread and a block in the log."""
        self.write(
            {folder + "people/mira.md": "# Mira\n\n## Knows\n\n- The well is dry\n\n## Doesn't Know\n"}
        )
        for number in range(1, count + 1):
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
            self.commit_without_hooks(f"Note that row {number} is counted")
        self.env = {}


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """Three versions of the template, each a real commit. `main` is the last."""
    source = Repo.create(tmp_path_factory.mktemp("template") / "source")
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
    origins = [Origin(source.path.as_posix(), commit, 1000 + number) for number, commit in enumerate(commits)]
    return SimpleNamespace(repo=source, path=source.path, commits=commits, origins=origins)


@pytest.fixture
def project(tmp_path):
    """Like `repo`, with `add_sessions`."""
    return Project.create(tmp_path / "a book")


@pytest.fixture
def outside(tmp_path):
    """A folder that is in no repository."""
    return Repo(tmp_path)


@pytest.fixture(scope="session")
def init_from(template):
    """Run `init` as the Threadbook of the template's first commit would, and return what it printed."""

    def run_init(repo, *args, origin=template.origins[0]):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(init, "Template", lambda _: render.Template(origin, TemplateRepo(template.path)))
            return repo.cli("init", *args).output

    return run_init


@pytest.fixture(scope="session")
def original_old_book(tmp_path_factory, init_from):
    book = Project.create(tmp_path_factory.mktemp("old") / "a book")
    init_from(book)
    (book.path / ".git/hooks/commit-msg").unlink()
    book.add_sessions(24)
    book.append({"rules.md": "\n## Our own\n\n- Count twice.\n", "tips.md": "\nOur own tip.\n"})
    book.append({"identity.md": "\nSpeaks of pears.\n"})
    book.git("rm", "-q", "places/README.md")
    book.commit_without_hooks("Suit the book to the orchard")
    return book


@pytest.fixture
def old_book(original_old_book, tmp_path):
    """A book from the template's first version, with four months of work and some edits of its files."""
    return original_old_book.copy(tmp_path / "a book")
