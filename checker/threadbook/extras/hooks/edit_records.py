"""The part of the hook before an edit that opens the book: building the index, and writing the text."""

import marshal
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from threadbook.base.text import to_text
from threadbook.base.wording import abbreviated_list, count
from threadbook.book.contents import Book
from threadbook.book.links import Links
from threadbook.commands.context.budget import sanitize
from threadbook.commands.why import definitions, mentions
from threadbook.commands.why.matching import Match, Matcher
from threadbook.commands.why.mentions import Mention, is_one_word
from threadbook.commands.why.render import label_of, text_lines
from threadbook.commands.why.report import describe
from threadbook.extras.hooks.config_cache import CLOCK_TICK, HookConfig, cache_file
from threadbook.extras.hooks.config_reader import as_pattern, write_cache
from threadbook.extras.hooks.edit_index import NAME, EditIndex, SentRecords, change_times
from threadbook.git.snapshots import Revision
from threadbook.git.workspace import Workspace, working_book_or_committed_config
from threadbook.ledger.chains import Chains

MAX_BYTES = 3_000

_MAX_RECORDS = 12
_MAX_BY_FOLDER = 3  # of the records that only name a folder above the file
# A session has these from its start, or they are accounts of the past.
_NEVER_GIVEN = ("bootstrap", "state", "identity", "log")
_OPENING = "Threadbook: these records of the project's book bear on {files}. Check your edit against them."
_MORE = "And {more}: run `threadbook why` with the file's path."


def text_for_model(config: HookConfig, edited: dict[str, str], sent: SentRecords) -> str:
    """Return the records in force that bear on the edited files, and that the model lacks for them."""
    new_texts = {
        to_text(os.fsencode(os.path.relpath(location, config.top))).replace(os.sep, "/"): text
        for location, text in edited.items()
    }
    with Workspace(Path(config.folder)) as workspace:
        matcher = _open_matcher(workspace)
        if new_texts.keys() <= matcher.book.kinds.keys() and not mentions.has_any_when(matcher.book):
            return ""
        matches = []
        for match in matcher.matches(new_texts, lambda path: new_texts[path].encode(errors="replace")):
            best, keys = match.best_first[0], [f"record {match.record} {file}" for file in match.files]
            if _is_given(matcher, match.record, best) and not all(map(sent.has, keys)):
                matches.append(match)
                for key in keys:
                    sent.add(key)
        return _fitted(matcher, matches, sent) if matches else ""


