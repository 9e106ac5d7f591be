"""Finding a repository and running git in it, with the same result under any config and locale."""

import os
import subprocess
from functools import cache, cached_property
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.base.text import to_bytes, to_text

PLACEHOLDER = "threadbook-placeholder"  # marks the empty repository in scratch/, which `find` skips
LOWEST_GIT = "2.25"

# That version added this option of `rev-parse`. An older git prints it back, so no process has to ask which
# version git is.
_NEW_OPTION = "--show-object-format"

_FIXED_ENV = {
    "LC_ALL": "C",
    "GIT_NO_REPLACE_OBJECTS": "1",  # `git replace` and grafts can hide a rewrite
    "GIT_GRAFT_FILE": "",
    "GIT_NO_LAZY_FETCH": "1",  # a partial clone would go online for old blobs
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_TERMINAL_PROMPT": "0",
}
_DROPPED_ENV = (
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_FLUSH",
    "GIT_DIFF_OPTS",
)
_REPOSITORY_ENV = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
_SETTINGS = ("core.fsmonitor=false", "core.safecrlf=false")
# With these git streams a large file, where it would hold all of it in memory.
_STREAMING = ("core.bigFileThreshold=4m", "core.packedGitWindowSize=32m", "core.packedGitLimit=128m")
_SETTINGS_BY_COMMAND = {
    ("cat-file", "--batch"): (*_STREAMING, "protocol.allow=never"),
    ("merge", "--ff-only"): ("merge.autoStash=false",),  # before 2.27, git has no `--no-autostash`
    ("hash-object", "--stdin-paths"): (*_STREAMING, "pack.compression=0"),
}


class GitError(ThreadbookError):
    """A git command failed."""


