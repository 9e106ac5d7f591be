"""The commands of docs/guides/recipes.md, exactly as written there."""

import re

import pytest

from repo import PROJECT, WHY, Repo

pytestmark = pytest.mark.slow

PAGE = (PROJECT / "docs/guides/recipes.md").read_text()
KEY = "ghp_" + "Wm4tR8kVb1Zq6Ly3" + "Xd9Jc2Ns7Fh5Ga0PuT4e"
BOOK = "docs/book/"


def blocks(*titles):
    sections = re.split(r"^#{2,3} ", PAGE, flags=re.MULTILINE)
    chosen = [next(text for text in sections if text.startswith(title)) for title in titles]
    return [block for text in chosen for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL)]


def add(book, path, text, subject):
    book.append({BOOK + path: text})
    return book.commit(subject + WHY)


@pytest.mark.parametrize("landing", ["merge", "squash", "rebase"])
def test_revert_a_pull_request_and_keep_its_entries(ci_book, landing):
    ci_book.append({"threadbook.yml": "\nhistory: {trunk: main}\n", "pump.py": "RATE = 1\n"})
    ci_book.commit("Run the pump, and review changes" + WHY)
    ci_book.git("switch", "-qc", "faster")
    ci_book.write({"pump.py": "RATE = 9\n", "valve.py": "OPEN = True\n"})
    first = ci_book.commit("Pump faster" + WHY)
    add(ci_book, "entries/faster.md", "# Pump faster\n\nNine litres a minute.\n", "Decide to pump faster")
    add(
        ci_book,
        "session-log.md",
        "\n## 2026-05-01 Session 1: pump\n\nSped it up.\n",
        "Log the work on the pump",
    )
    ci_book.git("switch", "-q", "main")
    ci_book.git("merge", {"merge": "--no-ff", "squash": "--squash", "rebase": "--ff-only"}[landing], "faster")
    landed = ci_book.commit("Pump faster" + WHY) if landing == "squash" else ci_book.git("rev-parse", "HEAD")
    add(ci_book, "entries/faster.md", "\nThe pipe burst.\n", "Add that the pipe burst")
    before = add(ci_book, "session-log.md", "\n## 2026-05-02 Session 2: flood\n\nMopped.\n", "Log the flood")

    names, *steps = blocks("Revert")
    names = names.replace("4f2a9c1", landed) + (f"BEFORE={first}^\n" if landing == "rebase" else "")
    ci_book.run("sh", "-ec", "".join([names, *steps]))
    assert ci_book.git("diff", "--name-status", before, "HEAD").splitlines() == ["M\tpump.py", "D\tvalve.py"]
    assert ci_book.read("pump.py") == "RATE = 1\n"
    assert not ci_book.git("status", "--porcelain")


def test_fix_brings_back_what_a_plain_revert_deleted(ci_book):
    text = ci_book.read(BOOK + "entries/count.md")
    ci_book.git("revert", "--no-edit", "HEAD")
    ci_book.launch("check", "--fix")
    assert ci_book.read(BOOK + "entries/count.md") == text


@pytest.fixture
def erase(ci_book, tmp_path):
    def follow(step):
        ci_book.git("tag", "-a", "v1", "-m", "The first season")
        ci_book.git("branch", "side", "HEAD^")
        ci_book.git("clone", "-q", "--bare", ".", tmp_path / "server.git")
        admin = Repo(tmp_path)
        admin.env = ci_book.env | {"URL": str(tmp_path / "server.git")}
        _, *steps, verify, push = blocks("1.", step, "3.", "4.")
        admin.run("sh", "-ec", "".join(steps))
        assert admin.run("sh", "-c", verify, cwd="erasing").stdout.startswith("0\n")
        admin.run("sh", "-ec", push, cwd="erasing")
        assert not list(tmp_path.glob("*.txt"))

        admin.git("clone", "-q", "--no-local", "server.git", "after")
        after = Repo(tmp_path / "after")
        assert after.git("rev-list", "--count", "HEAD") >= ci_book.git("rev-list", "--count", "HEAD")
        assert after.errors() == []
        return after, after.git("cat-file", "--batch-all-objects", "--batch")

    return follow


@pytest.mark.parametrize("redacted", [False, True])
def test_erase_a_key(ci_book, erase, tmp_path, redacted):
    add(ci_book, "entries/pump.md", f"# Pump\n\nIt signs in with {KEY} at dawn.\n", f"Record the login {KEY}")
    add(ci_book, "entries/pump.md", "\nAnd at dusk.\n", "Add the second run of the pump")
    if redacted:
        ci_book.launch("redact", check=False)
        ci_book.commit(f"Redact the pump's login{WHY}\n\nRedacts: {BOOK}entries/pump.md")
    assert f"secret-{'in-history' if redacted else 'found'} {BOOK}entries/pump.md" in ci_book.errors()
    (tmp_path / "key.txt").write_bytes(f"{KEY}\r\n\r\n".encode())
    after, everything = erase("2a.")
    assert KEY not in everything
    assert re.search(r"with \[REDACTED:\S+] at dawn.\n\nAnd at dusk.", after.read(BOOK + "entries/pump.md"))


def test_erase_a_person_from_an_adopted_book(ci_book, erase):
    person = "# Wenna Quillfeather\n\n## Knows\n\n- The cellar floods\n\n## Doesn't Know\n"
    adopted = add(ci_book, "people/wenna-quillfeather.md", person, "Meet Wenna Quillfeather")
    ci_book.append({"threadbook.yml": f"\nhistory:\n  since: {adopted}\n"})
    ci_book.commit("Start the audit here" + WHY)
    call = "# A call\n\n[Wenna](../people/wenna-quillfeather.md#knows) rang. [[Wenna Quillfeather]] sells.\n"
    add(ci_book, "entries/call-with-wenna.md", call, "Record the call with Wenna")
    add(ci_book, "entries/call-with-wenna.md", "\nMs QUILLFEATHER rang again.\n", "Add the second call")
    add(ci_book, "state.md", "\nSee [the call](entries/call-with-wenna.md).\n", "Point to the call")

    after, everything = erase("2b.")
    assert not re.search("wenna|quillfeather|cellar", everything, re.IGNORECASE)
    kept = "# A call\n\nSomeone rang. Someone sells.\n\nMs Someone rang again.\n"
    assert after.read(BOOK + "entries/call-with-someone.md") == kept
    assert "(entries/call-with-someone.md)" in after.read(BOOK + "state.md")
