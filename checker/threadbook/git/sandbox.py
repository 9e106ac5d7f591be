"""Running git for test repositories, without the settings, hooks and identity of whoever runs it."""

import os
import subprocess
from pathlib import Path

from threadbook.git.repository import GitError

_COMMIT_TIME = "2026-01-05T12:00:00+0000"
_CONFIG = """\
[user]
name = Sample Writer
email = writer@example.org
[init]
defaultBranch = main
templateDir =
[core]
excludesFile =
attributesFile =
fsync = none
[gc]
auto = 0
[maintenance]
auto = false
"""


class Sandbox:
    """An environment in which the same commands always make the same commits."""

    def __init__(self, folder: Path) -> None:
        """The repositories will be under `folder`, and git looks for none above it."""
        config = folder / "gitconfig"
        config.write_text(_CONFIG, "utf-8")
        kept = ("GIT_EXEC_PATH", "GIT_SSL")
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(kept)
        }
        self.env |= {
            "GIT_CONFIG_GLOBAL": str(config),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ATTR_NOSYSTEM": "1",
            "GIT_CEILING_DIRECTORIES": str(folder.resolve()),
            "GIT_EDITOR": "true",
            "GIT_AUTHOR_DATE": _COMMIT_TIME,
            "GIT_COMMITTER_DATE": _COMMIT_TIME,
        }

    def git(self, folder: Path, *args: str, feed: str = "", status: int = 0) -> str:
        """Run git in `folder` and return its output. Raises GitError for any exit status but `status`."""
        try:
            process = subprocess.run(
                ["git", *args],
                cwd=folder,
                env=self.env,
                input=feed.encode(),
                capture_output=True,
                check=False,
            )
        except FileNotFoundError:
            raise GitError("git is not installed, or not on the PATH", "Install git.") from None
        if process.returncode != status:
            details = (process.stderr or process.stdout).decode("utf-8", "replace").strip()
            hint = "Fix what git reports. Version 2.32 or newer is needed."
            raise GitError(f"`git {' '.join(args)}` ended with status {process.returncode}: {details}", hint)
        return process.stdout.decode("utf-8", "replace").strip()
