"""What every command that writes also sees to, since git clones neither hooks nor ignored files."""

import sys
from contextlib import suppress

from threadbook.base.errors import ThreadbookError
from threadbook.book.config import CONFIG_NAME, load_config
from threadbook.book.folder import Folder
from threadbook.checks.terminal import printable
from threadbook.git import hooks
from threadbook.git.scratch import protect_scratch
from threadbook.git.setup import Site
from threadbook.git.workspace import Place


def guard_clone(place: Place) -> None:
    """Install missing git hooks, and keep scratch/ from `git clean`. It never fails the command."""
    # `init` does this itself, once the book is made. The hooks know a book only by its config.
    if isinstance(place, Site) or place.repository is None or not (place.folder / CONFIG_NAME).is_file():
        return
    guard_scratch(place)
    try:
        note = hooks.install_unless_declined(place.repository)
    except (ThreadbookError, OSError) as error:
        cause = error.message if isinstance(error, ThreadbookError) else error
        note = f"The git hooks could not be installed: {cause}. `threadbook init` tries again."
    if note:
        print(printable(note), file=sys.stderr)


def guard_scratch(place: Place) -> None:
    with suppress(ThreadbookError, OSError):  # a broken config is for the check to report
        protect_scratch(place, load_config(Folder(place.top), place.root))
