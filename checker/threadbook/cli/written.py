"""What the commands that write one record print."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from threadbook.cli.options import say, say_json

if TYPE_CHECKING:
    from threadbook.write.new import Written


def say_written(written: "Written", form: str) -> None:
    """The path alone goes to stdout, so that it can be handed to an editor."""
    if form == "json":
        say_json(asdict(written))
        return
    say(written.path)
    if written.also:
        say(f"Also changed: {', '.join(written.also)}", aside=True)
    for note in written.notes:
        say(note, aside=True)
