"""Changing one setting in threadbook.yml, and leaving the user's comments and spelling as they are."""

import json
import re
from typing import Any

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.text import decode, encode_like
from threadbook.base.yaml_loader import load_yaml
from threadbook.book.config import CONFIG_NAME


def with_setting(data: bytes, trail: tuple[str] | tuple[str, str], value: str | None) -> bytes:
    """None removes it."""
    text = decode(data)
    document = load_yaml(text)
    wanted = _settled(document.value or {}, trail, value)
    if wanted == _settled(document.value or {}, (), None):
        return data
    lines = text.removesuffix("\n").split("\n")
    entry = f"{trail[-1]}: {_scalar(value)}" if value else ""
    own, outer = document.lines.get(trail), document.lines.get(trail[:1])
    if len(trail) == 2 and outer and (flow := re.fullmatch(r"(.*?:\s*)\{.*\}(.*)", lines[outer - 1])):
        inner = ", ".join(f"{key}: {_scalar(it)}" for key, it in wanted.get(trail[0], {}).items())
        lines[outer - 1] = f"{flow[1]}{{{inner}}}{flow[2]}"
    elif own and entry:
        indent, comment = re.findall(r"^(\s*).*?(\s+#.*)?$", lines[own - 1])[0]
        lines[own - 1] = indent + entry + comment
    elif own:
        del lines[own - 1]
        if outer and outer != own and trail[0] not in wanted and "#" not in lines[outer - 1]:
            del lines[outer - 1]
    elif outer:
        sibling = next((at for key, at in document.lines.items() if key[:-1] == trail[:1]), None)
        lines.insert(outer, (re.findall(r"^\s*", lines[sibling - 1])[0] if sibling else "  ") + entry)
    else:
        after = document.lines.get(("book_dir",), len(lines))
        lines[after:after] = [f"{trail[0]}:", f"  {entry}"] if len(trail) == 2 else [entry]

    changed = "\n".join([*lines, ""])
    try:
        if _settled(load_yaml(changed).value or {}, (), None) == wanted:
            return encode_like(changed.encode(), data)
    except Unreadable:
        pass
    name = ".".join(trail)
    hint = f"Set `{name}` to {value} there" if value else f"Take `{name}` out"
    raise ThreadbookError(f"{CONFIG_NAME} is too unusual to edit safely", f"{hint}, commit, and try again.")


def _scalar(text: Any) -> str:
    is_plain = isinstance(text, str) and re.fullmatch(r"[\w.][\w./-]*", text)
    return text if is_plain and load_yaml(text).value == text else json.dumps(text, ensure_ascii=False)


def _settled(settings: dict[str, Any], trail: tuple[str, ...], value: str | None) -> dict[str, Any]:
    """A copy with that one change, and without what is empty."""
    copy = dict(settings)
    if trail:
        copy[trail[0]] = _settled(copy.get(trail[0]) or {}, trail[1:], value) if trail[1:] else value
    return {key: it for key, it in copy.items() if it not in (None, {})}
