"""Adding the template's lines to a file of the user's, whose own bytes all stay."""

from threadbook.base.text import canonical, encode_like, encoding_of
from threadbook.book.imports import BLOCK_BEGIN, BLOCK_END, marked_block
from threadbook.book.snapshot import to_bytes

RULES_HEADING = b"# Threadbook"


def appended(old: bytes, text: bytes) -> bytes:
    """`text` as a new paragraph, in the encoding and with the line ends of `old`."""
    ending = canonical(old)[-2:]
    gap = b"" if ending in (b"", b"\n\n") else b"\n" if ending.endswith(b"\n") else b"\n\n"
    return old + encode_like(gap + text, old).removeprefix(encoding_of(old)[0])


def lines_of(data: bytes) -> list[str]:
    return canonical(data).decode("utf-8", "surrogateescape").split("\n")


def replaced(old: bytes, part: bytes, text: bytes) -> bytes:
    """`old` with `text` in the place of `part`, where its line ends are regular enough to find that."""
    mark = encoding_of(old)[0]
    before, after = (encode_like(it, old).removeprefix(mark) for it in (part, text))
    return old.replace(before, after, 1)


def block_in(data: bytes) -> bytes:
    """Threadbook's marked block, or nothing."""
    lines = lines_of(data)
    return to_bytes("".join(lines[index] + "\n" for index in marked_block(lines) or ()))


def block_for(bootstrap: bytes) -> bytes:
    """The template's bootstrap as a part of another, without the project's name."""
    title, _, rest = bootstrap.partition(b"\n")
    body = b"## Project memory\n" + rest if title.startswith(b"# ") else bootstrap
    return b"%s\n\n%s\n%s\n" % (BLOCK_BEGIN.encode(), body, BLOCK_END.encode())


def suits_git(rules: bytes) -> bool:
    """Git knows no UTF-16, and ends no line at a carriage return alone."""
    return encoding_of(rules)[1] == "utf-8" and (b"\n" in rules or b"\r" not in rules)


def with_rules(old: bytes, made: bytes) -> bytes:
    """A .gitignore or .gitattributes with the lines of the template's that it lacks.

    If it has all that name the book's own paths, the user has left the others out on purpose.
    """

    def plain(line: str) -> list[str]:
        return line.strip().lstrip("!/").replace("/ ", " ").rstrip("/").split()

    present = [plain(line) for line in lines_of(old)]
    missing = [line for line in lines_of(made) if line and line[0] != "#" and plain(line) not in present]
    if not any(line.startswith(("/", '"/')) for line in missing):
        return old
    return appended(old, b"\n".join([RULES_HEADING, *(to_bytes(line) for line in missing), b""]))
