"""Credentials that can be told by their own shape, or by the provider's name before them."""

import re

from threadbook.scan.hits import lazy_pattern
from threadbook.scan.prefilter import Shape, text_before, value_of
from threadbook.scan.values import has_sample_claims, is_stand_in, looks_random

# A key begins a word, or follows an escaped line end, a percent code or a terminal's colour code.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[\[;]\dm)|(?<=[\[;]\d\dm))"
_END = r"(?![A-Za-z0-9])"
_A = "[A-Za-z0-9]"
_W = "[A-Za-z0-9_-]"
_HEX = "[0-9a-f]"
_BASE64 = "[A-Za-z0-9+/]"
_GIVEN = r"""["'`*\]]{0,3} {0,20}(?:=>|:=|[=:]| is |\| )?[ *]{0,20}["'`]?"""
_WORDS = lazy_pattern(rb"(?:(?:[A-Z]?[a-z]{1,15}+|[A-Z]{2,15}+)\d{0,4}+(?:[_-]++|$))++")


_SECRET = "(?:api)?[_-]?(?:key|pwd|password|pass|token)"

_ENDS_IN_BASE64 = lazy_pattern(rb"(?<![\w+/-])(?!EAAA)[\w+/-]{64}[\s\"',>#*]+$")
_BEGINS_WITH_BASE64 = lazy_pattern(rb"[\s\"',>#*]{1,40}(?!EAAA)[\w+/=-]{64}(?![\w+/-])")


def is_key(match: re.Match[bytes]) -> bool:
    value = value_of(match)[:1000]
    return not is_stand_in(value) and not _WORDS.fullmatch(value)


def is_random_key(match: re.Match[bytes]) -> bool:
    return is_key(match) and looks_random(value_of(match)[:1000])


