"""Links that lead nowhere."""

from collections.abc import Iterator
from urllib.parse import unquote

from threadbook.book.complaints import nearest
from threadbook.book.links import Links, address, stem
from threadbook.markdown.document import Link
from threadbook.rules.finding import Finding
from threadbook.rules.registry import rule
from threadbook.rules.subject import Subject

_SUGGESTIONS = 50  # each one compares a name with every file's


def written(link: Link) -> str:
    return f"[[{link.target}]]" if link.wiki else link.target


def likely_target(links: Links, source: str, link: Link) -> str:
    """`Did you mean …? `, if some file has that name or nearly."""
    name = stem(unquote(link.target).partition("#")[0])
    by_name = {stem(path): path for path in links.book.kinds if path != source}
    found = [path for path in links.named(name, source) if path != source]
    if not found and (close := nearest(name, by_name)):
        found = [by_name[close]]
    if not found:
        return ""
    return f"Did you mean `{f'[[{stem(found[0])}]]' if link.wiki else address(source, found[0])}`? "


@rule("link-broken", "error", "book")
def link_broken(subject: Subject) -> Iterator[Finding]:
    """A link into the book has no target.

    Links are how a session gets from the state to a thread, and from an entry to its source. A Markdown
    link is a path from the file that holds it, percent-encoded or not. `[[name]]` finds a file by its name,
    its title or one of its `aliases`. Letter case does not count. Addresses on the web, files outside the
    book, `scratch/`, and the part after `#` are not checked.

    To mend it, correct the link, or bring the file back. `threadbook rename` mends the links that may
    change, and leaves an alias for those in entries.
    """
    links, suggested = subject.links, 0
    for path, _ in subject.records():
        for link in subject.book.outline(path).links:
            if links.is_broken(path, link):
                suggested += 1
                likely = likely_target(links, path, link) if suggested <= _SUGGESTIONS else ""
                hint = f"{likely}Correct the link, or add the file that it names."
                message = f"the link to {written(link)} has no target"
                yield Finding(
                    path, message, hint, link.target, link.line, quotes=subject.quote(path, link.line)
                )
