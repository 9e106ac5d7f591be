"""Any folder of notes, such as a vault, a lab notebook, or the memories of Serena or Claude Code.

Other formats use this one for the files that they do not know. Which names mean which kind is domain data.
"""

import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from threadbook.base.clients import bootstrap_names
from threadbook.base.markdown.names import key_of
from threadbook.book.dates import locate_date
from threadbook.book.kinds import Kind
from threadbook.extras.importers import chapters, people
from threadbook.extras.importers.files import is_page
from threadbook.extras.importers.formats import adr, roo
from threadbook.extras.importers.formats.known_pages import read_known_page
from threadbook.extras.importers.names import bare_name
from threadbook.extras.importers.pages import SourcePage
from threadbook.extras.importers.pieces import (
    ParsedSource,
    SourcePiece,
    as_thread,
    file_number,
    holds_sessions,
    read_entries,
    read_sessions,
)
from threadbook.extras.importers.source import NotesSource

ABOUT = "a folder of notes"

_LOGS = {"decision": re.compile(r"decision(?:s?log)?"), "learning": re.compile(r"learning|lessonslearned")}
_NOTES_FOLDER = re.compile(r"note|memory|vault")
_ABOUT_REPOSITORY = re.compile(
    r"readme|licen[cs]e|copying|notice|changelog|contributing|codeofconduct|security|requirement\w*"
)
_INDEXES = ("readme", "index", "toc", "contents", "tableofcontents")
_PLAN = re.compile(r"(?:^|_)(?:plans?|planning|prep|tracker|ideas|schedule|agenda|upcoming)(?:_|$)")
# Folders and files whose names start with dates, but that do not tell of a day's work.
_NOT_JOURNAL = re.compile(r"post|blog|article|draft|plan|spec|design|proposal|rfc|decision|essay|release")
_MEMORY_TYPE = re.compile(r"(?m)^ *type: *(user|feedback|project|reference) *$")  # of Claude Code's memory


def fits(folder: Path, names: list[str]) -> bool:
    """Return False: no layout marks this format, which is what remains when no other fits."""
    return False


def holds_notes(folder: Path, kinds: Mapping[str, Kind]) -> bool:
    """Return whether a folder in a project of code is named for notes, or has people or dated notes."""
    stems = [entry.stem for entry in folder.iterdir() if is_page(entry.name)]
    named = (kinds.get(bare_name(name)) for name in (folder.name, *stems))
    return (
        bool(_NOTES_FOLDER.fullmatch(bare_name(folder.name)))
        or any(kind and (kind.is_a("person") or kind.is_a("log")) for kind in named)
        or any(re.match(r"(?i)session[-_ ]*\d", stem) for stem in stems)
        or 2 * sum(bool(locate_date(stem)) for stem in stems) > len(stems)
    )


def is_about_repository(path: str) -> bool:
    """Return whether a file is one that any repository has, such as a README or a licence."""
    file = PurePosixPath(path)
    return file.name in bootstrap_names() or bool(_ABOUT_REPOSITORY.fullmatch(bare_name(file.stem)))


def read(source: NotesSource) -> ParsedSource:
    parsed = ParsedSource()
    for page in source.pages:
        read_page(parsed, page, source, source.label.rpartition("/")[2])
    return parsed


def read_page(parsed: ParsedSource, page: SourcePage, source: NotesSource, top: str = "") -> None:
    """Read one page. Its kind comes from its `type` field, its name, its nearest folder or its content."""
    folders = [top, *page.folders]
    declared = bare_name(str(page.front.get("type") or ""))
    is_in_decisions = any(adr.is_decision_folder(key_of(name)) for name in folders)
    is_numbered_decision = file_number(page) and is_in_decisions
    if "template" in (declared, *map(bare_name, page.folders)) or _is_template(page):
        parsed.raw_only[page.path] = "a template"
    elif memory_type := _memory_type(page):
        read_known_page(parsed, page, "claude-memory", memory_type)
    elif page.name == "readme" or declared in _INDEXES:
        parsed.add_page(page)
    elif is_numbered_decision and (adr.has_decision_section(page) or adr.as_decision(page).status):
        parsed.add(adr.as_decision(page))  # whatever its name: `0004-architecture.md` is a decision too
    elif not (
        (declared and _read_as(parsed, page, source, declared, None))
        or _read_by_name(parsed, page, source, folders)
        or any(
            _read_as(parsed, page, source, bare_name(folders[index]), folders[index + 1 :])
            for index in reversed(range(len(folders)))
        )
    ):
        _read_by_content(parsed, page, source)


def _is_template(page: SourcePage) -> bool:
    """Recognise `npc-template.md` and `_template.md`, but not a note such as `use-one-email-template.md`."""
    words = page.words
    return len(words) <= 3 and "template" in (words[0], words[-1]) and not file_number(page)


def _memory_type(page: SourcePage) -> str:
    """Return the type of one of Claude Code's memories, or "" for any other page."""
    # The lines are searched, since a colon in the description often breaks the YAML.
    front = "\n".join(page.lines[: page.document.body_line - 1])
    declared = _MEMORY_TYPE.search(front)
    return declared[1] if declared and "\ndescription:" in front else ""


