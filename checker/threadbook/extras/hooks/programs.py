"""The programs that a command line runs, each with its folder: past `env`, `sudo`, `sh -c` and `cd`."""

from __future__ import annotations

import os

from threadbook.extras.hooks.shell import MOST_NESTED, Command, commands_in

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
