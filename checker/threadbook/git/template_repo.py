"""Reading versions of the template from the git repository that holds it."""

import re
import shutil
import stat
from pathlib import Path

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError
from threadbook.base.patterns import lazy_pattern
from threadbook.book.snapshot import on_disk
from threadbook.git.objects import Objects
from threadbook.git.repository import git_in

TEMPLATE_PARTS = ("copier.yml", "template", "schemas")

_RELEASE = lazy_pattern(r"v?\d+(\.\d+)*")


def remove_tree(folder: Path) -> None:
    """Delete a folder, even if it holds read-only files."""
    for file in folder.rglob("*"):
        if not file.is_symlink():
            file.chmod(file.stat().st_mode | stat.S_IWUSR)  # Windows will not delete git's read-only files
    shutil.rmtree(folder)


class TemplateRepo:
    """A git repository that holds the template. It is only read."""

    def __init__(self, folder: Path) -> None:
        self.git = git_in(folder)

    @classmethod
    def at(cls, folder: Path) -> "TemplateRepo | None":
        """Return the template repository in `folder` itself, bare or not, or None if there is none."""
        if not ((folder / ".git").exists() or (folder / "objects").is_dir()):
            return None
        source = cls(folder)
        return source if source.has_template("HEAD") else None

    @classmethod
    def fetched(cls, url: str, into: Path) -> "TemplateRepo":
        """Clone the repository at `url` into a new folder."""
        git = git_in(into.parent)
        with progress.step("Fetching the template", may_prompt=lambda: git.fetch_may_prompt(url)):
            git.run("clone", "--quiet", "--bare", "--", url, into.name)
        return cls(into)

    def commit(self, name: str) -> str | None:
        """Return the id of a commit, a tag, or a branch here or at origin."""
        return self.git.commit_id(name) or self.git.commit_id(f"refs/remotes/origin/{name}")

    def has_template(self, commit: str) -> bool:
        return self.git.try_run("cat-file", "-e", f"{commit}:copier.yml") is not None

    def newest(self) -> str:
        """Return what Copier would take: the highest release tag, or else HEAD."""
        tags = filter(_RELEASE.fullmatch, (self.git.try_run("tag", "--list") or "").split())
        return max(tags, key=lambda tag: [int(number) for number in re.findall(r"\d+", tag)], default="HEAD")

    def time(self, commit: str) -> int:
        """Return the commit's time, in seconds since 1970."""
        return int(self.git.run("rev-list", "-1", "--timestamp", commit).split()[0])

    def is_before(self, one: str, other: str) -> bool:
        """Whether the commit `one` is an ancestor of `other`, and not the same."""
        return one != other and self.git.try_run("merge-base", "--is-ancestor", one, other) is not None

    def has_uncommitted_changes(self) -> bool:
        """Whether the template on disk differs from its last commit."""
        return bool(self.git.try_run("status", "--porcelain", "--untracked-files=all", "--", *TEMPLATE_PARTS))

    def remote_url_with(self, commit: str) -> str | None:
        """Return the URL of a remote that is known to have the commit, trying `origin` first."""
        holders = self.git.try_run(
            "for-each-ref", "--format=%(refname)", "--contains", commit, "refs/remotes"
        )
        for name in ("origin", *(self.git.try_run("remote") or "").split()):
            if any(ref.startswith(f"refs/remotes/{name}/") for ref in (holders or "").split()):
                return self.git.setting(f"remote.{name}.url")
        return None

    def export(self, commit: str, into: Path) -> None:
        """Write the template's files, as the commit has them, into a folder."""
        objects = Objects(self.git)
        try:
            for row in self.git.names("ls-tree", "-r", "-z", commit, "--", *TEMPLATE_PARTS):
                entry, path = row.split("\t", 1)
                mode, _, blob = entry.split()
                if not mode.startswith("100") or ".." in re.split(r"[/\\]", path):
                    raise ThreadbookError(f"the template's {path} is no plain file", "Use `copier update`.")
                file = on_disk(into, path)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(objects.read(blob))
                file.chmod(0o755 if mode == "100755" else 0o644)
        finally:
            objects.close()
