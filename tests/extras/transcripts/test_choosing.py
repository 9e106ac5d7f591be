"""An account's conversations reach git only by the user's choice."""

import json
import os
import subprocess
import sys
import zipfile

import pytest

import transcript_samples as samples

TITLES = {
    "Café plan": "We graft in May.",
    "My heart": "The scan was bad.",
    "The arts": "Paint it.",
    "果园计划": "剪枝",
}


@pytest.fixture(params=["chatgpt", "claude_ai"])
def export(desk, request):
    made = [getattr(samples, request.param)([text], title, title) for title, text in TITLES.items()]
    with zipfile.ZipFile(desk.path.parent / "export.zip", "w") as archive:
        archive.writestr("conversations.json", json.dumps(made))
    return "../export.zip"


def kept(desk):
    text = "".join(page.read_text("utf-8") for page in desk.pages())
    return [title for title, words in TITLES.items() if words in text]


def test_without_a_choice_nothing_is_written_and_no_title_is_told(desk, export):
    refusal = desk.refusal("import", export)
    assert "4 conversations" in refusal and "--match" in refusal and "heart" not in refusal
    assert "My heart" in desk.call("import", export, "--dry-run")[1]
    assert "no conversation" in desk.refusal("import", export, "--match", "taxes")
    assert "either" in desk.refusal("import", export, "--match", " ")
    assert kept(desk) == [] and desk.faults() == []


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--match", "CAFE"], ["Café plan"]),
        (["--match", "art", "--match", "计划"], ["The arts", "果园计划"]),
        (["--all"], list(TITLES)),
    ],
)
def test_only_what_is_chosen_is_kept(desk, export, flags, expected):
    assert desk.data("import", export, *flags)["not_chosen"] == len(TITLES) - len(expected)
    assert kept(desk) == expected


def test_a_book_that_keeps_transcripts_out_of_git_needs_no_choice(desk, export):
    desk.use("transcripts: ignore")
    assert len(desk.data("import", export)["transcripts"]) == len(desk.pages("scratch")) == 4


def test_sessions_of_several_projects_need_a_choice(desk):
    for name, (folder, text) in enumerate(
        [("/home/ann/orchard", "We graft in May."), ("/home/ann/diary", "The scan was bad.")]
    ):
        rows = [row | {"cwd": folder} for row in samples.claude([text], str(name))]
        desk.write({f"../projects/{name}/session.jsonl": samples.jsonl(rows)})
    assert "2 conversations" in desk.refusal("import", "../projects")
    assert "no conversation" in desk.refusal("import", "../projects", "--match", "ann")
    desk.data("import", "../projects", "--match", "orchard")
    assert kept(desk) == ["Café plan"]
    assert len(desk.data("import", "../projects/1")["transcripts"]) == 1


def test_an_export_among_notes_is_not_kept_as_an_original(desk):
    private = samples.sample("chatgpt", ["The scan was bad."])
    files = {"well.md": "# Well\n\nDeep.\n", "old/conversations.json": private, "old/chat.html": private}
    desk.write({f"../notes/{name}": text for name, text in files.items()})
    status, out, _ = desk.call("import", "../notes", "--from", "notes")
    assert status == 0 and "chat export" in out
    assert [path.name for path in desk.path.glob("raw/imports/*/**/*.*")] == ["well.md"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a terminal device")
def test_on_a_terminal_the_user_picks(desk, export):
    screen, terminal = os.openpty()
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    with subprocess.Popen(
        ["threadbook", "import", export], env=os.environ | {"TERM": "xterm"}, **streams
    ) as process:
        os.close(terminal)
        shown = b""
        while b"The arts" not in shown:
            shown += os.read(screen, 4096)
        os.write(screen, b"arts \r")
        while b"Imported" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert process.returncode == 0 and kept(desk) == ["The arts"]
