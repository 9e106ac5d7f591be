"""Hooks for AI clients: they load the book into a session, guard its files, and save checkpoints.

A client runs a hook before every tool call, so main.py and all that it imports at the top must be quick to
load. Those modules import everything else where it is needed, avoid `pathlib` and `dataclasses`, and write
`TYPE_CHECKING = False` so as not to import `typing`. A test in tests/extras/hooks/test_log.py holds that.
"""
