"""The files that commands keep for themselves, with each value in turn missing or wrong."""

import json

import pytest

from fuzzing import each_damage
from threadbook.base.errors import ThreadbookError
from threadbook.extras.chat.journal import ChatJournal
from threadbook.extras.transcripts.render import TranscriptRenderer

pytestmark = pytest.mark.slow

DEEP = b"[" * 100_000
DECISION = "# 1. Plant pears\n\nDate: 2026-03-09\n\n## Status\n\nAccepted\n\n## Decision\n\nWe plant pears.\n"


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def test_an_import_reads_a_receipt_or_names_it(book, tmp_path):
    note = tmp_path / "adr" / "0001-plant-pears.md"
    note.parent.mkdir()
    note.write_text(DECISION)
    book.cli_json("import", note.parent)
    note.write_text(DECISION + "\nAnd quinces.\n")
    (receipt,) = book.path.glob("raw/imports/*.jsonl")
    head, original, made = map(json.loads, receipt.read_text().splitlines())
    rows = [head, original, made | {"shared": False, "session": "", "supersedes": [made["record"]]}]
    for data in (DEEP, *map(lines, each_damage(rows, None, 1, "a\0\ud800", [1]))):
        receipt.write_bytes(data)
        status, out, err = book.cli("import", note.parent, "--dry-run", status=None)
        is_taken_for_another_source = status == 0 and "-2/" in out
        assert is_taken_for_another_source or receipt.name in err or "imported as" in err, data


def test_a_task_command_reads_the_register_or_names_it(book):
    book.cli_json("task", "add", "Prune the pears")
    book.cli_json("task", "approve", "Prune")
    book.cli_json("task", "claim", "Prune")
    (register,) = book.path.glob(".git/threadbook/tasks/*/register.json")
    damage = each_damage(json.loads(register.read_bytes()), None, 1, "a", [1])
    for data in (DEEP, *(json.dumps(value).encode() for value in damage)):
        register.write_bytes(data)
        status, out, err = book.cli("task", "list", status=None)
        assert "Prune the pears" in out if status == 0 else "register.json is damaged" in err, data


@pytest.mark.parametrize("text", ["Hello", "a\0\ud800"])
def test_a_chat_goes_on_from_its_journal_or_names_it(tmp_path, text):
    path = tmp_path / "turns.json"
    output = {"role": "user", "text": text, "time": "2026-03-09T10:00:00Z"}
    stored = {"id": "a1", "session": "b2", "basis": "c3", "messages": [output]}
    for data in (DEEP, *(json.dumps(damaged).encode() for damaged in each_damage(stored))):
        path.write_bytes(data)
        try:
            journal = ChatJournal(path)
        except ThreadbookError as error:
            assert "turns.json is damaged" in error.message
            continue
        journal.add("assistant", "Good day")
        assert ChatJournal(path).messages == journal.messages
        assert TranscriptRenderer(personal=False).clean(journal.messages[-1].text) == "Good day"
