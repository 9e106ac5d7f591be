import re

import pytest

from repo import DAY, WHY
from threadbook.base.package_data import domain_names
from threadbook.git.workspace import Workspace

ODD_TITLES = [
    "- [x] *not* a <b>list</b> & [link](x.md) #",
    "--force",
    "Status: closed",
    "a: [b, {c}] # 'd' \"e\" \\ $date ${slug}",
    "[[Mira]] `code` _x_ &amp; ![p](q)",
    "../../outside",
    "1. Übergrößen 梨園 🍐",
    "NUL",
    "???",
]


@pytest.mark.parametrize("domain", domain_names())
@pytest.mark.slow
def test_every_kind_gives_a_valid_record(configured, domain):
    book = configured(f"extends: {domain}\n")
    with Workspace(book.path) as workspace:
        kinds = [
            name for name, kind in workspace.working_book().config.kinds.items() if kind.settings.get("new")
        ]
    assert {"person", "place", "thread", "entry"} <= set(kinds)
    for kind in kinds:
        made = book.cli_json("new", kind, f"A first {kind}")
        if made["kind"] != kind:
            made = book.cli_json("publish", made["path"])
        assert made["kind"] == kind
        assert "$" not in book.read(made["path"])
    assert book.lasting_problems() == []


def test_a_thread_joins_the_state(gitless):
    before = gitless.read("state.md")
    done = gitless.cli("new", "thread", "The new well")
    assert (done.stdout, done.stderr) == ("threads/the-new-well.md\n", "Also changed: state.md\n")
    assert gitless.read("state.md") == before + "- [The new well](threads/the-new-well.md)\n"


def test_a_full_state_is_left_as_it_is(gitless):
    gitless.write({"state.md": gitless.read("state.md").ljust(2040, "x")})
    made = gitless.cli_json("new", "thread", "The new well")
    assert made["also"] == [] and "no room" in made["notes"][0]


def test_a_branch_leaves_the_state_to_the_trunk(configured):
    book = configured("history: {trunk: main}\n")
    book.git("switch", "-qc", "well")
    made = book.cli_json("new", "thread", "The new well")
    assert made["also"] == [] and "leaves state.md to main" in made["notes"][0]


def test_an_agent_keeps_to_its_paths(configured):
    book = configured("owners: {planner: [threads/]}\n")
    assert book.cli_json("new", "thread", "Well", "--agent", "Planner")["also"] == []
    assert "people/noor.md is not planner's" in book.refusal("new", "person", "Noor", "--agent", "planner")


def test_the_path_is_printed_relative_to_the_current_folder(orchard):
    assert orchard.cli("new", "person", "Noor", cwd="threads").stdout == "../people/noor.md\n"


def test_entries_of_one_title_and_day_merge(orchard):
    long = "On the many reasons why the pears of the north rows ripen later than those "
    for branch in ("east", "west"):
        orchard.git("switch", "-qc", branch, "main")
        assert re.fullmatch(rf"entries/{DAY}-harvest-\w{{4}}\.md", orchard.new("entry", "Harvest"))
        orchard.new("place", f"{long} of the {branch}")
        orchard.save(f"Pick the {branch} rows")
    orchard.git("merge", "-q", "east")
    assert len(list(orchard.path.glob("entries/*harvest*"))) == len(list(orchard.path.glob("places/*"))) == 2
    assert orchard.lasting_problems() == []


def test_a_book_with_one_writer_has_plain_names(orchard):
    made = [orchard.new("entry", "Harvest") for _ in range(2)]
    assert made == [f"entries/{DAY}-harvest.md", f"entries/{DAY}-harvest-2.md"]


def test_names_that_only_share_a_file_name_get_two(gitless):
    assert [gitless.new("thread", title) for title in ("C++", "C#")] == ["threads/c.md", "threads/c-2.md"]


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        (["person", "MIRA"], "people/mira.md is there already"),
        (["persn", "Noor"], "`person`"),
        (["person", " "], "the title is empty"),
        (["person", "x" * 601], "may have 600"),
        (["person", "Noor", "--supersedes", "count"], "edited in place"),
        (["entry", "Count", "--supersedes", "Tree cuont"], "Did you mean “Tree count”?"),
        (["entry", "Count", "--supersedes", "people/mira.md"], "is no entry"),
        (["entry", "Count", "--date", "03/04/2026"], "not one certain day"),
    ],
)
def test_refusals(gitless, args, expected):
    assert expected in gitless.refusal("new", *args)