def _read_by_name(parsed: ParsedSource, page: SourcePage, source: NotesSource, folders: list[str]) -> bool:
    """Read a page by its name. Return False if that does not say what it is."""
    name = bare_name(page.stem)
    kind = source.kinds.get(name)
    around = [source.kinds.get(bare_name(folder)) for folder in folders]
    is_about_person = any(other and other.is_a("person") for other in around)
    if kind and kind.is_a("person") and not file_number(page):
        has_folder = any(path.startswith(page.path.rpartition(".")[0] + "/") for path in source.files)
        listed = [] if has_folder else people.listed_people(page.whole())
        pieces = [SourcePiece("person", part, part.title, (kind.name,)) for part in listed]
        parsed.add_with_remainder(page.whole(), pieces)
    elif is_about_person:
        return False  # a character's journal is not the book's log
    elif any(pattern.fullmatch(name) for pattern in _LOGS.values()) or (kind and kind.is_a("log")):
        return _read_as(parsed, page, source, name, None)
    elif kind and kind.holds_prose and chapters.holds_chapters(page):
        chapters.read_manuscript(parsed, page, kind)
    elif not kind or kind.globs[0].wild or len(page.folders) > 1 or locate_date(page.stem):
        return False  # a glossary.md or a status.md this deep is about something else
    else:
        return _read_as(parsed, page, source, name, None)
    return True


def _read_as(
    parsed: ParsedSource, page: SourcePage, source: NotesSource, name: str, subfolders: list[str] | None
) -> bool:
    """Read a page as what `name` means, such as `people`. Return False if it means nothing.

    If the name is a folder's, `subfolders` lie between it and the page. If it is the page's own, it is None.
    """
    kind, whole = source.kinds.get(name), page.whole()
    log = next((log for log, pattern in _LOGS.items() if pattern.fullmatch(name)), None)
    if kind and kind.is_a("person"):
        if people.could_be_person(whole) if subfolders is None else people.is_person_page(page, subfolders):
            parsed.add(SourcePiece("person", whole, people.name_of(whole), (kind.name,)))
        else:
            parsed.add_page(page)
    elif not (kind or log):
        return False
    elif page.name in _INDEXES or (subfolders is not None and _is_in_person(page, source)):
        parsed.add_page(page)
    elif log:
        if not (log == "decision" and roo.read_decision_log(parsed, page)):
            read_entries(parsed, page, log)
    elif kind and kind.holds_prose and kind.is_a("entry"):
        return chapters.read_chapter(parsed, page, kind, subfolders or [], said_by=name)
    elif kind:
        return _read_as_kind(parsed, page, kind, subfolders)
    return True


def _read_as_kind(parsed: ParsedSource, page: SourcePage, kind: Kind, subfolders: list[str] | None) -> bool:
    if kind.is_a("log"):
        is_dated = bool(locate_date(page.dated_name))
        if not is_dated and any(map(bare_name, subfolders or ())):
            return False  # a notebook's protocols/ holds no sessions, whatever dates its pages mention
        if not is_dated and _PLAN.search(key_of(page.stem)):
            parsed.add_page(page)
        else:
            read_sessions(parsed, page)
    elif kind.is_a("state"):
        if subfolders is not None:
            return False
        parsed.add_page(page, "state")
    elif kind.is_a("draft"):
        if chapters.is_about_manuscript(page, subfolders or []):
            return False
        parsed.add_page(page, "note", kind.name)
    elif kind.is_a("place") and not (people.is_list_of_links(page.whole()) or "index" in page.words):
        parsed.add_page(page, "place", kind.name)
    elif kind.is_a("place"):
        parsed.add_page(page)
    elif kind.lineage == ("thread",):
        parsed.add(as_thread(page.whole()))
    elif kind.name == "tasks":
        parsed.add_page(page, "thread", kind.name)
    elif not kind.globs[0].wild:
        parsed.add_page(page, "note", kind.name)
    elif page.whole().has_text:
        piece = SourcePiece("note", page.whole(), page.title, (kind.name,), is_guess=True)
        parsed.add(piece.with_inferred_date(page.stem).with_status())
    return True


def _is_in_person(page: SourcePage, source: NotesSource) -> bool:
    """Return whether a page is somewhere in a folder of people, as a character's diary is."""
    kinds = (source.kinds.get(bare_name(name)) for name in (source.label.rpartition("/")[2], *page.folders))
    return any(kind and kind.is_a("person") for kind in kinds)


def _is_dated_note(page: SourcePage, source: NotesSource) -> bool:
    """Return whether a page is named by a date alone, or its name starts with one as most beside it do."""
    if not (date := locate_date(page.dated_name)):
        return False
    if not bare_name(page.dated_name[: date.start] + page.dated_name[date.end :]):
        return True
    names = (source.label.rpartition("/")[2], *page.folders, *page.words)
    if (
        date.start
        or page.front.keys() & {"layout", "status"}
        or any(map(_NOT_JOURNAL.fullmatch, map(bare_name, names)))
    ):
        return False
    return tuple(page.folders) in source.journal_folders


def _read_by_content(parsed: ParsedSource, page: SourcePage, source: NotesSource) -> None:
    whole, stem = page.whole(), key_of(page.stem)
    person, chapter = source.kinds.get("character"), source.kinds.get("chapter")
    is_session = (
        re.search(r"session_?\d|\d_?session", stem) or holds_sessions(page) or _is_dated_note(page, source)
    )
    if page.name in _INDEXES:
        parsed.add_page(page)
    elif person and people.has_traits(whole) and people.could_be_person(whole):
        parsed.add(SourcePiece("person", whole, people.name_of(whole), (person.name,)))
    elif adr.has_decision_section(page) and (decision := adr.as_decision(page)).status:
        parsed.add(decision)
    elif is_session and not _PLAN.search(stem):
        read_sessions(parsed, page)
    elif not (
        chapter
        and chapter.holds_prose
        and chapters.is_named_as_chapter(page)
        and chapters.read_chapter(parsed, page, chapter, page.folders)
    ):
        parsed.add_page(page)
