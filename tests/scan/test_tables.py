"""Credentials that are recognised by a table, a heading or a URL, and the text that only looks like them."""

import json
import random
import string

import pytest

from fake_secrets import fake
from threadbook.scan.files import STRIDE, scan_file
from threadbook.scan.mask import replace_hits
from threadbook.scan.secrets import find_secrets

WORD = fake("password")
HUMAN = "Marigold" + "1987"
KEY = "".join(random.Random(5).choices(string.ascii_letters + string.digits, k=32))

PASSWORDS = [
    "| Host | Password |\n|---|---|\n| wiki | none |\n| nas | @ |\n",
    "| Host | **Password** | Notes |\n|:--|:-:|--:|\n| nas | `@` | spare |\n",
    "Host | Admin password\n--- | ---\nnas | **@**\n",
    "Password | Host\n--- | ---\n@ | nas\n",
    "|Dienst|WLAN-Passwort|\n|-|-|\n|Gast|@|\n",
    "| Сайт | Пароль |\n|---|---|\n| почта | @ |\n",
    "| Host | Password (staging) |\n|---|---|\n| a \\| b | @ (until May) |\n",
    "| Host | Password/PIN |\n|---|---|\n| [[nas\\|The NAS]] | <code>@</code><br>spare |\n",
    "> | Host | Pwd |\n> |---|---|\n> | nas | @ |\n",
    "| Password |\n|---|\n| @ |\n",
    "+------+----------+\n| Host | Password |\n+======+==========+\n| nas | @ |\n+------+----------+\n",
    "| Field | Value |\n|---|---|\n| User | ines |\n| **Password:** | @ |\n| Port | ipv6only |\n",
    "| | dev | live |\n|---|---|---|\n| Password | none | @ |\n",
    "name,url,username,password\nnas,https://nas.test,ines,@\n",
    '\ufeff"Password","Title","Notes"\n"@","nas","two\nlines"\n',
    'name,notes,login_username,login_password\nold,"a, b\n\nc",ines,\n\nnas,,ines,"@"\n',
    "Konto;Benutzer;Kennwort\nnas;ines;@\n",
    "site\tPASSWORD\nnas\t@\n",
    "Our logins,,\nsite,user,password\nnas,ines,@\n",
    "Pasted:\n\n```csv\nsite, user, password\nnas, ines, @\n```\n",
    "user,ines\npassword,@\n",
    "# Password\n@\n",
    "###### Wi-Fi password: ##\n\n`@`\n",
    "Password\n========\n\n@\n",
    "**Password**\n\n@\n",
    "**Root password:**\n@\n",
    "Password:\n\n@\n",
    "Password\n@\n",
    "## Password for the router\n\n- @\n",
    "## Passwords\n\n- office: ask Ines\n- **guests**: @\n",
    "## Password\n\n```text\n@\n```\n",
    "## Password\n\nChange it each spring.\n\n    @\n",
    "- Password\n  - @\n",
    "> [!note] Password\n> @\n",
    "| Host | Login / Password |\n|-|-|\n| nas | ines / @ |\n",
    "| Host | Credentials |\n|-|-|\n| nas | `root` / `@` |\n",
    "### Credentials\n\nines.b / @\n",
    "# Router password 🔐️\n@\n",
    "| Host | Password :key: |\n|-|-|\n| nas | @ |\n",
    "```\nNAME  PASSWORD              ROLE\n----  --------              ----\nnas   @  admin\n```\n",
    "Login    Password\nola      none\nines     @\n",
    "| Field | Owner |\n|-|-|\n| Name | Ines |\n\n| Field | Value |\n|-|-|\n| Password | @ |\n",
]
KEYS = [
    "| Service | API key |\n|---|---|\n| maps | `@` |\n",
    "| Service | Token | Scope |\n|---|---|---|\n| maps | @ | read |\n",
    "| Client secret | @ |\n",
    "service,api_key\nmaps,@\n",
    "## Access token\n\n@\n",
]
LOOKALIKES = [
    "| Event | Seen |\n|-|-|\n| Invalid PIN | 7391 |\n",
    "| Prompt | Total |\n|-|-|\n| Card | 1204 |\n| PIN | 7391 |\n",
    "| Topic | Team |\n|-|-|\n| Passwords | Platform2 |\n",
    "| Topic | When |\n|-|-|\n| Passwords | 2027-H1 |\n| Password | SEC-4471 |\n| Password | FY27Q2 |\n",
    "| App | Password |\n|-|-|\n| a | SAML2+MFA |\n| b | SSO / OAuth2.0 |\n| c | Okta / 1Password |\n",
    "## Passwords\n\n- `app/models/User2.rb:40`\n- reset_v3.sql\n- lib/auth/v2\n",
    "USER   PASSWORD   IMAGE\napp    <hidden>   Debian12Slim\n",
    "| User | Password |\n|---|---|\n| ines | required |\n| ola | ******** |\n| ci | ${DB_PASS} |\n"
    "| a | see 1Password |\n| b | [vault](https://vault.test/a1) |\n| c | 2026-03-01 |\n| d | Bitwarden |\n",
    "| Column | Type |\n|---|---|\n| password | varchar(255) |\n| oauth2_id | int64 |\n",
    "| Name | Password changed | Password reset |\n|---|---|---|\n| ines | Spring2024 | Ticket4471 |\n",
    "| Token | Meaning |\n|---|---|\n| `LEFT_PAREN` | ( |\n| color.brand.primary-500 | blue |\n",
    "| Character | Secret |\n|---|---|\n| Mira | She-was-never-at-the-mill |\n| Wick | Born in 1802 |\n",
    "| Pin | Signal |\n|---|---|\n| 1024 | GND |\n",
    "name,city,PIN\nAsha,Pune,411001\n",
    "| User | Password |\n|---|---|\n| ines | none |\n\n| Part | Code |\n|---|---|\n| bolt | Zk48Qm21x |\n",
    "pkg-a\t1.0\t\npkg-b\t2.0\tKeeps a password\npkg-c\t3.1\tQt5Widgets2\n",
    "## Password\n\nSwordfish\n\n## Build\n\nZk48Qm21x\n",
    "## Resetting a password\n\nTicket4471\n",
    "class Lookup:\n    pass\n\n@UUIDField.register_lookup\n",
    "/etc/passwd:\n    mail:*:8:8:Mail:/var/mail:/no/shell\n",
    "UserFile\t/srv/ftp.passwd\nGroupFile\tFtp2Groups!\n",
    "## Secret\n\nThe heir is alive.\n",
    'field(\n    "password",\n    default=None,\n)\n',
    "connect(user, password, ipv6Only4)\nconnect(ines, utf8mb4, other)\n",
    "http://localhost:8080/@ines/post and https://cdn.test:443/npm/left-pad@1.3.0/index.js",
    "http://wiki:$PORT/users/ines2@corp.test file://C:/Users/ines9/a@b.txt http://[::1]:80/A9x@y",
    "docker://nginx:1.25/alpine3@sha256:4f0a and postgres://user:pass/word@host/db",
]


