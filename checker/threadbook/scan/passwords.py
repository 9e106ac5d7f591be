"""Credentials with no shape of their own, which only the words around them give away."""

import re

from threadbook.scan.prefilter import Shape, value_of
from threadbook.scan.values import UUID, could_be_password, is_hex, is_placeholder, looks_random

_PASSWORD = r"(?:pass(?:word|wd|phrase|wort)|[_.-]pass|[_.-]pw|pwd|contrase(?:n|\xc3\xb1)a|mot de passe)"
_KEY = (
    r"(?:(?:api|access|auth|secret|private|client|account|service|signing|encryption|master|app|subscription)"
    r"[ _.-]?key(?:_base)?|secret|token)"
)
_ASSIGNED = r"""["'`*\]]{0,3}+[ \t]{0,30}+(?:=>|:=|=(?!=)|:(?!:))(?:\*\*(?= ))?[ \t]{0,30}+"""
_ASSIGNED_TRIGGER = r"""["'`*\]\\]*(?:[ \t]|\\+t)*[:=]"""
# "… for the staging database is", "… was changed to"
_TOLD = (
    r"(?: (?:for|of|to|on|at)(?: [\w@./'-]{1,40}){1,5}?)?"
    r"(?: (?:is|was|will be)(?: (?:now|still|just|currently))?(?: (?:set|changed|reset) to)?|'s| to):?\s{1,3}"
)
_LABELLED = r" (?:for|of|to|on)(?: [\w@./'-]{1,40}){1,5}: {1,3}"
# An unquoted value ends at a dash, a curly quote, a closing tag or the next parameter.
_TEXT = (
    r"(?:(?!\xe2\x80[\x93\x94\x98\x99\x9c\x9d]|</[a-z]|&[a-z_]{2,20}=|;[A-Za-z _]{2,20}=)"
    r"[^\x00-\x20\x7f\"'`])"
)
_VALUE = (
    r"""(?:"(?P<double>[^"\x00-\x20]{1,200}+)"|'(?P<single>[^'"\x00-\x20]{1,200}+)'"""
    r"""|`(?P<code>[^`"\x00-\x20]{1,200}+)`"""
    rf"|(?:\xe2\x80[\x98\x9c]|\*\*)?(?P<bare>{_TEXT}{{1,200}}?)"
    # Sentences and brackets close after an unquoted value, and are no part of it.
    rf"(?=(?:[.,;:)\]}}\\]|\*\*){{0,4}}(?!{_TEXT}))"
    # What is too long for a password is passed over in one step, and turned down.
    rf"|{_TEXT}{{200}})"
)
_TOKEN = r"""(?:\*\*)?["'`]?([A-Za-z0-9+/_~-](?:\.?[A-Za-z0-9+/_~-]){15,}+={0,2})"""
_NOT_SECRET = re.compile(
    rb"(?i)(?:hashed|next|page|continuation|pagination|sync|cursor|csrf|xsrf|idempotency|request|client(?=.?token)"
    rb"|public|publishable|encrypted|cancel|resume|change|lock|verification|key(?=token))[\w-]{0,8}$"
)
_NO_REAL_HOST = re.compile(rb"@(?:[\w-]+|127\.0\.0\.1|[\w.-]*(?:example|host|domain|server|proxy)\.\w+|.)$")
# Forms and translations keep their labels and messages under the name "password" too.
_SENTENCE = re.compile(
    rb"(?i)pass|secret|\b(?:the|an?|is|be|to|of|for|in|or|not?|must|your?|this|enter|de|characters)\b|[.:%]"
)
_EXPLICIT = re.compile(rb"(?i)key|(?:api|access|auth|bot|refresh|client|[a-z0-9]_)[ _.-]?(?:token|secret)")


def _before(match: re.Match[bytes], length: int = 24) -> bytes:
    return match.string[max(0, match.start() - length) : match.start()]


def _is_assigned_password(match: re.Match[bytes]) -> bool:
    if _NOT_SECRET.search(_before(match)):
        return False
    shell = re.match(rb"[A-Z_]+=\S", match[0]) and b"_" not in value_of(match)
    return could_be_password(value_of(match), literal=bool(shell) or match.lastgroup in ("double", "single"))


def _is_told_password(match: re.Match[bytes]) -> bool:
    return could_be_password(value_of(match), literal=False)


def _is_random_password(match: re.Match[bytes]) -> bool:
    return _is_told_password(match) and len(value_of(match)) >= 8 and looks_random(value_of(match))


def _is_passphrase(match: re.Match[bytes]) -> bool:
    value = value_of(match)
    return len(value) >= 16 and value.isascii() and not is_placeholder(value) and not _SENTENCE.search(value)


def _is_url_password(match: re.Match[bytes]) -> bool:
    user, password = match.groups()
    if is_placeholder(password) or re.match(rb"\d+[,;]|[$%{<\[]\w+[}>\]]?$(?<!\d)", password):
        return False
    if (
        password in (user, b"x-oauth-basic") or user == b"scott" or len(password) < 4
    ):  # scott is Oracle's demo
        return False
    # A mere word is a password only for a host that exists.
    is_words = re.fullmatch(rb"[a-z]{1,11}(?:(?:[_-]|%[0-9A-F]{2})[a-z]{0,11})*", password)
    return not (is_words and _NO_REAL_HOST.search(match[0]))


