"""`check --fix`: bring lost text back without losing the edit, and mend the thread index."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from threadbook.audit import open_subject
from threadbook.book.appending import lines_of
from threadbook.book.waivers import load_waivers
from threadbook.git import committing
from threadbook.git.place import Place
from threadbook.git.snapshots import Revision
from threadbook.git.timeline import Scope
from threadbook.rules.custody.debts import Debt
from threadbook.rules.finding import pathspecs
from threadbook.rules.history import debt_finding
from threadbook.rules.registry import all_rules
from threadbook.rules.subject import Subject
from threadbook.write.index import mend_index
from threadbook.write.restore import Restorer
from threadbook.write.transaction import exclusive, write_each

_ROUNDS = 3  # a merge can leave one file owing text to each parent, and an item can list two threads


def fix_book(place: Place, scope: Scope) -> list[str]:
    """Mend the working tree, and say what was done. A file whose edit was staged is staged again."""
    said: list[str] = []
    with exclusive(place):
        wanted = _debts(open_subject(place, scope)).keys() if scope.staged else None
        head = place.repository.head if place.repository else None
        on_disk = Scope(base=head) if scope.staged else scope
        written: list[str] = []
        copies: dict[str, list[str]] = {path: [] for path in wanted or ()}
        for _ in range(_ROUNDS):
            subject = open_subject(place, on_disk)
            debts = {path: it for path, it in _debts(subject).items() if wanted is None or path in wanted}
            files: dict[str, bytes] = {}
            for path, owed in debts.items():
                restorer = Restorer(place, subject, files)
                restorer.mend(path, owed)
                copies.setdefault(path, []).extend(restorer.copies)
                said += restorer.said
            if not files and wanted is None:
                files, done = _index_files(place, subject)
                said += done
            if not files:
                break
            write_each(place, files)
            written += files
        said += _stage(place, copies, always=scope.staged)
    if written and not scope.staged and place.repository:
        said.append("Nothing is committed yet: look it over, then run `threadbook save -m WHAT --why WHY`.")
    return list(dict.fromkeys(said))


def _debts(subject: Subject) -> dict[str, list[Debt]]:
    """For each file, the losses that nobody has accepted, oldest first."""
    waivers = load_waivers(subject.book.snapshot, subject.config.root)
    found: dict[str, list[Debt]] = {}
    for path, debt in subject.custody.open if subject.custody else ():
        finding = debt_finding(subject, path, debt)
        # A redaction that only lacks its trailer hid something on purpose.
        counts = finding.severity != "off" and finding.id not in waivers and not debt.fault.unnamed_redaction
        if counts or path in found:
            found.setdefault(path, []).append(debt)
    return found


def _index_files(place: Place, subject: Subject) -> tuple[dict[str, bytes], list[str]]:
    rule = all_rules()["thread-unindexed"]
    if subject.config.severity(rule.id, rule.default) == "off":
        return {}, []
    waivers = load_waivers(subject.book.snapshot, subject.config.root)
    findings = [it for it in rule.check(subject) if replace(it, rule=rule.id).id not in waivers]
    return mend_index(place, subject.book, {str(it.about or it.path) for it in findings})


def _stage(place: Place, copies: dict[str, list[str]], *, always: bool) -> Iterator[str]:
    """Stage each mended file with the copies of its edit, unless that would drop lines from the index."""
    repository, objects = place.repository, place.objects
    if not (copies and repository and objects and repository.head):
        return
    head, paths = Revision(objects, repository.head), []
    unmerged = {row.split("\t", 1)[1] for row in repository.names("ls-files", "-z", "--unmerged")}
    for path, entry in committing.index_entries(repository, copies).items():
        old, blob, location = head.stat(path), committing.blob_of(entry), place.disk(path)
        is_staged = blob != (old.blob if old else None)
        if path in unmerged or not (always or is_staged) or location.is_symlink() or not location.is_file():
            continue
        elsewhere = [place.disk(it).read_bytes() for it in (path, *copies[path])]
        elsewhere += [objects.read(old.blob)] if old else []
        if blob and is_staged and _has_more(place, path, entry or "", elsewhere):
            drop = f"To drop that edit: `git add {pathspecs(path)}`"
            yield f"{path} is staged with an edit that the file on disk lacks. {drop}"
        else:
            paths += [*copies[path], path]
    committing.stage(repository, paths)
    yield from (f"Staged {path}." for path in dict.fromkeys(paths))


def _has_more(place: Place, path: str, entry: str, elsewhere: Collection[bytes]) -> bool:
    assert place.repository
    mode, blob = entry.split()
    if mode == "120000":
        return False
    staged = place.repository.run("cat-file", "--filters", f"--path={path}", blob)
    kept = {line.lstrip(b"> ").rstrip() for data in elsewhere for line in lines_of(data)}
    return any(line.lstrip(b"> ").rstrip() not in kept for line in lines_of(staged, skip_blank=True))
