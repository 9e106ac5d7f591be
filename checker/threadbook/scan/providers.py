"""Credentials that are recognised by their own shape, or by the provider's name before them."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from threadbook.base.patterns import lazy_pattern
from threadbook.scan.labels import AFTER_NAME
from threadbook.scan.prefilter import Shape, text_before, value_of
from threadbook.scan.triggers import SMALL_LETTERS, InLongWord, Prefixes
from threadbook.scan.values import has_sample_claims, is_dummy, looks_random

# A key begins a word, or follows an escape, a percent code, a terminal's code or an option such as `-k`.
_START = (
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-Fa-f]{2})|(?<=\\x[0-9a-f]{2})|(?<= -[A-Za-z])"
    r"|(?<=\[[Km])|(?<=[\[;]\d[Km])|(?<=[\[;]\d\dm)|(?<=;\d{3}m))"
)
# It ends the word too, unless a shell's prompt follows it, as after `cat` of a file with no line end.
_END = r"(?=(?![A-Za-z0-9])|[a-z][\w-]{0,31}+@[\w.-]{1,64}+[: ][~/])"
_ALNUM = "[A-Za-z0-9]"
_URL_SAFE = "[A-Za-z0-9_-]"
_HEX = "[0-9a-f]"
_BASE64 = "[A-Za-z0-9+/]"
_ALPHABETS = {
    "<alnum>": _ALNUM,
    "<url>": _URL_SAFE,
    "<base64>": _BASE64,
    "<lower>": "[a-z0-9]",
    "<upper>": "[A-Z0-9]",
    "<hex>": _HEX,
    "<anyhex>": "[0-9A-Fa-f]",
    "<uuid>": f"{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}",
}
_ASSIGNED = r"""["'`*\]]{0,3} {0,20}(?:=>|:=|[=:]| is |\| )?[ *]{0,20}["'`]?"""
_WORDS = lazy_pattern(rb"(?:(?:[A-Z]?[a-z]{1,15}+|[A-Z]{2,15}+)\d{0,4}+(?:[_-]++|$))++")

_SECRET = "(?:api)?[_-]?(?:key|pwd|password|pass|token)"

_URL_SAFE_BYTES = SMALL_LETTERS + SMALL_LETTERS.upper() + b"0123456789_-"
_BASE64_BYTES = _URL_SAFE_BYTES + b"+/"
_ORDINARY_PREFIXES = (b"key-", b"key_", b"db-", b"API-")  # ids have these too: `cache-key-HASH`
_ENDS_IN_BASE64 = lazy_pattern(rb"(?<![\w+/-])(?!EAAA)[\w+/-]{64}[\s\"',>#*]+$")
_SEQUENCE = lazy_pattern(rb"[A-Z-]++|[ACGTUNacgtun-]++")  # of a protein or of DNA
_JOINED_BEFORE = lazy_pattern(rb"(?:[A-Za-z0-9][_+/-]|[\w+/-]{4})\Z")
_JOINED_AFTER = lazy_pattern(rb"[_+/-]++[A-Za-z0-9]|=")
# A word and a dash, or a part of a URL's path, may stand beside a key.
_WORD_BEFORE = lazy_pattern(rb"(?:(?<![\w+/-])[A-Za-z][a-z]{0,15}---?|[./](?:[a-z]{2,15}|v\d)/)\Z")
_WORD_AFTER = lazy_pattern(rb"-{1,3}[A-Za-z][a-z]{0,15}(?![\w+/-])|/(?:[a-z]{2,15}|v\d)(?![\w+-])")
_BEGINS_WITH_BASE64 = lazy_pattern(rb"[\s\"',>#*]{1,40}(?!EAAA)[\w+/=-]{64}(?![\w+/-])")


def _is_key(match: re.Match[bytes]) -> bool:
    """Return whether the value is neither a dummy nor a run of plain words."""
    value = value_of(match)[:1000]
    return not is_dummy(value) and not _WORDS.fullmatch(value)


def _is_random_key(match: re.Match[bytes]) -> bool:
    return _is_key(match) and looks_random(value_of(match)[:1000])


def _is_signed_token(match: re.Match[bytes]) -> bool:
    import base64  # slow to import, and few texts have such a token

    parts = value_of(match).split(b".")
    if len(parts) < 3 or len(parts[-1]) < 16 or is_dummy(parts[-1]):
        return False
    claims = parts[1][:400].rstrip(b"=")
    claims = base64.urlsafe_b64decode(claims[: len(claims) // 4 * 4].replace(b"=", b"A"))
    return not has_sample_claims(claims)


def _is_square_token(match: re.Match[bytes]) -> bool:
    """Return whether this is a token, and not a line of a certificate or of other base64."""
    before = text_before(match, 120)
    if _ENDS_IN_BASE64.search(before) or _BEGINS_WITH_BASE64.match(match.string, match.end()):
        return False
    if before.endswith((b"_", b"+", b"/", b"-")) or _JOINED_AFTER.match(match.string, match.end()):
        return False
    return b"AAA" not in value_of(match)[4:] and _is_random_key(match)


def _is_joined(match: re.Match[bytes]) -> bool:
    """Return whether punctuation joins the match to more of an id.

    A prefix with punctuation of its own is rarer by chance, so it may be joined to a word: `prod_vcp_…`.
    """
    if not (match["prefix"].isalnum() or match["prefix"] in _ORDINARY_PREFIXES):
        return any(len(run) >= 12 and looks_random(run) for run in _runs_around(match))
    before, after = text_before(match, 20), match.string[match.end() : match.end() + 20]
    if _JOINED_BEFORE.search(before) and not _WORD_BEFORE.search(before):
        return True
    is_highlighted = before.endswith(b"==") and after.startswith(b"==")  # as Obsidian writes it
    return bool(_JOINED_AFTER.match(after)) and not (_WORD_AFTER.match(after) or is_highlighted)


def _is_generated_key(match: re.Match[bytes]) -> bool:
    """Return whether what follows the prefix looks random, and the key is no part of an id or of base64.

    `BSA` begins a key, but in `chatcmpl-BSA…` it is there by chance. Only a prefix such as `nvapi-`, which is
    long and ends in punctuation, is trusted wherever it stands.
    """
    prefix, body = match["prefix"], match["body"][:1000]
    is_distinct = len(prefix) > 4 and not prefix.isalnum()
    if (not is_distinct and _is_joined(match)) or _WORDS.fullmatch(body) or _SEQUENCE.fullmatch(body):
        return False
    return looks_random(body)


# The names in the column `check` of key_formats.txt.
_CHECKS: dict[str, Callable[[re.Match[bytes]], bool]] = {
    "": _is_generated_key,
    "plain": _is_key,
    "random": _is_random_key,
    "jwt": _is_signed_token,
    "square": _is_square_token,
}


def _accepts(check: str, match: re.Match[bytes]) -> bool:
    return _CHECKS[check](match) and not _is_in_base64(match)


def _is_in_base64(match: re.Match[bytes]) -> bool:
    """Return whether a short prefix is there by chance, in base64 such as a transcript's encrypted parts."""
    before, after = _runs_around(match)
    if len(match["prefix"]) > 5 or len(before) < 4 or len(before + after) < 100:
        return False
    return looks_random(before + after) and len(set(before + after)) > 36  # more than a path of hashes has


def _runs_around(match: re.Match[bytes]) -> tuple[bytes, bytes]:
    """Return up to 100 characters of base64 on each side. No base64 has both a slash and `_`, `-` or `.`."""
    alphabet = _BASE64_BYTES if match["prefix"].isalnum() else _URL_SAFE_BYTES
    before, after = text_before(match, 100), match.string[match.end() : match.end() + 100]
    return before[len(before.rstrip(alphabet)) :], after[: len(after) - len(after.lstrip(alphabet))]


def _prefixed(kind: str, label: str, prefixes: str, body: str, check: str = "", plugin: str = "") -> Shape:
    """Return the shape for the columns of one line of key_formats.txt."""
    texts = tuple(prefixes.split(","))
    prefix = re.escape(prefixes).replace(",", "|")
    # The prefix rules out most places at less cost than the look behind.
    pattern = f"(?={prefix}){_START}((?P<prefix>{prefix})(?P<body>{body})){_END}"
    return Shape(kind.rstrip(), label.rstrip(), Prefixes(texts), pattern, partial(_accepts, check), plugin)


def _read_key_formats() -> list[list[Shape]]:
    """Return the shapes in each section of key_formats.txt."""
    table = Path(__file__).with_name("key_formats.txt").read_text(encoding="utf-8")
    for name, alphabet in _ALPHABETS.items():
        table = table.replace(name, alphabet)
    sections: list[list[Shape]] = []
    for line in table.splitlines():
        if line.startswith("["):
            sections.append([])
        elif line and not line.startswith("#"):
            sections[-1].append(_prefixed(*line.split(" | ")))
    return sections


def _named(kind: str, label: str, name: str, value: str, plugin: str = "") -> Shape:
    """Return the shape of a key that only the name before it identifies."""
    pattern = f"(?i:{name}){_ASSIGNED}({value})(?![\\w+/=-])"
    return Shape(kind, label, AFTER_NAME, pattern, _is_random_key, plugin)


def _is_cloudant_key(match: re.Match[bytes]) -> bool:
    return not is_dummy(value_of(match))


_BEFORE_LABELS, _AFTER_LABELS, _LAST = _read_key_formats()

# The first shape that matches a stretch of text names it.
PROVIDERS = (
    *_BEFORE_LABELS,
    _named(
        "aws-secret",
        "an AWS secret access key",
        "(?:aws[ _.-]?secret(?:[ _.-]?key)?|secret[ _.-]?access[ _.-]?key)",
        f"{_BASE64}{{40}}",
    ),
    Shape(
        "aws-secret",
        "an AWS secret access key",
        Prefixes(("AKIA", "ASIA")),
        rf"A[KS]IA[A-Z0-9]{{16}}[\s\S]{{0,60}}?(?<![\w+/])({_BASE64}{{40}})(?![\w+/=])",
        lambda match: _is_random_key(match) and not value_of(match).islower(),
    ),
    Shape(
        "npm-token",
        "an npm token",
        InLongWord(":_authToken="),
        r"//[^\s/]{1,100}+(?:/[^\s/]{1,50}+){0,6}/:_authToken= ?([0-9A-Fa-f-]{36})",
        _is_key,
        "NpmDetector",
    ),
    Shape(
        "slack-webhook",
        "a Slack webhook",
        InLongWord(r"\.slack\.com"),
        r"https://hooks\.slack\.com/services/(T\w{1,20}/B\w{1,20}/\w{16,}+)",
        _is_key,
        "SlackDetector",
    ),
    Shape(
        "mailchimp-key",
        "a Mailchimp API key",
        InLongWord(r"-us\d"),
        rf"{_START}({_HEX}{{32}}-us\d\d?){_END}",
        _is_key,
        "MailchimpDetector",
    ),
    Shape(
        "telegram-token",
        "a Telegram bot token",
        InLongWord(":AA"),
        rf"(?<!\d)(\d{{8,10}}:AA{_URL_SAFE}{{33}}){_END}",
        _is_key,
        "TelegramBotTokenDetector",
    ),
    Shape(
        "discord-token",
        "a Discord bot token",
        InLongWord(r"\.[\w-]{6}\.[\w-]{27}"),
        rf"{_START}([MNO]{_URL_SAFE}{{23,25}}\.{_URL_SAFE}{{6}}\.{_URL_SAFE}{{27,}}+)",
        _is_random_key,
        "DiscordBotTokenDetector",
    ),
    Shape(
        "discord-webhook",
        "a Discord webhook",
        InLongWord(r"/api\\*/webhooks"),
        rf"discord(?:app)?\.com/api/webhooks/\d{{15,22}}/({_URL_SAFE}{{60,}}+)",
        _is_key,
    ),
    Shape(
        "azure-key",
        "an Azure storage key",
        InLongWord("=(?<=AccountKey=)"),
        # The key that begins with Eby8vdM02 is the storage emulator's, the same for everybody.
        f"AccountKey=(?!Eby8vdM02)({_BASE64}{{86}}==)",
        _is_key,
        "AzureStorageKeyDetector",
    ),
    _named(
        "softlayer-key",
        "a SoftLayer API key",
        f"(?:softlayer|sl)[_-]?{_SECRET}",
        "[a-z0-9]{64}",
        "SoftlayerDetector",
    ),
    Shape(
        "softlayer-key",
        "a SoftLayer API key",
        InLongWord(r"\.softlayer\."),
        r"https?://api\.softlayer\.com/soap/v3(?:\.1)?/([a-z0-9]{64})",
        _is_key,
        "SoftlayerDetector",
    ),
    Shape(
        "cloudant-key",
        "a Cloudant credential",
        AFTER_NAME,
        f"(?i:cloudant[_-]?{_SECRET}){_ASSIGNED}({_HEX}{{64}}|[a-z]{{24}}){_END}",
        _is_cloudant_key,
        "CloudantDetector",
    ),
    _named(
        "ibm-key",
        "an IBM Cloud API key",
        f"(?:ibm|iam|cloud)[_-]?{_SECRET}",
        f"{_URL_SAFE}{{44}}",
        "IbmCloudIamDetector",
    ),
    _named(
        "ibm-key",
        "an IBM COS secret key",
        "secret[_-]?(?:access)?[_-]?key",
        f"{_HEX}{{48}}",
        "IbmCosHmacDetector",
    ),
)

# These rank after the shapes in passwords.py, so that they change the id of no finding of those.
SERVICES = (
    *_AFTER_LABELS,
    Shape(
        "azure-secret",
        "a Microsoft Entra client secret",
        InLongWord(r"~(?<=\dQ~)"),
        r"(?:(?<![\w~.-])|(?<=[\[;]\dm)|(?<=[\[;]\d\dm))([\w~.-]{3}\dQ~[\w~.-]{31,34})(?![\w~-])",
        _is_random_key,
    ),
    Shape(
        "terraform-token",
        "a Terraform token",
        InLongWord(r"\.atlasv1\."),
        rf"{_START}({_ALNUM}{{14}}\.atlasv1\.[\w=-]{{60,}}+)",
        _is_key,
    ),
    Shape(
        "slack-webhook",
        "a Slack webhook",
        InLongWord(r"\.slack\.com"),
        r"hooks\.slack\.com/(?:workflows|triggers)/([TE]\w{1,20}(?:/\w{1,20}){1,2}/\w{16,}+)",
        _is_key,
    ),
    Shape(
        "teams-webhook",
        "a Microsoft Teams webhook",
        InLongWord(r"\.webhook\.office\."),
        r"\.webhook\.office\.com/webhookb2/[\w@-]{73}/IncomingWebhook/(\w{32}/[\w-]{36}(?:/[\w-]{20,}+)?)",
        _is_key,
    ),
    Shape(
        "vault-token",
        "a Vault token",
        Prefixes(("s.",)),
        rf"(?i:vault|token)[^\n]{{0,60}}?(?<![\w.$/-])(s\.{_ALNUM}{{24}}(?:\.{_ALNUM}{{5}})?)(?![\w(-])",
        _is_random_key,
    ),
)

# These rank after everything else.
LAST_PROVIDERS = (
    # As a line of the table, its prefix would be tried at every second time stamp.
    _prefixed(
        "salesforce-token", "a Salesforce token", "00", rf"{_ALNUM}{{13}}![\w.-]{{79,259}}{_URL_SAFE}"
    )._replace(trigger=InLongWord(r"!(?<=00\w{13}!)")),
    *_LAST,
)
