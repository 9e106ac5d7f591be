"""The programs that a command line runs, in any shell, and their obvious effects on files."""

from __future__ import annotations

import os

from threadbook.extras.clients.tool_calls import FileChange
from threadbook.extras.hooks.shell import MAX_DEPTH, ShellCommand, commands_in

_LONGEST_PATH = 4096
_SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "pwsh", "powershell", "cmd")
# How commands begin that only the shells of Windows have.
_WINDOWS_PREFIXES = (
    *("get-", "set-", "add-", "out-", "new-", "remove-", "move-", "copy-", "rename-", "clear-", "tee-"),
    *("[io.", "[system.", "[void]", "$env:"),
)
_WINDOWS_COMMANDS = ("del", "erase", "rd", "move", "copy", "ren", "ri", "ni", "ac", "clc")
_KEYWORDS = ("if", "then", "elif", "else", "while", "until", "do", "{", "!")
# Programs that run the rest of their arguments as a command, each with its options that take a value.
_WRAPPERS = {
    **dict.fromkeys(("command", "builtin", "exec", "nohup", "time", "export", "wsl"), ""),
    "env": "-u --unset",
    "sudo": "-u -g",
    "nice": "-n",
    "timeout": "-s -k",
    "xargs": "-n -I -P -L -d",
    "uvx": "--from --with --python -p",
    "uv run": "--with --python -p --project --extra --group",
    "uv tool run": "--from --with --python -p",
    "pipx run": "--spec --python",
    "poetry run": "",
}
_DRY_RUN = ("-n", "--dry-run")
_MAX_PRINTED = 1 << 22  # characters, since printf repeats its format for as long as it has arguments


class Program:
    """A command without its wrappers, such as `env` or `sudo`, and the folder that it runs in."""

    def __init__(self, command: ShellCommand, folder: str, words: list[str], variables: list[str]) -> None:
        self.command = command
        self.folder = folder
        self.name = _program_name(words[0]) if words else ""
        self.args = words[1:]
        self.variables = variables  # NAME=value

    def path(self, word: str) -> str:
        """Return the absolute path that one of its arguments names."""
        return os.path.join(self.folder, os.path.expanduser(word.replace("$PWD/", "./", 1)))


def _program_name(word: str) -> str:
    """Return a program's name without folder or extension. Any form of the launcher is `threadbook`."""
    path = word.replace("\\", "/").lower().removesuffix(".exe").removesuffix(".cmd")
    is_threadbook = path.endswith(".threadbook/run") or path.startswith("threadbook[")
    return "threadbook" if is_threadbook else path.rpartition("/")[2]


def _commands_for(shell: str, line: str) -> list[ShellCommand]:
    """Parse a line as `sh`, `powershell` or `cmd` does. Without a name, go by the line and the system."""
    if shell in ("sh", ""):
        commands = commands_in(line)
        names = (command.words[0].lower() for command in commands if command.words)
        is_windows = any(name in _WINDOWS_COMMANDS or name.startswith(_WINDOWS_PREFIXES) for name in names)
        if shell == "sh" or not (is_windows or os.name == "nt"):
            return commands
    from threadbook.extras.hooks.powershell import powershell_commands
    from threadbook.extras.hooks.windows_commands import cmd_commands

    return cmd_commands(line) if shell == "cmd" else powershell_commands(line)


