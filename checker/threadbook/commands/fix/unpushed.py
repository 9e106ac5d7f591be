"""Taking a credential out of the commits that no remote has, so that it never leaves this machine."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache, partial

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.wording import abbreviated_list, count
from threadbook.book.config import Config
from threadbook.book.pending_files import is_outside_note
from threadbook.book.snapshot import chunks_from_disk
from threadbook.checks.push import Tip, audit_tip
from threadbook.checks.rules.secret import SECRET_RULES, hits_in_history, is_in_name
from threadbook.commands.fix.redact import Search, search, with_markers
from threadbook.commands.write.streams import Stream, stream_of
from threadbook.commands.write.transaction import refuse_unapproved, write_each, write_lock
from threadbook.git import commit as committing
from threadbook.git import push
from threadbook.git.log import CommitAndParents, list_commits, read_changes
from threadbook.git.objects import Objects, pointer_in
from threadbook.git.repository import Repository
from threadbook.git.workspace import Workspace
from threadbook.scan.copies import SecretValues
from threadbook.scan.hits import Hit, merge_hits
from threadbook.scan.secrets import find_secrets


class _Credentials:
    """The values to take out, with their copies."""

    def __init__(self, hits: Sequence[Hit]) -> None:
        self._digests, self._values = {hit.digest for hit in hits}, SecretValues(hits)

    def are_in(self, file: Stream) -> bool:
        found = self._search(file)
        return bool(found.hits or found.inside)

    def redacted(self, file: Stream) -> bytes | None:
        """Return the file with markers, or None if a marker would break it."""
        found = self._search(file)
        try:
            return with_markers(file, found.hits) if found.is_text and not found.inside else None
        except Unreadable:
            return None

    def _search(self, file: Stream) -> Search:
        def find(data: bytes) -> list[Hit]:
            hits = [hit for hit in find_secrets(data) if hit.digest in self._digests]
            return merge_hits(hit._replace(allowed=False) for hit in hits + self._values.find(data))

        return search(file, find)


def redact_unpushed(workspace: Workspace, ids: Sequence[str], *, dry_run: bool) -> list[str]:
    """Rewrite those commits with markers in place of the values, and return the lines to print.

    `ids` are finding ids; with none, every credential is redacted. The refs are moved last, after the
    files and the index, so a second run finishes one that was killed.
    """
    repository, objects = workspace.repository, workspace.objects
    if repository is None or objects is None:
        raise ThreadbookError("--unpushed needs a git repository, and there is none", "Leave it out.")
    if wrong := [name for name in ids if not re.fullmatch("[0-9a-fA-F]{12}", name)]:
        hint = "Give the ids that `threadbook check` prints, or none for all."
        raise ThreadbookError(f"{wrong[0]} is not the id of a finding", hint)
    with write_lock(workspace):
        committing.refuse_unless_ready(repository)
        refs, pushed = push.local_refs(repository), push.remote_tips(repository)
        hits, configs = _credentials_to_redact(repository, refs.values(), pushed, ids)
        if not hits:
            return [f"No unpushed commit brings {'that' if ids else 'a'} credential."]
        credentials = _Credentials(hits)
        commits = list_commits(repository, list(refs.values()), pushed)
        versions = _versions_with(objects, commits, credentials)
        paths = sorted({path for path, _ in versions})
        where = abbreviated_list(paths, 10) or "a commit message"
        copies = [path for path in _prose_files(repository, configs) if path not in paths]
        warning = _remote_copy_warning(objects, pushed, configs, credentials)
        if dry_run:
            return [f"Would rewrite the unpushed commits, to take it out of {where}.", *warning]

        refuse_unapproved(workspace)
        blobs = {blob: _redacted_blob(objects, blob, credentials) for _, blob in versions}
        new_ids = push.rewrite_commits(
            repository, commits, paths, blobs, lambda text: credentials.redacted(stream_of(text)) or text
        )
        written, left = _redact_on_disk(workspace, [*paths, *copies], configs, credentials)
        _redact_index(
            objects, [*paths, *copies], new_ids.get(repository.head or "", repository.head), credentials
        )
        moved = {ref: commit for ref, commit in refs.items() if commit in new_ids}
        push.move_refs(repository, moved, new_ids)

    names = abbreviated_list([ref.split("/", 2)[-1] for ref in moved], 10)
    lines = [f"Rewrote {count(len(new_ids), 'unpushed commit')} of {names}, and took it out of {where}."]
    if dropped := sorted({path for path, blob in versions if blobs[blob] is None}):
        files = abbreviated_list(dropped, 10)
        lines.append(f"No marker fits into {files}, so the commits lack the versions that held it.")
    if left:
        lines.append(
            f"It is still on disk, uncommitted, in {abbreviated_list(left, 10)}. Take it out by hand."
        )
    if unsaved := [path for path in written if path not in paths]:
        save = "`threadbook save -m WHAT --why WHY`"
        lines.append(f"Also redacted its copy in {abbreviated_list(unsaved, 10)}. Commit that with {save}.")
    return lines + (
        warning or ["If those commits left this machine in some other way, revoke the credential."]
    )


def _is_prose(configs: Sequence[Config], path: str) -> bool:
    """Whether the file is a book's or a note. In any other, a program may need the value."""
    return any(config.claims(path) or is_outside_note(config, path) for config in configs)


