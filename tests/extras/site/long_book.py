"""Makes a long book with git fast-import: `python tests/extras/site/long_book.py DIR SESSIONS FACTS`.

It has 15 people and 40 threads. Each session commits an entry with its source, and then one telling.
"""

import random
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

NAMES = "Ada Bram Cleo Dmitri Esme Farid Greta Hugo Imani Jonas Keiko Leopold Marisol Nikolai Odile".split()  # noqa: SIM905
WORDS = "pear frost ladder graft cellar blossom ledger gate wasp cider lantern hedge well lease".split()  # noqa: SIM905


def make(folder, sessions, facts):
    """Returns, for each session, the set of (person, fact) that is known at its end."""
    chance = random.Random(4)
    texts = [f"Secret {n} lies by the {' and the '.join(chance.sample(WORDS, 2))}" for n in range(facts)]
    knows = {name: {} for name in NAMES}
    for n, text in enumerate(texts):
        knows[NAMES[n % 15]][text] = ""
    unaware = {
        name: [item for item in texts if item not in knows[name] and chance.random() < 0.9] for name in NAMES
    }

    def person(name):
        known = "".join(f"- {fact}{source}\n" for fact, source in knows[name].items())
        unknown = "".join(f"- {fact}\n" for fact in unaware[name])
        return {f"people/{name.lower()}.md": f"# {name}\n\n## Knows\n\n{known}\n## Doesn't Know\n\n{unknown}"}

    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    importer = subprocess.Popen(["git", "fast-import", "--quiet"], cwd=folder, stdin=subprocess.PIPE)
    clock = iter(range(1_700_000_000, 1_800_000_000))

    def commit(message, files):
        def data(text):
            return b"data %d\n%s\n" % (len(text.encode()), text.encode())

        head = f"commit refs/heads/main\ncommitter Sample <sample@example.org> {next(clock)} +0000\n"
        changes = (f"M 100644 inline {path}\n".encode() + data(text) for path, text in files.items())
        importer.stdin.write(b"".join([head.encode(), data(message), *changes]))

    log, threads, known = "# Session log\n", {}, []
    start = {
        "AGENTS.md": "Read state.md.\n",
        "rules.md": "# Rules\n\nBe kind.\n",
        "state.md": "# State\n\nNew.\n",
    }
    start |= {".gitignore": "scratch/\n"} | {k: v for name in NAMES for k, v in person(name).items()}
    commit("Start the orchard book\n\nIt needs a memory.\n", start)
    for n in range(1, sessions + 1):
        day, why = date(2019, 1, 1) + timedelta(days=n), f"\n\nThe story moves on.\n\nSession: {n}\n"
        prose = "\n\n".join(" ".join(chance.choices(WORDS, k=80)) for _ in range(6))
        revises = f"Supersedes: [Day {n - 1}](day-{n - 1}.md)\n" if n % 10 == 0 else ""
        entry = f"# Day {n}\n\nDate: {day}\nSource: [notes](../raw/day-{n}.md)\n{revises}\n{prose}\n"
        commit(f"Add the account of day {n}{why}", {f"entries/day-{n}.md": entry, f"raw/day-{n}.md": prose})
        name = chance.choice([other for other in NAMES if unaware[other]])
        fact = unaware[name].pop(chance.randrange(len(unaware[name])))
        teller = chance.choice([other for other in NAMES if fact in knows[other]])
        knows[name][fact] = f" (from {teller}, session {n})" if n % 2 else ""
        matter = (n * 30 // sessions + chance.randrange(10)) % 40
        threads.setdefault(matter, []).append(f"- {day}: {name} hears of it\n")
        status = "resolved" if matter < n * 30 // sessions + 1 else "paused" if n % 17 == 0 else "active"
        log += (
            f"\n## {day} Session {n}: {name} hears a secret\n\n- Entry ({n}): [Day {n}](entries/day-{n}.md)\n"
        )
        files = {
            f"threads/matter-{matter}.md": f"# Matter {matter}\n\nStatus: {status}\n\n## Timeline\n\n"
            + "".join(threads[matter]),
            "state.md": f"# State\n\n{prose[: 300 + n * 1500 // sessions + chance.randrange(90)]}\n",
            "session-log.md": log,
        }
        commit(f"Let {name} hear a secret{why}", files | person(name))
        known.append({(other, fact) for other in NAMES for fact in knows[other]} if sessions <= 100 else None)
    importer.communicate()
    subprocess.run(["git", "checkout", "-q", "-f", "main"], cwd=folder, check=True)
    return known


if __name__ == "__main__":
    make(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
