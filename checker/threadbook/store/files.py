"""Writing a file so that a reader, or a crash, finds the old bytes or the new and nothing between."""

import os
import stat
from pathlib import Path

from threadbook.errors import ThreadbookError


def replace_file(path: Path, data: bytes, *, executable: bool = False) -> None:
    """Give `path` these bytes. It keeps its permissions; a symlink in its place is replaced."""
    draft = path.with_name(f".threadbook-{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        model = path if path.is_file() and not path.is_symlink() else draft
        draft.chmod(stat.S_IMODE(model.stat().st_mode) | (0o111 if executable else 0))
        draft.replace(path)
    except OSError as error:
        hint = "The file is as it was. Mend the cause and run the command again."
        raise ThreadbookError(f"cannot write {path}: {error.strerror}", hint) from None
    finally:
        if draft.is_file():
            draft.unlink()