def _prose_files(repository: Repository, configs: Sequence[Config]) -> list[str]:
    paths = repository.names("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return sorted({path for path in paths if _is_prose(configs, path)})


def _remote_copy_warning(
    objects: Objects, pushed: Sequence[str], configs: Sequence[Config], credentials: _Credentials
) -> list[str]:
    """Return a warning if a pushed message, or a pushed version of a book's file or a note, has a value."""
    commits = list_commits(objects.repository, pushed, [])
    path_by_blob = {
        new.blob: path
        for logged in read_changes(objects.repository, commits, [])
        for path, (_, new) in logged.changes[0].items()
        if new and new.mode == "file" and _is_prose(configs, path)
    }
    places = {
        path for blob, path in path_by_blob.items() if credentials.are_in(partial(objects.chunks, blob))
    }
    if credentials.are_in(stream_of(b"\n".join(objects.read(commit) for commit, _ in commits))):
        places.add("a commit message")
    return (
        [f"A remote already has it, in {abbreviated_list(sorted(places), 10)}. Revoke the credential."]
        if places
        else []
    )


def _credentials_to_redact(
    repository: Repository, tips: Collection[str], pushed: Sequence[str], ids: Sequence[str]
) -> tuple[list[Hit], list[Config]]:
    """Return the credentials that a push would be refused for, and the configs of the books."""
    wanted = {name.lower() for name in ids}
    hits: list[Hit] = []
    waived: set[str | bytes] = set()
    configs = []
    for tip in push.independent(repository, tips):
        for context, report in audit_tip(repository, Tip(tip), pushed):
            configs.append(context.config)
            waived |= {finding.about for finding in report.waived}
            for finding in report.findings:
                # The id that a key had in a file still names it in history, and the other way round.
                names = {replace(finding, rule=rule).id for rule in SECRET_RULES}
                if finding.rule in SECRET_RULES and (not wanted or wanted & names):
                    if is_in_name(finding):
                        hint = f"Rename the file in commit {finding.commit}, with `git rebase -i`."
                        raise ThreadbookError(f"a name cannot be redacted, and {finding.message}", hint)
                    hits += hits_in_history(context, replace(finding, commit=finding.commit or tip))
    # An older branch may lack the waiver that a newer one has.
    return [hit for hit in hits if wanted or hit.digest not in waived], configs


def _versions_with(
    objects: Objects, commits: Sequence[CommitAndParents], credentials: _Credentials
) -> set[tuple[str, str]]:
    """Return the path and blob of each version with a credential, unless the pushed version has one too."""

    @cache
    def holds(blob: str) -> bool:
        return credentials.are_in(partial(objects.chunks, blob))

    unpushed = {commit for commit, _ in commits}
    versions, pushed_paths = set(), set()
    for logged in read_changes(objects.repository, commits, []):
        for parent, changes in zip(logged.parents or [None], logged.changes, strict=True):
            for path, (old, new) in changes.items():
                if new and new.mode == "file" and holds(new.blob):
                    versions.add((path, new.blob))
                    if old and old.mode == "file" and parent not in unpushed and holds(old.blob):
                        pushed_paths.add(path)
    return {(path, blob) for path, blob in versions if path not in pushed_paths}


def _redacted_blob(objects: Objects, blob: str, credentials: _Credentials) -> str | None:
    """Store the redacted blob and return its id. None for a file that is not text, or is in Git LFS."""
    is_pointer = pointer_in(objects.repository.run("cat-file", "blob", blob))
    data = None if is_pointer else credentials.redacted(partial(objects.chunks, blob))
    return None if data is None else push.store(objects.repository, "blob", data)


def _redact_on_disk(
    workspace: Workspace, paths: Sequence[str], configs: Sequence[Config], credentials: _Credentials
) -> tuple[list[str], list[str]]:
    """Return the files that were redacted, and those that keep the value: attachments and code."""
    files, left = {}, []
    for path in paths:
        location = workspace.disk(path)
        file = partial(chunks_from_disk, location)
        if location.is_file() and not location.is_symlink() and credentials.are_in(file):
            if _is_prose(configs, path) and (data := credentials.redacted(file)):
                files[path] = data
            else:
                left.append(path)
    write_each(workspace, files)
    return list(files), left


def _redact_index(
    objects: Objects, paths: Sequence[str], head: str | None, credentials: _Credentials
) -> None:
    """Redact the staged versions. One that a marker would break is reset to the version at `head`."""
    repository, entries = objects.repository, {}
    for path, entry in committing.index_entries(repository, paths).items():
        mode, _, blob = (entry or "").partition(" ")
        if blob and credentials.are_in(partial(objects.chunks, blob)):
            new = _redacted_blob(objects, blob, credentials)
            entries[path] = f"{mode} {new}" if new else _committed_entry(repository, head, path)
    committing.set_entries(repository, entries)


def _committed_entry(repository: Repository, head: str | None, path: str) -> str | None:
    return push.entries_at(repository, head, [path]).get(path) if head else None
