import json
import sqlite3
import subprocess
import sys
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fake_secrets import fake
from threadbook.base.errors import ThreadbookError
from threadbook.extras.search import index as updating
from threadbook.extras.search.query import Query
from threadbook.extras.search.search import results_for_prompt, search

RECORDS = {
    "entries/2026-03-02-pump.md": "---\ntags: [water/pumps]\n---\n# Diesel pump\n\nPrices rose.\n\n"
    "We bought a diesel pump\nfor the lower terrace.\n",
    "entries/2026-05-09-solar.md": "# Panels\n\nSupersedes: [old](2026-03-02-pump.md)\n\n"
    "Sunlight lifts it. #energy\n",
    "entries/cafe.md": "# Café Müller\n\nDie Straße ist gesperrt. Северный склон замёрз.\n",
    "entries/zh.md": "# 果园\n\n北边的梨树生病了，需要修剪。\n",
    "entries/ja.md": "# 記録\n\n井戸のポンプを修理しました。\n",
    "people/tomas.md": "# Tomas\n\n## Knows\n\n- The lease ends in June\n\n## Doesn't Know\n",
}


@pytest.fixture
def book(book):
    book.write(RECORDS | {".gitignore": "/scratch/\n", "scratch/wiki/idea.md": "# Idea\n\nTry quinces.\n"})
    return book


def paths(book, text, **options):
    return [result.path for result in search(book.path, Query(text, semantic=False, **options))]


def test_a_result_gives_the_line_of_the_match_and_its_channel(book):
    done = book.cli("search", "lower", "terraces", "--format", "json")
    old = next(result for result in json.loads(done.stdout)["results"] if result["superseded"])
    assert (old["path"], old["line"], old["channels"][0]) == ("entries/2026-03-02-pump.md", 9, "text")
    assert old["snippet"] == "We bought a diesel pump for the lower terrace."
    assert "(superseded by entries/2026-05-09-solar.md)" in book.cli("search", "diesel").stdout


def test_a_successor_ranks_above_what_it_replaces_without_the_words(book):
    new, old = search(book.path, Query("buy diesel", semantic=False))[:2]
    assert (new.path, new.channels, new.superseded) == ("entries/2026-05-09-solar.md", ["links"], False)
    assert old.superseded_by == [new.path]


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("梨树", "zh"),
        ("修剪梨树", "zh"),
        ("病", "zh"),
        ("ポンプの修理", "ja"),
        ("ﾎﾟﾝﾌﾟ", "ja"),
        ("CAFE MULLER", "cafe"),
        (unicodedata.normalize("NFD", "Müller"), "cafe"),
        ("strasse", "cafe"),
        ("СЕВЕРНЫЙ", "cafe"),
    ],
)
def test_other_scripts_and_spellings(book, text, path):
    assert paths(book, text)[0] == f"entries/{path}.md"


def test_who_knows_and_who_does_not(book):
    first = search(book.path, Query("Who knows about the lease?", semantic=False))[0]
    assert (first.path, first.channels[0], first.snippet) == (
        "people/tomas.md",
        "facts",
        "Knows: The lease ends in June",
    )
    first = search(book.path, Query("who doesn’t know that the lease ends", semantic=False))[0]
    assert (first.path, first.snippet) == ("people/mira.md", "Doesn't know: The lease ends in June")


def test_asking_who_does_not_know_never_shows_a_bare_heading(book):
    found = search(book.path, Query("who doesn't know about the dry well?", semantic=False))
    assert [result.snippet for result in found] == ["Knows: The well is dry"]


def test_filters(book):
    assert set(paths(book, "lease well trees", kinds=("Person",))) == {"people/mira.md", "people/tomas.md"}
    assert paths(book, "pump", tags=("water",)) == ["entries/2026-03-02-pump.md"]
    assert paths(book, "pump sunlight", tags=("#Energy",)) == ["entries/2026-05-09-solar.md"]
    assert paths(book, "pump sunlight", since="2026-05-09") == ["entries/2026-05-09-solar.md"]
    assert paths(book, "pump trees", until="2026-03-01") == ["session-log.md"]
    with pytest.raises(ThreadbookError, match="no kind `persn`"):
        paths(book, "lease", kinds=("persn",))


