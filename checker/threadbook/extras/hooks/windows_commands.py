"""The `sh` commands that do the same to files as a cmdlet, a method of .NET, or a line of cmd.

For example, `del notes\\a.md` becomes `rm notes/a.md`. programs.py then works out the changes. A value that
only running the line would reveal is `UNKNOWN`.
"""

from __future__ import annotations

import posixpath
import re

from threadbook.extras.hooks.shell import ShellCommand

UNKNOWN = "$()"
_MAX_VALUE = 1 << 22  # characters, since `$a = "$a$a"` doubles a value each time

_CMDLETS = {
    alias: names.split()[0]
    for names in (
        "set-content sc",
        "add-content ac",
        "out-file tee-object tee export-csv epcsv export-clixml",
        "clear-content clc",
        "new-item ni",
        "remove-item ri rm del erase rd rmdir",
        "move-item mi mv move",
        "copy-item cpi cp copy",
        "rename-item rni ren",
        "set-location sl cd chdir",
        "push-location pushd",
        "pop-location popd",
        "get-location gl pwd",
        "get-item gi resolve-path rvpa convert-path",
        "get-childitem gci ls dir",
        "join-path",
        "new-object",
        "foreach-object foreach %",
        "write-output write echo",
        "invoke-expression iex",
        "invoke-webrequest iwr invoke-restmethod irm",
        "start-process saps start",
    )
    for alias in names.split()
}
# Parameters, which may be shortened. Where two begin alike, the first is meant.
_SWITCHES = ("force", "recurse", "append", "whatif", "nonewline", "noclobber")
_PARAMETERS_WITH_VALUE = (
    *("path", "literalpath", "lp", "pspath", "filepath", "value", "inputobject", "destination", "name"),
    *("newname", "itemtype", "type", "filter", "include", "exclude", "encoding", "erroraction", "ea"),
    *("width", "childpath", "outfile", "argumentlist", "variable", "warningaction", "errorvariable"),
    *("typename", "membername"),
)

# What the methods of .NET do to the file that they are called on, or that is their first argument.
_METHOD_EFFECTS = {
    method: effect
    for effect, methods in {
        "write": "writealltext writealllines writeallbytes create createtext openwrite",
        "append": "appendalltext appendalllines appendallbytes appendtext",
        "rm": "delete deletefile deletedirectory",
        "mv": "move moveto movefile movedirectory",
        "cp": "copy copyto copyfile copydirectory",
    }.items()
    for method in methods.split()
}


class Word:
    """One argument. It has several values if it is an array."""

    def __init__(self, values: list[str], source: str) -> None:
        self.values = values
        self.source = source  # as it was typed


class _Arguments:
    """The arguments of a cmdlet, by parameter and by position."""

    def __init__(self, words: list[Word]) -> None:
        self.named: dict[str, list[str]] = {}
        self.positional: list[list[str]] = []
        remaining = iter(words)
        for word in remaining:
            typed, colon, _ = word.source.lower().replace("–", "-").partition(":")
            if not (typed.startswith("-") and typed[1:].isalpha()):
                self.positional.append(word.values)
                continue
            names = (*_SWITCHES, *_PARAMETERS_WITH_VALUE)
            name = next((name for name in names if name.startswith(typed[1:])), "")
            if name in _SWITCHES and not word.values[0].endswith(":False"):
                self.named[name] = []
            elif name in _PARAMETERS_WITH_VALUE and colon:
                self.named[name] = [word.values[0].partition(":")[2], *word.values[1:]]
            elif name in _PARAMETERS_WITH_VALUE:
                self.named[name] = next(remaining, Word([], "")).values

    def take(self, *names: str) -> list[str] | None:
        """Return the values of one of these parameters, or else those of the next positional argument."""
        if given := [self.named[name] for name in names if name in self.named]:
            return given[0]
        return self.positional.pop(0) if self.positional else None

    def take_paths(self) -> list[str]:
        return self.take("path", "literalpath", "lp", "pspath", "filepath") or []

    def filtered(self, paths: list[str]) -> list[str]:
        """Return patterns for the files under these paths that -Filter or -Include selects."""
        patterns = self.named.get("filter") or self.named.get("include")
        levels = ("", "*/", "*/*/") if "recurse" in self.named else ("",)
        folders = [_slashed(path).removesuffix("*").rstrip("/") or "." for path in paths]
        selected = [f"{top}/{level}{name}" for top in folders for level in levels for name in patterns or ()]
        return selected or paths


