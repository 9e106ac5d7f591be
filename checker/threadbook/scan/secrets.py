"""Finding the credentials in a text."""

import hashlib
import re
from collections.abc import Iterator
from functools import cache

from threadbook.scan.hits import Hit, Span, line_numbers, without_overlaps
from threadbook.scan.key_ends import whole_keys, wrapped_keys
from threadbook.scan.labels import AFTER_NAME, LABEL_TRIGGER, possible_labels
from threadbook.scan.passwords import CONTEXTS, URL_WITH_SLASH
from threadbook.scan.prefilter import Shape, matches_near, scan_with_utf16, unescape
from threadbook.scan.terminal_codes import with_terminal_hits
from threadbook.scan.triggers import (
    Keywords,
    KeywordSearch,
    LongWordSearch,
    Places,
    Prefixes,
    compiled,
    find_in_long_words,
)
from threadbook.scan.values import is_dummy, is_published

_NAME = r"(?:[A-Z0-9]{2,10} ){0,2}PRIVATE KEY(?: BLOCK)?"
# What may come between two lines of a block: line ends, quoting, comment and list marks, and the line
# numbers that `grep -n` or an agent's file viewer adds.
_GAP = (
    r"""(?:[\s>#*"',]|\\++[nrt"']|\\++(?=\s)|<br ?/?>|[+] |//? """
    r"|(?:(?<=\n)|(?<=\\n))(?:-(?=[A-Za-z0-9+/=])|[+-](?=-{5}END)|\d{1,6}[:-])"
    r"|(?:(?<=\s)|(?<=\\n))(?:-|\d{1,3}[.)]) "
    r"""|\d{1,6}(?:\t|\\++t|\xe2\x86\x92|\\++u2192)){0,200}+"""
)
_BASE64 = r"(?:[A-Za-z0-9+/=]|\\++/|\\++u00(?:2[bBfF]|3[dD]))"
_FIELD = (
    r"(?:Proc-Type|DEK-Info|Version|Comment|Encryption|Public-Lines|Private-Lines|Key-Derivation|Argon2-\w+)"
)
_NO_JSON_KEY = r'(?!\\*+" ?:)'
_HEADER = rf"(?:-{{4,5}} ?)?BEGIN {_NAME}(?: ?-{{4,5}})?|PuTTY-User-Key-File-\d: [\w-]{{1,40}}"
_SHORTEST_BODY = 40

# Where two matches overlap, the lower rank wins. These are the first ranks of each group of shapes.
# A finding's id comes from its value, so a new shape goes last, where it changes no value that was found.
_KEY_BLOCK = -1  # outranks every shape, since its base64 may hold anything
_PROVIDERS, _CONTEXTS, _SERVICES, _URL_WITH_SLASH, _LAYOUT, _LAST_PROVIDERS = range(0, 6000, 1000)
_LAYOUT_LABELS = {"password": "a password", "api-key": "an API key or token", "pin": "a PIN"}
_CONTEXT_SHAPES = dict(enumerate(CONTEXTS, _CONTEXTS)) | {_URL_WITH_SLASH: URL_WITH_SLASH}
_WRAPPED = 10_000  # is added to the rank of a key that is broken over lines
_AFTER_NAME = -2  # stands for all the providers' shapes that have this trigger
_CONTEXT = 120


@cache
def _shape_by_rank() -> dict[int, Shape]:
    from threadbook.scan.providers import LAST_PROVIDERS, PROVIDERS, SERVICES  # most texts need none

    groups = {_PROVIDERS: PROVIDERS, _SERVICES: SERVICES, _LAST_PROVIDERS: LAST_PROVIDERS}
    return _CONTEXT_SHAPES | {
        rank: shape for first, shapes in groups.items() for rank, shape in enumerate(shapes, first)
    }


def _shape(rank: int) -> Shape:
    return _CONTEXT_SHAPES.get(rank) or _shape_by_rank()[rank % _WRAPPED]


