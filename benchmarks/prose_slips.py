"""Measures the prose rules: the slips that they catch, their false alarms, and their speed.

python benchmarks/prose_slips.py planted [--tuning]        model-labelled passages, with and without a slip
python benchmarks/prose_slips.py novels CLONE [--tuning]   findings in untouched novels of the corpus
python benchmarks/prose_slips.py speed CLONE               a check of 150,000 words, and of ten times that

CLONE is a clone of the Project Dialogism Novel Corpus. Without --tuning, the figures are for the passages and
the novels that the rules were not tuned on.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, cycle, islice, pairwise
from pathlib import Path
from typing import Any

import yaml
from dialogism import REPORTED, TUNING, Novel, load
from timing import Job, side_by_side

from threadbook.checks.engine import check_edit, open_context
from threadbook.checks.finding import Finding
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Workspace

DATA = Path(__file__).parent / "slips"
RULES = ("prose-knowledge", "prose-absent", "prose-trait", "prose-name")
CHAPTER_WORDS = 3000


def record(title: str, fields: Mapping[str, Any], lacks: Sequence[str] = ()) -> str:
    """Return the record of a person or a thing, with its `aliases`, `pronouns` and `traits`."""
    front = {key: fields[key] for key in ("aliases", "pronouns") if fields.get(key)}
    traits = "".join(f"- {name}: {value}\n" for name, value in fields.get("traits", {}).items())
    facts = "".join(f"- {fact}\n" for fact in lacks)
    head = f"---\n{yaml.safe_dump(front)}---\n" if front else ""
    return f"{head}# {title}\n\n## Traits\n{traits}\n## Knows\n\n## Doesn't Know\n{facts}"


def write_book(folder: Path, people: Sequence[str], things: Sequence[str], chapters: Sequence[str]) -> None:
    files = {"threadbook.yml": "extends: fiction\n"}
    files |= {f"people/person-{number}.md": text for number, text in enumerate(people)}
    files |= {f"places/thing-{number}.md": text for number, text in enumerate(things)}
    files |= {
        f"drafts/chapter-{number}.md": f"# Chapter {number}\n\n{text}\n"
        for number, text in enumerate(chapters, 1)
    }
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")


def slips_in(people: Sequence[str], things: Sequence[str], chapters: Sequence[str]) -> Sequence[Finding]:
    with tempfile.TemporaryDirectory() as folder:
        write_book(Path(folder), people, things, chapters)
        with Workspace(Path(folder)) as workspace:
            return check_edit(open_context(workspace, Scope()), rules=["prose"]).findings


def judged_passages(file: Path) -> Iterator[tuple[str, str, set[str]]]:
    """Yield the label of each passage in a file, the passage, and the rules that report it."""
    data = yaml.safe_load(file.read_text(encoding="utf-8"))
    people = [
        record(name, fields, data["facts"] if name == data["lacking"] else ())
        for name, fields in data["people"].items()
    ]
    things = [record(name, fields) for name, fields in data["things"].items()]
    passages = [(label, passage) for label in (*RULES, "sound") for passage in data[label]]
    slips = slips_in(people, things, [passage.replace(" / ", "\n\n") for _, passage in passages])
    for number, (label, passage) in enumerate(passages, 1):
        yield label, passage, {slip.rule for slip in slips if slip.path == f"drafts/chapter-{number}.md"}


def planted(file: Path) -> None:
    right: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for label, passage, rules in judged_passages(file):
        total[label] += 1
        if rules == {label} - {"sound"}:
            right[label] += 1
        else:
            print(f"{label}, but got {', '.join(sorted(rules)) or 'nothing'}: {passage}")
    for label in total:
        print(f"{label:16} {right[label]} of {total[label]} right")


def cuts_of(novel: Novel) -> list[int]:
    """Return the offsets at which a novel is cut into chapters, which are all between paragraphs."""
    cuts = [0]
    for gap in re.finditer(r"\n\n+", novel.text):
        if gap.end() - cuts[-1] > CHAPTER_WORDS * 5.6:
            cuts.append(gap.end())
    return cuts


def chapters_of(novel: Novel) -> list[str]:
    return [novel.text[start:end] for start, end in pairwise([*cuts_of(novel), len(novel.text)])]


def records_of(title: str, novel: Novel) -> list[str]:
    """Return the records of a novel's cast. Each lacks 200 facts, and some have true traits."""
    data = yaml.safe_load((DATA / "novels.yml").read_text(encoding="utf-8"))
    names = {person.name for person in novel.characters}
    speakers = Counter(quote.speaker for quote in novel.quotations if quote.speaker in names)
    main = [name for name, _ in speakers.most_common(10)]
    facts = [
        re.sub(r"\b[AB]\b", lambda letter, pair=pair: pair["AB".index(letter[0])], fact)  # type: ignore[misc]
        for fact in data["facts"]
        for pair in pairwise([*main, main[0]])
    ]
    traits = {}
    for name, values in data["traits"][title].items():
        meant = [
            person.name for person in novel.characters if name in " ".join([person.name, *person.aliases])
        ]
        person = max(meant, key=speakers.__getitem__)
        if "status" in values:  # they die in the chapter of their last labelled line
            last = max(quote.spans[0][0] for quote in novel.quotations if quote.speaker == person)
            values["status"] += f" (in Chapter {bisect_right(cuts_of(novel), last)})"
        traits[person] = values
    return [
        record(
            person.name,
            {
                "aliases": list(person.aliases),
                "pronouns": person.pronouns,
                "traits": traits.get(person.name, {}),
            },
            facts,
        )
        for person in novel.characters
    ]


