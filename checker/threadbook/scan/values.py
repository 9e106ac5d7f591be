"""Tells a value that could be a credential from a placeholder, a word or a piece of code."""

import re

from threadbook.scan.expressions import is_code, without_markup
from threadbook.scan.lazy import lazy_pattern
from threadbook.scan.letter_pairs import rare_pairs

_STAND_IN = lazy_pattern(
    rb"(?i:example|placeholder|redacted|change[_-]?(?:me|this|it)|replace[_-]?(?:me(?!nt)|this|with)|x{5})"
    rb"|(?<![A-Za-z])(?:your|Your|YOUR|dummy|DUMMY|fake|FAKE|sample|SAMPLE)(?:[_-]|[A-Z][a-z]{2})"
    rb"|[_-](?:here|HERE)$|\.\.\.|\xe2\x80[\xa6\xa2]|\*\*\*"
)
_TEMPLATE = lazy_pattern(
    rb"\$[{(]|\{[{%]|#\{|%[({]|<[^<>]*>|^[<\[{(].*[>\]})]$|^\$+[A-Za-z_][a-z_0-9]*$|^'?\$+[A-Z_0-9]+'?$"
    rb"|^\$env:|^%\w+%$|^%env\(|^@@[A-Za-z_]+@@|^\{#[a-z-]+\}?$|(?:^|=)\{\w*\}|^<[\w-]+$|(?i:xxx)"
)
_HASHED = lazy_pattern(
    rb"^\$(?:\d[a-z]?|y|apr1|argon2\w*|pbkdf2[\w-]*|scrypt)\$|^(?:pbkdf2|bcrypt|argon2|scrypt|sha\d+|md5)\w*[$:]"
    rb"|^\{[A-Z0-9-]+\}|^ENC[\[(]|^SCRAM-|^md5[0-9a-f]{32}$|^\*[0-9A-F]{40}$|^encrypted:|^U2FsdGVkX1"
)
_WORD = lazy_pattern(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NUMBER = lazy_pattern(rb"\d+")
_COUNTING = lazy_pattern(rb"(?i)abcdef|123456|a1b2c3|abc123|deadbeef|(.)\1{7}")
# A value made of these words alone describes a password instead of being one.
_DESCRIBING = lazy_pattern(
    rb"(?:a|abc|access|admin|an|and|another|api|app|auth|bad|bar|baz|client|correct|current|database|db"
    rb"|(?:auto)?generated?"
    rb"|default|demo|dev|dummy|empty|encrypted|fake|false|foo|for|good|guest|hashed|hidden|incorrect"
    rb"|insecure|invalid|is|key|local|login|long|masked|mock|my|mysql|name|new|nil|no|none|not|null|of"
    rb"|old|optional|or|other|pass|passphrase|passwd|password|plain|postgres|proxy|pw|pwd|random|real"
    rb"|redis|required|root|sample|secret|secure|server|some|string|strong|super|test|testing|text|the"
    rb"|this|token|top|true|undefined|user|valid|value|very|word|wrong|your)+"
)
_NAMES_ITSELF = lazy_pattern(
    rb"(?i)pass(?:w|phrase|$)|secret|credential|token|(?:^|[_-])(?:my|pass|pwd?|key)(?:$|[_-])"
)
# Jokes and films have made some of these the stock examples of a password.
_SAMPLE = lazy_pattern(rb"[a-z]{2,}password\d?|password(?:\\0+)+|hunter2|trustno1|abcd1234|1234abcd|xyz123")
# What manuals put for a password, once its playful spelling is undone: `s3krit`, `myP@ssw0rd`.
_PLAIN_LETTERS = bytes.maketrans(b"4@310$57", b"aaeiosst")
_PLAYFUL = lazy_pattern(
    rb"(?:(?:my|new|old|so|some|strong|super|the|top|very|your)[_-]?){0,3}"
    rb"(?:(?:se{1,2}[ck]r[ei]t|(?:in)?secure|priva+te|pass(?:word)?)[_-]?){1,3}|foobar|test"
)
_TRANSLATIONS = (
    "adgangskode clave contrasena contrasenya contraseña geheim geslo hasło haslo heslo jelszó kennwort "
    "lozinka lösenord motdepasse parola parolă passord passwort salasana senha wachtwoord şifre "
    "κωδικός пароль парола лозинка 密码 密碼 パスワード 비밀번호 암호"
)
_TRANSLATED = frozenset(_TRANSLATIONS.split())
# In `-o password=…,domain=…` the password ends where the next option begins.
_NEXT_OPTION = lazy_pattern(rb"[,;|.&][a-z][a-z_]{2,20}=")
_CAMEL_CASE = lazy_pattern(rb"[a-z]*+(?:[A-Z][a-z]++)++")
_NAMES_CODE = lazy_pattern(rb"(?i)auth|field|input|login|hash|required|error|valid")
_TECHNICAL = lazy_pattern(
    rb"(?i)(?:sha|md|aes|utf|base|rot|argon|pbkdf|pkcs|rsa|u?int|v|oauth|rfc)[_#-]?\d+[a-z-]*"
    rb"|\(?(?:bug|issue|pr|gh|bz|lp)#\d+"
)
_MEASURE = lazy_pattern(
    rb"\d+(?:[+-]\d*-?[a-z]{2,}|[a-z]{2,3}|(?:bit|byte|char|character|digit|day|hour|minute|second)s?)(?:-[a-z]+)*"
)
# These would pass for a variable or an attribute, but code seldom ends a capitalized word with a number.
_HUMAN = lazy_pattern(rb"(?:\$|[A-Z][a-z]+\.)[A-Z][a-z]{3,}(?!(?:16|32|64)$)\d{2,4}")
_IDENTIFIER = lazy_pattern(
    rb"(?:[a-z]{1,12}+\.)*+(?:(?:[a-z]{1,12}+_){2,}+[a-z]+|(?:[A-Z]{1,12}+_){2,}+[A-Z]+)"
)
_HEX = lazy_pattern(rb"[0-9a-f]+|[0-9A-F]+")
UUID = lazy_pattern(rb"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def is_stand_in(value: bytes) -> bool:
    """Whether something in the shape of a provider's key only shows where a key would go."""
    return bool(_STAND_IN.search(value)) or len(set(value[-20:])) < 4


def is_placeholder(value: bytes) -> bool:
    """Whether a password is a template's variable, a hash, or words like `my-secret-password`."""
    if _STAND_IN.search(value) or _HASHED.search(value) or len(set(value)) < 3:
        return True
    if _TEMPLATE.search(value) and not _HUMAN.fullmatch(value):
        return True
    if _SAMPLE.fullmatch(value) or _PLAYFUL.fullmatch(value.translate(_PLAIN_LETTERS).lower()):
        return True
    if re.sub(r"[_-]", "", value.decode(errors="replace")).lower() in _TRANSLATED:
        return True
    letters = re.sub(rb"%[0-9A-F]{2}|[\d_. +/-]", b"", value).lower()
    counts = all(b"1234567890".startswith(number) or len(number) == 1 for number in _NUMBER.findall(value))
    return counts and (not letters or (len(letters) < 40 and bool(_DESCRIBING.fullmatch(letters))))


def looks_random(value: bytes) -> bool:
    """Whether a generator made `value`, and nobody put it together from words."""
    if _COUNTING.search(value) or _IDENTIFIER.fullmatch(value) or is_stand_in(value):
        return False
    if b"1234567" in b"".join(_NUMBER.findall(value)):  # somebody counted, with letters in between
        return False
    if is_hex(value) or UUID.fullmatch(value):
        return not value.isdigit()
    words = _WORD.findall(value)
    in_words = sum(len(word) for word in words if _is_pronounceable(word))
    return len(words) >= 3 and in_words < 0.55 * sum(map(len, words))


def is_hex(value: bytes) -> bool:
    return bool(_HEX.fullmatch(value))


def _is_pronounceable(word: bytes) -> bool:
    return len(word) >= 3 and rare_pairs(word) <= len(word) // 6


def could_be_password(value: bytes, literal: bool) -> bool:
    """Whether `value` could be somebody's password.

    A plain word never is: stories and manuals are full of those. Several words run together count
    only as a `literal`, which is a quoted value in an assignment or the value of a shell variable.
    """
    if not 6 <= len(value) <= 200 or is_placeholder(value):
        return False
    value = without_markup(value)
    if (option := _NEXT_OPTION.search(value)) and value[: option.start()].isalpha():
        value = value[: option.start()]
    if len(value) < 4 or is_placeholder(value) or (is_code(value) and not _HUMAN.fullmatch(value)):
        return False
    if _TECHNICAL.fullmatch(value) or _MEASURE.fullmatch(value) or not re.search(rb"[A-Za-z0-9]{2}", value):
        return False
    has_letter = bool(_WORD.search(value))
    has_symbol = bool(re.search(rb"[!@#$%^&*+=?~]", value.rstrip(b"!?")))
    if has_letter and (has_symbol or _NUMBER.search(value)):
        return not (_NAMES_ITSELF.search(value) and re.fullmatch(rb"[a-z]+\d*(?:[_-][a-z]*\d*)+", value))
    if not value.isascii() or _NAMES_ITSELF.search(value) or _NAMES_CODE.search(value):
        return False
    if not has_letter:
        return literal and value.isdigit()
    is_name = _CAMEL_CASE.fullmatch(value) and rare_pairs(value) <= len(value) // 4
    mixed_case = not value.islower() and not value.isupper() and not is_name
    return (literal and len(value) >= 12) or (mixed_case and len(value) >= 10 and looks_random(value))
