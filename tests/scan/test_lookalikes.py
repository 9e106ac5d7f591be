"""What manuals and code put where a password goes, and the real passwords that look most like it."""

import base64
import hashlib
import json

import pytest

from fake_secrets import fake
from threadbook.scan.secrets import find_secrets

HEX = fake("softlayer")[:40]
RANDOM = fake("bearer")


def found(text):
    data = text.encode()
    return [data[hit.start : hit.end].decode() for hit in find_secrets(data)]


LOOKALIKES = {
    "stock examples": ["hunter2", "trustno1", "abcd1234"],
    "playful spellings": ["p@ssw0rd", "t0p$3kRe7", "MySuperSecureP4sswOrd", "1nsecure", "f00b@r"],
    "the word in other languages": ["contraseña", "lösenord", "mot_de_passe"],
    "a placeholder and the next option": ["mypassword,domain=mydom", "arg|pass=arg", "secret;auth=NTLM"],
    "no value, and the next setting": ["auth_user=", "--cipher-type=aes-256-cbc", "blocking=yes"],
    "calls": ["getpwnam(argv[1])", "SRP_get1_by_user(srpData", "lc($pwd)", "Column(String(255))"],
    "subscripts": ["args[2]", "$_POST[name]", "$opt{w}", "$self->{bind_password}", "$Conf::Conf{key}"],
    "variables": ["$oldPW", "$jobsDBPassword", "$db_password$", "$APP_HOME/.passphrase", "@user_password"],
    "constants": ["asn1_NOVALUE", "0x00000004", "Safe\\ssh2_auth_password", "share_user_pwd", "rfc2307"],
    "templates": ["%env(DB_PASSWORD)%", "@@newPassword@@", "[%END%]", "{#generated-users}"],
    "numbers of bugs": ["Bug#3994", "issue#1207"],
    "code that is cut short": ["($_password", "read=$record[2]", "$this->", "argv[optind++]", "f($userId,"],
    "named arguments": ["Column(uniqueId=True,"],
    "prompts and instructions": ["<=Type", "auto-generated1"],
    "the end of a template": ["json:file:SECRETS_FILE)%", "C=5}{ENTER}"],
    "markup": ["changed\\&", "$url\\->password", "\\./sample\\.passwd", "&lt;PASSWORD&gt;"],
    "the rest of a passwd line": ["1000:1000::/home/user", "$UID:$GID::$HOME"],
    "hashes and ciphertexts": [f"*{HEX.upper()}", f"encrypted:{RANDOM}", f"U2FsdGVkX1{RANDOM}"],
}


@pytest.mark.parametrize("kind", LOOKALIKES)
def test_a_lookalike_is_no_password(kind):
    for value in LOOKALIKES[kind]:
        for setting in ("password = {}", "the password is {} here"):
            assert found(setting.format(value)) == [], value


@pytest.mark.parametrize(
    ("setting", "harmless", "real"),
    [
        ("smb://usuario:{}@servidor/impresora", "contraseña", "cigüeña7"),
        ("mysql://ser:{}@10.0.2.16/ser", "heslo", "veslo"),
        ("http://usuario:contra@{}:8080", "miproxy.ejemplo.com", "cache.huerta.es"),
        ("sftp://user{}@files.internal", "[:pwd]", ":" + RANDOM),
        ("mysql://DB_USER:{}@10.0.2.16/a", "SHOP_DB_PASSWORD", "SHOP_DB_7Q2X"),
        ("Kernel {}: " + HEX, "signing key", "secret key"),
        ("signing key: {}", HEX, fake("softlayer")),
        ("private_key: {}", "keys/private_key_admin1.pem", RANDOM),
        ("api_key: {}", "a123b45c6d78e9f012a34cd5e6a7890b", HEX),
        ("def load(passphrase: {})", "BytesOrStr", "BqtzsOrXtr"),
        ("contrib/ftpasswd: {} was not set by the script", "umask077", RANDOM),
        ("{}passwd: walrus" + "77 for the new share", "bin/smb", "smb"),
        ("smtp://nadia:{};auth=cram-md5@localhost", "guessme", "walrus77"),
        ("mail+https://KEY:{}@default", "DOMAIN", "WALRUS77"),
        ("user: anonymous\npassword: {}", "web-proxy@", "walrus77@"),
        ("{}\npassword: walrus" + "@", "user = anonymous", "anonymous_identity = guest"),
        ("username={}&password=walrus" + "77", "johndoe", "alice"),
        ("export OS_USERNAME=yourname\nexport OS_PASSWORD={}", "walrus77", fake("password")),
        ("run --user {} --password walrus" + "77", "jane.doe", "jane"),
        ("user: johndoe\n{} walrus77", "password:", "but my password is"),
        ("token: {}", "thetoken/generatedby/slack", RANDOM),
        ("{}:secret:" + RANDOM, "arn:aws:secretsmanager:eu-west-1:123456789012", "orchard"),
        ("{}({{ apiKey: '" + HEX + "'", "docsearch", "connect"),
        ("token = vault.read({})", "s.getAuthenticationTokenId", fake("vault-legacy")),
        ("{}\n" + fake("square-token"), fake("softlayer"), "Square:"),
        (fake("square-token") + "\n{}", fake("softlayer"), "is for Square"),
        ("the password is {}", "128bits", "2024" + "summer"),
    ],
)
def test_a_lookalike_beside_the_real_thing(setting, harmless, real):
    assert found(setting.format(harmless)) == found(json.dumps(setting.format(harmless))) == []
    assert len(found(setting.format(real))) == 1


