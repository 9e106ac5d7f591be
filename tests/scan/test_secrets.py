import base64
import hashlib
import json
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fake_secrets import KINDS, fake, hit_kind, in_context
from threadbook.scan import prefilter
from threadbook.scan.mask import replace_hits
from threadbook.scan.secrets import find_secrets

KEY = fake("github")
WORD = fake("password")
BLOCK = fake("private-key")
HEADER, *BODY, FOOTER = BLOCK.split("\n")


def found(text):
    data = text.encode() if isinstance(text, str) else text
    return [(hit.kind, data[hit.start : hit.end].decode()) for hit in find_secrets(data)]


def redacted(text):
    data = text.encode()
    return replace_hits(data, find_secrets(data), lambda hit: f"[REDACTED:{hit.kind}]".encode()).decode()


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_one_hit_with_exactly_its_span(kind):
    for seed in range(5):
        for setting in ("Naïve: use {}, thanks.", "```\n{}\n```\n", "{}", "- `{}`"):
            assert found(setting.format(in_context(kind, seed))) == [(hit_kind(kind), fake(kind, seed))]


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_redacted_inside_json_at_any_depth(kind):
    text = f"é\n{in_context(kind)}\nlast"
    expected, digest = redacted(text), find_secrets(text.encode())[0].digest
    for _ in range(3):
        text, expected = json.dumps({"content": text}), json.dumps({"content": expected})
        assert redacted(text) == expected
        assert [hit.digest for hit in find_secrets(text.encode())] == [digest]
    assert find_secrets(expected.encode()) == []


def test_a_hit_has_the_line_and_the_digest_but_not_the_value():
    (hit,) = find_secrets(f"one\n\nsee {KEY}\n".encode())
    assert (hit.line, hit.start, hit.end, hit.label) == (3, 9, 49, "a GitHub token")
    assert hit.digest == hashlib.sha256(KEY.encode()).hexdigest()
    assert KEY[4:] not in repr(hit)


def test_optional_json_escapes_are_decoded():
    value = fake("aws-secret")[:38] + "/+"
    line = json.dumps({"SecretAccessKey": value}).replace("/", "\\/").replace("+", "\\u002B")
    assert json.loads(redacted(line)) == {"SecretAccessKey": "[REDACTED:aws-secret]"}
    assert find_secrets(line.encode())[0].digest == hashlib.sha256(value.encode()).hexdigest()


@pytest.mark.parametrize(
    "setting",
    [
        "x = load(cfg) and then {}",
        "first\\n{}\\nlast",
        "?next=%2F%3Ft%3D{}&a=1",
        "\x1b[32m{}\x1b[0m",
        "_{}_",
        "密钥{}。",
        "GH_TOKEN={}",
        "https://nadia:{}@git.internal/a.git",
        "Authorization: Bearer {}",
        "password: {}",
    ],
)
def test_a_key_keeps_its_own_kind_in_any_company(setting):
    assert found(setting.format(KEY)) == [("github-token", KEY)]


def test_markdown_escapes_do_not_hide_a_key():
    escaped = KEY.replace("_", "\\_")
    assert found(f"use {escaped}") == [("github-token", escaped)]


def test_an_aws_secret_is_found_beside_its_id():
    pair = [("aws-key", fake("aws")), ("aws-secret", fake("aws-secret"))]
    assert found(f"nadia,{fake('aws')},{fake('aws-secret')}\n") == pair


@pytest.mark.parametrize(
    "setting",
    [
        "password={}",
        "**Password:** {}",
        "**Password**: `{}`",
        "  db_pass: {}  # staging",
        "$config['password'] = '{}';",
        "Server=db;Password={};Encrypt=true",
        "/login?password={}&next=home",
        "The password is {}.",
        "My password is “{}”, keep it safe",
        "the wifi password is: {}",
        "The password for the staging database is {}",
        "Password for admin: {}",
        "I changed the password to {}",
        "the password is\n{}",
        "(log in with password {})",
        "mysql --password {} apples",
        "curl -u nadia:{} localhost",
        "CREATE USER nadia IDENTIFIED BY '{}';",
        "<password>{}</password>",
        "redis://:{}@cache:6379",
        "NEXTCLOUD_PASSWORD={}",
        "rsync_password: {}",
        "Password: Password: {}",
        "password:: {}",
        "The password for the staging\ndatabase is {}",
        "The passcode is {}",
        "Пароль: {}",
        "密码：{}",
    ],
)
@pytest.mark.parametrize("value", [WORD, "walrus" + "2", "Tr0ub4dor" + "&3", "Blå" + "bær77!"])
def test_passwords(setting, value):
    assert found(setting.format(value)) == [("password", value)]
    assert json.loads(redacted(json.dumps(setting.format(value)))) == setting.format("[REDACTED:password]")


