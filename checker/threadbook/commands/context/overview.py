"""`status` for a person to read."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from threadbook.checks.finding import count, some
from threadbook.checks.terminal import Paint, printable

_BAR = 20
_MOST = 15  # lines of one list


def render(status: Mapping[str, Any], paint: Paint) -> Iterator[str]:
    def block(title: str, lines: list[str], empty: str) -> Iterator[str]:
        yield paint("bold", title)
        yield from (f"  {line}" for line in lines[:_MOST] or [empty])
        if len(lines) > _MOST:
            yield f"  and {len(lines) - _MOST:,} more: --format json has them all"
        yield ""

    width = max(len(row["name"]) for row in status["budgets"])
    yield from block("Budgets", [_bar(row, width, paint) for row in status["budgets"]], "")

    threads, stale = status["threads"], f"  stale: untouched for {count(status['stale_after'], 'session')}"
    tally = {name: sum(it["progress"] == name for it in threads) for name in ("active", "paused", "closed")}
    active = sorted((it for it in threads if it["progress"] == "active"), key=lambda it: not it["stale"])
    lines = [
        printable(f"{it['title']} ({it['path']})") + paint("warning", stale) * it["stale"] for it in active
    ]
    summary = ", ".join(f"{number:,} {name}" for name, number in tally.items() if number or name == "active")
    yield from block(f"Threads: {summary}", lines, "none is active")

    questions = [printable(f"{it['text']} ({it['path']}:{it['line']})") for it in status["questions"]]
    yield from block("Open questions", questions, "none")

    last = status["last_session"]
    said = f"{last['date']} Session {last['id']}: {last['title']}".strip(" :") if last else ""
    said = last["title"] if last and not last["id"] else said  # that is its whole heading
    yield from block("Last session", [printable(said)] if last else [], "none is logged yet")

    held_back = {file["path"] for file in status["held_back"]}
    changes = [file for file in status["unsaved"] if file["path"] not in held_back]
    unsaved = [printable(f"{file['change']:8}{file['path']}") for file in changes]
    yield from block(
        "Unsaved work", unsaved, "none" if status["git"] else "unknown: there is no git repository"
    )
    if unsaved:
        yield "To save it: threadbook save -m WHAT --why WHY"
    yield from map(printable, held_back_lines(status["held_back"]))
    if unchecked := " and ".join(status["unchecked"]):
        yield paint(
            "warning", f"Git hooks are missing, so {unchecked} are not checked. Run `threadbook init`."
        )
    yield printable(f"Kinds for `threadbook new`: {', '.join(status['kinds'])}")


def held_back_lines(files: Iterable[Mapping[str, str]]) -> Iterator[str]:
    """The files that `save` leaves out. Those with the same advice are named together."""
    paths_by_advice: dict[str, list[str]] = {}
    for file in files:
        paths_by_advice.setdefault(file["advice"], []).append(file["path"])
    for advice, paths in paths_by_advice.items():
        yield f"Held back: {some(paths, _MOST)}"
        yield f"    {advice}"


def _bar(row: Mapping[str, Any], width: int, paint: Paint) -> str:
    share = row["used"] / row["limit"]
    filled = min(_BAR, round(share * _BAR))
    style = "error" if share >= 1 else "warning" if share >= 0.85 else "good"
    numbers = f"{row['used']:,} of {row['limit']:,} {row['unit']}{' (estimated)' * row['estimate']}"
    bar = paint(style, "#" * filled) + "." * (_BAR - filled)
    return f"{printable(row['name']):{width}}  [{bar}] {share:4.0%}  {numbers}"
