"""Reading a line of PowerShell, to find the `sh` commands that would do the same to files.

For example, `Add-Content notes\\a.md 'Rain'` becomes `tee -a notes/a.md` with the input `Rain`. Literal
strings, arrays and hash tables are followed, and so are the variables that the line sets to them. Every value
is a list of strings, in which a file is represented by its path.
"""

from __future__ import annotations

import re

from threadbook.extras.hooks.shell import MAX_DEPTH, ShellCommand
from threadbook.extras.hooks.windows_commands import (
    UNKNOWN,
    Word,
    as_lines,
    joined,
    method_call,
    run_command,
    sh_command,
    write_command,
)

_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\n": ""}
# `$a =`, `[string]$a =`, `$a +=`, `$a.Key =`, `$a['Key'] =`, or the `$a in` of a loop.
_ASSIGNMENT = re.compile(
    r"""(?:\[[\w.\[\]]+\] *)?\$(?P<name>[\w:]+)(?:(?:\.|\[['"])(?P<key>\w+)(?:['"]\])?)?"""
    r"(?: *(?P<adds>\+)?=\s*| +in )"
)
_CASTS = re.compile(r"""(?:\[[\w.]+(?:\[\])?\] *)+(?=[\[$@('"])""")  # as in `[void][IO.FileInfo]$a`
_TABLE_KEY = re.compile(r"""(?:[\s;]|#.*)*+['"]?(\w+)['"]?\s*=\s*""")
# What may follow a value: `.Name`, `::Name`, either of them with `(`, `['Name']` or `[0]`.
_MEMBER = re.compile(r"""(?:\??\.|::)(?P<name>\w+)(?P<call>\()?|\[['"]?(?P<index>-?\w{1,50})['"]?\]""")
_TYPE = re.compile(r"\[[\w.]+\](?=::)")
_VARIABLE = re.compile(r"\$(?:\{([^}$]+)\}|(\w+(?::\w+)?))")
_SPLAT = re.compile(r"@([\w:]+)")
_MAX_ENTRIES = 100  # of a hash table, since `$a += $a` doubles it each time
_WORD_ENDS = " \t\r\n;|&,)}{>"


class _TableEntry(str):
    """One key of a hash table, with its value. A table is a list of these, each of which reads as unknown."""

    key: str
    values: list[str]

    def __new__(cls, key: str, values: list[str]) -> _TableEntry:
        entry = super().__new__(cls, UNKNOWN)
        entry.key, entry.values = key.lower(), values
        return entry


def _as_table(values: list[str]) -> dict[str, list[str]] | None:
    """Return the values of a hash table by their keys, or None if this is not a hash table."""
    entries = [entry for entry in values if isinstance(entry, _TableEntry)]
    return {entry.key: entry.values for entry in entries} if len(entries) == len(values) else None


def powershell_commands(line: str) -> list[ShellCommand]:
    """Return the `sh` commands for a line of PowerShell, in the order in which they run."""
    parser = _PowerShell(line.replace("\r\n", "\n"))
    parser.read("", 0)
    return parser.commands