def run_command(commands: list[ShellCommand], words: list[Word], piped: list[str] | None) -> list[str]:
    """Add to `commands` what a cmdlet or a program does, and return its output."""
    name = _slashed(" ".join(words[0].values))
    cmdlet = _CMDLETS.get(name.lower().removeprefix("microsoft.powershell.management/"))
    if cmdlet is None:
        commands.append(_on_files(name, [value for word in words[1:] for value in word.values]))
        commands[-1].document = as_lines(piped) if piped and UNKNOWN not in piped else None
        return [UNKNOWN]
    arguments = _Arguments(words[1:])
    if "whatif" in arguments.named:
        return [UNKNOWN]
    if cmdlet in ("new-object", "foreach-object"):
        named = "".join(arguments.take("typename", "membername") or ()).lower()
        owner, method = ([f"[{named}]"], "new") if cmdlet == "new-object" else (piped or [], named)
        return method_call(commands, owner, method, arguments.take("argumentlist") or [])
    if (output := _cmdlet_output(cmdlet, arguments)) is not None:
        return output
    commands.append(_cmdlet_command(cmdlet, arguments, piped))
    return [UNKNOWN]


def method_call(
    commands: list[ShellCommand], owner: list[str], method: str, arguments: list[str]
) -> list[str]:
    """Add to `commands` what a method of .NET does, and return its result.

    `owner` is a type, as in `[IO.File]::Delete('a.md')`, or some files, as in `(Get-Item a.md).Delete()`.
    """
    is_static = len(owner) == 1 and owner[0].startswith("[") and owner[0].endswith("]")
    class_name = owner[0].lower().strip("[]").rpartition(".")[2] if is_static else ""
    if class_name == "path" and method in ("combine", "join", "getfullpath"):
        return [joined(["/".join(arguments)])]
    if class_name in ("fileinfo", "directoryinfo"):
        return arguments[:1]
    if method in ("clone", "tostring") and not is_static:
        return list(owner)
    if method == "foreach" and arguments:  # as in `.ForEach('Delete')`
        method, arguments = arguments[0].lower(), arguments[1:]
    paths, rest = (arguments[:1], arguments[1:]) if is_static else (owner, arguments)
    method = method.removesuffix("async")
    effect = _effect_of(class_name, method, [argument.lower() for argument in rest])
    if effect in ("write", "append"):
        text = rest[0] if method.endswith("alltext") and rest else UNKNOWN
        commands.append(write_command(paths, text, appends=effect == "append"))
    elif effect:
        commands.append(_on_files(effect, paths if effect == "rm" else paths + rest[:1]))
    elif UNKNOWN not in paths:  # like a program that is not known, it only names its files
        commands.append(_on_files(f"{method}()", paths + rest))
    return [UNKNOWN]


def _effect_of(class_name: str, method: str, arguments: list[str]) -> str | None:
    """Return what a method does to its file, if anything. `arguments` are those after the file's path."""
    if class_name == "streamwriter":
        return "append" if arguments[:1] == ["true"] else "write"
    if class_name == "filestream" or method in ("open", "openhandle"):
        mode, access, *_ = *arguments, "", ""
        if mode in ("append", "createnew"):
            return "append"
        return "write" if mode in ("create", "truncate") or access.endswith("write") else None
    if class_name == "filesystem" and method.startswith("writeall") and arguments[1:2] == ["true"]:
        return "append"
    if (class_name, method) == ("file", "replace"):  # without the class, it is that of a string
        return "mv"
    is_about_files = class_name in ("", "file", "directory", "filesystem")
    return _METHOD_EFFECTS.get(method) if is_about_files else None


