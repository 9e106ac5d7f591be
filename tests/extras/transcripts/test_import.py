import json
import tracemalloc

import pytest

import transcript_samples as samples
from fake_secrets import fake
from kit import WHY
from threadbook.extras.transcripts import render, store
from threadbook.extras.transcripts.render import messages_in
from transcript_samples import FORMATS, TALK, jsonl, sample


def run_import(desk, content, *flags):
    desk.write({"../session.jsonl": content})
    return desk.data("import", "../session.jsonl", "--all", *flags)


def said(pages):
    return [message.text for page in pages for message in messages_in(page.read_text("utf-8"))]


@pytest.mark.parametrize("source", FORMATS)
def test_a_second_run_adds_nothing_and_a_grown_session_only_appends(desk, source):
    (made,) = run_import(desk, sample(source, TALK[:2]))["transcripts"]
    before = desk.read(made["path"])
    again = run_import(desk, sample(source, TALK[:2]))
    assert (again["transcripts"], again["unchanged"], again["commits"]) == ([], 1, [])
    assert run_import(desk, sample(source))["transcripts"] == [made | {"is_new": False}]
    assert desk.read(made["path"]).startswith(before)
    assert said(desk.pages()) == TALK
    assert desk.faults() == []


def test_a_new_title_a_rewind_and_windows_line_ends_bring_no_duplicate(desk):
    (made,) = run_import(desk, sample("chatgpt"))["transcripts"]
    desk.write({made["path"]: desk.read(made["path"]).replace("\n", "\r\n")})
    desk.commit("Check the transcript out on Windows" + WHY)
    run_import(desk, json.dumps([samples.chatgpt([*TALK[:2], "Plums?"], title="Renamed")]))
    assert said(desk.pages()) == [*TALK, "Plums?"]
    assert "\n" not in desk.read(made["path"]).replace("\r\n", "")


def test_someones_edit_is_neither_lost_nor_committed(desk):
    (made,) = run_import(desk, sample("claude", TALK[:2]))["transcripts"]
    desk.append({made["path"]: "\nA remark.\n"})
    run_import(desk, sample("claude"))
    assert desk.git("status", "--porcelain") == f"M {made['path']}"
    assert sorted(said(desk.pages())) == sorted(TALK)


def test_raw_gets_no_secret_and_no_personal_detail_even_in_a_name(desk):
    private = f"{fake('github')} mira@pearmail.net"
    result = run_import(desk, json.dumps([samples.chatgpt([private], title=f"../../{private}")]))
    assert said(desk.pages()) == ["[REDACTED:github-token] [REDACTED:email]"]
    everything = (json.dumps(result) + desk.git("log", "-p")).lower()
    assert fake("github")[4:20].lower() not in everything
    assert "pearmail" not in everything
    assert desk.faults() == []


@pytest.mark.parametrize(
    "files", [{"threadbook.yml": "extends: research\n"}, {".gitignore": "raw/transcripts/\n"}]
)
def test_a_book_that_keeps_no_transcripts_gets_them_in_scratch(desk, files):
    desk.write(files)
    desk.commit("Keep transcripts out of git" + WHY)
    result = run_import(desk, sample("claude", [fake("github")]))
    assert (bool(result["outside_git"]), result["commits"], desk.pages()) == (True, [], [])
    assert said(desk.pages("scratch")) == ["[REDACTED:github-token]"]
    assert desk.git("status", "--porcelain") == ""
    assert desk.data("import", "../session.jsonl")["unchanged"] == 1


def test_a_dry_run_writes_nothing(desk):
    assert run_import(desk, sample("codex"), "--dry-run")["transcripts"][0]["added"] == 4
    assert desk.git("status", "--porcelain", "--ignored") + desk.git("diff", "start") == ""


def test_a_folder_gives_all_that_can_be_read_and_names_the_rest(desk):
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
    desk.write({f"../old/{name}": text for name, text in files.items()})
    assert len(desk.data("import", "../old", "--from", "codex", "--dry-run")["transcripts"]) == 1
    assert len(desk.data("import", "../old", "--exclude", "b/", "--dry-run")["transcripts"]) == 1
    status, out, err = desk.call("import", "../old", "--all")
    assert (status, len(desk.pages())) == (2, 3)
    assert "Imported 3 transcripts in 1 commit" in out
    warning, error = err.splitlines()
    assert "new.jsonl: no message was found" in warning
    assert "conversations.json: its JSON is damaged or cut short" in error


def test_the_hooks_copies_are_found_beside_earlier_imports(desk):
    desk.use("transcripts: ignore")
    for number in (1, 2):
        desk.write({f"scratch/transcripts/claude-{number}.jsonl": sample("claude", id=str(number))})
        assert len(desk.data("import", "scratch/transcripts")["transcripts"]) == 1


def test_nothing_is_written_through_a_symlink(desk, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (desk.path / "raw/transcripts").symlink_to(tmp_path / "elsewhere")
    desk.write({"../session.jsonl": sample("claude")})
    assert "symlink" in desk.refusal("import", "../session.jsonl")
    assert not list((tmp_path / "elsewhere").iterdir())


@pytest.mark.parametrize("source", ["claude", "gemini", "chatgpt"])
def test_memory_does_not_grow_with_the_file(desk, monkeypatch, source):
    monkeypatch.setattr(store, "PAGE_BYTES", 200_000)
    monkeypatch.setattr(store, "COMMIT_BYTES", 400_000)
    monkeypatch.setattr(render, "_READ_AHEAD", 200_000)
    desk.use("transcripts: ignore")
    run_import(desk, sample(source, id="loads the scanner"))
    texts = [f"{number} " + "pear tree " * 5000 for number in range(160)]
    if source == "chatgpt":
        desk.write({"../big.json": json.dumps([samples.chatgpt([text], text[:3]) for text in texts])})
    else:
        desk.write({"../big.json": jsonl(getattr(samples, source)(texts))})
    tracemalloc.start()
    try:
        desk.data("import", "../big.json")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 3_500_000  # of a file with 8,000,000 bytes
    assert sorted(said(desk.pages("scratch"))) == sorted(texts + TALK)
    assert desk.data("import", "../big.json")["transcripts"] == []