def novels(clone: Path, titles: Sequence[str]) -> float:
    """Print every finding, and return how many there are in 20,000 words."""
    words, rules = 0, Counter[str]()
    for title in titles:
        novel = load(clone, title)
        words += len(novel.text.split())
        for slip in slips_in(records_of(title, novel), [], chapters_of(novel)):
            rules[slip.rule] += 1
            print(
                f"{title} {slip.path}:{slip.line} {slip.message}",
                *(quote.text for quote in slip.quotes),
                sep="\n    ",
            )
    rate = rules.total() * 20_000 / words
    print(f"{dict(rules)} in {words:,} words: {rate:.2f} in 20,000")
    return rate


def speed(clone: Path) -> None:
    """Time a book of two novels' chapters, in which each of 30 people lacks 200 facts."""
    title, other = TUNING[4], TUNING[2]
    novel = load(clone, title)
    speakers = Counter(quote.speaker for quote in novel.quotations)
    novel = novel._replace(
        characters=sorted(novel.characters, key=lambda person: -speakers[person.name])[:30]
    )
    texts = [*chapters_of(novel), *chapters_of(load(clone, other))]
    for size in (1, 10):
        with tempfile.TemporaryDirectory() as name:
            chapters = list(islice(cycle(texts), size * 150_000 // CHAPTER_WORDS))
            write_book(Path(name), records_of(title, novel), [], chapters)
            print(f"{sum(len(text.split()) for text in chapters):,} words")
            _time_checks(Path(name), 9 if size == 1 else 3)


def _time_checks(folder: Path, rounds: int) -> None:
    identity = ["-c", "user.name=Sample", "-c", "user.email=sample@example.org"]
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Write the novel", "-m", "To time it."]):
        subprocess.run(["git", *identity, *command], cwd=folder, check=True)
    numbers = count()

    def append(path: str, text: str) -> None:
        with (folder / path).open("a", encoding="utf-8") as file:
            file.write(text.format(next(numbers)))

    edits = {
        "cold": lambda: shutil.rmtree(folder / ".git/threadbook/cache", ignore_errors=True),
        "after an edit of a chapter": lambda: append("drafts/chapter-7.md", "\nIt rained for {} days.\n"),
        "after a new fact": lambda: append("people/person-0.md", "- The barn has {} doors\n"),
    }
    check = [sys.executable, "-m", "threadbook", "check"]
    jobs = {label: Job(check, folder, edit, statuses=(0, 1)) for label, edit in edits.items()}
    for label, cost in side_by_side(jobs, rounds=rounds).items():
        print(f"  {label:28} {cost.seconds:6.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["planted", "novels", "speed"])
    parser.add_argument("clone", type=Path, nargs="?")
    parser.add_argument("--tuning", action="store_true")
    arguments = parser.parse_args()
    if arguments.what == "planted":
        planted(DATA / ("tuning.yml" if arguments.tuning else "reported.yml"))
    elif arguments.clone is None:
        parser.error("give the path of the corpus")
    elif arguments.what == "novels":
        novels(arguments.clone, TUNING if arguments.tuning else REPORTED)
    else:
        speed(arguments.clone)


if __name__ == "__main__":
    main()
