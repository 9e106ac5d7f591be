"""Which passages the append-only rule walks: every commit or, with a trunk, its first parents."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from threadbook.book.globs import fold
from threadbook.git.timeline import Step, Timeline
from threadbook.rules.custody.debts import Passage


class _Redacts:
    """Whether the message of one of the commits names a path. No message is read until it is asked."""

    def __init__(self, timeline: Timeline, step: Step, commits: Callable[[], Iterable[str | None]]) -> None:
        self.timeline, self.config, self.commits = timeline, step.config, commits

    def __call__(self, path: str) -> bool:
        return fold(path) in self._named

    @cached_property
    def _named(self) -> frozenset[str]:
        found: set[str] = set()
        for commit in self.commits():
            message = self.timeline.message(commit)
            if message is None:  # no trailer is asked of a change that has no message yet
                found.update(fold(path) for changes in self.timeline.pending.changes for path in changes)
                continue
            for value in message.trailers("Redacts"):
                for name in (value, *value.split(","), *re.split(r"[,\s]+", value)):
                    name = name.strip().strip("\"'`“”‘’").replace("\\", "/").removeprefix("./")
                    found.update(fold(base + name) for base in ("", self.config.root, self.config.folder))
        return frozenset(found)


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
