"""Finding the copies of known values and phrases, however a text spaces, wraps or escapes them."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import compress
from urllib.parse import quote_from_bytes, unquote_to_bytes

from threadbook.base.patterns import lazy_pattern
from threadbook.base.text import to_bytes, to_text
from threadbook.scan.hits import REDACTION_MARKER, Hit, Span, line_numbers, merge_hits, without_overlaps
from threadbook.scan.key_ends import WORD, whole_keys
from threadbook.scan.triggers import follows_code
from threadbook.scan.values import is_pronounceable

_SHORTEST = 6
_LONGEST = 4096
_DISTINCT = 10  # bytes; a shorter value is no copy inside a longer word or number
_SHORTEST_PART = 4
_FEW_FORMS = 100  # a search for each of this many takes as long as one look at every offset
_ELLIPSIS = lazy_pattern(rb"\.\.\.|\xe2\x80\xa6")
_JOINED = lazy_pattern(rb"(?<!\\)[0-9A-Za-z]{2}")

_LETTER = "[0-9A-Za-z\u00c0-\u024f\u0300-\u052f]"  # of the scripts that put spaces between words
_SPACE = r"(?:[^\S\n]|&nbsp;|&#160;|\\+t|\\+u(?:00[aA]0|202[fF]))"
# What Markdown, mail and comments put before the text of a line: `> `, `  - `, `2. `, `# `.
_LINE_PREFIX = rf"(?:{_SPACE}|>)*+(?:(?:[-*+#]|//|\d{{1,3}}[.)]){_SPACE}++)?"
_LINE_END = rf"(?:{_SPACE}*+(?:(?:\\|<br ?/?>)?\n|(?:\\+r)?\\+n|<br ?/?>){_LINE_PREFIX}){{1,3}}"
_REAL_LINE_END = rf"(?:{_SPACE}*+(?:\\|<br ?/?>)?\n{_LINE_PREFIX})+"
_WRAPS_AFTER = lazy_pattern("[-/\u0e00-\u0eff\u3000-\u9fff]")  # a line may end here with no space
_APOSTROPHES = "'\u2019"


class SecretValues:
    """A set of secret values whose copies can be searched for. They are held in memory only."""

    def __init__(self, hits: Iterable[Hit] = ()) -> None:
        self.digests: set[str] = set()
        self._hit_by_form: dict[bytes, Hit] = {}
        self._forms_by_start: dict[bytes, list[bytes]] = {}
        self._forms_by_end: dict[bytes, list[bytes]] = {}
        self._lengths_by_start: dict[int, set[int]] = {}  # by the first four bytes, read as a number
        self.add(hits)

    def __bool__(self) -> bool:
        return bool(self.digests)

    def add(self, hits: Iterable[Hit]) -> None:
        for hit in hits:
            if hit.digest not in self.digests and _is_distinctive(hit):
                self.digests.add(hit.digest)
                forms = _forms(hit.value)
                for form in sorted((forms | _in_file_names(hit.value)) - self._hit_by_form.keys()):
                    label = f"a copy of {hit.label}"
                    copy = Hit(hit.kind, label, 0, 0, 0, hit.digest, form not in forms, value=hit.value)
                    self._hit_by_form[form] = copy
                    self._forms_by_start.setdefault(form[:_SHORTEST_PART], []).append(form)
                    self._forms_by_end.setdefault(form[-_SHORTEST_PART:], []).append(form)
                    self._lengths_by_start.setdefault(_as_numbers(form)[0], set()).add(len(form))

    def find(self, data: bytes) -> list[Hit]:
        """Return every whole copy in `data`, in order and with no overlaps.

        One that is spelt as in a file name is marked `allowed`: it may be a link, which a redaction would
        break. So is a value made of words inside a longer word, such as `release-2026` in `prerelease-2026`.
        """
        hits = self._hits(data, self._whole_copies(data))
        return whole_keys(data, [_allowed_inside_word(data, hit) for hit in hits])

    def find_shortened(self, data: bytes) -> list[Hit]:
        """Return what is left of a copy where an output shortened a long line: `Tq7xB...` or `...9kZ41`."""
        return self._hits(data, self._shortened_copies(data)) if self else []

    def _whole_copies(self, data: bytes) -> Iterator[Span]:
        for start, end in self._occurrences(data):
            if end - start >= _DISTINCT or not _is_joined(data, start, end):
                yield Span(start, end, 0, data[start:end])

    def _occurrences(self, data: bytes) -> Iterator[tuple[int, int]]:
        """Yield the start and the end of each form in `data`, in a time that is bounded for many forms."""
        if len(self._hit_by_form) <= _FEW_FORMS:
            for form in self._hit_by_form:
                end = 0
                while (start := data.find(form, end)) >= 0:
                    yield start, (end := start + len(form))
            return
        for shift in range(4):
            numbers = _as_numbers(data[shift:])
            for index in compress(range(len(numbers)), map(self._lengths_by_start.__contains__, numbers)):
                start = shift + 4 * index
                for length in self._lengths_by_start[numbers[index]]:
                    if start + length <= len(data) and data[start : start + length] in self._hit_by_form:
                        yield start, start + length

    def _shortened_copies(self, data: bytes) -> Iterator[Span]:
        for ellipsis in _ELLIPSIS.finditer(data):
            before, after = ellipsis.span()
            for length in range(_SHORTEST_PART, 120):
                if length <= before:
                    part = data[before - length : before]
                    forms = self._forms_by_start.get(part[:_SHORTEST_PART], ())
                    yield from (
                        Span(before - length, before, 0, form) for form in forms if form.startswith(part)
                    )
                if len(part := data[after : after + length]) == length:
                    forms = self._forms_by_end.get(part[-_SHORTEST_PART:], ())
                    yield from (Span(after, after + length, 0, form) for form in forms if form.endswith(part))

    def _hits(self, data: bytes, found: Iterable[Span]) -> list[Hit]:
        spans = without_overlaps(found)
        lines = line_numbers(data, (span.start for span in spans))
        return [
            self._hit_by_form[span.value]._replace(line=line, start=span.start, end=span.end)
            for span, line in zip(spans, lines, strict=True)
        ]


def _is_joined(data: bytes, start: int, end: int) -> bool:
    """Return whether these bytes are part of a longer word or number."""
    before = start and _JOINED.match(data, start - 1) and not follows_code(data, start)
    return bool(before or _JOINED.match(data, end - 1))


def _allowed_inside_word(data: bytes, hit: Hit) -> Hit:
    """Mark a copy as `allowed` if it consists of words and numbers, and is part of a longer word."""
    if _is_joined(data, hit.start, hit.end) and all(map(is_pronounceable, WORD.findall(hit.value))):
        return hit._replace(allowed=True)
    return hit


def _as_numbers(data: bytes) -> memoryview:
    """Return each whole group of four bytes as a number."""
    return memoryview(data)[: len(data) // 4 * 4].cast("I")


def with_copies(data: bytes, hits: list[Hit], *known: SecretValues) -> list[Hit]:
    """Return the `hits` in `data`, their copies, and the copies of `known` values, in order and merged."""
    if not (hits or any(known)):
        return hits
    own = SecretValues(hit for hit in hits if not any(hit.digest in values.digests for values in known))
    copies = [copy for values in (own, *known) for copy in values.find(data)]
    return merge_hits([*hits, *copies]) if copies else hits


def _is_distinctive(hit: Hit) -> bool:
    """Return whether other uses of the value are copies. `orchard` is also a word, and `1984` a year."""
    value = hit.value
    is_word = value.isalpha() and value[1:].islower() and is_pronounceable(value)
    if (is_word and len(value) < 14) or (hit.kind == "pin" and len(value) < 8):
        return False
    return _SHORTEST <= len(value) <= _LONGEST and b"\n" not in value


def _forms(value: bytes) -> set[bytes]:
    """Return the value as it is, and as JSON, Markdown, HTML and URLs escape it."""
    if value.isalnum():
        return {value}
    import html  # slow to import, and most books hold no credential

    forms = set()
    for plain in (value, unquote_to_bytes(value)):
        text = plain.decode(errors="replace")
        escaped = (
            *(json.dumps(text, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False)),
            *(
                re.sub(marks, r"\\\g<0>", text)
                for marks in (r"[_*]", r"[\\`*_\[\]<>#&~$|]", r"[!-/:-@\[-`{-~]")
            ),
            html.escape(text),
            quote_from_bytes(plain, safe=""),
        )
        forms |= {plain, *(form.encode() for form in escaped)}
    return {form for form in forms if len(form) >= _SHORTEST}


def _in_file_names(value: bytes) -> set[bytes]:
    """Return the form that the value takes in a file name that was made from a title."""
    slug = re.sub(rb"[\W_]+", b"-", value.lower()).strip(b"-")
    return {slug} if len(slug) >= _DISTINCT and not slug.replace(b"-", b"").isalpha() else set()


class PhraseFinder:
    r"""Finds a phrase, even where it is wrapped over several lines.

    For `14 Mill Lane`, the text `at 14 Mill\n> Lane.` gives the hits `14 Mill` and `Lane`. Each line gets its
    own hit, so that a redaction keeps the lines of an append-only file. A match in another letter case or
    inside a longer word may be something else, and is marked `allowed`.
    """

    def __init__(self, words: str, kind: str) -> None:
        self.kind = kind
        forms = {words, *(unicodedata.normalize(form, words) for form in ("NFC", "NFD"))}
        patterns = sorted({pattern for form in forms for pattern in _patterns(form)}, key=len, reverse=True)
        self._exact = re.compile("|".join(patterns))
        self._any_case = re.compile(f"{REDACTION_MARKER}|({self._exact.pattern})", re.IGNORECASE)

    def find(self, data: bytes) -> list[Hit]:
        """Return the hits in `data`, which must have LF line ends."""
        text, hits = to_text(data), []
        line, counted, offset = 1, 0, 0
        for match in self._any_case.finditer(text):
            if not match[1]:
                continue
            doubtful = not self._exact.fullmatch(match[1]) or _is_in_longer_word(text, *match.span())
            for start, end in _parts_by_line(match):
                line += text.count("\n", counted, start)
                offset += len(to_bytes(text[counted:start]))
                counted, size = start, len(to_bytes(text[start:end]))
                hits.append(Hit(self.kind, "the text", line, offset, offset + size, "", doubtful))
        return hits


def _patterns(words: str) -> Iterator[str]:
    """Yield a pattern for each way to store the phrase: plainly, as JSON escapes it, and in Windows-1252."""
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
        return to_text(character.encode("cp1252"))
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
