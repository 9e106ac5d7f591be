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
