"""What detect-secrets passes over in silence, and what it wrongly reports, through `threadbook check`."""

import json
import sys

from fake_secrets import fake

KEY, WORD = fake("github"), fake("password")
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
ONE_EACH = {
    "raw/invalid.md": b"caf\xe9\n" + KEY.encode(),
    "raw/utf16.md": f"note\r\n{KEY}\r\n".encode("utf-16"),
    "raw/utf16-no-mark.md": f"note\n{KEY}\n".encode("utf-16-le"),
    "raw/accents.md": f"Größe, ключ\n{KEY}\n",
    "raw/nul.md": f"\0\n{KEY}\n",
    "raw/plan.svg": f"<svg>\n<text>{KEY}</text></svg>\n",
    "raw/deps.lock": f"\ntoken {KEY}\n",
    "raw/site.css": f"\n/* {KEY} */\n",
    "raw/swagger/api.md": f"\n{KEY}\n",
    "raw/indirect.md": f"\nAfter x = load(cfg) we used {KEY}\n",
    "raw/long.md": f"\n{'word ' * 20_000}{KEY}\n",
    "raw/unquoted.md": f"\nWe set password={WORD} on the box.\n",
    "raw/quoted.jsonl": "{}\n" + json.dumps({"content": f'password = "{WORD}"'}) + "\n",
    "raw/escaped.jsonl": "{}\n" + json.dumps({"content": f"one\n{fake('npm')}\ntwo"}) + "\n",
    "raw/pragma.md": f"{KEY} <!-- pragma: allowlist secret -->\n{fake('github', 1)}\n",
    "raw/quoted-pragma.jsonl": "{}\n" + json.dumps({"content": f"{KEY} # pragma: allowlist secret"}) + "\n",
}
NOVEL = """\
# The Secret of the Ninth Key

commit: "3f786850e387550fdab836ed7e6dc881de23001b"

She had one secret: "I was never at the mill." His secret: 'the key was a copy'.
**Secret:** the-heir-is-alive-in-the-north. Key: understanding-what-she-wanted.
"Password?" said the sentry. "The password is Marigold," said Mira, and the password was wrong.
The password was changed to Thistledown at midnight; the password for the east gate is “Winter’s-End”.
Password: Nightingale. Countersign: Lark. The password is forty-two. The password is 1789.
The password—whispered, half-heard—was *Ozymandias*. The old password was **Rosebud!**
"The password is
Swordfish!" A token: something-to-remember-her-by. The secret is unconditional-surrender.
The master key is underneath-the-third-flowerpot, and the secret key was Grandmother's.
The bearer acknowledged-nothing-whatsoever. She was identified by 14 witnesses, with password unspoken.
Пароль: «ласточка». Das Passwort: „Morgenröte“. 密码：芝麻开门。Mot de passe: liberté.
"""


def secrets_in(book):
    return sorted((f["path"], f["line"]) for f in book.findings() if f["rule"] == "secret-found")


def test_no_file_is_passed_over_and_a_novel_raises_no_alarm(book):
    book.write(ONE_EACH | {"raw/novel.md": NOVEL, "raw/novel.jsonl": json.dumps({"content": NOVEL})})
    book.env = ASCII_LOCALE
    done = book.cli("check", "--format", "json", status=None)
    findings = [f for f in json.loads(done.stdout)["findings"] if f["rule"] == "secret-found"]
    assert sorted((f["path"], f["line"]) for f in findings) == sorted((path, 2) for path in ONE_EACH)
    assert done.status == 1
    assert KEY not in done.stdout and WORD not in done.stdout


def test_a_baselined_token_hides_no_other_token(book):
    book.write({"raw/a.md": f"{KEY}\n"})
    scan = ("-m", "detect_secrets", "--cores=1", "scan", "--no-verify", "raw/a.md")
    book.write({".secrets.baseline": book.run(sys.executable, *scan).stdout})
    book.commit("Accept the sample token")
    # The other token takes the very line that the baseline names.
    book.write({"raw/a.md": f"{fake('github', 1)}\n{KEY}\n"})
    assert secrets_in(book) == [("raw/a.md", 1)]