def test_words_are_a_password_only_as_a_literal():
    words = "-".join(["copper", "heron", "ladder"])
    assert found(f'password = "{words}"') == [("password", words)]
    assert found(f"The password is {words}") == []


def test_a_quoted_passphrase_may_have_spaces():
    words = "copper heron ladder moss"
    assert found(f'password = "{words}"') == [("password", words)]
    assert found('"password": "Must be at least eight characters"') == []


@pytest.mark.parametrize(
    "setting",
    [
        "| Password | {} |",
        "mysql -u nadia -p{} apples",
        "docker login -u nadia -p {}",
        "user: nadia, pass: {}",
        "Password - {}",
        "password:\n  {}",
        "- name: DB_PASSWORD\n  value: {}",
        "machine db login nadia password {}",
        "define('DB_PASSWORD', '{}');",
        "ENV DB_PASSWORD {}",
    ],
)
def test_weaker_clues_need_a_random_value(setting):
    assert found(setting.format(WORD)) == [("password", WORD)]
    assert found(setting.format("varchar255")) == []


@pytest.mark.parametrize(
    "setting",
    [
        "TWILIO_AUTH_TOKEN={}",
        "client_secret: {}",
        '"accessToken": "{}"',
        "MISTRAL_KEY={}",
        "EXCHANGE_API_KEY={}",
        "BLOCK_TOKEN={}",
        "deploy --api-key {} now",
        "The API key for staging is {}.",
    ],
)
@pytest.mark.parametrize("value", [fake("bearer"), fake("softlayer")[:32], f"{WORD}%2F{WORD}%3D"])
def test_a_named_key(setting, value):
    assert found(setting.format(value)) == [("api-key", value)]


def test_a_secret_key_with_symbols_is_replaced_whole():
    value = f"{WORD}#k2!p9(q@w"
    assert found(f"SECRET_KEY = '{value}'") == [("api-key", value)]


def test_a_backslash_in_an_unquoted_password_is_no_escape():
    assert found(f"password={WORD}\\t9") == [("password", f"{WORD}\\t9")]


def test_a_basic_authorization_header():
    login = base64.b64encode(f"nadia:{WORD}".encode()).decode()
    assert found(f"Authorization: Basic {login}") == [("password", login)]


