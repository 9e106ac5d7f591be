"""A baseline of detect-secrets, which is not part of the conformance suite."""

import hashlib
import json

from fake_secrets import fake
from kit import BOOK, WHY, Repo
from warmth import both


def test_a_baseline_excuses_only_the_token_that_it_was_written_for(book):
    def found():
        report = both(book.path, "check", "--format=json").findings
        return [(it["rule"], it["line"]) for it in report if it["rule"].startswith(("secret", "policy"))]

    # Of a GitHub token, detect-secrets records only the prefix.
    row = {"type": "GitHub Token", "hashed_secret": hashlib.sha1(b"ghp").hexdigest(), "line_number": 1}
    baseline = {"version": "1.5.0", "results": {"places/gate.md": [row]}}
    book.write({"places/gate.md": fake("github") + "\n", ".secrets.baseline": json.dumps(baseline)})
    assert found() == [("policy-loosened", None)]
    book.commit("Accept the sample token" + WHY)
    assert found() == []
    book.write({"places/gate.md": f"{fake('github', 1)}\n{fake('github')}\n"})
    assert found() == [("secret-found", 1)]


def test_a_baseline_holds_with_no_repository(tmp_path):
    row = {"type": "GitHub Token", "hashed_secret": hashlib.sha1(b"ghp").hexdigest(), "line_number": 1}
    baseline = {"version": "1.5.0", "results": {"places/gate.md": [row]}}
    Repo(tmp_path).write(BOOK | {"places/gate.md": fake("github"), ".secrets.baseline": json.dumps(baseline)})
    assert [it["rule"] for it in both(tmp_path, "check", "--format=json").findings] == ["history-incomplete"]
