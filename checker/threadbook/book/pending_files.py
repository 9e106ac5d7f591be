"""Recognising the copies that Dropbox, iCloud, OneDrive, Syncthing and the like make in a conflict."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

from threadbook.base.errors import Unreadable
from threadbook.base.text import decode
from threadbook.book.snapshot import Snapshot

_COMPARED_BYTES = 4 << 20  # larger files are copies only if they are the same

# Dropbox translates its words. In any language, it puts a word for a conflict and then the date in brackets.
_CONFLICT = "[ck]onfli[ckt]|strij|strid|конфлі?и?кт|競合|問題のある|冲突|衝突|충돌|ขัดแย้ง|bercanggah"
_UNDATED = (
    r"conflict(?:ed|ing)? copy|in konflikt stehende kopie|konfliktkopie|copie en conflit"
    r"|c[oó]pia (?:en conflicto|conflictiva|in conflitto|em conflito)|case clash"
    r"|(?:case|selective sync|unicode encoding|white ?space|view.only|ignored item) conflict"
)
_ENDS_IN_DATE = r"(?=[^/()]{0,120}\d{4}-\d\d-\d\d(?: [\d -]{1,9})?(?: \(\d+\))?[)）])"
_REST_OF_BRACKET = r"(?:[^/()（）]|\([^/()]*\))*[)）](?: \(\d+\))?"
# What no person would put in a name.
_MARK = re.compile(
    rf" ?[(（][^/()]{{0,80}}?(?:{_UNDATED}){_REST_OF_BRACKET}"  # Dropbox, Nextcloud, Obsidian Sync
    rf"| ?[(（]{_ENDS_IN_DATE}[^/()]*?(?:{_CONFLICT}){_REST_OF_BRACKET}"
    r"|\.sync-conflict-\d{8}-\d{6}(?:-\w{7})?"  # Syncthing
    r"|_conflict-\d{8}-\d{6}"  # ownCloud
    r"| [(\[]conflicted(?: \d+)?[)\]]"  # pCloud
    r"| \(SFConflict [^/()]*\)"  # Seafile
    r"|(?-i:-(?:DESKTOP|LAPTOP)-[A-Z0-9]{6,8})(?:-\d+)?(?=[./]|$)",  # OneDrive, on a PC that Windows named
    re.IGNORECASE,
)
_MAY_HAVE_MARK = re.compile(r"[(（\[]|conflict-|TOP-")
# What a person might: iCloud's `name 2`, Google Drive's `name (1)`, and OneDrive's `name-Computer`.
_NUMBER = re.compile(r"(?: \d{1,2}| ?\(\d{1,2}\))$")
_COMPUTER = re.compile(r"-(?=[A-Z]|i(?:Mac|Pad|Phone))")
_MAY_HAVE_SUFFIX = re.compile(r" \d|\(\d|-i?[A-Z]")
_COMPUTER_MODEL = re.compile(r"(?:MacBook|iMac|Mac-[Mm]ini|Mac-Studio|-PC|Surface|ThinkPad)\b")
# Their text is not compared. Pictures and PDFs are numbered on purpose, and are seldom edited.
_OFFICE_FILES = (".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp", ".pages", ".numbers", ".doc", ".xls")
_TITLE = re.compile(r"^(?:# +|title: *)(.+)", re.MULTILINE)
_SUPERSEDES = re.compile(r"^\W*supersedes\b.*", re.MULTILINE | re.IGNORECASE)


def marked_original(path: str) -> str | None:
    """`a.md` for `a (Ada's conflicted copy 2026-03-04).md`; None if the path has no sync tool's mark."""
    if not _MAY_HAVE_MARK.search(path):
        return None
    original, marks = _MARK.subn("", unicodedata.normalize("NFC", path))
    return original if marks else None


def may_be_copy(path: str) -> bool:
    """A quick test that nearly every other path fails."""
    if path.islower() and not (" " in path or "(" in path or "（" in path or "conflict-" in path):
        return False
    return bool(_MAY_HAVE_MARK.search(path) or _MAY_HAVE_SUFFIX.search(path))


def original_of(snapshot: Snapshot, path: str) -> str | None:
    """The file that `path` is a conflict copy of, which may be gone. None if it is no copy.

    `Chapter 2.md` is a copy of `Chapter.md` only if that has the same title or mostly the same text.
    """
    if original := marked_original(path):
        return original
    return next((other for other in _without_suffix(path) if _is_version_of(snapshot, path, other)), None)


def _without_suffix(path: str) -> Iterator[str]:
    """The path with a number or a computer's name taken off the file's name, or off one folder's."""
    parts = path.split("/")
    for index, part in enumerate(parts):
        has_extension = index == len(parts) - 1 and "." in part
        name, dot, extension = part.rpartition(".") if has_extension else (part, "", "")
        for suffix in (*_NUMBER.finditer(name), *_COMPUTER.finditer(name)):
            yield "/".join([*parts[:index], name[: suffix.start()] + dot + extension, *parts[index + 1 :]])


def _is_version_of(snapshot: Snapshot, copy: str, original: str) -> bool:
    original_file = snapshot.stat(original)
    if original_file is None or original_file.mode != "file":
        return False
    if snapshot.stat(copy) == original_file or copy.lower().endswith(_OFFICE_FILES):
        return True
    if _COMPUTER_MODEL.search(copy) and not _COMPUTER_MODEL.search(original):
        return True
    if max(snapshot.size(copy), snapshot.size(original)) > _COMPARED_BYTES:
        return False
    try:
        texts = [decode(snapshot.read(path)) for path in (copy, original)]
    except Unreadable:
        return False
    if set(_SUPERSEDES.findall(texts[0])) - set(_SUPERSEDES.findall(texts[1])):
        return False  # a successor, written on purpose
    titles = [match[1].strip() for text in texts if (match := _TITLE.search(text))]
    if len(titles) == 2 and titles[0] == titles[1]:
        return True
    fewer, more = sorted((set(pairwise(re.findall(r"\w+", text))) for text in texts), key=len)
    if len(titles) == 2:  # two records from one skeleton share its words
        return len(fewer & more) > max(0.8 * len(more), 30)
    return len(fewer & more) > 0.5 * len(fewer)
