"""The files without which a session cannot start."""

from collections.abc import Iterator

from threadbook.checks.context import Subject
from threadbook.checks.finding import Finding, pathspecs
from threadbook.checks.registry import rule


@rule("layout-missing", "error", "book")
def layout_missing(subject: Subject) -> Iterator[Finding]:
    """The book has no bootstrap, no state or no rules.

    A session starts at the bootstrap (AGENTS.md, CLAUDE.md or GEMINI.md), which sends it to state.md and
    rules.md. Without one of the three it starts blind. A file that git ignores counts as missing, since no
    clone would have it.

    To mend it, bring the file back or write it. A book that has no use for one says so in threadbook.yml,
    as in `kinds: {rules: null}`.
    """
    config, timeline = subject.config, subject.timeline
    for name in ("bootstrap", "state", "rules"):
        kind = config.kinds[name]
        if not kind.globs or any(other.is_a(name) for other in subject.book.kinds.values()):
            continue
        pattern = kind.patterns[0]
        path = config.root + pattern[1:] if pattern.startswith("/") else config.folder + pattern
        hint = f"Write {path}, and see that git does not ignore it."
        if timeline and (head := timeline.repository.head):
            held = [other for other in timeline.revision(head).paths() if config.kind_of(other) is kind]
            if held:
                path, hint = held[0], f"Bring it back: `git restore -SW --source HEAD {pathspecs(*held)}`"
        yield Finding(path, f"the book has no {name} file ({kind.settings.get('description', name)})", hint)