def _cmdlet_output(cmdlet: str, arguments: _Arguments) -> list[str] | None:
    """Return the output of a cmdlet that changes nothing, or None for any other."""
    if cmdlet == "write-output":
        return arguments.named.get("inputobject") or [
            one for values in arguments.positional for one in values
        ]
    if cmdlet in ("get-item", "get-location"):
        return arguments.take_paths() or ["."]
    if cmdlet == "join-path":
        parts = [*arguments.take_paths(), *(arguments.take("childpath") or ())]
        return [joined(["/".join(parts + [one for values in arguments.positional for one in values])])]
    if cmdlet == "get-childitem":
        paths = arguments.take_paths() or ["."]
        arguments.named["filter"] = arguments.take("filter", "include") or []
        return arguments.filtered(paths)
    return None


def _cmdlet_command(cmdlet: str, arguments: _Arguments, piped: list[str] | None) -> ShellCommand:
    """Return the `sh` command that does the same to files as a cmdlet."""
    named = arguments.named
    if cmdlet == "invoke-expression":
        return sh_command("eval", *(arguments.take() or piped or ()))
    if cmdlet == "invoke-webrequest":
        return write_command(named.get("outfile", []), UNKNOWN)
    if cmdlet in ("remove-item", "move-item", "copy-item", "rename-item", "clear-content"):
        return _item_command(cmdlet, arguments, piped or arguments.take_paths())
    paths = arguments.take_paths()
    if cmdlet.endswith("-location"):
        return _on_files({"set": "cd", "push": "pushd", "pop": "popd"}[cmdlet.partition("-")[0]], paths)
    if cmdlet == "start-process":
        return sh_command("cmd", "/c", " ".join([*paths, *(arguments.take("argumentlist") or ())]))
    values = arguments.take("value", "inputobject")
    values = piped if values is None else values
    if cmdlet == "new-item":
        if not "file".startswith("".join(named.get("itemtype") or named.get("type") or ()).lower()):
            return sh_command("mkdir")
        paths = [posixpath.join(path, *named.get("name", ())) for path in paths or ["."]]
        return write_command(paths, "".join(values or ()), appends="force" not in named)
    text = "".join(values or ()) if "nonewline" in named else as_lines(values or [])
    return write_command(
        paths, text, appends=cmdlet == "add-content" or "append" in named or "noclobber" in named
    )


def _item_command(cmdlet: str, arguments: _Arguments, paths: list[str]) -> ShellCommand:
    """Return the `sh` command for a cmdlet that takes existing files."""
    paths = arguments.filtered(paths)
    if cmdlet == "clear-content":
        return write_command(paths, "")
    rest = [value for values in arguments.positional for value in values]
    if cmdlet == "remove-item":
        return _on_files("rm", paths + rest)
    if cmdlet == "rename-item":
        return _rename([*paths[:1], *(arguments.take("newname") or ())])
    targets = rest + arguments.named.get("destination", []) or ["."]
    return _on_files("mv" if cmdlet == "move-item" else "cp", paths + targets)


