import pytest

from repo import BOOK, DAY

MIRA, LEASE = "people/mira.md", "The lease ends in June"
TOLD = f"{LEASE} (from Tomas, {DAY}, session 2)"


def tell(book, fact=LEASE, *flags):
    return book.cli_json("tell", "--from", "Tomas", *flags, "--", "Mira", fact)


def test_a_fact_moves_with_its_provenance(orchard):
    told = tell(orchard, "the lease  ends in june.")
    assert (told["change"], told["session"], told["fact"]) == ("moved", "2", LEASE)
    moved = BOOK[MIRA].replace(f"- {LEASE}\n", "").replace("dry\n", f"dry\n- {TOLD}\n")
    assert orchard.read(MIRA) == moved + f"## Last Interaction\n\n{DAY}\n"
    after = orchard.files()
    assert tell(orchard)["change"] == "none" and orchard.files() == after
    assert orchard.save()["session"] == "2"
    assert orchard.lasting_problems() == []


def test_a_fact_that_is_new_to_the_book_is_the_tellers_too(gitless):
    assert tell(gitless, "The gate sticks ^gate", "--in", "Tree count")["change"] == "added"
    where = f"{DAY}, session 2, in [Tree count](../entries/count.md)) ^gate\n"
    assert f"- The gate sticks (from Tomas, {where}" in gitless.read(MIRA)
    assert f"- The gate sticks ({where}" in gitless.read("people/tomas.md")
    gitless.cli("tell", gitless.new("person", "Noor Adair"), "^gate", "--from", "mira")
    assert gitless.outline("people/noor-adair.md").knows[0][:3] == (
        "The gate sticks",
        "the gate sticks",
        "gate",
    )


def test_a_teller_need_have_no_record(gitless):
    told = gitless.cli_json("tell", "Mira", LEASE, "--from", "the notary (by post)")
    assert "has no record" in told["notes"][0]
    assert gitless.outline(MIRA).knows[1].teller == "the notary by post"


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        (["Mira", "The lease end in June"], f"but it has:\n  {LEASE}\n"),
        (["Mira", "In June the lease ends"], f"but it has:\n  {LEASE}\n"),
        (["Mira", "The lease ends in July"], "add --new"),
        (["Myra", LEASE], "Did you mean “Mira”?"),
        (["Mira", LEASE, "--from", "Thomas"], "Did you mean “Tomas”?"),
        (["Mira", LEASE, "--from", "Mira"], "nobody tells themselves"),
        (["Mira", LEASE, "--in", "Tree cuont"], "Did you mean “Tree count”?"),
        (["Tomas", "The well is dry", "--from", "Noor"], "`threadbook tell 'Noor Adair' 'The well is dry'`"),
        (["Adair", LEASE], "may mean people/kit.md or people/noor.md"),
        (["Mira", "^nope"], "no fact has the id"),
        (["Mira", "(nothing yet)"], "placeholder"),
        (["Frost", LEASE], "no person named"),
    ],
)
def test_nothing_is_guessed(gitless, args, expected):
    gitless.write({f"people/{name.lower()}.md": f"# {name} Adair\n" for name in ("Noor", "Kit")})
    assert expected in gitless.refusal("tell", *args)


def test_new_takes_a_near_fact_as_typed(gitless):
    tell(gitless, "The lease ends in July", "--new")
    outline = gitless.outline(MIRA)
    assert (outline.knows[1].text, outline.doesnt_know[0].text) == ("The lease ends in July", LEASE)


@pytest.mark.parametrize(
    "fact",
    [
        "-5 degrees were measured",
        "# 1 is *not* a <h1>heading</h1> <!-- or a comment",
        "1. [x] done, see [this](gone.md) and [[that]]",
        "``` opens a fence",
        "> he said \\",
        "The fair moved (from Tuesday)",
        "Two lines\n\n## Doesn't Know\n\n- and more",
        "Status: 梨園は売られた。",
    ],
)
def test_a_fact_stays_text(gitless, fact):
    gitless.write({"entries/odd.md": "# 1) Notes, from Kit\n\nText.\n"})
    gitless.cli("tell", "--in", "odd", "--", "Mira", fact)
    outline = gitless.outline(MIRA)
    assert [known.text for known in outline.knows] == ["The well is dry", " ".join(fact.split())]
    assert (outline.knows[1].teller, outline.knows[1].session) == ("", "2")
    assert (len(outline.doesnt_know), len(outline.links)) == (1, 1)
    assert gitless.cli_json("tell", "--from", "Mira", "--", "Tomas", fact)["notes"] == []


