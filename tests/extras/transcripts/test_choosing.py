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
def export(book, request):
    made = [getattr(samples, request.param)([text], title, title) for title, text in TITLES.items()]
    with zipfile.ZipFile(book.path.parent / "export.zip", "w") as archive:
        archive.writestr("conversations.json", json.dumps(made))
    return "../export.zip"


def kept(book):
    text = "".join(page.read_text("utf-8") for page in book.transcripts())
    return [title for title, words in TITLES.items() if words in text]


def test_without_a_choice_nothing_is_written_and_no_title_is_told(book, export):
    refusal = book.refusal("import", export)
    assert "4 conversations" in refusal and "--match" in refusal and "heart" not in refusal
    assert "My heart" in book.cli("import", export, "--dry-run", status=None).stdout
    assert "no conversation" in book.refusal("import", export, "--match", "taxes")
    assert "either" in book.refusal("import", export, "--match", " ")
    assert kept(book) == [] and book.problems() == []


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--match", "CAFE"], ["Café plan"]),
        (["--match", "art", "--match", "计划"], ["The arts", "果园计划"]),
        (["--all"], list(TITLES)),
    ],
)
def test_only_what_is_chosen_is_kept(book, export, flags, expected):
    assert book.cli_json("import", export, *flags)["not_chosen"] == len(TITLES) - len(expected)
    assert kept(book) == expected


def test_a_book_that_keeps_transcripts_out_of_git_needs_no_choice(book, export):
    book.configure("transcripts: ignore")
    assert len(book.cli_json("import", export)["transcripts"]) == len(book.transcripts("scratch")) == 4


def test_sessions_of_several_projects_need_a_choice(book):
    for name, (folder, text) in enumerate(
        [("/home/ann/orchard", "We graft in May."), ("/home/ann/diary", "The scan was bad.")]
    ):
        rows = [row | {"cwd": folder} for row in samples.claude([text], str(name))]
        book.write({f"../projects/{name}/session.jsonl": samples.jsonl(rows)})
    assert "2 conversations" in book.refusal("import", "../projects")
    assert "no conversation" in book.refusal("import", "../projects", "--match", "ann")
    book.cli_json("import", "../projects", "--match", "orchard")
    assert kept(book) == ["Café plan"]
    assert len(book.cli_json("import", "../projects/1")["transcripts"]) == 1


def test_an_export_among_notes_is_not_kept_as_an_original(book):
    private = samples.sample("chatgpt", ["The scan was bad."])
    files = {"well.md": "# Well\n\nDeep.\n", "old/conversations.json": private, "old/chat.html": private}
    book.write({f"../notes/{name}": text for name, text in files.items()})
    status, out, _ = book.cli("import", "../notes", "--from", "notes", status=None)
    assert status == 0 and "chat export" in out
    assert [path.name for path in book.path.glob("raw/imports/*/**/*.*")] == ["well.md"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a terminal device")
@pytest.mark.slow
def test_on_a_terminal_the_user_picks(book, export):
    screen, terminal = os.openpty()
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    with subprocess.Popen(
        ["threadbook", "import", export], cwd=book.path, env=os.environ | {"TERM": "xterm"}, **streams
    ) as process:
        os.close(terminal)
        shown = b""
        while b"The arts" not in shown:
            shown += os.read(screen, 4096)
        os.write(screen, b"arts \r")
        while b"Imported" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert process.returncode == 0 and kept(book) == ["The arts"]
