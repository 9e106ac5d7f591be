"""Commands that an agent may not run: those that skip the check, and those that are a person's."""

from __future__ import annotations

from threadbook.extras.hooks.programs import Program, git_words, past_options

# The words that begin each, after `threadbook`, and what it does.
PERSONS_COMMANDS = {
    ("waive",): "accepts a finding",
    ("inbox", "review"): "decides what enters the book",
    ("note", "promote"): "makes a note a part of the book",
    ("task", "approve"): "approves a task",
}

_SKIPS = (
    "{what} would skip the book's check. Run the command without it. If the check then fails, "
    "mend what it names (`threadbook check --fix` may), or ask the user."
)
_PERSONS = (
    "`threadbook {name}` {does}, and only a person may run it. "
    "Give the user the exact command and your reason, and go on with other work."
)
_VERIFIED = ("commit", "merge", "pull", "push", "rebase", "am")
_HOOK_SETTINGS = ("core.hookspath", "threadbook.installhooks")
_TAKES_VALUE = ("--message", "--file", "--author", "--date", "--trailer", "--template", "--fixup", "--squash")


def why_reserved(program: Program) -> str | None:
    for variable in program.variables:
        if variable.startswith("SKIP=") and "threadbook" in variable:
            return _SKIPS.format(what="SKIP")
        if variable.startswith("GIT_CONFIG_") and "core.hookspath" in variable.lower():
            return _SKIPS.format(what="Setting core.hooksPath")
    if program.name == "git":
        what = _skipping(*git_words(program))
        return what and _SKIPS.format(what=what)
    if program.name == "threadbook":
        return _persons(past_options(program, ("-C",))[1])
    return None


def _persons(words: list[str]) -> str | None:
    if words[-1:] in (["--help"], ["-h"]) and not (len(words) > 1 and words[-2].startswith("-")):
        return None
    if words[:1] == ["redact"] and "--rotated" in words:
        return _PERSONS.format(name="redact --rotated", does="vouches that a key was revoked")
    if words[:1] == ["redact"] and "--unpushed" in words:
        return _PERSONS.format(name="redact --unpushed", does="rewrites commits")
    if words[:1] == ["import"] and "--all" in words:
        return _PERSONS.format(name="import --all", does="commits every conversation of an account")
    named = [
        it for before, it in zip(["", *words], words, strict=False) if "--format" not in (before, it[:8])
    ]
    for name, does in PERSONS_COMMANDS.items():
        if tuple(named[: len(name)]) == name:
            return _PERSONS.format(name=" ".join(name), does=does)
    return None


def _skipping(options: list[str], words: list[str]) -> str | None:
    name, args = words[0] if words else "", words[1:]
    if name == "send-pack":  # it pushes, and runs no hook
        return "`git send-pack`"
    if name == "config":
        key = next((at for at, it in enumerate(args) if it.lower() in _HOOK_SETTINGS), None)
        is_read = any(it.removeprefix("--").startswith("get") for it in args)
        is_set = key is not None and (args[key + 1 :] or any("unset" in it for it in args))
        return f"Changing {args[key]}" if key is not None and is_set and not is_read else None
    if name not in _VERIFIED:
        return None
    if any("core.hookspath=" in it.lower() for it in options):
        return "Setting core.hooksPath"
    is_value = False
    for arg in args:
        if is_value:
            is_value = False
        elif arg == "--":
            break
        elif arg.startswith("--"):
            if len(arg) >= len("--no-veri") and "--no-verify".startswith(arg):  # git takes any start of it
                return "`--no-verify`"
            is_value = arg in _TAKES_VALUE
        elif arg.startswith("-") and name in ("commit", "merge"):
            # In a cluster such as -anm, all that follows a letter with a value is that value.
            end = next((at for at, letter in enumerate(arg) if letter in "mFCctSu"), len(arg))
            if "n" in arg[:end] and name == "commit":
                return "`-n` (`--no-verify`)"
            is_value = end == len(arg) - 1 and arg[end] in "mFCct"
    return None
