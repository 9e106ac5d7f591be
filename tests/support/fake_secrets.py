"""Random strings in the shapes of credentials, built at run time. None is or was a real one."""

import base64
import json
import random
import re
import string

_ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "w": string.ascii_letters + string.digits + "_-",
    "b": string.ascii_letters + string.digits + "+/",
    "l": string.ascii_letters,
    "h": "0123456789abcdef",
    "d": string.digits,
    "u": string.ascii_uppercase + "234567",
}
# `<a36>` stands for 36 random characters from the alphabet `a`. The second item is the kind of its hit.
_SHAPES = {
    "anthropic": ("sk-ant-api03-<w93>AA", "anthropic-key"),
    "openai": ("sk-proj-<w74>T3BlbkFJ<w74>", "openai-key"),
    "openai-service": ("sk-svcacct-<w74>T3BlbkFJ<w74>", "openai-key"),
    "openai-legacy": ("sk-<a20>T3BlbkFJ<a20>", "openai-key"),
    "openrouter": ("sk-or-v1-<h64>", "openrouter-key"),
    "github": ("ghp_<a36>", "github-token"),
    "github-fine": ("github_pat_11<a20>_<a59>", "github-token"),
    "gitlab": ("glpat-<w20>", "gitlab-token"),
    "aws": ("AKIA<u16>", "aws-key"),
    "aws-secret": ("<b40>", "aws-secret"),
    "google": ("AIzaSy<w33>", "google-key"),
    "google-oauth": ("GOCSPX-<w28>", "google-secret"),
    "slack": ("xoxb-<d12>-<d13>-<a24>", "slack-token"),
    "slack-webhook": ("T<u10>/B<u10>/<a24>", "slack-webhook"),
    "stripe": ("sk_live_<a24>", "stripe-key"),
    "stripe-long": ("sk_live_51<a97>", "stripe-key"),
    "huggingface": ("hf_<l34>", "huggingface-token"),
    "npm": ("npm_<a36>", "npm-token"),
    "npm-legacy": ("<h8>-<h4>-<h4>-<h4>-<h12>", "npm-token"),
    "pypi": ("pypi-AgEIcHlwaS5vcmc<w150>", "pypi-token"),
    "sendgrid": ("SG.<w22>.<w43>", "sendgrid-key"),
    "twilio": ("SK<h32>", "twilio-key"),
    "square": ("sq0csp-<w43>", "square-secret"),
    "artifactory": ("AKCp<a69>", "artifactory-token"),
    "mailchimp": ("<h32>-us14", "mailchimp-key"),
    "telegram": ("<d10>:AA<w33>", "telegram-token"),
    "discord": ("M<a25>.<w6>.<w38>", "discord-token"),
    "azure": ("<b86>==", "azure-key"),
    "softlayer": ("<h64>", "softlayer-key"),
    "cloudant": ("<h64>", "cloudant-key"),
    "ibm-iam": ("<w44>", "ibm-key"),
    "ibm-cos": ("<h48>", "ibm-key"),
    "groq": ("gsk_<a52>", "groq-key"),
    "xai": ("xai-<a80>", "xai-key"),
    "perplexity": ("pplx-<a48>", "perplexity-key"),
    "replicate": ("r8_<a37>", "replicate-token"),
    "digitalocean": ("dop_v1_<h64>", "digitalocean-token"),
    "docker": ("dckr_pat_<w27>", "docker-token"),
    "shopify": ("shpat_<h32>", "shopify-token"),
    "databricks": ("dapi<h32>", "databricks-token"),
    "linear": ("lin_api_<a40>", "linear-key"),
    "notion": ("ntn_<d11><a35>", "notion-token"),
    "vault": ("hvs.<w90>", "vault-token"),
    "age": ("AGE-SECRET-KEY-1<u58>", "age-key"),
    "bedrock-short": ("bedrock-api-key-YmVkcm9jay<b200>", "aws-key"),
    "artifactory-reference": ("cmVmd<a59>", "artifactory-token"),
    "gitlab-flags": ("glffct-<w20>", "gitlab-token"),
    "gitlab-runner": ("glrt-t1_<a60>.<h9>", "gitlab-token"),
    "grafana-cloud": ("glc_<b100>", "grafana-token"),
    "onepassword": ("ops_eyJ<b300>", "onepassword-token"),
    "onepassword-key": ("A3-<u6>-<u6>-<u5>-<u5>-<u5>-<u5>", "onepassword-key"),
    "airtable": ("pat<a14>.<h64>", "airtable-token"),
    "entra": ("<a3>8Q~<w33><a1>", "azure-secret"),
    "terraform": ("<a14>.atlasv1.<a67>", "terraform-token"),
    "slack-workflow": ("T<u10>/<d13>/<h32>", "slack-webhook"),
    "teams": ("<h32>/<h8>-<h4>-<h4>-<h4>-<h12>", "teams-webhook"),
    "brevo": ("xkeysib-<h64>-<a16>", "brevo-key"),
    "dynatrace": ("dt0c01.<u24>.<u64>", "dynatrace-token"),
    "fly": ("fm2_<b200>", "fly-token"),
    "fly-personal": ("fo1_<w43>", "fly-token"),
    "heroku": ("HRKU-AA<w58>", "heroku-key"),
    "planetscale": ("pscale_tkn_<w43>", "planetscale-token"),
    "prefect": ("pnu_<a36>", "prefect-key"),
    "pulumi": ("pul-<h40>", "pulumi-token"),
    "sourcegraph": ("sgp_<h16>_<h40>", "sourcegraph-token"),
    "square-token": ("EAAA<w60>", "square-token"),
    "vault-legacy": ("s.<a24>", "vault-token"),
    "jwt": ("<w43>", "jwt"),
    "bearer": ("<a40>", "bearer-token"),
    "api-key": ("<a32>", "api-key"),
    "password": ("<a8><d1><a9>", "password"),
    "password-quoted": ("<a5>#<a6>!<a2>", "password"),
    "password-prose": ("<l9><d2>", "password"),
    "password-url": ("<a18>", "password"),
    "private-key": ("<b70>\n<b70>\n<b70>\n<b22>==", "private-key"),
}
_UUID = "7c9e6679-7425-40de-944b-e07fc1f90ae7"
# These have no shape of their own, and are credentials only in such company.
_CONTEXTS = {
    "slack-workflow": "https://hooks.slack.com/triggers/{}",
    "teams": f"https://orchard.webhook.office.com/webhookb2/{_UUID}@{_UUID}/IncomingWebhook/{{}}",
    "vault-legacy": "vault login {}",
    "aws-secret": "aws_secret_access_key = {}",
    "slack-webhook": "https://hooks.slack.com/services/{}",
    "npm-legacy": "//packages.internal/:_authToken={}",
    "azure": "AccountName=apples;AccountKey={};",
    "softlayer": "softlayer_api_key = {}",
    "cloudant": "cloudant_password = {}",
    "ibm-iam": "ibm_cloud_api_key: {}",
    "ibm-cos": "cos_secret_access_key = {}",
    "bearer": "Authorization: Bearer {}",
    "api-key": 'api_key = "{}"',
    "password": "DB_PASSWORD={}",
    "password-quoted": '"password": "{}"',
    "password-prose": "the password is {}",
    "password-url": "postgres://orchard:{}@db.internal/apples",
}

KINDS = tuple(_SHAPES)


def fake(kind: str, seed: int = 0) -> str:
    """The credential alone. The same kind and seed give the same one."""
    rng = random.Random(f"{kind} {seed}")
    value = re.sub(
        r"<(\w)(\d+)>",
        lambda slot: "".join(rng.choices(_ALPHABETS[slot[1]], k=int(slot[2]))),
        _SHAPES[kind][0],
    )
    if kind == "jwt":
        parts = ({"alg": "HS256", "typ": "JWT"}, {"sub": str(rng.getrandbits(64))})
        encoded = (base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts)
        return ".".join([*encoded, value])
    if kind == "private-key":
        fence = "-----{} OPENSSH PRIVATE KEY-----"
        return "\n".join([fence.format("BEGIN"), value, fence.format("END")])
    return value


def in_context(kind: str, seed: int = 0) -> str:
    """`fake(kind, seed)` with the words that it needs around it to be a credential, if any."""
    return _CONTEXTS.get(kind, "{}").format(fake(kind, seed))


def hit_kind(kind: str) -> str:
    """The kind that the scanner gives `in_context(kind)`."""
    return _SHAPES[kind][1]
