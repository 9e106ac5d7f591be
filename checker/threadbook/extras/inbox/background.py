"""Starting a harvest in the background, for hooks."""

import subprocess
import sys
from pathlib import Path

from threadbook.book.config import Config
from threadbook.git.scratch import scratch_folder
from threadbook.git.workspace import Workspace

LOG = "harvest.log"


def harvest_later(workspace: Workspace, config: Config, transcripts: list[Path]) -> None:
    """Start `threadbook inbox harvest` as a detached process that logs to scratch/inbox/."""
    # -P: a folder of the project must not shadow the package.
    command = [sys.executable, "-P", "-m", "threadbook", "inbox", "harvest", *map(str, transcripts)]
    with (scratch_folder(workspace, config, "inbox") / LOG).open("ab") as log:
        subprocess.Popen(
            command,
            cwd=workspace.folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )
