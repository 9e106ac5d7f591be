"""More keys with a shape of their own. One that follows a name like `token:` is reported under that name."""

import re

from threadbook.scan.lazy import lazy_pattern
from threadbook.scan.prefilter import Shape, text_before, value_of
from threadbook.scan.providers import is_key, is_random_key, prefixed

_A = "[A-Za-z0-9]"
_W = "[A-Za-z0-9_-]"
_HEX = "[0-9a-f]"
_BASE64 = "[A-Za-z0-9+/]"
_ENDS_IN_BASE64 = lazy_pattern(rb"(?<![\w+/-])(?!EAAA)[\w+/-]{64}[\s\"',>#*]+$")
_BEGINS_WITH_BASE64 = lazy_pattern(rb"[\s\"',>#*]{1,40}(?!EAAA)[\w+/=-]{64}(?![\w+/-])")


def _is_square_token(match: re.Match[bytes]) -> bool:
    """A line of a certificate, or of any base64, is as long and may begin the same way."""
    if _ENDS_IN_BASE64.search(text_before(match, 120)) or _BEGINS_WITH_BASE64.match(
        match.string, match.end()
    ):
        return False
    return b"AAA" not in value_of(match)[4:] and is_random_key(match)


SERVICES = (
    prefixed("aws-key", "an Amazon Bedrock API key", "bedrock-api-key-YmVkcm9jay", f"{_BASE64}{{60,}}+=*+"),
    prefixed("artifactory-token", "an Artifactory token", "cmVmd", f"{_A}{{59}}"),
    prefixed("gitlab-token", "a GitLab token", "gl(?:ffct|rt)-", rf"{_W}{{20,}}+(?:\.[0-9a-z]{{9}})?"),
    prefixed("grafana-token", "a Grafana token", "(?:glc_|eyJrIjoi)", f"{_BASE64}{{32,}}+=*+", vague=True),
    prefixed("onepassword-token", "a 1Password token", "ops_eyJ", f"{_BASE64}{{200,}}+=*+"),
    Shape(
        "onepassword-key",
        "a 1Password secret key",
        "A3-[A-Z0-9]{6}-",
        r"\b(A3-[A-Z0-9]{6}-[A-Z0-9]{6}-?[A-Z0-9]{5}(?:-[A-Z0-9]{5}){3})\b",
        is_key,
    ),
    Shape(
        "airtable-token",
        "an Airtable token",
        rf"pat{_A}{{14}}\.",
        rf"\b(pat{_A}{{14}}\.{_HEX}{{64}})\b",
        is_key,
    ),
    Shape(
        "azure-secret",
        "a Microsoft Entra client secret",
        r"\dQ~",
        r"(?<![\w~.-])([\w~.-]{3}\dQ~[\w~.-]{31,34})(?![\w~-])",
        is_random_key,
    ),
    Shape(
        "terraform-token",
        "a Terraform token",
        r"\.atlasv1\.",
        rf"\b({_A}{{14}}\.atlasv1\.[\w=-]{{60,}}+)",
        is_key,
    ),
    Shape(
        "slack-webhook",
        "a Slack webhook",
        r"hooks\.slack\.com",
        r"hooks\.slack\.com/(?:workflows|triggers)/([TE]\w{1,20}(?:/\w{1,20}){1,2}/\w{16,}+)",
        is_key,
    ),
    Shape(
        "teams-webhook",
        "a Microsoft Teams webhook",
        r"\.webhook\.office\.com",
        r"\.webhook\.office\.com/webhookb2/[\w@-]{73}/IncomingWebhook/(\w{32}/[\w-]{36}(?:/[\w-]{20,}+)?)",
        is_key,
    ),
    prefixed("brevo-key", "a Brevo API key", "xkeysib-", f"{_HEX}{{64}}-{_A}{{16}}"),
    prefixed("dynatrace-token", "a Dynatrace token", r"dt0c01\.", rf"{_A}{{24}}\.{_A}{{64}}"),
    prefixed("fly-token", "a Fly.io token", "(?:fm1[ar]|fm2)_", f"{_BASE64}{{100,}}+=*+"),
    prefixed("fly-token", "a Fly.io token", "fo1_", f"{_W}{{43}}", vague=True),
    prefixed("heroku-key", "a Heroku API key", "HRKU-", f"{_W}{{36,}}+"),
    prefixed("planetscale-token", "a PlanetScale token", "pscale_(?:tkn|oauth|pw)_", f"{_W}{{32,}}+"),
    prefixed("prefect-key", "a Prefect API key", "pn[ub]_", f"{_A}{{36}}"),
    prefixed("pulumi-token", "a Pulumi token", "pul-", f"{_HEX}{{40}}"),
    prefixed("sourcegraph-token", "a Sourcegraph token", "sgp_", f"(?:{_HEX}{{16}}_|local_)?{_HEX}{{40}}"),
    Shape(
        "square-token",
        "a Square access token",
        f"EAAA{_W}{{8}}",
        rf"(?=EAAA)(?<![\w+/-])(EAAA{_W}{{60}})(?![\w+/=-])",
        _is_square_token,
    ),
    Shape(
        "vault-token",
        "a Vault token",
        rf"(?:\W|\\t)s\.{_A}{{24}}",
        rf"(?i:vault|token)[^\n]{{0,60}}?(?<![\w.$/-])(s\.{_A}{{24}}(?:\.{_A}{{5}})?)(?![\w(-])",
        is_random_key,
    ),
)
