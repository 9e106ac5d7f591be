"""A cautious token count for when there is no vocabulary."""

import math
import re
from collections import Counter
from functools import lru_cache

from threadbook.scan.letter_pairs import rare_pairs

# Both vocabularies cut text at about these places before they merge its bytes.
_PIECE = r" ?(?:[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[!-/:-@\[-`{-~]+\n*|[^\x00-\x7f]+)|[0-9]{1,3}|\n+| +(?= )|[\s\S]"
# The last code point of a block, and the tokens that a character of it takes in cl100k_base, the
# costlier vocabulary. In any other block, each byte is a token.
_BLOCKS = (
    (0xFF, 1.2),  # Latin-1
    (0x17F, 1.6),  # Latin Extended-A
    (0x3AB, None),
    (0x3CE, 1.2),  # small Greek letters
    (0x40F, None),
    (0x42F, 1.2),  # capital Russian letters
    (0x44F, 0.65),  # small Russian letters
    (0x5CF, None),
    (0x6FF, 1.3),  # Hebrew, Arabic
    (0x8FF, None),
    (0xE7F, 2.0),  # the scripts of India, Thai
    (0x1FFF, None),
    (0x2026, 1.2),  # dashes, quotes
    (0x2FFF, None),
    (0x30FF, 1.1),  # CJK punctuation, kana
    (0x4DFF, None),
    (0x9FFF, 1.7),  # Han
    (0xABFF, None),
    (0xD7AF, 1.6),  # Hangul
    (0x1F2FF, None),
    (0x1FAFF, 3.0),  # emoji
)


def estimate_tokens(text: str) -> int:
    """A count that is rarely under that of either vocabulary, and never above the number of bytes."""
    total = math.fsum(_cost(piece) * times for piece, times in Counter(re.findall(_PIECE, text)).items())
    return min(math.ceil(total), len(text.encode(errors="replace")))


def _cost(piece: str) -> float:
    body = piece.removeprefix(" ") or piece
    if not body.isascii():
        return sum(map(_character_cost, body)) + 0.4 * (len(piece) - len(body))
    if body.isalpha():
        # A word costs more the longer it is, and the less it looks like English.
        length = len(body) * (0.3 if body.isupper() else 0.17)
        return max(1, 0.35 + length) + 0.7 * rare_pairs(body.encode()) + 0.2 * max(0, len(body) - 12)
    if body.isdigit():
        return 1
    if body.isspace():
        return 1 + len(body) // 16
    signs = body.rstrip("\n")
    blank_lines = (len(body) - len(signs)) // 8
    return blank_lines + (1 + len(signs) // 3 if len(set(signs)) == 1 else 0.2 + 0.6 * len(signs))


@lru_cache(maxsize=8192)
def _character_cost(character: str) -> float:
    cost = next((cost for last, cost in _BLOCKS if ord(character) <= last), None)
    return cost or len(character.encode(errors="surrogatepass"))