@cache
def _keyword_search() -> KeywordSearch:
    return KeywordSearch(
        [
            (_KEY_BLOCK, Keywords(("private key", "putty-user-key"))),
            (_LAYOUT, LABEL_TRIGGER),
            (_AFTER_NAME, AFTER_NAME),
            *((rank, shape.trigger) for rank, shape in _CONTEXT_SHAPES.items()),
        ]
    )


@cache
def _long_word_search() -> LongWordSearch:
    return LongWordSearch((rank, shape.trigger) for rank, shape in _shape_by_rank().items())


def _fired_triggers(data: bytes) -> Places:
    """Return the ascending offsets at which the trigger of each rank fires."""
    fired = _keyword_search().find(data) | find_in_long_words(data, _long_word_search)
    if offsets := fired.pop(_AFTER_NAME, None):
        fired |= {rank: offsets for rank, shape in _shape_by_rank().items() if shape.trigger is AFTER_NAME}
    return fired


@cache
def _key_block_patterns() -> tuple[re.Pattern[bytes], ...]:
    """Return the patterns for a header field, a line of base64 and the footer of a key block."""
    patterns = (
        rf"{_GAP}(?:{_FIELD}:|(?:<!-- ?)?pragma: )[^\n\\]{{0,200}}+",
        rf"{_GAP}({_BASE64}++){_NO_JSON_KEY}",
        rf"{_GAP}(?>(?:-{{4,5}} ?)?END {_NAME}(?: ?-{{4,5}})?|Private-MAC: [0-9a-f]{{1,64}}){_NO_JSON_KEY}",
    )
    return tuple(re.compile(pattern.encode()) for pattern in patterns)


def _private_keys(data: bytes, offsets: list[int]) -> Iterator[Span]:
    """Yield each key block that has a body. Its value is the base64 alone, however the block is laid out."""
    position = 0
    for offset in offsets:
        header = compiled(_HEADER).search(data, max(position, offset - 40), offset + 70)
        if header is None or header.start() > offset:
            continue
        position, lines = _read_block(data, header.end())
        in_diff = data.endswith(b"+", 0, header.start())
        body = b"".join(line.removeprefix(b"+") if in_diff else line for line in lines)
        if _is_key(body):
            yield Span(header.start(), position, _KEY_BLOCK, body)


def _is_key(body: bytes) -> bool:
    # Any long base64 spells some word by chance, so only a short one is taken for a placeholder.
    return len(body) >= _SHORTEST_BODY and len(set(body)) >= 16 and (len(body) > 100 or not is_dummy(body))


def _read_block(data: bytes, position: int) -> tuple[int, list[bytes]]:
    """Return the end of the block whose header ends at `position`, and its lines of base64."""
    field, line, footer = _key_block_patterns()
    end = position
    body: list[bytes] = []
    short: list[re.Match[bytes]] = []  # the last line and a checksum are short, but so are words
    while len(short) <= 2:
        if closing := footer.match(data, position):
            return closing.end(), body + [unescape(piece[1]) for piece in short]
        if skipped := field.match(data, position):
            position = skipped.end()
        elif piece := line.match(data, position):
            position = piece.end()
            short.append(piece)
            if len(piece[1]) >= 24:
                body += [unescape(piece[1]) for piece in short]
                end, short = position, []
        else:
            break
    if body and short and _is_last_line(short[0]):
        return short[0].end(), [*body, unescape(short[0][1])]
    return end, body


def _is_last_line(piece: re.Match[bytes]) -> bool:
    """Return whether a short `piece` ends a block that has no footer, or is just the next word."""
    text, following = piece[1], piece.string[piece.end() : piece.end() + 1]
    if text.endswith(b"="):
        return True
    is_alone = following in (b"", b"\n", b"\\", b'"') and b'"' not in piece[0]
    return is_alone and len(text) % 4 == 0 and not text[1:].islower()


