"""What the commands that write one record print."""

import posixpath
from dataclasses import asdict
from typing import TYPE_CHECKING

from threadbook.cli.options import say, say_json

if TYPE_CHECKING:
    from threadbook.commands.write.new import Written
    from threadbook.git.workspace import Place


def say_written(place: "Place", written: "Written", form: str) -> None:
    """The path alone goes to stdout, from where the user stands, so that it can be handed to an editor."""
    if form == "json":
        say_json(asdict(written))
        return
    say(posixpath.relpath("/" + written.path, "/" + place.start.relative_to(place.top).as_posix()))
    if written.moved_from:
        say(f"Moved from {written.moved_from}", aside=True)
    if written.also:
        say(f"Also changed: {', '.join(written.also)}", aside=True)
    for note in written.notes:
        say(note, aside=True)
