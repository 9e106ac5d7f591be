"""`import` of sessions and exports, and its report."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from threadbook.errors import Unreadable
from threadbook.git.place import Place
from threadbook.importers.transcripts.finding import transcripts_in
from threadbook.importers.transcripts.shelf import Page, Shelf
from threadbook.rules.finding import count
from threadbook.transcripts.messages import Conversation
from threadbook.transcripts.reading import conversations
from threadbook.transcripts.rendering import Renderer
from threadbook.write.naming import slug_of
from threadbook.write.transaction import exclusive

_MOST_LISTED = 40


@dataclass
class Imported:
    dry_run: bool
    transcripts: list[Page] = field(default_factory=list)
    unchanged: int = 0
    masked: dict[str, int] = field(default_factory=dict)
    outside_git: str | None = None  # why they went to scratch/
    commits: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def lines(self) -> Iterator[str]:
        for page in self.transcripts[:_MOST_LISTED]:
            yield f"{'new  ' if page.is_new else 'grown'}  {page.path}  ({count(page.added, 'message')})"
        if more := self.transcripts[_MOST_LISTED:]:
            yield f"and {len(more):,} more"
        if self.masked:
            yield "Masked: " + ", ".join(f"{kind} ({times:,})" for kind, times in sorted(self.masked.items()))
        same = f" The book has {count(self.unchanged, 'transcript')} already." if self.unchanged else ""
        if not self.transcripts:
            yield "Nothing was imported." + same
            return
        done = (
            f"{'Would import' if self.dry_run else 'Imported'} {count(len(self.transcripts), 'transcript')}"
        )
        if self.outside_git:
            yield f"{done} into scratch/, since {self.outside_git}.{same}"
        else:
            yield done + (f" in {count(len(self.commits), 'commit')}." if self.commits else ".") + same


def import_transcripts(
    place: Place, path: Path, source: str | None = None, exclude: Sequence[str] = (), dry_run: bool = False
) -> Imported:
    """A file that cannot be read to its end gives what it has, and does not stop the others."""
    files, imported = transcripts_in(path, source, exclude), Imported(dry_run)
    with exclusive(place):
        shelf = Shelf(place, place.working_book().config, dry_run=dry_run)
        for file in files:
            warnings: list[str] = []
            try:
                for conversation in conversations(file, source, warnings.append):
                    page = shelf.add(conversation, _label(conversation))
                    imported.transcripts += [page] if page.added else []
                    imported.unchanged += not page.added
            except Unreadable as error:
                imported.errors.append(f"{file}: {error.message}. {error.hint}")
            imported.warnings += [f"{file}: {warning}" for warning in warnings]
        shelf.flush()
    imported.masked, imported.commits = dict(shelf.renderer.masked), shelf.commits
    imported.outside_git = shelf.why_aside or None
    return imported


def _label(conversation: Conversation) -> str:
    title = Renderer().line(conversation.title, 120)
    slug = slug_of(title)[:40].strip("-") if any(map(str.isalnum, title)) else ""
    return "-".join(filter(None, (conversation.started[:10], conversation.source, slug)))
