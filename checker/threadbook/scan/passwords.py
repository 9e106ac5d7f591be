"""Credentials with no shape of their own, which are recognised by the words around them."""

import re

from threadbook.base.patterns import lazy_pattern
from threadbook.scan.hits import REDACTION_MARKER
from threadbook.scan.prefilter import Shape, text_before, value_of
from threadbook.scan.triggers import Keywords
from threadbook.scan.values import (
    UUID,
    could_be_password,
    is_hex,
    is_placeholder_password,
    is_sample_login,
    looks_random,
)

# These match the text before the word "password", "token" or "key". They end in \Z, since `$` would
# also match at the end of the line above.
_HASHED_OR_ENCRYPTED = lazy_pattern(rb"(?i)(?:hashed|encrypted)[_.-]?\Z")
_PUBLIC = lazy_pattern(rb"(?i)(?:public|publishable)[\w-]{0,8}\Z")
_NOT_A_CREDENTIAL = lazy_pattern(
    rb"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:next|page|continuation|pagination|sync|cursor|csrf|xsrf"
    rb"|forward|backward|idempotency|request|status|site|cache|gpg|pub|cancel(?:lation)?|resume|change|lock"
    rb"|verification|csrfmiddleware)[_.-]?\Z"
)
_KEY_FILE = lazy_pattern(rb"\.(?:pem|key|crt|der|p12|pfx|jks|json|txt)$")
_DESCRIPTION = lazy_pattern(rb"(?=.*(?:token|secret))[a-z]+(?:[/_.-][a-z]+)+")
_NAMES_A_UUID = lazy_pattern(rb"(?:api|secret).?key|(?:api|access).?token|client.?secret")
# The name of a secret in an ARN, and the key that a site's search box shows to everybody.
_NO_SECRET_FOLLOWS = lazy_pattern(rb"secretsmanager:[\w-]*:\d*:\Z|docsearch\(\{[^}]*\Z")

# Each of PASSWORD_WORDS begins like this, and testing for that first is several times faster.
_PASSWORD_BEGINS = r"(?=[pcmwk_.\\\xc0-\xff-])"
KEY_WORDS = (
    r"(?:(?:api|access|auth|secret|private|client|account|service|signing|encryption|master|app|subscription)"
    r"[ _.-]?key(?:_base)?|(?-i:[A-Z0-9]_KEY)|secret|token)"
)
_SIGN = r"(?:=>|:=|=(?!=)|::(?= )|:(?!:)|\xef\xbc\x9a)"  # the last is a full-width colon
_ASSIGNED = r"""["'`*\]]{0,3}+[ \t]{0,30}+""" + _SIGN + r"(?:\*\*(?= ))?[ \t]{0,30}+"
_ASSIGNED_TRIGGER = r"""["'`*\]\\]*+(?:(?<=\\)t|[ \t\\])*+(?:[:=]|\xef\xbc\x9a|u[fF]{2}1[aA])"""
# "… for the staging database is", "… was changed to"
_IN_SENTENCE = (
    r"(?:\s(?:for|of|to|on|at)(?:\s[\w@./'-]{1,40}+){1,5}?)?"
    r"(?:\s(?:is|was|will be)(?:\s(?:now|still|just|currently))?(?:\s(?:set|changed|reset)\sto)?|'s| to)"
    r":?\s{1,3}"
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
    # A prompt that repeats must not use up the label of the value after it.
    r"|(?!(?i:password):\s)"
    rf"(?:\xe2\x80[\x98\x9c]|\*\*)?(?P<bare>{_TEXT}{{1,200}}?)"
    # Sentences and brackets close after an unquoted value, and are no part of it.
    rf"(?=(?:[.,;:)\]}}\\]|\*\*){{0,4}}(?!{_TEXT}))"
    # What is too long for a password is skipped in one step, and rejected.
    rf"|{_TEXT}{{200}})"
)
_ARGUMENTS = r"(?: [\w.=-]{1,60}+){0,6}?"
_TOKEN = r"""(?:\*\*)?["'`]?([A-Za-z0-9+/_~-](?:\.?[A-Za-z0-9+/_~-]|%2[BF]|%3D){15,}+={0,2})"""
_NO_REAL_HOST = lazy_pattern(
    rb"@(?:[\w-]+|127\.0\.0\.1|[\w.-]*(?:example|ejemplo|exempl[eo]|esempio|beispiel|host|domain|server|proxy)\.\w+|.)$"
)
# Forms and translations keep their labels and messages under the name "password" too.
_SENTENCE = lazy_pattern(
    rb"(?i)pass|secret|\b(?:the|an?|is|be|to|of|for|in|or|not?|must|your?|this|enter|de|characters)\b|[.:%]"
)
_URL_VARIABLE = lazy_pattern(
    rb"(?:[A-Z]+[_:])+(?:ID|KEY|[A-Z]{0,6}(?:PASS|PASSWORD|PWD|SECRET|TOKEN))|\$[a-z_]+\\"
)
_PROGRAM = lazy_pattern(rb"\b(?:s?bin|contrib|src|utils|tools)/[a-z_-]*\Z")
_MORE_WORDS = lazy_pattern(rb"(?: -)?(?: [a-z']{1,20}){3}")
_PORT = lazy_pattern(rb"(?:\d*|[\w-]*(?i:port)\w*|[$%{<\[][^/]*[}>\]%]|\$[A-Z_]+)[/?#]")
_PATH_WORD = lazy_pattern(rb"/[A-Z]?[a-z_.-]{3,}(?:[/?=]|$)|/$")
_QUALIFIER = r"(?:(?:api|access|auth|bot|refresh|client)[ _.-]?|[a-z0-9]_)"


