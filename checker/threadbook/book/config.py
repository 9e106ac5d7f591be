"""A book's settings: reading `threadbook.yml` and what it extends, and the kind of each path."""

import copy
import json
import posixpath
import re
import warnings
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache
from itertools import groupby
from typing import Any, Literal, NamedTuple

from threadbook.base.clients import bootstrap_names
from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.package_data import domain_names, schemas_dir
from threadbook.base.patterns import lazy_pattern
from threadbook.base.text import decode
from threadbook.base.wording import suggest
from threadbook.base.yaml_loader import KeyPath, Yaml, load_yaml
from threadbook.book.kinds import Glob, Kind, as_names, fold
from threadbook.book.schema_errors import describe_schema_error
from threadbook.book.snapshot import Snapshot, follow_symlinks, join, stored_spelling

FORMAT = 1
ROOT_DOMAIN = "general"
MAX_BYTES = 1 << 20
MAX_LAYERS = 16  # files that extend each other

Settings = dict[str, Any]

ACTIONS = ("deny", "rewrite", "inject")

_ACTIONS_BY_EVENT = {"start": ("inject",), "prompt": ("deny", "inject"), "tool": ACTIONS, "stop": ("deny",)}
_ESCAPE_OR_SET = lazy_pattern(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]", re.DOTALL)

CONFIG_NAME = "threadbook.yml"
TASKS_NAME = "tasks.md"
WAIVERS_NAME = ".threadbook/waivers.yml"
BASELINE_NAME = ".secrets.baseline"
# The files that show that a folder with no config is a book: a bootstrap, a state and rules, in lower case.
BOOK_MARKER_FILES = (tuple(map(str.lower, bootstrap_names())), ("state.md",), ("rules.md",))
MAX_KINDS = 200
MAX_GLOBS = 1000  # of kinds and owners together
MAX_GLOB_LENGTH = 300

Severity = Literal["error", "warning", "off"]
SEVERITIES: tuple[Severity, ...] = ("off", "warning", "error")  # from lax to strict

_NOT_INHERITED = ("glob", "new", "imports", "description", "like")
_README = lazy_pattern(r"readme(\.[^/]*)?")
_ANSWERS = lazy_pattern(r"\.copier-answers(\.threadbook)?\.yml")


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
    if name != ROOT_DOMAIN:
        return _layer(domain_settings(own.get("extends", ROOT_DOMAIN)), own)
    # A new client's bootstrap counts without an edit of the domain.
    globs = own["kinds"]["bootstrap"]["glob"]
    globs += [f"/{file}" for file in bootstrap_names() if f"/{file}" not in globs]
    return own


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
    tidy(parts("history"), "merges")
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


class Policy(NamedTuple):
    """One of the config's `policies`: what a client's hook denies, rewrites or injects at an event."""

    name: str
    event: str
    tools: tuple[str, ...]
    paths: tuple[str, ...]
    pattern: str | None
    needle: str  # plain text that every match holds, so that most calls need no regular expression
    action: str
    text: str


def policies_of(path: str, settings: Settings) -> list[Policy]:
    """Return the policies in the order of the config at `path`. Raise `ConfigError` if one is invalid."""
    listed = settings.get("policies") or {}
    return [_policy(path, name, policy) for name, policy in listed.items() if policy is not None]


def _policy(path: str, name: str, settings: Settings) -> Policy:
    def invalid(message: str, hint: str) -> ConfigError:
        return ConfigError(path, None, f"the policy `{name}` {message}", hint)

    actions = [action for action in ACTIONS if settings.get(action) is not None]
    event, pattern = settings.get("event") or "tool", settings.get("pattern")
    if len(actions) != 1:
        raise invalid(
            f"has {' and '.join(actions) or 'no action'}", "Give it one of deny, rewrite and inject."
        )
    action, text = actions[0], settings[actions[0]]
    if action not in _ACTIONS_BY_EVENT[event]:
        raise invalid(
            f"cannot {action} at the event {event}", f"There it can {' or '.join(_ACTIONS_BY_EVENT[event])}."
        )
    if event != "tool" and (settings.get("tool") or settings.get("path")):
        raise invalid(f"names a tool or a path, and the event {event} has none", "Take that line out.")
    if action == "rewrite" and pattern is None:
        raise invalid("has no `pattern` to rewrite", "Add the regular expression whose matches it replaces.")
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern or "").sub(text if action == "rewrite" else "", "")
    except (re.error, IndexError, OverflowError, RecursionError) as error:
        hint = "Write it in Python's syntax, between single quotes."
        raise invalid(f"has an invalid regular expression: {error}", hint) from None
    tools, paths = as_names(settings.get("tool")), as_names(settings.get("path"))
    return Policy(name, event, tools, paths, pattern, _required_text(pattern or ""), action, text)


