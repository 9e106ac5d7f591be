"""Storing the vectors of passages and finding the nearest. Importing this needs the extra `semantic`."""

import json
import sqlite3
from collections import defaultdict
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

import apsw
import sqlite_vec

from threadbook.base import progress
from threadbook.base.cache import digest
from threadbook.extras.search.index import get_metadata
from threadbook.extras.search.query import ChannelScore
from threadbook.extras.search.semantic import Model

_MAX_NEAREST = 1000
_MIN_COSINE = 0.25  # below this cosine, two texts are unrelated

_BATCH_SIZE = 32


def by_meaning(
    index: sqlite3.Connection, folder: Path | None, weights: Path, text: str, allowed: str
) -> dict[int, ChannelScore]:
    """Score units by the cosine between their passages and the query.

    The vectors are stored in a file of their own in `folder`, so they survive a rebuild of the word index.
    """
    stat = weights.stat()
    path = (
        folder / f"vectors-{digest(str(weights), stat.st_size, stat.st_mtime_ns)[:8]}.db" if folder else None
    )
    try:
        nearest = _nearest(index, path, _load_model(weights), text, allowed)
    except apsw.Error:  # damaged, full or read-only
        if path:
            with suppress(OSError):
                path.unlink()
        nearest = _nearest(index, None, _load_model(weights), text, allowed)
    rows = index.execute(
        "SELECT unit, id, key FROM passages WHERE key IN (SELECT value FROM json_each(?))"
        f" {allowed and 'AND unit ' + allowed} ORDER BY id",
        [json.dumps(list(nearest))],
    )
    by_unit: dict[int, dict[int, float]] = defaultdict(dict)
    for unit, passage, key in rows:
        by_unit[unit][passage] = nearest[key]
    default_cosine = min(nearest.values(), default=0)
    return {
        unit: _unit_score(cosines, default_cosine)
        for unit, cosines in by_unit.items()
        if max(cosines.values()) > _MIN_COSINE
    }


def _unit_score(cosines: dict[int, float], default_cosine: float) -> ChannelScore:
    """Score a unit by its three best passages, each averaged with its better neighbour.

    `default_cosine` is used for passages that are not among the nearest.
    """
    smoothed = [
        (2 * cosine + max(cosines.get(passage + step, default_cosine) for step in (-1, 1))) / 3
        for passage, cosine in cosines.items()
    ]
    first, second, third, *_ = *sorted(smoothed, reverse=True), default_cosine, default_cosine
    return ChannelScore((4 * first + 2 * second + third) / 7, max(cosines, key=cosines.__getitem__))


@cache
def _load_model(weights: Path) -> Model:
    return Model(weights)


def _nearest(
    index: sqlite3.Connection, path: Path | None, model: Model, text: str, allowed: str
) -> dict[int, float]:
    """Return the cosines of the passages nearest to `text`, by passage key."""
    # Through APSW, since many builds of Python's own sqlite3 cannot load an extension.
    with closing(apsw.Connection(str(path or ":memory:"))) as store:
        store.set_busy_timeout(600_000)
        store.enable_load_extension(True)
        store.load_extension(sqlite_vec.loadable_path())
        store.execute("CREATE TABLE IF NOT EXISTS vectors (key INTEGER PRIMARY KEY, vector BLOB)")
        store.execute("CREATE TABLE IF NOT EXISTS edition (name TEXT)")
        edition = get_metadata(index, "edition") or ""
        if list(store.execute("SELECT name FROM edition")) != [(edition,)]:
            _update_vectors(index, store, model)
            store.execute("DELETE FROM edition; INSERT INTO edition VALUES (?)", [edition])
        keys = (
            [key for (key,) in index.execute(f"SELECT key FROM passages WHERE unit {allowed}")]
            if allowed
            else None
        )
        rows = store.execute(
            f"""SELECT key, 1 - vec_distance_cosine(vector, ?) AS cosine FROM vectors
            WHERE {"key IN (SELECT value FROM json_each(?))" if allowed else "?"}
            ORDER BY cosine DESC, key LIMIT ?""",
            [model.vectors([text])[0], json.dumps(keys) if allowed else 1, _MAX_NEAREST],
        )
        return dict(rows)


def _update_vectors(index: sqlite3.Connection, store: apsw.Connection, model: Model) -> None:
    """Compute the missing vectors. Each batch is committed, so an interrupted run keeps its work."""
    stored = {key for (key,) in store.execute("SELECT key FROM vectors")}
    # A heading or a label is too short to mean anything by itself.
    wanted = dict(index.execute("SELECT key, text FROM passages WHERE length(text) > 15"))
    with store:
        store.executemany("DELETE FROM vectors WHERE key = ?", [[key] for key in stored - wanted.keys()])
    missing = sorted(wanted.keys() - stored, key=lambda key: (len(wanted[key]), key))
    with progress.step("Indexing passages by meaning", len(missing)) as step:
        for start in range(0, len(missing), _BATCH_SIZE):
            keys = missing[start : start + _BATCH_SIZE]
            rows = list(zip(keys, model.vectors([wanted[key] for key in keys]), strict=True))
            with store:
                store.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
            step.done += len(keys)
