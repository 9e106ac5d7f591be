"""What to append to a committed record whose piece has changed in the source."""

from threadbook.base.markdown.names import key_of
from threadbook.base.markdown.splice import as_text
from threadbook.extras.importers.merging import differences
from threadbook.extras.importers.pieces import Piece
from threadbook.extras.importers.render import body_of, front_of, paragraphs, status_of


def addendum(old: Piece | None, new: Piece) -> str | None:
    """The new text, if the piece only grew at its end or changed its status. Otherwise None."""
    if old is None or old.title != new.title:
        return None
    before, after = _settled(old), _settled(new)
    if after[: len(before)] != before:
        return None
    status = status_of(new)
    repeats = (key_of(status), key_of(f"status {status}"))
    added = [line for line in added_lines(old, new) if not key_of(line) or key_of(line) not in repeats]
    return paragraphs(
        "\n".join(added), f"Status: {as_text(status)}" if status != status_of(old) and status else ""
    )


def added_lines(old: Piece | None, new: Piece) -> list[str]:
    return differences(_lines(old) if old else [], _lines(new))[1]


def _lines(piece: Piece) -> list[str]:
    return [*front_of(piece)[1:-1], *body_of(piece, 3).split("\n")]


def _settled(piece: Piece) -> list[str]:
    """Its lines other than those of its status."""
    page = piece.page
    kept = sorted(piece.part.lines.difference(piece.status_lines))
    return [page.lines[n - 1].rstrip() for n in kept if not page.is_blank(n)]
