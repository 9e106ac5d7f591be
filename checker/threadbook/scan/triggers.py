"""Finding the places in a text where a credential may be, in linear time.

There are two sorts of place: a keyword such as `password`, and a long word that holds a key's prefix.
Python's `re` is fast only where a pattern begins with one fixed character, and it is slow to compile. So
small patterns find the places, and that of a trigger is compiled only once a text needs it.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from threadbook.base.patterns import lazy_pattern

# A text is searched in blocks, which bounds the memory. No keyword or prefix is longer than their overlap.
_BLOCK = 1 << 15
_OVERLAP = 100

# A keyword is searched for by the first of these that it has, or else by its first byte. They are rare in
# prose, and each of them costs a pass over the text.
_RARE_BYTES = b":\\pkcbqh-"

SMALL_LETTERS = b"abcdefghijklmnopqrstuvwxyz"
_WORD_BYTES = SMALL_LETTERS + SMALL_LETTERS.upper() + b"0123456789_-+/=.~:!$\\"
_MARK_WORDS = bytes(ord("w") if byte in _WORD_BYTES else ord(" ") for byte in range(256))
_LONG_WORD = b"w" * 20
_AFTER_HEAD = 17  # a key has at least this many bytes after its first three
_BEFORE_WORD = 13  # a prefix may end in a space, and a colour code may come before it
# A key follows punctuation, or else an escape, a percent code, a terminal's code or an option such as `-k`.
_CODE = lazy_pattern(
    rb"\\[nrt](?:\\[nrt])*+|\\u[0-9A-Fa-f]{4}|(?:%|\\x)[0-9A-Fa-f]{2}"
    rb"|\[[\d;?]{0,20}+[Km]|;\d{1,3}m| -[A-Za-z]"
)
_KEY_HEAD = lazy_pattern(rb"[^A-Za-z0-9](?=(...))")
# What looks like a code may be the start of the key: `C:\keys\nvapi-…`, `[mlsn.…](url)`.
_HEAD_LIKE_CODE = lazy_pattern(rb"[\\%\[?-](?<![^ ]-)(?=(\w[\w.-].))")
# Short words and numbers between punctuation are no key: `docs/2026-05-01-firstSteps.md`.
_JOINED_WORDS = lazy_pattern(
    rb"[\W_]*+(?:(?:[A-Z]?[a-z]{1,14}+(?:[A-Z][a-z]{2,14}+){0,6}+\d{0,2}+|[A-Z]{1,14}+\d?+|\d{1,6}+)"
    rb"(?:[_+/=.~:!$-]++|$))*+"
)

_AFTER_STEM = lazy_pattern(rb"(?<=[a-z])([a-z]{0,12}+)(?: ([a-z]{1,9}) )?")
# A keyword before a short word and a space announces no value, as in `the key that opens`, unless that word
# is one of these. A command may go on with any word.
_LINKING_WORDS = frozenset(b"at block code de du for fuer is of on para pour to value voor was will".split())
_COMMANDS = (b"mysql", b"docker login")


class Keywords(NamedTuple):
    """Fires at one of the lower-case `words`, in any case, if the pattern `followed_by` matches after it.

    A word that ends in a letter does not count before another letter, and none counts in the middle of a
    sentence (see `_LINKING_WORDS`). Every repeat in the pattern needs a bound, unless it cannot run over the
    keyword.
    """

    words: tuple[str, ...]
    followed_by: str = ""


class Prefixes(NamedTuple):
    """Fires at one of `texts`, if it begins a stretch of 20 characters or more in a long word."""

    texts: tuple[str, ...]


class InLongWord(NamedTuple):
    """Fires where `pattern` matches in a word of 20 characters or more. It begins with a fixed character."""

    pattern: str


Trigger = Keywords | Prefixes | InLongWord
Places = dict[int, list[int]]


@cache
def compiled(pattern: str) -> re.Pattern[bytes]:
    """Return `pattern` compiled for bytes."""
    return re.compile(pattern.encode())


def follows_code(data: bytes, offset: int) -> bool:
    """Return whether what stands before `offset` is an escape or an option, such as `%3D` or `-p`."""
    return any(code.end() == offset for code in _CODE.finditer(data, max(0, offset - 24), offset))


# A word of a `Keywords`, where its stem is in it (3 for `pass` in `sshpass`), and its owners by the pattern
# that must follow it.
_Keyword = tuple[bytes, int, dict[str, list[int]]]


class KeywordSearch:
    """Searches for many `Keywords` at once. Each comes with a number, which stands for its owner."""

    def __init__(self, triggers: Iterable[tuple[int, Trigger]]) -> None:
        owners: dict[bytes, dict[str, list[int]]] = {}
        for owner, trigger in triggers:
            assert isinstance(trigger, Keywords)
            for word in trigger.words:
                owners.setdefault(word.encode(), {}).setdefault(trigger.followed_by, []).append(owner)
        self._keywords = _by_stem(owners)
        # `token` is under the byte of `k`, and then under `ken`.
        stems_by_byte: dict[int, dict[bytes, bytes]] = {}
        for stem in self._keywords:
            ending = stem[next((stem.find(byte) for byte in _RARE_BYTES if byte in stem), 0) :]
            stems_by_byte.setdefault(ending[0], {})[ending] = stem
        self._searches = [(byte, _stem_pattern(stems), stems) for byte, stems in stems_by_byte.items()]

    def find(self, data: bytes) -> Places:
        """Return the ascending offsets at which each owner's keywords fire."""
        found: Places = {}
        for start in range(0, len(data), _BLOCK):
            block = data[start : start + _BLOCK + _OVERLAP].lower()
            for byte, pattern, stems in self._searches:
                for ending in pattern.finditer(block) if byte in block else ():
                    stem, end = stems[ending[0]], ending.end()
                    letters, next_word = _after_stem(block, end)
                    if next_word and next_word not in _LINKING_WORDS and stem not in _COMMANDS:
                        continue
                    for word, stem_at, owners in self._keywords[stem].get(letters, ()):
                        at = end - len(stem) - stem_at
                        if at >= 0 and block.startswith(word, at):
                            _add_owners(found, owners, data, start + at, len(word))
        for offsets in found.values():
            offsets.sort()
        return found