@pytest.mark.parametrize(
    "pieces",
    [
        ("hunter", "27"),
        ("Trustno1", "!"),
        ("P@ssw0rd", "2019"),
        ("Password", "123!"),
        ("Admin", "@123"),
        ("r00t", "p@ss"),
        ("Linked", "(83)&"),
        ("Blue(7)", "Heron"),
        ("$Wilmington", "1973"),
        ("$uper", "M@n9"),
        ("@Heron", "Lake"),
        ("Finishes.", "Sodium34"),
        ("Replacement", "97"),
        ("walrus77", ",domain=orchard"),
    ],
    ids="".join,
)
def test_a_password_that_a_person_made_is_found(pieces):
    value = "".join(pieces)
    for setting in ('password = "{}"', "DB_PASSWORD={}", "The password is {} now"):
        assert found(setting.format(value)) == [value]


def test_a_later_shape_does_not_change_the_value_of_a_named_key():
    key = fake("fly-personal")
    for text, value in [(f"api_key={key}", key), (f"api_key=eu/{key}", f"eu/{key}")]:
        assert [hit.digest for hit in find_secrets(text.encode())] == [
            hashlib.sha256(value.encode()).hexdigest()
        ]


@pytest.mark.parametrize("name", ["secret_key", "OAUTH_CLIENT_SECRET", "accessToken"])
def test_a_uuid_is_a_key_after_a_telling_name(name):
    key = fake("npm-legacy")
    assert found(f"{name}: {key}") == [key]
    assert found(f"client_id: {key}, token: {key}") == []
    assert found(f"{name}: " + "-".join(["550e8400", "e29b", "41d4", "a716", "446655440000"])) == []


@pytest.mark.parametrize(
    ("setting", "pieces"),
    [
        ("oauth_token_secret={}", ("pfkkdhi9", "sl3r4s00")),
        ("Authorization: Bearer {}", ("2YotnFZFEjr", "1zCsicMWpAA")),
        ("Authorization: Basic {}", ("czZCaGRSa3F0Mz", "pnWDFmQmF0M2JW")),
        ("password={}", ("A3d", "dj3w")),
    ],
)
def test_a_sample_of_an_rfc_passes_but_not_one_letter_off(setting, pieces):
    sample = "".join(pieces)
    assert found(setting.format(sample)) == []
    assert found(setting.format(sample[:-1] + "Z")) == [sample[:-1] + "Z"]


@pytest.mark.parametrize(("issuer", "alarms"), [("https://auth.example.com/", 0), ("example.company.io", 1)])
def test_a_jwt_that_a_reserved_domain_issued_is_a_sample(issuer, alarms):
    header, _, signature = fake("jwt").split(".")
    claims = base64.urlsafe_b64encode(json.dumps({"iss": issuer, "sub": "7"}).encode()).decode().rstrip("=")
    assert len(found(f"{header}.{claims}.{signature}")) == alarms


def test_a_person_s_password_is_found_beside_a_reserved_domain():
    value = "Walrus" + "1987!"
    assert found(f"postgres://bob:{value}@db.example.com/a") == [value]


def test_a_variable_in_capitals_is_no_password_in_a_url_or_in_a_shells_json():
    url, quoted = "mysql://shop:{}@controller/shop", """curl -d '{{"password": "'{}'"}}'"""
    assert found(url.format("SHOP_DBPASS")) == found(quoted.format("$SHOP_LOGIN")) == []
    assert found(url.format("SHOP_QXZ47")) == ["SHOP_QXZ47"]
