"""Giving the last answer again, when nothing that it rests on has changed."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from threadbook.base.cache import Cache, digest
from threadbook.git.fingerprint import fingerprint
from threadbook.git.repository import Repository
from threadbook.scan.tokens import vocabulary_path

T = TypeVar("T")


def answer(question: tuple[Any, ...], revisions: Iterable[str | None], work: Callable[[], T]) -> T:
    """What `work` returns: plain data, with secrets masked. `question` is all else that it depends on."""
    start = Path.cwd().resolve()
    repository = Repository.find(start)
    if repository is None or not (cache := Cache(repository.common_dir)).is_on:
        return work()
    name, named = f"answer-{digest(question, str(start))}", [it for it in revisions if it]

    def state() -> tuple[object, ...] | None:
        known = fingerprint(repository, start, named)
        return (known, *map(_vocabulary, ("o200k_base", "cl100k_base"))) if known else None

    before, stored = state(), cache.load(name)
    if before and stored and stored[0] == before:
        result: T = stored[1]
        return result
    result = work()
    if before and state() == before:
        cache.store(name, (before, result))
    return result


def _vocabulary(name: str) -> object:
    path = vocabulary_path(name)
    try:
        return path and (path.stat().st_size, path.stat().st_mtime_ns)
    except OSError:
        return None
