"""Telling the template's manual in rules.md from a book's own rules, and the short form of that manual."""

import re
from collections.abc import Iterator
from functools import cache

from threadbook.base.clients import clients_with_hooks
from threadbook.base.package_data import schemas_dir
from threadbook.base.patterns import lazy_pattern
from threadbook.book.config import Config
from threadbook.book.contents import Book
from threadbook.book.records import Record

_LIST_MARKER = lazy_pattern(r"\s*(?:[-*+]|\d+[.)])\s+")
_PLAIN = str.maketrans("‘’“”", "''\"\"", "\\")

_SHORT_MANUAL = """\
Read {rules} before you write to the book. Run these as `{run} …`:
- `why PATH`: the records about a file
- `context --about "TITLE or TOPIC"`: records in full
- `new KIND "TITLE"`: start a record; only a person accepts a proposal
- `save -m WHAT --why WHY --next NEXT`: when work is done and its code is committed"""


def short_manual(book: Book, rules: str) -> str:
    """Return what a session is told in place of the manual in the file `rules`."""
    launcher = book.config.root + ".threadbook/run"
    return _SHORT_MANUAL.format(rules=rules, run=launcher if book.snapshot.stat(launcher) else "threadbook")


def has_hooks(book: Book) -> bool:
    """Return whether the settings of some client call Threadbook's hook."""
    paths = (client.path_of(client.hooks_file, book.config.root) for client in clients_with_hooks().values())
    files = (path for path in paths if (file := book.snapshot.stat(path)) and file.mode == "file")
    return any(re.search(rb"threadbook\S* hook ", book.snapshot.read(path)) for path in files)


def manual_lines(record: Record, config: Config) -> set[int]:
    """Return the lines of rules.md that the template wrote. A paragraph that the user changed is theirs."""
    literal, patterns = _template_text()
    known = literal | set(map(normalized, domain_text(config)))
    found: set[int] = set()
    for numbers in paragraph_lines(record):
        text = normalized(" ".join(record.document.lines[number - 1] for number in numbers))
        if text in known or patterns.fullmatch(text):
            found.update(numbers)
    # A heading goes too, unless some text of the user's is left under it.
    for section in record.sections:
        filled = {number for number in section.body if record.text(range(number, number + 1))}
        if filled and filled <= found:
            found.update(range(section.line, section.body.stop))
    return found


def paragraph_lines(record: Record) -> Iterator[list[int]]:
    """Yield the lines of each paragraph and list item, so that it does not matter how they are wrapped."""
    document = record.document
    headings = {line for heading in document.headings for line in range(heading.line, heading.last_line + 1)}
    starts = {item.line for item in document.items}
    numbers: list[int] = []
    for number, line in enumerate([*document.lines, ""], 1):
        is_text = bool(line.strip()) and number not in headings
        if numbers and (number in starts or not is_text):
            yield numbers
            numbers = []
        if is_text:
            numbers.append(number)


def domain_text(config: Config) -> Iterator[str]:
    """Yield the items that the template takes from the book's domain."""
    guide = config.settings.get("guide") or {}
    for key in ("session", "extraction", "save"):
        yield from guide.get(key) or ()
    for name, kind in config.kinds.items():
        new, description = kind.settings.get("new") or "", kind.settings.get("description")
        folder = new.partition("$")[0].rpartition("/")[0] if "$" in new else ""
        place = f"`{folder}/`" if folder else f"`{new}`"
        yield place + f" ({name})" * ("$" in new) + (f": {description}" if description else "")


@cache
def _template_text() -> tuple[frozenset[str], re.Pattern[str]]:
    """Return the paragraphs of schemas/manual.txt: the fixed ones, and a pattern for those that vary."""
    lines = (schemas_dir() / "manual.txt").read_text("utf-8").splitlines()
    texts = [normalized(line) for line in lines if line and not line.startswith("# ")]
    varying = (".{1,80}".join(map(re.escape, text.split("{}"))) for text in texts if "{}" in text)
    return frozenset(texts), re.compile("|".join(varying))


def normalized(text: str) -> str:
    marker = _LIST_MARKER.match(text)
    return " ".join(text[marker.end() if marker else 0 :].translate(_PLAIN).split())
