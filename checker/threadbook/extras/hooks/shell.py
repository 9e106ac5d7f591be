"""Splitting a line of `sh` into its commands, with their words and redirections.

`shlex` knows neither here-documents nor substitutions, and would mistake a commit message for commands.
"""

from __future__ import annotations

MAX_DEPTH = 16  # of commands inside commands

_REDIRECTIONS = ("&>>", "<<<", "<<-", "&>", ">>", ">|", ">&", "<&", "<<", "<>", ">", "<")
_SPECIAL = frozenset(" \t\r\n;&|()<>'\"\\`$")


class ShellCommand:
    """One simple command: its words, its redirections, and the command piped into it."""

    def __init__(self, piped_from: ShellCommand | None = None) -> None:
        self.words: list[str] = []  # with quotes removed, and variables left as they are
        self.patterns: set[str] = set()  # the words that the shell would expand to file names
        self.outputs: list[tuple[str, bool]] = []  # each file, and whether it is appended to
        self.inputs: list[str] = []
        self.document: str | None = None  # the text of its here-document or here-string
        self.piped_from = piped_from


def commands_in(line: str) -> list[ShellCommand]:
    """Split a line into commands, in the order in which they run.

    A subshell or a substitution comes between two marker commands, so `echo $(ls)` gives the commands `(`,
    `ls`, `)` and `echo $()`.
    """
    parser = _ShellParser(line)
    parser.read("", 0)
    return [command for command in parser.commands if command.words or command.outputs]


class _ShellParser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.commands: list[ShellCommand] = []
        # Here-documents that begin on the next line: the command, the delimiter, and whether tabs are cut.
        self.pending_documents: list[tuple[ShellCommand, str, bool]] = []

    def read(self, closer: str, depth: int) -> None:
        """Read commands up to the character `closer`, or to the end if that is empty."""
        text, command = self.text, ShellCommand()
        while self.position < len(text):
            char = text[self.position]
            if char == closer:
                self.position += 1
                break
            if char in " \t\r" or text.startswith("\\\n", self.position):
                self.position += 2 if char == "\\" else 1
            elif char == "#":
                self.position = self._next("\n")
            elif char in "<>&" and text.startswith(_REDIRECTIONS, self.position):
                self._redirect(command, closer, depth)
            elif char in "\n;&|()":
                is_pipe = char == "|" and not text.startswith("||", self.position)
                self.position += 2 if text.startswith(("||", "|&"), self.position) else 1
                self.commands.append(command)
                command = ShellCommand(command if is_pipe else None)
                if char == "\n":
                    self._read_documents()
                elif char == "(":
                    self._subshell(")", depth)
            else:
                word, is_pattern = self._word(closer, depth)
                # In `2>file`, the number belongs to the redirection.
                if not (word.isdigit() and text.startswith(("<", ">"), self.position)):
                    command.words.append(word)
                    if is_pattern:
                        command.patterns.add(word)
        self.commands.append(command)

    def _subshell(self, closer: str, depth: int) -> None:
        if depth < MAX_DEPTH:
            self._add_marker("(")
            self.read(closer, depth + 1)
            self._add_marker(")")

    def _add_marker(self, word: str) -> None:
        self.commands.append(ShellCommand())
        self.commands[-1].words.append(word)

    def _redirect(self, command: ShellCommand, closer: str, depth: int) -> None:
        sign = next(operator for operator in _REDIRECTIONS if self.text.startswith(operator, self.position))
        self.position += len(sign)
        while self.text.startswith((" ", "\t"), self.position):
            self.position += 1
        word = self._word(closer, depth)[0]
        if sign == "<<<":
            command.document = word + "\n"
        elif sign in ("<<", "<<-"):
            self.pending_documents.append((command, word, sign == "<<-"))
        elif sign[0] == "<":
            command.inputs.append(word)
        # `>&2` and `>&-` name a file descriptor, and not a file.
        elif word and not (sign == ">&" and (word.isdigit() or word == "-")):
            command.outputs.append((word, sign.endswith(">>")))

    def _read_documents(self) -> None:
        for command, delimiter, drops_tabs in self.pending_documents:
            lines = []
            while self.position < len(self.text):
                stop = self._next("\n")
                line = self.text[self.position : stop].lstrip("\t" if drops_tabs else "")
                self.position = stop + 1
                if line.rstrip("\r") == delimiter:
                    break
                lines.append(line + "\n")
            command.document = "".join(lines)
        self.pending_documents = []

    def _word(self, closer: str, depth: int) -> tuple[str, bool]:
        """Read one word. Return it without its quotes, and whether it has an unquoted wildcard."""
        text, parts = self.text, []
        is_pattern = is_quoted = False
        while self.position < len(text):
            char, following = text[self.position], text[self.position + 1 : self.position + 2]
            if not is_quoted and (char == closer or char in " \t\r\n;&|()<>"):
                break
            self.position += 1
            if char not in _SPECIAL:
                parts.append(char)
                is_pattern = is_pattern or (char in "*?[" and not is_quoted)
            elif char == '"':
                is_quoted = not is_quoted
            elif char == "'" and not is_quoted:
                stop = self._next("'")
                parts.append(text[self.position : stop])
                self.position = stop + 1
            elif char == "\\" and (not is_quoted or following in '"\\$`\n'):
                parts.append(following.strip("\n"))
                self.position += 1
            elif char == "`" or (char, following) == ("$", "("):
                self.position += char == "$"
                self._subshell("`" if char == "`" else ")", depth)
                parts.append("$()")  # its output is unknown
            else:
                parts.append(char)
        return "".join(parts), is_pattern

    def _next(self, char: str) -> int:
        found = self.text.find(char, self.position)
        return len(self.text) if found < 0 else found
