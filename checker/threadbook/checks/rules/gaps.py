"""What a check could not see: history that the clone lacks, and files that Git LFS has not fetched."""

import shlex
from collections.abc import Iterator

from threadbook.checks.context import Subject
from threadbook.git.timeline import Timeline


def gaps_in(subject: Subject) -> Iterator[tuple[str, str, str]]:
    """For each: what its id is made from, the message and the hint."""
    timeline = subject.timeline
    if timeline is None:
        message = "there is no git repository, so only the files were checked: not their history, nor commits"
        yield "repository", message, "Run `git init`, and commit the book."
        return
    trunk = subject.config.trunk
    if trunk and timeline.parents and not timeline.branch_tip(trunk):
        message = f"the trunk `{trunk}` is neither a local branch nor one of origin's"
        fetch = shlex.quote(f"{trunk}:refs/remotes/origin/{trunk}")
        yield (
            "trunk",
            message,
            f"Correct `history.trunk` in {subject.config.path}, or run `git fetch origin {fetch}`.",
        )
    if timeline.repository.shallow_ends:
        unrelated = timeline.base is not None and not timeline.forks
        if unrelated or any(timeline.is_shallow_end(step.commit) for step in timeline.commits):
            message = "this clone is shallow, so a rewrite before its oldest commit would not be seen"
            yield "shallow", message, "Run `git fetch --unshallow`. In CI, set `fetch-depth: 0`."


def unread_files(timeline: Timeline) -> list[str]:
    """The files in Git LFS with a version in question whose content this clone lacks."""
    book, objects = timeline.book, timeline.objects
    versions = [(path, book.snapshot.stat(path)) for path in book.files] if timeline.is_whole else []
    for step in (*timeline.commits, timeline.pending):
        first, *others = step.changes
        versions += [
            (path, change.new)
            for path, change in first.items()
            if step.config.claims(path) and all(path in changes for changes in others)
        ]
    # A version that a later one begins with was read as a part of that.
    blobs = [(path, objects.whole_of(file.blob)) for path, file in versions if file and file.mode == "file"]
    lacking = objects.lacking([blob for _, blob in blobs])
    return sorted({path for path, blob in blobs if blob in lacking})
