"""Tasks, notes and imports as people save and type them, and the inputs that fuzzing found."""

import json
import unicodedata

import pytest

from import_kinds import kinds_of
from threadbook.base.errors import ThreadbookError
from threadbook.commands.scaffold import client_settings
from threadbook.commands.scaffold.answers import parse_answers
from threadbook.commands.scaffold.existing_files import git_can_read
from threadbook.extras.clients.patches import apply_hunks
from threadbook.extras.hooks.main import answer_hook
from threadbook.extras.hooks.programs import changes_of, programs_in
from threadbook.extras.importers.formats import FORMATS
from threadbook.extras.importers.source import NotesSource
from threadbook.extras.inbox import store
from threadbook.extras.inbox.marks import marked_in
from threadbook.extras.tasks.checklist import Checklist
from threadbook.extras.transcripts.reader import messages
from threadbook.ledger.order import chapter_number

SAVED = (
    str.encode,
    lambda text: text.replace("\n", " \r\n").encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r").encode("utf-16"),
    lambda text: unicodedata.normalize("NFD", text).replace(" ", "\u00a0").encode(),
)


def test_a_task_keeps_its_id_however_its_file_is_saved():
    text = "## Open\n\n- [ ] Call Zoë\n  - Verify: `true`\n- [x] Count ^count\n"
    lists = [Checklist("tasks.md", save(text)) for save in SAVED]
    (found,) = {tuple((task.id, task.done, task.verify) for task in tasks.tasks) for tasks in lists}
    assert [proposal[1:] for proposal in found] == [(False, "true"), (True, None)]


def test_a_tag_is_found_however_its_page_is_saved(book):
    text = "---\ntags: [café]\n---\nFrost. #crème\n"
    book.write({f"scratch/wiki/{n}.md": save(text) for n, save in enumerate(SAVED)})
    for tag in ("Café", "crème", unicodedata.normalize("NFD", "café")):
        assert len(book.cli_json("note", "list", "--tag", tag)["pages"]) == len(SAVED)
        assert len(book.cli_json("search", "frost", "--scratch", "--tag", tag)["results"]) == len(SAVED)


def test_front_matter_of_another_form_stays_readable(book):
    listed = "---\ntags:\n- &first a\nalso: *first\n---\n"
    book.write({"scratch/wiki/a.md": "---\n  title: A\n  tags: [a]\n---\n", "scratch/wiki/b.md": listed})
    assert book.cli("note", "write", "A", "--tag", "b", status=None).status == 0
    assert book.cli_json("note", "show", "A")["tags"] == ["a", "b"]
    assert "cannot be added to" in book.refusal("note", "write", "b", "--tag", "b")
    assert book.read("scratch/wiki/b.md") == listed


def test_a_file_that_cannot_be_read_does_not_pass_for_an_empty_one(book):
    data = "# Zoë\n\n## Knows\n\n- The gate is open\n".encode("cp1252")
    book.write({"people/zoe.md": data, "scratch/wiki/a.md": data})
    assert "people/zoe.md:1: it is not valid UTF-8" in book.refusal("knows", "The gate is open")
    assert "a.md: it is not valid UTF-8" in book.refusal("note", "show", "Zoë")


@pytest.mark.parametrize(
    ("written", "day"),
    [
        *(
            (spelling, "2026-03-14")
            for spelling in (
                "２０２６-０３-１４",
                "2026-Mar-14",
                "14/Mar/2026",
                "March the 14th, 2026",
                "2026년 3월 14일",
            )
        ),
        ("14 März 2026", ""),
        ("14 de marzo de 2026", ""),
    ],
)
def test_an_imported_session_is_one_however_its_date_is_spelt(written, day):
    source = NotesSource(
        "old",
        {"sessions.md": f"# Log\n\n## {written} Session 1: pears\n\nCounted.\n".encode()},
        kinds=kinds_of("general"),
    )
    assert [(piece.role, piece.day, piece.number) for piece in FORMATS["notes"].read(source).pieces] == [
        ("log", day, "1")
    ]


