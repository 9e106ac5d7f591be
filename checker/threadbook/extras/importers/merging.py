"""Carrying a change in the source over to a record that its owner may have edited since."""

from difflib import SequenceMatcher


def merge(base: str, theirs: str, ours: str) -> str:
    """`ours`, changed as `base` was to give `theirs`. A line that `ours` edited or added always stays."""
    old, new, own = (text.rstrip("\n").split("\n") if text else [] for text in (base, theirs, ours))
    blocks = _matcher(old, own).get_matching_blocks()
    kept = {a + step: b + step for a, b, size in blocks for step in range(size)}
    dropped: set[int] = set()
    added: dict[int, list[str]] = {}
    for action, start, stop, first, last in _matcher(old, new).get_opcodes():
        if action == "equal":
            continue
        dropped |= {kept[line] for line in range(start, stop) if line in kept}
        above = next((kept[line] + 1 for line in reversed(range(stop)) if line in kept), len(own))
        added.setdefault(above, []).extend(new[first:last])
    merged = []
    for number, line in enumerate(own):
        merged += [*added.get(number, ()), *([] if number in dropped else [line])]
    return "\n".join([*merged, *added.get(len(own), ())]) + "\n"


def differences(old: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    """The lines that went, and those that came."""
    changes = [it for it in _matcher(old, new).get_opcodes() if it[0] != "equal"]
    return (
        [line for _, start, stop, _, _ in changes for line in old[start:stop]],
        [line for _, _, _, first, last in changes for line in new[first:last]],
    )


def _matcher(one: list[str], other: list[str]) -> "SequenceMatcher[str]":
    # As junk, a blank line extends a match but starts none.
    return SequenceMatcher(lambda line: not line.strip(), one, other, autojunk=False)
