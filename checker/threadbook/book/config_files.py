"""Reading `threadbook.yml` and the domain files that it extends into one map of settings."""

import copy
import json
import posixpath
import re
from functools import cache, lru_cache
from typing import Any

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.package_data import domain_names, schemas_dir
from threadbook.base.text import decode
from threadbook.base.wording import suggest
from threadbook.base.yaml_loader import KeyPath, Yaml, load_yaml
from threadbook.book.schema_errors import describe_schema_error
from threadbook.book.snapshot import Snapshot, follow_symlinks, join, stored_spelling

FORMAT = 1
ROOT_DOMAIN = "general"
MAX_BYTES = 1 << 20
MAX_LAYERS = 16  # files that extend each other

Settings = dict[str, Any]


class ConfigError(ThreadbookError):
    """A config file is invalid. The message begins with its path."""

    def __init__(self, path: str, line: int | None, message: str, hint: str) -> None:
        super().__init__(f"{path}:{line}: {message}" if line else f"{path}: {message}", hint)


def merge(under: Settings, over: Settings) -> Settings:
    """Return `over` merged into `under`. Maps are merged; lists, plain values and null replace."""
    merged = dict(under)
    for key, value in over.items():
        both_maps = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merge(merged[key], value) if both_maps else value
    return merged


@cache
def domain_settings(name: str) -> Settings:
    """Return the settings of a shipped domain, merged over all that it extends."""
    own: Settings = load_yaml((schemas_dir() / "domains" / f"{name}.yml").read_text("utf-8")).value
    return own if name == ROOT_DOMAIN else _layer(domain_settings(own.get("extends", ROOT_DOMAIN)), own)


def read_limited(snapshot: Snapshot, path: str) -> bytes:
    """Read a config or schema file, following symlinks. Raise `Unreadable` if it is too large."""
    source = follow_symlinks(snapshot, path)
    if snapshot.size(source) > MAX_BYTES:
        raise Unreadable(f"it is larger than {MAX_BYTES:,} bytes", "Make it smaller.")
    return snapshot.read(source)


def read_yaml(snapshot: Snapshot, path: str) -> Yaml:
    """Load a YAML file of the book's configuration. Raise `ConfigError` if it cannot be read."""
    try:
        return _load_cached(read_limited(snapshot, path))
    except Unreadable as error:
        raise ConfigError(path, error.line, error.message, error.hint) from None


def read_settings(snapshot: Snapshot, path: str, seen: list[str]) -> Settings:
    """Return the settings at `path`, merged over all that they extend. Each path tried is added to `seen`."""
    seen.append(path)
    document = read_yaml(snapshot, path)
    own = _normalized(document.value)
    if error := _first_error(json.dumps(own)):
        raise ConfigError(path, document.line_of(error[0]), *error[1:])
    folder = posixpath.dirname(path)
    for name, kind in (own.get("kinds") or {}).items():
        if kind and kind.get("schema"):
            line = document.line_of(("kinds", name, "schema"))
            kind["schema"] = _schema_address(snapshot, path, line, kind["schema"])

    parent = own.get("extends", ROOT_DOMAIN)
    line = document.line_of(("extends",))
    if parent.lower() in domain_names():
        if "extends" in own:
            own["extends"] = parent.lower()
        return _layer(domain_settings(parent.lower()), own)
    if "/" not in parent and not parent.lower().endswith((".yml", ".yaml")):
        raise ConfigError(path, line, f"there is no domain `{parent}`", suggest(parent, domain_names()))
    target = stored_spelling(snapshot, join(folder, parent))
    if target in seen:
        raise ConfigError(path, line, "`extends` leads round in a circle", "Let one file extend a domain.")
    if len(seen) >= MAX_LAYERS:
        raise ConfigError(path, line, f"`extends` leads through more than {MAX_LAYERS} files", "Join some.")
    if target is None or snapshot.stat(target) is None:
        seen.extend([target] if target else [])
        hint = "Name a file in this repository that git does not ignore, relative to this one."
        raise ConfigError(path, line, f"`extends` names {parent}, which is not there", hint)
    return _layer(read_settings(snapshot, target, seen), own)


@lru_cache(maxsize=64)
def _load_cached(data: bytes) -> Yaml:
    return load_yaml(decode(data))


