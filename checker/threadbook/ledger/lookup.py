"""Finding what a user typed. A near match is offered, and never taken."""

import posixpath
import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import partial

from threadbook.base.errors import NoRecord, ThreadbookError
from threadbook.base.markdown.document import parse_body
from threadbook.base.markdown.names import key_of
from threadbook.base.markdown.splice import as_text, one_line
from threadbook.base.wording import nearest
from threadbook.book.contents import Book
from threadbook.book.facts import Fact, fact_key, read_fact
from threadbook.book.kinds import fold
from threadbook.book.links import Links
from threadbook.book.snapshot import join
from threadbook.book.versions import current_versions
from threadbook.git.workspace import Place
from threadbook.ledger.chains import Chains
from threadbook.ledger.people import People

_NEAR = 0.85
_SLASH = re.compile(r"[/\\]")


def find_record(place: Place, book: Book, given: str, *kinds: str) -> str:
    """A record, of one of these kinds if any are named, by its path, file name, title or alias."""
    links, what = Links(book), " or ".join(kinds) or "record"
    candidates = {
        path
        for path, kind in book.kinds.items()
        if kind.holds_record(path) and (not kinds or any(map(kind.is_a, kinds)))
    }
    try:
        found = [path for path in [place.path_of(given)] if path in book.kinds]
    except (ThreadbookError, OSError, ValueError):
        found = []
    if found and found[0] not in candidates:
        message = f"{found[0]} is no {what}: its kind is {book.kinds[found[0]].name}"
        raise ThreadbookError(message, f"Give the path, the file name or the title of the {what}.")
    is_path = bool(_SLASH.search(given))
    by_name = (links.named, links.titled, People(book).named)
    for search in (partial(_at_path, links), partial(_with_slash, links)) if is_path else by_name:
        found = found or [path for path in search(given) if path in candidates]
    if not found and key_of(given):  # `Chapter 3` for `Chapter 3: The Thaw`
        leads = {path: re.split(r"[:：.]| [-–—] ", links.title(path))[0] for path in sorted(candidates)}
        found = [path for path, lead in leads.items() if _is_same_name(lead, given)]
        current = current_versions(book)  # a name never means an earlier version
        found = list(dict.fromkeys(current.get(path, path) for path in found))
    if len(found) > 1:  # the revisions of an entry, and the draft of the next, share its title
        chains = Chains(links)
        for force in ("in force", "waiting", "retired", "rejected"):
            found = [path for path in found if chains.force(path) == force] or found
        drafts = [path for path in found if book.kinds[path].is_a("draft")]
        revised = {chains.target(path, link) for path in drafts for link in book.outline(path).supersedes}
        found = [path for path in found if path not in revised] or found
    if len(found) == 1:
        return found[0]
    if found:
        raise ThreadbookError(f"“{given}” may mean {' or '.join(found[:5])}", "Give the file's path.")
    close = nearest(given, sorted({links.title(path) for path in candidates}))
    hint = f"Did you mean “{close}”?" if close else "Give its path, its file name or its title."
    if unread := [
        path for path in sorted(candidates) if not book.outline(path).title and not book.readable(path)
    ]:
        hint += f" It may be {unread[0]}, which cannot be read: `threadbook check` says why."
    elif kinds == ("person",):
        hint += " `threadbook new` makes a record for someone new."
    raise NoRecord(f"the book has no {what} named “{given}”", hint, str(place.folder), given, kinds)


def _at_path(links: Links, given: str) -> list[str]:
    """Only in the folder that it names. A wikilink falls back on the file's name, wherever that lies."""
    given, config = given.replace("\\", "/"), links.book.config
    folder = given[: given.rindex("/") + 1]
    meant = {fold(it) for base in (config.folder, config.root, "") if (it := join(base, folder))}
    homes = {path: fold(posixpath.dirname(path) or ".") for path in links.named(given)}
    return [path for path, home in homes.items() if home in meant or f"/{home}/".endswith(fold(f"/{folder}"))]


def _with_slash(links: Links, given: str) -> list[str]:
    """The records whose title or alias this is, slash and all."""
    names = {path: (links.title(path), *links.book.outline(path).aliases) for path in links.titled(given)}
    return [path for path in names if any(_is_same_name(name, given) for name in names[path])]


def _is_same_name(name: str, given: str) -> bool:
    """A key has no punctuation, so by keys alone `../Mira` would be Mira."""
    if not _SLASH.search(given):
        return key_of(name) == key_of(given)
    return [*map(key_of, _SLASH.split(name))] == [*map(key_of, _SLASH.split(given))]


def typed_fact(text: str) -> list[Fact]:
    """The ways to read a fact from the command line: whole, less its bracket, and as Markdown."""
    text = one_line(text)
    if re.fullmatch(r"\^[A-Za-z0-9-]+", text):
        return [Fact(text, "\0", text[1:].lower(), 0, 0)]
    shown = [" ".join(line.text for line in parse_body(it).prose) or text for it in (as_text(text), text)]
    read = [read_fact(it) for it in shown]
    whole = re.sub(r"\s\^[A-Za-z0-9-]+$", "", shown[0])
    return [Fact(whole, fact_key(whole), read[0].block, 0, 0), *read]


def same_fact(people: People, text: str) -> Fact | None:
    """The fact as the book words it, with its block id if any line gives one."""
    for typed in typed_fact(text):
        found = [fact for _, fact, _ in people.facts() if fact.is_same(typed)]
        if found:
            return next((fact for fact in found if fact.block), found[0])
    return None


def near_facts(facts: Iterable[Fact], text: str, *, loosely: bool = False) -> list[str]:
    """The likeliest first. `loosely` also takes facts that hold the words, for a search."""
    typed = typed_fact(text)[:2][-1]
    words = set(key_of(typed.text).split("_"))
    matcher = SequenceMatcher(None, b=typed.key[:300], autojunk=False)
    scored = {}
    for fact in {fact.key: fact for fact in facts}.values():
        matcher.set_seq1(fact.key[:300])
        theirs = set(key_of(fact.text).split("_"))
        if loosely and (words <= theirs or typed.key in fact.key):
            scored[fact.text] = 1.0
        elif loosely or re.findall(r"\d+", fact.key) == re.findall(
            r"\d+", typed.key
        ):  # another number is no slip
            least = 0.6 if loosely else _NEAR
            if matcher.quick_ratio() >= least and (ratio := matcher.ratio()) >= least:
                scored[fact.text] = ratio
            elif len(words & theirs) >= 0.75 * len(words | theirs):
                scored[fact.text] = least
    return sorted(scored, key=lambda it: (-scored[it], it))[:5]
