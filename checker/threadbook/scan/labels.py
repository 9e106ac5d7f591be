"""Finding the words that may label a table's column, a section or a provider's key.

Most texts have none, and then the modules that read what follows them are not loaded.
"""

from collections.abc import Iterable
from functools import cache

from threadbook.base.patterns import lazy_pattern
from threadbook.scan.passwords import KEY_WORDS, PASSWORD_ENDINGS
from threadbook.scan.triggers import Keywords, KeywordSearch

LONGEST_LABEL = 80

# The end of a name such as `aws_secret_key`, before something that is long enough to be a key.
AFTER_NAME = Keywords(
    ("key", "pwd", "password", "pass", "token", "secret"),
    r"[^A-Za-z0-9\n]{0,60}+(?:is[^A-Za-z0-9\n]{1,30}+)?(?:[\w+/-]|\\++[/_u]){24}",
)

EMOJI = r"\xf0\x9f..|\xe2[\x98-\x9e\xac\xad].|\xef\xb8\x8f|:[a-z_]{3,30}:"
# What may come between a label's keyword and the end of its cell or line.
_LABEL_END = (
    r'(?!\\*+": ?\d)'  # a count in JSON, as transcripts have for tokens
    r"(?<![A-Za-z](?i:pin|psk))(?i:[ -]code|[ _]value)?"
    r"(?: (?i:for|of|to|on|f..r|pour|du|de|para|voor)(?: [^\s,;|]{1,80}+){1,4}| ?/ ?[A-Za-z ]{1,80}+)?"
    rf"""(?>{EMOJI}|[ \d*_`"':#]|</\w+>|\xef\xbc\x9a|\([^()\n]{{0,80}}+\)|\[[^\[\]\n]{{0,80}}+\])"""
    r"{0,80}?"
    r"(?:[|,;\t\r\n\\]|  |\Z)"
)
_LABEL_WORDS = (
    "password",
    "passphrase",
    "passcode",
    "pw",
    "psk",
    "pin",
    "credential",
    "secret",
    "token",
    "key",
)
LABEL_TRIGGER = Keywords(
    (
        *{*PASSWORD_ENDINGS, *_LABEL_WORDS},
        *(f"{word}s" for word in _LABEL_WORDS),
        "passwörter",
        "senha",
        "senhas",
        "pincode",
        "key_base",
    ),
    _LABEL_END,
)
_CELL_EDGES = bytes.maketrans(b"|,;\t\\)]>", b"\n" * 8)
_MOST_WORDS = 6  # before the keyword of a label, counting marks such as `##`
_NAMED_KEY = lazy_pattern(rf"(?i:{KEY_WORDS}|(?:wi-?fi|wlan|wpa2?|shared)[ _-]key)$".encode())


def possible_labels(data: bytes, offsets: Iterable[int]) -> list[int]:
    """Return those of the `offsets` at which LABEL_TRIGGER fired that can be in a label."""
    return [
        offset for offset in offsets if not (_is_in_sentence(data, offset) or _is_plain_key(data, offset))
    ]


def find_labels(data: bytes) -> list[int]:
    """Return the ascending offsets of the words that can be in a label."""
    return possible_labels(data, _label_search().find(data).get(0, ()))


def has_label_word(data: bytes) -> bool:
    """Return whether LABEL_TRIGGER fires anywhere in `data`."""
    return bool(_label_search().find(data))


@cache
def _label_search() -> KeywordSearch:
    return KeywordSearch([(0, LABEL_TRIGGER)])


def _is_in_sentence(data: bytes, offset: int) -> bool:
    """Return whether the word at `offset` has more words before it in its cell than a label can have."""
    before = data[max(0, offset - LONGEST_LABEL) : offset].translate(_CELL_EDGES)
    return before.rpartition(b"\n")[2].rpartition(b"  ")[2].count(b" ") > _MOST_WORDS


def _is_plain_key(data: bytes, offset: int) -> bool:
    """Return whether the word at `offset` is `key`, with nothing before it that makes it a credential."""
    end = offset + len(b"key")
    return data[offset:end].lower() == b"key" and not _NAMED_KEY.search(data, max(0, offset - 13), end)
