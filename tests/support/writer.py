"""A book that is written through the commands, which run in this process."""

import io
import json
import shutil
from contextlib import chdir, redirect_stderr, redirect_stdout
from types import SimpleNamespace

from kit import WHY, Repo
from threadbook.cli.main import run
from threadbook.git.workspace import Place

DAY = "2026-04-02"


class Writer(Repo):
    def tb(self, *args, status=0, cwd="."):
        args = [str(arg) for arg in args]
        if args[0] in ("new", "tell", "publish", "save") and "--date" not in args:
            args[1:1] = ["--date", DAY]
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", newline="", write_through=True) for _ in "12")
        with chdir(self.path / cwd), redirect_stdout(out), redirect_stderr(err):
            code = run(args)
        done = SimpleNamespace(
            code=code, out=out.buffer.getvalue().decode(), err=err.buffer.getvalue().decode()
        )
        assert status in (None, code) and "unexpected" not in done.err, f"{args}: {done.out}{done.err}"
        return done

    def data(self, command, *args, **options):
        return json.loads(self.tb(command, "--format", "json", *args, **options).out)

    def new(self, *args, **options):
        return self.data("new", *args, **options)["path"]

    def new_entry(self, *args, **options):
        """An entry with some text of its own, which `save` will take."""
        path = self.new("entry", *args, **options)
        self.append({path: "\nForty crates.\n"})
        return path

    def save(self, what="Walk the north rows", *flags, **options):
        return self.data("save", "-m", what, "--why", WHY.strip(), *flags, **options)

    def refusal(self, *args, **options):
        """What a command says when it refuses. It must have changed nothing."""
        before = self.files()
        said = self.tb(*args, status=2, **options).err
        assert self.files() == before
        return said

    def findings(self, *flags, **options):
        return self.data("check", *flags, status=None, **options)["findings"]

    def faults(self, *flags, **options):
        """Errors and warnings, but for unsaved work."""
        unsaved = ("commit-pending", "session-unlogged") if self._is_dirty() else ()
        found = [it for it in self.findings(*flags, **options) if it["rule"] not in unsaved]
        return [f"{it['rule']} {it['path']}" for it in found if it["rule"] != "history-incomplete"]

    def outline(self, path):
        with Place(self.path) as place:
            return place.working_book().outline(path)

    def edit(self, name, old, new):
        assert old in self.read(name), self.read(name)
        self.write({name: self.read(name).replace(old, new, 1)})

    def hook(self, name, script):
        self.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
        (self.path / ".git/hooks" / name).chmod(0o755)

    def files(self):
        found = {it.relative_to(self.path): it for it in self.path.rglob("*") if it.is_file()}
        return {name.as_posix(): it.read_bytes() for name, it in found.items() if ".git" not in name.parts}

    def state(self):
        return self.files(), self.git("log", "--all", "--format=%H"), self.git("ls-files", "--stage")

    def copy(self, path):
        return Writer(shutil.copytree(self.path, path, symlinks=True))

    def _is_dirty(self):
        return (self.path / ".git").exists() and bool(self.git("status", "--porcelain"))
