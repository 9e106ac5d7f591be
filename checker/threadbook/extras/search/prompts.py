"""What to tell a session when the user has just written: only what plainly bears on it, or nothing."""

from pathlib import Path

from threadbook.base.markdown.names import holds_phrase, key_of
from threadbook.extras.search.query import Query, Result
from threadbook.extras.search.search import search
from threadbook.extras.search.terms import COMMON, words_of

MOST = 3

_LOADED_ANYWAY = ("state", "rules", "identity")
_OF_ANY_REQUEST = frozenset(
    """again ahead add bit change check continue fine fix go good great help let like look make need new
    next no now ok okay please really run see show start sure tell thank thanks thing think try use
    want work write yes""".split()  # noqa: SIM905
)


def bearing_on_prompt(folder: str | Path, prompt: str) -> str:
    """By words alone, since loading the model would hold up every prompt."""
    words = [word for word in dict.fromkeys(words_of(prompt)) if word not in _OF_ANY_REQUEST | COMMON]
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
