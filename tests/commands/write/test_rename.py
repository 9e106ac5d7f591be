import pytest

from repo import WHY

OLD, NEW = "people/tomas.md", "people/tomas-reyl.md"


def test_old_entries_and_provenance_still_resolve(orchard):
    links = "[Tomas](../people/tomas.md#knows), [he](../people/Tomas.md), [[Tomas]], `[[Tomas]]`, Tomas\n"
    orchard.append({"entries/count.md": links, "threads/frost.md": "\n" + links})
    orchard.cli("tell", "Mira", "The lease ends in June", "--from", "Tomas")
    orchard.save()
    entry, mira = orchard.read("entries/count.md"), orchard.read("people/mira.md")

    done = orchard.cli("rename", "Tomas", "Anselm")
    assert done.stdout == "people/anselm.md\n"
    assert done.stderr == f"Moved from {OLD}\nAlso changed: threads/frost.md\n“Tomas” stays as an alias.\n"
    assert orchard.read("threads/frost.md").endswith(
        "[Anselm](../people/anselm.md#knows), [he](../people/anselm.md), [[Anselm]], `[[Tomas]]`, Tomas\n"
    )
    orchard.cli("rename", "Tomas", "Bertil")
    assert (orchard.read("entries/count.md"), orchard.read("people/mira.md")) == (entry, mira)
    assert orchard.save("Call Tomas Bertil")["findings"] == []
    assert orchard.lasting_problems() == []

    orchard.edit("people/bertil.md", "- The lease ends in June\n", "")
    assert "knowledge-source people/mira.md" in orchard.lasting_problems()


def test_a_new_record_does_not_take_over_an_old_name(gitless):
    gitless.cli("rename", "Tomas", "Anselm")
    assert "people/anselm.md is there already, as “Tomas”" in gitless.refusal("new", "person", "Tomas")


def test_a_thread_and_a_place(orchard):
    orchard.write({"places/barn.md": "# Barn\n\nSee [Frost](../threads/frost.md).\n"})
    orchard.append({"entries/count.md": "From [the barn](../places/barn.md).\n"})
    orchard.save()
    orchard.cli("rename", "frost", "Late frost")
    orchard.cli("rename", "Barn", "Press house")
    assert "- [Late frost](threads/late-frost.md)\n" in orchard.read("state.md")
    assert "[Late frost](../threads/late-frost.md)" in orchard.read("places/press-house.md")
    orchard.save("Use the names that the pickers use")
    assert orchard.lasting_problems() == []


def test_a_branch_leaves_the_state_to_the_trunk(configured):
    book = configured("history: {trunk: main}\n")
    book.git("switch", "-qc", "names")
    assert book.cli_json("rename", "Frost", "Cold nights")["also"] == []
    book.commit("Rename the thread" + WHY)
    book.git("switch", "-q", "main")
    book.git("merge", "-q", "names")
    assert book.lasting_problems() == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# @\n", '---\naliases: ["Tomas"]\n---\n# @\n'),
        ("---\nage: 60 # or so\n---\n# @\n", '---\nage: 60 # or so\naliases: ["Tomas"]\n---\n# @\n'),
        ("---\naliases:\n---\n# @\n", '---\naliases: ["Tomas"]\n---\n# @\n'),
        ("---\naliases: []\n---\n# @\n", '---\naliases: ["Tomas"]\n---\n# @\n'),
        ("---\nAliases: [Tom] # pet\n---\n# @\n", '---\nAliases: ["Tomas", Tom] # pet\n---\n# @\n'),
        ("---\naliases: [\n  Tom,\n]\n---\n# @\n", '---\naliases: ["Tomas", \n  Tom,\n]\n---\n# @\n'),
        ("---\naliases: Tom, T # pet\n---\n# @\n", '---\naliases: ["Tom", "T", "Tomas"] # pet\n---\n# @\n'),
        (
            "---\naliases:\n- Tom\n# x\n- T\n---\n# @\n",
            '---\naliases:\n- Tom\n# x\n- T\n- "Tomas"\n---\n# @\n',
        ),
        ("---\naliases:\n  - Tom\nx: 1\n---\n# @\n", '---\naliases:\n  - Tom\n  - "Tomas"\nx: 1\n---\n# @\n'),
        ("---\nalias: Tom\n---\n# @\n", '---\nalias: Tom\naliases: ["Tomas"]\n---\n# @\n'),
        ("---\naliases: [tomas]\n---\n# @\n", "---\naliases: [tomas]\n---\n# @\n"),
        ("# @\n\nAliases: Tom\n", "# @\n\nAliases: Tom, Tomas\n"),
        ("# @\n\n- **Aliases**:\n", "# @\n\n- **Aliases**: Tomas\n"),
        ("# @\n\n## Aliases\n\nTom\n", "# @\n\n## Aliases\n\nTom, Tomas\n"),
        ("@\n===\n", '---\naliases: ["Tomas"]\n---\n@\n===\n'),
        ('---\ntitle: "@"\n---\n# @\n', '---\ntitle: "@"\naliases: ["Tomas"]\n---\n# @\n'),
    ],
)
def test_aliases_in_each_spelling(gitless, before, after):
    rest = "\n## Knows\n\n## Doesn't Know\n"
    gitless.write({OLD: before.replace("@", "Tomas") + rest})
    gitless.cli("rename", OLD, "Tomas Reyl")
    assert gitless.read(NEW) == after.replace("@", "Tomas Reyl") + rest
    assert "tomas" in map(str.lower, gitless.outline(NEW).aliases)


@pytest.mark.parametrize("name", ['no: "x" # [y], z', "- *Tom* <3 [[x]] \\", "null", "托马斯"])
def test_names_stay_text(gitless, name):
    gitless.append({"threads/frost.md": "\n[Tomas](../people/tomas.md) [[Tomas]]\n"})
    path = gitless.cli_json("rename", "--", OLD, name)["path"]
    assert gitless.outline(path).title == name
    assert len(gitless.outline("threads/frost.md").links) == 2
    assert name in gitless.outline(gitless.cli_json("rename", path, "Anselm")["path"]).aliases
    assert gitless.lasting_problems() == []


def test_a_change_of_case_keeps_the_file(gitless):
    renamed = gitless.cli_json("rename", "Tomas", "TOMAS")
    assert (renamed["path"], renamed["moved_from"], renamed["notes"]) == (OLD, None, [])
    assert gitless.read(OLD).startswith("# TOMAS\n")


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        (["Tomas", "mira"], "people/mira.md has that name already"),
        (["Tree count", "Census"], "--supersedes entries/count.md"),
        (["state.md", "Index"], "fixed file name"),
        (["Thomas", "Anselm"], "Did you mean “Tomas”?"),
    ],
)
def test_refusals(gitless, args, expected):
    assert expected in gitless.refusal("rename", *args)
