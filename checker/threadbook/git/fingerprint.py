"""One digest of all in a repository that an answer can depend on."""

import hashlib
import os
import re
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from threadbook.git.repository import Repository

MOST_LOOSE = 2000  # changed or untracked files; with more, telling would take as long as the work

_HASHED_BYTES = 1 << 18
_SETTLED_NS = 3 * 10**9  # a file's times may be this coarse, so a newer one could change unseen
_QUESTIONS = (
    ("ls-files", "-z", "--stage", "-v"),
    ("ls-files", "-z", "--others", "--exclude-standard"),
    ("diff-files", "-z", "--name-only", "--ignore-submodules"),
    ("show-ref", "--head"),
    ("rev-parse", "--symbolic-full-name", "HEAD"),
    ("config", "--list", "-z"),
)
_LANDMARKS = re.compile(r"(?i)threadbook\.ya?ml|(?:agents|claude|gemini|state|rules)\.md")


class _Unsettled(Exception):
    pass


def fingerprint(repository: Repository, start: Path, revisions: Sequence[str]) -> str | None:
    """Refs, settings, the index, and each file that differs from it. None if that cannot be told cheaply."""
    with ExitStack() as stack:
        running = [stack.enter_context(repository.start(*question)) for question in _QUESTIONS]
        answers = [process.communicate()[0] for process in running]
    if any(process.returncode for process in running):
        return None
    index, others, changed = answers[:3]
    unwatched = re.findall(rb"\0[^H\0][^\t]*\t([^\0]*)", b"\0" + index)
    loose = {*others.split(b"\0"), *changed.split(b"\0"), *unwatched} - {b""}
    if len(loose) > MOST_LOOSE or b"\0lfs.storage\n" in b"\0" + answers[-1]:  # a store that is not watched
        return None
    files = [repository.top / os.fsdecode(path) for path in sorted(loose)]
    files += [repository.git_dir / name for name in ("MERGE_HEAD", "SQUASH_MSG")]
    files.append(repository.common_dir / "shallow")
    if loose:  # their attributes decide what git would store of them
        answers.append(repository.run("check-attr", "--all", "-z", "--stdin", feed=b"\0".join(sorted(loose))))
    try:
        marks = [_mark(path) for path in (*files, *_landmarks(repository.top, start))]
    except (OSError, _Unsettled):
        return None
    commits = [repository.commit_id(revision) for revision in revisions]
    marks += sorted(it.name for it in (repository.common_dir / "lfs").glob("objects/*/*/*"))  # once fetched
    sizes = [len(answer) for answer in answers]
    return hashlib.sha256(
        b"".join((ascii((str(start), marks, commits, sizes)).encode(), *answers))
    ).hexdigest()


def _landmarks(top: Path, start: Path) -> Iterator[Path]:
    """They decide which book is meant, even where git ignores them."""
    for folder in (start, *start.parents):
        if folder.is_relative_to(top):
            yield from sorted(path for path in folder.iterdir() if _LANDMARKS.fullmatch(path.name))


def _mark(path: Path) -> object:
    try:
        facts = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISLNK(facts.st_mode):
        return str(path), str(path.readlink()), path.is_file()
    if not stat.S_ISREG(facts.st_mode):
        return str(path), facts.st_mode
    if facts.st_size <= _HASHED_BYTES:
        return str(path), hashlib.sha256(path.read_bytes()).digest()
    if time.time_ns() - max(facts.st_mtime_ns, facts.st_ctime_ns) < _SETTLED_NS:
        raise _Unsettled
    return str(path), facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns, facts.st_ino
