"""Measures how many of Kingfisher's prefixed kinds of key are found, and lists those that are not.

unshare -n python benchmarks/prefixed_keys.py PATH_OF_KINGFISHER

This needs `pip install rstr`, and Kingfisher (`pip install kingfisher-bin`). Kingfisher sends what it finds
to the providers unless it is told not to. This script tells it, and `unshare -n` takes the network away too.

Keys are generated from the pattern of each rule. A rule is *prefixed* if its keys begin with at most six
different pairs of characters, and are one word: no URL, file or command. A key is *valid* if Kingfisher
reports it under that rule, either alone in a sentence or after the label that the rule wants. A kind is
*found* if at least 90% of its valid keys are found, with no label, in each of SETTINGS. A key is found if
redacting it leaves none of its eight-character parts, its first 16 characters aside.
"""

import argparse
import json
import random
import re
import subprocess
import tempfile
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from threadbook.scan.mask import replace_hits
from threadbook.scan.secrets import find_secrets

KEYS_PER_RULE = 20
SENTENCE = "Try {} for now.\n"
SETTINGS = (
    SENTENCE,
    "Here it is: {}.\n",
    "Paste `{}` there.\n",
    "Use this for production\n{}\nThanks\n",
    '{{"content": "Two lines:\\n{}\\nand so on"}}\n',
)
PUBLIC_RULE = re.compile(
    r"-id\b|-pub-|public-key|posthog-project|devcycle-(?:client|mobile)|mapbox|browser-api"
)
TEST_KEY = re.compile(r"(?i)(?:^|[_-])(?:test|sandbox|hmlg)[_-]|^EZTK|^Mid-client-")


class Sample(NamedTuple):
    key: str
    text: str
    """All that the rule's pattern matches: the key, and perhaps a label."""


