"""Taking out of a text what its reader must not see."""

import re
from collections.abc import Iterable

from threadbook.book.links import Links, stem
from threadbook.markdown.document import Link
from threadbook.markdown.names import holds_phrase, key_of

WITHHELD = "(withheld)"

_LINK = re.compile(
    r"!?\[\[(?P<name>[^\[\]|]+)(?:\|(?P<shown>[^\[\]]*))?\]\]"
    r"|!?\[(?P<label>(?:[^\[\]\\]|\\.|\[[^\[\]]*\])*)\](?:\((?P<to><[^>]*>|(?:[^\s()]|\([^()]*\))*)[^)]*\)|\[[^\]]*\])"
    r"|<a\s[^<>]*>.*?(?:</a>|\Z)",
    re.DOTALL,
)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)|%%.*?%%", re.DOTALL)
_DEFINITION = re.compile(r"^ {0,3}\[([^\[\]]+)\]:[^\n]*$", re.MULTILINE)
_SHORTCUT = re.compile(r"(?<![\[\]])\[([^\[\]^]+)\](?![(\[\]:])")
_PATH = re.compile(r"(?<![\w./%:-])[\w./%-]+\.md\b", re.IGNORECASE)
_BLOCK = re.compile(r"\n(?=\n|\s*(?:[-*+]\s|[|#]|\d+[.)]\s))")


def uncommented(text: str) -> str:
    return _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)


def label_of(text: str) -> str:
    """With each link as the words that it shows."""
    return _LINK.sub(_label, text)


class Clearing:
    def __init__(self, links: Links, withheld: Iterable[str]) -> None:
        self.links = links
        self.withheld = {key_of(fact) for fact in withheld} - {""}
        self.allowed: set[str] = set()  # the records that may be named
        self._references: dict[str, set[str]] = {}

    def gives_away(self, text: str) -> bool:
        words = key_of(label_of(text))
        return any(holds_phrase(words, fact) for fact in self.withheld)

    def cleared(self, path: str, text: str) -> str:
        """Less the names of other records, and each paragraph or item that states a withheld fact."""

        def linked(link: re.Match[str]) -> str:
            return _label(link) if self._is_open(path, link) else WITHHELD

        def named(file: re.Match[str]) -> str:
            return file[0] if self.allowed.issuperset(self.links.named(stem(file[0]))) else WITHHELD

        if path not in self._references:
            self._references[path] = {key_of(it) for it in _DEFINITION.findall(self.links.book.text(path))}
        text = _SHORTCUT.sub(lambda it: WITHHELD if key_of(it[1]) in self._references[path] else it[0], text)
        blocks = (block for block in _BLOCK.split(_DEFINITION.sub("", text)) if not self.gives_away(block))
        plain = _PATH.sub(named, "\n".join(_LINK.sub(linked, block) for block in blocks))
        return re.sub(r"\n{3,}", "\n\n", plain).strip()

    def untitled(self, path: str, fact: str) -> str:
        """A fact keeps its words, but for a link that shows the name of a record which is not open."""

        def linked(link: re.Match[str]) -> str:
            label, target = _label(link), self._target(path, link)
            is_name = target and key_of(label) in map(key_of, (self.links.title(target), stem(target)))
            is_closed = is_name and not self._is_open(path, link)
            return WITHHELD if is_closed or self.gives_away(label) else label

        return _LINK.sub(linked, fact)

    def _target(self, path: str, link: re.Match[str]) -> str | None:
        address = link["name"] or (link["to"] or "").strip("<>")
        return self.links.resolve(path, Link(address, 0, bool(link["name"]))) if address else None

    def _is_open(self, path: str, link: re.Match[str]) -> bool:
        """A person or a place may be named, since the text that names them is known."""
        target = self._target(path, link)
        kind = self.links.book.kinds.get(target or "")
        is_named = kind is not None and (kind.is_a("person") or kind.is_a("place"))
        return is_named or target in self.allowed or "://" in (link["to"] or "")


def _label(link: re.Match[str]) -> str:
    return link["shown"] or link["name"] or link["label"] or re.sub(r"<[^>]*>|^!?\[\].*", "", link[0])