def cmd_commands(line: str) -> list[ShellCommand]:
    """Return the `sh` commands for a line of cmd, in the order in which they run."""
    commands = []
    for statement in re.findall(r'(?:"[^"\n]*"?|\^.|>&\d|[^&|\n])+', line.replace("\r", "")):
        # The first alternative passes over quoted text, so that a `>` in it is not a redirection.
        redirection = r'("[^"]*"|\^.)|(?:(?<!\S)\d)?(>>?)\s*("[^"]*"|[^\s)]+)'
        outputs = [(sign, path.strip('"')) for _, sign, path in re.findall(redirection, statement) if sign]
        statement = re.sub(redirection, lambda match: match[1] or "", statement).lstrip(" \t@(")
        statement = re.sub(r'(?i)^(?:if\s+(?:not\s+)?exist\s+(?:"[^"]*"|\S+)|call)[\s(]+', "", statement)
        words = [word.replace('"', "") for word in re.findall(r'(?:"[^"]*"|[^\s"()])+', statement)]
        text = UNKNOWN
        if re.match(r"(?i)echo[ .]", statement):
            text = re.sub(r"\^(.)", r"\1", statement[len("echo ") :]) + "\n"
        elif words and words[0].lower() != "rem":
            commands.append(_cmd_command(words[0].lower(), words[1:]))
        commands += [
            write_command([path], text, appends=sign == ">>")
            for sign, path in outputs
            if path.lower() != "nul" and not path.startswith("&")
        ]
    return commands


def _cmd_command(name: str, args: list[str]) -> ShellCommand:
    paths = [arg for arg in args if not (arg.startswith("/") and len(arg) <= len("/a:h"))]
    if name in ("ren", "rename"):
        return _rename(paths)
    if name == "set":
        return sh_command(" ".join(args))
    if name in ("move", "copy", "xcopy"):
        return _on_files("mv" if name == "move" else "cp", paths if paths[1:] else [*paths, "."])
    same = {"del": "rm", "erase": "rm", "rd": "rm", "rmdir": "rm", "cd": "cd", "chdir": "cd"}
    return _on_files(same[name], paths) if name in same else _on_files(name, args)


def script_in(shell: str, args: list[str]) -> str | None:
    """Return the code in the arguments of `pwsh`, `powershell` or `cmd`."""
    for index, arg in enumerate(args):
        flag, rest = arg.lower(), args[index + 1 :]
        if shell == "cmd" and flag in ("/c", "/k", "//c"):  # Git Bash needs the second slash
            return " ".join(f'"{word}"' if " " in word and rest[1:] else word for word in rest)
        if shell != "cmd" and len(flag) > 1 and "-command".startswith(flag):
            return None if rest == ["-"] else " ".join(rest)
        if shell != "cmd" and len(flag) > 1 and "-encodedcommand".startswith(flag) and rest:
            import base64

            try:
                return base64.b64decode(rest[0]).decode("utf-16-le")
            except ValueError:
                return None
    # Windows PowerShell takes a command without the option.
    return args[-1] if shell == "powershell" and args and args[-1] != "-" else None


def sh_command(*words: str) -> ShellCommand:
    command = ShellCommand()
    command.words = list(words)
    return command


def _on_files(name: str, args: list[str]) -> ShellCommand:
    """Return a command whose arguments may be paths with backslashes or wildcards."""
    command = sh_command(name, *map(_slashed, args))
    command.patterns = {word for word in command.words if "*" in word or "?" in word}
    return command


def write_command(paths: list[str], text: str, *, appends: bool = False) -> ShellCommand:
    command = _on_files("tee", ["-a", *paths] if appends else paths)
    # A partly known text is still worth checking for secrets if it replaces nothing.
    command.document = text if appends or UNKNOWN not in text else None
    return command


def _rename(names: list[str]) -> ShellCommand:
    """Return the command for a path and a new name, which stays in the same folder."""
    if len(names) != 2:
        return sh_command("mv")
    path, new_name = map(_slashed, names)
    return _on_files("mv", [path, posixpath.join(posixpath.dirname(path), posixpath.basename(new_name))])


def as_lines(values: list[str]) -> str:
    return "".join(value + "\n" for value in values)


def joined(parts: list[str]) -> str:
    return "".join(parts) if sum(map(len, parts)) <= _MAX_VALUE else UNKNOWN


def _slashed(path: str) -> str:
    return path.replace("\\", "/")