def test_scratch_only_on_request_even_once_it_is_indexed(book):
    assert paths(book, "quinces") == []
    assert paths(book, "quinces", scratch=True) == ["scratch/wiki/idea.md"]
    assert paths(book, "quinces") == []
    (book.path / "scratch/wiki/idea.md").unlink()
    assert paths(book, "quinces", scratch=True) == []


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.text()
    | st.lists(
        st.sampled_from(['"', "*", "NEAR(", "OR", "-", ":", "^", "\0", "pump", "31 May 9999", "\u0301"])
    ).map(" ".join)
)
def test_any_text_is_a_query(book, text):
    assert "entries/2026-03-02-pump.md" in paths(book, text + " diesel")


def test_only_changed_files_are_read_again_and_the_answer_is_a_fresh_index_s(book, monkeypatch):
    paths(book, "pump")
    read, put = [], updating._index_file
    monkeypatch.setattr(updating, "_index_file", lambda *args: (read.append(args[-1].path), put(*args)))
    book.append({"session-log.md": "\n## 2026-06-01 Session 2: pump\n\nThe pump seized.\n"})
    book.write({"entries/zh.md": "# 果园\n\nA pump again.\n"})
    (book.path / "entries/2026-05-09-solar.md").unlink()
    warm = search(book.path, Query("pump 梨树", semantic=False))
    book.commit("Keep it all")
    assert search(book.path, Query("pump 梨树", semantic=False)) == warm
    assert sorted(read) == ["entries/zh.md", "session-log.md"]
    assert ("session-log.md", "Session 2: pump") in [(result.path, result.title) for result in warm]
    monkeypatch.setenv("THREADBOOK_NO_CACHE", "1")
    assert search(book.path, Query("pump 梨树", semantic=False)) == warm


def test_a_damaged_index_changes_nothing(book):
    before = paths(book, "pump")
    (index,) = book.path.glob(".git/threadbook/search/*/words.db")
    whole = index.read_bytes()
    for damaged in (b"no database", whole[: len(whole) // 2]):
        index.write_bytes(damaged)
        assert paths(book, "pump") == before
    assert sqlite3.connect(index).execute("PRAGMA quick_check").fetchone() == ("ok",)


@pytest.mark.slow
def test_searches_at_once_agree(book):
    command = [sys.executable, "-m", "threadbook", "search", "pump"]
    running = [subprocess.Popen(command, cwd=book.path, stdout=subprocess.PIPE) for _ in range(3)]
    (output,) = {process.communicate()[0] for process in running}
    assert b"Diesel pump" in output


def test_no_secret_reaches_the_index_or_the_output(book):
    key = fake("github", 1)
    book.write({"raw/call.txt": f"user: the sprayer token is {key}\n"})
    output = book.cli("search", "sprayer").stdout
    assert "raw/call.txt:1" in output
    kept = b"".join(file.read_bytes() for file in book.path.glob(".git/threadbook/**/*") if file.is_file())
    assert key[-20:].lower() not in (output + kept.decode("latin-1")).lower()


def test_any_encoding_and_no_repository(tmp_path):
    (tmp_path / "threadbook.yml").write_text("")
    (tmp_path / "entries").mkdir()
    (tmp_path / "entries/a.md").write_bytes("# A\r\n\r\nPears.\r\n".encode("utf-16"))
    (tmp_path / "entries/b.md").write_bytes(b"---\na: [\n---\nPears \xe9.\n")
    found = search(tmp_path, Query("pear", semantic=False))
    assert sorted((result.path, result.line) for result in found) == [
        ("entries/a.md", 3),
        ("entries/b.md", 4),
    ]


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("When does the lease end?", "people/tomas.md"),
        ("Write to Mira", "people/mira.md"),
        ("How many cankered pear trees did we count?", "entries/count.md"),
        ("Frost?", "threads/frost.md"),
        ("count", "entries/count.md"),
        ("yes, go ahead", None),
        ("Explain how a heat pump compresses its refrigerant in winter", None),
        ("what is the", None),
    ],
)
def test_a_prompt_gets_only_what_plainly_bears_on_it(book, prompt, expected):
    output = results_for_prompt(book.path, prompt)
    assert expected in output if expected else output == ""


def test_search_by_words_imports_no_library_of_the_semantic_extra():
    code = "import sys, threadbook.extras.search.search; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"apsw", "sqlite_vec", "numpy", "onnxruntime", "tokenizers"} & set(loaded)
