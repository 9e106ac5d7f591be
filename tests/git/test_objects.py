"""Reading blobs: whole, streamed, in batches, through LFS, and as starts of a longer one."""

import hashlib
import random
import zlib

import pytest

from threadbook.book.snapshot import Overlay, content_id
from threadbook.git import objects as module
from threadbook.git.repository import GitError, Repository

LARGE, MISSING = 200, "a" * 40


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    for name, value in {"LARGE": LARGE, "CHUNK": 64, "_BATCH": 3, "_SMALL_BYTES": 160}.items():
        monkeypatch.setattr(module, name, value)


def loose_file(objects, name):
    return objects.repository.git_dir / "objects" / name[:2] / name[2:]


def stored(objects, data):
    file = loose_file(objects, name := content_id(data))
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(zlib.compress(b"blob %d\0" % len(data) + data))
    return name


def unstored(objects, data):
    objects.unstored[content_id(data)] = Overlay(None, {"a": data}), "a"
    return content_id(data)


def pointer_to(data):
    name = hashlib.sha256(data).hexdigest()
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{name}\nsize {len(data)}\n".encode()


def unfetched(objects, data):
    return stored(objects, pointer_to(data))


def fetched(objects, data):
    name = hashlib.sha256(data).hexdigest()
    file = objects.repository.git_dir / "lfs/objects" / name[:2] / name[2:4] / name
    file.parent.mkdir(parents=True)
    file.write_bytes(data)
    return unfetched(objects, data)


def rows(count):
    return b"".join(b"row %03d\n" % number for number in range(count))


@pytest.mark.parametrize("keep", [stored, unstored, fetched])
def test_only_what_is_past_the_limit_is_not_handed_over_whole(objects, keep):
    for data in (b"x" * (LARGE + 1), b"x" * LARGE):
        name = keep(objects, data)
        assert objects.read_if_small(name) == (data if len(data) <= LARGE else None)
        assert (objects.read(name), objects.size(name)) == (data, len(data))


def test_a_pointer_to_what_was_not_fetched_reads_as_itself(objects):
    name = unfetched(objects, b"one")
    assert (objects.size(name), objects.read(name)) == (len(pointer_to(b"one")), pointer_to(b"one"))


def test_a_small_blob_is_asked_for_once_and_needs_no_process_of_its_own(
    objects, git_processes, batch_requests
):
    name = stored(objects, b"x" * LARGE)
    assert list(objects.chunks(name)) == list(objects.chunks(name)) == [b"x" * LARGE]
    assert objects.size(name) == LARGE
    assert (len(git_processes), batch_requests) == (1, {"--batch": [[name]], "--batch-check": []})


def test_a_size_is_told_without_reading(objects, batch_requests):
    large, limit = (stored(objects, b"x" * size) for size in (LARGE + 1, LARGE))
    assert (objects.size(large), objects.size(limit), objects.read_if_small(large)) == (
        LARGE + 1,
        LARGE,
        None,
    )
    assert batch_requests["--batch"] == []
    assert objects.read_if_small(limit) == b"x" * LARGE


def test_a_large_blob_comes_in_chunks_and_may_be_left_unread(objects, git_processes):
    name = stored(objects, rows(26))
    assert list(map(len, objects.chunks(name))) == [64, 64, 64, 16]
    chunks = objects.chunks(name)
    next(chunks)
    chunks.close()
    objects.close()
    assert all(process.returncode is not None for process in git_processes)


def test_the_oldest_blobs_make_room(objects, batch_requests, monkeypatch):
    monkeypatch.setattr(module, "_RECENT_BYTES", 4)
    a, b, c = (stored(objects, data) for data in (b"aa", b"bb", b"cc"))
    for name in (a, b, a, c, c, b, a):
        objects.read(name)
    assert batch_requests["--batch"] == [[a], [b], [c], [a]]


@pytest.mark.parametrize("ask", ["read", "size", "read_if_small"])
def test_a_missing_blob_is_an_error(objects, ask):
    with pytest.raises(GitError, match=MISSING):
        getattr(objects, ask)(MISSING)


@pytest.mark.parametrize("limit", [99_999, 100_000])
def test_a_blob_that_breaks_off_is_an_error_and_no_short_text(objects, monkeypatch, limit):
    monkeypatch.setattr(module, "LARGE", limit)
    file = loose_file(objects, name := stored(objects, random.Random(0).randbytes(100_000)))
    file.write_bytes(file.read_bytes()[:50_000])
    assert objects.size(name) == 100_000
    with pytest.raises(GitError, match="damaged"):
        objects.read_if_small(name) if limit == 100_000 else objects.read(name)


@pytest.mark.parametrize("small", [False, True])
def test_expected_blobs_come_in_batches(objects, batch_requests, git_processes, small):
    names = [stored(objects, b"%0160d" % number) for number in range(7)]
    objects.prefetch([*names, MISSING], small=small)
    assert len(git_processes) == (not small)
    assert [objects.read(name) for name in names] == [b"%0160d" % number for number in range(7)]
    assert batch_requests["--batch"] == [names[:3], names[3:6], [names[6], MISSING]]


def test_a_batch_leaves_out_what_is_at_hand_or_big(objects, batch_requests):
    a, known, big, b = (stored(objects, data) for data in (b"a", b"known", b"x" * 161, b"b"))
    objects.read(known)
    objects.prefetch([a, big, known, unstored(objects, b"new"), b])
    objects.read(a)
    assert batch_requests["--batch"][1:] == [[a]]


