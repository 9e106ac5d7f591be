"""`knows`: who knows a fact, from whom, and since which commit."""

import json

from repo import WHY

FACT = "The well is dry"


def person(name, knows="", unknown=""):
    knows, unknown = (fact and f"- {fact}" for fact in (knows, unknown))
    return f"# {name}\n\n## Knows\n\n{knows}\n\n## Doesn't Know\n\n{unknown}\n"


def chain(book, *args):
    rows = book.cli_json("knows", FACT, *args)["knows"]
    return [(row["person"], row["from"], row["session"], row["commit"]) for row in rows]


def test_who_told_whom_in_which_session_and_commit(book_with):
    people = {f"people/{name.lower()}.md": person(name, unknown=FACT) for name in ("Abel", "Tomas", "Wen")}
    book = book_with(people | {"people/yara.md": person("Yara")})
    start = book.git("rev-parse", "HEAD")
    book.cli("tell", "Tomas", FACT, "--from", "Mira", "--date", "2026-03-02")
    book.cli("tell", "Abel", FACT, "--from", "Tomas", "--date", "2026-03-02")
    assert chain(book)[1:] == [("Tomas", "Mira", "2", None), ("Abel", "Tomas", "2", None)]
    book.save("Carry the story on", "--date", "2026-03-02")
    told = book.git("rev-parse", "HEAD")
    assert book.cli("knows", "the WELL is dry.").stdout.splitlines() == [
        "“The well is dry”",
        "Knows:",
        f"  Mira   commit {start[:8]}",
        f"  Tomas  from Mira, 2026-03-02, session 2, commit {told[:8]}",
        f"  Abel   from Tomas, 2026-03-02, session 2, commit {told[:8]}",
        "Doesn't know: Wen",
        "Not recorded either way: Yara",
    ]
    assert chain(book, "--at", start) == [("Mira", None, None, start)]
    assert len(book.cli_json("knows", FACT, "--at", start)["doesnt_know"]) == 3
    assert "no commit" in book.refusal("knows", FACT, "--at", "nowhere")


def test_the_commit_survives_edits_renames_and_merges(book_with):
    book = book_with({"people/t.md": person("Tomas")})
    book.git("checkout", "-qb", "side")
    learnt = book.commit_files({"people/t.md": person("Tomas", FACT)}, "Tell him" + WHY)
    book.git("checkout", "-q", "main")
    book.commit_files({"state.md": "# State\n\nDry.\n"})
    book.git("merge", "-q", "--no-ff", "side")
    book.git("mv", "people/t.md", "people/tomas.md")
    book.commit_files({"people/tomas.md": person("Tomas", f"{FACT.lower()}. (from Mira)")})
    assert chain(book)[1] == ("Tomas", "Mira", None, learnt)
    book.cli("rename", "Tomas", "Ivo Brandt")
    assert chain(book)[1] == ("Ivo Brandt", "Mira", None, learnt)


def test_a_fact_that_is_learnt_again_dates_from_then(book_with):
    book = book_with()
    book.commit_files({"people/mira.md": person("Mira", unknown=FACT)})
    book.write({"people/mira.md": person("Mira", FACT)})
    again = book.commit("Remind her\n\nShe forgot.\n\nSession: 7")
    assert chain(book) == [("Mira", None, "7", again)]


def test_a_block_id_joins_wordings_and_tellers_may_go_round(book_with):
    people = {
        "people/mira.md": person("Mira", f"{FACT} (from Tomas) ^well"),
        "people/tomas.md": person("Tomas", "No water is left (from Mira) ^well"),
    }
    book = book_with(people, git=False)
    for asked in (FACT, "^well", "no water is left"):
        assert [row["person"] for row in book.cli_json("knows", asked)["knows"]] == ["Mira", "Tomas"]


def test_a_near_match_is_offered_and_never_taken(book_with):
    book = book_with(git=False)
    for asked in ("The wel is dry", "well dry"):
        code, out, _ = book.cli("knows", asked, "--format", "json", status=None)
        assert (code, json.loads(out)["knows"], json.loads(out)["near"]) == (1, [], [FACT])
    assert book.cli("knows", "xyz", status=None)[:2] == (1, "Nobody's record has “xyz”.\n")
    assert "FACT is empty" in book.refusal("knows", " ")