def _is_named_key(match: re.Match[bytes]) -> bool:
    """Return whether the value after a name such as `api_key` is a key, and not an id, path or hash."""
    value = value_of(match)[:1000]
    if not looks_random(value) or _is_partial_or_jwt(match):
        return False
    if re.match(rb"[A-Za-z]_(?:test|live)_|pk_|\.{0,2}/[a-z]+/", value) or _KEY_FILE.search(value):
        return False
    if _DESCRIPTION.fullmatch(value) or _NO_SECRET_FOLLOWS.search(text_before(match, 80)):
        return False
    name, word = match["name"].lower(), match["word"].lower()
    is_any_key = word[1:] == b"_key"
    start = match.start("word") + is_any_key
    before = match.string[max(0, start - 24) : start]
    if _HASHED_OR_ENCRYPTED.search(before) or _PUBLIC.search(before):
        return False
    if (is_any_key or word == b"token") and _NOT_A_CREDENTIAL.search(before):
        return False
    if name in (b"signing key", b"signingkey") and is_hex(value) and len(value) in (16, 40):
        return False  # the id or the fingerprint of a public key
    if UUID.fullmatch(value):
        return bool(_NAMES_A_UUID.search(name))
    # A bare "token" or "secret" before hexadecimal digits is as often a hash or an id.
    return not is_hex(value) or name not in (b"token", b"secret")


def _is_bearer_token(match: re.Match[bytes]) -> bool:
    return looks_random(value_of(match)[:1000]) and not _is_partial_or_jwt(match)


def _is_partial_or_jwt(match: re.Match[bytes]) -> bool:
    """Return whether the value is cut short by an ellipsis, or is a JWT, which has a shape of its own."""
    value = value_of(match)
    is_cut = match.string.startswith((b"...", "…".encode(), b"***"), match.end())
    return is_cut or (value.startswith(b"eyJ") and b".eyJ" in value)


def _spellings(*words: str) -> str:
    """Return a pattern over bytes for `words` in UTF-8, and as JSON escapes them."""
    plain = (word.encode().decode("ascii", "backslashreplace") for word in words)
    escaped = ("".join(c if c.isascii() else rf"\\+u{ord(c):04x}" for c in word) for word in words)
    return "|".join([*plain, *escaped])


_NOT_ASCII = ("contraseña", "пароль", "Пароль", "密码", "密碼", "パスワード", "비밀번호")
PASSWORD_WORDS = (
    r"(?:pass(?:word|wd|phrase|wort|code)|[_.-]pass|[_.-]pw|pwd|contrasena|mot de passe|wachtwoord|kennwort"
    f"|{_spellings(*_NOT_ASCII)})"
)
# Each of PASSWORD_WORDS ends in one of these.
PASSWORD_ENDINGS = (
    *("password", "passwd", "passphrase", "passwort", "passcode", "passe", "pass", "pw", "pwd"),
    *("contrasena", "wachtwoord", "kennwort"),
    *_NOT_ASCII,
    r"\u00f1a",
    *(rf"\u{ord(word[-1]):04x}" for word in _NOT_ASCII[2:]),
)
_SENTENCE_WORDS = ("password", "passphrase", "passcode")
_URL_USER = rf"""(?:{REDACTION_MARKER}|[^\s/:@"'<>]){{0,100}}+"""  # a marker's colon begins no password
_LOGIN_IN_URL = Keywords(("://", ":\\"), r"""[\\/]*+[^\s/:@"]{0,200}+:[^\s@"]{1,600}+@""")


def _is_changelog_line(match: re.Match[bytes]) -> bool:
    """Return whether this is the path of a program, such as `bin/htpasswd: `, and a sentence about it."""
    if not match[0].startswith(b"passwd: ") or not _PROGRAM.search(text_before(match, 24)):
        return False
    return bool(_MORE_WORDS.match(match.string, match.end())) and not looks_random(value_of(match))


