"""Git for made-up repositories, out of reach of the settings, hooks and identity of whoever runs it."""

import os
import subprocess
from pathlib import Path

from threadbook.git.repository import GitError

_MOMENT = "2026-01-05T12:00:00+0000"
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
    def __init__(self, folder: Path) -> None:
        """The repositories will lie under `folder`. Git looks no higher."""
        config = folder / "gitconfig"
        config.write_text(_CONFIG, "utf-8")
        kept = ("GIT_EXEC_PATH", "GIT_SSL")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith(kept)}
        self.env |= {
            "GIT_CONFIG_GLOBAL": str(config),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ATTR_NOSYSTEM": "1",
            "GIT_CEILING_DIRECTORIES": str(folder.resolve()),
            "GIT_EDITOR": "true",
            "GIT_AUTHOR_DATE": _MOMENT,
            "GIT_COMMITTER_DATE": _MOMENT,
        }

    def git(self, folder: Path, *args: str, feed: str = "", status: int = 0) -> str:
        """Its output. Any exit status but `status` is an error."""
        try:
            done = subprocess.run(
                ["git", *args],
                cwd=folder,
                env=self.env,
                input=feed.encode(),
                capture_output=True,
                check=False,
            )
        except FileNotFoundError:
            raise GitError("git is not installed, or not on the PATH", "Install git.") from None
        if done.returncode != status:
            said = (done.stderr or done.stdout).decode("utf-8", "replace").strip()
            hint = "Mend what git names. Version 2.32 or newer is needed."
            raise GitError(f"`git {' '.join(args)}` ended with status {done.returncode}: {said}", hint)
        return done.stdout.decode("utf-8", "replace").strip()
