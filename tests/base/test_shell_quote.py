"""Commands in hints are easy to read, and a shell takes each word as it was given."""

import subprocess
from itertools import product

import pytest

from threadbook.base.wording import pathspecs, shell_join, shell_quote


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        ("Odile", "Odile"),
        ("", "''"),
        ("the old mill", "'the old mill'"),
        ("D'Arcy", '"D\'Arcy"'),
        ("the miller's wife isn't dead", "\"the miller's wife isn't dead\""),
        ("the miller’s wife", '"the miller’s wife"'),
        ("C:\\Users\\D'Arcy\\notes", '"C:\\Users\\D\'Arcy\\notes"'),
        ("D'Arcy owes $5", "\"D'Arcy owes \"'$5'"),
        ("it's a trap!", "\"it's a trap\"'!'"),  # an interactive shell expands ! between double quotes
    ],
)
def test_an_apostrophe_is_written_as_it_is_typed(word, quoted):
    assert shell_quote(word) == quoted


def test_a_shell_reads_back_every_word():
    pieces = ["'", "’", '"', "“", "$HOME", "`pwd`", "\\", "!", " *", "\n", "a;"]
    words = ["".join(chosen) for chosen in product(pieces, repeat=3)]
    script = f"printf '%s\\0' {shell_join(words)}".encode()
    printed = subprocess.run(["sh"], input=script, capture_output=True, check=True).stdout
    assert printed.decode().split("\0")[:-1] == words


def test_a_path_with_an_apostrophe_and_a_byte_that_is_not_utf8():
    script = "printf %s " + pathspecs("l'\udce9t\udce9.md")
    printed = subprocess.run(["sh"], input=script.encode(), capture_output=True, check=True).stdout
    assert printed == b":/l'\xe9t\xe9.md"
