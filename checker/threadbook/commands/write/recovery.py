"""What becomes of a command that failed or was killed: it is undone, unless other work rests on it."""

from threadbook.commands.write.journal import Journal, Plan
from threadbook.git import commit as committing
from threadbook.git.repository import Repository
from threadbook.git.snapshots import Revision, WorkingTree
from threadbook.git.workspace import Place

Made = list[tuple[str, int]]  # commits, each with its place in the plan


def journal_of(place: Place) -> Journal:
    assert place.repository
    return Journal(place.repository.git_dir / "threadbook" / "journal", place.disk)


def recover(place: Place) -> str | None:
    """Clear up after a command that was killed, and say what the user should know of that."""
    journal, note = journal_of(place), None
    if plan := journal.read():
        journal.sweep(plan)
        note = _settle(place, journal, plan) if "files" in plan else None
    if journal.folder.exists():
        journal.end()
    return note


def give_up(place: Place) -> bool:
    """Undo the running command. False, with nothing changed, if its commits are already in use."""
    assert place.repository
    journal = journal_of(place)
    plan = journal.read()
    made = _own_commits(place.repository, plan, exactly=False) if plan else []
    if plan and made is not None:
        _undo(place, journal, plan, made, _restaged(place, plan))
    journal.end()
    return made is not None


def _settle(place: Place, journal: Journal, plan: Plan) -> str | None:
    repository, commits = place.repository, plan["commits"]
    assert repository
    made = _own_commits(repository, plan, exactly=True)
    if (made and made[-1][1] == len(commits) - 1) or (not commits and journal.is_applied(plan)):
        return None  # only the clearing up was cut off
    said = f"An earlier command{f' (“{commits[-1][0]}”)' if commits else ''} was cut off."
    if made is not None and not committing.under_way(repository) and not journal.is_built_on(plan):
        restaged = _restaged(place, plan)
        if _all_on_disk(place, restaged):
            _undo(place, journal, plan, made, restaged)
            return f"{said} What it had done is undone."
    if journal.written(plan):
        journal.apply(plan)
    elif not made:
        return f"{said} Nothing of it is left to undo here."
    rest = "`threadbook save -m WHAT --why WHY` commits what is not committed yet."
    return f"{said} Work has gone on since, so what it wrote stays. {rest}"


def _own_commits(repository: Repository, plan: Plan, *, exactly: bool) -> Made | None:
    """The commits since the plan began. None if one is not the plan's, or somebody else may have it.

    A hook may add paths to a commit, but after a kill so may a person, which `exactly` allows for.
    """
    found = committing.commits_since(repository, plan["head"])
    if committing.current_branch(repository) != plan["branch"]:
        left_at = repository.commit_id(plan["branch"]) if plan["branch"] else plan["head"]
        return [] if found == [] and left_at == plan["head"] else None
    if found is None or (found and committing.is_shared(repository, found[0][0])):
        return None
    made, planned = [], enumerate(plan["commits"])
    for commit, paths in found:
        message = committing.message_of(repository, commit)
        for number, (subject, own) in planned:
            if subject in message and not paths.isdisjoint(own) and (not exactly or paths <= set(own)):
                made.append((commit, number))
                break
        else:
            return None
    return made


def _restaged(place: Place, plan: Plan) -> committing.Entries:
    """What the index now holds for the plan's paths, where that is new."""
    assert place.repository
    assert place.objects
    now = committing.index_entries(place.repository, plan["staged"]) if plan["staged"] else {}
    start = Revision(place.objects, plan["head"]) if plan["head"] else None

    def was_unstaged(path: str) -> bool:
        file = start.stat(path) if start else None
        return committing.blob_of(now[path]) == (file.blob if file else None)

    return {
        path: now[path] for path, it in plan["staged"].items() if now[path] != it and not was_unstaged(path)
    }


def _all_on_disk(place: Place, entries: committing.Entries) -> bool:
    """If not, the index or a commit holds the only copy of a version."""
    assert place.objects
    if not entries:
        return True
    tree = WorkingTree(place.objects)
    tree.prepare(entries)
    files = {path: tree.stat(path) for path in entries}
    place.objects.unstored.clear()  # they stand for files that are about to change
    return all(committing.blob_of(entries[path]) == (it.blob if it else None) for path, it in files.items())


def _undo(place: Place, journal: Journal, plan: Plan, made: Made, restaged: committing.Entries) -> None:
    """In an order that leaves, at each step, a state from which the next run undoes the rest."""
    assert place.repository
    if made:
        committing.move_head(place.repository, plan["head"], made[-1][0])
    committing.set_entries(place.repository, {path: plan["staged"][path] for path in restaged})
    journal.put_back(plan)
