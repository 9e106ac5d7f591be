"""Having Copier render a version of the template into memory."""

import json
import re
import shutil
import tempfile
import warnings
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError
from threadbook.base.package_data import data_root
from threadbook.commands.scaffold.answers import ANSWERS_NAMES, Answers, parse_answers
from threadbook.commands.scaffold.origin import Origin, copier_address, https_address, origin_of
from threadbook.git.template_repo import TEMPLATE_PARTS, TemplateRepo


def installed_origin() -> Origin:
    """Return the origin of the template that came with this Threadbook."""
    origin = origin_of(data_root())
    direct = {} if (data_root() / ".git").exists() else _direct_url()
    if direct.get("vcs_info", {}).get("vcs") == "git":
        return Origin(
            copier_address(https_address(direct["url"])), direct["vcs_info"]["commit_id"], origin.time
        )
    return origin


def _direct_url() -> dict[str, Any]:
    """Return what pip recorded about where it installed Threadbook from (PEP 610)."""
    try:
        record: dict[str, Any] = json.loads(
            metadata.distribution("threadbook").read_text("direct_url.json") or "{}"
        )
    except metadata.PackageNotFoundError:
        return {}
    return record


@dataclass(frozen=True)
class Template:
    """One version of the template: a commit of `repository` or, without one, the installed files."""

    origin: Origin
    repository: TemplateRepo | None = None

    def copy_to(self, folder: Path) -> None:
        if self.repository:
            self.repository.export(self.origin.commit or "HEAD", folder)
            return
        folder.mkdir()
        for name in TEMPLATE_PARTS:
            part = data_root() / name
            (shutil.copytree if part.is_dir() else shutil.copy)(part, folder / name)


@dataclass
class RenderedTemplate:
    """The files that the template generates, by their paths from the folder of threadbook.yml."""

    files: dict[str, bytes]
    executable: set[str]
    answers_name: str

    @property
    def answers(self) -> Answers:
        return parse_answers(self.files[self.answers_name], self.answers_name)

    def in_book(self, path: str) -> str:
        return in_book(self.answers, path)


def in_book(answers: Mapping[str, Any], path: str) -> str:
    """Prefix a path with the `book_dir` answer: `state.md` may give `docs/book/state.md`."""
    parts = str(answers.get("book_dir", ".")).split("/")
    return "/".join([*(part for part in parts if part not in ("", ".")), path])


@progress.step("Rendering the template")
def render(
    template: Template,
    answers: Mapping[str, Any],
    answers_name: str = ANSWERS_NAMES[0],
    *,
    suggestions: Mapping[str, Any] | None = None,
    interactive: bool = False,
) -> RenderedTemplate:
    """Render a template in a temporary folder, and return its files.

    If `interactive`, Copier prompts for each missing answer. Otherwise it takes the one in `suggestions`,
    or the template's default.
    """
    # Copier is slow to import, and `doctor` uses this module without it.
    import copier
    from copier.errors import CopierError
    from jinja2 import TemplateError

    given = {name: value for name, value in answers.items() if not name.startswith("_")}
    origin = template.origin
    given["origin"] = {"source": origin.source, "pin": https_address(origin.source), "commit": origin.commit}
    with tempfile.TemporaryDirectory(prefix="threadbook-") as temporary, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        source, target = Path(temporary, "template"), Path(temporary, "book")
        template.copy_to(source)
        own_rules = target / in_book(given, "rules.md")
        if keeps_rules := given.get("keep_rules") and own_rules.resolve().is_relative_to(target.resolve()):
            own_rules.parent.mkdir(parents=True)  # Copier stores that answer only if it sees the file
            own_rules.touch()
        try:
            with progress.paused() if interactive else nullcontext():
                copier.run_copy(
                    str(source),
                    target,
                    given,
                    answers_file=answers_name,
                    user_defaults=dict(suggestions or {}),
                    defaults=not interactive,
                    overwrite=True,
                    quiet=True,
                )
        except KeyboardInterrupt:  # Ctrl-C at a prompt is also a `CopierError`
            raise
        except (ValueError, CopierError, TemplateError) as error:
            raise _explain(error) from None
        if keeps_rules:
            own_rules.unlink()
        generated = sorted(file for file in target.rglob("*") if file.is_file())
        files = {file.relative_to(target).as_posix(): file.read_bytes() for file in generated}
    return RenderedTemplate(
        files, {path for path, data in files.items() if data.startswith(b"#!")}, answers_name
    )


def _explain(error: Exception) -> ThreadbookError:
    if match := re.fullmatch(r"Validation error for question '(\w+)': (.*)", str(error), re.DOTALL):
        name = "the domain file" if match[1] == "variant" else f"the answer to `{match[1]}`"
        return ThreadbookError(f"{name} cannot be used", " ".join(match[2].split()))
    if isinstance(error, UnicodeError):
        hint = "Set PYTHONUTF8=1, and give a --name and a --book-dir in UTF-8."
        return ThreadbookError("a name holds letters that this locale cannot write", hint)
    return ThreadbookError(f"the template cannot be filled in: {error}", "Nothing was written.")
