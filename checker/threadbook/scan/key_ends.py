"""Finding the rest of a key that goes on after what its pattern matched, so that no part of it is left.

Providers add parts to their keys, and terminals break them over lines. A finding's id comes from the matched
value, so the rest widens only the text that is masked or redacted.
"""

import re
from collections.abc import Iterable, Iterator

from threadbook.base.patterns import lazy_pattern
from threadbook.scan.hits import Hit, Span
from threadbook.scan.prefilter import Shape, value_of
from threadbook.scan.values import is_hex, is_pronounceable, rare_pairs

# These end where their line, cell or block says, and may hold any character.
_DELIMITED_KINDS = ("password", "pin", "private-key")

# Punctuation within a key, also as JSON, Markdown and URLs escape it.
_SIGN = rb"(?:[_=+/.:~-]|\\++[_/]|\\++u00(?:2[bBfF]|3[dD])|%2[BF]|%3[AD])"
_PART = lazy_pattern(rb"(?P<signs>%b{0,4}+)(?P<text>[A-Za-z0-9]++)(?:=++(?![\w\"']))?" % _SIGN)
WORD = lazy_pattern(rb"[A-Z]?[a-z]++|[A-Z]++")
_RUN = lazy_pattern(rb"[A-Z]?[a-z]++|[A-Z]+(?![a-z])|\d++")
_DIGIT_IN_WORD = lazy_pattern(rb"[A-Za-z]\d++[A-Za-z]")
_OPENING = lazy_pattern(rb"(?<![\w=])(?:_{1,3}|==)\Z")
_DASH_AND_WORD = lazy_pattern(rb"--([a-z]{3,})\Z")

_NARROWEST_WRAP = 60  # columns
_LINE_END = rb"(?:\r?\n|(?:\\++r)?\\++n)"
# The first word of the next line, unless it begins like an id or a setting: `msg_01…`, `NAME=…`.
_ID_OR_SETTING = rb"[a-z]{2,10}[_-][A-Za-z0-9]{16,}+(?![_+/-])|(?:[A-Z_]{3,}+|[a-z_]{3,}+)=[^=\s]"
_NEXT_LINE = lazy_pattern(
    rb" *+%b[ \t>]{0,40}+(?!%b)((?:\.?[\w+/=-]){1,1000}+)(?![:(@])" % (_LINE_END, _ID_OR_SETTING)
)
_FIRST_PART = lazy_pattern(rb"(?:(?<![\w+/-])|(?<=\\n))[\w+/=.$~-]{20,1000}+")
_MOST_LINES = 40


def whole_keys(data: bytes, hits: list[Hit], formats: Iterable[Span] = ()) -> list[Hit]:
    """Widen each of the sorted `hits` to the whole key, but not into its neighbours.

    `formats` holds all that the providers' patterns matched, also where that overlaps. One key may fit
    several of them, as `xoxe.xoxp-…` holds `xoxp-…`.
    """
    waiting = sorted(formats, reverse=True)
    widened: list[Hit] = []
    for index, hit in enumerate(hits):
        overlapping = []
        while waiting and waiting[-1].start < hit.end:
            if (span := waiting.pop()).end > hit.start:
                overlapping.append(span)
        format_end = max([hit.end, *(span.end for span in overlapping)])
        limit = hits[index + 1].start if index + 1 < len(hits) else len(data)
        if hit.kind in _DELIMITED_KINDS:  # a key in a password's place may be longer than a password can be
            hit = hit._replace(end=min(format_end, limit))
        else:
            start = min([hit.start, *(span.start for span in overlapping)])
            end = _end_in_later_lines(data, _end_in_word(data, hit.end, format_end, limit), limit)
            end -= _closing_length(data, start, end)
            hit = hit._replace(start=max(start, widened[-1].end if widened else 0), end=end)
        widened.append(hit)
    return widened


def _closing_length(data: bytes, start: int, end: int) -> int:
    """Return how much of a match's end is text in the key's alphabet: `_` in `_KEY_`, or `--and` after it."""
    opening = _OPENING.search(data, max(0, start - 3), start)
    if opening and data.endswith(opening[0], start, end):
        return len(opening[0])
    if data.startswith(b"-->", end - 2):
        return 2
    dash = _DASH_AND_WORD.search(data, max(start, end - 20), end)
    return len(dash[0]) if dash and is_pronounceable(dash[1]) else 0


def _end_in_later_lines(data: bytes, end: int, limit: int) -> int:
    """Go on over each next line that begins with a generated word. Hex digits continue only hex digits."""
    takes_hex = is_hex(data[end - 12 : end])
    for word in _wrapped_parts(data, end):
        parts = [part["text"] for part in _PART.finditer(word[1])]
        is_generated = _looks_generated(b"".join(parts)) and any(map(_looks_generated, parts))
        if word.end() > limit or not is_generated or (is_hex(b"".join(parts)) and not takes_hex):
            break
        end = word.end()
    return end


def _end_in_word(data: bytes, end: int, format_end: int, limit: int) -> int:
    """Go on over punctuation up to the last part that looks generated, but not past a word.

    So `.01.k3x9qz7w2` is the rest of a key, and `.Then`, `-based` and `/v1/users/k3x9qz7w2` are not. Up to
    `format_end`, where another format of the key ends, a part need not look generated.
    """
    position = matched_end = end
    while part := _PART.match(data, position, limit):
        text, signs, position = part["text"], part["signs"], part.end()
        is_in_format = position <= format_end
        if (
            WORD.fullmatch(text)
            and len(text) > 3
            and is_pronounceable(text)
            and not (is_in_format and signs == b".")
        ):
            break
        follows_padding = data.endswith(b"==", 0, part.start())
        is_joined = (signs in (b"", b"=") and not follows_padding) or (
            end > matched_end and signs in (b"-", b"_")
        )
        if is_in_format or is_joined or _looks_generated(text):
            end = position
    return end


def _looks_generated(text: bytes) -> bool:
    """Return whether letters and digits are neither a word, a name such as `MongoDB`, nor a short number."""
    runs = _RUN.findall(text)
    if len(runs) <= 3 and len(text) < 12 and not _DIGIT_IN_WORD.search(text):
        return False
    in_words = sum(
        len(run) for run in runs if run.isalpha() and len(run) > 2 and 2 * rare_pairs(run) < len(run) - 1
    )
    return len(text) > 4 and in_words < 0.6 * len(text)


def wrapped_keys(data: bytes, offsets: Iterable[int], shape: Shape) -> Iterator[tuple[int, int, bytes]]:
    """Yield the start, the end and the joined text of each key at `offsets` that goes on in the next line."""
    end = 0
    for offset in offsets:
        if offset >= end and (first := _FIRST_PART.match(data, offset)):
            text, end = first[0], first.end()
            for word in _wrapped_parts(data, end):
                if word[1].startswith(text[:3]):  # the next item of a list
                    break
                text += word[1]
                if text in map(value_of, shape.matches(text)):
                    yield offset, word.end(), text
                    break


def _wrapped_parts(data: bytes, end: int) -> Iterator[re.Match[bytes]]:
    """Yield the first word of each next line as group 1, while the word before it ends a full line."""
    for _ in range(_MOST_LINES):
        line = data[max(0, end - _NARROWEST_WRAP) : end]
        is_full = len(line) == _NARROWEST_WRAP and b"\n" not in line and b"\\n" not in line
        if not (is_full and (word := _NEXT_LINE.match(data, end))):
            return
        yield word
        end = word.end()
