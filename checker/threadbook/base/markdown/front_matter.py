"""Front matter as people type it: where it ends, and what its writer meant."""

import json
import re
from typing import Any, NamedTuple

from threadbook.base.errors import Unreadable
from threadbook.base.patterns import lazy_pattern
from threadbook.base.yaml_loader import MAX_DEPTH, MAX_VALUES, Yaml, load_yaml

_STANDARD = lazy_pattern(r"---[ \t]*\n(?![ \t]*\n)(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_OPENS_WITH_KEY = lazy_pattern(r"(?:[ \t]*(?:#.*)?\n)*+[ \t]*(?:\{\s*(?=\"))?[\"']?\w[^:\n]{0,60}:(?:\s|$)")
# An editor turns dashes into a long one, and a web page brings no-break and zero-width spaces.
_DELIMITER = (
    r"[ \t\u00a0\u200b\ufeff]*+(?:[-–—−]{2,8}|[–—]|\+\+\+|\.\.\.|…)(?:yaml)?[ \t\u00a0\u200b]*+(?:\n|\Z)"
)
_OPENING = lazy_pattern(rf"\s*+{_DELIMITER}")
_KEY = r"(?P<lead>[ \t]*+(?:- )?)[\"'“‘]?(?P<key>\w[\w -]{0,40}?)[\"'”’]?[ \t]*(?P<sign>:(?!//)|：|=)"
_USUAL_KEY = r"title|status|date|tags|alias(?:es)?|supersedes|(?:un|not.)?known.?(?:to|by)|order|privacy"
# `--- status: done` on one line, or `status done` without its colon.
_BROKEN_START = rf"\s*+--- *+(?:(?:{_USUAL_KEY}):|\n(?:{_USUAL_KEY}) [^:=\n]++\n---)"
_WIKI_LINKS = r"(?:(?:\[\[(?![\d\s.]+,)[^\[\]\"]++\]\]|\[[^\[\]]*+\]\([^()]*+\))[,; ]*+)++"
_CURLY_QUOTED = r"[“„][^“”]*+[”“]|‘[^‘’]*+’"


class Problem(NamedTuple):
    """A mistake in front matter that is reported as a finding, while the rest of the record is still read."""

    message: str
    hint: str
    line: int
    is_read: bool = True  # false if the fields are lost


class FrontMatter(NamedTuple):
    end: int = 0  # where the body begins, in characters
    lines: range = range(0)  # the lines between the delimiters
    fields: Yaml = Yaml()
    problem: Problem | None = None


def read_front_matter(text: str) -> FrontMatter:
    """Return the front matter of a text, which is empty if there is none.

    Raise `Unreadable` if it is between two `---` lines as usual, but is not valid YAML.
    """
    match = _STANDARD.match(text)
    if not match or (match[1] and not _OPENS_WITH_KEY.match(match[1])):
        return _read_mistyped(text)
    try:
        return _read_yaml(match[1] or "", 2, match.end())
    except Unreadable as error:
        # What looked like the closing line may be a horizontal rule further down.
        shorter = _read_mistyped(text[: match.end(1)])
        if shorter.end and not shorter.problem:
            return shorter
        if shorter.end and shorter.problem and re.match(r"\n*# ", text[shorter.end :]):
            hint = "Put a line `---` under its last field."
            raise Unreadable(shorter.problem.message, hint, shorter.problem.line) from None
        raise Unreadable(f"in the front matter, {error.message}", error.hint, error.line) from None


def _read_mistyped(text: str) -> FrontMatter:
    """Read front matter whose delimiters or first line are unusual. A horizontal rule opens none."""
    if "---" in text[:20] and (broken := re.match(_BROKEN_START, text)):
        hint = "Put `---` on a line of its own, and under it one `name: value` on each line."
        line = broken[0].count("\n") + 1
        return FrontMatter(problem=Problem("the front matter cannot be read", hint, line, is_read=False))
    opening = _OPENING.match(text)
    if not opening:
        return FrontMatter()
    start, first_line = opening.end(), opening[0].count("\n") + 1
    closing = re.compile(f"(?m)^{_DELIMITER}").search(text, start)
    between = text[start : closing.start()] if closing else ""
    is_closed = _holds_fields(between, is_closed=True)
    if closing and is_closed:
        source, end = between, closing.end()
    else:  # the fields end at the first blank line, heading or sentence
        end = len(text) - len(text[start:].lstrip("\n"))
        field_line = re.compile(rf"(?:{_KEY}|[ \t]++\S|- ).*\n?")
        while found := field_line.match(text, end):
            end = found.end()
        source = text[start:end]
        is_after_a_rule = source[:1] == "\n" and not re.search(rf"(?m)^(?:{_USUAL_KEY})\b", source)
        if is_after_a_rule or not _holds_fields(source, is_closed=False):
            return FrontMatter()
    try:
        front = (_read_toml if "+" in opening[0] and "=" in source else _read_yaml)(source, first_line, end)
    except Unreadable as error:
        message = f"in the front matter, {error.message}"
        return FrontMatter(problem=Problem(message, error.hint, error.line or first_line, is_read=False))
    if not is_closed:
        last = front.lines[-1]
        hint = f"It is read up to line {last}. Put a line `{opening[0].strip()}` under its last field."
        return front._replace(problem=Problem("the front matter has no closing line", hint, last))
    return front


def _holds_fields(source: str, *, is_closed: bool) -> bool:
    """Return whether the lines are meant as fields, as `status: done` is and `Mira: Who is it?` is not."""
    lines = source.split("\n", MAX_VALUES)
    filled = [line for line in lines if line.strip()]
    keys = [found["key"] for line in filled if (found := re.match(_KEY, line))]
    if not keys or re.match(r"\s*#+ .*\n(?:\s*\n|\W*[A-Z])", source):  # a title
        return False
    others = [line for line in filled if not re.match(rf"{_KEY}|\s|[-#\[\]{{}}]", line)]
    is_compact = is_closed and "\n\n" not in source.lstrip("\n")
    if any(re.fullmatch(_USUAL_KEY, key.lower()) for key in keys):
        return not others or (is_compact and len(others) <= len(keys))
    is_name = r"\w[\w-]*" if is_compact else r"[a-z][\w-]*"
    is_list = filled[0].startswith("- ")
    return not (others or is_list) and all(re.fullmatch(is_name, key) for key in keys)


def _read_yaml(source: str, first_line: int, end: int) -> FrontMatter:
    """Repair common typing habits, such as `status:done` or `status = done`, and load the YAML."""
    lines, problem = source.removesuffix("\n").split("\n") if source else [], None
    filled = [line for line in lines if line.strip() and not line.lstrip().startswith("#")]
    if filled and all(line.startswith(("- ", " ")) for line in filled):  # a list of fields
        lines = [re.sub("^- ", "  ", line) for line in lines]
    margin = re.match(" *(?:- )?", filled[0]).end() if filled else 0  # type: ignore[union-attr]
    in_block_text = False
    for index, line in enumerate(lines[:MAX_VALUES]):
        key = re.match(_KEY, line)
        if key and len(key["lead"]) == margin and "-" not in key["lead"]:
            value = line[key.end() :].strip()
            is_usual = key["sign"] == ":" and not line[key.end() : key.end() + 1].strip()
            if not is_usual and re.match(r"[^\s\"']*:(?:\s|$)", value):
                continue  # a key such as `og:title`
            lead = f"{key[0]} " if is_usual else f"{key['lead']}{key['key']}: "
            in_block_text = value.startswith(("|", ">"))
        elif not in_block_text and (item := re.match(r" *- +", line)):
            lead, value = item[0], line[item.end() :].strip()
        else:
            continue
        following = "".join(lines[index + 1 : index + 2])
        continues = len(following) - len(following.lstrip(" -")) > len(re.sub(r"[^ -].*", "", lead))
        repaired = value if continues else _with_needed_quotes(value)
        lines[index] = lead + repaired
        if cut := re.match(r"[^\s\"'\[{|>#][^#]*\s(#[^\s#]+)", repaired):
            message = f"in the front matter, `{cut[1][:40]}` starts a comment, so the value ends before it"
            hint = "Put the value in quotes. If a comment is meant, put a space after the `#`."
            problem = problem or Problem(message, hint, first_line + index)
    fields = load_yaml("".join(f"{line}\n" for line in lines), first_line=first_line, digits=6)
    return FrontMatter(end, range(first_line, first_line + len(lines)), fields, problem)


def _with_needed_quotes(value: str) -> str:
    """Add the quotes that YAML needs to read `[[Note]]`, `Issue #12`, `#done` or `“Rain”` as text."""
    if re.fullmatch(_CURLY_QUOTED, value):
        return _quoted(value[1:-1])
    if re.fullmatch(_WIKI_LINKS, value) or re.match(r"#[^\s#]|[^\s\"'\[{|>#][^#]*\s#(?:\d| \d+$)", value):
        return _quoted(re.sub(r"\s#\s(?!\d+$).*", "", value))
    if value.startswith("[") and '"' not in value and "'" not in value:
        item = rf"(?<=[\[,]) *+({_CURLY_QUOTED}|#[^\s,\[\]]++)(?= *[,\]])"
        return re.sub(item, lambda found: _quoted(found[1].strip("“”„‘’")), value)
    return value


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _read_toml(source: str, first_line: int, end: int) -> FrontMatter:
    """Read TOML between `+++` lines, as Hugo and Zola write it."""
    import tomllib  # few books have any TOML

    try:
        value = _dates_as_text(tomllib.loads(source), 0)
    except (ValueError, RecursionError) as error:
        cause = re.sub(r" \(at .*", "", str(error))
        line = re.search(r"at line (\d+)", str(error))
        number = first_line + int(line[1]) - 1 if line else None
        raise Unreadable(f"the TOML is not valid: {cause}", "Text needs straight quotes.", number) from None
    fields, lines = Yaml(value), source.removesuffix("\n").split("\n")
    for number, text in enumerate(lines, first_line):
        if key := re.match(_KEY, text):
            fields.lines.setdefault((key["key"],), number)
    return FrontMatter(end, range(first_line, first_line + len(lines)), fields)


def _dates_as_text(value: Any, depth: int) -> Any:
    """Turn the dates in a TOML value into text, which is how YAML front matter has them."""
    if depth > MAX_DEPTH:
        raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
    if isinstance(value, dict):
        return {key: _dates_as_text(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_dates_as_text(item, depth + 1) for item in value]
    return value if isinstance(value, str | int) else str(value)