def _required_text(pattern: str) -> str:
    """Return text that every match of `pattern` contains, or "" if none is certain.

    That is the longest run of plain characters outside all groups: `git push.*(-f|--force)` gives `git push`.
    """
    bare = _ESCAPE_OR_SET.sub(".", pattern)
    if re.search(r"\\[xuUN0-9]", pattern) or re.search(r"\(\?[a-zA-Z#-]", bare):
        return ""
    while (flatter := re.sub(r"\([^()]*\)", ".", bare)) != bare:
        bare = flatter
    if "|" in bare:
        return ""
    bare = re.sub(r"(?s).?(?:[*?]|\{[^}]*\}?)", ".", bare)
    return max(re.findall(r"[\w /=:,@-]+", bare), key=len, default="")


def looks_like_book(file_names: Iterable[str]) -> bool:
    """Return whether a folder with no config is a book: it has two of a bootstrap, a state and rules."""
    present = {name.lower() for name in file_names}
    return sum(not present.isdisjoint(group) for group in BOOK_MARKER_FILES) >= 2


def load_config(snapshot: Snapshot, root: str, seen: list[str] | None = None) -> "Config":
    """Load the config of the book at `root`, which is a folder with a final slash, or "" for the top.

    Each config file that is looked for is added to `seen`, even if loading fails.
    """
    seen = [] if seen is None else seen
    if snapshot.stat(root + CONFIG_NAME) is None:
        return Config(root, domain_settings(ROOT_DOMAIN))
    settings = read_settings(snapshot, root + CONFIG_NAME, seen)
    return Config(root, settings, tuple(seen))


