"""What a shell command plainly does to files. What a script does, only the commit's check can see."""

from __future__ import annotations

import os

from threadbook.extras.clients.calls import Change
from threadbook.extras.hooks.programs import Program, git_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from threadbook.extras.hooks.shell import Command

_DRY = ("-n", "--dry-run")
_MOST_PRINTED = 1 << 22  # characters from a format that is used again and again


def changes_of(program: Program) -> list[Change]:
    """With whole paths."""
    command = program.command
    text = _printed(command) if command.outputs else None
    return [
        *_of_program(program),
        *(
            Change("append" if appends else "put", program.path(word), text)
            for word, appends in command.outputs
            if not word.startswith("/dev/")
        ),
    ]


def named_paths(program: Program) -> list[str]:
    """Every word that could name a file."""
    words = [it.partition("=")[2] if it.startswith("-") else it for it in program.args]
    return _expanded(program, [it for it in (*words, *program.command.inputs) if it and "\n" not in it])


def _of_program(program: Program) -> list[Change]:
    name, args, command = program.name, program.args, program.command
    if name == "git":
        options, words = git_words(program)
        if words[:1] not in (["rm"], ["mv"]) or any(it in _DRY for it in words):
            return []
        folders = [options[at + 1] for at, flag in enumerate(options[:-1]) if flag == "-C"]
        program = Program(command, os.path.join(program.folder, *folders), words, [])
        name, args = program.name, program.args
    if name in ("rm", "unlink", "shred", "remove-item"):
        return [Change("delete", path) for path in _operands(program)]
    if name in ("mv", "cp"):
        return _transfers(program)
    if name == "tee":
        appends = "-a" in args or "--append" in args
        text = _fed(command)
        return [Change("append" if appends else "put", path, text) for path in _operands(program)]
    if name == "truncate" or (name in ("sed", "perl") and any(map(_is_in_place, args))):
        return [Change("put", path) for path in _operands(program) if os.path.isfile(path)]
    if name in ("apply_patch", "applypatch"):
        from threadbook.extras.clients.patches import changes_in

        changes = changes_in(_fed(command) or "\n".join(args))
        for change in changes:
            change.path, change.source = (
                program.path(change.path),
                change.source and program.path(change.source),
            )
        return changes
    return []


def _transfers(program: Program) -> list[Change]:
    paths = _operands(program)
    if len(paths) < 2 or any(it in ("-n", "--no-clobber") for it in program.args):
        return []
    target = paths.pop(0 if "-t" in program.args else -1)
    is_into = os.path.isdir(target) or target.endswith("/") or len(paths) > 1
    return [
        Change(
            "move" if program.name == "mv" else "copy",
            os.path.join(target, os.path.basename(source.rstrip("/"))) if is_into else target,
            source=source,
        )
        for source in paths
    ]


def _is_in_place(arg: str) -> bool:
    letters = arg[1:].partition(".")[0]
    return arg.startswith("--in-place") or (arg[:1] == "-" and letters.lstrip("0Enprsuwz").startswith("i"))


def _operands(program: Program) -> list[str]:
    return _expanded(program, [it for it in program.args if it and not it.startswith("-")])


def _expanded(program: Program, words: list[str]) -> list[str]:
    paths: list[str] = []
    for word in words:
        if word in program.command.patterns:
            import glob

            paths += map(program.path, sorted(glob.glob(word, root_dir=program.folder)) or [word])
        else:
            paths.append(program.path(word))
    return paths


def _fed(command: Command) -> str | None:
    if command.document is None and command.piped_from:
        source = command.piped_from
        return source.document if source.words == ["cat"] else _printed(source, follow=False)
    return command.document


def _printed(command: Command, *, follow: bool = True) -> str | None:
    """What a command prints, where the line itself says so."""
    name, *args = command.words or [":"]
    if name == "echo":
        flags = args.pop(0) if args and args[0] in ("-n", "-e", "-en", "-ne") else ""
        text = " ".join(args) + "\n" * ("n" not in flags)
        return text.replace("\\n", "\n") if "e" in flags else text
    if name == "printf" and args:
        pieces = args[0].replace("\\n", "\n").replace("\\t", "\t").split("%s")
        slots, values = len(pieces) - 1, args[1:]
        rounds = (
            [values[at : at + slots] for at in range(0, len(values), slots)] if slots and values else [[]]
        )
        if len(rounds) > 1 and len(rounds) * len(args[0]) > _MOST_PRINTED:
            return None
        return "".join(a + b for it in rounds for a, b in zip(pieces, it + [""] * len(pieces), strict=False))
    return _fed(command) if name == "cat" and not args and follow else None