def _fitted(matcher: Matcher, matches: list[Match], sent: SentRecords) -> str:
    """Write as many records as fit. One that the model has read for another file is only named."""
    by_folder = [match for match in matches if match.best_first[0].evidence == "folder"]
    chosen = [match for match in matches if match not in by_folder[_MAX_BY_FOLDER:]][:_MAX_RECORDS]
    files = list(dict.fromkeys(file for match in matches for file in match.files))
    parts = [sanitize(_OPENING.format(files=abbreviated_list([file[-200:] for file in files])))]
    room = MAX_BYTES - len(f"{parts[0]}{_MORE}".encode()) - 30
    for record in describe(matcher, chosen):
        named = sanitize(f"{record.title[:200]} ({label_of(record)}): {record.path}")
        whole = sanitize("\n".join(text_lines(record, with_files=len(files) > 1)))
        key = f"text {record.path} {[excerpt.line for excerpt in record.excerpts]}"
        # Room is kept to name the records that follow.
        is_whole = len(whole.encode()) < room - min(150 * (len(chosen) - len(parts)), MAX_BYTES // 4)
        part = whole if is_whole and not sent.has(key) else named
        if (room := room - len(part.encode()) - 1) < 0:
            break
        parts.append(part)
        if part is whole:
            sent.add(key)
    if left_out := len(matches) - len(parts) + 1:
        parts.append(_MORE.format(more=count(left_out, "more record")))
    return "\n".join(parts)


def _open_matcher(workspace: Workspace) -> Matcher:
    book = working_book_or_committed_config(workspace)
    return Matcher(workspace, book, Chains(Links(book)))


def _is_given(matcher: Matcher, record: str, mention: Mention) -> bool:
    """Return whether a mention puts a record before the model. A dated account needs a `When:` for that."""
    if matcher.book.kinds[record].lineage[-1] in _NEVER_GIVEN or not matcher.chains.in_force(record):
        return False
    return mention.evidence == "when" or matcher.is_current(record)


def build_edit_index(config: HookConfig) -> EditIndex:
    """Build the index, and store it unless the book changed meanwhile."""
    started = time.time_ns()
    with Workspace(Path(config.folder)) as workspace:
        matcher = _open_matcher(workspace)
        fields = _targets(matcher)
        fields |= {"version": started, "config_stamps": config.stamps}
        sources = [__file__, mentions.__file__, *_watched_locations(workspace, matcher.book)]
        fields["sources"], fields["source_times"] = "\0".join(sources), (times := change_times(sources))
        fields["existed"] = marshal.dumps(_named_locations(workspace, matcher))
    # A file that changed just now could change again without getting a new time.
    is_settled = not any(started - CLOCK_TICK <= changed <= time.time_ns() for changed in times)
    if is_settled and (file := cache_file(config.folder, NAME)):
        write_cache(file, marshal.dumps(fields))
    return EditIndex(fields)


def _targets(matcher: Matcher) -> dict[str, Any]:
    """Return the paths, patterns and names by which a record can be given."""

    def counts(mention: Mention) -> bool:
        return any(
            _is_given(matcher, one, mention) for one in (mention.record, *matcher.successors(mention.record))
        )

    found, kinds = matcher.mentions, matcher.book.kinds
    own_files = {path.casefold() for path in kinds}
    paths = {
        path
        for path, listed in found.paths.items()
        if any(counts(one) and (one.evidence == "when" or path not in own_files) for one in listed)
    }
    patterns = [as_pattern(glob) for glob, listed in found.globs.items() if any(map(counts, listed))]
    for file_name, scripts in found.script_files.items():
        if any(counts(mention) for script in scripts for mention in found.scripts[script]):
            patterns.append(("", ("**", file_name), file_name))
    names = {}
    for name, listed in found.names.items():
        owners = {one.owner if is_one_word(name) else "" for one in listed if counts(one)}
        if name.lower().strip("_") in definitions.COMMON_NAMES:
            owners.discard("")
        if owners:
            names[name] = () if "" in owners else tuple(sorted(owners))
    endings = {ending for ending, listed in found.endings.items() if any(map(counts, listed))}
    return {"paths": paths, "endings": endings, "patterns": patterns, "names": names}


def _watched_locations(workspace: Workspace, book: Book) -> Iterator[str]:
    """Yield each record that can be given, and each folder or fixed path at which one could be added."""
    kinds = [kind for kind in book.config.kinds.values() if kind.holds_record(".md")]
    kinds = [kind for kind in kinds if kind.lineage[-1] not in _NEVER_GIVEN]
    records = [path for path, kind in book.records.items() if kind in kinds]
    yield from (str(workspace.disk(path)) for path in records)
    book_folder = book.config.folder
    for glob in dict.fromkeys(glob for kind in kinds for glob in kind.globs):
        # A glob is case-folded, and the book's folder may have capitals.
        is_inside = glob.fixed.startswith(book_folder.casefold())
        path = book_folder + glob.fixed[len(book_folder) :] if is_inside else glob.fixed
        yield str(workspace.disk(path))
        if glob.wild and path:
            yield from (folder for folder, _, _ in os.walk(workspace.disk(path)))
    # The top folder changes too often. It holds code as well, and only records with fixed paths.
    yield from {str(workspace.disk(folder)) for path in records if (folder := path.rpartition("/")[0])}


def _named_locations(workspace: Workspace, matcher: Matcher) -> dict[str, bool]:
    """Return whether each named file exists, by which the hook can tell that one may have moved since."""
    if not workspace.objects:
        return {}
    repository, followed = workspace.objects.repository, matcher.mentions.followed
    head = Revision(workspace.objects, repository.head) if repository.head else None
    existed = {}
    for path in {*followed, *filter(None, followed.values())}:
        location = str(workspace.disk(path))
        # A committed file that is missing may be half way through a move, so its absence is not settled.
        existed[location] = os.path.lexists(location) or bool(
            head and (head.stat(path) or head.listing(path))
        )
    return existed
