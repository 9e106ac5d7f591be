"""Working out what a tool would run or write from its input, for tools that no adapter knows by name.

Field names are compared in lower case and without separators, so `file_path` and `filePath` are both
`filepath`. The words of the tool's name settle what the fields leave open: `{"path": "a.md"}` deletes a file
for `delete_file`, and only reads it for `read_file`.
"""

# ruff: noqa: PTH117, PTH118, PTH119, PTH120

from __future__ import annotations

import os

from threadbook.extras.clients.tool_calls import FileChange, ToolCall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

# Names of fields.
_PATH = (
    "filepath path relativepath absolutepath pathinproject targetfile notebookpath notepath documentpath "
    "file filename uri"
)
_PATHS = f"{_PATH} paths filepaths files dirpath"
_FOLDER = "cwd workdir workingdir workingdirectory dirpath directory projectpath"
_COMMAND = "command cmd commandline script shellcommand"
_TERMINAL_INPUT = "chars input keys text code"
_OPERATION = "command operation action op mode type"
_CONTENT = "content contents filetext filecontent filecontents newcontent codecontent inserttext text"
_VAGUE_CONTENT = "data body"  # these count only if the name says that the tool writes
_PARTIAL_CONTENT = "codeedit code newsource"
_OLD = "oldstring oldstr oldtext oldcontent old needle search searchtext find regex"
_NEW = "newstring newstr newtext newcontent new repl replace replacetext replacement"
_PATCH = "patch patchtext diff unifieddiff"
_SOURCE = "source sourcepath sourcefile src srcpath from frompath oldpath"
_OUTPUT = "outputpath outputfile savepath"
_DESTINATION = f"destination destinationpath dest destpath dst to topath newpath target targetpath {_OUTPUT}"
_PARTS = "edits replacements changes operations files patches params arguments args input"
_REMOTE_FIELDS = (
    "owner repo repository repoid projectid bucket host hostname connectionid container containerid pod "
    "sandboxid driveid fileid channel channelid pullnumber branch url"
)

# Words in the name of a tool, of its server or of its operation.
_WRITES = "write overwrite create save put edit update modify replace patch insert append prepend truncate"
_READS = (
    "read get view show open list search find grep glob query ask check lint validate count diff compare "
    "analyze summarize translate highlight locate extract upload send post publish preview attach share"
)
_MENTIONS = "comment review issue message mail email"
_DELETES = "delete remove rm rmdir unlink trash erase"
_FILES = "file files directory dir folder path paths note"
_TERMINALS = "terminal shell bash powershell pwsh process stdin tmux"
_OTHER_LANGUAGES = "browser evaluate javascript js node python sql redis"
_REMOTE_SERVERS = (
    "github gitlab bitbucket gitea remote ssh sftp ftp s3 drive gdrive dropbox notion confluence sandbox"
)
_SHELLS = {
    **dict.fromkeys(("sh", "bash", "zsh"), "sh"),
    **dict.fromkeys(("powershell", "pwsh"), "powershell"),
    "cmd": "cmd",
}
_BEGIN_PATCH = "*** Begin Patch"
_MAX_DEPTH = 4


class _Input:
    """The fields of a tool's input, or of one of its edits, and the words that say what the tool does."""

    def __init__(self, words: list[str], fields: dict[str, Any], outer: _Input | None = None) -> None:
        own = {_plain(key): value for key, value in fields.items() if value is not None}
        parts = _PARTS.split()
        inherited = {key: value for key, value in outer.fields.items() if key not in parts} if outer else {}
        self.fields: dict[str, Any] = inherited | own
        self.is_edit = outer is not None and "edits" in outer.fields  # and so not a file's whole text
        operations = (own.get(key) for key in _OPERATION.split())
        self.words = [*words]
        for operation in operations:
            if isinstance(operation, str) and operation.isidentifier():
                self.words += ["", *_words(operation)]  # the empty word ends the name before it

    def says(self, words: str) -> bool:
        return not set(self.words).isdisjoint(words.split())

    def says_of_files(self, verbs: str) -> bool:
        """Return whether one of these verbs is about files, as in `remove_file` but not `remove_tag`."""
        pairs = zip(self.words, [*self.words[1:], ""], strict=True)
        return any(word in verbs.split() and after in ["", *_FILES.split()] for word, after in pairs)

    def text(self, keys: str) -> str | None:
        return next((value for key in keys.split() if isinstance(value := self.fields.get(key), str)), None)

    def texts(self, keys: str) -> list[str]:
        """Return the strings under all of these keys, each of which may hold one or a list."""
        values = [self.fields[key] for key in keys.split() if key in self.fields]
        items = [item for value in values for item in (value if isinstance(value, list) else [value])]
        return [item for item in items if item and isinstance(item, str)]

    def number(self, keys: str) -> int | None:
        return next((value for key in keys.split() if type(value := self.fields.get(key)) is int), None)

    def is_set(self, keys: str) -> bool:
        return any(self.fields.get(key) is True for key in keys.split())

    @property
    def is_remote(self) -> bool:
        """Whether the tool works on another machine or in a hosted service."""
        has_address = not self.fields.keys().isdisjoint(_REMOTE_FIELDS.split())
        return (has_address or self.says(_REMOTE_SERVERS)) and not self.says("download")

    @property
    def only_reads(self) -> bool:
        is_reader = self.says(_READS) and not self.says(f"{_WRITES} {_DELETES} move rename copy apply")
        return is_reader or self.says(_MENTIONS) or self.is_set("dryrun preview")


