"""The findings that a person has accepted, each with a reason."""

import hashlib
import json
from collections.abc import Mapping
from typing import NamedTuple

from threadbook.base.text import to_bytes
from threadbook.book.config import WAIVERS_NAME, ConfigError, read_yaml
from threadbook.book.snapshot import Snapshot

HEADER = "# Findings that a person has accepted. `threadbook waive` adds one; delete one to get it back.\n"


class Waiver(NamedTuple):
    id: str
    rule: str
    path: str
    reason: str

    def as_yaml(self) -> str:
        """Return the waiver as a single line, so that the waivers of two branches merge without mixing."""
        return f"- {json.dumps(self._asdict(), ensure_ascii=not (self.reason + self.path).isprintable())}\n"


Waivers = Mapping[str, tuple[Waiver, int | None]]


def finding_id(rule: str, path: str | None, about: str | bytes) -> str:
    """Return the id of a finding. Users' waivers name these, so the formula must never change."""
    content = about if isinstance(about, bytes) else to_bytes(about)
    return hashlib.sha256(to_bytes(f"{rule}\0{path or ''}\0") + content).hexdigest()[:12]


def files_waived_for(waivers: Waivers, rule: str, path: str | None, digest: str | bytes) -> set[str]:
    """Return the files for which a value that was found at `path` is waived.

    An id is a hash of the rule, the path and the value's digest. So hashing the digest with the path that a
    waiver names tells whether the waiver is for this value, wherever the value is now.
    """
    paths = {path or "", *(waiver.path for waiver, _ in waivers.values() if waiver.rule in (rule, ""))}
    return {other for other in paths if finding_id(rule, other, digest) in waivers}


def load_waivers(snapshot: Snapshot, root: str) -> Waivers:
    """Return each waiver and its line, by finding id. Raise `ConfigError` if the file is invalid."""
    path = root + WAIVERS_NAME
    if snapshot.stat(path) is None:
        return {}
    document = read_yaml(snapshot, path)
    hint = "Delete that part, and add the waiver with `threadbook waive ID --reason TEXT`."
    if not isinstance(document.value or [], list):
        raise ConfigError(path, None, "it must be a list of waivers", hint)
    waivers = {}
    for index, item in enumerate(document.value or []):
        line = document.line_of((index,))
        if not isinstance(item, dict) or not item.get("id") or not str(item.get("reason") or "").strip():
            raise ConfigError(path, line, "a waiver needs an `id` and a `reason`", hint)
        item = item | {"id": str(item["id"]).strip(" “”‘’").lower()}
        waiver = Waiver(*(str(item.get(key) or "") for key in ("id", "rule", "path", "reason")))
        waivers[waiver.id] = (waiver, line)
    return waivers
