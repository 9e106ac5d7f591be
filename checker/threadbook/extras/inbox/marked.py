"""Harvesting with no model: lines that somebody marked, such as `Decision: …`."""

import re
from collections.abc import Iterator

from threadbook.extras.inbox.store import Proposal

MARKS = {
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
    rf"(?P<whole>[*_]{{0,3}}(?P<mark>(?a:{'|'.join(MARKS)}))(?:\([\w @.-]{{1,30}}\))?[*_]{{0,3}}\s?[:：]"
    r"(?:[*_]{1,3}(?=\s|$))?)",
    re.IGNORECASE,
)
_FENCE = re.compile(r"\s*(`{3,}+(?!.*`)|~{3,})")
_STEP = re.compile(r"\s*(?:\d+[.)]|[-*+•])\s+(?:\[ \]\s+)?(?=\S)")
_SPEAKER = re.compile(r"\s*[\w .]{1,30}[:：]\s")
_BOLD = re.compile(r"\*\*(?=\S)([^*]+)(?<=\S)\*\*|\*\*$")


def marked_in(text: str) -> Iterator[Proposal]:
    lines = list(_outside_code(text))
    for number, line in enumerate(lines):
        marks = list(_MARK.finditer(line))
        for mark, after in zip(marks, [*marks[1:], None], strict=False):
            type, stop = MARKS[mark["mark"].casefold()], after.start() if after else len(line)
            said = line[mark.end() : stop].strip()
            more = [] if after else _continuation(lines, number + 1, said, type)
            start = mark.start() + len(line[mark.start() : mark.start("whole")].rstrip("*_"))
            quote = "\n".join([line[start:stop], *more]).strip()
            if not said and type != "procedure" and more and all(map(_STEP.match, more)):
                for item in more:  # `TODO:` over a list
                    yield Proposal(type, "", _plain(_STEP.sub("", item, count=1)), item.strip())
                continue
            said += "".join(("\n" if _STEP.match(it) else " ") + it.strip() for it in more)
            if mark["mark"].casefold() == "how to":
                said = f"How to {said}"
            if re.search(r"\w", said):
                yield Proposal(type, "", _plain(said), quote)


def _continuation(lines: list[str], start: int, said: str, type: str) -> list[str]:
    """The rest of a sentence that was wrapped, or the list that the line leads to."""
    takes_list = type == "procedure" or not said or said.endswith((":", "："))
    if takes_list and lines[start : start + 1] == [""] and _STEP.match("".join(lines[start + 1 : start + 2])):
        start += 1
    more: list[str] = []
    for line in lines[start : start + 60]:
        before = more[-1] if more else said
        is_wrapped = line.lstrip()[:1].islower() and not before.endswith((".", "!", "?"))
        goes_on = takes_list if _STEP.match(line) else (is_wrapped or not before) and not _SPEAKER.match(line)
        if not (line and goes_on) or _MARK.match(line):
            break
        more.append(line)
    return more


def _outside_code(text: str) -> Iterator[str]:
    """A `TODO:` in code is the code's own."""
    fence = ""
    for line in text.split("\n"):
        found = _FENCE.match(line)
        if found and (not fence or found[1].startswith(fence)):
            fence = "" if fence else found[1]
        yield "" if fence or found else line.rstrip()


def _plain(text: str) -> str:
    return _BOLD.sub(lambda it: it[1] or "", text).strip()