# @ is the fact and % is the fact as told.
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("## Knows\n* a b\n## Doesn't Know\n+ @\n", "## Knows\n* a b\n* %\n## Doesn't Know\n"),
        ("## Knows\n9) a b\n## Does not know\n1. [ ] @\n", "## Knows\n9) a b\n10) %\n## Does not know\n"),
        ("## Knows\n(nothing yet)\n## Doesn't Know\n- @\n", "## Knows\n- %\n## Doesn't Know\n"),
        ("## Knows\n1. *None.*\n## Doesn't Know\n- @\n", "## Knows\n1. %\n## Doesn't Know\n"),
        ("## Knows\n- (ask her)\n## Doesn't Know\n- @\n", "## Knows\n- (ask her)\n- %\n## Doesn't Know\n"),
        ("## Knows\na b\n## Doesn't Know\n@\nc d\n", "## Knows\na b\n\n%\n## Doesn't Know\nc d\n"),
        ("## Knows\n•\ta b\n## Doesn't Know\n• @\n", "## Knows\n•\ta b\n\n•\t%\n## Doesn't Know\n"),
        ("## Knows\n> - a b\n## Doesn't Know\n> - @\n", "## Knows\n> - a b\n> - %\n## Doesn't Know\n"),
        ("**Knows:** a b\n**Doesn't know:** @\n", "**Knows:** a b\n- %\n\n**Doesn't know:**\n"),
        ("## Doesn't Know\n- @\n- c d\n", "## Doesn't Know\n- c d\n\n## Knows\n\n- %\n"),
        (
            "## Knows\n## Doesn't Know\n- @\n\t- c d\n\t\t- e\n",
            "## Knows\n- %\n## Doesn't Know\n- c d\n\t- e\n",
        ),
        (
            "## Knows\n## Doesn't Know\n- Rent:\n  - @\n",
            "## Knows\n- %\n## Doesn't Know\n- Rent:\n  - (nothing)\n",
        ),
        (
            "## Knows\n## Doesn't Know\nSo far:\n- @\n",
            "## Knows\n- %\n## Doesn't Know\nSo far:\n- (nothing)\n",
        ),
        ("## Knows\n## Doesn't Know\n- The lease\n  ends in June\n", "## Knows\n- %\n## Doesn't Know\n"),
        (
            "## Knows\n## Doesn't Know\n- @ ^l <!-- hush -->\n",
            "## Knows\n- % <!-- hush --> ^l\n## Doesn't Know\n",
        ),
        (
            "## Knows\n## Doesn't Know\n- @ (forgot, session 1)\n",
            "## Knows\n- % <!-- before that: forgot, session 1 -->\n## Doesn't Know\n",
        ),
        ("## Knows\n- @\n## Doesn't Know\n- @\n", "## Knows\n- %\n## Doesn't Know\n"),
    ],
)
def test_the_layout_of_the_file_is_kept(gitless, before, after):
    head = f"# Mira\nLast interaction: {DAY}\n\n"
    gitless.write({MIRA: head + before.replace("@", LEASE)})
    tell(gitless)
    assert gitless.read(MIRA) == head + after.replace("@", LEASE).replace("%", TOLD)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("## Last Interaction\nMay 6\n", "## Last Interaction\n@\n"),
        ("## Last Interaction\n(none yet)\n", "## Last Interaction\n@\n"),
        ("## Last Interaction\n(at the fair)\n", "## Last Interaction\n@\n\n(at the fair)\n"),
        ("## Last Interaction\n[May 6](../state.md)\n", "## Last Interaction\n@\n\n[May 6](../state.md)\n"),
        (
            "## Last Interaction\n- 2026-01-01\n- 2026-02-01\n",
            "## Last Interaction\n- 2026-01-01\n- 2026-02-01\n- @\n",
        ),
        (
            "## Last Interaction\n- 2026-02-01\n- 2026-01-01\n",
            "## Last Interaction\n- @\n- 2026-02-01\n- 2026-01-01\n",
        ),
        ("## Last Interaction\n1 May 2026\n", "## Last Interaction\n1 May 2026\n"),
        ("**Last interaction**: 1 March 2026\n", "**Last interaction**: @\n"),
        ("Last interaction: at *the* fair\n", "Last interaction: @; before that, at *the* fair\n"),
        ("---\nlast_interaction: 2026-03-01 # x\n---\n", "---\nlast_interaction: @ # x\n---\n"),
        (
            "---\nlast_interaction: 'fair: day'\n---\n",
            "---\nlast_interaction: '@; before that, fair: day'\n---\n",
        ),
    ],
)
def test_last_interaction_loses_no_words(gitless, before, after):
    title = "" if before.startswith("---") else "# Mira\n"
    gitless.write({MIRA: f"{title}{before}## Knows\n- a b\n"})
    tell(gitless)
    assert gitless.read(MIRA) == f"{title}{after.replace('@', DAY)}## Knows\n- a b\n- {TOLD}\n"


def test_a_fact_is_not_written_where_it_would_not_be_read(gitless):
    gitless.write({MIRA: "# Mira\n\n```\nnever closed\n"})
    assert "could not be read there" in gitless.refusal("tell", "Mira", LEASE)
    gitless.write({MIRA: "# Míra\n".encode("cp1252")})
    assert "save it as UTF-8" in gitless.refusal("tell", MIRA, LEASE)
    assert f"It may be {MIRA}, which cannot be read" in gitless.refusal("tell", "Míra", LEASE)


def test_the_session_follows_the_work_to_a_new_branch(orchard):
    orchard.git("branch", "other")
    session = tell(orchard)["session"]
    assert session.startswith("2-") and tell(orchard, "The gate sticks")["session"] == session
    orchard.git("stash", "-q")
    orchard.git("switch", "-q", "other")
    assert tell(orchard, "A hive swarmed")["session"] == orchard.save()["session"] != session
    orchard.git("switch", "-qc", "lease", "main")
    orchard.git("stash", "pop", "-q")
    assert orchard.save()["session"] == session
    assert orchard.lasting_problems() == []


def test_an_agent_keeps_to_its_paths(configured):
    book = configured("owners: {clerk: [people/mira.md]}\n")
    args = ("--from", "Tomas", "--agent", "clerk")
    assert "people/tomas.md is not clerk's" in book.refusal("tell", "Mira", "The gate sticks", *args)
    book.cli("tell", "Mira", LEASE, *args)
