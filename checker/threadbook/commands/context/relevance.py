"""Which records bear on the work at hand. Words only: no model, and so the same answer every time."""

import math
import re

from threadbook.base.errors import Unreadable
from threadbook.base.markdown.names import holds_phrase, key_of
from threadbook.book.globs import Glob, fold
from threadbook.book.links import Links
from threadbook.ledger.chains import Chains
from threadbook.ledger.people import People

MOST_BY_WORDS = 5
BY_WORDS = "it speaks of "

_AROUND = "`'\"“”‘’()[],;:?!"
_NOT_RECORDS = ("bootstrap", "state", "rules", "identity", "log")
_COMMON = frozenset(
    "about after all and are because before but can could did does for from had has have her him his how "  # noqa: SIM905
    "into its need not now our out she should that the their them then there they this was were what when "
    "where which who why will with work would you your".split()
)


def bearing_on(links: Links, chains: Chains, about: str) -> dict[str, str]:
    """Each path with the reason: first by its `when:`, then by its name, then by its words."""
    book, said = links.book, key_of(about)
    paths = [
        path
        for path, kind in book.kinds.items()
        if kind.holds_record(path) and kind.lineage[-1] not in _NOT_RECORDS and chains.in_force(path)
    ]
    files = [
        re.sub(
            r"^\./|(?::\d+)+$|#l\d+$", "", fold(word).replace("\\", "/").lstrip(_AROUND).rstrip(_AROUND + ".")
        )
        for word in about.split()
    ]
    found: dict[str, str] = {}
    for path in paths:
        if trigger := next((it for it in book.outline(path).when if _fires(it, said, files)), None):
            found[path] = f"its `when` has “{trigger}”"
    named = set(People(book).mentioned(said))
    for path in paths:
        names = (links.title(path), *book.outline(path).aliases)
        if path in named or fold(path) in files or any(holds_phrase(said, key_of(name)) for name in names):
            found.setdefault(path, "named in --about")
    return found | _by_words(links, [path for path in paths if path not in found], said)


def _fires(trigger: str, said: str, files: list[str]) -> bool:
    if choice := re.search(r"\{([^{}]*)\}", trigger):  # `*.{js,ts}`; one such group is opened
        before, after = (
            re.sub("[{}]", "", it) for it in (trigger[: choice.start()], trigger[choice.end() :])
        )
        return any(_fires(before + it.strip() + after, said, files) for it in choice[1].split(","))
    if not re.search(r"[/*]|^\S*\.\w+$", trigger):
        return holds_phrase(said, key_of(trigger), inflected=True)
    patterns = (trigger, trigger.rstrip("/") + "/", *([] if "/" in trigger else [f"**/{trigger}"]))
    globs = [Glob.parse("", pattern) for pattern in patterns]
    # A folder that is worked on bears on every pattern inside it.
    folders = [file.rstrip("/") + "/" for file in files if "/" in file]
    return any(glob.matches(file) for glob in globs for file in files) or globs[0].fixed.startswith(
        tuple(folders)
    )


def _by_words(links: Links, paths: list[str], said: str) -> dict[str, str]:
    """A word counts for more the fewer records hold it, and most in a title."""
    words = [it for it in dict.fromkeys(said.split("_")) if it not in _COMMON and len(it.encode()) > 2][:50]
    patterns = {
        word: re.compile(
            rf"\b{re.escape(re.sub('(?<=....)(?:ing|ed|e?s)$', '', word))}\w{{0,3}}\b"
            if word.isascii()
            else re.escape(word)
        )
        for word in words
    }
    holders: dict[str, list[str]] = {word: [] for word in words}
    for path in paths:
        try:
            text = fold(links.book.text(path))
        except Unreadable:
            continue
        for word, pattern in patterns.items():
            if word[:4] in text and pattern.search(text):
                holders[word].append(path)
    scores: dict[str, float] = {}
    shared: dict[str, list[str]] = {}
    for word, held in holders.items():
        for path in held if len(held) <= max(MOST_BY_WORDS, len(paths) / 3) else ():
            in_title = bool(patterns[word].search(fold(links.title(path))))
            scores[path] = scores.get(path, 0) + math.log(1 + len(paths) / len(held)) * (3 if in_title else 1)
            shared.setdefault(path, []).append(word)
    best = sorted(scores, key=lambda path: (-round(scores[path], 6), path))[:MOST_BY_WORDS]
    return {path: f"{BY_WORDS}{', '.join(shared[path][:3])}" for path in best}
