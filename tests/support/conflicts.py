"""Resolves conflicts as people do, and says which results the convention allows, without the checker."""

import re

LOG = "session-log.md"
MARK = "[REDACTED:name]"

_HUNK = re.compile(r"(?m)^<{7,} .*\n((?:(?![<=>]{7}).*\n)*)={7,}\n((?:(?![<=>]{7}).*\n)*)>{7,} .*\n")


def redacted(text):
    return re.sub(r"Ada\d+", MARK, text)


def row_numbers(text):
    return re.findall(r"Row (n\d+) ", text)


def protected_texts(repo, revision=None):
    """Return the text of each protected file in a commit, or else on disk."""
    args = ("grep", "-z", "", revision) if revision else ("grep", "-z", "--no-index", "")
    found = {}
    for row in repo.run("git", *args, "--", LOG, "entries", "raw", check=False).stdout.splitlines():
        name, line = row.split("\0")
        path = name.rpartition(":")[2]
        found[path] = f"{found.get(path, '')}{line}\n"
    return found


def unredacted_copies(text):
    """Return the names whose line is in a text both as it was and redacted."""
    plain = re.findall(r"(?m)^(.*(Ada\d+).*)$", text)
    return [name for line, name in plain if redacted(line) in text]


def unmerged(repo):
    """Return git's two status letters for each path in conflict."""
    listed = repo.run("git", "status", "--porcelain", "--no-renames").stdout.splitlines()
    return {line[3:]: line[:2] for line in listed if "U" in line[:2] or line[:2] in ("AA", "DD")}


def joined(first, second, *, careful):
    """Join two sides of a conflict. A careful person keeps a row once, redacted if either side is."""
    if not careful:
        return first + second
    ours, theirs = first.splitlines(True), second.splitlines(True)
    kept = []
    for line in ours:
        same_row = next(
            (other for other in theirs if row_numbers(other) and redacted(other) == redacted(line)), None
        )
        if same_row:
            theirs.remove(same_row)
        kept.append(same_row if same_row and MARK in same_row else line)
    return "".join((*kept, *theirs))


def keep_both(text, *, ours_first, careful):
    while match := _HUNK.search(text):
        sides = match.groups() if ours_first else match.groups()[::-1]
        text = text[: match.start()] + joined(*sides, careful=careful) + text[match.end() :]
    return text


def resolve_conflicts(history, *, ours_first):
    """Resolve every conflict on disk, and lose no row."""
    repo, rng = history.repo, history.rng
    conflicts, careful = unmerged(repo), rng.random() < 0.6
    history.diary.append(f"resolve {conflicts}: ours first {ours_first}, careful {careful}")
    for path, how in conflicts.items():
        if how == "AA" and rng.random() < 0.6:  # two files of one name: the second gets another
            sides = [repo.run("git", "show", f":{stage}:{path}").stdout for stage in (2, 3)]
            repo.write(dict(zip((path, history.new_name()), sides[:: 1 if ours_first else -1], strict=True)))
        elif (repo.path / path).exists():
            repo.write({path: keep_both(repo.read(path), ours_first=ours_first, careful=careful)})
    for path, how in conflicts.items():
        # One side renamed it further than git can follow. Either both names stay, or the new one gets all.
        if how in ("DU", "UD") and rng.random() < 0.7:
            text = repo.read(path)
            for name, other in protected_texts(repo).items():
                if name not in conflicts and row_numbers(other)[:1] == row_numbers(text)[:1]:
                    sides = (other, text) if ours_first == (how == "DU") else (text, other)
                    rest = sides[1].removeprefix("# Rows\n\n").removeprefix("# Count\n\n")
                    repo.write({name: joined(sides[0], rest, careful=True)})
                    (repo.path / path).unlink()
                    history.diary.append(f"resolve {path} into {name}")
                    break
    repo.git("add", "-A")


def _begins(new, old):
    before, after = old.rstrip().splitlines(), new.splitlines()
    return len(after) >= len(before) and all(
        b in (a, redacted(a)) for a, b in zip(before, after, strict=False)
    )


def _is_same(new, old):
    return _begins(new, old) and new.rstrip().count("\n") == old.rstrip().count("\n")


def _sessions(log):
    return re.sub(r"\n+", "\n", log).split("\n## ")


def only_grows(old, new, *, between_sessions=False):
    """Say whether one step may lead from these files to those (5.1, 5.2 and 5.6)."""
    added = {path: text for path, text in new.items() if path not in old}
    for path, text in sorted(old.items(), key=lambda item: -len(item[1])):
        if path == LOG and between_sessions:
            later, (*closed, last) = iter(_sessions(new[path])), _sessions(text)
            grew = all(any(_is_same(candidate, session) for candidate in later) for session in closed)
            grew = grew and any(_begins(candidate, last) for candidate in later)
        elif path in new:
            grew = _begins(new[path], text)
        else:
            grew = added.pop(next((name for name in added if _begins(added[name], text)), None), None)
        if not grew:
            return False
    return True
