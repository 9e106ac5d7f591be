"""The one file: data, style and script, under a policy that lets nothing else load or run."""

import hashlib
import html
import json
from base64 import b64encode
from collections.abc import Mapping
from importlib.resources import files
from string import Template
from typing import Any

MARK = b'<meta name="generator" content="threadbook site">'

_STYLES = ("base", "grid", "views")
_SCRIPTS = (
    "dom",
    "grid",
    "telling",
    "threads",
    "revisions",
    "budgets",
    "findings",
    "prose",
    "records",
    "app",
)


def render(data: Mapping[str, Any]) -> bytes:
    style = "".join(_asset(f"{name}.css") for name in _STYLES)
    script = '"use strict";\n' + "".join(_asset(f"{name}.js") for name in _SCRIPTS)
    page = Template(_asset("page.html")).substitute(
        title=html.escape(data["title"]),
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        # With no `<` in it, no text can end the element that holds it.
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
    )
    return page.encode(errors="replace")


def _asset(name: str) -> str:
    return (files("threadbook.extras.site") / "assets" / name).read_text("utf-8")


def _hash(text: str) -> str:
    return "sha256-" + b64encode(hashlib.sha256(text.encode()).digest()).decode()