def parse_tool(name: str, fields: dict[str, Any]) -> ToolCall:
    """Describe any tool by the shape of its input."""
    if (patch := _patch_text(_Input([], fields))) and patch.lstrip().startswith(_BEGIN_PATCH):
        from threadbook.extras.clients.patches import PatchCall

        return PatchCall(name, fields, patch)
    server, _, own_name = name.rpartition("__")
    # A server's name says where a tool works and in which shell, but not what the tool does.
    places = f"{_REMOTE_SERVERS} {_TERMINALS}".split()
    given = _Input([word for word in _words(server) if word in places] + _words(own_name), fields)
    parts = list(_parts(given, 0))
    folder = next(filter(None, (part.text(_FOLDER) for part in parts)), "")
    changes = [change for part in parts for change in _changes(part)]
    if not changes and (commands := list(filter(None, map(_command, parts)))):
        keys = _keys_among(fields, f"{_COMMAND} commands args {_TERMINAL_INPUT}")
        command, shell = "\n".join(commands), _shell(parts[0])
        return ToolCall(name, fields, "shell", command=command, folder=folder, text_keys=keys, shell=shell)
    if given.is_remote:  # a full path can still name a file on this machine
        changes = [change for change in changes if os.path.isabs(change.path)]
    if changes:
        keys = _keys_among(fields, f"{_CONTENT} {_VAGUE_CONTENT} {_PARTIAL_CONTENT} {_NEW} {_PATCH} input")
        return ToolCall(name, fields, "write", folder=folder, changes=changes, text_keys=keys)
    paths = list(map(_local_path, given.texts(_PATHS)))
    is_read = paths and given.only_reads and not given.is_remote
    return ToolCall(name, fields, "read" if is_read else "other", paths=paths)


def _parts(given: _Input, depth: int) -> Iterator[_Input]:
    """Yield each edit or file that an input lists, with the fields around it, or else the input itself."""
    parts: list[dict[str, Any]] = []
    for key in _PARTS.split() if depth < _MAX_DEPTH else ():
        value = given.fields.get(key)
        if key == "files" and isinstance(value, dict):
            parts += [{"path": path, "content": content} for path, content in value.items()]
        else:
            parts += [item for item in (value if isinstance(value, list) else [value]) if type(item) is dict]
    for part in parts:
        yield from _parts(_Input(given.words, part, given), depth + 1)
    if not parts:
        yield given


def _command(given: _Input) -> str:
    """Return the command line that a tool would run on this machine, or an empty string."""
    language = (given.text("language runtime interpreter") or "").lower()
    is_shell = language in _SHELLS or language in _TERMINALS.split() or given.says(_TERMINALS)
    is_editor = given.text("path") and given.text("command") in ("view", "undo_edit")
    if is_editor or given.text("prompt"):  # with a prompt, it starts another agent
        return ""
    if given.is_remote or (not is_shell and (language or given.says(f"{_OTHER_LANGUAGES} {_MENTIONS}"))):
        return ""
    arguments = given.texts("args arguments argv")
    if (line := given.text(_COMMAND)) is None:
        arguments = given.texts(f"{_COMMAND} program executable") + arguments
        if not given.fields.keys() & {*_COMMAND.split(), "program", "executable", "argv"}:
            return "\n".join(given.texts(f"commands {_TERMINAL_INPUT}" if is_shell else "commands"))
    if not arguments:
        return line or ""
    import shlex

    return f"{line or ''} {shlex.join(arguments)}".lstrip()


def _shell(given: _Input) -> str:
    """Return the shell that the input or the tool's name states, or an empty string."""
    named = [word for word in given.words if word in ("powershell", "pwsh")]  # `run_cmd` may be any shell
    words = _words(given.text("shell language runtime interpreter") or "") + named
    return next((_SHELLS[word] for word in words if word in _SHELLS), "")


