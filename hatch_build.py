"""Record in each package which commit it was built from, so that the books it makes can be updated."""

import json
import sys
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class StampOrigin(BuildHookInterface):
    def initialize(self, version, build_data):
        self.scratch = tempfile.TemporaryDirectory()
        sys.path.insert(0, str(Path(self.root, "checker")))
        from threadbook.commands.scaffold.origin import STAMP_NAME, origin_of

        try:
            origin = origin_of(Path(self.root).resolve())
        except FileNotFoundError:  # git is not installed
            return
        if origin.commit and version != "editable":
            stamp = Path(self.scratch.name, STAMP_NAME)
            stamp.write_text(json.dumps(origin._asdict()), "utf-8")
            folder = "threadbook/_data/" if self.target_name == "wheel" else ""
            build_data["force_include"][str(stamp)] = folder + STAMP_NAME

    def finalize(self, version, build_data, artifact_path):
        self.scratch.cleanup()
