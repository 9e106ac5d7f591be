"""Makes users' text safe to print, and adds colour on a terminal."""

import os
from typing import TextIO

from threadbook.base.patterns import lazy_pattern
from threadbook.base.progress import is_terminal
from threadbook.scan.mask import mask

# Control characters, marks that reverse the direction of text, and bytes that were not UTF-8.
_UNPRINTABLE = lazy_pattern("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# GitHub's runner obeys `::` at the start of a line and `##[` anywhere, and may skip invisible characters.
_RUNNER_COMMAND = lazy_pattern(r"^[^!-~]*:(?=[^ -~]*:)|#(?=[^ -~]*\[)")
_STYLES = {
    "error": "1;31",
    "warning": "1;33",
    "bold": "1",
    "frame": "34",
    "good": "1;32",
    "-": "31",
    "+": "32",
}


def printable(text: str, *, runner: bool | None = None) -> str:
    """Return `text` as one line with its secrets masked and its control characters escaped.

    In GitHub Actions, or if `runner` is true, workflow commands are escaped too.
    """
    text = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], mask(text, personal=False))
    if runner or (runner is None and os.environ.get("GITHUB_ACTIONS")):
        return _RUNNER_COMMAND.sub(r"\g<0>\\", text)
    return text


class Paint:
    """Colours text if the stream is a terminal. With no stream, it leaves text plain."""

    def __init__(self, stream: TextIO | None) -> None:
        self.on = is_terminal(stream) and not os.environ.get("NO_COLOR")

    def __call__(self, style: str, text: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self.on and style else text