def programs_in(line: str, folder: str, shell: str = "sh", depth: int = 0) -> list[Program]:
    """Return the programs that a line runs from `folder`, following `cd` and looking into `sh -c`."""
    programs = []
    outer_folders: list[str] = []
    pushed_folders: list[str] = []
    for command in _commands_for(shell, line):
        program = Program(command, folder, *_strip_wrappers(command.words))
        if program.name == "(":
            outer_folders.append(folder)
        elif program.name == ")":
            folder = outer_folders.pop() if outer_folders else folder
        else:
            programs.append(program)
        if program.name == "popd" and pushed_folders:
            folder = pushed_folders.pop()
        elif program.name in ("cd", "pushd"):
            pushed_folders += [folder] if program.name == "pushd" else []
            target = program.path(next((arg for arg in program.args if arg not in ("--", "-P", "-L")), "~"))
            if len(target) > _LONGEST_PATH:
                target = os.path.normpath(target)
            if len(target) <= _LONGEST_PATH:  # a longer one cannot exist, so `cd` would fail
                folder = target
        elif depth < MAX_DEPTH and (script := _script(program)):
            inner_shell = {"pwsh": "powershell", "powershell": "powershell", "cmd": "cmd", "eval": shell}
            programs += programs_in(script, folder, inner_shell.get(program.name, "sh"), depth + 1)
    return programs


def _strip_wrappers(words: list[str]) -> tuple[list[str], list[str]]:
    """Skip assignments, keywords and wrappers. Return the remaining words and the assignments.

    For example, `env A=1 uv run python -m pytest -q` gives `pytest -q` and `A=1`.
    """
    variables = []
    index = 0
    while index < len(words):
        word, name = words[index], _program_name(words[index])
        phrases = (" ".join([name, *words[index + 1 : index + size]]) for size in (3, 2, 1))
        following = words[index + 1 : index + 4]
        if "=" in word and word.partition("=")[0].isidentifier():
            variables.append(word)
        elif wrapper := next((phrase for phrase in phrases if phrase in _WRAPPERS), None):
            index += wrapper.count(" ")
            while index + 1 < len(words) and words[index + 1].startswith(("-", *"0123456789")):
                index += 1 + (words[index + 1] in _WRAPPERS[wrapper].split())
        elif name.startswith("py") and "-m" in following:
            index += 1 + following.index("-m")
        elif name in _SHELLS and "threadbook" in map(_program_name, following[:1]):
            pass  # `sh .threadbook/run` is the program `threadbook`
        elif word not in _KEYWORDS:
            break
        index += 1
    return words[index:], variables


def _script(program: Program) -> str | None:
    """Return the shell code that a program is given to run, as in `sh -c CODE` or `eval CODE`."""
    if program.name == "eval":
        return " ".join(program.args)
    if program.name not in _SHELLS:
        return None
    if program.name in ("pwsh", "powershell", "cmd"):
        from threadbook.extras.hooks.windows_commands import script_in

        return script_in(program.name, program.args) or program.command.document
    for flag, value in zip(program.args, program.args[1:], strict=False):
        if flag[:1] == "-" and flag[1:2] != "-" and "c" in flag:
            return value
    return program.command.document