def _add_owners(found: Places, owners: dict[str, list[int]], data: bytes, offset: int, length: int) -> None:
    """Add the `offset` of a keyword for those of its owners whose pattern matches after it."""
    for followed_by, of_pattern in owners.items():
        if compiled(followed_by).match(data, offset + length):
            for owner in of_pattern:
                found.setdefault(owner, []).append(offset)


def _by_stem(owners: dict[bytes, dict[str, list[int]]]) -> dict[bytes, dict[bytes, list[_Keyword]]]:
    """Group keywords by the shortest one that they contain, and then by the letters after that.

    `password` is under `pass` and `word`. So one search finds all that have `pass`, and one look-up rules
    out `passage`.
    """
    by_stem: dict[bytes, dict[bytes, list[_Keyword]]] = {}
    for word in sorted(owners, key=len):
        stem = next(filter(word.count, by_stem), word)
        stem_at = word.find(stem)
        letters = _after_stem(word, stem_at + len(stem))[0]
        by_stem.setdefault(stem, {}).setdefault(letters, []).append((word, stem_at, owners[word]))
    return by_stem


def _after_stem(text: bytes, offset: int) -> tuple[bytes, ...]:
    """Return the letters that continue a lower-case word at `offset`, and a short word after that one."""
    match = _AFTER_STEM.match(text, offset)
    return match.groups(b"") if match else (b"", b"")


