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
from threadbook.write.restore import Restorer, is_copy_of
from threadbook.write.transaction import exclusive, write_each

_ROUNDS = 3  # a merge can leave one file owing text to each parent, and an item can list two threads


def fix_book(place: Place, scope: Scope) -> list[str]:
    """Mend the working tree, and say what was done. A file whose edit was staged is staged again."""
    said: list[str] = []
    with exclusive(place):
        staged = list(_debts(open_subject(place, scope))) if scope.staged else _staged_losses(place)
        head = place.repository.head if place.repository else None
        # All that is pending: `git commit -a` and `git commit PATH` show the hook another index.
        on_disk = Scope(base=head) if scope.staged else scope
        written: list[str] = []
        mended = set(staged)
        for _ in range(_ROUNDS):
            subject = open_subject(place, on_disk)
            files: dict[str, bytes] = {}
            for path, owed in _debts(subject).items():
                restorer = Restorer(place, subject, files)
                restorer.mend(path, owed)
                mended.add(path)
                said += restorer.said
            if not files and not scope.staged:
                files, done = _index_files(place, subject)
                said += done
            if not files:
                break
            write_each(place, files)
            written += files
        # What git ignores is only back once the index has it.
        ignored = {path for path in mended if subject.book.snapshot.stat(path) is None}
        said += _stage(place, sorted({*staged, *ignored}), subject.book.files)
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


def _staged_losses(place: Place) -> list[str]:
    repository = place.repository
    if repository is None or repository.names("ls-files", "-z", "--unmerged"):
        return []
    return list(_debts(open_subject(place, Scope(staged=True))))


def _stage(place: Place, mended: list[str], files: Collection[str]) -> Iterator[str]:
    """Stage each mended file with the copies of its edit, unless that would drop lines from the index."""
    repository, objects = place.repository, place.objects
    if not (mended and repository and objects and repository.head):
        return
    head, paths = Revision(objects, repository.head), []
    for path, entry in committing.index_entries(repository, mended).items():
        old, location = head.stat(path), place.disk(path)
        if location.resolve() != location or not location.is_file():
            continue
        # By their names, since a run that was cut off may have written them.
        copies = [
            it for it in files if is_copy_of(it, path) and not head.stat(it) and place.disk(it).is_file()
        ]
        elsewhere = [place.disk(it).read_bytes() for it in (path, *copies)]
        elsewhere += [objects.read(old.blob)] if old else []
        if entry and _has_more(place, path, entry, elsewhere):
            drop = f"To drop that edit: `git add {pathspecs(path)}`"
            yield f"{path} is staged with an edit that the file on disk lacks. {drop}"
        else:
            paths += [*copies, path]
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
