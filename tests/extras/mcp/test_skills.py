import re
import shlex
import shutil

import copier
import yaml

from repo import PROJECT, WHY
from transcript_samples import sample

NAMES = ["threadbook-extract", "threadbook-save", "threadbook-start"]
WORDS = {
    "TOPIC": "frost",
    "PERSON": "Mira",
    "TELLER": "Tomas",
    "FACT": "The gate sticks",
    "WHAT": "Tell Mira of the gate",
    "WHY": "She uses it daily",
    "NEXT": "Oil it",
    "RULE": "size-bytes",
    "FILE": "../session.jsonl",
    "KIND": "entry",
    "ENTRY": "Tree count",
}


def test_each_client_gets_the_same_skills_and_their_commands_work(book, tmp_path):
    source = tmp_path / "source"
    for name in ("schemas", "template"):
        shutil.copytree(PROJECT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(PROJECT / "copier.yml", source)
    made, own = tmp_path / "made", ".agents/skills/threadbook-start/SKILL.md"
    book.write({f"../made/{own}": "Mine.\n"})
    answers = {"clients": ["claude", "gemini"], "book_dir": "docs/book"}
    copier.run_copy(str(source), made, answers, defaults=True, quiet=True, overwrite=True)

    skills = {
        file.parent.name: file.read_text("utf-8") for file in sorted(made.glob(".claude/skills/*/SKILL.md"))
    }
    shared = {file.parent.name: file.read_text("utf-8") for file in made.glob(".agents/skills/*/SKILL.md")}
    assert list(skills) == NAMES
    assert shared == skills | {"threadbook-start": "Mine.\n"}
    assert not (made / "skills.j2").exists()

    tomas = "# Tomas\n\n## Knows\n\n- The gate sticks\n\n## Doesn't Know\n"
    book.write({"people/tomas.md": tomas, "../session.jsonl": sample("claude")})
    book.commit("Meet Tomas, the carter" + WHY)
    for name, text in skills.items():
        head = yaml.safe_load(text.split("---\n")[1])
        assert (head["name"], bool(head["description"])) == (name, True)
        assert "`docs/book/rules.md`" in text
        commands = re.findall(r"`\.threadbook/run ([^`]+)`", text)
        assert len(commands) >= 3
        for number, command in enumerate(commands):
            words = WORDS | {"TITLE": f"Count {number}"}
            status, out, err = book.cli(
                *(words.get(word, word) for word in shlex.split(command)), status=None
            )
            assert status == 0, (command, out, err)