def _is_signed_token(match: re.Match[bytes]) -> bool:
    import base64

    parts = value_of(match).split(b".")
    if len(parts) < 3 or len(parts[-1]) < 16 or is_stand_in(parts[-1]):
        return False
    claims = parts[1][:400].rstrip(b"=")
    claims = base64.urlsafe_b64decode(claims[: len(claims) // 4 * 4].replace(b"=", b"A"))
    return not has_sample_claims(claims)


def prefixed(kind: str, label: str, prefix: str, body: str, plugin: str = "", vague: bool = False) -> Shape:
    """A key with a prefix. If other things begin that way too, it is `vague` and must look random."""
    trigger = prefix.replace("_", r"\\*_") + r"[\w+/=.\\-]{8}"
    # The prefix rules out most places at less cost than the look behind.
    pattern = f"(?={prefix}){_START}((?:{prefix}){body}){_END}"
    return Shape(kind, label, trigger, pattern, is_random_key if vague else is_key, plugin)


def _named(kind: str, label: str, name: str, value: str, plugin: str = "") -> Shape:
    """A key that only the name before it tells apart."""
    trigger = rf"(?i:{name})[^A-Za-z0-9\n]+(?:is[^A-Za-z0-9\n]+)?[\w+/\\-]{{12}}"
    pattern = f"(?i:{name}){_GIVEN}({value})(?![\\w+/=-])"
    return Shape(kind, label, trigger, pattern, is_random_key, plugin)


def _is_cloudant_key(match: re.Match[bytes]) -> bool:
    return not is_stand_in(value_of(match))


# The first shape that matches a stretch of text names it.
PROVIDERS = (
    prefixed("anthropic-key", "an Anthropic API key", r"sk-ant-[a-z]{3,6}\d\d-", f"{_W}{{20,}}+"),
    prefixed("openai-key", "an OpenAI API key", "sk-(?:proj|svcacct|admin|None)-", f"{_W}{{32,}}+"),
    prefixed("openai-key", "an OpenAI API key", "sk-", f"{_A}{{20}}T3BlbkFJ{_A}{{20}}", "OpenAIDetector"),
    prefixed("openrouter-key", "an OpenRouter API key", "sk-or-v1-", f"{_HEX}{{64}}"),
    prefixed("github-token", "a GitHub token", "gh[pousr]_", f"{_A}{{36,}}+", "GitHubTokenDetector"),
    prefixed("github-token", "a GitHub fine-grained token", "github_pat_", r"\w{40,}+"),
    prefixed(
        "gitlab-token",
        "a GitLab token",
        "(?:gl(?:pat|dt|ft|soat|rt|cbt|imt|ptt|agent|oas)-|GR1348941)",
        rf"{_W}{{20,}}+(?:\.[0-9a-z]{{2}}\.[0-9a-z]{{9}})?",
        "GitLabTokenDetector",
    ),
    prefixed("gitlab-token", "a GitLab token", "glpat-", rf"{_W}{{20,}}+(?:\.[0-9a-z]{{2}}\.[0-9a-z]{{9}})?"),
    prefixed(
        "aws-key",
        "an AWS access key ID",
        "(?:AKIA|ASIA|ABIA|ACCA|A3T[A-Z0-9])",
        "[A-Z0-9]{16}",
        "AWSKeyDetector",
    ),
    _named(
        "aws-secret",
        "an AWS secret access key",
        "(?:aws[ _.-]?secret(?:[ _.-]?key)?|secret[ _.-]?access[ _.-]?key)",
        f"{_BASE64}{{40}}",
    ),
    Shape(
        "aws-secret",
        "an AWS secret access key",
        "A[KS]IA[A-Z0-9]{16}",
        rf"A[KS]IA[A-Z0-9]{{16}}[\s\S]{{0,60}}?(?<![\w+/])({_BASE64}{{40}})(?![\w+/=])",
        lambda match: is_random_key(match) and not value_of(match).islower(),
    ),
    prefixed("aws-key", "an Amazon Bedrock API key", "ABSKQmVkcm9ja0FQSUtleS", f"{_BASE64}{{40,}}+=*+"),
    prefixed("google-key", "a Google API key", "AIza", f"{_W}{{35}}"),
    prefixed("google-secret", "a Google OAuth client secret", "GOCSPX-", f"{_W}{{28}}"),
    prefixed("google-token", "a Google OAuth token", r"ya29\.", rf"(?:[a-z]\.)?{_W}{{40,}}+"),
    prefixed("huggingface-token", "a Hugging Face token", "(?:hf|api_org)_", f"{_A}{{34,40}}", vague=True),
    prefixed("npm-token", "an npm token", "npm_", f"{_A}{{36}}"),
    Shape(
        "npm-token",
        "an npm token",
        ":_authToken=",
        r"//[^\s/]{1,100}+(?:/[^\s/]{1,50}+){0,6}/:_authToken= ?([0-9A-Fa-f-]{36})",
        is_key,
        "NpmDetector",
    ),
    prefixed("pypi-token", "a PyPI token", "pypi-AgE", f"{_W}{{80,}}+", "PypiTokenDetector"),
    prefixed(
        "slack-token",
        "a Slack token",
        "xox[abposr]-",
        rf"(?:\d{{1,20}}-){{1,4}}{_A}{{10,}}+",
        "SlackDetector",
    ),
    prefixed("slack-token", "a Slack token", r"(?:xapp|xox[a-z]|xoxe\.xox[bp])-", r"\d[A-Za-z0-9-]{30,}+"),
    Shape(
        "slack-webhook",
        "a Slack webhook",
        r"hooks\.slack\.com",
        r"https://hooks\.slack\.com/services/(T\w{1,20}/B\w{1,20}/\w{16,}+)",
        is_key,
        "SlackDetector",
    ),
    prefixed("stripe-key", "a Stripe API key", "[sr]k_live_", f"{_A}{{24,}}+", "StripeDetector"),
    prefixed("stripe-secret", "a webhook signing secret", "whsec_", f"{_BASE64}{{32,}}+=*+"),
    prefixed("sendgrid-key", "a SendGrid API key", r"SG\.", rf"{_W}{{22}}\.{_W}{{43}}", "SendGridDetector"),
    prefixed("twilio-key", "a Twilio API key", "SK", f"{_HEX}{{32}}", "TwilioKeyDetector"),
    prefixed("square-secret", "a Square OAuth secret", "sq0csp-", f"{_W}{{43}}", "SquareOAuthDetector"),
    prefixed("square-token", "a Square access token", "sq0atp-", f"{_W}{{22}}"),
    prefixed("artifactory-token", "an Artifactory token", "AKCp", f"{_A}{{40,}}+", "ArtifactoryDetector"),
    Shape(
        "mailchimp-key",
        "a Mailchimp API key",
        rf"{_HEX}{{4}}-us\d",
        rf"{_START}({_HEX}{{32}}-us\d\d?){_END}",
        is_key,
        "MailchimpDetector",
    ),
    Shape(
        "telegram-token",
        "a Telegram bot token",
        r"\d{4}:AA",
        rf"(?<!\d)(\d{{8,10}}:AA{_W}{{33}}){_END}",
        is_key,
        "TelegramBotTokenDetector",
    ),
    Shape(
        "discord-token",
        "a Discord bot token",
        rf"\.{_W}{{6}}\.{_W}{{27}}",
        rf"{_START}([MNO]{_W}{{23,25}}\.{_W}{{6}}\.{_W}{{27,}}+)",
        is_random_key,
        "DiscordBotTokenDetector",
    ),
    Shape(
        "discord-webhook",
        "a Discord webhook",
        r"discord(?:app)?\.com\\*/api\\*/webhooks",
        rf"discord(?:app)?\.com/api/webhooks/\d{{15,22}}/({_W}{{60,}}+)",
        is_key,
    ),
    Shape(
        "azure-key",
        "an Azure storage key",
        "AccountKey=",
        # The key that begins with Eby8vdM02 is the storage emulator's, the same for everybody.
        f"AccountKey=(?!Eby8vdM02)({_BASE64}{{86}}==)",
        is_key,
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
        r"api\.softlayer\.com",
        r"https?://api\.softlayer\.com/soap/v3(?:\.1)?/([a-z0-9]{64})",
        is_key,
        "SoftlayerDetector",
    ),
    Shape(
        "cloudant-key",
        "a Cloudant credential",
        f"(?i:cloudant[_-]?{_SECRET})",
        f"(?i:cloudant[_-]?{_SECRET}){_GIVEN}({_HEX}{{64}}|[a-z]{{24}}){_END}",
        _is_cloudant_key,
        "CloudantDetector",
    ),
    _named(
        "ibm-key",
        "an IBM Cloud API key",
        f"(?:ibm|iam|cloud)[_-]?{_SECRET}",
        f"{_W}{{44}}",
        "IbmCloudIamDetector",
    ),
    _named(
        "ibm-key",
        "an IBM COS secret key",
        "secret[_-]?(?:access)?[_-]?key",
        f"{_HEX}{{48}}",
        "IbmCosHmacDetector",
    ),
    prefixed("groq-key", "a Groq API key", "gsk_", f"{_A}{{48,}}+"),
    prefixed("xai-key", "an xAI API key", "xai-", f"{_A}{{60,}}+"),
    prefixed("perplexity-key", "a Perplexity API key", "pplx-", f"{_A}{{40,}}+"),
    prefixed("replicate-token", "a Replicate token", "r8_", f"{_A}{{37}}"),
    prefixed("langsmith-key", "a LangSmith API key", "lsv2_(?:pt|sk)_", f"{_HEX}{{32}}_{_HEX}{{10}}"),
    prefixed("pinecone-key", "a Pinecone API key", "pcsk_", r"\w{50,}+"),
    prefixed("digitalocean-token", "a DigitalOcean token", "do[opr]_v1_", f"{_HEX}{{64}}"),
    prefixed("docker-token", "a Docker Hub token", "dckr_[op]at_", f"{_W}{{27,}}+"),
    prefixed("shopify-token", "a Shopify token", "shp(?:at|ca|pa|ss)_", "[0-9a-fA-F]{32}"),
    prefixed("databricks-token", "a Databricks token", "dapi", rf"{_HEX}{{32}}(?:-\d)?"),
    prefixed("linear-key", "a Linear API key", "lin_api_", f"{_A}{{40}}"),
    prefixed("notion-token", "a Notion token", "ntn_", f"{_A}{{40,}}+"),
    prefixed("atlassian-token", "an Atlassian API token", "ATATT3", "[A-Za-z0-9_=-]{100,}+"),
    prefixed("vault-token", "a Vault token", r"hv[sb]\.", f"{_W}{{24,}}+", vague=True),
    prefixed("grafana-token", "a Grafana token", "glsa_", f"{_A}{{32}}_{_HEX}{{8}}"),
    prefixed("sentry-token", "a Sentry token", "sntry[su]_", "[A-Za-z0-9+/=_]{60,}+"),
    prefixed("supabase-key", "a Supabase key", "(?:sbp|sb_secret)_", f"{_W}{{30,}}+", vague=True),
    prefixed("tailscale-key", "a Tailscale key", "tskey-(?:auth|api|client)-", f"{_W}{{30,}}+", vague=True),
    prefixed("postman-key", "a Postman API key", "PMAK-", f"{_HEX}{{24}}-{_HEX}{{34}}"),
    prefixed("rubygems-key", "a RubyGems API key", "rubygems_", f"{_HEX}{{48}}"),
    prefixed(
        "doppler-token", "a Doppler token", r"dp\.(?:pt|st|sa|ct)\.", rf"(?:[a-z_]{{2,35}}\.)?{_A}{{40,}}+"
    ),
    prefixed("age-key", "an age secret key", "AGE-SECRET-KEY-1", "[A-Z0-9]{58}"),
    Shape(
        "jwt",
        "a JSON Web Token",
        f"eyJ{_W}{{8}}",
        rf"{_START}(eyJ[\w=-]{{8,}}+(?:\.[\w-]++=*+){{0,2}})",
        _is_signed_token,
        "JwtTokenDetector",
    ),
    prefixed("api-key", "an API key", "sk-", f"{_A}{{32,}}+", vague=True),
)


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
