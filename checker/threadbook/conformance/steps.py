"""The folder of one case, and what its steps do there."""

import re
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

from threadbook.conformance.cases import Step, common
from threadbook.conformance.recipes import secret
from threadbook.git.sandbox import Sandbox

_SLOT = re.compile(r"\$\{(secret|commit|id|hex):([^}]+)\}")
_FILLER = b"and so on, " * 6 + b"\n"
_RECODINGS: Mapping[str, Callable[[bytes], bytes]] = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "bom": lambda data: "\ufeff".encode() + data,
    "chomp": lambda data: data.rstrip(b"\r\n"),
    "utf-16le": lambda data: data.decode().encode("utf-16-le"),
    "utf-16be": lambda data: data.decode().encode("utf-16-be"),
    "latin-1": lambda data: data.decode().encode("latin-1"),
}


class Unsupported(Exception):
    """This machine cannot build the case."""


class Stage:
    def __init__(self, sandbox: Sandbox, room: Path) -> None:
        self.sandbox = sandbox
        self.room = room  # holds the repository, and what must lie outside it
        self.top = room / "the book"
        self.secrets: set[str] = set()  # the recipes that were used
        self.ids: dict[str, str] = {}  # by rule: the id of its first finding in the latest check that had one

    def git(self, *args: str) -> str:
        return self.sandbox.git(self.top, *args)

    def commit_id(self, revision: str) -> str:
        return self.git("rev-parse", "--verify", f"{revision}^{{commit}}")

    def fill(self, text: str) -> str:
        return _SLOT.sub(lambda slot: self._value(slot[1], slot[2]), text)

    def write(self, name: str, text: str, mode: str = "wb") -> None:
        path = self.top / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode) as file:
            file.write(self._bytes(text))

    def play(self, step: Step) -> None:
        """All of a step but its check, in the order that the schema gives."""
        for line in step.get("git", ()):
            self.git(*line.split())
        if "conflict" in step:
            self.sandbox.git(self.top, *step["conflict"].split(), status=1)
        if "clone" in step:
            source, self.top = self.top, self.top.with_name(self.top.name + " again")
            self.sandbox.git(self.room, "clone", *step["clone"].split(), source.as_uri(), str(self.top))
        for name in step.get("drop", ()):
            path = self.top / name
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        for name, target in step.get("move", {}).items():
            (self.top / target).parent.mkdir(parents=True, exist_ok=True)
            (self.top / name).rename(self.top / target)
        self._edit(step)
        for name, target in step.get("link", {}).items():
            try:
                (self.top / name).symlink_to(target, (self.top / name).parent.joinpath(target).is_dir())
            except OSError as error:
                raise Unsupported(f"no symlink can be made here: {error.strerror}") from None
        if step.get("stage") or "commit" in step:
            self.git("add", "--all")
        if "commit" in step:
            message = common()["message"] if step["commit"] is True else self.fill(step["commit"])
            author = [f"--author={step['author']}"] if "author" in step else []
            self.sandbox.git(self.top, "commit", "--allow-empty", *author, "--file=-", feed=message)
        if "tag" in step:
            self.git("tag", step["tag"])

    def _edit(self, step: Step) -> None:
        for name, text in common()["book"].items() if "seed" in step else ():
            self.write(f"{step['seed']}/{name}", text)
        for name, text in step.get("put", {}).items():
            self.write(name, text)
        for name, (old, new) in step.get("swap", {}).items():
            before, found, after = (self.top / name).read_bytes().partition(self._bytes(old))
            if not found:
                raise ValueError(f"{name} does not hold {old!r}")
            (self.top / name).write_bytes(before + self._bytes(new) + after)
        for name, text in step.get("add", {}).items():
            self.write(name, text, "ab")
        for name, size in step.get("pad", {}).items():
            data = (self.top / name).read_bytes()
            if len(data) >= size:
                raise ValueError(f"{name} already has {len(data)} bytes")
            (self.top / name).write_bytes((data + _FILLER * (size // len(_FILLER) + 1))[: size - 1] + b"\n")
        for name, recodings in step.get("recode", {}).items():
            data = (self.top / name).read_bytes()
            for recoding in recodings:
                data = _RECODINGS[recoding](data)
            (self.top / name).write_bytes(data)

    def _bytes(self, text: str) -> bytes:
        return self.fill(text).encode("utf-8", "surrogateescape")

    def _value(self, kind: str, name: str) -> str:
        if kind == "secret":
            self.secrets.add(name)
            return secret(name)
        if kind == "hex":
            return bytes.fromhex(name).decode("ascii", "surrogateescape")
        return self.commit_id(name) if kind == "commit" else self.ids[name]
