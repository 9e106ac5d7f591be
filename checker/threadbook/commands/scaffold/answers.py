"""Copier's answers file, which says what a book was made from."""

from pathlib import Path
from typing import Any

import yaml

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.text import decode
from threadbook.base.yaml_loader import load_yaml

# The second is for a project whose first belongs to another template.
ANSWERS_NAMES = (".copier-answers.yml", ".copier-answers.threadbook.yml")

Answers = dict[str, Any]


def parse_answers(data: bytes, name: str) -> Answers:
    hint = f"Bring back its last good version: `git log -- {name}` lists them."
    try:
        text = decode(data)
        answers = yaml.safe_load(text)  # which fails in many ways on a value that belies its tag
    except Unreadable as error:
        raise ThreadbookError(error.about(name), error.hint) from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, RecursionError):
        raise ThreadbookError(f"{name} is not valid YAML", hint) from None
    if not isinstance(answers, dict):
        raise ThreadbookError(f"{name} holds no answers", hint)
    if not isinstance(answers.get("_commit") or "", str):  # a short id of digits, typed without quotes
        answers["_commit"] = str(load_yaml(text).value["_commit"])
    return answers


def find_answers(folder: Path) -> tuple[str, Answers] | None:
    """The name and the content of the answers file that is Threadbook's."""
    for name in reversed(ANSWERS_NAMES):
        file = folder / name
        if file.is_file() and b"book_dir" in (data := file.read_bytes()).replace(b"\0", b""):
            answers = parse_answers(data, name)
            if {"book_dir", "domain"} <= answers.keys():
                return name, answers
    return None


def free_name(folder: Path) -> str:
    return ANSWERS_NAMES[(folder / ANSWERS_NAMES[0]).exists()]
