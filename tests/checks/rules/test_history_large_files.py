"""Files that are too large to hold in memory, with the limits made small."""

import hashlib

import pytest

from threadbook.base.errors import ThreadbookError
from threadbook.book.snapshot import File
from threadbook.checks.append_only.texts import TextVersions
from threadbook.git import objects as module
from threadbook.git.repository import Repository

# The old bytes, the new ones, and whether that is growth.
VERSIONS = [
    (b"one\ntwo\n", b"one\ntwo\nthree\n", True),
    (b"one\ntwo", b"one\ntwo\nthree\n", True),
    (b"one\ntwo", b"one\ntwofold\n", False),
    (b"one\ntwo\n", b"one\r\ntwo\r\nthree\r\n", True),
    (b"one\ntwo\n\n\n", b"one\ntwo\nthree\n", True),
    (b"one\n\ntwo\n", b"one\nthree\n", False),
    (b"one\ntwo\n", b"one\nsix\n", False),
    (b"\0picture", b"\0picture and more", True),
    (b"\0picture", b"\0painting", False),
]


@pytest.fixture
def objects(repo, monkeypatch):
    monkeypatch.setattr(module, "LARGE", 4)
    monkeypatch.setattr(module, "CHUNK", 3)
    objects = module.Objects(Repository.find(repo.path))
    yield objects
    objects.close()


def stored(objects, data):
    return objects.repository.run("hash-object", "-w", "--stdin", feed=data).decode().strip()


def test_growth_is_the_same_for_a_large_file(objects):
    for old, new, grew in VERSIONS:
        files = [File("file", stored(objects, data)) for data in (old, new)]
        assert TextVersions(objects, None).grew(*files, is_log=False) == grew, (old, new)


def test_a_large_blob_does_not_spoil_the_next_answer(objects):
    large, small = stored(objects, b"one\ntwo\n"), stored(objects, b"one")
    assert objects.read(large) == b"one\ntwo\n"
    assert objects.read(small) == b"one"
    with pytest.raises(ThreadbookError):
        objects.read("a" * 40)


def test_the_seam_is_found_wherever_the_chunks_end(objects):
    old, new = stored(objects, b"abcdef"), b"abcdefghi"
    for size in range(1, len(new) + 1):
        assert objects.boundary_after(old, [new[at : at + size] for at in range(0, len(new), size)]) == b"fg"
    assert objects.boundary_after(old, [b"abcdef"]) == b"f"
    assert objects.boundary_after(old, [b"abXdefg"]) is None


@pytest.mark.parametrize(
    ("old", "new", "grew"),
    [(b"one\n", b"one\ntwo\n", True), (b"one", b"one\r\ntwo", True), (b"one", b"ones", False)],
)
def test_a_file_that_lfs_has_not_fetched_is_seen_to_grow(objects, monkeypatch, old, new, grew):
    monkeypatch.setattr(module, "LARGE", 1000)
    name = hashlib.sha256(old).hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{name}\nsize {len(old)}\n".encode()
    files = [File("file", stored(objects, data)) for data in (pointer, new)]
    assert TextVersions(objects, None).grew(*files, is_log=False) == grew
