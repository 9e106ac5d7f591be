"""The files in Git LFS that a check could not read."""

from threadbook.git.timeline import Timeline


def unread_files(timeline: Timeline) -> list[str]:
    """Those with a version in question whose content this clone lacks."""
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