@pytest.mark.parametrize(
    "text",
    [
        'commit: "3f786850e387550fdab836ed7e6dc881de23001b"',
        'token: "7c9e6679-7425-40de-944b-e07fc1f90ae7"',
        '"hashed_secret": "3f786850e387550fdab836ed7e6dc881de23001b",',
        f'"nextPageToken": "{fake("bearer")}", "public_key": "{fake("bearer")}"',
        'export API_KEY="your-api-key-here"',
        "password: ${DB_PASSWORD}",
        "password: {{ vault_password2 }}",
        "password=$DB_PASSWORD2",
        "password: <password1>",
        "password: xxxxxxxx1",
        "password=s3krit, password: 'topS3cret'",
        "password: ********",
        "password: [REDACTED:password]",
        "the password is [REDACTED:password].",
        "postgres://nadia:[REDACTED:password]@db.internal/a",
        "postgres://nadia:[password]@db.internal/a",
        "password = os.environ['PASSWORD2']",
        "password = settings.db2.password",
        "password: Optional[str] = None",
        "password: my-secret-password-1",
        "password: $2b$12$" + fake("bearer"),
        "PWD=/Users/nadia/book2",
        "Authorization: Bearer <token>",
        "Authorization: Bearer YOUR_ACCESS_TOKEN_GOES_HERE",
        "token: ProductionDeploymentTokenName",
        "postgres://user:password@host",
        "https://host:8080/a@b",
        "ghp_" + "x" * 36,
        "sk-ant-api03-" + "your-key-goes-right-in-this-place",
        "AKIA" + "IOSFODNN7EXAMPLE",
        f"A key file begins with {HEADER} and ends with {FOOTER}.",
        f"{HEADER}\n...\n{FOOTER}",
        'Her secret: "she never left"',
        "The password was whispered at the gate.",
        '"The password is swordfish," said the guard.',
        "“The password is Mellon!” he cried. The password is forty-two. Password: “Nightingale.”",
        "The password is SHA-256 hashed, and the password is 12-character text.",
        f"CACHE_KEY={fake('bearer')} RECAPTCHA_SITE_KEY={fake('bearer')}",
        "the partition identified by UUID=7c9e6679-7425, a fault identified by CVE-2022-35737",
        "password=Option(type='string'), $password = ReadLine(0);",
        "aws_secret_access_key=self.aws_secret_access_key",
        "http://fred:fredpassword@example.com/",
        "a task-management-system-for-everyone-in-the-team",
    ],
)
def test_no_alarm(text):
    assert found(text) == []
    assert found(json.dumps({"content": text})) == []


def test_random_base64_raises_no_alarm():
    noise = hashlib.shake_256(b"noise").digest(1_500_000)
    assert find_secrets(base64.b64encode(noise)) == find_secrets(noise) == []


@pytest.mark.parametrize("margin", ["", "    ", "> ", "# ", "+", "   12\t"])
def test_a_key_block_is_one_hit_however_it_is_laid_out(margin):
    text = "Here:\n" + "".join(f"{margin}{line}\n" for line in BLOCK.split("\n")) + "Thanks\n"
    assert redacted(text) == f"Here:\n{margin}[REDACTED:private-key]\nThanks\n"
    assert find_secrets(text.encode())[0].digest == hashlib.sha256("".join(BODY).encode()).hexdigest()


@pytest.mark.parametrize("name", ["PRIVATE KEY", "RSA PRIVATE KEY", "PGP PRIVATE KEY BLOCK"])
def test_other_key_blocks(name):
    block = BLOCK.replace("OPENSSH PRIVATE KEY", name)
    assert found(block) == [("private-key", block)]


def test_a_putty_key():
    fields = ["PuTTY-User-Key-File-3: ssh-ed25519", "Encryption: none", "Private-Lines: 3"]
    block = "\n".join([*fields, *BODY[:3], f"Private-MAC: {fake('softlayer')}"])
    assert found(block) == [("private-key", block)]


def test_a_key_block_without_its_end_stops_after_the_base64():
    assert (
        redacted("\n".join([HEADER, *BODY, "", "That is all of it"]))
        == "[REDACTED:private-key]\n\nThat is all of it"
    )
    assert redacted("\n".join([HEADER, *BODY[:2], "Thanks"])) == "[REDACTED:private-key]\nThanks"


def test_a_key_block_with_fields_and_one_in_a_json_array():
    assert (
        redacted("\n".join([HEADER, "Proc-Type: 4,ENCRYPTED", "", *BODY, FOOTER])) == "[REDACTED:private-key]"
    )
    notebook = json.dumps({"source": BLOCK.splitlines(keepends=True)}, indent=1)
    assert json.loads(redacted(notebook)) == {"source": ["[REDACTED:private-key]"]}


def test_a_key_block_never_swallows_the_json_around_it():
    line = json.dumps({"a": "\n".join([HEADER, *BODY[:2]]), "b": {"c": FOOTER}})
    assert json.loads(redacted(line)) == {"a": "[REDACTED:private-key]", "b": {"c": FOOTER}}
    line = json.dumps({"a": "\n".join([HEADER, *BODY[:2]]), fake("bearer"): 1})
    assert json.loads(redacted(line)) == {"a": "[REDACTED:private-key]", fake("bearer"): 1}