def _is_assigned_password(match: re.Match[bytes]) -> bool:
    shell = re.match(rb"[A-Z_]+=\S", match[0]) and b"_" not in value_of(match)
    literal = bool(shell) or match.lastgroup in ("double", "single")
    if not could_be_password(value_of(match), literal) or _is_changelog_line(match):
        return False
    before = text_before(match, 80)
    return not _HASHED_OR_ENCRYPTED.search(before) and not is_sample_login(before, value_of(match))


def _is_plausible_password(match: re.Match[bytes]) -> bool:
    return could_be_password(value_of(match), literal=False)


def _is_real_password(match: re.Match[bytes]) -> bool:
    return _is_plausible_password(match) and not is_sample_login(text_before(match, 80), value_of(match))


def _is_random_password(match: re.Match[bytes]) -> bool:
    return _is_plausible_password(match) and len(value_of(match)) >= 8 and looks_random(value_of(match))


def is_passphrase(value: bytes) -> bool:
    """Return whether several words could be a passphrase, and not a message about passwords."""
    return (
        len(value) >= 16
        and value.isascii()
        and not is_placeholder_password(value)
        and not _SENTENCE.search(value)
    )


def _is_url_password(match: re.Match[bytes]) -> bool:
    user, password = match[1], re.sub(rb"(?i);auth=.*", b"", match[2])  # mail URLs name a mechanism there
    if user.endswith(b"[") or _URL_VARIABLE.fullmatch(password):  # the first is `user[:password]@host`
        return False
    if is_placeholder_password(password) or re.match(rb"\d+[,;]|[$%{<\[]\w+[}>\]]?$(?<!\d)", password):
        return False
    # `scott` is Oracle's demo user.
    if password in (user, b"x-oauth-basic") or user == b"scott" or len(password) < 4:
        return False
    if user.isupper() and password.isupper():  # `KEY:DOMAIN@default`
        password = password.lower()
    # A mere word is a password only for a host that exists.
    is_words = re.fullmatch(rb"[a-z]{1,11}(?:(?:[_-]|%[0-9A-F]{2})[a-z]{0,11})*", password)
    return not (is_words and _NO_REAL_HOST.search(match[0]))


def _is_url_password_with_slash(match: re.Match[bytes]) -> bool:
    """Return whether this is a password, and not a port and a path, as in `http://host:8080/@ann`."""
    user, password = match["user"], value_of(match)
    if not could_be_password(password.lstrip(b"/"), literal=False) or not _is_url_password(match):
        return False
    if _PORT.match(password) or len(user) == 1:  # one letter is a Windows drive
        is_host = b"." in user or user == b"localhost" or user.startswith(b"[")
        return not is_host and not _PATH_WORD.search(password) and looks_random(password)
    return not match.string.startswith((b"sha256:", b"sha512:"), match.end(2) + 1)


def is_value_of_key(name: bytes, value: bytes) -> bool:
    """Return whether `value` would count as a key in `name: value`."""
    line = b"%b: %b" % (name, value)
    return any(value_of(match) == value for match in _NAMED_KEY.matches(line))


def _is_basic_login(match: re.Match[bytes]) -> bool:
    import base64  # slow to import, and few texts have this header

    value = value_of(match).rstrip(b"=")
    if len(value) % 4 == 1:
        return False
    password = base64.b64decode(value + b"==").partition(b":")[2]
    return password.isascii() and b" " not in password and could_be_password(password, literal=True)


