"""Credentials in a Markdown table or a CSV file, which a column's heading or a row's label gives away."""

from collections.abc import Iterator
from typing import NamedTuple

from threadbook.scan.labels import Label, is_stored_value, label_of, value_in
from threadbook.scan.lazy import lazy_pattern
from threadbook.scan.values import could_be_password

LONGEST_ROW = 16 << 10

_PIPE_CELL = lazy_pattern(rb"(?:\\\||`[^`\s]++`|[^|])*+")
_PIPE_ROW_START = lazy_pattern(rb"[ \t>]*+\|?")
_RULE = lazy_pattern(rb"[ \t>]*+(?=.*[-=])[-=+:| \t]{3,}+\r?$")
_COLUMN_NAME = lazy_pattern(rb"(?s)(?![\d.:/ -]{3,}$|.*(?:://|@\w+\.)).{1,80}")
_USER = lazy_pattern(rb"(?i)user|login|e-?mail|account|benutzer|url")
_ADDRESS = lazy_pattern(rb"(?i)address|city|district|state|post|parcel|gpio|signal")


class Cell(NamedTuple):
    start: int
    text: bytes  # as it is written, less the spaces and CSV's quotes around it
    quoted: bool = False


class Found(NamedTuple):
    start: int
    end: int
    kind: str
    value: bytes


class Tables:
    """Reads the tables of one text. `at` must get its lines in order."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._read_to = 0  # columns have been followed up to here
        self._row_end = 0  # quoted cells may carry a row over many lines

    def at(self, start: int, end: int) -> Iterator[Found]:
        """What the labels in the line `data[start:end]` give away, in that row or in the rows below."""
        if start < self._row_end:
            return
        line = self._data[start:end]
        for delimiter in (b"|", b"\t", b";", b","):
            if delimiter not in line or (delimiter == b"|" and self._is_pattern(line, end)):
                continue
            cells, after = self._row(start, delimiter)
            self._row_end = max(self._row_end, after)
            labels = {index: label for index, cell in enumerate(cells) if (label := label_of(cell.text))}
            if not labels:
                continue
            in_row = list(self._after_labels(cells, labels, delimiter))
            yield from in_row
            if not in_row and start >= self._read_to and self._is_heading(start, after, cells, delimiter):
                yield from self._columns(after, cells, labels, delimiter)
            return

    def _is_pattern(self, line: bytes, end: int) -> bool:
        """Whether the pipes part the choices of a regular expression, as in `user|pw|host`."""
        is_row = line.lstrip(b" \t>").startswith(b"|") or b" | " in line or line.count(b"|") == 1
        return not (is_row or _RULE.match(self._line(end + 1)))

    def _after_labels(self, cells: list[Cell], labels: dict[int, Label], delimiter: bytes) -> Iterator[Found]:
        """As in `| Password | x |`. Commas also part the words of a sentence and the arguments of a call."""
        is_pair = sum(bool(cell.text) for cell in cells) == 2
        for index, label in labels.items():
            for column, cell in enumerate(cells[index + 1 :][: None if delimiter == b"|" else 1], index + 1):
                is_next = column == index + 1
                if column in labels or (label.kind == "pin" and not is_next):
                    break
                if delimiter in b",;" and self._data[cell.start - 1 : cell.start] == b" ":
                    break
                doubtful = not (is_next and (is_pair or delimiter == b"|"))
                if span := value_in(cell.text, label, doubtful=doubtful):
                    yield _found(cell, span, label, delimiter)

    def _is_heading(self, start: int, after: int, cells: list[Cell], delimiter: bytes) -> bool:
        """A heading has a rule below it, or else is a row of names with no row above it, or only a title."""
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
        self, position: int, heading: list[Cell], labels: dict[int, Label], delimiter: bytes
    ) -> Iterator[Found]:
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
                    and is_stored_value(_decoded(cell, cell.text, delimiter), label)
                ):
                    yield _found(cell, (0, len(cell.text)), label, delimiter)
                elif span := value_in(cell.text, label, doubtful=is_spaced):
                    yield _found(cell, span, label, delimiter)
            position = after
        self._read_to = position

    def _line(self, start: int) -> bytes:
        end = self._data.find(b"\n", start)
        return self._data[start : None if end < 0 else end]

    def _above(self, start: int) -> tuple[int, bytes]:
        """The start and the text of the line before the one at `start`."""
        above = self._data.rfind(b"\n", 0, max(start - 1, 0)) + 1
        return above, self._data[above:start].rstrip(b"\n")

    def _row(self, start: int, delimiter: bytes) -> tuple[list[Cell], int]:
        """The cells of the row at `start`, and where the next row starts."""
        if delimiter != b"|":
            return _csv_row(self._data, start, delimiter)
        line = self._line(start)
        return _pipe_row(line[:LONGEST_ROW].rstrip(), start), start + len(line) + 1


def heading_of(data: bytes) -> bytes:
    """The first line of `data` with its end, if that is a row of column names with a label among them."""
    line = data[: data.find(b"\n", 0, 4000) + 1]
    rows = (_pipe_row(line.rstrip(), 0), *(_csv_row(line, 0, delimiter)[0] for delimiter in _CSV_CELL))
    return line if any(len(row) > 1 and any(label_of(cell.text) for cell in row) for row in rows) else b""


def _names_logins(names: list[bytes]) -> bool:
    """Whether a row reads like `Site | User | Password`."""
    if len(names) < 2 or not any(_USER.match(name) and len(name) < 14 and b"@" not in name for name in names):
        return False
    if not all(_COLUMN_NAME.fullmatch(name) for name in names):
        return False
    is_password = (label and label.kind == "password" for label in map(label_of, names))
    return any(is_password) and not any(could_be_password(name, literal=False) for name in names)


def _pipe_row(line: bytes, offset: int) -> list[Cell]:
    cells = []
    opening = _PIPE_ROW_START.match(line)
    position = opening.end() if opening else 0
    while position < len(line) and (match := _PIPE_CELL.match(line, position)):
        cells.append(Cell(offset + match.end() - len(match[0].lstrip()), match[0].strip()))
        position = match.end() + 1
    return cells


# The csv module does not tell where a cell lies, and a redaction needs that.
_CSV_CELL = {
    delimiter: lazy_pattern(
        rb'(?:\xef\xbb\xbf)? *+(?:"(?P<quoted>(?:[^"]|""){0,16000}+)" *+(?=[%b\r\n]|\Z)'
        rb"|(?P<bare>[^%b\n]*+))\r?" % (delimiter, delimiter)
    )
    for delimiter in (b",", b";", b"\t")
}


def _csv_row(data: bytes, position: int, delimiter: bytes) -> tuple[list[Cell], int]:
    cells: list[Cell] = []
    while match := _CSV_CELL[delimiter].match(data, position):
        group = match.lastgroup or "bare"
        if len(cells) < 1000:
            cells.append(Cell(match.start(group), match[group].rstrip(), group == "quoted"))
        position = match.end() + 1
        if data[match.end() : position] != delimiter:
            break
    return cells, position


def _decoded(cell: Cell, text: bytes, delimiter: bytes) -> bytes:
    if delimiter == b"|":
        return text.replace(b"\\|", b"|").replace(b"\\_", b"_").replace(b"\\*", b"*")
    return text.replace(b'""', b'"') if cell.quoted else text


def _found(cell: Cell, span: tuple[int, int], label: Label, delimiter: bytes) -> Found:
    start, end = span
    value = _decoded(cell, cell.text[start:end], delimiter)
    return Found(cell.start + start, cell.start + end, label.kind, value)
