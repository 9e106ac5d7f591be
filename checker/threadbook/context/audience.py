"""Whom a `Known to:` line admits. What cannot be made out admits nobody."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from threadbook.book.facts import Fact, read_fact
from threadbook.ledger.people import People
from threadbook.markdown.names import key_of

_EVERYONE = ("everyone", "everybody", "all", "anyone", "public")
_EXCEPT = re.compile(
    r"\(?\b(?:except(?: for)?|but(?: not)?|not|without|excluding|other than|apart from)\b:?", re.IGNORECASE
)
_AND = re.compile(r"\s(?:and|[&+/])\s|^and\s", re.IGNORECASE)
_LINK = re.compile(r"\[\[([^\]|#]+)[^\]]*\]\]|\[[^\]]*\]\(<?([^)>#]+)[^)]*\)")


def admission(people: People, person: str, words: Sequence[str]) -> Fact | None:
    """The person's place in the list, with the provenance that may say since when."""
    own, everyones, is_barring, is_unclear = None, None, False, False
    for word in words:
        linked = _LINK.sub(lambda link: unquote(link[1] or link[2]).rpartition("/")[2], word)
        admitted, *barred = [linked] if people.named(linked) else _EXCEPT.split(linked)
        if is_barring:
            admitted, barred = "", [admitted, *barred]
        is_barring = bool(barred)
        for name in (it for text in barred for it in _names(people, text.strip(" )"))):
            if person in (meant := people.named(name.text)) or not meant:
                return None
        for name in _names(people, admitted):
            if people.named(name.text) == [person]:
                own = name
            elif key_of(name.text) in _EVERYONE:
                everyones = name
            elif not people.named(name.text):
                is_unclear = True  # `everyone; Mira excluded`
    return own or (None if is_unclear else everyones)


def _names(people: People, text: str) -> Iterator[Fact]:
    for name in [text] if people.named(text) else _AND.split(text):
        if name.strip():
            yield read_fact(re.sub(r"(?i)^only | only$", "", name.strip()))