class Repository:
    """A repository with a working tree at `top`, and the environment in which git runs there."""

    def __init__(self, top: Path, git_dir: Path, common_dir: Path, env: dict[str, str]) -> None:
        self.top = top
        self.git_dir = git_dir
        self.common_dir = common_dir  # shared by all worktrees
        self.env = env
        self._started: dict[tuple[str, ...], subprocess.Popen[bytes]] = {}

    @classmethod
    def find(cls, start: Path) -> "Repository | None":
        """Return the repository whose working tree holds `start`, or None if there is none, or no git."""
        env = {name: value for name, value in os.environ.items() if name not in _DROPPED_ENV} | _FIXED_ENV
        if "GIT_WORK_TREE" not in env:
            # A hook in a worktree gets GIT_DIR, and with it git takes any subfolder for the top.
            env.pop("GIT_DIR", None)
        # Git runs in the checkout, where `.` on the PATH would find a stranger's `git` or `git-lfs`.
        env["PATH"] = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
        env["NoDefaultCurrentDirectoryInExePath"] = "1"  # Windows searches the current folder by default
        try:
            questions = (_NEW_OPTION, "--show-toplevel", "--absolute-git-dir", "--git-common-dir")
            argv = _command(env, "rev-parse", *questions)
            process = subprocess.run(argv, cwd=start, env=env, capture_output=True, check=False)
        except FileNotFoundError:
            return None
        if b"not a git repository" in process.stderr:
            return None
        if b"must be run in a work tree" in process.stderr:
            for folder in (start.resolve(), *start.resolve().parents):
                if (folder / ".git" / PLACEHOLDER).exists():
                    return cls.find(folder.parent)
        if process.returncode:
            raise _failure("rev-parse", process.stderr)
        object_format, *folders = map(os.fsdecode, process.stdout.splitlines())
        if object_format == _NEW_OPTION:
            message = f"Threadbook needs git {LOWEST_GIT} or later, and {argv[0]} is older"
            raise GitError(message, "Install a newer git, and put it first on the PATH.")
        top, git_dir, common = ((start / folder).resolve() for folder in folders)
        if "GIT_DIR" not in env and start.resolve().is_relative_to(git_dir):
            # A commit can hold such a folder, and its config can name programs for git to run.
            message = f"{git_dir} is laid out as git's own directory, so nothing in it is trusted"
            raise GitError(
                message, "If a pull request brought its HEAD, config, objects and refs, refuse it."
            )
        if "GIT_WORK_TREE" in env:
            env |= {"GIT_WORK_TREE": str(top), "GIT_DIR": str(git_dir)}
        return cls(top, git_dir, common, env)

    def with_index(self, index: Path) -> "Repository":
        """Return the same repository with another file as its index."""
        return Repository(self.top, self.git_dir, self.common_dir, self.env | {"GIT_INDEX_FILE": str(index)})

    def with_pathspec_magic(self) -> "Repository":
        """Return the same repository for a command that needs `:(glob)`, or refuses literal pathspecs."""
        env = {name: value for name, value in self.env.items() if name != "GIT_LITERAL_PATHSPECS"}
        return Repository(self.top, self.git_dir, self.common_dir, env)

    def start(self, *args: str) -> "subprocess.Popen[bytes]":
        """Start a git command with pipes for its input, output and errors."""
        pipe = subprocess.PIPE
        argv = _command(self.env, *args)
        return subprocess.Popen(argv, cwd=self.top, env=self.env, stdin=pipe, stdout=pipe, stderr=pipe)

    def run(self, *args: str, feed: bytes = b"") -> bytes:
        """Run a git command with `feed` as its input, and return its output. Raises GitError if it fails."""
        with self._started.pop(args, None) or self.start(*args) as process:
            output, errors = process.communicate(feed)
        if process.returncode:
            raise _failure(args[0], errors)
        return output

    def try_run(self, *args: str) -> str | None:
        """Run a git command and return its output as text, or None if it fails."""
        try:
            return to_text(self.run(*args)).rstrip("\n")
        except GitError:
            return None

    def names(self, *args: str, feed: bytes = b"") -> list[str]:
        """Run a git command that is given `-z`, and return the items of its output."""
        return to_text(self.run(*args, feed=feed)).split("\0")[:-1]

    def start_early(self, *args: str) -> None:
        """Start a command that only reads. The next `run` with these arguments takes its output."""
        if args not in self._started:
            self._started[args] = self.start(*args)

    def stop_early_commands(self) -> None:
        """End the commands that were started early, and whose output nobody took."""
        while self._started:
            with self._started.popitem()[1] as process:
                process.kill()

    def commit_id(self, revision: str) -> str | None:
        """Return the full id of the commit that `revision` names, or None."""
        return self.try_run("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def state_commit(self, name: str) -> str | None:
        """Return the commit in a ref such as CHERRY_PICK_HEAD, which is no file in a reftable repository."""
        # The full name tells it from a branch of the same name, and is empty if there are both.
        full_name = self.try_run("rev-parse", "--verify", "--quiet", "--symbolic-full-name", name)
        return self.commit_id(name) if full_name in (name, "") else None

    def merge_bases(self, one: str, *others: str) -> list[str]:
        """Return the newest commits that `one` shares with a merge of `others`."""
        return (self.try_run("merge-base", "--all", one, *others) or "").split()

    def setting(self, name: str) -> str | None:
        return self.try_run("config", "--get", name)

    def fetch_may_prompt(self, remote: str) -> bool:
        """Return whether a remote or a URL is reached without HTTP, since ssh may ask for a passphrase."""
        url = self.try_run("ls-remote", "--get-url", "--", remote) or ""
        return not url.startswith(("https://", "http://"))

    def branch(self) -> str | None:
        """Return the current branch, or None if HEAD is detached."""
        ref = self.try_run("symbolic-ref", "--quiet", "HEAD")  # `--short` differs if a tag has the same name
        return ref and ref.removeprefix("refs/heads/")

    @cached_property
    def head(self) -> str | None:
        """The id of HEAD when it was first asked for, or None before the first commit."""
        return self.commit_id("HEAD")

    @cached_property
    def next_parents(self) -> tuple[str, ...]:
        """The parents of the commit that would be made now."""
        merging = self.git_dir / "MERGE_HEAD"
        others = merging.read_text("ascii").split() if merging.is_file() else []
        return (self.head, *(self.commit_id(other) or other for other in others)) if self.head else ()

    @property
    def is_squashing(self) -> bool:
        """Whether a `git merge --squash` is waiting for its commit."""
        return (self.git_dir / "SQUASH_MSG").is_file()

    @cached_property
    def shallow_ends(self) -> frozenset[str]:
        """The commits whose parents a shallow clone leaves out."""
        listed = self.common_dir / "shallow"
        return frozenset(listed.read_text("ascii").split() if listed.is_file() else ())


def git_in(folder: Path) -> Repository:
    """Return a way to run git in `folder`, which need not be a repository."""
    env = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_ENV}
    return Repository(folder, folder, folder, env | {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0"})


def _command(env: dict[str, str], *args: str) -> list[str]:
    if any("\0" in arg for arg in args):
        raise GitError(f"`git {args[0]}` cannot take a name that holds a NUL", "Correct the name.")
    settings = (*_SETTINGS, *_SETTINGS_BY_COMMAND.get((args[0], "".join(args[1:2])), ()))
    options = (word for setting in settings for word in ("-c", setting))
    return [git_program(env.get("PATH", "")), *options, *(os.fsdecode(to_bytes(arg)) for arg in args)]


@cache
def git_program(path: str) -> str:
    """Return git's full path. `shutil.which` and Windows itself would try the current folder first."""
    for folder in filter(os.path.isabs, path.split(os.pathsep)):
        file = Path(folder, "git.exe" if os.name == "nt" else "git")
        if os.access(file, os.X_OK) and file.is_file():
            return str(file)
    raise FileNotFoundError("git is not on the PATH")


def _failure(command: str, stderr: bytes) -> GitError:
    details = "\n".join(line for line in to_text(stderr).strip().splitlines() if not line.startswith("hint:"))
    if "promisor remote" in details:
        hint = "To fetch it, run `git fetch --refetch --no-filter`."
        return GitError("this partial clone lacks history that the command needs", hint)
    return GitError(f"`git {command}` failed: {details}", "Fix what git reports, and run the command again.")
