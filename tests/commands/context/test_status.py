"""`status`: the state of a book."""

import re

QUESTIONS = "# Frost\n\nStatus: active\n\n## Open Questions\n\n"


def test_budgets_threads_the_last_session_and_unsaved_work(book_with):
    threads = {"threads/hail.md": "# Hail\n\nStatus: done\n", "threads/bees.md": "# Bees\n\nStatus: active\n"}
    book = book_with(threads, config="rules: {thread-stale: {sessions: 2}}\n")
    for n in (2, 3):
        book.append(
            {"session-log.md": f"\n## 2026-03-0{n} Session {n}: hives\n", "threads/bees.md": "More.\n"}
        )
        book.commit_files({})
    book.write({"state.md": "x" * 1023 + "\n", "entries/new.md": "# New\n", "main.py": ""})
    (book.path / "people/mira.md").unlink()
    shown = book.cli("status").stdout
    assert re.search(r"state.md +\[#{10}\.{10}\] +50% +1,024 of 2,048 bytes", shown)
    assert re.search(r"start-up set .* of 8,000 tokens \(estimated\)", shown)
    assert (
        "Threads: 2 active, 1 closed\n  Frost (threads/frost.md)  stale: untouched for 2 sessions\n"
        "  Bees (threads/bees.md)\n"
    ) in shown
    assert "Last session\n  2026-03-03 Session 3: hives\n" in shown
    unsaved = {row["path"]: row["change"] for row in book.cli_json("status")["unsaved"]}
    assert unsaved == {"state.md": "changed", "entries/new.md": "new", "people/mira.md": "deleted"}


def test_open_questions(book_with):
    listed = "- Who lights\n  the fires?\n  - Perhaps Mira\n- [x] When?\n- ~~Where?~~\n- (none)\n"
    threads = {
        "threads/a.md": QUESTIONS + listed,
        "threads/b.md": QUESTIONS + "Is there enough\nstraw?\nWho pays?\n",
        "threads/c.md": QUESTIONS.replace("active", "closed") + "- Why?\n",
    }
    asked = [
        (row["text"], row["line"]) for row in book_with(threads, git=False).cli_json("status")["questions"]
    ]
    assert asked == [("Who lights the fires?", 7), ("Is there enough straw?", 7), ("Who pays?", 9)]


def test_a_rough_book_has_a_status_too(book_with):
    files = {"state.md": "x" * 5000, "threads/bad.md": b"\xff", "session-log.md": "## 2026-03-01 pruning\n"}
    book = book_with(files | {f"threads/t{n}.md": f"# Row\x1b {n}\n" for n in range(20)}, git=False)
    shown = book.cli("status").stdout
    assert f"[{'#' * 20}] 244%" in shown and "and 6 more" in shown and "\x1b" not in shown
    assert "Last session\n  2026-03-01 pruning\n" in shown and "there is no git repository" in shown
    book.git("init", "-q")
    assert "new     state.md" in book.cli("status").stdout
