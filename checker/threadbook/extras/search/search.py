"""One search, from a folder and a query to the results."""

import json
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from threadbook.base.cache import Cache, digest
from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.names import holds_phrase, key_of
from threadbook.base.wording import suggest
from threadbook.base.words import STOP_WORDS
from threadbook.extras.search import semantic
from threadbook.extras.search.index import changing, note, open_index, update
from threadbook.extras.search.query import Query, Result, words_of
from threadbook.extras.search.ranking import rank
from threadbook.git.repository import Repository
from threadbook.git.workspace import Place

MAX_QUERY = 20_000  # characters; the rest is not read

Progress = Callable[[int, int], None]

MOST = 3

_LOADED_ANYWAY = ("state", "rules", "identity")
_OF_ANY_REQUEST = frozenset(
    """again ahead add bit change check continue fine fix go good great help let like look make need new
    next no now ok okay please really run see show start sure tell thank thanks thing think try use
    want work write yes""".split()  # noqa: SIM905
)


def search(start: Path, query: Query, progress: Progress = lambda done, total: None) -> list[Result]:
    """An index that is damaged is made again, and one that cannot be written is made in memory."""
    start = start.resolve()
    query = query._replace(text=query.text[:MAX_QUERY].encode(errors="replace").decode().replace("\0", " "))
    weights, repository = _weights(query), Repository.find(start)
    folder = _folder(repository, start)
    for place in (folder, folder) if folder else ():
        try:
            return _search(start, place, query, weights, progress)
        except TimeoutError:  # a hook's deadline, and no fault of the index
            raise
        except (sqlite3.DatabaseError, OSError):
            with suppress(OSError):
                (place / "words.db").unlink()
    return _search(start, None, query, weights, progress)


def _folder(repository: Repository | None, start: Path) -> Path | None:
    if repository is None or not Cache(repository.common_dir).is_on:
        return None
    # Only a name for the index. If it is the wrong book's, an update makes it the right one's.
    inside = [it for it in (start, *start.parents) if it.is_relative_to(repository.top)]
    home = next((it for it in inside if (it / "threadbook.yml").exists()), repository.top)
    return repository.git_dir / "threadbook" / "search" / digest(str(home.relative_to(repository.top)))[:8]


def _weights(query: Query) -> Path | None:
    weights = None if query.semantic is False else semantic.weights_in(semantic.model_folder())
    if query.semantic and not semantic.has_extra():
        raise ThreadbookError("search by meaning needs the extra `semantic`", semantic.INSTALL)
    if query.semantic and weights is None:
        hint = "Run `threadbook search --fetch-model`, or name a folder with model.onnx and tokenizer.json."
        raise ThreadbookError(f"there is no model in {semantic.model_folder()}", hint)
    return weights if weights and semantic.has_extra() else None


def _search(
    start: Path,
    folder: Path | None,
    query: Query,
    weights: Path | None,
    progress: Progress,
) -> list[Result]:
    with open_index(folder / "words.db" if folder else None) as index:
        with Place(start) as place, changing(index):
            update(index, place, scratch=query.scratch)
        kinds = json.loads(note(index, "kinds") or "[]")
        query = query._replace(kinds=tuple(_kind(name, kinds) for name in query.kinds))
        if weights is None:
            return rank(index, query, None)

        from threadbook.extras.search.vectors import by_meaning  # needs the extra `semantic`

        return rank(index, query, partial(by_meaning, index, folder, weights, query.text, progress=progress))


def _kind(name: str, kinds: list[str]) -> str:
    by_case = {kind.lower(): kind for kind in (*kinds, "scratch")}
    if found := by_case.get(name.lower()) or by_case.get(name.lower().removesuffix("s")):
        return found
    raise ThreadbookError(f"this book has no kind `{name}`", suggest(name, kinds))


def bearing_on_prompt(folder: str | Path, prompt: str) -> str:
    """By words alone, since loading the model would hold up every prompt."""
    words = [word for word in dict.fromkeys(words_of(prompt)) if word not in _OF_ANY_REQUEST | STOP_WORDS]
    results = search(Path(folder), Query(" ".join(words), semantic=False)) if words else []
    said = key_of(prompt[:20_000])
    relevant = [it for it in results if _is_relevant(it, words, said)][:MOST]
    lines = (f"- {it.path}:{it.line} ({it.title}): {it.snippet}" for it in relevant)
    return "\n".join(("The book has these on the subject:", *lines)) if relevant else ""


def _is_relevant(result: Result, words: list[str], said: str) -> bool:
    """The prompt names the record, or shares several of its words with one place in it."""
    if result.not_in_force or result.kind in _LOADED_ANYWAY:
        return False
    there = f"_{key_of(f'{result.title} {result.snippet}')}"
    shared = sum(
        f"{'_' * word.isascii()}{word[: max(4, len(word) - 2)]}" in there for word in words if word[1:]
    )
    title = key_of(result.title)
    is_named = holds_phrase(said, title) or all(holds_phrase(title, word) for word in words)
    return is_named or shared >= max(2, min(5, len(words) * 0.4))