def test_many_sizes_are_asked_for_at_once_and_only_once(objects, batch_requests, git_processes):
    names = [stored(objects, b"x" * size) for size in range(4)]
    for _ in range(2):
        objects.prefetch([*names, *(unstored(objects, b"y" * size) for size in range(1, 5))])
    assert list(map(objects.size, names)) == [0, 1, 2, 3]
    assert (len(git_processes), batch_requests["--batch-check"]) == (1, [])


def test_what_lfs_lacks_is_told_from_the_blobs_of_a_pointers_size(objects, batch_requests, git_processes):
    absent = [unfetched(objects, b"%d" % number) for number in range(4)]
    short = [*absent, fetched(objects, b"here"), stored(objects, b"x" * 130)]
    assert objects.missing_from([*short, stored(objects, b"text"), unstored(objects, b"new")]) == set(absent)
    fetched(objects, b"here too")
    assert not objects.missing_from([unstored(objects, pointer_to(b"here too"))])
    first, second = batch_requests["--batch"]
    assert sorted(first + second) == sorted(short)
    assert batch_requests["--batch-check"] == []


@pytest.mark.parametrize("held", [8 * 30, 8 * 30 - 1])
def test_old_versions_of_a_large_log_are_read_as_starts_of_the_newest(
    objects, git_processes, monkeypatch, held
):
    monkeypatch.setattr(module, "_HELD_BYTES", held)
    texts = [rows(1), rows(8), rows(12), rows(28), rows(30)]
    versions = [stored(objects, text) for text in texts]
    objects.trace_growth(versions)
    for name in versions[:-1]:
        loose_file(objects, name).unlink()
    streams = [
        process for process in git_processes if process.returncode is not None and "--batch" in process.args
    ]
    assert len(streams) == (1 if held == 8 * 30 else 4)  # once, if it may be held in memory
    for name, text in zip(versions, texts, strict=True):
        assert (objects.longest_version(name), objects.size(name), objects.read(name)) == (
            versions[-1],
            len(text),
            text,
        )
    assert objects.read_if_small(versions[0]) is None
    assert list(objects.chunks(versions[1])) == [rows(8)]
    monkeypatch.setattr(module, "CHUNK", 63)
    assert list(map(len, objects.chunks(versions[1]))) == [63, 1]


def test_old_versions_are_never_asked_for(objects, batch_requests):
    versions = [stored(objects, rows(count)) for count in range(1, 6)]
    objects.trace_growth(versions)
    assert [objects.read(name) for name in versions] == [rows(count) for count in range(1, 6)]
    assert batch_requests == {"--batch": [versions[-1:]], "--batch-check": []}
    assert objects.known_to_grow(versions[0], versions[1])
    assert objects.known_to_grow(versions[1], versions[1])
    assert not objects.known_to_grow(versions[1], versions[0])


def test_a_cut_or_a_rewrite_begins_a_new_line_of_versions(objects, batch_requests):
    texts = (b"a\n", b"a\nb\n", b"c\nd\n", b"c\n", b"c\ne", b"c\nee\n")
    a, ab, cd, c, ce, cee = versions = [stored(objects, text) for text in texts]
    objects.trace_growth(versions)
    assert list(map(objects.longest_version, versions)) == [ab, ab, cd, ce, ce, cee]
    assert batch_requests["--batch"] == [[cee], [ce], [ab]]
    objects.trace_growth([c, cd, unstored(objects, b"c\nd\nf\n")])
    assert (objects.longest_version(c), objects.known_to_grow(a, cd)) == (ce, False)


def test_a_shorter_version_need_not_be_a_start(objects):
    old, new = stored(objects, b"a\n"), stored(objects, b"b\nc\n")
    objects.trace_growth([old, new])
    assert not objects.known_to_grow(old, new)


def test_a_version_on_disk_proves_nothing_about_stored_ones(objects):
    """A filter may stand between its bytes and its id."""
    old, new = stored(objects, b"a\n"), unstored(objects, b"a\nb\n")
    objects.trace_growth([old, new])
    assert objects.longest_version(old) == old


def test_a_version_that_lfs_lacks_is_read_as_the_start_of_one_that_it_has(objects):
    old, new, newest = unfetched(objects, rows(1)), fetched(objects, rows(2)), unfetched(objects, rows(3))
    objects.trace_growth([old, new, newest])
    assert (objects.longest_version(old), objects.size(old), objects.read(old)) == (new, 8, rows(1))


def test_the_seam_of_a_blob_is_found_without_reading_it(objects, batch_requests):
    assert objects.boundary_after(stored(objects, b"ab"), [b"abcd"]) == b"bc"
    assert objects.boundary_after(stored(objects, b""), [b"abcd"]) == b"a"
    assert objects.boundary_after(unstored(objects, b"abc"), [b"abcd"]) == b"cd"
    assert batch_requests["--batch"] == []


def test_the_seam_under_sha256(tmp_path, repo):
    repo.git("init", "-q", "--object-format=sha256", tmp_path / "new")
    objects = module.Objects(Repository.find(tmp_path / "new"))
    name = objects.repository.run("hash-object", "-w", "--stdin", feed=b"ab").decode().strip()
    assert objects.boundary_after(name, [b"abcd"]) == b"bc"
    objects.close()
