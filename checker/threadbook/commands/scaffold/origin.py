"""Where a version of the template comes from: a source that git can read, and a commit in it."""

import json
import re
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from threadbook.base.package_data import data_root
from threadbook.git.template_repo import Source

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
