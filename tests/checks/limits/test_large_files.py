"""Large files, scaled down: the sizes at which the checker begins to stream are lowered to match."""

import json
import random
import shutil
import tracemalloc
from unittest.mock import Mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import threadbook
from fake_secrets import fake
from repo import WHY, Repo
from runner import run_both_ways
from threadbook.base.text import canonical, canonical_chunks, each_line
from threadbook.checks.quotes import QuotableFile
from threadbook.scan import files
from threadbook.scan.secrets import find_secrets

KEY = fake("openrouter")
TRANSCRIPT = "".join(
    json.dumps({"text": f"the pears of row {n} are late"}) + "\n" for n in range(2000)
).encode()
ATTACHMENT = b"\0" + bytes(range(1, 256)) * 300
needs_lfs = pytest.mark.skipif(not shutil.which("git-lfs"), reason="Git LFS is not installed")


@pytest.fixture
def scaled(monkeypatch):
    monkeypatch.setattr("threadbook.git.objects.LARGE", 20_000)
    monkeypatch.setattr("threadbook.git.objects._HELD_BYTES", 20_000)
    monkeypatch.setattr("threadbook.git.objects.CHUNK", 9000)
    monkeypatch.setattr("threadbook.book.snapshot.CHUNK", 9000)
    monkeypatch.setattr(files, "STRIDE", 10_000)
    monkeypatch.setattr(files, "OVERLAP", 2000)


def errors(book, **options):
    return [
        (finding.rule, finding.path, finding.line)
        for finding in threadbook.check(book.path, **options).errors
    ]


def with_lfs(book):
    book.git("lfs", "install", "--local")
    book.git("lfs", "track", "raw/big*")
    book.commit("Keep large files in LFS" + WHY)


@pytest.mark.parametrize("lfs", [False, pytest.param(True, marks=needs_lfs)])
@pytest.mark.parametrize("content", [TRANSCRIPT, ATTACHMENT], ids=["transcript", "attachment"])
@pytest.mark.slow
def test_the_life_of_a_large_file(book, scaled, content, lfs):
    if lfs:
        with_lfs(book)
    book.write({"raw/big": content + f"\nkey {KEY}\n".encode()})
    found = [("secret-found", "raw/big", content.count(b"\n") + 2)]
    assert errors(book) == found
    book.git("add", "-A")
    assert errors(book, staged=True) == found

    book.write({"raw/big": content})
    book.commit("Keep the survey" + WHY)
    book.append({"raw/big": "More.\n"})
    assert errors(book) == []
    book.commit("Extend the survey" + WHY)
    book.git("mv", "raw/big", "raw/bigger")
    assert errors(book) == []
    book.commit("Rename the survey" + WHY)

    (book.path / "raw/bigger").unlink()
    assert errors(book) == [("history-removed", "raw/bigger", None)]
    book.write({"raw/bigger": content[:50_000] + b"!" + content[50_000:] + b"More.\n"})
    line = content[:50_000].count(b"\n") + 1 if content is TRANSCRIPT else None
    (before,) = threadbook.check(book.path).errors
    assert (before.rule, before.line) == ("history-rewritten", line)
    book.commit("Swap the survey" + WHY)
    assert [finding.id for finding in threadbook.check(book.path).errors] == [before.id]


def test_a_key_that_was_redacted_from_a_large_file_is_found_in_history(book, scaled):
    book.write({"raw/big": TRANSCRIPT})
    for n in range(5):  # enough versions for each to be proved a start of the last
        book.append({"raw/big": f"key {KEY}\n" if n == 2 else "More.\n"})
        book.commit("Extend the survey" + WHY)
    leaked = book.git("rev-parse", "HEAD~2")
    book.write({"raw/big": book.read("raw/big").replace(KEY, "[REDACTED:openrouter-key]")})
    (found,) = threadbook.check(book.path).errors
    assert (found.rule, found.line, found.commit) == ("secret-in-history", 2003, leaked)
    assert "2003 | key [openrouter-key]" in str(found)


