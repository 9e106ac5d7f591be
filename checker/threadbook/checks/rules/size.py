"""Rules for files that are too large."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from threadbook.base.errors import Unreadable
from threadbook.base.text import canonical_chunks, is_binary
from threadbook.base.wording import count
from threadbook.book.imports import LoadedFile, load_with_imports, marked_block
from threadbook.book.kinds import Kind
from threadbook.book.snapshot import chunks_of, follow_symlinks
from threadbook.checks.context import RuleContext
from threadbook.checks.finding import Finding
from threadbook.checks.registry import rule
from threadbook.checks.rules.file import conflict_markers

_SPLIT_HINT = "Split it, or keep it out of the book."
_START_UP_KINDS = ("state", "rules", "identity")
_ADVICE = {
    "bootstrap": "A bootstrap holds pointers only: move instructions to rules.md, and facts to state.md.",
    "state": "The state is an index: move the detail into a thread, and leave a link to it.",
}


class _Part(NamedTuple):
    name: str
    line: int
    size: int


def _bytes(lines: list[str]) -> int:
    return len("\n".join(lines).encode())


def _loaded(context: RuleContext, path: str) -> LoadedFile | None:
    """Return a record with its imports filled in, or None if a `file-*` rule already reports it.

    This does not parse the record. Callers do that only for one that turns out too large.
    """
    try:
        return None if conflict_markers(context.book, path) else load_with_imports(context.book, path)
    except Unreadable:
        return None


def _has_tokens_counted(kind: Kind) -> bool:
    return bool(kind.limit("tokens")) or any(map(kind.is_a, ("bootstrap", *_START_UP_KINDS)))


def is_measured(kind: Kind) -> bool:
    """Return whether a rule measures the records of this kind, and so reads what they import."""
    return kind.limit("bytes") is not None or _has_tokens_counted(kind)


def _plain_chunks(context: RuleContext, path: str, limit: int) -> Iterator[bytes]:
    """Yield a file that is no record as UTF-8, or an empty text if it is too small to reach `limit`."""
    snapshot = context.book.snapshot
    file = snapshot.stat(path)
    # Converting UTF-16 to UTF-8 makes a text at most 1.5 times as large.
    may_reach_limit = file and file.mode == "file" and snapshot.size(path) * 2 >= limit
    return canonical_chunks(chunks_of(snapshot, path) if may_reach_limit else ())


def _is_attachment(kind: Kind, data: bytes) -> bool:
    """Return whether it is a binary file beside a kind's records, to which their limit does not apply."""
    return is_binary(data) and kind.schema is not None


def _largest_part(context: RuleContext, path: str, loaded: LoadedFile, within: range) -> _Part | None:
    """Return the largest section or imported file among the lines `within`."""
    record = context.book.record(path)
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
    context: RuleContext, path: str, kind: Kind, loaded: LoadedFile, within: range, message: str
) -> Finding:
    """Return a finding that points at the largest part of the record."""
    part = _largest_part(context, path, loaded, within)
    advice = next(
        (_ADVICE[name] for name in kind.lineage if name in _ADVICE), "Shorten it, or split it in two."
    )
    if part is None:
        return Finding(path, message, advice)
    hint = f"The largest part is {part.name}, with {count(part.size, 'byte')}. {advice}"
    return Finding(path, message, hint, line=part.line, quotes=context.quote(path, part.line))


@rule("size-bytes", "error", "book", order=50)
def size_bytes(context: RuleContext) -> Iterator[Finding]:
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
    book = context.book
    over: dict[str, tuple[Kind, LoadedFile, int]] = {}
    limits = {kind: kind.limit("bytes") for kind in context.config.kinds.values()}
    for path, kind in book.kinds.items():
        if (limit := limits[kind]) is None:
            continue
        if not kind.holds_record(path):
            data = next(chunks := _plain_chunks(context, path, limit))
            if not _is_attachment(kind, data) and (size := len(data) + sum(map(len, chunks))) >= limit:
                message = f"this file has {count(size, 'byte')}, and must stay under {limit:,}"
                yield Finding(path, message, _SPLIT_HINT)
        elif (loaded := _loaded(context, path)) and _bytes(loaded.lines) >= limit and book.readable(path):
            over[path] = kind, loaded, limit
    for path, (kind, loaded, limit) in over.items():
        # If CLAUDE.md is too large only because it imports or links to AGENTS.md, report that alone.
        source = follow_symlinks(book.snapshot, path)
        causes = [other for other in loaded.imports if other in over and path not in over[other][1].imports]
        links_to_large = source != path and source in over
        only_imports_large = causes and len(book.text(path).encode()) < limit
        if not (links_to_large or only_imports_large):
            yield _over_bytes(context, path, kind, loaded, limit)