def find_secrets(data: bytes) -> list[Hit]:
    """Return every credential in `data`, which may be any bytes, in order and with no overlaps."""
    return with_terminal_hits(_scan, data, scan_with_utf16(_scan, data))


def _scan(data: bytes) -> list[Hit]:
    fired = _fired_triggers(data)
    if not fired:
        return []
    blocks = list(_private_keys(data, fired.pop(_KEY_BLOCK, [])))
    from_layout = [span for span in _layout_spans(data, fired.pop(_LAYOUT, [])) if _may_be_secret(data, span)]
    candidates = {
        span: text
        for rank, offsets in fired.items()
        for span, text in _matches(data, offsets, rank)
        if _may_be_secret(data, span)
    }
    if not (candidates or blocks or from_layout):
        return []
    # These are slow to import, and most files have no candidate.
    from threadbook.scan.allowlist import allowed_spans
    from threadbook.scan.plugins import confirms

    confirmed = [span for span, matched in candidates.items() if confirms(_shape(span.rank), matched)]
    spans = without_overlaps(blocks + confirmed + from_layout)
    allowed = allowed_spans(data, spans)
    lines = line_numbers(data, (span.start for span in spans))
    hits = [_hit(data, span, line, span in allowed) for span, line in zip(spans, lines, strict=True)]
    return whole_keys(data, hits, (span for span in confirmed if span.rank not in _CONTEXT_SHAPES))


def _matches(data: bytes, offsets: list[int], rank: int) -> Iterator[tuple[Span, bytes]]:
    """Yield each value of one shape near the `offsets` of its trigger, with all that the pattern matched."""
    shape = _shape(rank)
    yield from matches_near(data, offsets, shape.pattern, shape.accept, rank)
    if isinstance(shape.trigger, Prefixes):
        for start, end, key in wrapped_keys(data, offsets, shape):
            yield Span(start, end, _WRAPPED + rank, key), key


def _layout_spans(data: bytes, offsets: list[int]) -> Iterator[Span]:
    if not (labels := possible_labels(data, offsets)):
        return
    from threadbook.scan.tables import find_in_layout  # slow to import, and most files have no label

    for found in find_in_layout(data, labels):
        yield Span(found.start, found.end, _LAYOUT + list(_LAYOUT_LABELS).index(found.kind), found.value)


def _may_be_secret(data: bytes, span: Span) -> bool:
    return not _is_noise(data, span) and not is_published(span.value)


def _is_noise(data: bytes, span: Span) -> bool:
    """Return whether the match is in binary data. A large video spells `pwd:` by chance."""
    if span.value.isascii() or "\ufffd" not in span.value.decode(errors="replace"):
        return False
    around = data[max(0, span.start - _CONTEXT) : span.end + _CONTEXT]
    return sum(byte < 9 or 13 < byte < 27 for byte in around) > 3  # no text in any code page has these


def _hit(data: bytes, span: Span, line: int, allowed: bool) -> Hit:
    from threadbook.scan.plugins import recorded_texts  # slow to import

    if span.rank == _KEY_BLOCK:
        kind, label, plugin = "private-key", "a private key", ""
    elif shape := _shape_by_rank().get(span.rank % _WRAPPED):
        kind, label, plugin = shape.kind, shape.label, shape.plugin
    else:
        (kind, label), plugin = list(_LAYOUT_LABELS.items())[span.rank - _LAYOUT], ""
    before = data[max(0, span.start - _CONTEXT) : span.start].rpartition(b"\n")[2]
    after = data[span.end : span.end + _CONTEXT].partition(b"\n")[0]
    recorded = sorted(recorded_texts(kind, plugin, before, data[span.start : span.end], after))
    texts = dict.fromkeys([span.value, *(text.encode() for text in recorded)])
    hashes = tuple(hashlib.sha1(text, usedforsecurity=False).hexdigest() for text in texts)
    digest = hashlib.sha256(span.value).hexdigest()
    return Hit(kind, label, line, span.start, span.end, digest, allowed, hashes, value=span.value)
