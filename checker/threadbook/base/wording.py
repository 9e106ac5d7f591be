"""Small pieces of messages: counts, lists, suggestions, and commands for the user to paste."""

import difflib
import shlex
from collections.abc import Iterable

from threadbook.base.patterns import lazy_pattern
from threadbook.base.text import to_bytes

_NOT_UTF8 = lazy_pattern("[\udc80-\udcff]")  # such a byte cannot be printed, so the hint uses `printf`
_APOSTROPHE = lazy_pattern("['‘’‚‛]")  # PowerShell ends single quotes at a curly one too
# A stretch of text with nothing that sh, bash, zsh or PowerShell treats specially between double quotes.
_PLAIN_TEXT = lazy_pattern(r'(?:[^"“”„$`!\\\udc80-\udcff]|\\\w)+')


def shell_quote(word: str) -> str:
    """Quote one argument of a command in a hint, so that it is easy to read and safe to paste.

    Text with an apostrophe goes in double quotes, as in `"O'Brien"`. Whatever a shell would expand there
    stays in single quotes, as in `"O'Brien owes "'$5'`.
    """
    quoted, end = "", 0
    for match in _PLAIN_TEXT.finditer(word):
        if _APOSTROPHE.search(match[0]):
            before = word[end : match.start()]
            quoted += f'{before and shlex.quote(before)}"{match[0]}"'
            end = match.end()
    return quoted if word and end == len(word) else quoted + shlex.quote(word[end:])


def shell_join(words: Iterable[str]) -> str:
    """Return a command for a hint, with each word quoted if it needs to be."""
    return " ".join(map(shell_quote, words))


def pathspecs(*paths: str) -> str:
    """Return paths for a git command in a hint, quoted for the shell and valid from any folder."""
    literal = {True: ":(top,literal)", False: ":/"}
    words = shell_join(literal[any(c in path for c in "*?[\\") or path[0] in ":!^"] + path for path in paths)
    return _NOT_UTF8.sub(lambda byte: f"""'"$(printf '\\{to_bytes(byte[0])[0]:o}')"'""", words)


def count(number: int, noun: str, plural: str = "") -> str:
    """Return a number with its noun: `1 file`, `2,000 files`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def abbreviated_list(names: list[str], most: int = 3) -> str:
    """Join names for a message, and abbreviate a long list: `a, b, c and 4 more`."""
    if len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def join_words(words: Iterable[object], last: str = "or") -> str:
    """Join words for a message: `a, b or c`."""
    *others, final = [str(word) for word in words] or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def closest_match(word: str, choices: Iterable[str]) -> str | None:
    """Return the choice that `word` is probably a misspelling of, if there is one."""
    by_case = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(word.casefold(), by_case, n=1, cutoff=0.7)
    return by_case[close[0]] if close else None


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return a hint for a word that is none of the choices."""
    choices = list(choices)
    close = closest_match(word, choices)
    return f"Did you mean `{close}`?" if close else f"The choices are {join_words(sorted(choices), 'and')}."