class _PowerShell:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.commands: list[ShellCommand] = []
        self.variables: dict[str, list[str]] = {"pwd": ["."], "home": ["~"], "null": []}
        self.variables |= {"true": ["True"], "false": ["False"]}

    def read(self, closer: str, depth: int) -> list[str]:
        """Read statements up to `closer`, or to the end if that is empty. Return the last one's output."""
        output = [UNKNOWN]
        while self.position < len(self.text) and depth < MAX_DEPTH:
            if (char := self.text[self.position]) in " \t\r\n;&|)}":
                self.position += 1
                if char == closer:
                    break
            else:
                output = self._statement(depth)
        return output

    def _statement(self, depth: int) -> list[str]:
        """Read one pipeline, with the variable that it is assigned to, and return its output."""
        assignment = _ASSIGNMENT.match(self.text, self.position)
        self.position = assignment.end() if assignment else self.position
        output = self._command(None, depth)
        while self.text.startswith("|", self.position) and not self.text.startswith("||", self.position):
            self.position += 1
            self._skip(" \t\n")
            output = self._command(output, depth)
        if assignment:
            self._assign(
                _variable_name(assignment["name"]), assignment["key"], output, adds=bool(assignment["adds"])
            )
        return output

    def _assign(self, variable: str, key: str | None, values: list[str], *, adds: bool) -> None:
        old = self.variables.get(variable, [])
        if key:  # setting a property of anything but a table changes no path
            entry = _TableEntry(key, [UNKNOWN] if adds else values)
            self.variables[variable] = old if _as_table(old) is None else [*old, entry][-_MAX_ENTRIES:]
        elif adds:
            self.variables[variable] = (
                (old + values)[-_MAX_ENTRIES:] if _as_table(old + values) else [UNKNOWN]
            )
        else:
            self.variables[variable] = values
        if variable.startswith("env:"):
            self.commands.append(sh_command(f"{variable[4:].upper()}={' '.join(values)}"))

    def _command(self, piped: list[str] | None, depth: int) -> list[str]:
        """Read one command or expression of a pipeline, and return its output."""
        text, words, redirections = self.text, list[Word](), list[tuple[str, str]]()
        self._skip(" \t&")
        before = text[max(self.position - 8, 0) : self.position].rstrip(" \t")
        is_called = before.endswith("&") and not before.endswith("&&")
        while self._skip(" \t\r") and (char := text[self.position]) not in "\n;|&)}":
            if text.startswith("`\n", self.position):
                self.position += 2
            elif text.startswith(("#", "<#"), self.position):
                self._until("#>") if char == "<" else self._skip_line()
            elif char == ">" or (char in "*123456" and text.startswith(">", self.position + 1)):
                redirections += self._redirection(depth)
            elif char == "{":
                self.position += 1
                self.variables["_"] = piped or [UNKNOWN]
                self.read("}", depth + 1)
                words.append(Word([UNKNOWN], "{}"))
            elif char == "," or (words and text.startswith("+ ", self.position)):
                self.position += 1
                self._skip(" \t\n")
                values, earlier = self._word(depth).values, words[-1].values if words else []
                if char == "+" and len(earlier) > 0 and len(values) == 1:
                    values = [joined([earlier.pop(), *values])]
                earlier += values
            elif words and (splat := _SPLAT.match(text, self.position)):
                self.position = splat.end()
                words += self._splatted(_variable_name(splat[1]))
            else:
                words.append(self._word(depth))
        output = self._run(words, piped, is_called) if words else []
        for sign, path in redirections:
            lines = output if sign[0] in ">1*" else []
            self.commands.append(write_command([path], as_lines(lines), appends=sign.endswith(">>")))
        return output

    def _splatted(self, variable: str) -> list[Word]:
        """Return the arguments for `@variable`: `-Key:value` for each key of a table, or an array's items."""
        values = self.variables.get(variable, [])
        if (table := _as_table(values)) is None:
            return [Word([value], "") for value in values]
        return [
            Word([f"-{key}:{''.join(given[:1])}", *given[1:]], f"-{key}:") for key, given in table.items()
        ]

    def _redirection(self, depth: int) -> list[tuple[str, str]]:
        """Read a redirection, and return its sign with the file that it names, if it names one."""
        start = self.position
        self.position += 1
        self._skip(">")
        sign = self.text[start : self.position]
        if self.text.startswith("&", self.position):
            self.position += 2
            return []
        self._skip(" \t")
        return [(sign, path) for path in self._word(depth).values]

    def _word(self, depth: int) -> Word:
        text, start = self.text, self.position
        if casts := _CASTS.match(text, start):
            self.position = casts.end()
        is_expression = text.startswith(("$", "@", "(", "[", "'", '"'), start)
        pieces: list[list[str]] = []
        while self.position < len(text) and (char := text[self.position]) not in _WORD_ENDS:
            if text.startswith(("@'\n", '@"\n'), self.position):
                quote = text[self.position + 1]
                self.position += 2
                body = self._until(f"\n{quote}@")[1:]
                pieces.append([body if quote == "'" else self._expanded(body, depth)])
            elif char == "'":
                pieces.append([self._single_quoted()])
            elif char == '"':
                self.position += 1
                pieces.append([self._double_quoted('"', depth)])
            elif text.startswith("@{", self.position):
                pieces.append(self._table(depth + 1))
            elif char == "(" or text.startswith(("$(", "@("), self.position):
                if pieces and char == "(":
                    break  # the arguments in `New-Object Type(a, b)`, or the condition in `if(a)`
                self.position += 1 if char == "(" else 2
                pieces.append(self.read(")", depth + 1))
            elif char == "$":
                pieces.append(self._variable())
            elif not pieces and (type_name := _TYPE.match(text, self.position)):
                self.position = type_name.end()
                pieces.append([type_name[0]])
            else:
                self.position += 2 if char == "`" else 1
                pieces.append([text[self.position - 1 : self.position]])
                is_expression = False
            if is_expression and len(pieces) == 1:
                pieces[0] = self._members(pieces[0], depth)
        values = list(pieces[0]) if len(pieces) == 1 else [joined([" ".join(piece) for piece in pieces])]
        return Word(values, text[start : self.position])

    def _table(self, depth: int) -> list[str]:
        """Read a hash table, as in `@{Path = 'a.md'; Force = $true}`."""
        self.position += len("@{")
        entries: list[str] = []
        while depth < MAX_DEPTH and (key := _TABLE_KEY.match(self.text, self.position)):
            self.position = key.end()
            entries.append(_TableEntry(key[1], self._statement(depth)))
        self.read("}", depth)
        return entries

    def _members(self, values: list[str], depth: int) -> list[str]:
        """Read the properties, indexes and method calls that follow a value, and return the last result."""
        while member := _MEMBER.match(self.text, self.position):
            self.position = member.end()
            name = (member["name"] or member["index"]).lower()
            if not member["call"]:
                values = _property(values, name)
                continue
            if name == "foreach":
                self.variables["_"] = values
            arguments = self.read(")", depth + 1)
            if name == "add" and _as_table(values) is not None and len(values) < _MAX_ENTRIES and arguments:
                values.append(_TableEntry(arguments[0], arguments[1:]))  # the variable's own list
            values = method_call(self.commands, values, name, arguments)
        return values

    def _single_quoted(self) -> str:
        parts = []
        while self.text.startswith("'", self.position):  # two quotes stand for one
            self.position += 1
            parts.append(self._until("'"))
        return "'".join(parts)

    def _double_quoted(self, closer: str, depth: int) -> str:
        text, parts = self.text, []
        while self.position < len(text):
            char, following = text[self.position], text[self.position + 1 : self.position + 2]
            if char == "`" or char == following == closer:
                parts.append(_ESCAPES.get(following, following))
                self.position += 2
            elif (char, following) == ("$", "("):
                self.position += 2
                parts.append(" ".join(self.read(")", depth + 1)))
            elif char == "$":
                parts.append(" ".join(self._variable()))
            else:
                self.position += 1
                if char == closer:
                    break
                parts.append(char)
        return joined(parts)

    def _expanded(self, body: str, depth: int) -> str:
        """Return the value of a here-string in double quotes."""
        inner = _PowerShell(body)
        inner.commands, inner.variables = self.commands, self.variables
        return inner._double_quoted("", depth + 1)

    def _variable(self) -> list[str]:
        variable = _VARIABLE.match(self.text, self.position)
        self.position = variable.end() if variable else self.position + 1
        return (
            self.variables.get(_variable_name(variable[1] or variable[2]), [UNKNOWN]) if variable else ["$"]
        )

    def _run(self, words: list[Word], piped: list[str] | None, is_called: bool) -> list[str]:
        """Record what a command does, and return its output. An expression only has an output."""
        if words[0].source == ".":
            words, is_called = words[1:] or words, True
        if words[0].source.startswith(("'", '"', "$", "@", "(", "[", *"0123456789")) and not is_called:
            return words[0].values if len(words) == 1 else [*words[0].values[:-1], UNKNOWN]
        return run_command(self.commands, words, piped)

    def _skip(self, chars: str) -> bool:
        """Move past any of these characters, and return whether there is more text."""
        while self.position < len(self.text) and self.text[self.position] in chars:
            self.position += 1
        return self.position < len(self.text)

    def _skip_line(self) -> None:
        found = self.text.find("\n", self.position)
        self.position = len(self.text) if found < 0 else found

    def _until(self, end: str) -> str:
        """Return the text up to `end`, and move past that."""
        start, found = self.position, self.text.find(end, self.position)
        stop = len(self.text) if found < 0 else found
        self.position = stop + len(end)
        return self.text[start:stop]


def _property(values: list[str], name: str) -> list[str]:
    """Return the value for a key of a table, an index of an array, or a property that is about files."""
    if table := _as_table(values):
        return table.get(name, [])
    if name.removeprefix("-").isdecimal():
        return values[int(name) :][:1] or values  # one folder or pattern may stand for many files
    if values and values[0].lower().endswith(("filemode]", "fileaccess]")):
        return [name]
    return values if name in ("fullname", "path", "pspath") else [UNKNOWN]


def _variable_name(typed: str) -> str:
    """Return a variable's name in lower case, without a scope such as `script:`."""
    scope, _, name = typed.lower().rpartition(":")
    return typed.lower() if scope == "env" else name
