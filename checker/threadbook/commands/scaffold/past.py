"""What the template made for a book earlier, which tells its text from the user's."""

from contextlib import suppress
from functools import cached_property

from threadbook.base.errors import ThreadbookError
from threadbook.base.text import canonical
from threadbook.commands.scaffold.answers import parse_answers
from threadbook.commands.scaffold.ci_files import for_folder
from threadbook.commands.scaffold.manifest import PRINTS_NAME, Prints
from threadbook.commands.scaffold.origin import Origin
from threadbook.commands.scaffold.render import Template, render
from threadbook.git import versions
from threadbook.git.template_repo import Source
from threadbook.git.workspace import Place


class Past:
    """Asks the fingerprints first, and then makes old versions again from the template's history.

    Plain Copier leaves no fingerprints, and a source can be out of reach. Where neither knows a text, it
    counts as the user's.
    """

    def __init__(self, place: Place, answers_name: str, history: Source | None) -> None:
        assert place.repository
        self.place = place
        self.repository = place.repository
        self.answers_name = answers_name
        self.history = history
        file = place.disk(place.root + PRINTS_NAME)
        self.prints = Prints.parse(file.read_bytes() if file.is_file() else b"")
        self._made: dict[str, dict[str, bytes]] = {}

    @cached_property
    def _steps(self) -> list[str]:
        """The book's commits that came from the template, newest first."""
        return versions.commits_changing(self.repository, self.place.root + self.answers_name)

    @property
    def last(self) -> dict[str, bytes]:
        return self._made_for(self._steps[0])

    def is_untouched(self, name: str, path: str, data: bytes) -> bool:
        if self.prints.matches(name, data):
            return True
        # Plain Copier leaves seeds behind, so a seed is as old as the last commit that changed it.
        changed = next(iter(versions.commits_changing(self.repository, path)), "")
        made = self._made_for(changed).get(name) if changed in self._steps else None
        return made is not None and canonical(made) == canonical(data)

    def base(self, name: str, path: str) -> bytes:
        """The template's text that the user's edits of an owned file started from."""
        if name in self.last:
            return self.last[name]
        earlier = versions.versions_of(self.repository, path) if name in self.prints.files else ()
        return next((data for data in earlier if self.prints.matches(name, data)), b"")

    def deleted(self, missing: dict[str, str]) -> set[str]:
        """Which of these names, each with its path, the user once got."""
        unknown = {name: path for name, path in missing.items() if name not in self.prints.files}
        committed = versions.once_there(self.repository, unknown.values())
        unknown = {name: path for name, path in unknown.items() if path not in committed}
        first = self._made_for(self._steps[-1]) if unknown else {}
        return {name for name in missing if name not in unknown or name in first}

    def _made_for(self, step: str) -> dict[str, bytes]:
        if step not in self._made:
            self._made[step] = {}
            with suppress(ThreadbookError):
                data = versions.read_at(self.repository, step, self.place.root + self.answers_name)
                answers = parse_answers(data or b"", self.answers_name)
                if self.history and (commit := self.history.commit(str(answers.get("_commit")))):
                    template = Template(Origin(str(answers.get("_src_path")), commit), self.history)
                    files = render(template, answers, self.answers_name).files
                    self._made[step] = for_folder(files, self.place.root)
        return self._made[step]
