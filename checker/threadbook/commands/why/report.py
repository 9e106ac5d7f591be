"""The answer of `why`: for each record, why it bears on the files and what it says."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from threadbook.base import progress
from threadbook.base.markdown.comments import without_comments
from threadbook.base.markdown.splice import one_line
from threadbook.base.wording import abbreviated_list
from threadbook.book.links import Links
from threadbook.book.references import references_of
from threadbook.commands.why import files as asked
from threadbook.commands.why.excerpts import Excerpt, excerpts_of
from threadbook.commands.why.matching import Match, Matcher
from threadbook.git.snapshots import Revision
from threadbook.git.workspace import Workspace
from threadbook.ledger.chains import Chains
from threadbook.ledger.drift import marked
from threadbook.scan.mask import mask


class RelevantRecord(NamedTuple):
    """A record that bears on the files, ready to be shown."""

    path: str
    title: str
    kind: str
    status: str
    in_force: bool
    reason: str
    files: list[str]
    excerpts: list[Excerpt]

    def as_json(self) -> dict[str, object]:
        return self._asdict() | {"excerpts": [excerpt._asdict() for excerpt in self.excerpts]}


class Answer(NamedTuple):
    """What `why` found. `files` are those that it was asked about."""

    files: list[str]
    matcher: Matcher
    matches: list[Match]

    def records(self, limit: int | None = None) -> list[RelevantRecord]:
        """Describe the first records. This parses each, so it costs more than finding them did."""
        return describe(self.matcher, self.matches[:limit])

    def as_json(self, limit: int | None = None) -> dict[str, object]:
        records = [record.as_json() for record in self.records(limit)]
        return {"files": self.files, "records": records, "total": len(self.matches)}


@progress.step("Looking for records about the files")
def why(workspace: Workspace, paths: Sequence[str] = (), base: str | None = None) -> Answer:
    """Find the records that bear on the typed paths, or on what has changed since the branch left `base`."""
    book = workspace.working_book()
    matcher = Matcher(workspace, book, Chains(Links(book)))
    if base is not None:
        start = Revision(workspace.require_objects(), asked.branch_point(workspace, base))
        changed = asked.changed_since(workspace, start.commit)
        return Answer(changed, matcher, matcher.matches(changed, partial(asked.source_at, start)))
    typed = list(dict.fromkeys(asked.typed_path(workspace, path) for path in paths))
    moved = [matcher.drift.path_today(path) for path in typed if not book.snapshot.stat(path) and path]
    files = [
        file for path in (*typed, *filter(None, moved)) for file in asked.files_at(book, path.rstrip("/"))
    ]
    matches = matcher.matches(files, partial(asked.deleted_source, workspace), with_backlinks=True)
    return Answer([path or "." for path in typed], matcher, matches)


def describe(matcher: Matcher, matches: Sequence[Match]) -> list[RelevantRecord]:
    """Return what to show of each match, with secrets masked and moved or dead references marked."""
    book, chains = matcher.book, matcher.chains
    excerpts = {
        match.record: excerpts_of(book, match.record, [] if match.is_inherited else match.best_first)
        for match in matches
    }
    # The title is in the first lines.
    shown_lines = {
        path: {*range(1, 6), *(line for one in listed for line in range(one.line, one.last_line + 1)[:30])}
        for path, listed in excerpts.items()
    }
    for path, lines in shown_lines.items():
        lines.update(reference.line for reference in references_of(book, path) if reference.in_when)
    stale = matcher.drift.stale_in_lines(shown_lines)
    described = []
    for match in matches:
        path, force, status = match.record, chains.force(match.record), book.outline(match.record).status
        in_record = stale.get(path, [])
        described.append(
            RelevantRecord(
                path,
                marked(_plain(chains.links.title(path)), in_record),
                book.kinds[path].name,
                _plain(status) if force != "superseded" and book.kinds[path].knows_status(status) else force,
                force == "in force",
                marked(_plain(_reason(chains, match)), [one for one in in_record if one.new is None]),
                list(match.files),
                [one._replace(text=marked(one.text, in_record)) for one in excerpts[path]],
            )
        )
    return described


def _plain(text: str) -> str:
    return one_line(mask(without_comments(text), personal=False))


def _reason(chains: Chains, match: Match) -> str:
    """Say how a record bears on the files and, if it is not in force, what is."""
    mentions = match.best_first
    best = mentions[0]
    # A path that has moved matches under both its names, and is quoted once.
    moves = {mention.written: mention.moved_to for mention in mentions if mention.moved_to}
    alike = dict.fromkeys(
        _quoted(mention.written, moves.get(mention.written))
        for mention in mentions
        if mention.evidence == best.evidence
    )
    verb = {"when": "has `When:`", "folder": "names the folder"}.get(best.evidence, "names")
    reason = f"{'replaces a record that ' if match.is_inherited else ''}{verb} {abbreviated_list([*alike])}"
    if not chains.in_force(match.record) and (instead := chains.in_force_instead(match.record)):
        reason += f"; in force instead: {abbreviated_list(instead)}"
    return reason


def _quoted(written: str, moved_to: str | None) -> str:
    return f"`{written.strip('`')}`" + (f" (moved to {moved_to})" if moved_to else "")
