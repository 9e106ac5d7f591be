"""Three-way merges of text, with `git merge-file`."""

import re
import tempfile
from difflib import SequenceMatcher
from pathlib import Path
from typing import Literal, NamedTuple

from threadbook.base.text import to_text
from threadbook.git.repository import GitError, git_in

ConflictPolicy = Literal["mark", "ours", "theirs", "both"]


class MergeResult(NamedTuple):
    text: bytes
    conflicts: int


class _Hunk(NamedTuple):
    """Lines `start` to `stop` of the base were replaced with `lines`."""

    start: int
    stop: int
    lines: tuple[bytes, ...]


def merge_text(
    ours: bytes, base: bytes, theirs: bytes, on_conflict: ConflictPolicy, *, their_label: str = "theirs"
) -> MergeResult:
    """Apply the changes from `base` to `theirs` to `ours`. All three must have `\\n` line ends.

    `on_conflict` says what happens where both sides changed the same place:

    - "mark" leaves git's conflict markers, labelled `yours` and `their_label`, and counts them.
    - "ours" and "theirs" take that side.
    - "both" keeps the lines that either side added, and drops those that either side removed. It counts
      a conflict only where both changed the very same line. Its result ends with a newline, or is empty.
    """
    if on_conflict == "both":
        return _merge_keeping_both(ours, base, theirs)
    options = [] if on_conflict == "mark" else [f"--{on_conflict}"]
    return _merge_file({"yours": ours, "before": base, their_label: theirs}, options)


def _merge_file(texts: dict[str, bytes], options: list[str]) -> MergeResult:
    """Run `git merge-file` on our text, the base and their text, each under its label."""
    with tempfile.TemporaryDirectory(prefix="threadbook-") as folder:
        for label, text in texts.items():
            Path(folder, label).write_bytes(text)
        with git_in(Path(folder)).start("merge-file", "--stdout", *options, *texts) as process:
            merged, errors = process.communicate()
    if not 0 <= process.returncode < 128:  # below 128, the status is the number of conflicts
        raise GitError(f"`git merge-file` failed: {to_text(errors).strip()}", "Save the file as UTF-8 text.")
    return MergeResult(merged, process.returncode)


def _merge_keeping_both(ours: bytes, base: bytes, theirs: bytes) -> MergeResult:
    """Let git merge, and resolve each of its conflicts line by line.

    Git reports a conflict even for changes to neighbouring lines, and its `--union` would then repeat them.
    If we tick the first task of a list and they tick the second, it gives `[x] a, [ ] b, [ ] a, [x] b`,
    where this gives `[x] a, [x] b`.
    """
    sides = {"ours": ours, "base": base, "theirs": theirs}
    texts = {label: text and text.removesuffix(b"\n") + b"\n" for label, text in sides.items()}
    # The markers must be longer than any that the texts themselves quote.
    size = 7 + max(map(len, re.findall(rb"(?m)^[<|=>]+", b"".join(texts.values()))), default=0)
    marked = _merge_file(texts, ["--diff3", f"--marker-size={size}"]).text
    # That leaves: merged text, ours, base, theirs, merged text, ours, and so on.
    parts = re.split(rb"(?m)^[<|=>]{%d}.*\n" % size, marked)
    merged, conflicts = [parts[0]], 0
    for index in range(1, len(parts), 4):
        our_lines, base_lines, their_lines = (part.splitlines(True) for part in parts[index : index + 3])
        hunks = dict.fromkeys([*_hunks(base_lines, our_lines), *_hunks(base_lines, their_lines)])
        copied = 0
        for hunk in sorted(hunks, key=lambda hunk: (hunk.start, hunk.stop)):
            conflicts += hunk.start < copied
            merged += [*base_lines[copied : hunk.start], *hunk.lines]
            copied = max(copied, hunk.stop)
        merged += [*base_lines[copied:], parts[index + 3]]
    return MergeResult(b"".join(merged), conflicts)


def _hunks(base: list[bytes], changed: list[bytes]) -> list[_Hunk]:
    # As junk, a blank line extends a match but does not start one.
    matcher = SequenceMatcher(bytes.isspace, base, changed, autojunk=False)
    return [
        _Hunk(start, stop, tuple(changed[new_start:new_stop]))
        for tag, start, stop, new_start, new_stop in matcher.get_opcodes()
        if tag != "equal"
    ]
