"""Every file under the path, and every message of a transcript, is imported or named in the report."""

import json
import posixpath
import random

import pytest

import transcript_samples as samples
from threadbook.extras.importers import source
from threadbook.extras.importers.formats import notes
from threadbook.extras.transcripts.reader import conversations

FOLDERS = ("", "memory-bank/", ".context/", "docs/adr/", ".serena/memories/", "people/", "people/ida/")
FOLDERS += ("chapters/", "journal/", ".site/pages/", "node_modules/a/", "private/", "templates/", "src/")
NAMES = ("README.md", "progress.md", "DECISIONS.md", "decisionLog.md", "0001-a.md", "2026-01-02.txt")
NAMES += ("ida.md", "people.md", ".hidden.md", "a.png", "main.go", "go.mod", "skip.md")


def random_files(chance):
    def content(word):
        return chance.choice(
            [
                f"# Ida\n\n{word}\n",
                f"## Decision\n\n[2026-01-02] - {word}\n",
                f"{word}\n\n## Rook\n\nSteals {word}.\n",
                "",
                f"\0{word}",
                f"{word} caf\xe9".encode("latin-1"),
                word * 100,
            ]
        )

    paths = sorted({chance.choice(FOLDERS) + chance.choice(NAMES) for _ in range(chance.randint(2, 25))})
    paths += [f"node_modules/b/{number}.md" for number in range(chance.choice([0, 12]))]
    files = {path: content(f"word{number}x") for number, path in enumerate(paths)}
    return files | {"journal/2026-03-04.md": "Rain.\n", ".gitignore": "private/\n"}


@pytest.mark.parametrize("seed", range(10))
def test_every_file_is_in_a_record_or_named(general, monkeypatch, seed):
    monkeypatch.setattr(source, "MAX_PAGE_BYTES", 500)
    files = random_files(random.Random(seed))
    options = ("../old", "--exclude", "skip.md", "--dry-run")
    result = general.import_files(files, *options)
    text = general.cli("import", *options).output

    def from_top(name):
        return posixpath.normpath(f"{result['folder']}/{name}") + "/" * name.endswith("/")

    recorded = {from_top(record["origin"].rpartition(":")[0]) for record in result["records"]}
    named = {from_top(row["file"]): row for row in (*result["raw_only"], *result["left_out"])}
    assert all(row["reason"] in text and name in text for name, row in named.items())
    for path in files:
        assert path in recorded or any(
            path == name or (name[-1] == "/" and path.startswith(name)) for name in named
        )
    assert len(result["originals"]) + sum(row["files"] for row in result["left_out"]) == len(files)


def test_a_big_hidden_folder_is_named_once_but_gives_the_pictures_in_use(general):
    files = {f".site/docs/{number}.md": "# A guide\n\nBuild it.\n" for number in range(30)}
    result = general.import_files(files | {".site/map.png": b"\x89PNG\0", "a.md": "![Map](.site/map.png)\n"})
    assert [(row["file"], row["files"]) for row in result["left_out"]] == [(".site/docs/", 30)]
    assert result["dead_links"] == []


def test_a_folder_and_the_one_around_it_bring_nothing_in_twice(general):
    files = {"people/ida.md": "Keeps bees.\n", "plans/hives.md": "Ask [[ida]].\n"}
    general.import_files(files, "../old/people")
    assert [record["path"] for record in general.import_files()["records"]] == [
        "imported-notes/plans/hives.md"
    ]
    assert "[ida](../../people/ida.md)" in general.read("imported-notes/plans/hives.md")
    result = general.import_files({"plans/hives.md": "Ask [[ida]].\n\nSoon.\n"}, "../old/plans")
    assert [record["action"] for record in result["records"]] == ["updated"]


def test_what_an_earlier_version_read_otherwise_is_not_imported_again(engineering, monkeypatch):
    def read_as_before(parsed, page, *_):
        parsed.add_page(page, "person" if page.folders else "entry")

    log = "# Decision Log\n\n[2026-01-05 08:00:00] - Poll.\n"
    with monkeypatch.context() as patch:
        patch.setattr(notes, "read_page", read_as_before)
        engineering.import_files({"decisionLog.md": log, "people/list.md": "Nobody.\n", "a.md": "Oil it.\n"})
    grown = {"decisionLog.md": f"{log}[2026-02-05 08:00:00] - Push.\n", "people/list.md": "Nobody.\n\nYet.\n"}
    assert [(record["action"], record["path"]) for record in engineering.import_files(grown)["records"]] == [
        ("new", "entries/decisions/2026-02-05-push.md"),
        ("updated", "people/list.md"),
    ]


