"""What `copier copy` makes is a sound book, whatever the answers."""

import re
from urllib.parse import unquote

import pyromark
import pytest
import yaml

from repo import WHY, Repo
from threadbook.base.package_data import domain_names

# Every pair of these three answers meets in one of the four.
SHAPES = {
    "plain": {},
    "team-in-folder": {"book_dir": "docs/book", "workflow": "pull-requests"},
    "sample-in-folder": {"example": True, "book_dir": "my notes"},
    "team-sample": {"example": True, "workflow": "pull-requests"},
}
NAMES = {
    "quotes": 'Mum\'s "big" plan: part #2',
    "jinja": "{{ 7 * 7 }} {% endif %} {# $title",
    "markup": "[a](gone.md) [[b]] <!-- `c` *d* @state.md",
    "scripts": "記憶の本 — كتاب Ünï 🧵",
    "yaml": "- no: [off, *x",
}

every_domain = pytest.mark.parametrize("domain", domain_names())


@every_domain
@pytest.mark.parametrize("shape", SHAPES)
def test_a_new_book_is_sound_and_has_room_to_grow(scaffold, domain, shape):
    book = scaffold(domain=domain, **SHAPES[shape])
    folder = book.path / SHAPES[shape].get("book_dir", ".")
    assert book.problems() == []
    assert book.git("status", "--porcelain", "--ignored") == ""
    assert (book.path / "AGENTS.md").stat().st_size < 1024 * 0.6
    assert (folder / "state.md").stat().st_size < 2048 / 2
    has_entries = any(path.name != "README.md" for path in folder.glob("entries/**/*.md"))
    assert has_entries == SHAPES[shape].get("example", False)


@pytest.mark.slow
def test_the_real_commands_make_and_pass_a_book(source, tmp_path):
    book = Repo.create(tmp_path / "novel")
    book.run("copier", "copy", "--defaults", "-d", "domain=fiction", "-d", "example=true", source, ".")
    book.commit("Start the book" + WHY)
    assert book.spawn("check", "--strict").returncode == 0
    book.write({"people/characters/bram.md": "# Bram\n"})
    assert "schema-invalid people/characters/bram.md" in book.errors()


def shown(markdown):
    """The text that a reader sees, if all of it is plain."""
    events = [event for event in pyromark.events(markdown) if isinstance(event, dict)]
    return "".join(event.get("Text", "") for event in events)


@pytest.mark.parametrize("name", NAMES.values(), ids=NAMES)
@pytest.mark.slow
def test_a_name_stays_text(scaffold, name):
    book = scaffold(project_name=name)
    assert book.problems() == []
    assert yaml.safe_load(book.read(".copier-answers.yml"))["project_name"] == name
    assert shown(book.read("README.md").splitlines()[0]) == name
    assert name[:39] in shown(book.read("AGENTS.md").splitlines()[0])
    assert name in shown(book.read("identity.md"))


def test_the_longest_answers_leave_room_in_the_bootstrap(scaffold):
    name = "🧵\n## Two\n" + "🧵" * 5000
    book = scaffold(project_name=name, book_dir="記" * 80, workflow="pull-requests")
    assert book.problems() == []
    assert len(book.read("AGENTS.md").encode()) < 900
    assert "\n## Two" not in book.read("AGENTS.md")


@every_domain
@pytest.mark.parametrize("shape", ["sample-in-folder", "team-sample"])
def test_every_link_opens_a_file_inside_the_vault(scaffold, domain, shape):
    vault = scaffold(domain=domain, **SHAPES[shape]).path / SHAPES[shape].get("book_dir", ".")
    links = [
        (page, event["Start"]["Link"]["dest_url"])
        for page in vault.rglob("*.md")
        for event in pyromark.events(page.read_text("utf-8"))
        if isinstance(event, dict) and isinstance(event.get("Start"), dict) and "Link" in event["Start"]
    ]
    assert len(links) > 8
    for page, link in links:
        target = (page.parent / unquote(link)).resolve()
        assert target.is_file() and target.is_relative_to(vault.resolve()), (page, link)
    assert [path for path in vault.rglob("*") if re.search(r'[][#^|<>:"?*\\]', path.name)] == []


@pytest.mark.parametrize("shape", ["plain", "team-in-folder"])
def test_an_editors_clutter_is_ignored(scaffold, tmp_path, shape):
    book = scaffold(**SHAPES[shape]).copy(tmp_path / "vault")
    clutter = [
        ".obsidian/workspace.json",
        ".obsidian/plugins/calendar/data.json",
        ".trash/Untitled.md",
        "entries/.DS_Store",
        "raw/Thumbs.db",
        "people/.mira.md.swp",
        "state.md~",
        "scratch/idea.md",
    ]
    book.write({f"{SHAPES[shape].get('book_dir', '.')}/{name}": "[gone](gone.md)" for name in clutter})
    assert book.git("status", "--porcelain") == ""
    assert book.problems() == []


@pytest.mark.parametrize("shape", ["plain", "team-in-folder"])
def test_the_config_points_editors_at_its_schema(scaffold, source, shape):
    book = scaffold(**SHAPES[shape])
    pointer = re.match(r"# yaml-language-server: \$schema=(.+)", book.read("threadbook.yml"))
    assert book.read(pointer[1]).strip() == (source / "schemas/config.json").read_text("utf-8").strip()


def test_the_overrides_that_the_config_suggests_are_valid(scaffold, tmp_path):
    book = scaffold().copy(tmp_path / "book")
    edited = re.sub(r"(?m)^# (\w+:$|  )", r"\1", book.read("threadbook.yml"))
    assert yaml.safe_load(edited)["context"]["budget"]
    book.write({"threadbook.yml": edited})
    book.commit("Take the suggested settings" + WHY)
    assert book.problems() == []


def test_research_keeps_transcripts_out_of_git(scaffold):
    ignored = [
        domain
        for domain in ("general", "research")
        if scaffold(domain=domain).git("check-ignore", "raw/transcripts/a.md", check=False)
    ]
    assert ignored == ["research"]
