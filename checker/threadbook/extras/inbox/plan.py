"""What an approval would write, and committing just that."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.splice import one_line
from threadbook.book.config import Config
from threadbook.book.contents import Book
from threadbook.book.snapshot import Overlay
from threadbook.checks.engine import audit, open_subject
from threadbook.commands.write.authority import agent_at_work, named_agent, needs_approval
from threadbook.commands.write.transaction import PlannedCommit, commit_all
from threadbook.git.setup import uncommitted
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Place

APPROVED = "Approved-Proposal"  # the trailer


@dataclass
class Plan:
    files: dict[str, bytes | None]  # the record itself comes first
    name: str = ""  # of what it makes or adds, such as `decision`
    doubts: list[str] = field(default_factory=list)  # each calls for a second look

    @property
    def path(self) -> str:
        return next(iter(self.files))


def tasks_path(config: Config, paths: Iterable[str] = ()) -> str:
    """In the letter case that it has among `paths`."""
    kind = config.kinds.get("tasks")
    single = [it for it in kind.patterns if not {*"*?["} & {*it}] if kind else []
    pattern = single[0] if single else "tasks.md"
    path = config.root + pattern[1:] if pattern.startswith("/") else config.folder + pattern
    return max((it for it in paths if it.lower() == path.lower()), default=path)


def refuse_agents(place: Place, command: str) -> None:
    """Clients' hooks deny these commands in any book. This holds where there are no hooks."""
    if (agent := agent_at_work()) and (named_agent() or needs_approval(place)):
        hint = f"Give the user the command. If you are the user, run it in a terminal outside {agent}."
        raise ThreadbookError(f"only a person may run `threadbook {command}`, and {agent} is at work", hint)


def commit_plan(place: Place, book: Book, plan: Plan, subject: str, body: list[str], id: str) -> list[str]:
    """Under the book's lock. The book is judged as the commits will leave it, with or without a git hook."""
    if not (place.repository and place.repository.head):
        raise ThreadbookError(
            "the book has no commit to add to", "Run `threadbook init`, or commit it first."
        )
    for path, state in uncommitted(place.repository, plan.files).items():
        location = place.disk(path)
        if state == "!!":
            raise ThreadbookError(f"git ignores {path}", "Redirect it, or take the path out of .gitignore.")
        if (location.read_bytes() if location.is_file() else None) != plan.files.get(path):
            hint = "Save or commit that work first, so that this commit holds only what you approved."
            raise ThreadbookError(f"{path} has changes that are not committed", hint)
    after = Book(Overlay(place.book_at("HEAD").snapshot, plan.files), book.config)
    findings = audit(open_subject(place, Scope(staged=True), after)).findings
    errors = [it for it in findings if it.severity == "error" and not it.standing]
    if errors := [it for it in errors if not it.rule.startswith("commit-")]:
        listed = "".join(f"\n  {it.path}: {it.message}" for it in errors[:5])
        hint = "Edit it or redirect it. If it links to work that is not saved, save that first."
        raise ThreadbookError(f"nothing was written, because of this:{listed}", hint)
    # No line of the body can pass for a trailer, or for git's scissors.
    paragraphs = [one_line(subject).lstrip("#; "), *map(one_line, filter(None, body)), f"{APPROVED}: {id}"]
    message = "\n\n".join(paragraphs) + "\n"
    return commit_all(place, plan.files, [PlannedCommit(it, message) for it in _groups(book.config, plan)])


def _groups(config: Config, plan: Plan) -> list[list[str]]:
    """As the commit rules want them: settings, sources, each entry, static files, and the rest."""
    left = dict(plan.files)

    def take(wanted: Callable[[str], object]) -> list[str]:
        paths = list(filter(wanted, left))
        for path in paths:
            del left[path]
        return paths

    def is_a(path: str, name: str) -> bool:
        return bool((kind := config.kind_of(path)) and name in (*kind.lineage, kind.category))

    if any(data is None and config.protects(path) for path, data in left.items()):
        return [list(left)]  # a move, whose halves would be a loss and a new file
    groups = [take(lambda it: is_a(it, "config")), take(lambda it: is_a(it, "raw"))]
    groups += [[path] for path in take(lambda it: is_a(it, "entry"))]
    groups += [take(lambda it: is_a(it, "static")), list(left)]
    return list(filter(None, groups))
