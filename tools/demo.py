"""`make demo`: make a book, work in it, break it, and watch the checker catch that."""

import os
import random
import shlex
import shutil
import string
import subprocess
import sys
from pathlib import Path

import vocabulary

BOOK = Path(sys.argv[1] if sys.argv[1:] else Path(__file__).resolve().parents[1] / "build/demo").resolve()
SECRET = "The orchard is mortgaged"


def step(title: str) -> None:
    print(f"\n\x1b[1m{title}\x1b[0m" if sys.stdout.isatty() else f"\n# {title}", flush=True)


def run(*argv: str, status: int = 0) -> None:
    """Show a command and run it in the book. Stop the demo unless it exits with `status`."""
    print(f"$ {shlex.join(argv)}", flush=True)
    result = subprocess.run(
        [shutil.which(argv[0]) or argv[0], *argv[1:]], cwd=BOOK, stderr=sys.stdout, check=False
    )
    if result.returncode != status:
        raise SystemExit(f"The demo expected exit code {status}, and got {result.returncode}.")


def edit(pattern: str, old: str, new: str) -> None:
    """Replace `old` in the one file that matches `pattern`, or append `new` if `old` is empty."""
    (path,) = BOOK.glob(pattern)
    print(f"(edits {path.relative_to(BOOK).as_posix()})", flush=True)
    text = path.read_text("utf-8")
    path.write_text(text.replace(old, new, 1) if old else text + new, "utf-8")


def main() -> None:
    if (BOOK / "threadbook.yml").exists():
        shutil.rmtree(BOOK)
    BOOK.mkdir(parents=True, exist_ok=True)
    os.environ["PATH"] = str(Path(sys.executable).parent) + os.pathsep + os.environ["PATH"]
    os.environ |= {"THREADBOOK": shutil.which("threadbook") or "", "GIT_CONFIG_GLOBAL": os.devnull}
    for role in ("AUTHOR", "COMMITTER"):
        os.environ |= {f"GIT_{role}_NAME": "Demo", f"GIT_{role}_EMAIL": "demo@example.org"}
    vocabulary.provide(BOOK.parent / "vocabulary")
    subprocess.run(["git", "init", "-q", "-b", "main"], cwd=BOOK, check=True)

    step("1. Make a book for a novel")
    run("threadbook", "init", "--domain", "fiction", "--name", "The Orchard", "--ci", "none", "--defaults")

    step("2. Work in it, and save the session")
    run("threadbook", "new", "character", "Mira")
    run("threadbook", "new", "character", "Tomas")
    run("threadbook", "tell", "Tomas", SECRET)
    edit("people/characters/mira.md", "## Doesn't Know\n", f"## Doesn't Know\n\n- {SECRET}\n")
    run("threadbook", "new", "chapter", "Chapter 1: Frost")
    edit("drafts/chapter-1*", "", "\nMira counted 212 pear trees, and Tomas let her.\n")
    run("threadbook", "publish", "Chapter 1")
    run("threadbook", "save", "-m", "Open on the tree count", "--why", "The reader must see what is at stake")
    run("threadbook", "knows", SECRET)

    step("3. Break it as a forgetful model would: rewrite a chapter, spill a secret, paste a key")
    edit("entries/chapters/*frost.md", "212", "300")
    edit("people/characters/mira.md", "## Knows\n", f"## Knows\n\n- {SECRET}\n")
    key = "ghp_" + "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=36))
    edit("state.md", "", f"\nPush with {key}\n")
    run("git", "commit", "-qam", "update", status=1)

    step("4. Fix it, and lose nothing")
    run("threadbook", "redact")
    run("threadbook", "tell", "Mira", SECRET, "--from", "Tomas")
    run("threadbook", "check", "--fix")
    run("threadbook", "save", "-m", "Correct the count", "--why", "A second field was missed")
    run("threadbook", "check", "--strict")
    print(f"\nThe book is in {BOOK}. Try `threadbook status`, `context` and `site` there.")


if __name__ == "__main__":
    main()
