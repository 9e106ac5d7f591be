"""What the digest of a repository notices, and when there is none."""

import pytest

from threadbook.git import fingerprint as module
from threadbook.git.repository import Repository


@pytest.fixture
def digest(repo):
    repo.commit("Begin")
    repository = Repository.find(repo.path)
    return lambda: module.fingerprint(repository, repo.path, ())


def test_it_notices_what_lies_outside_the_index_and_the_refs(repo, digest):
    head = repo.read(".git/refs/heads/main")
    changes = {
        "a.md": "New.",
        ".git/MERGE_HEAD": head,
        ".git/SQUASH_MSG": "Squashed",
        ".git/shallow": head,
        ".git/info/attributes": "a.md text",
        ".git/lfs/objects/ab/cd/abcd": "",
    }
    seen = [None]
    for path, text in changes.items():
        repo.write({path: text})
        seen.append(digest())
        assert seen[-1] not in seen[:-1], path


def test_there_is_none_if_git_fails(repo, digest):
    repo.write({".git/index": "broken"})
    assert digest() is None


def test_there_is_none_past_the_most_loose_files(repo, digest, monkeypatch):
    monkeypatch.setattr(module, "MOST_LOOSE", 2)
    monkeypatch.setattr(module, "_HASHED_BYTES", 3)
    repo.git("init", "-q", "nested")
    repo.write({"a.md": "New"})
    assert digest()
    repo.write({"b.md": ""})
    assert digest() is None
