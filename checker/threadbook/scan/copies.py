"""Finds the copies of values that a scanner found elsewhere, where no label gives them away."""

import html
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import quote_from_bytes, unquote_to_bytes

from threadbook.scan.hits import Hit, Span, line_numbers, without_overlaps
from threadbook.scan.lazy import lazy_pattern
from threadbook.scan.letter_pairs import rare_pairs
from threadbook.scan.prefilter import compile_fast

_SHORTEST = 6
_LONGEST = 4096
_DISTINCT = 10  # bytes; a shorter value is no copy inside a longer word or number
_SHORTEST_PART = 4
_FORMS_PER_PATTERN = 500
_ELLIPSIS = lazy_pattern(rb"\.\.\.|\xe2\x80\xa6")
_JOINED = lazy_pattern(rb"(?<!\\)[0-9A-Za-z]{2}")


class Values:
    """The values of some hits. They are held in memory only."""

    def __init__(self, hits: Iterable[Hit] = ()) -> None:
        self.digests: set[str] = set()
        self._hit_by_form: dict[bytes, Hit] = {}
        self._forms_by_start: dict[bytes, list[bytes]] = {}
        self._forms_by_end: dict[bytes, list[bytes]] = {}
        self._patterns: list[Any] = []
        self._uncompiled: list[bytes] = []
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
                    self._uncompiled.append(form)

    def find(self, data: bytes) -> list[Hit]:
        """Every whole copy in `data`, in order and with no overlaps.

        One that is spelt as in a file's name is `allowed`: it may be a link, which a redaction would break.
        """
        return self._hits(data, self._whole(data))

    def find_shortened(self, data: bytes) -> list[Hit]:
        """What is left of a copy where an output cut a long line: `Tq7xB...` or `...9kZ41`."""
        return self._hits(data, self._cut(data)) if self else []

    def _whole(self, data: bytes) -> Iterator[Span]:
        for pattern in self._compiled():
            for match in pattern.finditer(data):
                start, end = match.span()
                in_word = (start and _JOINED.match(data, start - 1)) or _JOINED.match(data, end - 1)
                if end - start >= _DISTINCT or not in_word:
                    yield Span(start, end, 0, data[start:end])

    def _cut(self, data: bytes) -> Iterator[Span]:
        for ellipsis in _ELLIPSIS.finditer(data):
            before, after = ellipsis.span()
            for length in range(_SHORTEST_PART, 120):
                if length <= before:
                    part = data[before - length : before]
                    forms = self._forms_by_start.get(part[:_SHORTEST_PART], ())
                    yield from (Span(before - length, before, 0, it) for it in forms if it.startswith(part))
                if len(part := data[after : after + length]) == length:
                    forms = self._forms_by_end.get(part[-_SHORTEST_PART:], ())
                    yield from (Span(after, after + length, 0, it) for it in forms if it.endswith(part))

    def _compiled(self) -> list[Any]:
        forms, self._uncompiled = sorted(self._uncompiled, key=len, reverse=True), []
        for first in range(0, len(forms), _FORMS_PER_PATTERN):
            literals = ("\\x" + form.hex(" ") for form in forms[first : first + _FORMS_PER_PATTERN])
            self._patterns.append(compile_fast("|".join(literals).replace(" ", "\\x")))
        return self._patterns

    def _hits(self, data: bytes, found: Iterable[Span]) -> list[Hit]:
        spans = without_overlaps(found)
        lines = line_numbers(data, (span.start for span in spans))
        return [
            replace(self._hit_by_form[span.value], line=line, start=span.start, end=span.end)
            for span, line in zip(spans, lines, strict=True)
        ]


def with_copies(data: bytes, hits: list[Hit], *known: Values) -> list[Hit]:
    """The `hits` in `data`, their copies, and the copies of `known` values. In order, with no overlaps."""
    own = Values(hit for hit in hits if not any(hit.digest in values.digests for values in known))
    copies = [copy for values in (own, *known) for copy in values.find(data)]
    return merged([*hits, *copies]) if copies else hits


def merged(hits: Iterable[Hit]) -> list[Hit]:
    """In order. Hits that overlap become one, of the kind of the first."""
    kept: list[Hit] = []
    for hit in sorted(hits, key=lambda hit: hit.start):
        if not kept or kept[-1].end <= hit.start:
            kept.append(hit)
        elif kept[-1].end < hit.end:
            kept[-1] = replace(kept[-1], end=hit.end)
    return kept


def _is_distinctive(hit: Hit) -> bool:
    """The password `orchard` is also a word and the PIN `1984` a year. Their other uses are no copies."""
    value = hit.value
    is_word = value.isalpha() and value[1:].islower() and rare_pairs(value) <= len(value) // 6
    if (is_word and len(value) < 14) or (hit.kind == "pin" and len(value) < 8):
        return False
    return _SHORTEST <= len(value) <= _LONGEST and b"\n" not in value


def _forms(value: bytes) -> set[bytes]:
    """The value as it is, and as JSON, Markdown, HTML and URLs escape it."""
    if value.isalnum():
        return {value}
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
    """What a title with the value leaves in a file's name."""
    slug = re.sub(rb"[\W_]+", b"-", value.lower()).strip(b"-")
    return {slug} if len(slug) >= _DISTINCT and not slug.replace(b"-", b"").isalpha() else set()
