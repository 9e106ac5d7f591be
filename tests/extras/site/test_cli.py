"""Where the page goes, and what it must not hold."""

import sys

import pytest

import fake_secrets
from repo import WHY
from threadbook.extras.site import records


@pytest.mark.slow
def test_the_same_book_gives_the_same_bytes_and_git_sees_nothing(book, tmp_path):
    book.env = {"PYTHONHASHSEED": "1"}
    page = book.path / "scratch/site.html"
    assert book.spawn("site").stdout == f"{page}\n"
    assert book.git("status", "--porcelain") == ""
    book.git("clone", "-q", ".", tmp_path / "clone")
    book.env = {"PYTHONHASHSEED": "2", "TZ": "Pacific/Auckland", "LC_ALL": "C"}
    book.spawn("-C", tmp_path / "clone", "site", "-o", "../other.html")
    assert (tmp_path / "other.html").read_bytes() == page.read_bytes()


def test_an_earlier_page_that_git_does_not_ignore_changes_nothing(book, site):
    book.write({"scratch/.gitignore": "*.tmp\n"})
    first = site(book.path)
    assert "Git does not ignore scratch/site.html" in first.notes[0]
    assert site(book.path).html == first.html
    assert book.read("scratch/.gitignore") == "*.tmp\n"


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("state.md", "reserved for the book's own files"),
        ("STATE.md", "reserved for the book's own files"),
        ("entries/new.html", "reserved for the book's own files"),
        ("scratch/../people/mira.md", "reserved for the book's own files"),
        ("index.html", "is not a page that this command wrote"),
        ("scratch/notes.md", "is not a page that this command wrote"),
        ("people", "is a folder"),
        ("index.html/page.html", "index.html"),
    ],
)
def test_it_never_writes_over_a_users_file(book, target, cause):
    book.write({"index.html": "<p>Mine</p>", "scratch/notes.md": "Mine\n"})
    book.commit("Add my own files" + WHY)
    assert cause in book.cli("site", "-o", target, status=2).stderr
    assert book.git("status", "--porcelain", "--ignored") == ""


@pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks")
def test_nor_through_a_symlink(book):
    (book.path / "scratch").mkdir()
    (book.path / "scratch/site.html").symlink_to("../state.md")
    book.cli("site", status=2)
    assert book.read("state.md").startswith("# State")


@pytest.mark.parametrize("works", [True, False])
def test_open_hands_the_file_to_the_browser(book, monkeypatch, works):
    opened = []
    monkeypatch.setattr("webbrowser.open", lambda address: opened.append(address) or works)
    result = book.cli("site", "--open")
    assert opened == [(book.path / "scratch/site.html").as_uri()]
    assert ("No browser" in result.stderr) != works


def test_credentials_are_masked_wherever_they_stand(book, site):
    token, block = fake_secrets.fake("github"), fake_secrets.fake("private-key")
    escaped = token.replace("_", "\\_")
    book.write(
        {
            "README.md": f"# Orchard {token}\n",
            "people/jon.md": f"---\nkey: {token}\n---\n# Jon {token}\n"
            f"## Knows\n- It is {token} (from {token})\n",
            "threads/frost.md": f"# Frost\n\nStatus: {token}\n\n## Timeline\n\n- {escaped}\n",
            f"places/{token}.md": f"[link](https://example.org/?t={token}) and {escaped}\n",
            "entries/key.md": "# Key\n\n" + "".join(f"> {line}\n" for line in block.splitlines()),
            "entries/pem.md": f"# Key\n\n{block}\n\n## After\n",
        }
    )
    book.append({"session-log.md": f"\n## 2026-03-02 Session 2: {token}\n"})
    book.commit("Note the keys" + WHY)
    book.write({"threads/frost.md": f"# Frost\n\nStatus: active\n\n## Timeline\n\n- {escaped}\n"})
    page = site(book.path)
    assert token[4:] not in page.html
    assert not [line for line in block.splitlines()[1:-1] if line[:20] in page.html]
    assert page.states("Jon [github-token]", "It is [github-token]") == ".++"
    assert page.record("entries/pem.md")["body"][-1] == [
        "h2",
        len(book.read("entries/pem.md").splitlines()),
        "After",
    ]


def test_past_the_limits_text_is_left_out_and_the_page_says_so(book, site, monkeypatch):
    monkeypatch.setattr(records, "MAX_RECORD_CHARACTERS", 1000)
    monkeypatch.setattr(records, "MAX_TOTAL_CHARACTERS", 2500)
    book.write({f"entries/{name}.md": "pear " * 400 for name in "xyz"})
    page = site(book.path)
    assert page.notes == ["There was no room for the whole text of 3 records."]
    assert page.record("entries/z.md")["body"] == [["p", 1, ("pear " * 200).strip()]]
    assert "The page is full" in page.record("entries/x.md")["note"]
    assert "note" not in page.record("state.md")