@needs_lfs
@pytest.mark.slow
def test_growth_is_proved_from_the_pointers_of_versions_that_were_not_fetched(book, scaled, tmp_path):
    with_lfs(book)
    store = book.path / ".git/lfs/objects"
    book.write({"raw/big": TRANSCRIPT})
    for _ in range(3):
        shutil.rmtree(store, ignore_errors=True)
        book.append({"raw/big": "More.\n"})
        book.commit("Extend the survey" + WHY)
    assert errors(book) == []

    book.git("config", "filter.lfs.process", "")  # or git would store the file again
    book.git("config", "filter.lfs.required", "false")
    book.git("config", "filter.lfs.clean", "")
    book.write({"raw/big": book.git("show", "HEAD:raw/big") + "\n"})
    store.rename(tmp_path / "away")
    assert "git lfs fetch --all" in book.spawn("check", check=False).stdout
    (tmp_path / "away").rename(store)
    assert book.spawn("check").returncode == 0


@needs_lfs
@pytest.mark.slow
def test_what_lfs_has_not_fetched_is_a_warning_until_it_is_fetched(book, tmp_path):
    with_lfs(book)
    for text in ("One.\n", "One.\nTwo.\n"):
        book.write({"raw/big-a": text, "raw/big-b": f"key {KEY}\n"})
        book.commit("Keep the survey" + WHY)
    book.git("clone", "-q", book.path.as_uri(), tmp_path / "clone")
    clone = Repo(tmp_path / "clone")

    def found(*flags):
        findings = run_both_ways(clone.path, "check", "--format", "json", *flags).findings
        return [finding for finding in findings if finding["rule"] in ("history-incomplete", "secret-found")]

    (unread,) = found()
    assert (unread["severity"], found()) == ("warning", [unread])
    assert "raw/big-a and raw/big-b" in unread["message"]
    assert "of raw/big-a, so" in found("--base", "HEAD~")[0]["message"]
    assert found("--base", "HEAD") == found("--staged") == []
    clone.git("lfs", "fetch")  # not the older version, which the newer one begins with
    assert [finding["rule"] for finding in found()] == ["secret-found"]


@pytest.mark.slow
def test_no_large_file_is_held_in_memory(book):
    with (book.path / "raw/film").open("wb") as file:
        file.truncate(32 << 20)
    book.commit("Keep the film" + WHY)
    threadbook.check(book.path, base="HEAD")  # imports all that it needs
    book.append({"raw/film": f"\nkey {KEY}\n"})
    with (book.path / "raw/film").open("r+b") as file:
        file.write(b"!")
    tracemalloc.start()
    try:
        found = errors(book)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert found == [("history-rewritten", "raw/film", None), ("secret-found", "raw/film", 2)]
    assert peak < 28 << 20


@pytest.mark.slow
def test_fixing_holds_no_attachment_in_memory(book, scaled):
    film = ATTACHMENT * 60
    book.write({"raw/film": film})
    book.commit("Keep the film" + WHY)
    book.append({"raw/count.md": f"key {KEY}\n"})
    book.cli("redact", "raw/count.md")  # imports most of what the others need
    book.cli("check", "--fix")
    book.write({"raw/film": b"!" + film})
    book.git("add", "raw/film")
    tracemalloc.start()
    try:
        book.cli("check", "--fix")
        book.cli("redact", "--text", "Ottoline")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < len(film) / 2
    assert (book.files()["raw/film"], book.files()["raw/film-edited"]) == (film, b"!" + film)


def test_a_large_text_is_redacted_and_restored_across_its_chunks(book, scaled, monkeypatch):
    encoding = "utf-16"
    monkeypatch.setattr("threadbook.commands.write.streams.CHUNK", 9000)
    text = TRANSCRIPT.decode().replace("\n", "\r\n") + f"key {KEY}\r\n"
    book.write({"raw/big": text.encode(encoding)})
    book.commit("Keep the survey" + WHY)
    book.cli("redact", "--text", "pears", "--kind", "fruit")
    text = text.replace("pears", "[REDACTED:fruit]")
    assert book.files()["raw/big"] == text.encode(encoding)
    book.commit("Hide the fruit" + WHY + "\n\nRedacts: raw/big")
    book.write({"raw/big": text.replace(f"key {KEY}\r\n", "").encode(encoding)})
    book.cli("check", "--fix", status=1)
    assert book.files()["raw/big"] == text.replace(KEY, "[REDACTED:openrouter-key]").encode(encoding)


