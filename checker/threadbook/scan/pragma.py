"""The allowlist pragma of detect-secrets, held to the one credential that its author could see."""

from collections.abc import Sequence

from threadbook.scan.hits import Span, line_numbers
from threadbook.scan.lazy import lazy_pattern

_COMMENT = rb"(?:#|//|/\*|'|--|<!--[# \t]*+) *pragma: ?"
_SAME_LINE = lazy_pattern(_COMMENT + rb"(?:allow|white)list[ -]secret(?![`\"'\w])")
_NEXT_LINE = lazy_pattern(rb"[ \t]*+" + _COMMENT + rb"allowlist[ -]nextline[ -]secret")
# After the pragma a line may give a reason. One that goes on like this has it inside a string.
_STRING_GOES_ON = lazy_pattern(rb"""\\[nr"]|^[^"]*"(?:[^"]*"[^"]*")*[^"]*$|"\s*[,:}\]]""")
_LONGEST_CONTEXT = 500


def allowed_spans(data: bytes, spans: Sequence[Span]) -> set[Span]:
    """Those of the sorted `spans` that a pragma covers."""
    if b"pragma:" not in data:
        return set()
    lines: dict[int, list[Span]] = {}
    for line, span in zip(line_numbers(data, (span.start for span in spans)), spans, strict=True):
        lines.setdefault(line, []).append(span)
    return {span for on_line in lines.values() if _is_covered(data, on_line) for span in on_line}


def _is_covered(data: bytes, spans: list[Span]) -> bool:
    if len({span.value for span in spans}) > 1:
        return False
    start = data.rfind(b"\n", 0, spans[0].start) + 1
    end = _line_end(data, spans[-1].end)
    if (spans[0].start - start) + (end - spans[0].end) > _LONGEST_CONTEXT:
        return False
    if start and _NEXT_LINE.match(data, data.rfind(b"\n", 0, start - 1) + 1, start):
        return True
    # A key block may have the pragma on its first line or on its last.
    first_end = _line_end(data, spans[-1].start)
    return _ends_in_pragma(data[spans[-1].end : end]) or (
        first_end < end and _ends_in_pragma(data[spans[-1].start : first_end][:_LONGEST_CONTEXT])
    )


def _ends_in_pragma(text: bytes) -> bool:
    pragma = _SAME_LINE.search(text)
    return pragma is not None and not _STRING_GOES_ON.search(text[pragma.end() :])


def _line_end(data: bytes, offset: int) -> int:
    end = data.find(b"\n", offset)
    return len(data) if end < 0 else end
