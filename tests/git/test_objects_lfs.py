"""From a pointer of Git LFS to its file."""

import hashlib

import pytest

from repo import WHY
from runner import run_uncached
from threadbook.git.objects import LfsStore, Pointer, pointer_in


def pointer_to(text):
    name = hashlib.sha256(text.encode()).hexdigest()
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{name}\nsize {len(text)}\n"


def storage_path(text, storage):
    name = hashlib.sha256(text.encode()).hexdigest()
    return f".git/{storage}/objects/{name[:2]}/{name[2:4]}/{name}"


def test_only_a_whole_pointer_is_one():
    text = pointer_to("rows").encode()
    assert pointer_in(text) == Pointer(hashlib.sha256(b"rows").hexdigest(), 4)
    assert pointer_in(text.replace(b"/v1", b"/v2")) is None
    assert pointer_in(text + b"and more\n") is None


@pytest.mark.parametrize("storage", ["lfs", "elsewhere"])
def test_a_pointer_leads_only_to_a_whole_file(repo, storage):
    if storage != "lfs":
        repo.git("config", "lfs.storage", storage)
    pointer, path = pointer_in(pointer_to("rows").encode()), storage_path("rows", storage)
    assert not LfsStore(repo.repository).is_used
    assert LfsStore(repo.repository).file_of(pointer) is None
    for data, found in (("row", None), ("rows", repo.path / path)):
        repo.write({path: data})
        assert LfsStore(repo.repository).file_of(pointer) == found
    assert LfsStore(repo.repository).is_used


@pytest.mark.parametrize("storage", ["lfs", "elsewhere"])
def test_the_newest_version_proves_that_unfetched_ones_only_grew(book, storage):
    book.git("config", "lfs.storage", storage)
    for text in ("one\n", "one\ntwo\n", "one\ntwo\nthree\n"):
        book.write({"raw/rows.txt": pointer_to(text)})
        book.commit("Count the pear trees" + WHY)
    book.write({storage_path(text, storage): text})
    answer = run_uncached(book.path, "check")
    assert answer.status == 0, answer.stdout
