import json
import tracemalloc

import pytest

import transcript_samples as samples
from fake_secrets import fake
from repo import WHY
from threadbook.extras.transcripts import render, store
from threadbook.extras.transcripts.render import messages_in
from transcript_samples import FORMATS, TALK, jsonl, sample


def run_import(book, content, *flags):
    book.write({"../session.jsonl": content})
    return book.cli_json("import", "../session.jsonl", "--all", *flags)


def texts_in(pages):
    return [message.text for page in pages for message in messages_in(page.read_text("utf-8"))]


@pytest.mark.parametrize("source", FORMATS)
def test_a_second_run_adds_nothing_and_a_grown_session_only_appends(book, source):
    (made,) = run_import(book, sample(source, TALK[:2]))["transcripts"]
    before = book.read(made["path"])
    again = run_import(book, sample(source, TALK[:2]))
    assert (again["transcripts"], again["unchanged"], again["commits"]) == ([], 1, [])
    assert run_import(book, sample(source))["transcripts"] == [made | {"is_new": False}]
    assert book.read(made["path"]).startswith(before)
    assert texts_in(book.transcripts()) == TALK
    assert book.problems() == []


def test_a_new_title_a_rewind_and_windows_line_ends_bring_no_duplicate(book):
    (made,) = run_import(book, sample("chatgpt"))["transcripts"]
    book.write({made["path"]: book.read(made["path"]).replace("\n", "\r\n")})
    book.commit("Check the transcript out on Windows" + WHY)
    run_import(book, json.dumps([samples.chatgpt([*TALK[:2], "Plums?"], title="Renamed")]))
    assert texts_in(book.transcripts()) == [*TALK, "Plums?"]
    assert "\n" not in book.read(made["path"]).replace("\r\n", "")


def test_someones_edit_is_neither_lost_nor_committed(book):
    (made,) = run_import(book, sample("claude", TALK[:2]))["transcripts"]
    book.append({made["path"]: "\nA remark.\n"})
    run_import(book, sample("claude"))
    assert book.git("status", "--porcelain") == f"M {made['path']}"
    assert sorted(texts_in(book.transcripts())) == sorted(TALK)


def test_raw_gets_no_secret_and_no_personal_detail_even_in_a_name(book):
    private = f"{fake('github')} mira@pearmail.net"
    result = run_import(book, json.dumps([samples.chatgpt([private], title=f"../../{private}")]))
    assert texts_in(book.transcripts()) == ["[REDACTED:github-token] [REDACTED:email]"]
    everything = (json.dumps(result) + book.git("log", "-p")).lower()
    assert fake("github")[4:20].lower() not in everything
    assert "pearmail" not in everything
    assert book.problems() == []


@pytest.mark.parametrize(
    "files", [{"threadbook.yml": "extends: research\n"}, {".gitignore": "raw/transcripts/\n"}]
)
def test_a_book_that_keeps_no_transcripts_gets_them_in_scratch(book, files):
    book.write(files)
    book.commit("Keep transcripts out of git" + WHY)
    result = run_import(book, sample("claude", [fake("github")]))
    assert (bool(result["outside_git"]), result["commits"], book.transcripts()) == (True, [], [])
    assert texts_in(book.transcripts("scratch")) == ["[REDACTED:github-token]"]
    assert book.git("status", "--porcelain") == ""
    assert book.cli_json("import", "../session.jsonl")["unchanged"] == 1


def test_a_dry_run_writes_nothing(book):
    assert run_import(book, sample("codex"), "--dry-run")["transcripts"][0]["added"] == 4
    assert book.git("status", "--porcelain", "--ignored") + book.git("diff", "start") == ""


def test_a_folder_gives_all_that_can_be_read_and_names_the_rest(book):
    files = {
        "a/one.jsonl": sample("claude"),
        "a/copy.jsonl": sample("claude"),
        "a/one/subagents/x.jsonl": sample("claude", id="sub"),
        "a/memory/MEMORY.md": "# Memory\n",
        "b/rollout.jsonl": sample("codex"),
        "b/settings.json": "{}",
        "b/new.jsonl": '{"kind": "unknown"}\n',
        "b/conversations.json": sample("chatgpt")[:-1] + ', {"id": "cut',
    }
    book.write({f"../old/{name}": text for name, text in files.items()})
    assert len(book.cli_json("import", "../old", "--from", "codex", "--dry-run")["transcripts"]) == 1
    assert len(book.cli_json("import", "../old", "--exclude", "b/", "--dry-run")["transcripts"]) == 1
    status, out, err = book.cli("import", "../old", "--all", status=None)
    assert (status, len(book.transcripts())) == (2, 3)
    assert "Imported 3 transcripts in 1 commit" in out
    warning, error = err.splitlines()
    assert "new.jsonl: no message was found" in warning
    assert "conversations.json: its JSON is damaged or cut short" in error


def test_the_hooks_copies_are_found_beside_earlier_imports(book):
    book.configure("transcripts: ignore")
    for number in (1, 2):
        book.write({f"scratch/transcripts/claude-{number}.jsonl": sample("claude", id=str(number))})
        assert len(book.cli_json("import", "scratch/transcripts")["transcripts"]) == 1


def test_nothing_is_written_through_a_symlink(book, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (book.path / "raw/transcripts").symlink_to(tmp_path / "elsewhere")
    book.write({"../session.jsonl": sample("claude")})
    assert "symlink" in book.refusal("import", "../session.jsonl")
    assert not list((tmp_path / "elsewhere").iterdir())


@pytest.mark.parametrize("source", ["claude", "gemini", "chatgpt"])
@pytest.mark.slow
def test_memory_does_not_grow_with_the_file(book, monkeypatch, source):
    monkeypatch.setattr(store, "PAGE_BYTES", 200_000)
    monkeypatch.setattr(store, "COMMIT_BYTES", 400_000)
    monkeypatch.setattr(render, "_READ_AHEAD", 200_000)
    book.configure("transcripts: ignore")
    run_import(book, sample(source, id="loads the scanner"))
    texts = [f"{number} " + "pear tree " * 5000 for number in range(160)]
    if source == "chatgpt":
        book.write({"../big.json": json.dumps([samples.chatgpt([text], text[:3]) for text in texts])})
    else:
        book.write({"../big.json": jsonl(getattr(samples, source)(texts))})
    tracemalloc.start()
    try:
        book.cli_json("import", "../big.json")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 3_500_000  # of a file with 8,000,000 bytes
    assert sorted(texts_in(book.transcripts("scratch"))) == sorted(texts + TALK)
    assert book.cli_json("import", "../big.json")["transcripts"] == []
