"""Finds credentials: a prefilter picks candidates, and the plugins of detect-secrets confirm them."""

import hashlib

from threadbook.scan.hits import Hit, Span, line_numbers, without_overlaps
from threadbook.scan.layout import in_layout
from threadbook.scan.passwords import CONTEXTS, URL_WITH_SLASH
from threadbook.scan.pragma import allowed_spans
from threadbook.scan.prefilter import Prefilter
from threadbook.scan.private_keys import private_keys
from threadbook.scan.providers import PROVIDERS
from threadbook.scan.samples import is_published
from threadbook.scan.services import SERVICES
from threadbook.scan.utf16 import with_wide_text

# A finding's id comes from its value, so a new shape goes last, where it changes no value that was found.
_SHAPES = (*PROVIDERS, *CONTEXTS, *SERVICES, URL_WITH_SLASH)
_PREFILTER = Prefilter(_SHAPES)
_KEY_BLOCK = -1  # outranks every shape, since its base64 may hold anything
# What only its place gives away ranks after every shape, in this order.
_PLACED = {"password": "a password", "api-key": "an API key or token", "pin": "a PIN"}
_CONTEXT = 120


def find_secrets(data: bytes) -> list[Hit]:
    """Every credential in `data`, in order and with no overlaps. Any bytes will do."""
    return with_wide_text(_scan, data)


def _scan(data: bytes) -> list[Hit]:
    candidates = {
        span: text
        for span, text in _PREFILTER.candidates(data)
        if not _is_noise(data, span) and not is_published(span.value)
    }
    blocks = list(private_keys(data, _KEY_BLOCK))
    placed = [span for span in _placed(data) if not _is_noise(data, span) and not is_published(span.value)]
    if not (candidates or blocks or placed):
        return []
    from threadbook.scan.plugins import confirms

    confirmed = [span for span, matched in candidates.items() if confirms(_SHAPES[span.rank], matched)]
    spans = without_overlaps(blocks + confirmed + placed)
    allowed = allowed_spans(data, spans)
    lines = line_numbers(data, (span.start for span in spans))
    return [_hit(data, span, line, span in allowed) for span, line in zip(spans, lines, strict=True)]


def _placed(data: bytes) -> list[Span]:
    ranks = {kind: rank for rank, kind in enumerate(_PLACED, len(_SHAPES))}
    return [Span(found.start, found.end, ranks[found.kind], found.value) for found in in_layout(data)]


def _is_noise(data: bytes, span: Span) -> bool:
    """A film or an archive spells `pwd:` by chance every few hundred megabytes."""
    if span.value.isascii() or "\ufffd" not in span.value.decode(errors="replace"):
        return False
    around = data[max(0, span.start - _CONTEXT) : span.end + _CONTEXT]
    return sum(byte < 9 or 13 < byte < 27 for byte in around) > 3  # no text in any code page has these


def _hit(data: bytes, span: Span, line: int, allowed: bool) -> Hit:
    from threadbook.scan.plugins import recorded_texts

    if span.rank == _KEY_BLOCK:
        kind, label, plugin = "private-key", "a private key", ""
    elif span.rank >= len(_SHAPES):
        (kind, label), plugin = list(_PLACED.items())[span.rank - len(_SHAPES)], ""
    else:
        shape = _SHAPES[span.rank]
        kind, label, plugin = shape.kind, shape.label, shape.plugin
    before = data[max(0, span.start - _CONTEXT) : span.start].rpartition(b"\n")[2]
    after = data[span.end : span.end + _CONTEXT].partition(b"\n")[0]
    recorded = sorted(recorded_texts(kind, plugin, before, data[span.start : span.end], after))
    texts = dict.fromkeys([span.value, *(text.encode() for text in recorded)])
    hashes = tuple(hashlib.sha1(text, usedforsecurity=False).hexdigest() for text in texts)
    digest = hashlib.sha256(span.value).hexdigest()
    return Hit(kind, label, line, span.start, span.end, digest, allowed, hashes, value=span.value)