def _is_named_key(match: re.Match[bytes]) -> bool:
    value = value_of(match)[:1000]
    if _is_no_whole_token(match):
        return False
    name = _before(match, 10) + match.string[match.start() : match.start(1)]
    if re.match(rb"[A-Za-z]_(?:test|live)_|pk_|\.{0,2}/[a-z]+/", value) or _NOT_SECRET.search(_before(match)):
        return False
    if UUID.fullmatch(value):
        return bool(re.search(rb"(?i)api.?(?:key|token)", name)) and looks_random(value)
    # A bare "token" or "secret" before hexadecimal digits is as often a hash or an id.
    return looks_random(value) and (not is_hex(value) or bool(_EXPLICIT.search(name)))


def _is_bearer_token(match: re.Match[bytes]) -> bool:
    return looks_random(value_of(match)[:1000]) and not _is_no_whole_token(match)


def _is_no_whole_token(match: re.Match[bytes]) -> bool:
    """Whether it is cut short by an ellipsis, or is a JWT, which its own shape has judged."""
    value = value_of(match)
    is_cut = match.string.startswith((b"...", "…".encode(), b"***"), match.end())
    return is_cut or (value.startswith(b"eyJ") and b".eyJ" in value)


def _is_basic_login(match: re.Match[bytes]) -> bool:
    import base64

    value = value_of(match).rstrip(b"=")
    if len(value) % 4 == 1:
        return False
    password = base64.b64decode(value + b"==").partition(b":")[2]
    return password.isascii() and b" " not in password and could_be_password(password, literal=True)


CONTEXTS = (
    Shape(
        "password",
        "a password in a URL",
        r""":\\*/\\*/[^\s/:@"]*:[^\s/@"]+@""",
        r"""://([^\s/:@"'<>]{0,100}+):([^\s/"`]{1,200})@(?:[\w.-]{1,100}|[\[$<{])""",
        _is_url_password,
    ),
    Shape(
        "password",
        "a password",
        f"(?i:{_PASSWORD}){_ASSIGNED_TRIGGER}",
        f"(?i:{_PASSWORD}){_ASSIGNED}{_VALUE}",
        _is_assigned_password,
    ),
    Shape(
        "password",
        "a password",
        r"(?i:pass(?:word|phrase)(?: (?:for|of|to|on|at|is|was|will)[\s:\\]|\\*'s ))",
        f"(?i:pass(?:word|phrase)(?:{_TOLD}|{_LABELLED})){_VALUE}",
        _is_told_password,
    ),
    Shape(
        "password",
        "a password",
        r"(?i:(?:--|with |and |use )password |identified by |sshpass -p)",
        f"(?i:(?:--|with |and |use )password |identified by |sshpass -p ?){_VALUE}",
        _is_told_password,
    ),
    Shape(
        "password",
        "a password",
        r"(?i:<password>)",
        r"(?i:<password>)([^\s<]{1,200}+)</",
        _is_told_password,
    ),
    Shape(
        "password",
        "a password",
        r""" (?:-u|--user) [\\"']*[\w.@-]+:""",
        r""" (?:-u|--user) ["']?[\w.@-]{1,60}+:([^\s"'`]{1,200}+)""",
        _is_told_password,
    ),
    Shape(
        "password",
        "a password",
        r"(?i:password\**[ \t]*\||mysql)",
        r"(?:(?i:password)\*{0,2} {0,30}+\| {1,30}+"
        rf"|mysql\w{{0,5}}(?: [\w.=-]{{1,60}}+){{0,6}}? -p){_VALUE}",
        _is_random_password,
    ),
    Shape(
        "password",
        "a passphrase",
        f"(?i:pass(?:word|phrase)){_ASSIGNED_TRIGGER}",
        r"""(?i:pass(?:word|phrase))(?: ?= ?|": ?)["']((?:[^\s"']{1,30}+ ){2,9}+[^\s"']{1,30}+)["']""",
        _is_passphrase,
    ),
    Shape(
        "api-key",
        "a secret key",
        rf"""(?i:secret(?:.?key)?|api.?key){_ASSIGNED_TRIGGER}[> ]*\\*["']""",
        rf"""(?i:secret(?:.?key)?|api.?key){_ASSIGNED}["']([\w+/=.~-]{{0,99}}+[!#$%&()*@^][^\s"']{{0,99}}+)["']""",
        _is_random_password,
    ),
    Shape(
        "bearer-token",
        "a bearer token",
        r"(?:[Bb]earer|BEARER|: [Tt]oken) [\w+/~.\\-]{16}",
        rf"(?:[Bb]earer|BEARER|(?i:authorization): [Tt]oken) {_TOKEN}",
        _is_bearer_token,
    ),
    Shape(
        "password",
        "a Basic authorization header",
        r"(?i:authorization\W+basic )",
        r"(?i:authorization\W{1,5}basic )([A-Za-z0-9+/]{12,}+={0,2})",
        _is_basic_login,
    ),
    Shape(
        "api-key",
        "an API key or token",
        rf"(?i:(?:key|key_base|secret|token)(?:{_ASSIGNED_TRIGGER}[>=]?| is:?))"
        r"""[ \t"'`*\\]*[\w+/~.\\-]{16}""",
        f"(?i:{_KEY}(?:{_ASSIGNED}| is:? )){_TOKEN}",
        _is_named_key,
    ),
)
