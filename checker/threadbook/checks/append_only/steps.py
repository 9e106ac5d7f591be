"""Which passages the append-only rule walks: every commit or, with a trunk, its first parents."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, product

from threadbook.base.text import to_text
from threadbook.book.kinds import fold
from threadbook.book.line_diff import Owed, without
from threadbook.book.snapshot import File, join
from threadbook.checks.append_only.missing_text import Passage
from threadbook.checks.append_only.texts import Texts
from threadbook.git.commit import Message
from threadbook.git.timeline import Step, Timeline


class _Redacts:
    """Whether the message of one of the commits names a path. No message is read until it is asked."""

    def __init__(self, timeline: Timeline, step: Step, commits: Callable[[], Iterable[str | None]]) -> None:
        self.timeline, self.step, self.config, self.commits = timeline, step, step.config, commits

    def __call__(self, path: str) -> bool:
        return fold(path) in self._named or self._had_such_a_name(path) or self._merges_a_redaction

    @cached_property
    def _merges_a_redaction(self) -> bool:
        return any(_merges_a_redaction(self.timeline, commit) for commit in self.commits())

    def _had_such_a_name(self, path: str) -> bool:
        """A join carries a redaction into a file that the other side renamed, and leaves the trailer."""
        files = [file for file in self.step.changes[0].get(path, ()) if file]
        if not (files and self._left):
            return False
        texts = Texts(self.timeline.objects, None)
        versions = [texts.lines(file, log=False) for file in files]
        earlier = filter(None, (texts.lines(file, log=False) for file in self._left))
        owing = (Owed(lines[:1], without(lines[1:], ())) for lines in earlier)
        return any(owed.met_by(lines, redacted=True) for owed in owing for lines in versions)

    @cached_property
    def _left(self) -> list[File]:
        """For each trailer's path that a parent no longer has, the file that was last there."""
        timeline, found = self.timeline, []
        tips = dict.fromkeys((*self.step.parents, *(() if self.step.commit else timeline.parents)))
        for tip, path in product(tips, sorted(self._paths)):
            if join("", path) == path and not timeline.revision(tip).stat(path):
                last = timeline.repository.ask("rev-list", "-1", "--parents", tip, "--", path) or ""
                found += [file for it in last.split()[1:] if (file := timeline.revision(it).stat(path))]
        return found

    @cached_property
    def _named(self) -> frozenset[str]:
        # No trailer is asked of a change that has no message yet.
        unsaid = self.timeline.pending.changes if None in self._messages else ()
        return frozenset(map(fold, chain(self._paths, *unsaid)))

    @cached_property
    def _messages(self) -> list[Message | None]:
        return [self.timeline.message(commit) for commit in self.commits()]

    @cached_property
    def _paths(self) -> frozenset[str]:
        found: set[str] = set()
        for message in filter(None, self._messages):
            for value in message.trailers("Redacts"):
                for name in (value, *value.split(","), *re.split(r"[,\s]+", value)):
                    name = name.strip().strip("\"'`“”‘’").replace("\\", "/").removeprefix("./")
                    found.update(base + name for base in ("", self.config.root, self.config.folder))
        return frozenset(found)


def _merges_a_redaction(timeline: Timeline, commit: str | None) -> bool:
    """Whether only one side of this merge has some redaction. The merge may then redact the other's text."""
    header = timeline.objects.read(commit).partition(b"\n\n")[0] if commit else b""
    parents = re.findall(r"\nparent (\w+)", to_text(header)) if commit else timeline.parents
    sides = (f"{parents[0]}...{other}" for other in parents[1:])
    return any(timeline.repository.ask("rev-list", "-1", "-i", "--grep=^redacts *:", side) for side in sides)


def single(timeline: Timeline, step: Step) -> Passage:
    return Passage(step, _Redacts(timeline, step, lambda: [step.commit]))


def first_parents(timeline: Timeline, steps: Sequence[Step], tip: str | None) -> list[Passage]:
    """The trunk up to `tip`, each merge as one step that speaks for the commits that it brought."""
    by_commit = {step.commit: step for step in steps}
    passages = []
    while tip and (step := by_commit.get(tip)):

        def brought(step: Step = step) -> list[str | None]:
            if len(step.parents) < 2:
                return [step.commit]
            listed = timeline.repository.run("rev-list", *step.parents[1:], f"^{step.parents[0]}")
            return [step.commit, *listed.decode().split()]

        alone = replace(step, parents=step.parents[:1], changes=step.changes[:1], judges=step.judges[:1])
        redacts = _Redacts(timeline, step, brought)
        passages.append(Passage(alone, redacts, "merge" if len(step.parents) > 1 else "squash"))
        tip = step.parents[0] if step.parents else None
    return passages[::-1]


def whole_branch(timeline: Timeline, fork: str, branch: Sequence[Step]) -> Passage:
    """From the trunk's text at `fork` to the snapshot being checked, as the one step that it will be."""
    pending = timeline.pending
    changes = pending.changes[0] if fork == timeline.repository.head else timeline.changes_since(fork)
    judge = timeline.configs.at(fork).config or timeline.first_config
    step = Step(None, (fork,), (changes,), (judge,), pending.config)
    redacts = _Redacts(timeline, step, lambda: [*(it.commit for it in branch), None])
    if any(len(it.parents) > 1 for it in (*branch, pending)):
        return Passage(step, redacts, "merge")
    return Passage(step, redacts, "squash" if timeline.repository.is_squashing else None)
