"""Commit messages, and making commits of chosen paths without touching other staged work."""

import os
import re
import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError
from threadbook.base.patterns import lazy_pattern
from threadbook.base.text import canonical, to_bytes, to_text
from threadbook.git.repository import GitError, Repository, git_program
from threadbook.git.snapshots import staged_paths

# For each path, what the index lists: `MODE BLOB`, or None.
Entries = dict[str, str | None]

_OPERATION_BY_REF = {"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}
_RETRY_DELAYS = (0.02, 0.05, 0.1, 0.2, 0.5, 1, 1, 2)  # seconds between tries at an index that is locked

_SCISSORS = lazy_pattern(r"^(\S+) -{24} >8 -{24}$", re.MULTILINE)
_TRAILER = lazy_pattern(r"([A-Za-z][\w-]*): *(.*)")
_IDENTITY = lazy_pattern(r"(.*?) *<(.*)>")


class CommitRefused(GitError):
    """A hook, or git itself, would not make the commit."""


def current_head(repository: Repository) -> str | None:
    """Return HEAD as it is now, and forget the one that the repository has cached."""
    for cached in ("head", "next_parents"):
        vars(repository).pop(cached, None)
    return repository.head


def current_branch(repository: Repository) -> str | None:
    """Return the full ref of the current branch, or None if HEAD is detached."""
    return repository.try_run("symbolic-ref", "--quiet", "HEAD")


def operation_in_progress(repository: Repository) -> str | None:
    """Return the name of the git command that has stopped midway, such as "merge", or None."""
    if (repository.git_dir / "rebase-apply" / "applying").exists():
        return "am"
    if any((repository.git_dir / name).is_dir() for name in ("rebase-merge", "rebase-apply")):
        return "rebase"
    if (repository.git_dir / "MERGE_HEAD").exists():  # a file in every repository: it can name many commits
        return "merge"
    for name, operation in _OPERATION_BY_REF.items():
        if repository.state_commit(name):
            return operation
    return None


def refuse_unless_ready(repository: Repository) -> None:
    """Raise an error if git cannot make an ordinary commit now."""
    if operation := operation_in_progress(repository):
        hint = f"Finish it with `git {operation} --continue`, or give it up with `git {operation} --abort`."
        name = "`git am`" if operation == "am" else f"a {operation}"
        raise ThreadbookError(f"{name} is under way, so nothing else can be committed", hint)
    if unmerged := repository.names("ls-files", "-z", "--unmerged"):
        path = unmerged[0].split("\t", 1)[1]
        raise ThreadbookError(f"{path} has a merge conflict", "Resolve it, `git add` it, and try again.")
    if not all(repository.try_run("var", name) for name in ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT")):
        hint = 'Run `git config --global user.name "NAME"` and `git config --global user.email ADDRESS`.'
        raise ThreadbookError("git does not know who you are, so it cannot commit", hint)


def index_entries(repository: Repository, paths: Iterable[str]) -> Entries:
    """Return what the index lists for each of `paths`."""
    entries: Entries = dict.fromkeys(paths)
    # A short list spares git from printing a large repository. A long one might not fit a command line.
    only = list(entries) if sum(map(len, entries)) < 8000 else []
    for row in repository.names("ls-files", "-z", "--stage", "--", *only):
        entry, path = row.split("\t", 1)
        if path in entries:
            entries[path] = entry.rpartition(" ")[0]
    return entries


def blob_of(entry: str | None) -> str | None:
    """Return the blob id in an index entry."""
    return entry and entry.split()[1]


def set_entries(repository: Repository, entries: Mapping[str, str | None]) -> None:
    """Put entries into the index. None removes the path."""
    if not entries:
        return
    removal = "0 " + "0" * (64 if repository.setting("extensions.objectFormat") == "sha256" else 40)
    rows = (f"{entry or removal}\t{path}" for path, entry in entries.items())
    _update_index(repository, ["--index-info"], rows)


def stage(repository: Repository, paths: Sequence[str], executable: Iterable[str] = ()) -> None:
    """Stage these paths, whether they exist or were deleted."""
    _update_index(repository, ["--add", "--remove", "--replace", "--stdin"], paths)
    if runnable := [path for path in executable if path in paths]:
        _update_index(repository, ["--chmod=+x", "--stdin"], runnable)  # the disk may have no such bit


def stage_bytes(repository: Repository, files: Mapping[str, bytes]) -> None:
    """Stage these bytes for these paths, whatever the disk holds."""
    entries = index_entries(repository, files) if files else {}
    for path, data in files.items():
        blob = repository.run("hash-object", "-w", "--stdin", feed=data).decode().strip()
        entries[path] = f"{(entries[path] or '100644').split()[0]} {blob}"
    set_entries(repository, entries)


def commit_may_prompt(repository: Repository) -> bool:
    """Return whether commits are signed, which may need a passphrase, or a hook opens the terminal."""
    if repository.try_run("config", "--type=bool", "commit.gpgSign") == "true":
        return True
    configured = repository.try_run("config", "--type=path", "--get-all", "core.hooksPath") or ""
    folders = [str(repository.common_dir / "hooks"), ".husky", *configured.splitlines()]
    names = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")
    hooks = (repository.top / folder / name for folder in folders for name in names)
    return any(hook.is_file() and b"/dev/tty" in hook.read_bytes() for hook in hooks)


def commit_staged(repository: Repository, paths: Sequence[str], message: str, folder: Path) -> str | None:
    """Commit what is staged for `paths`, and only that. Return the commit, or None if nothing changed.

    This runs a real `git commit`, so hooks run and commits are signed. It uses a copy of the index in
    `folder`.
    """
    head, index = current_head(repository), folder / "index"
    temporary = repository.with_index(index)
    import shutil  # slow to import, and a check needs only the rest of this module

    shutil.copy2(repository.top / to_text(repository.run("rev-parse", "--git-path", "index"))[:-1], index)
    # Usually nothing else is staged, and the copy need not be written again.
    if head is None or set(staged_paths(temporary, head)).difference(paths):
        temporary.run("read-tree", *(("--reset", "-i", head) if head else ("--empty",)))
        set_entries(temporary, index_entries(repository, paths))
    tree = temporary.run("write-tree").decode().strip()
    if head and tree == repository.try_run("rev-parse", f"{head}^{{tree}}"):
        return None

    (folder / "message").write_bytes(to_bytes(message))
    settings = ("-c", "commit.cleanup=whitespace", "-c", "i18n.commitEncoding=utf-8")
    # The user's own environment, since their hooks inherit it.
    env = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
    env["THREADBOOK_MESSAGE_FILE"] = str(folder / "message")  # git gives a pre-commit hook no message
    env |= {name: temporary.env[name] for name in ("GIT_DIR", "GIT_WORK_TREE") if name in temporary.env}
    with progress.step("Committing", may_prompt=lambda: commit_may_prompt(repository)):
        process = subprocess.run(
            [
                git_program(repository.env["PATH"]),
                *settings,
                "commit",
                "--quiet",
                "--file",
                str(folder / "message"),
            ],
            cwd=repository.top,
            env=env | {"GIT_INDEX_FILE": str(index), "THREADBOOK_COMMITTING": str(repository.git_dir)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
    if process.returncode:
        subject, output = message.partition("\n")[0], to_text(process.stdout).strip()
        raise CommitRefused(
            f"git would not make the commit “{subject}”" + (output and f":\n{output}"),
            "Nothing was committed. Fix what it reports, and run the command again. "
            "If it refuses the message, give `init`, `import` or `update` your own with -m.",
        )

    commit = current_head(repository)
    assert commit
    made_tree, *parents = repository.run("rev-parse", f"{commit}^{{tree}}", f"{commit}^@").decode().split()
    if parents != ([head] if head else []):
        # It was built on the older commit's files, and would silently revert the newer commit.
        if parents and made_tree == tree:
            move_head(repository, parents[0], commit)
        raise CommitRefused("somebody else committed at the same moment", "Run the command again.")
    if made_tree != tree:
        repository.try_run("read-tree", "-m", "-i", tree, made_tree)  # what a formatting hook changed
    return commit


def commits_since(repository: Repository, start: str | None) -> list[tuple[str, set[str]]] | None:
    """Return the commits from `start` to HEAD with their paths, or None unless they form a straight line."""
    head = current_head(repository)
    if head is None or head == start:
        return [] if head == start else None
    listed = repository.run("rev-list", "--reverse", "--parents", head, *([f"^{start}"] if start else []))
    commits = []
    for commit, *parents in map(str.split, listed.decode().splitlines()):
        if parents != ([start] if start else []):
            return None
        options = ("-r", "-z", "--root", "--name-only", "--no-commit-id", "--no-renames")
        commits.append((commit, set(repository.names("diff-tree", *options, commit))))
        start = commit
    return commits or None


def message_of(repository: Repository, commit: str) -> str:
    return to_text(repository.run("cat-file", "commit", commit).partition(b"\n\n")[2])


def is_shared(repository: Repository, commit: str) -> bool:
    """Whether a branch or tag other than the current one, here or on a remote, may hold the commit."""
    holders = repository.try_run("for-each-ref", "--format=%(refname)", "--contains", commit)
    return holders is None or bool(set(holders.splitlines()) - {current_branch(repository)})


def move_head(repository: Repository, to: str | None, expected: str) -> None:
    """Move HEAD, unless it is no longer `expected`. The reflog keeps the commits that are left behind."""
    target = ("HEAD", to, expected) if to else ("-d", "HEAD", expected)
    repository.run("update-ref", "-m", "threadbook: undo", *target)
    current_head(repository)


def _update_index(repository: Repository, options: Sequence[str], rows: Iterable[str]) -> None:
    """Run `git update-index`, and wait for a while if another process has locked the index."""
    feed = b"".join(to_bytes(row) + b"\0" for row in rows)
    for pause in (*_RETRY_DELAYS, None) if feed else ():
        try:
            repository.run("update-index", "-z", *options, feed=feed)
            return
        except GitError as error:
            if pause is None or "File exists" not in error.message:
                raise
            time.sleep(pause)


class CommitMessage(NamedTuple):
    """A commit message."""

    text: str

    @property
    def subject(self) -> str:
        return self.text.partition("\n")[0]

    @property
    def body(self) -> str:
        """What follows the subject, without the closing block of trailers."""
        paragraphs = self.text.partition("\n")[2].strip().split("\n\n")
        while paragraphs and all(_is_trailer(line) for line in paragraphs[-1].splitlines()):
            paragraphs.pop()
        return "\n\n".join(paragraphs)

    def trailers(self, name: str) -> list[str]:
        """Return a trailer's values from any line but the first. A squash indents them mid-message."""
        pattern = rf"\n[ \t*]*{re.escape(name)}[ \t]*:[ \t]*(\S.*)"
        return [value.strip() for value in re.findall(pattern, self.text, re.IGNORECASE)]


class Author(NamedTuple):
    name: str
    email: str


def _is_trailer(line: str) -> bool:
    """Tell a trailer such as `Session: 12` from prose such as `Note: the barge was late`."""
    match = _TRAILER.fullmatch(line)
    if not match:
        return line.startswith("(cherry picked from commit")
    if match[1].lower() in ("why", "reason", "because"):
        return not match[2]
    return "-" in match[1] or match[1].lower() in ("agent", "redacts") or len(match[2].split()) < 3


def parse_commit(data: bytes) -> tuple[CommitMessage, Author, int]:
    """Return the message, the author and the number of parents of a commit object."""
    head, _, body = data.partition(b"\n\n")
    declared = re.search(rb"^encoding (.+)$", head, re.MULTILINE)
    encoding = declared[1].decode("ascii", "replace") if declared else "utf-8"
    author = re.search(rb"^author (.*)$", head, re.MULTILINE)
    name = _decoded(author[1] if author else b"", encoding)
    return CommitMessage(_tidy(_decoded(body, encoding))), _author(name), head.count(b"\nparent ")


def next_author(repository: Repository) -> Author:
    """Return the author that git would give the next commit."""
    return _author(repository.try_run("var", "GIT_AUTHOR_IDENT") or "")


def read_message_file(repository: Repository, file: Path) -> CommitMessage:
    """Return the message that git will store for the file that a `commit-msg` hook is given."""
    try:
        data = canonical(file.read_bytes())
    except OSError as error:
        hint = "Give --message-file the path that git passes to a commit-msg hook."
        raise ThreadbookError(f"cannot read the message in {file}: {error.strerror}", hint) from None
    keys = r"^(core\.comment(char|string)|commit\.cleanup|i18n\.commitencoding)$"
    rows = (repository.try_run("config", "--get-regexp", keys) or "").splitlines()
    settings = {key: value for key, _, value in (row.partition(" ") for row in rows)}
    text = _decoded(data, settings.get("i18n.commitencoding", "utf-8"))

    comment_sign = settings.get("core.commentstring") or settings.get("core.commentchar") or "#"
    if scissors := _SCISSORS.search(text):
        text, comment_sign = text[: scissors.start()], scissors[1]
    elif comment_sign == "auto":
        last = text.rstrip().rpartition("\n")[2][:1]
        comment_sign = last if last and last in "#;@!$%^&|:" else "#"
    # Git tells a hook that no editor ran, in which case `#12 Fix the pump` is a subject.
    edited = os.environ.get("GIT_EDITOR") != ":"
    cleanup = settings.get("commit.cleanup", "default")
    if cleanup == "strip" or (cleanup == "default" and edited):
        text = "\n".join(line for line in text.split("\n") if not line.startswith(comment_sign))
    return CommitMessage(_tidy(text))


def _decoded(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding, "replace").encode(errors="replace").decode()  # drops lone surrogates
    except (LookupError, ValueError):
        return data.decode("utf-8", "replace")


def _tidy(text: str) -> str:
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in text.split("\n"))).strip()


def _author(identity: str) -> Author:
    match = _IDENTITY.match(identity)
    return Author(match[1], match[2]) if match else Author("", "")
