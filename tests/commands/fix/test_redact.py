import io
import json
import re
import unicodedata
import zipfile

import pytest

from fake_secrets import fake
from repo import BOOK, WHY

RAW, KEY, MARK = "raw/count.md", fake("github"), "[REDACTED:github-token]"


def leaks(book, *output):
    kept = [*book.files().values(), *book.files(".git/threadbook").values(), *map(str.encode, output)]
    return any(KEY[8:].encode() in data for data in kept)


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_committed_key_is_redacted_and_rotated_by_following_the_hints(book, by_hand):
    book.append({RAW: f"Use {KEY} for now.\n", "entries/count.md": f"Key: {KEY}\n"})
    book.commit("Keep the call" + WHY)
    book.git("update-ref", "refs/remotes/origin/main", "HEAD")
    found = book.cli("check", status=1).output
    output = book.follow_hint(found, "threadbook redact")
    assert book.read(RAW) == BOOK[RAW] + f"Use {MARK} for now.\n"
    assert "History still holds" in output
    rotated = book.follow_hint(output, "--rotated")
    book.follow_hint(output, "git commit" if by_hand else "save")
    assert f"Redacts: {RAW}" in book.git("log")
    assert not leaks(book, found, output, rotated, book.cli("check").output)
    assert "nothing to redact" in book.follow_hint(output, "--rotated")


def test_the_id_of_a_key_in_a_file_still_names_it_in_history(book):
    book.append({RAW: KEY + "\n"})
    book.commit("Keep the call" + WHY)
    name = book.finding("secret-found")["id"]
    book.cli("redact", name.upper())
    book.follow_hint(book.cli("redact", name, status=2).output, "--rotated")
    assert book.errors() == []


def test_a_key_in_a_commit_message_can_be_rotated(book):
    book.append({RAW: "More.\n"})
    book.commit(f"Keep the call\n\nFetched with {KEY}")
    book.git("update-ref", "refs/remotes/origin/main", "HEAD")
    book.follow_hint(book.cli("check", status=1).output, "--rotated")
    assert not leaks(book, book.cli("check").output)


def test_a_dry_run_changes_nothing_and_a_path_limits_the_work(book):
    book.append({RAW: KEY + "\n", "state.md": fake("npm") + "\n"})
    before = book.files()
    output = book.cli("redact", "--dry-run", "--rotated").output
    assert output.count("Would redact") == 2
    assert book.files() == before
    book.cli("redact", "count.md", cwd="raw")
    assert book.errors() == ["secret-found state.md"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "latin-1"])
@pytest.mark.slow
def test_no_other_byte_changes(book, encoding):
    block = fake("private-key").replace("\n", "\r\n")
    text = "Café\r\nb\nc\rd {} é\r\n\r\n{}\r\nlast {}"
    book.write({"raw/odd.txt": text.format(KEY, block, KEY).encode(encoding)})
    book.commit("Keep the notes" + WHY)
    book.cli("redact", "--rotated")
    assert book.files()["raw/odd.txt"] == text.format(MARK, "[REDACTED:private-key]", MARK).encode(encoding)
    book.save()
    assert book.errors() == []


def test_a_transcript_stays_json(book):
    def rows(key, block):
        return [{"text": f'say "{key}"\n'}, {"text": f"é\n{block}\nend"}, {"call": json.dumps({"k": block})}]

    book.write({"raw/chat.jsonl": "".join(json.dumps(row) + "\n" for row in rows(KEY, fake("private-key")))})
    book.commit("Keep the chat" + WHY)
    book.cli("redact", "--rotated")
    assert [*map(json.loads, book.read("raw/chat.jsonl").splitlines())] == rows(
        MARK, "[REDACTED:private-key]"
    )
    assert book.errors() == []


@pytest.mark.parametrize("on_disk", [f"Use {KEY}\n", f"Use {KEY}\nUnstaged.\n", "Use it.\n"])
def test_the_staged_version_is_redacted_too_and_no_more_is_staged(book, on_disk):
    book.write({"raw/b.md": f"Use {KEY}\n"})
    book.git("add", "-A")
    book.write({"raw/b.md": on_disk})
    output = book.follow_hint(book.cli("check", "--staged", status=1).output, "threadbook redact")
    assert book.git("show", ":raw/b.md") == f"Use {MARK}"
    assert book.read("raw/b.md") == on_disk.replace(KEY, MARK)
    assert "History" not in output


def test_text_is_found_however_it_is_spelt_but_not_inside_other_words(book):
    decomposed = unicodedata.normalize("NFD", "Zoë")
    book.append({RAW: f'Ask Zoë, {decomposed}, "a\\nZo\\u00eb", ZOË or Zoëlle.\n'})
    book.commit("Keep the call" + WHY)
    output = book.cli("redact", "--text", "Zoë", "--kind", "name").output
    assert book.read(RAW).endswith('Ask {0}, {0}, "a\\n{0}", ZOË or Zoëlle.\n'.format("[REDACTED:name]"))
    assert f"longer word, at {RAW}:3" in output
    assert "nothing to redact" in book.cli("redact", "--text", "name").output
    book.follow_hint(output, "git commit")
    assert book.errors() == []


