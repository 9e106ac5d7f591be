import json
import subprocess
import sys

import pytest

from fake_secrets import KINDS, fake, in_context
from threadbook.base.errors import Unreadable
from threadbook.scan.allowlist import Baseline
from threadbook.scan.secrets import find_secrets

# For these, detect-secrets hashes a part that another key can share.
SWAPS = {
    "github": fake("github", 1),
    "gitlab": fake("gitlab", 1),
    "private-key": fake("private-key", 1),
    "jwt": fake("jwt")[:-20] + fake("jwt", 1)[-20:],
    "stripe-long": fake("stripe-long")[:-20] + fake("stripe-long", 1)[-20:],
    "discord": fake("discord")[:-5] + fake("discord", 1)[-5:],
}
FILES = {f"raw/{kind}.md": f"# A note\n\n{in_context(kind)}\n" for kind in KINDS} | {
    "raw/two.md": f"{fake('github')} {fake('github', 1)}\n{fake('github', 2)}\n",
    "raw/config.yml": f"db:\n  password: {fake('password')}\n",
    "raw/log.jsonl": json.dumps({"content": f"first\n{fake('aws')}\n{fake('anthropic')}"}) + "\n",
}


@pytest.fixture(scope="module")
def document(tmp_path_factory):
    folder = tmp_path_factory.mktemp("baseline")
    (folder / "raw").mkdir()
    for path, text in FILES.items():
        (folder / path).write_text(text)
    command = [sys.executable, "-m", "detect_secrets", "--cores=1", "scan", "--all-files", "--no-verify"]
    return subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout


def left(document, path, text=None, original=False):
    hits = find_secrets((FILES[path] if text is None else text).encode())
    then = (lambda: find_secrets(FILES[path].encode())) if original else None
    return [(hit.kind, hit.line) for hit in Baseline.parse(document).unlisted(path, hits, then)]


def edited(document, change):
    parsed = json.loads(document)
    for entries in parsed["results"].values():
        for entry in entries:
            change(entry)
    return json.dumps(parsed).encode()


@pytest.mark.parametrize("original", [False, True])
def test_whatever_detect_secrets_listed_is_excused(document, original):
    listed = set(json.loads(document)["results"]) - {"raw/two.md", "raw/log.jsonl"}
    assert len(listed) >= 25
    assert {path for path in listed if left(document, path, original=original)} == set()


def test_an_entry_is_for_its_own_file_and_value(document):
    assert left(document, "raw/aws.md", "\n\n\n\n" + fake("aws")) == []
    assert left(document, "raw/aws.md", "\n\n" + fake("aws", 1)) == [("aws-key", 3)]
    assert left(document, "raw/other.md", FILES["raw/aws.md"]) == [("aws-key", 3)]
    assert left(document, "raw/log.jsonl") == [("anthropic-key", 1)]


@pytest.mark.parametrize("kind", SWAPS)
def test_a_partial_hash_excuses_no_other_key(document, kind):
    path = f"raw/{kind}.md"
    assert [line for _, line in left(document, path, f"\n\n{SWAPS[kind]}\n", original=True)] == [3]
    assert left(document, path, f"\n\n\n\n{fake(kind)}\n", original=True) == []
    for original in (False, True):
        assert len(left(document, path, FILES[path] + SWAPS[kind], original)) == 1


@pytest.mark.parametrize("original", [False, True])
def test_one_entry_excuses_one_key_of_its_line(document, original):
    assert left(document, "raw/two.md", original=original) == [("github-token", 1), ("github-token", 2)]


def test_an_entry_audited_as_a_secret_excuses_nothing(document):
    audited = edited(document, lambda entry: entry.update(is_secret=True))
    assert left(audited, "raw/aws.md") == [("aws-key", 3)]
    assert left(audited, "raw/github.md", original=True) == [("github-token", 3)]
    assert Baseline.parse(audited).entries == frozenset()


def test_a_slim_baseline_needs_the_original_for_a_partial_hash(document):
    slim = edited(document, lambda entry: entry.pop("line_number"))
    assert left(slim, "raw/aws.md") == left(slim, "raw/github.md", original=True) == []
    assert left(slim, "raw/github.md") == [("github-token", 3)]


def test_a_baseline_from_windows(document):
    assert left(document.decode().replace("raw/", ".\\\\raw\\\\").encode("utf-16"), "raw/aws.md") == []


def test_entries(document):
    (hit,) = find_secrets(fake("aws").encode())
    assert ("raw/aws.md", hit.baseline_hashes[0]) in Baseline.parse(document).entries
    assert Baseline().entries == frozenset()
    assert Baseline().unlisted("raw/aws.md", [hit]) == [hit]


def test_a_baseline_raises_no_alarm_itself(document):
    assert find_secrets(document) == []


@pytest.mark.parametrize(
    "data",
    [b"", b"\xff", b"[]", b"{}", b'{"results": {"a": 1}}', b'{"results": {"a": [{}]}}', b"[" * 5000],
    ids=lambda data: repr(data[:30]),
)
def test_a_broken_baseline(data):
    with pytest.raises(Unreadable):
        Baseline.parse(data)
