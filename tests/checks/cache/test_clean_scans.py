"""What the cache spares the scan for secrets, and what it must not hide."""

from fake_secrets import fake
from runner import run_both_ways
from threadbook.checks import secret_scan
from threadbook.scan import secrets
from threadbook.scan.files import STRIDE

FILLER = "The rain went on all day.\n"


def test_a_large_file_that_grew_is_scanned_only_where_it_is_new(book, monkeypatch):
    book.write({"raw/chat.txt": FILLER * (5 * STRIDE // 2 // len(FILLER))})
    assert book.errors() == []
    book.append({"raw/chat.txt": fake("anthropic") + "\n"})
    sizes, scan = [], secrets._scan
    monkeypatch.setattr(secrets, "_scan", lambda data: sizes.append(len(data)) or scan(data))
    assert book.errors() == ["secret-found raw/chat.txt"]
    assert STRIDE // 2 < max(sizes) < STRIDE


def test_the_old_files_of_a_commit_with_a_finding_are_not_scanned_by_every_check(book, monkeypatch):
    book.commit_files({"places/shed.md": "# Shed\n", "places/well.md": f"# Well\n\n{fake('anthropic')}\n"})
    book.commit_files({"places/shed.md": "# Shed\n\nIt leans.\n", "places/well.md": "# Well\n"})
    for _ in range(2):
        run_both_ways(book.path, "check")
    scanned, scan = [], secret_scan.cached_scan
    monkeypatch.setattr(secret_scan, "cached_scan", lambda *args: scanned.append(args[1]) or scan(*args))
    assert book.errors() == ["secret-in-history places/well.md"]
    assert book.git("rev-parse", "HEAD^:places/well.md").strip() in scanned
    assert book.git("rev-parse", "HEAD^:places/shed.md").strip() not in scanned