def values_in(text):
    data = text.encode()
    return [data[hit.start : hit.end].decode() for hit in find_secrets(data)]


def as_saved(text):
    message = json.dumps({"role": "user", "content": f"Here:\n\n{text.lstrip(chr(0xFEFF))}\nThanks"})
    return [text, text.rstrip("\n"), text.replace("\n", "\r\n"), f"{{}}\n{message}\n"]


@pytest.mark.parametrize("template", PASSWORDS)
def test_a_password_is_found_by_its_position(template):
    for value in (WORD, HUMAN):
        for text in as_saved(template.replace("@", value)):
            assert values_in(text) == [value], text


@pytest.mark.parametrize("template", KEYS)
def test_a_key_is_found_by_its_position(template):
    for text in as_saved(template.replace("@", KEY)):
        assert values_in(text) == [KEY], text


@pytest.mark.parametrize("text", LOOKALIKES)
def test_a_lookalike_raises_no_alarm(text):
    for saved in as_saved(text):
        assert values_in(saved) == [], saved


def test_a_pin_is_found_unless_it_counts():
    hits = find_secrets(b"| Door | PIN |\n|---|---|\n| shed | 1234 |\n| lab | 7" + b"391 |\n")
    assert [(hit.kind, hit.line) for hit in hits] == [("pin", 4)]


def test_an_escaped_value_has_one_id_and_is_replaced_whole():
    value = f'{HUMAN}|a,"b'
    table = "| Host | Password |\n|-|-|\n| nas | {} |\n".format(value.replace("|", "\\|")).encode()
    export = 'user,password,url\nines,"{}",nas\n'.format(value.replace('"', '""')).encode()
    assert [hit.value for hit in find_secrets(table) + find_secrets(export)] == [value.encode()] * 2
    assert replace_hits(export, find_secrets(export), lambda _: b"X") == b'user,password,url\nines,"X",nas\n'


def test_a_column_is_followed_through_a_large_file():
    row = f"ines,,{'n' * 500}\n"
    rows = STRIDE // len(row) + 400
    data = f"user,password,notes\n{row * rows}ola,{WORD},\n".encode()
    (hit,) = scan_file([data]).hits
    assert (hit.line, data[hit.start : hit.end]) == (rows + 2, WORD.encode())


@pytest.mark.parametrize(
    "value", [f"{KEY[:9]}/{KEY[9:]}", f"/{KEY}", f"81/{KEY}", f"{HUMAN}/a/b", f"{KEY}/x@y"]
)
@pytest.mark.parametrize("url", ["mysql://ines:{}@db.corp.test:3306/app", "redis://:{}@cache"])
def test_a_password_in_a_url_may_hold_a_slash(url, value):
    assert values_in(f"Use {url.format(value)} for now.") == [value]
