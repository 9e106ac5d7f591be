"""A cautious token count for when there is no vocabulary."""

import re

_PIECE = re.compile(
    r"(?P<code>[A-Za-z0-9+/]{20,})|(?P<word> ?(?:[A-Z]?[a-z]+|[A-Z]+))|(?P<number> ?[0-9]+)"
    r"|(?P<space>[ ]+|[\t\n\r]+)|(?P<signs>[!-/:-@\[-`{-~]+)|(?P<other>[^ -~\t\n\r]+)"
)


def estimate_tokens(text: str) -> int:
    """A count that is rarely under that of either vocabulary, and never above the number of bytes."""
    total = 0.0
    for piece in _PIECE.finditer(text):
        length = len(piece[0].encode(errors="replace"))
        total += length * 0.8 if piece.lastgroup in ("code", "other") else 1 + length // 5
    return min(int(total + 0.99), len(text.encode(errors="replace")))