def test_what_cannot_be_redacted_is_named_and_the_rest_is_done(book):
    book.write({"raw/dump.bin": f"\0 {KEY} \0", "raw/b.md": f"Use {KEY}\n"})
    assert "Cannot redact raw/dump.bin: it is not text" in book.cli("redact", status=1).output
    assert book.read("raw/b.md") == f"Use {MARK}\n"
    assert "whole sentence" in book.cli("redact", "--text", "Nine are cankered.", status=1).output
    assert book.read("entries/count.md") == BOOK["entries/count.md"]


@pytest.mark.parametrize(
    ("args", "output"),
    [
        (["0123456789ab"], "has the id"),
        (["nowhere.md"], "there is no nowhere.md"),
        (["code.py"], "no file of this book"),
        (["--text", "a"], "two characters"),
        (["--text", "Mira", "--kind", "mira"], "must not repeat"),
        (["--text", "Mira", "0123456789ab"], "not with ids"),
    ],
)
def test_bad_input_is_refused(book, args, output):
    book.write({"code.py": KEY})
    assert output in book.cli("redact", *args, status=2).output


def test_during_a_merge_the_hint_finishes_the_merge(book):
    book.git("switch", "-qc", "side")
    book.append({RAW: f"Use {KEY} for now.\n"})
    book.commit("Keep the call" + WHY)
    book.git("switch", "-q", "main")
    book.append({"state.md": "More.\n"})
    book.commit("Note the weather" + WHY)
    book.git("merge", "--no-commit", "side")
    output = book.cli("redact", "--rotated").output
    book.follow_hint(output, "git add")
    book.follow_hint(output, "git commit")
    assert (book.git("status", "--porcelain"), book.errors()) == ("", [])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("at 9 Quay\r\nRoad now.\r\n", "at @\r\n@ now.\r\n"),
        ("> at 9  \n> > Quay\n> Road, Hull.\n", "> at @  \n> > @\n> @, Hull.\n"),
        ("- at 9 Quay\n    Road\n- at 9\n- Quay Road\n", "- at @\n    @\n- at @\n- @\n"),
        ("at 9\u00a0Quay&nbsp;Road and 9\tQuay  Road.\n", "at @ and @.\n"),
        ('{"a": "at 9 Quay\\r\\n> Road", "b": "9\\u00a0Quay\\\\nRoad"}\n', '{"a": "at @", "b": "@"}\n'),
        ("at 9 Quay Road and 9 Quay\nRoadside.\n", "at @ and 9 Quay\nRoadside.\n"),
    ],
    ids=["CRLF", "quote", "list", "spaces", "JSON", "longer word"],
)
def test_text_is_followed_over_line_ends_and_passes_as_a_redaction(book, text, expected):
    book.write({"raw/letter.txt": text})
    book.commit("Keep the letter" + WHY)
    book.follow_hint(book.cli("redact", "--text", "9 Quay Road", "--kind", "address").output, "git commit")
    assert book.read("raw/letter.txt") == expected.replace("@", "[REDACTED:address]")
    assert book.errors() == []


def test_files_that_cannot_be_searched_or_rewritten_are_named_and_left_whole(book):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("letter.txt", "Write to 9 Quay\nRoad. " * 9)
    files = {
        "raw/post.zip": packed.getvalue(),
        "raw/deed.pdf": b"%PDF-1.4\n(9 Quay Road) Tj\n",
        "raw/scan.pdf": b"%PDF-1.4\nstream\n",
        "raw/door.png": b"\x89PNG\r\n\x1a\n\0\0",
        "raw/talk.wav": b"RIFF\0\0",
        "raw/film.txt": b"version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 9\n" % (b"a" * 64),
    }
    book.write({**files, "raw/9-quay-road.md": "A house.\n"})
    book.commit("Keep the papers of 9 Quay\nRoad" + WHY)
    output = book.cli("redact", "--text", "9 Quay Road", status=1).output
    assert re.findall(r"Cannot redact (\S+):", output) == ["raw/deed.pdf", "raw/post.zip"]
    unsearched = ["raw/door.png", "raw/film.txt", "raw/scan.pdf", "raw/talk.wav"]
    assert re.findall(r"Could not search (\S+):", output) == unsearched
    assert "in the name of raw/9-quay-road.md" in output
    assert "in the message of" in output
    assert files.items() <= book.files().items()


@pytest.mark.parametrize("target", ["id", "path"])
@pytest.mark.parametrize("original_is_gone", [False, True])
def test_a_bare_copy_can_be_named(book, target, original_is_gone):
    password = "Vq7" + "xT!k29Lm" + "zR4w"
    book.append({"people/mira.md": f"\ndb password: {password}\n", RAW: f"Try {password} first.\n"})
    book.commit("Keep the call" + WHY)
    if original_is_gone:
        book.write({"people/mira.md": BOOK["people/mira.md"]})
    book.cli("redact", book.finding("secret-copied")[target])
    assert not any(password.encode() in data for data in book.files().values())