_NAMED_KEY = Shape(
    "api-key",
    "an API key or token",
    Keywords(
        ("key", "key_base", "secret", "token"),
        rf"""(?:{_ASSIGNED_TRIGGER}[>=:]?| (?i:is):?)[ \t"'`*\\]*+[\w+/~.%\\-]{{16}}""",
    ),
    f"(?i:(?P<name>{_QUALIFIER}?(?P<word>{KEY_WORDS}))(?:{_ASSIGNED}| is:? )){_TOKEN}",
    _is_named_key,
)
CONTEXTS = (
    Shape(
        "password",
        "a password in a URL",
        _LOGIN_IN_URL,
        rf"""://({_URL_USER}):([^\s/"`]{{1,200}})@(?:[\w.-]{{1,100}}|[\[$<{{])""",
        _is_url_password,
    ),
    Shape(
        "password",
        "a password",
        Keywords(PASSWORD_ENDINGS, _ASSIGNED_TRIGGER),
        f"(?i:{_PASSWORD_BEGINS}{PASSWORD_WORDS}){_ASSIGNED}{_VALUE}",
        _is_assigned_password,
    ),
    Shape(
        "password",
        "a password",
        Keywords(_SENTENCE_WORDS, r"(?i:(?:\s|\\++n)(?:for|of|to|on|at|is|was|will)[\s:\\]|\\*+'s )"),
        f"(?i:pass(?:word|phrase|code)(?:{_IN_SENTENCE}|{_LABELLED})){_VALUE}",
        _is_plausible_password,
    ),
    Shape(
        "password",
        "a password",
        Keywords(
            ("--password", "with password", "and password", "use password", "identified by", "sshpass -"),
            r"(?<!identified by)[ p]|(?<=' identified by) ",
        ),
        # In lower case, "identified by" is prose unless a quoted user comes before it.
        r"(?:(?i:(?:--|with |and |use )password |sshpass -p ?|' identified by )|IDENTIFIED BY )" + _VALUE,
        _is_real_password,
    ),
    Shape(
        "password",
        "a password",
        Keywords(("<password>",)),
        r"(?i:<password>)([^\s<]{1,200}+)</",
        _is_plausible_password,
    ),
    Shape(
        "password",
        "a password",
        Keywords((" -u ", "-user "), r"""[\\"']*+[\w.@\\-]{1,100}+:"""),
        r""" (?:-u|--user) ["']?[\w.@-]{1,60}+:([^\s"'`]{1,200}+)""",
        _is_plausible_password,
    ),
    Shape(
        "password",
        "a password",
        Keywords(
            ("password", "mysql", "mysqladmin", "mysqldump", "docker login"),
            r"(?<=[dD])\**+[ \t]*+\||(?<![dD])[^\n]{0,400}? -p",
        ),
        r"(?:(?i:password)\*{0,2} {0,30}+\| {1,30}+"
        rf"|mysql\w{{0,5}}{_ARGUMENTS} -p|docker login{_ARGUMENTS} -p ){_VALUE}",
        _is_random_password,
    ),
    Shape(
        "password",
        "a password",
        Keywords(
            ("password", "pass", "pw"),
            r"""\**+: |(?<=[dD])(?: - |:?(?:\n|\\++n)|\\*+["'], )|(?<=[dD]) \S{8}""",
        ),
        r"""(?:(?i:\b(?:pass|pw)\*{0,2}:\*{0,2} |login \S{1,60}+ password """
        r"""|password(?: - |:\n {1,20}+|\n {1,20}+value: |: str = ))|_PASSWORD(?: |["'], ))""" + _VALUE,
        _is_random_password,
    ),
    Shape(
        "password",
        "a passphrase",
        Keywords(("password", "passphrase"), rf"""{_ASSIGNED_TRIGGER} ?\\*+["']"""),
        r"""(?i:pass(?:word|phrase))(?: ?= ?|": ?)["']((?:[^\s"']{1,30}+ ){2,9}+[^\s"']{1,30}+)["']""",
        lambda match: is_passphrase(value_of(match)),
    ),
    Shape(
        "api-key",
        "a secret key",
        Keywords(("secret", "key"), rf"""{_ASSIGNED_TRIGGER}[>=: \t]*+\\*+["']"""),
        rf"""(?i:secret(?:.?key)?|api.?key){_ASSIGNED}["']([\w+/=.~-]{{0,99}}+[!#$%&()*@^][^\s"']{{0,99}}+)["']""",
        _is_random_password,
    ),
    Shape(
        "bearer-token",
        "a bearer token",
        Keywords(("bearer ", ": token "), r"""[\w+/~.%*"'`\\-]{16}"""),
        rf"(?:[Bb]earer|BEARER|(?i:authorization): [Tt]oken) {_TOKEN}",
        _is_bearer_token,
    ),
    Shape(
        "password",
        "a Basic authorization header",
        Keywords(("basic ",), r"(?![a-z]{12})[A-Za-z0-9+/\\]{12}"),
        r"(?i:authorization\W{1,5}basic )([A-Za-z0-9+/]{12,}+={0,2})",
        _is_basic_login,
    ),
    _NAMED_KEY,
    Shape(
        "api-key",
        "an API key or token",
        Keywords(("token ", "secret ", "key "), r"""(?i:for )|[\w+/~.%*"'`\\-]{16}"""),
        r"(?i:(?:--|(?=(?:api.key|(?:api|access).token) for ))"
        rf"(?P<name>{_QUALIFIER}?(?P<word>{KEY_WORDS}))(?: for(?: [\w./'-]{{1,40}}+){{1,5}}? is)? ){_TOKEN}",
        _is_named_key,
    ),
)

URL_WITH_SLASH = Shape(
    "password",
    "a password in a URL",
    _LOGIN_IN_URL,
    f"://(?P<user>{_URL_USER}):"
    r"""([^\s/@"`]{0,200}+/[^\s"`]{0,200}?)@(?![\w.-]{0,100}+@)[\w.-]{1,100}""",
    _is_url_password_with_slash,
)
