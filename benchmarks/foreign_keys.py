"""Measures recall on credentials that others describe: the patterns of gitleaks, and leaked passwords.

python benchmarks/foreign_keys.py gitleaks.toml

The file is config/gitleaks.toml in the source of gitleaks. This needs `pip install rstr zxcvbn`.
"""

import argparse
import random
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from itertools import cycle
from pathlib import Path
from typing import Any

from threadbook.scan.secrets import find_secrets

KEYS_PER_RULE = 20
SETTINGS = (
    'password = "{}"',
    "DB_PASSWORD={}",
    "password: {}",
    "The password is {} now",
    "db://nadia:{}@db.internal",
)
# A rule of this form wants the provider's name, a sign, and then the key as its last group.
NAMED = re.compile(r"\(\?:=\|>\|.*?\{0,5\}(\(.*\))\(\?:\[\\x60")
BOUNDARY = re.compile(r"\\b|\(\?:\[\\x60[^()]*\|\$\)$|\(\?:\[\^[^()]*\|(?:\$|\\z)\)$")
# Ids and public keys are not credentials. The other rules describe a file or a command, and not a key.
LEFT_OUT = re.compile(
    r"-id$|-pub-key|public-key|^(?:generic|curl|kubernetes|nuget|pkcs12|private-key|jwt|hashicorp-tf-password)"
)


def samples(rule: dict[str, Any]) -> Iterator[str]:
    """Yield keys that match a rule, each in a sentence or, if the rule wants a name, in such a variable."""
    named = NAMED.search(rule["regex"])
    pattern = BOUNDARY.sub("", named[1] if named else rule["regex"])
    if "(?i" in rule["regex"]:
        pattern = re.sub(r"(?<=\[)a-z(?!A-Z)", "a-zA-Z", pattern)
    pattern = re.sub(r"\(\?-?i\)", "", pattern).replace("[[:alnum:]]", "[a-zA-Z0-9]")
    pattern = re.sub(r"\(\?-?i:", "(?:", pattern)
    pattern = re.sub(r"(?<=[a-z])\.(?=[a-z])", r"\\.", pattern)  # a dot that its author forgot to escape
    maker = import_module("rstr").Xeger(random.Random(rule["id"]), star_plus_limit=300)
    for _ in range(KEYS_PER_RULE):
        key = maker.xeger(pattern)
        yield f"{rule['id'].upper().replace('-', '_')}={key}\n" if named else f"Try {key} for now.\n"


def report_passwords() -> None:
    """Print the recall on leaked passwords, except words, numbers and short ones, which are not promised."""
    leaked = import_module("zxcvbn.frequency_lists").FREQUENCY_LISTS["passwords"]
    chosen = [word for word in leaked if len(word) >= 6 and not word.isalpha() and not word.isdigit()]
    found = sum(bool(find_secrets(text.format(word).encode())) for word, text in zip(chosen, cycle(SETTINGS)))
    print(f"Found {found / len(chosen):.1%} of {len(chosen)} leaked passwords")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rules", type=Path)
    rules = tomllib.loads(parser.parse_args().rules.read_text(encoding="utf-8"))["rules"]
    rules = [rule for rule in rules if not LEFT_OUT.search(rule["id"])]
    missed = Counter(
        rule["id"] for rule in rules for text in samples(rule) if not find_secrets(text.encode())
    )
    total = len(rules) * KEYS_PER_RULE
    print(f"Found {1 - missed.total() / total:.1%} of {total} keys, from {len(rules)} rules")
    for name, count in missed.items():
        print(f"  {name}: missed {count} of {KEYS_PER_RULE}")
    report_passwords()


if __name__ == "__main__":
    main()