def test_a_person_of_another_kind_is_the_same_person(gitless):
    gitless.write({"threadbook.yml": "extends: fiction\n"})
    assert "people/mira.md is there already" in gitless.refusal("new", "character", "Mira")


@pytest.mark.parametrize("title", ODD_TITLES)
def test_a_title_stays_text(gitless, title):
    skeleton = r"---\ntitle: '$title'\nabout: All of $title\ntags: [a, $title]\n---\n$title\n"
    kind = f'memo: {{glob: places/memos/**, like: place, new: places/memos/$slug.md, skeleton: "{skeleton}"}}'
    gitless.write({"threadbook.yml": f"kinds:\n  {kind}\n"})
    thread, memo = gitless.new("thread", "--", title), gitless.new("memo", "--", title)
    assert re.fullmatch(r"threads/[\w-]+\.md", thread)
    outline = gitless.outline(thread)
    assert (outline.title, outline.status, outline.links) == (title.replace("`", ""), "active", ())
    assert [link.target for link in gitless.outline("state.md").links] == ["threads/frost.md", thread]
    fields = gitless.cli_json("show", memo)["fields"]
    assert (fields["title"], fields["about"], fields["tags"]) == (title, f"All of {title}", ["a", title])
    assert gitless.outline(memo).links == ()


def test_a_revision_starts_from_the_old_text(orchard):
    old = "# Plan\n\nDate: 2026-03-01\nSource: [notes](../raw/count.md)\n\nGraft the *old* rows.\n"
    orchard.write({"entries/plan.md": old})
    orchard.commit("Plan the grafting" + WHY)
    second = orchard.new("entry", "Better plan", "--supersedes", "Plan", "--supersedes", "Tree count")
    named = "Supersedes: [Plan](plan.md), [Tree count](count.md)\n"
    assert orchard.read(second) == old.replace("# Plan\n\n", f"# Better plan\n\n{named}").replace(
        "2026-03-01", DAY
    )
    assert orchard.read("entries/plan.md") == old
    assert f"the newest version: {second}" in orchard.refusal("new", "entry", "X", "--supersedes", "plan")
    third = orchard.new("entry", "Better plan", "--supersedes", "Better plan")
    assert [link.target for link in orchard.outline(third).supersedes] == [second.removeprefix("entries/")]
    assert orchard.save()["findings"] == []


@pytest.mark.parametrize(
    "old",
    [
        "---\ntitle: Plan\nsupersedes:\n  - count\n  - first\n---\nGraft them.\n",
        "---\nsupersedes: [\n  count,\n  first\n]\n---\n# Plan\n\nGraft them.\n",
        "# Plan\n\nSupersedes: [a](count.md),\n[b](first.md)\n\nGraft them.\n",
        "Plan\n====\n\nGraft them.\n\n## Supersedes\n\n- [[count]]\n- [[first]]\n",
    ],
)
def test_a_revision_names_only_its_own_predecessor(gitless, old):
    gitless.write({"entries/plan.md": old, "entries/first.md": "# First\n\nNo plan.\n"})
    path = gitless.new("entry", "1. Plan: again", "--supersedes", "plan")
    outline = gitless.outline(path)
    assert (outline.title, outline.links) == ("1. Plan: again", ())
    assert [link.target for link in outline.supersedes] == ["plan.md"]
    assert "Graft them.\n" in gitless.read(path)


def test_a_revised_decision_is_proposed_again(gitless):
    gitless.write({"threadbook.yml": "extends: engineering\n"})
    old = gitless.new("decision", "Use flat files")
    gitless.edit(old, "proposed", "rejected")
    assert gitless.outline(gitless.new("decision", "Use SQLite", "--supersedes", old)).status == "proposed"
