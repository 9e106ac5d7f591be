"""Running one search, and choosing the results that the prompt hook shows."""

import json
import sqlite3
from contextlib import suppress
from functools import partial
from pathlib import Path

from threadbook.base import progress
from threadbook.base.cache import Cache, digest
from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.names import contains_phrase, key_of
from threadbook.base.wording import suggest
from threadbook.base.words import STOP_WORDS
from threadbook.extras.search import semantic
from threadbook.extras.search.index import get_metadata, open_index, update, write_transaction
from threadbook.extras.search.query import Query, SearchResult, query_words
from threadbook.extras.search.ranking import rank
from threadbook.git.repository import Repository
from threadbook.git.workspace import Workspace

_MAX_QUERY = 20_000  # characters; the rest is not read


_MAX_PROMPT_RESULTS = 3

_KINDS_ALWAYS_IN_CONTEXT = ("state", "rules", "identity")
# Words that any request to an assistant may contain, whatever its topic.
_GENERIC_WORDS = frozenset(
    """again ahead add bit change check continue fine fix go good great help let like look make need new
    next no now ok okay please really run see show start sure tell thank thanks thing think try use
    want work write yes""".split()  # noqa: SIM905
)


@progress.step("Searching")
def search(start: Path, query: Query) -> list[SearchResult]:
    """Search the book that contains `start`.

    A damaged index is rebuilt. If the index cannot be written, one is built in memory.
    """
    start = start.resolve()
    query = query._replace(text=query.text[:_MAX_QUERY].encode(errors="replace").decode().replace("\0", " "))
    weights, repository = _model_weights(query), Repository.find(start)
    folder = _index_folder(repository, start)
    for _ in range(2 if folder else 0):  # the second attempt starts from an empty index
        assert folder
        try:
            return _search(start, folder, query, weights)
        except TimeoutError:  # a hook's deadline: the index is not damaged
            raise
        except (sqlite3.DatabaseError, OSError):
            with suppress(OSError):
                (folder / "words.db").unlink()
    return _search(start, None, query, weights)


def drop_words(repository: Repository) -> None:
    """Delete the word index of each book and worktree. Vectors hold no words, and are slow to make again."""
    for pattern in ("threadbook/search/*/words.db", "worktrees/*/threadbook/search/*/words.db"):
        for file in repository.common_dir.glob(pattern):
            with suppress(OSError):  # on Windows, another search may have it open
                file.unlink()


def _index_folder(repository: Repository | None, start: Path) -> Path | None:
    """Return the folder for this book's index, or None if nothing may be cached."""
    if repository is None or not Cache(repository.common_dir).is_on:
        return None
    # This only names the index. If it was built for another book, the update corrects its content.
    inside = [parent for parent in (start, *start.parents) if parent.is_relative_to(repository.top)]
    book_root = next((parent for parent in inside if (parent / "threadbook.yml").exists()), repository.top)
    return (
        repository.git_dir / "threadbook" / "search" / digest(str(book_root.relative_to(repository.top)))[:8]
    )


def _model_weights(query: Query) -> Path | None:
    """Return the path of the model's weights, or None to search by words alone."""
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
) -> list[SearchResult]:
    with open_index(folder / "words.db" if folder else None) as index:
        with Workspace(start) as workspace, write_transaction(index):
            update(index, workspace, scratch=query.scratch)
        kinds = json.loads(get_metadata(index, "kinds") or "[]")
        query = query._replace(kinds=tuple(_resolve_kind(name, kinds) for name in query.kinds))
        if weights is None:
            return rank(index, query, None)

        from threadbook.extras.search.vectors import by_meaning  # needs the extra `semantic`

        return rank(index, query, partial(by_meaning, index, folder, weights, query.text))


def _resolve_kind(name: str, kinds: list[str]) -> str:
    """Return the kind that `name` means, ignoring case and a plural `s`."""
    by_case = {kind.lower(): kind for kind in (*kinds, "scratch")}
    if found := by_case.get(name.lower()) or by_case.get(name.lower().removesuffix("s")):
        return found
    raise ThreadbookError(f"this book has no kind `{name}`", suggest(name, kinds))


def results_for_prompt(folder: str | Path, prompt: str) -> str:
    """Return a short list of the records that are relevant to a prompt, or "".

    It searches by words alone, since loading the model would delay every prompt.
    """
    words = [word for word in dict.fromkeys(query_words(prompt)) if word not in _GENERIC_WORDS | STOP_WORDS]
    results = search(Path(folder), Query(" ".join(words), semantic=False)) if words else []
    prompt_key = key_of(prompt[:_MAX_QUERY])
    relevant = [result for result in results if _is_relevant(result, words, prompt_key)][:_MAX_PROMPT_RESULTS]
    lines = (f"- {result.path}:{result.line} ({result.title}): {result.snippet}" for result in relevant)
    return "\n".join(("The book has these on the subject:", *lines)) if relevant else ""


def _is_relevant(result: SearchResult, words: list[str], prompt_key: str) -> bool:
    """Return whether the prompt names the record, or shares several words with its snippet."""
    if result.not_in_force or result.kind in _KINDS_ALWAYS_IN_CONTEXT:
        return False
    result_key = f"_{key_of(f'{result.title} {result.snippet}')}"
    # Endings are ignored. In ASCII, a match must begin at the start of a word.
    stems = [("_" if word.isascii() else "") + word[: max(4, len(word) - 2)] for word in words if word[1:]]
    shared = sum(stem in result_key for stem in stems)
    title = key_of(result.title)
    is_named = contains_phrase(prompt_key, title) or all(contains_phrase(title, word) for word in words)
    return is_named or shared >= max(2, min(5, len(words) * 0.4))
