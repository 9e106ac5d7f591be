"""Where a version of the template comes from, and having Copier render it in a temporary folder."""

import json
import re
import shutil
import tempfile
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from threadbook.base.errors import ThreadbookError
from threadbook.base.package_data import data_root
from threadbook.commands.scaffold.answers import ANSWERS_NAMES, Answers, parse_answers
from threadbook.git.template_repo import TEMPLATE_PARTS, Source

STAMP_NAME = "origin.json"

_HOSTS = {"gh:": "https://github.com/", "gl:": "https://gitlab.com/"}
_REMOTE = re.compile(r"(?!file:)[a-z][a-z0-9+.-]*://|[\w.-]+@[\w.-]+:", re.IGNORECASE)


class Origin(NamedTuple):
    source: str  # as Copier records it
    commit: str | None
    time: int = 0  # of the commit, where that is known


def git_address(source: str) -> str:
    """What git calls the source that Copier calls `source`."""
    if host := _HOSTS.get(source[:3]):
        return host + source[3:].lstrip("/").removesuffix(".git") + ".git"
    return source.removeprefix("git+")


def local_path(source: str) -> Path | None:
    """None for a source on another machine."""
    address = git_address(source)
    if address.startswith("file:"):
        from urllib.request import url2pathname

        return Path(url2pathname(urlsplit(address).path))
    return None if _REMOTE.match(address) else Path(address).expanduser()


def copier_address(address: str) -> str:
    """A git address in a form that Copier knows for one, and without a password or token."""
    address = re.sub(r"^(https?://)[^/]*@", r"\1", git_address(address))
    address = re.sub(r"^(\w+://[^/:@]*):[^/]*@", r"\1@", address)
    return f"git+{address}" if "://" in address or _REMOTE.match(address) else address


def installed_origin() -> Origin:
    """Of the template that came with this Threadbook."""
    origin = origin_of(data_root())
    direct = {} if (data_root() / ".git").exists() else _direct_url()
    if direct.get("vcs_info", {}).get("vcs") == "git":
        return Origin(copier_address(direct["url"]), direct["vcs_info"]["commit_id"], origin.time)
    return origin


def origin_of(root: Path) -> Origin:
    """Of the template in a checkout, or in a package that was built from one."""
    if (checkout := Source.at(root)) and (commit := checkout.commit("HEAD")):
        # A remote that holds the commit is a better source than a clone: teammates and CI can reach it.
        remote = checkout.address_of(commit)
        source = copier_address(remote) if remote and not local_path(remote) else root.as_posix()
        return Origin(source, commit, checkout.time(commit))
    stamp = root / STAMP_NAME
    return Origin(**json.loads(stamp.read_bytes())) if stamp.is_file() else Origin(root.as_posix(), None)


def _direct_url() -> dict[str, Any]:
    try:
        found: dict[str, Any] = json.loads(
            metadata.distribution("threadbook").read_text("direct_url.json") or "{}"
        )
    except metadata.PackageNotFoundError:
        return {}
    return found


@dataclass(frozen=True)
class Template:
    """One version of the template: a commit of `repository` or, without one, the installed files."""

    origin: Origin
    repository: Source | None = None

    def copy_to(self, folder: Path) -> None:
        if self.repository:
            self.repository.export(self.origin.commit or "HEAD", folder)
            return
        folder.mkdir()
        for name in TEMPLATE_PARTS:
            part = data_root() / name
            (shutil.copytree if part.is_dir() else shutil.copy)(part, folder / name)


@dataclass
class Rendering:
    """What the template makes of some answers. Paths are relative to the folder of threadbook.yml."""

    files: dict[str, bytes]
    executable: set[str]
    answers_name: str

    @property
    def answers(self) -> Answers:
        return parse_answers(self.files[self.answers_name], self.answers_name)

    def in_book(self, path: str) -> str:
        return in_book(self.answers, path)


def in_book(answers: Mapping[str, Any], path: str) -> str:
    parts = str(answers.get("book_dir", ".")).split("/")
    return "/".join([*(part for part in parts if part not in ("", ".")), path])


def render(
    template: Template,
    answers: Mapping[str, Any],
    answers_name: str = ANSWERS_NAMES[0],
    *,
    suggestions: Mapping[str, Any] | None = None,
    ask: bool = False,
) -> Rendering:
    """With `ask`, Copier asks for what `answers` leaves open. Else that is suggested, or its default."""
    import copier
    from copier.errors import CopierError
    from jinja2 import TemplateError

    given = {name: value for name, value in answers.items() if not name.startswith("_")}
    given["origin"] = {"source": template.origin.source, "commit": template.origin.commit}
    with tempfile.TemporaryDirectory(prefix="threadbook-") as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        source, target = Path(scratch, "template"), Path(scratch, "book")
        template.copy_to(source)
        own_rules = target / in_book(given, "rules.md")
        if keeps := given.get("keep_rules") and own_rules.resolve().is_relative_to(target.resolve()):
            own_rules.parent.mkdir(parents=True)  # Copier stores that answer only if it sees the file
            own_rules.touch()
        try:
            copier.run_copy(
                str(source),
                target,
                given,
                answers_file=answers_name,
                user_defaults=dict(suggestions or {}),
                defaults=not ask,
                overwrite=True,
                quiet=True,
            )
        except KeyboardInterrupt:
            raise
        except (ValueError, CopierError, TemplateError) as error:
            raise _refusal(error) from None
        if keeps:
            own_rules.unlink()
        made = {it.relative_to(target).as_posix(): it for it in sorted(target.rglob("*")) if it.is_file()}
        files = {path: file.read_bytes() for path, file in made.items()}
    return Rendering(files, {path for path, data in files.items() if data.startswith(b"#!")}, answers_name)


def _refusal(error: Exception) -> ThreadbookError:
    if match := re.fullmatch(r"Validation error for question '(\w+)': (.*)", str(error), re.DOTALL):
        name = "the domain file" if match[1] == "variant" else f"the answer to `{match[1]}`"
        return ThreadbookError(f"{name} cannot be used", " ".join(match[2].split()))
    if isinstance(error, UnicodeError):
        hint = "Set PYTHONUTF8=1, and give a --name and a --book-dir in UTF-8."
        return ThreadbookError("a name holds letters that this locale cannot write", hint)
    return ThreadbookError(f"the template cannot be filled in: {error}", "Nothing was written.")
