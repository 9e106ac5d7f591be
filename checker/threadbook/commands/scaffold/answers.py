"""Reading what a book was made from: Copier's answers file, and the user's own domain file."""

import posixpath
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.package_data import domain_names
from threadbook.base.text import decode
from threadbook.base.wording import suggest
from threadbook.base.yaml_loader import load_yaml
from threadbook.book.config import ROOT_DOMAIN, Config, read_settings, read_yaml
from threadbook.book.contents import Book
from threadbook.book.schemas import KindSchema
from threadbook.book.snapshot import File, Folder, content_id, on_disk

# The second name is used in a project where the first belongs to another template.
ANSWERS_NAMES = (".copier-answers.yml", ".copier-answers.threadbook.yml")

Answers = dict[str, Any]

DOMAIN_FILE = ".threadbook/domain.yml"


def parse_answers(data: bytes, name: str) -> Answers:
    """Parse an answers file as Copier does. `name` is used in error messages."""
    hint = f"Bring back its last good version: `git log -- {name}` lists them."
    try:
        text = decode(data)
        answers = yaml.safe_load(text)  # raises many kinds of error if a value does not fit its tag
    except Unreadable as error:
        raise ThreadbookError(error.about(name), error.hint) from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, RecursionError):
        raise ThreadbookError(f"{name} is not valid YAML", hint) from None
    if not isinstance(answers, dict):
        raise ThreadbookError(f"{name} holds no answers", hint)
    if not isinstance(answers.get("_commit") or "", str):  # a short id of digits, typed without quotes
        answers["_commit"] = str(load_yaml(text).value["_commit"])
    return answers


def find_answers(folder: Path) -> tuple[str, Answers] | None:
    """Return the name and the content of Threadbook's answers file in a folder, if there is one."""
    for name in reversed(ANSWERS_NAMES):
        file = folder / name
        # Do not even parse another template's file, which may be damaged. The NULs are UTF-16's.
        if file.is_file() and b"book_dir" in (data := file.read_bytes()).replace(b"\0", b""):
            answers = parse_answers(data, name)
            if {"book_dir", "domain"} <= answers.keys():
                return name, answers
    return None


def unused_answers_name(folder: Path) -> str:
    usual, fallback = ANSWERS_NAMES
    return fallback if (folder / usual).exists() else usual


@dataclass(frozen=True)
class Domain:
    """The answers that select a domain and, for the user's own, the files to copy into the book."""

    answers: dict[str, Any]
    files: dict[str, bytes] = field(default_factory=dict)


class _UnlistedFolder(Folder):
    """The folder of a domain file, read on demand because it may be far too large to list."""

    def stat(self, path: str) -> File | None:
        return File("file", content_id(self.read(path))) if on_disk(self.top, path).is_file() else None

    def read(self, path: str) -> bytes:
        return on_disk(self.top, path).read_bytes()


def read_domain(given: str) -> Domain:
    """Read the value of --domain: the name of a shipped domain, or the path of a domain file."""
    if given.lower() in domain_names():
        return Domain({"domain": given.lower(), "variant": {}})
    file = Path(given).expanduser()
    if file.is_dir() and (file / "domain.yml").is_file():
        file = file / "domain.yml"
    if not file.is_file():
        hint = suggest(given, domain_names()) + " For a domain of your own, give the path of its file."
        raise ThreadbookError(f"{given} is neither a domain nor a file", hint)

    folder = _UnlistedFolder(file.parent)
    config = Config("", read_settings(folder, file.name, []))
    files = {DOMAIN_FILE: file.read_bytes()}
    for kind in config.kinds.values():
        for path in KindSchema(folder, kind).own_files:
            files[posixpath.join(posixpath.dirname(DOMAIN_FILE), path)] = folder.read(path)
    answers = _answers_of(read_yaml(folder, file.name).value or {})
    if not answers:
        hint = "Copy that file's settings into this one, and let it extend a shipped domain."
        raise ThreadbookError(f"{given} extends another file, and a book takes only one", hint)
    return Domain(answers, files)


def answers_from_domain_file(book: Book) -> dict[str, Any]:
    """Return the answers implied by the book's own domain file, which override the stored ones."""
    path = book.config.root + DOMAIN_FILE
    return _answers_of(read_yaml(book.snapshot, path).value or {}) if path in book.config.sources else {}


def domain_mismatch(book: Book, answers: dict[str, Any]) -> str | None:
    """Return a warning if threadbook.yml extends one domain and rules.md was generated for another."""
    if book.config.sources != (book.config.path,):
        return None
    checked = _answers_of(read_yaml(book.snapshot, book.config.path).value or {}).get("domain")
    written = f"./{DOMAIN_FILE}" if answers.get("variant") else answers.get("domain")
    if checked == written:
        return None
    return (
        f"threadbook.yml extends {checked}, but rules.md is written for {written}. "
        "Run `threadbook update --domain D`, where D is the one that you want."
    )


def _answers_of(settings: dict[str, Any]) -> dict[str, Any]:
    """Turn the settings of a domain file into answers. Return none if it extends another file."""
    base = str(settings.get("extends") or ROOT_DOMAIN).strip().strip("“”‘’„").lower()
    return {"domain": base, "variant": settings | {"extends": base}} if base in domain_names() else {}
