"""Clients' programs, called headless for one turn."""

import json
import os
import re
import signal
import subprocess
import sys
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple
from uuid import uuid4

from threadbook.base.errors import ThreadbookError
from threadbook.base.files import replace_file
from threadbook.extras.backends.turn import (
    MAX_REPLY_BYTES,
    NoAnswer,
    Reply,
    Turn,
    parse_json,
    quoted,
    string_at,
)

_SESSION = re.compile(r"\w[\w-]{0,99}", re.ASCII)
_CODEX_EXTRAS = (
    *("hooks", "apps", "plugins", "memories", "multi_agent", "goals"),
    *("browser_use", "computer_use", "image_generation", "tool_suggest"),
)
_CODEX_FILES = ("shell_tool", "unified_exec", "view_image", "js_repl", "code_mode")
_GEMINI_READS = ["read_file", "read_many_files", "list_directory", "glob", "grep_search"]
# With no tool, the client declares an empty one, which an API may refuse. This sees only the empty folder.
_GEMINI_IDLE = ["list_directory"]


class ProgramOutput(NamedTuple):
    status: int
    out: str
    err: str


def empty_folder(name: str) -> Path:
    """Always the same, since clients find a session by its folder. Not under /tmp, where others can write."""
    from platformdirs import user_cache_path

    folder = user_cache_path("threadbook") / "empty" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def run(
    command: Sequence[str], text: str, turn: Turn, folder: Path, settings: Mapping[str, str]
) -> ProgramOutput:
    """The text goes to standard input, where no shell or option parser sees it and no length is too much."""
    program = _find(command[0])
    environment = {**os.environ, **settings, "PWD": str(folder)}
    environment.pop("THREADBOOK_API_KEY", None)
    # Files, since a pipe stays open for as long as any server that the client started.
    with TemporaryFile() as given, TemporaryFile() as out, TemporaryFile() as err:
        given.write(text.encode(errors="replace"))
        given.seek(0)
        try:
            process = subprocess.Popen(
                [program, *command[1:]],
                stdin=given,
                stdout=out,
                stderr=err,
                cwd=folder,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            raise ThreadbookError(f"cannot run {program}: {error.strerror}", "Install it again.") from None
        try:
            return ProgramOutput(process.wait(turn.timeout), _end_of(out), _end_of(err))
        except subprocess.TimeoutExpired:
            raise NoAnswer(command[0], turn.timeout) from None
        finally:
            if process.poll() is None:
                _end(process)


def _find(name: str) -> str:
    """Only in PATH's absolute folders. `shutil.which` would try the current one, the book's, on Windows."""
    endings = os.environ.get("PATHEXT", ".EXE;.CMD").split(";") if sys.platform == "win32" else [""]
    for folder in map(Path, os.get_exec_path()):
        for program in (folder / (name + ending) for ending in endings):
            if folder.is_absolute() and os.access(program, os.X_OK) and program.is_file():
                return str(program)
    raise ThreadbookError(
        f"`{name}` is not on the PATH", "Install it and log in, or choose another --backend."
    )


def _end(process: "subprocess.Popen[bytes]") -> None:
    """With its children: npm's launchers leave the work to one."""
    with suppress(OSError):
        if sys.platform == "win32":
            subprocess.run([_find("taskkill"), "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


def _end_of(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - MAX_REPLY_BYTES))
    return file.read().decode(errors="replace")


class _Program:
    name: str
    remembers = True

    def __init__(self, model: str | None = None) -> None:
        self.model = ["--model", model] if model else []

    def _text(self, turn: Turn) -> str:
        if turn.session is not None and not _SESSION.fullmatch(turn.session):
            raise ThreadbookError(f"{turn.session!r} is not a session's id", "Start a new session.")
        start = [] if turn.session else [turn.system, *(f"{role}: {text}" for role, text in turn.history)]
        text = "\n\n".join(filter(None, [*start, turn.text]))
        return f"Message: {text}" if text.lstrip().startswith(("/", "!")) else text  # or it is a command

    def _folder(self, turn: Turn) -> Path:
        return _book(turn) if turn.files == "write" else empty_folder(f"{self.name}-{turn.files}")

    def _reply(self, output: ProgramOutput, text: str, session: str, fault: str) -> Reply:
        if output.status or fault or not text.strip():
            why = (
                quoted(fault or output.err or output.out) if output.status or fault else "its answer is empty"
            )
            hint = f"See that `{self.name}` is up to date and logged in, and answers when run by itself."
            raise ThreadbookError(f"{self.name} failed: {why}", hint)
        return Reply(text, session if _SESSION.fullmatch(session) else None)


class Claude(_Program):
    name = "claude"

    def send(self, turn: Turn) -> Reply:
        text, session = self._text(turn), turn.session or str(uuid4())
        command = ["claude", "-p", "--output-format", "json", *self.model]
        command += ["--resume" if turn.session else "--session-id", session]
        settings = {}
        if turn.files == "write":
            command += ["--permission-mode", "acceptEdits"]
        else:
            # --bare would do, but it ignores a subscription's login.
            command += ["--safe-mode", "--strict-mcp-config", "--disable-slash-commands"]
            command += ["--tools", "Read,Grep,Glob" if turn.files == "read" else ""]
            command += ["--add-dir", str(_book(turn))] if turn.files == "read" else []
            off = ("ATTACHMENTS", "CLAUDE_MDS", "AUTO_MEMORY")  # the first: `@path` in a text reads that file
            settings = {f"CLAUDE_CODE_DISABLE_{name}": "1" for name in off}
        output = run(command, text, turn, self._folder(turn), settings)
        found = _last_json(output.out)
        found = found[-1] if isinstance(found, list) and found else found  # with `verbose` in its settings
        answer = string_at(found, "result")
        failed = isinstance(found, dict) and found.get("is_error")
        fault = (
            (answer or string_at(found, "errors", 0) or string_at(found, "subtype") or "an error")
            if failed
            else ""
        )
        return self._reply(output, answer, string_at(found, "session_id") or session, fault)


class Codex(_Program):
    name = "codex"

    def send(self, turn: Turn) -> Reply:
        text = self._text(turn)
        settings = [f"sandbox_mode={'workspace-write' if turn.files == 'write' else 'read-only'}"]
        if turn.files != "write":
            features = _CODEX_EXTRAS + (_CODEX_FILES if turn.files == "off" else ())
            settings += [f"features.{name}=false" for name in features]
            settings += [f"mcp_servers.{name}.enabled=false" for name in self._servers()]
            settings += ["project_doc_max_bytes=0", "web_search=disabled"]
        command = ["codex", "exec", *(["resume"] if turn.session else []), "--json", "--skip-git-repo-check"]
        command += [*self.model, *(word for it in settings for word in ("-c", it))]
        output = run([*command, *filter(None, [turn.session]), "-"], text, turn, self._folder(turn), {})
        session, answers, fault = turn.session or "", [], ""
        for event in map(parse_json, output.out.split("\n")):
            kind = string_at(event, "type")
            if kind == "thread.started":
                session = string_at(event, "thread_id")
            elif kind == "item.completed" and string_at(event, "item", "type") == "agent_message":
                answers.append(string_at(event, "item", "text"))
            elif kind in ("turn.failed", "error", "turn.completed"):  # it reports errors that it gets over
                fault = string_at(event, "error", "message") or string_at(event, "message")
        if turn.session and session != turn.session:
            fault = fault or f"it no longer has the session {turn.session}"
        return self._reply(output, "\n\n".join(answers), session, fault)

    @staticmethod
    def _servers() -> list[str]:
        """The user's own. --ignore-user-config would drop their provider too."""
        path = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml"
        try:
            return list(tomllib.loads(path.read_text(encoding="utf-8-sig")).get("mcp_servers", ()))
        except FileNotFoundError:
            return []
        except (ValueError, TypeError) as error:
            raise ThreadbookError(
                f"{path} cannot be read: {error}", "Mend it, since Codex needs it too."
            ) from None


class Gemini(_Program):
    name = "gemini"

    def send(self, turn: Turn) -> Reply:
        text, session, folder = self._text(turn), turn.session or str(uuid4()), self._folder(turn)
        command = ["gemini", "--output-format", "json", *self.model]
        command += ["--resume" if turn.session else "--session-id", session]
        settings = {}
        if turn.files == "write":
            command += ["--approval-mode", "auto_edit"]
        else:
            own = {
                "hooksConfig": {"enabled": False},
                "skills": {"enabled": False},
                "context": {"fileName": "NO-BOOTSTRAP.md", "includeDirectoryTree": False},
                "tools": {"core": _GEMINI_READS if turn.files == "read" else _GEMINI_IDLE},
            }
            replace_file(folder / ".gemini" / "settings.json", json.dumps(own).encode())
            settings = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}  # with --skip-trust, it ignores those settings
            command += ["--extensions", "none", "--allowed-mcp-server-names", "none"]
            command += ["--include-directories", str(_book(turn))] if turn.files == "read" else []
        output = run(command, text, turn, folder, settings)
        found = _last_json(output.out) or _last_json(output.err)
        fault = string_at(found, "error", "message")
        return self._reply(
            output, string_at(found, "response"), string_at(found, "session_id") or session, fault
        )


def _book(turn: Turn) -> Path:
    assert turn.folder, "access to files needs a folder"
    return turn.folder


def _last_json(output: str) -> object:
    """A client may print notices before it."""
    starts = [found.start() for found in re.finditer(r"(?m)^[{\[]", output)]
    return next(filter(None, (parse_json(output[start:]) for start in starts[:-6:-1])), None)