@pytest.mark.parametrize(
    ("text", "encoding", "end", "warnings"),
    [("Zoë", "cp1252", b"", 1), ("Zo\ufffd", "utf-8", b"", 0), ("Zo\ufffd", "utf-8", b'{"a": "\xc3', 0)],
)
def test_a_transcript_in_another_encoding_gets_a_warning(tmp_path, text, encoding, end, warnings):
    line = json.dumps({"type": "user", "message": {"content": text}}, ensure_ascii=False)
    (file := tmp_path / "a.jsonl").write_bytes(f"{{}}\n{line}\n".encode(encoding) + end)
    heard = []
    assert [message.text for message in messages(file, warn=heard.append)] == ["Zo\ufffd"]
    assert ["first in line 2" in warning for warning in heard if "UTF-8" in warning] == [True] * warnings


def test_rules_are_added_only_where_git_would_read_them():
    files = (b"", b"a", b"a\r\n", "a\n".encode("utf-8-sig"), b"a\rb\r", "a\n".encode("utf-16"))
    assert list(map(git_can_read, files)) == [True, True, True, True, False, False]


@pytest.mark.parametrize(
    "text",
    [
        "- [ ] Prune\n  <!--\n## Done\n<!--",
        "- [ ] Prune\n  ```\n## Done\n```",
        "- [ ] Prune\n  - Verify: a\nb\n## Done\n  Notes\n---",
    ],
)
def test_an_edit_neither_hides_a_task_nor_rewords_it(text):
    tasks = Checklist("tasks.md", text.encode())
    with pytest.raises(ThreadbookError, match="would not read as it should"):
        tasks.closing(tasks.find("Prune"))
    with pytest.raises(ThreadbookError, match="would not read as it should"):
        tasks.verifying(tasks.find("Prune"), "true")


def test_a_letter_that_only_a_pattern_takes_for_i():
    assert [proposal.text for proposal in marked_in("TİL: a\nDecısion: b\nTIL: c")] == ["c"]
    assert (chapter_number("Chapter sıx"), chapter_number("CHAPTER SIX")) == (None, 6)


@pytest.mark.parametrize("text", ["a: !!bool x", "a: !!int ''", "a: !!timestamp x", "- " * 2000])
def test_answers_that_yaml_stumbles_on(text):
    with pytest.raises(ThreadbookError, match="not valid YAML"):
        parse_answers(text.encode(), "answers.yml")


def test_a_number_that_toml_stumbles_on():
    with pytest.raises(ThreadbookError, match="not valid TOML"):
        client_settings.parse("a.toml", b"a = " + b"1" * 5000)


def test_a_word_does_not_vouch_for_a_quote():
    with pytest.raises(ValueError, match="quote_checked"):
        store.loads(b'{"type": "fact", "title": "a", "text": "a", "quote_checked": "false"}', "1")


def test_what_a_command_line_stands_for_has_a_bound():
    assert len(programs_in("cd abcdefgh;" * 1000 + "ls", "book")[-1].folder) <= 4096
    (program,) = programs_in(f">b printf %s{'a' * 3000}{' a' * 3000}", "book")
    assert [change.text for change in changes_of(program)] == [None]


def test_a_hunk_at_the_end_does_not_reach_back_into_another():
    assert apply_hunks("a\nb\n", ["@@", "-a", "+c", "@@", "-b", "*** End of File"]) == "c\n"
    assert apply_hunks("a\nb\n", ["@@", " a", " b", "@@", "-b", "*** End of File"]) is None


@pytest.mark.parametrize("name", ["a\0", "~a\ud800", "a" * 300], ids=["nul", "surrogate", "long"])
def test_an_impossible_name_does_not_keep_the_rest_from_being_judged(book, name):
    book.configure("format: 1")
    given = {"command": f"rm {name}; echo a > entries/{name}.md; rm entries/count.md"}
    call = {"hook_event_name": "PreToolUse", "cwd": str(book.path), "tool_name": "Bash", "tool_input": given}
    reply = json.loads(answer_hook("claude", json.dumps(call).encode()))
    assert "entries/count.md" in reply["hookSpecificOutput"]["permissionDecisionReason"]
