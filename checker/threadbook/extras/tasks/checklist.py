"""tasks.md as a list of tasks, and edits to it that keep every other byte."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.markdown.document import Document, Heading, Item, parse
from threadbook.base.markdown.names import key_of
from threadbook.base.markdown.splice import Splice, as_inline_text, one_line
from threadbook.base.text import decode

MAX_BYTES = 1 << 20
SKELETON = b"# Tasks\n\n## Open\n\n## Done\n"

_OPEN = ("open", "open_tasks", "to_do", "todo")
_DONE = ("done", "done_tasks", "closed", "completed", "finished")
_BOX = re.compile(r"([ \t]*)(?:[-*+]|\d+[.)])\s+\[([ xX\t\u00a0])\]")
_BLOCK_ID = re.compile(r"\s\^([A-Za-z0-9][A-Za-z0-9-]*)$")
_VERIFY = re.compile(r"(?i)\s*(?:(?:[-*+]|\d+[.)])\s+)?[*_]*verify[*_]*\s*[:：](?:[*_]+(?=\s))?(.*)")
_CODE = re.compile(r"(`{1,9})(?!`)(.+?)(?<!`)\1\.?")


@dataclass(frozen=True)
class Task:
    id: str
    title: str
    done: bool
    line: int
    lines: tuple[str, ...]  # as written, with all that is indented under it
    verifies: tuple[tuple[int, str], ...]  # each `Verify:` line's number and what follows the colon

    @property
    def fingerprint(self) -> str:
        """Of all that a client or a shell is given. The bullet, the tick and the line ends do not count."""
        words = (_BOX.sub("", self.lines[0], count=1), *self.lines[1:])
        return sha256("\n".join(line.rstrip() for line in words).encode()).hexdigest()

    @property
    def verify(self) -> str | None:
        if not self.verifies:
            return None
        given = self.verifies[0][1]
        return code[2].strip() if (code := _CODE.fullmatch(given)) else given

    @property
    def doubt(self) -> str | None:
        """Why its verifying command cannot be run unattended."""
        if self.verify is None:
            return None
        if len(self.verifies) > 1:
            return "it has more than one `Verify:` line"
        code = _CODE.fullmatch(self.verifies[0][1])
        if not self.verify or (code[1] in code[2] if code else "`" in self.verify):
            return "its `Verify:` line is not one command in backticks"
        if not self.verify.replace("\t", " ").isprintable():
            return "its verifying command holds a character that cannot be seen"
        return None


def lines_for(text: str, verify: str | None) -> list[str]:
    return [f"- [ ] {as_inline_text(text)}", *([_verify_line(verify, "  ")] if verify else [])]


def _verify_line(command: str, indent: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", command)), default=0) + 1)
    gap = " " * ("`" in command)
    return f"{indent}- Verify: {fence}{gap}{command.strip()}{gap}{fence}"


class Checklist:
    """Each edit returns a new one."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.data = data
        if len(data) > MAX_BYTES:
            hint = "Move the finished tasks to another file."
            raise ThreadbookError(f"{path} has {len(data):,} bytes, and may have {MAX_BYTES:,}", hint)
        try:
            self._document = parse(decode(data))
        except Unreadable as error:
            raise ThreadbookError(error.about(path), error.hint) from None
        for number, line in enumerate(self._document.lines, 1):
            if line.startswith("<<<<<<< ") and not self._document.is_literal(number):
                raise ThreadbookError(f"{path}:{number}: a merge conflict is left in it", "Resolve it.")
        self.tasks = list(_tasks(self._document))
        self.open = {task.id: task for task in self.tasks if not task.done}

    def find(self, name: str) -> Task:
        """An open task, by its id or by words of its title."""
        name = name.strip().removeprefix("^")
        words = key_of(name)
        for fits in (
            lambda it: it.id == name.lower(),
            lambda it: bool(words) and key_of(it.title) == words,
            lambda it: bool(words) and words in key_of(it.title),
        ):
            found = [task for task in self.open.values() if fits(task)]
            if len(found) == 1:
                return found[0]
            if found:
                listed = "".join(f"\n  {it.id}  {it.title}" for it in found[:10])
                raise ThreadbookError(f"“{name}” fits {len(found)} tasks:{listed}", "Give the id of one.")
            if done := next(filter(fits, self.tasks), None):
                hint = f"To open it again, untick it in {self.path}."
                raise ThreadbookError(f"“{done.title}” is done already", hint)
        raise ThreadbookError(f"{self.path} has no task “{name}”", "`threadbook task list` shows them.")

    def adding(self, lines: Sequence[str]) -> "Checklist":
        """At the end of `## Open`. A file without that heading has it after its last open task."""
        base = self if any(map(str.strip, self._document.lines)) else Checklist(self.path, SKELETON)
        splice = Splice(base.data)
        if heading := base._heading(_OPEN):
            base._put_under(splice, heading, lines)
        elif base.open:
            last = list(base.open.values())[-1]
            indent = _indent(splice.line(last.line))
            splice.insert(last.line + len(last.lines) - 1, *(indent + line for line in lines))
        else:
            splice.append_block("## Open", "", *lines)
        return base._after(splice, open_tasks=len(self.open) + 1)

    def closing(self, task: Task) -> "Checklist":
        """Ticked, and moved to `## Done` if the file has that. The task may come from another version."""
        splice, own, heading = Splice(self.data), self.open.get(task.id), self._heading(_DONE)
        if own is None:
            return self._finished(task)
        end = own.line + len(own.lines)
        if heading:
            was_alone = not splice.line(own.line - 1).strip() and not splice.line(end).strip()
            splice.delete(range(own.line, end + was_alone))
            return self._after(splice, open_tasks=len(self.open) - 1)._finished(task)
        if own.lines == task.lines:
            splice.change(own.line, _ticked)
        else:
            indent = _indent(splice.line(own.line))
            splice.delete(range(own.line + 1, end))
            splice.replace(own.line, _ticked(indent + task.lines[0]), *(indent + it for it in task.lines[1:]))
        return self._after(splice, open_tasks=len(self.open) - 1)

    def _finished(self, task: Task) -> "Checklist":
        splice, lines = Splice(self.data), [_ticked(task.lines[0]), *task.lines[1:]]
        if heading := self._heading(_DONE):
            self._put_under(splice, heading, lines)
        else:
            splice.append_block("## Done", "", *lines)
        result = self._after(splice, open_tasks=len(self.open))
        if _titles(result.tasks) != _titles([*self.tasks, task]):
            raise self._misread()
        return result

    def verifying(self, task: Task, command: str) -> "Checklist":
        splice = Splice(self.data)
        first = splice.line(task.line)
        line = _verify_line(command, re.sub(r"\S", " ", first[: first.index("[")]))
        for number, _ in task.verifies:
            splice.replace(number)
        splice.insert(task.line + len(task.lines) - 1, line)
        result = self._after(splice, open_tasks=len(self.open))
        own = result.open.get(task.id)
        if _titles(result.tasks) != _titles(self.tasks) or not (own and own.verifies):
            raise self._misread()
        return result

    def following(self, old: "Checklist", new: "Checklist") -> "Checklist":
        """With the tasks added and closed that were added and closed between two other versions."""
        result, done = self, {task.id: task for task in new.tasks if task.done}
        for task in old.open.values():
            if task.id in done and task.id not in new.open and task.id in result.open:
                own = result.open[task.id]
                result = result.closing(done[task.id] if own.fingerprint == task.fingerprint else own)
        for task in new.open.values():
            if task.id not in old.open and task.id not in result.open:
                result = result.adding(task.lines)
        return result

    def _heading(self, keys: Sequence[str]) -> Heading | None:
        return next((it for it in self._document.headings if key_of(it.text) in keys), None)

    def _put_under(self, splice: Splice, heading: Heading, lines: Sequence[str]) -> None:
        later = (it.line for it in self._document.headings if it.line > heading.line)
        body = range(heading.last_line + 1, next(later, len(splice.lines) + 1))
        listed = [it.last_line for it in self._document.items if it.line in body and it.depth == 0]
        written = [number for number in body if splice.line(number).strip()]
        after = max(listed or written or [heading.last_line])
        gap = [""] if splice.line(after + 1).strip() else []
        splice.insert(after, *([] if listed else [""]), *lines, *gap)

    def _after(self, splice: Splice, *, open_tasks: int) -> "Checklist":
        result = Checklist(self.path, splice.data)
        if len(result.open) != open_tasks:
            raise self._misread()
        return result

    def _misread(self) -> ThreadbookError:
        hint = "Close the code block or the comment that is left open, or make the change by hand."
        return ThreadbookError(f"{self.path} would not read as it should after this change", hint)


