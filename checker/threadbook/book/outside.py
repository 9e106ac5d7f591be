"""Notes that are in a book's repository, but in none of the book's folders."""

import glob
import json
import re
from collections import Counter
from collections.abc import Collection
from itertools import count

from threadbook.book.config import Config
from threadbook.book.contents import Book

_DOCUMENTS = (
    *(".md", ".markdown", ".txt", ".text", ".org", ".rst", ".adoc", ".tex", ".fountain", ".canvas", ".eml"),
    *(".rtf", ".doc", ".docx", ".odt", ".pdf", ".csv", ".tsv", ".xlsx", ".ods", ".pptx", ".odp"),
)
_SOURCE = re.compile(
    r"\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|scala|swift|rb|php|c|h|cc|[ch]pp|cs|dart|exs?|hs|lua|sh|sql|tf|vue|svelte)$"
)
_HIDDEN_OR_CODE = re.compile(
    r"(?:^|/)(?:\.|~\$|(?:src|lib|tests?|__tests__|testdata|fixtures|vendor|node_modules|site-packages)/)"
)
_PROJECT_FILE = re.compile(
    r"(?i:readme|changelog|changes|contributing|licen[cs]e|copying|notice|authors|security|code.of.conduct"
    r"|agents|claude|gemini|cmakelists|robots|(?:requirements|constraints)[^.]*)\.[^/]*"
)


def is_outside_note(config: Config, path: str) -> bool:
    """Whether this is a document that the book does not claim, though the book is the whole repository."""
    if config.folder or not path.lower().endswith(_DOCUMENTS):
        return False
    return not (config.claims(path) or _HIDDEN_OR_CODE.search(path))


def is_loose_note(config: Config, path: str) -> bool:
    """The same, or a Markdown file of no kind at the top, which is scanned but not saved."""
    if config.folder or "/" in path or not config.claims(path):
        return is_outside_note(config, path)
    return path.lower().endswith(".md") and path[0] != "." and not config.kind_of(path) and path != "tasks.md"


def users_own(book: Book, notes: Collection[str]) -> list[str]:
    """These notes, less the files of a software project: its READMEs, its docs and what is among its code."""
    paths = [path for path in book.snapshot.paths() if not book.config.claims(path)] if notes else []
    sources = Counter(_top_folder(path) for path in paths if _SOURCE.search(path) and path[0] != ".")
    documents = Counter(_top_folder(path) for path in paths if path.lower().endswith(_DOCUMENTS))
    project = {folder for folder, number in sources.items() if folder and number > documents[folder]}
    project |= {"doc", "docs"} if sources else set()
    return [
        path
        for path in notes
        if _top_folder(path) not in project and not _PROJECT_FILE.fullmatch(path.rpartition("/")[2])
    ]


def how_to_take_in(book: Book, path: str) -> str:
    """Advice for one note, which holds for all in its folder."""
    config, folder = book.config, _top_folder(path)
    homes = [config.kinds[name].globs[0].fixed for name in ("draft", "raw") if name in config.kinds]
    move = f"move it to {' or '.join(homes) or 'a folder of the book'}"
    if not folder:
        return f"To take it in, {move}"
    name = next(
        name for number in count(1) if (name := f"notes-{number}".removesuffix("-1")) not in config.kinds
    )
    kind = f"{name}: {{glob: {json.dumps(glob.escape(folder) + '/**', ensure_ascii=False)}}}"
    settings = book.text(config.path) if book.snapshot.stat(config.path) else ""
    if re.search(r"(?m)^kinds *:", settings):
        return f"To take it in, {move}, or add `{kind}` under `kinds:` in {config.path}"
    return f"To take it in, {move}, or add the lines `kinds:` and, indented, `{kind}` to {config.path}"


def _top_folder(path: str) -> str:
    return path.partition("/")[0] if "/" in path else ""
