"""Fingerprints of the files as the template made them.

With them an update tells the template's text from the user's, even when the old template is out of reach.
"""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from threadbook.base.text import canonical
from threadbook.book.snapshot import to_bytes, to_text

PRINTS_NAME = ".threadbook/made.txt"

_HEADER = "# Fingerprints of files as the template made them. `threadbook update` keeps this list.\n"


def fingerprint(data: bytes) -> str:
    return hashlib.sha256(canonical(data)).hexdigest()[:12]


@dataclass
class Prints:
    time: int = 0  # of the template's commit
    files: dict[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, data: bytes) -> "Prints":
        """A line that makes no sense is left out, and its file then counts as the user's."""
        text = to_text(canonical(data))
        time = re.search(r"^template-time ([0-9]{1,12})$", text, re.MULTILINE)
        rows = re.findall(r"^([0-9a-f]{12}) (.+)$", text, re.MULTILINE)
        return cls(int(time[1]) if time else 0, {path: digest for digest, path in rows})

    def matches(self, path: str, data: bytes) -> bool:
        return self.files.get(path) == fingerprint(data)

    def with_files(self, time: int, made: Mapping[str, bytes]) -> bytes:
        files = self.files | {path: fingerprint(data) for path, data in made.items()}
        rows = "".join(f"{files[path]} {path}\n" for path in sorted(files))
        return to_bytes(f"{_HEADER}template-time {time}\n{rows}")