def _changes(given: _Input) -> list[FileChange]:
    """Return what one edit or one whole input does to files."""
    if given.only_reads:
        return []
    path = _local_path(given.text(_PATH) or "")
    if (patch := _patch_text(given)) is not None:
        from threadbook.extras.clients.patches import changes_in_any_patch

        return changes_in_any_patch(patch, path)
    if given.says("replace") and given.says("files") and not given.text("pathsincludeglob glob include"):
        path = path or "."  # it replaces in a whole folder
    if (target := path or _local_path(given.text(_DESTINATION) or "")) and (edits := _edits(given, target)):
        return edits
    if given.says_of_files(_DELETES):
        return [FileChange("delete", _local_path(path)) for path in given.texts(f"{_PATHS} target")]
    sources = list(map(_local_path, given.texts(_SOURCE) or given.texts(f"{_PATH} paths")))
    destination = _local_path(given.text(_DESTINATION) or "")
    if given.says_of_files("rename") and sources and (new_name := given.text("newname")):
        destination = os.path.join(os.path.dirname(sources[0]), new_name)
    if destination and sources and given.says("move mv rename relocate copy cp duplicate"):
        moves = not given.says("copy cp duplicate")
        return [
            FileChange("move" if moves else "copy", _inside(destination, source, len(sources)), source=source)
            for source in sources
        ]
    if output := given.text(f"destination destinationpath dest {_OUTPUT}"):
        return [FileChange("put", _local_path(output))]
    overwrites = given.says("download write overwrite") or given.says_of_files("edit modify truncate clear")
    return [FileChange("put", path)] if path and overwrites else []


def _patch_text(given: _Input) -> str | None:
    text = given.text("input command") or ""
    return text if text.lstrip().startswith(_BEGIN_PATCH) else given.text(_PATCH)


def _edits(given: _Input, path: str) -> list[FileChange]:
    """Return the changes for an input that has a path and says what to write there."""
    old, new = given.text(_OLD), given.text(_NEW)
    if old is None and new is not None:
        old = given.text("pattern")
    if old is not None and (new is not None or given.says("replace")):
        counts = given.number("expectedreplacements count") or 1
        everywhere = (
            counts != 1
            or given.says("files")
            or given.is_set("replaceall all allowmultiple allowmultipleoccurrences")
        )
        if given.text("regex") or given.says("regex") or given.is_set("regex isregex useregex"):
            from threadbook.extras.clients.patches import regex_replacement

            return [FileChange("edit", path, parts=[regex_replacement(old, new or "")])]
        return [FileChange("replace", path, parts=[(old, new or "", everywhere)])]
    text = given.text(f"{_CONTENT} {_VAGUE_CONTENT} {_NEW}" if given.says(_WRITES) else _CONTENT)
    if text is not None and (given.text("encoding") or "").lower() == "base64":
        return [FileChange("append" if given.says("append") else "put", path)]
    if given.says("append") or given.is_set("append") or given.text("mode") == "a":
        return [] if text is None else [FileChange("append", path, text)]
    deletes_lines = given.says(_DELETES) and given.says("line lines range")
    if (text is not None or deletes_lines) and (lines := _line_range(given)):
        from threadbook.extras.clients.patches import line_replacement

        return [FileChange("edit", path, parts=[line_replacement(*lines, text or "")])]
    if text is not None and not (given.is_edit or given.says("insert symbol section heading patch")):
        return [FileChange("put", path, text)]
    if text is None and given.says(_WRITES):
        text = given.text(_PARTIAL_CONTENT)
    if text is None:
        return []
    # The text goes to a place that only the tool can find. It is checked as if it came last.
    may_be_last = given.says("insert") and not given.says("before")
    return [*([] if may_be_last else [FileChange("put", path)]), FileChange("append", path, text)]


def _line_range(given: _Input) -> tuple[int, int] | None:
    """Return the slice of lines that an edit replaces, which is empty for an insertion."""
    if given.says("prepend"):
        return 0, 0
    if (after := given.number("insertline")) is not None:
        return after, after
    if (line := given.number("startline linestart line linenumber")) is None:
        return None
    first_number = 0 if "relativepath" in given.fields else 1  # Serena counts lines from 0
    start, last = max(line - first_number, 0), given.number("endline lineend")
    if given.says("insert"):
        return start, start
    return start, start + 1 if last is None else last - first_number + 1


def _inside(destination: str, source: str, source_count: int) -> str:
    """Return the new path of a file, given a destination that may be a folder."""
    is_folder = source_count > 1 or destination.endswith("/")
    return os.path.join(destination, os.path.basename(source)) if is_folder else destination


def _local_path(path: str) -> str:
    if not path.startswith("file://"):
        return path
    from urllib.request import url2pathname

    return url2pathname(path.removeprefix("file://"))


def _keys_among(value: object, names: str, depth: int = 0) -> list[str]:
    """Return the keys in an input, as it spells them, that are among these names."""
    if depth > 2 * _MAX_DEPTH or not isinstance(value, dict | list):
        return []
    keys = [key for key in value if _plain(key) in names.split()] if isinstance(value, dict) else []
    items = value.values() if isinstance(value, dict) else value
    return keys + [key for item in items for key in _keys_among(item, names, depth + 1)]


def _plain(key: str) -> str:
    return key.lower().replace("_", "").replace("-", "")


def _words(name: str) -> list[str]:
    """Split a name into lower-case words: `fs.writeFile` gives `fs`, `write` and `file`."""
    spaced = (
        " " if not char.isalnum() else f" {char}" if char.isupper() and previous.islower() else char
        for previous, char in zip(f" {name}", name, strict=False)
    )
    text = "".join(spaced).lower()
    for compound in ("power shell", "git hub", "git lab"):
        text = text.replace(compound, compound.replace(" ", ""))
    return text.split()
