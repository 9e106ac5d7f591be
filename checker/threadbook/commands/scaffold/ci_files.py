"""The files for CI and pre-commit, which are read only at the top of a repository."""

import json
import re
import shlex
from hashlib import sha256

from threadbook.base.text import to_bytes
from threadbook.git.workspace import Place

GITHUB = ".github/workflows/threadbook.yml"
GITLAB = ".gitlab-ci.yml"
PRE_COMMIT = ".pre-commit-config.yaml"
GITLAB_ASIDE = ".threadbook/gitlab-ci.yml"
CI_FILES = {"github": GITHUB, "gitlab": GITLAB}
GATES = (GITHUB, GITLAB, PRE_COMMIT)


def gate_path(place: Place, name: str) -> str:
    """Where this book's version of the file belongs."""
    if name == GITHUB:
        return GITHUB.replace("threadbook", _job(place.root))
    own = place.disk(name)
    is_taken = own.is_file() and not names_book(own.read_bytes(), place.root)
    if name == GITLAB and (is_taken or place.disk(place.root + GITLAB_ASIDE).exists()):
        return place.root + GITLAB_ASIDE
    return name


def names_book(job: bytes, root: str) -> bool:
    folder = re.escape(to_bytes(root.rstrip("/") or "."))
    return bool(re.search(rb"""(?m)^\s*BOOK: *["']?(\./)?%s/?["']?\s*(#.*)?$""" % folder, job))


def can_name(root: str) -> bool:
    """Both hosts would expand a `$` in the name of the book's folder."""
    return "$" not in root and root.isprintable()


def for_folder(files: dict[str, bytes], root: str) -> dict[str, bytes]:
    """The template's files, with those gates aimed at a book in the folder `root`."""
    if not root:
        return files
    if not can_name(root):
        return {name: data for name, data in files.items() if name not in GATES}
    folder = root.rstrip("/")
    entry = shlex.join(["sh", f"./{root}.threadbook/run", "-C", f"./{folder}"])
    changes = {
        'BOOK: "."': f"BOOK: {json.dumps(folder, ensure_ascii=False)}",
        "entry: sh .threadbook/run": f"entry: {json.dumps(entry, ensure_ascii=False)}",
        "threadbook:\n": f"{_job(root)}:\n",
    }
    pattern = re.compile("|".join(rf"(?<=\s){re.escape(old)}" for old in changes))
    aimed = {
        name: pattern.sub(lambda it: changes[it[0]], files[name].decode()) for name in files.keys() & GATES
    }
    return files | {name: text.encode() for name, text in aimed.items()}


def include_line(root: str) -> str:
    return f"include: [{{local: {json.dumps('/' + root + GITLAB_ASIDE, ensure_ascii=False)}}}]"


def _job(root: str) -> str:
    plain = re.sub("[^a-z0-9]+", "-", root.lower()).strip("-")
    is_whole = re.fullmatch("([a-z0-9]+/)*", root)  # else two folders could come to share a name
    return "-".join(
        filter(None, ("threadbook", plain, "" if is_whole else sha256(to_bytes(root)).hexdigest()[:4]))
    )