def _tasks(document: Document) -> Iterator[Task]:
    """A checkbox under another is a step of that task."""
    end = 0
    seen: Counter[str] = Counter()
    for item in document.items:
        if item.checked is None or item.line <= end or not _BOX.match(document.lines[item.line - 1]):
            continue
        end = item.last_line
        if task := _task(document, item, seen):
            yield task


def _task(document: Document, item: Item, seen: Counter[str]) -> Task | None:
    written = document.lines[item.line - 1 : item.last_line]
    verifies = tuple(
        (number, found[1].strip())
        for number, line in enumerate(written[1:], item.line + 1)
        if (found := _VERIFY.fullmatch(line)) and not document.is_literal(number)
    )
    title = one_line(re.split(r"(?i)\sverify\s?[:：]", item.text)[0] if verifies else item.text)
    if not title:
        return None
    if named := _BLOCK_ID.search(title):
        name, title = named[1].lower(), title[: named.start()]
    else:
        name = sha256(unicodedata.normalize("NFKC", title).casefold().encode()).hexdigest()[:7]
    if not item.checked:
        seen[name] += 1
        name += f".{seen[name]}" if seen[name] > 1 else ""
    lines = tuple(line.removeprefix(_indent(written[0])) for line in written)
    return Task(name, title, bool(item.checked), item.line, lines, verifies)


def _titles(tasks: Sequence[Task]) -> list[str]:
    return sorted(task.title for task in tasks)


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _ticked(line: str) -> str:
    return _BOX.sub(lambda box: box[0][:-2] + "x]", line, count=1)