@pytest.mark.parametrize(
    ("argv", "where", "status", "words"),
    [
        (
            ["check", "--fix"],
            "commands.fix.restore.lines_in",
            1,
            "Cannot restore raw/count.md: it is too large",
        ),
        (["redact"], "commands.fix.redact.join_chunks", 1, "Cannot redact raw/count.md: it is too large"),
        (["check", "--fix"], "checks.append_only.texts.TextVersions.lines", 2, "not enough memory"),
    ],
)
def test_a_lack_of_memory_is_named_and_changes_nothing(book, monkeypatch, argv, where, status, words):
    book.edit("raw/count.md", "north", KEY)
    before = book.files()
    monkeypatch.setattr(f"threadbook.{where}", Mock(side_effect=MemoryError))
    assert words in book.cli(*argv, status=status).output
    assert book.files() == before


@pytest.mark.parametrize("kind", ["openrouter", "private-key"])
def test_a_key_on_the_edge_of_a_window_is_found_once_and_never_quoted(scaled, kind):
    for start in range(files.STRIDE - len(fake(kind)) - 20, files.STRIDE + 20, 13):
        data = TRANSCRIPT[:start] + f"\n{fake(kind)}\n".encode() + TRANSCRIPT[:15_000]
        hits = [hit for window in files.windows([data]) for hit in window.own_hits(find_secrets)]
        assert len(hits) == 1
        assert hits == find_secrets(data)
        lines = range(hits[0].line, hits[0].line + fake(kind).count("\n") + 1)
        source = QuotableFile(data)
        assert {source.quote(line)[0].text for line in (*lines, *lines)} == {f"[{hits[0].kind}]"}


@settings(max_examples=60)
@given(st.text("a\r\né🍐"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]), st.integers(1, 7))
def test_chunks_read_as_the_whole_does(text, encoding, size):
    data = ("a" * 8000 + text).encode(encoding)
    first = len(("a" * 8000).encode(encoding))
    chunks = [data[:first], *(data[at : at + size] for at in range(first, len(data), size))]
    assert b"".join(canonical_chunks(chunks)) == canonical(data)
    assert list(each_line(chunks)) == canonical(data).split(b"\n")


@pytest.mark.parametrize("limit", ["MAX_TEXT_BYTES", "MAX_TEXT_LINES"])
def test_a_text_too_large_to_compare_may_grow_and_can_be_restored(book, scaled, monkeypatch, limit):
    monkeypatch.setattr(f"threadbook.checks.append_only.texts.{limit}", 1000)
    book.write({"raw/big": TRANSCRIPT})
    book.commit("Keep the survey" + WHY)
    book.append({"raw/big": "More.\n"})
    assert errors(book) == []
    edited = TRANSCRIPT.replace(b"row 7 ", b"row 8 ")
    book.write({"raw/big": edited})
    assert errors(book) == [("history-rewritten", "raw/big", None)]
    book.cli("check", "--fix")
    assert [file.read_bytes() for file in sorted(book.path.glob("raw/big*"))] == [TRANSCRIPT, edited]


def test_chance_bytes_in_an_attachment_are_no_password():
    noise, label = random.Random(1).randbytes(200), b" pwd:"
    value = b"k\xe99#Tz\xf6q7 "
    assert find_secrets(noise + label + value + noise) == []
    assert [hit.kind for hit in find_secrets(b"In Latin-1," + label + value)] == ["password"]
    assert [hit.kind for hit in find_secrets(noise + label + b"k9#Tzq7w " + noise)] == ["password"]
