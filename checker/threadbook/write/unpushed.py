"""Taking a credential out of the commits that no remote has, so that it never leaves this machine."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

from threadbook.book.config import Config
from threadbook.book.folder import chunks_from_disk
from threadbook.errors import ThreadbookError, Unreadable
from threadbook.git import committing, pushes, rewriting
from threadbook.git.lfs import pointer_in
from threadbook.git.log import list_commits, read_changes
from threadbook.git.objects import Objects
from threadbook.git.place import Place
from threadbook.git.repository import Repository
from threadbook.push import Tip, audit_tip
from threadbook.rules.finding import count, some
from threadbook.rules.unpushed import SECRET_RULES
from threadbook.scan.hits import Hit
from threadbook.scan.secrets import find_secrets
from threadbook.write.authority import refuse_unapproved
from threadbook.write.hiding import with_markers
from threadbook.write.streams import Stream, hits_in, stream_of
from threadbook.write.transaction import exclusive, write_each

Finder = Callable[[Stream], list[Hit]]


def redact_unpushed(place: Place, ids: Sequence[str], *, dry_run: bool) -> list[str]:
    """Rewrite those commits with markers in place of the values, and return the lines that say so.

    `ids` are of findings; none means all. The files and the index come first and the refs last, so a second
    run finishes one that was killed.
    """
    repository, objects = place.repository, place.objects
    if repository is None or objects is None:
        raise ThreadbookError("--unpushed needs a git repository, and there is none", "Leave it out.")
    with exclusive(place):
        committing.refuse_unless_ready(repository)
        if any((repository.git_dir / name).is_dir() for name in ("rebase-merge", "rebase-apply")):
            raise ThreadbookError("a rebase is under way", "Finish it, or run `git rebase --abort`.")
        refs, pushed = rewriting.local_refs(repository), pushes.remote_tips(repository)
        digests, configs = _chosen_values(repository, refs.values(), pushed, ids)
        if not digests:
            return [f"No unpushed commit holds {'that' if ids else 'a'} credential."]
        commits = list_commits(repository, list(refs.values()), pushed)
        versions = {
            (path, change.new.blob)
            for commit in read_changes(repository, commits, [])
            for changes in commit.changes
            for path, change in changes.items()
            if change.new and change.new.mode == "file"
        }
        find = partial(_hits_of, digests)
        versions = {(path, blob) for path, blob in versions if find(partial(objects.chunks, blob))}
        paths = sorted({path for path, _ in versions})
        if dry_run:
            return [f"Would take it out of the unpushed commits: {some(paths, 10) or 'their messages'}."]

        refuse_unapproved(place)
        blobs = {blob: _redacted_blob(objects, blob, find) for _, blob in versions}
        new_ids = rewriting.rewrite_commits(
            repository,
            commits,
            paths,
            blobs,
            lambda text: with_markers(stream_of(text), find(stream_of(text))),
        )
        left = _redact_on_disk(place, paths, configs, find)
        _redact_index(objects, paths, new_ids.get(repository.head or "", repository.head), find)
        moved = {ref: commit for ref, commit in refs.items() if commit in new_ids}
        rewriting.move_refs(repository, moved, new_ids)

    names = some([ref.split("/", 2)[-1] for ref in moved], 10)
    lines = [f"Took it out of {some(paths, 10) or 'a message'}."]
    lines.append(f"Rewrote {count(len(new_ids), 'unpushed commit')} of {names}. You can push now.")
    if dropped := sorted({path for path, blob in versions if blobs[blob] is None}):
        lines.append(
            f"No marker fits into {some(dropped, 10)}, so the commits lack the versions that held it."
        )
    if left:
        lines.append(f"It is still on disk, uncommitted, in {some(left, 10)}. Take it out by hand.")
    return [*lines, "If those commits left this machine in some other way, revoke the credential."]


def _chosen_values(
    repository: Repository, tips: Collection[str], pushed: Sequence[str], ids: Sequence[str]
) -> tuple[set[str | bytes], list[Config]]:
    """The digests of the credentials that a push would be refused for, and the configs of their books."""
    wanted = {name.lower() for name in ids}
    digests, waived, configs = set(), set(), []
    for tip in pushes.independent(repository, tips):
        for book, report in audit_tip(repository, Tip(tip), pushed):
            configs.append(book.config)
            waived |= {finding.about for finding in report.waived}
            for finding in report.findings:
                # The id that a key had in a file still names it in history, and the other way round.
                names = {replace(finding, rule=rule).id for rule in SECRET_RULES}
                if finding.rule in SECRET_RULES and (not wanted or wanted & names):
                    digests.add(finding.about)
    return digests if wanted else digests - waived, configs


def _hits_of(digests: Collection[str | bytes], file: Stream) -> list[Hit]:
    return [replace(hit, allowed=False) for hit in hits_in(file, find_secrets) if hit.digest in digests]


def _redacted_blob(objects: Objects, blob: str, find: Finder) -> str | None:
    """None for a file that is not text, or that Git LFS keeps."""
    file = partial(objects.chunks, blob)
    if pointer_in(objects.repository.run("cat-file", "blob", blob)):
        return None
    try:
        return rewriting.store(objects.repository, "blob", with_markers(file, find(file)))
    except Unreadable:
        return None


def _redact_on_disk(place: Place, paths: Sequence[str], configs: Sequence[Config], find: Finder) -> list[str]:
    """Returns the files that keep the value: those that are not text, or that a program may need it in."""
    files, left = {}, []
    for path in paths:
        location = place.disk(path)
        file = partial(chunks_from_disk, location)
        if location.is_symlink() or not location.is_file() or not (hits := find(file)):
            continue
        try:
            if any(config.claims(path) for config in configs):
                files[path] = with_markers(file, hits)
                continue
        except Unreadable:
            pass
        left.append(path)
    write_each(place, files)
    return left


def _redact_index(objects: Objects, paths: Sequence[str], head: str | None, find: Finder) -> None:
    repository, entries = objects.repository, {}
    committed = rewriting.entries_at(repository, head, paths) if head else {}
    for path, entry in committing.index_entries(repository, paths).items():
        mode, _, blob = (entry or "").partition(" ")
        if blob and find(partial(objects.chunks, blob)):
            new = _redacted_blob(objects, blob, find)
            entries[path] = f"{mode} {new}" if new else committed.get(path)
    committing.set_entries(repository, entries)