def claude_line(number, content, **fields):
    return {
        "type": "user",
        "uuid": f"x{number}",
        "sessionId": "one",
        "message": {"content": content},
        **fields,
    }


OTHER_MESSAGES = {
    "claude": [
        claude_line(1, [{"type": "tool_result", "content": "212"}]),
        claude_line(2, [{"type": "thinking", "thinking": "Hm."}], type="assistant"),
        claude_line(3, "Count them.", isSidechain=True),
        claude_line(4, [{"type": "hologram"}]),
    ],
    "codex": [
        {"type": "response_item", "payload": {"type": "function_call_output", "output": "212"}},
        {"type": "response_item", "payload": {"type": "reasoning", "summary": []}},
        {"type": "response_item", "payload": {"type": "message", "role": "developer", "content": "Obey."}},
    ],
    "gemini": [
        {"id": "x1", "type": "info", "content": "Updated."},
        {"id": "x2", "type": "user", "content": "Plums?"},
    ],
}


def read_and_left_out(file):
    conversation = next(conversations(file))
    return len(list(conversation.messages)), {omission.place for omission in conversation.left_out}


@pytest.mark.parametrize("client", OTHER_MESSAGES)
def test_every_message_of_a_session_is_read_or_named(tmp_path, client):
    (file := tmp_path / "a.jsonl").write_text(samples.sample(client), "utf-8")
    read, left_out = read_and_left_out(file)
    rewind = [{"$rewindTo": "x2"}] * (client == "gemini")
    file.write_text(samples.sample(client) + samples.jsonl(OTHER_MESSAGES[client] + rewind), "utf-8")
    first = samples.sample(client).count("\n") + 1
    assert read_and_left_out(file) == (
        read,
        left_out.union(range(first, first + len(OTHER_MESSAGES[client]))),
    )


def test_the_report_gives_the_line_of_each_message_that_is_left_out(general):
    lines = [
        {"type": "session.start", "id": "a", "data": {"sessionId": "s"}},
        {"type": "user.message", "id": "b", "data": {"content": "Count the pears."}},
        {"type": "tool.execution_complete", "id": "c", "data": {"result": {"content": "212"}}},
        {"type": "assistant.message", "id": "d", "agentId": "helper", "data": {"content": "Found it."}},
        {"type": "tool.execution_complete", "id": "e", "data": {"result": {"content": "213"}}},
    ]
    result = general.import_files({"may/events.jsonl": "\n" + samples.jsonl(lines)}, "../old", "--dry-run")
    assert [(row["reason"], row["lines"]) for row in result["messages_left_out"]] == [
        ("the output of a tool", [4, 6]),
        ("a subagent's message", [5]),
    ]
    assert "\n    may/events.jsonl: lines 4, 6\n" in general.cli("import", "../old").output


def test_the_report_names_other_branches_and_the_files_beside_an_export(general):
    export = samples.chatgpt(samples.TALK)
    export["mapping"]["retry"] = {"message": {"author": {"role": "assistant"}, "content": {"parts": ["No."]}}}
    result = general.import_files(
        {"conversations.json": json.dumps([export]), "user.json": "{}"}, "../old", "--all"
    )
    assert [row["file"] for row in result["left_out"]] == ["user.json"]
    output = general.cli("import", "../old", "--all").output
    assert "a retry or a rewind: 1, in raw/transcripts/" in output
    assert "\n    conversations.json: id retry\n" in output


def test_the_report_gives_a_decision_s_line_and_says_what_to_do_with_another_format(engineering):
    log = "# Decision Log\n\n[2026-01-05 08:00:00] - Poll.\n\n[2026-02-05 08:00:00] - Push.\n"
    result = engineering.import_files({"decisionLog.md": log, "plan.org": "* Plan\n"}, "../old", "--dry-run")
    assert [record["origin"] for record in result["records"]] == ["decisionLog.md:3", "decisionLog.md:5"]
    assert "convert it to Markdown" in {row["file"]: row["reason"] for row in result["raw_only"]}["plan.org"]


def test_the_report_on_transcripts_has_real_line_breaks(general):
    turn = {"type": "user", "sessionId": "s", "uuid": "1", "message": {"content": "Count the pears."}}
    general.old.write({"s.jsonl": json.dumps(turn) + "\n", "memory/MEMORY.md": "Pears.\n"})
    assert "\n\nLeft out, 1 file:\n" in general.cli("import", "../old", "--dry-run").output
