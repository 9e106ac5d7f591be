"""A harvest that a hook starts and does not wait for."""

import subprocess
import sys
from pathlib import Path

from threadbook.book.config import Config
from threadbook.git.scratch import scratch_folder
from threadbook.git.workspace import Place

LOG = "harvest.log"


def harvest_later(place: Place, config: Config, transcripts: list[Path]) -> None:
    # -P: a folder of the project must not stand in for the package.
    command = [sys.executable, "-P", "-m", "threadbook", "inbox", "harvest", *map(str, transcripts)]
    with (scratch_folder(place, config, "inbox") / LOG).open("ab") as log:
        subprocess.Popen(
            command,
            cwd=place.folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )
