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
from threadbook.base.markdown.splice import Splice, code_span, escape_inline, one_line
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
    """A checkbox in tasks.md that is not nested under another."""

    id: str
    title: str
    done: bool
    line: int
    lines: tuple[str, ...]  # as written, with everything that is indented under it
    verifies: tuple[tuple[int, str], ...]  # each `Verify:` line's number and what follows the colon

    @property
    def fingerprint(self) -> str:
        """A hash of all that a client or a shell is given. The bullet, tick and line endings do not count."""
        words = (_BOX.sub("", self.lines[0], count=1), *self.lines[1:])
        return sha256("\n".join(line.rstrip() for line in words).encode()).hexdigest()

    @property
    def verify(self) -> str | None:
        """The command on its `Verify:` line, or None."""
        if not self.verifies:
            return None
        text = self.verifies[0][1]
        return code[2].strip() if (code := _CODE.fullmatch(text)) else text

    @property
    def verify_problem(self) -> str | None:
        """The reason why its verifying command cannot be run unattended, or None."""
        if self.verify is None:
            return None
        if len(self.verifies) > 1:
            return "it has more than one `Verify:` line"
        code = _CODE.fullmatch(self.verifies[0][1])
        if not self.verify or (code[1] in code[2] if code else "`" in self.verify):
            return "its `Verify:` line is not one command in backticks"
        if not self.verify.replace("\t", " ").isprintable():
            return "its verifying command holds a character that is invisible"
        return None


def lines_for(text: str, verify: str | None) -> list[str]:
    """Return the Markdown lines of a new task."""
    return [f"- [ ] {escape_inline(text)}", *([_verify_line(verify, "  ")] if verify else [])]


def _verify_line(command: str, indent: str) -> str:
    return f"{indent}- Verify: {code_span(command.strip())}"


class Checklist:
    """The parsed content of tasks.md. Each edit returns a new checklist."""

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
        """Return the open task with this id, this title, or these words in its title."""
        name = name.strip().removeprefix("^")
        words = key_of(name)
        for matches in (
            lambda task: task.id == name.lower(),
            lambda task: bool(words) and key_of(task.title) == words,
            lambda task: bool(words) and words in key_of(task.title),
        ):
            found = [task for task in self.open.values() if matches(task)]
            if len(found) == 1:
                return found[0]
            if found:
                listed = "".join(f"\n  {task.id}  {task.title}" for task in found[:10])
                raise ThreadbookError(f"“{name}” matches {len(found)} tasks:{listed}", "Give the id of one.")
            if done := next(filter(matches, self.tasks), None):
                hint = f"To open it again, untick it in {self.path}."
                raise ThreadbookError(f"“{done.title}” is done already", hint)
        raise ThreadbookError(f"{self.path} has no task “{name}”", "`threadbook task list` shows them.")

    def adding(self, lines: Sequence[str]) -> "Checklist":
        """Add a task at the end of `## Open` or, without that heading, after the last open task."""
        base = self if any(map(str.strip, self._document.lines)) else Checklist(self.path, SKELETON)
        splice = Splice(base.data)
        if heading := base._heading(_OPEN):
            base._insert_under(splice, heading, lines)
        elif base.open:
            last = list(base.open.values())[-1]
            indent = _indent(splice.line(last.line))
            splice.insert(last.line + len(last.lines) - 1, *(indent + line for line in lines))
        else:
            splice.append_block("## Open", "", *lines)
        return base._checked(splice, open_tasks=len(self.open) + 1)

    def closing(self, task: Task) -> "Checklist":
        """Tick a task, and move it to `## Done` if there is one.

        The task may come from another version of the file.
        """
        splice, current, heading = Splice(self.data), self.open.get(task.id), self._heading(_DONE)
        if current is None:
            return self._with_done(task)
        end = current.line + len(current.lines)
        if heading:
            was_alone = not splice.line(current.line - 1).strip() and not splice.line(end).strip()
            splice.delete(range(current.line, end + was_alone))
            return self._checked(splice, open_tasks=len(self.open) - 1)._with_done(task)
        if current.lines == task.lines:
            splice.change(current.line, _ticked)
        else:
            indent = _indent(splice.line(current.line))
            splice.delete(range(current.line + 1, end))
            splice.replace(
                current.line, _ticked(indent + task.lines[0]), *(indent + line for line in task.lines[1:])
            )
        return self._checked(splice, open_tasks=len(self.open) - 1)

    def _with_done(self, task: Task) -> "Checklist":
        """Add a task, ticked, under `## Done`."""
        splice, lines = Splice(self.data), [_ticked(task.lines[0]), *task.lines[1:]]
        if heading := self._heading(_DONE):
            self._insert_under(splice, heading, lines)
        else:
            splice.append_block("## Done", "", *lines)
        result = self._checked(splice, open_tasks=len(self.open))
        if _titles(result.tasks) != _titles([*self.tasks, task]):
            raise self._parse_error()
        return result

    def verifying(self, task: Task, command: str) -> "Checklist":
        """Set a task's verifying command, replacing any that it has."""
        splice = Splice(self.data)
        first = splice.line(task.line)
        line = _verify_line(command, re.sub(r"\S", " ", first[: first.index("[")]))
        for number, _ in task.verifies:
            splice.replace(number)
        splice.insert(task.line + len(task.lines) - 1, line)
        result = self._checked(splice, open_tasks=len(self.open))
        current = result.open.get(task.id)
        if _titles(result.tasks) != _titles(self.tasks) or not (current and current.verifies):
            raise self._parse_error()
        return result

    def following(self, old: "Checklist", new: "Checklist") -> "Checklist":
        """Add and close here the tasks that were added and closed between `old` and `new`."""
        result, done = self, {task.id: task for task in new.tasks if task.done}
        for task in old.open.values():
            if task.id in done and task.id not in new.open and task.id in result.open:
                current = result.open[task.id]
                result = result.closing(done[task.id] if current.fingerprint == task.fingerprint else current)
        for task in new.open.values():
            if task.id not in old.open and task.id not in result.open:
                result = result.adding(task.lines)
        return result

    def _heading(self, keys: Sequence[str]) -> Heading | None:
        return next((heading for heading in self._document.headings if key_of(heading.text) in keys), None)

    def _insert_under(self, splice: Splice, heading: Heading, lines: Sequence[str]) -> None:
        """Insert lines after the last list item of a section, or else after its last text."""
        later = (other.line for other in self._document.headings if other.line > heading.line)
        body = range(heading.last_line + 1, next(later, len(splice.lines) + 1))
        listed = [item.last_line for item in self._document.items if item.line in body and item.depth == 0]
        written = [number for number in body if splice.line(number).strip()]
        after = max(listed or written or [heading.last_line])
        gap = [""] if splice.line(after + 1).strip() else []
        splice.insert(after, *([] if listed else [""]), *lines, *gap)

    def _checked(self, splice: Splice, *, open_tasks: int) -> "Checklist":
        """Parse the edited file, and raise unless it has the expected number of open tasks."""
        result = Checklist(self.path, splice.data)
        if len(result.open) != open_tasks:
            raise self._parse_error()
        return result

    def _parse_error(self) -> ThreadbookError:
        hint = "Close the code block or the comment that is left open, or make the change by hand."
        return ThreadbookError(f"{self.path} would not read as it should after this change", hint)


def _tasks(document: Document) -> Iterator[Task]:
    """Yield the document's tasks. A checkbox nested under another is a step of that task."""
    end = 0
    seen: Counter[str] = Counter()
    for item in document.items:
        if item.checked is None or item.line <= end or not _BOX.match(document.lines[item.line - 1]):
            continue
        end = item.last_line
        if task := _task(document, item, seen):
            yield task


def _task(document: Document, item: Item, seen: Counter[str]) -> Task | None:
    """Read one task. Its id is its `^block-id` or a hash of its title, with a suffix if that repeats."""
    written = document.lines[item.line - 1 : item.last_line]
    verifies = tuple(
        (number, found[1].strip())
        for number, line in enumerate(written[1:], item.line + 1)
        if (found := _VERIFY.fullmatch(line)) and not document.is_literal(number)
    )
    title = one_line(re.split(r"(?i)\sverify\s?[:：]", item.text)[0] if verifies else item.text)
    if not title:
        return None
    if block_id := _BLOCK_ID.search(title):
        task_id, title = block_id[1].lower(), title[: block_id.start()]
    else:
        task_id = sha256(unicodedata.normalize("NFKC", title).casefold().encode()).hexdigest()[:7]
    if not item.checked:
        seen[task_id] += 1
        task_id += f".{seen[task_id]}" if seen[task_id] > 1 else ""
    lines = tuple(line.removeprefix(_indent(written[0])) for line in written)
    return Task(task_id, title, bool(item.checked), item.line, lines, verifies)


def _titles(tasks: Sequence[Task]) -> list[str]:
    return sorted(task.title for task in tasks)


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _ticked(line: str) -> str:
    return _BOX.sub(lambda box: box[0][:-2] + "x]", line, count=1)
