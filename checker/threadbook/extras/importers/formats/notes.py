"""A folder of character or session notes. Other adapters leave the files that they don't know to this one."""

import re
from pathlib import Path

from threadbook.base.markdown.names import key_of
from threadbook.book.dates import locate_date
from threadbook.extras.importers.formats import adr
from threadbook.extras.importers.pages import Page, Part
from threadbook.extras.importers.pieces import (
    Piece,
    Reading,
    as_thread,
    file_number,
    holds_sessions,
    read_entries,
    read_sessions,
)
from threadbook.extras.importers.source import TEXT, Source

ABOUT = "a folder of notes"

_CAST = re.compile(r"characters?|n?pcs?|cast|dramatispersonae")
_PEOPLE = re.compile(r"people|persons?|contacts?|stakeholders?")
_PLACES = re.compile(r"places?|locations?")
_THREADS = re.compile(r"threads?|quests?|plots?|storylines?|workstreams?")
_SESSIONS = re.compile(r"sessions?(?:notes?|logs?|history)?\d*|journal|diary|(?:work|dev)log")
_STATE = re.compile(r"now|(?:current|project)?(?:state|status)|activecontext|progress")
_LOGS = {"decision": re.compile(r"decisions?(?:log)?"), "learning": re.compile(r"learnings?|lessonslearned")}
_SINGLE = {
    "todo": "tasks",
    **{it: it for it in ("tasks", "conventions", "architecture", "glossary", "style")},
}
_TRAITS = {"role", "age", "appearance", "personality", "backstory", "occupation", "motivation", "voice"}
_ABOUT_ONE = _TRAITS | {"knows", "doesnt_know", "notes", "description", "background", "secrets", "goals"}


def fits(folder: Path, names: list[str]) -> bool:
    stems = [name.rpartition(".")[0] for name in names if name.endswith(TEXT)]
    inner = [it.name for it in folder.iterdir() if it.is_dir() and _has_notes(it)]
    words = [_word(name) for name in (*stems, *inner, *([folder.name] if stems else []))]
    return any(it.fullmatch(word) for word in words for it in (_CAST, _PEOPLE, _SESSIONS)) or any(
        re.match(r"session[-_ ]*\d", stem) for stem in stems
    )


def _has_notes(folder: Path) -> bool:
    notes = (it.name.lower() for it in folder.glob("*"))
    return any(name.endswith(TEXT) and not name.startswith("readme") for name in notes)


def _word(name: str) -> str:
    """`02 - Session Notes` is `sessionnotes`."""
    return key_of(name).replace("_", "").lstrip("0123456789")


def read(source: Source) -> Reading:
    reading = Reading()
    for page in source.pages:
        read_page(reading, page, source.label.rpartition("/")[2])
    return reading


def read_page(reading: Reading, page: Page, top: str = "") -> None:
    """A file is what its front matter's `type` says, else what its name or its nearest folder does."""
    name = _word(page.stem)
    said = _word(str(page.front.get("type") or ""))
    folders = [said, *map(_word, reversed((top, *page.folders)))]
    if "templates" in folders or name.endswith("template"):
        reading.raw_only[page.path] = "a template"
    elif name in ("readme", "index"):
        reading.whole(page)
    elif file_number(page) and any(map(adr.is_decision_folder, folders)) and adr.has_decision_section(page):
        reading.add(adr.as_decision(page))  # whatever its name: `0004-architecture.md` is a decision too
    elif not (_read_by_name(reading, page, name) or any(_read_as(reading, page, it) for it in folders)):
        _read_by_content(reading, page)


def _read_by_name(reading: Reading, page: Page, name: str) -> bool:
    if page.front.get("type") and _read_as(reading, page, _word(str(page.front["type"]))):
        return True
    if _CAST.fullmatch(name) or _PEOPLE.fullmatch(name):
        kinds = ("character",) if _CAST.fullmatch(name) else ()
        people = [Piece("person", part, part.title, kinds) for part in _listed_people(page.whole())]
        reading.rest(page.whole(), people)
    elif len(page.folders) > 1:  # a glossary.md or a status.md deep down is about something else
        return bool(_SESSIONS.fullmatch(name) or _LOGS["decision"].fullmatch(name)) and _read_as(
            reading, page, name
        )
    elif _STATE.fullmatch(name) and not locate_date(page.stem):
        reading.whole(page, "state")
    elif _SINGLE.get(name) == "tasks":
        reading.whole(page, "thread", "tasks")
    elif name in _SINGLE:
        reading.whole(page, "entry", _SINGLE[name])
    else:
        return not (_PLACES.fullmatch(name) or _THREADS.fullmatch(name)) and _read_as(reading, page, name)
    return True


def _read_as(reading: Reading, page: Page, word: str) -> bool:
    if _CAST.fullmatch(word):
        reading.whole(page, "person", "character")
    elif _PEOPLE.fullmatch(word):
        reading.whole(page, "person")
    elif _PLACES.fullmatch(word):
        reading.whole(page, "place")
    elif _THREADS.fullmatch(word):
        reading.add(as_thread(page.whole()))
    elif _SESSIONS.fullmatch(word):
        read_sessions(reading, page)
    elif kind := next((kind for kind, pattern in _LOGS.items() if pattern.fullmatch(word)), None):
        read_entries(reading, page, kind)
    else:
        return False
    return True


def _read_by_content(reading: Reading, page: Page) -> None:
    if _is_person(page.whole()):
        reading.whole(page, "person", "character")
    elif (
        re.search(r"session[-_ ]*\d|\d[-_ ]*session", page.stem.lower())
        or holds_sessions(page)
        or (locate_date(page.stem) and not _word(page.stem))
    ):
        read_sessions(reading, page)
    elif adr.has_decision_section(page) and (decision := adr.as_decision(page)).status:
        reading.add(decision)
    else:
        reading.whole(page)


def _is_person(part: Part) -> bool:
    keys = {key_of(it.title) for it in part.children()} | {key for key, _, _ in part.labelled()}
    keys |= set(part.page.front) if part.is_whole else set()
    return "knows" in keys or len(keys & _TRAITS) > 2


def _listed_people(part: Part) -> list[Part]:
    """Each section is a person, unless it only groups others: `## Allies`."""
    people = []
    for section in part.children():
        inner = section.children()
        is_group = inner and not _ABOUT_ONE & {key_of(it.title) for it in inner}
        people += _listed_people(section) if is_group and not section.without(inner).has_text else [section]
    return people
