"""Running pandoc, and editing the JSON form of its documents."""

import json
import shutil
import subprocess
from collections.abc import Callable
from typing import Any

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError

Element = dict[str, Any]  # `t` is its type, and `c` its content

NO_ATTRIBUTES: list[Any] = ["", [], []]


@progress.step("Running pandoc")
def run_pandoc(task: str, data: bytes, *options: str) -> tuple[bytes, list[str]]:
    """Return pandoc's output for this input, and its warnings. `task` completes “pandoc could not …”."""
    program = shutil.which("pandoc")
    if program is None:
        hint = "Install it from https://pandoc.org/installing.html, and run the command again."
        raise ThreadbookError(f"pandoc is needed to {task}, and it is not on the PATH", hint)
    process = subprocess.run([program, *options], input=data, capture_output=True, check=False)
    errors = process.stderr.decode(errors="replace").strip()
    if process.returncode:
        raise ThreadbookError(f"pandoc could not {task}: {errors}", "Fix what it reports, and try again.")
    return process.stdout, [" ".join(text.split()) for text in errors.split("[WARNING]")[1:]]


def read_document(task: str, data: bytes, *options: str) -> dict[str, Any]:
    """Return a document as pandoc reads it, with its `meta` and its `blocks`."""
    document: dict[str, Any] = json.loads(run_pandoc(task, data, "--to=json", *options)[0])
    return document


def element(name: str, content: Any) -> Element:
    return {"t": name, "c": content}


def replace_elements(tree: Any, replace: Callable[[Element], list[Element] | None]) -> Any:
    """Return the tree with each element replaced, the innermost first. `replace` returns None to keep one."""
    if isinstance(tree, dict):
        return {key: replace_elements(value, replace) for key, value in tree.items()}
    if not isinstance(tree, list):
        return tree
    result: list[Any] = []
    for item in (replace_elements(item, replace) for item in tree):
        replacement = replace(item) if isinstance(item, dict) and "t" in item else None
        result += [item] if replacement is None else replacement
    return result


def plain_text(tree: Any) -> str:
    """Return the words of some elements, without their formatting and their footnotes."""
    if isinstance(tree, list):
        return "".join(map(plain_text, tree))
    if not isinstance(tree, dict) or tree.get("t") == "Note":
        return ""
    if tree.get("t") in ("Space", "SoftBreak", "LineBreak"):
        return " "
    return str(tree["c"]) if tree.get("t") == "Str" else plain_text(tree.get("c"))
