"""Small, tangled histories in which lines are cut, brought back and merged in any way at all."""

import random

import pytest

from fuzzing import seeds
from runner import run_uncached
from scripted_history import ScriptedHistory, text_of

LOSSES = ("history-rewritten", "history-removed")


def tangle(seed):
    """The script of a history of one file, and the texts that its last commit and their ancestors hold."""
    rng = random.Random(seed)
    texts, ancestors = [rng.choice([(), ("a", "b")])], [{0}]
    script = [f"c0 a={','.join(texts[0]) or '-'}"]
    for commit in range(1, rng.randint(6, 12)):
        first = rng.choice([commit - 1, rng.randrange(commit) if commit < 5 else commit - 2])
        text, others = texts[first], [other for other in range(commit) if other not in ancestors[first]]
        if others and rng.random() < commit / 8:
            parents = [first, *dict.fromkeys(rng.choices(others, k=rng.choice([1, 1, 1, 2])))]
            kept = rng.sample(parents, rng.choice([1, len(parents), len(parents)]))
            text = tuple(dict.fromkeys(line for parent in kept for line in texts[parent]))
        else:
            parents, earlier = [first], texts[rng.choice(sorted(ancestors[first]))]
            cut, grown = rng.randint(0, len(text)), (*text, str(commit))
            restored = tuple(dict.fromkeys(earlier + text))
            text = rng.choice([grown, grown, grown, text[:cut] + text[cut + 1 :], (), earlier, restored])
        texts.append(text)
        ancestors.append({commit}.union(*(ancestors[parent] for parent in parents)))
        script.append(f"c{commit} < {' '.join(f'c{parent}' for parent in parents)} a={','.join(text) or '-'}")
    return " | ".join(script), {texts[ancestor] for ancestor in ancestors[-1]}


def with_changes_of_kind(script, seed):
    """With blank lines, and with configs that now make the file the log and now do not."""
    rng = random.Random(seed)
    parts = (part + rng.choice(["", "", " config=diary", " config=plain"]) for part in script.split(" | "))
    return " | ".join(parts).replace(",", ",,")


@pytest.mark.parametrize("changes_kind", [False, True])
@pytest.mark.parametrize("seed", seeds(4))
@pytest.mark.slow
def test_the_errors_end_with_a_fix_and_never_while_a_committed_line_is_missing(tmp_path, seed, changes_kind):
    script, texts = tangle(seed)
    script = with_changes_of_kind(script, seed) if changes_kind else script
    book, file = ScriptedHistory(tmp_path, script), tmp_path / "raw/a.txt"
    committed = {line for text in texts for line in text}
    run_uncached(tmp_path, "check", "--fix")
    assert book.verdict(LOSSES) == "", script
    assert committed <= {line for file in tmp_path.glob("raw/*") for line in file.read_text().split()}, script

    book.git("clean", "-fdq")
    file.parent.mkdir(exist_ok=True)
    all_but_one = {(*text, *sorted(committed - {*text, line})) for text in texts for line in committed}
    for text in sorted(lines for lines in texts | all_but_one if committed - set(lines)):
        file.write_text(text_of(",".join(text)))
        assert book.verdict(LOSSES), f"{script} | staged a={','.join(text)}"
