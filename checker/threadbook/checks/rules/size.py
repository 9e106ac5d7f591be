"""Files that cost a session more than they should."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from threadbook.base.errors import Unreadable
from threadbook.base.text import canonical_chunks, is_binary
from threadbook.base.wording import count
from threadbook.book.imports import Loaded, load, marked_block
from threadbook.book.kinds import Kind
from threadbook.book.snapshot import chunks_of, follow
from threadbook.checks.context import Subject
from threadbook.checks.finding import Finding
from threadbook.checks.registry import rule
from threadbook.checks.rules.file import conflict_markers

_SPLIT = "Split it, or keep it out of the book."
_START_UP = ("state", "rules", "identity")
_WHERE_TO = {
    "bootstrap": "A bootstrap holds pointers only: move instructions to rules.md, and facts to state.md.",
    "state": "The state is an index: move the detail into a thread, and leave a link to it.",
}


class _Part(NamedTuple):
    name: str
    line: int
    size: int


def _bytes(lines: list[str]) -> int:
    return len("\n".join(lines).encode())


def _loaded(subject: Subject, path: str) -> Loaded | None:
    """None where a file-* rule has the cause. Whether it can be parsed is asked only of what is too large."""
    try:
        return None if conflict_markers(subject.book, path) else load(subject.book, path)
    except Unreadable:
        return None


def _unparsed(subject: Subject, path: str, limit: int) -> Iterator[bytes]:
    """A file that is no record, with text as UTF-8. Nothing, if it is too small to come near `limit`."""
    snapshot = subject.book.snapshot
    file = snapshot.stat(path)
    # UTF-8 takes at most half as many bytes again as UTF-16.
    near = file and file.mode == "file" and snapshot.size(path) * 2 >= limit
    return canonical_chunks(chunks_of(snapshot, path) if near else ())


def _is_attachment(kind: Kind, data: bytes) -> bool:
    """A picture beside a kind's records, to which their limit was not meant to apply."""
    return is_binary(data) and kind.schema is not None


def _largest_part(subject: Subject, path: str, loaded: Loaded, within: range) -> _Part | None:
    """The section, or the imported file, that takes the most room."""
    record = subject.book.record(path)
    source = record.document.lines
    parts = [
        _Part(
            f'the section "{section.heading}"',
            section.line,
            _bytes(loaded.lines[section.line - 1 : section.body.stop - 1]),
        )
        for section in record.sections
        if section.line - 1 in within
    ]
    imported = (index for index in within if loaded.lines[index] != source[index])
    parts += [
        _Part(f"`{source[index].strip()}`", index + 1, _bytes([loaded.lines[index]])) for index in imported
    ]
    return max(parts, key=lambda part: part.size, default=None)


def _too_large(
    subject: Subject, path: str, kind: Kind, loaded: Loaded, within: range, message: str
) -> Finding:
    part = _largest_part(subject, path, loaded, within)
    advice = next(
        (_WHERE_TO[name] for name in kind.lineage if name in _WHERE_TO), "Shorten it, or split it in two."
    )
    if part is None:
        return Finding(path, message, advice)
    hint = f"The largest part is {part.name}, with {count(part.size, 'byte')}. {advice}"
    return Finding(path, message, hint, line=part.line, quotes=subject.quote(path, part.line))


@rule("size-bytes", "error", "book", order=50)
def size_bytes(subject: Subject) -> Iterator[Finding]:
    """A file has reached the byte limit of its kind.

    Every session reads the bootstrap file and the state, so by default they stay under 1,024 and 2,048
    bytes.

    Size is counted as UTF-8 with LF line ends and no byte order mark. A record's line `@PATH` counts as
    that file, once and at most five imports deep. A file that is too large only because of another
    reported file is not reported too. In a bootstrap file with a `<!-- threadbook:begin -->` to
    `<!-- threadbook:end -->` block, only the block's size can be an error. Binary files of a kind that
    has a schema are attachments, and have no limit.

    To fix it, move the largest section, which the hint names, into a thread or rules.md. Or raise the
    limit: `kinds: {state: {limits: {bytes: 3072}}}`.
    """
    book = subject.book
    over: dict[str, tuple[Kind, Loaded, int]] = {}
    for path, kind in book.kinds.items():
        if (limit := kind.limit("bytes")) is None:
            continue
        if not kind.holds_record(path):
            data = next(chunks := _unparsed(subject, path, limit))
            if not _is_attachment(kind, data) and (size := len(data) + sum(map(len, chunks))) >= limit:
                message = f"this file has {count(size, 'byte')}, and must stay under {limit:,}"
                yield Finding(path, message, _SPLIT)
        elif (loaded := _loaded(subject, path)) and _bytes(loaded.lines) >= limit and book.readable(path):
            over[path] = kind, loaded, limit
    for path, (kind, loaded, limit) in over.items():
        # CLAUDE.md is too large because it imports AGENTS.md, or links to it: that is one cause.
        source = follow(book.snapshot, path)
        causes = [other for other in loaded.imports if other in over and path not in over[other][1].imports]
        if not (source != path and source in over) and not (causes and len(book.text(path).encode()) < limit):
            yield _over_bytes(subject, path, kind, loaded, limit)


