"""Credentials that are recognised by their position: in a table, in a CSV column, or under a heading."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from threadbook.base.patterns import lazy_pattern
from threadbook.scan.hits import line_end
from threadbook.scan.labels import EMOJI, LONGEST_LABEL, find_labels, has_label_word
from threadbook.scan.passwords import (
    PASSWORD_WORDS,
    is_passphrase,
    is_value_of_key,
)
from threadbook.scan.prefilter import Excerpt
from threadbook.scan.values import could_be_password, is_hex, looks_random

_DECORATION = lazy_pattern(
    rb"""</?[a-z]{1,6}>|\([^()]*\)|\[[^\[\]]*\]$|[*`"]|\\(?=_)|\xef\xbc\x9a|""" + EMOJI.encode()
)
_QUALIFIERS = r"(?P<before>(?:[^\s,;|=:]++ ){0,3}?[^\s,;|=:]*?)"
_PURPOSE = (
    r"(?: ?\d|[ _]value| (?:for|of(?! the)|to|on|f\xc3\xbcr|pour|du|de|para|voor)(?: [^\s,;|=:]++){1,4}"
    r"| ?/ ?[a-z ]++)?"
)
_LABEL = lazy_pattern(
    (
        rf"(?i){_QUALIFIERS}(?:(?P<password>{PASSWORD_WORDS}|(?<![^ _-])(?:pw|senha|psk)|^pass"
        r"|(?:wi-?fi|wlan|wpa2?|pre-?shared)[ _-]key|passw\xc3\xb6rter)|(?P<pin>(?<![^ -])pin(?:[ -]?code)?)"
        rf"|(?P<key>secret|token|key|credential))s?{_PURPOSE}"
    ).encode()
)
# Each match of _LABEL has one of these, and looking for them is many times faster.
_PART_OF_LABEL = lazy_pattern(
    rb"pass|pw|psk|pin|key|secret|token|credential|senha|contrase|wo+r[td]|[\\\xc0-\xff]"
)
# With one of these in front, the label names a topic or a property, and not the credential itself.
_TOPIC = lazy_pattern(
    rb"(?i)(?:\b|_)(?:hashed|encrypted|forgot(?:ten)?|reset(?:ting)?|chang(?:e|ing)|sett?(?:ing)?|us(?:e|ing)|has"
    rb"|requires?d?|needs?|no|without|with|example|sample|weak|common|bad|worst|existing|public|gpio|enter|see"
    rb"|wrong|invalid|incorrect|failed|missing|mismatched)(?:\b|_)"
)
_FILE_NAME = lazy_pattern(rb"^[/~%]|/[\w-]*\.\w+$|(?:etc|bin)/")
_CELL = lazy_pattern(
    rb"""(?P<bold>\*\*|__|[*_](?=\S+[*_]$))?(?:(?P<ticks>`++) ?(?P<code>\S+?) ?(?P=ticks)(?!`)"""
    rb"""|<(?:code|kbd|tt|b|strong)>(?P<tagged>\S+?)</\w+>|"(?P<double>\S+)"|'(?P<single>\S+)'"""
    rb"""|\xe2\x80\x9c(?P<curly>\S+)\xe2\x80\x9d|(?P<bare>\S+?))(?(bold)(?P=bold))(?=[.,;]?(?:\s|$|<br))"""
)
_REMARK = lazy_pattern(rb"[.,;]?\s*(?:$|[(<#%]|-+ |\xe2\x80[\x93\x94])")
_NO_VALUE = lazy_pattern(
    rb"!?\[.*\][(\[]|\[\[|</?[a-zA-Z]+[ >]|<!--|#[a-z][\w/-]*$|:[\w+-]+:|&#?\w+;|\{#|@[\w-]+$"
    rb"|[\w.+-]+@[\w-]+\.[a-z.]+$|(?:[\w-]+\.)+(?:com|org|net|io)\b|\d{4}-\d\d-\d\d|[\d.,]+[eE][+-]?\d+$"
    rb"|[a-z_]{3,}=|[A-Z_]{3,}=|%\w+%|\\\[\w+\]|.*\xc2\xb6|.*@my(?:domain|host)"
    rb"|(?i:(?:var|n|nvar)?(?:char|binary|string|text)(?:2?\(|\d+$)|(?:bit|1?pass|keepass|vault)\w*$)"
)
_LOGIN_METHOD = (
    rb"(?:oauth|openid|oidc|saml|sso|ldaps?|ntlm|kerberos|[2m]fa|t?otp|u2f|fido|webauthn|passkeys?|okta|auth0"
    rb"|jwt|ssh|m?tls|x509|wpa|azure|ad|entra|google|github|only)v?\d?(?:\.\d)?"
)
# What plans and inventories hold beside the word "password".
_NOT_A_PASSWORD = lazy_pattern(
    rb"(?i:%b(?:[/+&_-]%b)*"
    % (_LOGIN_METHOD, _LOGIN_METHOD)
    + rb"|(?:q[1-4]|h[12]|k?w\d\d?|fy)[/_'-]?(?:fy)?(?:20)?\d\d|(?:20|fy)\d\d[/_-]?(?:q[1-4]|h[12]|w\d\d?)"
    rb"|(?:sprint|week|phase|milestone)[_-]\d{1,3})"
    rb"|[A-Z]{2,10}-(?!19\d\d$|20\d\d$)\d{1,5}"  # a ticket
    rb"|(?:[a-z_.][\w.-]*/)+[\w.-]+\.[a-z]{1,4}(?::\d+|#L\d+)?|[a-z]{2,}(?:/[a-z][a-z_-]*\d?){2,}/?"
    rb"|[a-z_-]+\d?\.(?:py|[jt]sx?|go|rs|rb|java|php|sh|sql|toml|xlsx|docx|pdf|kdbx)"
)
_USER_AND_SLASH = lazy_pattern(rb"[`*]*+[\w.@\\-]{2,60}+[`*]*+ [/:] ")  # `admin / ` before a password
_ABOUT_THE_ROW = lazy_pattern(
    rb"(?i)[*_ ]*(?:count|total|number of .*|#|hits|attempts|occurrences|requests|errors|failures|owner"
    rb"|assignee|team|due|deadline|target|eta|year|ticket|issue|priority|budget|cost)s?[*_ ]*"
)
_ALIGNED_CELL = lazy_pattern(rb"\S+(?: \S+)*")
_JOINED_WORDS = lazy_pattern(rb"(?:[A-Za-z]++\d{0,2}+[._/-])++[A-Za-z]++\d{0,2}(?<!\w{14})|[a-z]+")
_VARIABLE_OR_HASH = lazy_pattern(rb"[$*%<{\[]|\w+[$:(.]|ENC|SCRAM|U2FsdGVkX1|\w*$")
_GENERATED = lazy_pattern(rb"(?=.*[a-z])(?=.*[A-Z])(?=.*[\d!#$%&*@^]).{8}")

_LONGEST_ROW = 16 << 10

_PIPE_CELL = lazy_pattern(rb"(?:[^|\\`]++|\\\||`[^`\s]++`|[^|])*+")
_PIPE_ROW_START = lazy_pattern(rb"[ \t>]*+\|?")
_RULE = lazy_pattern(rb"[ \t>]*+(?=.*[-=])[-=+:| \t]{3,}+\r?$")
_COLUMN_NAME = lazy_pattern(rb"(?s)(?![\d.:/ -]{3,}$|.*(?:://|@\w+\.)).{1,80}")
_USER = lazy_pattern(rb"(?i)user|login|e-?mail|account|benutzer|url")
_ADDRESS = lazy_pattern(rb"(?i)address|city|district|state|post|parcel|gpio|signal")


# The csv module does not tell where a cell is, and a redaction needs that.
_CSV_CELL = {
    delimiter: lazy_pattern(
        rb'(?:\xef\xbb\xbf)? *+(?:"(?P<quoted>(?:[^"]|""){0,16000}+)" *+(?=[%b\r\n]|\Z)'
        rb"|(?P<bare>[^%b\n]*+))\r?" % (delimiter, delimiter)
    )
    for delimiter in (b",", b";", b"\t")
}

_HEADING = lazy_pattern(
    rb"[ \t>]*+(?:(?P<hashes>#{1,6}+ )|(?:[-*+]|\d+[.)]) |\[!\w+\][+-]? )?(?P<text>.*?)[ #\t\r]*$"
)
# Blank lines, a setext underline, a code fence and a comment may come between a heading and its value.
_BETWEEN = lazy_pattern(rb"[ \t>]*+(?:[=~^-]{2,}|(?:```|~~~)[`~]*+ ?[\w-]*+|<!--.*-->|</?pre>)?\s*$")
_ITEM = lazy_pattern(rb"[ \t>]*+(?P<bullet>(?:[-*+:]|\xe2\x80\xa2|\d+[.)])[ \t]++(?:\[[ xX]\] )?)?")
# `staging: `, or `**Guest network** - `
_NAME = lazy_pattern(rb"[^\s:|][^:|]{0,40}?(?::[*_]{0,2}| -| \xe2\x80[\x93\x94]| =) ++")
_NO_CREDENTIAL = lazy_pattern(
    rb"(?i)user|login|name|host|ssid|hash|sha|md5|salt|commit|\bid\b|url|example|e\.g|default|type|format|since"
)
_SECTION_END = lazy_pattern(rb"[ \t>]*+(?:#{1,6} |\*\*[^*]+\*\*:?\s*$)")
_CODE = lazy_pattern(rb"pass$|.*\$")
_NUMBER = lazy_pattern(rb"\d\d")
_JSON_STRING = lazy_pattern(rb'"((?:[^"\\]++|\\.)*+)"?')
_MAX_LINES = 40  # that are read under a heading, or searched for a table's header


class _CredentialLabel(NamedTuple):
    kind: Literal["password", "pin", "api-key"]
    name: bytes


class LayoutHit(NamedTuple):
    start: int
    end: int
    kind: str
    value: bytes


@lru_cache(1024)
def _label_of(text: bytes) -> _CredentialLabel | None:
    """Return what a label such as `**Admin password:**` announces, or None if `text` is not just a label."""
    if len(text) > LONGEST_LABEL or not _PART_OF_LABEL.search(text.lower()):
        return None
    name = b" ".join(_DECORATION.sub(b"", text).split()).strip(b" :_'")
    match = _LABEL.fullmatch(name)
    if match is None or _TOPIC.search(match["before"]) or _FILE_NAME.search(name):
        return None
    if match["key"]:
        return _CredentialLabel("api-key", name[: match.end("key")])
    return _CredentialLabel("password" if match["password"] else "pin", name)


def _value_in(text: bytes, label: _CredentialLabel, *, doubtful: bool = False) -> LayoutHit | None:
    """Return the credential in a cell or a line, without its markup, a user name before it or a remark after.

    In a `doubtful` position, and before other words, a value counts only if it looks generated.
    """
    takes_logins = label.kind == "password" or label.name.lower().endswith(b"credential")
    if takes_logins and (user := _USER_AND_SLASH.match(text)):
        found = _first_value(text[user.end() :], _CredentialLabel("password", label.name), doubtful=True)
        if found:
            return found._replace(start=user.end() + found.start, end=user.end() + found.end)
    return _first_value(text, label, doubtful=doubtful)


def _first_value(text: bytes, label: _CredentialLabel, *, doubtful: bool) -> LayoutHit | None:
    match = _CELL.match(text[:500])
    if match is None:
        return None
    group = match.lastgroup or "bare"
    value = match[group]
    if _NO_VALUE.match(value) or _NOT_A_PASSWORD.fullmatch(value):
        return None
    if not _REMARK.match(text, match.end()):
        if label.kind == "pin" or not looks_random(value):
            return None
        doubtful = True
    is_hex_key = label.kind == "api-key" and is_hex(value.replace(b"-", b""))
    if doubtful and label.kind != "pin" and not (is_hex_key or _GENERATED.match(value)):
        return None
    return LayoutHit(*match.span(group), label.kind, value) if _is_credential(value, label) else None


def _is_exported_value(value: bytes, label: _CredentialLabel) -> bool:
    """Return whether a whole cell is a credential, in a list of logins such as a password manager exports."""
    if label.kind != "password":
        return _is_credential(value, label)
    if (_NO_VALUE.match(value) and not looks_random(value)) or _NOT_A_PASSWORD.fullmatch(value):
        return False
    if b" " in value:
        words = value.split()
        return (len(words) > 2 and is_passphrase(value)) or any(_is_generated(word) for word in words)
    # A generator's symbols can make a password look like code or a template.
    return could_be_password(value, literal=True) or _has_random_symbols(value)


def _has_random_symbols(value: bytes) -> bool:
    return bool(_GENERATED.match(value)) and not _VARIABLE_OR_HASH.match(value) and looks_random(value)


def _is_generated(value: bytes) -> bool:
    return bool(_GENERATED.match(value)) and looks_random(value) and could_be_password(value, literal=False)


def _is_credential(value: bytes, label: _CredentialLabel) -> bool:
    if label.kind == "pin":
        counts = value in b"0123456789" or value in b"9876543210" or len(set(value)) == 1
        return value.isdigit() and 4 <= len(value) <= 8 and not counts
    if label.kind == "password":
        return could_be_password(value, literal=False)
    if value.startswith(b"0x") and is_hex(value[2:].lower()):  # the address of a blockchain's token
        return False
    if _JOINED_WORDS.fullmatch(value) and not is_hex(value.replace(b"-", b"")):
        return False
    if re.search(rb"(?i)secret$|credential$", label.name) and not is_hex(value) and _is_generated(value):
        return True
    return is_value_of_key(label.name, value)


class _TableCell(NamedTuple):
    start: int
    text: bytes  # as it is written, without the spaces and CSV's quotes around it
    quoted: bool = False


class _TableScanner:
    """Scans the tables of one text. `at` must be called for its lines in order."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._read_to = 0  # columns have been followed up to here
        self._row_end = 0  # quoted cells may carry a row over many lines

    def at(self, start: int, end: int) -> Iterator[LayoutHit]:
        """Yield the values that labels in the line `data[start:end]` announce, in that row or below."""
        if start < self._row_end:
            return
        line = self._data[start:end]
        for delimiter in (b"|", b"\t", b";", b","):
            if delimiter not in line or (delimiter == b"|" and self._is_pattern(line, end)):
                continue
            cells, after = self._row(start, delimiter)
            self._row_end = max(self._row_end, after)
            labels = {index: label for index, cell in enumerate(cells) if (label := _label_of(cell.text))}
            if not labels:
                continue
            in_row = list(self._after_labels(cells, labels, delimiter))
            yield from in_row
            if not in_row and start >= self._read_to and self._is_header(start, after, cells, delimiter):
                yield from self._columns(after, cells, labels, delimiter)
            return

    def _is_pattern(self, line: bytes, end: int) -> bool:
        """Return whether the pipes separate the choices of a regular expression, as in `user|pw|host`."""
        is_row = line.lstrip(b" \t>").startswith(b"|") or b" | " in line or line.count(b"|") == 1
        return not (is_row or _RULE.match(self._line(end + 1)))

    def _after_labels(
        self, cells: list[_TableCell], labels: dict[int, _CredentialLabel], delimiter: bytes
    ) -> Iterator[LayoutHit]:
        """Yield the values to the right of a label, as in `| Password | x |`.

        Commas also separate the words of a sentence and the arguments of a call, so a space after one rules
        it out.
        """
        is_pair = sum(bool(cell.text) for cell in cells) == 2
        for index, label in labels.items():
            for column, cell in enumerate(cells[index + 1 :][: None if delimiter == b"|" else 1], index + 1):
                is_next = column == index + 1
                if column in labels or (label.kind == "pin" and not is_next):
                    break
                if delimiter in b",;" and self._data[cell.start - 1 : cell.start] == b" ":
                    break
                doubtful = not (is_next and (is_pair or delimiter == b"|"))
                found = _value_in(cell.text, label, doubtful=doubtful)
                if found and (_is_generated(found.value) or not self._is_metadata(cell, column, delimiter)):
                    yield _hit_in_cell(cell, found, delimiter)

    def _is_metadata(self, cell: _TableCell, column: int, delimiter: bytes) -> bool:
        """Return whether the cell's column has a name such as `Count` or `Owner`."""
        start = self._data.rfind(b"\n", 0, cell.start) + 1
        for _ in range(_MAX_LINES):
            above, line = self._above(start)
            if delimiter not in line:
                break
            start = above
        header = self._row(start, delimiter)[0]
        return column < len(header) and bool(_ABOUT_THE_ROW.fullmatch(header[column].text))

    def _is_header(self, start: int, after: int, cells: list[_TableCell], delimiter: bytes) -> bool:
        """Return whether a row is a header: it has a rule below, or holds names and has no row above."""
        above, line_above = self._above(start)
        if delimiter == b"|" and _RULE.match(self._line(after)):
            # In a grid table every row has a rule below it.
            return not (_RULE.match(line_above) and delimiter in self._above(above)[1])
        names = [cell.text for cell in cells if cell.text]
        if not all(map(_COLUMN_NAME.fullmatch, names)) or (len(names) < 2 and delimiter != b"|"):
            return False
        if delimiter not in line_above:
            return True
        filled = sum(bool(cell.text) for cell in self._row(above, delimiter)[0])
        is_title = filled < min(len(names), 3) and not _RULE.match(line_above)
        # A sheet may hold one table below another.
        return is_title or _names_logins(names)

    def _columns(
        self, position: int, heading: list[_TableCell], labels: dict[int, _CredentialLabel], delimiter: bytes
    ) -> Iterator[LayoutHit]:
        """Yield the values in the labelled columns, from the row at `position` to the end of the table."""
        names = [cell.text for index, cell in enumerate(heading) if index not in labels]
        if any(map(_ADDRESS.search, names)) and not any(map(_USER.search, names)):
            labels = {index: label for index, label in labels.items() if label.kind != "pin"}
        is_csv = delimiter != b"|"
        is_logins = is_csv and any(map(_USER.search, names))
        # Prose and code have commas too, but seldom the same number in each line.
        is_spaced = delimiter in b",;" and any(self._data[cell.start - 1] == 32 for cell in heading[1:])
        is_whole_file = is_csv and not self._above(position)[0]
        while position < len(self._data):
            line = self._line(position)
            if is_csv and not is_spaced and not line.strip():
                position += len(line) + 1
                continue
            cells, after = self._row(position, delimiter)
            is_row = delimiter in line or (len(cells) > 1 and cells[0].quoted) or _RULE.match(line)
            if (is_spaced and len(cells) != len(heading)) or not (is_row or is_whole_file):
                break
            if _names_logins([cell.text for cell in cells]):
                break  # the heading of the next table
            for index, label in labels.items():
                if index >= len(cells) or not (cell := cells[index]).text:
                    continue
                if (
                    is_logins
                    and not is_spaced
                    and _is_exported_value(_decoded(cell, cell.text, delimiter), label)
                ):
                    yield _hit_in_cell(cell, LayoutHit(0, len(cell.text), label.kind, cell.text), delimiter)
                elif found := _value_in(cell.text, label, doubtful=is_spaced):
                    yield _hit_in_cell(cell, found, delimiter)
            position = after
        self._read_to = position

    def _line(self, start: int) -> bytes:
        return self._data[start : line_end(self._data, start)]

    def _above(self, start: int) -> tuple[int, bytes]:
        """Return the start and the text of the line before the one at `start`."""
        above = self._data.rfind(b"\n", 0, max(start - 1, 0)) + 1
        return above, self._data[above:start].rstrip(b"\n")

    def _row(self, start: int, delimiter: bytes) -> tuple[list[_TableCell], int]:
        """Return the cells of the row at `start`, and where the next row starts."""
        if delimiter != b"|":
            return _csv_row(self._data, start, delimiter)
        line = self._line(start)
        return _pipe_row(line[:_LONGEST_ROW].rstrip(), start), start + len(line) + 1


def header_row_of(data: bytes) -> bytes:
    """Return the first line of `data` with its end, if it is a header row that includes a label."""
    line = data[: data.find(b"\n", 0, 4000) + 1]
    rows = (_pipe_row(line.rstrip(), 0), *(_csv_row(line, 0, delimiter)[0] for delimiter in _CSV_CELL))
    return line if any(len(row) > 1 and any(_label_of(cell.text) for cell in row) for row in rows) else b""


def _names_logins(names: list[bytes]) -> bool:
    """Return whether a row reads like `Site | User | Password`."""
    if len(names) < 2 or not any(_USER.match(name) and len(name) < 14 and b"@" not in name for name in names):
        return False
    if not all(_COLUMN_NAME.fullmatch(name) for name in names):
        return False
    is_password = (label and label.kind == "password" for label in map(_label_of, names))
    return any(is_password) and not any(could_be_password(name, literal=False) for name in names)


def _pipe_row(line: bytes, offset: int) -> list[_TableCell]:
    cells = []
    opening = _PIPE_ROW_START.match(line)
    position = opening.end() if opening else 0
    while position < len(line) and (match := _PIPE_CELL.match(line, position)):
        cells.append(_TableCell(offset + match.end() - len(match[0].lstrip()), match[0].strip()))
        position = match.end() + 1
    return cells


def _csv_row(data: bytes, position: int, delimiter: bytes) -> tuple[list[_TableCell], int]:
    cells: list[_TableCell] = []
    while match := _CSV_CELL[delimiter].match(data, position):
        group = match.lastgroup or "bare"
        if len(cells) < 1000:
            cells.append(_TableCell(match.start(group), match[group].rstrip(), group == "quoted"))
        position = match.end() + 1
        if data[match.end() : position] != delimiter:
            break
    return cells, position


def _decoded(cell: _TableCell, text: bytes, delimiter: bytes) -> bytes:
    if delimiter == b"|":
        return text.replace(b"\\|", b"|").replace(b"\\_", b"_").replace(b"\\*", b"*")
    return text.replace(b'""', b'"') if cell.quoted else text


def _hit_in_cell(cell: _TableCell, found: LayoutHit, delimiter: bytes) -> LayoutHit:
    value = _decoded(cell, found.value, delimiter)
    return LayoutHit(cell.start + found.start, cell.start + found.end, found.kind, value)


def find_in_layout(data: bytes, labels: Iterable[int]) -> Iterator[LayoutHit]:
    """Yield each credential that a table or a heading announces. A value may come twice.

    `labels` are the ascending offsets of the words that can be in a label.
    """
    tables, end = _TableScanner(data), 0
    for offset in labels:
        if offset < end:
            continue
        start, end = data.rfind(b"\n", 0, offset) + 1, line_end(data, offset)
        quote = data.find(b'"', start, end)
        if quote >= 0 and data.find(b"\\n", quote, end) >= 0:
            yield from _in_json_strings(data, start, end)
        elif end - start <= _LONGEST_ROW:
            yield from tables.at(start, end)
        if end - start <= 120:
            yield from _under_heading(data, start, end)
        if end - start <= 300:
            yield from _in_aligned_columns(data, start, end)


def _in_json_strings(data: bytes, start: int, end: int) -> Iterator[LayoutHit]:
    """Scan the JSON strings of a line, since a transcript holds a whole table in one line."""
    for string in _JSON_STRING.finditer(data, start, end):
        if b"\\n" in string[1] and has_label_word(string[1]):
            excerpt = Excerpt(data, *string.span(1))
            for found in find_in_layout(excerpt.text, find_labels(excerpt.text)):
                left, right = map(excerpt.source_offset, (found.start, found.end))
                yield found._replace(start=left, end=right)


def _aligned_labels(line: bytes) -> dict[range, _CredentialLabel]:
    """Return the labels, by their columns, in a header such as `USER   PASSWORD` that spaces align."""
    cells = list(_ALIGNED_CELL.finditer(line)) if b"  " in line or b"\t" in line else []
    if len(cells) < 2 or not (line.isupper() or _names_logins([cell[0] for cell in cells])):
        return {}
    labels = {range(*cell.span()): _label_of(cell[0]) for cell in cells}
    return {columns: label for columns, label in labels.items() if label and label.kind != "pin"}


def _in_aligned_columns(data: bytes, start: int, end: int) -> Iterator[LayoutHit]:
    """Yield the values under the header `data[start:end]` of a table as command-line tools print it."""
    labels = _aligned_labels(data[start:end])
    while labels and end < len(data):
        start, end = end + 1, line_end(data, end + 1)
        line = data[start : min(end, start + 1000)]
        if b"  " not in line.strip() or _aligned_labels(line):
            return
        for word in re.finditer(rb"\S+", line):
            for columns, label in labels.items():
                is_under = word.start() < columns.stop and columns.start < word.end()
                if is_under and (found := _value_in(word[0], label, doubtful=True)):
                    yield _hit_in_cell(_TableCell(start + word.start(), word[0]), found, b" ")


def _lines_from(data: bytes, start: int) -> Iterator[tuple[int, bytes]]:
    for _ in range(_MAX_LINES):
        if start >= len(data):
            return
        end = line_end(data, start)
        yield start, data[start : min(end, start + 1000)].rstrip()
        start = end + 1


def _under_heading(data: bytes, start: int, end: int) -> Iterator[LayoutHit]:
    """Yield the values under a line that is a label.

    The first line below is its value. Under a real heading, later lines may hold more. Those, and the line
    under a label with no markup or colon, count only if they look generated.
    """
    heading = _HEADING.match(data[start:end].removeprefix(b"\xef\xbb\xbf"))
    label = _label_of(heading["text"]) if heading else None
    if not heading or not label or _CODE.match(heading["text"]):
        return
    is_heading = bool(heading["hashes"]) or data.startswith((b"==", b"--"), end + 1)
    is_bold = heading["text"].startswith((b"**", b"__", b"<"))
    is_marked = is_heading or is_bold or heading["text"].endswith(b":")
    is_first, in_list, in_fence = True, False, False
    for offset, line in _lines_from(data, end + 1):
        in_fence ^= line.lstrip(b" \t>").startswith((b"```", b"~~~"))
        if _BETWEEN.match(line):
            continue
        item = _ITEM.match(line)
        assert item
        text, skipped = line[item.end() :], item.end()
        in_list = bool(item["bullet"]) and (is_first or in_list)
        if not (is_first or is_heading or (is_bold and in_list)):
            return
        # In a Word file a heading has no markup.
        is_likely = is_marked or (heading["text"][:1].isupper() and bool(_NUMBER.search(text)))
        found = _value_in(text, label, doubtful=not (is_likely and (is_first or in_list)))
        if found is None and ((not in_fence and _SECTION_END.match(line)) or _label_of(text)):
            return
        name = _NAME.match(text) if found is None and (is_heading or is_bold) and not in_fence else None
        if name and not _NO_CREDENTIAL.search(name[0]):
            skipped += name.end()
            found = _value_in(line[skipped:], label, doubtful=not item["bullet"])
        if found and (label.kind != "pin" or is_first or in_list):
            left, right = offset + skipped + found.start, offset + skipped + found.end
            yield LayoutHit(left, right, found.kind, found.value.replace(b"\\_", b"_"))
        is_first = False
