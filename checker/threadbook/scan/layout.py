"""Credentials that only their place gives away: in a table, or on the lines under a heading."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from threadbook.scan.escapes import Excerpt
from threadbook.scan.labels import LABEL_WORDS, label_of, value_in
from threadbook.scan.lazy import lazy_pattern
from threadbook.scan.prefilter import compile_fast
from threadbook.scan.tables import LONGEST_ROW, Found, Tables

_HEADING = lazy_pattern(
    rb"[ \t>]*+(?:(?P<hashes>#{1,6}+ )|(?:[-*+]|\d+[.)]) |\[!\w+\][+-]? )?(?P<text>.*?)[ #\t\r]*$"
)
# Blank lines, a setext underline, a code fence and a comment lie between a heading and its value.
_BETWEEN = lazy_pattern(rb"[ \t>]*+(?:[=~^-]{2,}|(?:```|~~~)[`~]*+ ?[\w-]*+|<!--.*-->|</?pre>)?\s*$")
_ITEM = lazy_pattern(rb"[ \t>]*+(?P<bullet>(?:[-*+:]|\xe2\x80\xa2|\d+[.)])[ \t]++(?:\[[ xX]\] )?)?")
# `staging: `, or `**Guest network** - `
_NAME = lazy_pattern(rb"[^\s:|][^:|]{0,40}?(?::[*_]{0,2}| -| \xe2\x80[\x93\x94]| =) ++")
_NO_CREDENTIAL = lazy_pattern(
    rb"(?i)user|login|name|host|ssid|hash|sha|md5|salt|commit|\bid\b|url|example|e\.g|default|type|format|since"
)
_SECTION_END = lazy_pattern(rb"[ \t>]*+(?:#{1,6} |\*\*[^*]+\*\*:?\s*$)")
_CODE = lazy_pattern(rb"pass$|.*\$")
_NUMBER = lazy_pattern(rb"\d\d")
_JSON_STRING = lazy_pattern(rb'"((?:[^"\\]++|\\.)*+)"?')
_MOST_LINES = 40  # that are read under one heading


@cache
def _labels() -> Any:
    """Matches near the end of every label, at the speed of RE2."""
    purpose = r" (?i:for|of|to|on|f..r|pour|du|de|para|voor)(?: [^\s,;|]+){1,4}| ?/ ?[A-Za-z ]+"
    markup = r"""[ \d*_`"':#]|</\w+>|\xef\xbc\x9a|\([^()\n]*\)|\[[^\[\]\n]*\]"""
    ending = r"[|,;\t\r\n\\]|$"
    return compile_fast(f"{LABEL_WORDS}(?i:s|[ -]?code|[ _]value)?(?:{purpose})?(?:{markup})*(?:{ending})")


def in_layout(data: bytes) -> Iterator[Found]:
    """A value may come twice."""
    tables, position = Tables(data), 0
    while position < len(data) and (match := _labels().search(data, position)):
        inside = match.start() + 1  # the match may begin with the end of the line before
        start, end = data.rfind(b"\n", 0, inside) + 1, data.find(b"\n", inside)
        end = len(data) if end < 0 else end
        quote = data.find(b'"', start, end)
        if quote >= 0 and data.find(b"\\n", quote, end) >= 0:
            yield from _in_json_strings(data, start, end)
        elif end - start <= LONGEST_ROW:
            yield from tables.at(start, end)
        if end - start <= 120:
            yield from _under_heading(data, start, end)
        position = end


def _in_json_strings(data: bytes, start: int, end: int) -> Iterator[Found]:
    """A transcript holds a whole table in one line."""
    for string in _JSON_STRING.finditer(data, start, end):
        if b"\\n" in string[1] and _labels().search(string[1]):
            excerpt = Excerpt(data, *string.span(1))
            for found in in_layout(excerpt.text):
                left, right = map(excerpt.source_offset, (found.start, found.end))
                yield found._replace(start=left, end=right)


def _lines_from(data: bytes, start: int) -> Iterator[tuple[int, bytes]]:
    for _ in range(_MOST_LINES):
        if start >= len(data):
            return
        end = data.find(b"\n", start)
        end = len(data) if end < 0 else end
        yield start, data[start : min(end, start + 1000)].rstrip()
        start = end + 1


def _under_heading(data: bytes, start: int, end: int) -> Iterator[Found]:
    """The first line under a label is its value. Under a real heading, later lines may hold more.

    Those, and the line under a label with no markup or colon, count only if they look generated.
    """
    heading = _HEADING.match(data[start:end].removeprefix(b"\xef\xbb\xbf"))
    label = label_of(heading["text"]) if heading else None
    if not heading or not label or _CODE.match(heading["text"]):
        return
    is_heading = bool(heading["hashes"]) or data.startswith((b"==", b"--"), end + 1)
    is_bold = heading["text"].startswith((b"**", b"__", b"<"))
    is_marked = is_heading or is_bold or heading["text"].endswith(b":")
    is_first, in_list, in_fence = True, False, False
    for offset, line in _lines_from(data, end + 1):
        in_fence ^= line.lstrip(b" \t>").startswith((b"```", b"~~~"))
        if _BETWEEN.match(line):
            continue
        item = _ITEM.match(line)
        assert item
        text, skipped = line[item.end() :], item.end()
        in_list = bool(item["bullet"]) and (is_first or in_list)
        if not (is_first or is_heading or (is_bold and in_list)):
            return
        # In a Word file a heading has no markup.
        is_likely = is_marked or (heading["text"][:1].isupper() and bool(_NUMBER.search(text)))
        span = value_in(text, label, doubtful=not (is_likely and (is_first or in_list)))
        if span is None and ((not in_fence and _SECTION_END.match(line)) or label_of(text)):
            return
        name = _NAME.match(text) if span is None and (is_heading or is_bold) and not in_fence else None
        if name and not _NO_CREDENTIAL.search(name[0]):
            skipped += name.end()
            span = value_in(line[skipped:], label, doubtful=not item["bullet"])
        if span and (label.kind != "pin" or is_first or in_list):
            left, right = skipped + span[0], skipped + span[1]
            yield Found(offset + left, offset + right, label.kind, line[left:right].replace(b"\\_", b"_"))
        is_first = False