def test_invalid_bytes_and_nuls_hide_nothing():
    assert found(b"caf\xe9 \xff\0\0" + KEY.encode() + b"\0\x89") == [("github-token", KEY)]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("tail", ["", "\r\nmore"])
def test_utf16_without_a_mark(encoding, tail):
    data = f"ключ\r\nkey {KEY}{tail}".encode(encoding)
    hits = find_secrets(data)
    assert [(hit.kind, hit.line) for hit in hits] == [("github-token", 2)]
    assert replace_hits(data, hits, lambda _: b"[gone]").decode(encoding) == f"ключ\r\nkey [gone]{tail}"


@pytest.mark.parametrize("separator", [" ", "\n", "\\n", "|"])
def test_every_one_of_many_keys_is_found(separator):
    keys = [fake("github", seed) for seed in range(300)]
    assert found(separator.join(keys)) == [("github-token", key) for key in keys]


def test_no_distance_from_an_earlier_candidate_hides_a_password():
    for distance in range(0, 1100, 7):
        text = "password: none " + "a " * (distance // 2) + f"the password for the old server is {WORD}"
        assert found(text) == [("password", WORD)]


@pytest.mark.parametrize("unit", ["word ", "-eyJaaaaaaaa", "-sk-proj-", "\\", "://a:b", HEADER, "pwd:"])
def test_a_key_after_a_long_repetitive_line(unit):
    size = 10_000_000 if unit == "word " else 100_000
    assert found(unit * (size // len(unit)) + f" {KEY}") == [("github-token", KEY)]


@pytest.mark.parametrize("distance", [66_000, 66_050, 66_060, 66_440, 132_100])
def test_a_key_where_a_window_is_cut_inside_a_word(distance):
    assert found("pwd:".ljust(distance - 20, "|") + KEY + "|" * 70_000) == [("github-token", KEY)]


def test_memory_does_not_grow_with_a_line_of_escapes(monkeypatch):
    monkeypatch.setattr(prefilter, "_LONGEST_WORD", 1000)
    line = b'"pwd=' + b"\\n" * 200_000
    find_secrets(line[:100])
    tracemalloc.start()
    find_secrets(line)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(line)


PIECES = [
    KEY,
    WORD,
    HEADER,
    BODY[0],
    FOOTER,
    "password",
    "=",
    ": ",
    " is ",
    '"',
    "'",
    "\\",
    "\n",
    " ",
    "é",
    ",",
]


@given(st.lists(st.lists(st.sampled_from(PIECES)).map("".join), min_size=1, max_size=3))
def test_redacting_json_leaves_json(texts):
    line = json.dumps({f"field{index}": text for index, text in enumerate(texts)})
    assert json.loads(redacted(line)).keys() == json.loads(line).keys()


def test_prose_does_not_import_detect_secrets():
    program = (
        "import sys; from threadbook.scan.secrets import find_secrets;"
        "find_secrets(b'Her secret: a key. The password is swordfish. password: ${X}, token: none');"
        "print('detect_secrets' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "False\n"


def test_the_scanner_and_its_tests_hold_no_credential():
    root = Path(__file__).parents[2]
    paths = [*root.glob("checker/threadbook/scan/*.py"), *root.glob("tests/scan/*.py")]
    for path in [*paths, root / "tests/support/fake_secrets.py", root / "docs/reference/secrets.md"]:
        assert found(path.read_bytes()) == [], path


@pytest.mark.parametrize("bullet", ["- ", "* ", "  - ", "1. ", "12) "])
def test_a_private_key_whose_lines_are_list_items(bullet):
    listed = "".join(f"{bullet}{line}\n" for line in fake("private-key").splitlines())
    assert [kind for kind, _ in found(listed)] == ["private-key"]


def test_a_label_in_each_language():
    latin = ["Passwort", "Kennwort", "Wachtwoord", "Mot de passe", "Contraseña", "db.pw", "db-pass"]
    for label in [*latin, "пароль", "密碼", "パスワード", "비밀번호"]:
        assert found(f"{label}: {WORD}") == found(json.dumps(f"{label}: {WORD}")) == [("password", WORD)]