def _stem_pattern(stems: dict[bytes, bytes]) -> re.Pattern[bytes]:
    """Return a pattern for the endings of `stems`, such as `ken(?<=token)|key`."""
    choices = (
        re.escape(ending) + (b"(?<=%b)" % re.escape(stem) if stem != ending else b"")
        for ending, stem in stems.items()
    )
    return lazy_pattern(b"|".join(choices))


class LongWordSearch:
    """Holds the `Prefixes` and `InLongWord` among some triggers, each with the number of its owner."""

    def __init__(self, triggers: Iterable[tuple[int, Trigger]]) -> None:
        self._in_long_word: list[tuple[str, int]] = []
        # Each prefix and its owner, by the first three bytes that a key may have.
        self._prefixes_by_head: dict[bytes, list[tuple[str, int]]] = {}
        for owner, trigger in triggers:
            if isinstance(trigger, InLongWord):
                self._in_long_word.append((trigger.pattern, owner))
            elif isinstance(trigger, Prefixes):
                for prefix in trigger.texts:
                    for head in _heads(prefix.encode()):
                        self._prefixes_by_head.setdefault(head, []).append((prefix, owner))
        self._any_in_long_word = "|".join(pattern for pattern, _ in self._in_long_word)

    def matching(self, words: set[bytes]) -> Iterator[tuple[str, int]]:
        """Yield the pattern and the owner of each trigger that fires in one of the long `words`."""
        joined = b"\n".join([b"", *words])
        beginnings = b"\n".join([b"", *[word[:-_AFTER_HEAD] for word in words]])
        heads = _KEY_HEAD.findall(_CODE.sub(b" ", beginnings)) + _HEAD_LIKE_CODE.findall(beginnings)
        for head in self._prefixes_by_head.keys() & heads:
            for prefix, owner in self._prefixes_by_head[head]:
                # The plain search saves compiling a pattern. It cannot see through Markdown's `\_`.
                is_near = joined.find(prefix.encode()) >= 0 or (ord("\\") in joined and b"\\_" in joined)
                if is_near and compiled(_prefix_pattern(prefix)).search(joined):
                    yield _prefix_pattern(prefix), owner
        if compiled(self._any_in_long_word).search(joined):
            yield from (trigger for trigger in self._in_long_word if compiled(trigger[0]).search(joined))


def find_in_long_words(data: bytes, search: Callable[[], LongWordSearch]) -> Places:
    """Return the ascending offsets at which each owner's triggers fire. Most texts need no `search`."""
    found: Places = {}
    for start in range(0, len(data), _BLOCK):
        block = data[start : start + _BLOCK + _OVERLAP]
        for trigger, owner in search().matching(words) if (words := _long_words(block)) else ():
            starts = (start + place.start() for place in compiled(trigger).finditer(block))
            found.setdefault(owner, []).extend(starts)
    for offsets in found.values():
        offsets.sort()
    return found


def _heads(prefix: bytes) -> set[bytes]:
    """Return the first three bytes that a key with `prefix` may have, also where Markdown escapes `_`."""
    if len(prefix) == 2:
        return {prefix + bytes([byte]) for byte in _WORD_BYTES}
    return {prefix[:3], prefix.replace(b"_", b"\\_")[:3]}


@cache
def _prefix_pattern(prefix: str) -> str:
    """Return a pattern for `prefix` and the start of a key. Two characters alone are too common to trust."""
    key = r"\S{8}" if len(prefix) > 2 else "[A-Za-z0-9]{18}"
    return re.escape(prefix).replace("_", r"\\*+_") + f"(?={key})"


def _long_words(block: bytes) -> set[bytes]:
    """Return each long word that may hold a key, with the few bytes before it."""
    marked = block.translate(_MARK_WORDS) + b" "
    words = set()
    end = 0
    while (start := marked.find(_LONG_WORD, end)) >= 0:
        end = marked.find(b" ", start)
        if not _JOINED_WORDS.fullmatch(block, start, end):
            words.add(block[start - _BEFORE_WORD if start > _BEFORE_WORD else 0 : end])
    return words
