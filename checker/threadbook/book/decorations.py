"""What editors add to a sentence without changing it: tags, highlights, footnotes and inline fields."""

import re

_INNER = r"(?:[^\[\]]|\[\[[^\[\]]*\]\]|\[[^\[\]]*\])*+"
_TAG = r"(?<![^\s(])#(?P<tag>(?!\d+\b)[\w/-]+)"
_FIELD = rf"\[[\w *-]{{1,40}}::(?P<square>{_INNER})\]|\([\w *-]{{1,40}}::(?P<round>[^()]*)\)"
FOOTNOTE = re.compile(rf"\[\^[^\[\]\s]+\]|\^\[{_INNER}\]")
TRAILING = re.compile(rf"(?:{_TAG}|{_FIELD}|{FOOTNOTE.pattern}|\^[A-Za-z0-9-]+|==)[\s.]*$")

_ANY = re.compile(r"[#^]|==|::")
_LABELLED = re.compile(rf"{_TAG}|{_FIELD}")
_HIGHLIGHT = re.compile(r"==(?=\S)((?:(?!==).)++)(?<=\S)==")
# A sentence cannot end with one of these, so a tag after it is one of its words.
_NEEDS_MORE = re.compile(
    r"\b(?:the|an?|is|are|was|were|of|to|in|on|at|by|for|from|with|and|or|as|his|her|their|my)\s+$",
    re.IGNORECASE,
)


def undecorated(text: str, *, as_words: bool | None = None) -> str:
    """`The ==well== is dry[^1] #secret` gives `The well is dry`.

    A tag or an inline field stays where the sentence may need it, as in `It is in #ops` and
    `Ask #ops for it`. With `as_words`, each one becomes plain words, or none stays.
    """
    if not _ANY.search(text):
        return text

    def replacement(found: re.Match[str]) -> str:
        words = (found["tag"] or found["square"] or found["round"] or "").strip()
        if as_words is not None:
            return words if as_words else ""
        before = found.string[max(0, found.start() - 12) : found.start()]
        is_inside = (
            found["tag"] and before.strip() and re.match(r" +\w", found.string[found.end() : found.end() + 3])
        )
        if not (is_inside or _NEEDS_MORE.search(before)):
            return ""
        return found[0] if found["tag"] else words

    text = _HIGHLIGHT.sub(r"\1", FOOTNOTE.sub("", text))
    text = re.sub(r"\(\s*\)", "", _LABELLED.sub(replacement, text))
    return re.sub(r"(?<=\S)[ \t]+(?=[ \t]|[.,;](?:\s|$))", "", text).strip()