def _layer(under: Settings, own: Settings) -> Settings:
    """Merge one file's settings over those that it extends.

    A key with no value changes nothing, and `rule: warning` is short for `rule: {severity: warning}`.
    """
    own = {key: value for key, value in own.items() if value is not None}
    own["rules"] = {
        name: value if isinstance(value, dict) else {"severity": value}
        for name, value in own.get("rules", {}).items()
    }
    # A removed kind has no files, but its settings stay for the kinds that are like it.
    removed = {"glob": None, "new": None}
    own["kinds"] = {name: removed if kind is None else kind for name, kind in own.get("kinds", {}).items()}
    return merge(under, own)


@cache
def _config_schema() -> Any:
    return json.loads((schemas_dir() / "config.json").read_text("utf-8"))


def _integer_options(rule: str) -> list[str]:
    """Return the names of a rule's options that take a whole number."""
    rules = _config_schema()["properties"]["rules"].get("properties", {})
    options = rules.get(rule, {}).get("then", {}).get("properties", {})
    return [name for name, option in options.items() if option.get("type") == "integer"]


def _normalized(value: Any) -> Any:
    """Return a copy in which capitalised words, curly quotes and quoted numbers are as the schema expects."""
    settings: Any = copy.deepcopy({} if value is None else value)

    def tidy(mapping: Any, key: str, *, lower: bool = True) -> None:
        if isinstance(mapping, dict) and isinstance(mapping.get(key), str):
            word = mapping[key].strip().strip("“”‘’„")
            mapping[key] = word.lower() if lower else word

    def number(mapping: Any, *keys: str) -> None:
        for key in keys if isinstance(mapping, dict) else ():
            if isinstance(mapping.get(key), str) and re.fullmatch("[0-9]{1,15}", mapping[key]):
                mapping[key] = int(mapping[key])

    def parts(key: str) -> dict[str, Any]:
        return settings[key] if isinstance(settings, dict) and isinstance(settings.get(key), dict) else {}

    for key in ("extends", "book_dir"):
        tidy(settings, key, lower=False)
    tidy(settings, "tokenizer")
    tidy(settings, "transcripts")
    number(settings, "format")
    number(parts("context"), "budget")
    tidy(parts("history"), "trunk", lower=False)
    tidy(parts("history"), "since")
    for name, setting in parts("rules").items():
        tidy(parts("rules"), name)
        tidy(setting, "severity")
        number(setting, *_integer_options(name))
    for kind in parts("kinds").values():
        tidy(kind, "category")
        number(isinstance(kind, dict) and kind.get("limits"), "bytes", "tokens")
        tidy(kind, "glob", lower=False)
    return settings


@lru_cache(maxsize=64)
def _first_error(as_json: str) -> tuple[KeyPath, str, str] | None:
    """Return the key path, message and hint of the first error in a file's settings, or None.

    The settings come as JSON so that the result can be cached.
    """
    settings = json.loads(as_json)
    if not isinstance(settings, dict):
        return (), "it must be a set of `name: value` lines", "Begin with `format: 1`."
    if isinstance(settings.get("format"), int) and settings["format"] > FORMAT:
        message = f"this book has format {settings['format']}, and this Threadbook reads format {FORMAT}"
        return ("format",), message, "Install a newer Threadbook."

    from jsonschema import Draft202012Validator  # slow to import, and a folder with no config needs none

    for error in Draft202012Validator(_config_schema()).iter_errors(settings):
        key_path = tuple(error.absolute_path)
        subschema: Any = error.schema
        given: Any = error.instance
        name = ".".join(map(str, key_path))
        if error.validator == "additionalProperties":
            key = next(key for key in given if key not in subschema["properties"])
            message = f"unknown key `{key}`" + (f" under `{name}`" if name else "")
            return (*key_path, key), message, suggest(key, subschema["properties"])
        if error.validator == "required":
            missing = next(key for key in subschema["required"] if key not in given)
            return key_path, f"`{name}` lacks `{missing}`", "Add it."
        return (
            key_path,
            f"`{name}` {describe_schema_error(error)}",
            subschema.get("description", "Correct that line."),
        )
    return None


def _schema_address(snapshot: Snapshot, path: str, line: int | None, name: str) -> str:
    """Return the name of a shipped schema, or a slash and the path of one in the repository."""
    shipped = sorted(file.name for file in (schemas_dir() / "records").glob("*.json"))
    if name in shipped:
        return name
    target = stored_spelling(snapshot, join(posixpath.dirname(path), name))
    if target is None or snapshot.stat(target) is None:
        hint = "Name a JSON file in this repository, relative to this one, or a shipped schema. "
        raise ConfigError(path, line, f"the schema {name} is not there", hint + suggest(name, shipped))
    return "/" + target
