"""Finding proposals in lines that are marked, such as `Decision:` or `TODO:`."""

import re
from collections.abc import Iterator

from threadbook.extras.inbox.store import Proposal

_MARKS = {
    "decision": "decision",
    "decided": "decision",
    "til": "learning",
    "learning": "learning",
    "lesson learned": "learning",
    "todo": "task",
    "to do": "task",
    "to-do": "task",
    "fact": "fact",
    "procedure": "procedure",
    "how to": "procedure",
}
# At the start of a line, past its bullet or its speaker, or at the start of a sentence.
_MARK = re.compile(
    r"(?:^[^\w`\"“]{0,20}(?:\d{1,3}[.)]\s+|x\]\s+)?(?:[\w .]{1,30}[*_]{0,2}[:：][*_]{0,2}\s+)??"
    r"|(?<=[.!?])\s{1,3}|(?<=[。！？]))"
    rf"(?P<whole>[*_]{{0,3}}(?P<mark>(?a:{'|'.join(_MARKS)}))(?:\([\w @.-]{{1,30}}\))?[*_]{{0,3}}\s?[:：]"
    r"(?:[*_]{1,3}(?=\s|$))?)",
    re.IGNORECASE,
)
_FENCE = re.compile(r"\s*(`{3,}+(?!.*`)|~{3,})")
_STEP = re.compile(r"\s*(?:\d+[.)]|[-*+•])\s+(?:\[ \]\s+)?(?=\S)")
_SPEAKER = re.compile(r"\s*[\w .]{1,30}[:：]\s")
_BOLD = re.compile(r"\*\*(?=\S)([^*]+)(?<=\S)\*\*|\*\*$")


def marked_in(text: str) -> Iterator[Proposal]:
    """Yield a draft proposal for each mark such as `Decision:` or `TODO:` outside code blocks."""
    lines = list(_outside_code(text))
    for number, line in enumerate(lines):
        marks = list(_MARK.finditer(line))
        for mark, next_mark in zip(marks, [*marks[1:], None], strict=False):
            type, stop = _MARKS[mark["mark"].casefold()], next_mark.start() if next_mark else len(line)
            statement = line[mark.end() : stop].strip()
            following = [] if next_mark else _continuation(lines, number + 1, statement, type)
            start = mark.start() + len(line[mark.start() : mark.start("whole")].rstrip("*_"))
            quote = "\n".join([line[start:stop], *following]).strip()
            if not statement and type != "procedure" and following and all(map(_STEP.match, following)):
                for item in following:  # `TODO:` over a list
                    yield Proposal(type, "", _without_bold(_STEP.sub("", item, count=1)), item.strip())
                continue
            statement += "".join(
                ("\n" if _STEP.match(more_line) else " ") + more_line.strip() for more_line in following
            )
            if mark["mark"].casefold() == "how to":
                statement = f"How to {statement}"
            if re.search(r"\w", statement):
                yield Proposal(type, "", _without_bold(statement), quote)


def _continuation(lines: list[str], start: int, statement: str, type: str) -> list[str]:
    """Return the lines that continue a marked line: the rest of a wrapped sentence, or a list under it."""
    takes_list = type == "procedure" or not statement or statement.endswith((":", "："))
    if takes_list and lines[start : start + 1] == [""] and _STEP.match("".join(lines[start + 1 : start + 2])):
        start += 1
    following: list[str] = []
    for line in lines[start : start + 60]:
        before = following[-1] if following else statement
        is_wrapped = line.lstrip()[:1].islower() and not before.endswith((".", "!", "?"))
        continues = (
            takes_list if _STEP.match(line) else (is_wrapped or not before) and not _SPEAKER.match(line)
        )
        if not (line and continues) or _MARK.match(line):
            break
        following.append(line)
    return following


def _outside_code(text: str) -> Iterator[str]:
    """Yield a text's lines with code blocks blanked, since a `TODO:` in code is not a proposal."""
    fence = ""
    for line in text.split("\n"):
        found = _FENCE.match(line)
        if found and (not fence or found[1].startswith(fence)):
            fence = "" if fence else found[1]
        yield "" if fence or found else line.rstrip()


def _without_bold(text: str) -> str:
    return _BOLD.sub(lambda match: match[1] or "", text).strip()
