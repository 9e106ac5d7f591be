"""scratch/notepad.md: jottings, under the day on which they were made."""

from pathlib import Path

from threadbook.base.markdown.splice import Splice
from threadbook.book.config import Config
from threadbook.extras.notes.files import change, locked, note_lines, read_note
from threadbook.git.scratch import find_scratch, scratch_folder
from threadbook.git.workspace import Place


class Notepad:
    def __init__(self, place: Place, config: Config) -> None:
        self._place, self._config = place, config
        self.file = find_scratch(place, config) / "notepad.md"

    def text(self) -> str:
        return read_note(self.file) if self.file.is_file() else ""

    def made(self) -> Path:
        scratch_folder(self._place, self._config, "")
        return self.file

    def add(self, text: str, date: str) -> Path:
        first, *rest = note_lines(text)
        item = [f"- {first.strip()}", *(f"  {line}".rstrip() for line in rest)]

        def edit(splice: Splice) -> None:
            days = [line.strip() for line in splice.lines if line.startswith("## ")]
            if days[-1:] == [f"## {date}"]:
                splice.insert(len(splice.lines), *item)
            else:
                splice.append_block(f"## {date}", "", *item)

        with locked(self.made().parent):
            change(self.file, "# Notepad\n", edit)
        return self.file