def _over_bytes(context: RuleContext, path: str, kind: Kind, loaded: LoadedFile, limit: int) -> Finding:
    """Return the finding for a record over its byte limit.

    In a bootstrap file that the user had before, only Threadbook's marked block can be an error.
    """
    size, whole = _bytes(loaded.lines), range(len(loaded.lines))
    imports = " with its imports" if loaded.imports else ""
    message = f"this {kind.name} has {count(size, 'byte')}{imports}, and must stay under {limit:,}"
    block = marked_block(context.book.text(path).split("\n")) if kind.is_a("bootstrap") else None
    if (
        block
        and (block_size := _bytes(loaded.lines[block.start : block.stop])) >= limit
        and not _imports_adopted(loaded, block)
    ):
        amount = count(block_size, "byte")
        message = f"Threadbook's block in this bootstrap has {amount}, and must stay under {limit:,}"
        return _too_large(context, path, kind, loaded, block, message)
    if block or (kind.is_a("bootstrap") and _imports_adopted(loaded, whole)):
        loads = f"which every session loads; the aim is under {limit:,}"
        message = f"this bootstrap has {count(size, 'byte')}{imports}, {loads}"
        return replace(_too_large(context, path, kind, loaded, whole, message), ceiling="warning")
    return _too_large(context, path, kind, loaded, whole, message)


def _imports_adopted(loaded: LoadedFile, within: range) -> bool:
    """Return whether these lines import a bootstrap file with a marked block, which is checked itself."""
    return any(marked_block(loaded.lines[index].split("\n")) for index in within)


@rule("size-tokens", "warning", "book", order=60)
def size_tokens(context: RuleContext) -> Iterator[Finding]:
    """A file, or the start-up set, is over its token limit.

    The start-up set is what every session loads whole: the largest bootstrap file with its imports, the
    state, the rules and the identity.

    The set must fit in `context.budget`, and the finding names its largest file. Any text file must fit
    in its kind's `limits.tokens`. Without tiktoken's vocabulary, or with `tokenizer: estimate`, the count
    is a cautious estimate and the message says so.

    To fix it, shorten the file, or raise the limit in threadbook.yml.
    """
    start_up: dict[str, str] = {}
    bootstraps: list[tuple[str, LoadedFile]] = []
    counted = set(filter(_has_tokens_counted, context.config.kinds.values()))
    for path, kind in context.book.kinds.items():
        if kind not in counted:
            continue
        limit = kind.limit("tokens")
        is_start_up = any(map(kind.is_a, _START_UP_KINDS))
        if limit and not kind.holds_record(path):
            tokens = _plain_tokens(context, path, limit)
            if tokens > limit:
                yield Finding(
                    path, f"this file has {_tokens(context, tokens)}, and may have {limit:,}", _SPLIT_HINT
                )
        if not kind.holds_record(path) or (loaded := _loaded(context, path)) is None:
            continue
        if is_start_up:
            start_up[path] = loaded.text
        elif kind.is_a("bootstrap"):
            bootstraps.append((path, loaded))
        # A token is at least a byte, so a short file needs no tokenizer.
        if (
            limit
            and _bytes(loaded.lines) > limit
            and (tokens := context.count_tokens(loaded.text)) > limit
            and context.book.readable(path)
        ):
            message = f"this {kind.name} has {_tokens(context, tokens)}, and may have {limit:,}"
            yield _too_large(context, path, kind, loaded, range(len(loaded.lines)), message)

    if bootstraps:  # a session reads one of them
        path, loaded = max(bootstraps, key=lambda pair: (_bytes(pair[1].lines), -len(pair[1].imports)))
        start_up = {other: text for other, text in start_up.items() if other not in loaded.imports}
        start_up[path] = loaded.text
    budget = context.config.budget
    if sum(len(text.encode()) for text in start_up.values()) > budget:
        readable = filter(context.book.readable, start_up)
        costs = {path: context.count_tokens(start_up[path]) for path in readable}
        if (total := sum(costs.values())) > budget:
            path = max(costs, key=costs.__getitem__)
            message = f"the start-up set has {_tokens(context, total)}, and the budget is {budget:,}"
            hint = (
                f"This file is its largest part, with {costs[path]:,}. Shorten it, or raise `context.budget`."
            )
            yield Finding(path, message, hint, "start-up")


def _plain_tokens(context: RuleContext, path: str, limit: int) -> int:
    """Count the tokens of a file that is no record: 0 if it is binary, or too small to pass `limit`."""
    opening = list(islice(chunks := _plain_chunks(context, path, limit), 2))
    if is_binary(opening[0]) or (len(opening) == 1 and len(opening[0]) <= limit):
        return 0
    return sum(context.count_tokens(chunk.decode("utf-8", "replace")) for chunk in chain(opening, chunks))


def _tokens(context: RuleContext, tokens: int) -> str:
    return count(tokens, "token") if context.tokenizer.exact else f"an estimated {count(tokens, 'token')}"
