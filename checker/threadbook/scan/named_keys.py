"""Judges a value after a name such as `api_key` or `Bearer`."""

import re

from threadbook.scan.lazy import lazy_pattern
from threadbook.scan.prefilter import text_before, value_of
from threadbook.scan.values import UUID, is_hex, looks_random

# These match the text before the word "password", "token" or "key".
SEALED = lazy_pattern(rb"(?i)(?:hashed|encrypted)[_.-]?$")
_PUBLIC = lazy_pattern(rb"(?i)(?:public|publishable)[\w-]{0,8}$")
_BOOKKEEPING = lazy_pattern(
    rb"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:next|page|continuation|pagination|sync|cursor|csrf|xsrf"
    rb"|forward|backward|idempotency|request|status|site|cache|gpg|pub|cancel(?:lation)?|resume|change|lock"
    rb"|verification|csrfmiddleware)[_.-]?$"
)
_KEY_FILE = lazy_pattern(rb"\.(?:pem|key|crt|der|p12|pfx|jks|json|txt)$")
_DESCRIPTION = lazy_pattern(rb"(?=.*(?:token|secret))[a-z]+(?:[/_.-][a-z]+)+")
_NAMES_A_UUID = lazy_pattern(rb"(?:api|secret).?key|(?:api|access).?token|client.?secret")
# The name of a secret in an ARN, and the key that a site's search box shows to everybody.
_NO_SECRET_FOLLOWS = lazy_pattern(rb"secretsmanager:[\w-]*:\d*:$|docsearch\(\{[^}]*$")


def is_named_key(match: re.Match[bytes]) -> bool:
    value = value_of(match)[:1000]
    if not looks_random(value) or _is_no_whole_token(match):
        return False
    if re.match(rb"[A-Za-z]_(?:test|live)_|pk_|\.{0,2}/[a-z]+/", value) or _KEY_FILE.search(value):
        return False
    if _DESCRIPTION.fullmatch(value) or _NO_SECRET_FOLLOWS.search(text_before(match, 80)):
        return False
    name, word = match["name"].lower(), match["word"].lower()
    is_any_key = word[1:] == b"_key"
    start = match.start("word") + is_any_key
    before = match.string[max(0, start - 24) : start]
    if SEALED.search(before) or _PUBLIC.search(before):
        return False
    if (is_any_key or word == b"token") and _BOOKKEEPING.search(before):
        return False
    if name in (b"signing key", b"signingkey") and is_hex(value) and len(value) in (16, 40):
        return False  # the id or the fingerprint of a public key
    if UUID.fullmatch(value):
        return bool(_NAMES_A_UUID.search(name))
    # A bare "token" or "secret" before hexadecimal digits is as often a hash or an id.
    return not is_hex(value) or name not in (b"token", b"secret")


def is_bearer_token(match: re.Match[bytes]) -> bool:
    return looks_random(value_of(match)[:1000]) and not _is_no_whole_token(match)


def _is_no_whole_token(match: re.Match[bytes]) -> bool:
    """Whether it is cut short by an ellipsis, or is a JWT, which its own shape has judged."""
    value = value_of(match)
    is_cut = match.string.startswith((b"...", "…".encode(), b"***"), match.end())
    return is_cut or (value.startswith(b"eyJ") and b".eyJ" in value)
