"""`check --fix`: bring lost text back without losing the edit, and mend the thread index."""

from collections.abc import Iterator
from dataclasses import replace

from threadbook.audit import open_subject
from threadbook.book.waivers import load_waivers
from threadbook.errors import ThreadbookError
from threadbook.git import committing
from threadbook.git.place import Place
from threadbook.git.timeline import Scope
from threadbook.rules.custody.debts import Debt
from threadbook.rules.finding import pathspecs
from threadbook.rules.history import debt_finding
from threadbook.rules.registry import all_rules
from threadbook.rules.subject import Subject
from threadbook.write.index import mend_index
from threadbook.write.restore import Restorer
from threadbook.write.transaction import commit_all, exclusive, refuse_to_lose_staged

_ROUNDS = 3  # a merge can leave one file owing text to each parent


def fix_book(place: Place, scope: Scope) -> list[str]:
    """Mend the working tree, and say what was done. Under `--staged`, stage it too."""
    done: list[str] = []
    written: list[str] = []
    with exclusive(place):
        wanted = set(_debts(open_subject(place, scope))) if scope.staged else None
        on_disk = replace(scope, staged=False, message=None)
        if scope.staged and place.repository and place.repository.head:
            on_disk = Scope(base=place.repository.head)
        for _ in range(_ROUNDS):
            subject = open_subject(place, on_disk)
            restorer = Restorer(place, subject)
            for path, debt in _debts(subject).items():
                if wanted is None or path in wanted:
                    restorer.mend(path, debt)
            if not restorer.files:
                break
            commit_all(place, restorer.files)
            done += restorer.done
            written += restorer.files
        if wanted is None:
            done += _mend_index(place, open_subject(place, on_disk))
        else:
            done += _stage(place, sorted({*wanted, *written}))
    if written and wanted is None:
        done.append("Nothing is committed yet: look it over, then run `threadbook save -m WHAT --why WHY`.")
    return done


def _debts(subject: Subject) -> dict[str, Debt]:
    """For each file, the oldest loss that nobody has accepted. Mending that mends the later ones."""
    waivers = load_waivers(subject.book.snapshot, subject.config.root)
    found: dict[str, Debt] = {}
    for path, debt in subject.custody.open if subject.custody else ():
        finding = debt_finding(subject, path, debt)
        # A redaction that only lacks its trailer hid something on purpose.
        if finding.severity != "off" and finding.id not in waivers and not debt.fault.unnamed_redaction:
            found.setdefault(path, debt)
    return found


def _mend_index(place: Place, subject: Subject) -> list[str]:
    rule = all_rules()["thread-unindexed"]
    if subject.config.severity(rule.id, rule.default) == "off":
        return []
    waivers = load_waivers(subject.book.snapshot, subject.config.root)
    findings = [it for it in rule.check(subject) if replace(it, rule=rule.id).id not in waivers]
    files, done = mend_index(place, subject.book, {str(it.about or it.path) for it in findings})
    commit_all(place, files)
    return done


def _stage(place: Place, paths: list[str]) -> Iterator[str]:
    repository = place.repository
    assert repository
    mended = {path: place.disk(path) for path in paths if place.disk(path).is_file()}
    siblings = b"\n".join(location.read_bytes() for location in mended.values())
    for path in mended:
        try:
            refuse_to_lose_staged(place, committing.index_entries(repository, [path]), {}, also_in=siblings)
        except ThreadbookError:
            drop = f"To drop it: `git add {pathspecs(path)}`"
            yield f"{path} is staged with an edit that the file on disk lacks. {drop}"
        else:
            committing.stage(repository, [path])
            yield f"Staged {path}."
