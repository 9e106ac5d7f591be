"""A folder of character or session notes. Other formats use this one for files that they do not know."""

import re
from pathlib import Path

from threadbook.base.markdown.names import key_of
from threadbook.book.dates import locate_date
from threadbook.extras.importers.formats import adr
from threadbook.extras.importers.pages import PageSection, SourcePage
from threadbook.extras.importers.pieces import (
    ParsedSource,
    SourcePiece,
    as_thread,
    file_number,
    holds_sessions,
    read_entries,
    read_sessions,
)
from threadbook.extras.importers.source import TEXT_SUFFIXES, NotesSource

ABOUT = "a folder of notes"

_CAST = re.compile(r"characters?|n?pcs?|cast|dramatispersonae")
_PEOPLE = re.compile(r"people|persons?|contacts?|stakeholders?")
_PLACES = re.compile(r"places?|locations?")
_THREADS = re.compile(r"threads?|quests?|plots?|storylines?|workstreams?")
_SESSIONS = re.compile(r"sessions?(?:notes?|logs?|history)?\d*|journal|diary|(?:work|dev)log")
_STATE = re.compile(r"now|(?:current|project)?(?:state|status)|activecontext|progress")
_LOGS = {"decision": re.compile(r"decisions?(?:log)?"), "learning": re.compile(r"learnings?|lessonslearned")}
_SINGLE_FILE_KINDS = {
    "todo": "tasks",
    **{name: name for name in ("tasks", "conventions", "architecture", "glossary", "style")},
}
_TRAITS = {"role", "age", "appearance", "personality", "backstory", "occupation", "motivation", "voice"}
_PERSON_SECTIONS = _TRAITS | {
    "knows",
    "doesnt_know",
    "notes",
    "description",
    "background",
    "secrets",
    "goals",
}


def fits(folder: Path, names: list[str]) -> bool:
    """Recognise a folder by a file or a subfolder that is named for characters, people or sessions."""
    stems = [name.rpartition(".")[0] for name in names if name.endswith(TEXT_SUFFIXES)]
    subfolders = [entry.name for entry in folder.iterdir() if entry.is_dir() and _has_notes(entry)]
    words = [_bare_name(name) for name in (*stems, *subfolders, *([folder.name] if stems else []))]
    return any(pattern.fullmatch(word) for word in words for pattern in (_CAST, _PEOPLE, _SESSIONS)) or any(
        re.match(r"session[-_ ]*\d", stem) for stem in stems
    )


def _has_notes(folder: Path) -> bool:
    notes = (entry.name.lower() for entry in folder.glob("*"))
    return any(name.endswith(TEXT_SUFFIXES) and not name.startswith("readme") for name in notes)


def _bare_name(name: str) -> str:
    """Reduce a name to its letters: `02 - Session Notes` becomes `sessionnotes`."""
    return key_of(name).replace("_", "").lstrip("0123456789")


def read(source: NotesSource) -> ParsedSource:
    parsed = ParsedSource()
    for page in source.pages:
        read_page(parsed, page, source.label.rpartition("/")[2])
    return parsed


def read_page(parsed: ParsedSource, page: SourcePage, top: str = "") -> None:
    """Read one page. Its kind comes from its `type` field, its name, its nearest folder or its content."""
    name = _bare_name(page.stem)
    declared_type = _bare_name(str(page.front.get("type") or ""))
    folders = [declared_type, *map(_bare_name, reversed((top, *page.folders)))]
    if "templates" in folders or name.endswith("template"):
        parsed.raw_only[page.path] = "a template"
    elif name in ("readme", "index"):
        parsed.add_page(page)
    elif file_number(page) and any(map(adr.is_decision_folder, folders)) and adr.has_decision_section(page):
        parsed.add(adr.as_decision(page))  # whatever its name: `0004-architecture.md` is a decision too
    elif not (_read_by_name(parsed, page, name) or any(_read_as(parsed, page, folder) for folder in folders)):
        _read_by_content(parsed, page)


def _read_by_name(parsed: ParsedSource, page: SourcePage, name: str) -> bool:
    """Read a page by its `type` field or its name. Return False if neither says what it is."""
    if page.front.get("type") and _read_as(parsed, page, _bare_name(str(page.front["type"]))):
        return True
    if _CAST.fullmatch(name) or _PEOPLE.fullmatch(name):
        kinds = ("character",) if _CAST.fullmatch(name) else ()
        people = [SourcePiece("person", part, part.title, kinds) for part in _listed_people(page.whole())]
        parsed.add_with_remainder(page.whole(), people)
    elif len(page.folders) > 1:  # a glossary.md or a status.md this deep is about something else
        is_log = bool(_SESSIONS.fullmatch(name) or _LOGS["decision"].fullmatch(name))
        return is_log and _read_as(parsed, page, name)
    elif _STATE.fullmatch(name) and not locate_date(page.stem):
        parsed.add_page(page, "state")
    elif _SINGLE_FILE_KINDS.get(name) == "tasks":
        parsed.add_page(page, "thread", "tasks")
    elif name in _SINGLE_FILE_KINDS:
        parsed.add_page(page, "entry", _SINGLE_FILE_KINDS[name])
    else:
        return not (_PLACES.fullmatch(name) or _THREADS.fullmatch(name)) and _read_as(parsed, page, name)
    return True


def _read_as(parsed: ParsedSource, page: SourcePage, word: str) -> bool:
    """Read a page as what `word` names, such as `people`. Return False if the word is unknown."""
    if _CAST.fullmatch(word):
        parsed.add_page(page, "person", "character")
    elif _PEOPLE.fullmatch(word):
        parsed.add_page(page, "person")
    elif _PLACES.fullmatch(word):
        parsed.add_page(page, "place")
    elif _THREADS.fullmatch(word):
        parsed.add(as_thread(page.whole()))
    elif _SESSIONS.fullmatch(word):
        read_sessions(parsed, page)
    elif kind := next((kind for kind, pattern in _LOGS.items() if pattern.fullmatch(word)), None):
        read_entries(parsed, page, kind)
    else:
        return False
    return True


def _read_by_content(parsed: ParsedSource, page: SourcePage) -> None:
    if _is_person(page.whole()):
        parsed.add_page(page, "person", "character")
    elif (
        re.search(r"session[-_ ]*\d|\d[-_ ]*session", page.stem.lower())
        or holds_sessions(page)
        or (locate_date(page.stem) and not _bare_name(page.stem))
    ):
        read_sessions(parsed, page)
    elif adr.has_decision_section(page) and (decision := adr.as_decision(page)).status:
        parsed.add(decision)
    else:
        parsed.add_page(page)


def _is_person(part: PageSection) -> bool:
    keys = {key_of(child.title) for child in part.children()} | {key for key, _, _ in part.labelled()}
    keys |= set(part.page.front) if part.is_whole else set()
    return "knows" in keys or len(keys & _TRAITS) > 2


def _listed_people(part: PageSection) -> list[PageSection]:
    """Return the sections that are people, looking inside those that only group others, like `## Allies`."""
    people = []
    for section in part.children():
        children = section.children()
        is_group = children and not _PERSON_SECTIONS & {key_of(child.title) for child in children}
        people += (
            _listed_people(section) if is_group and not section.without(children).has_text else [section]
        )
    return people
