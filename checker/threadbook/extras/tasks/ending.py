"""Where a turn's edits go: onto the user's branch, or into scratch/."""

import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from threadbook.base.errors import ThreadbookError
from threadbook.base.files import replace_file
from threadbook.book.config import Config
from threadbook.book.snapshot import on_disk
from threadbook.extras.tasks import worktree
from threadbook.extras.tasks.board import checklist_at
from threadbook.extras.tasks.checklist import Checklist, Task
from threadbook.extras.tasks.register import Running
from threadbook.git import commit
from threadbook.git.repository import GitError
from threadbook.git.scratch import find_scratch
from threadbook.git.workspace import Place
from threadbook.scan.mask import mask

FOLDER = "heartbeat"


def side_tree(place: Place, config: Config) -> worktree.SideTree:
    """Inside the project, where clients trust it, and hidden, so that the user's tools pass it by."""
    assert place.repository
    return worktree.SideTree(place.repository, find_scratch(place, config) / FOLDER / ".turn")


def in_the_way(place: Place, paths: list[str], tasks_path: str) -> list[str]:
    """Those in which the user has unsaved work. In tasks.md, only staged work is in the way."""
    assert place.repository
    unsaved = worktree.unsaved(place.repository)
    if not place.repository.names("diff-index", "-z", "--cached", "--name-only", "HEAD", "--", tasks_path):
        unsaved.discard(tasks_path)
    return [path for path in paths if path in unsaved]


def land(place: Place, checklist: Checklist, task: Task, base: str, tip: str) -> None:
    """Move the branch to `tip`. Unsaved edits of tasks.md stay, and stay unsaved."""
    git, path = place.repository, checklist.path
    assert git
    if path not in worktree.unsaved(git):
        worktree.fast_forward(git, tip)
        return
    old, new = checklist_at(place, base, path), checklist_at(place, tip, path)
    merged = checklist.following(old, new)
    merged = merged.closing(task) if task.id in merged.open else merged
    # Git leaves a file alone whose entry in the index is already the new one.
    mode, _, blob = git.run("ls-tree", "-z", tip, "--", path).decode(errors="replace").split()[:3]
    staged = commit.index_entries(git, [path])
    commit.set_entries(git, {path: f"{mode} {blob}"})
    try:
        worktree.fast_forward(git, tip)
    except GitError:
        commit.set_entries(git, staged)
        raise
    if place.disk(path).read_bytes() == checklist.data:
        replace_file(place.disk(path), merged.data)


def unstage_landing(place: Place, path: str, tip: str) -> None:
    """After a heartbeat was killed in `land`, before the branch moved."""
    git = place.repository
    assert git
    staged = commit.blob_of(commit.index_entries(git, [path])[path])
    if staged and staged == git.ask("rev-parse", f"{tip}:{path}"):
        git.run("reset", "--quiet", "HEAD", "--", path)


def clear_away(
    tree: worktree.SideTree, config: Config, running: Running, log: list[str], *, saved: bool
) -> Path:
    """Remove the worktree, and return a folder that holds the log and all that was not saved."""
    tree.folder.parent.mkdir(parents=True, exist_ok=True)
    name = f"{running.since.replace(':', '')}-{running.task[:40]}-"
    kept = Path(mkdtemp(prefix=name, dir=tree.folder.parent))
    replace_file(kept / "turn.log", mask("\n\n".join(log), personal=False).encode(errors="replace") + b"\n")
    if tree.folder.exists():
        try:
            _keep(tree, config, running, kept, saved=saved)
        except (ThreadbookError, OSError):  # git cannot tell what is new, so all of it stays
            tree.folder.rename(kept / ".files")
            with suppress(OSError):  # or it would pass for the next turn's worktree
                (kept / ".files" / ".git").unlink()
    tree.remove()
    return kept


def _keep(tree: worktree.SideTree, config: Config, running: Running, kept: Path, *, saved: bool) -> None:
    notes = on_disk(tree.folder, config.folder + "scratch")
    if not saved:
        patch = worktree.patch_of(tree.home, running.edits or tree.freeze(running.base))
        if b"\nnew file mode 160000\n" in patch:
            raise GitError("a patch cannot hold a repository")
        if patch:
            replace_file(kept / "edits.patch", patch)
        for path in tree.leftovers():
            if on_disk(tree.folder, path).exists():
                on_disk(kept / ".ignored", path).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(on_disk(tree.folder, path), on_disk(kept / ".ignored", path))
    elif notes.is_dir():
        shutil.move(notes, kept / "scratch")
