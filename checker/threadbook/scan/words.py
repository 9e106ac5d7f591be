"""Finds given words in a text, however it spaces, wraps or escapes them."""

import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress

from threadbook.scan.hits import Hit

_MARKER = r"\[REDACTED:[\w -]+\]"
_LETTER = "[0-9A-Za-z\u00c0-\u024f\u0300-\u052f]"  # of the scripts that put spaces between words
_SPACE = r"(?:[^\S\n]|&nbsp;|&#160;|\\+t|\\+u(?:00[aA]0|202[fF]))"
# What Markdown, mail and comments put before the text of a line: `> `, `  - `, `2. `, `# `.
_LINE_PREFIX = rf"(?:{_SPACE}|>)*+(?:(?:[-*+#]|//|\d{{1,3}}[.)]){_SPACE}++)?"
_LINE_END = rf"(?:{_SPACE}*+(?:(?:\\|<br ?/?>)?\n|(?:\\+r)?\\+n|<br ?/?>){_LINE_PREFIX}){{1,3}}"
_REAL_LINE_END = rf"(?:{_SPACE}*+(?:\\|<br ?/?>)?\n{_LINE_PREFIX})+"
_WRAPS_AFTER = re.compile("[-/\u0e00-\u0eff\u3000-\u9fff]")  # a line may end here with no space
_APOSTROPHES = "'\u2019"


class Words:
    """For `14 Mill Lane`, the text `at 14 Mill\\n> Lane.` gives two hits: `14 Mill` and `Lane`.

    There is one for each line, so that a redaction keeps the lines of an append-only file. A match in
    another letter case or inside a longer word may be something else, and is `allowed`.
    """

    def __init__(self, words: str, kind: str) -> None:
        self.kind = kind
        forms = {words, *(unicodedata.normalize(form, words) for form in ("NFC", "NFD"))}
        patterns = sorted({pattern for form in forms for pattern in _patterns(form)}, key=len, reverse=True)
        self._exact = re.compile("|".join(patterns))
        self._any_case = re.compile(f"{_MARKER}|({self._exact.pattern})", re.IGNORECASE)

    def find(self, data: bytes) -> list[Hit]:
        """`data` has `\\n` line ends."""
        text, hits = _text(data), []
        line, counted, offset = 1, 0, 0
        for match in self._any_case.finditer(text):
            if not match[1]:
                continue
            doubtful = not self._exact.fullmatch(match[1]) or _is_in_longer_word(text, *match.span())
            for start, end in _parts_by_line(match):
                line += text.count("\n", counted, start)
                offset += len(_bytes(text[counted:start]))
                counted, size = start, len(_bytes(text[start:end]))
                hits.append(Hit(self.kind, "the text", line, offset, offset + size, "", doubtful))
        return hits


def _patterns(words: str) -> Iterator[str]:
    """One for each way to write a character: plainly, as JSON escapes it, and in Windows' code page."""
    for spell in (str, _json_escaped, _json_quoted, _in_code_page):
        patterns = []
        for word in words.split():
            pattern = ""
            for position, character in enumerate(word, 1):
                alike = _APOSTROPHES if character in _APOSTROPHES else character
                spellings = [re.escape(spell(other)) for other in alike]
                pattern += f"(?:{'|'.join(spellings)})" if spellings[1:] else spellings[0]
                if position < len(word) and _WRAPS_AFTER.match(character):
                    pattern += f"(?:{_LINE_END})?"
            patterns.append(pattern)
        yield f"(?:{_LINE_END}|{_SPACE}+)".join(patterns)


def _json_escaped(character: str) -> str:
    return json.dumps(character)[1:-1]


def _json_quoted(character: str) -> str:
    return json.dumps(character, ensure_ascii=False)[1:-1]


def _in_code_page(character: str) -> str:
    with suppress(UnicodeError):
        return _text(character.encode("cp1252"))
    return character


def _parts_by_line(match: re.Match[str]) -> Iterator[tuple[int, int]]:
    start = match.start()
    for line_end in re.compile(_REAL_LINE_END).finditer(match.string, *match.span()):
        yield start, line_end.start()
        start = line_end.end()
    yield start, match.end()


def _is_in_longer_word(text: str, start: int, end: int) -> bool:
    before = re.sub(r"\\[nrt]$", " ", text[max(start - 2, 0) : start])[-1:]
    return any(re.fullmatch(_LETTER * 2, edge) for edge in (before + text[start], text[end - 1 : end + 1]))


def _text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
