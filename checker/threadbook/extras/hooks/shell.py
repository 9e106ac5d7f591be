"""Splitting a shell command line into its commands, far enough to see what each would run and write.

`shlex` knows neither here-documents nor substitutions, and would take a commit message for commands.
"""

from __future__ import annotations

MOST_NESTED = 16

_REDIRECTIONS = ("&>>", "<<<", "<<-", "&>", ">>", ">|", ">&", "<&", "<<", "<>", ">", "<")
_SPECIAL = frozenset(" \t\r\n;&|()<>'\"\\`$")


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