def _over_bytes(subject: Subject, path: str, kind: Kind, loaded: Loaded, limit: int) -> Finding:
    size, whole = _bytes(loaded.lines), range(len(loaded.lines))
    imports = " with its imports" if loaded.imports else ""
    message = f"this {kind.name} has {count(size, 'byte')}{imports}, and must stay under {limit:,}"
    block = marked_block(subject.book.text(path).split("\n")) if kind.is_a("bootstrap") else None
    if (
        block
        and (own := _bytes(loaded.lines[block.start : block.stop])) >= limit
        and not _imports_adopted(loaded, block)
    ):
        message = (
            f"Threadbook's block in this bootstrap has {count(own, 'byte')}, and must stay under {limit:,}"
        )
        return _too_large(subject, path, kind, loaded, block, message)
    if block or (kind.is_a("bootstrap") and _imports_adopted(loaded, whole)):
        loads = f"which every session loads; the aim is under {limit:,}"
        message = f"this bootstrap has {count(size, 'byte')}{imports}, {loads}"
        return replace(_too_large(subject, path, kind, loaded, whole, message), ceiling="warning")
    return _too_large(subject, path, kind, loaded, whole, message)


def _imports_adopted(loaded: Loaded, within: range) -> bool:
    """Whether these lines import a bootstrap that has a marked block, and so answers for its own size."""
    return any(marked_block(loaded.lines[index].split("\n")) for index in within)


@rule("size-tokens", "warning", "book", order=60)
def size_tokens(subject: Subject) -> Iterator[Finding]:
    """A file, or the start-up set, is over its token limit.

    The start-up set is what every session loads whole: the largest bootstrap file with its imports, the
    state, the rules and the identity.

    The set must fit in `context.budget`, and the finding names its largest file. Any text file must fit
    in its kind's `limits.tokens`. Without tiktoken's vocabulary, or with `tokenizer: estimate`, the count
    is a cautious estimate and the message says so.

    To fix it, shorten the file, or raise the limit in threadbook.yml.
    """
    start_up: dict[str, str] = {}
    bootstraps: list[tuple[str, Loaded]] = []
    for path, kind in subject.book.kinds.items():
        limit = kind.limit("tokens")
        starts = any(map(kind.is_a, _START_UP))
        if limit and not kind.holds_record(path):
            tokens = _unparsed_tokens(subject, path, limit)
            if tokens > limit:
                yield Finding(
                    path, f"this file has {_tokens(subject, tokens)}, and may have {limit:,}", _SPLIT
                )
        if not (limit or starts or kind.is_a("bootstrap")) or not kind.holds_record(path):
            continue
        if (loaded := _loaded(subject, path)) is None:
            continue
        if starts:
            start_up[path] = loaded.text
        elif kind.is_a("bootstrap"):
            bootstraps.append((path, loaded))
        # A token is at least a byte, so a short file needs no tokenizer.
        if (
            limit
            and _bytes(loaded.lines) > limit
            and (tokens := subject.tokenizer.count(loaded.text)) > limit
            and subject.book.readable(path)
        ):
            message = f"this {kind.name} has {_tokens(subject, tokens)}, and may have {limit:,}"
            yield _too_large(subject, path, kind, loaded, range(len(loaded.lines)), message)

    if bootstraps:  # a session reads one of them
        path, loaded = max(bootstraps, key=lambda pair: (_bytes(pair[1].lines), -len(pair[1].imports)))
        start_up = {other: text for other, text in start_up.items() if other not in loaded.imports}
        start_up[path] = loaded.text
    budget = subject.config.budget
    if sum(len(text.encode()) for text in start_up.values()) > budget:
        readable = filter(subject.book.readable, start_up)
        costs = {path: subject.tokenizer.count(start_up[path]) for path in readable}
        if (total := sum(costs.values())) > budget:
            path = max(costs, key=costs.__getitem__)
            message = f"the start-up set has {_tokens(subject, total)}, and the budget is {budget:,}"
            hint = (
                f"This file is its largest part, with {costs[path]:,}. Shorten it, or raise `context.budget`."
            )
            yield Finding(path, message, hint, "start-up")


def _unparsed_tokens(subject: Subject, path: str, limit: int) -> int:
    """Nought for a binary file, and for one that has too few bytes to pass `limit`."""
    opening = list(islice(chunks := _unparsed(subject, path, limit), 2))
    if is_binary(opening[0]) or (len(opening) == 1 and len(opening[0]) <= limit):
        return 0
    return sum(subject.tokenizer.count(it.decode("utf-8", "replace")) for it in chain(opening, chunks))


def _tokens(subject: Subject, tokens: int) -> str:
    return count(tokens, "token") if subject.tokenizer.exact else f"an estimated {count(tokens, 'token')}"
