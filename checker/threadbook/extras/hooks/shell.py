"""Reading a shell command line: the programs that it runs, and what they plainly do to files.

`shlex` knows neither here-documents nor substitutions, and would take a commit message for commands.
"""

from __future__ import annotations

import os

from threadbook.extras.clients.adapter import FileChange

TYPE_CHECKING = False

MOST_NESTED = 16

_REDIRECTIONS = ("&>>", "<<<", "<<-", "&>", ">>", ">|", ">&", "<&", "<<", "<>", ">", "<")
_SPECIAL = frozenset(" \t\r\n;&|()<>'\"\\`$")

_LONGEST_PATH = 4096
_SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "pwsh", "powershell")
_KEYWORDS = ("if", "then", "elif", "else", "while", "until", "do", "{", "!")
# Each runs the rest of its words, and has these options that take a value.
_WRAPPERS = {
    **dict.fromkeys(("command", "builtin", "exec", "nohup", "time", "export"), ""),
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

_DRY = ("-n", "--dry-run")
_MOST_PRINTED = 1 << 22  # characters from a format that is used again and again


class Command:
    def __init__(self, piped_from: Command | None = None) -> None:
        self.words: list[str] = []  # with quotes removed, and variables left as they are
        self.patterns: set[str] = set()  # the words that the shell would expand to file names
        self.outputs: list[tuple[str, bool]] = []  # each file, and whether it is appended to
        self.inputs: list[str] = []
        self.document: str | None = None  # its input, where the line spells that out
        self.piped_from = piped_from


def commands_in(line: str) -> list[Command]:
    """In the order in which they run. A subshell is between commands of the one word `(` and `)`."""
    reader = _Reader(line)
    reader.read("", 0)
    return [it for it in reader.commands if it.words or it.outputs]


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.commands: list[Command] = []
        self.awaited: list[tuple[Command, str, bool]] = []  # here-documents that begin on the next line

    def read(self, closer: str, depth: int) -> None:
        text, command = self.text, Command()
        while self.at < len(text):
            char = text[self.at]
            if char == closer:
                self.at += 1
                break
            if char in " \t\r" or text.startswith("\\\n", self.at):
                self.at += 2 if char == "\\" else 1
            elif char == "#":
                self.at = self._next("\n")
            elif char in "<>&" and text.startswith(_REDIRECTIONS, self.at):
                self._redirect(command, closer, depth)
            elif char in "\n;&|()":
                is_pipe = char == "|" and not text.startswith("||", self.at)
                self.at += 2 if text.startswith(("||", "|&"), self.at) else 1
                self.commands.append(command)
                command = Command(command if is_pipe else None)
                if char == "\n":
                    self._read_documents()
                elif char == "(":
                    self._subshell(")", depth)
            else:
                word, is_pattern = self._word(closer, depth)
                if not (word.isdigit() and text.startswith(("<", ">"), self.at)):
                    command.words.append(word)
                    command.patterns.update([word] * is_pattern)
        self.commands.append(command)

    def _subshell(self, closer: str, depth: int) -> None:
        if depth < MOST_NESTED:
            self._mark("(")
            self.read(closer, depth + 1)
            self._mark(")")

    def _mark(self, word: str) -> None:
        self.commands.append(Command())
        self.commands[-1].words.append(word)

    def _redirect(self, command: Command, closer: str, depth: int) -> None:
        sign = next(it for it in _REDIRECTIONS if self.text.startswith(it, self.at))
        self.at += len(sign)
        while self.text.startswith((" ", "\t"), self.at):
            self.at += 1
        word = self._word(closer, depth)[0]
        if sign == "<<<":
            command.document = word + "\n"
        elif sign in ("<<", "<<-"):
            self.awaited.append((command, word, sign == "<<-"))
        elif sign[0] == "<":
            command.inputs.append(word)
        elif word and not (sign == ">&" and (word.isdigit() or word == "-")):
            command.outputs.append((word, sign.endswith(">>")))

    def _read_documents(self) -> None:
        for command, end, drops_tabs in self.awaited:
            lines = []
            while self.at < len(self.text):
                stop = self._next("\n")
                line = self.text[self.at : stop].lstrip("\t" if drops_tabs else "")
                self.at = stop + 1
                if line.rstrip("\r") == end:
                    break
                lines.append(line + "\n")
            command.document = "".join(lines)
        self.awaited = []

    def _word(self, closer: str, depth: int) -> tuple[str, bool]:
        text, parts = self.text, []
        is_pattern = is_quoted = False
        while self.at < len(text):
            char, following = text[self.at], text[self.at + 1 : self.at + 2]
            if not is_quoted and (char == closer or char in " \t\r\n;&|()<>"):
                break
            self.at += 1
            if char not in _SPECIAL:
                parts.append(char)
                is_pattern = is_pattern or (char in "*?[" and not is_quoted)
            elif char == '"':
                is_quoted = not is_quoted
            elif char == "'" and not is_quoted:
                stop = self._next("'")
                parts.append(text[self.at : stop])
                self.at = stop + 1
            elif char == "\\" and (not is_quoted or following in '"\\$`\n'):
                parts.append(following.strip("\n"))
                self.at += 1
            elif char == "`" or (char, following) == ("$", "("):
                self.at += char == "$"
                self._subshell("`" if char == "`" else ")", depth)
                parts.append("$()")
            else:
                parts.append(char)
        return "".join(parts), is_pattern

    def _next(self, char: str) -> int:
        found = self.text.find(char, self.at)
        return len(self.text) if found < 0 else found


class Program:
    def __init__(self, command: Command, folder: str, words: list[str], variables: list[str]) -> None:
        self.command = command
        self.folder = folder
        self.name = name_of(words[0]) if words else ""
        self.args = words[1:]
        self.variables = variables  # NAME=value

    def path(self, word: str) -> str:
        return os.path.join(self.folder, os.path.expanduser(word.replace("$PWD/", "./", 1)))


def name_of(word: str) -> str:
    path = word.replace("\\", "/").lower().removesuffix(".exe").removesuffix(".cmd")
    is_threadbook = path.endswith(".threadbook/run") or path.startswith("threadbook[")
    return "threadbook" if is_threadbook else path.rpartition("/")[2]


def programs_in(line: str, folder: str, depth: int = 0) -> list[Program]:
    found = []
    outer: list[str] = []
    for command in commands_in(line):
        program = Program(command, folder, *_unwrapped(command.words))
        if program.name == "(":
            outer.append(folder)
        elif program.name == ")":
            folder = outer.pop() if outer else folder
        else:
            found.append(program)
        if program.name in ("cd", "pushd"):
            to = program.path(next((it for it in program.args if it not in ("--", "-P", "-L")), "~"))
            to = os.path.normpath(to) if len(to) > _LONGEST_PATH else to
            folder = folder if len(to) > _LONGEST_PATH else to  # there is no such folder
        elif depth < MOST_NESTED and (script := _script(program)):
            found += programs_in(script, folder, depth + 1)
    return found


def _unwrapped(words: list[str]) -> tuple[list[str], list[str]]:
    variables = []
    at = 0
    while at < len(words):
        word, name = words[at], name_of(words[at])
        phrases = (" ".join([name, *words[at + 1 : at + size]]) for size in (3, 2, 1))
        following = words[at + 1 : at + 4]
        if "=" in word and word.partition("=")[0].isidentifier():
            variables.append(word)
        elif wrapper := next((it for it in phrases if it in _WRAPPERS), None):
            at += wrapper.count(" ")
            while at + 1 < len(words) and words[at + 1].startswith(("-", *"0123456789")):
                at += 1 + (words[at + 1] in _WRAPPERS[wrapper].split())
        elif name.startswith("py") and "-m" in following:
            at += 1 + following.index("-m")
        elif word not in _KEYWORDS and not (name in _SHELLS and "threadbook" in map(name_of, following[:1])):
            break
        at += 1
    return words[at:], variables


def _script(program: Program) -> str | None:
    if program.name == "eval":
        return " ".join(program.args)
    if program.name not in _SHELLS:
        return None
    for flag, value in zip(program.args, program.args[1:], strict=False):
        if flag.lower() == "-command" or (flag[:1] == "-" and flag[1:2] != "-" and "c" in flag):
            return value
    return program.command.document


def past_options(program: Program, with_value: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """The options before a subcommand, and the rest."""
    at = 0
    while at < len(program.args) and program.args[at].startswith("-"):
        at += 2 if program.args[at] in with_value else 1
    return program.args[:at], program.args[at:]


def git_words(program: Program) -> tuple[list[str], list[str]]:
    return past_options(program, ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"))


def changes_of(program: Program) -> list[FileChange]:
    """With whole paths."""
    command = program.command
    text = _printed(command) if command.outputs else None
    return [
        *_of_program(program),
        *(
            FileChange("append" if appends else "put", program.path(word), text)
            for word, appends in command.outputs
            if not word.startswith("/dev/")
        ),
    ]


def named_paths(program: Program) -> list[str]:
    """Every word that could name a file."""
    words = [it.partition("=")[2] if it.startswith("-") else it for it in program.args]
    return _expanded(program, [it for it in (*words, *program.command.inputs) if it and "\n" not in it])


def _of_program(program: Program) -> list[FileChange]:
    name, args, command = program.name, program.args, program.command
    if name == "git":
        options, words = git_words(program)
        if words[:1] not in (["rm"], ["mv"]) or any(it in _DRY for it in words):
            return []
        folders = [options[at + 1] for at, flag in enumerate(options[:-1]) if flag == "-C"]
        program = Program(command, os.path.join(program.folder, *folders), words, [])
        name, args = program.name, program.args
    if name in ("rm", "unlink", "shred", "remove-item"):
        return [FileChange("delete", path) for path in _operands(program)]
    if name in ("mv", "cp"):
        return _transfers(program)
    if name == "tee":
        appends = "-a" in args or "--append" in args
        text = _fed(command)
        return [FileChange("append" if appends else "put", path, text) for path in _operands(program)]
    if name == "truncate" or (name in ("sed", "perl") and any(map(_is_in_place, args))):
        return [FileChange("put", path) for path in _operands(program) if os.path.isfile(path)]
    if name in ("apply_patch", "applypatch"):
        from threadbook.extras.clients.patches import changes_in

        changes = changes_in(_fed(command) or "\n".join(args))
        for change in changes:
            change.path, change.source = (
                program.path(change.path),
                change.source and program.path(change.source),
            )
        return changes
    return []


def _transfers(program: Program) -> list[FileChange]:
    paths = _operands(program)
    if len(paths) < 2 or any(it in ("-n", "--no-clobber") for it in program.args):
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
    letters = arg[1:].partition(".")[0]
    return arg.startswith("--in-place") or (arg[:1] == "-" and letters.lstrip("0Enprsuwz").startswith("i"))


def _operands(program: Program) -> list[str]:
    return _expanded(program, [it for it in program.args if it and not it.startswith("-")])


def _expanded(program: Program, words: list[str]) -> list[str]:
    paths: list[str] = []
    for word in words:
        if word in program.command.patterns:
            import glob

            paths += map(program.path, sorted(glob.glob(word, root_dir=program.folder)) or [word])
        else:
            paths.append(program.path(word))
    return paths


def _fed(command: Command) -> str | None:
    if command.document is None and command.piped_from:
        source = command.piped_from
        return source.document if source.words == ["cat"] else _printed(source, follow=False)
    return command.document


def _printed(command: Command, *, follow: bool = True) -> str | None:
    """What a command prints, where the line itself says so."""
    name, *args = command.words or [":"]
    if name == "echo":
        flags = args.pop(0) if args and args[0] in ("-n", "-e", "-en", "-ne") else ""
        text = " ".join(args) + "\n" * ("n" not in flags)
        return text.replace("\\n", "\n") if "e" in flags else text
    if name == "printf" and args:
        pieces = args[0].replace("\\n", "\n").replace("\\t", "\t").split("%s")
        slots, values = len(pieces) - 1, args[1:]
        rounds = (
            [values[at : at + slots] for at in range(0, len(values), slots)] if slots and values else [[]]
        )
        if len(rounds) > 1 and len(rounds) * len(args[0]) > _MOST_PRINTED:
            return None
        return "".join(a + b for it in rounds for a, b in zip(pieces, it + [""] * len(pieces), strict=False))
    return _fed(command) if name == "cat" and not args and follow else None
