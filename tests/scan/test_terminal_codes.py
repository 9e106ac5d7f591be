"""Credentials in pasted terminal output."""

import json

import pytest

from fake_secrets import fake
from threadbook.scan.mask import mask
from threadbook.scan.secrets import find_secrets

KEY = fake("github")
VALUE = "Hq7" + "_wN3&dx" + "5Tb9"
CODES = ["[01;31m\x1b[K", "[m", "[2K", "[?2004l", "[38;5;208m", "[38;2;255;128;100m", "(B\x1b[m"]


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize("escape", ["\x1b", "\\u001b", "\\x1b", "\\033", "^["])
def test_a_code_before_a_key_is_kept_and_hides_nothing(code, escape):
    line = f"Ran: \x1b{code}{{}}\x1b[0m done".replace("\x1b", escape)
    assert mask(line.format(KEY)) == line.format("[github-token]")


def test_a_key_that_grep_split_is_the_same_finding():
    text = f"One\nTwo\n.env:\x1b[01;31m\x1b[K{KEY[:4]}\x1b[m\x1b[K{KEY[4:]}\nThree\n"
    (hit,), (plain,) = find_secrets(text.encode()), find_secrets(KEY.encode())
    assert (hit.line, hit.digest) == (3, plain.digest)
    assert mask(text) == "One\nTwo\n.env:\x1b[01;31m\x1b[K[github-token]\nThree\n"
    assert json.loads(mask(json.dumps(text))) == mask(text)


def test_codes_between_a_label_and_its_value():
    line = '\x1b[34;1m"password"\x1b[0m\x1b[1;39m: \x1b[0m\x1b[0;32m"{}"\x1b[0m'
    assert mask(line.format(VALUE)) == line.format("[password]")


def test_a_private_key_with_a_code_on_each_line():
    lines = fake("private-key").splitlines()
    masked = mask("".join(f"\x1b[37m{line}\x1b[0m\n" for line in lines))
    assert masked == "\x1b[37m[private-key]\x1b[0m\n"


def test_a_private_key_of_which_grep_coloured_two_lines():
    text = fake("private-key").replace("PRIVATE", "\x1b[01;31m\x1b[KPRIVATE\x1b[m\x1b[K")
    assert mask(text).strip() == "[private-key]"


def test_the_two_keys_of_a_word_diff_are_two_findings():
    other = fake("github", 1)
    text = f"token \x1b[31m{KEY}\x1b[m\x1b[32m{other}\x1b[m"
    assert [hit.value.decode() for hit in find_secrets(text.encode())] == [KEY, other]


def test_the_two_variables_of_a_word_diff_are_no_password():
    assert find_secrets(b"password" + b": \x1b[31m$OLD_PW\x1b[m\x1b[32m$NEW_PW\x1b[m") == []


@pytest.mark.parametrize(
    ("label", "value", "kind"), [("", KEY, "github-token"), ("password=", VALUE, "password")]
)
def test_the_prompt_after_a_value_stays(label, value, kind):
    line = label + "{}\x1b[01;32mann@box\x1b[00m:\x1b[01;34m~/work\x1b[00m$ ls"
    assert mask(line.format(value), personal=False) == line.format(f"[{kind}]")


def test_a_highlighted_password_in_a_url_is_read_without_its_codes():
    text = "postgres://app" + f":\x1b[01;31m\x1b[K{VALUE}\x1b[m\x1b[K@db.internal/app"
    assert [hit.value.decode() for hit in find_secrets(text.encode())] == [VALUE]


@pytest.mark.parametrize(
    "line", ["\x1b[32m+\x1b[m\x1b[32m{}\x1b[m\n", "\x1b[31m-{}\x1b[m\n", "12:{}\n", "  12\t{}\n"]
)
def test_a_private_key_in_a_diff_or_a_listing_is_redacted_from_protected_text(book, line):
    diff = "".join(map(line.format, fake("private-key").splitlines()))
    book.commit_files({"raw/diff.txt": f"The diff:\n{diff}That was all.\n"})
    book.cli("redact")
    assert len(book.read("raw/diff.txt").splitlines()) == 3
    book.save()
    assert book.errors() == ["secret-in-history raw/diff.txt"]
