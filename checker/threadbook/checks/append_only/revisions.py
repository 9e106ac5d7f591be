"""A published text may change, provided that the version it replaces is kept whole."""

from threadbook.book.line_diff import Owed
from threadbook.book.snapshot import File
from threadbook.book.versions import is_earlier_version, is_named_after, is_revisable
from threadbook.checks.append_only.missing_text import Debts, Event, Fault, Passage
from threadbook.checks.append_only.outcome import Outcome
from threadbook.checks.append_only.texts import Texts
from threadbook.git.timeline import Timeline


class RevisionJudge:
    """Ends the losses whose text one step keeps as earlier versions, whichever step lost it."""

    def __init__(self, timeline: Timeline, texts: Texts, outcome: Outcome, passage: Passage) -> None:
        self.timeline, self.texts, self.outcome = timeline, texts, outcome
        self.passage = passage
        self.step = passage.step

    def remaining(self, debts: Debts) -> Debts:
        kept = {debt.fault for owed in debts.values() for debt in owed if self._is_kept(debt.fault)}
        if not kept:
            return debts
        # A revision that keeps its text at once is no fault. One that was mended later stays on record.
        self.outcome.faults[:] = [
            fault for fault in self.outcome.faults if fault not in kept or fault.commit != self.step.commit
        ]
        left = {path: tuple(debt for debt in owed if debt.fault not in kept) for path, owed in debts.items()}
        return {path: owed for path, owed in left.items() if owed}

    def _is_kept(self, fault: Fault) -> bool:
        if not is_revisable(fault.judge, fault.path):
            return False
        config = self.step.config
        added = {
            path: file
            for changes in self.step.changes
            for path, file in self.texts.arrivals(changes, config).items()
            if is_earlier_version(config, path)
        }
        is_new = fault.commit == self.step.commit
        if not (added or is_new or fault.unnamed_redaction):
            return False
        lost = [file for file in (fault.old, *fault.other_parents) if not self._held_by(added, file)]
        if not lost:
            return True
        versions = self._all_versions(fault.path) | added
        redactions = []
        for file in lost:
            if self._held_by(versions, file):
                continue
            path = self._held_by(versions, file, redacted=True)
            if path is None:
                return False
            if path in added or not is_new:
                redactions.append(Event(path, self.step.commit, fault.judge, file, versions[path]))
        is_declared = self.passage.redacts
        if not all(is_declared(event.path) or is_declared(fault.path) for event in redactions):
            fault.unnamed_redaction = True
            return False
        self.outcome.redactions += redactions
        return True

    def _all_versions(self, path: str) -> dict[str, File]:
        commit = self.step.commit
        snapshot = self.timeline.revision(commit) if commit else self.timeline.book.snapshot
        named = (other for other in sorted(snapshot.paths()) if is_named_after(self.step.config, other, path))
        return {other: file for other in named if (file := snapshot.stat(other))}

    def _held_by(self, versions: dict[str, File], lost: File, *, redacted: bool = False) -> str | None:
        """The version that begins with all of the lost text."""
        if not redacted:
            return next((path for path in versions if self.texts.grew(lost, versions[path], log=False)), None)
        owed = Owed(self.texts.lines(lost, log=False))
        texts = ((path, self.texts.lines(file, log=False)) for path, file in versions.items())
        return next((path for path, lines in texts if owed.met_by(lines, redacted=True)), None)
