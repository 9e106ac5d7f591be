"""Labels that stand alone, as in a table's heading, and the values that count under each."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from threadbook.scan.lazy import lazy_pattern
from threadbook.scan.passwords import KEY_WORDS, PASSWORD_WORDS, is_passphrase, is_value_of_key
from threadbook.scan.values import could_be_password, is_hex, looks_random

LONGEST_LABEL = 80
# For RE2: every label has one of these words.
LABEL_WORDS = (
    rf"(?i:{PASSWORD_WORDS}|passw..rter|[^a-z](?:pass|pw|pin|psk)|^(?:pass|pw|pin|psk)|senha|credential"
    rf"|{KEY_WORDS}|(?:wi-?fi|wlan|wpa2?|shared)[ _-]key)"
)

_DECORATION = lazy_pattern(rb"""</?[a-z]{1,6}>|\([^()]*\)|\[[^\[\]]*\]$|[*`"]|\\(?=_)|\xef\xbc\x9a""")
_QUALIFIERS = r"(?P<before>(?:[^\s,;|=:]++ ){0,3}?[^\s,;|=:]*?)"
_PURPOSE = (
    r"(?: ?\d|[ _]value| (?:for|of(?! the)|to|on|f\xc3\xbcr|pour|du|de|para|voor)(?: [^\s,;|=:]++){1,4}"
    r"| ?/ ?[a-z ]++)?"
)
_LABEL = lazy_pattern(
    (
        rf"(?i){_QUALIFIERS}(?:(?P<password>{PASSWORD_WORDS}|(?<![^ _-])(?:pw|senha|psk)|^pass"
        r"|(?:wi-?fi|wlan|wpa2?|pre-?shared)[ _-]key|passw\xc3\xb6rter)|(?P<pin>(?<![^ -])pin(?:[ -]?code)?)"
        rf"|(?P<key>secret|token|key|credential))s?{_PURPOSE}"
    ).encode()
)
# With one of these in front, the label names a topic or a property, and not the credential itself.
_TOPIC = lazy_pattern(
    rb"(?i)(?:\b|_)(?:hashed|encrypted|forgot(?:ten)?|reset(?:ting)?|chang(?:e|ing)|sett?(?:ing)?|us(?:e|ing)|has"
    rb"|requires?d?|needs?|no|without|with|example|sample|weak|common|bad|worst|existing|public|gpio|enter|see)(?:\b|_)"
)
_FILE_NAME = lazy_pattern(rb"^[/~%]|/[\w-]*\.\w+$|(?:etc|bin)/")
_CELL = lazy_pattern(
    rb"""(?P<bold>\*\*|__|[*_](?=\S+[*_]$))?(?:(?P<ticks>`++) ?(?P<code>\S+?) ?(?P=ticks)(?!`)"""
    rb"""|<(?:code|kbd|tt|b|strong)>(?P<tagged>\S+?)</\w+>|"(?P<double>\S+)"|'(?P<single>\S+)'"""
    rb"""|\xe2\x80\x9c(?P<curly>\S+)\xe2\x80\x9d|(?P<bare>\S+?))(?(bold)(?P=bold))(?=[.,;]?(?:\s|$|<br))"""
)
_REMARK = lazy_pattern(rb"[.,;]?\s*(?:$|[(<#%]|-+ |\xe2\x80[\x93\x94])")
_NO_VALUE = lazy_pattern(
    rb"!?\[.*\][(\[]|\[\[|</?[a-zA-Z]+[ >]|<!--|#[a-z][\w/-]*$|:[\w+-]+:|&#?\w+;|\{#|@[\w-]+$"
    rb"|[\w.+-]+@[\w-]+\.[a-z.]+$|(?:[\w-]+\.)+(?:com|org|net|io)\b|\d{4}-\d\d-\d\d|[\d.,]+[eE][+-]?\d+$"
    rb"|[a-z_]{3,}=|[A-Z_]{3,}=|%\w+%|\\\[\w+\]|.*\xc2\xb6|.*@my(?:domain|host)"
    rb"|(?i:(?:var|n|nvar)?(?:char|binary|string|text)(?:2?\(|\d+$)|(?:bit|1?pass|keepass|vault)\w*$)"
)
_JOINED_WORDS = lazy_pattern(rb"(?:[A-Za-z]++\d{0,2}+[._/-])++[A-Za-z]++\d{0,2}(?<!\w{14})|[a-z]+")
_VARIABLE_OR_HASH = lazy_pattern(rb"[$*%<{\[]|\w+[$:(.]|ENC|SCRAM|U2FsdGVkX1|\w*$")
_GENERATED = lazy_pattern(rb"(?=.*[a-z])(?=.*[A-Z])(?=.*[\d!#$%&*@^]).{8}")


class Label(NamedTuple):
    kind: Literal["password", "pin", "api-key"]
    name: bytes


@lru_cache(1024)
def label_of(text: bytes) -> Label | None:
    """What `**Admin password:**` or `API key (staging)` announces, if `text` is a label and no more."""
    if len(text) > LONGEST_LABEL:
        return None
    name = b" ".join(_DECORATION.sub(b"", text).split()).strip(b" :_'")
    match = _LABEL.fullmatch(name)
    if match is None or _TOPIC.search(match["before"]) or _FILE_NAME.search(name):
        return None
    if match["key"]:
        return Label("api-key", name[: match.end("key")])
    return Label("password" if match["password"] else "pin", name)


def value_in(text: bytes, label: Label, *, doubtful: bool = False) -> tuple[int, int] | None:
    """Where the credential lies in a cell or a line, less its markup and any remark after it.

    In a `doubtful` place, and before other words, a value counts only if it looks generated.
    """
    match = _CELL.match(text[:500])
    if match is None:
        return None
    group = match.lastgroup or "bare"
    value = match[group]
    if _NO_VALUE.match(value):
        return None
    if not _REMARK.match(text, match.end()):
        if label.kind == "pin" or not looks_random(value):
            return None
        doubtful = True
    is_hex_key = label.kind == "api-key" and is_hex(value.replace(b"-", b""))
    if doubtful and label.kind != "pin" and not (is_hex_key or _GENERATED.match(value)):
        return None
    return match.span(group) if _is_credential(value, label) else None


def is_stored_value(value: bytes, label: Label) -> bool:
    """Whether a whole cell is a credential, in a list of logins such as a password manager exports."""
    if label.kind != "password":
        return _is_credential(value, label)
    if _NO_VALUE.match(value) and not looks_random(value):
        return False
    if b" " in value:
        words = value.split()
        return (len(words) > 2 and is_passphrase(value)) or any(_is_generated(word) for word in words)
    # A generator's symbols can make a password look like code or a template.
    return could_be_password(value, literal=True) or _has_random_symbols(value)


def _has_random_symbols(value: bytes) -> bool:
    return bool(_GENERATED.match(value)) and not _VARIABLE_OR_HASH.match(value) and looks_random(value)


def _is_generated(value: bytes) -> bool:
    return bool(_GENERATED.match(value)) and looks_random(value) and could_be_password(value, literal=False)


def _is_credential(value: bytes, label: Label) -> bool:
    if label.kind == "pin":
        counts = value in b"0123456789" or value in b"9876543210" or len(set(value)) == 1
        return value.isdigit() and 4 <= len(value) <= 8 and not counts
    if label.kind == "password":
        return could_be_password(value, literal=False)
    if value.startswith(b"0x") and is_hex(value[2:].lower()):  # the address of a blockchain's token
        return False
    if _JOINED_WORDS.fullmatch(value) and not is_hex(value.replace(b"-", b"")):
        return False
    if re.search(rb"(?i)secret$|credential$", label.name) and not is_hex(value) and _is_generated(value):
        return True
    return is_value_of_key(label.name, value)
