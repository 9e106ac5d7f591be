"""Importing a Word file."""

import pytest

pytestmark = pytest.mark.usefixtures("pandoc")


def imported(repo, markdown, name="pears.docx"):
    repo.run("pandoc", "--from=markdown", "-o", f"../{name}", input=markdown)
    return repo.cli_json("import", f"../{name}")


def manuscript(repo):
    repo.cli("export", "-o", "../out.md")
    return repo.read("../out.md")


def titles(repo):
    return [line[2:] for line in manuscript(repo).split("\n") if line.startswith("# ")]


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        (
            "% Pears\n\nFor Jo.\n\n# Winter\n\nApples.\n\n## Ice\n\nBuds.\n\n# Autumn\n\nCider.",
            ["Winter", "Autumn"],
        ),
        (
            "**CHAPTER ONE**\n\nApples.\n\nLetters\n\nChapter two was late, she said.\n\nChapter 2\n\nBuds.",
            ["CHAPTER ONE", "Chapter 2"],
        ),
        (
            "# Part One\n\n## Chapter 1\n\nApples.\n\n## Chapter 2\n\nBuds.\n\n"
            "# Part Two\n\n## Chapter 1\n\nCider.",
            ["Part One", "Chapter 1", "Chapter 2", "Part Two", "Chapter 1"],
        ),
        (
            "# Zed\n\nApples.\n\n# Chapter 1\n\nBuds.\n\n# Asides\n\nCider.\n\n# Chapter 2\n\nDew.",
            ["Zed", "Chapter 1", "Asides", "Chapter 2"],
        ),
        ("Only a story.", ["Pears"]),
    ],
)
def test_the_chapters_become_the_manuscript(book_with, markdown, expected):
    repo = book_with({}, "fiction")
    imported(repo, markdown)
    assert titles(repo) == expected
    assert repo.errors() == []


def test_tracked_changes_are_accepted_and_comments_kept(book_with):
    repo = book_with({}, "fiction")
    report = imported(
        repo,
        '# Chapter 1\n\n[Why?]{.comment-start id="1" author="Jo"}It[]{.comment-end id="1"} '
        '[rained]{.deletion author="Jo"}[snowed]{.insertion author="Jo"}.[^1]\n\n'
        "[^1]: Once.\n\n# Chapter 2\n\nBuds.",
    )
    assert "1 insertion and 1 deletion" in report["remarks"][0]
    assert "<!-- Jo: Why? -->" in repo.read("entries/chapters/chapter-1.md")
    assert manuscript(repo) == "# Chapter 1\n\nIt snowed.[^1]\n\n[^1]: Once.\n\n# Chapter 2\n\nBuds.\n"


def test_a_later_version_supersedes_and_another_file_becomes_a_draft(book_with):
    repo = book_with({}, "fiction")
    imported(repo, "# Winter\n\nApples.\n\n# Autumn\n\nBuds.")
    assert (
        imported(repo, "# Winter\n\nApples.\n\nMore.\n\n# Thaw\n\nTwigs.\n\n# Autumn\n\nBuds.")["remarks"]
        == []
    )
    second = "# Winter\n\nApples.\n\nMore.\n\n# Thaw\n\nTwigs.\n\n# Autumn\n\nBuds.\n"
    assert manuscript(repo) == second
    report = imported(repo, second.replace("Buds.", "Edited."), "returned.docx")
    assert [record["kind"] for record in report["records"]] == ["draft"]
    assert manuscript(repo) == second
    repo.cli("publish", report["records"][0]["path"])
    assert manuscript(repo) == second.replace("Buds.", "Edited.")


@pytest.mark.parametrize("options", [(), ("--title", "Pears", "--author", "Jo March")])
def test_an_export_comes_back_without_its_title_page(book_with, options):
    chapters = {"entries/chapters/one.md": "# Chapter 1\n\nApples.\n"}
    repo = book_with(chapters, "fiction")
    repo.cli("export", "-o", "../sent.docx", *options)
    report = repo.cli_json("import", "../sent.docx")
    assert [record["title"] for record in report["records"]] == ["Chapter 1"]
    assert [row["reason"] for row in report["raw_only"]] == ["the title page"]


def test_a_dedication_below_the_title_page_is_kept(book_with):
    repo = book_with({}, "fiction")
    report = imported(
        repo, "% Pears\n% Jo; Amy\n% 2026\n\nFor Beth.\n\n# Winter\n\nApples.\n\n# Autumn\n\nBuds."
    )
    (note,) = (record for record in report["records"] if record["kind"] != "chapter")
    assert "For Beth." in repo.read(note["path"])


def test_a_paper_stays_whole(book_with):
    repo = book_with({}, "research")
    report = imported(
        repo, "---\ntitle: Scab\nabstract: Short.\n---\n\n# Methods\n\nApples.\n\n# Results\n\nBuds."
    )
    assert [(record["kind"], record["title"]) for record in report["records"]] == [("paper", "Scab")]


def test_another_sort_of_file_is_refused(book_with):
    repo = book_with({}, "fiction")
    repo.write({"../old.docx": b"\xd0\xcf\x11\xe0"})
    assert "old.docx is not a Word file" in repo.refusal("import", "../old.docx")
