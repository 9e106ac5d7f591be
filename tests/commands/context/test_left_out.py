"""The closing list of what a context has no room for."""


def test_many_records_of_one_kind_leave_room_for_the_names_of_another(book):
    book.configure("extends: fiction")
    lore = "The tide follows the second moon. " * 200
    book.write({f"places/world/tide-{number}.md": f"# Tide {number}\n\n{lore}\n" for number in range(90)})
    book.write({"people/characters/wren.md": f"# Wren\n\n## Role\n\n{lore}\n"})
    names = book.cli("context", "--budget", "3000").output.partition("==> not loaded <==")[2]
    assert "- Wren: " in names and "- Tide 1: " in names


def test_older_records_are_counted_once_and_the_newest_of_them_are_named(book):
    book.configure("context: {load: [{kind: entry, last: 2}, {kind: entry, last: 1}]}")
    book.write({f"entries/2031-05-{day:02}-walk.md": f"# Walk {day}\n\nDry.\n" for day in range(1, 31)})
    context = book.cli_json("context", "--about", "Walk 3")
    loaded = {row["title"]: row["loaded"] for row in context["records"] if row["path"].startswith("entries/")}
    assert len(loaded) == sum(row["path"].startswith("entries/") for row in context["records"])
    assert [loaded[f"Walk {day}"] for day in (30, 29, 28, 19, 18, 3)] == [
        *("whole", "whole", "listed", "listed", "counted", "whole")
    ]
    assert context["text"].endswith(f"{list(loaded.values()).count('counted')} more records\n")
