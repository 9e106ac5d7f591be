"""Giving the model the records that bear on a file when it edits that file, once in a session."""

from __future__ import annotations

import os

from threadbook.base.errors import ThreadbookError
from threadbook.extras.clients.adapter import HookAnswer
from threadbook.extras.hooks.config_cache import HookConfig, find_git_dir, load_hook_config
from threadbook.extras.hooks.edit_index import SENT_PREFIX, SentRecords, load_edit_index
from threadbook.extras.hooks.log import LogError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from threadbook.extras.clients.adapter import HookCall
    from threadbook.extras.hooks.log import HookLog


def forget_edits(call: HookCall, log: HookLog) -> None:
    """Let every record be given again, since the model's context was compacted or cleared."""
    log.forget_session_values(call.session, SENT_PREFIX)


def prepare_index(config: HookConfig) -> None:
    """Bring the index up to date, so that a session's first edit does not wait for that."""
    from threadbook.extras.hooks.edit_records import build_edit_index

    if load_edit_index(config) is None:
        build_edit_index(config)


def records_for_edit(call: HookCall, config: HookConfig, log: HookLog, edited: dict[str, str]) -> HookAnswer:
    """Return the records that bear on the edited files. `edited` has the new text, if known, by location."""
    by_book: dict[str, tuple[HookConfig, dict[str, str]]] = {}
    for location, text in edited.items():
        if own_config := _config_for(location, config):
            by_book.setdefault(own_config.folder, (own_config, {}))[1][location] = text
    try:
        texts = [
            _text_for(own_config, files, SentRecords(log, call)) for own_config, files in by_book.values()
        ]
    except (ThreadbookError, LogError, OSError) as error:  # the edit and the policies go ahead
        from threadbook.scan.mask import mask

        return HookAnswer(error=mask(f"The records for this edit were not loaded: {error}.", personal=False))
    text = "\n\n".join(filter(None, texts))
    return HookAnswer("inject", "records that bear on the edit", context=text) if text else HookAnswer()


def _config_for(location: str, config: HookConfig) -> HookConfig | None:
    """Return the config of the session's book in the worktree that holds a file. None if none does."""
    found = find_git_dir(os.path.dirname(location))
    if found and found[0] != config.top:
        folder = os.path.normpath(os.path.join(found[0], os.path.relpath(config.folder, config.top)))
        is_worktree = config.git_dir and os.path.realpath(found[1]).startswith(config.git_dir)
        if is_worktree and os.path.isfile(os.path.join(folder, "threadbook.yml")):
            return load_hook_config(folder)
    return config if config.path_of(location) else None


def _text_for(config: HookConfig, edited: dict[str, str], sent: SentRecords) -> str:

    if (index := load_edit_index(config, edited)) is None:
        from threadbook.extras.hooks.edit_records import build_edit_index, text_for_model

        if all(map(config.guards, edited)):  # an edit of the book would outdate a new index at once
            return text_for_model(config, edited, sent)
        index = build_edit_index(config)
    # The same clues in the same index lead to the same records, so the book need not be opened again.
    keys = {
        location: " ".join(["file", location, *clues])
        for location, text in edited.items()
        if (clues := index.clues(config.path_of(location) or "", location, text))
    }
    unseen = {
        location: edited[location] for location, key in keys.items() if not sent.has(key, index.version)
    }
    if not unseen:
        return ""
    from threadbook.extras.hooks.edit_records import text_for_model

    text = text_for_model(config, unseen, sent)
    for location in unseen:
        sent.add(keys[location], index.version)
    return text
