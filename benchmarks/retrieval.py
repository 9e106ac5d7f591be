"""Search on LoCoMo, beside plain FTS5 BM25: a book for each conversation, a file for each session.

python benchmarks/retrieval.py PATH/locomo10.json            the last five conversations
python benchmarks/retrieval.py PATH/locomo10.json --tuning   the first five, on which the weights were chosen

The data is `data/locomo10.json` of snap-research/LoCoMo. Its licence is non-commercial, so it is not here.
"""

import argparse
import json
import re
import sqlite3
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mean
from typing import Any

from threadbook.extras.search import semantic as model
from threadbook.extras.search.query import Query
from threadbook.extras.search.search import search

Ranker = Callable[[str], list[int]]  # from a question to the numbers of the five best sessions


def sessions_of(conversation: dict[str, Any]) -> dict[int, str]:
    texts = {}
    for key, turns in conversation.items():
        if re.fullmatch(r"session_\d+", key):
            lines = (
                f"{turn['speaker']}: {' '.join(turn['text'].split())}"
                + (f" (shares {turn['blip_caption']})" if turn.get("blip_caption") else "")
                for turn in turns
            )
            head = f"# Session {key[8:]}\n\nDate: {conversation[key + '_date_time']}\n\n"
            texts[int(key[8:])] = head + "\n\n".join(lines) + "\n"
    return texts


def questions_of(sample: dict[str, Any]) -> Iterator[tuple[str, set[int]]]:
    """Yield the questions of categories 1 to 4, each with the sessions that hold its evidence."""
    for item in sample["qa"]:
        wanted = {int(number) for number in re.findall(r"D:?(\d+)", " ".join(item.get("evidence", [])))}
        if item["category"] <= 4 and wanted:
            yield item["question"], wanted


def baseline(texts: dict[int, str], tokenizer: str) -> Ranker:
    index = sqlite3.connect(":memory:")
    index.execute(f"CREATE VIRTUAL TABLE sessions USING fts5(body, tokenize='{tokenizer}')")
    index.executemany("INSERT INTO sessions (rowid, body) VALUES (?, ?)", texts.items())

    def ranked(question: str) -> list[int]:
        match = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
        return [
            row[0] for row in index.execute("SELECT rowid FROM sessions(?) ORDER BY rank LIMIT 5", [match])
        ]

    return ranked


def make_book(folder: Path, texts: dict[int, str]) -> None:
    (folder / "entries").mkdir(parents=True)
    (folder / "threadbook.yml").write_text("format: 1\n", "utf-8")
    for number, text in texts.items():
        (folder / f"entries/session-{number}.md").write_text(text, "utf-8")
    for step in (["init", "-q"], ["add", "-A"]):
        subprocess.run(["git", *step], cwd=folder, check=True)


def threadbook_ranker(folder: Path, *, semantic: bool) -> Ranker:
    def ranked(question: str) -> list[int]:
        results = search(folder, Query(question, limit=5, semantic=semantic))
        return [int(Path(result.path).stem[8:]) for result in results]

    return ranked


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tuning", action="store_true")
    arguments = parser.parse_args()
    samples = json.loads(arguments.data.read_bytes())
    scores: dict[str, list[tuple[bool, float]]] = {}
    with tempfile.TemporaryDirectory() as work:
        for number, sample in enumerate(samples[:5] if arguments.tuning else samples[5:]):
            texts, folder = sessions_of(sample["conversation"]), Path(work, str(number))
            make_book(folder, texts)
            rankers = {
                "plain FTS5 BM25": baseline(texts, "unicode61"),
                "the same, with Porter's stemmer": baseline(texts, "porter unicode61"),
                "Threadbook": threadbook_ranker(folder, semantic=False),
            }
            if model.has_extra() and model.weights_in(model.model_folder()):
                rankers["Threadbook, with `semantic`"] = threadbook_ranker(folder, semantic=True)
            for name, ranked in rankers.items():
                for question, wanted in questions_of(sample):
                    found = ranked(question)
                    row = (
                        bool(wanted.intersection(found[:1])),
                        len(wanted.intersection(found)) / len(wanted),
                    )
                    scores.setdefault(name, []).append(row)
    print("| Search | Questions | Hit@1 | Recall@5 |\n|---|---|---|---|")
    for name, rows in scores.items():
        hits, recalls = zip(*rows, strict=True)
        print(f"| {name} | {len(rows)} | {mean(hits):.3f} | {mean(recalls):.3f} |")


if __name__ == "__main__":
    main()