def run(kingfisher: Path, *arguments: str) -> str:
    command = [str(kingfisher), *arguments, "--no-update-check", "--quiet"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode not in (0, 200):  # 200 says that it found something
        raise SystemExit(done.stderr)
    return done.stdout


def python_pattern(pattern: str) -> str:
    """Return a rule's pattern without its flags, in Python's syntax. Where case is ignored, keys mix it."""
    if "(?i" in pattern:
        pattern = re.sub(r"(?<=\[)(?:a-z|A-Z)(?=0-9)|(?<=\[)a-z(?=\])", "a-zA-Z", pattern)
    pattern = re.sub(r"\(\?-?[isx]\)", "", re.sub(r"\(\?-?[is]:", "(?:", pattern))
    pattern = pattern.replace("[Ss]", "s").replace("[Kk]", "k")  # a prefix keeps its case
    pattern = pattern.replace("[[:alnum:]]", "[a-zA-Z0-9]").replace(r"\z", "$").replace(r"\A", "^")
    return re.sub(r"(?<=[a-z])\.(?=[a-z])", r"\\.", re.sub(r"(?<=\d)\\s\+?", " ", pattern))


def samples(rule: dict[str, Any], seed: str) -> list[Sample]:
    """Return keys that match a rule, if it is prefixed. A key is the first group, or else the match."""
    pattern = re.compile(python_pattern(rule["pattern"]))
    maker = import_module("rstr").Xeger(random.Random(seed + rule["id"]), star_plus_limit=400)
    made = []
    for _ in range(KEYS_PER_RULE):
        if match := pattern.search(maker.xeger(pattern.pattern)):
            made.append(Sample(match[min(1, pattern.groups)] or match[0], match[0]))
            if not is_prefixed([sample.key for sample in made]):
                return []
    return made


def is_prefixed(keys: list[str]) -> bool:
    is_word = re.fullmatch(r"(?:\w+-?[vV]1 )?[^\s\"'<>]{12,}", keys[-1]) and "://" not in keys[-1]
    return bool(is_word) and len({key[:2] for key in keys}) <= 6


def reported(kingfisher: Path, texts: dict[str, list[str]]) -> dict[str, set[int]]:
    """Return the indexes of the texts that Kingfisher reports under the rule that they were made for."""
    found: dict[str, set[int]] = defaultdict(set)
    with tempfile.TemporaryDirectory() as folder:
        made_for = {}
        for number, (rule, of_rule) in enumerate(texts.items()):
            for index, text in enumerate(of_rule):
                made_for[f"{number}-{index}.txt"] = rule, index
                Path(folder, f"{number}-{index}.txt").write_text(text, encoding="utf-8")
        options = ("--no-validate", "--no-dedup", "--confidence=low", "--format=jsonl", "--jobs=1")
        for line in run(kingfisher, "scan", folder, *options).splitlines():
            result = json.loads(line)
            if "finding" in result:
                rule, index = made_for[Path(result["finding"]["path"]).name]
                if result["rule"]["id"] == rule:
                    found[rule].add(index)
    return found


def redacted(key: str, setting: str) -> str | None:
    """Return the text with a key in a setting after its redaction, or None if nothing is found."""
    data = setting.format(json.dumps(key)[1:-1] if setting.startswith("{{") else key).encode()
    hits = find_secrets(data)
    return replace_hits(data, hits, lambda _: b"\0").decode() if hits else None


def is_found(key: str, setting: str) -> bool:
    left = redacted(key, setting)
    return left is not None and not any(key[start : start + 8] in left for start in range(16, len(key) - 7))


def report_endings(keys: list[str]) -> None:
    """Print how many of the keys that are found leave a letter or a digit after their marker."""
    texts = [text for key in keys if (text := redacted(key, "Try {}\n"))]
    endings = [text.partition("\0")[2] for text in texts]
    kept = sorted((ending.strip() for ending in endings if re.search("[A-Za-z0-9]", ending)), key=len)
    print(f"Of {len(texts)} keys that are found, {len(kept)} keep an ending: {' '.join(kept)[:200]}")


def report(title: str, keys_by_rule: dict[str, list[str]]) -> None:
    shares = {
        rule: min(sum(is_found(key, setting) for key in keys) for setting in SETTINGS) / len(keys)
        for rule, keys in keys_by_rule.items()
    }
    lacking = {rule: share for rule, share in shares.items() if share < 0.9}
    found = len(shares) - len(lacking)
    print(f"{title}: found {found} of {len(shares)} kinds ({found / max(len(shares), 1):.1%})")
    for rule, share in lacking.items():
        print(f"  {rule}: {share:.0%} of {len(keys_by_rule[rule])} keys")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kingfisher", type=Path)
    parser.add_argument("--seed", default="", help="any text, for other keys")
    arguments = parser.parse_args()
    rules = json.loads(run(arguments.kingfisher, "rules", "list", "--format=json"))
    left_out: dict[str, list[str]] = defaultdict(list)
    kinds: dict[str, list[Sample]] = {}
    for rule in rules:
        made = samples(rule, arguments.seed)
        if len(made) < KEYS_PER_RULE // 2:
            left_out["Not prefixed"].append(rule["id"])
        elif not rule["visible"] or PUBLIC_RULE.search(rule["id"]):
            left_out["Public ids, and what Kingfisher itself does not show"].append(rule["id"])
        elif live := [sample for sample in made if not TEST_KEY.search(sample.key)]:
            kinds[rule["id"]] = live
        else:
            left_out["Test keys"].append(rule["id"])

    groups: dict[str, dict[str, list[str]]] = {}
    for title, has_label in (("Valid in a plain sentence", False), ("Valid only after a label", True)):
        texts = {
            rule: [sample.text + "\n" if has_label else SENTENCE.format(sample.key) for sample in made]
            for rule, made in kinds.items()
        }
        groups[title] = {}
        for rule, indexes in sorted(reported(arguments.kingfisher, texts).items()):
            made = kinds.pop(rule)
            groups[title][rule] = [made[index].key for index in sorted(indexes)]
    # These want a checksum, or a second credential beside the key.
    groups["Never valid"] = {rule: [sample.key for sample in made] for rule, made in kinds.items()}
    print(f"Kingfisher has {len(rules)} rules.")
    for title, keys_by_rule in groups.items():
        report(title, keys_by_rule)
    report_endings([key for group in groups.values() for keys in group.values() for key in keys])
    for reason, names in left_out.items():
        print(f"{reason}, left out ({len(names)}): {' '.join(name.partition('.')[2] for name in names)}")


if __name__ == "__main__":
    main()