def split_options(program: Program, with_value: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """Split the arguments into the options before a subcommand, and the rest."""
    index = 0
    while index < len(program.args) and program.args[index].startswith("-"):
        index += 2 if program.args[index] in with_value else 1
    return program.args[:index], program.args[index:]


def split_git_options(program: Program) -> tuple[list[str], list[str]]:
    return split_options(program, ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"))


def changes_of(program: Program) -> list[FileChange]:
    """Return the changes that a program and its redirections would make, with absolute paths."""
    command = program.command
    text = _output_of(command) if command.outputs else None
    return [
        *_program_changes(program),
        *(
            FileChange("append" if appends else "put", program.path(word), text)
            for word, appends in command.outputs
            if not word.startswith("/dev/")
        ),
    ]


def named_paths(program: Program) -> list[str]:
    """Return an absolute path for every argument or input that could name a file."""
    words = [arg.partition("=")[2] if arg.startswith("-") else arg for arg in program.args]
    return _expand_globs(
        program, [word for word in (*words, *program.command.inputs) if word and "\n" not in word]
    )


def _program_changes(program: Program) -> list[FileChange]:
    name, args, command = program.name, program.args, program.command
    if name == "git":
        options, words = split_git_options(program)
        if words[:1] not in (["rm"], ["mv"], ["apply"]) or any(word in _DRY_RUN for word in words):
            return []
        folders = [options[index + 1] for index, flag in enumerate(options[:-1]) if flag == "-C"]
        program = Program(command, os.path.join(program.folder, *folders), words, [])
        name, args = program.name, program.args
    if name in ("rm", "unlink", "shred"):
        return [FileChange("delete", path) for path in _operands(program)]
    if name in ("mv", "cp"):
        return _moves_or_copies(program)
    if name == "tee":
        appends = "-a" in args or "--append" in args
        text = _input_of(command)
        return [FileChange("append" if appends else "put", path, text) for path in _operands(program)]
    if name == "truncate" or (name in ("sed", "perl") and any(map(_is_in_place, args))):
        return [FileChange("put", path) for path in _operands(program) if os.path.isfile(path)]
    if name in ("apply_patch", "applypatch", "apply", "patch") and not {"--check", "--dry-run"} & {*args}:
        from threadbook.extras.clients.patches import changes_in_any_patch

        changes = changes_in_any_patch(_input_of(command) or "\n".join(args))
        for change in changes:
            change.path = program.path(change.path)
            change.source = change.source and program.path(change.source)
        return changes
    return []


def _moves_or_copies(program: Program) -> list[FileChange]:
    paths = _operands(program)
    if len(paths) < 2 or any(arg in ("-n", "--no-clobber") for arg in program.args):
        return []
    target = paths.pop(0 if "-t" in program.args else -1)
    is_into = os.path.isdir(target) or target.endswith("/") or len(paths) > 1
    return [
        FileChange(
            "move" if program.name == "mv" else "copy",
            os.path.join(target, os.path.basename(source.rstrip("/"))) if is_into else target,
            source=source,
        )
        for source in paths
    ]


def _is_in_place(arg: str) -> bool:
    """Recognise the option with which sed or perl edits a file in place, such as `-i` or `-pi.bak`."""
    letters = arg[1:].partition(".")[0]
    return arg.startswith("--in-place") or (arg[:1] == "-" and letters.lstrip("0Enprsuwz").startswith("i"))


def _operands(program: Program) -> list[str]:
    return _expand_globs(program, [arg for arg in program.args if arg and not arg.startswith("-")])


def _expand_globs(program: Program, words: list[str]) -> list[str]:
    paths: list[str] = []
    for word in words:
        if word in program.command.patterns:
            import glob

            paths += map(program.path, sorted(glob.glob(word, root_dir=program.folder)) or [word])
        else:
            paths.append(program.path(word))
    return paths


def _input_of(command: ShellCommand) -> str | None:
    """Return a command's standard input, if the line itself shows it."""
    if command.document is None and command.piped_from:
        source = command.piped_from
        return source.document if source.words == ["cat"] else _output_of(source, follow=False)
    return command.document


def _output_of(command: ShellCommand, *, follow: bool = True) -> str | None:
    """Return a command's output, if the line itself shows it."""
    name, *args = command.words or [":"]
    if name == "echo":
        flags = args.pop(0) if args and args[0] in ("-n", "-e", "-en", "-ne") else ""
        text = " ".join(args) + "\n" * ("n" not in flags)
        return text.replace("\\n", "\n") if "e" in flags else text
    if name == "printf" and args:
        pieces = args[0].replace("\\n", "\n").replace("\\t", "\t").split("%s")
        slots, values = len(pieces) - 1, args[1:]
        # printf repeats its format until the values run out, and fills missing ones with nothing.
        rounds: list[list[str]] = [[]]
        if slots and values:
            rounds = [values[start : start + slots] for start in range(0, len(values), slots)]
        if len(rounds) > 1 and len(rounds) * len(args[0]) > _MAX_PRINTED:
            return None
        padding = [""] * len(pieces)
        return "".join(
            piece + value for batch in rounds for piece, value in zip(pieces, batch + padding, strict=False)
        )
    return _input_of(command) if name == "cat" and not args and follow else None