class Config:
    """A book's merged settings. Paths are relative to the repository, and folders end in a slash."""

    def __init__(self, root: str, settings: Settings, sources: tuple[str, ...] = ()) -> None:
        self.root = root
        self.settings = settings
        self.sources = sources  # the files of the repository that it was read from
        self.path = root + CONFIG_NAME
        folder = join(root, settings["book_dir"])
        if folder is None or not f"{folder}/".startswith(root):
            raise self._error("`book_dir` is outside this file's folder", "Name a folder under it, or `.`.")
        self.folder = "" if folder == "." else folder + "/"
        self._check_limits()
        self.kinds = {name: self._kind(name) for name in settings["kinds"]}
        history = settings.get("history") or {}
        self.squashes: bool = history.get("merges") == "squash"
        self.trunk: str | None = history.get("trunk") or ("main" if self.squashes else None)
        self.since: str | None = history.get("since")
        self._check_references()
        self.policies = policies_of(self.path, settings)
        self._globs_by_folder: dict[str, list[tuple[Glob, Kind]]] = {}
        self._kind_by_path: dict[str, Kind | None] = {}

    def severity(self, rule: str, default: Severity) -> Severity:
        severity: Severity = self.option(rule, "severity", default)
        return severity

    def option(self, rule: str, name: str, default: Any) -> Any:
        """Return the value that the config gives to an option of a rule, or else `default`."""
        return self.settings.get("rules", {}).get(rule, {}).get(name, default)

    @property
    def budget(self) -> int:
        budget: int = self.settings["context"]["budget"]
        return budget

    @cached_property
    def owners(self) -> dict[str, tuple[str, ...]]:
        """Each agent's paths as the config writes them, by the agent's name in lower case."""
        listed = self.settings.get("owners") or {}
        return {agent.casefold(): as_names(paths) for agent, paths in listed.items() if paths is not None}

    def owns(self, agent: str, path: str) -> bool:
        """Return whether `owners` gives this path to the agent."""
        patterns = [form for pattern in self.owners[agent] for form in (pattern, pattern.rstrip("/") + "/")]
        return any(self.glob(pattern).matches(fold(path)) for pattern in patterns)

    def glob(self, pattern: str) -> Glob:
        """Parse a pattern, which is relative to the book's folder unless it starts with a slash."""
        return Glob.parse(self.root if pattern.startswith("/") else self.folder, pattern)

    def kind_of(self, path: str) -> Kind | None:
        if path not in self._kind_by_path:
            self._kind_by_path[path] = self._match(fold(path))
        return self._kind_by_path[path]

    def kinds_of(self, paths: Iterable[str]) -> dict[str, Kind]:
        """Return the kind of each of these paths that has one. For many, this is faster than `kind_of`."""
        kinds = {}
        for folder, in_folder in groupby(paths, lambda path: path.rpartition("/")[0]):
            # If the best glob takes everything in a folder, only hidden files and READMEs need a closer look.
            best = self._candidates(fold(folder))[:1]
            is_uniform = best and best[0][0].wild == ("**",) and "/." not in f"/{folder}"
            for path in in_folder:
                is_plain = is_uniform and folder and path[len(folder) + 1] not in ".rR"
                if kind := best[0][1] if is_plain else self.kind_of(path):
                    kinds[path] = kind
        return kinds

    def protects(self, path: str) -> bool:
        """Return whether the file is append-only."""
        kind = self.kind_of(path)
        return kind is not None and kind.category == "append-only"

    def tasks_path(self, existing: Iterable[str] = ()) -> str:
        """Return the path of the task list, in the letter case that it has among `existing`.

        That is the file that the kind `tasks` names, or else tasks.md in the book's folder.
        """
        patterns = self.kinds["tasks"].patterns if "tasks" in self.kinds else ()
        name = next((pattern for pattern in patterns if not self.glob(pattern).wild), TASKS_NAME)
        path = join(self.root if name.startswith("/") else self.folder, name.lstrip("/")) or TASKS_NAME
        spellings = {other for other in existing if other.lower() == path.lower()}
        return path if path in spellings else min(spellings, default=path)

    def is_default_tasks_file(self, path: str) -> bool:
        """Return whether this is tasks.md in the book's folder, which is saved even if it has no kind."""
        return path == self.folder + TASKS_NAME

    def is_answers_file(self, path: str) -> bool:
        """Return whether this is the file in which Copier keeps the answers for this book."""
        return path.startswith(self.root) and bool(_ANSWERS.fullmatch(path, len(self.root)))

    def claims(self, path: str) -> bool:
        """Return whether a file belongs to the book: it has a kind, or is among files that have one."""
        folded = fold(path)
        if folded.startswith(self._claimed_folders):
            return True
        if folded.startswith(self._glob_starts) and self.kind_of(path):
            return True
        if not path.startswith(self.root) or "/" in (name := folded[len(fold(self.root)) :]):
            return False
        return name.startswith(".") or name.endswith(".md") or bool(_README.fullmatch(name))

    def claimed(self, paths: Iterable[str]) -> list[str]:
        """Return those of the paths that belong to the book. For many, this is faster than `claims`."""
        folders = self._claimed_folders
        return [path for path in paths if path.startswith(folders) or self.claims(path)]

    def reaches(self, folder: str) -> bool:
        """Return whether a file that the book claims can be in this folder, or below it."""
        folded = fold(folder)
        return folded.startswith(self._wildcard_folders) or any(
            start.startswith(folded)
            for start in (*self._glob_starts, *self._claimed_folders, fold(self.root))
        )

    @property
    def layout(self) -> tuple[object, ...]:
        """All that decides which files belong to the book, and their kinds. It serves as a cache key."""
        return self.root, self.folder, [(glob, kind.lineage) for glob, kind in self._globs]

    @cached_property
    def _wildcard_folders(self) -> tuple[str, ...]:
        return (*self._claimed_folders, *{glob.fixed for glob, _ in self._globs if glob.wild})

    @cached_property
    def folders(self) -> frozenset[str]:
        """The folders of all kinds, and their parents, case-folded and without a final slash."""
        fixed = {glob.fixed for kind in self.kinds.values() for glob in kind.globs}
        return frozenset(path[:end] for path in fixed for end, char in enumerate(path) if char == "/")

    @cached_property
    def _glob_starts(self) -> tuple[str, ...]:
        return tuple({glob.fixed for glob, _ in self._globs})

    @cached_property
    def _claimed_folders(self) -> tuple[str, ...]:
        folders = {glob.fixed for glob, _ in self._globs if glob.wild}
        folders |= {fold(self.folder), fold(self.folder) + "scratch/"}
        return tuple(folder for folder in folders if len(folder) > len(self.root))

    @cached_property
    def _globs(self) -> list[tuple[Glob, Kind]]:
        """Every kind's globs, the most specific first. On a tie, the derived or later kind wins."""
        pairs = [(glob, kind) for kind in reversed(self.kinds.values()) for glob in kind.globs]
        pairs += [(Glob(fold(path), ()), self.kinds["config"]) for path in self.sources]
        return sorted(pairs, key=lambda pair: (pair[0].specificity, len(pair[1].lineage)), reverse=True)

    def _candidates(self, folder: str) -> list[tuple[Glob, Kind]]:
        """Return the globs that could match a file in a case-folded folder, the most specific first."""
        if folder not in self._globs_by_folder:
            self._globs_by_folder[folder] = [pair for pair in self._globs if pair[0].reaches(folder)]
        return self._globs_by_folder[folder]

    def _match(self, folded: str) -> Kind | None:
        """Return the kind of a case-folded path. Wildcards match no hidden file and no README."""
        folder, _, name = folded.rpartition("/")
        for glob, kind in self._candidates(folder):
            if glob.matches(folded):
                hidden = glob.wild and "/." in "/" + folded[len(glob.fixed) :]
                return None if hidden or (glob.wild and name.partition(".")[0] == "readme") else kind
        return None

    def _kind(self, name: str) -> Kind:
        """Build a kind from its own settings, merged over those that it inherits through `like`."""
        lineage = tuple(self._lineage(name))
        settings: Settings = {}
        for ancestor in reversed(lineage):
            inherited = {key: value for key, value in settings.items() if key not in _NOT_INHERITED}
            settings = merge(inherited, self.settings["kinds"][ancestor])
        if "glob" not in settings:
            known = [
                other for other, other_settings in self.settings["kinds"].items() if "glob" in other_settings
            ]
            hint = "A new kind needs one, such as `glob: notes/*.md`. To change a kind, use its name. "
            raise self._error(f"the kind `{name}` has no `glob`", hint + suggest(name, known))
        return Kind(lineage, tuple(self.glob(pattern) for pattern in as_names(settings["glob"])), settings)

    def _lineage(self, name: str) -> Iterator[str]:
        listed = self.settings["kinds"]
        seen = [name]
        yield name
        while parent := listed[seen[-1]].get("like"):
            if parent in seen:
                raise self._error(f"the kind `{name}` ends up `like` itself", "Take one `like` out.")
            if parent not in listed:
                raise self._error(
                    f"`{seen[-1]}` is like `{parent}`, which is no kind", suggest(parent, listed)
                )
            seen.append(parent)
            yield parent

    def _check_limits(self) -> None:
        kinds = self.settings["kinds"].values()
        if len(kinds) > MAX_KINDS:
            raise self._error(f"there are more than {MAX_KINDS} kinds", "Join some.")
        globs = [glob for kind in kinds for glob in as_names(kind.get("glob"))]
        globs += [
            glob for patterns in (self.settings.get("owners") or {}).values() for glob in as_names(patterns)
        ]
        if len(globs) > MAX_GLOBS:
            raise self._error(f"there are more than {MAX_GLOBS:,} globs", "Join some with wildcards.")
        if len(longest := max([self.folder, *globs], key=len)) > MAX_GLOB_LENGTH:
            raise self._error(f"`{longest[:40]}…` has more than {MAX_GLOB_LENGTH} characters", "Shorten it.")

    def _check_references(self) -> None:
        loaded = [line["kind"] for line in self.settings["context"].get("load", [])]
        published = [kind.settings["publish"] for kind in self.kinds.values() if kind.settings.get("publish")]
        for key, name in [*(("context.load", n) for n in loaded), *(("publish", n) for n in published)]:
            if name not in self.kinds:
                raise self._error(f"`{key}` names `{name}`, which is no kind", suggest(name, self.kinds))
        if self.since is not None and not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", self.since):
            hint = "A name or a short id can come to mean another commit. `git rev-parse` prints a full one."
            raise self._error("`history.since` is not a full commit id", hint)

    def _error(self, message: str, hint: str) -> ConfigError:
        return ConfigError(self.path, None, message, hint)
